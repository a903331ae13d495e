//! Stochastic graph rewriting: rule models, the trait of the systems that simulate them, and
//! experiments of many runs.

mod delay;
mod function;
mod model;
mod pattern;
mod read;
mod rewrite;
mod run;
mod write;

use anyhow::Result;
pub use delay::{Delay, Family};
pub use function::{Function, Table};
pub use model::{
    Aggregate, Census, Connectivity, Gathered, Intervention, Literal, Measure, Model, Named,
    NodeType, Signature, Subgraph, Trigger, find,
};
pub use pattern::{Direction, Pattern, PatternEdge, PatternNode};
pub use rewrite::{Assignment, Condition, Import, Query, Rewrite, Rule, Step};
pub use run::{Ending, Event, Limits, ProbeRecord, Request, Run, Seconds, Wait};

use crate::{Plugin, Seed};

/// The name by which an aggregate's pattern calls the node that it belongs to.
pub const SELF: &str = "self";

/// The name by which a step's `set` reads how often the step has been applied before.
pub const INDEX: &str = "index";

/// The name of the present time, unless the model has a use of its own for it.
pub const TIME: &str = "time";

/// Likewise the name of π.
pub const PI: &str = "pi";

/// Simulates models made of graph rules.
pub trait RuleSystem: Plugin {
    /// Loads a model without running it, and gives what its author should know, such as which
    /// rules will be slow. It fails if this system cannot run the model.
    fn check(&self, _model: &Model) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Makes one run for each seed. A run must depend on its own seed only, and its events must not
    /// depend on what `request` asks to have recorded.
    fn run(&self, model: &Model, request: &Request, seeds: &[Seed]) -> Result<Vec<Run>>;
}
