//! Simulates the stuck-at faults on the outputs of gates, under random patterns.
//!
//! A *stem* is an output, or a gate that feeds other than one pin. Every other gate has one path to
//! one stem, and the gates with the same stem form its fan-out-free *region*. Within a region, the
//! patterns on which a flip reaches the stem are traced backwards. Only the stem's own flip is
//! simulated, on the patterns that an undetected fault needs. The results are exact.
//!
//! This is parallel-pattern single-fault propagation (Waicukauski and others, 1985) with critical
//! path tracing (Abramovici, Menon and Miller, 1983).

use cosym_core::{CompressedRows, Seed};
use rand::seq::SliceRandom;

use crate::{Bits, BooleanCircuit, vectorised};

type Block = Bits<16>;

/// The patterns, which are simulated a block at a time.
const PATTERNS: usize = 16_384;

/// How well random patterns test a circuit. Flip-flops count as inputs and outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Testability {
    /// The share of the stuck-at faults on gate outputs that 16,384 random patterns detect.
    pub fault_coverage: f64,
    /// The mean share of the first 1,024 of them on which a gate's flip reaches an output.
    pub observability: f64,
    /// The outputs that have one value on all of them.
    pub constant_outputs: usize,
}

impl Testability {
    /// The evaluations of gates that `stats` allows, which suffice for some 30,000 gates.
    pub const USUAL_WORK: usize = 20_000_000;

    /// Simulates the regions in a random order. Once their first block has taken `most_work`
    /// evaluations of gates, those so far stand for all. The shares are NaN if there is no gate.
    pub fn of(circuit: &BooleanCircuit, most_work: usize, seed: Seed) -> Testability {
        vectorised(
            #[inline(always)]
            || Testability::simulate(circuit, most_work, seed),
        )
    }

    #[inline(always)]
    fn simulate(circuit: &BooleanCircuit, most_work: usize, seed: Seed) -> Testability {
        let (mut simulator, mut rng) = (FaultSimulator::new(circuit), seed.rng());
        let steps = 0..circuit.nodes.len();
        let is_gate = |&step: &usize| circuit.function(step).is_some();
        let mut stems: Vec<_> =
            steps.clone().filter(is_gate).filter(|&step| simulator.is_stem(step)).collect();
        stems.shuffle(&mut rng);
        let mut outputs: Vec<_> =
            steps.filter(|&step| circuit.is_output[step]).map(|step| (step, [false; 2])).collect();

        let (mut gates, mut observed, mut missed) = (0, 0, 0);
        for block in 0..PATTERNS / Block::PATTERNS {
            circuit.simulate(&mut simulator.values, &mut rng);
            outputs.retain_mut(|(step, [was_low, was_high])| {
                *was_low |= (!simulator.values[*step]).any();
                *was_high |= simulator.values[*step].any();
                !(*was_low && *was_high)
            });
            missed = 0;
            for stem in std::mem::take(&mut stems) {
                let left = simulator.test_region(stem, block == 0);
                missed += left;
                if left > 0 {
                    stems.push(stem);
                }
                if block == 0 {
                    gates += simulator.region.len();
                    observed += simulator.region.iter().map(|it| it.1.count()).sum::<usize>();
                    if simulator.work > most_work {
                        break;
                    }
                }
            }
            if stems.is_empty() && outputs.is_empty() {
                break;
            }
            stems.sort_unstable();
        }
        Testability {
            fault_coverage: 1.0 - missed as f64 / (2 * gates) as f64,
            observability: observed as f64 / (gates * Block::PATTERNS) as f64,
            constant_outputs: outputs.len(),
        }
    }
}

struct FaultSimulator<'a> {
    circuit: &'a BooleanCircuit,
    fan_out: CompressedRows,
    values: Vec<Block>,
    /// For each gate, whether being stuck at 0 has been detected, and being stuck at 1.
    detected: Vec<[bool; 2]>,
    /// The gates of the latest region, each with the patterns on which its flip is seen.
    region: Vec<(usize, Block)>,
    /// A bit for each step that is to be evaluated.
    due: Vec<u64>,
    /// The good values of the wires that a flip has changed.
    trail: Vec<(usize, Block)>,
    work: usize,
}

impl FaultSimulator<'_> {
    fn new(circuit: &BooleanCircuit) -> FaultSimulator<'_> {
        let count = circuit.nodes.len();
        FaultSimulator {
            circuit,
            fan_out: circuit.fan_in.reversed(),
            values: vec![Block::ZEROS; count],
            detected: vec![[false; 2]; count],
            region: Vec::new(),
            due: vec![0; count.div_ceil(64)],
            trail: Vec::new(),
            work: 0,
        }
    }

    fn is_stem(&self, step: usize) -> bool {
        self.circuit.is_output[step] || self.fan_out[step as u32].len() != 1
    }

    /// The patterns that set `gate` against a stuck value that is still undetected.
    #[inline(always)]
    fn activating(&self, gate: usize) -> Block {
        match self.detected[gate] {
            [true, true] => Block::ZEROS,
            [false, false] => Block::ONES,
            [stuck_low, _] => self.values[gate].inverted_if(stuck_low),
        }
    }

    /// Marks the faults that this block detects in the region of `stem`, and says how many are left.
    /// Unless `on_all_patterns`, it follows only the patterns that could detect another.
    #[inline(always)]
    fn test_region(&mut self, stem: usize, on_all_patterns: bool) -> usize {
        let mut region = std::mem::take(&mut self.region);
        region.clear();
        region.push((stem, Block::ONES));
        let (mut next, mut needed) = (0, Block::ZEROS.inverted_if(on_all_patterns));
        while let Some(&(gate, reaching)) = region.get(next) {
            needed = needed | reaching & self.activating(gate);
            let inputs = &self.circuit.fan_in[gate as u32];
            if let Some(function) = self.circuit.function(gate) {
                function.sensitivities(inputs, &self.values, reaching, |pin, reaching| {
                    let source = inputs[pin] as usize;
                    if !self.is_stem(source) && self.circuit.function(source).is_some() {
                        region.push((source, reaching));
                    }
                });
            }
            next += 1;
        }
        region.retain(|&(gate, _)| !self.circuit.is_auxiliary[gate]);
        let (visible, mut left) = (self.visible(stem, needed), 0);
        for (gate, seen) in &mut region {
            *seen = *seen & visible;
            let (value, [stuck_low, stuck_high]) = (self.values[*gate], &mut self.detected[*gate]);
            *stuck_low |= (*seen & value).any();
            *stuck_high |= (*seen & !value).any();
            left += usize::from(!*stuck_low) + usize::from(!*stuck_high);
        }
        self.work += region.len();
        self.region = region;
        left
    }

    /// Those of the `patterns` on which a flip of `stem` reaches an output.
    #[inline(always)]
    fn visible(&mut self, stem: usize, patterns: Block) -> Block {
        let (mut step, mut flips, mut seen, mut waiting) = (stem, patterns, Block::ZEROS, 0);
        loop {
            if self.circuit.is_output[step] {
                seen = seen | flips;
            } else if flips.any() {
                self.trail.push((step, self.values[step]));
                self.values[step] = self.values[step] ^ flips;
                for &sink in &self.fan_out[step as u32] {
                    let (word, bit) = (&mut self.due[sink as usize / 64], 1 << (sink % 64));
                    waiting += usize::from(*word & bit == 0);
                    *word |= bit;
                }
            }
            if waiting == 0 {
                break;
            }
            (step, waiting) = (self.take_due(step), waiting - 1);
            let inputs = &self.circuit.fan_in[step as u32];
            let Some(function) = self.circuit.function(step) else { unreachable!("it has inputs") };
            // A pattern that has been seen need not be followed any further.
            flips = (function.output(inputs, &self.values) ^ self.values[step]) & !seen;
            self.work += inputs.len().div_ceil(4);
        }
        for (step, good) in self.trail.drain(..) {
            self.values[step] = good;
        }
        seen
    }

    /// The first step that is due. None up to `after` is.
    #[inline(always)]
    fn take_due(&mut self, after: usize) -> usize {
        let mut word = after / 64;
        while self.due[word] == 0 {
            word += 1;
        }
        let bit = self.due[word].trailing_zeros() as usize;
        self.due[word] &= self.due[word] - 1;
        64 * word + bit
    }
}
