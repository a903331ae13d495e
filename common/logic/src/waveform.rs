//! Runs components on many random vectors at once.

use cosym_core::library::{Behaviour, Response, Signal};
use cosym_core::{Library, Rng};
use rand::RngExt;

const WORDS: usize = 8;

type Bits = [u64; WORDS];

/// A wire's values on [`Waveform::VECTORS`] vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Waveform {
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

/// Applies the table of a function of these inputs, by Shannon's expansion on the first.
fn expand(table: &[Signal], inputs: &[&Bits]) -> Bits {
    let (if_0, if_1) = table.split_at(table.len() / 2);
    match inputs {
        [] => [all(table[0]); WORDS],
        [only] => only.map(|word| look_up(table, word)),
        [_, rest @ ..] if if_0 == if_1 => expand(if_0, rest),
        [first, rest @ ..] => {
            let (if_0, if_1) = (expand(if_0, rest), expand(if_1, rest));
            std::array::from_fn(|i| if_0[i] & !first[i] | if_1[i] & first[i])
        }
    }
}

impl Waveform {
    /// How many vectors a waveform covers.
    pub const VECTORS: usize = 64 * WORDS;

    /// A waveform that takes each of `values` values equally often.
    pub fn random(values: usize, rng: &mut Rng) -> Waveform {
        match values {
            2 => Waveform::Bits(rng.random()),
            _ => Waveform::from_fn(values, |_| rng.random_range(0..values) as Signal),
        }
    }

    /// What the component `kind` of `library` outputs when it works, fed by the wires `inputs`.
    #[inline]
    pub fn of_gate(
        library: &Library,
        kind: u16,
        inputs: &[u32],
        waveforms: &[Waveform],
        rng: &mut Rng,
    ) -> Waveform {
        let behaviour = &library.components[usize::from(kind)].behaviour;
        let inputs = inputs.iter().map(|&input| &waveforms[input as usize]);
        Waveform::response(behaviour, library.signal.len(), inputs, rng)
    }

    /// What `behaviour` outputs, on wires of `values` values.
    pub fn response<'a>(
        behaviour: &Behaviour,
        values: usize,
        inputs: impl ExactSizeIterator<Item = &'a Waveform> + Clone,
        rng: &mut Rng,
    ) -> Waveform {
        let mut bits = inputs.clone().filter_map(|waveform| match waveform {
            Waveform::Bits(bits) => Some(bits),
            Waveform::Values(_) => None,
        });
        match (behaviour, bits.next()) {
            (Behaviour::Fold { step, then }, Some(&first)) => {
                let (if_0, if_1) = step.split_at(2);
                let combined = bits.fold(first, |a, b| {
                    std::array::from_fn(|i| {
                        look_up(if_0, b[i]) & !a[i] | look_up(if_1, b[i]) & a[i]
                    })
                });
                Waveform::Bits(combined.map(|word| look_up(then, word)))
            }
            (Behaviour::Function(table), Some(only)) if inputs.len() == 1 => {
                Waveform::Bits(only.map(|word| look_up(table, word)))
            }
            (Behaviour::Function(table), Some(first)) => {
                Waveform::Bits(expand(table, &[first].into_iter().chain(bits).collect::<Vec<_>>()))
            }
            _ => Waveform::from_fn(values, |vector| {
                match behaviour
                    .respond(values, inputs.clone().map(|waveform| waveform.value(vector)))
                {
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

    /// The waveform that has `value(vector)` on each vector, on a wire of `values` values.
    pub fn from_fn(values: usize, mut value: impl FnMut(usize) -> Signal) -> Waveform {
        if values > 2 {
            return Waveform::Values((0..Waveform::VECTORS).map(value).collect());
        }
        Waveform::Bits(std::array::from_fn(|word| {
            (0..64).map(|bit| u64::from(value(64 * word + bit)) << bit).sum()
        }))
    }

    /// The value on one vector.
    pub fn value(&self, vector: usize) -> Signal {
        match self {
            Waveform::Bits(bits) => (bits[vector / 64] >> (vector % 64) & 1) as Signal,
            Waveform::Values(values) => values[vector],
        }
    }

    /// Changes the value on one vector.
    pub fn set(&mut self, vector: usize, value: Signal) {
        let change = u64::from(self.value(vector) ^ value);
        match self {
            Waveform::Bits(bits) => bits[vector / 64] ^= change << (vector % 64),
            Waveform::Values(values) => values[vector] = value,
        }
    }

    /// Tells `visit` of each vector on which it does not have `value`.
    pub fn for_each_other(&self, value: Signal, mut visit: impl FnMut(usize)) {
        let Waveform::Bits(bits) = self else {
            return (0..Waveform::VECTORS).filter(|&it| self.value(it) != value).for_each(visit);
        };
        for (at, word) in bits.iter().enumerate() {
            let mut others = word ^ all(value);
            while others != 0 {
                visit(64 * at + others.trailing_zeros() as usize);
                others &= others - 1;
            }
        }
    }

    /// Whether it has one value throughout. A gate with such an output is *dead*.
    #[inline]
    pub fn is_constant(&self) -> bool {
        match self {
            Waveform::Bits(bits) => *bits == [0; _] || *bits == [u64::MAX; _],
            Waveform::Values(values) => values.iter().all(|&value| value == values[0]),
        }
    }

    /// On how many vectors the value is not the commonest one.
    pub fn activity(&self) -> usize {
        let commonest = match self {
            Waveform::Bits(bits) => {
                let ones = bits.iter().map(|word| word.count_ones() as usize).sum::<usize>();
                ones.max(Waveform::VECTORS - ones)
            }
            Waveform::Values(values) => {
                let mut counts = [0; 1 << Signal::BITS];
                values.iter().for_each(|&value| counts[usize::from(value)] += 1);
                counts.into_iter().max().unwrap_or(0)
            }
        };
        Waveform::VECTORS - commonest
    }
}
