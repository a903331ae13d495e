//! The numbers of a run's species, and the reactions that it has met so far.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::catalogue::{Cataloguer, Failure, MatchId, Outcome, Profile, ReactionKey, SpeciesId};
use super::cost;
use super::dense::Dense;
use super::flat::Flat;
use super::rates::{Law, Window};
use crate::plan::species::{Slot, SpeciesPlan};
use crate::store::propensities::Propensities;
use crate::store::real::Real;

const CHUNK: usize = SpeciesPlan::CHUNK;
const MOST_REACTANTS: usize = SpeciesPlan::MOST_REACTANTS;

/// In place of the number of a reaction.
pub const NO_REACTION: u32 = u32::MAX;

/// A term of a tally: for a reactant, one match in a species.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub weight: f64,
    pub species: Slot,
    pub id: MatchId,
}

impl Term {
    /// Stands for a reactant that a channel does not have.
    pub const ABSENT: Term = Term { weight: 1.0, species: SpeciesPlan::ONE, id: 0 };
}

/// A match for each reactant of a channel.
pub type Terms = [Term; MOST_REACTANTS];

/// What is added to some slots. Its length is fixed, so that adding it takes no branch.
#[derive(Clone, Debug)]
struct Chunk {
    slots: [Slot; CHUNK],
    steps: [f64; CHUNK],
}

impl Chunk {
    fn new(changes: &[(Slot, f64)]) -> Chunk {
        let change = |at: usize| changes.get(at).copied();
        Chunk {
            slots: std::array::from_fn(|at| {
                change(at).map_or(SpeciesPlan::PADDING + at as Slot, |it| it.0)
            }),
            steps: std::array::from_fn(|at| change(at).map_or(0.0, |it| it.1)),
        }
    }

    /// Its slots differ, so all can be read before any is written, and no read waits for a write.
    #[inline(always)]
    fn add_to(&self, values: &mut [f64], times: f64) {
        let slots = self.slots.map(|slot| slot as usize);
        let sums: [f64; CHUNK] =
            std::array::from_fn(|at| values[slots[at]] + times * self.steps[at]);
        for (slot, sum) in slots.into_iter().zip(sums) {
            values[slot] = sum;
        }
    }
}

/// A channel at given matches, with all that its firing changes.
#[derive(Clone, Debug)]
pub struct Reaction {
    first: Chunk,
    others: Vec<Chunk>,
    pub stale: u64,
    pub fired: u64,
    /// Whether a firing leaves nothing to do but to work out the propensities.
    pub only_adds: bool,
    /// The tallies that must be added up afresh, and the channels whose laws must be read again.
    pub tallies: Vec<Slot>,
    pub laws: Vec<u32>,
    pub is_watched: bool,
    /// That of a product.
    pub trouble: Option<String>,
    pub rule: usize,
    pub outcome: Arc<Outcome>,
}

impl Reaction {
    /// Each slot that it adds to, and how much.
    pub fn changes(&self) -> impl Iterator<Item = (Slot, f64)> {
        let chunks = std::iter::once(&self.first).chain(&self.others);
        chunks.flat_map(|it| it.slots.into_iter().zip(it.steps)).filter(|&(_, step)| step != 0.0)
    }

    /// Adds so many firings to the values. What follows from those is left to the caller.
    #[inline(always)]
    pub fn fire(&mut self, values: &mut [f64], times: f64) {
        self.first.add_to(values, times);
        self.others.iter().for_each(|chunk| chunk.add_to(values, times));
        self.fired += times as u64;
    }

    /// Sets [`Reaction::only_adds`].
    pub fn classify(&mut self, laws: &[Law]) {
        self.only_adds = self.tallies.is_empty()
            && self.laws.iter().all(|&channel| laws[channel as usize].slot.is_none())
            && !self.is_watched
            && self.trouble.is_none();
    }
}

#[derive(Clone, Debug)]
pub struct Species {
    pub id: SpeciesId,
    pub size: usize,
    profile: Arc<Profile>,
}

/// Everything in it is in the order in which this run met it.
#[derive(Clone)]
pub struct Network<'a> {
    pub plan: &'a SpeciesPlan,
    /// By slot.
    pub values: Vec<f64>,
    /// By slot, for the tallies.
    pub terms: Vec<Vec<Term>>,
    pub species: Vec<Species>,
    slots: HashMap<SpeciesId, Slot>,
    pub reactions: Vec<Reaction>,
    pub numbers: HashMap<ReactionKey, u32>,
    /// By channel: the reaction, while that is the only one and is never rejected.
    pub only_reactions: Vec<u32>,
    /// By rule.
    pub increments: Arc<[Vec<(Slot, f64)>]>,
    /// By channel.
    pub laws: Arc<[Law]>,
    /// By observable, for those that are formulas of counters.
    pub observed: Arc<[Real]>,
    pub propensities: Propensities,
    pub window: Window,
    /// The same reactions in quicker forms, if they have those. The propensities are then those of `flat`.
    pub flat: Option<Arc<Flat>>,
    pub dense: Option<Arc<Dense>>,
    /// What it has cost since this was last taken.
    pub cost: u64,
    /// Whether the last draw has done anything that the event loop must look at.
    pub needs_attention: bool,
    /// Whether it has met a reaction or trouble since this was last taken.
    pub has_news: bool,
    /// Why the run must go on on the graph.
    pub trouble: Option<String>,
    pub failure: Option<Failure>,
}

impl<'a> Network<'a> {
    /// It has no laws yet.
    pub fn new(plan: &'a SpeciesPlan) -> Network<'a> {
        let mut values = vec![0.0; plan.slots.len()];
        values[SpeciesPlan::ONE as usize] = 1.0;
        Network {
            plan,
            values,
            terms: vec![Vec::new(); plan.slots.len()],
            species: Vec::new(),
            slots: HashMap::default(),
            reactions: Vec::new(),
            numbers: HashMap::default(),
            only_reactions: vec![NO_REACTION; plan.channels.len()],
            increments: Arc::default(),
            laws: Arc::default(),
            observed: Arc::default(),
            propensities: Propensities::default(),
            window: Window::default(),
            flat: None,
            dense: None,
            cost: 0,
            needs_attention: false,
            has_news: false,
            trouble: None,
            failure: None,
        }
    }

    /// The species that there are, with their numbers.
    pub fn present(&self) -> impl Iterator<Item = (&Species, f64)> {
        let counts = self.values[self.plan.slots.len()..].iter().copied();
        self.species.iter().zip(counts).filter(|(_, count)| *count > 0.0)
    }

    /// How many nodes and edges the species have in all.
    pub fn size(&self) -> f64 {
        self.present().map(|(species, count)| species.size as f64 * count).sum()
    }

    pub fn knows(&self, id: SpeciesId) -> bool {
        self.slots.contains_key(&id)
    }

    fn profile(&self, slot: Slot) -> &Profile {
        &self.species[slot as usize - self.plan.slots.len()].profile
    }

    /// The slot of a species, which is added if it is new.
    fn slot(&mut self, id: SpeciesId, cataloguer: &mut Cataloguer) -> Slot {
        if let Some(&known) = self.slots.get(&id) {
            return known;
        }
        let (species, profile) = (self.values.len() as Slot, cataloguer.profile(id));
        for &(tally, weight, id) in &profile.matches {
            self.terms[tally as usize].push(Term { weight, species, id });
        }
        for &(tally, weight) in &profile.shares {
            let channels = &self.plan.slots[tally as usize].channels;
            channels.iter().for_each(|&channel| self.only_reactions[channel] = NO_REACTION);
            if channels.is_empty() {
                self.terms[tally as usize].push(Term { weight, species, id: 0 });
            }
        }
        self.cost += profile.cost;
        self.species.push(Species { id, size: cataloguer.specimen(id).size(), profile });
        self.values.push(0.0);
        self.slots.insert(id, species);
        species
    }

    /// Adds to the number of a species. The tallies are then out of date, until [`Network::recount`].
    pub fn add(&mut self, id: SpeciesId, count: f64, cataloguer: &mut Cataloguer) {
        let slot = self.slot(id, cataloguer);
        self.values[slot as usize] += count;
        if count > 0.0 && self.trouble.is_none() {
            self.trouble = self.profile(slot).trouble.clone();
        }
    }

    /// Takes away all components.
    pub fn clear(&mut self) {
        self.values[self.plan.slots.len()..].fill(0.0);
        self.trouble = None;
    }

    /// Absent species are left out, as their share of an observable may be NaN.
    pub fn sum(&self, tally: Slot) -> f64 {
        let counted = self.terms[tally as usize]
            .iter()
            .map(|it| (self.values[it.species as usize], it.weight));
        counted
            .fold(0.0, |sum, (count, weight)| sum + if count > 0.0 { count * weight } else { 0.0 })
    }

    /// Works out all tallies and rates afresh.
    pub fn recount(&mut self) {
        for (slot, own) in self.plan.slots.iter().enumerate() {
            if own.is_tracked && !self.terms[slot].is_empty() {
                self.values[slot] = self.sum(slot as Slot);
            }
        }
        self.update_rates();
    }

    /// Looks for the quicker forms. They last until [`Network::set_parameters`].
    pub fn condense(&mut self) {
        if self.flat.is_none()
            && let Some(flat) = Flat::new(self)
        {
            self.propensities = flat.propensities();
            self.propensities.update(Propensities::ALL, &self.values);
            self.flat = Some(flat.into());
            self.dense = Dense::new(self).map(Arc::new);
        }
    }

    /// Puts the heaviest terms of the reactants first, where draws find them soonest. It gives how many there are.
    pub fn sort_terms(&mut self) -> usize {
        let weight = |term: &Term| self.values[term.species as usize] * term.weight;
        let mut count = 0;
        for reactant in &self.plan.reactants {
            let terms = &mut self.terms[reactant.tally as usize];
            terms.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
            count += terms.len();
        }
        count
    }

    #[inline(always)]
    pub fn key(channel: usize, terms: &Terms) -> ReactionKey {
        [channel as u32, terms[0].id, terms[1].id, terms[2].id]
    }

    /// The reaction of a channel at some matches, unless the rule's filter rejects them or it fails.
    #[inline(always)]
    pub fn reaction(
        &mut self,
        channel: usize,
        terms: &Terms,
        cataloguer: &mut Cataloguer,
    ) -> Option<u32> {
        let key = Network::key(channel, terms);
        let number = match self.numbers.get(&key) {
            Some(&known) => known,
            None => self.meet(key, cataloguer),
        };
        (number != NO_REACTION).then_some(number)
    }

    #[cold]
    fn meet(&mut self, key: ReactionKey, cataloguer: &mut Cataloguer) -> u32 {
        (self.needs_attention, self.has_news) = (true, true);
        let reactants = cataloguer.reactants_of(key);
        self.cost +=
            cost::of_reaction(reactants.iter().map(|&it| cataloguer.specimen(it).size()).sum());
        let (channel, mut number) = (&self.plan.channels[key[0] as usize], NO_REACTION);
        match cataloguer.reaction(key) {
            Ok(Some(outcome)) => {
                number = self.reactions.len() as u32;
                let mut reaction = self.new_reaction(channel.rule, outcome, cataloguer);
                reaction.classify(&self.laws);
                self.reactions.push(reaction);
                let is_alone = channel.tallies.iter().all(|&it| self.terms[it as usize].len() == 1);
                let are_apart = channel.overlap.is_some() || reactants.iter().all_unique();
                if is_alone && are_apart && !channel.scale.inputs.time {
                    self.only_reactions[key[0] as usize] = number;
                }
            }
            Ok(None) => {}
            Err(failure) => {
                self.failure = Some(failure);
                return NO_REACTION;
            }
        }
        self.numbers.insert(key, number);
        number
    }

    fn new_reaction(
        &mut self,
        rule: usize,
        outcome: Arc<Outcome>,
        cataloguer: &mut Cataloguer,
    ) -> Reaction {
        let (plan, mut changes, mut tallies) =
            (self.plan, self.increments[rule].clone(), Vec::new());
        let mut trouble = None;
        let products = outcome.products.iter().map(|(id, _)| (*id, 1.0));
        for (id, step) in outcome.reactants.iter().map(|&id| (id, -1.0)).chain(products) {
            let slot = self.slot(id, cataloguer);
            changes.push((slot, step));
            trouble = trouble.or_else(|| self.profile(slot).trouble.clone());
            for &(tally, share) in &self.profile(slot).shares {
                match &plan.slots[tally as usize] {
                    own if !own.is_tracked => {}
                    own if own.is_whole => changes.push((tally, step * share)),
                    _ => tallies.push(tally),
                }
            }
        }
        changes.sort_by_key(|&(slot, _)| slot);
        let net = |same: &[(Slot, f64)]| (same[0].0, same.iter().map(|it| it.1).sum::<f64>());
        let changes =
            changes.chunk_by(|a, b| a.0 == b.0).map(net).filter(|it| it.1 != 0.0).collect_vec();
        let tallies = tallies.into_iter().sorted().dedup().collect_vec();
        let changed = changes.iter().map(|it| it.0).chain(tallies.iter().copied());
        let changed = changed.filter_map(|slot| plan.slots.get(slot as usize));
        let laws = changed.clone().flat_map(|it| &it.laws).copied().sorted().dedup().collect_vec();
        let is_watched = changed.clone().any(|it| it.is_watched);
        let others = changes.chunks(CHUNK).skip(1).map(Chunk::new).collect_vec();
        Reaction {
            first: Chunk::new(&changes),
            stale: changed.fold(0, |stale, it| stale | it.stale),
            fired: 0,
            only_adds: false,
            others,
            tallies,
            laws,
            is_watched,
            trouble,
            rule,
            outcome,
        }
    }

    /// Every way to take a term of each reactant of a channel from those that `are_wanted`, unless there
    /// are over `most`.
    pub fn combinations(
        &self,
        channel: usize,
        most: usize,
        is_wanted: impl Fn(&Term) -> bool,
        all: &mut Vec<Terms>,
    ) -> Option<()> {
        all.clear();
        all.push([Term::ABSENT; _]);
        for (place, &tally) in self.plan.channels[channel].tallies.iter().enumerate() {
            let known = all.len();
            for term in self.terms[tally as usize].iter().filter(|term| is_wanted(term)) {
                (all.len() <= most).then_some(())?;
                all.extend_from_within(..known);
                all.iter_mut().rev().take(known).for_each(|terms| terms[place] = *term);
            }
            all.drain(..known);
        }
        Some(())
    }

    /// Meets all reactions that can ever follow from its species, unless that costs too much.
    pub fn list_all(&mut self, cataloguer: &mut Cataloguer) -> Option<()> {
        const MOST_COMBINATIONS: usize = 1000;
        let channels = self.plan.channels.len();
        let most = self.cost + cost::LISTING + cost::LISTING_PER_CHANNEL * channels as u64;
        let (mut combinations, mut known) = (Vec::new(), None);
        while known.replace(self.species.len()) != Some(self.species.len()) {
            for channel in 0..channels {
                self.combinations(channel, MOST_COMBINATIONS, |_| true, &mut combinations)?;
                for terms in &combinations {
                    self.reaction(channel, terms, cataloguer);
                    (self.cost <= most && self.failure.is_none()).then_some(())?;
                }
            }
        }
        Some(())
    }

    /// Adds the firings so far to those of the rules, and forgets them.
    pub fn hand_in_firings(&mut self, firings: &mut [u64]) {
        for reaction in &mut self.reactions {
            firings[reaction.rule] += std::mem::take(&mut reaction.fired);
        }
    }
}
