//! Watches a run for what EPANET warns of, and for heads that mean nothing.
//!
//! A run gets one warning of each kind, however many solves and places it holds for.

use std::collections::BTreeMap;

use cosym_core::solver::{Site, Warning};
use itertools::{Itertools, izip};

use super::clock::hours_and_minutes;
use super::network::{Kind, Network};
use super::newton::LANES;
use super::state::{State, Status};
use super::switching::{FLOW_TOLERANCE, HEAD_TOLERANCE};

/// No network has a pressure of more metres than this, either way. The equations give one where a
/// demand is forced through a pipe that is all but shut.
const GREATEST_PRESSURE: f64 = 10_000.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    ImpossiblePressure,
    RunawayPressure,
    NegativePressure,
    CutOff,
    ShortSupply,
    Unbalanced,
    UndeterminedHead,
    PumpStalled,
    PumpIdle,
    PumpBeyondCurve,
    ValveShortOfFlow,
    ValveShortOfPressure,
}

impl Symptom {
    fn is_of_links(self) -> bool {
        self >= Symptom::PumpStalled
    }

    /// Its name, and what to say of these places.
    fn describe(self, places: &str) -> (&'static str, String) {
        match self {
            Symptom::ImpossiblePressure => (
                "impossible_pressure",
                format!(
                    "the pressure at {places} is beyond {GREATEST_PRESSURE} m either way, so no head is given there; look for a pipe that is far too narrow, or for wrong units"
                ),
            ),
            Symptom::RunawayPressure => (
                "runaway_pressure",
                format!(
                    "the pressure at {places} is above {GREATEST_PRESSURE} m, so no head is given there; look for a pump of constant power whose tank is full"
                ),
            ),
            Symptom::NegativePressure => (
                "negative_pressure",
                format!("the demand at {places} is met only at negative pressure"),
            ),
            Symptom::CutOff => {
                ("cut_off", format!("the demand at {places} is cut off from every source"))
            }
            Symptom::Unbalanced => (
                "unbalanced",
                format!(
                    "the valves or pumps around {places} do not stop switching, so they are held as they were"
                ),
            ),
            Symptom::ShortSupply => (
                "short_supply",
                format!("the pressure at {places} is too low to meet the demand in full"),
            ),
            Symptom::UndeterminedHead => (
                "undetermined_head",
                format!(
                    "no source decides the head at {places}, so none is given there; look for closed links"
                ),
            ),
            Symptom::PumpStalled => {
                ("pump_stalled", format!("the pump {places} cannot deliver the head against it"))
            }
            Symptom::PumpIdle => (
                "pump_idle",
                format!(
                    "the pump {places} has a constant power but finds its way shut, so it acts as a closed link"
                ),
            ),
            Symptom::PumpBeyondCurve => (
                "pump_beyond_curve",
                format!("the pump {places} carries more than the greatest flow of its curve"),
            ),
            Symptom::ValveShortOfPressure => (
                "valve_short_of_pressure",
                format!(
                    "the valve {places} cannot hold the pressure that it is set to, as it is the only way to some demand"
                ),
            ),
            Symptom::ValveShortOfFlow => (
                "valve_short_of_flow",
                format!(
                    "the valve {places} is open, but cannot deliver the flow that it is set to"
                ),
            ),
        }
    }
}

/// When and where a symptom was seen.
#[derive(Clone)]
struct Sighting {
    first: u64,
    last: u64,
    /// For each row, or each link.
    is_affected: Vec<bool>,
}

/// What has been amiss in a run so far.
#[derive(Clone)]
pub(super) struct Watch<'a> {
    network: &'a Network<'a>,
    sightings: BTreeMap<Symptom, Sighting>,
    /// The lowest negative pressure at a demand, with its row.
    worst: Option<(f64, usize)>,
}

/// The pressures of one solve.
pub(super) struct Pressures {
    /// The lowest where there is demand.
    pub lowest: Option<f64>,
    /// The rows at which they are impossible, in order.
    impossible: Vec<usize>,
}

/// The lowest pressure where there is demand, and the greatest either way.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn extremes(demands: &[f64], heads: &[f64], elevations: &[f64]) -> (f64, f64) {
    let (mut lowest, mut greatest) = ([f64::MAX; LANES], [0.0; LANES]);
    let mut see = |lane: usize, demand: f64, pressure: f64| {
        let served = if demand > 0.0 { pressure } else { f64::MAX };
        lowest[lane] = if served < lowest[lane] { served } else { lowest[lane] };
        greatest[lane] =
            if pressure.abs() > greatest[lane] { pressure.abs() } else { greatest[lane] };
    };
    let [a, b, c] = [demands, heads, elevations].map(<[f64]>::as_chunks::<LANES>);
    for (demands, heads, elevations) in izip!(a.0, b.0, c.0) {
        (0..LANES).for_each(|lane| see(lane, demands[lane], heads[lane] - elevations[lane]));
    }
    izip!(a.1, b.1, c.1).for_each(|(&demand, head, elevation)| see(0, demand, head - elevation));
    (lowest.into_iter().fold(f64::MAX, f64::min), greatest.into_iter().fold(0.0, f64::max))
}

impl<'a> Watch<'a> {
    pub fn new(network: &'a Network<'a>) -> Watch<'a> {
        Watch { network, sightings: BTreeMap::new(), worst: None }
    }

    fn record(&mut self, symptom: Symptom, time: u64, places: impl IntoIterator<Item = usize>) {
        let mut places = places.into_iter().peekable();
        if places.peek().is_none() {
            return;
        }
        let Network { edges, nodes, .. } = self.network;
        let sighting = self.sightings.entry(symptom).or_insert_with(|| {
            let count = if symptom.is_of_links() { edges.len() } else { nodes.len() };
            Sighting { first: time, last: time, is_affected: vec![false; count] }
        });
        sighting.last = time;
        places.for_each(|place| sighting.is_affected[place] = true);
    }

    /// Looks over a solve, which has `lost` these demands.
    pub fn inspect(&mut self, state: &State<'_>, time: u64, lost: &[(usize, f64)]) -> Pressures {
        self.record(Symptom::CutOff, time, lost.iter().map(|&(row, _)| row));
        self.record(Symptom::Unbalanced, time, state.unbalanced.iter().copied());
        let short = state.short_demands.iter().filter(|it| it.shortfall() > 0.0);
        self.record(Symptom::ShortSupply, time, short.map(|outflow| outflow.row));
        self.inspect_links(state, time);
        self.inspect_pressures(state, time)
    }

    fn inspect_pressures(&mut self, state: &State<'_>, time: u64) -> Pressures {
        let elevations = &self.network.elevations;
        let (mut lowest, greatest) = extremes(&state.demands, &state.heads, elevations);
        let (rows, pressure) =
            (0..elevations.len(), |row: usize| state.heads[row] - elevations[row]);
        let mut impossible = Vec::new();
        if greatest > GREATEST_PRESSURE {
            impossible.extend(rows.clone().filter(|&row| pressure(row).abs() > GREATEST_PRESSURE));
        }
        if let Some(law) = self.network.pressure_driven {
            // Where there is less, no water is drawn.
            lowest = lowest.max(law.minimum);
        }
        if lowest < 0.0 {
            let negative = rows.filter(|&row| pressure(row) < 0.0 && state.demands[row] > 0.0);
            if self.worst.is_none_or(|(worst, _)| lowest < worst) {
                self.worst =
                    negative.clone().find(|&row| pressure(row) == lowest).map(|row| (lowest, row));
            }
            self.record(Symptom::NegativePressure, time, negative);
        }
        // Such a pump raises any head that it takes to force its water out.
        let is_pumped = self.network.power_pumps().next().is_some();
        let (runaway, others): (Vec<_>, Vec<_>) =
            impossible.iter().partition(|&&row| is_pumped && pressure(row) > 0.0);
        self.record(Symptom::RunawayPressure, time, runaway);
        self.record(Symptom::ImpossiblePressure, time, others);
        Pressures { lowest: (lowest < f64::MAX).then_some(lowest), impossible }
    }

    fn inspect_links(&mut self, state: &State<'_>, time: u64) {
        for group in self.network.groups.iter().filter(|group| group.kind != Kind::Passive) {
            for link in group.links.clone() {
                let flow = state.flows[link];
                let is_beyond_curve = || match group.curves.get(link - group.links.start) {
                    Some(curve) => flow > state.setting(link) * curve.last_x(),
                    None => state.drop_along(link) > HEAD_TOLERANCE,
                };
                let is_below_setting = || {
                    let row = self.network.ends[link][0] as usize;
                    state.heads[row] - self.network.elevations[row] < state.setting(link)
                };
                let symptom = match (group.kind, state.statuses[link]) {
                    (Kind::Pump, Status::Held) if state.stalled.contains(&link) => {
                        Symptom::PumpStalled
                    }
                    (Kind::Pump, Status::Open) if flow < -FLOW_TOLERANCE => Symptom::PumpStalled,
                    (Kind::Pump, Status::Open) if is_beyond_curve() => Symptom::PumpBeyondCurve,
                    (Kind::PowerPump, _) if state.is_idle(link) => Symptom::PumpIdle,
                    (Kind::FlowControl, Status::Open) if state.order(link) == Status::Active => {
                        Symptom::ValveShortOfFlow
                    }
                    (Kind::Sustaining, Status::Open)
                        if state.forced_open.contains(&link)
                            && state.order(link) == Status::Active
                            && is_below_setting() =>
                    {
                        Symptom::ValveShortOfPressure
                    }
                    _ => continue,
                };
                self.record(symptom, time, [link]);
            }
        }
    }

    /// The rows, in order, whose heads mean nothing at a time of measurement. Those that are `dry`
    /// have no pressure, whatever head the equations leave there.
    pub fn meaningless(
        &mut self,
        state: &State<'_>,
        time: u64,
        pressures: &Pressures,
        dry: &[usize],
    ) -> Vec<usize> {
        let undetermined = if dry.is_empty() { state.undetermined() } else { Vec::new() };
        self.record(Symptom::UndeterminedHead, time, undetermined.iter().copied());
        let impossible =
            pressures.impossible.iter().copied().filter(|row| dry.binary_search(row).is_err());
        impossible.merge(undetermined).dedup().collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.sightings.iter().map(|(&symptom, sighting)| self.describe(symptom, sighting))
    }

    fn describe(
        &self,
        symptom: Symptom,
        Sighting { first, last, is_affected }: &Sighting,
    ) -> Warning {
        let Network { plant, nodes, .. } = self.network;
        let site = |place: usize| match symptom.is_of_links() {
            true => self.network.site(place),
            false => Site::Node(nodes[place]),
        };
        let sites = is_affected.iter().positions(|&is_affected| is_affected).map(site);
        let (kind, what) = symptom.describe(&plant.list_sites(sites.sorted_unstable()));
        let mut message = match [*first, *last].map(hours_and_minutes) {
            [from, to] if from == to => format!("at {from}, {what}"),
            [from, to] => format!("first at {from} and last at {to}, {what}"),
        };
        let worst = self.worst.filter(|&(pressure, _)| pressure >= -GREATEST_PRESSURE);
        if let (Symptom::NegativePressure, Some((pressure, row))) = (symptom, worst) {
            message += &format!(", down to {pressure:.2} m at {}", plant.name(site(row)));
        }
        Warning { kind: kind.to_owned(), message }
    }
}
