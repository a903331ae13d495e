//! Walks over all the parts of a model that are of one sort.

use std::collections::HashSet;

use super::{Measure, Model, Query, Rewrite, Step, Trigger};
use crate::expression::Expr;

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

    /// The conditions on observables, with their names: those of `stop`, then those of interventions.
    pub fn conditions(&self) -> impl Iterator<Item = (&String, &Expr)> {
        let whenevers = self.interventions.iter().filter_map(|one| match &one.trigger {
            Trigger::Whenever(condition) => Some((&one.name, condition)),
            Trigger::At(_) => None,
        });
        self.stop.iter().map(|stop| (&stop.name, &stop.value)).chain(whenevers)
    }

    /// The names that `readers` read, directly or through observables.
    pub fn read_by<'a>(&'a self, readers: impl Iterator<Item = &'a Expr>) -> HashSet<&'a str> {
        let mut read: HashSet<_> = readers.flat_map(Expr::names).collect();
        for observable in self.observe.iter().rev() {
            if let Measure::Formula(formula) | Measure::Average(formula) = &observable.value
                && read.contains(observable.name.as_str())
            {
                read.extend(formula.names());
            }
        }
        read
    }

    /// Every expression, wherever it stands.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut all = Vec::new();
        let mut queries: Vec<_> = self.aggregates.iter().map(|one| &one.query).collect();
        queries.extend(self.invariants.iter().map(|invariant| &invariant.value));
        for part in self.rewrites().into_iter().flat_map(Rewrite::parts) {
            queries.push(&part.query);
            all.extend(part.set.iter().map(|assignment| &assignment.value));
        }
        for observable in &self.observe {
            match &observable.value {
                Measure::Matches(query, sum) => {
                    queries.push(query);
                    all.extend(sum);
                }
                Measure::Formula(formula) | Measure::Average(formula) => all.push(formula),
                Measure::Paths { .. } => {}
            }
        }
        for step in self.steps() {
            if let Step::Rewrite { times, pick, .. } = step {
                all.extend(times.iter().chain(pick));
            }
        }
        for intervention in &self.interventions {
            if let Trigger::At(times) = &intervention.trigger {
                all.extend(times);
            }
        }
        all.extend(
            self.rules.iter().flat_map(|r| r.delay.arguments.iter().chain(&r.hidden_matches)),
        );
        all.extend(
            queries.into_iter().flat_map(Query::patterns).flat_map(|pattern| &pattern.guard),
        );
        all.extend(self.conditions().map(|(_, condition)| condition));
        all
    }
}
