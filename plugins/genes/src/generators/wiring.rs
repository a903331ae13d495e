//! A random directed graph with given degrees, and swaps that keep them.

use cosym_core::Rng;
use cosym_core::progress::Progress;
use foldhash::HashMap;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// How often a free place is sought for one edge.
const TRIES: usize = 2000;

/// Swaps tried for each edge, before a number of loops counts as out of reach.
const PATIENCE: usize = 400;

/// A gene with more regulators has too many to search.
const MOST_SEARCHED: usize = 1000;

/// It has no loops and no parallel edges.
pub(super) struct Wiring {
    /// Each edge, with a mark that stays with its source.
    pub edges: Vec<([u32; 2], usize)>,
    /// Each edge, with its place among its source's targets: a hub has too many to search.
    pairs: HashMap<[u32; 2], usize>,
    targets: Vec<Vec<u32>>,
    regulators: Vec<Vec<u32>>,
    /// The places of edges among their target's regulators, from [`MOST_SEARCHED`] on.
    late_places: HashMap<[u32; 2], usize>,
}

impl Wiring {
    /// Joins each of `sources` to one of `targets`, which are repeated if they are too few. A source
    /// for which no place can be found is left out.
    pub fn join(
        nodes: usize,
        mut sources: Vec<(u32, usize)>,
        mut targets: Vec<u32>,
        rng: &mut Rng,
    ) -> Wiring {
        let lists = vec![Vec::new(); nodes];
        let mut wiring = Wiring {
            edges: Vec::new(),
            pairs: HashMap::default(),
            late_places: HashMap::default(),
            targets: lists.clone(),
            regulators: lists,
        };
        sources.shuffle(rng);
        while targets.len() < sources.len() {
            targets.push(targets.choose(rng).copied().unwrap_or(rng.random_range(0..nodes as u32)));
        }
        targets.shuffle(rng);
        let mut clashes = Vec::new();
        for ((from, mark), to) in sources.into_iter().zip(targets) {
            let is_free =
                wiring.is_free([from, to]) && wiring.pairs.insert([from, to], 0).is_none();
            if is_free { &mut wiring.edges } else { &mut clashes }.push(([from, to], mark));
        }
        for ([from, to], mark) in clashes {
            let suits = |&place: &usize| {
                let swappable = |&([a, b], _): &([u32; 2], usize)| {
                    wiring.is_free([from, b]) && wiring.is_free([a, to])
                };
                wiring.edges.get(place).is_some_and(swappable)
            };
            if let Some(place) =
                (0..TRIES).map(|_| rng.random_range(0..=wiring.edges.len())).find(suits)
            {
                let [a, b] = wiring.edges[place].0;
                wiring.edges[place].0 = [a, to];
                wiring.edges.push(([from, b], mark));
                wiring.pairs.remove(&[a, b]);
                wiring.pairs.extend([([a, to], 0), ([from, b], 0)]);
            }
        }
        wiring
    }

    fn is_free(&self, edge @ [from, to]: [u32; 2]) -> bool {
        from != to && !self.pairs.contains_key(&edge)
    }

    /// The feed-forward loops that an edge which is not there would be part of.
    fn loops_through(&self, [from, to]: [u32; 2]) -> i64 {
        // Of two lists, the shorter is read, and the edge that the other would show is looked up.
        let has = |a: u32, b: u32| self.pairs.contains_key(&[a, b]);
        let [above_from, above_to] = [from, to].map(|gene| &self.regulators[gene as usize]);
        let [below_from, below_to] = [from, to].map(|gene| &self.targets[gene as usize]);
        let above = match above_from.len() < above_to.len() {
            true => above_from.iter().filter(|&&third| has(third, to)).count(),
            false => above_to.iter().filter(|&&third| has(third, from)).count(),
        };
        let between = match below_from.len() < above_to.len() {
            true => below_from.iter().filter(|&&third| has(third, to)).count(),
            false => above_to.iter().filter(|&&third| has(from, third)).count(),
        };
        let below = match below_from.len() < below_to.len() {
            true => below_from.iter().filter(|&&third| has(to, third)).count(),
            false => below_to.iter().filter(|&&third| has(from, third)).count(),
        };
        (above + between + below) as i64
    }

    /// Adds or removes an edge, and gives the change in the number of feed-forward loops.
    fn set(&mut self, edge @ [from, to]: [u32; 2], is_there: bool) -> i64 {
        if is_there {
            let gained = self.loops_through(edge);
            self.pairs.insert(edge, self.targets[from as usize].len());
            self.targets[from as usize].push(to);
            let regulators = &mut self.regulators[to as usize];
            if regulators.len() >= MOST_SEARCHED {
                self.late_places.insert(edge, regulators.len());
            }
            regulators.push(from);
            return gained;
        }
        let targets = &mut self.targets[from as usize];
        if let Some(place) = self.pairs.remove(&edge) {
            targets.swap_remove(place);
            self.pairs.extend(targets.get(place).map(|&moved| ([from, moved], place)));
        }
        self.remove_regulator(edge);
        -self.loops_through(edge)
    }

    fn remove_regulator(&mut self, edge @ [from, to]: [u32; 2]) {
        let regulators = &mut self.regulators[to as usize];
        if regulators.len() <= MOST_SEARCHED {
            return regulators.retain(|&regulator| regulator != from);
        }
        let search = || regulators.iter().position(|&regulator| regulator == from);
        let Some(place) = self.late_places.remove(&edge).or_else(search) else { return };
        regulators.swap_remove(place);
        if let Some(&moved) = regulators.get(place) {
            self.late_places.remove(&[moved, to]);
            if place >= MOST_SEARCHED {
                self.late_places.insert([moved, to], place);
            }
        }
    }

    /// Swaps the targets of two edges, and gives the change in the number of feed-forward loops.
    fn swap(&mut self, first: usize, second: usize) -> i64 {
        let [[a, b], [c, d]] = [first, second].map(|place| self.edges[place].0);
        (self.edges[first].0, self.edges[second].0) = ([a, d], [c, b]);
        self.set([a, b], false)
            + self.set([c, d], false)
            + self.set([a, d], true)
            + self.set([c, b], true)
    }

    /// Swaps targets whenever that is no step away from `wanted` feed-forward loops.
    pub fn tune_loops(&mut self, wanted: i64, rng: &mut Rng) {
        self.pairs.clear();
        let mut missing = wanted
            - (0..self.edges.len()).map(|place| self.set(self.edges[place].0, true)).sum::<i64>();
        let mut places: HashMap<[u32; 2], usize> =
            self.edges.iter().map(|edge| edge.0).zip(0..).collect();
        let progress = Progress::start("closing feed-forward loops", PATIENCE);
        for attempt in 1..=PATIENCE * self.edges.len() {
            if missing == 0 {
                break;
            }
            if attempt % self.edges.len() == 0 {
                progress.advance(1);
            }
            let [first, mut second] = [(); 2].map(|()| rng.random_range(0..self.edges.len()));
            let [a, b] = self.edges[first].0;
            // Random swaps seldom close a loop in a large network, so half of them aim at a target's target.
            if missing > 0 && rng.random() {
                let aim = self.targets[a as usize]
                    .choose(rng)
                    .and_then(|&middle| self.targets[middle as usize].choose(rng));
                second = aim
                    .and_then(|&d| Some(places[&[*self.regulators[d as usize].choose(rng)?, d]]))
                    .unwrap_or(second);
            }
            let [c, d] = self.edges[second].0;
            if self.is_free([a, d]) && self.is_free([c, b]) {
                let left = missing - self.swap(first, second);
                if left.abs() > missing.abs() {
                    self.swap(first, second);
                } else {
                    missing = left;
                    places.remove(&[a, b]);
                    places.remove(&[c, d]);
                    places.extend([([a, d], first), ([c, b], second)]);
                }
            }
        }
    }
}
