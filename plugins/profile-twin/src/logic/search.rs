//! Anneals the kinds of gates and the wires, for the score of the logic less the prices of the wiring.

use cosym_core::Rng;
use cosym_core::system::Node;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use super::mix::Mix;
use super::simulation::{Reach, Simulation};
use super::{Bags, Weights};
use crate::anneal::{PlaceIndex, neighbour};
use crate::wiring::{WIDE, Wiring};

/// A move must pay within each of these in turn. Most fail early, which is cheap.
const REACHES: [Reach; 3] = [Reach::rough(0), Reach::rough(1), FULL_REACH];
const FULL_REACH: Reach = Reach { gates: 3, exact_gates: Some(1) };

/// Once tests have this weight, redundancy has lasted for many rounds. Its causes then lie further off.
const STUBBORN_TEST_WEIGHT: f32 = 5.0;
const DEEP_REACHES: [Reach; 4] =
    [Reach::rough(0), Reach::rough(1), Reach::rough(3), Reach { gates: 7, ..FULL_REACH }];

/// The patterns are renewed after this much work for each pin, before the twin is fitted to them.
const WORK_PER_RENEWAL: usize = 90;

/// The share of the moves that start at a suspect. A few suspects that no move helps must not take
/// all the time, so each gets at most so many times the moves of another node.
const FOCUS: f64 = 0.7;
const MOST_ATTENTION: f64 = 20.0;

/// Moves are drawn among so many nodes that lie together.
const SWEPT_AT_ONCE: usize = 4096;

/// The chance that a move is sought one more wire from the suspect.
const STEP_ASIDE: f64 = 0.6;

/// The share of the moves that change a kind.
const KIND_SHARE: f64 = 0.2;

/// The price of each unit of the squared excesses in the mix of gates.
const IMBALANCE_PRICE: f32 = 0.4;

/// So many gates are compared when one must change its kind.
const GATES_COMPARED: usize = 24;

/// So many exchanges are drawn to find one that is affordable. It may cost the first price before its
/// bags are counted, and the second with them.
const PROPOSALS: usize = 12;
const HIGHEST_WIRE_PRICE: f32 = 8.0;
const HIGHEST_PRICE: f32 = 25.0;

/// An exchange that costs more gets no help from the temperature.
const CHEAP: f32 = 0.4;

/// Once duplicates have this weight, this share of the exchanges aims at one.
const SOUGHT_DUPLICATE: f32 = 3.0;
const COUSIN_SHARE: f64 = 0.5;

/// Signals are followed through so many buffers and inverters in a row.
const MOST_BUFFERS: usize = 3;

/// What pricing an exchange by its bags counts as.
const WORK_OF_BAGS: usize = 4;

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

pub(crate) struct LogicSearch {
    simulation: Simulation,
    mix: Mix,
    bags: Option<Bags>,
    temperature: f32,
}

/// Whether moves are tried at `node`.
fn is_movable(wiring: &Wiring<'_>, node: u32) -> bool {
    (1..=WIDE).contains(&wiring.pins(node).len())
}

/// An index below `len`, a little after this `share` of it. So moves sweep through a large twin, and
/// the gates around them stay in the cache.
fn index_near(share: f64, len: usize, rng: &mut Rng) -> usize {
    ((share * len as f64) as usize + rng.random_range(0..len.min(SWEPT_AT_ONCE))) % len
}

impl LogicSearch {
    /// Every component of `wiring` must be a Boolean function.
    pub fn new(wiring: &Wiring<'_>, weights: Weights, rng: &mut Rng) -> LogicSearch {
        let (simulation, mix) = (Simulation::new(wiring, weights, rng), Mix::new(wiring));
        LogicSearch { simulation, mix, bags: None, temperature: 0.0 }
    }

    /// A change counts from the next call of [`LogicSearch::anneal`] on.
    pub fn weights(&mut self) -> &mut Weights {
        &mut self.simulation.scorer.weights
    }

    /// Takes these states of the flip-flops to be those that are reached from reset.
    pub fn set_reached(&mut self, wiring: &Wiring<'_>, states: &[[u64; 2]], rng: &mut Rng) {
        self.simulation.set_reached(wiring, states, rng);
    }

    /// The share of the faults on gate outputs that no pattern detects, as the last search left it.
    pub fn undetected_share(&self, wiring: &Wiring<'_>) -> f64 {
        let (gates, simulation) = (wiring.start.components(), &self.simulation);
        let undetected = gates.clone().flat_map(|gate| {
            let (observed, values) = (simulation.observed(gate), simulation.values(gate));
            [values, !values].into_iter().filter(move |&it| !(it & observed).any())
        });
        undetected.count() as f64 / (2 * gates.count()) as f64
    }

    /// Tries moves until `work` pins have been evaluated. It leaves the mix of gates as it found it.
    pub fn anneal(
        &mut self,
        wiring: &mut Wiring<'_>,
        bags: Option<Bags>,
        work: usize,
        temperature: f32,
        rng: &mut Rng,
    ) {
        (self.bags, self.temperature) = (bags, temperature);
        let nearby = PlaceIndex::new(wiring);
        let nodes: Vec<u32> =
            nearby.nodes().iter().copied().filter(|&node| is_movable(wiring, node)).collect();
        let renewals = work.div_ceil(WORK_PER_RENEWAL * wiring.sources.len().max(1));
        for _ in 0..if nodes.is_empty() { 0 } else { renewals } {
            self.simulation.renew_patterns(wiring, rng);
            let mut suspects: Vec<u32> =
                nodes.iter().copied().filter(|&node| self.is_suspect(wiring, node)).collect();
            let end = self.simulation.work + work / renewals;
            while self.simulation.work < end {
                self.simulation.work += 1;
                let focus = FOCUS.min(MOST_ATTENTION * suspects.len() as f64 / nodes.len() as f64);
                let left =
                    end.saturating_sub(self.simulation.work) as f64 / (work / renewals) as f64;
                let node = match rng.random_bool(focus) {
                    true => {
                        let index = index_near(left, suspects.len(), rng);
                        self.near_suspect(wiring, &mut suspects, index, rng)
                    }
                    false => Some(nodes[index_near(left, nodes.len(), rng)]),
                };
                match node {
                    Some(node) if rng.random_bool(KIND_SHARE) => self.try_kind(wiring, node, rng),
                    Some(node) => self.try_wires(wiring, &nearby, node, rng),
                    None => {}
                }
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

    /// A node at or near the suspect at `index`. One that has been cleared is dropped instead.
    fn near_suspect(
        &self,
        wiring: &Wiring<'_>,
        suspects: &mut Vec<u32>,
        index: usize,
        rng: &mut Rng,
    ) -> Option<u32> {
        let mut node = suspects[index];
        if !self.is_suspect(wiring, node) {
            suspects.swap_remove(index);
            return None;
        }
        while rng.random_bool(STEP_ASIDE) {
            node =
                neighbour(wiring, node, rng).filter(|&it| is_movable(wiring, it)).unwrap_or(node);
        }
        Some(node)
    }

    /// The loss that the rule of Metropolis allows a move.
    fn luck(&self, rng: &mut Rng) -> f32 {
        self.temperature * rng.sample::<f32, _>(Exp1)
    }

    fn try_kind(&mut self, wiring: &mut Wiring<'_>, gate: u32, rng: &mut Rng) {
        let (fan_in, old) = (wiring.pins(gate).len(), wiring.kinds[gate as usize]);
        let Some((kind, imbalance)) = self.mix.propose(fan_in, old, rng) else { return };
        let price = IMBALANCE_PRICE * imbalance as f32 - self.luck(rng);
        if self.attempt(wiring, Move::Kind { gate, kind }, price) {
            self.mix.record(fan_in, old, kind);
        }
    }

    fn try_wires(
        &mut self,
        wiring: &mut Wiring<'_>,
        nearby: &PlaceIndex,
        node: u32,
        rng: &mut Rng,
    ) {
        let seeks_duplicates = self.weights().duplicate > SOUGHT_DUPLICATE;
        for _ in 0..PROPOSALS {
            self.simulation.work += 1;
            let pin = rng.random_range(wiring.pins(node));
            let other = match seeks_duplicates && rng.random_bool(COUSIN_SHARE) {
                true => cousin(wiring, pin, rng),
                false => nearby.partner(wiring, pin, rng),
            };
            if let Some(other) = other
                && let Some(price) = wiring.swap_price([pin, other], HIGHEST_WIRE_PRICE)
            {
                let luck = if price > CHEAP { 0.0 } else { self.luck(rng) };
                self.attempt(wiring, Move::Sources([pin, other]), price - luck);
                return;
            }
        }
    }

    /// The gain of a move that has been made, within `reach`.
    fn gain(&mut self, wiring: &Wiring<'_>, made: Move, reach: Reach) -> f32 {
        match made {
            Move::Kind { gate, .. } => self.simulation.follow(wiring, &[gate], &[], reach),
            Move::Sources(pins) => {
                let [nodes, sources] =
                    [&wiring.owners, &wiring.sources].map(|of| pins.map(|pin| of[pin]));
                self.simulation.follow(wiring, &nodes, &sources, reach)
            }
        }
    }

    /// Makes a move if it gains more than `price` and what its bags cost.
    fn attempt(&mut self, wiring: &mut Wiring<'_>, wanted: Move, mut price: f32) -> bool {
        let back = wanted.make(wiring);
        if let (Some(bags), Move::Sources(pins)) = (&mut self.bags, wanted) {
            price += bags.exchange(wiring, pins);
            self.simulation.work += WORK_OF_BAGS;
        }
        let is_stubborn = self.weights().test > STUBBORN_TEST_WEIGHT;
        let reaches: &[Reach] = if is_stubborn { &DEEP_REACHES } else { &REACHES };
        let pays = |&reach: &Reach| {
            self.simulation.undo();
            self.gain(wiring, wanted, reach) > price
        };
        let is_kept = price < HIGHEST_PRICE && reaches.iter().all(pays);
        if is_kept {
            self.simulation.commit();
            self.bags.iter_mut().for_each(Bags::commit);
        } else {
            self.simulation.undo();
            self.bags.iter_mut().for_each(Bags::undo);
            back.make(wiring);
        }
        is_kept
    }

    /// Changes the gates that lose least by it, until the mix is the original's.
    fn restore_mix(&mut self, wiring: &mut Wiring<'_>, rng: &mut Rng) {
        while let Some((fan_in, surplus, kind)) = self.mix.imbalance() {
            let fits = |&gate: &u32| {
                wiring.kinds[gate as usize] == surplus && wiring.pins(gate).len() == fan_in
            };
            let gates: Vec<u32> = (0..wiring.kinds.len() as u32).filter(fits).collect();
            let moves = gates.sample(rng, GATES_COMPARED).map(|&gate| Move::Kind { gate, kind });
            let gains = moves.map(|change| {
                let back = change.make(wiring);
                let gain = self.gain(wiring, change, FULL_REACH);
                self.simulation.undo();
                back.make(wiring);
                (gain, change)
            });
            let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            self.attempt(wiring, best, f32::NEG_INFINITY);
            self.mix.record(fan_in, surplus, kind);
        }
    }
}

/// A pin that has the signal of `source`, or its complement, perhaps through other buffers.
fn equivalent_pin(wiring: &Wiring<'_>, mut source: u32, rng: &mut Rng) -> Option<usize> {
    let is_buffer = |node: u32| wiring.own_pins(node).len() == 1;
    for _ in 0..MOST_BUFFERS {
        if is_buffer(source) && (wiring.driven(source).len() == 1 || rng.random()) {
            source = wiring.inputs(source)[0];
        }
    }
    let mut pin = *wiring.driven(source).choose(rng)? as usize;
    for _ in 0..MOST_BUFFERS {
        if is_buffer(wiring.owners[pin]) {
            pin = *wiring.driven(wiring.owners[pin]).choose(rng)? as usize;
        }
    }
    Some(pin)
}

/// The pin with which `pin` must exchange its source for its gate to have two signals in common with
/// another gate, of which it has one already.
fn cousin(wiring: &Wiring<'_>, pin: usize, rng: &mut Rng) -> Option<usize> {
    let beside = |pin: usize, rng: &mut Rng| {
        let pins = wiring.pins(wiring.owners[pin]);
        let step = (pins.len() > 1).then(|| rng.random_range(1..pins.len()))?;
        Some(pins.start + (pin - pins.start + step) % pins.len())
    };
    let shared = equivalent_pin(wiring, wiring.sources[beside(pin, rng)?], rng)?;
    let lacking = beside(shared, rng).filter(|_| wiring.owners[shared] != wiring.owners[pin])?;
    equivalent_pin(wiring, wiring.sources[lacking], rng).filter(|&other| other != lacking)
}
