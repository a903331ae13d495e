//! Traces a wrong value back to the wires that force it. A diagnosis must change one of those.

use cosym_core::diagnosis::Failure;
use cosym_core::library::{Behaviour, Signal};
use foldhash::HashSet;
use itertools::Itertools;

use super::{Replay, settled_output};

impl Replay<'_> {
    /// The further faults that might, alone, put the first few wrong values right: up to so many
    /// `traces` of them. With one trace, every diagnosis that has the present faults has one of
    /// these too, unless there are choices.
    pub fn remedies(&mut self, traces: usize) -> Vec<Failure> {
        self.settle(self.moments());
        let system = self.observed.system;
        // Values at different moments have less in common.
        let wrong_moments = self.wrong.iter().filter(|&&wrong| wrong > 0).count();
        let each = traces.div_ceil(wrong_moments.max(1));
        let wrong = (0..self.moments()).flat_map(|moment| self.wrong_wires(moment).take(each));
        let mut common: Option<Vec<Failure>> = None;
        for wire in wrong.take(traces).collect_vec() {
            let traced = self.trace(wire).into_iter();
            let needed: HashSet<(u32, Signal)> = traced
                .filter(|&(_, node)| self.faults[node as usize].is_none())
                .map(|(moment, node)| (node, self.value(moment, node)))
                .collect();
            let remedies = common.get_or_insert_with(|| {
                let nodes = needed.iter().map(|&(node, _)| node).sorted_unstable().dedup();
                nodes.flat_map(|node| Failure::all(system, node)).collect()
            });
            remedies.retain(|&Failure { node, fault }| {
                let output = fault.map(|fault| &system.library.faults[usize::from(fault)].output);
                let changes =
                    |value: usize| output.is_none_or(|it| usize::from(it[value]) != value);
                let mut values = 0..system.library.signal.len();
                values.any(|value| changes(value) && needed.contains(&(node, value as Signal)))
            });
            if remedies.is_empty() {
                break;
            }
        }
        common.unwrap_or_default()
    }

    /// Wires, each with its moment, whose values force that of `wire`, which is the first of them.
    pub(super) fn trace(&mut self, wire: (usize, u32)) -> Vec<(usize, u32)> {
        let (mut traced, mut inputs, mut next) = (vec![wire], Vec::new(), 0);
        while let Some(&(moment, node)) = traced.get(next) {
            next += 1;
            let stored = self.stored_input(moment, node);
            inputs.extend(stored);
            self.add_needed_inputs(moment, node, &mut inputs);
            let moment = moment - usize::from(stored.is_some());
            for input in inputs.drain(..) {
                let at = self.index(moment, input);
                if !std::mem::replace(&mut self.is_traced[at], true) {
                    traced.push((moment, input));
                }
            }
        }
        for &(moment, node) in &traced {
            let at = self.index(moment, node);
            self.is_traced[at] = false;
        }
        self.work += traced.len() as u64;
        traced
    }

    /// Adds inputs of a component that are enough to force its output.
    fn add_needed_inputs(&self, moment: usize, node: u32, needed: &mut Vec<u32>) {
        let system = self.observed.system;
        let Some(component) = system.component(node) else { return };
        let ignores_inputs =
            self.faults[node as usize].is_some_and(|failure| match failure.fault {
                Some(fault) => system.library.faults[usize::from(fault)].output.iter().all_equal(),
                None => self.slots[self.index(moment, node)].seen.is_some(),
            });
        let (values, inputs) = (system.library.signal.len(), &system.fan_in[node]);
        match &component.behaviour {
            _ if ignores_inputs => {}
            Behaviour::Fold { step, .. } => {
                let absorbs = |input: &&u32| {
                    let value = self.value(moment, **input);
                    let own = usize::from(value);
                    (0..values).all(|it| {
                        step[own * values + it] == value && step[it * values + own] == value
                    })
                };
                let is_new = |input: u32| !self.is_traced[self.index(moment, input)];
                match inputs
                    .iter()
                    .filter(absorbs)
                    .min_by_key(|&&it| (is_new(it), self.places[it as usize]))
                {
                    Some(&input) => needed.push(input),
                    None => needed.extend(inputs),
                }
            }
            table @ Behaviour::Function(_) if inputs.len() > 1 => {
                let mut known = inputs.iter().map(|&it| Some(self.value(moment, it))).collect_vec();
                for (at, &input) in inputs.iter().enumerate().rev() {
                    let value = known[at].take();
                    if settled_output(table, values, known.iter().copied()).is_none() {
                        known[at] = value;
                        needed.push(input);
                    }
                }
            }
            _ => needed.extend(inputs),
        }
    }
}
