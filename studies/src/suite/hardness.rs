//! Finds cases of a given level of hardness, which is the counted work of a backend.

use anyhow::Result;
use cosym_core::diagnosis::{Case, fault_count};
use cosym_core::{Registry, Seed, System};
use serde::{Deserialize, Serialize};

use super::portable_seed;
use super::trivial::wrong_outputs;
use crate::metrics::diagnose_counting;

/// log10 of the steps at each level, from 1 on.
pub const LEVELS: [f64; 5] = [3.5, 5.0, 6.25, 7.5, 8.5];

/// A case is of a level if log10 of its steps is this near. At level 1 it may be any easier.
const NEAR_LEVEL: f64 = 0.25;

/// A draw is given up after about twice the steps of its level, at this many to a second of patience.
const STEPS_PER_SECOND: f64 = 1e7;

/// The search ends after so many draws in a row without a case.
const MOST_VAIN_DRAWS: usize = 60;

/// The number of faults grows by the first factor until a draw is too hard, and then follows the
/// draws by the second.
const FIRST_GROWTH: f64 = 1.5;
const GROWTH: f64 = 1.1;

/// With more faults than this share of the components, the outputs are as good as random.
const MOST_FAULTY_SHARE: f64 = 0.3;

/// All that decides one case, and how hard it has proved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CasePlan {
    /// How many faults are injected.
    pub faults: usize,
    /// They and the inputs are drawn from this seed.
    pub seed: u64,
    /// The steps that the backend takes to diagnose it.
    pub work: u64,
}

/// The cases that are sought in one system.
pub(super) struct CaseSearch<'a> {
    pub registry: &'a Registry,
    pub backend: &'a str,
    pub system: &'a System,
    /// An index into [`LEVELS`], plus 1.
    pub level: usize,
    pub observations: usize,
}

impl CaseSearch<'_> {
    /// So many cases of the level, or `None` if the system has too few.
    ///
    /// Cases in which the wrong outputs are a smallest diagnosis are taken only for want of others.
    pub fn find(&self, count: usize, seed: Seed) -> Result<Option<Vec<CasePlan>>> {
        let (system, target) = (self.system, LEVELS[self.level - 1]);
        let fallible = system.components().filter(|&node| fault_count(system, node) > 0).count();
        let most_faults = (MOST_FAULTY_SHARE * fallible as f64).max(1.0);
        let (mut cases, mut trivial_cases) = (Vec::new(), Vec::new());
        let (mut faults, mut growth, mut vain_draws) = (1.0_f64, FIRST_GROWTH, 0);
        for seed in (0..).map(|draw| portable_seed(seed.child(draw))) {
            if cases.len() == count || vain_draws == MOST_VAIN_DRAWS {
                break;
            }
            let (case, is_trivial) = self.draw(faults.round() as usize, seed)?;
            let excess = (case.work as f64).log10() - target;
            vain_draws += 1;
            match is_trivial
                .filter(|_| excess <= NEAR_LEVEL && (-excess <= NEAR_LEVEL || self.level == 1))
            {
                Some(false) => (vain_draws, _) = (0, cases.push(case)),
                Some(true) => trivial_cases.push(case),
                None => {}
            }
            let is_too_hard = excess > 0.0 || is_trivial.is_none();
            growth = if is_too_hard { GROWTH } else { growth };
            faults =
                if is_too_hard { faults / growth } else { faults * growth }.clamp(1.0, most_faults);
        }
        cases.extend(trivial_cases);
        cases.truncate(count);
        Ok((cases.len() == count).then_some(cases))
    }

    /// A case and, unless the backend gave up, whether its wrong outputs are a smallest diagnosis.
    fn draw(&self, faults: usize, seed: u64) -> Result<(CasePlan, Option<bool>)> {
        let scenario = cosym_logic::inject(self.system, faults, self.observations, Seed(seed))?;
        let wrong = wrong_outputs(self.system, &scenario.observations).len();
        let patience = Some(2.0 * 10_f64.powf(LEVELS[self.level - 1]) / STEPS_PER_SECOND);
        let case =
            Case { observations: scenario.observations, best: 1, probabilities: false, patience };
        let (work, finding) =
            diagnose_counting(self.registry, self.backend, self.system, case, Seed(seed))?;
        let is_trivial = finding.diagnoses.first().map(|best| wrong <= best.len());
        Ok((CasePlan { faults, seed, work }, is_trivial))
    }
}
