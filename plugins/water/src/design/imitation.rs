//! Designs a twin that runs as its original does.
//!
//! Flows come first: each tank takes or gives what one of the original's does, and the original's
//! diameters are dealt out to match its velocities. Pumps and valves go where they change no flow. The
//! ground comes last, and is laid so far below the heads that the pressures are the original's.

use std::f64::consts::FRAC_PI_4;
use std::ops::Range;

use anyhow::Result;
use cosym_core::Options;
use cosym_core::library::Place;
use cosym_core::solver::Site;
use cosym_plants::HOUR;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Draft;
use super::branches::{Branch, Stem};
use super::diameters::{by_flow, exchange, of_rank};
use super::operation::{Hours, Operation, distance, mean, sorted, velocity};
use super::pressure::{LEVEL, WIDENING};
use super::town::rounded;
use crate::extras::{NONE, Series};
use crate::hydraulics::DAY;

/// The nodes of all attempts together, and the least and the most attempts.
const EFFORT: usize = 30_000;
const ATTEMPTS: [usize; 2] = [2, 30];

/// The Kolmogorov-Smirnov distance at which the search ends.
const NEAR_ENOUGH: f64 = 0.09;

/// What the distance over a day counts for, if the original is meant to be solved at time 0 alone.
const UNASKED_DAY: f64 = 0.15;

/// How often the diameters are dealt out by flow, and then how often they are exchanged.
const DEALS: usize = 3;
const EXCHANGES: usize = 3;

/// The most by which the tanks' flows are scaled to meet the velocities, either way.
const MOST_SCALING: f64 = 20.0;

/// Each attempt aims the mean velocity at the original's times a factor from this range.
const AIMS: Range<f64> = 0.6..1.1;

/// The shares of the ranks by which the demands in branches are moved down.
const SORTINGS: Range<f64> = -0.3..0.7;

/// The least share of the demand at time 0 that comes from the reservoirs.
const LEAST_SUPPLY: f64 = 0.2;

/// No tank is so small that its first flow fills or empties it in fewer seconds. It is widened so often.
const SHORTEST_SWING: f64 = 6.0 * HOUR;
const WIDENINGS: usize = 3;

/// A day is steady if in it the heads fall by less than this many metres, on average.
const STEADY: f64 = 3.0;

/// The metres of head that a reducing valve takes, and the most of the nodes that are behind one.
const REDUCTION: f64 = 20.0;
pub(super) const LARGEST_ZONE: f64 = 0.15;

/// In metres: the least pressure of any twin, and its lowest ground.
const LEAST_PRESSURE: f64 = 5.0;
const LOWEST_GROUND: f64 = 10.0;

/// These depend on the ground, which is laid later.
const PRESSURE_WARNINGS: [&str; 2] = ["negative_pressure", "impossible_pressure"];

/// The best of several attempts, with its distance from the original, unless none is sound.
pub(super) fn closest(
    draft: impl Fn(u64) -> Result<Draft>,
    demands: &[f64],
    operation: &Operation,
    options: &Options,
) -> Result<Option<(f64, Draft)>> {
    let (is_pumped, least_pressure) =
        (!options.get::<bool>("gravity")?, options.get("least_pressure")?);
    let mut best: Option<(f64, Draft)> = None;
    for attempt in 1.. {
        let mut draft = draft(attempt as u64)?;
        let attempts = (EFFORT / draft.town.elevations.len()).clamp(ATTEMPTS[0], ATTEMPTS[1]);
        // An attempt that has no solution is only a bad one.
        if let Ok(Some(gap)) = draft.imitate(demands, operation, is_pumped, least_pressure)
            && best.as_ref().is_none_or(|(least, _)| gap < *least)
        {
            best = Some((gap, draft));
        }
        if attempt >= attempts || best.as_ref().is_some_and(|(gap, _)| *gap <= NEAR_ENOUGH) {
            break;
        }
    }
    Ok(best)
}

impl Draft {
    /// Gives the distance from the original, or `None` if the result is not sound.
    fn imitate(
        &mut self,
        demands: &[f64],
        operation: &Operation,
        is_pumped: bool,
        least_pressure: f64,
    ) -> Result<Option<f64>> {
        let values = operation.pattern.clone();
        self.extras.patterns =
            vec![Series { name: "demand".to_owned(), values, comment: String::new() }];
        self.extras.options.default_pattern = "none".to_owned();
        self.extras.times.duration = operation.duration;
        self.settle(demands)?;
        let stems = self.stems(|node| !self.reservoirs.contains(&node));
        self.sort_demands(&stems)?;
        let branches = self.branches(&stems);
        let stations = self.plan_stations(&stems, &branches, operation, is_pumped);
        let flows = self.deal_pipes(operation)?;

        let nodes = self.plant.nodes.len() as f64;
        let count = |share: f64| (share * nodes).round() as usize;
        let mut is_free = vec![true; flows.len()];
        stations.iter().for_each(|it| is_free[it.edge as usize] = false);
        let zones = self.zones(&stems, &branches, count(operation.reducing_valves));
        stems.iter().for_each(|stem| is_free[stem.edge as usize] = false);
        self.add_throttles(
            is_free.into_iter().positions(|it| it).collect(),
            count(operation.other_valves),
        )?;
        self.build_stations(&stations, &flows, count(operation.controls))?;
        let heads = self.solve(0)?.heads.remove(0);
        for &Stem { node, edge, parent } in &zones {
            let setting = heads[node as usize] - REDUCTION - self.town.elevations[node as usize];
            self.install_reducing_valve(edge, parent, setting)?;
        }
        let Some(hours) = self.float_tanks(&heads, operation)? else { return Ok(None) };
        let lowest = operation.at_start[0][0].max(LEAST_PRESSURE).min(least_pressure);
        let hours = self.lay_ground(hours, &operation.at_start[0], lowest, &zones)?;

        let gap = |count: usize, wanted: &[Vec<f64>; 2]| {
            let own = hours.distributions(&self.plant, count);
            distance(&own[0], &wanted[0]).max(distance(&own[1], &wanted[1]))
        };
        let weight = if operation.duration == 0 { UNASKED_DAY } else { 1.0 };
        Ok(Some(gap(1, &operation.at_start).max(weight * gap(usize::MAX, &operation.over_a_day))))
    }

    /// Moves small demands into the branches, or out of them, to a degree that each attempt draws anew.
    /// That decides how slow the slowest water is.
    fn sort_demands(&mut self, stems: &[Stem]) -> Result<()> {
        let demands = self.plant.column(Place::Node, "demand", 0.0);
        let mut keys = demands.iter().map(|_| self.rng.random::<f64>()).collect_vec();
        let shift = self.rng.random_range(SORTINGS);
        stems.iter().for_each(|stem| keys[stem.node as usize] -= shift);
        let sources = self.sources();
        let consumers = (0..demands.len()).filter(|&node| !sources.contains(&(node as u32)));
        let dealt = sorted(consumers.clone().map(|node| demands[node]));
        let order = consumers.sorted_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        order.zip(dealt).try_for_each(|(node, demand)| {
            self.plant.set(Site::Node(node as u32), "demand", demand)
        })
    }

    fn solve(&mut self, seconds: u64) -> Result<Hours> {
        self.plant.extras = serde_json::to_value(&self.extras)?;
        Hours::simulate(&self.plant, seconds)
    }

    /// Lays the pipes and the reservoirs. Each tank is as yet a junction, with the tank's inflow as its
    /// demand. Gives the flows at time 0.
    fn deal_pipes(&mut self, operation: &Operation) -> Result<Vec<f64>> {
        let Operation { diameters: sizes, roughnesses, at_start: [_, velocities], .. } = operation;
        for edge in 0..self.town.lengths.len() {
            let mut given = vec![("length", self.town.lengths[edge])];
            given.extend(roughnesses.choose(&mut self.rng).map(|&it| ("roughness", it)));
            let pipe = self.draw(self.formula, &given)?;
            self.plant.edges.push(pipe);
        }
        let demand = operation.pattern[0]
            * self.plant.column(Place::Node, "demand", 0.0).iter().sum::<f64>();
        for reservoir in self.reservoirs.clone() {
            self.plant.nodes[reservoir as usize] = self.draw("reservoir", &[("elevation", 0.0)])?;
        }
        let (mut diameters, mut scale) =
            (vec![sizes[sizes.len() / 2]; self.plant.edges.len()], 1.0);
        let (mut flows, aim) = (Vec::new(), self.rng.random_range(AIMS));
        for round in 0..=DEALS + EXCHANGES {
            self.draw_from_tanks(&operation.tank_inflows, scale, demand)?;
            for (edge, &diameter) in (0..).zip(&diameters) {
                self.plant.set(Site::Edge(edge), "diameter", diameter)?;
            }
            flows = self.solve(0)?.flows.remove(0);
            if round < DEALS {
                diameters = by_flow(sizes, &flows);
            } else {
                exchange(&mut diameters, &flows, velocities, &mut self.rng);
            }
            let own = flows.iter().zip(&diameters).map(|(&flow, &it)| velocity(flow, it));
            scale *= aim * mean(velocities) / mean(&own.collect_vec());
            scale = scale.clamp(MOST_SCALING.recip(), MOST_SCALING);
        }
        Ok(flows)
    }

    /// The first tanks get the greatest of the `inflows`.
    fn draw_from_tanks(&mut self, inflows: &[f64], scale: f64, demand: f64) -> Result<()> {
        let count = self.tanks.len();
        let inflow =
            |rank| if inflows.is_empty() { 0.0 } else { scale * of_rank(inflows, rank, count) };
        let inflows = (0..count).rev().map(inflow).collect_vec();
        let lacking = ((LEAST_SUPPLY - 1.0) * demand - inflows.iter().sum::<f64>()).max(0.0);
        for (&tank, inflow) in self.tanks.iter().zip(inflows) {
            self.plant.set(Site::Node(tank), "demand", inflow + lacking / count as f64)?;
            self.plant.set(Site::Node(tank), "pattern", NONE)?;
        }
        Ok(())
    }

    /// The stems of the largest branches that have no tank.
    fn zones(&self, stems: &[Stem], branches: &[Branch], count: usize) -> Vec<Stem> {
        let largest = LARGEST_ZONE * branches.len() as f64;
        let suits = |node: u32| {
            branches[node as usize].tanks == 0
                && branches[node as usize].size as f64 <= largest.max(1.0)
        };
        let mut is_stemmed = vec![false; branches.len()];
        stems.iter().for_each(|stem| is_stemmed[stem.node as usize] = true);
        let sources = self.sources();
        let is_outermost = |it: &&Stem| {
            suits(it.node)
                && !(is_stemmed[it.parent as usize] && suits(it.parent))
                && !sources.contains(&it.parent)
        };
        let outermost = stems.iter().filter(is_outermost).copied();
        outermost
            .k_largest_by_key(count, |stem| (branches[stem.node as usize].size, stem.edge))
            .collect()
    }

    /// Stands each tank at the head that its junction has, so that the flows stay. Widens them until the
    /// day is steady and without a warning, and gives that day.
    fn float_tanks(&mut self, heads: &[f64], operation: &Operation) -> Result<Option<Hours>> {
        for tank in self.tanks.clone() {
            let swing = self.value(Site::Node(tank), "demand").abs() * SHORTEST_SWING;
            let area = (operation.tank_volume / 2.0).max(swing) / LEVEL;
            let given = [
                ("elevation", heads[tank as usize] - LEVEL),
                ("level", LEVEL),
                ("max_level", 2.0 * LEVEL),
                ("diameter", (area / FRAC_PI_4).sqrt().ceil().max(1.0)),
            ];
            self.plant.nodes[tank as usize] = self.draw("tank", &given)?;
        }
        for widenings in 0..=WIDENINGS {
            let is_sound = |hours: &Hours| {
                hours.warnings.iter().all(|it| PRESSURE_WARNINGS.contains(&&*it.kind))
            };
            if let Some(hours) = self.solve(DAY).ok().filter(is_sound)
                && (widenings == WIDENINGS || self.tanks.is_empty() || hours.mean_fall() < STEADY)
            {
                return Ok(Some(hours));
            }
            for site in self.tanks.iter().map(|&tank| Site::Node(tank)) {
                self.plant.set(
                    site,
                    "diameter",
                    (WIDENING * self.value(site, "diameter")).round(),
                )?;
            }
        }
        Ok(None)
    }

    /// Gives the higher `pressures` to the junctions that lie deeper below their heads among the town's
    /// hills, and none less than `lowest` at any hour. Gives the hours with the heads as they then are.
    fn lay_ground(
        &mut self,
        mut hours: Hours,
        pressures: &[f64],
        lowest: f64,
        zones: &[Stem],
    ) -> Result<Hours> {
        let (hills, heads) = (self.town.elevations.clone(), &hours.heads[0]);
        let mut ground = self.plant.column(Place::Node, "elevation", 0.0);
        let junctions = (0..hills.len())
            .filter(|&node| self.plant.part(Site::Node(node as u32)).is("junction"));
        let junctions = junctions
            .sorted_by(|&a, &b| (heads[a] - hills[a]).total_cmp(&(heads[b] - hills[b])))
            .collect_vec();
        for (rank, &node) in junctions.iter().enumerate() {
            let pressure = between(pressures, (rank as f64 + 0.5) / junctions.len() as f64);
            ground[node] = (heads[node] - pressure).min(hours.least_head(node) - lowest);
        }
        let rise = LOWEST_GROUND - ground.iter().copied().fold(f64::MAX, f64::min);
        for (node, elevation) in (0..).zip(&ground) {
            self.plant.set(Site::Node(node), "elevation", rounded(elevation + rise, 2))?;
        }
        for &Stem { node, edge, .. } in zones {
            let setting = self.value(Site::Edge(edge), "setting") + hills[node as usize]
                - ground[node as usize];
            self.plant.set(Site::Edge(edge), "setting", rounded(setting, 1))?;
        }
        hours.heads.iter_mut().flatten().for_each(|head| *head += rise);
        Ok(hours)
    }
}

/// The quantile at a `share`, on straight lines between the means of equally large groups.
fn between(means: &[f64], share: f64) -> f64 {
    let place = (share * means.len() as f64 - 0.5).max(0.0);
    let [below, above] = [0, 1].map(|next| means[(place as usize + next).min(means.len() - 1)]);
    below + place.fract() * (above - below)
}
