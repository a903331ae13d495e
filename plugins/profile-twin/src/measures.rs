//! The measures of a whole circuit that a twin is steered to.

use anyhow::Result;
use cosym_graphs::SimpleGraph;
use cosym_logic::{complexity, complexity_with_order, dead_gates};
use serde::{Deserialize, Serialize};

use crate::wiring::Wiring;

// How far off each measure may be for a twin to pass for its original.
const COMPLEXITY_SHARE: f64 = 0.05;
const COMPLEXITY_FLOOR: f64 = 0.5;
const PATH_SHARE: f64 = 0.1;
const CLUSTERING: f64 = 0.05;
const DEAD_SHARE: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Measures {
    pub complexity: Option<f64>,
    mean_path: Option<f64>,
    pub clustering: f64,
    pub dead_share: f64,
}

/// How far a twin is from its original, in units of what still passes for alike.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Errors {
    pub complexity: f64,
    pub mean_path: f64,
    pub clustering: f64,
    pub dead_share: f64,
    pub critical_path: f64,
}

/// Paths start from the same nodes in every wiring, so the error of that sample mostly cancels.
fn mean_path(wiring: &Wiring<'_>) -> Option<f64> {
    wiring.survey(0.5).mean_path()
}

fn clustering(wiring: &Wiring<'_>) -> f64 {
    let wires = wiring.owners.iter().zip(&wiring.sources).map(|(&node, &source)| [node, source]);
    SimpleGraph::new(wiring.levels.len(), wires).clustering()
}

impl Measures {
    /// Of a wiring that has not been changed.
    pub fn of(wiring: &Wiring<'_>) -> Measures {
        let system = wiring.start;
        Measures {
            complexity: complexity(system),
            mean_path: mean_path(wiring),
            clustering: clustering(wiring),
            dead_share: dead_gates(system) as f64 / system.components().count() as f64,
        }
    }

    /// The same for the original in another order, where paths start from other nodes.
    pub fn with_paths_of(self, wiring: &Wiring<'_>) -> Measures {
        Measures { mean_path: mean_path(wiring), ..self }
    }

    /// The error of a twin whose complexity has been `found` to be this.
    pub fn complexity_error(&self, found: Option<f64>) -> f64 {
        self.complexity.map_or(0.0, |wanted| {
            let tolerance = (COMPLEXITY_SHARE * wanted).max(COMPLEXITY_FLOOR);
            (found.unwrap_or(2.0 * wanted) - wanted) / tolerance
        })
    }

    /// The error of a twin with this share of dead gates.
    pub fn dead_error(&self, dead_share: f64) -> f64 {
        (dead_share - self.dead_share).max(0.0) / DEAD_SHARE
    }

    /// The errors of a wiring, whatever its gates are. Once one is known to exceed `bound`, the rest
    /// may be left at 0.
    pub fn errors_of(&self, wiring: &Wiring<'_>, bound: f64) -> Result<Errors> {
        Ok(self.errors_with_order(wiring, bound)?.0)
    }

    /// The same, with the order in which min-fill eliminates the nodes if it gets through them.
    pub fn errors_with_order(
        &self,
        wiring: &Wiring<'_>,
        bound: f64,
    ) -> Result<(Errors, Option<Vec<u32>>)> {
        let (mut errors, mut order) = (Errors::default(), None);
        if self.complexity.is_some() {
            let mut nodes = Vec::new();
            let found = complexity_with_order(&wiring.system()?, |node| nodes.push(node));
            order = found.map(|_| nodes);
            errors.complexity = self.complexity_error(found);
        }
        if errors.total() <= bound {
            let paths = self.mean_path.zip(mean_path(wiring));
            errors.mean_path =
                paths.map_or(0.0, |(wanted, found)| (found / wanted - 1.0) / PATH_SHARE);
            errors.clustering = (clustering(wiring) - self.clustering) / CLUSTERING;
            errors.critical_path = wiring.deadlines.as_ref().map_or(0.0, |it| it.error(wiring));
        }
        Ok((errors, order))
    }
}

impl Errors {
    fn sizes(&self) -> [f64; 5] {
        [self.complexity, self.mean_path, self.clustering, self.dead_share, self.critical_path]
            .map(f64::abs)
    }

    pub fn largest(&self) -> f64 {
        self.sizes().into_iter().fold(0.0, f64::max)
    }

    /// A little more than the largest.
    pub fn total(&self) -> f64 {
        self.sizes().iter().map(|error| error.powi(4)).sum::<f64>().sqrt().sqrt()
    }
}
