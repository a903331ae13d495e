//! Sets the heights of reservoirs and tanks and the reducing valves, by simulating the day.

use anyhow::{Result, bail};
use cosym_core::solver::{Experiment, Probe, Run, Site};
use cosym_core::{Options, Plugin, Solver};
use cosym_plants::HOUR;
use itertools::Itertools;

use super::Draft;
use super::branches::{Branch, Stem};
use super::town::{HOURS_A_DAY, rounded};
use crate::Hydraulic;

/// A tank's level at midnight, and how far it may stray from that. It is twice as high as full.
pub(super) const LEVEL: f64 = 4.0;
const SWING: f64 = 2.5;

/// How often tanks may be widened.
const ATTEMPTS: usize = 8;

/// A branch gets a reducing valve if it has this many junctions, and this much pressure to spare.
const SMALLEST_ZONE: usize = 4;
const LEAST_SURPLUS: f64 = 15.0;
const NODES_PER_ZONE: usize = 200;

/// A new tank's diameter in metres, and the factor by which it is widened.
const FIRST_DIAMETER: f64 = 15.0;
pub(super) const WIDENING: f64 = 1.6;

/// Added before rounding to centimetres, so that no junction ends up short of pressure.
const HALF_CENTIMETRE: f64 = 0.005;

/// The metres that a valve's setting allows for peaks that do not fall in the same hour.
const PEAK_ALLOWANCE: f64 = 5.0;

impl Draft {
    /// Each node's least, mean and greatest head over the day.
    fn simulate(&mut self) -> Result<Vec<[f64; 3]>> {
        self.plant.extras = serde_json::to_value(&self.extras)?;
        let times = (0..=HOURS_A_DAY).map(|hour| f64::from(hour) * HOUR).collect();
        let experiment = Experiment {
            times,
            probes: vec![Probe::at_nodes("head", &self.plant)],
            runs: vec![Run::PLAIN],
        };
        let options = Options::default().checked(&Hydraulic.info().parameters)?;
        let heads = Hydraulic.solve(&self.plant, &experiment, &options)?.remove(0).into_values()?;
        let mut ranges = vec![[f64::INFINITY, 0.0, f64::NEG_INFINITY]; self.plant.nodes.len()];
        for hour in heads.chunks(ranges.len()) {
            for ([least, mean, most], &head) in ranges.iter_mut().zip(hour) {
                (*least, *mean, *most) =
                    (least.min(head), *mean + head / f64::from(HOURS_A_DAY + 1), most.max(head));
            }
        }
        Ok(ranges)
    }

    /// Puts in the sources, so that the worst junction has `least_pressure` at the worst hour.
    pub(super) fn balance(&mut self, least_pressure: f64) -> Result<()> {
        for reservoir in self.reservoirs.clone() {
            self.plant.nodes[reservoir as usize] = self.draw("reservoir", &[("elevation", 0.0)])?;
        }
        // A tank floats on the network if it stands at the mean head that its place has without it.
        let mut heads = self.simulate()?;
        for tank in self.tanks.clone() {
            let elevation = rounded(heads[tank as usize][1] - LEVEL, 2);
            let given = [
                ("elevation", elevation),
                ("level", LEVEL),
                ("max_level", 2.0 * LEVEL),
                ("diameter", FIRST_DIAMETER),
            ];
            self.plant.nodes[tank as usize] = self.draw("tank", &given)?;
        }
        if !self.tanks.is_empty() {
            heads = self.widen_tanks()?;
        }
        // Raising every source alike raises every head by as much, and changes no flow.
        let pressure = |node: usize| heads[node][0] - self.town.elevations[node];
        let junctions = (0..heads.len())
            .filter(|&node| self.plant.part(Site::Node(node as u32)).is("junction"));
        let rise = rounded(
            least_pressure - junctions.map(pressure).fold(f64::INFINITY, f64::min)
                + HALF_CENTIMETRE,
            2,
        );
        let surpluses =
            (0..heads.len()).map(|node| pressure(node) + rise - least_pressure).collect();
        for site in self.reservoirs.iter().chain(&self.tanks).map(|&node| Site::Node(node)) {
            self.plant.set(site, "elevation", self.value(site, "elevation") + rise)?;
        }
        self.add_reducing_valves(surpluses, least_pressure)
    }

    /// Widens the tanks until none comes near to full or empty, and gives the heads.
    fn widen_tanks(&mut self) -> Result<Vec<[f64; 3]>> {
        for _ in 0..ATTEMPTS {
            let (heads, mut is_settled) = (self.simulate()?, true);
            for &tank in &self.tanks {
                let (site, [least, _, most]) = (Site::Node(tank), heads[tank as usize]);
                let start = self.value(site, "elevation") + LEVEL;
                if (most - start).max(start - least) > SWING {
                    self.plant.set(
                        site,
                        "diameter",
                        (WIDENING * self.value(site, "diameter")).round(),
                    )?;
                    is_settled = false;
                }
            }
            if is_settled {
                return Ok(heads);
            }
        }
        bail!("no tank is wide enough for these demands; ask for no `tanks`")
    }

    /// Puts a valve before the largest low-lying branches that have no loop and no source.
    fn add_reducing_valves(&mut self, surpluses: Vec<f64>, least_pressure: f64) -> Result<()> {
        let stems = self.stems(|node| self.plant.part(Site::Node(node)).is("junction"));
        let branches = self.branches(&stems);
        let mut least_behind = surpluses.clone();
        for &Stem { node, parent, .. } in &stems {
            least_behind[parent as usize] =
                least_behind[parent as usize].min(least_behind[node as usize]);
        }
        let (mut is_behind_valve, mut zones) = (vec![false; surpluses.len()], Vec::new());
        for &Stem { node, edge, parent } in stems.iter().rev() {
            let Branch { size, demand, .. } = branches[node as usize];
            let surplus = least_behind[node as usize];
            let suits = size >= SMALLEST_ZONE && surplus >= LEAST_SURPLUS && demand > 0.0;
            is_behind_valve[node as usize] = suits || is_behind_valve[parent as usize];
            if suits && !is_behind_valve[parent as usize] {
                let setting = rounded(
                    least_pressure + surpluses[node as usize] - surplus + PEAK_ALLOWANCE,
                    1,
                );
                zones.push((size, edge, parent, setting));
            }
        }
        let most = surpluses.len().div_ceil(NODES_PER_ZONE);
        for (_, edge, parent, setting) in
            zones.into_iter().k_largest_by_key(most, |zone| (zone.0, zone.1))
        {
            self.install_reducing_valve(edge, parent, setting)?;
        }
        Ok(())
    }

    pub(super) fn install_reducing_valve(
        &mut self,
        edge: u32,
        from: u32,
        setting: f64,
    ) -> Result<()> {
        let given = [("diameter", self.value(Site::Edge(edge), "diameter")), ("setting", setting)];
        self.plant.edges[edge as usize] = self.draw("pressure_reducing", &given)?;
        self.point_away(edge as usize, from);
        Ok(())
    }
}
