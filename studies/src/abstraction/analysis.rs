//! What concrete runs say about a projection: the second step of abstraction.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::Seed;
use cosym_core::rewriting::{Limits, Literal, Model, Named, Request, find};

use super::precision::{FEWEST_RUNS, PILOT_RUNS, affordable};
use super::{Dependency, Incidence, Laboratory, MeasuredDelays, Precision, Projection};
use crate::simulation::Statistics;
use crate::summary::Estimate;

/// The concrete rules are followed only while none has more matches than this.
const MOST_FOLLOWED: u64 = 200_000;

/// The shares of one measurement's effort that the kinds of concrete runs may take.
const PILOT_SHARE: f64 = 0.1;
const REFERENCE_SHARE: f64 = 0.5;
const PROBING_SHARE: f64 = 0.03;

/// An abstract run is cut at so many times the events of a concrete one, and so many more.
const RUNAWAY_FACTOR: u64 = 100;
const RUNAWAY_MARGIN: u64 = 10_000;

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
        let limits =
            Limits { matches: MOST_FOLLOWED.min(request.limits.matches), ..request.limits };
        let followed = Request { probes: Some(original.clone().into()), limits, ..request.clone() };
        let runs = Analysis::probing_runs(&reference);
        let own =
            laboratory.measure(original, &followed, runs, seed.child(3), "concrete dependencies");
        let analysis = Analysis {
            concrete_incidence: own
                .ok()
                .map(|statistics| Incidence::new(original, original, &statistics)),
            runs: reference.runs() as usize + runs,
            request: request.clone(),
            incidence: Incidence::default(),
            delays: Vec::new(),
            model: Model::default(),
            projection: projection.clone(),
            laboratory: laboratory.clone(),
            precision,
            reference,
        };
        analysis.of_another(projection, seed)
    }

    fn probing_runs(reference: &Statistics) -> usize {
        affordable(reference, PROBING_SHARE).min(reference.runs() as usize)
    }

    /// The analysis of another projection of the same model, which reuses the reference runs.
    pub fn of_another(&self, projection: Arc<Projection>, seed: Seed) -> Result<Analysis> {
        let (laboratory, runs) = (&self.laboratory, Analysis::probing_runs(&self.reference));
        let followed = Request {
            probes: Some(projection.probes.clone().into()),
            ..laboratory.request.clone()
        };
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
