//! The patterns on which a twin is simulated, of three sorts.
//!
//! *Random* ones tell how easily a fault is detected. *Tests* are kept for the faults that few
//! patterns detect, and are made from each other; they show that such a fault is hard, but not
//! redundant. *Reached* ones have states that the flip-flops reach from reset.

use std::ops::Range;

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::Bits;
use rand::RngExt;

use super::simulation::Simulation;
use super::test_generation::{Objective, Trials, generate_tests};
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

/// A fault that no more patterns detect is given another test, if there is room.
const SCARCE: usize = 2;

/// Each word of trials starts with one input in 2^k flipped, for these k.
const MUTATION_RARITIES: [u32; RANDOM.end] = [7, 5, 4, 2];

/// A trial aims at one more fault for so many pins of the twin, as distant faults seldom conflict.
const PINS_PER_OBJECTIVE: usize = 4000;

/// How many of the patterns in `words` are set.
#[inline(always)]
pub(super) fn count(patterns: &Patterns, words: Range<usize>) -> usize {
    patterns.0[words].iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as usize
}

/// The inputs and flip-flops.
fn sources<'a>(wiring: &'a Wiring<'_>) -> impl Iterator<Item = usize> + 'a {
    (0..wiring.kinds.len()).filter(|&node| !matches!(wiring.kinds[node], Node::Component(_)))
}

/// Each pin with each value. A test of that is one of its being stuck at the other.
fn faults(wiring: &Wiring<'_>) -> impl Iterator<Item = (usize, bool)> + use<> {
    (0..wiring.sources.len()).flat_map(|pin| [(pin, false), (pin, true)])
}

impl Simulation {
    /// Seeks tests for the faults that lack one, so many `times`, and then draws the random patterns.
    pub fn renew_patterns(&mut self, wiring: &Wiring<'_>, times: usize, rng: &mut Rng) {
        self.run(wiring);
        self.keep_useful(wiring, rng);
        for _ in 0..times {
            self.try_tests(wiring, rng);
            self.run(wiring);
            self.keep_useful(wiring, rng);
        }
        self.draw_patterns(wiring, rng);
    }

    /// Draws the random patterns again, and simulates the whole twin.
    pub fn draw_patterns(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        for source in sources(wiring) {
            self.values_mut(source).0[RANDOM].fill_with(|| rng.random());
        }
        self.run(wiring);
    }

    /// Gives the reached patterns these `states` of the flip-flops, from the next run on. Idle
    /// ones keep theirs: one that wakes up wakes many others, and only the first is to be mended.
    pub fn set_reached(&mut self, wiring: &Wiring<'_>, states: &[[u64; 2]], rng: &mut Rng) {
        let mut states = states.iter();
        for source in sources(wiring) {
            let is_stored = wiring.kinds[source] == Node::FlipFlop;
            let state = is_stored.then(|| states.next().copied()).flatten();
            let words = state.unwrap_or_else(|| rng.random());
            if !self.roles[source].is_idle {
                self.values_mut(source).0[REACHED].copy_from_slice(&words);
            }
        }
    }

    /// The patterns on which `pin` has this `value` and is observed.
    fn detecting(&self, wiring: &Wiring<'_>, pin: usize, value: bool) -> Patterns {
        self.pin_observed(pin) & self.values(wiring.sources[pin]).inverted_if(!value)
    }

    /// Puts patterns that may detect the hardest faults in place of the random ones. Each starts as a
    /// variation of a pattern that comes close to detecting the first of its faults.
    fn try_tests(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        let mut hard = Vec::new();
        for (pin, value) in faults(wiring) {
            let detections = self.detecting(wiring, pin, value).count();
            if detections <= SCARCE {
                let is_hidden = !self.observed(wiring.owners[pin]).any();
                hard.push(((detections, is_hidden, rng.random::<u32>()), pin, value));
            }
        }
        hard.sort_unstable();
        let undetected = hard.partition_point(|it| it.0.0 == 0);
        let most = RANDOM_PATTERNS * wiring.sources.len().div_ceil(PINS_PER_OBJECTIVE);
        let objectives: Vec<_> = (0..undetected.clamp(RANDOM_PATTERNS, most))
            .zip(hard.iter().cycle())
            .map(|(index, &(_, pin, value))| Objective {
                pin,
                value,
                pattern: index % RANDOM_PATTERNS,
            })
            .collect();
        let parent = |&Objective { pin, .. }: &Objective| {
            let start = rng.random_range(0..Patterns::PATTERNS);
            let close = [self.pin_observed(pin), self.observed(wiring.owners[pin])];
            close.iter().find_map(|it| it.next_one(start)).unwrap_or(start)
        };
        let parents: Vec<usize> = objectives.iter().take(RANDOM_PATTERNS).map(parent).collect();

        let mut trials = vec![Trials::ZEROS; wiring.kinds.len()];
        for source in sources(wiring) {
            let (values, trial) = (self.values(source as u32), &mut trials[source]);
            (0..).zip(&parents).for_each(|(pattern, &it)| trial.set(pattern, values.get(it)));
            for (word, rarity) in trial.0.iter_mut().zip(MUTATION_RARITIES) {
                *word ^= (0..rarity).fold(u64::MAX, |it, _| it & rng.random::<u64>());
            }
        }
        generate_tests(wiring, self, &objectives, &mut trials, rng);
        for source in sources(wiring) {
            self.values_mut(source).0[RANDOM].copy_from_slice(&trials[source].0);
        }
    }

    /// Copies those of the random patterns that are of use over tests that are not.
    fn keep_useful(&mut self, wiring: &Wiring<'_>, rng: &mut Rng) {
        let useful = self.useful_patterns(wiring);
        let is_useful = |&pattern: &usize| useful.get(pattern);
        let patterns_of = |words: Range<usize>| 64 * words.start..64 * words.end;
        let idle: Vec<usize> = patterns_of(TESTS).filter(|it| !is_useful(it)).collect();
        let first = rng.random_range(0..idle.len().max(1));
        let places = idle[first..].iter().chain(&idle[..first]).copied();
        let copies: Vec<_> = patterns_of(RANDOM).filter(is_useful).zip(places).collect();
        for source in sources(wiring) {
            let values = self.values_mut(source);
            copies.iter().for_each(|&(from, to)| values.set(to, values.get(from)));
        }
    }

    /// A few patterns that detect every rare fault, by a greedy cover that starts with the rarest.
    fn useful_patterns(&self, wiring: &Wiring<'_>) -> Patterns {
        let counted = faults(wiring)
            .map(|(pin, value)| (self.detecting(wiring, pin, value).count(), pin, value));
        let mut rare: Vec<_> = counted.filter(|it| (1..=RARE).contains(&it.0)).collect();
        rare.sort_by_key(|it| it.0);
        let mut useful = Patterns::ZEROS;
        for (_, pin, value) in rare {
            let detecting = self.detecting(wiring, pin, value);
            // The new patterns come first, so the tests keep changing.
            if !(detecting & useful).any()
                && let Some(pattern) = detecting.next_one(0)
            {
                useful.set(pattern, true);
            }
        }
        useful
    }
}
