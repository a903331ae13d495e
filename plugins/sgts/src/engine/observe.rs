//! Reads observables.

use super::Engine;
use super::components::Components;
use super::world::product;
use crate::plan::{Count, Plan, Reading, SAMPLED, Term};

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
        }
    }
}

impl Engine<'_> {
    /// Adds the time since the last event to all integrals.
    #[inline]
    pub(super) fn integrate(&mut self, until: f64) {
        let span = until - std::mem::replace(&mut self.observer.since, until);
        for &observable in self.plan.averages.iter().filter(|_| span > 0.0) {
            let average = &mut self.observer.averages[observable];
            average.integral += average.value * span;
        }
        for (probe, tracker) in self.plan.probes.iter().zip(&mut self.trackers) {
            let listed = &self.listed[probe.listing];
            let has_values = self.plan.listings[probe.listing].value.is_some();
            tracker.record.exposure +=
                span * if has_values { listed.values.total() } else { listed.table.len() as f64 };
        }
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
        if !self.active[SAMPLED as usize] && self.plan.needs_sampled {
            self.switch_on(SAMPLED);
        }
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

    #[inline]
    fn read(&mut self, observable: usize, time: f64) -> f64 {
        let value = match &self.plan.observables[observable] {
            Reading::Count(count) => self.count(count),
            Reading::Formula(formula) => self.world.eval(formula, &[]).as_float(),
            Reading::Average(formula) => {
                let (span, average) =
                    (time - self.observer.since, &mut self.observer.averages[observable]);
                let integral =
                    average.integral + if span > 0.0 { average.value * span } else { 0.0 };
                if span == 0.0 {
                    average.value = self.world.eval(formula, &[]).as_float();
                }
                if time > 0.0 { integral / time } else { average.value }
            }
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
                product(totals.chain([world.eval(&counted.constant, &[]).as_float()]))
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
