//! What concrete runs say about a projection: the second step of abstraction.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::Seed;
use cosym_core::rewriting::{Limits, Model, Request};

use super::study::{FEWEST_RUNS, PILOT_RUNS, affordable};
use super::{DelayStudy, Dependency, Incidence, Laboratory, Projection, Study};
use crate::simulation::Statistics;
use crate::summary::Estimate;

/// The concrete rules are followed only while none has more matches than this.
const MOST_FOLLOWED: u64 = 200_000;

/// A projection, with all that training and validation need to know about the concrete model.
#[derive(Clone)]
pub struct Analysis {
    /// What is studied.
    pub projection: Arc<Projection>,
    /// How.
    pub laboratory: Laboratory,
    /// How precisely.
    pub study: Study,
    /// What abstract runs are asked: they start from the projected graph, and are cut if they explode.
    pub request: Request,
    /// The runs of the concrete model that training aims at.
    pub reference: Statistics,
    /// For the abstract rules.
    pub incidence: Incidence,
    /// For the concrete rules, unless they have too many matches to follow.
    pub concrete_incidence: Option<Incidence>,
    /// One for each abstract rule.
    pub delays: Vec<DelayStudy>,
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
        study: Study,
        seed: Seed,
    ) -> Result<Analysis> {
        ensure!(
            study.goal > 0.0 && study.tolerance > 0.0,
            "the goal and the tolerance must be above 0"
        );
        let (original, request) = (&projection.original, &laboratory.request);
        let measure = |runs, stream| {
            laboratory.measure(original, request, runs, seed.child(stream), "concrete runs")
        };
        let mut reference = measure(FEWEST_RUNS, 0)?;
        let pilot = PILOT_RUNS.min(affordable(&reference, 0.1));
        reference.merge(measure(pilot, 1)?);
        reference.merge(measure(study.runs_for(&projection.model, &reference, 0.5), 2)?);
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
            study,
            reference,
        };
        analysis.of_another(projection, seed)
    }

    fn probing_runs(reference: &Statistics) -> usize {
        affordable(reference, 0.03).min(reference.runs() as usize)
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
        let (model, delays) = DelayStudy::all(&projection, &statistics, &self.reference);
        let events = 100 * self.reference.events / self.reference.runs() + 10_000;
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

    /// The dependencies that the abstract rules lose, and those that they add, if that is known.
    pub fn lost_and_added(&self) -> Option<[Vec<Dependency>; 2]> {
        self.concrete_incidence
            .as_ref()
            .map(|own| [own.beyond(&self.incidence), self.incidence.beyond(own)])
    }
}
