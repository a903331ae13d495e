//! Everything about a network that changes during a run.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use cosym_core::library::Place;
use cosym_core::solver::{Change, Instance, Site};
use cosym_laws::Batch;
use itertools::Itertools;

use super::network::{Kind, Network, Operating, Patterned};
use super::outflows::{Outflow, pipe_leakage};
use super::zones::{Reach, Zones};
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::extras::{NONE, reference};
use crate::units::{CUBIC_FOOT, FOOT};

/// A pump is idle below this share of its design flow.
const IDLE: f64 = 1e-3;

/// The first guess for the flow in a closed link.
const SEEPAGE: f64 = 1e-6 * CUBIC_FOOT;

/// A new leak's first flow is that at this pressure, if there is less.
const LEAST_LEAK_PRESSURE: f64 = 1.0;

/// What a link is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Closed,
    /// Closed until the next look at it, by a full or empty tank or by too much head for a pump.
    Held,
    Open,
    /// A valve that is holding its setting.
    Active,
}

impl Status {
    pub fn is_closed(self) -> bool {
        matches!(self, Status::Closed | Status::Held)
    }
}

/// The junctions of one part that have an emitter or a leak.
#[derive(Clone)]
pub(super) struct Outlets {
    part: u16,
    pub rows: Vec<usize>,
    values: Vec<Vec<f64>>,
    pub batch: Batch,
    pub flows: Vec<f64>,
    /// For each that lets no water in, the coefficient and the exponent of its flow.
    pub one_way: Vec<Option<[f64; 2]>>,
}

#[derive(Clone)]
pub(super) struct State<'a> {
    pub network: &'a Network<'a>,
    pub heads: Vec<f64>,
    pub demands: Vec<f64>,
    pub flows: Vec<f64>,
    pub statuses: Vec<Status>,
    /// The links whose status is or may become other than open.
    pub switches: Vec<usize>,
    /// What lies between those, once it has been asked for.
    pub zones: OnceLock<Arc<Zones>>,
    /// The parameters of each group of links.
    pub batches: Vec<Batch>,
    pub outlets: Vec<Outlets>,
    /// The leakage of pipes, and then the holes that a [`super::Simulator`] has made.
    pub leaks: Vec<Outflow>,
    /// The demands that have too little pressure to be met in full, in the order of their rows.
    pub short_demands: Vec<Outflow>,
    /// What is in each tank.
    pub volumes: Vec<f64>,
    /// What changes have added to the junctions' own demands.
    pub added_demands: Vec<Patterned>,
    /// The rows that no source reaches; `None` once a status has changed.
    pub cut_off: Option<Vec<usize>>,
    /// The pumps that had too much head against them at the last look.
    pub stalled: Vec<usize>,
    /// The sustaining valves that are kept open, because some demand has no other supply.
    pub forced_open: Vec<usize>,
    /// Whether a solve goes on when its trials are spent.
    pub goes_on: bool,
    /// The rows around which links would not stop switching in the last solve.
    pub unbalanced: Vec<usize>,
}

impl<'a> State<'a> {
    /// EPANET's first guess: a foot a second in each pipe, and its design flow in each pump.
    pub fn new(network: &'a Network<'a>) -> State<'a> {
        let plant = network.plant;
        let [diameters, statuses, one_way] =
            [("diameter", FOOT), ("status", OPEN), ("one_way", 0.0)]
                .map(|(name, absent)| plant.column(Place::Edge, name, absent));
        let edges = || network.edges.iter().map(|&edge| edge as usize);
        let batches = network.groups.iter().map(|group| {
            let edges = network.edges[group.links.clone()].iter();
            group.kernel.batch(edges.map(|&edge| &plant.edges[edge as usize].values[..]))
        });
        let mut state = State {
            network,
            heads: network.elevations.clone(),
            demands: vec![0.0; network.nodes.len()],
            flows: edges()
                .map(|e| FOOT * std::f64::consts::FRAC_PI_4 * diameters[e].powi(2))
                .collect(),
            statuses: vec![Status::Open; network.edges.len()],
            switches: edges().positions(|e| statuses[e] != OPEN || one_way[e] != 0.0).collect(),
            zones: OnceLock::new(),
            batches: batches.collect(),
            outlets: Vec::new(),
            leaks: pipe_leakage(network),
            short_demands: Vec::new(),
            volumes: Vec::new(),
            added_demands: Vec::new(),
            cut_off: None,
            stalled: Vec::new(),
            forced_open: Vec::new(),
            goes_on: network.extras.options.continues,
            unbalanced: Vec::new(),
        };
        for tank in &network.tanks {
            let level = plant.value(Site::Node(network.nodes[tank.row]), "level").unwrap_or(0.0);
            state.heads[tank.row] += level;
            state.volumes.push(tank.volumes[0].at(level));
            state
                .switches
                .extend(network.incident[tank.row as u32].iter().map(|&link| link as usize));
        }
        let active = network.groups.iter().filter(|group| group.kind != Kind::Passive);
        state.switches.extend(active.flat_map(|group| group.links.clone()));
        state.switches.sort_unstable();
        state.switches.dedup();
        for link in state.switches.clone() {
            state.obey(link);
            state.flows[link] = state.first_flow(link);
        }
        let emitters = plant.column(Place::Node, "emitter", 0.0).into_iter().positions(|e| e > 0.0);
        for (part, nodes) in
            emitters.into_group_map_by(|&node| plant.nodes[node].part).into_iter().sorted()
        {
            let outlet = |node: usize| {
                (network.row(node as u32), plant.nodes[node].values.clone(), CUBIC_FOOT)
            };
            state.add_outlets(part, nodes.into_iter().map(outlet));
        }
        state
    }

    fn first_flow(&self, link: usize) -> f64 {
        match self.operating(link, Operating::DesignFlow) {
            _ if self.statuses[link].is_closed() => SEEPAGE,
            Some(flow) => flow * self.setting(link),
            None => self.flows[link],
        }
    }

    /// A parameter of a link, as it is now.
    pub fn value(&self, link: usize, parameter: &str) -> Option<f64> {
        let index = self.network.group_of(link);
        let group = &self.network.groups[index];
        Some(self.batches[index].get(link - group.links.start, group.part.parameter(parameter)?))
    }

    pub fn operating(&self, link: usize, parameter: Operating) -> Option<f64> {
        let index = self.network.group_of(link);
        let group = &self.network.groups[index];
        Some(
            self.batches[index].get(link - group.links.start, group.operating[parameter as usize]?),
        )
    }

    pub fn setting(&self, link: usize) -> f64 {
        self.operating(link, Operating::Setting).unwrap_or(1.0)
    }

    /// The `status` parameter of a link.
    pub fn ordered_status(&self, link: usize) -> f64 {
        self.operating(link, Operating::Status).unwrap_or(OPEN)
    }

    pub fn is_stuck(&self, link: usize) -> bool {
        self.operating(link, Operating::Stuck).is_some_and(|stuck| stuck != 0.0)
    }

    pub fn pressure(&self, row: usize) -> f64 {
        self.heads[row] - self.network.elevations[row]
    }

    /// The flow in a link, without what the equations let seep through a closed one.
    pub fn flow(&self, link: usize) -> f64 {
        if self.statuses[link].is_closed() { 0.0 } else { self.flows[link] }
    }

    pub fn set(&mut self, link: usize, parameter: &str, value: f64) {
        let index = self.network.group_of(link);
        let group = &self.network.groups[index];
        if let Some(parameter) = group.part.parameter(parameter) {
            self.batches[index].set(link - group.links.start, parameter, value);
        }
    }

    /// What a link has been told to do, whatever it is doing.
    pub fn order(&self, link: usize) -> Status {
        match (self.ordered_status(link), self.network.kind(link)) {
            (CLOSED, _) => Status::Closed,
            (_, Kind::Pump | Kind::PowerPump) if self.setting(link) <= 0.0 => Status::Closed,
            (REGULATING, Kind::Reducing | Kind::Sustaining | Kind::FlowControl) => Status::Active,
            _ => Status::Open,
        }
    }

    /// Sets a link's status, and says whether that changed it.
    pub fn switch(&mut self, link: usize, status: Status) -> bool {
        let before = std::mem::replace(&mut self.statuses[link], status);
        if before.is_closed() && !status.is_closed() && self.network.kind(link) == Kind::PowerPump {
            self.flows[link] = self.first_flow(link);
        }
        self.cut_off.take_if(|_| before != status);
        before != status
    }

    pub fn obey(&mut self, link: usize) {
        self.switch(link, self.order(link));
        if let Err(place) = self.switches.binary_search(&link) {
            self.switches.insert(place, link);
            self.zones.take();
        }
    }

    /// Whether a pump is switched on, but delivers next to nothing.
    pub fn is_idle(&self, pump: usize) -> bool {
        self.statuses[pump] == Status::Open && self.flows[pump] < IDLE * self.first_flow(pump)
    }

    /// A pump of constant power that has found its way shut cannot start again by itself, as a valve
    /// behind it opens only for the head that it no longer raises. So both get a fresh start.
    pub fn restart_idle_pumps(&mut self) {
        for pump in self.network.power_pumps().filter(|&pump| self.is_idle(pump)).collect_vec() {
            self.flows[pump] = self.first_flow(pump);
            let behind = self.reached_from(pump, 1);
            let is_shut_behind = |&link: &usize| {
                behind.has(self.network.ends[link][0] as usize)
                    && self.statuses[link] == Status::Closed
            };
            for link in self.switches.iter().copied().filter(is_shut_behind).collect_vec() {
                self.obey(link);
            }
        }
    }

    /// A pump of constant power can fall idle while the iterations have its way shut, and then stays
    /// so when the way opens. This starts each that has water and somewhere to put it, and says
    /// whether there were any.
    pub fn restart_stranded_pumps(&mut self) -> bool {
        let is_stranded = |&pump: &usize| {
            let [before, behind] = [0, 1].map(|end| self.reached_from(pump, end));
            let has_demand =
                self.demands.iter().positions(|&it| it > 0.0).any(|row| behind.has(row));
            let mut outlets = self.network.sources().chain(self.emissions().map(|(row, _)| row));
            self.network.sources().any(|row| before.has(row))
                && (has_demand || outlets.any(|row| behind.has(row)))
        };
        let idle = self.network.power_pumps().filter(|&pump| self.is_idle(pump));
        let stranded = idle.filter(is_stranded).collect_vec();
        for &pump in &stranded {
            self.flows[pump] = self.first_flow(pump);
        }
        !stranded.is_empty()
    }

    /// The rows that other links that are not closed join to one end of a link.
    fn reached_from(&self, link: usize, end: usize) -> Reach<'_> {
        let is_open = |other: usize, _| other != link && !self.statuses[other].is_closed();
        self.reached([self.network.ends[link][end] as usize], is_open)
    }

    /// Whether a control that gives this status and setting would change anything.
    pub fn would_change(&self, link: usize, status: f64, setting: Option<f64>) -> bool {
        (self.ordered_status(link) != status || setting.is_some_and(|s| s != self.setting(link)))
            && !self.is_stuck(link)
    }

    /// Carries out a control, and says whether it changed anything.
    pub fn command(&mut self, link: usize, status: f64, setting: Option<f64>) -> bool {
        let changes = self.would_change(link, status, setting);
        if changes {
            self.set(link, "status", status);
            setting.into_iter().for_each(|setting| self.set(link, "setting", setting));
            self.obey(link);
        }
        changes
    }

    /// Refuses a change that [`State::apply`] would not honour.
    pub fn check(network: &Network<'_>, Change { site, parameter, .. }: &Change) -> Result<()> {
        let is_fixed = ["elevation", "pattern", "curve"].contains(&&**parameter)
            || (matches!(site, Site::Node(_)) && !network.plant.part(*site).is("junction"));
        ensure!(
            !is_fixed,
            "not supported: changing `{parameter}` of {} during a run",
            network.plant.name(*site)
        );
        Ok(())
    }

    pub fn apply(&mut self, Change { site, parameter, value, .. }: &Change) {
        match *site {
            Site::Edge(edge) => {
                let link = self.network.links[edge as usize] as usize;
                self.set(link, parameter, *value);
                if ["status", "setting", "one_way"].contains(&&**parameter) {
                    self.obey(link);
                }
            }
            Site::Node(node) if parameter == "demand" => self.change_demand(node, *value),
            Site::Node(node) => self.change_outlet(node, parameter, *value),
        }
    }

    /// The difference from the junction's own demand follows its pattern, beside any categories.
    fn change_demand(&mut self, node: u32, demand: f64) {
        let Network { plant, extras, .. } = self.network;
        let of = |name, absent| plant.value(Site::Node(node), name).unwrap_or(absent);
        let (row, pattern) = (self.network.row(node) as u32, reference(of("pattern", NONE)));
        let added = (demand - of("demand", 0.0)) * extras.options.demand_multiplier;
        self.added_demands.retain(|known| known.0 != row);
        self.added_demands.push((row, added, pattern.or(extras.default_pattern())));
    }

    fn change_outlet(&mut self, node: u32, parameter: &str, value: f64) {
        let (plant, row) = (self.network.plant, self.network.row(node));
        let Instance { part: index, mut values } = plant.nodes[node as usize].clone();
        let mut all = Vec::new();
        if let Some(place) = self.outlets.iter().position(|outlets| outlets.part == index) {
            let Outlets { rows, values, flows, .. } = self.outlets.remove(place);
            all.extend(itertools::izip!(rows, values, flows));
        }
        if let Some(place) = all.iter().position(|outlet| outlet.0 == row) {
            values = all.remove(place).1;
        }
        let part = plant.catalogue().part(index);
        part.parameter(parameter).into_iter().for_each(|parameter| values[parameter] = value);
        let of = |name, absent| part.parameter(name).map_or(absent, |parameter| values[parameter]);
        let pressure = self.pressure(row).max(LEAST_LEAK_PRESSURE);
        let flow = of("emitter", 0.0) * pressure.powf(of("emitter_exponent", 0.5));
        all.push((row, values, flow));
        self.add_outlets(index, all.into_iter());
    }

    fn add_outlets(&mut self, part: u16, outlets: impl Iterator<Item = (usize, Vec<f64>, f64)>) {
        if let Some(kernel) = &self.network.emitters[usize::from(part)] {
            let (rows, values, flows): (Vec<_>, Vec<Vec<f64>>, Vec<_>) = outlets.multiunzip();
            let batch = kernel.batch(values.iter().map(Vec::as_slice));
            let Network { plant, nodes, extras, .. } = self.network;
            let law = |(&row, values): (&usize, &Vec<f64>)| {
                let site = Site::Node(nodes[row]);
                let of = |name| plant.part(site).parameter(name).map(|place| values[place]);
                // What a change adds to a junction's own emitter is a leak.
                let is_leak = of("emitter") > plant.value(site, "emitter");
                let law = [of("emitter")?, of("emitter_exponent").unwrap_or(0.5)];
                (is_leak || !extras.options.backflow).then_some(law)
            };
            let one_way = rows.iter().zip(&values).map(law).collect();
            self.outlets.push(Outlets { part, rows, values, batch, flows, one_way });
        }
    }

    /// The flow into a row through its links that are not closed.
    pub fn inflow(&self, row: usize) -> f64 {
        let links = self.network.incident[row as u32].iter().map(|&link| link as usize);
        let towards = |link: usize| match self.network.ends[link][1] as usize == row {
            true => self.flows[link],
            false => -self.flows[link],
        };
        links.filter(|&link| !self.statuses[link].is_closed()).map(towards).sum()
    }

    /// Each row that has an emitter or a leak, and the flow out of it.
    pub fn emissions(&self) -> impl Iterator<Item = (usize, f64)> {
        let outlets = self.outlets.iter();
        let emitted = outlets.flat_map(|it| it.rows.iter().copied().zip(it.flows.iter().copied()));
        let leaks = self.leaks.iter().filter(|leak| leak.coefficient > 0.0);
        emitted.chain(leaks.map(|leak| (leak.row, leak.flow)))
    }
}
