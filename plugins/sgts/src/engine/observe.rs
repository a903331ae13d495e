//! Reads observables.

use cosym_core::rewriting::Connectivity;

use super::Engine;
use super::world::product;
use crate::plan::{Count, Paths, Plan, Reading, SAMPLED, Term};
use crate::store::graph::Node;
use crate::store::layout::TypeId;

/// What is remembered between readings.
#[derive(Clone, Debug)]
pub struct Watch {
    /// The time of the last event.
    pub since: f64,
    /// Whether anything watched may have changed since it was read.
    pub is_stale: bool,
    memory: Vec<Memory>,
    stack: Vec<(Node, TypeId)>,
}

#[derive(Clone, Copy, Debug)]
struct Memory {
    /// An average's value since the last event, or the last answer about paths.
    value: f64,
    /// An average's integral up to the last event.
    integral: f64,
    /// The version of the graph that the answer about paths is for.
    version: u64,
}

impl Watch {
    pub fn new(plan: &Plan) -> Watch {
        let memory = Memory { value: 0.0, integral: 0.0, version: u64::MAX };
        Watch {
            since: 0.0,
            is_stale: false,
            memory: vec![memory; plan.observables.len()],
            stack: Vec::new(),
        }
    }
}

impl Engine<'_> {
    /// Adds the time since the last event to all integrals.
    #[inline]
    pub(super) fn integrate(&mut self, until: f64) {
        let span = until - std::mem::replace(&mut self.watch.since, until);
        for &observable in self.plan.averages.iter().filter(|_| span > 0.0) {
            let memory = &mut self.watch.memory[observable];
            memory.integral += memory.value * span;
        }
        for (probe, tracker) in self.plan.probes.iter().zip(&mut self.trackers) {
            let ledger = &self.ledgers[probe.listing];
            let has_values = self.plan.listings[probe.listing].value.is_some();
            tracker.record.exposure +=
                span * if has_values { ledger.values.total() } else { ledger.table.len() as f64 };
        }
    }

    /// Reads what conditions and averages need.
    #[inline]
    pub(super) fn read_watched(&mut self) {
        self.watch.is_stale = self.plan.watches_time;
        for &observable in &self.plan.watched {
            self.read(observable, self.now);
        }
    }

    /// All observables at `time`, before which no further event happens.
    pub(super) fn read_all(&mut self, time: f64) -> Vec<Option<f64>> {
        if !self.active[SAMPLED as usize] && self.plan.arms.iter().any(|arm| arm.group == SAMPLED) {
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
                let (span, memory) = (time - self.watch.since, &mut self.watch.memory[observable]);
                let integral = memory.integral + if span > 0.0 { memory.value * span } else { 0.0 };
                if span == 0.0 {
                    memory.value = self.world.eval(formula, &[]).as_float();
                }
                if time > 0.0 { integral / time } else { memory.value }
            }
            Reading::Paths(paths) => {
                let version = self.world.graph.version(&paths.types, &paths.relations);
                if self.watch.memory[observable].version != version {
                    self.watch.memory[observable] =
                        Memory { value: self.answer(paths), integral: 0.0, version };
                }
                self.watch.memory[observable].value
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
                match (&self.plan.listings[*listing].value, &self.ledgers[*listing]) {
                    (Some(_), ledger) => ledger.values.total(),
                    (None, ledger) => ledger.table.len() as f64,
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
        let rows = world.graph.rows(view.weighing.class.node_type).iter();
        match view.is_whole {
            true => rows.map(|&node| world.count(&view.weighing, node)).sum::<u64>() as f64,
            false => rows.map(|&node| world.weight(&view.weighing, node)).sum(),
        }
    }

    fn answer(&mut self, paths: &Paths) -> f64 {
        let (mut components, mut largest, mut nodes, mut joined_pairs) = (0.0, 0.0_f64, 0.0, 0.0);
        paths
            .types
            .iter()
            .for_each(|&node_type| self.world.graph.clear(node_type, paths.seen[node_type]));
        for &node_type in &paths.types {
            for row in 0..self.world.graph.rows(node_type).len() {
                let size =
                    self.explore(paths, self.world.graph.rows(node_type)[row], node_type) as f64;
                components += size.min(1.0);
                largest = largest.max(size);
                nodes += size;
                joined_pairs += size * (size - 1.0);
            }
        }
        match paths.question {
            Connectivity::Components => components,
            Connectivity::Largest => largest,
            Connectivity::Disconnected if nodes < 2.0 => 0.0,
            Connectivity::Disconnected => 1.0 - joined_pairs / (nodes * (nodes - 1.0)),
        }
    }

    /// Marks a node's component as seen, and gives how many of its nodes were not.
    #[inline(always)]
    fn explore(&mut self, paths: &Paths, start: Node, start_type: TypeId) -> u32 {
        let (graph, stack, mut size) = (&mut self.world.graph, &mut self.watch.stack, 0);
        if !graph.is_alive(start) || graph.get(start, paths.seen[start_type]) != 0 {
            return 0;
        }
        graph.set(start, paths.seen[start_type], 1);
        stack.push((start, start_type));
        while let Some((node, node_type)) = stack.pop() {
            size += 1;
            for &(port, far_type) in &paths.exits[node_type] {
                for link in graph.link_numbers(node, port) {
                    let far = graph.link(link).node;
                    if graph.get(far, paths.seen[far_type]) == 0 {
                        graph.set(far, paths.seen[far_type], 1);
                        stack.push((far, far_type));
                    }
                }
            }
        }
        size
    }
}
