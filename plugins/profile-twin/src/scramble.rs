//! Scrambles the wires of a circuit that is not Boolean, while its measures are held.
//!
//! *Melting* raises the price of the old wires until few are left, and steers the other prices by
//! the errors. *Polishing* then sweeps one region at a time, and undoes what brings no gain.
//!
//! Annealing a random wiring does not get there: it freezes with many times the complexity.
//!
//! The constants are empirical, and the same for every circuit. They are judged on the ISCAS-85,
//! ISCAS-89 and ITC'99 circuits of `benches/twins.py`; those marked c6288 were set for that
//! multiplier, the hardest of them. An error of 1 is the most that still passes for alike.

use std::ops::Range;

use anyhow::Result;
use cosym_core::Rng;
use cosym_core::progress::Progress;
use rand::RngExt;

use crate::anneal::sweep;
use crate::controls::{Controls, capped};
use crate::measures::{Errors, Measures};
use crate::revive::revive;
use crate::wiring::Wiring;

/// How often a sweep offers each pin another source.
const WIRE_PASSES: usize = 3;

/// The rounds of melting.
const FEWEST_MELTS: usize = 4;
const MOST_MELTS: usize = 80;

/// The rounds where no price drives the old wires out.
const DRIFTS: usize = 12;

/// Melting gives up if, at the highest price, a share of old wires above [`RIGID`] falls by less than
/// [`RIGID_FALL`] in a round. The wires of a hub, for one, have nowhere else to go.
const RIGID: f64 = 0.35;
const RIGID_FALL: f64 = 0.002;

/// Polishing ends when no error is above [`GOOD_ERROR`], or above [`PASSABLE_ERROR`] once more than
/// [`PATIENCE`] polishes in a row have each taken less than [`LEAST_GAIN`] off the total.
const GOOD_ERROR: f64 = 0.6;
const PASSABLE_ERROR: f64 = 0.9;
const PATIENCE: usize = 10;
const LEAST_GAIN: f64 = 0.01;

/// The most polishes, and the most when multiplied by the number of nodes. With fewer, half of the
/// twins of c6288 ran out of turns.
const MOST_POLISHES: usize = 2500;
const MOST_POLISHES_TIMES_NODES: usize = 6_000_000;

/// How often the circuit is halved to give the region that is polished. A twin that is too hard gains
/// next to nothing from the largest regions and the least (c6288).
const HALVINGS: Range<i32> = 0..6;
const HALVINGS_WHEN_TOO_HARD: Range<i32> = 2..5;

/// The logarithm of a polish's coldness is drawn from this range, and rises with the error in
/// complexity.
const LOG_COLDNESSES: Range<f64> = -1.5..0.5;
const COOLING_GAIN: f64 = 0.3;

/// A polish of a greater share of the nodes outdates the landmarks.
const SHARE_TO_SURVEY: f64 = 0.1;

/// A polish of at least this share of the nodes tells enough to steer by.
const SHARE_TO_STEER: f64 = 0.5;

/// How often a tile is swept again while its share of dead gates is this far above the original's.
const FRESH_STARTS: usize = 4;
const SPARE_DEAD: f64 = 0.015;
const FRESH_START_COLDNESS: f64 = 0.5;

/// By how much polishing may raise the share of old wires.
const KEPT_SLACK: f64 = 0.025;

pub(crate) struct Scramble<'a> {
    pub wiring: Wiring<'a>,
    pub controls: Controls,
    wanted: &'a Measures,
    rng: Rng,
}

impl<'a> Scramble<'a> {
    pub fn new(mut wiring: Wiring<'a>, controls: Controls, wanted: &'a Measures, rng: Rng) -> Self {
        wiring.prices = controls.prices(wiring.levels.len(), 1.0);
        let mut scramble = Scramble { wiring, controls, wanted, rng };
        scramble.survey();
        scramble
    }

    /// With other landmarks each time, or only the paths from those would be kept long.
    fn survey(&mut self) {
        self.wiring.landmarks = self.wiring.survey(self.rng.random()).into();
    }

    /// Sweeps a random region that holds `share` of the nodes.
    pub fn sweep(&mut self, share: f64, coldness: f64) {
        let count = self.wiring.levels.len();
        let size = (share * count as f64).ceil() as usize;
        let first = self.rng.random_range(0..count + size).saturating_sub(size).min(count - size);
        self.wiring.prices = self.controls.prices(count, coldness);
        sweep(&mut self.wiring, first..first + size, WIRE_PASSES, &mut self.rng);
    }

    /// Gives the share of the gates that is still dead.
    fn revive(&mut self) -> f64 {
        revive(&mut self.wiring, self.wanted.dead_share, &mut self.rng)
    }

    /// Where no small exchange revives a gate, another wiring may do without it.
    pub fn revive_persistently(&mut self) {
        let mut dead_share = self.revive();
        for _ in 0..FRESH_STARTS {
            if dead_share > self.wanted.dead_share + SPARE_DEAD {
                self.sweep(1.0, FRESH_START_COLDNESS);
                dead_share = self.revive();
            }
        }
    }

    /// Melts until at most the share `kept` of the old wires is left, if that can be done.
    pub fn melt(&mut self, kept: f64) -> Result<()> {
        let fewest = if self.controls.is_drifting() { DRIFTS } else { FEWEST_MELTS };
        let (progress, mut shown) = (Progress::start("rewiring", 100), 0);
        let mut least_left = f64::INFINITY;
        for melt in 0..MOST_MELTS {
            let left = self.wiring.kept();
            let is_stuck = left > least_left.max(RIGID) - RIGID_FALL;
            let is_rigid = is_stuck && self.controls.is_exhausted();
            least_left = least_left.min(left);
            if melt >= fewest && left <= kept || is_rigid {
                break;
            }
            let done = (melt as f64 / fewest as f64).min((1.0 - left) / (1.0 - kept));
            let percent = shown.max((100.0 * done) as usize);
            progress.advance(percent - std::mem::replace(&mut shown, percent));
            self.sweep(1.0, 1.0);
            self.sweep(1.0, 1.0);
            self.survey();
            let errors = self.wanted.errors_of(&self.wiring, f64::INFINITY)?;
            self.controls.steer(&errors, self.wiring.kept() - kept);
        }
        Ok(())
    }

    /// The errors once dead gates are revived. If their total is above `bound`, some may be left at 0.
    fn revived_errors(&mut self, bound: f64) -> Result<Errors> {
        let errors = self.wanted.errors_of(&self.wiring, bound)?;
        if errors.total() > bound {
            return Ok(errors);
        }
        let sources = self.wiring.sources.clone();
        let dead_share = self.wanted.dead_error(self.revive());
        match self.wiring.sources == sources {
            true => Ok(Errors { dead_share, ..errors }),
            false => Ok(Errors { dead_share, ..self.wanted.errors_of(&self.wiring, bound)? }),
        }
    }

    /// Leaves as many gates alive as the original has, with about the share `kept` of old wires.
    pub fn polish(&mut self, kept: f64) -> Result<()> {
        let mut errors = self.revived_errors(f64::INFINITY)?;
        let (most_kept, mut failures) = (self.wiring.kept().max(kept) + KEPT_SLACK, 0);
        let most_polishes = MOST_POLISHES.min(MOST_POLISHES_TIMES_NODES / self.wiring.levels.len());
        let progress = Progress::start("polishing", most_polishes);
        for _ in 0..most_polishes {
            progress.advance(1);
            let (total, largest) = (errors.total(), errors.largest());
            if largest <= GOOD_ERROR || largest <= PASSABLE_ERROR && failures > PATIENCE {
                break;
            }
            let before = self.wiring.clone();
            let halvings =
                if errors.complexity > PASSABLE_ERROR { HALVINGS_WHEN_TOO_HARD } else { HALVINGS };
            let share = 0.5_f64.powi(self.rng.random_range(halvings));
            let log_coldness =
                COOLING_GAIN * capped(errors.complexity) + self.rng.random_range(LOG_COLDNESSES);
            self.sweep(share, log_coldness.exp());
            if self.wiring.kept() <= most_kept
                && let after = self.revived_errors(total)?
                && after.total() <= total
            {
                errors = after;
                if share > SHARE_TO_SURVEY {
                    self.survey();
                }
            } else {
                self.wiring = before;
            }
            failures = if errors.total() < total - LEAST_GAIN { 0 } else { failures + 1 };
            // Melting may have ended before the prices were loose enough.
            if errors.complexity < -GOOD_ERROR && share >= SHARE_TO_STEER {
                self.controls.steer(&errors, self.wiring.kept() - kept);
            }
        }
        Ok(())
    }
}
