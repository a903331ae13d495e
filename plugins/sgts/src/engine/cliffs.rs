//! Names the parts of a model that are slow: before a run by their form, and after it by their cost.

use cosym_core::rewriting::{Model, Step};
use itertools::Itertools;

use super::Engine;
use super::world::World;
use crate::plan::{Cliff, Formula, Plan, StepPlan};

/// With so many nodes of a type, a cost for each of them is felt.
const MANY: f64 = 200.0;

/// A part is slow if it costs more than this for each event, and in all; both in tries of a search.
const WORK_PER_EVENT: u64 = 2_000;
const WORK_IN_ALL: u64 = 20_000_000;

const MANY_MATCHES: &str = "an event changes many of its matches or tries many in vain; keep what changes \
    often out of the guards of crowded nodes, and split the rule so that a guard or a factor of the rate reads one node";
const LARGE_COMPONENTS: &str = "an event goes through a large component; a `component_size` is written to every node \
    of it, so read sizes with `largest` or `components` under `observe` instead";

fn warning(plan: &Plan, owner: u32, advice: &str) -> String {
    format!("{} is slow on a large graph: {advice}", plan.owners[owner as usize])
}

/// A guess at how many nodes each type has. There are many of any that rules add or that may be given.
fn populations(plan: &Plan, world: &World) -> Vec<f64> {
    let may_be_given = plan.model.start.is_empty()
        || plan.model.start.iter().any(|it| matches!(it, Step::Import(_)));
    let mut counts = vec![if may_be_given { MANY } else { 0.0 }; plan.layout.types.len()];
    for step in &plan.start {
        let StepPlan::Rewrite(step) = step else { continue };
        let known = |it: &Formula| if it.is_constant() { world.eval_or_nan(it, &[]) } else { MANY };
        let number = |formula: &Option<Formula>| formula.as_ref().map(known);
        let matches =
            step.shape.nodes.iter().map(|(_, class)| counts[class.node_type]).reduce(f64::max);
        let uses =
            number(&step.pick).or(matches).unwrap_or(1.0) * number(&step.times).unwrap_or(1.0);
        step.effect.new_nodes.iter().for_each(|&(_, node_type)| counts[node_type] += uses);
    }
    let effects = plan.rules.iter().map(|rule| &rule.effect);
    for effect in
        effects.flat_map(|whole| whole.each.iter().map(|part| &part.effect).chain([whole]))
    {
        for &(_, node_type) in &effect.new_nodes {
            if effect.deleted_nodes.iter().all(|&(_, deleted)| deleted != node_type) {
                counts[node_type] += MANY;
            }
        }
    }
    counts
}

/// A sentence on each part of a model whose form makes it slow at the size that the model has.
pub fn foresee_cliffs(plan: &Plan, model: &Model) -> Vec<String> {
    let world = World::new(plan, model);
    let counts = populations(plan, &world);
    let is_felt = |cliff: &&Cliff| {
        cliff.types.iter().all(|&node_type| counts[node_type] >= MANY)
            && cliff.delay.as_ref().is_none_or(|delay| world.eval_or_nan(delay, &[]) != 0.0)
    };
    plan.cliffs
        .iter()
        .filter(is_felt)
        .map(|cliff| warning(plan, cliff.owner, cliff.advice))
        .unique()
        .collect()
}

impl Engine<'_> {
    /// What it costs to change a field of a node, in tries of a search.
    pub(super) const WORK_OF_A_WRITE: u64 = 8;

    /// What the start state has cost is no cost of events.
    pub(super) fn forget_work(&mut self) {
        self.work.fill(0);
        self.forests.iter_mut().for_each(|kept| kept.forest.work = 0);
    }

    /// A sentence on each part of the model that has made this run slow.
    pub(super) fn met_cliffs(&self) -> Vec<String> {
        let plan = self.plan;
        let of_owners = (0..).zip(&self.work).map(|(owner, &work)| (owner, work, MANY_MATCHES));
        let of_forests = plan.forests.iter().zip(&self.forests);
        let of_forests = of_forests.map(|(it, kept)| {
            (it.owner, Engine::WORK_OF_A_WRITE * kept.forest.work, LARGE_COMPONENTS)
        });
        let slow = of_owners
            .chain(of_forests)
            .filter(|(_, work, _)| *work > WORK_IN_ALL.max(WORK_PER_EVENT * self.events));
        slow.map(|(owner, _, advice)| {
            let foreseen = plan.cliffs.iter().find(|cliff| cliff.owner == owner);
            warning(plan, owner, foreseen.map_or(advice, |cliff| cliff.advice))
        })
        .collect()
    }
}
