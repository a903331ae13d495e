//! An incremental simulator of stochastic graph transformation systems, for cosym.
//!
//! A model is compiled once into a `plan`. The `engine` then keeps, event by event, what the plan
//! says is needed to draw the next match, in the containers of `store`. Where a model has few kinds of
//! component, `engine::counting` keeps their numbers in place of the graph, and on request `engine::leap`
//! takes many events at once. `docs/simulation.md` explains the methods.
//!
//! # One rule on the graph, from its text to an event
//!
//! One person is ill, and meets two who are not:
//!
//! ```yaml
#![doc = include_str!("contagion.yaml")]
//! ```
//!
//! **Reading.** [`Model::parse`] turns the text into a rule: a pattern, an effect and a delay. A
//! *match* maps `a` and `b` to two different nodes that fit the pattern. Here there are two.
//!
//! **Planning.** `Plan::compile` is called once for all runs.
//!
//! 1. `Plan::shape` splits the guard. `a.ill` and `!b.ill` each read one node, so each becomes a
//!    `Class`: a test of some bits of that node. What reads several nodes would go to a `MatchFilter`.
//! 2. The delay is exponential and the pattern has no cycle, so `Plan::product` counts the matches
//!    and never lists them. It hangs the pattern from a *root*, here `a`, and gives each of its nodes
//!    a `View`, which is a weight for every person. As `b`, a person weighs 1 if well. As `a`, an
//!    ill person weighs the sum of that over those whom they meet. That sum is an `Arm`.
//! 3. `Plan::on_change` notes a `Reaction` for each field that a weight reads.
//! 4. `Plan::effect` compiles `set` to a write of one bit.
//!
//! **Starting.** `Engine::started` builds the graph and works out the weights. As `a`, `first` weighs
//! 2 and the others 0. The root's weights are kept in a `Pool`, whose total is the number of
//! matches. So the rule's rate is 2 × 0.5.
//!
//! **An event.** `Engine::step` is Gillespie's direct method.
//!
//! 1. `Engine::total_rate` gives 1, and time moves on by an exponential delay of that rate.
//! 2. `Engine::draw` picks a rule by its rate, and `Pool::find` picks `a` by its weight.
//!    `Engine::descend` picks an edge from there to someone who is well, who is then `b`.
//! 3. `Engine::accepts` checks what weights cannot tell, which here is nothing. In a larger pattern,
//!    two nodes might coincide or the filter fail. The draw is then rejected: time has passed and
//!    nothing has happened, which keeps the rates of the true matches exact.
//! 4. `Engine::apply` sets `b.ill` through `Engine::write`, which runs that field's reactions. The
//!    person's weight as `b` falls to 0, and `Engine::pass_on` takes 1 off the arm of `first`. The
//!    pool's total is now 1, and the rate 0.5. No other node has been looked at.
//!
//! After a second event the rate is 0, and the run ends in deadlock, on average at 1/1 + 1/0.5 = 3:
//!
//! ```
//! use cosym_core::rewriting::{Ending, Model, Request};
//! use cosym_core::{RuleSystem, Seed, Source};
//! use cosym_sgts::{Method, Sgts};
//!
//! let model = Model::parse(Source::new("contagion.yaml", include_str!("contagion.yaml")))?;
//! let request = Request { trace: 10, ..Request::until(1000.0) };
//! let seeds: Vec<Seed> = (0..2000).map(Seed).collect();
//! let runs = Sgts::of(Method::Graph).run(&model, &request, &seeds)?;
//!
//! assert!(runs.iter().all(|run| run.trace.len() == 2 && run.ending == Ending::Deadlock));
//! let mean = runs.iter().map(|run| run.trace[1].time).sum::<f64>() / 2000.0;
//! assert!((mean - 3.0).abs() < 0.2);
//! # anyhow::Ok(())
//! ```
//!
//! With another delay, such as `fixed(2)`, each match would need a clock of its own. `Plan::timer`
//! would serve this pattern of one edge, and `Plan::add_listing` a larger one. `Engine::step` takes
//! the earliest clock whenever that comes before the next draw.
//!
//! A rate such as `contact[a.age][b.age] * sin(time) ** 2` is no product of the nodes' weights. That
//! factor would go to the product's `scale`, which `engine::thinning` bounds, and step 3 would keep a
//! draw with the probability of the factor over its bound.
//!
//! # The same rule on counts
//!
//! The three people are one component, so the start is one *species*, of which there is 1.
//!
//! 1. `SpeciesPlan::compile` finds that the pattern is connected. It becomes one `Reactant`, with a
//!    *tally*: the number of its matches in all components. The rule becomes one `Channel`, whose rate is
//!    0.5 times that tally. A pattern of two separate parts would have a product of two tallies.
//! 2. `Cataloguer::profile` builds a `Specimen` of the species on an empty graph, where the reactant's
//!    search finds two matches. So each such component adds 2 to the tally.
//! 3. `Network::draw` picks a channel by its rate, and one of the tally's matches by the number of its species.
//! 4. `Cataloguer::reaction` applies the rule at that match of the specimen, and reads what is left as a
//!    second species, with one match. `Network::meet` keeps this as a `Reaction`: −1 and +1 for the two
//!    species, and −1 for the tally. Whenever that match is drawn again, those three are added, and no more.
//!
//! # Many runs
//!
//! ```
//! use cosym_core::rewriting::{Model, Request, find};
//! use cosym_core::{Seed, Source};
//! use cosym_sgts::Sgts;
//! use cosym_studies::simulation::Experiment;
//!
//! let decay = "
//! nodes: { Atom: {} }
//! start: [{ times: 1000, create: (:Atom) }]
//! rules: { decay: { when: (a:Atom), delete: a, delay: exponential(0.5) } }
//! observe: { left: (:Atom) }";
//! let model = Model::parse(Source::new("decay.yaml", decay))?;
//!
//! // 100 runs up to time 2, in parallel.
//! let experiment = Experiment::new(&model, &Request::until(2.0), 100, Seed(1));
//! let results = experiment.perform(&Sgts::default(), "simulating")?;
//! let left = find(&results.statistics.observables, "left").unwrap().estimate();
//! assert!((left.value - 1000.0 / std::f64::consts::E).abs() < 4.0 * left.error);
//! # anyhow::Ok(())
//! ```

mod engine;
mod plan;
mod store;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use anyhow::{Result, bail};
use cosym_core::rewriting::{Model, Request, Run};
use cosym_core::{Plugin, PluginInfo, Registry, RuleSystem, Seed};
use engine::{Catalogue, Job};
use plan::Plan;
use plan::species::SpeciesPlan;

/// How many compiled models are kept for further calls.
const PLANS_KEPT: usize = 8;

/// A catalogue with more species and reactions than this is not kept for further calls.
const LARGEST_CATALOGUE: usize = 100_000;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    let methods = [Method::Faster, Method::Graph, Method::Species];
    methods.into_iter().try_for_each(|method| registry.rule_systems.add(Arc::new(Sgts::of(method))))
}

/// What a run keeps of its state. All are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whichever of the others costs less, by counted work.
    #[default]
    Faster,
    /// Each node and edge.
    Graph,
    /// The number of each kind of connected component. A model that needs more is refused.
    Species,
}

/// The simulator.
#[derive(Default)]
pub struct Sgts {
    method: Method,
    models: Mutex<VecDeque<Arc<Compiled>>>,
}

struct Compiled {
    plan: Plan,
    /// Or why the model's species cannot be counted.
    species: OnceLock<Result<SpeciesPlan, String>>,
    /// What earlier calls have found. Each call takes one for itself.
    catalogues: Mutex<Vec<Catalogue>>,
}

impl Compiled {
    fn species(&self) -> Result<&SpeciesPlan, &str> {
        let compile = || SpeciesPlan::compile(&self.plan).map_err(|error| format!("{error:#}"));
        self.species.get_or_init(compile).as_ref().map_err(String::as_str)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a request asks for anything that counts cannot give, such as what happens to single matches.
fn needs_graph(request: &Request) -> bool {
    let Request { until, events, start, samples, snapshots, trace, progress, limits, leap, .. } =
        Request::default();
    let rest = Request {
        until,
        events,
        start,
        samples,
        snapshots,
        trace,
        progress,
        limits,
        leap,
        ..request.clone()
    };
    rest != Request::default()
}

impl Sgts {
    /// A simulator that uses this method.
    pub fn of(method: Method) -> Sgts {
        Sgts { method, ..Sgts::default() }
    }

    fn compiled(&self, model: &Model, probes: Option<&Model>) -> Result<Arc<Compiled>> {
        let mut models = lock(&self.models);
        if let Some(known) = models.iter().find(|known| known.plan.serves(model, probes)) {
            return Ok(known.clone());
        }
        let (plan, (species, catalogues)) = (Plan::compile(model, probes)?, Default::default());
        models.push_front(Compiled { plan, species, catalogues }.into());
        models.truncate(PLANS_KEPT);
        Ok(models[0].clone())
    }

    /// The model with observables in place of its totals, if that can be counted.
    fn with_counted_totals(&self, model: &Model) -> Option<Model> {
        let equal =
            cosym_rules::with_totals_observed(model).filter(|_| self.method != Method::Graph)?;
        self.compiled(&equal, None).ok()?.species().is_ok().then_some(equal)
    }

    fn insist_on_counting(&self, compiled: &Compiled) -> Result<()> {
        if self.method == Method::Species
            && let Err(obstacle) = compiled.species()
        {
            bail!("the model's species cannot be counted: {obstacle}");
        }
        Ok(())
    }
}

impl Plugin for Sgts {
    fn info(&self) -> PluginInfo {
        match self.method {
            Method::Faster => {
                PluginInfo::new("sgts", "Graph rules, by the faster of `graph` and `species`")
            }
            Method::Graph => PluginInfo::new(
                "graph",
                "Graph rules with negative conditions and any delays, incrementally",
            ),
            Method::Species => PluginInfo::new(
                "species",
                "Graph rules with exponential delays, as counts of species",
            ),
        }
    }
}

impl RuleSystem for Sgts {
    fn check(&self, model: &Model) -> Result<Vec<String>> {
        if let Some(equal) = self.with_counted_totals(model) {
            return self.check(&equal);
        }
        let compiled = self.compiled(model, None)?;
        self.insist_on_counting(&compiled)?;
        Ok(engine::foresee_cliffs(&compiled.plan, model))
    }

    fn run(&self, model: &Model, request: &Request, seeds: &[Seed]) -> Result<Vec<Run>> {
        if !needs_graph(request)
            && let Some(equal) = self.with_counted_totals(model)
        {
            let mut runs = self.run(&equal, request, seeds)?;
            let rows =
                runs.iter_mut().flat_map(|run| run.series.iter_mut().chain([&mut run.observables]));
            rows.for_each(|row| row.truncate(model.observe.len()));
            return Ok(runs);
        }
        let began = Instant::now();
        let compiled = self.compiled(model, request.probes.as_deref())?;
        self.insist_on_counting(&compiled)?;
        let species =
            (self.method != Method::Graph && !needs_graph(request)).then(|| compiled.species());
        let job = Job {
            plan: &compiled.plan,
            species,
            must_count: self.method == Method::Species,
            model,
            request,
        };
        let mut catalogue = lock(&compiled.catalogues).pop().unwrap_or_default();
        let runs = job.run(seeds, &mut catalogue, began);
        lock(&compiled.catalogues)
            .extend((catalogue.len() <= LARGEST_CATALOGUE).then_some(catalogue));
        runs
    }
}
