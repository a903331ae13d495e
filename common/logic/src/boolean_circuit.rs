//! A system of Boolean gates, laid out for simulation.

use cosym_core::system::{Node, Start};
use cosym_core::{CompressedRows, Rng, Seed, System};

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
    flip_flops: Vec<FlipFlop>,
}

struct FlipFlop {
    step: usize,
    input: usize,
    starts_high: bool,
}

/// What 64 runs from reset have shown, each under random inputs of its own.
pub struct RunsFromReset {
    /// The mean number of flip-flops that change in the second half of a run.
    pub active_flip_flops: f64,
    /// For each flip-flop of the system, in order, its values halfway and at the end.
    pub states: Vec<[u64; 2]>,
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
            flip_flops,
        })
    }

    /// The function of the node at `step`, if that is a gate.
    #[inline]
    pub(crate) fn function(&self, step: usize) -> Option<&GateFunction> {
        let Node::Component(kind) = self.nodes[step] else { return None };
        self.functions[usize::from(kind)].as_ref()
    }

    /// Brings the gates up to date, with random values on the nodes that are `free`.
    #[inline(always)]
    pub(crate) fn simulate<const W: usize>(
        &self,
        values: &mut [Bits<W>],
        free: impl Fn(Node) -> bool,
        rng: &mut Rng,
    ) {
        for (step, inputs) in self.fan_in.iter().enumerate() {
            if let Some(function) = self.function(step) {
                values[step] = function.output(inputs, values);
            } else if free(self.nodes[step]) {
                values[step] = Bits::random(rng);
            }
        }
    }

    /// Runs the circuit for 1,000 cycles from reset. An unknown start counts as 0.
    pub fn run_from_reset(&self, seed: Seed) -> RunsFromReset {
        let (mut values, mut rng) = (vec![Bits::<1>::ZEROS; self.nodes.len()], seed.rng());
        let start = |flip_flop: &FlipFlop| Bits::ZEROS.inverted_if(flip_flop.starts_high);
        let mut state: Vec<Bits<1>> = self.flip_flops.iter().map(start).collect();
        let (mut halfway, mut changed) = (state.clone(), vec![Bits::ZEROS; state.len()]);
        for cycle in 0..if state.is_empty() { 0 } else { CYCLES } {
            if cycle == CYCLES / 2 {
                halfway.clone_from(&state);
                changed.fill(Bits::ZEROS);
            }
            self.flip_flops.iter().zip(&state).for_each(|(it, &held)| values[it.step] = held);
            self.simulate(&mut values, |node| node == Node::Input, &mut rng);
            for ((it, held), changed) in self.flip_flops.iter().zip(&mut state).zip(&mut changed) {
                *changed = *changed | *held ^ values[it.input];
                *held = values[it.input];
            }
        }
        let active: usize = changed.iter().map(Bits::count).sum();
        RunsFromReset {
            active_flip_flops: active as f64 / Bits::<1>::PATTERNS as f64,
            states: halfway
                .iter()
                .zip(state)
                .map(|(early, late)| [early.0[0], late.0[0]])
                .collect(),
        }
    }
}
