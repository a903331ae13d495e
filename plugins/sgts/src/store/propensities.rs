//! Rates of the form `scale * (a * b - less)` over an array of numbers, with their sum and a draw.
//!
//! They are worked out in blocks and without branches: which event comes next cannot be foreseen, so a
//! branch on it would cost more than the arithmetic that it saves.

use super::sum_tree::locate;

pub const WIDTH: usize = 8;

/// Where a rate has `a`, `b` and `less` in the array.
pub type Operands = [u32; 3];

#[derive(Clone, Debug, Default)]
struct Block {
    scales: [f64; WIDTH],
    operands: [Operands; WIDTH],
    /// The sum of the rates up to each.
    reached: [f64; WIDTH],
}

#[inline(always)]
fn rate(scale: f64, [a, b, less]: Operands, values: &[f64]) -> f64 {
    scale * (values[a as usize] * values[b as usize] - values[less as usize])
}

/// The sums of 4 or 8 rates up to each. They are grouped so that few wait for each other, and a rate of
/// zero still adds exactly nothing.
#[inline(always)]
pub fn running_sums<const N: usize>(mut rates: [f64; N]) -> [f64; N] {
    for [a, b, c, d] in rates.as_chunks_mut().0 {
        *b += *a;
        (*c, *d) = (*b + *c, *b + (*c + *d));
    }
    let (first, second) = rates.split_at_mut(4);
    second.iter_mut().for_each(|sum| *sum += first[3]);
    rates
}

/// How many of the running sums `target` has passed.
#[inline(always)]
pub fn passed<const N: usize>(sums: &[f64; N], target: f64) -> usize {
    sums.iter().map(|&sum| usize::from(sum <= target)).sum()
}

impl Block {
    #[inline(always)]
    fn update(&mut self, values: &[f64]) -> f64 {
        let mut rates = [0.0; WIDTH];
        for (at, own) in rates.iter_mut().enumerate() {
            *own = rate(self.scales[at], self.operands[at], values);
        }
        self.reached = running_sums(rates);
        self.reached[WIDTH - 1]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Propensities {
    blocks: Vec<Block>,
    sums: Vec<f64>,
    total: f64,
}

impl Propensities {
    pub const ALL: u64 = u64::MAX;

    /// The bit by which [`Propensities::update`] is told that a rate may have changed.
    pub fn bit_of(number: usize) -> u64 {
        1 << (number / WIDTH % u64::BITS as usize)
    }

    pub fn new(rates: impl ExactSizeIterator<Item = (f64, Operands)>) -> Propensities {
        let mut blocks = vec![Block::default(); rates.len().div_ceil(WIDTH).max(1)];
        for (number, (scale, operands)) in rates.enumerate() {
            let block = &mut blocks[number / WIDTH];
            (block.scales[number % WIDTH], block.operands[number % WIDTH]) = (scale, operands);
        }
        Propensities { sums: vec![0.0; blocks.len()], blocks, total: 0.0 }
    }

    /// The scales and operands of all rates, if they are so few.
    pub fn only_block(&self) -> Option<([f64; WIDTH], [Operands; WIDTH])> {
        if let [only] = &self.blocks[..] { Some((only.scales, only.operands)) } else { None }
    }

    #[inline(always)]
    pub fn total(&self) -> f64 {
        self.total
    }

    #[inline(always)]
    pub fn update(&mut self, mut stale: u64, values: &[f64]) {
        if let [only] = &mut self.blocks[..] {
            self.total = only.update(values);
            return;
        }
        stale &= u64::MAX >> (u64::BITS as usize).saturating_sub(self.blocks.len());
        while stale != 0 {
            let mut block = stale.trailing_zeros() as usize;
            stale &= stale - 1;
            while block < self.blocks.len() {
                self.sums[block] = self.blocks[block].update(values);
                block += u64::BITS as usize;
            }
        }
        self.total = self.sums.iter().sum();
    }

    /// The rate that lies at `fraction`, from 0 to 1, of the total. Only rounding can leave none.
    #[inline(always)]
    pub fn find(&self, fraction: f64) -> Option<usize> {
        let mut target = fraction * self.total;
        let block = if self.blocks.len() == 1 { 0 } else { locate(&self.sums, &mut target) };
        let passed = passed(&self.blocks[block].reached, target);
        (passed < WIDTH).then_some(block * WIDTH + passed)
    }
}
