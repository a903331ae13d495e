//! Leads a Boolean circuit away from its wires, in rounds, while its logic and structure are held.
//!
//! Logic is far easier to keep than to find again. So the twin starts as the circuit itself, and the
//! share of its old wires falls from round to round, by the exchanges that do the least harm. After
//! each round it is measured, and the errors steer the weights of its logic and the prices of its
//! wires. The last rounds only mend, and the best state of any round is kept.
//!
//! The constants here and in [`crate::logic`] are empirical, and the same for every circuit.
//! `docs/twins.md` says on which they were chosen.

mod effort;
mod prices;

use anyhow::{Context, Result};
use cosym_core::progress::Progress;
use cosym_core::{Rng, Seed};
use cosym_logic::BooleanCircuit;
use rand::RngExt;

use crate::anneal::sweep;
use crate::controls::Controls;
use crate::logic::{Bags, LogicErrors, LogicMeasures, LogicSearch, Round, Weights};
use crate::measures::{Errors, Measures};
use crate::timing::Timing;
use crate::wiring::Wiring;
pub(crate) use effort::Effort;
use prices::TuningPrices;

/// A twin is finished when no error is above the first, and needs no spare rounds below the second.
const GOOD_ERROR: f64 = 0.55;
const PASSABLE_ERROR: f64 = 0.9;

/// Paths that have been cut short seldom grow again, so a round that takes them below this is undone.
const LOWEST_PATH_ERROR: f64 = -0.87;
const PATH_NOISE: f64 = 0.02;

/// One move can expose or hide a whole cone of logic. So a round that adds this much to the error in
/// coverage is undone too, up to so many times in a row.
const SETBACK: f64 = 1.5;
const MOST_SETBACKS: usize = 2;

/// Above this error in the faults without a test, a strained search pauses on its way.
const OVERTAXED_ERROR: f64 = 1.5;

/// A twin may end with so much more than the aimed share of old wires.
const KEPT_SLACK: f64 = 0.012;

/// The errors of structure count so many times more than those of logic.
const STRUCTURE_WEIGHT: f64 = 6.0;

/// Of the faults that have no test at the start, this share is excused in the twin, up to a share of
/// all faults. The rest may only be too hard for the search.
const EXCUSED_SHARE: f64 = 0.5;
const MOST_EXCUSED: f64 = 0.03;

/// What is aimed at.
#[derive(Clone, Copy)]
pub(crate) struct Aims<'a> {
    /// None for a twin of another size.
    pub structure: Option<&'a Measures>,
    pub logic: &'a LogicMeasures,
    /// The share of the old wires that may stay.
    pub kept: f64,
}

/// A wiring, with what has been measured of it.
#[derive(Clone)]
struct State<'a> {
    wiring: Wiring<'a>,
    errors: Errors,
    logic_errors: LogicErrors,
    /// The share of old wires beyond the aim and its slack.
    excess_kept: f64,
    /// The order in which min-fill eliminates its nodes.
    order: Option<Vec<u32>>,
}

impl State<'_> {
    /// The less the better. No gain makes up for too many old wires.
    fn rank(&self) -> (f64, f64) {
        (
            self.excess_kept,
            STRUCTURE_WEIGHT * self.errors.total().powi(4) + self.logic_errors.loss(),
        )
    }

    /// Whether it passes in the measures that further rounds can mend.
    fn is_passable(&self) -> bool {
        self.errors.largest().max(self.logic_errors.largest_mendable()) <= PASSABLE_ERROR
            && self.excess_kept == 0.0
    }

    fn is_good(&self) -> bool {
        self.errors.largest().max(self.logic_errors.largest()) < GOOD_ERROR
            && self.excess_kept == 0.0
    }

    fn has_lost_paths_of(&self, before: &State<'_>) -> bool {
        self.errors.mean_path < before.errors.mean_path.min(LOWEST_PATH_ERROR) - PATH_NOISE
    }

    fn has_lost_coverage_of(&self, before: &State<'_>) -> bool {
        self.logic_errors.coverage.abs() > before.logic_errors.coverage.abs() + SETBACK
    }
}

struct Tuner<'a, 'b> {
    state: State<'a>,
    aims: Aims<'b>,
    /// At their prices the places follow the wires.
    controls: Controls,
    prices: TuningPrices,
    search: LogicSearch,
    /// The share of the faults that may do without a test.
    excused: f64,
    /// The rounds in a row that have lost coverage.
    setbacks: usize,
    rng: Rng,
}

/// Tunes a wiring that has not been changed, starting with these `controls` and `weights`. Gives it
/// with the weights that it ended with. Every component must be Boolean.
pub(crate) fn tune<'a>(
    mut wiring: Wiring<'a>,
    aims: Aims<'_>,
    (controls, weights): (Controls, Weights),
    effort: Effort,
    seed: Seed,
) -> Result<(Wiring<'a>, Weights)> {
    let progress = Progress::start("rewiring", effort.rounds);
    let mut rng = seed.named("tuning").rng();
    let circuit = BooleanCircuit::new(wiring.start).context("the circuit is not Boolean")?;
    let runs = circuit.run_from_reset(Seed(rng.random()));
    let search = LogicSearch::new(&mut wiring, weights, &runs, effort.first_searches, &mut rng);
    let excused = (EXCUSED_SHARE * search.undetected_share(&wiring)).min(MOST_EXCUSED);
    let (errors, logic_errors, excess_kept, order) = Default::default();
    let state = State { wiring, errors, logic_errors, excess_kept, order };
    let prices = TuningPrices::first(&controls, aims.structure.is_some());
    let mut tuner = Tuner { state, aims, controls, prices, search, excused, setbacks: 0, rng };
    tuner.measure_structure()?;

    let (mut best, mut round, mut pauses) = (None::<State<'_>>, 0, 0);
    while round < effort.rounds + effort.spare_rounds {
        let least_excess = best.as_ref().unwrap_or(&tuner.state).excess_kept;
        let is_stuck = least_excess > effort.tolerated_excess(round);
        let is_measured = tuner.round(&effort, effort.way_left(round), is_stuck)?;
        if is_measured && tuner.state.is_good() {
            best = None;
            break;
        } else if is_measured && best.as_ref().is_none_or(|best| tuner.state.rank() < best.rank()) {
            best = Some(tuner.state.clone());
        }
        if pauses < effort.most_pauses && tuner.is_overtaxed() {
            pauses += 1;
            continue;
        }
        progress.advance((round < effort.rounds).into());
        round += 1;
        if round >= effort.rounds && best.as_ref().is_some_and(State::is_passable) {
            break;
        }
    }
    Ok((best.unwrap_or(tuner.state).wiring, *tuner.search.weights()))
}

impl<'a> Tuner<'a, '_> {
    /// A round after which this share of the way to the aimed wires is `left`. Says whether it has
    /// given a new state whose logic is measured.
    ///
    /// A twin that `is_stuck` gives its original away, so its old wires go whatever becomes of its structure.
    fn round(&mut self, effort: &Effort, left: f64, is_stuck: bool) -> Result<bool> {
        let before = self.aims.structure.map(|_| self.state.clone());
        let kept = self.aims.kept + left * (1.0 - self.aims.kept);
        self.anneal(Round { work: effort.work_per_round, kept });
        self.measure_structure()?;
        if before.is_some() && !is_stuck {
            self.prices.steer(&self.state.errors, 1.0 - left, self.search.is_strained());
        }
        if left == 0.0 && self.state.excess_kept > 0.0 {
            self.prices.relax(&self.state.errors, is_stuck);
        }
        let is_urgent =
            is_stuck || self.state.excess_kept > 0.0 && self.prices.has_dearest_shortcuts();
        let longer = before.as_ref().filter(|it| self.state.has_lost_paths_of(it) && !is_urgent);
        if let Some(before) = longer {
            self.prices.raise_shortcuts();
            self.go_back(before.clone());
            return Ok(false);
        } else if !effort.is_steered {
            return Ok(false);
        }

        self.measure_logic()?;
        self.search.weights().steer(&self.state.logic_errors);
        let before = before.filter(|before| self.state.has_lost_coverage_of(before));
        self.setbacks = if before.is_some() { self.setbacks + 1 } else { 0 };
        if let Some(before) = before.filter(|_| self.setbacks <= MOST_SETBACKS) {
            self.go_back(before);
            return Ok(false);
        }
        self.prices.steer_depth(self.state.logic_errors.aig_depth);
        Ok(true)
    }

    /// Whether the old wires go faster than the logic can be mended.
    fn is_overtaxed(&self) -> bool {
        self.search.is_strained() && self.state.logic_errors.undetected > OVERTAXED_ERROR
    }

    fn anneal(&mut self, round: Round) {
        let State { wiring, order, .. } = &mut self.state;
        let (nodes, wanted) =
            (wiring.levels.len(), self.aims.structure.and_then(|it| it.complexity));
        let bags = order.as_ref().zip(wanted);
        let bags = bags.map(|(order, wanted)| Bags::new(wiring, order, wanted, self.prices.bag));
        wiring.prices = self.prices.prices(nodes);
        wiring.timing = Timing::of(wiring).into();
        wiring.renew_deadlines(&mut self.rng);
        self.search.anneal(wiring, bags, round, &mut self.rng);
        if self.aims.structure.is_some() {
            wiring.prices = self.controls.prices(nodes, 1.0 / self.controls.tightness);
            sweep(wiring, 0..nodes, 0, &mut self.rng);
        }
    }

    fn measure_structure(&mut self) -> Result<()> {
        let State { wiring, errors, order, excess_kept, .. } = &mut self.state;
        *excess_kept = (wiring.kept() - self.aims.kept - KEPT_SLACK).max(0.0);
        if let Some(wanted) = self.aims.structure {
            (*errors, *order) = wanted.errors_with_order(wiring, f64::INFINITY)?;
            wiring.landmarks = wiring.survey(self.rng.random()).into();
        }
        Ok(())
    }

    fn measure_logic(&mut self) -> Result<()> {
        let (wiring, seed) = (&self.state.wiring, Seed(self.rng.random()));
        if let Some((found, states)) = LogicMeasures::roughly_of(&wiring.system()?, seed) {
            let undetected = (self.search.undetected_share(wiring) - self.excused).max(0.0);
            self.state.logic_errors = self.aims.logic.errors_of(&found, undetected);
            self.search.set_reached(wiring, &states, &mut self.rng);
        }
        Ok(())
    }

    fn go_back(&mut self, before: State<'a>) {
        self.state = before;
        self.search.resume(&self.state.wiring, &mut self.rng);
    }
}
