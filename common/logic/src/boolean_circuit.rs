//! A system of Boolean gates, laid out for simulation.

use cosym_core::system::{Node, Start};
use cosym_core::{CompressedRows, Rng, Seed, System};
use itertools::izip;
use rand::RngExt;

use crate::aig::{Aig, Literal};
use crate::{Bits, GateFunction};

/// A flip-flop is *active* if it changes in the second half of so many cycles from reset.
const CYCLES: usize = 1000;

/// A system whose wires have two values and whose components are not random.
///
/// Its nodes go by their *steps* in the system's order, which keeps a pass over them in the cache.
pub struct BooleanCircuit {
    functions: Vec<Option<GateFunction>>,
    pub(crate) nodes: Vec<Node>,
    /// Flip-flops have no inputs here.
    pub(crate) fan_in: CompressedRows,
    /// The outputs, and the nodes that feed flip-flops.
    pub(crate) is_output: Vec<bool>,
    /// The gates that are only wires, or details of a cell, and so have no faults.
    pub(crate) is_auxiliary: Vec<bool>,
    flip_flops: Vec<FlipFlop>,
}

struct FlipFlop {
    step: usize,
    input: usize,
    starts_high: bool,
}

/// What 64 runs from reset have shown, each under random inputs of its own.
pub struct RunsFromReset {
    /// For each flip-flop of the system, in order, the share of the runs in whose second half it changes.
    pub activity: Vec<f64>,
    /// For each flip-flop, its values halfway and at the end.
    pub states: Vec<[u64; 2]>,
}

impl RunsFromReset {
    /// The mean number of flip-flops that change in the second half of a run.
    pub fn active_flip_flops(&self) -> f64 {
        self.activity.iter().fold(0.0, |sum, share| sum + share)
    }
}

impl BooleanCircuit {
    /// `None` if the system's wires have more than two values, or it has a random component.
    pub fn new(system: &System) -> Option<BooleanCircuit> {
        let functions = GateFunction::of_library(&system.library);
        let is_boolean = |node: &Node| match *node {
            Node::Component(kind) => functions[usize::from(kind)].is_some(),
            _ => system.library.signal.len() == 2,
        };
        if !system.nodes.iter().all(is_boolean) {
            return None;
        }
        let (order, mut steps) = (system.order(), vec![0; system.nodes.len()]);
        (0..).zip(order).for_each(|(step, &node)| steps[node as usize] = step);
        let step_of = |&node: &u32| steps[node as usize];
        let flip_flop = |node: u32| FlipFlop {
            step: step_of(&node) as usize,
            input: step_of(&system.fan_in[node][0]) as usize,
            starts_high: system.start(node) == Start::One,
        };
        let flip_flops: Vec<_> = system.nodes_of(Node::FlipFlop).map(flip_flop).collect();
        let mut is_output = vec![false; order.len()];
        system.outputs.iter().for_each(|node| is_output[step_of(node) as usize] = true);
        flip_flops.iter().for_each(|flip_flop| is_output[flip_flop.input] = true);
        Some(BooleanCircuit {
            nodes: order.iter().map(|&node| system.nodes[node as usize]).collect(),
            fan_in: order.iter().map(|&node| system.parents(node).iter().map(step_of)).collect(),
            functions,
            is_output,
            is_auxiliary: order.iter().map(|&node| system.is_auxiliary(node)).collect(),
            flip_flops,
        })
    }

    /// The function of the node at `step`, if that is a gate.
    #[inline]
    pub(crate) fn function(&self, step: usize) -> Option<&GateFunction> {
        let Node::Component(kind) = self.nodes[step] else { return None };
        self.functions[usize::from(kind)].as_ref()
    }

    /// Gives the inputs and flip-flops random values, and brings the gates up to date.
    #[inline(always)]
    pub(crate) fn simulate<const W: usize>(&self, values: &mut [Bits<W>], rng: &mut Rng) {
        for (step, inputs) in self.fan_in.iter().enumerate() {
            values[step] = match self.function(step) {
                Some(function) => function.output(inputs, values),
                None => Bits::random(rng),
            };
        }
    }

    /// Runs the circuit for 1,000 cycles from reset. An unknown start counts as 0.
    pub fn run_from_reset(&self, seed: Seed) -> RunsFromReset {
        if self.flip_flops.is_empty() {
            return RunsFromReset { activity: Vec::new(), states: Vec::new() };
        }
        // With one kind of gate the loop has no branches, which makes it several times faster.
        let (aig, literals) = Aig::of(self, false);
        let ands: Vec<_> =
            (0_u32..).zip(&aig.fan_in).filter_map(|(node, &pair)| Some((node, pair?))).collect();
        let node_at = |step: usize| literals[step] as usize / 2;
        let inputs = (0..self.nodes.len()).filter(|&step| self.nodes[step] == Node::Input);
        let inputs: Vec<usize> = inputs.map(node_at).collect();
        let value = |values: &[u64], literal: Literal| {
            values[literal as usize / 2] ^ u64::from(literal % 2).wrapping_neg()
        };

        let (mut values, mut rng) = (vec![0; aig.fan_in.len()], seed.rng());
        let start = |flip_flop: &FlipFlop| u64::from(flip_flop.starts_high).wrapping_neg();
        let mut state: Vec<u64> = self.flip_flops.iter().map(start).collect();
        let (mut halfway, mut changed) = (state.clone(), vec![0; state.len()]);
        for cycle in 0..CYCLES {
            if cycle == CYCLES / 2 {
                halfway.clone_from(&state);
                changed.fill(0);
            }
            inputs.iter().for_each(|&input| values[input] = rng.random());
            self.flip_flops
                .iter()
                .zip(&state)
                .for_each(|(it, &held)| values[node_at(it.step)] = held);
            for &(node, [a, b]) in &ands {
                values[node as usize] = value(&values, a) & value(&values, b);
            }
            for (flip_flop, held, changed) in izip!(&self.flip_flops, &mut state, &mut changed) {
                let next = value(&values, literals[flip_flop.input]);
                *changed |= std::mem::replace(held, next) ^ next;
            }
        }
        let share = |runs: &u64| f64::from(runs.count_ones()) / f64::from(u64::BITS);
        RunsFromReset {
            activity: changed.iter().map(share).collect(),
            states: halfway.into_iter().zip(state).map(Into::into).collect(),
        }
    }
}
