//! Finds the components that some best diagnosis leaves working.
//!
//! A component outside the cones of the observed wires explains nothing. One whose every path to an
//! observed wire passes through another, its *dominator*, explains nothing that the dominator cannot.
//! Once such components are taken to work, more wires have known values. Those block paths, which
//! makes more dominators (Marques-Silva, Janota, Ignatiev and Morgado, 2015).

use cosym_core::System;
use cosym_core::diagnosis::{Case, Failure, Observation};
use cosym_core::library::{Behaviour, Signal};
use itertools::Itertools;

use crate::modes::Modes;

/// Later rounds gain little.
const MOST_ROUNDS: usize = 6;

/// The part of a system that is worth encoding.
pub struct Structure {
    /// Whether each node may be faulty.
    pub is_suspect: Vec<bool>,
    /// What holds in each observation.
    pub moments: Vec<Moment>,
}

/// A system at the time of one observation. Each list has an entry for each node.
pub struct Moment {
    pub seen: Vec<Option<Signal>>,
    /// The value of the wire, if it is seen or no suspect can change it.
    pub known: Vec<Option<Signal>>,
    /// What the component outputs if it works, where its known inputs settle that.
    pub settled: Vec<Option<Signal>>,
    /// Whether the component has a bearing on what is seen.
    pub matters: Vec<bool>,
}

impl Structure {
    /// Every component is a suspect, and matters.
    pub fn whole(system: &System, case: &Case) -> Structure {
        let count = system.nodes.len();
        let moment = |observation: &Observation| {
            let mut seen = vec![None; count];
            observation.0.iter().for_each(|&(node, value)| seen[node as usize] = Some(value));
            Moment {
                known: seen.clone(),
                seen,
                settled: vec![None; count],
                matters: vec![true; count],
            }
        };
        Structure {
            is_suspect: vec![true; count],
            moments: case.observations.iter().map(moment).collect(),
        }
    }

    /// Only the components of `diagnosis` are suspects.
    pub fn of_diagnosis(system: &System, case: &Case, diagnosis: &[Failure]) -> Structure {
        let mut this = Structure::whole(system, case);
        this.is_suspect.fill(false);
        diagnosis.iter().for_each(|failure| this.is_suspect[failure.node as usize] = true);
        this.moments.iter_mut().for_each(|moment| moment.update(system, &this.is_suspect));
        this
    }

    /// Only the components that some best diagnosis may need are suspects.
    pub fn new(system: &System, case: &Case, modes: &Modes) -> Structure {
        let mut this = Structure::whole(system, case);
        if !modes.are_unlikely() {
            return this;
        }
        (0..).zip(&mut this.is_suspect).for_each(|(node, is)| *is = modes.of(node).is_some());
        for round in 0..=MOST_ROUNDS {
            this.moments.iter_mut().for_each(|moment| moment.update(system, &this.is_suspect));
            // Dominated components are in the second-best diagnoses.
            if case.best > 1 || round == MOST_ROUNDS || !this.clear_dominated(system, modes) {
                break;
            }
        }
        for (node, is_suspect) in this.is_suspect.iter_mut().enumerate() {
            *is_suspect &= this.moments.iter().any(|moment| moment.matters[node]);
        }
        this
    }

    /// Clears each suspect that a dominator can stand in for at no more cost, and says whether any.
    fn clear_dominated(&mut self, system: &System, modes: &Modes) -> bool {
        const UNREACHED: u32 = u32::MAX;
        // Nodes are numbered by their place in the order here, and the observer comes after all.
        let order = system.order();
        let observer = order.len() as u32;
        let mut places = vec![0; order.len()];
        (0..).zip(order).for_each(|(place, &node)| places[node as usize] = place);
        let mut dominators = vec![UNREACHED; order.len()];
        let mut cheapest = vec![i64::MAX; order.len() + 1];
        let mut has_cleared = false;
        for (place, &node) in order.iter().enumerate().rev() {
            let at = node as usize;
            if self.moments.iter().any(|moment| moment.seen[at].is_some()) {
                dominators[place] = observer;
            } else if dominators[place] == UNREACHED {
                continue;
            }
            cheapest[place] = cheapest[dominators[place] as usize];
            if let Some(failures) = modes.of(node).filter(|_| self.is_suspect[at]) {
                if cheapest[place] <= failures.cost {
                    (self.is_suspect[at], has_cleared) = (false, true);
                } else if failures.is_versatile
                    && (self.moments.len() == 1 || failures.outputs.is_empty())
                {
                    cheapest[place] = failures.cost;
                }
            }
            for &input in system.parents(node) {
                if self.moments.iter().any(|moment| moment.is_live(input, node)) {
                    let input = places[input as usize];
                    dominators[input] = match dominators[input] {
                        UNREACHED => place as u32,
                        earlier => meet(&dominators, earlier, place as u32),
                    };
                }
            }
        }
        has_cleared
    }
}

/// The first place that dominates both `a` and `b`.
fn meet(dominators: &[u32], mut a: u32, mut b: u32) -> u32 {
    while a != b && (a.max(b) as usize) < dominators.len() {
        (a, b) = (dominators[a.min(b) as usize], a.max(b));
    }
    a.max(b)
}

impl Moment {
    fn update(&mut self, system: &System, is_suspect: &[bool]) {
        let values = system.library.signal.len();
        for &node in system.order() {
            let (at, Some(component)) = (node as usize, system.component(node)) else { continue };
            if self.settled[at].is_none() {
                let inputs = system.fan_in[node].iter().map(|&input| self.known[input as usize]);
                self.settled[at] = settled_output(&component.behaviour, values, inputs);
            }
            self.known[at] = self.seen[at].or(self.settled[at].filter(|_| !is_suspect[at]));
        }
        self.matters
            .iter_mut()
            .zip(&self.seen)
            .for_each(|(matters, seen)| *matters = seen.is_some());
        for &node in system.order().iter().rev() {
            for &input in system.parents(node) {
                self.matters[input as usize] |= self.is_live(input, node);
            }
        }
    }

    /// Whether a change on the wire from `input` to `node` can reach something that is seen.
    fn is_live(&self, input: u32, node: u32) -> bool {
        self.matters[node as usize]
            && self.settled[node as usize].is_none()
            && self.known[input as usize].is_none()
    }
}

/// The output, if it is the same whatever the unknown inputs are. It may miss that it is.
fn settled_output(
    behaviour: &Behaviour,
    values: usize,
    inputs: impl Iterator<Item = Option<Signal>> + Clone,
) -> Option<Signal> {
    inputs.clone().flatten().next()?;
    match behaviour {
        Behaviour::Function(outputs) => common_entry(outputs, values, inputs),
        Behaviour::Fold { step, then } => {
            let combined = inputs.reduce(|a, b| common_entry(step, values, [a, b].into_iter()))?;
            Some(then[usize::from(combined?)])
        }
        Behaviour::Stochastic(_) => None,
    }
}

/// The one value that `table` has wherever its inputs are as given, if it has only one.
fn common_entry(
    mut table: &[Signal],
    values: usize,
    mut inputs: impl Iterator<Item = Option<Signal>> + Clone,
) -> Option<Signal> {
    while let Some(input) = inputs.next() {
        let part = table.len() / values;
        let Some(value) = input else {
            let entries = table.chunks(part).map(|part| common_entry(part, values, inputs.clone()));
            return { entries }.all_equal_value().ok()?;
        };
        table = &table[usize::from(value) * part..][..part];
    }
    Some(table[0])
}
