//! Scrambles the wires of a circuit while its measures are held.
//!
//! *Melting* raises the price of the old wires until few are left, and steers the other prices by
//! the errors. *Polishing* then sweeps one region at a time, and undoes what brings no gain.
//!
//! Annealing a random wiring does not get there: it freezes with many times the complexity.

use anyhow::Result;
use cosym_core::Rng;
use cosym_core::progress::Progress;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::anneal::sweep;
use crate::board::{Board, DEPTHS, Prices};
use crate::measures::{Errors, Measures};
use crate::revive::revive;

/// The price of a second wire between the same two nodes: in effect, a ban.
const REPEAT_PRICE: f32 = 1e4;

/// What a net pays to enter one of the smallest blocks, and one of the largest. The small ones are
/// cheap, as that is where wires can change at little harm.
const TOLLS: [f64; 2] = [1.0, 11.0];

/// The fewest rounds of melting, and the most.
const MELTS: [usize; 2] = [4, 80];

/// The rounds where no price drives the old wires out.
const DRIFTS: usize = 12;

/// Melting gives up if, at the highest price, a share of old wires above [`RIGID`] falls by less than
/// [`RIGID_FALL`] in a round. The wires of a hub, for one, have nowhere else to go.
const HIGHEST_KEPT_PRICE: f64 = 100.0;
const RIGID: f64 = 0.35;
const RIGID_FALL: f64 = 0.002;

/// Polishing ends when no error is above the first, or above the second once [`PATIENCE`] runs out.
const GOOD_ENOUGH: [f64; 2] = [0.6, 0.9];
const PATIENCE: usize = 10;

/// The most polishes, and the most when multiplied by the number of nodes.
const POLISHES: [usize; 2] = [2500, 6_000_000];

/// By how much polishing may raise the share of old wires.
const KEPT_SLACK: f64 = 0.025;

/// What steering changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Controls {
    /// Multiplies the [`TOLLS`], which hold complexity down.
    tightness: f64,
    /// The price of shortening paths.
    shortcut: f64,
    triangle: f64,
    kept: f64,
}

impl Controls {
    /// Triangles are easier to keep than to make, so they are prized from the start.
    pub fn first(wanted: &Measures) -> Controls {
        let triangle = 1.0 - 10.0 * wanted.clustering;
        Controls { tightness: 1.0, shortcut: 3.0, triangle, kept: 3.0 }
    }

    /// The same, but with old wires as good as any.
    pub fn drifting(self) -> Controls {
        Controls { kept: 0.0, ..self }
    }

    fn prices(&self, nodes: usize, coldness: f64) -> Prices {
        let depths = nodes.max(8).ilog2() as usize - 1;
        let toll =
            |depth: usize| TOLLS[1] + (TOLLS[0] - TOLLS[1]) * depth as f64 / (depths - 1) as f64;
        let net = |depth: usize| coldness * self.tightness * (depth..depths).map(toll).sum::<f64>();
        let unit = self.tightness.max(0.5);
        Prices {
            pin: std::array::from_fn(
                |d| if d == DEPTHS - 1 { REPEAT_PRICE } else { net(d) as f32 },
            ),
            shortcut: (unit * self.shortcut) as f32,
            triangle: (unit * self.triangle) as f32,
            kept: (unit * self.kept) as f32,
        }
    }

    /// Long wires are easy to make and hard to be rid of, so it loosens slowly and tightens fast.
    fn steer(&mut self, errors: &Errors, excess_kept: f64) {
        let [complexity, path, clustering] =
            [errors.complexity, errors.mean_path, errors.clustering].map(|e| e.clamp(-2.0, 2.0));
        let pull = complexity.max(-path - 1.5);
        self.tightness =
            (self.tightness * (1.0 + pull * if pull > 0.0 { 0.15 } else { 0.05 })).clamp(0.15, 3.0);
        self.shortcut = (self.shortcut - 2.0 * path).clamp(0.0, 40.0);
        self.triangle = (self.triangle + 2.0 * clustering).clamp(-30.0, 5.0);
        // Wires that are forced out in haste leave a circuit harder.
        let haste = if complexity > 1.0 { 0.4 } else { 1.5 };
        self.kept = (self.kept * (1.0 + haste * (excess_kept + 0.03).clamp(-0.2, 0.2)))
            .min(HIGHEST_KEPT_PRICE);
    }
}

pub(crate) struct Scramble<'a> {
    pub board: Board<'a>,
    pub controls: Controls,
    wanted: &'a Measures,
    rng: Rng,
}

impl<'a> Scramble<'a> {
    pub fn new(mut board: Board<'a>, controls: Controls, wanted: &'a Measures, rng: Rng) -> Self {
        board.prices = controls.prices(board.levels.len(), 1.0);
        let mut scramble = Scramble { board, controls, wanted, rng };
        scramble.survey();
        scramble
    }

    /// With other landmarks each time, or only the paths from those would be kept long.
    fn survey(&mut self) {
        self.board.landmarks = self.board.survey(self.rng.random()).into();
    }

    /// Sweeps a random region that holds `share` of the nodes.
    pub fn sweep(&mut self, share: f64, coldness: f64) {
        let count = self.board.levels.len();
        let size = (share * count as f64).ceil() as usize;
        let first = self.rng.random_range(0..count + size).saturating_sub(size).min(count - size);
        self.board.prices = self.controls.prices(count, coldness);
        sweep(&mut self.board, first..first + size, &mut self.rng);
    }

    /// Gives the share of the gates that is still dead.
    pub fn revive(&mut self) -> f64 {
        revive(&mut self.board, self.wanted.dead_share, &mut self.rng)
    }

    /// Melts until at most the share `kept` of the old wires is left, if that can be done.
    pub fn melt(&mut self, kept: f64) -> Result<()> {
        let fewest = if self.controls.kept == 0.0 { DRIFTS } else { MELTS[0] };
        let (progress, mut shown) = (Progress::start("rewiring", 100), 0);
        let mut least_left = f64::INFINITY;
        for melt in 0..MELTS[1] {
            let left = self.board.kept();
            let is_stuck = left > least_left.max(RIGID) - RIGID_FALL;
            let is_rigid = is_stuck && self.controls.kept == HIGHEST_KEPT_PRICE;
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
            let errors = self.wanted.errors_of(&self.board, f64::INFINITY)?;
            self.controls.steer(&errors, self.board.kept() - kept);
        }
        Ok(())
    }

    /// The errors once dead gates are revived. If their total is above `bound`, some may be left at 0.
    fn revived_errors(&mut self, bound: f64) -> Result<Errors> {
        let errors = self.wanted.errors_of(&self.board, bound)?;
        if errors.total() > bound {
            return Ok(errors);
        }
        let sources = self.board.sources.clone();
        let dead_share = self.wanted.dead_error(self.revive());
        match self.board.sources == sources {
            true => Ok(Errors { dead_share, ..errors }),
            false => Ok(Errors { dead_share, ..self.wanted.errors_of(&self.board, bound)? }),
        }
    }

    /// Leaves as many gates alive as the original has, with about the share `kept` of old wires.
    pub fn polish(&mut self, kept: f64) -> Result<()> {
        let mut errors = self.revived_errors(f64::INFINITY)?;
        let (most_kept, mut failures) = (self.board.kept().max(kept) + KEPT_SLACK, 0);
        let most_polishes = POLISHES[0].min(POLISHES[1] / self.board.levels.len());
        let progress = Progress::start("polishing", most_polishes);
        for _ in 0..most_polishes {
            progress.advance(1);
            let (total, largest) = (errors.total(), errors.largest());
            if largest <= GOOD_ENOUGH[0] || largest <= GOOD_ENOUGH[1] && failures > PATIENCE {
                break;
            }
            let before = self.board.clone();
            // A twin that is too hard gains next to nothing from the largest regions and the least.
            let halvings = if errors.complexity > GOOD_ENOUGH[1] { 2..5 } else { 0..6 };
            let share = 0.5_f64.powi(self.rng.random_range(halvings));
            let lean = 0.3 * errors.complexity.clamp(-2.0, 2.0) + self.rng.random_range(-1.5..0.5);
            self.sweep(share, lean.exp());
            let after = (self.board.kept() <= most_kept).then(|| self.revived_errors(total));
            let after = after.transpose()?.filter(|after| after.total() <= total);
            failures =
                if after.is_some_and(|it| it.total() < total - 0.01) { 0 } else { failures + 1 };
            match after {
                Some(after) => errors = after,
                None => self.board = before,
            }
            if after.is_some() && share > 0.1 {
                self.survey();
            }
            // Melting may have ended before the prices were loose enough.
            if errors.complexity < -GOOD_ENOUGH[0] && share >= 0.5 {
                self.controls.steer(&errors, self.board.kept() - kept);
            }
        }
        Ok(())
    }
}
