//! Runs components on many random vectors at once.

use cosym_core::Rng;
use cosym_core::library::{Behaviour, Response, Signal};
use rand::RngExt;

const WORDS: usize = 8;

type Bits = [u64; WORDS];

/// A wire's values on [`Wave::VECTORS`] vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wave {
    /// A bit for each, if wires have two values.
    Bits(Bits),
    /// A byte for each.
    Values(Box<[Signal]>),
}

fn all(value: Signal) -> u64 {
    u64::from(value).wrapping_neg()
}

/// Applies the table of a function of one bit to every bit of a word.
fn look_up(table: &[Signal], bits: u64) -> u64 {
    all(table[0]) & !bits | all(table[1]) & bits
}

impl Wave {
    /// How many vectors a wave covers.
    pub const VECTORS: usize = 64 * WORDS;

    /// A wave that takes each of `values` values equally often.
    pub fn random(values: usize, rng: &mut Rng) -> Wave {
        match values {
            2 => Wave::Bits(rng.random()),
            _ => Wave::from_fn(values, |_| rng.random_range(0..values) as Signal),
        }
    }

    /// What a working component outputs, on wires of `values` values.
    pub fn response<'a>(
        behaviour: &Behaviour,
        values: usize,
        inputs: impl ExactSizeIterator<Item = &'a Wave> + Clone,
        rng: &mut Rng,
    ) -> Wave {
        let mut bits = inputs.clone().filter_map(|wave| match wave {
            Wave::Bits(bits) => Some(bits),
            Wave::Values(_) => None,
        });
        match (behaviour, bits.next()) {
            (Behaviour::Fold { step, then }, Some(&first)) => {
                let (if_0, if_1) = step.split_at(2);
                let combined = bits.fold(first, |a, b| {
                    std::array::from_fn(|i| {
                        look_up(if_0, b[i]) & !a[i] | look_up(if_1, b[i]) & a[i]
                    })
                });
                Wave::Bits(combined.map(|word| look_up(then, word)))
            }
            (Behaviour::Function(table), Some(only)) if inputs.len() == 1 => {
                Wave::Bits(only.map(|word| look_up(table, word)))
            }
            _ => Wave::from_fn(values, |vector| {
                match behaviour.respond(values, inputs.clone().map(|wave| wave.value(vector))) {
                    Response::Certain(output) => output,
                    Response::Random(row) => {
                        let mut left: f64 = rng.random();
                        let passed = row[..values - 1].iter().take_while(|&p| {
                            left -= p;
                            left >= 0.0
                        });
                        passed.count() as Signal
                    }
                }
            }),
        }
    }

    /// The wave that has `value(vector)` on each vector, on a wire of `values` values.
    pub fn from_fn(values: usize, mut value: impl FnMut(usize) -> Signal) -> Wave {
        if values > 2 {
            return Wave::Values((0..Wave::VECTORS).map(value).collect());
        }
        Wave::Bits(std::array::from_fn(|word| {
            (0..64).map(|bit| u64::from(value(64 * word + bit)) << bit).sum()
        }))
    }

    /// The value on one vector.
    pub fn value(&self, vector: usize) -> Signal {
        match self {
            Wave::Bits(bits) => (bits[vector / 64] >> (vector % 64) & 1) as Signal,
            Wave::Values(values) => values[vector],
        }
    }

    /// On how many vectors the value is not the commonest one.
    pub fn activity(&self) -> usize {
        let commonest = match self {
            Wave::Bits(bits) => {
                let ones = bits.iter().map(|word| word.count_ones() as usize).sum::<usize>();
                ones.max(Wave::VECTORS - ones)
            }
            Wave::Values(values) => {
                let mut counts = [0; 1 << Signal::BITS];
                values.iter().for_each(|&value| counts[usize::from(value)] += 1);
                counts.into_iter().max().unwrap_or(0)
            }
        };
        Wave::VECTORS - commonest
    }
}
