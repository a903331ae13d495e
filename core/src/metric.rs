//! The trait of metrics: the numbers that `stats` prints, and that generators are fitted to.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::registry::Shelf;
use crate::{Document, DocumentKind, Plugin, suggest};

/// A named measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    /// Its key in the results.
    pub name: Cow<'static, str>,
    /// What it measures, in one line.
    pub about: Cow<'static, str>,
}

impl Metric {
    /// A metric whose name starts so runs a backend, and is measured only if it is named.
    pub const WORK_PREFIX: &str = "work_of_";

    /// A metric called `name`.
    pub const fn new(name: &'static str, about: &'static str) -> Metric {
        Metric { name: Cow::Borrowed(name), about: Cow::Borrowed(about) }
    }
}

/// Metrics that belong together, and may share their work.
pub trait MetricSet: Plugin {
    /// The kinds of document that it may have metrics for. It is asked about no others.
    fn measures(&self) -> Vec<DocumentKind>;

    /// Its metrics that apply to `document`, in the order in which they are shown.
    fn list(&self, document: &Document) -> Result<Vec<Metric>>;

    /// A value for each of `names`, which are among those listed. It is null if the metric is
    /// undefined for the document, or out of reach.
    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>>;
}

impl Shelf<dyn MetricSet> {
    /// The metrics of every set that apply to `document`.
    pub fn list(&self, document: &Document) -> Result<Vec<Metric>> {
        let mut all: Vec<Metric> = Vec::new();
        for set in self.iter().filter(|set| set.plugin.measures().contains(&document.kind())) {
            for metric in set.plugin.list(document)? {
                if all.iter().any(|known| known.name == metric.name) {
                    bail!(
                        "metrics `{}`: there is already a metric `{}`",
                        set.info.name,
                        metric.name
                    );
                }
                all.push(metric);
            }
        }
        Ok(all)
    }

    /// The metrics called `names`, or all that apply if there are no names.
    pub fn measure(
        &self,
        document: &Document,
        names: &[impl AsRef<str>],
    ) -> Result<Map<String, Value>> {
        let mut open: Vec<String> = match names {
            [] => self.list(document)?.into_iter().map(|metric| metric.name.into()).collect(),
            _ => names.iter().map(|name| name.as_ref().to_owned()).collect(),
        };
        open.retain(|name| !names.is_empty() || !name.starts_with(Metric::WORK_PREFIX));
        let mut values: Map<_, _> = open.iter().map(|name| (name.clone(), Value::Null)).collect();
        for set in self.iter().filter(|set| set.plugin.measures().contains(&document.kind())) {
            if open.is_empty() {
                break;
            }
            let listed = set.plugin.list(document)?;
            let own = open.extract_if(.., |name| listed.iter().any(|it| it.name == **name));
            let own = own.collect_vec();
            if !own.is_empty() {
                let blame = || format!("metrics `{}`", set.info.name);
                let measured = set.plugin.measure(document, &own).with_context(blame)?;
                ensure!(measured.len() == own.len(), "{}: too many or few values", blame());
                values.extend(own.into_iter().zip(measured));
            }
        }
        if let Some(name) = open.first() {
            let known = self.list(document)?;
            bail!(suggest::unknown("metric", name, known.iter().map(|metric| &metric.name)));
        }
        Ok(values)
    }
}
