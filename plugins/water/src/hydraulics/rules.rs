//! Carries out rule-based controls, which are looked at several times between two solves.

use super::clock::DAY;
use super::network::Kind;
use super::state::{State, Status};
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::rules::{Action, Condition, Relation, Variable};
use crate::units::CUBIC_FOOT;

/// A tank with less flow than this is neither filling nor draining.
const STANDSTILL: f64 = 1e-6 * CUBIC_FOOT;

/// A rule leaves a setting alone that is this near to its own, in EPANET's feet and seconds.
const SETTING_TOLERANCE: f64 = 0.001;

impl State<'_> {
    /// Looks at the rules for the seconds after `since` and until `now`. Says whether any acted.
    pub(super) fn follow_rules(&mut self, since: u64, now: u64) -> bool {
        let mut due: Vec<(&Action, f64)> = Vec::new();
        for rule in &self.network.extras.rules {
            let is_met = |any: &Vec<Condition>| any.iter().any(|it| self.holds(it, since, now));
            let holds = rule.conditions.iter().all(is_met);
            for action in if holds { &rule.then } else { &rule.otherwise } {
                match due.iter_mut().find(|(other, _)| other.link == action.link) {
                    Some(rival) if rule.priority > rival.1 => *rival = (action, rule.priority),
                    Some(_) => {}
                    None => due.push((action, rule.priority)),
                }
            }
        }
        due.into_iter().filter(|(action, _)| self.take(action)).count() > 0
    }

    fn holds(&self, condition: &Condition, since: u64, now: u64) -> bool {
        let network = self.network;
        let link = |edge: u32| network.links[edge as usize] as usize;
        let &Condition { variable, relation, value, .. } = condition;
        let is_time = |time: u64, is_passing: bool| match relation {
            Relation::Equal => is_passing,
            Relation::Unequal => !is_passing,
            _ => relation.accepts(time.cmp(&(value as u64))),
        };
        let measured = match variable {
            Variable::Time => return is_time(now, (since + 1..=now).contains(&(value as u64))),
            Variable::Clock => {
                let clock = (now + network.extras.times.start_clock) % DAY;
                let ago = (clock + DAY - value as u64 % DAY) % DAY;
                return is_time(clock, ago < now - since);
            }
            Variable::Status(edge) => {
                let is_equal = self.status_for_rules(link(edge)) == value;
                return relation == if is_equal { Relation::Equal } else { Relation::Unequal };
            }
            Variable::TotalDemand => Some(self.demands.iter().map(|it| it.max(0.0)).sum()),
            Variable::Demand(node) => Some(self.inflow(network.row(node))),
            Variable::Head(node) => Some(self.heads[network.row(node)]),
            Variable::Pressure(node) => Some(self.pressure(network.row(node))),
            Variable::FillTime(node) => self.time_to_limit(network.row(node), true),
            Variable::DrainTime(node) => self.time_to_limit(network.row(node), false),
            Variable::Flow(edge) => Some(self.flow(link(edge)).abs()),
            Variable::Setting(edge) => self.setting_for_rules(link(edge)),
        };
        measured.is_some_and(|measured| condition.holds_for(measured))
    }

    /// The seconds until a tank is full, or empty, if it is on its way there.
    fn time_to_limit(&self, row: usize, is_full: bool) -> Option<f64> {
        let index = self.network.tank_at(row)?;
        let (tank, inflow) = (&self.network.tanks[index], self.inflow(row));
        let missing = tank.limits[usize::from(is_full)] - self.volumes[index];
        (inflow.abs() > STANDSTILL && (inflow > 0.0) == is_full).then(|| missing / inflow)
    }

    fn status_for_rules(&self, link: usize) -> f64 {
        let group = &self.network.groups[self.network.group_of(link)];
        match self.statuses[link] {
            Status::Closed | Status::Held => CLOSED,
            Status::Active => REGULATING,
            // A valve that only throttles is active unless it has been opened wide.
            Status::Open if group.kind == Kind::Passive && !group.part.is("piecewise") => {
                self.ordered_status(link)
            }
            Status::Open => OPEN,
        }
    }

    /// A pump that is switched off has no speed, and a valve that is fixed open or closed no setting.
    fn setting_for_rules(&self, link: usize) -> Option<f64> {
        match (self.network.kind(link), self.ordered_status(link)) {
            (Kind::Pump | Kind::PowerPump, CLOSED) => Some(0.0),
            (Kind::Pump | Kind::PowerPump, _) | (_, REGULATING) => Some(self.setting(link)),
            _ => None,
        }
    }

    /// As in EPANET, a rule opens only what is closed, and closes only what is not, for whatever reason.
    fn take(&mut self, &Action { link, status, setting }: &Action) -> bool {
        let link = self.network.links[link as usize] as usize;
        let (kind, is_closed) = (self.network.kind(link), self.statuses[link].is_closed());
        let is_due = match setting {
            Some(new) => {
                let tolerance = SETTING_TOLERANCE * kind.customary_unit();
                self.setting_for_rules(link).is_none_or(|old| (new - old).abs() > tolerance)
            }
            None => status == if is_closed { OPEN } else { CLOSED },
        };
        if !is_due || self.is_stuck(link) {
            return false;
        }
        let speed =
            matches!(kind, Kind::Pump | Kind::PowerPump).then_some(f64::from(status == OPEN));
        self.command(link, status, setting.or(speed));
        self.obey(link);
        true
    }
}
