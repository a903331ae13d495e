//! A metric.

use cosym_core::serde_json::Value;
use cosym_core::{Document, DocumentKind, Metric, MetricSet, Plugin, PluginInfo, Result};

/// How many nodes have exactly one edge.
pub struct Leaves;

impl Plugin for Leaves {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("leaves", "the ends of a graph's branches")
    }
}

impl MetricSet for Leaves {
    fn measures(&self) -> Vec<DocumentKind> {
        vec![DocumentKind::Topology]
    }

    fn list(&self, _: &Document) -> Result<Vec<Metric>> {
        Ok(vec![Metric::new("leaves", "nodes with exactly one edge")])
    }

    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>> {
        let topology = document.topology();
        let mut degrees = vec![0; topology.nodes];
        topology.edges.as_flattened().iter().for_each(|&node| degrees[node as usize] += 1);
        let leaves = degrees.iter().filter(|&&degree| degree == 1).count();
        Ok(vec![leaves.into(); names.len()])
    }
}
