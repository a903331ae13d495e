//! The patterns on which a twin is simulated, of three sorts.
//!
//! *Random* ones tell how easily a fault is detected. *Tests* are kept for the faults that few
//! patterns detect, and are bred from each other; they show that such a fault is hard, but not
//! redundant. *Reached* ones have states that the flip-flops reach from reset.

use std::ops::Range;

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::Bits;
use rand::RngExt;

use super::simulation::Simulation;
use crate::wiring::Wiring;

const WORDS: usize = 12;

/// A wire's values on all the patterns, or a set of patterns.
pub(super) type Patterns = Bits<WORDS>;

/// The words of each sort.
pub(super) const RANDOM: Range<usize> = 0..4;
const TESTS: Range<usize> = 4..10;
pub(super) const REACHED: Range<usize> = 10..WORDS;

/// The words of all but the random patterns.
pub(super) const CHOSEN: Range<usize> = RANDOM.end..WORDS;

pub(super) const RANDOM_PATTERNS: usize = 64 * RANDOM.end;

/// A fault that more patterns detect needs no test of its own.
const RARE: usize = 6;

/// Each word of bred patterns has one input in 2^k flipped, with k drawn from this range.
const MUTATION_RARITIES: Range<u32> = 2..7;

/// How many of the patterns in `words` are set.
#[inline(always)]
pub(super) fn count(patterns: &Patterns, words: Range<usize>) -> usize {
    patterns.0[words].iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as usize
}

/// The inputs and flip-flops.
fn sources<'a>(wiring: &'a Wiring<'_>) -> impl Iterator<Item = usize> + 'a {
    (0..wiring.kinds.len()).filter(|&node| !matches!(wiring.kinds[node], Node::Component(_)))
}

impl Simulation {
    /// Breeds the tests, draws the random patterns again, and simulates the whole twin.
    pub fn renew_patterns(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        self.breed_tests(wiring, rng);
        for source in sources(wiring) {
            self.values_mut(source).0[RANDOM].fill_with(|| rng.random());
        }
        self.run(wiring);
    }

    /// Gives the reached patterns these `states` of the flip-flops, from the next run on.
    pub fn set_reached(&mut self, wiring: &Wiring<'_>, states: &[[u64; 2]], rng: &mut Rng) {
        let mut states = states.iter();
        for source in sources(wiring) {
            let is_stored = wiring.kinds[source] == Node::FlipFlop;
            let state = is_stored.then(|| states.next().copied()).flatten();
            let words = state.unwrap_or_else(|| rng.random());
            self.values_mut(source).0[REACHED].copy_from_slice(&words);
        }
    }

    /// Tries offspring of the tests in place of the random patterns, and keeps those that are of use.
    fn breed_tests(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        for word in RANDOM {
            let parents = [(); 2].map(|()| (rng.random_range(TESTS), rng.random_range(0..64)));
            let (rarity, crosses) = (rng.random_range(MUTATION_RARITIES), rng.random::<u64>());
            for source in sources(wiring) {
                let values = &mut self.values_mut(source).0;
                let [first, second] = parents.map(|(word, turn)| values[word].rotate_left(turn));
                let crossed = first ^ (first ^ second) & crosses & rng.random::<u64>();
                values[word] =
                    crossed ^ (0..rarity).fold(u64::MAX, |it, _| it & rng.random::<u64>());
            }
        }
        self.run(wiring);
        let useful = self.useful_patterns(wiring);
        let is_useful = |&pattern: &usize| useful.0[pattern / 64] >> (pattern % 64) & 1 == 1;
        let patterns_of = |words: Range<usize>| 64 * words.start..64 * words.end;
        let idle: Vec<usize> = patterns_of(TESTS).filter(|it| !is_useful(it)).collect();
        let first = rng.random_range(0..idle.len().max(1));
        let places = idle[first..].iter().chain(&idle[..first]).copied();
        let copies: Vec<_> = patterns_of(RANDOM).filter(is_useful).zip(places).collect();
        for source in sources(wiring) {
            let values = &mut self.values_mut(source).0;
            for &(from, to) in &copies {
                let differs = (values[from / 64] >> (from % 64) ^ values[to / 64] >> (to % 64)) & 1;
                values[to / 64] ^= differs << (to % 64);
            }
        }
    }

    /// A few patterns that detect every rare fault, by a greedy cover that starts with the rarest.
    fn useful_patterns(&self, wiring: &Wiring<'_>) -> Patterns {
        let detecting = |pin: usize, stuck: bool| {
            self.pin_observed(pin) & self.values(wiring.sources[pin]).inverted_if(stuck)
        };
        let faults = (0..wiring.sources.len()).flat_map(|pin| [(pin, false), (pin, true)]);
        let counted = faults.map(|(pin, stuck)| (detecting(pin, stuck).count(), pin, stuck));
        let mut rare: Vec<_> = counted.filter(|it| (1..=RARE).contains(&it.0)).collect();
        rare.sort_by_key(|it| it.0);
        let mut useful = Patterns::ZEROS;
        for (_, pin, stuck) in rare {
            let detecting = detecting(pin, stuck);
            // The new patterns come first, so the tests keep changing.
            if !(detecting & useful).any()
                && let Some(word) = detecting.0.iter().position(|&word| word != 0)
            {
                useful.0[word] |= 1 << detecting.0[word].trailing_zeros();
            }
        }
        useful
    }
}
