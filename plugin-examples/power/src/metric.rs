//! The metrics that `stats` and `twin` show for a grid.

use cosym_core::serde_json::Value;
use cosym_core::{Document, DocumentKind, Metric, MetricSet, Plugin, PluginInfo, Result};

use crate::flow::Network;
use crate::grid::grid_in;

const METRICS: [Metric; 3] = [
    Metric::new("total_load", "the load of all buses, in MW"),
    Metric::new("mean_flow", "the mean flow in a branch, in MW"),
    Metric::new("max_loading", "the largest flow, as a share of its branch's rating"),
];

pub struct PowerMetrics;

impl Plugin for PowerMetrics {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("power", "the load and the flows of a power grid")
    }
}

impl MetricSet for PowerMetrics {
    fn measures(&self) -> Vec<DocumentKind> {
        vec![DocumentKind::Plant]
    }

    fn list(&self, document: &Document) -> Result<Vec<Metric>> {
        Ok(if grid_in(document).is_some() { METRICS.into() } else { Vec::new() })
    }

    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>> {
        let network = Network::of(&*document.plant()?)?;
        let flow = network.solve()?;
        let measure = |name: &String| match name.as_str() {
            "total_load" => network.buses.iter().map(|bus| bus.load).sum::<f64>().into(),
            "mean_flow" => flow.mean().into(),
            "max_loading" => network.max_loading(&flow).into(),
            _ => Value::Null,
        };
        Ok(names.iter().map(measure).collect())
    }
}
