//! A run that its caller steers from one time to the next, and so need not hold in memory.

use anyhow::{Result, anyhow};
use cosym_core::solver::{Site, Warning};
use itertools::Itertools;

use super::network::Network;
use super::newton::Workspace;
use super::outflows::Outflow;
use super::period::Reading;
use super::state::State;
use super::warnings::Watch;
use crate::extras::Trigger;
use crate::extras::status::{CLOSED, OPEN};

/// What decides the heads and flows at one time.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    time: u64,
    volumes: Vec<f64>,
    /// The status and setting of each link that is operated.
    orders: Vec<[f64; 2]>,
}

/// A tank, with its cross-section at half its height.
pub(crate) struct Tank {
    pub node: u32,
    pub area: f64,
}

#[derive(Clone)]
pub(crate) struct Simulator<'a> {
    state: State<'a>,
    work: Workspace,
    watch: Watch<'a>,
    time: u64,
    inflows: Vec<f64>,
    /// The links that any control or rule acts on.
    operated: Vec<usize>,
    /// A factor on each of the network's demands, from the next time on; or none.
    pub demand_factors: Vec<f64>,
    /// Junctions whose demand is given, from the next time on.
    pub known_demands: Vec<(u32, f64)>,
}

impl<'a> Simulator<'a> {
    /// At time 0, and not yet solved.
    pub fn new(network: &'a Network<'a>) -> Simulator<'a> {
        let controlled = network.extras.controls.iter().map(|control| control.link);
        let ruled = network.extras.rules.iter().flat_map(|rule| rule.actions()).map(|it| it.link);
        let operated = controlled.chain(ruled).unique();
        Simulator {
            // One hard moment must not end a run of years.
            state: State { goes_on: true, ..State::new(network) },
            work: Workspace::default(),
            watch: Watch::new(network),
            time: 0,
            inflows: vec![0.0; network.tanks.len()],
            operated: operated.map(|edge| network.links[edge as usize] as usize).collect(),
            demand_factors: Vec::new(),
            known_demands: Vec::new(),
        }
    }

    /// Runs on until `time`, and solves there. The first call is for time 0.
    pub fn run_until(&mut self, time: u64) -> Result<()> {
        self.approach(time)?;
        self.solve_now()
    }

    /// Runs on until `time`, but does not solve there yet.
    pub fn approach(&mut self, time: u64) -> Result<()> {
        while self.time < time {
            self.time += self.state.pass_time(self.time, time - self.time, &mut self.inflows);
            if self.time < time {
                self.solve_now()?;
            }
        }
        Ok(())
    }

    fn solve_now(&mut self) -> Result<()> {
        self.set_demands();
        self.state.follow_controls(self.time, &self.inflows);
        let lost = self.settle()?;
        self.watch.inspect(&self.state, self.time, &lost);
        Ok(())
    }

    fn set_demands(&mut self) {
        let factors = Some(&self.demand_factors[..]).filter(|factors| !factors.is_empty());
        self.state.follow_patterns(self.time, factors);
        for &(node, demand) in &self.known_demands {
            self.state.demands[self.state.network.row(node)] = demand;
        }
    }

    /// Solves again, after a change. Gives the rows whose demand is cut off, with that demand.
    pub fn settle(&mut self) -> Result<Vec<(usize, f64)>> {
        let solved = self.state.solve(&mut self.work);
        solved.map_err(|failure| anyhow!(failure.describe(self.state.network, self.time)))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.watch.warnings().collect()
    }

    pub fn read(&self, readings: &[Reading]) -> impl Iterator<Item = f64> {
        let dry = self.state.cut_off.as_deref().unwrap_or_default();
        readings.iter().map(move |reading| reading.of(&self.state, dry))
    }

    /// Gives a junction a hole that is as yet shut, and gives the hole's number.
    pub fn add_hole(&mut self, node: u32) -> usize {
        let network = self.state.network;
        self.state.leaks.push(Outflow::leak(network, network.row(node), 0.0, 0.5));
        self.state.leaks.len() - 1
    }

    /// Sets the flow from a hole at a metre of pressure.
    pub fn open_hole(&mut self, hole: usize, coefficient: f64) {
        self.state.leaks[hole].coefficient = coefficient;
    }

    pub fn flow_from(&self, hole: usize) -> f64 {
        self.state.leaks[hole].flow
    }

    pub fn total_demand(&self) -> f64 {
        self.state.demands.iter().map(|demand| demand.max(0.0)).sum()
    }

    /// Adds to a junction's demand, until the next time.
    pub fn draw_from(&mut self, node: u32, flow: f64) {
        self.state.demands[self.state.network.row(node)] += flow;
    }

    /// Multiplies all demands, until the next time.
    pub fn scale_demands(&mut self, factor: f64) {
        self.state.demands.iter_mut().for_each(|demand| *demand *= factor);
    }

    /// Multiplies the friction of each pipe by the factor of its link, by way of its length.
    pub fn scale_resistances(&mut self, factors: &[f64]) {
        for (link, factor) in factors.iter().enumerate() {
            if let Some(length) = self.state.value(link, "length") {
                self.state.set(link, "length", length * factor);
            }
        }
    }

    pub fn tank(&self, index: usize) -> Tank {
        let tank = &self.state.network.tanks[index];
        let [_, area] = tank.volumes[0].segment((tank.levels[0] + tank.levels[1]) / 2.0);
        Tank { node: self.state.network.nodes[tank.row], area }
    }

    pub fn is_half_full(&self, index: usize) -> bool {
        let [empty, full] = self.state.network.tanks[index].limits;
        self.state.volumes[index] > (empty + full) / 2.0
    }

    pub fn tanks(&self) -> usize {
        self.inflows.len()
    }

    /// Changes a tank's level by so many metres, or as far as its limits allow.
    pub fn raise_tank(&mut self, index: usize, rise: f64) -> f64 {
        let tank = &self.state.network.tanks[index];
        let before = self.state.pressure(tank.row);
        let level = (before + rise).clamp(tank.levels[0], tank.levels[1]);
        self.state.set_volume(index, tank.volumes[0].at(level));
        level - before
    }

    /// The links that are switched on and off by what happens in the network, and not by the clock
    /// alone. A model with any error gets their times wrong.
    pub fn switched_links(&self) -> Vec<u32> {
        let extras = &self.state.network.extras;
        let watching = (extras.controls.iter())
            .filter(|it| matches!(it.trigger, Trigger::Above(..) | Trigger::Below(..)))
            .map(|control| (control.link, control.status));
        let ruled = extras.rules.iter().flat_map(|it| it.actions()).map(|it| (it.link, it.status));
        let switched = watching.chain(ruled).filter(|it| [OPEN, CLOSED].contains(&it.1));
        switched.map(|(edge, _)| edge).unique().collect()
    }

    /// Closes a link that is open, or opens one that is closed.
    pub fn toggle(&mut self, edge: u32) {
        let network = self.state.network;
        let link = network.links[edge as usize] as usize;
        if self.state.ordered_status(link) == CLOSED {
            let is_stopped =
                network.plant.part(Site::Edge(edge)).is("pump") && self.state.setting(link) == 0.0;
            self.state.command(link, OPEN, is_stopped.then_some(1.0));
        } else {
            self.state.command(link, CLOSED, None);
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let order = |&link: &usize| [self.state.ordered_status(link), self.state.setting(link)];
        let (volumes, orders) = (self.state.volumes.clone(), self.operated.iter().map(order));
        Snapshot { time: self.time, volumes, orders: orders.collect() }
    }

    /// Solves a snapshot of this network, or of one that differs from it only in its parameters.
    pub fn restore(&mut self, Snapshot { time, volumes, orders }: &Snapshot) -> Result<()> {
        self.time = *time;
        self.set_demands();
        volumes.iter().enumerate().for_each(|(tank, &volume)| self.state.set_volume(tank, volume));
        for (&link, &[status, setting]) in self.operated.iter().zip(orders) {
            self.state.command(link, status, Some(setting));
        }
        self.settle().map(drop)
    }

    /// How much a change would add to each reading: nothing, if there is then no solution. The change
    /// is undone.
    pub fn effect_of(
        &mut self,
        readings: &[Reading],
        change: impl FnOnce(&mut Simulator<'a>),
    ) -> Vec<f64> {
        let (before, mut effect) = (self.state.clone(), self.read(readings).collect_vec());
        change(self);
        match self.state.solve(&mut self.work) {
            Ok(_) => {
                effect.iter_mut().zip(self.read(readings)).for_each(|(it, after)| *it = after - *it)
            }
            Err(_) => effect.fill(0.0),
        }
        self.state = before;
        effect
    }
}

impl Snapshot {
    pub fn has_orders_of(&self, other: &Snapshot) -> bool {
        self.orders == other.orders
    }
}
