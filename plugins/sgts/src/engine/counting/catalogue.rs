//! Finds out what a species matches, and what a rule makes of it, by trying on a specimen.
//!
//! The graph simulator does the matching and the rewriting, on a graph that holds nothing else. What is
//! found is kept for later runs. No run can tell: each answer, with its cost, depends only on the specimens.

use std::sync::{Arc, LazyLock};

use cosym_core::Seed;
use cosym_core::expression::Word;
use cosym_core::rewriting::{Limits, Model, Request};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::cost;
use crate::engine::Engine;
use crate::engine::world::Frame;
use crate::plan::species::{Observed, Reactant, Slot, SpeciesPlan};
use crate::plan::{Plan, SAMPLED, StepPlan};
use crate::store::graph::Node;
use crate::store::layout::Field;
use crate::store::specimen::{ComponentReader, Specimen};

/// The most nodes and edges of a species.
pub const LARGEST_SPECIES: usize = 1000;

/// How many nodes and edges the searches in one species may try.
const SEARCH_ALLOWANCE: i64 = 1_000_000;

/// A greater weight might leave the whole numbers that a float holds exactly.
const HEAVIEST_WHOLE_WEIGHT: f64 = (1 << 20) as f64;

/// A step that would make a larger specimen is refused at once.
static FOR_STEPS: LazyLock<Request> = LazyLock::new(|| Request {
    limits: Limits { size: LARGEST_SPECIES as u64, ..Limits::default() },
    ..Request::default()
});

/// The order of these numbers depends on earlier runs, so nothing may be ordered by them.
pub type SpeciesId = u32;
pub type MatchId = u32;

/// A channel, and a match for each of its reactants.
pub type ReactionKey = [u32; 1 + SpeciesPlan::MOST_REACTANTS];

/// What one component of a species adds to the tallies.
#[derive(Debug, Default)]
pub struct Profile {
    /// Each match of a reactant, with its tally and its weight.
    pub matches: Vec<(Slot, f64, MatchId)>,
    /// Its share of each tally that it has one of.
    pub shares: Vec<(Slot, f64)>,
    /// Why a run that has such a component must go on on the graph.
    pub trouble: Option<String>,
    pub cost: u64,
}

/// What a rule or a step makes of some components. Their nodes are numbered through, then the new ones.
#[derive(Debug, Default)]
pub struct Outcome {
    pub reactants: Vec<SpeciesId>,
    /// Each with the numbers of its nodes.
    pub products: Vec<(SpeciesId, Vec<u32>)>,
    pub new_nodes: u64,
    /// For a rule, the nodes of the match.
    pub matched: Vec<u32>,
    /// For a step, at how many matches it was applied.
    pub matches: usize,
}

/// The part of a model that has gone wrong, and how.
pub type Failure = (String, String);

#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// The values of [`SpeciesPlan::parameters`] that all this holds for.
    parameters: Vec<Word>,
    ids: HashMap<Specimen, SpeciesId>,
    species: Vec<(Specimen, Option<Arc<Profile>>)>,
    /// A species, and the places in its specimen of the match's nodes and edges.
    matches: Vec<(SpeciesId, Vec<u32>)>,
    /// Nothing, where the rule's filter rejects the matches.
    reactions: HashMap<ReactionKey, Option<Arc<Outcome>>>,
    /// By the step's owner, and the species that it is taken on.
    steps: HashMap<(u32, Option<SpeciesId>), Option<Arc<Outcome>>>,
    /// The sets of species that lead to too many reactions to list them ahead.
    pub open_starts: HashSet<Vec<SpeciesId>>,
}

impl Catalogue {
    pub fn len(&self) -> usize {
        self.species.len() + self.reactions.len()
    }
}

/// A catalogue, and what adds to it.
#[derive(Clone)]
pub struct Cataloguer<'a> {
    pub plan: &'a SpeciesPlan,
    pub model: &'a Model,
    request: &'a Request,
    pub catalogue: Catalogue,
    /// Its graph is empty between uses. It is dropped when anything goes wrong in it.
    engine: Option<Box<Engine<'a>>>,
    reader: ComponentReader,
}

impl<'a> Cataloguer<'a> {
    pub fn new(plan: &'a SpeciesPlan, model: &'a Model, request: &'a Request) -> Cataloguer<'a> {
        let (catalogue, reader) = Default::default();
        Cataloguer { plan, model, request, catalogue, engine: None, reader }
    }

    /// One for the same runs that knows nothing yet.
    pub fn blank(&self) -> Cataloguer<'a> {
        Cataloguer::new(self.plan, self.model, self.request)
    }

    /// Goes on from what earlier runs found, if that holds for the `values` of these.
    pub fn resume(&mut self, earlier: Catalogue, values: &[Word]) {
        let parameters = self.plan.parameters.iter().map(|&it| values[it]).collect();
        let holds = earlier.parameters == parameters;
        self.catalogue =
            if holds { earlier } else { Catalogue { parameters, ..Catalogue::default() } };
    }

    pub fn specimen(&self, species: SpeciesId) -> &Specimen {
        &self.catalogue.species[species as usize].0
    }

    pub fn species_of(&mut self, specimen: &Specimen) -> SpeciesId {
        let Catalogue { ids, species, .. } = &mut self.catalogue;
        ids.get(specimen).copied().unwrap_or_else(|| {
            ids.insert(specimen.clone(), species.len() as SpeciesId);
            species.push((specimen.clone(), None));
            species.len() as SpeciesId - 1
        })
    }

    /// Does `work` on a graph of one specimen of each of `species`, whose nodes it is given. Those
    /// nodes' serial numbers, and the ids of the edges, count from 0 in the specimens' order.
    fn with_specimens<T>(
        &mut self,
        species: &[SpeciesId],
        work: impl FnOnce(&mut Cataloguer<'a>, &mut Engine<'a>, &[Node]) -> T,
    ) -> Result<T, Failure> {
        let plan: &'a Plan = &self.plan.specimens;
        let mut engine = self.engine.take().unwrap_or_else(|| {
            let mut engine = Engine::empty(plan, self.model, self.request, Seed(0));
            if plan.needs_sampled {
                engine.switch_on(SAMPLED);
            }
            engine.into()
        });
        let mut nodes = Vec::new();
        species.iter().for_each(|&one| engine.add_component(self.specimen(one), &mut nodes));
        engine.settle();
        let result = work(self, &mut engine, &nodes);
        if let Some((owner, message)) = engine.world.error() {
            return Err((plan.owners[*owner as usize].clone(), message.clone()));
        }
        engine.clear_graph();
        self.engine = engine.world.error().is_none().then_some(engine);
        Ok(result)
    }

    pub fn profile(&mut self, species: SpeciesId) -> Arc<Profile> {
        if let Some(known) = &self.catalogue.species[species as usize].1 {
            return known.clone();
        }
        let profile = if self.specimen(species).size() > LARGEST_SPECIES {
            Err(format!("a component has over {LARGEST_SPECIES} nodes and edges"))
        } else {
            let examined =
                self.with_specimens(&[species], |own, engine, _| own.examine(species, engine));
            examined.unwrap_or_else(|(owner, message)| Err(format!("{owner}: {message}")))
        };
        let profile =
            profile.unwrap_or_else(|it| Profile { trouble: Some(it), ..Profile::default() });
        self.catalogue.species[species as usize].1.insert(profile.into()).clone()
    }

    fn examine(&mut self, species: SpeciesId, engine: &mut Engine) -> Result<Profile, String> {
        let (plan, mut profile) = (self.plan, Profile::default());
        engine.world.allowance.set(SEARCH_ALLOWANCE);
        let frame = &mut [0; _];
        let found: Result<(), _> = (plan.reactants.iter()).try_for_each(|reactant| {
            self.add_matches(species, reactant, engine, frame, &mut profile)
        });
        let tries = SEARCH_ALLOWANCE - engine.world.allowance.replace(i64::MAX);
        found?;
        for &(slot, tallies) in &plan.overlaps {
            let share = |tally| profile.shares.iter().find(|it| it.0 == tally).map(|it| it.1);
            let pairs = share(tallies[0]).and_then(|first| Some(first * share(tallies[1])?));
            profile.shares.extend(pairs.map(|pairs| (slot, pairs)));
        }
        for (number, observed) in plan.observables.iter().enumerate() {
            if let Observed::Tally(slot) = *observed {
                let value = engine.read(number, 0.0);
                profile.shares.extend((value != 0.0).then_some((slot, value)));
            }
        }
        let mut invariants = (plan.observables.len()..).zip(&self.model.invariants);
        let broken = invariants.find(|(number, _)| engine.read(*number, 0.0) > 0.0);
        profile.trouble = broken.map(|(_, it)| format!("the invariant `{}` is broken", it.name));
        profile.cost =
            cost::of_species(self.specimen(species).size(), plan.reactants.len(), tries as u64);
        Ok(profile)
    }

    fn add_matches(
        &mut self,
        species: SpeciesId,
        reactant: &Reactant,
        engine: &Engine,
        frame: &mut Frame,
        profile: &mut Profile,
    ) -> Result<(), String> {
        let (world, first) = (&engine.world, profile.matches.len());
        let is_complete = world.find(&reactant.finder, frame, &mut |frame| {
            let weight = reactant.weight.as_ref().map_or(1.0, |it| world.eval_or_nan(it, frame));
            if weight != 0.0 {
                let (nodes, edges) = frame[..reactant.finder.width].split_at(reactant.nodes);
                let nodes = nodes.iter().map(|&node| world.graph.get(node, Field::SERIAL) as u32);
                profile.matches.push((
                    reactant.tally,
                    weight,
                    self.catalogue.matches.len() as MatchId,
                ));
                self.catalogue
                    .matches
                    .push((species, nodes.chain(edges.iter().copied()).collect()));
            }
            true
        });
        if !is_complete {
            return Err("a component has too many matches".to_owned());
        }
        let is_whole = self.plan.slots[reactant.tally as usize].is_whole;
        let valid = 0.0..=if is_whole { HEAVIEST_WHOLE_WEIGHT } else { f64::MAX };
        let weights = profile.matches[first..].iter().map(|it| it.1);
        if let Some(weight) = weights.clone().find(|weight| !valid.contains(weight)) {
            return Err(format!("a factor of a rate is {weight}"));
        }
        profile.shares.extend(weights.reduce(|a, b| a + b).map(|sum| (reactant.tally, sum)));
        Ok(())
    }

    /// What the graph has become.
    fn outcome(&mut self, reactants: &[SpeciesId], engine: &mut Engine) -> Outcome {
        engine.settle();
        let (graph, layout) = (&engine.world.graph, &engine.plan.layout);
        let (mut reader, mut products) = (std::mem::take(&mut self.reader), Vec::new());
        reader.begin(graph);
        for start in graph.nodes() {
            if !reader.has_read(start.1) {
                let specimen =
                    reader.read(graph, layout, start, usize::MAX).expect("it has no limit");
                let species = self.species_of(specimen);
                let serials = reader.nodes().map(|node| graph.get(node, Field::SERIAL) as u32);
                products.push((species, serials.collect()));
            }
        }
        self.reader = reader;
        let old_nodes: usize = reactants.iter().map(|&one| self.specimen(one).nodes).sum();
        let new_nodes = graph.next_serial() - old_nodes as u64;
        Outcome { reactants: reactants.to_vec(), products, new_nodes, ..Outcome::default() }
    }

    pub fn reactants_of(&self, key: ReactionKey) -> Vec<SpeciesId> {
        let matches = &key[1..=self.plan.channels[key[0] as usize].tallies.len()];
        matches.iter().map(|&id| self.catalogue.matches[id as usize].0).collect()
    }

    /// What a channel does at some matches, unless its rule's filter rejects them.
    pub fn reaction(&mut self, key: ReactionKey) -> Result<Option<Arc<Outcome>>, Failure> {
        if let Some(known) = self.catalogue.reactions.get(&key) {
            return Ok(known.clone());
        }
        let (plan, reactants) = (self.plan, self.reactants_of(key));
        let channel = &plan.channels[key[0] as usize];
        let step = &plan.rules[channel.rule].step;
        let outcome = self.with_specimens(&reactants, |own, engine, nodes| {
            let (frame, mut first_node, mut first_edge) = (&mut [0; _], 0, 0);
            for (&id, vars) in key[1..].iter().zip(&channel.vars) {
                let (species, places) = &own.catalogue.matches[id as usize];
                for (&var, &place) in vars.iter().zip(places) {
                    let (var, place) = (usize::from(var), place as usize);
                    let is_node = var < step.shape.nodes.len();
                    frame[var] = if is_node {
                        nodes[first_node + place]
                    } else {
                        (first_edge + place) as u32
                    };
                }
                first_node += own.specimen(*species).nodes;
                first_edge += own.specimen(*species).edges;
            }
            engine.is_match(step, frame).then(|| {
                let matched = frame[..step.shape.nodes.len()].iter();
                let matched =
                    matched.map(|&node| engine.world.graph.get(node, Field::SERIAL) as u32);
                let matched = matched.collect_vec();
                engine.apply(&step.effect, frame, step.owner);
                Arc::new(Outcome { matched, ..own.outcome(&reactants, engine) })
            })
        })?;
        self.catalogue.reactions.insert(key, outcome.clone());
        Ok(outcome)
    }

    /// What a step makes of one component, or of none. There is no answer if anything goes wrong.
    pub fn step(&mut self, plan: &'a StepPlan, species: Option<SpeciesId>) -> Option<Arc<Outcome>> {
        let StepPlan::Rewrite(step) = plan else { return None };
        if let Some(known) = self.catalogue.steps.get(&(step.owner, species)) {
            return known.clone();
        }
        let outcome = self.with_specimens(species.as_slice(), |own, engine, _| {
            let matches = engine.all_matches(step, &mut [0; _]).ok()?.len() / step.finder.width;
            engine.request = &FOR_STEPS;
            let done = engine.perform(std::slice::from_ref(plan));
            engine.request = own.request;
            done.ok()
                .map(|()| Arc::new(Outcome { matches, ..own.outcome(species.as_slice(), engine) }))
        });
        let outcome = outcome.ok().flatten();
        self.catalogue.steps.insert((step.owner, species), outcome.clone());
        outcome
    }
}
