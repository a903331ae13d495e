//! Finds the roles of a circuit's nodes.

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::RunsFromReset;

use super::Simulation;
use crate::logic::Weights;
use crate::logic::patterns::{REACHED, count};
use crate::roles::Role;
use crate::wiring::Wiring;

/// Rarities are the means over so many sets of patterns, or fewer with as many pins in all.
const MOST_RUNS: usize = 4;
const MOST_PINS: usize = 1_000_000;

impl Simulation {
    /// Takes the roles that the nodes have now for those that they are to keep. It has made these
    /// `runs_from_reset`.
    pub fn learn_roles(
        &mut self,
        wiring: &Wiring<'_>,
        runs_from_reset: &RunsFromReset,
        rng: &mut Rng,
    ) {
        let is_sequential = !runs_from_reset.states.is_empty();
        self.set_reached(wiring, &runs_from_reset.states, rng);
        let weights = std::mem::replace(&mut self.scorer.weights, Weights::OF_RARITIES);
        let runs = (MOST_PINS / wiring.sources.len().max(1)).clamp(1, MOST_RUNS);
        let mut sums = vec![[0.0; 3]; wiring.kinds.len()];
        for _ in 0..runs {
            self.draw_patterns(wiring, rng);
            for (node, sums) in (0..).zip(&mut sums) {
                let rarities = self.rarities.of_node(node);
                sums.iter_mut().zip(rarities).for_each(|(sum, rarity)| *sum += rarity);
            }
        }
        let role = |(node, sums): (u32, [f32; 3])| {
            let [zero, one, observed] = sums.map(|sum| (sum / runs as f32).round() as u8);
            let values = self.values(node);
            let is_always = |&high: &bool| count(&values.inverted_if(high), REACHED) == 0;
            let settled = [false, true].into_iter().find(is_always).filter(|_| is_sequential);
            Role { values: [zero, one], observed, settled, is_idle: false }
        };
        self.roles = (0..).zip(sums).map(role).collect();
        for (node, &activity) in
            wiring.start.nodes_of(Node::FlipFlop).zip(&runs_from_reset.activity)
        {
            self.roles[node as usize].is_idle = activity < 0.5;
        }
        self.scorer.weights = weights;
    }
}
