//! An incremental simulator of stochastic graph transformation systems, for cosym.
//!
//! A model is compiled once into a `plan`. The `engine` then keeps, event by event, what the plan
//! says is needed to draw the next match, in the containers of `store`. `docs/simulation.md`
//! explains the method.
//!
//! ```
//! use cosym_core::rewriting::{Experiment, Model, Request, find};
//! use cosym_core::{Seed, Source};
//! use cosym_sgts::Sgts;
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
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use cosym_core::rewriting::{Model, Request, Run};
use cosym_core::{Plugin, PluginInfo, Registry, RuleSystem, Seed};
use plan::Plan;

/// How many compiled models are kept for further calls.
const PLANS_KEPT: usize = 8;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.rule_systems.add(Arc::new(Sgts::default()))
}

/// The simulator.
#[derive(Default)]
pub struct Sgts {
    plans: Mutex<VecDeque<Arc<Plan>>>,
}

impl Sgts {
    fn plan(&self, model: &Model, probes: Option<&Model>) -> Result<Arc<Plan>> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.iter().find(|plan| plan.serves(model, probes)) {
            return Ok(plan.clone());
        }
        plans.push_front(Plan::compile(model, probes)?.into());
        plans.truncate(PLANS_KEPT);
        Ok(plans[0].clone())
    }
}

impl Plugin for Sgts {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(
            "sgts",
            "Graph rules with negative conditions and any delays, incrementally",
        )
    }
}

impl RuleSystem for Sgts {
    fn check(&self, model: &Model) -> Result<Vec<String>> {
        self.plan(model, None).map(|_| Vec::new())
    }

    fn run(&self, model: &Model, request: &Request, seeds: &[Seed]) -> Result<Vec<Run>> {
        let began = Instant::now();
        let plan = self.plan(model, request.probes.as_deref())?;
        engine::run_all(&plan, model, request, seeds, began)
    }
}
