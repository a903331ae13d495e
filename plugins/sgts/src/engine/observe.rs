//! Reads observables.

use super::Engine;
use super::components::Components;
use super::world::product;
use cosym_core::expression::Word;

use crate::plan::{Count, Formula, Plan, Reading, SAMPLED, Term};
use crate::store::sum_tree::SumTree;

/// An integral over time is refined until splitting its steps changes it by less than this share. It is
/// split at least and at most so often.
const TOLERANCE: f64 = 1e-10;
const SPLITS: std::ops::Range<u32> = 1..32;

/// What is remembered between readings.
#[derive(Clone, Debug)]
pub struct Observer {
    /// The time of the last event.
    pub since: f64,
    /// Whether anything watched may have changed since it was read.
    pub is_stale: bool,
    /// By observable.
    averages: Vec<Average>,
    /// One for each of [`Plan::paths`].
    pub components: Vec<Components>,
    /// For each census, what each component counts for.
    pub censuses: Vec<SumTree>,
    /// By observable: its highest value, and when it was reached.
    peaks: Vec<(f64, f64)>,
    /// The values that the readers of [`Plan::published`] were last told.
    pub published: Vec<Word>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Average {
    /// What is averaged, since the last event.
    value: f64,
    /// Its integral up to the last event.
    integral: f64,
}

impl Observer {
    pub fn new(plan: &Plan) -> Observer {
        Observer {
            since: 0.0,
            is_stale: false,
            averages: vec![Average::default(); plan.observables.len()],
            components: vec![Components::default(); plan.paths.len()],
            censuses: vec![SumTree::default(); plan.censuses.len()],
            peaks: vec![(f64::NEG_INFINITY, f64::NAN); plan.observables.len()],
            published: vec![Word::default(); plan.published.len()],
        }
    }

    /// Takes over all that does not belong to a graph.
    pub fn inherit(&mut self, earlier: &Observer) {
        self.since = earlier.since;
        self.averages.clone_from(&earlier.averages);
        self.peaks.clone_from(&earlier.peaks);
        self.published.clone_from(&earlier.published);
    }
}

impl Engine<'_> {
    /// Adds the time since the last event to all integrals.
    #[inline]
    pub(super) fn integrate(&mut self, until: f64) {
        let span = until - self.observer.since;
        for &observable in self.plan.averages.iter().filter(|_| span > 0.0) {
            self.observer.averages[observable].integral += self.area(observable, until);
        }
        self.observer.since = until;
        for (probe, tracker) in self.plan.probes.iter().zip(&mut self.trackers) {
            let listed = &self.listed[probe.listing];
            let has_values = self.plan.listings[probe.listing].value.is_some();
            tracker.record.exposure +=
                span * if has_values { listed.values.total() } else { listed.table.len() as f64 };
        }
    }

    /// The integral of what an observable averages, from the last event up to `until`.
    #[inline(always)]
    fn area(&mut self, observable: usize, until: f64) -> f64 {
        let since = self.observer.since;
        match &self.plan.observables[observable] {
            Reading::Average(formula) if formula.inputs.time => {
                self.quadrature(formula, [since, until])
            }
            _ => self.observer.averages[observable].value * (until - since),
        }
    }

    #[inline(never)]
    fn quadrature(&mut self, formula: &Formula, span: [f64; 2]) -> f64 {
        let present = self.world.values[Plan::TIME];
        let whole = self.simpson(formula, span);
        let area = self.refine(formula, span, whole, 0);
        self.world.values[Plan::TIME] = present;
        area
    }

    /// Simpson's rule. It reads the ends, so no jump escapes it.
    fn simpson(&mut self, formula: &Formula, [low, high]: [f64; 2]) -> f64 {
        let [first, middle, last] = [low, low.midpoint(high), high].map(|time| {
            self.world.set_time(time);
            self.world.eval(formula, &[]).as_float()
        });
        (first + 4.0 * middle + last) * (high - low) / 6.0
    }

    /// Splits a span in the golden ratio, which no period of a formula keeps in step with.
    fn refine(&mut self, formula: &Formula, [low, high]: [f64; 2], whole: f64, depth: u32) -> f64 {
        let cut = low + 0.381_966 * (high - low);
        let parts = [[low, cut], [cut, high]];
        let [left, right] = parts.map(|part| self.simpson(formula, part));
        let is_rough = (left + right - whole).abs() > TOLERANCE * (left.abs() + right.abs());
        if depth >= SPLITS.end || depth >= SPLITS.start && !is_rough {
            return left + right;
        }
        self.refine(formula, parts[0], left, depth + 1)
            + self.refine(formula, parts[1], right, depth + 1)
    }

    /// Reads what conditions and averages need.
    #[inline]
    pub(super) fn read_watched(&mut self) {
        self.observer.is_stale = self.plan.watches_time;
        for &observable in &self.plan.watched {
            self.read(observable, self.now);
        }
    }

    /// All observables at `time`, before which no further event happens.
    pub(super) fn read_all(&mut self, time: f64) -> Vec<Option<f64>> {
        if self.counts.is_some() {
            self.read_on_graph(time);
        } else if !self.active[SAMPLED as usize] && self.plan.needs_sampled {
            self.switch_on(SAMPLED);
        }
        self.world.set_time(time);
        let observables = 0..self.plan.observables.len();
        observables
            .map(|observable| Some(self.read(observable, time)).filter(|value| value.is_finite()))
            .collect()
    }

    /// Keeps the sampled observables up to date if that is cheaper than counting them afresh after
    /// so many events.
    pub fn prepare_sample(&mut self, expected_events: f64) {
        let is_cheaper = 4.0 * expected_events < self.world.graph.size() as f64;
        match (self.active[SAMPLED as usize], is_cheaper) {
            (false, true) => self.switch_on(SAMPLED),
            (true, false) => self.switch_off(SAMPLED),
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, observable: usize, time: f64) -> f64 {
        let value = match &self.plan.observables[observable] {
            _ if self.counts.is_some()
                && let Some(value) = self.read_counted(observable, time) =>
            {
                value
            }
            Reading::Count(count) => self.count(count),
            Reading::Formula(formula) => self.world.eval(formula, &[]).as_float(),
            Reading::Average(formula) => {
                let span = time - self.observer.since;
                let area = if span > 0.0 { self.area(observable, time) } else { 0.0 };
                let average = &mut self.observer.averages[observable];
                let integral = average.integral + area;
                if span == 0.0 {
                    average.value = self.world.eval(formula, &[]).as_float();
                }
                if time > 0.0 { integral / time } else { average.value }
            }
            reading @ (Reading::Peak(formula) | Reading::PeakTime(formula)) => {
                let (value, peak) = (
                    self.world.eval(formula, &[]).as_float(),
                    &mut self.observer.peaks[observable],
                );
                if value > peak.0 {
                    *peak = (value, self.now);
                }
                if matches!(reading, Reading::Peak(_)) { peak.0 } else { peak.1 }
            }
            Reading::Forest(question, forest) => self.ask_forest(*question, *forest),
            Reading::Census(census) => self.take_census(*census),
            Reading::Paths(number) => {
                let (paths, relations) = (&self.plan.paths[*number], &self.plan.layout.relations);
                self.observer.components[*number].answer(&mut self.world.graph, paths, relations)
            }
        };
        self.world.values[self.plan.observable_value(observable)] = value.into();
        value
    }

    #[inline]
    pub(super) fn count(&mut self, count: &Count) -> f64 {
        count.iter().fold(0.0, |sum, (sign, term)| sum + sign * self.term(term))
    }

    #[inline]
    fn term(&mut self, term: &Term) -> f64 {
        let world = &self.world;
        match term {
            Term::Population(node_type) => world.graph.count(*node_type) as f64,
            Term::Edges(relation) => world.graph.edge_count(*relation) as f64,
            Term::Product(counted) => {
                let totals = counted.roots.iter().map(|&(_, view)| self.total_weight(view));
                product(totals.chain([world.eval(&counted.scale, &[]).as_float()]))
            }
            Term::Listing(listing) => {
                match (&self.plan.listings[*listing].value, &self.listed[*listing]) {
                    (Some(_), listed) => listed.values.total(),
                    (None, listed) => listed.table.len() as f64,
                }
            }
            Term::Search(finder, value) => {
                let mut sum = 0.0;
                world.find(finder, &mut self.scratch, &mut |frame| {
                    sum += value.as_ref().map_or(1.0, |value| world.eval(value, frame).as_float());
                    true
                });
                sum
            }
        }
    }

    #[inline]
    fn total_weight(&self, number: usize) -> f64 {
        let (view, world) = (&self.plan.views[number], &self.world);
        if self.active[view.group as usize] {
            return world.pools[number].total();
        }
        let rows = world.graph.rows(view.weight_factors.class.node_type).iter();
        match view.is_whole {
            true => rows.map(|&node| world.count(&view.weight_factors, node)).sum::<u64>() as f64,
            false => rows.map(|&node| world.weight(&view.weight_factors, node)).sum(),
        }
    }
}
