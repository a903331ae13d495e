//! The checks of a set of metrics.

use std::slice::from_ref;

use anyhow::{Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::registry::Registered;
use cosym_core::{Document, MetricSet, Registry};
use itertools::Itertools;
use serde_json::Value;

use super::{Outcomes, repeats, sample_documents};

/// A document, with the names of the metrics that the set lists for it.
type Sample = (Document, Vec<String>);

pub fn check(set: &Registered<dyn MetricSet>, registry: &Registry) -> Outcomes {
    let set = &*set.plugin;
    let samples = match samples(set, registry) {
        Ok(samples) => samples,
        Err(error) => return vec![("lists its metrics", Err(error))],
    };
    vec![
        ("lists its metrics", Ok(())),
        ("measures what it lists", measures_all(set, &samples)),
        ("same values each time", samples.iter().try_for_each(|it| same_values(set, it))),
    ]
}

fn samples(set: &dyn MetricSet, registry: &Registry) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for kind in set.measures() {
        for document in sample_documents(kind, registry)? {
            // This refuses a name that another metric has.
            registry.metrics.list(&document)?;
            let mut names = Vec::new();
            for metric in set.list(&document)? {
                ensure!(
                    !metric.about.is_empty(),
                    "`{}` does not say what it measures",
                    metric.name
                );
                names.push(metric.name.into_owned());
            }
            if !names.is_empty() {
                samples.push((document, names));
            }
        }
    }
    if samples.is_empty() {
        return Err(Refusal::unsupported("be tried, as it lists no metric for any sample"));
    }
    Ok(samples)
}

fn measure(set: &dyn MetricSet, document: &Document, names: &[String]) -> Result<Vec<Value>> {
    let values = set.measure(document, names)?;
    ensure!(
        values.len() == names.len(),
        "it gave {} values for {} metrics",
        values.len(),
        names.len()
    );
    Ok(values)
}

fn measures_all(set: &dyn MetricSet, samples: &[Sample]) -> Result<()> {
    let mut unseen = samples.iter().flat_map(|(_, names)| names).unique().collect_vec();
    for (document, names) in samples {
        for (name, value) in names.iter().zip(measure(set, document, names)?) {
            let alone = &measure(set, document, from_ref(name))?[0];
            ensure!(*alone == value, "`{name}` is {alone} alone, but {value} among the others");
            unseen.retain(|&other| other != name || value.is_null());
        }
    }
    // A metric may be undefined for small graphs, so this is no failure.
    match unseen.first() {
        Some(name) => Err(Refusal::unsupported(&format!("give `{name}` for any sample"))),
        None => Ok(()),
    }
}

fn same_values(set: &dyn MetricSet, (document, names): &Sample) -> Result<()> {
    repeats(|_| set.measure(document, names))
}
