//! Finds the demands that no source can meet.

use itertools::Itertools;

use super::clock::hours_and_minutes;
use super::network::{Kind, Network};
use super::newton::Workspace;
use super::state::{State, Status};
use super::zones::{Reach, Zones};

/// How often in one solve idle pumps are started again. Starting one can strand another.
const MOST_RESTARTS: usize = 4;

/// Why a solve has no answer, with the rows to blame.
pub(super) enum Failure {
    CutOff(Vec<usize>),
    NotConverged(Vec<usize>),
}

impl Failure {
    pub fn describe(&self, network: &Network<'_>, time: u64) -> String {
        let (Failure::CutOff(rows) | Failure::NotConverged(rows)) = self;
        let nodes = rows.iter().map(|&row| network.nodes[row]).sorted_unstable().collect_vec();
        let (nodes, trials) = (network.plant.list(&nodes), network.extras.options.trials);
        let time = hours_and_minutes(time);
        match self {
            Failure::CutOff(_) => {
                format!(
                    "at {time}, the demand at {nodes} is cut off from every source; look for closed links and empty tanks"
                )
            }
            Failure::NotConverged(_) => {
                format!(
                    "at {time}, the solve does not converge in {trials} trials, around {nodes}; check the valves and controls there, or raise `Trials` in [OPTIONS]"
                )
            }
        }
    }
}

impl State<'_> {
    /// Solves, and gives the rows whose demand is cut off, with that demand. The answer is that of
    /// the network without them.
    pub fn solve(&mut self, work: &mut Workspace) -> Result<Vec<(usize, f64)>, Failure> {
        let mut lost = Vec::new();
        if self.cut_off.as_ref().is_none_or(|rows| !rows.is_empty()) {
            // What is shut off on purpose cannot come back, and would only lead the iterations astray.
            let shut = |link: usize| {
                self.statuses[link] == Status::Closed && self.order(link) == Status::Closed
            };
            let severed = self.unreached(|link, _| !shut(link));
            self.drop_demands(&severed, &mut lost);
        }
        let (mut restarts, mut may_release) = (0, true);
        loop {
            let outcome = self.converge(work);
            if outcome.is_ok() && restarts < MOST_RESTARTS && self.restart_stranded_pumps() {
                restarts += 1;
                continue;
            }
            if std::mem::take(&mut may_release) && self.release_sustaining_valves() {
                continue;
            }
            let mut cut_off =
                self.cut_off.take().unwrap_or_else(|| self.unreached(|l, r| self.feeds(l, r)));
            if outcome.is_err() {
                // The iterations may have ended just when the links of empty tanks had opened again.
                let empty = self.network.tanks.iter().filter(|tank| self.is_empty(tank));
                let empty = empty.map(|tank| tank.row).collect_vec();
                cut_off = self.unreached(|l, row| self.feeds(l, row) && !empty.contains(&row));
            }
            if self.force_sustaining_valves(&cut_off) {
                continue;
            }
            let has_dropped = self.drop_demands(&cut_off, &mut lost);
            self.cut_off = Some(cut_off);
            if !has_dropped {
                self.unbalanced.clear();
                match outcome {
                    Err(rows) if self.goes_on && self.converge_unswitched(work) => {
                        self.unbalanced = rows
                    }
                    outcome => outcome.map_err(Failure::NotConverged)?,
                }
                return Ok(lost);
            }
        }
    }

    /// A sustaining valve cannot throttle the only way to a demand. As in EPANET it opens, and fails
    /// to hold its pressure. Says whether any did.
    fn force_sustaining_valves(&mut self, cut_off: &[usize]) -> bool {
        if cut_off.iter().all(|&row| self.demands[row] <= 0.0) {
            return false;
        }
        let is_cut_off = |row: u32| cut_off.binary_search(&(row as usize)).is_ok();
        let is_only_way = |&link: &usize| {
            let [from, to] = self.network.ends[link];
            let has_demand_behind = || {
                let behind = self.reached([to as usize], |other, row| {
                    other != link && (self.feeds(other, row) || self.is_sustaining(other))
                });
                cut_off.iter().any(|&row| behind.has(row) && self.demands[row] > 0.0)
            };
            self.is_sustaining(link)
                && !self.forced_open.contains(&link)
                && !is_cut_off(from)
                && is_cut_off(to)
                && has_demand_behind()
        };
        let valves = self.switches.iter().copied().filter(is_only_way).collect_vec();
        for &valve in &valves {
            self.switch(valve, Status::Open);
        }
        self.forced_open.extend(&valves);
        !valves.is_empty()
    }

    fn is_sustaining(&self, link: usize) -> bool {
        self.network.kind(link) == Kind::Sustaining
            && self.order(link) == Status::Active
            && self.statuses[link] != Status::Held
    }

    /// Lets the valves that were forced open regulate again where another supply has come, and says
    /// whether there were any.
    fn release_sustaining_valves(&mut self) -> bool {
        let (mut forced, count) = (self.forced_open.clone(), self.forced_open.len());
        forced.retain(|&valve| {
            let unfed = self.unreached(|link, row| link != valve && self.feeds(link, row));
            unfed.binary_search(&(self.network.ends[valve][1] as usize)).is_ok()
        });
        self.forced_open = forced;
        self.forced_open.len() < count
    }

    /// The rows whose heads nothing decides: their water is shut in, with no source and no emitter.
    pub fn undetermined(&self) -> Vec<usize> {
        let idle = self.network.power_pumps().filter(|&pump| self.is_idle(pump)).collect_vec();
        let cut_off = self.cut_off.as_deref().unwrap_or_default();
        let emitters = || self.emissions().map(|(row, _)| row);
        if idle.is_empty() && emitters().all(|row| cut_off.binary_search(&row).is_err()) {
            return cut_off.to_vec();
        }
        let roots = self.network.sources().chain(emitters());
        self.reached(roots, |link, row| self.feeds(link, row) && !idle.contains(&link)).others()
    }

    /// Whether a link can bring any amount of water from the row `from` to its other end.
    fn feeds(&self, link: usize, from: usize) -> bool {
        match self.statuses[link] {
            Status::Open => true,
            Status::Active => {
                // Demands that follow the pressure make do with whatever a valve lets through.
                (self.network.kind(link) == Kind::Reducing
                    || self.network.pressure_driven.is_some())
                    && self.network.ends[link][0] as usize == from
            }
            Status::Closed | Status::Held => false,
        }
    }

    fn drop_demands(&mut self, rows: &[usize], lost: &mut Vec<(usize, f64)>) -> bool {
        let before = lost.len();
        let taken = rows.iter().map(|&row| (row, std::mem::take(&mut self.demands[row])));
        lost.extend(taken.filter(|&(_, demand)| demand != 0.0));
        lost.len() > before
    }

    /// The rows that no path from a source reaches, through links that `passes` lets it leave a row by.
    fn unreached(&self, passes: impl Fn(usize, usize) -> bool) -> Vec<usize> {
        self.reached(self.network.sources(), passes).others()
    }

    /// What such paths reach from the `roots`. Links that cannot switch are always passed.
    pub fn reached(
        &self,
        roots: impl IntoIterator<Item = usize>,
        passes: impl Fn(usize, usize) -> bool,
    ) -> Reach<'_> {
        let zones = self.zones.get_or_init(|| Zones::new(self.network, &self.switches).into());
        zones.reached(self.network, roots.into_iter(), passes)
    }
}
