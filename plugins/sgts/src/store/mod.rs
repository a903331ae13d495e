//! The containers that hold a run's state. They know nothing of rules.

pub mod clocks;
pub mod forest;
pub mod graph;
pub mod grid;
pub mod interval;
pub mod layout;
pub mod leap;
pub mod pool;
pub mod propensities;
pub mod real;
pub mod specimen;
pub mod sum_tree;
pub mod table;

use cosym_core::Rng;
use rand::Rng as _;

/// A number drawn evenly from `0..count`. Its bias, below `count / 2^64`, cannot be observed.
#[inline]
pub fn below(rng: &mut Rng, count: usize) -> usize {
    scaled(rng.next_u64(), count)
}

/// The number in `0..count` that 64 random bits stand for.
#[inline(always)]
fn scaled(bits: u64, count: usize) -> usize {
    ((u128::from(bits) * count as u128) >> 64) as usize
}

/// A number drawn evenly from `0.0..1.0`.
#[inline(always)]
pub fn fraction(rng: &mut Rng) -> f64 {
    const BITS: u32 = f64::MANTISSA_DIGITS;
    (rng.next_u64() >> (u64::BITS - BITS)) as i64 as f64 / (1_u64 << BITS) as f64
}
