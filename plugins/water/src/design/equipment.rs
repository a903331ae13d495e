//! Pumps and throttle valves, and the curves that tell EPANET their laws.

use anyhow::{Result, ensure};
use cosym_core::solver::Site;
use cosym_laws::Kernel;
use itertools::Itertools;
use rand::seq::IteratorRandom;

use super::Draft;
use super::town::{PEAK, rounded};
use crate::extras::Series;
use crate::inp::is_standard;

/// What every pump lifts at the peak of demand. With one head for all, none can stall another.
pub(super) const LIFT: f64 = 35.0;

/// The segments of a curve that stands for a law.
const SEGMENTS: u32 = 40;

/// In cubic metres a second.
const LEAST_DESIGN_FLOW: f64 = 0.001;

/// The metres of head within which a pump's law counts as EPANET's curve through one point.
const CURVE_TOLERANCE: f64 = 0.002;

impl Draft {
    /// Makes a pump of the pipe from each reservoir, if each has just one.
    pub(super) fn add_pumps(&mut self, flows: &[f64]) -> Result<()> {
        let incident = self.forest().incident;
        if self.reservoirs.iter().any(|&reservoir| incident[reservoir].len() > 1) {
            return Ok(());
        }
        for reservoir in self.reservoirs.clone() {
            let edge = incident[reservoir][0] as usize;
            self.install_pump(edge, reservoir, PEAK * flows[edge])?;
        }
        Ok(())
    }

    pub(super) fn install_pump(&mut self, edge: usize, from: u32, flow: f64) -> Result<()> {
        let flow = rounded(flow, 4).max(LEAST_DESIGN_FLOW);
        self.plant.edges[edge] =
            self.draw("pump", &[("design_flow", flow), ("design_head", LIFT)])?;
        self.point_away(edge, from);
        Ok(())
    }

    pub(super) fn point_away(&mut self, edge: usize, from: u32) {
        let ends = &mut self.topology().edges[edge];
        *ends = [from, ends[0] ^ ends[1] ^ from];
    }

    /// Puts valves in so many of the pipes that are `spare`.
    pub(super) fn add_throttles(&mut self, mut spare: Vec<usize>, count: usize) -> Result<()> {
        let sources = self.sources();
        spare.retain(|&edge| {
            !self.plant.topology.edges[edge].iter().any(|end| sources.contains(end))
        });
        for edge in spare.into_iter().sample(&mut self.rng, count) {
            let diameter = self.value(Site::Edge(edge as u32), "diameter");
            self.plant.edges[edge] = self.draw("throttling", &[("diameter", diameter)])?;
        }
        Ok(())
    }

    /// Gives a curve to each pump, and to each throttle valve whose law EPANET does not have.
    pub(super) fn tabulate_foreign_laws(&mut self) -> Result<()> {
        let valves = self
            .plant
            .sites_of("throttling")
            .filter(|&site| !is_standard(&self.plant.part(site).name));
        for site in self.plant.sites_of("pump").chain(valves).collect_vec() {
            let points = match self.plant.value(site, "design_flow") {
                Some(flow) => self.pump_curve(site, flow)?,
                None => self.sample(site, 2.0 * self.value(site, "diameter").powi(2))?,
            };
            let (units, count) = (&self.extras.units, self.extras.curves.len());
            let values = points
                .iter()
                .map(|[flow, head]| [flow / units.flow(), head / units.length()])
                .collect();
            let comment =
                if self.plant.part(site).is("pump") { "PUMP:" } else { "HEADLOSS:" }.to_owned();
            self.extras.curves.push(Series { name: format!("C{}", count + 1), values, comment });
            self.plant.set(site, "curve", count as f64)?;
        }
        Ok(())
    }

    /// The design point alone if EPANET would complete it to the same law, and else many points.
    fn pump_curve(&self, site: Site, design_flow: f64) -> Result<Vec<[f64; 2]>> {
        let points =
            self.sample(site, 2.0 * design_flow)?.into_iter().map(|[flow, loss]| [flow, -loss]);
        let points = points.take_while(|point| point[1] >= 0.0).collect_vec();
        let is_usual = |&[flow, head]: &[f64; 2]| {
            (LIFT * (4.0 - (flow / design_flow).powi(2)) / 3.0 - head).abs() < CURVE_TOLERANCE
        };
        let falls = points.len() > 3 && points.is_sorted_by(|a, b| a[1] > b[1]);
        ensure!(falls, "the head of `{}` must fall as its flow rises", self.plant.part(site).name);
        Ok(if points.iter().all(is_usual) { vec![[design_flow, LIFT]] } else { points })
    }

    /// A link's head loss at flows from zero to `most`.
    fn sample(&self, site: Site, most: f64) -> Result<Vec<[f64; 2]>> {
        let flows =
            (0..=SEGMENTS).map(|step| most * f64::from(step) / f64::from(SEGMENTS)).collect_vec();
        let kernel = Kernel::new(self.plant.part(site), &["flow"], &["head_loss"])?;
        let mut batch = kernel.batch(flows.iter().map(|_| &self.plant.instance(site).values[..]));
        let mut losses = flows.clone();
        batch.evaluate(&[&flows], &mut [&mut losses]);
        Ok(flows.into_iter().zip(losses).map(Into::into).collect())
    }
}
