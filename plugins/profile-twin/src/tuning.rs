//! Tunes the logic of a scrambled twin, in rounds, while its structure is held.
//!
//! Each round anneals the whole twin, measures it, and steers weights and prices by the errors. The
//! best state of any round is kept. If its structure is still off, short rounds follow, each of which
//! is undone unless it brings the twin closer.
//!
//! The constants were chosen on c432, c1908, c2670, c6288, c7552, s9234, b12, i2c and max.

use anyhow::Result;
use cosym_core::progress::Progress;
use cosym_core::{Rng, Seed};
use rand::RngExt;

use crate::anneal::sweep;
use crate::controls::Controls;
use crate::logic::{Bags, LogicErrors, LogicMeasures, LogicSearch, Weights, knob};
use crate::measures::{Errors, Measures};
use crate::wiring::Wiring;

/// How much searching a twin gets. Work is counted in evaluations of pins.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    rounds: usize,
    work: usize,
    /// Whether the logic is measured after each round, or the weights stay as they are.
    is_steered: bool,
}

/// A twin that is joined from tiles is steered up to this many pins.
const MOST_STEERED_PINS: usize = 200_000;

impl Effort {
    /// For a twin whose logic is still random. Small ones can afford more for each pin.
    pub fn from_scratch(pins: usize) -> Effort {
        let work = (knob("W1", 1600.0) as usize * pins).max((12_000 * pins).min(11_000_000));
        Effort { rounds: knob("ROUNDS", 24.0) as usize, work, is_steered: true }
    }

    /// For one whose tiles are tuned already.
    pub fn for_seams(pins: usize) -> Effort {
        let is_steered = pins <= MOST_STEERED_PINS;
        let work = knob("S1", 80.0) as usize * pins + (knob("S2", 1000.0) as usize * pins).min(30_000_000);
        Effort { rounds: if is_steered { 12 } else { 3 }, work, is_steered }
    }
}

/// The temperature of the first round, in units of the score. It falls to 0 as a parabola.
const FIRST_TEMPERATURE: f32 = 4.0;

/// A twin is finished when no error is above this.
const GOOD_ERROR: f64 = 0.4;

/// Short rounds follow while an error of structure is above this, up to so many, and so many when
/// multiplied by the number of nodes.
const PASSABLE_ERROR: f64 = 0.8;
const MOST_POLISHES: usize = 600;
const MOST_POLISHES_TIMES_NODES: usize = 1_500_000;

/// A short round has this share of the work of another.
const POLISH_SHARE: f64 = 0.02;

/// A state with more old wires than are allowed pays this for each unit of their excess share.
const KEPT_SLACK: f64 = 0.02;
const KEPT_LOSS: f64 = 200.0;

/// The errors of structure count so many times more than those of logic.
const STRUCTURE_WEIGHT: f64 = 6.0;

/// Places are exchanged at this coldness, so that they follow the wires.
const PLACING_COLDNESS: f64 = 1.5;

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
    /// The order in which min-fill eliminates its nodes.
    order: Option<Vec<u32>>,
}

struct Tuner<'a, 'b> {
    state: State<'a>,
    aims: Aims<'b>,
    controls: Controls,
    search: LogicSearch,
    rng: Rng,
}

/// Gives the tuned wiring, and the weights with which it ended. Every component must be Boolean.
pub(crate) fn tune<'a>(
    wiring: Wiring<'a>,
    aims: Aims<'_>,
    (controls, weights): (Controls, Weights),
    effort: Effort,
    mut rng: Rng,
) -> Result<(Wiring<'a>, Weights)> {
    let search = LogicSearch::new(&wiring, weights, &mut rng);
    let (errors, logic_errors, order) = Default::default();
    let state = State { wiring, errors, logic_errors, order };
    let controls = controls.for_tuning(aims.structure.is_some());
    let mut tuner = Tuner { state, aims, controls, search, rng };
    tuner.measure_structure()?;
    tuner.run(effort)?;
    tuner.polish((POLISH_SHARE * (effort.work / effort.rounds) as f64) as usize)?;
    Ok((tuner.state.wiring, *tuner.search.weights()))
}

impl State<'_> {
    fn structure_loss(&self, aims: Aims<'_>) -> f64 {
        let excess_kept = (self.wiring.kept() - aims.kept - KEPT_SLACK).max(0.0);
        STRUCTURE_WEIGHT * self.errors.total().powi(4) + KEPT_LOSS * excess_kept
    }

    fn loss(&self, aims: Aims<'_>) -> f64 {
        self.structure_loss(aims) + self.logic_errors.loss()
    }
}

impl Tuner<'_, '_> {
    fn run(&mut self, effort: Effort) -> Result<()> {
        let (progress, aims) = (Progress::start("tuning the logic", effort.rounds), self.aims);
        let mut best: Option<State<'_>> = None;
        for round in 0..effort.rounds {
            let before = effort.is_steered.then(|| self.state.clone());
            let left = 1.0 - round as f32 / effort.rounds as f32;
            self.anneal(effort.work / effort.rounds, knob("TEMP", 4.0) as f32 * left * left);
            progress.advance(1);
            if !effort.is_steered {
                continue;
            }
            self.measure_structure()?;
            // Paths that have been cut short seldom grow again.
            let shortest = |before: &State<'_>| before.errors.mean_path.min(-knob("PR", 0.85));
            if let Some(before) = before.filter(|it| self.state.errors.mean_path < shortest(it) - 0.02) {
                self.controls.steer_tuning(&self.state.errors, 0.0);
                self.state = before;
                continue;
            }
            self.measure_logic()?;
            let State { errors, logic_errors, wiring, .. } = &self.state;
            if knob("V", 0.0) > 0.0 {
                let (w, logic) = (*self.search.weights(), logic_errors);
                eprintln!("{round:2} cx {:5.2} path {:5.2} cl {:5.2} kept {:.2} | cov {:5.2} obs {:5.2} co {} ff {:5.2} dead {:4.2} aig {:5.2} dep {:5.2} und {:.2} | w t{:.1} r{:.1} {:.2} {:.1} {:.1} {:.1} {:.1} {:.1} {:?} {:.2?}", errors.complexity, errors.mean_path, errors.clustering, wiring.kept(),
                logic.coverage, logic.observability, logic.constant_outputs, logic.active_flip_flops, logic.dead_share, logic.aig_nodes, logic.aig_depth, logic.undetected, w.test, w.resistance, w.detection, w.observability, w.switching, w.output, w.flip_flop, w.duplicate, std::mem::take(&mut self.search.counts), serde_json::to_value(self.controls)?.as_object().unwrap().values().map(|v| v.as_f64().unwrap()).collect::<Vec<_>>());
            }
            if best.as_ref().is_none_or(|best| self.state.loss(aims) < best.loss(aims)) {
                best = Some(self.state.clone());
            }
            let excess_kept = wiring.kept() - aims.kept;
            if errors.largest().max(logic_errors.largest()) < GOOD_ERROR && excess_kept < KEPT_SLACK {
                break;
            }
            if aims.structure.is_some() {
                self.controls.steer_tuning(errors, excess_kept);
            }
            self.search.weights().steer(logic_errors);
        }
        if let Some(best) = best {
            self.state = best;
        }
        Ok(())
    }

    fn polish(&mut self, work: usize) -> Result<()> {
        let (aims, nodes) = (self.aims, self.state.wiring.levels.len());
        for _ in 0..MOST_POLISHES.min(MOST_POLISHES_TIMES_NODES / nodes) {
            if self.state.errors.complexity.abs() <= PASSABLE_ERROR {
                break;
            }
            let before = self.state.clone();
            self.controls.steer_tuning(&before.errors, before.wiring.kept() - aims.kept);
            self.anneal(work, 0.0);
            self.measure_structure()?;
            let is_promising = self.state.structure_loss(aims) <= before.structure_loss(aims);
            if is_promising {
                self.measure_logic()?;
            }
            if !is_promising || self.state.loss(aims) > before.loss(aims) + knob("PS", 0.2) {
                self.state = before;
            }
        }
        Ok(())
    }

    fn anneal(&mut self, work: usize, temperature: f32) {
        let State { wiring, order, .. } = &mut self.state;
        let (nodes, wanted) = (wiring.levels.len(), self.aims.structure.and_then(|it| it.complexity));
        let bags = order.as_ref().zip(wanted);
        let bags = bags.map(|(order, wanted)| Bags::new(wiring, order, wanted, self.controls.bag_price()));
        wiring.prices = self.controls.tuning_prices(nodes);
        self.search.anneal(wiring, bags, work, temperature, &mut self.rng);
        if self.aims.structure.is_some() {
            wiring.prices = self.controls.prices(nodes, knob("PC", 1.0) / self.controls.tightness);
            sweep(wiring, 0..nodes, 0, &mut self.rng);
        }
    }

    fn measure_structure(&mut self) -> Result<()> {
        let State { wiring, errors, order, .. } = &mut self.state;
        if let Some(wanted) = self.aims.structure {
            (*errors, *order) = wanted.errors_with_order(wiring, f64::INFINITY)?;
            wiring.landmarks = wiring.survey(self.rng.random()).into();
        }
        Ok(())
    }

    fn measure_logic(&mut self) -> Result<()> {
        let wiring = &self.state.wiring;
        let seed = Seed(self.rng.random());
        if let Some((found, states)) = LogicMeasures::roughly_of(&wiring.system()?, seed) {
            let undetected = self.search.undetected_share(wiring);
            self.state.logic_errors = self.aims.logic.errors_of(&found, undetected);
            self.search.set_reached(wiring, &states, &mut self.rng);
        }
        Ok(())
    }
}
