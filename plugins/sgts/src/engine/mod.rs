//! The state of a run, and what changes it.

mod apply;
mod cliffs;
mod components;
mod connectivity;
mod counting;
mod delay;
mod draw;
mod edges;
mod foresight;
mod functions;
mod increments;
mod job;
mod leap;
mod listed;
mod members;
mod observe;
mod ranking;
mod record;
mod review;
mod run;
mod specimens;
mod steps;
mod surveys;
mod thinning;
mod timed;
mod topology;
mod turns;
mod values;
mod weights;
mod world;

#[cfg(test)]
mod inspect;

use crate::store::interval::Interval;
use anyhow::{Result, anyhow};
pub use cliffs::foresee_cliffs;
use connectivity::KeptForest;
use cosym_core::expression::Word;
use cosym_core::rewriting::{Model, Request};
use cosym_core::{Rng, Seed};
pub use counting::Catalogue;
use counting::Counts;
use delay::Sampler;
use draw::Rates;
pub use job::Job;
use listed::{ListedMatches, Tracker};
use observe::Observer;
use ranking::Queue;
use thinning::Window;
use timed::Stamps;
use turns::Ripening;
use world::{Frame, World};

use crate::plan::{AGGREGATES, Group, Plan, RULES, Spread, WATCHED};
use crate::store::clocks::Clocks;
use crate::store::graph::Node;
use crate::store::pool::Ticket;
use crate::store::sum_tree::SumTree;

#[derive(Clone)]
pub struct Engine<'a> {
    plan: &'a Plan,
    request: &'a Request,
    world: World<'a>,
    rng: Rng,
    now: f64,
    /// Which groups are on, and the last that is.
    active: Vec<bool>,
    last_active: Group,
    /// For an arm and a node with many edges in it: the neighbours' weights, in the list's order.
    hubs: foldhash::HashMap<(usize, Node), SumTree>,
    rates: Rates,
    /// For each pool, its next draws.
    tickets: Vec<Vec<Ticket>>,
    /// Room for the lists of edges that the next events will go through.
    foreseen: Vec<(Node, Spread)>,
    /// One for each of [`Plan::ranges`].
    ranges: Vec<Interval>,
    /// For each rule, the span of time for which the bound on its rate holds.
    windows: Vec<Window>,
    /// For each cohort, its members that are not ripe yet.
    ripening: Vec<Ripening>,
    forests: Vec<KeptForest>,
    /// One for each ranking.
    queues: Vec<Queue>,
    /// For each owner, what it has cost that no listing or forest counts, in tries of a search.
    work: Vec<u64>,
    /// One for each listing.
    listed: Vec<ListedMatches>,
    /// The listings that have candidates to look at: aggregates, and the others.
    unsettled: [Vec<usize>; 2],
    clocks: Clocks,
    stamps: Stamps,
    /// For each rule, its delay if that reads no node.
    samplers: Vec<Option<Sampler>>,
    trackers: Vec<Tracker>,
    /// The rule that is firing, if it is a rule.
    cause: Option<usize>,
    observer: Observer,
    firings: Vec<u64>,
    events: u64,
    /// The values that the event under way assigns.
    assigned: Vec<Word>,
    /// For searches that start in the middle of an event.
    scratch: Box<Frame>,
    /// While the run counts its species. The graph then has only the nodes that hold counters.
    counts: Option<Box<Counts<'a>>>,
    /// The same while the run is on the graph, if it may count.
    standby: Option<Box<Counts<'a>>>,
    /// What a start that is too large is told, if there is more to say than usual.
    advice_on_size: Option<String>,
}

impl<'a> Engine<'a> {
    /// An engine whose graph has no nodes, and that follows only aggregates.
    pub fn empty(plan: &'a Plan, model: &Model, request: &'a Request, seed: Seed) -> Engine<'a> {
        let mut world = World::new(plan, model);
        world.seed(seed);
        Engine {
            plan,
            request,
            rng: seed.rng(),
            now: 0.0,
            active: (0..plan.groups).map(|group| group == AGGREGATES).collect(),
            last_active: AGGREGATES,
            hubs: Default::default(),
            rates: Rates::new(plan),
            tickets: vec![Vec::new(); plan.views.len()],
            foreseen: Vec::new(),
            ranges: vec![Interval::EMPTY; plan.ranges.len()],
            windows: vec![Window::FOREVER; plan.rules.len()],
            ripening: vec![Ripening::default(); plan.cohorts.len()],
            forests: vec![KeptForest::default(); plan.forests.len()],
            queues: vec![Queue::default(); plan.rankings.len()],
            work: vec![0; plan.owners.len()],
            listed: plan.listings.iter().map(ListedMatches::new).collect(),
            unsettled: Default::default(),
            clocks: Clocks::default(),
            stamps: Stamps::default(),
            samplers: plan.rules.iter().map(|rule| Sampler::constant(rule, &world)).collect(),
            trackers: vec![Tracker::new(plan.rules.len()); plan.probes.len()],
            cause: None,
            observer: Observer::new(plan),
            firings: vec![0; plan.rules.len()],
            events: 0,
            assigned: Vec::new(),
            scratch: Box::new([0; _]),
            counts: None,
            standby: None,
            advice_on_size: None,
            world,
        }
    }

    /// The state at time 0, before any clock is set.
    pub fn started(mut self) -> Result<Engine<'a>> {
        self.build_start_graph()?;
        self.advice_on_size = None;
        self.follow_graph();
        self.check_error()?;
        Ok(self)
    }

    /// Begins to keep what rules and conditions need of a graph that has been built.
    fn follow_graph(&mut self) {
        self.lay_out_forests();
        self.switch_on(RULES);
        self.switch_on(WATCHED);
    }

    /// Fails if anything has gone wrong since the last call.
    #[inline]
    fn check_error(&self) -> Result<()> {
        self.world.error().map_or(Ok(()), |(owner, message)| Err(self.error(*owner, message)))
    }

    #[cold]
    fn error(&self, owner: u32, message: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}, at time {}: {message}", self.plan.owners[owner as usize], self.now)
    }
}
