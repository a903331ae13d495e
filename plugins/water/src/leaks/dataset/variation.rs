//! What varies by chance in a data set: the demands, and the errors of the sensors.

use std::f64::consts::TAU;

use cosym_core::Rng;
use cosym_plants::HOUR;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::Plan;
use crate::hydraulics::DAY;
use crate::leaks::Timestamp;
use crate::leaks::gauges::Quantity;

/// The seconds for which a consumer's deviation lasts, and the whole town's.
const OWN_MEMORY: f64 = 3.0 * HOUR;
const TOWN_MEMORY: f64 = DAY as f64;

/// The town's deviation, as a share of a consumer's.
const TOWN_SHARE: f64 = 0.25;

/// The share of the year that has passed when demand peaks: in the middle of July.
const MIDSUMMER: f64 = 0.54;

/// The standard deviation of a flow, as a share of it.
const METER_NOISE: f64 = 0.005;

/// The seconds over which [`Plan::drift`] is given, and the mean length of a gap.
const DRIFT_TIME: f64 = 30.0 * DAY as f64;
const GAP_TIME: f64 = 6.0 * HOUR;

fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// A factor on each demand: the season's, the weekday's, and two Ornstein-Uhlenbeck processes.
pub(super) struct Demands<'a> {
    plan: &'a Plan,
    rng: Rng,
    own: Vec<f64>,
    town: f64,
    drawn: Option<Timestamp>,
}

impl<'a> Demands<'a> {
    pub fn new(plan: &'a Plan, count: usize, rng: Rng) -> Demands<'a> {
        Demands { plan, rng, own: vec![0.0; count], town: 0.0, drawn: None }
    }

    /// Draws new factors, if those from before are an hour old.
    pub fn update(&mut self, now: Timestamp, factors: &mut Vec<f64>) {
        let passed = self.drawn.map_or(f64::INFINITY, |drawn| (now.0 - drawn.0) as f64);
        if passed < HOUR {
            return;
        }
        self.drawn = Some(now);
        let Demands { plan, rng, own, town, .. } = self;
        let mut wander = |values: &mut [f64], memory: f64, spread: f64| {
            let kept = (-passed / memory).exp();
            let new = spread * (1.0 - kept * kept).sqrt();
            values.iter_mut().for_each(|value| *value = kept * *value + new * normal(rng));
        };
        wander(own, OWN_MEMORY, plan.demand_noise);
        wander(std::slice::from_mut(town), TOWN_MEMORY, TOWN_SHARE * plan.demand_noise);
        let season = 1.0 + plan.seasons * (TAU * (now.share_of_year() - MIDSUMMER)).cos();
        let common = season * if now.is_weekend() { plan.weekend } else { 1.0 };
        factors.clear();
        factors.extend(own.iter().map(|own| common * (1.0 + *town + own).max(0.0)));
    }
}

pub(super) struct Sensor {
    quantity: Quantity,
    drift: f64,
    is_out: bool,
}

impl Sensor {
    pub fn new(quantity: Quantity) -> Sensor {
        Sensor { quantity, drift: 0.0, is_out: false }
    }

    /// What it reads of the `truth`, `step` seconds after its last reading.
    pub fn read(&mut self, truth: f64, step: f64, plan: &Plan, rng: &mut Rng) -> Option<f64> {
        // A chain of two states, which is in a gap for the share `gaps` of the time.
        let is_redrawn = rng.random::<f64>() * GAP_TIME * (1.0 - plan.gaps) < step;
        if is_redrawn {
            self.is_out = rng.random_bool(plan.gaps);
        }
        let error = if self.quantity.is_flow() {
            METER_NOISE * f64::from(plan.sensor_noise > 0.0) * truth * normal(rng)
        } else {
            self.drift += plan.drift * (step / DRIFT_TIME).sqrt() * normal(rng);
            self.drift + plan.sensor_noise * normal(rng)
        };
        (!self.is_out).then_some(truth + error)
    }
}
