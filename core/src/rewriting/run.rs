//! What is asked of a run, and what it gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Model;
use crate::Topology;

/// How long to run, from what, and what to record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The time at which a run ends at the latest.
    pub until: f64,
    /// The number of events after which it ends at the latest.
    pub events: Option<u64>,
    /// The graph that the model's `import` step takes in. Without such a step it replaces `start`.
    pub start: Option<Arc<Topology>>,
    /// The rising times at which the observables are recorded.
    pub samples: Vec<f64>,
    /// The rising times at which the graph is recorded.
    pub snapshots: Vec<f64>,
    /// How many events are recorded, from the first.
    pub trace: usize,
    /// A model over some of the same types, whose rules never fire but whose matches are followed.
    /// Each stands for the rule of the same name, with the same names for its nodes and edges.
    pub probes: Option<Arc<Model>>,
    /// The rising times at which the values of each probe's `let` are recorded at its matches.
    pub surveys: Vec<f64>,
    /// Whether to show the progress of simulated time.
    pub progress: bool,
    /// When a run is given up.
    pub limits: Limits,
    /// Whether many events may be taken in one step where numbers are large, which is approximate.
    pub leap: bool,
}

impl Request {
    /// Runs until `time`, and records only the end.
    pub fn until(time: f64) -> Request {
        Request { until: time, ..Request::default() }
    }
}

/// When a run is given up as an error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// The most nodes and edges, together.
    pub size: u64,
    /// The most matches of one pattern that are held one by one.
    pub matches: u64,
    /// The most events at one instant, beyond ten for each node, edge and clock that it began with.
    pub instant: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { size: 50_000_000, matches: 20_000_000, instant: 1_000_000 }
    }
}

/// What one run gave. Lists of rules and observables are in the model's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// Why it ended.
    pub ending: Ending,
    /// When it ended.
    pub time: f64,
    /// How often each rule fired.
    pub firings: Vec<u64>,
    /// The observables at the end. One that is no finite number, such as 0 / 0, has no value.
    pub observables: Vec<Option<f64>>,
    /// The observables at each sample time. After the end they keep their last values.
    pub series: Vec<Vec<Option<f64>>>,
    /// The graph at each snapshot time. Nodes and edges have the column `type`.
    pub snapshots: Vec<Arc<Topology>>,
    /// The first events.
    pub trace: Vec<Event>,
    /// What happened to the matches of each rule of [`Request::probes`].
    pub probes: Vec<ProbeRecord>,
    /// Which parts of the model made it slow, in sentences.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The method that made most of its events, in a word, if the simulator has several.
    pub method: Option<String>,
    /// What it cost. This alone differs between runs with one seed.
    pub seconds: Seconds,
}

/// Why a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It reached [`Request::until`].
    #[default]
    Time,
    /// It reached [`Request::events`].
    Events,
    /// Nothing could happen any more.
    Deadlock,
    /// The `stop` condition of this name came true.
    Stop(String),
    /// An invariant was broken.
    Broken {
        /// The invariant's name.
        invariant: String,
        /// The event that broke it, in words.
        event: String,
    },
}

impl Ending {
    /// The reason, in a word.
    pub fn reason(&self) -> &str {
        match self {
            Ending::Time => "time",
            Ending::Events => "events",
            Ending::Deadlock => "deadlock",
            Ending::Stop(name) | Ending::Broken { invariant: name, .. } => name,
        }
    }
}

/// The firing of a rule, or an intervention.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When it happened.
    pub time: f64,
    /// The name of the rule or intervention.
    pub rule: String,
    /// The nodes of the match, in the order of `when`, by the names that snapshots give them.
    pub nodes: Vec<String>,
}

/// What happened to the matches of a rule that was only followed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProbeRecord {
    /// How many matches the firings of each rule made.
    pub enabled: Vec<u64>,
    /// How many matches the firings of each rule ended.
    pub disabled: Vec<u64>,
    /// The integral over time of the matches' rates; of their number, if the delay has no rate.
    pub exposure: f64,
    /// How long the first matches waited.
    pub waits: Vec<Wait>,
    /// For some matches at each survey: how many matches it stands for, then the values of `let`.
    #[serde(default)]
    pub surveyed: Vec<f64>,
    /// With surveys: the values of `let` just before each firing.
    #[serde(default)]
    pub at_firings: Vec<f64>,
}

/// How long a match waited.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// From its appearance, or its last firing.
    pub duration: f64,
    /// Whether it then fired. If not, it was disabled or the run ended.
    pub fired: bool,
}

/// Time on the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    /// For compiling, and building the start state.
    pub setup: f64,
    /// For the rest.
    pub solve: f64,
}
