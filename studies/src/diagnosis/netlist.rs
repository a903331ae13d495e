//! Puts the cases of a netlist to the backends.

use anyhow::{Context, Result};
use cosym_core::diagnosis::{Case, Finding};
use cosym_core::system::FaultModel;
use cosym_core::{Options, Registry, Seed, System};
use itertools::Itertools;

use super::Settings;

/// The switch of a backend that can take a case's observations for consecutive clock ticks.
pub const SEQUENCE: &str = "sequence";

const TIME_LIMIT: &str = "time_limit";

/// The share of the time that is kept for a weak diagnosis, in case no other is found.
const RESERVE: f64 = 0.05;

/// A system to diagnose, and how.
#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub registry: &'a Registry,
    pub system: &'a System,
    pub settings: &'a Settings,
    pub seed: Seed,
}

impl<'a> Inquiry<'a> {
    /// Where none of the library's faults are found in time to explain several observations, the
    /// finding has a diagnosis in the weak model.
    pub fn diagnose(self, cases: &[Case]) -> Result<Vec<(&'a str, Finding)>> {
        let has_several = cases.iter().any(|case| case.observations.len() > 1);
        if self.system.faults == FaultModel::Weak || !has_several {
            return self.ask(cases, |limit| limit);
        }
        let mut findings = self.ask(cases, |limit| limit * (1.0 - RESERVE))?;
        let open = findings.iter().positions(|(_, it)| it.diagnoses.is_empty()).collect_vec();
        if !open.is_empty() {
            let system = &self.system.clone().with_weak_faults();
            let only_best =
                |&at: &usize| Case { best: 1, probabilities: false, ..cases[at].clone() };
            let cases = open.iter().map(only_best).collect_vec();
            let weak = Inquiry { system, ..self }.ask(&cases, |limit| limit * RESERVE)?;
            for (at, (_, weak)) in open.into_iter().zip(weak) {
                findings[at].1.diagnoses = weak.diagnoses;
            }
        }
        Ok(findings)
    }

    /// `adapt` gives the time limit, from the one that is set.
    pub fn ask(
        self,
        cases: &[Case],
        adapt: impl Fn(f64) -> f64,
    ) -> Result<Vec<(&'a str, Finding)>> {
        let (mut name, mut options) =
            (self.settings.backend.as_deref(), self.settings.options.clone());
        if let Some(limit) = self.time_limit(&options) {
            options = options.with(TIME_LIMIT, adapt(limit));
        }
        if self.settings.sequence {
            let able = self.registry.backends.iter().map(|backend| &backend.info);
            let mut able = able.filter(|info| info.parameters.iter().any(|it| it.name == SEQUENCE));
            let info = able.find(|info| name.is_none_or(|name| name == info.name));
            let refusal =
                || format!("`{}` cannot diagnose a sequence", name.unwrap_or("no backend"));
            (name, options) =
                (Some(info.with_context(refusal)?.name.as_str()), options.with(SEQUENCE, true));
        }
        self.registry.backends.diagnose(name, self.system, cases, &options, self.seed)
    }

    fn time_limit(self, options: &Options) -> Option<f64> {
        let mut parameters = self.registry.backends.iter().flat_map(|it| &it.info.parameters);
        let default = || parameters.find(|it| it.name == TIME_LIMIT)?.default.as_ref();
        options.0.get(TIME_LIMIT).or_else(default)?.as_f64()
    }
}
