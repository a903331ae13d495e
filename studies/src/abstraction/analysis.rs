//! What concrete runs say about a projection: the second step of abstraction.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::Seed;
use cosym_core::rewriting::{Limits, Literal, Model, Named, Request, Rewrite, Rule, find};

use super::learning::{Learner, Learnt};
use super::precision::{FEWEST_RUNS, PILOT_RUNS, affordable, affordable_runs};
use super::reference::Reference;
use super::{Dependency, Incidence, Laboratory, MeasuredDelays, Precision, Projection};
use crate::simulation::Statistics;
use crate::summary::Estimate;

/// The concrete rules are followed only while none has more matches than this.
const MOST_FOLLOWED: u64 = 200_000;
/// Nor are they followed through runs with more events than this.
const MOST_FOLLOWED_EVENTS: u64 = 20_000;

/// The shares of one measurement's effort that the kinds of concrete runs may take.
const PILOT_SHARE: f64 = 0.1;
const REFERENCE_SHARE: f64 = 0.5;
const PROBING_SHARE: f64 = 0.03;

/// An abstract run is cut at so many times the events of a concrete one, and so many more.
const RUNAWAY_FACTOR: u64 = 100;
const RUNAWAY_MARGIN: u64 = 10_000;

/// The rules of a model as probes, of which only the matches and delays count.
fn followed(model: &Model) -> Arc<Model> {
    let mut probes = model.clone();
    for Rule { rewrite, .. } in &mut probes.rules {
        *rewrite = Rewrite { query: rewrite.query.clone(), ..Rewrite::default() };
    }
    probes.into()
}

/// The projection with the guards that keep its rules from firing where concrete ones never do. The
/// paper's plain projection stays as it is.
fn guarded(
    projection: Arc<Projection>,
    laboratory: &Laboratory,
    reference: &Statistics,
    seed: Seed,
) -> Result<Arc<Projection>> {
    let learner = Learner::of_guards(&projection, reference, laboratory.request.until);
    let Some(mut learner) = learner.filter(|_| !projection.choices.plain) else {
        return Ok(projection);
    };
    let mut runs = Reference::new(laboratory.clone(), &projection.original, vec![Vec::new()])?;
    runs.extend(Analysis::probing_runs(reference).max(FEWEST_RUNS), Some(&mut learner), seed)?;
    Ok(projection.corrected(&learner.corrections())?.into())
}

/// A projection, with all that training and validation need to know about the concrete model.
#[derive(Clone)]
pub struct Analysis {
    /// What is studied.
    pub projection: Arc<Projection>,
    /// How.
    pub laboratory: Laboratory,
    /// How precisely.
    pub precision: Precision,
    /// What abstract runs are asked: they start from the projected graph, and are cut if they explode.
    pub request: Request,
    /// The runs of the concrete model that training aims at.
    pub reference: Statistics,
    /// For the abstract rules.
    pub incidence: Incidence,
    /// For the concrete rules, unless they have too many matches to follow.
    pub concrete_incidence: Option<Incidence>,
    /// One for each abstract rule.
    pub delays: Vec<MeasuredDelays>,
    /// The abstract model with the chosen delays, and with first estimates of its parameters.
    pub model: Model,
    /// How many concrete runs this took.
    pub runs: usize,
}

impl Analysis {
    /// Runs the concrete model.
    pub fn new(
        projection: Arc<Projection>,
        laboratory: Laboratory,
        precision: Precision,
        seed: Seed,
    ) -> Result<Analysis> {
        ensure!(
            precision.goal > 0.0 && precision.tolerance > 0.0,
            "the goal and the tolerance must be above 0"
        );
        let (original, request) = (&projection.original, &laboratory.request);
        let measure = |runs, stream| {
            laboratory.measure(original, request, runs, seed.child(stream), "concrete runs")
        };
        let mut reference = measure(FEWEST_RUNS, 0)?;
        let pilot = PILOT_RUNS.min(affordable(&reference, PILOT_SHARE));
        reference.merge(measure(pilot, 1)?);
        reference
            .merge(measure(precision.runs_for(&projection.model, &reference, REFERENCE_SHARE), 2)?);
        let projection = guarded(projection, &laboratory, &reference, seed.child(4))?;
        let runs = reference.runs() as usize;
        let analysis = Analysis::of_runs(projection, laboratory, precision, reference, seed)?;
        Ok(Analysis { runs: runs + analysis.runs, ..analysis })
    }

    /// The analysis with these `reference` runs, which do not count among its own.
    pub(super) fn of_runs(
        projection: Arc<Projection>,
        laboratory: Laboratory,
        precision: Precision,
        reference: Statistics,
        seed: Seed,
    ) -> Result<Analysis> {
        let (original, request) = (&projection.original, &laboratory.request);
        let limits =
            Limits { matches: MOST_FOLLOWED.min(request.limits.matches), ..request.limits };
        let followed = Request { probes: Some(followed(original)), limits, ..request.clone() };
        let is_short = reference.events / reference.runs() <= MOST_FOLLOWED_EVENTS;
        let runs = if is_short { Analysis::probing_runs(&reference) } else { 0 };
        let own = is_short.then(|| {
            laboratory.measure(original, &followed, runs, seed.child(3), "concrete dependencies")
        });
        let analysis = Analysis {
            concrete_incidence: (own.and_then(Result::ok))
                .map(|statistics| Incidence::new(original, original, &statistics)),
            request: request.clone(),
            incidence: Incidence::default(),
            delays: Vec::new(),
            model: Model::default(),
            projection: projection.clone(),
            laboratory: laboratory.clone(),
            runs,
            precision,
            reference,
        };
        analysis.of_another(projection, seed)
    }

    fn probing_runs(reference: &Statistics) -> usize {
        let events = reference.events as f64 / reference.runs() as f64;
        affordable_runs(events, PROBING_SHARE)
            .min((reference.runs() as usize).max(PILOT_RUNS))
            .max(1)
    }

    /// Takes a learned model in place of the one with first estimates.
    pub(super) fn adopt(&mut self, learnt: &Learnt) {
        self.model = learnt.model.clone();
        for delays in &mut self.delays {
            let own = find(&learnt.delays, &delays.rule).cloned();
            let rule = self.model.rule(&delays.rule).expect("it is of the same projection");
            delays.chosen = own.as_ref().map_or(rule.delay.to_string(), |own| own.0.clone());
            delays.parameter = own.map(|own| own.1);
            delays.is_drawn = learnt.drawn.contains(&delays.rule);
        }
        let lost = &mut Arc::make_mut(&mut self.projection).lost;
        lost.retain(|name| find(&self.model.observe, name).is_none());
    }

    /// Whether the abstract model has nothing that was trained or learned.
    pub fn is_exact(&self) -> bool {
        self.projection.is_exact()
            && self.model.observe.len() == self.projection.model.observe.len()
    }

    /// The analysis of another projection of the same model, which reuses the reference runs.
    pub fn of_another(&self, projection: Arc<Projection>, seed: Seed) -> Result<Analysis> {
        let (laboratory, runs) = (&self.laboratory, Analysis::probing_runs(&self.reference));
        let followed =
            Request { probes: Some(followed(&projection.probes)), ..laboratory.request.clone() };
        let statistics = laboratory.measure(
            &projection.concrete,
            &followed,
            runs,
            seed.child(3),
            "abstract dependencies",
        )?;
        let (model, delays) = MeasuredDelays::all(&projection, &statistics, &self.reference);
        let events =
            RUNAWAY_FACTOR * self.reference.events / self.reference.runs() + RUNAWAY_MARGIN;
        Ok(Analysis {
            request: Request {
                start: laboratory.projected_start(&projection, seed)?,
                events: Some(events),
                ..laboratory.request.clone()
            },
            incidence: Incidence::new(&projection.concrete, &projection.probes, &statistics),
            runs: self.runs + runs,
            projection,
            delays,
            model,
            ..self.clone()
        })
    }

    /// The throughput in concrete runs of the rules that an abstract rule stands for.
    pub fn concrete_throughput(&self, statistics: &Statistics, rule: usize) -> Estimate {
        let parts = self.projection.origins[rule]
            .members
            .iter()
            .map(|&member| statistics.throughput(member));
        parts.fold(Estimate::default(), |a, b| Estimate {
            value: a.value + b.value,
            error: a.error.hypot(b.error),
        })
    }

    /// The concrete model's parameters that the abstract one does not have.
    pub fn dropped_parameters(&self) -> impl Iterator<Item = &Named<Literal>> {
        let all = self.projection.original.parameters.iter();
        all.filter(|parameter| find(&self.model.parameters, &parameter.name).is_none())
    }

    /// The dependencies that the abstract rules lose, and those that they add, if that is known.
    pub fn lost_and_added(&self) -> Option<[Vec<Dependency>; 2]> {
        self.concrete_incidence
            .as_ref()
            .map(|own| [own.beyond(&self.incidence), self.incidence.beyond(own)])
    }
}
