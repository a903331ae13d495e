//! Finds the demands that no source can meet.

use itertools::Itertools;

use super::network::{Kind, Network};
use super::newton::Workspace;
use super::state::{State, Status};

/// Why a solve has no answer, with the rows to blame.
pub(super) enum Trouble {
    CutOff(Vec<usize>),
    Restless(Vec<usize>),
}

impl Trouble {
    pub fn describe(&self, network: &Network<'_>, time: u64) -> String {
        let (Trouble::CutOff(rows) | Trouble::Restless(rows)) = self;
        let nodes = rows.iter().map(|&row| network.nodes[row]).sorted_unstable().collect_vec();
        let (nodes, trials) = (network.plant.list(&nodes), network.extras.options.trials);
        let time = format!("{}:{:02}", time / 3600, time / 60 % 60);
        match self {
            Trouble::CutOff(_) => {
                format!(
                    "at {time}, the demand at {nodes} is cut off from every source; look for closed links and empty tanks"
                )
            }
            Trouble::Restless(_) => {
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
    pub fn solve(&mut self, work: &mut Workspace) -> Result<Vec<(usize, f64)>, Trouble> {
        let mut lost = Vec::new();
        if self.cut_off.as_ref().is_none_or(|rows| !rows.is_empty()) {
            // What is shut off on purpose cannot come back, and would only lead the iterations astray.
            let shut = |link: usize| {
                self.statuses[link] == Status::Closed && self.order(link) == Status::Closed
            };
            let severed = self.unreached(|link, _| !shut(link));
            self.drop_demands(&severed, &mut lost);
        }
        loop {
            let outcome = self.converge(work);
            let mut cut_off =
                self.cut_off.take().unwrap_or_else(|| self.unreached(|l, r| self.feeds(l, r)));
            if outcome.is_err() {
                // The iterations may have ended just when the links of empty tanks had opened again.
                let empty = self.network.tanks.iter().filter(|tank| self.is_empty(tank));
                let empty = empty.map(|tank| tank.row).collect_vec();
                cut_off = self.unreached(|l, row| self.feeds(l, row) && !empty.contains(&row));
            }
            let has_dropped = self.drop_demands(&cut_off, &mut lost);
            self.cut_off = Some(cut_off);
            if !has_dropped {
                return outcome.map(|()| lost).map_err(Trouble::Restless);
            }
        }
    }

    /// Whether a link can bring any amount of water from the row `from` to its other end.
    fn feeds(&self, link: usize, from: usize) -> bool {
        match self.statuses[link] {
            Status::Open => true,
            Status::Active => {
                self.network.kind(link) == Kind::Reducing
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
        let is_reached = self.reached(self.network.sources().collect(), passes);
        is_reached.into_iter().positions(|is_reached| !is_reached).collect()
    }

    /// For each row, whether such a path reaches it from one of the rows that are `open`.
    pub fn reached(
        &self,
        mut open: Vec<usize>,
        passes: impl Fn(usize, usize) -> bool,
    ) -> Vec<bool> {
        let (network, mut is_reached) = (self.network, vec![false; self.heads.len()]);
        open.iter().for_each(|&row| is_reached[row] = true);
        while let Some(row) = open.pop() {
            for &link in &network.incident[row as u32] {
                let [from, to] = network.ends[link as usize];
                let other = (from ^ to) as usize ^ row;
                if !is_reached[other] && passes(link as usize, row) {
                    is_reached[other] = true;
                    open.push(other);
                }
            }
        }
        is_reached
    }
}
