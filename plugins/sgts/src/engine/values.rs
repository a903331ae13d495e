//! Passes on the changes of parameters, totals and observables to what reads them, and keeps sums.

use cosym_core::expression::{Type, Word};

use super::Engine;
use crate::plan::{FloatParts, Formula, RULES, RunningSum, WATCHED};
use crate::store::graph::Node;

impl Engine<'_> {
    fn value_changed(&mut self, value: usize) {
        let readers = &self.plan.values[value];
        for &(node_type, trigger) in &readers.triggers {
            if self.plan.reactions[trigger as usize]
                .iter()
                .any(|(group, _)| self.active[*group as usize])
            {
                for row in 0..self.world.graph.rows(node_type).len() {
                    self.react(trigger, self.world.graph.rows(node_type)[row]);
                }
            }
        }
        for &listing in &readers.listings {
            if self.active[self.plan.listings[listing].group as usize] {
                self.collect_empty_pattern(listing);
            }
        }
        if self.active[RULES as usize] {
            readers.rules.iter().for_each(|&rule| self.rescale(rule));
        }
        self.observer.is_stale = true;
    }

    /// Gives parameters values that are all worked out first. Those that are derived follow.
    pub(super) fn set_parameters(&mut self, settings: &[(usize, Formula)]) {
        if settings.is_empty() {
            return;
        }
        let old = self.world.values.clone();
        let new: Vec<_> =
            settings.iter().map(|(place, value)| (*place, self.world.eval(value, &[]))).collect();
        new.into_iter().for_each(|(place, value)| self.world.values[place] = value);
        for (place, formula) in &self.plan.derived {
            self.world.values[*place] = self.world.eval(formula, &[]);
        }
        for (place, _) in settings.iter().chain(&self.plan.derived) {
            if self.world.values[*place] != old[*place] {
                self.value_changed(*place);
            }
        }
        self.forests.iter_mut().for_each(|kept| kept.changed = None);
        self.settle_aggregates();
    }

    /// Brings the totals up to date, and says whether any has changed.
    #[inline(never)]
    pub(super) fn update_totals(&mut self) -> bool {
        let mut has_changed = false;
        for total in &self.plan.totals {
            let count = self.count(&total.count);
            let is_whole = self.plan.values[total.value].value_type == Type::Int;
            let new = if is_whole { Word::from(count.round() as i64) } else { count.into() };
            if std::mem::replace(&mut self.world.values[total.value], new) != new {
                self.value_changed(total.value);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Reads the observables that rules read, before any rate is worked out from the old ones.
    #[inline(never)]
    pub(super) fn publish(&mut self) {
        let plan = self.plan;
        while let Some(at) =
            self.unsettled[1].iter().rposition(|&it| plan.listings[it].group == WATCHED)
        {
            let listing = self.unsettled[1].remove(at);
            self.settle_listing(listing);
        }
        plan.published.iter().for_each(|&observable| _ = self.read(observable, self.now));
        for (at, &observable) in plan.published.iter().enumerate() {
            let value = plan.observable_value(observable);
            let new = self.world.values[value];
            if std::mem::replace(&mut self.observer.published[at], new) != new {
                self.value_changed(value);
            }
        }
    }

    /// Puts one term in place of another in a node's sum.
    pub(super) fn replace_term(
        &mut self,
        running: RunningSum,
        node: Node,
        [old, new]: [Word; 2],
        owner: u32,
    ) {
        let graph = &mut self.world.graph;
        let Some(FloatParts { high, low, terms, broken }) = running.parts else {
            let sum =
                i128::from(graph.get(node, running.sum.field) as i64) - i128::from(old.as_int());
            return match i64::try_from(sum + i128::from(new.as_int())) {
                Ok(sum) => self.write(node, running.sum, sum as u64),
                Err(_) => self.world.fail(owner, "the sum is too large for an integer"),
            };
        };
        let [mut sum, mut lost] = [high, low].map(|field| f64::from_bits(graph.get(node, field)));
        for (term, step) in [(-old.as_float(), -1), (new.as_float(), 1)] {
            if !term.is_finite() {
                graph.add(node, broken, step);
            } else if term != 0.0 {
                graph.add(node, terms, step);
                // Neumaier's compensated sum, which starts afresh whenever no term is left.
                let next = sum + term;
                lost +=
                    if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
                (sum, lost) = if graph.get(node, terms) == 0 { (0.0, 0.0) } else { (next, lost) };
            }
        }
        graph.set(node, high, sum.to_bits());
        graph.set(node, low, lost.to_bits());
        let whole = if graph.get(node, broken) == 0 { sum + lost } else { f64::NAN };
        self.write(node, running.sum, whole.to_bits());
    }
}
