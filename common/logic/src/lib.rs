//! Making, simulating and measuring discrete systems, which plugins and studies share.

mod activity;
mod aig;
mod assign;
mod bisection;
mod bits;
mod boolean_circuit;
mod complexity;
mod decision_diagram;
pub mod diagnosis;
mod event_simulator;
mod fault_simulator;
mod gate_function;
mod injection;
mod rent;
mod terminals;
mod waveform;

pub use activity::{dead_gates, reconvergence};
pub use aig::AigSize;
pub use assign::assign;
pub use bits::{Bits, vectorised};
pub use boolean_circuit::{BooleanCircuit, RunsFromReset};
pub use complexity::{complexity, complexity_with_order};
pub use decision_diagram::DecisionDiagram;
pub use event_simulator::{Circuit, EventSimulator};
pub use fault_simulator::Testability;
pub use gate_function::GateFunction;
pub use injection::{Scenario, explains, inject, observable, simulate};
pub use rent::{blocks, rent_exponent};
pub use terminals::{Terminals, with_terminals};
pub use waveform::Waveform;
