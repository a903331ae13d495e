//! Diagnosis: which components of a system explain what was observed.

mod by_inference;
mod choose;
mod observation;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use by_inference::by_inference;
pub use observation::Observation;

use crate::System;
use crate::bayes::WEAK_FAULT_MODE;
use crate::system::FaultModel;

/// One faulty system, to be diagnosed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// One or more observations of it, made while it had the same faults.
    pub observations: Vec<Observation>,
    /// How many diagnoses are wanted. None of them will contain a better one.
    pub best: usize,
    /// Whether each component's probability of being faulty is wanted, if it can be had.
    pub probabilities: bool,
    /// If set, another backend is waiting its turn. After work that takes about this many seconds,
    /// counted and not timed, a backend should give up: answer with a default [`Finding`], or
    /// refuse the case as too wide.
    #[serde(default)]
    pub patience: Option<f64>,
}

impl From<Observation> for Case {
    /// Asks for the best diagnosis alone.
    fn from(observation: Observation) -> Case {
        Case { observations: vec![observation], best: 1, probabilities: false, patience: None }
    }
}

/// A faulty component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Failure {
    /// The component's node.
    pub node: u32,
    /// An index into [`crate::Library::faults`]; none in the weak fault model.
    pub fault: Option<u16>,
}

/// Faulty components, in the order of their nodes. All the others work.
pub type Diagnosis = Vec<Failure>;

/// What a backend found for a [`Case`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The best first: the smallest in the weak fault model, otherwise the most probable. It is
    /// empty only if time ran out before any was found.
    pub diagnoses: Vec<Diagnosis>,
    /// Whether these are proven to be the best. They are not if time ran out, or from sampling.
    pub optimal: bool,
    /// If time ran out: no diagnosis has fewer faults than this.
    #[serde(default)]
    pub lower_bound: Option<usize>,
    /// For each node, the posterior probability that it is faulty.
    #[serde(default)]
    pub probabilities: Option<Vec<f64>>,
    /// The steps that it took, in the backend's own unit, if it counts them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<u64>,
}

/// A case, written for other programs to solve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// The extension of its format.
    pub extension: String,
    /// The contents of the file.
    pub text: String,
}

impl Failure {
    /// The ways in which `node` can fail under the system's fault model.
    pub fn all(system: &System, node: u32) -> impl Iterator<Item = Failure> + Clone {
        let faults = system.faults_of(node).iter().copied().map(Some).chain([None]);
        faults.map(move |fault| Failure { node, fault }).filter(|it| it.is_possible(system))
    }

    /// The name of its mode.
    pub fn mode(self, system: &System) -> &str {
        self.fault.map_or(WEAK_FAULT_MODE, |fault| &system.library.faults[usize::from(fault)].name)
    }

    /// Whether the system's fault model has this failure.
    fn is_possible(self, system: &System) -> bool {
        (self.node as usize) < system.nodes.len()
            && fault_count(system, self.node) > 0
            && match (self.fault, &system.faults) {
                (fault, FaultModel::Weak) => fault.is_none(),
                (fault, _) => fault.is_some_and(|f| system.faults_of(self.node).contains(&f)),
            }
    }
}

/// In how many ways `node` can fail.
pub fn fault_count(system: &System, node: u32) -> usize {
    match system.faults {
        FaultModel::Weak if system.is_auxiliary(node) => 0,
        FaultModel::Weak => system.component(node).is_some().into(),
        _ => system.faults_of(node).len(),
    }
}

/// log10 of the prior probability that just these components have just these faults.
pub fn log10_prior(system: &System, diagnosis: &[Failure]) -> f64 {
    let healthy = system.library.healthy;
    let fallible = system.components().filter(|&node| fault_count(system, node) > 0).count();
    let share = |failure: &Failure| (1.0 - healthy) / fault_count(system, failure.node) as f64;
    (fallible - diagnosis.len()) as f64 * healthy.log10()
        + diagnosis.iter().map(|failure| share(failure).log10()).sum::<f64>()
}

impl Case {
    fn validate(&self, system: &System) -> Result<()> {
        ensure!(!self.observations.is_empty(), "a diagnosis needs an observation");
        ensure!(self.best > 0, "ask for at least one diagnosis");
        self.observations.iter().try_for_each(|observation| observation.validate(system))
    }
}

impl Finding {
    fn has_given_up(&self) -> bool {
        self.diagnoses.is_empty() && self.lower_bound.is_none()
    }

    fn is_sound(&self, system: &System) -> bool {
        let is_sound = |diagnosis: &Diagnosis| {
            diagnosis.iter().all(|failure| failure.is_possible(system))
                && diagnosis.is_sorted_by(|a, b| a.node < b.node)
        };
        let covers = |ps: &Vec<f64>| ps.len() == system.nodes.len() && ps.iter().all(|p| *p >= 0.0);
        self.diagnoses.iter().all(is_sound) && self.probabilities.as_ref().is_none_or(covers)
    }
}
