//! How well faults were located.

use anyhow::Result;
use cosym_core::library::HEALTHY_MODE;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::seq::index;
use serde::Serialize;

use super::{Locator, SUSPECTS, Verdict};
use crate::{Recording, Scenario, ShortestPathForest};

/// How one method did on the scenarios that have the main kind of fault. With none, every figure is NaN.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// The share in which its first choice is the very place.
    pub exact: f64,
    /// The share in which one of its first five is.
    pub top_5: f64,
    /// The share in which its first choice is within the distance [`nearby`](crate::Settings::nearby).
    pub nearby: f64,
    /// The mean of that distance.
    pub mean_distance: f64,
    /// That distance in each of the scenarios, in rising order.
    pub distances: Vec<f64>,
}

/// How the methods did.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// How many scenarios have the main kind of fault.
    pub cases: usize,
    /// The Bayesian network, given that there is such a fault.
    pub bayesian: Score,
    /// The place whose simulated signature is nearest to the residuals.
    pub baseline: Score,
    /// The place whose signature points most nearly the same way.
    pub baseline_angle: Score,
    /// A place that is drawn at random.
    pub chance: Score,
    /// The share of all scenarios in which the network named a true kind of fault, or rightly none.
    pub kind_accuracy: f64,
    /// The share of the scenarios with a fault in which it named any.
    pub detected: f64,
    /// The same share of those without one.
    pub false_alarms: f64,
}

impl Score {
    /// From the distances of each scenario's choices to its nearest fault.
    fn new(choices: &[&Vec<f64>], nearby: f64) -> Score {
        let mean = |of: &dyn Fn(&[f64]) -> f64| {
            choices.iter().map(|c| of(c)).sum::<f64>() / choices.len() as f64
        };
        Score {
            exact: mean(&|distances| f64::from(distances[0] == 0.0)),
            top_5: mean(&|distances| f64::from(distances.contains(&0.0))),
            nearby: mean(&|distances| f64::from(distances[0] <= nearby)),
            mean_distance: mean(&|distances| distances[0]),
            distances: choices
                .iter()
                .map(|distances| distances[0])
                .sorted_by(f64::total_cmp)
                .collect(),
        }
    }
}

impl Locator {
    /// Compares verdicts with the truth. Of several faults, the nearest counts.
    pub fn score(
        &self,
        recordings: &[Recording],
        verdicts: &[Option<Verdict>],
        seed: Seed,
    ) -> Result<Scores> {
        let pairs = recordings.iter().zip(verdicts);
        let judged =
            pairs.filter_map(|(r, verdict)| Some((&r.scenario, verdict.as_ref()?))).collect_vec();
        let (rootless, rng) = (self.study.layout.forest(), &mut seed.rng());
        let misses: Vec<_> = (judged.iter())
            .filter_map(|(scenario, verdict)| {
                self.misses(scenario, verdict, &rootless, rng).transpose()
            })
            .try_collect()?;
        let [bayesian, baseline, baseline_angle, chance] = [0, 1, 2, 3].map(|method| {
            Score::new(
                &misses.iter().map(|miss| &miss[method]).collect_vec(),
                self.study.settings.nearby,
            )
        });
        let is_right = |(scenario, verdict): &&(&Scenario, &Verdict)| match &*verdict.fault {
            HEALTHY_MODE => scenario.is_empty(),
            named => scenario.iter().any(|fault| fault.fault == named),
        };
        let [detected, false_alarms] = [false, true].map(|is_healthy| {
            let own = judged.iter().filter(|(scenario, _)| scenario.is_empty() == is_healthy);
            own.clone().filter(|it| it.1.fault != HEALTHY_MODE).count() as f64 / own.count() as f64
        });
        Ok(Scores {
            cases: misses.len(),
            bayesian,
            baseline,
            baseline_angle,
            chance,
            kind_accuracy: judged.iter().filter(is_right).count() as f64 / judged.len() as f64,
            detected,
            false_alarms,
        })
    }

    /// If the scenario has the main kind of fault: for each method, how far from it each of its choices is.
    fn misses(
        &self,
        scenario: &Scenario,
        verdict: &Verdict,
        rootless: &ShortestPathForest<'_>,
        rng: &mut Rng,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let (study, main) = (&self.study, self.signatures.main);
        let kind = &study.defect(self.signatures.kinds[main].defect).name;
        let faults = scenario.iter().filter(|fault| fault.fault == *kind).collect_vec();
        if faults.is_empty() {
            return Ok(None);
        }
        let vertex = |at: &str| study.find(kind, at).map(|(_, target)| study.vertex(target));
        let (mut forest, whole_length) = (rootless.clone(), rootless.total_length());
        faults
            .iter()
            .try_for_each(|fault| vertex(&fault.at).map(|vertex| forest.add_root(vertex)))?;
        let distance = |at: &String| Ok(forest.distances[vertex(at)? as usize].min(whole_length));
        let suspects = verdict.suspects.iter().map(|(name, _)| name.clone()).collect_vec();
        let places = self.signatures.of_kind(main);
        let guesses = index::sample(rng, places.len(), SUSPECTS.min(places.len()));
        let guesses = guesses.iter().map(|guess| self.name(places.start + guess)).collect_vec();
        let methods = [&suspects, &verdict.nearest[0], &verdict.nearest[1], &guesses];
        methods
            .iter()
            .map(|names| names.iter().map(distance).collect())
            .collect::<Result<_>>()
            .map(Some)
    }
}
