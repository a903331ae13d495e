//! Gives each pipe a standard diameter.

use std::f64::consts::FRAC_PI_4;

use anyhow::{Context, Result};
use cosym_core::library::Place;
use cosym_core::solver::Site;
use cosym_laws::Kernel;
use itertools::Itertools;

use super::Draft;

/// In millimetres.
const DIAMETERS: [u32; 19] = [
    100, 150, 200, 250, 300, 350, 400, 450, 500, 600, 700, 800, 900, 1000, 1200, 1500, 2000, 3000,
    5000,
];

/// A pipe is sized for this many times the mean flow, and then stays within these limits.
const MARGIN: f64 = 2.0;
const FASTEST: f64 = 1.0;
const STEEPEST: f64 = 0.003;

/// The share of the town's demand that the pipes to its tanks are sized for.
const TANK_SHARE: f64 = 0.25;

impl Draft {
    /// Makes every edge a pipe. Gives the mean flow in each, were all water
    /// to take the shortest way from a reservoir; a pipe on no such way has none.
    pub(super) fn lay_pipes(&mut self) -> Result<Vec<f64>> {
        for edge in 0..self.town.lengths.len() {
            let pipe = self.draw(self.formula, &[("length", self.town.lengths[edge])])?;
            self.plant.edges.push(pipe);
        }
        let mut demands = self.plant.column(Place::Node, "demand", 0.0);
        let flows = self.gather(demands.clone());
        let stored = TANK_SHARE * demands.iter().sum::<f64>()
            / self.tanks.len().max(self.reservoirs.len()) as f64;
        self.tanks.iter().for_each(|&tank| demands[tank as usize] = stored);
        let loads = self.gather(demands);
        let by_part = (0..loads.len()).into_group_map_by(|&edge| self.plant.edges[edge].part);
        by_part
            .into_iter()
            .sorted()
            .try_for_each(|(part, edges)| self.size(part, edges, &loads))?;
        Ok(flows)
    }

    /// Sends each node's demand up the forest of shortest paths, and gives the sum in each edge.
    fn gather(&self, mut demands: Vec<f64>) -> Vec<f64> {
        let mut forest = self.forest();
        self.reservoirs.iter().for_each(|&reservoir| forest.add_root(reservoir));
        let mut flows = vec![0.0; self.town.lengths.len()];
        let outwards = (0..demands.len()).sorted_by_key(|&node| forest.distances[node].to_bits());
        for (node, edge) in outwards.rev().filter_map(|node| Some((node, forest.via[node]?))) {
            flows[edge as usize] = demands[node];
            demands[forest.other(edge, node as u32) as usize] += demands[node];
        }
        flows
    }

    /// Tries one diameter after another, by the part's own law, on the pipes that are still too narrow.
    fn size(&mut self, part: u16, mut edges: Vec<usize>, loads: &[f64]) -> Result<()> {
        let part = self.plant.library.catalogue.part(part);
        let kernel = Kernel::new(part, &["flow"], &["head_loss"])?;
        let index = part.parameter("diameter").context("a pipe needs a `diameter`")?;
        for diameter in DIAMETERS.map(|millimetres| f64::from(millimetres) / 1000.0) {
            edges.iter().for_each(|&edge| self.plant.edges[edge].values[index] = diameter);
            let flows = edges.iter().map(|&edge| MARGIN * loads[edge]).collect_vec();
            let mut losses = flows.clone();
            let mut batch =
                kernel.batch(edges.iter().map(|&edge| &self.plant.edges[edge].values[..]));
            batch.evaluate(&[&flows], &mut [&mut losses]);
            let is_narrow = |&(edge, flow, loss): &(usize, f64, f64)| {
                flow > FASTEST * FRAC_PI_4 * diameter * diameter
                    || loss > STEEPEST * self.value(Site::Edge(edge as u32), "length")
            };
            edges = itertools::izip!(edges, flows, losses)
                .filter(is_narrow)
                .map(|pipe| pipe.0)
                .collect();
        }
        Ok(())
    }
}
