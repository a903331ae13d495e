//! Event-driven logic simulation with undo: after a change, only the gates that it reaches run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Waveform;

/// What an [`EventSimulator`] asks of the circuit that it runs.
pub trait Circuit {
    /// Stands for a node in the queue, and is greater than the rank of any node that feeds it.
    type Rank: Ord + Copy;

    /// The node that has `rank`.
    fn node(&self, rank: Self::Rank) -> u32;

    /// The gates that `node` feeds, without flip-flops.
    fn fan_out(&self, node: u32) -> impl Iterator<Item = Self::Rank>;

    /// What `node` outputs when the wires have these `waveforms`.
    fn evaluate(&mut self, node: u32, waveforms: &[Waveform]) -> Waveform;

    /// Is told of each change of a wire, but not of [`EventSimulator::undo`].
    fn changed(&mut self, node: u32, old: &Waveform, new: &Waveform);
}

/// The waveforms of a [`Circuit`], which it brings up to date and can take back.
pub struct EventSimulator<Rank> {
    /// That of each node. A direct change is neither passed on nor undone.
    pub waveforms: Vec<Waveform>,
    /// The waveforms that have been replaced since the checkpoint.
    trail: Vec<(u32, Waveform)>,
    /// The gates whose waveforms may be out of date. One may be there several times.
    queue: BinaryHeap<Reverse<Rank>>,
}

impl<Rank: Ord + Copy> EventSimulator<Rank> {
    /// Takes `waveforms` to be up to date.
    pub fn new(waveforms: Vec<Waveform>) -> Self {
        EventSimulator { waveforms, trail: Vec::new(), queue: BinaryHeap::new() }
    }

    /// Marks gates as out of date.
    #[inline]
    pub fn schedule(&mut self, gates: impl IntoIterator<Item = Rank>) {
        gates.into_iter().for_each(|gate| self.queue.push(Reverse(gate)));
    }

    /// Puts `waveform` on the wire of `node`. If that is a change, the gates that it feeds are due.
    #[inline]
    pub fn drive(
        &mut self,
        circuit: &mut impl Circuit<Rank = Rank>,
        node: u32,
        waveform: Waveform,
    ) {
        let present = &mut self.waveforms[node as usize];
        if waveform != *present {
            circuit.changed(node, present, &waveform);
            self.trail.push((node, std::mem::replace(present, waveform)));
            self.schedule(circuit.fan_out(node));
        }
    }

    /// Brings every waveform up to date.
    #[inline]
    pub fn propagate(&mut self, circuit: &mut impl Circuit<Rank = Rank>) {
        self.propagate_while(circuit, |_| true);
    }

    /// Evaluates the gates that are due, the lowest rank first, up to one that is not `wanted`.
    #[inline]
    pub fn propagate_while(
        &mut self,
        circuit: &mut impl Circuit<Rank = Rank>,
        wanted: impl Fn(Rank) -> bool,
    ) {
        let mut latest = None;
        while let Some(&Reverse(rank)) = self.queue.peek().filter(|next| wanted(next.0)) {
            self.queue.pop();
            if latest.replace(rank) != Some(rank) {
                let node = circuit.node(rank);
                let waveform = circuit.evaluate(node, &self.waveforms);
                self.drive(circuit, node, waveform);
            }
        }
    }

    /// Makes the present waveforms, which must be up to date, those that `undo` returns to.
    pub fn checkpoint(&mut self) {
        self.trail.clear();
    }

    /// Returns to the checkpoint, even from a propagation that was cut short.
    pub fn undo(&mut self) {
        self.queue.clear();
        for (node, waveform) in self.trail.drain(..).rev() {
            self.waveforms[node as usize] = waveform;
        }
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;
    use rand::RngExt;

    use super::*;

    const INPUTS: u32 = 4;
    const NODES: u32 = 30;

    /// NAND gates, each with two earlier nodes as inputs.
    struct Nands(Vec<[u32; 2]>);

    impl Circuit for Nands {
        type Rank = u32;

        fn node(&self, rank: u32) -> u32 {
            rank
        }

        fn fan_out(&self, node: u32) -> impl Iterator<Item = u32> {
            (INPUTS..NODES).filter(move |gate| self.0[(gate - INPUTS) as usize].contains(&node))
        }

        fn evaluate(&mut self, node: u32, waveforms: &[Waveform]) -> Waveform {
            let [a, b] = self.0[(node - INPUTS) as usize].map(|input| &waveforms[input as usize]);
            Waveform::from_fn(2, |vector| 1 - a.value(vector) * b.value(vector))
        }

        fn changed(&mut self, _: u32, _: &Waveform, _: &Waveform) {}
    }

    fn simulate_all(circuit: &mut Nands, inputs: &[Waveform]) -> Vec<Waveform> {
        let mut waveforms = inputs[..INPUTS as usize].to_vec();
        (INPUTS..NODES).for_each(|gate| waveforms.push(circuit.evaluate(gate, &waveforms)));
        waveforms
    }

    #[test]
    fn changes_and_undoing_agree_with_a_full_simulation() {
        let rng = &mut Seed(1).rng();
        let gates = (INPUTS..NODES).map(|gate| [0; 2].map(|_| rng.random_range(0..gate)));
        let circuit = &mut Nands(gates.collect());
        let inputs: Vec<_> = (0..INPUTS).map(|_| Waveform::random(2, rng)).collect();
        let mut simulator = EventSimulator::new(simulate_all(circuit, &inputs));
        for round in 0..40 {
            let before = simulator.waveforms.clone();
            simulator.checkpoint();
            for _ in 0..2 {
                let last = rng.random_range(0..NODES);
                simulator.drive(circuit, rng.random_range(0..INPUTS), Waveform::random(2, rng));
                simulator.propagate_while(circuit, |gate| gate <= last);
            }
            if round % 2 == 0 {
                simulator.undo();
                assert_eq!(simulator.waveforms, before, "round {round}");
            }
            simulator.propagate(circuit);
            assert_eq!(simulator.waveforms, simulate_all(circuit, &simulator.waveforms));
        }
    }
}
