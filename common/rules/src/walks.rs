//! Walks over the expressions of a model.

use std::collections::HashSet;

use cosym_core::expression::Expr;
use cosym_core::rewriting::{Gathered, Measure, Model, Query, Rewrite, Step, Trigger};

/// An observable's expression over other observables, if it has one.
pub fn formula_of(measure: &Measure) -> Option<&Expr> {
    match measure {
        Measure::Formula(it) | Measure::Average(it) | Measure::Peak(it) | Measure::PeakTime(it) => {
            Some(it)
        }
        _ => None,
    }
}

/// What one part of a rewrite works out when it is applied: all its expressions but the guards.
pub fn values_of(part: &Rewrite) -> impl Iterator<Item = &Expr> {
    let set = part.set.iter().map(|assignment| &assignment.value);
    let locals = part.locals.iter().map(|local| &local.value);
    set.chain(locals).chain(&part.probability).chain(&part.times)
}

/// What a [`Model`] reads.
pub trait Walks {
    /// The conditions on observables, with their names: those of `stop`, then those of interventions.
    fn conditions(&self) -> impl Iterator<Item = (&String, &Expr)>;

    /// The names that `readers` read, directly or through observables.
    fn read_by<'a>(&'a self, readers: impl Iterator<Item = &'a Expr>) -> HashSet<&'a str>;

    /// Every expression, wherever it stands.
    fn expressions(&self) -> Vec<&Expr>;
}

impl Walks for Model {
    fn conditions(&self) -> impl Iterator<Item = (&String, &Expr)> {
        let whenevers = self.interventions.iter().filter_map(|one| match &one.trigger {
            Trigger::Whenever(condition) => Some((&one.name, condition)),
            _ => None,
        });
        self.stop.iter().map(|stop| (&stop.name, &stop.value)).chain(whenevers)
    }

    fn read_by<'a>(&'a self, readers: impl Iterator<Item = &'a Expr>) -> HashSet<&'a str> {
        let mut read: HashSet<_> = readers.flat_map(Expr::names).collect();
        for observable in self.observe.iter().rev() {
            if let Some(formula) = formula_of(&observable.value)
                && read.contains(observable.name.as_str())
            {
                read.extend(formula.names());
            }
        }
        read
    }

    fn expressions(&self) -> Vec<&Expr> {
        let mut all: Vec<_> = self.derived.iter().map(|formula| &formula.value).collect();
        for aggregate in &self.aggregates {
            if let Gathered::Sum(sum, _) = &aggregate.gathers {
                all.push(sum);
            }
        }
        let mut queries: Vec<_> = self.aggregates.iter().map(|one| &one.query).collect();
        queries.extend(self.invariants.iter().map(|invariant| &invariant.value));
        for part in self.rewrites().into_iter().flat_map(Rewrite::parts) {
            queries.push(&part.query);
            all.extend(values_of(part));
        }
        for observable in &self.observe {
            match &observable.value {
                Measure::Matches(query, sum) => {
                    queries.push(query);
                    all.extend(sum);
                }
                Measure::Census(census) => {
                    queries.extend(&census.containing);
                    all.extend(census.filter.iter().chain(&census.sum));
                }
                other => all.extend(formula_of(other)),
            }
        }
        for step in self.steps() {
            if let Step::Rewrite { times, pick, .. } = step {
                all.extend(times.iter().chain(pick));
            }
        }
        for intervention in &self.interventions {
            all.extend(intervention.set.iter().map(|setting| &setting.value));
            match &intervention.trigger {
                Trigger::At(times) => all.extend(times),
                Trigger::Every { first, period, last } => {
                    all.extend([first, period].into_iter().chain(last))
                }
                Trigger::Whenever(_) => {}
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
