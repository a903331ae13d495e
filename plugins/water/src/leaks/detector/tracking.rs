//! Runs the model beside the readings, and keeps it in step with them.
//!
//! A model with any error soon has its tanks at other levels than the real ones, and starts its pumps
//! at other times. That would hide every leak. So at each reading the levels are moved to where they fit
//! best, and a pump or a valve is switched if the readings then fit better. Where a level must be
//! moved one way again and again, water is lost: so those corrections count as one more gauge.

use anyhow::{Context, Result};
use cosym_core::progress::Progress;
use cosym_core::solver::Site;
use cosym_plants::HOUR;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::Gauges;
use crate::hydraulics::{Network, Reading, Simulator, Snapshot, Tank};

/// How far a tank's level, in metres, and the whole demand, as a share, may be off at one reading.
const LEVEL_ERROR: f64 = 0.5;
const DEMAND_ERROR: f64 = 0.15;

/// The seconds over which the lasting part of a residual is learnt.
const MEMORY: f64 = 12.0 * HOUR;

/// Switching is tried if the misfit is this many times the usual one, and done if it gains this much.
const SURPRISE: f64 = 1.5;
const SWITCHING_COST: f64 = 10.0;

/// The flows in about this many links tell one way of running the network from another.
const WATCHED_LINKS: usize = 48;

/// The readings of at most an hour, in which no link was switched.
pub(super) struct Period {
    /// The time of its last reading.
    pub time: u64,
    pub readings: usize,
    /// For each gauge, the mean of what was read less what the model gives. A gap is NaN.
    pub residual: DVector<f64>,
    /// The model in its middle, and some of its flows.
    pub snapshot: Snapshot,
    pub flows: DVector<f64>,
}

/// What the tanks' levels and the whole demand do to the readings, in units of the gauges' scales.
struct Freedoms {
    /// A column for each tank, and last one for the demand.
    effects: DMatrix<f64>,
    /// From a surprise to the amounts of these that explain it best.
    gain: DMatrix<f64>,
}

impl Freedoms {
    fn new(simulator: &mut Simulator<'_>, gauges: &Gauges) -> Result<Freedoms> {
        let mut effects = level_effects(simulator, &gauges.readings);
        effects.iter_mut().for_each(|effect| *effect *= LEVEL_ERROR);
        effects.push(demand_effect(simulator, &gauges.readings) * DEMAND_ERROR);
        effects.iter_mut().for_each(|effect| effect.component_div_assign(&gauges.scales));
        let (count, effects) = (effects.len(), DMatrix::from_columns(&effects));
        let precision = effects.tr_mul(&effects) + DMatrix::identity(count, count);
        let factor = precision.cholesky().context("the model gives no numbers at the sensors")?;
        Ok(Freedoms { gain: factor.solve(&effects.transpose()), effects })
    }

    /// Whether the readings say more of a tank's level than the model does.
    fn shows_level(&self, tank: usize) -> bool {
        self.gain.row(tank).tr_dot(&self.effects.column(tank)) > 0.5
    }

    fn misfit(&self, surprise: &DVector<f64>) -> f64 {
        surprise.dot(&(surprise - &self.effects * (&self.gain * surprise)))
    }
}

/// For each tank, what a metre of its level does to the readings.
pub(super) fn level_effects(
    simulator: &mut Simulator<'_>,
    readings: &[Reading],
) -> Vec<DVector<f64>> {
    const NUDGE: f64 = 0.05;
    let tanks = 0..simulator.tanks();
    let of_tank = |tank: usize| {
        let rise = if simulator.is_half_full(tank) { -NUDGE } else { NUDGE };
        let effect = simulator.effect_of(readings, |it| _ = it.raise_tank(tank, rise));
        DVector::from(effect) / rise
    };
    tanks.map(of_tank).collect()
}

/// What all demands together do to the readings, for each share by which they grow.
pub(super) fn demand_effect(simulator: &mut Simulator<'_>, readings: &[Reading]) -> DVector<f64> {
    const NUDGE: f64 = 0.05;
    DVector::from(simulator.effect_of(readings, |it| it.scale_demands(1.0 + NUDGE))) / NUDGE
}

struct Tracker<'a> {
    simulator: Simulator<'a>,
    gauges: &'a Gauges,
    switched: Vec<u32>,
    /// The lasting part of the residuals, and the usual misfit.
    bias: DVector<f64>,
    usual_misfit: f64,
}

impl Tracker<'_> {
    fn residual(&self, read: &DVector<f64>) -> DVector<f64> {
        read - DVector::from_iterator(read.len(), self.simulator.read(&self.gauges.readings))
    }

    fn surprise(&self, residual: &DVector<f64>) -> DVector<f64> {
        let scaled = (residual - &self.bias).component_div(&self.gauges.scales);
        scaled.map(|value| if value.is_nan() { 0.0 } else { value })
    }

    /// Switches one link after another, while that makes the readings fit better. Gives the misfit.
    fn switch_links(&mut self, read: &DVector<f64>, freedoms: &Freedoms) -> Result<f64> {
        let mut misfit = freedoms.misfit(&self.surprise(&self.residual(read)));
        for _ in 0..self.switched.len() {
            if misfit < SURPRISE * self.usual_misfit + SWITCHING_COST {
                break;
            }
            let (residual, mut best) = (self.residual(read), None);
            for &link in &self.switched {
                let effect = self.simulator.effect_of(&self.gauges.readings, |it| it.toggle(link));
                let then = freedoms.misfit(&self.surprise(&(&residual - DVector::from(effect))));
                if then < best.map_or(misfit - SWITCHING_COST, |(_, least)| least) {
                    best = Some((link, then));
                }
            }
            let Some((link, least)) = best else { break };
            self.simulator.toggle(link);
            self.simulator.settle()?;
            misfit = least;
        }
        Ok(misfit)
    }

    /// Moves the tanks' levels towards the readings, and gives the residual that is left, and how far
    /// each has risen.
    fn correct_levels(
        &mut self,
        read: &DVector<f64>,
        freedoms: &Freedoms,
    ) -> (DVector<f64>, Vec<f64>) {
        let (mut residual, mut rises) = (self.residual(read), Vec::new());
        let amounts = &freedoms.gain * self.surprise(&residual);
        for tank in 0..self.simulator.tanks() {
            rises.push(self.simulator.raise_tank(tank, LEVEL_ERROR * amounts[tank]));
            let effect = freedoms.effects.column(tank).component_mul(&self.gauges.scales);
            residual -= effect * (rises[tank] / LEVEL_ERROR);
        }
        (residual, rises)
    }

    /// `weight` is that of this reading against all before it.
    fn learn(&mut self, residual: &DVector<f64>, misfit: f64, weight: f64) {
        self.bias += self.surprise(residual).component_mul(&self.gauges.scales) * weight;
        self.usual_misfit += (misfit - self.usual_misfit) * weight;
    }
}

/// The mean of the periods of single readings.
fn merge(mut readings: Vec<Period>) -> Period {
    let mean = |gauge: usize, _| {
        let known = readings.iter().map(|it| it.residual[gauge]).filter(|value| !value.is_nan());
        known.clone().sum::<f64>() / known.count() as f64
    };
    let residual = DVector::from_fn(readings[0].residual.len(), mean);
    let (count, time) = (readings.len(), readings[readings.len() - 1].time);
    Period { time, readings: count, residual, ..readings.swap_remove(count / 2) }
}

/// Also gives the tanks whose level the readings show. After the gauges' residuals come those of their
/// inflows.
pub(super) fn track(
    network: &Network<'_>,
    gauges: &Gauges,
    times: &[u64],
) -> Result<(Vec<Period>, Vec<Tank>)> {
    let simulator = Simulator::new(network);
    let (switched, links) = (simulator.switched_links(), network.plant.edges.len());
    let watched = (0..links as u32).step_by(links.div_ceil(WATCHED_LINKS)).chain(switched.clone());
    let watched: Vec<Reading> =
        watched.map(|edge| Reading::new(network, "flow", Site::Edge(edge))).try_collect()?;
    let bias = DVector::zeros(gauges.readings.len());
    let mut tracker = Tracker { simulator, gauges, switched, bias, usual_misfit: 0.0 };
    tracker.simulator.run_until(0)?;
    let mut freedoms = Freedoms::new(&mut tracker.simulator, gauges)?;
    let shown =
        (0..tracker.simulator.tanks()).filter(|&tank| freedoms.shows_level(tank)).collect_vec();
    let tanks = shown.iter().map(|&tank| tracker.simulator.tank(tank)).collect_vec();
    let (mut periods, mut open) = (Vec::new(), Vec::<Period>::new());
    let progress = Progress::start("following the readings", times.len());
    for (row, &time) in times.iter().enumerate() {
        let metered = gauges.demands.iter().map(|(node, values)| (*node, values[row]));
        tracker.simulator.known_demands = metered.filter(|it| !it.1.is_nan()).collect();
        tracker.simulator.run_until(time)?;
        let read =
            DVector::from_iterator(gauges.values.len(), gauges.values.iter().map(|it| it[row]));
        let misfit = tracker.switch_links(&read, &freedoms)?;
        let snapshot = tracker.simulator.snapshot();
        let goes_on = |last: &Period| {
            last.time / HOUR as u64 == time / HOUR as u64 && last.snapshot.has_orders_of(&snapshot)
        };
        if open.last().is_some_and(|last| !goes_on(last)) {
            periods.push(merge(std::mem::take(&mut open)));
            freedoms = Freedoms::new(&mut tracker.simulator, gauges)?;
        }
        let flows = DVector::from_iterator(watched.len(), tracker.simulator.read(&watched));
        let (mut residual, rises) = tracker.correct_levels(&read, &freedoms);
        let passed = (time - times[row.saturating_sub(1)]) as f64;
        tracker.learn(&residual, misfit, (passed / MEMORY).clamp(1.0 / (row + 1) as f64, 1.0));
        let inflow = |(&tank, it): (&usize, &Tank)| {
            if row > 0 { rises[tank] * it.area / passed } else { f64::NAN }
        };
        residual.extend(shown.iter().zip(&tanks).map(inflow));
        open.push(Period { time, readings: 1, residual, snapshot, flows });
        progress.advance(1);
    }
    periods.push(merge(open));
    Ok((periods, tanks))
}
