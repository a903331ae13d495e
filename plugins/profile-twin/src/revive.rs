//! Brings dead gates to life by exchanging the kinds of gates, or nearby wires. Levels, degrees and
//! the number of gates of each kind and fan-in stay as they are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use cosym_core::system::Node;
use cosym_core::{Rng, Seed};
use cosym_logic::Wave;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::anneal::Atlas;
use crate::board::{Board, WIDE};

const PASSES: usize = 40;

/// So many passes exchange only kinds, which leaves the other measures as they are.
const PASSES_OF_KINDS: usize = 2;

/// How many exchanges are tried for one dead gate in a pass.
const TRIES: usize = 16;

/// The search ends after this many evaluations, and this many more for each gate. A wide gate, or
/// one that feeds as many, counts for several.
const WORK: [usize; 2] = [100_000, 60];

/// Some gates need two changes, so now and then an exchange is kept although it revives none.
const DRIFT: f64 = 0.05;

/// What an exchange of wires may cost, as a share of the price of the longest wire.
const STRETCH: f32 = 0.05;

#[derive(Clone, Copy)]
enum Exchange {
    Kinds([u32; 2]),
    Sources([usize; 2]),
}

struct Search<'a, 'b> {
    board: &'a mut Board<'b>,
    /// The gates of each fan-in.
    peers: BTreeMap<usize, Vec<u32>>,
    waves: Vec<Wave>,
    dead: usize,
    /// The waves from before the exchange that is being tried.
    undo: Vec<(u32, Wave)>,
    /// The gates whose waves are out of date, by level.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    work: usize,
    rng: &'a mut Rng,
}

/// Makes exchanges until at most the share `allowed` of the gates is dead, or no more can be done.
/// Gives the share that is.
pub(crate) fn revive(board: &mut Board<'_>, allowed: f64, rng: &mut Rng) -> f64 {
    let is_gate = |&node: &u32| matches!(board.kinds[node as usize], Node::Component(_));
    let gates: Vec<u32> = board.by_level.iter().copied().filter(is_gate).collect();
    let mut peers = BTreeMap::<_, Vec<_>>::new();
    gates.iter().for_each(|&gate| peers.entry(board.pins(gate).len()).or_default().push(gate));
    let values = board.start.library.signal.len();
    // The same vectors every time, so that a second call leaves alone what has not changed.
    let mut vectors = Seed(1).rng();
    let waves = board.levels.iter().map(|_| Wave::random(values, &mut vectors)).collect();
    let (undo, queue) = Default::default();
    let mut search = Search { board, peers, waves, dead: 0, undo, queue, work: 0, rng };
    gates.iter().for_each(|&gate| search.waves[gate as usize] = search.wave(gate));
    search.work = gates.len();
    search.dead = gates.iter().filter(|&&gate| search.is_dead(gate)).count();
    let share = |dead: usize| dead as f64 / gates.len().max(1) as f64;
    let is_done = |search: &Search| {
        share(search.dead) <= allowed || search.work > WORK[0] + WORK[1] * gates.len()
    };
    let mut atlas = None;
    for pass in 0..PASSES {
        if pass == PASSES_OF_KINDS && !is_done(&search) {
            atlas = Some(Atlas::new(search.board));
        }
        for &gate in &gates {
            if is_done(&search) {
                return share(search.dead);
            }
            search.treat(gate, atlas.as_ref());
        }
    }
    share(search.dead)
}

/// Quicker than counting its activity.
fn is_steady(wave: &Wave) -> bool {
    match wave {
        Wave::Bits(bits) => *bits == [0; _] || *bits == [u64::MAX; _],
        Wave::Values(_) => wave.activity() == 0,
    }
}

impl Search<'_, '_> {
    fn is_dead(&self, node: u32) -> bool {
        is_steady(&self.waves[node as usize])
    }

    /// Whether a gate is dead although something that feeds it is not.
    fn is_cause(&self, gate: u32) -> bool {
        self.is_dead(gate) && self.board.inputs(gate).iter().any(|&input| !self.is_dead(input))
    }

    fn treat(&mut self, gate: u32, atlas: Option<&Atlas>) {
        for _ in 0..TRIES {
            if !self.is_cause(gate) {
                return;
            } else if let Some(exchange) = self.propose(gate, atlas) {
                self.attempt(exchange, gate);
            }
        }
    }

    fn wave(&mut self, node: u32) -> Wave {
        let degree = self.board.degree(node);
        self.work += if degree > WIDE { degree / 4 } else { 1 };
        let Node::Component(kind) = self.board.kinds[node as usize] else {
            return self.waves[node as usize].clone();
        };
        let library = &self.board.start.library;
        let inputs = self.board.inputs(node).iter().map(|&input| &self.waves[input as usize]);
        let behaviour = &library.components[usize::from(kind)].behaviour;
        Wave::response(behaviour, library.signal.len(), inputs, self.rng)
    }

    fn enqueue(&mut self, node: u32) {
        let level = self.board.levels[node as usize];
        if self.board.kinds[node as usize] != Node::FlipFlop {
            self.queue.push(Reverse((level, node)));
        }
    }

    /// Brings the waves up to date, as far as `level`.
    fn propagate(&mut self, level: u32) {
        let mut latest = None;
        while let Some(&Reverse((_, gate))) = self.queue.peek().filter(|next| next.0.0 <= level) {
            self.queue.pop();
            if latest.replace(gate) == Some(gate) {
                continue;
            }
            let wave = self.wave(gate);
            if wave != self.waves[gate as usize] {
                self.dead += usize::from(is_steady(&wave));
                self.dead -= usize::from(self.is_dead(gate));
                self.undo.push((gate, std::mem::replace(&mut self.waves[gate as usize], wave)));
                for index in 0..self.board.driven(gate).len() {
                    self.enqueue(self.board.owners[self.board.driven(gate)[index] as usize]);
                }
            }
        }
    }

    /// An exchange at the dead gate, or at one a few wires before it. Wires need the `atlas`.
    fn propose(&mut self, mut gate: u32, atlas: Option<&Atlas>) -> Option<Exchange> {
        let (board, rng) = (&*self.board, &mut *self.rng);
        while rng.random_bool(0.5) {
            let input = board.inputs(gate).choose(rng).copied();
            gate = input.filter(|&input| board.levels[input as usize] > 0).unwrap_or(gate);
        }
        if let Some(atlas) = atlas
            && rng.random()
        {
            let pin = rng.random_range(board.pins(gate));
            let others = std::iter::repeat_with(|| atlas.partner(board, pin, rng)).take(TRIES);
            let budget = board.prices.kept + board.prices.pin[0] * STRETCH;
            let mut pairs = others.flatten().map(|other| [pin, other]);
            return pairs.find(|&pins| board.affords_swap(pins, budget)).map(Exchange::Sources);
        }
        // A late gate is preferred, as less depends on it.
        let peers = &self.peers[&board.pins(gate).len()];
        let drawn = std::iter::repeat_with(|| peers[rng.random_range(0..peers.len())]).take(64);
        let others =
            drawn.filter(|&other| board.kinds[other as usize] != board.kinds[gate as usize]);
        let other = others.take(3).max_by_key(|&other| board.levels[other as usize])?;
        Some(Exchange::Kinds([gate, other]))
    }

    /// Makes an exchange, or undoes it, and gives the two nodes that it changes.
    fn apply(&mut self, exchange: Exchange) -> [u32; 2] {
        match exchange {
            Exchange::Kinds(gates) => {
                self.board.kinds.swap(gates[0] as usize, gates[1] as usize);
                gates
            }
            Exchange::Sources(pins) => {
                self.board.swap_sources(pins);
                pins.map(|pin| self.board.owners[pin])
            }
        }
    }

    fn attempt(&mut self, exchange: Exchange, dead_gate: u32) {
        let dead_before = self.dead;
        let [near, far] = self.apply(exchange);
        self.undo.clear();
        self.enqueue(near);
        // Most exchanges fail at the dead gate, and need not be followed any further.
        self.propagate(self.board.levels[dead_gate as usize]);
        let may_drift = matches!(exchange, Exchange::Kinds(_)) && self.rng.random_bool(DRIFT);
        if may_drift || !self.is_dead(dead_gate) {
            self.enqueue(far);
            self.propagate(u32::MAX);
            if self.dead <= dead_before {
                return;
            }
        }
        self.queue.clear();
        self.apply(exchange);
        self.undo.drain(..).rev().for_each(|(gate, wave)| self.waves[gate as usize] = wave);
        self.dead = dead_before;
    }
}
