//! Runs the steps of `start` and of interventions.

use anyhow::Result;
use cosym_core::rewriting::Import;

use super::Engine;
use super::world::Frame;
use crate::plan::{Formula, Plan, RewriteStep, StepPlan};
use crate::store::below;

/// After this many failed draws in a row, `pick` lists the matches that are left.
const MOST_MISSES: usize = 10_000;

/// So many tuples are drawn at once, so that their cache misses overlap.
const DRAWN_AHEAD: usize = 16;

pub const ADVICE_ON_SIZE: &str = "which `--max-size` raises";

impl<'a> Engine<'a> {
    pub(super) fn build_start_graph(&mut self) -> Result<()> {
        match &self.request.start {
            Some(graph) if !self.plan.model.imports() => self.import(graph, &Import::default()),
            _ => self.perform(&self.plan.start),
        }
    }

    /// To clocks, all the steps together are one event.
    pub(super) fn perform(&mut self, steps: &'a [StepPlan]) -> Result<()> {
        self.world.graph.hold_ids();
        let outcome = self.perform_each(steps);
        self.world.graph.release_ids();
        outcome
    }

    fn perform_each(&mut self, steps: &'a [StepPlan]) -> Result<()> {
        steps.iter().try_for_each(|step| match (step, &self.request.start) {
            (StepPlan::Import(import, _), Some(graph)) => self.import(graph, import),
            (StepPlan::Import(_, otherwise), None) => self.perform_each(otherwise),
            (StepPlan::Rewrite(step), _) => self.take_step(step),
        })
    }

    fn take_step(&mut self, step: &'a RewriteStep) -> Result<()> {
        self.world.values[Plan::INDEX] = 0.into();
        step.group.inspect(|&group| self.switch_on(group));
        let frame = &mut [0; _];
        match &step.pick {
            Some(pick) => self.apply_at_some(step, self.repeats(pick, frame)?, frame)?,
            None => self.apply_at_all(step, frame)?,
        }
        step.group.inspect(|&group| self.switch_off(group));
        Ok(())
    }

    fn repeats(&self, formula: &Formula, frame: &Frame) -> Result<u64> {
        let count = self.times(formula, frame);
        self.check_error().map(|()| count)
    }

    /// The value of `times` or `pick`.
    pub(super) fn times(&self, formula: &Formula, frame: &[u32]) -> u64 {
        let advice = self.advice_on_size.as_deref().unwrap_or(ADVICE_ON_SIZE);
        self.times_up_to(formula, frame, self.request.limits.size, advice)
    }

    pub(super) fn times_up_to(
        &self,
        formula: &Formula,
        frame: &[u32],
        most: u64,
        advice: &str,
    ) -> u64 {
        let count = self.world.eval(formula, frame).as_float().round();
        let fault = match count {
            _ if count > most as f64 => {
                format!("{count} times is past the limit of {most}, {advice}")
            }
            0.0.. => return count as u64,
            _ => format!("it cannot be applied {count} times"),
        };
        self.world.fail(formula.owner, fault);
        0
    }

    pub(super) fn all_matches(&self, step: &RewriteStep, frame: &mut Frame) -> Result<Vec<u32>> {
        let (mut keys, width) = (Vec::new(), step.finder.width);
        if !self.world.find(&step.finder, frame, &mut |frame| {
            keys.extend_from_slice(&frame[..width]);
            keys.len() <= self.request.limits.matches as usize * width
        }) {
            self.too_many_matches(step.owner);
        }
        self.check_error().map(|()| keys)
    }

    fn apply_at_all(&mut self, step: &'a RewriteStep, frame: &mut Frame) -> Result<()> {
        for key in self.all_matches(step, frame)?.chunks_exact(step.finder.width) {
            frame[..key.len()].copy_from_slice(key);
            self.apply_repeatedly(step, frame)?;
        }
        Ok(())
    }

    /// Applies a step `times` times, or until a node or edge of the match is gone.
    fn apply_repeatedly(&mut self, step: &'a RewriteStep, frame: &mut Frame) -> Result<()> {
        let times = step.times.as_ref().map_or(Ok(1), |times| self.repeats(times, frame))?;
        for _ in 0..times {
            if !self.is_intact(step, frame) {
                break;
            }
            self.apply(&step.effect, frame, step.owner);
            self.settle_aggregates();
            self.check_error()?;
            let index = &mut self.world.values[Plan::INDEX];
            *index = (index.as_int() + 1).into();
        }
        Ok(())
    }

    fn is_intact(&self, step: &RewriteStep, frame: &Frame) -> bool {
        let graph = &self.world.graph;
        step.shape.nodes.iter().all(|(var, _)| graph.is_alive(frame[usize::from(*var)]))
            && step.shape.edges.iter().all(|edge| graph.has_edge(frame[usize::from(edge.var)]))
    }

    pub(super) fn is_match(&self, step: &RewriteStep, frame: &mut Frame) -> bool {
        self.is_intact(step, frame)
            && step
                .shape
                .nodes
                .iter()
                .all(|(var, class)| self.world.admits(class, frame[usize::from(*var)]))
            && self.world.satisfies(&step.finder.filter, frame)
    }

    /// Draws `count` matches, each among those that still hold, or fewer if none is left.
    fn apply_at_some(
        &mut self,
        step: &'a RewriteStep,
        mut count: u64,
        frame: &mut Frame,
    ) -> Result<()> {
        if step.shape.edges.is_empty() && step.shape.nodes.len() > 1 {
            count = self.apply_at_tuples(step, count, frame)?;
        }
        let width = step.finder.width;
        let mut keys = if count > 0 { self.all_matches(step, frame)? } else { Vec::new() };
        while count > 0 && !keys.is_empty() {
            let at = below(&mut self.rng, keys.len() / width) * width;
            frame[..width].copy_from_slice(&keys[at..at + width]);
            if self.is_match(step, frame) {
                self.apply_repeatedly(step, frame)?;
                count -= 1;
            } else {
                let last = keys.len() - width;
                keys.copy_within(last.., at);
                keys.truncate(last);
            }
        }
        Ok(())
    }

    /// Draws separate nodes one by one, as there may be too many tuples to list. It gives how many
    /// draws remain if it keeps missing.
    fn apply_at_tuples(
        &mut self,
        step: &'a RewriteStep,
        mut count: u64,
        frame: &mut Frame,
    ) -> Result<u64> {
        let members = |class: &crate::plan::Class| -> Vec<_> {
            let rows = self.world.graph.rows(class.node_type).iter().copied();
            rows.filter(|&node| self.world.admits(class, node)).collect()
        };
        let choices: Vec<_> = step.shape.nodes.iter().map(|(_, class)| members(class)).collect();
        let (clashes, mut misses) = (step.shape.clashes(), 0);
        let mut drawn = Vec::new();
        while count > 0 && misses < MOST_MISSES && !choices.iter().any(Vec::is_empty) {
            if drawn.is_empty() {
                let wanted = choices.iter().cycle().take(DRAWN_AHEAD * choices.len());
                drawn.extend(wanted.map(|nodes| nodes[below(&mut self.rng, nodes.len())]));
                self.foresee_new_edges(&step.effect, &drawn, choices.len());
            }
            let tuple = drawn.drain(drawn.len() - choices.len()..);
            frame.iter_mut().zip(tuple).for_each(|(place, node)| *place = node);
            misses += 1;
            if clashes.iter().all(|&[a, b]| frame[usize::from(a)] != frame[usize::from(b)])
                && self.is_match(step, frame)
            {
                self.apply_repeatedly(step, frame)?;
                (count, misses) = (count - 1, 0);
            }
        }
        Ok(count)
    }
}
