//! Runs of concrete and abstract models, and the graphs that they start from.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::rewriting::{Model, Request, Step};
use cosym_core::topology::Column;
use cosym_core::{Registry, RuleSystem, Seed, Topology, tasks};
use cpu_time::ThreadTime;
use itertools::Itertools;

use super::Projection;
use super::comparison::INTERVALS;
use crate::simulation::{Experiment, SimulationSettings, Statistics};

/// A model is timed over about so many events, in at most so many runs.
const TIMED_EVENTS: f64 = 200_000.0;
const MOST_TIMED_RUNS: f64 = 1000.0;

/// Where runs are made.
#[derive(Clone)]
pub struct Laboratory {
    /// What simulates.
    pub system: Arc<dyn RuleSystem>,
    /// How long concrete runs are, where they start and what their limits are.
    pub request: Request,
}

impl Laboratory {
    /// The simulator and the request that `settings` choose.
    pub fn new(registry: &Registry, settings: &SimulationSettings) -> Result<Laboratory> {
        Ok(Laboratory { system: settings.system(registry)?, request: settings.request()? })
    }

    /// The same, with the samples by which courses are compared.
    pub(super) fn sampling(&self) -> Laboratory {
        let until = self.request.until;
        let samples = (0..INTERVALS).map(|step| until * step as f64 / INTERVALS as f64);
        let request = Request { samples: samples.chain([until]).collect(), ..self.request.clone() };
        Laboratory { request, ..self.clone() }
    }

    /// The processor time of a run that has `events` on average, and records only its end.
    pub(super) fn seconds_of_run(
        &self,
        model: &Model,
        request: &Request,
        events: f64,
        seed: Seed,
    ) -> Result<f64> {
        let request = Request { samples: Vec::new(), ..request.clone() };
        let runs = (TIMED_EVENTS / events).clamp(1.0, MOST_TIMED_RUNS) as u64;
        let seeds = (0..runs).map(|run| seed.child(run)).collect_vec();
        let time = |_| {
            // The model is compiled once for any number of runs, so that is not counted.
            self.system.check(model)?;
            let began = ThreadTime::now();
            let runs = self.system.run(model, &request, &seeds)?;
            let made: u64 = runs.iter().flat_map(|run| &run.firings).sum();
            // A few long runs may be far from the mean in their length, but not in an event's cost.
            let length = (made + seeds.len() as u64) as f64 / (events + 1.0);
            Ok(began.elapsed().as_secs_f64() / length)
        };
        Ok(tasks::map("timing", 1, time)?[0])
    }

    pub(super) fn measure(
        &self,
        model: &Model,
        request: &Request,
        runs: usize,
        seed: Seed,
        label: &str,
    ) -> Result<Statistics> {
        Ok(Experiment::new(model, request, runs, seed).perform(&*self.system, label)?.statistics)
    }

    /// The given start graph, as the abstract model takes it: with its counts, and without what is hidden.
    pub(super) fn projected_start(
        &self,
        projection: &Projection,
        seed: Seed,
    ) -> Result<Option<Arc<Topology>>> {
        if self.request.start.is_none() {
            return Ok(None);
        }
        ensure!(
            projection.choices.given_start,
            "project the model with `given_start` to start it from a graph"
        );
        let mut importer = Model { interventions: Vec::new(), ..projection.concrete.clone() };
        importer.start.retain(|step| matches!(step, Step::Import(_)));
        let request = Request {
            until: 0.0,
            snapshots: vec![0.0],
            samples: Vec::new(),
            ..self.request.clone()
        };
        let experiment = Experiment { kept: 1, ..Experiment::new(&importer, &request, 1, seed) };
        let whole =
            experiment.perform(&*self.system, "start graph")?.runs.remove(0).snapshots.remove(0);
        projection.check_start(&whole)?;
        let is_kept = |node: usize| {
            !projection
                .choices
                .hide
                .iter()
                .any(|hidden| *hidden == whole.node_attributes["type"].text(node))
        };
        Ok(Some(restricted(&whole, is_kept).into()))
    }
}

/// The part of a graph that its kept nodes span.
fn restricted(whole: &Topology, is_kept: impl Fn(usize) -> bool) -> Topology {
    let nodes = (0..whole.nodes).filter(|&node| is_kept(node)).collect_vec();
    let number = |node: u32| nodes.binary_search(&(node as usize)).ok().map(|place| place as u32);
    let edges = whole.edges.iter().enumerate();
    let (rows, edges): (Vec<_>, _) =
        edges.filter_map(|(row, &[a, b])| Some((row, [number(a)?, number(b)?]))).unzip();
    let columns = |all: &BTreeMap<String, Column>, rows: &[usize]| {
        let kept = |column: &Column| Column::labels(rows.iter().map(|&row| column.text(row)));
        all.iter().map(|(name, column)| (name.clone(), kept(column))).collect()
    };
    Topology {
        names: Some(nodes.iter().map(|&node| whole.name(node as u32)).collect()),
        node_attributes: columns(&whole.node_attributes, &nodes),
        edge_attributes: columns(&whole.edge_attributes, &rows),
        ..Topology::new(nodes.len(), edges)
    }
}
