//! Takes the steps of `start` and of interventions on counts, at a cost that does not depend on those.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::expression::{Type, Word};

use super::catalogue::Outcome;
use super::{Counts, LARGEST_COUNT};
use crate::engine::Engine;
use crate::plan::species::{CountedStep, Counter};
use crate::plan::{Formula, Plan, RewriteStep, StepPlan};
use crate::store::fraction;
use crate::store::graph::Node;
use crate::store::layout::Attribute;
use crate::store::sum_tree::locate;

/// Without leaps, a step may make so many times the limit of the graph's size. No more would ever end.
const COUNTED_PER_LIMIT: f64 = 1e4;

/// Outcomes, each with how often it happens.
type Changes = Vec<(Arc<Outcome>, f64)>;

impl<'a> Engine<'a> {
    /// The node and the attribute of a counter, once that node has been made.
    fn counter(&self, counter: &Counter) -> Option<(Node, &'a Attribute)> {
        let node = self.world.graph.nodes_of(counter.node_type).next()?;
        Some((node, &self.plan.layout.types[counter.node_type].attributes[counter.attribute]))
    }

    fn counter_value(&self, (node, attribute): (Node, &Attribute)) -> f64 {
        let stored = self.world.graph.get(node, attribute.variable.field);
        if attribute.value_type == Type::Float {
            f64::from_bits(stored)
        } else {
            stored as i64 as f64
        }
    }

    /// Copies the counters from their nodes to their slots.
    pub(super) fn load_counters(&mut self) {
        for counter in &self.counts().network.plan.counters {
            let Some(place) = self.counter(counter) else { continue };
            let value = self.counter_value(place);
            let network = &mut self.counts().network;
            network.values[counter.slot as usize] = value;
            if place.1.value_type == Type::Int && value.abs() > LARGEST_COUNT {
                network.trouble = Some(format!("`{}` is too large to count", place.1.name));
            }
        }
    }

    /// Copies them back.
    pub(super) fn store_counters(&mut self) {
        for counter in &self.counts().network.plan.counters {
            let value = self.counts().network.values[counter.slot as usize];
            if let Some((node, attribute)) =
                self.counter(counter).filter(|&it| self.counter_value(it) != value)
            {
                let is_float = attribute.value_type == Type::Float;
                let word = if is_float { Word::from(value) } else { Word::from(value as i64) };
                self.write(node, attribute.variable, word.as_int() as u64);
            }
        }
    }

    pub(in crate::engine) fn intervene_on_counts(&mut self, number: usize) -> Result<()> {
        let (plan, intervention) = (self.counts().network.plan, &self.plan.interventions[number]);
        let done =
            self.take_counted_steps(plan.interventions[number].as_deref().unwrap_or_default())?;
        if let rest @ [_, ..] = &intervention.steps[done..] {
            let owner = &self.plan.owners[intervention.owner as usize];
            self.move_to_graph(&format!("{owner} has a step that cannot be taken on counts"))?;
            self.retry_soon();
            self.perform(rest)?;
            self.follow_rules();
            return Ok(());
        }
        self.refresh_network(!intervention.settings.is_empty());
        self.take_stock()
    }

    /// Takes steps until one cannot be taken on counts, and gives how many it has taken.
    pub(super) fn take_counted_steps(&mut self, steps: &'a [CountedStep]) -> Result<usize> {
        for (done, step) in steps.iter().enumerate() {
            match step {
                CountedStep::OnCounters(step) => {
                    self.store_counters();
                    self.perform(std::slice::from_ref(step))?;
                    self.load_counters();
                }
                CountedStep::OnSpecies { whole, on_specimen } => {
                    let changes = self.changes(whole, on_specimen);
                    self.check_error()?;
                    let Some(changes) = changes else { return Ok(done) };
                    self.make_changes(&changes, whole.owner)?;
                }
            }
        }
        Ok(steps.len())
    }

    fn counted_times(&mut self, formula: &Formula) -> f64 {
        self.world.values[Plan::INDEX] = 0.into();
        let most = (COUNTED_PER_LIMIT * self.request.limits.size as f64).min(LARGEST_COUNT);
        let (most, advice) = match self.request.leap {
            true => (LARGEST_COUNT, "the most that can be counted"),
            false => (most, "which `--leap` raises"),
        };
        self.times_up_to(formula, &[], most as u64, advice) as f64
    }

    fn changes(&mut self, whole: &RewriteStep, step: &'a StepPlan) -> Option<Changes> {
        if whole.shape.nodes.is_empty() {
            let outcome = self.counts().cataloguer.step(step, None)?;
            let times = whole.times.as_ref().map_or(1.0, |times| self.counted_times(times));
            return Some(vec![(outcome, times)]);
        }
        let Counts { network, cataloguer, .. } = self.counts();
        let mut changes = Vec::new();
        for (species, count) in network.present() {
            let outcome = cataloguer.step(step, Some(species.id))?;
            changes.extend((outcome.matches > 0).then_some((outcome, count)));
        }
        let Some(pick) = &whole.pick else { return Some(changes) };
        // To pick matches is to pick components only if each has one, and none afterwards.
        for (outcome, _) in &changes {
            (outcome.matches == 1).then_some(())?;
            for &(product, _) in &outcome.products {
                (cataloguer.step(step, Some(product))?.matches == 0).then_some(())?;
            }
        }
        let count = self.counted_times(pick);
        Some(self.pick_among(changes, count))
    }

    /// Draws without replacement.
    fn pick_among(&mut self, mut changes: Changes, count: f64) -> Changes {
        let mut left: Vec<_> = changes.iter().map(|change| change.1).collect();
        let all: f64 = left.iter().sum();
        match &mut changes[..] {
            _ if count >= all => {}
            [only] => only.1 = count,
            several => {
                for taken in 0..count as u64 {
                    let place =
                        locate(&left, &mut (fraction(&mut self.rng) * (all - taken as f64)));
                    left[place] -= 1.0;
                }
                several.iter_mut().zip(left).for_each(|(change, left)| change.1 -= left);
            }
        }
        changes
    }

    fn make_changes(&mut self, changes: &Changes, owner: u32) -> Result<()> {
        let (limit, Counts { network, cataloguer, serials, .. }) =
            (self.request.limits.size, &mut **self.counts.as_mut().expect("it is counting"));
        for (outcome, times) in changes {
            outcome.reactants.iter().for_each(|&id| network.add(id, -times, cataloguer));
            outcome.products.iter().for_each(|&(id, _)| network.add(id, *times, cataloguer));
        }
        let Some(serials) = serials else { return Ok(()) };
        if network.size() > limit as f64 {
            return Err(self.error(
                owner,
                format!(
                    "a trace, a snapshot or a histogram needs each node, and there are over {limit} \
                     nodes and edges; `--max-size` raises the limit"
                ),
            ));
        }
        // All are taken before any is put back, as a product may be the reactant of another outcome.
        let mut taken = vec![Vec::new(); changes.len()];
        for ((outcome, times), taken) in changes.iter().zip(&mut taken) {
            (0..*times as u64)
                .for_each(|_| serials.take(outcome, cataloguer, &mut self.world.graph, taken));
        }
        for ((outcome, times), taken) in changes.iter().zip(&taken).filter(|(_, it)| !it.is_empty())
        {
            taken
                .chunks(taken.len() / *times as usize)
                .for_each(|nodes| serials.put(outcome, nodes));
        }
        Ok(())
    }
}
