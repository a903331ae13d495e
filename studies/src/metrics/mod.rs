//! Measures of the structure of topologies and systems, each under the name that `stats` prints.

mod likeness;
mod network;
mod subject;
mod table;
mod work;

use anyhow::{Context, Result};
use cosym_core::progress::Progress;
use cosym_core::{Document, DocumentKind, Metric, MetricSet, Plugin, PluginInfo, Registry};
use serde_json::{Map, Value};

pub use likeness::{degree_distance, shared_wires};
use subject::Subject;
pub use work::{Work, diagnose_counting};

/// Fits measure smaller models by the thousand, each too quickly for its progress to matter.
const FEWEST_NODES_WITH_PROGRESS: usize = 2000;

/// A metric, and how it is worked out.
struct Definition {
    metric: Metric,
    measure: fn(&Subject<'_>) -> Value,
}

/// `structure`: the metrics that hold in any domain. Work that several share is done once. A plant's
/// metrics start with its [`cosym_core::Plant::census`].
#[derive(Clone, Copy, Debug)]
pub struct Structure;

fn definitions(document: &Document) -> impl Iterator<Item = &'static Definition> + use<> {
    let groups: &[&[Definition]] = match document {
        Document::System(system) if cosym_cells::has_cells(&system.library) => {
            &[table::NETLIST, table::CELLS, table::GRAPH, table::LOGIC, table::MOTIFS]
        }
        Document::System(_) => &[table::NETLIST, table::GRAPH, table::LOGIC, table::MOTIFS],
        Document::Plant(plant) if plant.catalogue().undirected => &[table::GRAPH, network::NETWORK],
        _ => &[table::GRAPH, table::DIRECTED, table::MOTIFS],
    };
    groups.iter().copied().flatten()
}

fn census(document: &Document) -> Vec<(String, usize)> {
    // `Document::plant` would build an error, which costs more than a small metric does.
    if let Document::Plant(plant) = document { plant.census() } else { Vec::new() }
}

impl Plugin for Structure {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("structure", "sizes, degrees, paths, motifs and the complexity of circuits")
    }
}

impl MetricSet for Structure {
    fn measures(&self) -> Vec<DocumentKind> {
        use DocumentKind::{Network, Plant, System, Topology};
        vec![Topology, System, Network, Plant]
    }

    fn list(&self, document: &Document) -> Result<Vec<Metric>> {
        let count = |(role, _): (String, _)| Metric {
            name: role.into(),
            about: "components of this kind".into(),
        };
        let others = definitions(document).map(|definition| definition.metric.clone());
        Ok(census(document).into_iter().map(count).chain(others).collect())
    }

    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>> {
        let (subject, census) = (Subject::new(document), census(document));
        let progress = (document.size().0 >= FEWEST_NODES_WITH_PROGRESS)
            .then(|| Progress::start("measuring", names.len()));
        let measure = |name: &String| {
            let count =
                census.iter().find(|(role, _)| role == name).map(|&(_, count)| count.into());
            let defined = || definitions(document).find(|it| it.metric.name == **name);
            let value = count.or_else(|| Some((defined()?.measure)(&subject)));
            progress.iter().for_each(|progress| progress.advance(1));
            value.with_context(|| format!("it has no metric `{name}`"))
        };
        names.iter().map(measure).collect()
    }
}

/// The metrics of [`Structure`] called `names`, or all that apply if there are no names. For those of
/// plugins too, ask [`Registry::metrics`].
pub fn measure(document: &Document, names: &[impl AsRef<str>]) -> Result<Map<String, Value>> {
    let mut registry = Registry::default();
    crate::register(&mut registry)?;
    registry.metrics.measure(document, names)
}
