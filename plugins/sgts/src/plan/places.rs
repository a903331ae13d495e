//! Lays out where nodes keep their places in pools.
//!
//! Rules for the states of one site or one attribute have views that no node is in together. Such
//! views share a place, which keeps the rows of a model with many states short.

use super::{Plan, RULES, View, WeightFactors};
use crate::store::layout::Field;

/// With no more pools for the rules at one type, sharing would cost more time than it saves.
/// The random models of the tests have few, and share all the same.
const FEW: usize = if cfg!(test) { 0 } else { 6 };

/// How a view shares its place.
#[derive(Clone, Debug)]
pub struct Sharing {
    /// Set while the place is this view's.
    pub holds: Field,
    /// All the views that share it.
    pub sharers: Vec<usize>,
}

impl WeightFactors {
    /// Whether a node that has a weight here is sure to have none in `other`.
    fn excludes(&self, other: &WeightFactors) -> bool {
        let mut tests = self.class.all_tests();
        self.class.excludes(&other.class)
            || tests.any(|own| other.counters.iter().any(|(it, _)| own.needs_zero(it.field)))
    }
}

impl Plan {
    pub(super) fn lay_out_places(&mut self) {
        for node_type in 0..self.layout.types.len() {
            for sharers in self.sharers(node_type) {
                let place = self.layout.field(node_type, 32);
                for &view in &sharers {
                    self.views[view].place = Some(place);
                    self.views[view].sharing = (sharers.len() > 1).then(|| Sharing {
                        holds: self.layout.field(node_type, 1),
                        sharers: sharers.clone(),
                    });
                }
            }
        }
    }

    /// The pooled views of a type, in sets that can have one place. Observables have no say in it,
    /// so they cannot change a trajectory.
    fn sharers(&self, node_type: usize) -> Vec<Vec<usize>> {
        let weight_factors = |view: usize| &self.views[view].weight_factors;
        let pooled = (0..self.views.len()).filter(|&view| {
            self.views[view].is_pooled && weight_factors(view).class.node_type == node_type
        });
        // A node leaves a shared place early, which arms and listings must not see.
        let may_share = |view: usize| {
            let View { group, is_whole, stored, join_index, .. } = &self.views[view];
            *group == RULES && *is_whole && stored.is_none() && join_index.is_none()
        };
        let is_worth_it = pooled.clone().filter(|&view| may_share(view)).count() > FEW;
        let can_share = |a: usize, b: usize| {
            let are_apart = weight_factors(a).excludes(weight_factors(b))
                || weight_factors(b).excludes(weight_factors(a));
            is_worth_it && may_share(a) && may_share(b) && are_apart
        };
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for view in pooled {
            match sets.iter_mut().find(|set| set.iter().all(|&other| can_share(view, other))) {
                Some(set) => set.push(view),
                None => sets.push(vec![view]),
            }
        }
        sets
    }
}
