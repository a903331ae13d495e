//! Brings dead gates to life by exchanging the kinds of gates, or nearby wires. Levels, degrees and
//! the number of gates of each kind and fan-in stay as they are.

use std::collections::BTreeMap;

use cosym_core::system::Node;
use cosym_core::{Rng, Seed};
use cosym_logic::{Circuit, EventSimulator, Waveform};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::anneal::PlaceIndex;
use crate::wiring::{WIDE, Wiring};

const PASSES: usize = 40;

/// So many passes exchange only kinds, which leaves the other measures as they are.
const PASSES_OF_KINDS: usize = 2;

/// How many exchanges are tried for one dead gate in a pass.
const TRIES: usize = 16;

/// The search ends after this many evaluations, and this many more for each gate. A wide gate, or
/// one that feeds as many, counts once for every few of its pins.
const BASE_WORK: usize = 100_000;
const WORK_PER_GATE: usize = 60;
const PINS_PER_EVALUATION: usize = 4;

/// Some gates need two changes, so now and then an exchange is kept although it revives none.
const DRIFT: f64 = 0.05;

/// What an exchange of wires may cost, as a share of the price of the longest wire.
const STRETCH: f32 = 0.05;

/// The chance that an exchange is sought one more wire before the dead gate.
const STEP_BACK: f64 = 0.5;

/// Of so many gates that are drawn to exchange kinds with, the first few that differ are compared.
const PEERS_DRAWN: usize = 64;
const PEERS_COMPARED: usize = 3;

#[derive(Clone, Copy)]
enum Exchange {
    Kinds([u32; 2]),
    Sources([usize; 2]),
}

struct Reviver<'a, 'b> {
    gates: Gates<'a, 'b>,
    events: EventSimulator<Rank>,
    /// The gates of each fan-in.
    peers: BTreeMap<usize, Vec<u32>>,
}

/// A node's level, and then the node.
type Rank = (u32, u32);

/// The circuit under simulation, with counts of its dead gates and of the evaluations so far.
struct Gates<'a, 'b> {
    wiring: &'a mut Wiring<'b>,
    dead: usize,
    work: usize,
    rng: &'a mut Rng,
}

/// Makes exchanges until at most the share `allowed` of the gates is dead, or no more can be done.
/// Gives the share that is.
pub(crate) fn revive(wiring: &mut Wiring<'_>, allowed: f64, rng: &mut Rng) -> f64 {
    let is_gate = |&node: &u32| matches!(wiring.kinds[node as usize], Node::Component(_));
    let gates: Vec<u32> = wiring.by_level.iter().copied().filter(is_gate).collect();
    let mut peers = BTreeMap::<_, Vec<_>>::new();
    for &gate in gates.iter().filter(|&&gate| !wiring.has_fixed_kind(gate)) {
        peers.entry(wiring.pins(gate).len()).or_default().push(gate);
    }
    let values = wiring.start.library.signal.len();
    // The same vectors every time, so that a second call leaves alone what has not changed.
    let mut vectors = Seed(1).rng();
    let mut waveforms: Vec<_> =
        wiring.levels.iter().map(|_| Waveform::random(values, &mut vectors)).collect();
    let mut circuit = Gates { wiring, dead: 0, work: 0, rng };
    gates.iter().for_each(|&gate| waveforms[gate as usize] = circuit.evaluate(gate, &waveforms));
    circuit.work = gates.len();
    circuit.dead = gates.iter().filter(|&&gate| waveforms[gate as usize].is_constant()).count();
    let mut reviver = Reviver { gates: circuit, events: EventSimulator::new(waveforms), peers };

    let most_work = BASE_WORK + WORK_PER_GATE * gates.len();
    let share = |reviver: &Reviver| reviver.gates.dead as f64 / gates.len().max(1) as f64;
    let is_done = |reviver: &Reviver| share(reviver) <= allowed || reviver.gates.work > most_work;
    let mut nearby = None;
    for pass in 0..PASSES {
        if pass == PASSES_OF_KINDS && !is_done(&reviver) {
            nearby = Some(PlaceIndex::new(reviver.gates.wiring));
        }
        for &gate in &gates {
            if is_done(&reviver) {
                return share(&reviver);
            }
            reviver.treat(gate, nearby.as_ref());
        }
    }
    share(&reviver)
}

impl Gates<'_, '_> {
    /// `None` for a flip-flop, whose output does not follow its input.
    fn rank(&self, node: u32) -> Option<Rank> {
        let level = self.wiring.levels[node as usize];
        (self.wiring.kinds[node as usize] != Node::FlipFlop).then_some((level, node))
    }
}

impl Circuit for Gates<'_, '_> {
    type Rank = Rank;

    fn node(&self, (_, node): Rank) -> u32 {
        node
    }

    fn fan_out(&self, node: u32) -> impl Iterator<Item = Rank> {
        self.wiring
            .driven(node)
            .iter()
            .filter_map(|&pin| self.rank(self.wiring.owners[pin as usize]))
    }

    fn evaluate(&mut self, node: u32, waveforms: &[Waveform]) -> Waveform {
        let degree = self.wiring.degree(node);
        self.work += if degree > WIDE { degree / PINS_PER_EVALUATION } else { 1 };
        let Node::Component(kind) = self.wiring.kinds[node as usize] else {
            return waveforms[node as usize].clone();
        };
        let (library, inputs) = (&self.wiring.start.library, self.wiring.inputs(node));
        Waveform::of_gate(library, kind, inputs, waveforms, self.rng)
    }

    #[inline]
    fn changed(&mut self, _: u32, old: &Waveform, new: &Waveform) {
        self.dead += usize::from(new.is_constant());
        self.dead -= usize::from(old.is_constant());
    }
}

impl Reviver<'_, '_> {
    fn is_dead(&self, node: u32) -> bool {
        self.events.waveforms[node as usize].is_constant()
    }

    /// Whether a gate is dead although something that feeds it is not.
    fn is_cause(&self, gate: u32) -> bool {
        self.is_dead(gate)
            && self.gates.wiring.inputs(gate).iter().any(|&input| !self.is_dead(input))
    }

    fn treat(&mut self, gate: u32, nearby: Option<&PlaceIndex>) {
        for _ in 0..TRIES {
            if !self.is_cause(gate) {
                return;
            }
            if let Some(exchange) = self.propose(gate, nearby) {
                self.attempt(exchange, gate);
            }
        }
    }

    /// An exchange at the dead gate, or at one a few wires before it. Wires need `nearby`.
    fn propose(&mut self, mut gate: u32, nearby: Option<&PlaceIndex>) -> Option<Exchange> {
        let (wiring, rng) = (&*self.gates.wiring, &mut *self.gates.rng);
        while rng.random_bool(STEP_BACK) {
            let input = wiring.inputs(gate).choose(rng).copied();
            gate = input.filter(|&input| wiring.levels[input as usize] > 0).unwrap_or(gate);
        }
        if let Some(nearby) = nearby
            && rng.random()
        {
            let pin = rng.random_range(wiring.pins(gate));
            let others = std::iter::repeat_with(|| nearby.partner(wiring, pin, rng)).take(TRIES);
            let budget = wiring.prices.kept + wiring.prices.pin[0] * STRETCH;
            let mut pairs = others.flatten().map(|other| [pin, other]);
            return pairs
                .find(|&pins| wiring.swap_price(pins, budget).is_some())
                .map(Exchange::Sources);
        }
        // A late gate is preferred, as less depends on it.
        let peers =
            self.peers.get(&wiring.pins(gate).len()).filter(|_| !wiring.has_fixed_kind(gate))?;
        let drawn =
            std::iter::repeat_with(|| peers[rng.random_range(0..peers.len())]).take(PEERS_DRAWN);
        let others =
            drawn.filter(|&other| wiring.kinds[other as usize] != wiring.kinds[gate as usize]);
        let other =
            others.take(PEERS_COMPARED).max_by_key(|&other| wiring.levels[other as usize])?;
        Some(Exchange::Kinds([gate, other]))
    }

    /// Makes an exchange, or undoes it, and gives the two nodes that it changes.
    fn apply(&mut self, exchange: Exchange) -> [u32; 2] {
        match exchange {
            Exchange::Kinds(gates) => {
                self.gates.wiring.kinds.swap(gates[0] as usize, gates[1] as usize);
                gates
            }
            Exchange::Sources(pins) => {
                self.gates.wiring.swap_sources(pins);
                pins.map(|pin| self.gates.wiring.owners[pin])
            }
        }
    }

    fn attempt(&mut self, exchange: Exchange, dead_gate: u32) {
        let dead_before = self.gates.dead;
        let [near, far] = self.apply(exchange);
        self.events.checkpoint();
        self.events.schedule(self.gates.rank(near));
        // Most exchanges fail at the dead gate, and need not be followed any further.
        let last_level = self.gates.wiring.levels[dead_gate as usize];
        self.events.propagate_while(&mut self.gates, |(level, _)| level <= last_level);
        let may_drift = matches!(exchange, Exchange::Kinds(_)) && self.gates.rng.random_bool(DRIFT);
        if may_drift || !self.is_dead(dead_gate) {
            self.events.schedule(self.gates.rank(far));
            self.events.propagate(&mut self.gates);
            if self.gates.dead <= dead_before {
                return;
            }
        }
        self.apply(exchange);
        self.events.undo();
        self.gates.dead = dead_before;
    }
}
