//! Tunes the logic of a scrambled twin, in rounds, while its structure is held.
//!
//! Each round anneals the whole twin, measures it, and steers weights and prices by the errors. The
//! best state of any round is kept. If its complexity is still off, short rounds follow, each of which
//! is undone unless it brings the twin closer.
//!
//! The constants here and in [`crate::logic`] are empirical, and the same for every circuit. They were
//! chosen on c432, c1355, c1908, c2670, c6288, c7552, s5378, b12, i2c, cavlc and max.

mod prices;

use anyhow::Result;
use cosym_core::progress::Progress;
use cosym_core::{Rng, Seed};
use rand::RngExt;

use crate::anneal::sweep;
use crate::controls::Controls;
use crate::logic::{Bags, LogicErrors, LogicMeasures, LogicSearch, Weights};
use crate::measures::{Errors, Measures};
use crate::wiring::Wiring;
use prices::TuningPrices;

/// Work is counted in evaluations of pins. A twin gets the `least` for each pin; a small one can
/// afford the `most`, up to a `total`.
struct Budget {
    least: usize,
    most: usize,
    total: usize,
}

/// For a twin whose logic is still random, and for one that is joined from tuned tiles.
const FROM_SCRATCH: Budget = Budget { least: 1100, most: 12_000, total: 8_000_000 };
const FOR_SEAMS: Budget = Budget { least: 50, most: 800, total: 15_000_000 };

const ROUNDS: usize = 22;
const ROUNDS_FOR_SEAMS: usize = 10;

/// Measuring the complexity takes more than linear time, so a larger twin has fewer rounds.
const MOST_PINS_WITH_ALL_ROUNDS: usize = 30_000;
const FEWER_ROUNDS: usize = 14;

/// A small twin gets up to so many more rounds, until it is [`State::is_lively`].
const SPARE_ROUNDS: usize = 40;
const MOST_PINS_WITH_SPARE_ROUNDS: usize = 5000;

/// A larger twin is not measured, and gets a few rounds with the weights of its tiles.
const MOST_STEERED_PINS: usize = 200_000;
const UNSTEERED_ROUNDS: usize = 2;

/// The temperature of the first round, in units of the score. It falls to 0 as a parabola.
const FIRST_TEMPERATURE: f32 = 4.0;

/// A twin is finished when no error is above this.
const GOOD_ERROR: f64 = 0.4;

/// Paths that have been cut short seldom grow again, so a round that takes them below this is undone.
const LOWEST_PATH_ERROR: f64 = -0.87;
const PATH_NOISE: f64 = 0.02;

/// Short rounds follow while the error in complexity is above this: up to so many, and so many when
/// multiplied by the number of nodes. Each has this share of the work of a full round.
const PASSABLE_ERROR: f64 = 0.9;
const MOST_POLISHES: usize = 1000;
const MOST_POLISHES_TIMES_NODES: usize = 2_400_000;
const LARGEST_POLISHED: usize = 20_000;
const POLISHES_PER_ROUND: usize = 50;

/// The measures of logic are noisy, so a polish may seem to lose this much.
const LOSS_NOISE: f64 = 0.5;

/// A state with more old wires than this above the aim loses so much for each unit of the excess.
const KEPT_SLACK: f64 = 0.02;
const KEPT_LOSS: f64 = 200.0;

/// The errors of structure count so many times more than those of logic.
const STRUCTURE_WEIGHT: f64 = 6.0;

/// How much searching a twin gets.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    rounds: usize,
    spare_rounds: usize,
    work_per_round: usize,
    is_steered: bool,
}

impl Effort {
    fn new(budget: &Budget, pins: usize, rounds: usize, is_steered: bool) -> Effort {
        let work = (budget.least * pins).max((budget.most * pins).min(budget.total));
        Effort { rounds, spare_rounds: 0, work_per_round: work / rounds, is_steered }
    }

    pub fn from_scratch(pins: usize) -> Effort {
        let spare_rounds = if pins <= MOST_PINS_WITH_SPARE_ROUNDS { SPARE_ROUNDS } else { 0 };
        let rounds = if pins <= MOST_PINS_WITH_ALL_ROUNDS { ROUNDS } else { FEWER_ROUNDS };
        Effort { spare_rounds, ..Effort::new(&FROM_SCRATCH, pins, rounds, true) }
    }

    pub fn for_seams(pins: usize) -> Effort {
        let is_steered = pins <= MOST_STEERED_PINS;
        let rounds = if is_steered { ROUNDS_FOR_SEAMS } else { UNSTEERED_ROUNDS };
        Effort::new(&FOR_SEAMS, pins, rounds, is_steered)
    }
}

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
    excess_kept: f64,
    /// The order in which min-fill eliminates its nodes.
    order: Option<Vec<u32>>,
}

impl State<'_> {
    fn structure_loss(&self) -> f64 {
        STRUCTURE_WEIGHT * self.errors.total().powi(4)
            + KEPT_LOSS * (self.excess_kept - KEPT_SLACK).max(0.0)
    }

    fn loss(&self) -> f64 {
        self.structure_loss() + self.logic_errors.loss()
    }

    /// Whether it passes in the measures that further rounds can mend.
    fn is_lively(&self) -> bool {
        let LogicErrors { undetected, active_flip_flops, constant_outputs, .. } = self.logic_errors;
        undetected.max(active_flip_flops.abs()).max(constant_outputs) <= PASSABLE_ERROR
    }

    fn is_good(&self) -> bool {
        self.errors.largest().max(self.logic_errors.largest()) < GOOD_ERROR
            && self.excess_kept < KEPT_SLACK
    }
}

struct Tuner<'a, 'b> {
    state: State<'a>,
    aims: Aims<'b>,
    /// Those of melting, at whose prices the places follow the wires.
    controls: Controls,
    prices: TuningPrices,
    search: LogicSearch,
    rng: Rng,
}

/// Tunes a wiring that was melted with these `controls`, starting with these `weights`. Gives it with
/// the weights that it ended with. Every component must be Boolean.
pub(crate) fn tune<'a>(
    wiring: Wiring<'a>,
    aims: Aims<'_>,
    (controls, weights): (Controls, Weights),
    effort: Effort,
    seed: Seed,
) -> Result<(Wiring<'a>, Weights)> {
    let mut rng = seed.named("tuning").rng();
    let search = LogicSearch::new(&wiring, weights, &mut rng);
    let (errors, logic_errors, excess_kept, order) = Default::default();
    let state = State { wiring, errors, logic_errors, excess_kept, order };
    let prices = TuningPrices::after(&controls, aims.structure.is_some());
    let mut tuner = Tuner { state, aims, controls, prices, search, rng };
    tuner.measure_structure()?;
    tuner.run(effort)?;
    tuner.polish(effort.work_per_round / POLISHES_PER_ROUND)?;
    Ok((tuner.state.wiring, *tuner.search.weights()))
}

impl Tuner<'_, '_> {
    fn run(&mut self, effort: Effort) -> Result<()> {
        let progress = Progress::start("tuning the logic", effort.rounds);
        let mut best: Option<State<'_>> = None;
        for round in 0..effort.rounds + effort.spare_rounds {
            if round >= effort.rounds && best.as_ref().is_some_and(State::is_lively) {
                break;
            }
            let before = self.aims.structure.map(|_| self.state.clone());
            let left = effort.rounds.saturating_sub(round) as f32 / effort.rounds as f32;
            self.anneal(effort.work_per_round, FIRST_TEMPERATURE * left * left);
            progress.advance((round < effort.rounds).into());
            if let Some(before) = before {
                self.measure_structure()?;
                self.prices.steer(&self.state.errors, self.state.excess_kept);
                let lowest = before.errors.mean_path.min(LOWEST_PATH_ERROR) - PATH_NOISE;
                if self.state.errors.mean_path < lowest {
                    self.state = before;
                    continue;
                }
            }
            if effort.is_steered {
                self.measure_logic()?;
                self.search.weights().steer(&self.state.logic_errors);
                if self.state.is_good() {
                    return Ok(());
                } else if best.as_ref().is_none_or(|best| self.state.loss() < best.loss()) {
                    best = Some(self.state.clone());
                }
            }
        }
        if let Some(best) = best {
            self.state = best;
        }
        Ok(())
    }

    /// Min-fill is a heuristic, whose result a few wires can change by much.
    fn polish(&mut self, work: usize) -> Result<()> {
        let nodes = self.state.wiring.levels.len();
        let most = if nodes > LARGEST_POLISHED {
            0
        } else {
            MOST_POLISHES.min(MOST_POLISHES_TIMES_NODES / nodes)
        };
        let progress = Progress::start("polishing", most);
        for _ in 0..most {
            if self.state.errors.complexity.abs() <= PASSABLE_ERROR {
                break;
            }
            let before = self.state.clone();
            self.prices.steer(&before.errors, before.excess_kept);
            self.anneal(work, 0.0);
            self.measure_structure()?;
            let is_promising = self.state.structure_loss() <= before.structure_loss();
            if is_promising {
                self.measure_logic()?;
            }
            if !is_promising || self.state.loss() > before.loss() + LOSS_NOISE {
                self.state = before;
            }
            progress.advance(1);
        }
        Ok(())
    }

    fn anneal(&mut self, work: usize, temperature: f32) {
        let State { wiring, order, .. } = &mut self.state;
        let (nodes, wanted) =
            (wiring.levels.len(), self.aims.structure.and_then(|it| it.complexity));
        let bags = order.as_ref().zip(wanted);
        let bags = bags.map(|(order, wanted)| Bags::new(wiring, order, wanted, self.prices.bag));
        wiring.prices = self.prices.prices(nodes);
        self.search.anneal(wiring, bags, work, temperature, &mut self.rng);
        if self.aims.structure.is_some() {
            wiring.prices = self.controls.prices(nodes, 1.0 / self.controls.tightness);
            sweep(wiring, 0..nodes, 0, &mut self.rng);
        }
    }

    fn measure_structure(&mut self) -> Result<()> {
        let State { wiring, errors, order, excess_kept, .. } = &mut self.state;
        if let Some(wanted) = self.aims.structure {
            (*errors, *order) = wanted.errors_with_order(wiring, f64::INFINITY)?;
            *excess_kept = wiring.kept() - self.aims.kept;
            wiring.landmarks = wiring.survey(self.rng.random()).into();
        }
        Ok(())
    }

    fn measure_logic(&mut self) -> Result<()> {
        let (wiring, seed) = (&self.state.wiring, Seed(self.rng.random()));
        if let Some((found, states)) = LogicMeasures::roughly_of(&wiring.system()?, seed) {
            let undetected = self.search.undetected_share(wiring);
            self.state.logic_errors = self.aims.logic.errors_of(&found, undetected);
            self.search.set_reached(wiring, &states, &mut self.rng);
        }
        Ok(())
    }
}
