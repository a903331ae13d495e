//! The values of a twin's wires, and the patterns on which each is observed, kept up to date around
//! a move.
//!
//! A pin is observed where its gate is and the other pins do not block it; a gate, where any pin
//! that it drives is. That overlooks branches that cancel each other, but takes only one pass.

use cosym_core::Rng;
use cosym_core::system::Node;
use cosym_logic::{GateFunction, vectorised};

use super::Weights;
use super::duplicates::Duplicates;
use super::patterns::{Patterns, RANDOM, count};
use super::rarity::Rarities;
use super::score::Scorer;
use crate::wiring::Wiring;

/// The nodes that are due, by level. Each has a *reach*: through how many more gates of several
/// inputs a change is followed from it.
struct LevelQueue {
    levels: Vec<Vec<u32>>,
    /// For each node, 1 more than its reach, or 0 if it is not due.
    reaches: Vec<u8>,
    count: usize,
    /// No node is due outside these levels.
    lowest: usize,
    highest: usize,
}

impl LevelQueue {
    fn new(wiring: &Wiring<'_>) -> LevelQueue {
        let depth = wiring.levels.iter().copied().max().unwrap_or(0) as usize;
        let (levels, reaches) = (vec![Vec::new(); depth + 1], vec![0; wiring.levels.len()]);
        LevelQueue { levels, reaches, count: 0, lowest: 0, highest: 0 }
    }

    #[inline(always)]
    fn push(&mut self, wiring: &Wiring<'_>, node: u32, reach: u8) {
        let known = &mut self.reaches[node as usize];
        if *known == 0 {
            let level = wiring.levels[node as usize] as usize;
            self.levels[level].push(node);
            (self.lowest, self.highest) = match self.count {
                0 => (level, level),
                _ => (self.lowest.min(level), self.highest.max(level)),
            };
            self.count += 1;
        }
        *known = (*known).max(reach + 1);
    }

    #[inline(always)]
    fn pop<const LOWEST: bool>(&mut self) -> Option<(u32, u8)> {
        self.count = self.count.checked_sub(1)?;
        loop {
            match self.levels[if LOWEST { self.lowest } else { self.highest }].pop() {
                Some(node) => return Some((node, std::mem::take(&mut self.reaches[node as usize]) - 1)),
                None if LOWEST => self.lowest += 1,
                None => self.highest -= 1,
            }
        }
    }
}

pub(super) struct Simulation {
    functions: Vec<Option<GateFunction>>,
    scorer: Scorer,
    /// The values of each node, then where each node is observed, and then where each pin is.
    rows: Vec<Patterns>,
    scores: Vec<f32>,
    /// For each gate, how many gates are observed through it for each pattern on which a pin that it
    /// drives is, as of the latest run. It stands in for what lies beyond the reach of a move.
    upstream: Vec<f32>,
    is_output: Vec<bool>,
    duplicates: Duplicates,
    rarities: Rarities,
    forward: LevelQueue,
    backward: LevelQueue,
    /// What has been replaced since the last commit.
    old_rows: Vec<(usize, Patterns)>,
    old_scores: Vec<(u32, f32)>,
    sensitive: Vec<Patterns>,
    flipped: Vec<(u32, Patterns)>,
    pub exact_from: u8,
    pub stem_gates: usize,
    /// The pins that have been evaluated so far.
    pub work: usize,
}

impl Simulation {
    /// Every component of `wiring` must have a [`GateFunction`]. Nothing is simulated yet.
    pub fn new(wiring: &Wiring<'_>, weights: Weights, rng: &mut Rng) -> Simulation {
        let nodes = wiring.kinds.len();
        let mut rows = vec![Patterns::ONES; 3 * nodes + wiring.sources.len()];
        rows[..nodes].fill_with(|| Patterns::random(rng));
        rows[2 * nodes..3 * nodes].fill(Patterns::ZEROS);
        let mut is_output = vec![false; nodes];
        wiring.start.outputs.iter().for_each(|&node| is_output[node as usize] = true);
        Simulation {
            functions: GateFunction::of_library(&wiring.start.library),
            scorer: Scorer::new(weights),
            rows,
            scores: vec![0.0; nodes],
            upstream: vec![0.0; nodes],
            is_output,
            rarities: Rarities::new(wiring),
            duplicates: Duplicates::new(wiring),
            forward: LevelQueue::new(wiring),
            backward: LevelQueue::new(wiring),
            old_rows: Vec::new(),
            old_scores: Vec::new(),
            sensitive: Vec::new(),
            work: 0, flipped: Vec::new(), exact_from: 0, stem_gates: super::knob("SG", 12.0) as usize,
        }
    }

    /// They count from the next run on.
    pub fn weights(&mut self) -> &mut Weights {
        &mut self.scorer.weights
    }

    pub fn values(&self, node: u32) -> Patterns {
        self.rows[node as usize]
    }

    /// A change counts from the next run on.
    pub fn values_mut(&mut self, source: usize) -> &mut Patterns {
        &mut self.rows[source]
    }

    pub fn observed(&self, gate: u32) -> Patterns {
        self.rows[self.scores.len() + gate as usize]
    }

    pub fn pin_observed(&self, pin: usize) -> Patterns {
        self.rows[3 * self.scores.len() + pin]
    }

    /// Simulates the whole circuit.
    pub fn run(&mut self, wiring: &Wiring<'_>) {
        vectorised(#[inline(always)] || self.run_all(wiring));
    }

    #[inline(always)]
    fn run_all(&mut self, wiring: &Wiring<'_>) {
        for &node in &wiring.by_level {
            self.evaluate(wiring, node, true);
            self.commit();
        }
        for &node in wiring.by_level.iter().rev() {
            self.trace(wiring, node, None);
            self.commit();
        }
        let look = super::knob("LOOK", 1.0) as f32;
        for &gate in wiring.by_level.iter().filter(|&&node| wiring.levels[node as usize] > 0) {
            let seen = |pin: usize| count(&self.pin_observed(pin), RANDOM) as f32;
            let own = count(&self.observed(gate), RANDOM) as f32;
            let before: f32 = wiring.pins(gate).map(|pin| seen(pin) * self.upstream[wiring.sources[pin] as usize]).sum();
            let branches: f32 = wiring.driven(gate).iter().map(|&pin| seen(pin as usize)).sum();
            let is_output = self.is_output[gate as usize];
            self.upstream[gate as usize] = if is_output { 0.0 } else { (look * (own + 1.0) + before) / (branches.max(own) + 1.0) };
        }
    }

    /// Follows a move that has changed the kinds or inputs of the `nodes`, and what the `sources`
    /// drive, through up to `reach` gates. Gives the gain in score there.
    pub fn follow(&mut self, wiring: &Wiring<'_>, nodes: &[u32], sources: &[u32], reach: u8) -> f32 {
        nodes.iter().for_each(|&node| self.forward.push(wiring, node, reach));
        sources.iter().for_each(|&source| self.backward.push(wiring, source, reach));
        vectorised(#[inline(always)] || self.propagate(wiring))
    }

    #[inline(always)]
    fn propagate(&mut self, wiring: &Wiring<'_>) -> f32 {
        let mut gain = 0.0;
        while let Some((node, reach)) = self.forward.pop::<true>() {
            let (has_changed, gained) = self.evaluate(wiring, node, false);
            gain += gained;
            self.backward.push(wiring, node, reach);
            if has_changed {
                for &pin in wiring.driven(node) {
                    let sink = wiring.owners[pin as usize];
                    if let Some(left) = reach.checked_sub((wiring.pins(sink).len() > 1).into()) {
                        self.forward.push(wiring, sink, left);
                    }
                }
            }
        }
        while let Some((node, reach)) = self.backward.pop::<false>() {
            gain += self.trace(wiring, node, Some(reach));
        }
        gain
    }

    pub fn commit(&mut self) {
        self.old_rows.clear();
        self.old_scores.clear();
        self.duplicates.commit();
        self.rarities.commit();
    }

    /// Returns to the last commit. No row or score is replaced twice by one call of `follow`.
    pub fn undo(&mut self) {
        vectorised(#[inline(always)] || for (row, old) in &self.old_rows { self.rows[*row] = *old; });
        self.old_scores.iter().for_each(|&(node, old)| self.scores[node as usize] = old);
        self.duplicates.undo();
        self.rarities.undo();
        self.commit();
    }

    /// Says whether that is a change.
    #[inline(always)]
    fn set(&mut self, row: usize, new: Patterns) -> bool {
        let has_changed = self.rows[row] != new;
        if has_changed {
            self.old_rows.push((row, std::mem::replace(&mut self.rows[row], new)));
        }
        has_changed
    }

    #[inline(always)]
    fn function<'a>(functions: &'a [Option<GateFunction>], kind: Node) -> Option<&'a GateFunction> {
        let Node::Component(kind) = kind else { return None };
        functions[usize::from(kind)].as_ref()
    }

    /// Brings the values of `node` up to date. Gives whether they have changed, and the gain in
    /// duplicates.
    #[inline(always)]
    fn evaluate(&mut self, wiring: &Wiring<'_>, node: u32, is_new: bool) -> (bool, f32) {
        let (kind, inputs) = (wiring.kinds[node as usize], wiring.inputs(node));
        self.work += inputs.len();
        let has_changed = match Self::function(&self.functions, kind) {
            Some(function) => self.set(node as usize, function.output(inputs, &self.rows)),
            None => false,
        };
        let mut has_changed = has_changed;
        if let Some(function) = Self::function(&self.functions, kind) && self.scorer.weights.resistance > 0.0 {
            has_changed |= self.rarities.set_values(wiring, node, function, &self.rows[node as usize]);
        }
        let weight = self.scorer.weights.duplicate;
        if weight == 0.0 {
            return (has_changed, 0.0);
        }
        if has_changed || is_new {
            self.duplicates.set_values(node, &self.rows[node as usize]);
        }
        match Self::function(&self.functions, kind) {
            Some(it) if inputs.len() > 1 => (has_changed, weight * self.duplicates.file(wiring, node, it) as f32),
            _ => (has_changed, 0.0),
        }
    }

    /// Works out where `node` and its pins are observed, and gives the gain in its score. With a
    /// `reach`, the sources of the pins that have changed are due.
    #[inline(always)]
    fn trace(&mut self, wiring: &Wiring<'_>, node: u32, reach: Option<u8>) -> f32 {
        let mut beyond = 0.0;
        let score = match wiring.kinds[node as usize] {
            Node::Input => return 0.0,
            Node::FlipFlop => self.scorer.flip_flop(&self.rows[wiring.inputs(node)[0] as usize]),
            Node::Component(_) => self.trace_gate(wiring, node, reach, &mut beyond),
        };
        let old = std::mem::replace(&mut self.scores[node as usize], score);
        self.old_scores.push((node, old));
        score - old + self.scorer.weights.observability * beyond / (64 * RANDOM.len()) as f32
    }

    /// On which of the `patterns` a flip of `stem` is observed. The flip is simulated through the
    /// first few gates, where most branches that cancel each other meet.
    #[inline(always)]
    fn flip_is_seen(&mut self, wiring: &Wiring<'_>, stem: u32, patterns: Patterns) -> Patterns {
        let (mut node, mut flips, mut seen, mut budget) = (stem, patterns, Patterns::ZEROS, self.stem_gates);
        loop {
            let driven = wiring.driven(node);
            let is_last = node != stem && self.forward.count == 0;
            if is_last || driven.len() > budget || self.is_output[node as usize] {
                seen = seen | flips & if node == stem { Patterns::ONES } else { self.observed(node) };
            } else if flips.any() {
                budget -= if wiring.pins(node).len() > 1 || node == stem { driven.len() } else { driven.len().saturating_sub(1) };
                self.flipped.push((node, self.rows[node as usize]));
                self.rows[node as usize] = self.rows[node as usize] ^ flips;
                for &pin in driven {
                    match wiring.owners[pin as usize] {
                        sink if wiring.levels[sink as usize] == 0 => seen = seen | flips,
                        sink => self.forward.push(wiring, sink, 0),
                    }
                }
            }
            let Some((next, _)) = self.forward.pop::<true>() else { break };
            let Some(function) = Self::function(&self.functions, wiring.kinds[next as usize]) else { unreachable!("it has a level") };
            (node, flips) = (next, function.output(wiring.inputs(next), &self.rows) ^ self.rows[next as usize]);
            self.work += 1;
        }
        for (node, values) in self.flipped.drain(..) {
            self.rows[node as usize] = values;
        }
        seen
    }

    #[inline(always)]
    fn trace_gate(&mut self, wiring: &Wiring<'_>, gate: u32, reach: Option<u8>, beyond: &mut f32) -> f32 {
        let (nodes, is_output) = (self.scores.len(), self.is_output[gate as usize]);
        let (inputs, driven) = (wiring.inputs(gate), wiring.driven(gate));
        let mut observed = Patterns::ZEROS.inverted_if(is_output);
        for &pin in driven {
            observed = observed | self.pin_observed(pin as usize);
        }
        self.work += 2 * inputs.len() + driven.len() / 4;
        if (2..=self.stem_gates).contains(&driven.len()) && !is_output {
            let row = 2 * nodes + gate as usize;
            if reach.is_none_or(|reach| reach >= self.exact_from || self.exact_from < u8::MAX && self.rows[row].any()) {
                let cancelled = observed & !self.flip_is_seen(wiring, gate, observed);
                self.set(row, cancelled);
            }
            observed = observed & !self.rows[row];
        }
        self.set(nodes + gate as usize, observed);
        let mut score = self.scorer.gate(&self.rows[gate as usize], &observed, is_output);

        let resists = self.scorer.weights.resistance > 0.0;
        if resists {
            self.rarities.set_observed(wiring, gate, &observed);
            for value in [false, true] {
                let detecting = observed & self.rows[gate as usize].inverted_if(!value);
                score += self.scorer.resistance(&detecting, self.rarities.of_fault(gate, value));
            }
        }
        let mut sensitive = std::mem::take(&mut self.sensitive);
        sensitive.clear();
        if let Some(function) = Self::function(&self.functions, wiring.kinds[gate as usize]) {
            function.sensitivities(inputs, &self.rows, observed, #[inline(always)] |_, pin| sensitive.push(pin));
        }
        for ((pin, &source), observed) in wiring.pins(gate).zip(inputs).zip(&sensitive) {
            // The faults of a lone pin are those of the pins that its gate drives.
            if inputs.len() > 1 {
                score += self.scorer.pin(self.rows[source as usize], *observed);
            }
            let is_rarer = match Self::function(&self.functions, wiring.kinds[gate as usize]) {
                Some(function) if resists => self.rarities.set_pin_observed(wiring, pin, function, observed),
                _ => false,
            };
            let has_changed = self.set(3 * nodes + pin, *observed);
            if (has_changed || is_rarer)
                && wiring.levels[source as usize] > 0
                && let Some(reach) = reach
            {
                if let Some(left) = reach.checked_sub((wiring.pins(source).len() > 1).into()) {
                    self.backward.push(wiring, source, left);
                } else if let Some((_, old)) = self.old_rows.last()
                    && has_changed
                    && self.backward.reaches[source as usize] == 0
                {
                    let more = count(observed, RANDOM) as f32 - count(old, RANDOM) as f32;
                    *beyond += more * self.upstream[source as usize];
                }
            }
        }
        self.sensitive = sensitive;
        score
    }
}
