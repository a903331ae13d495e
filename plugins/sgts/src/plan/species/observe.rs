//! How observables are read from counts, and rates from observables and counters.

use anyhow::{Result, ensure};
use cosym_core::expression::{Expr, ExprKind, INDEXED, Operator};
use cosym_core::rewriting::{Census, Connectivity, Measure, Named, PatternNode};
use itertools::Itertools;

use super::{Builder, Slot, guards};
use crate::plan::Formula;
use crate::plan::aggregate::provided;
use crate::plan::values::value_expr;

/// An observable is spelt out in the rates that read it, if it has at most so many operations.
const LONGEST_MEANING: usize = 2000;

#[derive(Clone, Debug)]
pub enum Observed {
    /// The sum, over the components, of its value for each alone.
    Tally(Slot),
    /// A formula of counters.
    Counters(Formula),
    /// It reads only other observables, just as on a graph.
    Derived,
    /// It relates separate components, so the graph is built to read it.
    WholeGraph,
}

fn as_float(expr: Expr) -> Expr {
    Expr::binary(Operator::Multiply, ExprKind::Float(1.0).into(), expr)
}

impl Builder<'_> {
    /// Whether a measure of the graph is the sum of that of each component.
    fn is_additive(&mut self, measure: &Measure) -> bool {
        let has_counters = |types: &[String]| types.iter().any(|name| self.is_counter_type(name));
        match measure {
            Measure::Matches(query, sum) => {
                self.locality.is_connected(query)
                    && !self.has_counters(query)
                    && self.are_settled(guards(query).chain(sum), &[])
            }
            Measure::Census(census) => {
                let Census { of, containing, filter, sum } = &**census;
                !has_counters(&of.nodes)
                    && containing.iter().all(|query| self.locality.is_connected(query))
                    && self.are_settled(containing.iter().flat_map(guards), &[])
                    && self.are_settled(filter.iter().chain(sum), &Census::NAMES)
            }
            Measure::Paths { question: Connectivity::Components, nodes, .. } => {
                !has_counters(nodes)
            }
            _ => false,
        }
    }

    /// The observables, with 0 for those that are not additive, and then the invariants.
    pub(super) fn observables_of_specimens(&mut self) -> Result<Vec<Named<Measure>>> {
        let (model, mut all) = (&self.whole.model, Vec::new());
        for Named { name, value } in &model.observe {
            let zero = Measure::Formula(Expr::int(0));
            all.push(Named::new(name, if self.is_additive(value) { value.clone() } else { zero }));
        }
        for Named { name, value } in &model.invariants {
            let measure = Measure::Matches(value.clone(), None);
            ensure!(
                self.is_additive(&measure),
                "the invariant `{name}` is not about one component"
            );
            all.push(Named::new(format!("#{name}"), measure));
        }
        Ok(all)
    }

    pub(super) fn add_observables(&mut self) -> Result<()> {
        let whole = self.whole;
        for (number, Named { name, value }) in whole.model.observe.iter().enumerate() {
            let is_watched = whole.watched.contains(&number);
            let is_tracked = is_watched || whole.published.contains(&number);
            let (observed, meaning) = match value {
                Measure::Formula(formula) => (
                    Observed::Derived,
                    self.over_slots(&whole.among_observables(formula, number), &[]),
                ),
                Measure::Average(_) | Measure::Peak(_) | Measure::PeakTime(_) => {
                    (Observed::Derived, None)
                }
                _ if self.is_additive(value) => {
                    let tally = self.add_tally(number, is_tracked);
                    (Observed::Tally(tally), Some(value_expr(whole.observable_value(number))))
                }
                _ => match self.over_counters(value) {
                    Some(sum) => {
                        (Observed::Counters(self.plan.specimens.number(&sum, &[])?), Some(sum))
                    }
                    None => (Observed::WholeGraph, None),
                },
            };
            ensure!(
                !is_tracked || !matches!(observed, Observed::WholeGraph),
                "`{name}` is read after every event, and is no sum over the components"
            );
            let read = match &observed {
                Observed::Tally(slot) => vec![*slot],
                Observed::Counters(formula) => self.plan.slots_read_by(formula),
                _ => Vec::new(),
            };
            read.into_iter()
                .for_each(|slot| self.plan.slots[slot as usize].is_watched |= is_watched);
            self.plan.observables.push(observed);
            let is_tally = matches!(self.plan.observables[number], Observed::Tally(_));
            let meaning = meaning.filter(|it| it.parts().len() <= LONGEST_MEANING);
            self.meanings.push(if is_tally { meaning } else { meaning.map(as_float) });
        }
        Ok(())
    }

    fn add_tally(&mut self, observable: usize, is_tracked: bool) -> Slot {
        let is_whole = match &self.whole.model.observe[observable].value {
            Measure::Matches(_, sum) => sum.is_none(),
            Measure::Census(census) => census.sum.is_none(),
            _ => true,
        };
        let (slot, thresholds) =
            (self.plan.new_slot(is_tracked, is_whole), self.whole.thresholds.iter());
        self.plan.slots[slot as usize].thresholds =
            thresholds.positions(|it| it.observable == Some(observable)).collect();
        slot
    }

    /// A measure of nothing but counters, as an expression over their slots.
    fn over_counters(&self, measure: &Measure) -> Option<Expr> {
        let Measure::Matches(query, sum) = measure else { return None };
        let types = || query.when.nodes.iter().map(|node| &node.node_type);
        let is_plain = query.conditions.is_empty()
            && types().all_unique()
            && types().all(|name| self.is_counter_type(name));
        let value = provided(query.when.guard.clone(), sum.clone().unwrap_or(Expr::int(1)));
        is_plain.then(|| self.over_slots(&value, &query.when.nodes))?
    }

    /// `expr` with the counters of `nodes` and with observables as the values of slots, if all that it
    /// reads can be. Observables must be named by their numbers already.
    pub(super) fn over_slots(&self, expr: &Expr, nodes: &[PatternNode]) -> Option<Expr> {
        let counter = |node: &str, attribute: &str| {
            let node = nodes.iter().find(|known| known.name == node)?;
            let node_type = self.whole.layout.type_id(&node.node_type);
            let attributes = &self.whole.layout.types[node_type].attributes;
            let mut counters = self.plan.counters.iter();
            counters
                .find(|it| it.node_type == node_type && attributes[it.attribute].name == attribute)
        };
        let observable = |name: &str| {
            let number =
                self.whole.value_named(name)?.checked_sub(self.whole.observable_value(0))?;
            self.meanings.get(number)
        };
        let looks_up =
            |part: &Expr| matches!(&part.kind, ExprKind::Call(name, _) if name.ends_with(INDEXED));
        let is_known =
            expr.attributes().all(|(node, attribute)| counter(node, attribute).is_some())
                && expr.names().filter_map(observable).all(Option::is_some)
                && !expr.parts().into_iter().any(looks_up)
                && !self.whole.draws(expr);
        is_known.then(|| {
            expr.substituted(&|name, attribute| match attribute {
                Some(attribute) => counter(name, attribute).map(|it| value_expr(it.value)),
                None => observable(name)?.clone(),
            })
        })
    }
}
