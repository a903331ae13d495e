//! Anneals the kinds of gates and the wires, for the score of the logic less the prices of the wiring.

use std::ops::Range;

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::RunsFromReset;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use super::cousins::cousin;
use super::departure::Departure;
use super::islands::{islands, reaches_an_end};
use super::mix::{Change, Mix};
use super::simulation::{Reach, Simulation};
use super::{Bags, Weights};
use crate::anneal::{PlaceIndex, neighbour};
use crate::fixtures::Hold;
use crate::roles::Signals;
use crate::wiring::{WIDE, Wiring};

/// A move must pay within each of these in turn. Most fail early, which is cheap.
const NEAR_REACHES: [Reach; 3] = [Reach::rough(0), Reach::rough(1), FULL_REACH];
const FULL_REACH: Reach = Reach { gates: 3, exact_gates: Some(1) };

/// A round with this much work for each pin can afford to look further.
const AMPLE_WORK: usize = 100;
const MIDDLE_REACHES: [Reach; 3] =
    [Reach::rough(0), Reach::rough(1), Reach { gates: 5, exact_gates: Some(2) }];

/// Once tests have this weight, redundancy has lasted for many rounds. Its causes then lie further off.
const STUBBORN_TEST_WEIGHT: f32 = 5.0;
const DEEP_REACHES: [Reach; 4] =
    [Reach::rough(0), Reach::rough(1), Reach::rough(3), Reach { gates: 7, exact_gates: Some(2) }];

/// While too many old wires are left, this share of the moves starts at one.
const DEPARTURE_SHARE: f64 = 0.6;

/// Their price is steered after so many moves.
const MOVES_PER_STEP: usize = 32;

/// At a gate whose inputs are not alike, this share of the exchanges is among its own pins.
const PERMUTATION_SHARE: f64 = 0.2;

/// The patterns are renewed after this much work for each pin, before the twin is fitted to them.
const WORK_PER_RENEWAL: usize = 180;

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

/// Up to so many exchanges are drawn to join an island, and the first so many that do are compared.
const JOINS_DRAWN: usize = 4000;
const JOINS_COMPARED: usize = 48;

/// Up to so many exchanges are drawn, and the cheapest of the first few that are affordable is tried.
/// It may cost the first price before its bags are counted, and the second with them.
const PROPOSALS: usize = 12;
const PROPOSALS_COMPARED: usize = 3;
const HIGHEST_WIRE_PRICE: f32 = 8.0;
const HIGHEST_PRICE: f32 = 25.0;

/// A move must gain this much, as it may do harm beyond its reach. The rule of Metropolis lets it fall
/// short at this temperature.
const LEAST_GAIN: f32 = 1.0;
const TEMPERATURE: f32 = 0.4;

/// An exchange that costs more gets no help from the temperature.
const CHEAP: f32 = 0.4;

/// Once duplicates have this weight, this share of the exchanges aims at one.
const SOUGHT_DUPLICATE: f32 = 3.0;
const COUSIN_SHARE: f64 = 0.5;

/// What pricing an exchange by its bags counts as.
const WORK_OF_BAGS: usize = 4;

#[derive(Clone, Copy)]
enum Move {
    Kind { gate: u32, kind: Node },
    Kinds([u32; 2]),
    Sources([usize; 2]),
}

impl Move {
    /// Makes the move, and gives the one that takes it back.
    fn make(self, wiring: &mut Wiring<'_>) -> Move {
        match self {
            Move::Kind { gate, kind } => {
                Move::Kind { gate, kind: std::mem::replace(&mut wiring.kinds[gate as usize], kind) }
            }
            Move::Kinds([a, b]) => {
                wiring.kinds.swap(a as usize, b as usize);
                self
            }
            Move::Sources(pins) => {
                wiring.swap_sources(pins);
                self
            }
        }
    }
}

/// One stretch of the search.
#[derive(Clone, Copy)]
pub(crate) struct Round {
    /// The evaluations of pins that it takes.
    pub work: usize,
    /// The share of the old wires that may be left at its end.
    pub kept: f64,
}

pub(crate) struct LogicSearch {
    simulation: Simulation,
    mix: Mix,
    departure: Departure,
    bags: Option<Bags>,
    reaches: &'static [Reach],
}

/// Whether moves are tried at `node`.
fn is_movable(wiring: &Wiring<'_>, node: u32) -> bool {
    (1..=WIDE).contains(&wiring.pins(node).len())
}

/// The loss that the rule of Metropolis allows a move.
fn luck(rng: &mut Rng) -> f32 {
    TEMPERATURE * rng.sample::<f32, _>(Exp1)
}

/// An index below `len`, a little after this `share` of it. So moves sweep through a large twin, and
/// the gates around them stay in the cache.
fn index_near(share: f64, len: usize, rng: &mut Rng) -> usize {
    ((share * len as f64) as usize + rng.random_range(0..len.min(SWEPT_AT_ONCE))) % len
}

impl LogicSearch {
    /// Every component of `wiring` must be a Boolean function, and it has made these `runs`.
    /// Its nodes are to keep the roles that they have now. Tests are sought so many `times` at first.
    pub fn new(
        wiring: &mut Wiring<'_>,
        weights: Weights,
        runs: &RunsFromReset,
        times: usize,
        rng: &mut Rng,
    ) -> LogicSearch {
        let (mut simulation, mix) = (Simulation::new(wiring, weights, rng), Mix::new(wiring));
        simulation.learn_roles(wiring, runs, rng);
        simulation.renew_patterns(wiring, times, rng);
        wiring.signals = Signals::new(wiring, &simulation.roles);
        let departure = Departure::new(wiring.pins_that_are(Hold::Free));
        LogicSearch { simulation, mix, departure, bags: None, reaches: &NEAR_REACHES }
    }

    /// Finds tests for `wiring` again, after it has been set back to an earlier state.
    pub fn resume(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        self.simulation.renew_patterns(wiring, 1, rng);
    }

    /// Whether it has trouble being rid of the old wires.
    pub fn is_strained(&self) -> bool {
        self.departure.is_strained()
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
        let (start, simulation) = (wiring.start, &self.simulation);
        let gates = start.components().filter(|&gate| !start.is_auxiliary(gate));
        let undetected = gates.clone().flat_map(|gate| {
            let (observed, values) = (simulation.observed(gate), simulation.values(gate));
            [values, !values].into_iter().filter(move |&it| !(it & observed).any())
        });
        undetected.count() as f64 / (2 * gates.count()).max(1) as f64
    }

    /// Tries moves for a `round`. It leaves the mix of gates as it found it.
    pub fn anneal(
        &mut self,
        wiring: &mut Wiring<'_>,
        bags: Option<Bags>,
        round: Round,
        rng: &mut Rng,
    ) {
        self.bags = bags;
        self.reaches = match round.work / wiring.sources.len().max(1) {
            ..AMPLE_WORK => &NEAR_REACHES,
            _ if self.weights().test > STUBBORN_TEST_WEIGHT => &DEEP_REACHES,
            _ => &MIDDLE_REACHES,
        };
        let nearby = PlaceIndex::new(wiring);
        let nodes: Vec<u32> =
            nearby.nodes().iter().copied().filter(|&node| is_movable(wiring, node)).collect();
        let renewals = round.work.div_ceil(WORK_PER_RENEWAL * wiring.sources.len().max(1));
        self.departure.start_round(wiring.kept(), round.kept);
        self.simulation.run(wiring);
        for renewal in 1..=if nodes.is_empty() { 0 } else { renewals } {
            self.sweep(wiring, &nearby, &nodes, [round.work / renewals, round.work], rng);
            if renewal == renewals {
                self.join_islands(wiring, &nearby, rng);
                self.restore_mix(wiring, rng);
            }
            self.simulation.renew_patterns(wiring, 1, rng);
        }
    }

    /// Goes through the `nodes` once with this `work`, which is part of the `whole` of a round.
    fn sweep(
        &mut self,
        wiring: &mut Wiring<'_>,
        nearby: &PlaceIndex,
        nodes: &[u32],
        [work, whole]: [usize; 2],
        rng: &mut Rng,
    ) {
        let mut suspects: Vec<u32> =
            nodes.iter().copied().filter(|&node| self.is_suspect(wiring, node)).collect();
        let pins = nodes.iter().flat_map(|&node| wiring.pins(node));
        let mut old_pins: Vec<usize> = pins.filter(|&pin| wiring.is_old(pin)).collect();
        let end = self.simulation.work + work;
        while self.simulation.work < end {
            let before = self.simulation.work;
            let left = (end - before) as f64 / work as f64;
            wiring.prices.kept = self.departure.price();
            for _ in 0..MOVES_PER_STEP {
                self.simulation.work += 1;
                let focus = FOCUS.min(MOST_ATTENTION * suspects.len() as f64 / nodes.len() as f64);
                let is_due = self.departure.is_behind() && !old_pins.is_empty();
                if is_due && rng.random_bool(DEPARTURE_SHARE) {
                    let index = index_near(left, old_pins.len(), rng);
                    match old_pins[index] {
                        pin if wiring.is_old(pin) => {
                            self.try_wires(wiring, nearby, pin..pin + 1, rng)
                        }
                        _ => _ = old_pins.swap_remove(index),
                    }
                    continue;
                }
                let node = match rng.random_bool(focus) {
                    true => {
                        let index = index_near(left, suspects.len(), rng);
                        self.near_suspect(wiring, &mut suspects, index, rng)
                    }
                    false => Some(nodes[index_near(left, nodes.len(), rng)]),
                };
                match node {
                    Some(node) if rng.random_bool(KIND_SHARE) => self.try_kind(wiring, node, rng),
                    Some(node) => self.try_wires(wiring, nearby, wiring.pins(node), rng),
                    None => {}
                }
            }
            self.departure.advance((self.simulation.work - before) as f32 / whole as f32);
        }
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

    fn try_kind(&mut self, wiring: &mut Wiring<'_>, gate: u32, rng: &mut Rng) {
        let (fan_in, old) = (wiring.pins(gate).len(), wiring.kinds[gate as usize]);
        let price = LEAST_GAIN - luck(rng);
        match self.mix.propose(wiring, gate, rng) {
            Some(Change::To { kind, imbalance }) => {
                let price = price + IMBALANCE_PRICE * imbalance as f32;
                if self.attempt(wiring, Move::Kind { gate, kind }, price) {
                    self.mix.record(fan_in, old, kind);
                }
            }
            Some(Change::With(other)) => {
                _ = self.attempt(wiring, Move::Kinds([gate, other]), price)
            }
            None => {}
        }
    }

    /// Tries to give one of these `pins` of a node another source.
    fn try_wires(
        &mut self,
        wiring: &mut Wiring<'_>,
        nearby: &PlaceIndex,
        pins: Range<usize>,
        rng: &mut Rng,
    ) {
        let seeks_duplicates = self.weights().duplicate > SOUGHT_DUPLICATE;
        let may_permute = pins.len() > 1 && wiring.is_asymmetric(wiring.owners[pins.start]);
        let permutes = may_permute && rng.random_bool(PERMUTATION_SHARE);
        let draw = |_| {
            self.simulation.work += 1;
            let pin = rng.random_range(pins.clone());
            let other = if permutes {
                rng.random_range(pins.clone())
            } else if seeks_duplicates && rng.random_bool(COUSIN_SHARE) {
                cousin(wiring, pin, rng)?
            } else {
                nearby.partner(wiring, pin, rng)?
            };
            Some((wiring.swap_price([pin, other], HIGHEST_WIRE_PRICE)?, [pin, other]))
        };
        let affordable = (0..PROPOSALS).filter_map(draw).take(PROPOSALS_COMPARED);
        let Some((price, pins)) = affordable.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let luck = if price > CHEAP { 0.0 } else { luck(rng) };
        let price = self.departure.pressure * price + LEAST_GAIN - luck;
        let old = |wiring: &Wiring<'_>| pins.iter().filter(|&&it| wiring.is_old(it)).count();
        let before = old(wiring);
        if self.attempt(wiring, Move::Sources(pins), price) {
            self.departure.record(before, old(wiring));
        }
    }

    /// The gain of a move that has been made, within `reach`.
    fn gain(&mut self, wiring: &Wiring<'_>, made: Move, reach: Reach) -> f32 {
        match made {
            Move::Kind { gate, .. } => self.simulation.follow(wiring, &[gate], &[], reach),
            Move::Kinds(gates) => self.simulation.follow(wiring, &gates, &[], reach),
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
        if let (Some(bags), Move::Sources(pins @ [p, q])) = (&mut self.bags, wanted)
            && wiring.owners[p] != wiring.owners[q]
        {
            price += self.departure.pressure * bags.exchange(wiring, pins);
            self.simulation.work += WORK_OF_BAGS;
        }
        let reaches = self.reaches;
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

    /// What a move would gain.
    fn trial(&mut self, wiring: &mut Wiring<'_>, wanted: Move) -> f32 {
        let back = wanted.make(wiring);
        let gain = self.gain(wiring, wanted, FULL_REACH);
        self.simulation.undo();
        back.make(wiring);
        gain
    }

    /// Gives each island a way to an output, by the exchange that does the least harm.
    fn join_islands(&mut self, wiring: &mut Wiring<'_>, nearby: &PlaceIndex, rng: &mut Rng) {
        let reaches = reaches_an_end(wiring);
        for pins in islands(wiring, &reaches) {
            let draw = |_| {
                let pin = *pins.choose(rng)?;
                let other = nearby.partner(wiring, pin, rng)?;
                reaches[wiring.owners[other] as usize].then_some(())?;
                Some((wiring.swap_price([pin, other], f32::INFINITY)?, Move::Sources([pin, other])))
            };
            let joins: Vec<_> = (0..JOINS_DRAWN).filter_map(draw).take(JOINS_COMPARED).collect();
            let gains = joins.into_iter().map(|(price, it)| (self.trial(wiring, it) - price, it));
            if let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) {
                self.attempt(wiring, best, f32::NEG_INFINITY);
            }
        }
    }

    /// Changes the gates that lose least by it, until the mix is the original's.
    fn restore_mix(&mut self, wiring: &mut Wiring<'_>, rng: &mut Rng) {
        while let Some((peers, surplus, kind)) = self.mix.imbalance() {
            let fan_in = wiring.pins(peers[0]).len();
            let fits = |&gate: &u32| wiring.kinds[gate as usize] == surplus;
            let gates: Vec<u32> = peers.iter().copied().filter(fits).collect();
            let moves = gates.sample(rng, GATES_COMPARED).map(|&gate| Move::Kind { gate, kind });
            let gains = moves.map(|change| (self.trial(wiring, change), change));
            let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            self.attempt(wiring, best, f32::NEG_INFINITY);
            self.mix.record(fan_in, surplus, kind);
        }
    }
}
