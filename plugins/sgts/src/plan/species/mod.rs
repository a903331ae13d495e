//! A model, compiled for counting its species.
//!
//! A *species* is a kind of connected component. The state of a run is an array of numbers, in *slots*:
//!
//! | slots | hold |
//! |---|---|
//! | constants | 1, 0, and padding |
//! | counters | the attributes of nodes that stand alone and only keep counts |
//! | tallies | sums over the species: the matches of a [`Reactant`], or an observable |
//! | laws | the rates of the [`Channel`]s that read counters, observables or the time |
//! | species | their numbers. These slots are added during a run |
//!
//! A rule becomes a channel for each way to share out the parts of its pattern among components. The
//! channel's rate is a product of the tallies of its reactants, so no pairs of species are listed.

mod channels;
mod locality;
mod observe;
mod steps;

use anyhow::{Result, bail, ensure};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Gathered, Model, Query, Rewrite};
use itertools::Itertools;
use locality::Locality;
pub use observe::Observed;
pub use steps::CountedStep;

use super::values::Changes;
use super::{Finder, Formula, Plan, RewriteStep, Var};
use crate::store::layout::{Layout, TypeId};
use crate::store::propensities::Propensities;

/// A place in the state.
pub type Slot = u32;

#[derive(Clone, Debug, Default)]
pub struct SlotPlan {
    /// Whether events keep it up to date. If not, it is a tally that is added up when it is read.
    pub is_tracked: bool,
    /// Whether it moves in whole steps. A tally that does not is added up afresh, so that it cannot drift.
    pub is_whole: bool,
    /// Whether a condition, an average or a peak reads it.
    pub is_watched: bool,
    /// The channels that draw a reactant from it.
    pub channels: Vec<usize>,
    /// The propensities that read it, directly or through a law.
    pub stale: u64,
    /// The channels whose laws read it.
    pub laws: Vec<u32>,
    /// Its places in [`Plan::thresholds`].
    pub thresholds: Vec<usize>,
}

/// An attribute of a node that is the only one of its type, has no edges, and is only ever added to by rules.
#[derive(Clone, Debug)]
pub struct Counter {
    pub node_type: TypeId,
    /// Its place among the attributes of that type.
    pub attribute: usize,
    /// Its place among the values of [`SpeciesPlan::specimens`].
    value: usize,
    pub slot: Slot,
}

/// What a rule asks of one component.
#[derive(Clone, Debug)]
pub struct Reactant {
    pub finder: Finder,
    /// So many of a match's ids are nodes, and the rest are edges.
    pub nodes: usize,
    /// A match's share of the rate.
    pub weight: Option<Formula>,
    pub tally: Slot,
}

/// A rule, at reactants that are all different components.
#[derive(Clone, Debug)]
pub struct Channel {
    pub rule: usize,
    /// The tally of each reactant.
    pub tallies: Vec<Slot>,
    /// For each reactant, where the nodes and edges of its matches go in the rule's frame.
    pub vars: Vec<Vec<Var>>,
    /// For two reactants: the tally of the pairs of matches that are in one component, and so are none.
    /// Without it, such draws are rejected.
    pub overlap: Option<Slot>,
    /// The terms of the guard and the factors of the rate that read no reactant.
    pub gates: Vec<Formula>,
    pub scale: Formula,
    /// Where its rate is kept, if that is no constant times one or two tallies.
    pub law: Option<Slot>,
}

#[derive(Clone, Debug)]
pub struct CountedRule {
    /// The rule without its counters, for [`SpeciesPlan::specimens`].
    pub step: RewriteStep,
    pub increments: Vec<(Slot, Formula)>,
}

#[derive(Debug, Default)]
pub struct SpeciesPlan {
    /// For a graph that holds only a few components, on which rules are matched and applied. It numbers
    /// types, relations, texts, parameters and observables as the whole model's plan does.
    pub specimens: Plan,
    /// The values of the parameters that it reads.
    pub parameters: Vec<usize>,
    /// All but those of the species.
    pub slots: Vec<SlotPlan>,
    pub counter_types: Vec<TypeId>,
    pub counters: Vec<Counter>,
    pub reactants: Vec<Reactant>,
    /// The tallies of overlaps, each with those of its two reactants.
    pub overlaps: Vec<(Slot, [Slot; 2])>,
    pub rules: Vec<CountedRule>,
    pub channels: Vec<Channel>,
    /// The channels whose rates read the time.
    pub timed_channels: Vec<usize>,
    pub observables: Vec<Observed>,
    /// The steps of `start`, and of each intervention, if they can be taken on counts.
    pub start: Option<Vec<CountedStep>>,
    pub interventions: Vec<Option<Vec<CountedStep>>>,
}

impl SpeciesPlan {
    pub const ONE: Slot = 0;
    pub const ZERO: Slot = 1;
    /// From here, slots that fill up the changes of a reaction to [`SpeciesPlan::CHUNK`].
    pub const PADDING: Slot = 2;
    pub const CHUNK: usize = 8;
    pub const MOST_REACTANTS: usize = 3;

    /// It fails, with the reason, if the model's state is more than the numbers of its species.
    pub fn compile(whole: &Plan) -> Result<SpeciesPlan> {
        let model = &whole.model;
        if let Some(rule) = model.rules.iter().find(|rule| rule.delay.rate().is_none()) {
            bail!("rule `{}` has a delay that is not exponential", rule.name);
        }
        let mut builder = Builder {
            whole,
            locality: Locality::new(model)?,
            plan: SpeciesPlan::default(),
            known_reactants: Default::default(),
            meanings: Vec::new(),
        };
        builder.plan.slots.resize(Self::PADDING as usize + Self::CHUNK, SlotPlan::default());
        builder.plan.counter_types =
            (0..model.nodes.len()).filter(|&it| builder.keeps_counts(it)).collect();
        builder.outline()?;
        builder.add_counters();
        builder.add_observables()?;
        builder.add_channels()?;
        builder.add_steps()?;
        builder.finish()
    }

    /// The slot that holds a value of [`SpeciesPlan::specimens`], unless that is a parameter or the time.
    pub fn slot_of_value(&self, value: usize) -> Option<Slot> {
        let observable = value.checked_sub(self.specimens.observable_value(0))?;
        match self.observables.get(observable) {
            Some(Observed::Tally(slot)) => Some(*slot),
            _ => Some(self.counters[value.checked_sub(self.counters.first()?.value)?].slot),
        }
    }

    fn slots_read_by(&self, formula: &Formula) -> Vec<Slot> {
        formula.inputs.varying.iter().filter_map(|&value| self.slot_of_value(value)).collect()
    }

    fn new_slot(&mut self, is_tracked: bool, is_whole: bool) -> Slot {
        self.slots.push(SlotPlan { is_tracked, is_whole, ..SlotPlan::default() });
        self.slots.len() as Slot - 1
    }
}

struct Builder<'a> {
    whole: &'a Plan,
    locality: Locality<'a>,
    plan: SpeciesPlan,
    /// The tallies of the reactants so far, by their text.
    known_reactants: foldhash::HashMap<String, Slot>,
    /// For each observable, an expression over slots, if it has one.
    meanings: Vec<Option<Expr>>,
}

fn guards(query: &Query) -> impl Iterator<Item = &Expr> {
    query.patterns().flat_map(|pattern| &pattern.guard)
}

impl Builder<'_> {
    fn keeps_counts(&self, node_type: TypeId) -> bool {
        let (model, name) = (&self.whole.model, &self.whole.model.nodes[node_type].name);
        let is_own = |rewrite: &Rewrite, node: &str| {
            let mut bound = rewrite.parts().filter_map(|part| part.query.when.node(node));
            bound.any(|node| node.node_type == *name)
        };
        let is_deleted = |rewrite: &Rewrite| {
            rewrite.parts().flat_map(|part| &part.delete).any(|node| is_own(rewrite, node))
        };
        let is_set = |rewrite: &Rewrite| rewrite.set.iter().any(|set| is_own(rewrite, &set.node));
        let only_adds = |rewrite: &Rewrite| {
            let mut own = rewrite.set.iter().filter(|set| is_own(rewrite, &set.node));
            own.all(|set| self.whole.increment(rewrite, set).is_some())
        };
        self.whole.layout.types[node_type].ports.is_empty()
            && model.aggregates.iter().all(|aggregate| aggregate.owner != *name)
            && self.whole.is_alone(name)
            && model.rewrites().into_iter().any(is_set)
            && !model.rewrites().into_iter().any(is_deleted)
            && model.rules.iter().all(|rule| only_adds(&rule.rewrite))
    }

    fn is_counter_type(&self, name: &str) -> bool {
        self.plan.counter_types.contains(&self.whole.layout.type_id(name))
    }

    fn has_counters(&self, query: &Query) -> bool {
        query.patterns().flat_map(|it| &it.nodes).any(|node| self.is_counter_type(&node.node_type))
    }

    /// Whether expressions give the same for a species all through a run. If so, this notes the
    /// parameters that they read.
    fn are_settled<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
        locals: &[&str],
    ) -> bool {
        let all = all.into_iter().collect_vec();
        if !all.iter().all(|expr| self.whole.is_settled(expr, locals)) {
            return false;
        }
        let names = all.into_iter().flat_map(Expr::names);
        self.plan.parameters.extend(names.filter_map(|name| self.whole.value_named(name)));
        true
    }

    /// Whether a rewrite does the same to all components of a species, and touches no others.
    fn is_local(&mut self, rewrite: &Rewrite, counter_nodes: &[&str]) -> bool {
        let bound = rewrite.query.when.nodes.iter().map(|node| node.name.as_str()).collect_vec();
        let parts = rewrite.parts();
        let locals = parts.clone().flat_map(|part| &part.locals);
        let sets = parts.clone().flat_map(|part| &part.set);
        let read = (parts.clone().flat_map(|part| guards(&part.query).chain(&part.times)))
            .chain(locals.clone().map(|local| &local.value))
            .chain(sets.clone().map(|set| &set.value))
            .collect_vec();
        let mut touched = (read.iter().flat_map(|expr| expr.attributes()).map(|(node, _)| node))
            .chain(sets.map(|set| set.node.as_str()));
        let mut made = parts.clone().flat_map(|part| &part.create.nodes);
        self.locality.has_tied_conditions(&rewrite.query, &[])
            && rewrite.each.iter().all(|part| self.locality.is_tied(&part.query, &bound))
            && parts
                .clone()
                .all(|part| part.probability.is_none() && !self.has_counters(&part.query))
            && !made.any(|node| self.is_counter_type(&node.node_type))
            && !touched.any(|node| counter_nodes.contains(&node))
            && self
                .are_settled(read.iter().copied(), &locals.map(|it| it.name.as_str()).collect_vec())
    }

    /// Begins the plan for specimens, from the model without all that happens in it.
    fn outline(&mut self) -> Result<()> {
        let whole = &self.whole.model;
        for aggregate in &whole.aggregates {
            let sum = if let Gathered::Sum(sum, _) = &aggregate.gathers { Some(sum) } else { None };
            let is_settled = self.are_settled(guards(&aggregate.query).chain(sum), &[]);
            let (owner, name) = (&aggregate.owner, &aggregate.name);
            ensure!(is_settled, "the aggregate `{owner}.{name}` reads a parameter that changes");
        }
        let model = Model {
            parameters: whole.parameters.clone(),
            tables: whole.tables.clone(),
            nodes: whole.nodes.clone(),
            edges: whole.edges.clone(),
            edge_attributes: whole.edge_attributes.clone(),
            aggregates: whole.aggregates.clone(),
            observe: self.observables_of_specimens()?,
            ..Model::default()
        };
        let layout = Layout { texts: self.whole.layout.texts.clone(), ..Layout::new(&model) };
        self.plan.specimens = Plan::outline(&model, layout)?;
        self.plan.specimens.add_rules(&[])?;
        self.plan.specimens.add_observables(&model)?;
        self.plan.specimens.owners.push("a counter".to_owned());
        Ok(())
    }

    fn add_counters(&mut self) {
        for node_type in self.plan.counter_types.clone() {
            for (attribute, own) in self.whole.layout.types[node_type].attributes.iter().enumerate()
            {
                let value = self.plan.specimens.new_value(own.value_type, Changes::AtEvents);
                let slot = self.plan.new_slot(true, true);
                let thresholds = self.whole.thresholds.iter();
                self.plan.slots[slot as usize].thresholds =
                    thresholds.positions(|it| it.attribute.as_ref() == Some(&own.name)).collect();
                self.plan.counters.push(Counter { node_type, attribute, value, slot });
            }
        }
    }

    /// Tells each slot what reads it.
    fn finish(self) -> Result<SpeciesPlan> {
        let mut plan = self.plan;
        for number in 0..plan.channels.len() {
            let channel = &plan.channels[number];
            let formulas = channel.gates.iter().chain([&channel.scale]);
            let read = formulas.flat_map(|formula| plan.slots_read_by(formula));
            let read = read.chain(channel.tallies.iter().copied()).chain(channel.overlap);
            for slot in read.unique().collect_vec() {
                let own = &mut plan.slots[slot as usize];
                own.stale |= Propensities::bit_of(number);
                own.laws.extend(channel.law.map(|_| number as u32));
                own.channels.extend(channel.tallies.contains(&slot).then_some(number));
            }
            plan.timed_channels.extend(channel.scale.inputs.time.then_some(number));
        }
        plan.parameters = plan.parameters.into_iter().sorted().dedup().collect();
        plan.specimens.finish()?;
        Ok(plan)
    }
}
