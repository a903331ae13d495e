//! The JSON that crosses the C interface. Both sides use these types, and `docs/plugins.md`
//! describes them. Their shapes may only grow.

#![expect(missing_docs, reason = "each field is the trait method's argument of that name")]

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bayes::{Abilities, Answer, Details, Query, gaussian};
use crate::diagnosis::{self, Case, Finding};
use crate::function::{ScriptValue, Signature};
use crate::rewriting::{self, Model};
use crate::solver::{Conventions, Experiment, Outcome};
use crate::{BayesNet, Document, DocumentKind, Metric, Plant, PluginInfo, Seed, System, Topology};

/// One part that a plugin provides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    #[serde(flatten)]
    pub info: PluginInfo,
    #[serde(flatten)]
    pub kind: Kind,
}

/// The trait that a part implements, with what the host must know without asking.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Generator,
    Library,
    Backend {
        abilities: Abilities,
    },
    Simulator,
    Format {
        extensions: Vec<String>,
        holds: DocumentKind,
        #[serde(default)]
        drops_node_attributes: bool,
        #[serde(default)]
        holds_plants_of: Vec<String>,
    },
    Solver,
    MetricSet {
        measures: Vec<DocumentKind>,
    },
    FunctionSet {
        functions: Vec<Signature>,
    },
}

/// What `describe` returns: the parts, or why there are none.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Description {
    Parts(Vec<Part>),
    Failure(String),
}

/// The arguments of one method.
pub trait Message: Serialize {
    const KIND: &'static str;
    const METHOD: &'static str;
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! messages {
    ($($kind:literal $method:literal: $name:ident $(<$life:lifetime>)? { $($field:ident: $type:ty),* } -> $reply:ty;)*) => {
        /// The kind and the method of every message.
        pub const ALL: &[(&str, &str)] = &[$(($kind, $method)),*];
        $(
        #[derive(Serialize, Deserialize)]
        pub struct $name $(<$life>)? { $(pub $field: $type),* }

        impl $(<$life>)? Message for $name $(<$life>)? {
            const KIND: &'static str = $kind;
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    )*};
}

messages! {
    "generator" "generate": Generate {} -> Topology;
    "generator" "suitability": Suitability { original: Document } -> u32;
    "generator" "profile": Profile { original: Document } -> Option<Value>;
    "generator" "twin": Twin<'a> { profile: Cow<'a, Value>, scale: f64 } -> Document;

    "library" "library": Library {} -> crate::Library;

    "backend" "infer": Infer<'a> { network: Cow<'a, BayesNet>, queries: Cow<'a, [Query]> } -> Vec<Answer>;
    "backend" "sample": Sample<'a> { network: Cow<'a, BayesNet>, count: usize } -> Vec<u32>;
    "backend" "plan": Plan<'a> { network: Cow<'a, BayesNet> } -> Details;
    "backend" "diagnose": Diagnose<'a> { system: Cow<'a, System>, cases: Cow<'a, [Case]> } -> Vec<Finding>;
    "backend" "problem": Problem<'a> { system: Cow<'a, System>, case: Cow<'a, Case> } -> diagnosis::Problem;
    "backend" "condition": Condition<'a> { network: Cow<'a, gaussian::GaussianNet>, observed: Cow<'a, [(u32, f64)]> } -> gaussian::GaussianPosterior;

    "simulator" "check": Check<'a> { model: Cow<'a, Model> } -> Vec<String>;
    "simulator" "run": Simulate<'a> { model: Cow<'a, Model>, request: Cow<'a, rewriting::Request>, seeds: Cow<'a, [Seed]> } -> Vec<rewriting::Run>;

    "format" "read": Read { file: String } -> Document;
    "format" "write": Write { document: Document } -> ();
    "format" "as_written": AsWritten<'a> { system: Cow<'a, System> } -> System;

    "solver" "solve": Solve<'a> { plant: Cow<'a, Plant>, experiment: Cow<'a, Experiment> } -> Vec<Outcome>;
    "solver" "equip": Equip<'a> { topology: Cow<'a, Topology>, library: Arc<crate::Library>, like: Option<Cow<'a, Plant>> } -> Plant;
    "solver" "conventions": AskConventions<'a> { plant: Cow<'a, Plant> } -> Conventions;

    "metric_set" "list": ListMetrics { document: Document } -> Vec<Metric>;
    "metric_set" "measure": Measure<'a> { document: Document, names: Cow<'a, [String]> } -> Vec<Value>;

    "function_set" "call": CallFunction { function: String, arguments: Vec<ScriptValue> } -> ScriptValue;

    "host" "parts": Parts {} -> Vec<Part>;
    "host" "library": ChosenLibrary { usual: String } -> Arc<crate::Library>;
    "host" "load": Load { path: String } -> ();
    "host" "save": Save { path: String } -> ();
}
