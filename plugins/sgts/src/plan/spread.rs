//! Which lists of edges an event of each rule goes through, so that a run can fetch them ahead.

use itertools::Itertools;

use super::{Class, Cohort, Plan, RULES, Reaction, RulePlan, Var, View};
use crate::store::layout::{Field, Port};

/// A change of this node of a match is passed on to its neighbours at this port.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub var: Var,
    pub port: Port,
    /// What is read or written at each neighbour.
    pub field: Field,
}

impl Plan {
    pub(super) fn find_spreads(&mut self) {
        let spreads = self.rules.iter().map(|rule| self.spreads_of(rule)).collect_vec();
        self.rules.iter_mut().zip(spreads).for_each(|(rule, spreads)| rule.spreads = spreads);
    }

    fn spreads_of(&self, rule: &RulePlan) -> Vec<Spread> {
        let mut spreads = Vec::new();
        for &(var, variable, ref value) in &rule.effect.assignments {
            let Some(before) = rule.classes.get(usize::from(var)) else { continue };
            let mut after =
                Class::flagged(before.node_type, self.layout.types[before.node_type].alive);
            value
                .program
                .constant()
                .inspect(|it| after.require(variable, it.as_int(), it.as_int()));
            let reactions = self.reactions[variable.trigger as usize].iter();
            for &(_, reaction) in reactions.filter(|(group, _)| *group <= RULES) {
                let visits = self.visits(reaction, before, &after).into_iter();
                spreads.extend(visits.map(|(port, field)| Spread { var, port, field }));
            }
        }
        spreads
    }

    /// The neighbours that a reaction may visit, at a node that moves from one class to another.
    fn visits(&self, reaction: Reaction, before: &Class, after: &Class) -> Vec<(Port, Field)> {
        match reaction {
            Reaction::Refresh(view) => {
                let View { weight_factors, arms, .. } = &self.views[view as usize];
                let stays_out = [before, after].iter().all(|it| it.excludes(&weight_factors.class));
                let arms = arms.iter().filter(|_| !stays_out).map(|&arm| &self.arms[arm]);
                arms.map(|arm| (arm.back, arm.sum.field)).collect()
            }
            Reaction::Restamp(cohort) => {
                let Cohort { class, roles, .. } = &self.cohorts[cohort as usize];
                let visit = |&(rule, var): &(usize, usize)| {
                    let timer = self.rules[rule].timer.as_ref()?;
                    Some((timer.ports?[var], timer.since[1 - var]))
                };
                roles.iter().filter(|_| !after.excludes(class)).filter_map(visit).collect()
            }
            _ => Vec::new(),
        }
    }
}
