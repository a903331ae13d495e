//! Anneals the kinds of gates and the wires, for the score of the logic less the prices of the wiring.

use cosym_core::Rng;
use cosym_core::system::Node;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use super::mix::Mix;
use super::simulation::Simulation;
use super::{Bags, Weights, knob};
use crate::anneal::{PlaceIndex, neighbour};
use crate::wiring::{WIDE, Wiring};

#[derive(Clone, Copy)]
enum Move {
    Kind { gate: u32, kind: Node },
    Sources([usize; 2]),
}

impl Move {
    /// Makes the move, and gives the one that takes it back.
    fn make(self, wiring: &mut Wiring<'_>) -> Move {
        match self {
            Move::Kind { gate, kind } => {
                Move::Kind { gate, kind: std::mem::replace(&mut wiring.kinds[gate as usize], kind) }
            }
            Move::Sources(pins) => {
                wiring.swap_sources(pins);
                self
            }
        }
    }
}

pub struct Knobs {
    pub near: u8,
    pub mid: u8,
    pub far: u8,
    pub exact: u8,
    pub slack: f32,
    pub mu: f32,
    pub focus: f64,
    pub kinds: f64,
    pub renew: usize,
    pub most: f32,
    pub walk: f64,
}

pub(crate) struct LogicSearch {
    simulation: Simulation,
    mix: Mix,
    bags: Option<Bags>,
    temperature: f32,
    pub k: Knobs,
    pub counts: [usize; 6],
}

impl LogicSearch {
    /// Every component of `wiring` must be a Boolean function.
    pub fn new(wiring: &Wiring<'_>, weights: Weights, rng: &mut Rng) -> LogicSearch {
        let k = Knobs {
            near: knob("R1", 0.0) as u8,
            mid: knob("RM", 1.0) as u8,
            far: knob("R2", 3.0) as u8,
            exact: knob("EX", 1.0) as u8,
            slack: knob("SLACK", 8.0) as f32,
            mu: knob("MU", 0.4) as f32,
            focus: knob("FOCUS", 0.7),
            kinds: knob("KINDS", 0.2),
            renew: knob("RENEW", 90.0) as usize,
            most: knob("MOST", 25.0) as f32,
            walk: knob("WALK", 0.6),
        };
        let (simulation, mix) = (Simulation::new(wiring, weights, rng), Mix::new(wiring));
        LogicSearch { simulation, mix, bags: None, temperature: 0.0, k, counts: [0; 6] }
    }

    pub fn weights(&mut self) -> &mut Weights {
        self.simulation.weights()
    }

    /// Takes these states of the flip-flops to be those that are reached from reset.
    pub fn set_reached(&mut self, wiring: &Wiring<'_>, states: &[[u64; 2]], rng: &mut Rng) {
        self.simulation.set_reached(wiring, states, rng);
    }

    /// The share of the faults on gate outputs that no pattern detects.
    pub fn undetected_share(&self, wiring: &Wiring<'_>) -> f64 {
        let (gates, simulation) = (wiring.start.components(), &self.simulation);
        let undetected = gates.clone().flat_map(|gate| {
            let (observed, values) = (simulation.observed(gate), simulation.values(gate));
            [values, !values].into_iter().filter(move |&it| !(it & observed).any())
        });
        undetected.count() as f64 / (2 * gates.count()) as f64
    }

    /// Tries moves until `work` pins have been evaluated. It leaves the mix of gates as it found it.
    pub fn anneal(&mut self, wiring: &mut Wiring<'_>, bags: Option<Bags>, work: usize, temperature: f32, rng: &mut Rng) {
        (self.bags, self.temperature) = (bags, temperature);
        let nearby = PlaceIndex::new(wiring);
        let has_pins = |&node: &u32| (1..=WIDE).contains(&wiring.pins(node).len());
        let nodes: Vec<u32> = nearby.nodes().iter().copied().filter(has_pins).collect();
        let spells = work.div_ceil(self.k.renew * wiring.sources.len().max(1));
        for _ in 0..if nodes.is_empty() { 0 } else { spells } {
            self.simulation.breed_tests(wiring, rng);
            self.simulation.redraw(wiring, rng);
            let mut suspects: Vec<u32> =
                nodes.iter().copied().filter(|&node| self.is_suspect(wiring, node)).collect();
            let end = self.simulation.work + work / spells;
            while self.simulation.work < end {
                self.simulation.work += 1;
                let mut node = nodes[rng.random_range(0..nodes.len())];
                // A few suspects that no move helps must not take all the time.
                let focus = self.k.focus.min(knob_ratio(suspects.len(), nodes.len()));
                if rng.random_bool(focus) {
                    let index = rng.random_range(0..suspects.len());
                    node = suspects[index];
                    if !self.is_suspect(wiring, node) {
                        suspects.swap_remove(index);
                        continue;
                    }
                    while rng.random_bool(self.k.walk) {
                        let next = neighbour(wiring, node, rng);
                        node = next.filter(|&it| (1..=WIDE).contains(&wiring.pins(it).len())).unwrap_or(node);
                    }
                }
                self.try_at(wiring, &nearby, node, rng);
            }
        }
        self.restore_mix(wiring, rng);
    }

    /// Whether a node is observed, but has a pin with a fault that no pattern detects.
    fn is_suspect(&self, wiring: &Wiring<'_>, node: u32) -> bool {
        let has_undetected = |pin: usize| {
            let observed = self.simulation.pin_observed(pin);
            let values = self.simulation.values(wiring.sources[pin]);
            !(observed & values).any() || !(observed & !values).any()
        };
        self.simulation.observed(node).any() && wiring.pins(node).any(has_undetected)
    }

    fn try_at(&mut self, wiring: &mut Wiring<'_>, nearby: &PlaceIndex, node: u32, rng: &mut Rng) {
        let (pins, old) = (wiring.pins(node), wiring.kinds[node as usize]);
        let luck = self.temperature * rng.sample::<f32, _>(Exp1);
        if rng.random_bool(self.k.kinds) {
            if let Some((kind, imbalance)) = self.mix.propose(pins.len(), old, rng) {
                self.counts[0] += 1;
                if self.attempt(wiring, Move::Kind { gate: node, kind }, self.k.mu * imbalance as f32 - luck) {
                    self.mix.record(pins.len(), old, kind);
                    self.counts[1] += 1;
                }
            }
            return;
        }
        let seeks_duplicates = self.simulation.weights().duplicate > 1.0;
        for _ in 0..8 {
            self.simulation.work += 1;
            let pin = rng.random_range(pins.clone());
            let other = match seeks_duplicates && rng.random_ratio(1, 3) {
                true => cousin(wiring, node, rng),
                false => nearby.partner(wiring, pin, rng),
            };
            let Some(other) = other else { continue };
            if let Some(price) = wiring.swap_price([pin, other], self.k.slack) {
                self.counts[2] += 1;
                self.counts[3] += usize::from(self.attempt(wiring, Move::Sources([pin, other]), if price > 0.4 { price } else { price - luck }));
                return;
            }
        }
    }

    /// The gain of a move that has been made, within `reach`.
    fn gain(&mut self, wiring: &Wiring<'_>, made: Move, reach: u8) -> f32 {
        self.simulation.exact_from = if reach == self.k.far { reach.saturating_sub(self.k.exact) } else { u8::MAX };
        match made {
            Move::Kind { gate, .. } => self.simulation.follow(wiring, &[gate], &[], reach),
            Move::Sources(pins) => {
                let [nodes, sources] = [&wiring.owners, &wiring.sources].map(|of| pins.map(|pin| of[pin]));
                self.simulation.follow(wiring, &nodes, &sources, reach)
            }
        }
    }

    /// Makes a move if it gains more than `price`. Most fail nearby, and are followed no further.
    fn attempt(&mut self, wiring: &mut Wiring<'_>, wanted: Move, price: f32) -> bool {
        let back = wanted.make(wiring);
        let mut price = price;
        if let (Some(bags), Move::Sources(pins)) = (&mut self.bags, wanted) {
            price += bags.exchange(wiring, pins);
            self.simulation.work += 4;
        }
        let reaches = [self.k.near, self.k.mid, self.k.far];
        let is_kept = price < self.k.most && reaches.into_iter().all(|reach| {
            self.simulation.undo();
            self.counts[4] += usize::from(reach == self.k.far);
            self.gain(wiring, wanted, reach) > price
        });
        if is_kept {
            self.simulation.commit();
            self.bags.iter_mut().for_each(super::Bags::commit);
        } else {
            self.simulation.undo();
            self.bags.iter_mut().for_each(super::Bags::undo);
            back.make(wiring);
        }
        is_kept
    }

    /// Changes the gates that lose least by it, until the mix is the original's.
    fn restore_mix(&mut self, wiring: &mut Wiring<'_>, rng: &mut Rng) {
        const COMPARED: usize = 24;
        while let Some((fan_in, surplus, kind)) = self.mix.imbalance() {
            let fits = |&gate: &u32| wiring.kinds[gate as usize] == surplus && wiring.pins(gate).len() == fan_in;
            let gates: Vec<u32> = (0..wiring.kinds.len() as u32).filter(fits).collect();
            let moves = gates.sample(rng, COMPARED).map(|&gate| Move::Kind { gate, kind });
            let gains = moves.map(|change| {
                let back = change.make(wiring);
                let gain = self.gain(wiring, change, self.k.far);
                self.simulation.undo();
                back.make(wiring);
                (gain, change)
            });
            let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            best.make(wiring);
            self.gain(wiring, best, self.k.far);
            self.simulation.commit();
            self.mix.record(fan_in, surplus, kind);
        }
    }
}

fn knob_ratio(suspects: usize, nodes: usize) -> f64 {
    20.0 * suspects as f64 / nodes as f64
}

/// A pin on a net that feeds a gate with which `node` shares an input. With that net too, the two
/// would have a pair of inputs in common.
fn cousin(wiring: &Wiring<'_>, node: u32, rng: &mut Rng) -> Option<usize> {
    let sibling = *wiring.driven(*wiring.inputs(node).choose(rng)?).choose(rng)?;
    let net = *wiring.inputs(wiring.owners[sibling as usize]).choose(rng)?;
    wiring.driven(net).choose(rng).map(|&pin| pin as usize)
}
