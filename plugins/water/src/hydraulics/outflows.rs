//! Flows out of the network that follow the pressure and never turn inwards: the leakage of pipes,
//! holes, and demands that are short of pressure.
//!
//! An outflow at one of its bounds drops out of the equations until the pressure calls it back. This is
//! the active-set method of Deuerlein, Piller, Elhay and Simpson (2019).

use cosym_core::solver::Site;
use itertools::izip;

use super::network::Network;
use super::newton::{LEAST_SLOPE, Step};
use super::state::State;
use super::switching::FLOW_TOLERANCE;
use crate::extras::{Leakage, PressureDriven};
use crate::units::GRAVITY;

/// The discharge coefficient that EPANET gives the cracks of a pipe.
const CRACK_DISCHARGE: f64 = 0.6;

/// A flow of `coefficient * (head - base) ^ exponent`, between 0 and `most`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outflow {
    pub row: usize,
    pub coefficient: f64,
    pub flow: f64,
    base: f64,
    exponent: f64,
    most: f64,
    /// The flow that its tangent gives at the present head, and the slope of that.
    pub tangent: [f64; 2],
}

/// Most outflows are orifices, whose powers have a quicker way.
fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        0.5 => base.sqrt(),
        2.0 => base * base,
        _ => base.powf(exponent),
    }
}

impl Outflow {
    pub fn leak(network: &Network<'_>, row: usize, coefficient: f64, exponent: f64) -> Outflow {
        let (base, most) = (network.elevations[row], f64::INFINITY);
        Outflow { row, coefficient, flow: 0.0, base, exponent, most, tangent: [0.0; 2] }
    }

    /// The share `met` of a demand.
    fn demand(state: &State<'_>, law: &PressureDriven, row: usize, met: f64) -> Outflow {
        let most = state.demands[row];
        let coefficient = most / (law.required - law.minimum).powf(law.exponent);
        let leak = Outflow::leak(state.network, row, coefficient, law.exponent);
        Outflow { base: leak.base + law.minimum, most, flow: met * most, ..leak }
    }

    /// How much of a demand is not met.
    pub fn shortfall(&self) -> f64 {
        self.most - self.flow
    }

    fn at(&self, head: f64) -> f64 {
        (self.coefficient * power((head - self.base).max(0.0), self.exponent)).min(self.most)
    }

    fn linearise(&mut self, head: f64) {
        let by_law = self.at(head);
        let stays_full = self.flow >= self.most && by_law >= self.most;
        // Newton's method is safe on whichever of the law and its inverse is convex.
        if self.flow <= 0.0 || self.exponent > 1.0 || self.coefficient == 0.0 {
            self.flow = by_law;
        }
        self.tangent = [self.flow, 0.0];
        if self.flow > 0.0 && !stays_full {
            let pressure = power(self.flow / self.coefficient, self.exponent.recip());
            let slope = (self.exponent * self.flow / pressure).min(LEAST_SLOPE.recip());
            self.tangent = [self.flow + slope * (head - self.base - pressure), slope];
        }
    }

    /// Follows a head that has just changed by `rise`.
    fn advance(&mut self, head: f64, rise: f64, step: &mut Step) {
        let target = self.tangent[0] + self.tangent[1] * rise;
        let flow = target.clamp(0.0, self.most);
        step.change += (flow - self.flow).abs();
        step.is_unsettled |= (target - self.at(head)).abs() > FLOW_TOLERANCE;
        self.flow = flow;
    }
}

/// The cracks of each pipe, shared among the junctions at its ends. They have a fixed area, and one
/// that grows with the pressure.
pub(super) fn pipe_leakage(network: &Network<'_>) -> Vec<Outflow> {
    let Network { plant, extras, .. } = network;
    let mut areas = vec![[0.0; 2]; if extras.leakage.is_empty() { 0 } else { plant.nodes.len() }];
    for &Leakage { pipe, area, expansion } in &extras.leakage {
        let ends = plant.topology.edges[pipe as usize].into_iter();
        let junctions = ends.filter(|&node| plant.part(Site::Node(node)).is("junction"));
        let length = plant.value(Site::Edge(pipe), "length").unwrap_or(0.0);
        let share = length / junctions.clone().count() as f64;
        for node in junctions {
            let sums = &mut areas[network.row(node)];
            *sums = [sums[0] + share * area, sums[1] + share * expansion];
        }
    }
    let per_area = CRACK_DISCHARGE * (2.0 * GRAVITY).sqrt();
    let of_row = |(row, areas): (usize, [f64; 2])| {
        let open = areas.into_iter().zip([0.5, 1.5]).filter(|&(area, _)| area > 0.0);
        open.map(move |(area, exponent)| Outflow::leak(network, row, per_area * area, exponent))
    };
    areas.into_iter().enumerate().flat_map(of_row).collect()
}

impl State<'_> {
    /// Lets the demands that were short of pressure follow their patterns.
    pub(super) fn renew_short_demands(&mut self) {
        let Some(law) = &self.network.pressure_driven else { return };
        let short = self.short_demands.iter().filter(|it| self.demands[it.row] > 0.0);
        let renewed = short.map(|it| Outflow::demand(self, law, it.row, it.flow / it.most));
        self.short_demands = renewed.collect();
    }

    pub(super) fn linearise_outflows(&mut self) {
        for outflow in self.leaks.iter_mut().chain(&mut self.short_demands) {
            outflow.linearise(self.heads[outflow.row]);
        }
    }

    /// `rises` has the change of each row's head in its second place.
    pub(super) fn advance_outflows(&mut self, rises: &[[f64; 2]], step: &mut Step) {
        for outflow in self.leaks.iter_mut().chain(&mut self.short_demands) {
            outflow.advance(self.heads[outflow.row], rises[outflow.row][1], step);
        }
        let Some(law) = &self.network.pressure_driven else { return };
        let is_short = |(&demand, head, elevation): (&f64, &f64, &f64)| {
            (demand > 0.0) & (head - elevation < law.required)
        };
        let rows = || izip!(&self.demands, &self.heads, &self.network.elevations);
        if self.short_demands.is_empty() && !rows().fold(false, |any, row| any | is_short(row)) {
            return;
        }
        let mut known = self.short_demands.iter().peekable();
        let mut short = Vec::with_capacity(known.len());
        for (row, is_short) in rows().map(is_short).enumerate() {
            match known.next_if(|outflow| outflow.row == row) {
                Some(outflow) if is_short || outflow.shortfall() > 0.0 => short.push(*outflow),
                None if is_short => {
                    short.push(Outflow::demand(self, law, row, 1.0));
                    step.is_unsettled = true;
                }
                _ => {}
            }
        }
        self.short_demands = short;
    }

    /// How much of a row's demand is not met.
    pub(super) fn shortfall_at(&self, row: usize) -> f64 {
        let place = self.short_demands.binary_search_by_key(&row, |outflow| outflow.row);
        place.map_or(0.0, |place| self.short_demands[place].shortfall())
    }
}
