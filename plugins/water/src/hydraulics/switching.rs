//! When valves, pumps and the links of tanks open and close. Each review adds the links that it
//! switches to a list.

use std::f64::consts::FRAC_PI_4;

use super::network::{Kind, Operating, Tank};
use super::state::State;
use super::state::Status::{self, Active, Closed, Held, Open};
use crate::extras::Trigger;
use crate::units::{CUBIC_FOOT, FOOT, GRAVITY};

/// Heads and flows that differ by less than these count as equal.
pub(super) const HEAD_TOLERANCE: f64 = 0.0005 * FOOT;
pub(super) const FLOW_TOLERANCE: f64 = 0.0001 * CUBIC_FOOT;

/// Whether water would pass forwards through a check valve; `None` if it is too near to say.
fn passes(drop: f64, flow: f64) -> Option<bool> {
    if drop < -HEAD_TOLERANCE || flow < -FLOW_TOLERANCE {
        return Some(false);
    }
    (drop > HEAD_TOLERANCE).then_some(true)
}

/// The next status of a valve that keeps the head after it from rising above `wanted`.
///
/// With the heads negated and swapped, it is that of a valve that sustains the head before it.
fn reduce(status: Status, [before, after]: [f64; 2], wanted: f64, flow: f64, loss: f64) -> Status {
    let (low, high) = (wanted - HEAD_TOLERANCE, wanted + HEAD_TOLERANCE);
    match status {
        Active | Open if flow < -FLOW_TOLERANCE => Closed,
        Active if before - loss < low => Open,
        Open if after >= high => Active,
        Closed if before >= high && after < low => Active,
        Closed if before < low && before > after + HEAD_TOLERANCE => Open,
        _ => status,
    }
}

impl State<'_> {
    pub fn review_pressure_valves(&mut self, switched: &mut Vec<usize>) {
        let network = self.network;
        for (index, group) in network.groups.iter().enumerate() {
            if !matches!(group.kind, Kind::Reducing | Kind::Sustaining) {
                continue;
            }
            let mut losses = vec![0.0; group.links.len()];
            self.evaluate_group(index, &mut [&mut losses]);
            for (link, loss) in group.links.clone().zip(losses) {
                let [from, to] = network.ends[link].map(|row| row as usize);
                let wanted = |row: usize| network.elevations[row] + self.setting(link);
                let (heads, wanted) = match group.kind {
                    Kind::Reducing => ([self.heads[from], self.heads[to]], wanted(to)),
                    _ => ([-self.heads[to], -self.heads[from]], -wanted(from)),
                };
                let next = match reduce(
                    self.statuses[link],
                    heads,
                    wanted,
                    self.flows[link],
                    loss.abs(),
                ) {
                    Active | Closed if self.forced_open.contains(&link) => Open,
                    next => next,
                };
                if self.order(link) == Active && self.switch(link, next) {
                    switched.push(link);
                }
            }
        }
    }

    pub fn review_links(&mut self, switched: &mut Vec<usize>) {
        let mut stalled = self.most_lifts();
        stalled.retain(|&(link, lift)| -self.drop_along(link) > lift + HEAD_TOLERANCE);
        self.stalled = stalled.into_iter().map(|(link, _)| link).collect();
        for place in 0..self.switches.len() {
            let link = self.switches[place];
            let mut next = self.own_status(link);
            let ends = self.network.ends[link];
            let mut tanks = ends.into_iter().filter_map(|row| self.network.tank_at(row as usize));
            let is_stalled = self.stalled.contains(&link);
            if !next.is_closed() && (is_stalled || tanks.any(|tank| self.is_blocked_by(tank, link)))
            {
                next = Held;
            }
            if self.switch(link, next) {
                switched.push(link);
            }
        }
    }

    /// What a link would do, whatever the tanks at its ends and the head against it.
    fn own_status(&self, link: usize) -> Status {
        let (drop, flow, order) = (self.drop_along(link), self.flows[link], self.order(link));
        let status = if self.statuses[link] == Held { Open } else { self.statuses[link] };
        match self.network.kind(link) {
            _ if order == Closed => Closed,
            Kind::Passive
                if self.operating(link, Operating::OneWay).is_some_and(|it| it != 0.0) =>
            {
                passes(drop, flow).map_or(status, |passes| if passes { Open } else { Closed })
            }
            Kind::FlowControl if order == Active => match passes(drop, flow) {
                Some(false) => Open,
                // Even wide open, it may lose more head than there is.
                _ if status == Active && drop < self.minor_loss(link) => Open,
                _ if flow >= self.setting(link) => Active,
                _ => status,
            },
            _ => status,
        }
    }

    fn minor_loss(&self, valve: usize) -> f64 {
        let [coefficient, diameter] =
            ["minor_loss", "diameter"].map(|name| self.value(valve, name));
        let velocity = diameter.map_or(0.0, |it| self.flows[valve] / (FRAC_PI_4 * it * it));
        coefficient.unwrap_or(0.0) * velocity * velocity / (2.0 * GRAVITY)
    }

    /// For each pump with a curve or a law for one, the head at which it stalls.
    fn most_lifts(&mut self) -> Vec<(usize, f64)> {
        let mut lifts = Vec::new();
        for (index, group) in
            self.network.groups.iter().enumerate().filter(|g| g.1.kind == Kind::Pump)
        {
            let (still, mut losses) = (vec![0.0; group.links.len()], vec![0.0; group.links.len()]);
            if group.curves.is_empty() {
                self.batches[index].evaluate(&[&still], &mut [&mut losses]);
            }
            lifts.extend(group.links.clone().zip(losses).map(|(link, loss)| {
                // A curve need not start at zero flow, and ends at its first point.
                let of = |name| self.value(link, name).unwrap_or(1.0);
                let by_curve = of("shutoff_head") * of("condition") * of("setting").powi(2);
                (link, if group.curves.is_empty() && loss.is_finite() { -loss } else { by_curve })
            }));
        }
        lifts
    }

    pub fn is_empty(&self, tank: &Tank) -> bool {
        self.heads[tank.row] - self.network.elevations[tank.row] <= tank.levels[0] + HEAD_TOLERANCE
    }

    /// Whether a link would fill a full tank or drain an empty one.
    fn is_blocked_by(&self, index: usize, link: usize) -> bool {
        let tank = &self.network.tanks[index];
        let outwards = if self.network.ends[link][0] as usize == tank.row { 1.0 } else { -1.0 };
        let drains = match self.network.kind(link) {
            Kind::Pump | Kind::PowerPump => Some(outwards > 0.0),
            _ => passes(outwards * self.drop_along(link), outwards * self.flows[link]),
        };
        match drains {
            Some(true) => self.is_empty(tank),
            Some(false) => self.volumes[index] >= tank.limits[1] && !tank.overflows,
            None => false,
        }
    }

    /// Carries out the controls that watch a junction or a reservoir.
    pub fn review_pressure_controls(&mut self, switched: &mut Vec<usize>) {
        let network = self.network;
        for control in &network.extras.controls {
            let (row, limit, sign) = match control.trigger {
                Trigger::Above(node, limit) => (network.row(node), limit, 1.0),
                Trigger::Below(node, limit) => (network.row(node), limit, -1.0),
                Trigger::Time(_) | Trigger::Clock(_) => continue,
            };
            let excess = sign * (self.heads[row] - network.elevations[row] - limit);
            let is_due = excess >= -HEAD_TOLERANCE && network.tank_at(row).is_none();
            let link = network.links[control.link as usize] as usize;
            if is_due && self.command(link, control.status, control.setting) {
                switched.push(link);
            }
        }
    }
}
