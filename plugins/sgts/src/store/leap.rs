//! The arithmetic of one leap: which reactions may take part, how long it may be, and how often each fires.
//!
//! The split into critical reactions and others is that of Cao, Gillespie and Petzold (2005). The length
//! bounds the flows into and out of each number, not their difference: near a balance the difference is
//! small, and a leap that is chosen by it outlasts the fluctuations and inflates them.

use std::ops::Range;

use cosym_core::Rng;
use rand::RngExt;
use rand_distr::Poisson;

/// In one leap, what flows into or out of a number is expected to be at most this share of its room.
const TOLERANCE: f64 = 0.03;

/// A reaction is critical, and fires only one at a time, if it has room for fewer firings than this.
const FEW_FIRINGS: f64 = 1.0 / TOLERANCE;

#[derive(Clone, Debug)]
pub struct Reaction {
    /// At the start of the leap.
    pub rate: f64,
    pub is_critical: bool,
    changes: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Leap {
    pub reactions: Vec<Reaction>,
    /// For each number, how far it is from zero, or from a value at which the model behaves otherwise.
    pub room: Vec<f64>,
    /// A number, and what a firing adds to it.
    changes: Vec<(u32, f64)>,
    /// For each number, the rates at which it falls and rises.
    flows: Vec<[f64; 2]>,
}

/// The longest leap, and the summed rates of the reactions that leap and of those that are critical.
pub struct Pace {
    pub length: f64,
    pub leaping: f64,
    pub critical: f64,
}

impl Leap {
    pub fn clear(&mut self) {
        self.reactions.clear();
        self.room.clear();
        self.changes.clear();
    }

    pub fn add(&mut self, rate: f64, changes: impl IntoIterator<Item = (u32, f64)>) {
        let first = self.changes.len();
        self.changes.extend(changes.into_iter().filter(|&(_, step)| step != 0.0));
        let changes = first..self.changes.len();
        self.reactions.push(Reaction { rate, is_critical: false, changes });
    }

    /// Marks the critical reactions, once all are added and all rooms are known.
    pub fn pace(&mut self) -> Pace {
        let (mut leaping, mut critical) = (0.0, 0.0);
        self.flows.clear();
        self.flows.resize(self.room.len(), [0.0; 2]);
        for reaction in &mut self.reactions {
            let changes = &self.changes[reaction.changes.clone()];
            let is_tight =
                |&(at, step): &(u32, f64)| self.room[at as usize] < FEW_FIRINGS * step.abs();
            reaction.is_critical = changes.iter().any(is_tight);
            if reaction.is_critical {
                critical += reaction.rate;
                continue;
            }
            leaping += reaction.rate;
            for &(at, step) in changes {
                self.flows[at as usize][usize::from(step > 0.0)] += reaction.rate * step.abs();
            }
        }
        let lasting =
            self.room.iter().zip(&self.flows).map(|(room, [out, into])| room / out.max(*into));
        Pace { length: TOLERANCE * lasting.fold(f64::INFINITY, f64::min), leaping, critical }
    }

    /// Draws how often a reaction fires. All firings of a leap together never use up more than the room
    /// there was, so no number turns negative. The odds that this cuts a draw short are below 10^-30.
    pub fn firings(&mut self, reaction: usize, mean: f64, rng: &mut Rng) -> f64 {
        let Ok(poisson) = Poisson::new(mean) else { return 0.0 };
        let changes = &self.changes[self.reactions[reaction].changes.clone()];
        let fitting = changes.iter().map(|&(at, step)| self.room[at as usize] / step.abs());
        let firings = fitting.fold(rng.sample(poisson), f64::min).floor().max(0.0);
        for &(at, step) in changes {
            self.room[at as usize] -= firings * step.abs();
        }
        firings
    }
}
