//! The pumping stations of a twin, and the controls by which they keep their tanks filled.

use anyhow::Result;
use cosym_core::library::Place;
use cosym_core::solver::Site;
use itertools::Itertools;

use super::Draft;
use super::branches::{Branch, Stem};
use super::equipment::LIFT;
use super::imitation::LARGEST_ZONE;
use super::operation::Operation;
use super::pressure::LEVEL;
use super::town::{PEAK, rounded};
use crate::extras::status::{CLOSED, OPEN};
use crate::extras::{Control, Trigger};

/// The metres above and below [`LEVEL`] at which a station's first pump stops and starts. Each further
/// pump does so this much lower.
const BAND: f64 = 2.5;
const STAGGER: f64 = 0.2;
const MOST_STAGES: usize = 5;

/// Pumps side by side, in place of the only pipe to what they supply.
pub(super) struct Station {
    pub edge: u32,
    from: u32,
    pumps: usize,
    /// The mean demand that it must meet, and the tank that it fills.
    demand: f64,
    tank: Option<u32>,
}

impl Draft {
    /// Boosters lift into the branches of tanks, and intakes out of the reservoirs. This also puts the
    /// tanks with the largest branches first.
    pub(super) fn plan_stations(
        &mut self,
        stems: &[Stem],
        branches: &[Branch],
        operation: &Operation,
        is_pumped: bool,
    ) -> Vec<Station> {
        let count =
            |share: f64| (share * branches.len() as f64).round() as usize * usize::from(is_pumped);
        let mut stem_of = vec![None; branches.len()];
        stems.iter().for_each(|stem| stem_of[stem.node as usize] = Some(*stem));
        let largest = (LARGEST_ZONE * branches.len() as f64).max(2.0);
        let zone = |tank: u32| {
            let inwards =
                std::iter::successors(stem_of[tank as usize], |stem| stem_of[stem.parent as usize]);
            let is_own = |it: &Branch| it.tanks == 1 && it.size as f64 <= largest;
            inwards.take_while(|stem| is_own(&branches[stem.node as usize])).last()
        };
        let size = |tank: u32| zone(tank).map_or(0, |stem| branches[stem.node as usize].size);
        self.tanks.sort_by_key(|&tank| std::cmp::Reverse(size(tank)));
        let filling = operation.tank_inflows.iter().filter(|&&inflow| inflow >= 0.0).count();
        let filling = (filling * self.tanks.len()).div_ceil(operation.tank_inflows.len().max(1));
        let booster = |&tank: &u32| {
            let Stem { node, edge, parent } = zone(tank)?;
            Some(Station {
                edge,
                from: parent,
                pumps: 0,
                demand: branches[node as usize].demand,
                tank: Some(tank),
            })
        };
        let (mut intake_pumps, booster_pumps) =
            (count(operation.intake_pumps), count(operation.booster_pumps));
        // An intake that is ever to stop needs a tank that floats on its own zone.
        let room = self.tanks.len().saturating_sub(usize::from(intake_pumps > 0));
        let mut boosters = self
            .tanks
            .iter()
            .take(booster_pumps.min(filling).min(room))
            .filter_map(booster)
            .collect_vec();
        if boosters.is_empty() {
            intake_pumps += booster_pumps;
        }
        let forest = self.forest();
        let demand = self.plant.column(Place::Node, "demand", 0.0).iter().sum::<f64>()
            / self.reservoirs.len() as f64;
        let floating = self
            .tanks
            .iter()
            .copied()
            .filter(|&tank| boosters.iter().all(|it| it.tank != Some(tank)));
        let mut floating = floating.collect_vec().into_iter().cycle();
        let intake = |&from: &u32| {
            let &edge = forest.incident[from].iter().exactly_one().ok()?;
            Some(Station { edge, from, pumps: 0, demand, tank: floating.next() })
        };
        let mut intakes =
            self.reservoirs.iter().filter_map(intake).take(intake_pumps).collect_vec();
        for (stations, pumps) in [(&mut boosters, booster_pumps), (&mut intakes, intake_pumps)] {
            let count = stations.len();
            for (place, station) in stations.iter_mut().enumerate() {
                station.pumps = (pumps - place).div_ceil(count);
            }
        }
        boosters.into_iter().chain(intakes).collect()
    }

    /// Sizes each station for its pipe's flow at time 0, or for its peak demand. As many pumps follow the
    /// level of their tank as there are pairs of `controls` for.
    pub(super) fn build_stations(
        &mut self,
        stations: &[Station],
        flows: &[f64],
        controls: usize,
    ) -> Result<()> {
        let mut controlled = Vec::new();
        for &Station { edge, from, pumps, demand, tank } in stations {
            let flow = flows[edge as usize].abs().max(PEAK * demand) / pumps as f64;
            self.install_pump(edge as usize, from, flow)?;
            self.sink_reservoir(from)?;
            for stage in 0..pumps {
                let link = if stage == 0 { edge } else { self.double(edge) };
                controlled.extend(tank.map(|tank| (stage, link, tank)));
            }
        }
        for (stage, link, tank) in controlled.into_iter().sorted().take(controls.div_ceil(2)) {
            let level =
                |band: f64| rounded(LEVEL + band - STAGGER * stage.min(MOST_STAGES) as f64, 1);
            self.extras.controls.extend([
                Control {
                    link,
                    status: OPEN,
                    setting: Some(1.0),
                    trigger: Trigger::Below(tank, level(-BAND)),
                },
                Control {
                    link,
                    status: CLOSED,
                    setting: Some(0.0),
                    trigger: Trigger::Above(tank, level(BAND)),
                },
            ]);
        }
        Ok(())
    }

    /// Lowers a reservoir by what its pumps lift, so that it stays level with those that have none.
    fn sink_reservoir(&mut self, node: u32) -> Result<()> {
        match self.reservoirs.contains(&node) {
            true => self.plant.set(Site::Node(node), "elevation", -LIFT),
            false => Ok(()),
        }
    }

    /// Adds a copy of a link beside it, and gives that.
    fn double(&mut self, edge: u32) -> u32 {
        let ends = self.plant.topology.edges[edge as usize];
        self.topology().edges.push(ends);
        self.town.lengths.push(0.0);
        self.plant.edges.push(self.plant.edges[edge as usize].clone());
        self.plant.edges.len() as u32 - 1
    }
}
