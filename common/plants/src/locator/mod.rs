//! Locates a fault through a Bayesian network.
//!
//! The network has the variables `fault` (its kind, or none), `place` and `size`, and below the last
//! two `readings`. Those are real numbers, so they enter as likelihood evidence: the variable is
//! `seen` with a probability proportional to their density.

mod episode;
mod likelihood;
mod score;
mod signatures;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::bayes::{Query, Variable};
use cosym_core::library::HEALTHY_MODE;
use cosym_core::{BayesNet, Names, Options, Registry, Seed, tasks};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use score::{Score, Scores};

use crate::ShortestPathForest;
use crate::study::{Recording, Residuals, Study};
use episode::Background;
use likelihood::Likelihood;
use signatures::{FaultDictionary, SIZES, Signatures};

const VARIABLES: [&str; 4] = ["fault", "place", "size", "readings"];

/// The numbers of the variables.
const FAULT: u32 = 0;
const PLACE: u32 = 1;
const SIZE: u32 = 2;
const READINGS: u32 = 3;

/// The prior odds of no fault are at least even, and high enough that of so many noisy runs without
/// one, only so many raise an alarm. Where noise alone can trip a switch, that takes enormous odds.
const QUIET_RUNS: u64 = 60;
const FALSE_ALARMS: usize = 2;
const HIGHEST_ODDS: f64 = 1e200;

/// How many places a verdict lists.
const SUSPECTS: usize = 5;

/// The first suspect is the one of so many that has the most probability near it: within so many edges
/// of mean length, and with extra weight on its own.
const SHORTLIST: usize = 16;
const NEIGHBOURHOOD: f64 = 8.0;
const OWN_WEIGHT: f64 = 3.0;

/// What has been learnt about a study's faults, from runs of its own.
#[derive(Serialize, Deserialize)]
pub struct Locator {
    /// The study whose faults it locates.
    pub study: Arc<Study>,
    signatures: Signatures,
    likelihood: Likelihood,
    background: Background,
    /// The signatures of [`Residuals::typical`], for the baselines.
    typical: FaultDictionary,
    /// The variables `fault`, `place` and `size`. The first place is nowhere.
    causes: [Variable; 3],
    /// How many runs it was built from.
    pub runs: usize,
}

/// The diagnosis of one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// The most probable kind of fault, or `ok`.
    pub fault: String,
    /// The probability of that.
    pub probability: f64,
    /// Where a fault of that kind most probably is.
    pub at: Option<String>,
    /// Were it of the main kind: where to look first, and the most probable other places, each with its probability.
    pub suspects: Vec<(String, f64)>,
    /// The places of that kind whose signatures are nearest, by distance and by angle.
    pub nearest: [Vec<String>; 2],
    /// The backend that did the inference.
    pub backend: String,
}

impl Locator {
    /// Simulates the signatures of the main kind of fault, which is the likeliest, in at most
    /// `candidates` places, and of the others in fewer. Learns how far noisy runs stray from them.
    pub fn train(
        study: Arc<Study>,
        registry: &Registry,
        candidates: Option<usize>,
        seed: Seed,
    ) -> Result<Locator> {
        ensure!(candidates != Some(0), "a locator needs at least one candidate");
        let signatures = Signatures::simulate(&study, registry, candidates, seed.child(0))?;
        let likelihood = Likelihood::learn(&study, registry, &signatures, seed.child(1))?;
        let cases = (0..QUIET_RUNS).map(|run| (Vec::new(), Some(seed.child(2).child(run))));
        let outcomes = study.observe(registry, &cases.collect_vec())?;
        let quiet = outcomes
            .iter()
            .filter(|run| run.failure.is_none())
            .map(|run| &run.values[..])
            .collect_vec();
        let odds = healthy_odds(&study, &signatures, &likelihood, &quiet);
        Ok(Locator {
            background: Background::learn(&study, &quiet),
            typical: FaultDictionary::new(
                &signatures,
                signatures.matrix(|residuals| &residuals.typical),
            ),
            causes: causes(&study, &signatures, odds),
            runs: signatures.runs + likelihood.runs + QUIET_RUNS as usize,
            study,
            signatures,
            likelihood,
        })
    }

    /// How many places were simulated for the likeliest kind of fault.
    pub fn places(&self) -> usize {
        self.signatures.of_kind(self.signatures.main).len()
    }

    /// Diagnoses each recording that has readings, with the backend called `backend` or an exact one.
    pub fn locate(
        &self,
        registry: &Registry,
        recordings: &[Recording],
        (backend, options): (Option<&str>, &Options),
        seed: Seed,
    ) -> Result<Vec<Option<Verdict>>> {
        let forest = self.study.layout.forest();
        let (evidence, targets) = (vec![[READINGS, 0]], vec![FAULT, PLACE]);
        let query = [Query { evidence, targets, ..Query::default() }];
        tasks::map("locating faults", recordings.len(), |number| {
            let (outcome, seed) = (&recordings[number].outcome, seed.child(number as u64));
            if outcome.failure.is_some() {
                return Ok(None);
            }
            let residuals = self.residuals(&outcome.values)?;
            let network = self.network_given(&residuals)?;
            let (backend, answers) =
                registry.backends.infer(backend, &network, &query, options, seed)?;
            let [kinds, places] = [0, 1].map(|target| &answers[0].marginals[target].probabilities);
            let mode = kinds.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
            let likeliest = |kind| Some(self.name(*self.best(kind, 1, &places[1..]).first()?));
            Ok(Some(Verdict {
                fault: self.causes[FAULT as usize].states[mode as u32].to_owned(),
                probability: kinds[mode],
                at: mode.checked_sub(1).and_then(likeliest),
                suspects: self.suspects(&places[1..], &forest),
                nearest: self.nearest(&residuals),
                backend: backend.to_owned(),
            }))
        })
    }

    /// The Bayesian network before anything is read: `fault`, `place` and `size`.
    pub fn prior_network(&self) -> Result<BayesNet> {
        let names = Names::from_iter(&VARIABLES[..self.causes.len()]);
        BayesNet::new("faults", names, self.causes.to_vec())
    }

    /// The Bayesian network of one recording. The evidence is that its `readings` are `seen`.
    pub fn network(&self, recording: &Recording) -> Result<BayesNet> {
        if let Some(cause) = &recording.outcome.failure {
            bail!("this scenario has no readings: {cause}");
        }
        self.network_given(&self.residuals(&recording.outcome.values)?)
    }

    fn residuals(&self, readings: &[f64]) -> Result<Residuals> {
        let fits = readings.len() == self.study.healthy.values.len();
        ensure!(fits, "these readings are of another study");
        let whole = self.study.residuals(readings);
        let Some(episode) = self.background.past_episode(&self.study, readings) else {
            return Ok(whole);
        };
        // A lasting fault also makes a short episode, if it shifts the time at which a pump switches.
        let during = self.study.residuals_during(readings, episode);
        let evidence = |residuals: &Residuals| {
            let (healthy, faulty) = self.likelihood.of(residuals);
            faulty.into_iter().fold(f64::MIN, f64::max) - healthy
        };
        Ok(if evidence(&during) > evidence(&whole) { during } else { whole })
    }

    fn network_given(&self, residuals: &Residuals) -> Result<BayesNet> {
        let (healthy, faulty) = self.likelihood.of(residuals);
        let greatest = faulty.iter().copied().fold(healthy, f64::max);
        let densities =
            [healthy; SIZES].into_iter().chain(faulty).map(|log| (log - greatest).exp());
        let readings = Variable {
            states: Arc::new(Names::from_iter(["seen", "other"])),
            parents: vec![PLACE, SIZE],
            table: densities.flat_map(|density| [density, 1.0 - density]).collect(),
        };
        let names = Names::from_iter(VARIABLES);
        BayesNet::new("faults", names, self.causes.iter().cloned().chain([readings]).collect())
    }

    fn name(&self, candidate: usize) -> String {
        self.study.name(self.signatures.candidates[candidate].target)
    }

    /// The candidates of a kind that have the highest of all candidates' `merits`, the best first.
    fn best(&self, kind: usize, count: usize, merits: &[f64]) -> Vec<usize> {
        let own = self.signatures.of_kind(kind);
        own.k_largest_by(count, |&a, &b| merits[a].total_cmp(&merits[b])).collect()
    }

    /// Neighbouring places are often about equally probable, and then the one in their middle is a
    /// better first guess than the most probable.
    fn suspects(&self, places: &[f64], forest: &ShortestPathForest<'_>) -> Vec<(String, f64)> {
        let (own, study) = (self.signatures.of_kind(self.signatures.main), &self.study);
        let vertex = |candidate: usize| study.vertex(self.signatures.candidates[candidate].target);
        let radius =
            NEIGHBOURHOOD * forest.total_length() / study.plant.topology.edges.len() as f64;
        let merit = |&candidate: &usize| {
            let near = forest.around(vertex(candidate), radius);
            let support = |other| Some(places[other] * (1.0 - near.get(&vertex(other))? / radius));
            (
                candidate,
                OWN_WEIGHT * places[candidate] + own.clone().filter_map(support).sum::<f64>(),
            )
        };
        let shortlist = self.best(self.signatures.main, SHORTLIST, places);
        let central = shortlist.iter().map(merit).max_by(|a, b| a.1.total_cmp(&b.1));
        let total = places[own.clone()].iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let listed =
            central.map(|best| best.0).into_iter().chain(shortlist).unique().take(SUSPECTS);
        listed.map(|candidate| (self.name(candidate), places[candidate] / total)).collect()
    }

    fn nearest(&self, residuals: &Residuals) -> [Vec<String>; 2] {
        let compared = self.typical.compare(&residuals.typical);
        let likenesses: [fn(&[f64; 2]) -> f64; 2] = [
            |[product, square]| 2.0 * product - square,
            |[product, square]| product / square.sqrt(),
        ];
        likenesses.map(|likeness| {
            let at_best_size =
                |sizes: &[[f64; 2]]| sizes.iter().map(likeness).fold(f64::MIN, f64::max);
            let merits = compared.chunks(SIZES).map(at_best_size).collect_vec();
            self.best(self.signatures.main, SUSPECTS, &merits)
                .into_iter()
                .map(|i| self.name(i))
                .collect()
        })
    }
}

/// The prior odds of no fault, against any. `quiet` has the values of noisy runs without one.
fn healthy_odds(
    study: &Study,
    signatures: &Signatures,
    likelihood: &Likelihood,
    quiet: &[&[f64]],
) -> f64 {
    let alarm = |values: &[f64]| {
        let (healthy, faulty) = likelihood.of(&study.residuals(values));
        let of_kind = |kind: usize| {
            let own = signatures.of_kind(kind);
            let logs = &faulty[own.start * SIZES..own.end * SIZES];
            let ratios = logs.iter().map(|log| (log - healthy).exp());
            signatures.share(kind) * ratios.sum::<f64>() / logs.len().max(1) as f64
        };
        (0..signatures.kinds.len()).map(of_kind).fold(0.0, f64::max)
    };
    let alarms = quiet.iter().map(|values| alarm(values));
    let borderline = alarms.k_largest_by(FALSE_ALARMS + 1, f64::total_cmp).last();
    borderline.unwrap_or(0.0).clamp(1.0, HIGHEST_ODDS)
}

fn causes(study: &Study, signatures: &Signatures, healthy_odds: f64) -> [Variable; 3] {
    let Signatures { kinds, candidates, .. } = signatures;
    let mut place_names = Names::from_iter(["nowhere"]);
    for kind in 0..kinds.len() {
        let fault = &study.defect(kinds[kind].defect).name;
        for candidate in &candidates[signatures.of_kind(kind)] {
            place_names.add_unique(&format!("{fault}_{}", study.name(candidate.target)));
        }
    }
    let names = kinds.iter().map(|kind| &*study.defect(kind.defect).name);
    let odds =
        [healthy_odds].into_iter().chain((0..kinds.len()).map(|kind| signatures.share(kind)));
    let places = (0..kinds.len()).map(|kind| signatures.of_kind(kind));
    let places = places.map(|own| if own.is_empty() { 0..1 } else { own.start + 1..own.end + 1 });
    let spread_over = |own: std::ops::Range<usize>| {
        (0..=candidates.len()).map(move |place| f64::from(own.contains(&place)) / own.len() as f64)
    };
    [
        Variable {
            states: Arc::new([HEALTHY_MODE].into_iter().chain(names).collect()),
            parents: Vec::new(),
            table: odds.map(|odds| odds / (healthy_odds + 1.0)).collect(),
        },
        Variable {
            states: Arc::new(place_names),
            parents: vec![FAULT],
            table: std::iter::once(0..1).chain(places).flat_map(spread_over).collect(),
        },
        Variable {
            states: Arc::new((0..SIZES).map(|size| size.to_string()).collect()),
            parents: Vec::new(),
            table: [1.0 / SIZES as f64; SIZES].into(),
        },
    ]
}
