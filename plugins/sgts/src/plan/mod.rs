//! A model, compiled: what to keep track of, and what to do when each thing changes.
//!
//! Matches are followed in one of three ways. A [`Product`] counts and draws the matches of a
//! pattern without cycles from a weight at each node, and never lists them. A [`Timer`] holds only
//! the clocks of a pattern of one node or one edge. A [`Listing`] holds each match.

mod addends;
mod aggregate;
mod class;
mod cliffs;
mod components;
mod effect;
mod formula;
mod giant;
mod grid;
mod join;
mod leap;
mod listing;
mod observe;
mod places;
mod product;
mod ranking;
mod rule;
mod search;
mod shape;
pub mod species;
mod spread;
mod timer;
mod values;

pub use aggregate::{FloatParts, RunningSum, Total};
use anyhow::{Result, ensure};
pub use class::{Check, Class, Test};
pub use cliffs::Cliff;
pub use components::{CensusPlan, ForestPlan};
use cosym_core::expression::{Expr, Type};
use cosym_core::rewriting::{Model, Trigger as Occasion};
pub use effect::{Effect, Part, RewriteStep, StepPlan};
pub use formula::{Formula, Operand, Var};
pub use giant::Apart;
pub use grid::{GridPlan, Placing, Vicinity};
pub use join::JoinIndex;
pub use leap::{Increment, Threshold};
pub use listing::{Anchor, Listing, Purpose};
pub use observe::{Count, Paths, Reading, Term};
pub use places::Sharing;
pub use product::{Arm, Descent, Product, View, WeightFactors};
pub use ranking::{Queues, Ranking};
pub use rule::{AttributeRange, Holders, Probe, RulePlan};
pub use search::{Binder, Finder, Hop, MatchFilter, Move};
pub use spread::Spread;
pub use timer::{Cohort, Timer};
pub use values::{Routine, Value};

use crate::store::layout::{Field, Layout, Trigger};

/// Views and listings are switched on and off in groups, and a group depends only on itself, on
/// [`AGGREGATES`] and on [`RULES`]. As nothing is shared between rules and observables, no
/// observable can change the order in which a rule's matches are drawn.
pub type Group = u32;

/// On from the first step of `start`.
pub const AGGREGATES: Group = 0;
/// On once the start graph stands.
pub const RULES: Group = 1;
/// What is read after every event.
pub const WATCHED: Group = 2;
/// What is read only at sample times. It is on when that is cheaper than counting afresh.
pub const SAMPLED: Group = 3;

/// What is done when a field of a node has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reaction {
    /// Take the node, which has this type, into this forest or out of it.
    Enlist(u32, u32),
    /// Put the node into its cell, by this placing.
    Place(u32),
    /// Put the node into its place in this ranking.
    Rank(u32),
    /// Make this range hold the node's attribute.
    Widen(u32),
    /// Weigh the node again for this view.
    Refresh(u32),
    /// The same for the commonest views: whole weights that only a pool needs, at this place.
    Recount(u32, Field),
    /// The same, where the place is shared.
    RecountShared(u32, Field),
    /// Look again at the matches that this anchor finds at the node.
    Revisit(u32),
    /// See at the end of the event whether the node is in this cohort.
    Restamp(u32),
    /// Have the watched observables read again.
    Notice,
}

/// What is done when an edge of a relation comes or goes.
#[derive(Clone, Debug, Default)]
pub struct EdgeReactions {
    /// The arms that it is part of, each with the side of the node that has the arm.
    pub arms: Vec<(usize, usize)>,
    pub anchors: Vec<(Group, usize)>,
    /// The rules whose timers have it as their edge.
    pub timers: Vec<usize>,
    /// The [`Paths`] that it is part of.
    pub paths: Vec<usize>,
    pub forests: Vec<usize>,
    /// The rankings whose queues it makes.
    pub rankings: Vec<usize>,
    /// The ranges of its attributes.
    pub ranges: Vec<usize>,
    /// Whether it has attributes, as it does for the last two, or is part of a forest.
    pub has_extras: bool,
}

#[derive(Clone, Debug)]
pub struct InterventionPlan {
    pub owner: u32,
    pub times: Vec<Formula>,
    /// If it repeats: its period, and the last time that it may happen at.
    pub repeats: Option<(Formula, Option<Formula>)>,
    /// The parameters that it sets, by their places among the values.
    pub settings: Vec<(usize, Formula)>,
    pub condition: Option<Formula>,
    pub steps: Vec<StepPlan>,
}

/// Parameters stay variables, so one plan serves all their values.
#[derive(Debug, Default)]
pub struct Plan {
    pub model: Model,
    probe_model: Option<Model>,
    pub layout: Layout,
    /// The parts of the model that formulas and listings belong to, for messages.
    pub owners: Vec<String>,
    pub groups: Group,
    /// The time, a step's `index`, the parameters, the observables, and then all others.
    pub values: Vec<Value>,
    /// The derived parameters that interventions can change, in order.
    pub derived: Vec<(usize, Formula)>,
    pub routines: Vec<Routine>,
    /// For each observable: what its name stands for, and whether it changes between events in a way
    /// that this does not show.
    meanings: Vec<Expr>,
    drifts: Vec<bool>,
    /// The names that only the part that is being compiled sees, with their values.
    locals: Vec<(String, usize)>,
    /// Whether that part is of `start`.
    is_starting: bool,
    /// Whether any part so far draws at random, and whether one of `start` does.
    has_draws: bool,
    pub start_draws: bool,
    pub totals: Vec<Total>,
    pub forests: Vec<ForestPlan>,
    pub censuses: Vec<CensusPlan>,
    pub grids: Vec<GridPlan>,
    pub placings: Vec<Placing>,
    pub rankings: Vec<Ranking>,
    pub ranges: Vec<AttributeRange>,
    pub cliffs: Vec<Cliff>,
    pub views: Vec<View>,
    pub arms: Vec<Arm>,
    pub listings: Vec<Listing>,
    pub anchors: Vec<Anchor>,
    pub cohorts: Vec<Cohort>,
    /// For each trigger, in order of group.
    pub reactions: Vec<Vec<(Group, Reaction)>>,
    /// For each relation.
    pub edge_reactions: Vec<EdgeReactions>,
    pub start: Vec<StepPlan>,
    pub rules: Vec<RulePlan>,
    /// The rules with products whose matches are due at once, and those whose rates read the time.
    pub instant_rules: Vec<usize>,
    pub timed_rules: Vec<usize>,
    /// The conditions that read the time.
    pub timed_conditions: Vec<Formula>,
    /// Whether there are any of those three.
    pub has_turns: bool,
    /// How many rules have their rates summed together.
    pub block_size: usize,
    pub probes: Vec<Probe>,
    pub observables: Vec<Reading>,
    pub observable_owners: Vec<u32>,
    /// The observables that are read after every event.
    pub watched: Vec<usize>,
    /// The observables that rules and interventions read.
    pub published: Vec<usize>,
    pub averages: Vec<usize>,
    pub paths: Vec<Paths>,
    /// Whether something watched, such as an average, may change without being noticed.
    pub watches_time: bool,
    /// Whether some observable cannot be counted afresh while [`SAMPLED`] is off.
    pub needs_sampled: bool,
    pub invariants: Vec<Count>,
    pub stops: Vec<Formula>,
    pub interventions: Vec<InterventionPlan>,
    pub thresholds: Vec<Threshold>,
}

impl Plan {
    pub fn compile(model: &Model, probes: Option<&Model>) -> Result<Plan> {
        let mut plan =
            Plan { probe_model: probes.cloned(), ..Plan::outline(model, Layout::new(model))? };
        plan.is_starting = true;
        plan.start = plan.steps("start", &model.start)?;
        (plan.is_starting, plan.start_draws) = (false, plan.has_draws);
        plan.add_thresholds();
        plan.add_rules(&model.rules)?;
        probes.iter().flat_map(|p| &p.rules).try_for_each(|rule| plan.add_probe(rule))?;
        plan.add_observables(model)?;
        plan.add_conditions(model)?;
        plan.finish()?;
        Ok(plan)
    }

    /// A plan with the model's values and aggregates, to which the rest is added.
    fn outline(model: &Model, layout: Layout) -> Result<Plan> {
        let mut plan = Plan {
            model: model.clone(),
            groups: SAMPLED + 1,
            edge_reactions: vec![EdgeReactions::default(); layout.relations.len()],
            layout,
            ..Plan::default()
        };
        plan.check_rows()?;
        plan.add_values()?;
        model.aggregates.iter().try_for_each(|aggregate| plan.add_aggregate(aggregate))?;
        Ok(plan)
    }

    fn finish(&mut self) -> Result<()> {
        self.lay_out_places();
        self.has_turns =
            self.instant_rules.len() + self.timed_rules.len() + self.timed_conditions.len() > 0;
        for (reactions, relation) in self.edge_reactions.iter_mut().zip(&self.layout.relations) {
            reactions.has_extras = !relation.attributes.is_empty() || !reactions.forests.is_empty();
        }
        self.check_rows()?;
        self.reactions.resize(self.layout.triggers as usize, Vec::new());
        for reactions in &mut self.reactions {
            reactions.sort_unstable();
            reactions.dedup();
            for (_, reaction) in reactions {
                if let Reaction::Refresh(number) = *reaction {
                    *reaction = self.views[number as usize].refresh(number);
                }
            }
        }
        self.find_spreads();
        self.gate_arms();
        Ok(())
    }

    /// Whether this is the plan of a model that differs at most in the values of parameters.
    pub fn serves(&self, model: &Model, probes: Option<&Model>) -> bool {
        let types = |model: &Model| -> Vec<_> {
            model.parameters.iter().map(|p| (p.name.clone(), p.value.value_type())).collect()
        };
        self.model.rules == model.rules
            && self.probe_model.as_ref().map(|p| &p.rules) == probes.map(|p| &p.rules)
            && types(&self.model) == types(model)
            && self.model == Model { parameters: self.model.parameters.clone(), ..model.clone() }
    }

    fn check_rows(&self) -> Result<()> {
        for row in &self.layout.types {
            let (name, most) = (&row.name, Layout::WIDEST_ROW * 8);
            let fits = row.blank.len() <= Layout::WIDEST_ROW;
            ensure!(
                fits,
                "a `{name}` needs over {most} bytes: it has too many attributes or rules"
            );
        }
        Ok(())
    }

    fn add_conditions(&mut self, model: &Model) -> Result<()> {
        for invariant in &model.invariants {
            self.owners.push(format!("invariant `{}`", invariant.name));
            let count = self.count(&invariant.value, None, WATCHED)?;
            self.invariants.push(count);
        }
        for stop in &model.stop {
            self.owners.push(format!("stop condition `{}`", stop.name));
            let condition = self.condition_on_observables(&stop.value)?;
            self.stops.push(condition);
        }
        for intervention in &model.interventions {
            let owner = format!("intervention `{}`", intervention.name);
            let steps = self.steps(&owner, &intervention.steps)?;
            self.owners.push(owner);
            let (owner, times, settings) = (self.owner(), Vec::new(), Vec::new());
            let mut planned =
                InterventionPlan { owner, times, repeats: None, settings, condition: None, steps };
            for setting in &intervention.set {
                planned
                    .settings
                    .push(self.setting(&setting.name, &self.with_observables(&setting.value)?)?);
            }
            match &intervention.trigger {
                Occasion::Whenever(test) => {
                    planned.condition = Some(self.condition_on_observables(test)?)
                }
                Occasion::Every { first, period, last } => {
                    let last = last.as_ref().map(|last| self.number(last, &[])).transpose()?;
                    planned.times = vec![self.number(first, &[])?];
                    planned.repeats = Some((self.number(period, &[])?, last));
                }
                Occasion::At(times) => {
                    planned.times =
                        times.iter().map(|time| self.number(time, &[])).collect::<Result<_>>()?;
                }
            }
            self.interventions.push(planned);
        }
        Ok(())
    }

    fn condition_on_observables(&mut self, expr: &Expr) -> Result<Formula> {
        let condition =
            self.formula(&self.among_observables(expr, self.observables.len()), &[], Type::Bool)?;
        self.timed_conditions.extend(condition.inputs.time.then(|| condition.clone()));
        Ok(condition)
    }

    fn new_group(&mut self) -> Group {
        self.groups += 1;
        self.groups - 1
    }

    /// The number in [`Plan::owners`] of the part that is being compiled.
    fn owner(&self) -> u32 {
        self.owners.len() as u32 - 1
    }

    fn on_change(&mut self, trigger: Trigger, group: Group, reaction: Reaction) {
        self.reactions.resize(self.layout.triggers as usize, Vec::new());
        let notice = (group == WATCHED).then_some((group, Reaction::Notice));
        self.reactions[trigger as usize].extend([(group, reaction)].into_iter().chain(notice));
    }
}
