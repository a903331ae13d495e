//! Finds the components that some best diagnosis leaves working.
//!
//! A component outside the cones of the observed wires explains nothing. One whose every path to an
//! observed wire passes through another, its *dominator*, explains nothing that the dominator cannot.
//! Once such components are taken to work, more wires have known values. Those block paths, which
//! makes more dominators (Marques-Silva, Janota, Ignatiev and Morgado, 2015).

use cosym_core::System;
use cosym_core::diagnosis::Observation;
use cosym_core::library::Signal;
use cosym_core::system::Node;
use cosym_logic::diagnosis::{Observed, settled_output, start_value};

use crate::modes::Modes;

/// Later rounds gain little.
const MOST_ROUNDS: usize = 6;

/// The part of a system that is worth encoding.
pub struct Structure {
    /// Whether each node may be faulty.
    pub is_suspect: Vec<bool>,
    /// What holds in each observation.
    pub moments: Vec<Moment>,
    /// Whether each moment is the clock tick after the one before.
    pub is_sequence: bool,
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
    pub fn whole(Observed { system, observations, is_sequence }: Observed) -> Structure {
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
        let moments = observations.iter().map(moment).collect();
        Structure { is_suspect: vec![true; count], moments, is_sequence }
    }

    /// Only these components are suspects.
    pub fn with_suspects(observed: Observed, is_suspect: Vec<bool>) -> Structure {
        let mut this = Structure { is_suspect, ..Structure::whole(observed) };
        this.update(observed.system);
        this
    }

    /// Of the components that `is_suspect`, only those stay so that one best diagnosis may need.
    pub fn for_best(observed: Observed, modes: &Modes, is_suspect: Vec<bool>) -> Structure {
        if !modes.are_unlikely() {
            return Structure::whole(observed);
        }
        let mut this = Structure::with_suspects(observed, is_suspect);
        for _ in 0..MOST_ROUNDS {
            if !this.clear_dominated(observed.system, modes) {
                break;
            }
            this.update(observed.system);
        }
        for (node, is_suspect) in this.is_suspect.iter_mut().enumerate() {
            *is_suspect &= this.moments.iter().any(|moment| moment.matters[node]);
        }
        this
    }

    fn update(&mut self, system: &System) {
        let stored = self.flip_flops(system);
        for tick in 0..self.moments.len() {
            for &[flip_flop, input] in &stored {
                let held = match tick {
                    0 => start_value(system, flip_flop),
                    _ => self.moments[tick - 1].known[input as usize],
                };
                let (moment, at) = (&mut self.moments[tick], flip_flop as usize);
                (moment.settled[at], moment.known[at]) = (held, moment.seen[at].or(held));
            }
            self.moments[tick].settle(system, &self.is_suspect);
        }
        let mut needed_later = Vec::new();
        for moment in self.moments.iter_mut().rev() {
            moment.trace(system, &needed_later);
            let is_needed = |at: usize| moment.matters[at] && moment.settled[at].is_none();
            let needed = stored.iter().filter(|[flip_flop, _]| is_needed(*flip_flop as usize));
            needed_later = needed.map(|&[_, input]| input).collect();
        }
    }

    /// The flip-flops that link the moments, each with its input.
    fn flip_flops(&self, system: &System) -> Vec<[u32; 2]> {
        let with_input = |node: u32| [node, system.fan_in[node][0]];
        match self.is_sequence {
            true => system.nodes_of(Node::FlipFlop).map(with_input).collect(),
            false => Vec::new(),
        }
    }

    /// Whether each wire is seen at some time, or is stored for the next tick.
    fn ends(&self, system: &System) -> Vec<bool> {
        let is_seen = |at: usize| self.moments.iter().any(|moment| moment.seen[at].is_some());
        let mut ends: Vec<bool> = (0..system.nodes.len()).map(is_seen).collect();
        self.flip_flops(system).into_iter().for_each(|[_, input]| ends[input as usize] = true);
        ends
    }

    fn is_live(&self, input: u32, node: u32) -> bool {
        self.moments.iter().any(|moment| moment.is_live(input, node))
    }

    /// Each node's place in a depth-first search from the observed wires. That keeps the components
    /// of one cone together, and cores that are sought in this order are smaller.
    pub fn ranks(&self, system: &System) -> Vec<u32> {
        let (mut ranks, mut count) = (vec![0; system.nodes.len()], 0);
        let mut is_entered = vec![false; ranks.len()];
        let ends = (0..).zip(self.ends(system)).filter(|(_, is_end)| *is_end);
        let mut stack: Vec<(u32, bool)> = ends.map(|(node, _)| (node, false)).collect();
        stack.reverse();
        while let Some((node, is_left)) = stack.pop() {
            if is_left {
                count += 1;
                ranks[node as usize] = count;
            } else if !std::mem::replace(&mut is_entered[node as usize], true) {
                stack.push((node, true));
                let inputs =
                    system.parents(node).iter().filter(|&&input| self.is_live(input, node));
                stack.extend(inputs.rev().map(|&input| (input, false)));
            }
        }
        ranks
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
        let (ends, mut has_cleared) = (self.ends(system), false);
        for (place, &node) in order.iter().enumerate().rev() {
            let at = node as usize;
            if ends[at] {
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
                if self.is_live(input, node) {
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
    /// Works out what is known, from the inputs on.
    fn settle(&mut self, system: &System, is_suspect: &[bool]) {
        let values = system.library.signal.len();
        for &node in system.order() {
            let (at, Some(component)) = (node as usize, system.component(node)) else { continue };
            if self.settled[at].is_none() {
                let inputs = system.fan_in[node].iter().map(|&input| self.known[input as usize]);
                self.settled[at] = settled_output(&component.behaviour, values, inputs);
            }
            self.known[at] = self.seen[at].or(self.settled[at].filter(|_| !is_suspect[at]));
        }
    }

    /// Works out what matters, from the wires that are seen or `needed_later` back.
    fn trace(&mut self, system: &System, needed_later: &[u32]) {
        self.matters
            .iter_mut()
            .zip(&self.seen)
            .for_each(|(matters, seen)| *matters = seen.is_some());
        needed_later.iter().for_each(|&node| self.matters[node as usize] = true);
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
