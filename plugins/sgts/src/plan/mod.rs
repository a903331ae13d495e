//! A model, compiled: what to keep track of, and what to do when each thing changes.
//!
//! Matches are followed in one of three ways. A [`Product`] counts and draws the matches of a
//! pattern without cycles from a weight at each node, and never lists them. A [`Timer`] holds only
//! the clocks of a pattern of one node or one edge. A [`Listing`] holds each match.

mod class;
mod effect;
mod formula;
mod join;
mod listing;
mod observe;
mod places;
mod product;
mod rule;
mod search;
mod shape;
mod timer;

use anyhow::{Result, ensure};
pub use class::{Check, Class};
use cosym_core::rewriting::{Model, Trigger as Occasion};
pub use effect::{Effect, RewriteStep, StepPlan};
pub use formula::{Formula, Operand, Var};
pub use join::JoinIndex;
pub use listing::{Anchor, Listing, Purpose};
pub use observe::{Count, Paths, Reading, Term};
pub use places::Sharing;
pub use product::{Arm, Descent, Product, View, WeightFactors};
pub use rule::{Probe, RulePlan};
pub use search::{Binder, Finder, Hop, MatchFilter, Move};
pub use timer::{Cohort, Timer};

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
}

#[derive(Clone, Debug)]
pub struct InterventionPlan {
    pub owner: u32,
    pub times: Vec<Formula>,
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
    /// How many rules have their rates summed together.
    pub block_size: usize,
    pub probes: Vec<Probe>,
    pub observables: Vec<Reading>,
    /// The observables that are read after every event.
    pub watched: Vec<usize>,
    pub averages: Vec<usize>,
    pub paths: Vec<Paths>,
    /// Whether a condition or an average reads an average, which changes even if the graph does not.
    pub watches_time: bool,
    /// Whether some observable cannot be counted afresh while [`SAMPLED`] is off.
    pub needs_sampled: bool,
    pub invariants: Vec<Count>,
    pub stops: Vec<Formula>,
    pub interventions: Vec<InterventionPlan>,
}

impl Plan {
    pub fn compile(model: &Model, probes: Option<&Model>) -> Result<Plan> {
        let layout = Layout::new(model);
        let mut plan = Plan {
            model: model.clone(),
            probe_model: probes.cloned(),
            groups: SAMPLED + 1,
            edge_reactions: vec![EdgeReactions::default(); layout.relations.len()],
            layout,
            ..Plan::default()
        };
        plan.check_rows()?;
        model.aggregates.iter().try_for_each(|aggregate| plan.add_aggregate(aggregate))?;
        plan.start = plan.steps("start", &model.start)?;
        plan.add_rules(&model.rules)?;
        probes.iter().flat_map(|p| &p.rules).try_for_each(|rule| plan.add_probe(rule))?;
        plan.add_observables(model)?;
        plan.add_conditions(model)?;
        plan.lay_out_places();
        plan.check_rows()?;
        plan.reactions.resize(plan.layout.triggers as usize, Vec::new());
        for reactions in &mut plan.reactions {
            reactions.sort_unstable();
            reactions.dedup();
            for (_, reaction) in reactions {
                if let Reaction::Refresh(number) = *reaction {
                    *reaction = plan.views[number as usize].refresh(number);
                }
            }
        }
        Ok(plan)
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
            let mut planned =
                InterventionPlan { owner: self.owner(), times: Vec::new(), condition: None, steps };
            match &intervention.trigger {
                Occasion::Whenever(test) => {
                    planned.condition = Some(self.condition_on_observables(test)?)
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
