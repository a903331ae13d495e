//! Walks over all the parts of a model that are of one sort.

use super::{Model, Rewrite, Step};

impl Model {
    /// The steps of `start` and of the interventions, and those that they take `otherwise`.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        let steps = self.start.iter().chain(self.interventions.iter().flat_map(|i| &i.steps));
        steps.flat_map(|step| match step {
            Step::Import(import) => &import.otherwise[..],
            Step::Rewrite { .. } => std::slice::from_ref(step),
        })
    }

    /// Whether `start` says where a given graph goes.
    pub fn imports(&self) -> bool {
        self.start.iter().any(|step| matches!(step, Step::Import(_)))
    }

    /// The rewrites of all rules and steps.
    pub fn rewrites(&self) -> Vec<&Rewrite> {
        let of_steps = self.steps().filter_map(|step| match step {
            Step::Rewrite { rewrite, .. } => Some(&**rewrite),
            Step::Import(_) => None,
        });
        of_steps.chain(self.rules.iter().map(|rule| &rule.rewrite)).collect()
    }
}
