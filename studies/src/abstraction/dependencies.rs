//! Which rules enable and disable which, as measured in concrete runs.

use cosym_core::rewriting::Model;
use itertools::Itertools;
use serde::Serialize;

use crate::simulation::Statistics;

/// The dynamic incidence matrix: how many matches of each followed rule one firing of each concrete
/// rule makes and ends, on average. The two are kept apart because they can cancel.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Incidence {
    /// The followed rules, one for each row.
    pub rows: Vec<String>,
    /// The concrete rules, one for each column.
    pub columns: Vec<String>,
    /// The matches made.
    pub enabling: Vec<Vec<f64>>,
    /// The matches ended.
    pub disabling: Vec<Vec<f64>>,
}

/// The firing of one rule makes or ends matches of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dependency {
    /// The rule that fires.
    pub cause: String,
    /// `enables` or `disables`.
    pub relation: &'static str,
    /// The rule whose matches change.
    pub affected: String,
}

impl Incidence {
    /// The matrix of runs of `concrete` that followed the rules of `probes`.
    pub fn new(concrete: &Model, probes: &Model, statistics: &Statistics) -> Incidence {
        let per_firing = |counts: &[u64]| {
            counts
                .iter()
                .enumerate()
                .map(|(rule, &count)| count as f64 / statistics.total_firings(rule).max(1.0))
                .collect()
        };
        let names = |model: &Model| model.rules.iter().map(|rule| rule.name.clone()).collect();
        Incidence {
            rows: names(probes),
            columns: names(concrete),
            enabling: statistics.probes.iter().map(|record| per_firing(&record.enabled)).collect(),
            disabling: statistics
                .probes
                .iter()
                .map(|record| per_firing(&record.disabled))
                .collect(),
        }
    }

    /// Every entry that is not zero.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let cells = self.columns.iter().enumerate().cartesian_product(self.rows.iter().enumerate());
        let of_cell = |((column, cause), (row, affected)): ((usize, &String), (usize, &String))| {
            let relations = [("enables", &self.enabling), ("disables", &self.disabling)];
            let present =
                relations.into_iter().filter(move |(_, matrix)| matrix[row][column] > 0.0);
            present
                .map(|(relation, _)| Dependency {
                    cause: cause.clone(),
                    relation,
                    affected: affected.clone(),
                })
                .collect_vec()
        };
        cells.flat_map(of_cell).collect()
    }

    /// Its dependencies on the rules that both follow, which `other` does not have.
    pub fn beyond(&self, other: &Incidence) -> Vec<Dependency> {
        let (mut own, theirs) = (self.dependencies(), other.dependencies());
        own.retain(|dependency| {
            other.rows.contains(&dependency.affected) && !theirs.contains(dependency)
        });
        own
    }
}
