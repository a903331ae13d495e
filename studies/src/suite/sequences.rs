//! Cases that are runs of clock ticks from reset.
//!
//! One or two faults over many ticks are quickly diagnosed, and more seldom proven. So such cases are
//! not drawn to a level of hardness, but have 1, 2 and more faults in turn.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Failure, Finding, Observation};
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{CompressedRows, Options, Registry, Seed, System, suggest};
use cosym_logic::Scenario;
use cosym_logic::diagnosis::{Observed, Replay, inject_sequence, with_fallible_flip_flops};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Map, Value};

use super::twins::NAME_DIGITS;
use super::{CasePlan, Instance, LEVELS, SuiteSettings, TwinGrid, TwinPlan, portable_seed};
use crate::diagnosis::SEQUENCE;
use crate::observations;
use crate::summary::{Summary, rounded};

/// A case is drawn again if its diagnosis takes more work than about so many seconds.
const PATIENCE: f64 = 3.0;

/// After so many draws that were too hard, a case gets one fault fewer.
const DRAWS_PER_SIZE: usize = 3;

/// Only counted work may end a diagnosis, so a backend's clock is set beyond reach.
const NO_TIME_LIMIT: f64 = 1e8;

/// A circuit of a suite of sequences.
#[derive(Clone, Copy)]
pub(super) struct Twin<'a> {
    pub registry: &'a Registry,
    pub settings: &'a SuiteSettings,
    pub system: &'a System,
}

impl Twin<'_> {
    /// An instance for each of the grid's numbers of observations, which are ticks.
    pub fn plan(
        self,
        grid: &TwinGrid,
        (scale, number): (f64, usize),
        complexity: Option<f64>,
        seed: u64,
    ) -> Result<Vec<Instance>> {
        let has_state = self.system.nodes.contains(&Node::FlipFlop);
        ensure!(
            has_state,
            "`{}` has no flip-flops, so its ticks do not depend on one another",
            grid.name
        );
        let instance = |&ticks: &usize| {
            let plan = |case: usize| {
                let draws = Seed(seed).child(ticks as u64).child(case as u64);
                self.plan_case(case % self.settings.recipe.inject.max(1) + 1, ticks, draws)
            };
            let cases: Vec<_> =
                (0..self.settings.recipe.cases).into_par_iter().map(plan).collect::<Result<_>>()?;
            let work = Summary::of(cases.iter().map(|case| (case.work as f64).log10())).mean;
            let distances = LEVELS.iter().map(|level| (level - work).abs());
            let level = distances.position_min_by(f64::total_cmp).unwrap_or(0);
            Ok(Instance {
                name: format!("{}_x{}_t{ticks}_{number}", grid.name, rounded(scale, NAME_DIGITS)),
                nodes: self.system.nodes.len(),
                target: LEVELS[level],
                complexity,
                options: Options::default(),
                seed,
                twin: Some(TwinPlan { scale, hardness: level + 1, observations: ticks, cases }),
                sha256: BTreeMap::new(),
            })
        };
        grid.observations.iter().unique().map(instance).collect()
    }

    fn plan_case(self, most_faults: usize, ticks: usize, draws: Seed) -> Result<CasePlan> {
        let sizes = (1..=most_faults).rev().flat_map(|faults| [faults; DRAWS_PER_SIZE]);
        for (draw, faults) in (0..).zip(sizes) {
            let seed = portable_seed(draws.child(draw));
            if let (_, Finding { optimal: true, work, .. }) = self.case(faults, ticks, seed)? {
                return Ok(CasePlan { faults, seed, work: work.unwrap_or(0).max(1) });
            }
        }
        anyhow::bail!(
            "even one fault over {ticks} ticks takes too long to diagnose: try fewer ticks"
        )
    }

    /// A case, with its reference diagnosis unless that takes too long.
    pub fn case(self, faults: usize, ticks: usize, seed: u64) -> Result<(Scenario, Finding)> {
        let scenario = inject_sequence(self.system, faults, ticks, Seed(seed))?;
        let system = with_fallible_flip_flops(self.system)?;
        let finding = self.diagnose(&system, scenario.observations.clone(), Some(PATIENCE))?;
        Ok((scenario, finding))
    }

    fn diagnose(
        self,
        system: &System,
        observations: Vec<Observation>,
        patience: Option<f64>,
    ) -> Result<Finding> {
        let name = self.settings.backend.as_deref().context("the suite has no `backend`")?;
        let options = Options::default().with("time_limit", NO_TIME_LIMIT).with(SEQUENCE, true);
        let options = options.declared_in(&self.registry.backends.get(name)?.info.parameters);
        ensure!(options.0.contains_key(SEQUENCE), "`{name}` cannot diagnose a sequence");
        let cases = [Case { observations, best: 1, probabilities: false, patience }];
        Ok(self
            .registry
            .backends
            .diagnose(Some(name), system, &cases, &options, Seed(0))?
            .remove(0)
            .1)
    }

    /// Whether the system can show the `lines` of a case if the components called `suspects` output
    /// anything at each tick, and the others work.
    pub fn is_explained(
        self,
        lines: &[(usize, Map<String, Value>)],
        suspects: &[String],
    ) -> Result<bool> {
        let ticks = lines.iter().map(|(_, fields)| observations::from_fields(self.system, fields));
        let system = with_fallible_flip_flops(self.system)?.with_weak_faults();
        let can_fail = |node: &u32| Failure::all(&system, *node).next().is_some();
        // A component that may output anything is an input that is not seen.
        let mut netlist = Netlist::clone(&system);
        for name in suspects {
            let known = || system.components().filter(can_fail).map(|node| &system.names[node]);
            let node = system.names.find(name).filter(can_fail);
            let node = node.with_context(|| suggest::unknown("component", name, known()))?;
            netlist.nodes[node as usize] = Node::Input;
        }
        let mut fan_in = CompressedRows::default();
        for (node, inputs) in netlist.nodes.iter().zip(system.fan_in.iter()) {
            fan_in.push(inputs.iter().copied().filter(|_| *node != Node::Input));
        }
        let faults = FaultModel::One(vec![None; netlist.nodes.len()]);
        match self.diagnose(
            &Netlist { fan_in, faults, ..netlist }.try_into()?,
            ticks.try_collect()?,
            None,
        ) {
            Err(error) if matches!(error.downcast_ref(), Some(Refusal::Impossible { .. })) => {
                Ok(false)
            }
            outcome => outcome.map(|_| true),
        }
    }
}

/// The components and flip-flops that are at some tick not seen to output what a working system does.
pub(super) fn wrong_outputs(system: &System, observations: &[Observation]) -> Vec<u32> {
    let working = Replay::new(Observed { system, observations, is_sequence: true });
    let wrong = (0..observations.len()).flat_map(|tick| working.wrong_wires(tick));
    wrong.map(|(_, node)| node).sorted_unstable().dedup().collect()
}
