//! The values of a two-valued wire on many patterns.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use cosym_core::Rng;
use multiversion::multiversion;
use rand::RngExt;

/// Does `work` with the widest vectors that the processor has. Only what is inlined into it gains.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A bit for each of `64 * WORDS` patterns.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Bits<const WORDS: usize>(pub [u64; WORDS]);

impl<const WORDS: usize> Bits<WORDS> {
    /// How many patterns it covers.
    pub const PATTERNS: usize = 64 * WORDS;
    /// 0 on every pattern.
    pub const ZEROS: Self = Bits([0; WORDS]);
    /// 1 on every pattern.
    pub const ONES: Self = Bits([u64::MAX; WORDS]);

    /// Fair and independent bits.
    pub fn random(rng: &mut Rng) -> Self {
        Bits(from_fn(|_| rng.random()))
    }

    /// The bit of one `pattern`.
    #[inline(always)]
    pub fn get(&self, pattern: usize) -> bool {
        self.0[pattern / 64] >> (pattern % 64) & 1 == 1
    }

    /// Sets the bit of one `pattern`.
    #[inline(always)]
    pub fn set(&mut self, pattern: usize, bit: bool) {
        self.0[pattern / 64] ^= u64::from(self.get(pattern) != bit) << (pattern % 64);
    }

    /// The first pattern from `start` on whose bit is 1, going round after the last.
    pub fn next_one(&self, start: usize) -> Option<usize> {
        (0..=WORDS).find_map(|turn| {
            let word = (start / 64 + turn) % WORDS;
            let bits = self.0[word] & u64::MAX << if turn == 0 { start % 64 } else { 0 };
            (bits != 0).then(|| 64 * word + bits.trailing_zeros() as usize)
        })
    }

    /// Whether any bit is 1.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) != 0
    }

    /// How many bits are 1.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as usize
    }

    /// A quick hash, which is the same on every machine.
    #[inline(always)]
    pub fn hash(&self) -> u64 {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let hash_of = |(place, &word): (u64, &u64)| {
            let product =
                u128::from(word ^ GOLDEN_RATIO.wrapping_mul(place)) * u128::from(GOLDEN_RATIO);
            (product >> u64::BITS) as u64 ^ product as u64
        };
        (1..).zip(&self.0).map(hash_of).fold(0, u64::wrapping_add)
    }

    /// The complement if `invert` is set, and else the same.
    #[inline(always)]
    pub fn inverted_if(self, invert: bool) -> Self {
        self ^ Bits([u64::from(invert).wrapping_neg(); WORDS])
    }
}

impl<const WORDS: usize> PartialEq for Bits<WORDS> {
    /// The derived one would call `memcmp`, which costs as much as a gate.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        !(*self ^ *other).any()
    }
}

impl<const WORDS: usize> Not for Bits<WORDS> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Bits::ONES
    }
}

macro_rules! word_by_word {
    ($($operator:ident $method:ident),*) => {$(
        impl<const WORDS: usize> $operator for Bits<WORDS> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for word in 0..WORDS {
                    self.0[word] = self.0[word].$method(other.0[word]);
                }
                self
            }
        }
    )*};
}

word_by_word!(BitAnd bitand, BitOr bitor, BitXor bitxor);
