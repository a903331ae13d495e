//! What each node does in the original's logic, in a few coarse figures that a twin's node aims at.
//!
//! A comparator or a decoder is a tree of ever rarer signals, behind which a whole cone of logic is
//! seldom observed. No search finds such a thing again once the wires are random. So wires are
//! exchanged mostly between signals of like roles, and tuning prizes each node for keeping its own.

use crate::wiring::Wiring;

/// Beyond these rarities, signals are alike in their bias and in being hidden.
const MOST_BIAS: i16 = 10;
const MOST_HIDDEN: u8 = 14;

/// The bits of rarity that it counts as if one signal settles after reset and the other does not.
const SETTLED_BITS: i8 = 3;

/// A *rarity* is -log2 of a probability under random patterns, here in whole bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Role {
    /// The rarity of a 0, and of a 1.
    pub values: [u8; 2],
    /// That of a flip reaching an output.
    pub observed: u8,
    /// Its one value in the states that are reached from reset, if it has only one.
    pub settled: Option<bool>,
    /// Whether it is a flip-flop that comes to rest in most runs from reset.
    pub is_idle: bool,
}

impl Role {
    /// The rarity of detecting that the node is stuck at the opposite of `value`.
    #[inline(always)]
    pub fn of_fault(&self, value: bool) -> f32 {
        f32::from(self.values[usize::from(value)]) + f32::from(self.observed)
    }
}

/// The signal that a wire carries: its bias, how hidden it is, and where it settles.
type Signal = [i8; 3];

/// Tells how far the signal on each pin is from the one that it had at the start. The default has
/// no pins, for a wiring whose logic is not tuned.
#[derive(Clone, Default)]
pub(crate) struct Signals {
    wanted: Vec<Signal>,
    present: Vec<Signal>,
}

impl Signals {
    pub fn new(wiring: &Wiring<'_>, roles: &[Role]) -> Signals {
        let signal = |wire: [u32; 2]| {
            let [sink, source] = wire.map(|node| roles[node as usize]);
            let [zero, one] = source.values.map(i16::from);
            [
                (one - zero).clamp(-MOST_BIAS, MOST_BIAS) as i8,
                sink.observed.max(source.observed).min(MOST_HIDDEN) as i8,
                source.settled.map_or(0, |high| if high { SETTLED_BITS } else { -SETTLED_BITS }),
            ]
        };
        let wires =
            wiring.owners.iter().zip(&wiring.sources).map(|(&sink, &source)| [sink, source]);
        let wanted: Vec<Signal> = wires.map(signal).collect();
        Signals { present: wanted.clone(), wanted }
    }

    /// By how many bits the mismatch grows if two pins exchange their sources.
    #[inline]
    pub fn mismatch(&self, [p, q]: [usize; 2]) -> f32 {
        let distance = |pin: usize, from: usize| -> i16 {
            let pairs = self.wanted[pin].iter().zip(&self.present[from]);
            pairs.map(|(a, &b)| i16::from(a.abs_diff(b))).sum()
        };
        f32::from(distance(p, q) + distance(q, p) - distance(p, p) - distance(q, q))
    }

    pub fn swap(&mut self, [p, q]: [usize; 2]) {
        if !self.present.is_empty() {
            self.present.swap(p, q);
        }
    }
}
