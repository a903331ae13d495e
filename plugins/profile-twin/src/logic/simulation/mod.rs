//! The values of a twin's wires, the patterns on which each is observed, and the scores that follow
//! from those, kept up to date around a move.

mod queue;
mod roles;
mod tracing;

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::{GateFunction, vectorised};

use super::Weights;
use super::duplicates::Duplicates;
use super::patterns::Patterns;
use super::rarity::Rarities;
use super::score::Scorer;
use crate::roles::Role;
use crate::wiring::Wiring;
use queue::LevelQueue;

/// How far a change is followed, in gates of several inputs. Buffers and inverters do not count.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub gates: u8,
    /// Stems are checked for branches that cancel if they are so near, or are known to have such.
    pub exact_gates: Option<u8>,
}

impl Reach {
    /// Without a check of any stem.
    pub const fn rough(gates: u8) -> Reach {
        Reach { gates, exact_gates: None }
    }
}

/// The function of each component of the library.
struct Functions(Vec<Option<GateFunction>>);

impl Functions {
    #[inline(always)]
    fn of(&self, wiring: &Wiring<'_>, node: u32) -> Option<&GateFunction> {
        let Node::Component(kind) = wiring.kinds[node as usize] else { return None };
        self.0[usize::from(kind)].as_ref()
    }
}

/// Sets of patterns, whose changes can be taken back. The first are the values of the nodes.
struct Rows {
    all: Vec<Patterns>,
    nodes: usize,
    old: Vec<(usize, Patterns)>,
}

impl Rows {
    /// The row of the patterns on which `gate` is observed.
    fn observed(&self, gate: u32) -> usize {
        self.nodes + gate as usize
    }

    /// That of the patterns on which the branches of `stem` cancel each other.
    fn cancelled(&self, stem: u32) -> usize {
        2 * self.nodes + stem as usize
    }

    /// That of the patterns on which `pin` is observed: for a flip-flop's, all.
    fn pin(&self, pin: usize) -> usize {
        3 * self.nodes + pin
    }

    /// Says whether that is a change.
    #[inline(always)]
    fn set(&mut self, row: usize, new: Patterns) -> bool {
        let has_changed = self.all[row] != new;
        if has_changed {
            self.old.push((row, std::mem::replace(&mut self.all[row], new)));
        }
        has_changed
    }

    /// Takes back all but so many of the changes.
    #[inline(always)]
    fn undo_to(&mut self, kept: usize) {
        for (row, old) in &self.old[kept..] {
            self.all[*row] = *old;
        }
        self.old.truncate(kept);
    }
}

pub(super) struct Simulation {
    pub scorer: Scorer,
    /// The pins that have been evaluated so far.
    pub work: usize,
    pub roles: Vec<Role>,
    functions: Functions,
    is_output: Vec<bool>,
    rows: Rows,
    scores: Vec<f32>,
    old_scores: Vec<(u32, f32)>,
    /// For each gate, how many gates are observed through it for each pattern on which a pin that it
    /// drives is, as of the latest run. It stands in for what lies beyond the reach of a move.
    upstream: Vec<f32>,
    duplicates: Duplicates,
    rarities: Rarities,
    forward: LevelQueue,
    backward: LevelQueue,
    /// Room for what the pins of one gate are observed on.
    sensitive: Vec<Patterns>,
}

/// What is `left` of a reach at `node`, if that lies within it.
#[inline(always)]
fn reach_at(wiring: &Wiring<'_>, node: u32, left: u8) -> Option<u8> {
    left.checked_sub((wiring.pins(node).len() > 1).into())
}

impl Simulation {
    /// Every component of `wiring` must have a [`GateFunction`]. Nothing is simulated yet.
    pub fn new(wiring: &Wiring<'_>, weights: Weights, rng: &mut Rng) -> Simulation {
        let nodes = wiring.kinds.len();
        let mut all = vec![Patterns::ONES; 3 * nodes + wiring.sources.len()];
        all[..nodes].fill_with(|| Patterns::random(rng));
        let mut is_output = vec![false; nodes];
        wiring.start.outputs.iter().for_each(|&node| is_output[node as usize] = true);
        Simulation {
            scorer: Scorer::new(weights),
            work: 0,
            roles: vec![Role::default(); nodes],
            functions: Functions(GateFunction::of_library(&wiring.start.library)),
            is_output,
            rows: Rows { all, nodes, old: Vec::new() },
            scores: vec![0.0; nodes],
            old_scores: Vec::new(),
            upstream: vec![0.0; nodes],
            duplicates: Duplicates::new(wiring),
            rarities: Rarities::new(wiring),
            forward: LevelQueue::new(wiring),
            backward: LevelQueue::new(wiring),
            sensitive: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn values(&self, node: u32) -> Patterns {
        self.rows.all[node as usize]
    }

    #[inline(always)]
    pub fn function(&self, wiring: &Wiring<'_>, node: u32) -> Option<&GateFunction> {
        self.functions.of(wiring, node)
    }

    /// Whether `node` is an output or feeds a flip-flop.
    #[inline(always)]
    pub fn is_end(&self, wiring: &Wiring<'_>, node: u32) -> bool {
        let is_stored = |&pin: &u32| wiring.levels[wiring.owners[pin as usize] as usize] == 0;
        self.is_output[node as usize] || wiring.driven(node).iter().any(is_stored)
    }

    /// A change counts from the next run on.
    pub fn values_mut(&mut self, source: usize) -> &mut Patterns {
        &mut self.rows.all[source]
    }

    #[inline(always)]
    pub fn observed(&self, gate: u32) -> Patterns {
        self.rows.all[self.rows.observed(gate)]
    }

    #[inline(always)]
    pub fn pin_observed(&self, pin: usize) -> Patterns {
        self.rows.all[self.rows.pin(pin)]
    }

    /// Simulates the whole circuit.
    pub fn run(&mut self, wiring: &Wiring<'_>) {
        vectorised(
            #[inline(always)]
            || {
                for &node in &wiring.by_level {
                    self.evaluate(wiring, node, true);
                    self.commit();
                }
                for &node in wiring.by_level.iter().rev() {
                    self.trace(wiring, node, None);
                    self.commit();
                }
                self.weigh_upstream(wiring);
            },
        );
    }

    /// Follows a move that has changed the kinds or inputs of the `nodes`, and what the `sources`
    /// drive. Gives the gain in score within `reach`; what lies beyond is out of date until a run.
    pub fn follow(
        &mut self,
        wiring: &Wiring<'_>,
        nodes: &[u32],
        sources: &[u32],
        reach: Reach,
    ) -> f32 {
        nodes.iter().for_each(|&node| self.forward.push(wiring, node, reach.gates));
        sources.iter().for_each(|&source| self.backward.push(wiring, source, reach.gates));
        vectorised(
            #[inline(always)]
            || {
                let mut gain = 0.0;
                while let Some((node, left)) = self.forward.pop::<true>() {
                    let (has_changed, gained) = self.evaluate(wiring, node, false);
                    gain += gained;
                    self.backward.push(wiring, node, left);
                    for &pin in if has_changed { wiring.driven(node) } else { &[] } {
                        let sink = wiring.owners[pin as usize];
                        if let Some(left) = reach_at(wiring, sink, left) {
                            self.forward.push(wiring, sink, left);
                        }
                    }
                }
                while let Some((node, left)) = self.backward.pop::<false>() {
                    gain += self.trace(wiring, node, Some((reach, left)));
                }
                gain
            },
        )
    }

    #[inline(always)]
    pub fn commit(&mut self) {
        self.rows.old.clear();
        self.old_scores.clear();
        self.duplicates.commit();
        self.rarities.commit();
    }

    /// Takes back one call of `follow`, which replaces nothing twice.
    pub fn undo(&mut self) {
        vectorised(
            #[inline(always)]
            || self.rows.undo_to(0),
        );
        self.old_scores.drain(..).for_each(|(node, old)| self.scores[node as usize] = old);
        self.duplicates.undo();
        self.rarities.undo();
    }

    /// Brings the values of `node` up to date. Gives whether they have changed, and the gain in
    /// duplicates. Those and rarities are kept up only while they have a weight.
    #[inline(always)]
    fn evaluate(&mut self, wiring: &Wiring<'_>, node: u32, is_new: bool) -> (bool, f32) {
        let Weights { resistance, duplicate, .. } = self.scorer.weights;
        let (function, inputs) = (self.functions.of(wiring, node), wiring.inputs(node));
        let (row, mut has_changed, mut duplicates) = (node as usize, false, 0);
        self.work += inputs.len();
        if let Some(function) = function {
            has_changed = self.rows.set(row, function.output(inputs, &self.rows.all));
            if resistance > 0.0 {
                has_changed |=
                    self.rarities.set_values(wiring, node, function, &self.rows.all[row]);
            }
        }
        if duplicate != 0.0 {
            if has_changed || is_new {
                self.duplicates.set_values(node, &self.rows.all[row]);
            }
            if let Some(function) = function
                && inputs.len() > 1
            {
                duplicates = self.duplicates.file(wiring, node, function);
            }
        }
        (has_changed, duplicate * duplicates as f32)
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;
    use rand::RngExt;

    use super::*;
    use crate::placed::tests::random_circuit;

    const EVERYWHERE: Reach = Reach { gates: 200, exact_gates: Some(200) };

    #[test]
    fn following_a_move_gives_the_values_of_a_run_and_undoing_it_restores_all() {
        let (placed, rng) = (random_circuit(), &mut Seed(1).rng());
        let mut wiring = placed.wiring();
        let mut simulation = Simulation::new(&wiring, Weights::first(0.8, 0.5, 0.3), rng);
        let mut moves = 0;
        while moves < 50 {
            let pins = [(); 2].map(|()| rng.random_range(0..wiring.sources.len()));
            if wiring.swap_price(pins, 1.0).is_none() {
                continue;
            }
            simulation.run(&wiring);
            let before = (simulation.rows.all.clone(), simulation.scores.clone());
            wiring.swap_sources(pins);
            let [nodes, sources] =
                [&wiring.owners, &wiring.sources].map(|of| pins.map(|pin| of[pin]));
            simulation.follow(&wiring, &nodes, &sources, EVERYWHERE);
            let followed = simulation.rows.all[..wiring.kinds.len()].to_vec();
            simulation.undo();
            assert!((simulation.rows.all.clone(), simulation.scores.clone()) == before);
            simulation.run(&wiring);
            assert!(simulation.rows.all.starts_with(&followed));
            moves += 1;
        }
    }
}
