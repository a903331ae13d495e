//! Chooses between counting and the graph, and moves a run from one to the other.
//!
//! All delays are exponential, so a run can move after any event and stay exact. It counts for as long
//! as that has cost less than the graph would have. On the graph it tries again, ever more seldom.

use anyhow::{Context, Result, anyhow, ensure};
use cosym_core::Seed;
use foldhash::HashMap;
use itertools::Itertools;

use super::catalogue::{Cataloguer, LARGEST_SPECIES, SpeciesId};
use super::serials::Serials;
use super::{Counts, cost};
use crate::engine::run::LoopState;
use crate::engine::{Engine, Job};
use crate::store::layout::Field;
use crate::store::specimen::ComponentReader;

/// A start of this size is counted even if its reactions are too many to list ahead.
const LARGE_START: f64 = 1000.0;

/// A run stays on the graph for at least so many steps, and so many for each node and edge.
const LEAST_STAY: u64 = 10_000;
const STAY_PER_ELEMENT: u64 = 2;

/// When a run that is on the graph tries counting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retry {
    /// How many steps it has taken since it last tried or left, and how many it is to take.
    steps: u64,
    stay: u64,
}

impl<'a> Engine<'a> {
    /// The state at time 0, on counts if that looks the quicker. It borrows the `cataloguer` meanwhile.
    pub(in crate::engine) fn started_either_way(
        job: &Job<'a>,
        seed: Seed,
        cataloguer: &mut Cataloguer<'a>,
    ) -> Result<Engine<'a>> {
        let (request, plan) = (job.request, cataloguer.plan);
        let mut counts = Box::new(Counts::new(cataloguer.blank(), job.must_count));
        let records_nodes = !request.leap && (request.trace > 0 || !request.snapshots.is_empty());
        counts.serials = records_nodes.then(|| Serials::new(seed));
        let mut obstacle = "a step of `start` cannot be taken on counts".to_owned();
        if let Some(steps) = plan.start.as_ref().filter(|_| request.start.is_none()) {
            let mut engine = Engine::empty(job.plan, job.model, request, seed);
            engine.counts = Some(counts.clone());
            engine.swap_cataloguer(cataloguer);
            let is_counted =
                engine.take_counted_steps(steps)? == steps.len() && engine.begin_counting();
            engine.swap_cataloguer(cataloguer);
            if is_counted {
                return Ok(engine);
            }
            obstacle = engine.counts().network.trouble.take().unwrap_or(obstacle);
        }
        let mut engine = job.started_on_graph(seed, Some(&obstacle))?;
        engine.standby = Some(counts);
        if !request.leap && !job.must_count {
            engine.retry_later();
        }
        Ok(engine)
    }

    /// Whether a start that has been counted is to stay so.
    fn begin_counting(&mut self) -> bool {
        self.refresh_network(true);
        let leaps = self.request.leap;
        let Counts { network, cataloguer, credit, must_count, .. } = self.counts();
        let species = network.species.iter().map(|it| it.id).collect_vec();
        let mut listed =
            (!cataloguer.catalogue.open_starts.contains(&species)).then(|| network.clone());
        listed.take_if(|listed| listed.list_all(cataloguer).is_none());
        let is_listed = listed.is_some();
        match listed {
            Some(listed) => *network = listed,
            None => _ = cataloguer.catalogue.open_starts.insert(species),
        }
        network.condense();
        let size = network.size();
        *credit = (size * cost::SAVED_BY_ELEMENT as f64
            + cost::FIRST_CREDIT as f64 * f64::from(is_listed)) as i64;
        (network.cost, network.has_news) = (0, false);
        network.trouble.is_none() && (is_listed || size >= LARGE_START || leaps || *must_count)
    }

    pub(in crate::engine) fn swap_cataloguer(&mut self, other: &mut Cataloguer<'a>) {
        if let Some(counts) = self.counts.as_mut().or(self.standby.as_mut()) {
            std::mem::swap(&mut counts.cataloguer, other);
        }
    }

    fn retry_later(&mut self) {
        let least = LEAST_STAY.max(STAY_PER_ELEMENT * self.world.graph.size());
        let retry = &mut self.standby.as_mut().expect("it may count").retry;
        *retry = Retry { steps: 0, stay: least.max(2 * retry.stay) };
    }

    /// For a run that has left for the graph although counting went well.
    pub(super) fn retry_soon(&mut self) {
        let stay = if self.request.leap { 0 } else { STAY_PER_ELEMENT * self.world.graph.size() };
        self.standby.as_mut().expect("it may count").retry = Retry { steps: 0, stay };
    }

    /// An engine at the same point of the same run, whose graph has only the nodes of the counters.
    fn successor(&self, counts: &Counts<'a>) -> Engine<'a> {
        let mut next = Engine::empty(self.plan, counts.cataloguer.model, self.request, Seed(0));
        next.world.inherit(&self.world);
        next.observer.inherit(&self.observer);
        (next.rng, next.now, next.events) = (self.rng.clone(), self.now, self.events);
        next.firings.clone_from(&self.firings);
        let (graph, mut reader) = (&self.world.graph, ComponentReader::default());
        reader.begin(graph);
        for &node_type in &counts.network.plan.counter_types {
            for node in graph.nodes_of(node_type) {
                let specimen = reader.read(graph, &self.plan.layout, (node_type, node), 1);
                next.world.graph.set_next_serial(graph.get(node, Field::SERIAL));
                next.add_component(specimen.expect("it has no edges"), &mut Vec::new());
            }
        }
        next.world.graph.set_next_serial(graph.next_serial());
        next
    }

    /// An engine whose graph has all the components that are counted, unless that is too large.
    pub(super) fn expanded(&mut self) -> Result<Engine<'a>, String> {
        self.store_counters();
        let (counts, limit) =
            (self.counts.as_ref().expect("it is counting"), self.request.limits.size);
        if counts.network.size() + self.world.graph.size() as f64 > limit as f64 {
            return Err(format!(
                "the graph would pass the limit of {limit} nodes and edges, which `--max-size` raises"
            ));
        }
        let (mut next, mut nodes) = (self.successor(counts), Vec::new());
        for (species, count) in counts.network.present() {
            let specimen = counts.cataloguer.specimen(species.id);
            let mut serials = counts.serials.iter().flat_map(|all| all.of(species.id));
            for _ in 0..count as u64 {
                nodes.clear();
                next.add_component(specimen, &mut nodes);
                for (&node, &serial) in nodes.iter().zip(&mut serials) {
                    next.world.graph.set(node, Field::SERIAL, serial);
                }
                next.settle_aggregates();
            }
        }
        if counts.serials.is_some() {
            next.world.graph.set_next_serial(self.world.graph.next_serial());
        }
        Ok(next)
    }

    /// Builds the graph, because of `reason`. The rules are not followed on it yet.
    pub(super) fn move_to_graph(&mut self, reason: &str) -> Result<()> {
        self.hand_in_firings();
        let now = self.now;
        let next =
            self.expanded().map_err(|fault| anyhow!("at time {now}, {reason}, and {fault}"))?;
        let mut counts = self.counts.take().expect("it is counting");
        counts.next_draw = None;
        *self = Engine { standby: Some(counts), ..next };
        self.retry_later();
        Ok(())
    }

    pub(super) fn follow_rules(&mut self) {
        self.follow_graph();
        self.start_rules();
    }

    /// Goes on on the graph if counting has met trouble, or has used up its credit.
    pub(super) fn take_stock(&mut self) -> Result<()> {
        let (limits, now, events) = (self.request.limits, self.now, self.events);
        let Counts { network, credit, booked, must_count, .. } = self.counts();
        if let Some((owner, message)) = network.failure.take() {
            return Err(anyhow!("{owner}, at time {now}: {message}"));
        }
        let saved =
            (events - std::mem::replace(booked, events)).saturating_mul(cost::SAVED_BY_EVENT);
        *credit = credit.saturating_add_unsigned(saved).min(cost::MOST_CREDIT.max(*credit));
        *credit -= std::mem::take(&mut network.cost) as i64;
        let reason = match network.trouble.take() {
            Some(trouble) => trouble,
            None if *credit >= 0 => return Ok(()),
            None if !*must_count && network.size() < limits.size as f64 => {
                "its species are many".to_owned()
            }
            None => {
                *credit = cost::MOST_CREDIT;
                // A reaction takes the room of about so many listed matches.
                let most = limits.matches / 20;
                ensure!(
                    network.numbers.len() as u64 <= most,
                    "at time {now}, its species have over {most} reactions; `--max-matches` raises the limit"
                );
                return Ok(());
            }
        };
        self.move_to_graph(&reason)?;
        self.follow_rules();
        self.check_error()
    }

    /// Counts a run that has taken so many more `steps` on the graph, if it is time to try and its species are few.
    pub(in crate::engine) fn consider_counting(
        &mut self,
        loop_state: &LoopState,
        steps: u32,
    ) -> Result<()> {
        let is_due = |counts: &mut Box<Counts>| {
            counts.retry.steps += u64::from(steps);
            counts.must_count || counts.retry.steps >= counts.retry.stay
        };
        let Some(mut counts) = self.standby.take_if(is_due) else { return Ok(()) };
        counts.serials.take_if(|_| !self.records_nodes(loop_state));
        let allowed = match counts.must_count {
            true => i64::MAX as u64,
            false => {
                cost::of_retry(counts.retry.steps)
                    + cost::SAVED_BY_ELEMENT * self.world.graph.size()
            }
        };
        match self.counted(&mut counts, allowed) {
            Ok(()) => {
                (counts.credit, counts.booked) = (allowed as i64, self.events);
                *self = self.successor(&counts);
                self.counts = Some(counts);
                self.load_counters();
                self.refresh_network(true);
                self.take_stock()
            }
            Err(error) if counts.must_count => Err(error).context("its species cannot be counted"),
            Err(_) => {
                self.standby = Some(counts);
                self.retry_later();
                Ok(())
            }
        }
    }

    /// Gives `counts` the components of the graph, unless new species would cost more than is `allowed`.
    fn counted(&self, counts: &mut Counts<'a>, mut allowed: u64) -> Result<()> {
        let Counts { network, cataloguer, serials, .. } = counts;
        let (graph, plan) = (&self.world.graph, network.plan);
        ensure!(
            plan.counter_types.iter().all(|&it| graph.count(it) == 1),
            "counters need one node"
        );
        serials.iter_mut().for_each(Serials::clear);
        let (mut reader, mut found) = (ComponentReader::default(), Vec::<(SpeciesId, f64)>::new());
        let mut places = HashMap::default();
        reader.begin(graph);
        for start in graph.nodes().filter(|(node_type, _)| !plan.counter_types.contains(node_type))
        {
            if reader.has_read(start.1) {
                continue;
            }
            let specimen = reader.read(graph, &self.plan.layout, start, LARGEST_SPECIES);
            let specimen = specimen.context("a component is too large")?;
            let (id, size) = (cataloguer.species_of(specimen), specimen.size());
            let place = *places.entry(id).or_insert(found.len());
            if place == found.len() {
                found.push((id, 0.0));
                let sequel =
                    cost::SEQUEL_OF_SPECIES * cost::of_species(size, plan.reactants.len(), 0);
                let left = allowed.checked_sub(if network.knows(id) { 0 } else { sequel });
                allowed = left.context("its species are many")?;
            }
            found[place].1 += 1.0;
            if let Some(serials) = serials {
                serials.add(id, reader.nodes().map(|node| graph.get(node, Field::SERIAL)));
            }
        }
        network.clear();
        found.into_iter().for_each(|(id, count)| network.add(id, count, cataloguer));
        network.trouble.take().map_or(Ok(()), |trouble| Err(anyhow!(trouble)))
    }
}
