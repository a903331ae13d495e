//! One solve: Newton's method on heads and flows, with links switching on the way.

use itertools::{Itertools, izip};

use super::elimination::Equations;
use super::network::{Kind, Network};
use super::state::{State, Status};
use super::switching::{FLOW_TOLERANCE, HEAD_TOLERANCE};
use crate::units::{CUBIC_FOOT, FOOT};

/// As in EPANET: the least slope of any head loss, and that of a closed link.
pub(super) const LEAST_SLOPE: f64 = 1e-7 / (FOOT * FOOT);
const CLOSED_SLOPE: f64 = 1e8 / (FOOT * FOOT);

/// No solve takes more trials, whatever its file allows.
const MOST_TRIALS: u32 = 10_000;

/// The trials that a solve gets besides its file's, if it is to go on.
const EXTRA_TRIALS: u32 = 100;

/// The share of each correction that is made once the error is below the file's `DampLimit`.
const DAMPING: f64 = 0.6;

/// A conductance that holds a row at its head.
const RIGID: f64 = 1e30;

/// Flows are kept this far from zero, where a law such as `abs(flow) ** 0.852` has no slope.
const LEAST_FLOW: f64 = 1e-14;

/// The share of its own flow by which a pump of constant power may still move in a last iteration.
/// Its head is inverse to its flow, so a change that is nothing to the network can halve that head.
const POWER_PUMP_ACCURACY: f64 = 0.01;

/// How many values a processor works on at once.
pub(super) const LANES: usize = 4;

/// How many rows a solve that does not converge is blamed on.
const MOST_BLAMED: usize = 4;

/// Space for the values of one iteration.
#[derive(Clone, Default)]
pub(super) struct Workspace {
    equations: Equations,
    /// Each link's head loss, and then the flow that it would have at the present heads.
    flows: Vec<f64>,
    /// The slope of each link's head loss, and then its inverse.
    conductances: Vec<f64>,
    /// The same two for each outlet.
    outlets: Vec<[Vec<f64>; 2]>,
    /// The first iteration of the next solve, if it has been done.
    first_step: Option<Step>,
}

/// How much an iteration changed the flows.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub change: f64,
    total: f64,
    largest: f64,
    /// Whether something is far from its law, though its flow is nothing to the network.
    pub is_unsettled: bool,
}

impl Step {
    fn error(&self, accuracy: f64) -> f64 {
        let is_tiny = self.total <= accuracy * CUBIC_FOOT;
        self.change / if is_tiny { CUBIC_FOOT } else { self.total }
    }

    fn take(&mut self, flow: &mut f64, target: f64, damping: f64) {
        let change = approach(flow, target, damping);
        self.change += change;
        self.total += flow.abs();
        self.largest = self.largest.max(change);
    }
}

/// Moves a flow by the share `damping` of the way to `target`, and gives the size of that change.
#[inline(always)]
fn approach(flow: &mut f64, target: f64, damping: f64) -> f64 {
    let change = (target - *flow) * damping;
    *flow = if (*flow + change).abs() < LEAST_FLOW { LEAST_FLOW } else { *flow + change };
    change.abs()
}

/// [`Step::take`] for each flow. Each lane has sums of its own, so that the compiler can vectorise them
/// and still give the same bits on any processor.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn take_all(step: &mut Step, flows: &mut [f64], targets: &[f64], damping: f64) {
    let ((flows, last_flows), (targets, last_targets)) =
        (flows.as_chunks_mut::<LANES>(), targets.as_chunks::<LANES>());
    let [mut changes, mut totals, mut largest] = [[0.0; LANES]; 3];
    for (flows, targets) in flows.iter_mut().zip(targets) {
        for lane in 0..LANES {
            let change = approach(&mut flows[lane], targets[lane], damping);
            changes[lane] += change;
            totals[lane] += flows[lane].abs();
            largest[lane] = if change > largest[lane] { change } else { largest[lane] };
        }
    }
    step.change += changes.iter().sum::<f64>();
    step.total += totals.iter().sum::<f64>();
    step.largest = largest.into_iter().fold(step.largest, f64::max);
    last_flows.iter_mut().zip(last_targets).for_each(|(flow, &to)| step.take(flow, to, damping));
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn invert(slopes: &mut [f64]) {
    slopes.iter_mut().for_each(|slope| *slope = 1.0 / slope.clamp(LEAST_SLOPE, f64::MAX));
}

/// The equations of a solved network, factorised. A leak anywhere gets its first iteration from them,
/// at the cost of one back substitution.
pub(super) struct Tangent {
    work: Workspace,
    /// The state that they lead to.
    heads: Vec<f64>,
    flows: Vec<f64>,
}

impl Tangent {
    /// `None` if the network has outflows that follow the pressure.
    pub fn new(solved: &State<'_>) -> Option<Tangent> {
        if !(solved.outlets.is_empty()
            && solved.leaks.is_empty()
            && solved.short_demands.is_empty())
        {
            return None;
        }
        let (mut state, mut work) = (solved.clone(), Workspace::default());
        let step = state.iterate(&mut work, 1.0);
        (!step.is_unsettled && step.change.is_finite()).then_some(Tangent {
            work,
            heads: state.heads,
            flows: state.flows,
        })
    }
}

impl State<'_> {
    /// Iterates until flows and statuses rest. If they do not, the error has the rows that moved most.
    pub fn converge(&mut self, work: &mut Workspace) -> Result<(), Vec<usize>> {
        let options = &self.network.extras.options;
        let (mut next_check, mut damping, mut oscillating) = (options.check_every, 1.0, Vec::new());
        self.renew_short_demands();
        let extra = if self.goes_on { EXTRA_TRIALS } else { 0 };
        for trial in 1..=options.trials.min(MOST_TRIALS) + extra {
            let step = work.first_step.take().unwrap_or_else(|| self.iterate(work, damping));
            if !step.change.is_finite() {
                break;
            }
            let error = step.error(options.accuracy);
            damping = if error <= options.damp_limit { DAMPING } else { 1.0 };
            let mut switched = Vec::new();
            if options.damp_limit == 0.0 || error <= options.damp_limit {
                self.review_pressure_valves(&mut switched);
            }
            let has_converged = error <= options.accuracy
                && !step.is_unsettled
                && (options.flow_change == 0.0 || step.largest <= options.flow_change)
                && (options.head_error == 0.0 || self.head_error(work) <= options.head_error);
            if has_converged || (trial == next_check && trial <= options.check_until) {
                self.review_links(&mut switched);
                next_check = trial.saturating_add(options.check_every);
            }
            if has_converged {
                self.review_pressure_controls(&mut switched);
                if switched.is_empty() {
                    return Ok(());
                }
                oscillating = switched;
            }
        }
        let ends =
            oscillating.iter().flat_map(|&link| self.network.ends[link]).map(|row| row as usize);
        let moved = |row: usize| work.equations.rows[row][1].abs();
        let most_moved =
            (0..self.heads.len()).k_largest_by(MOST_BLAMED, |&a, &b| moved(a).total_cmp(&moved(b)));
        Err(ends.chain(most_moved).unique().collect())
    }

    /// Iterates with every link held as it is, and says whether the flows come to rest.
    pub fn converge_unswitched(&mut self, work: &mut Workspace) -> bool {
        let accuracy = self.network.extras.options.accuracy;
        (0..EXTRA_TRIALS).any(|trial| {
            let step = self.iterate(work, 1.0);
            step.error(accuracy) <= accuracy && (!step.is_unsettled || trial > EXTRA_TRIALS / 2)
        })
    }

    /// Does the first iteration after a change at one `row` of the network that has this `tangent`. The
    /// change has added `demand`, and perhaps an emitter.
    pub fn start_from(&mut self, tangent: &Tangent, row: usize, demand: f64, work: &mut Workspace) {
        if self.switches.iter().any(|&link| self.pinned(link).is_some_and(|it| it.0 == row)) {
            return;
        }
        let Network { elimination, ends, .. } = self.network;
        self.heads.copy_from_slice(&tangent.heads);
        self.flows.copy_from_slice(&tangent.flows);
        self.linearise_outlets(work);
        let changes = &mut work.equations.rows;
        elimination.respond(&tangent.work.equations, row, changes);
        let [emitted, conductance] = work.outlets.first().map_or([0.0; 2], |[a, b]| [a[0], b[0]]);
        let drawn = (demand + emitted) / (1.0 + conductance * changes[row][1]);
        changes.iter_mut().for_each(|change| change[1] *= -drawn);
        let links = izip!(&self.flows, &tangent.work.conductances, ends);
        work.flows.extend(links.map(|(flow, conductance, &[from, to])| {
            flow + conductance * (changes[from as usize][1] - changes[to as usize][1])
        }));
        work.first_step = Some(self.advance(work, 1.0));
    }

    fn iterate(&mut self, work: &mut Workspace, damping: f64) -> Step {
        self.linearise(work);
        self.assemble(work);
        self.network.elimination.solve(&mut work.equations);
        let changes = &work.equations.rows[..];
        for (target, conductance, &[from, to]) in
            izip!(&mut work.flows, &work.conductances, &self.network.ends)
        {
            *target += conductance * (changes[from as usize][1] - changes[to as usize][1]);
        }
        self.advance(work, damping)
    }

    /// Works out the head loss of every link, and its slope.
    fn evaluate(&mut self, work: &mut Workspace) {
        work.flows.resize(self.flows.len(), 0.0);
        work.conductances.resize(self.flows.len(), 0.0);
        for (index, group) in self.network.groups.iter().enumerate() {
            let links = || group.links.clone();
            self.evaluate_group(
                index,
                &mut [&mut work.flows[links()], &mut work.conductances[links()]],
            );
        }
    }

    /// Works out the head losses of a group's links as if they were open, and perhaps their slopes.
    pub fn evaluate_group(&mut self, index: usize, laws: &mut [&mut [f64]]) {
        let group = &self.network.groups[index];
        let speed = |link| if group.kind == Kind::Pump { self.setting(link) } else { 1.0 };
        let curves = group.links.clone().zip(&group.curves);
        let segments = curves.map(|(link, curve)| match group.is_positional {
            true => curve.segment(self.setting(link)),
            false => curve.segment(self.flows[link].abs() / speed(link)),
        });
        let (intercepts, slopes): (Vec<f64>, Vec<f64>) = segments.map(|[a, b]| (a, b)).unzip();
        self.batches[index]
            .evaluate(&[&self.flows[group.links.clone()], &intercepts, &slopes], laws);
    }

    pub fn drop_along(&self, link: usize) -> f64 {
        let [from, to] = self.network.ends[link];
        self.heads[from as usize] - self.heads[to as usize]
    }

    fn head_error(&mut self, work: &mut Workspace) -> f64 {
        self.evaluate(work);
        let open = (0..self.flows.len()).filter(|&link| self.statuses[link] == Status::Open);
        open.map(|link| (self.drop_along(link) - work.flows[link]).abs()).fold(0.0, f64::max)
    }

    /// Replaces each law by its tangent.
    fn linearise(&mut self, work: &mut Workspace) {
        self.evaluate(work);
        // A pump of constant power that has nowhere to deliver would raise an infinite head. As in
        // EPANET, it acts as a closed link instead.
        for link in self.network.power_pumps() {
            if work.conductances[link] > CLOSED_SLOPE {
                work.conductances[link] = CLOSED_SLOPE;
                work.flows[link] = CLOSED_SLOPE * self.flows[link];
            }
        }
        invert(&mut work.conductances);
        let heads = &self.heads[..];
        for (loss, conductance, flow, &[from, to]) in
            izip!(&mut work.flows, &work.conductances, &self.flows, &self.network.ends)
        {
            *loss = flow + conductance * (heads[from as usize] - heads[to as usize] - *loss);
        }
        for &link in self.switches.iter().filter(|&&link| self.statuses[link] != Status::Open) {
            work.conductances[link] = 1.0 / CLOSED_SLOPE;
            let seepage = self.drop_along(link) / CLOSED_SLOPE;
            work.flows[link] = match (self.statuses[link], self.pinned(link)) {
                (_, Some((row, sign))) => self.flows[link] - sign * self.surplus(row),
                (Status::Active, None) => self.setting(link) + seepage,
                _ => seepage,
            };
        }
        self.linearise_outlets(work);
        self.linearise_outflows();
    }

    fn linearise_outlets(&mut self, work: &mut Workspace) {
        let pressure = |row: usize| self.heads[row] - self.network.elevations[row];
        work.outlets.resize(self.outlets.len(), Default::default());
        for (outlets, [flows, slopes]) in self.outlets.iter_mut().zip(&mut work.outlets) {
            flows.resize(outlets.rows.len(), 0.0);
            slopes.resize(outlets.rows.len(), 0.0);
            for (flow, &row, law) in izip!(&mut outlets.flows, &outlets.rows, &outlets.one_way) {
                if let Some([coefficient, exponent]) = *law
                    && *flow <= LEAST_FLOW
                {
                    *flow = coefficient * pressure(row).max(0.0).powf(exponent);
                }
            }
            outlets.batch.evaluate(&[&outlets.flows], &mut [flows, slopes]);
            for (loss, slope, &flow, &row) in izip!(flows, slopes, &outlets.flows, &outlets.rows) {
                // An emitter that has been set to zero needs infinite pressure for any flow.
                let is_open = loss.is_finite() && flow != 0.0;
                *slope = if is_open { 1.0 / slope.max(LEAST_SLOPE) } else { 0.0 };
                *loss = if is_open { flow + *slope * (pressure(row) - *loss) } else { 0.0 };
            }
        }
    }

    /// The row whose pressure a valve is holding, and the sign of the valve's flow into it.
    fn pinned(&self, link: usize) -> Option<(usize, f64)> {
        let [from, to] = self.network.ends[link].map(|row| row as usize);
        match (self.statuses[link], self.network.kind(link)) {
            (Status::Active, Kind::Reducing) => Some((to, 1.0)),
            (Status::Active, Kind::Sustaining) => Some((from, -1.0)),
            _ => None,
        }
    }

    /// How much more flows into a row than out of it.
    fn surplus(&self, row: usize) -> f64 {
        let emitted: f64 = self.emissions().filter(|outlet| outlet.0 == row).map(|o| o.1).sum();
        self.inflow(row) - self.demands[row] + self.shortfall_at(row) - emitted
    }

    /// Sets up the equations for the changes of the heads that balance every junction.
    fn assemble(&self, work: &mut Workspace) {
        let (network, Equations { entries, rows }) = (self.network, &mut work.equations);
        entries.clear();
        entries.resize(network.elimination.entry_count(), 0.0);
        rows.clear();
        rows.extend(self.demands.iter().map(|demand| [0.0, -demand]));
        let (entries, rows) = (&mut entries[..], &mut rows[..]);
        for (flow, conductance, &[from, to], &entry) in
            izip!(&work.flows, &work.conductances, &network.ends, &network.entries)
        {
            entries[entry as usize] += conductance;
            rows[from as usize][1] -= flow;
            rows[to as usize][1] += flow;
        }
        for (outlets, [flows, conductances]) in self.outlets.iter().zip(&work.outlets) {
            for (&row, flow, conductance) in izip!(&outlets.rows, flows, conductances) {
                rows[row] = [rows[row][0] + conductance, rows[row][1] - flow];
            }
        }
        // Of a demand that is short, what comes in place of the whole.
        let short = self.short_demands.iter().map(|it| (it, self.demands[it.row]));
        for (outflow, replaced) in self.leaks.iter().map(|leak| (leak, 0.0)).chain(short) {
            let (row, [flow, conductance]) = (&mut rows[outflow.row], outflow.tangent);
            *row = [row[0] + conductance, row[1] + replaced - flow];
        }
        for &link in &self.switches {
            let Some((row, sign)) = self.pinned(link) else { continue };
            // The valve is about to close rather than carry a flow backwards.
            let other = network.ends[link][usize::from(sign < 0.0)] as usize;
            rows[other][1] += sign * work.flows[link].min(0.0);
            let wanted = network.elevations[row] + self.setting(link);
            rows[row] = [RIGID, RIGID * (wanted - self.heads[row])];
        }
        network.sources().for_each(|row| rows[row] = [RIGID, 0.0]);
    }

    /// Applies the solved changes of the heads, and the flows that go with them.
    fn advance(&mut self, work: &mut Workspace, damping: f64) -> Step {
        let (network, changes, mut step) =
            (self.network, &work.equations.rows[..], Step::default());
        self.heads.iter_mut().zip(changes).for_each(|(head, row)| *head += row[1]);
        // The law of a pump of constant power has a second, senseless root at a negative flow.
        for link in network.power_pumps() {
            if work.flows[link] < 0.0 && !self.statuses[link].is_closed() {
                work.flows[link] = self.flows[link] / 2.0;
            }
            let is_running = work.conductances.get(link).is_none_or(|&it| it > 1.0 / CLOSED_SLOPE);
            let change = (work.flows[link] - self.flows[link]).abs();
            step.is_unsettled |= is_running && change > POWER_PUMP_ACCURACY * self.flows[link];
        }
        take_all(&mut step, &mut self.flows, &work.flows, damping);
        for (outlets, [targets, conductances]) in self.outlets.iter_mut().zip(&work.outlets) {
            for (flow, &row, law, target, conductance) in
                izip!(&mut outlets.flows, &outlets.rows, &outlets.one_way, targets, conductances)
            {
                let mut target = target + conductance * changes[row][1];
                if law.is_some_and(|[coefficient, _]| coefficient > 0.0) && target <= 0.0 {
                    let has_pressure = self.heads[row] - network.elevations[row] > HEAD_TOLERANCE;
                    step.is_unsettled |= has_pressure || target < -FLOW_TOLERANCE;
                    (*flow, target) = (0.0, 0.0);
                }
                step.take(flow, target, damping);
            }
        }
        self.advance_outflows(changes, &mut step);
        step
    }
}
