//! Keeps the logic of a twin like its original's.
//!
//! A circuit that is wired at random is largely redundant: no test sees its faults, and synthesis
//! removes it. So the twin is simulated on some `patterns`, and each gate gets a `score` for the
//! faults of its pins that they detect. The `search` changes kinds of gates and exchanges wires to
//! raise the sum, and judges each move by a `simulation` of the gates around it. The `departure` from
//! the old wires pays for the moves that gain nothing, and `bags` price what a wire adds to the
//! complexity. Each round ends by joining any `islands` to the outputs. Between rounds,
//! the `measures` of the whole twin steer the `weights`.

mod bags;
mod cousins;
mod departure;
mod duplicates;
mod islands;
mod measures;
mod mix;
mod patterns;
mod rarity;
mod score;
mod search;
mod simulation;
mod test_generation;
mod weights;

pub(crate) use bags::Bags;
pub(crate) use measures::{LogicErrors, LogicMeasures};
pub(crate) use search::{LogicSearch, Round};
pub(crate) use weights::Weights;
