//! Making, simulating and measuring discrete systems, which plugins and studies share.

mod activity;
mod assign;
mod bisection;
mod complexity;
mod event_simulator;
mod injection;
mod rent;
mod terminals;
mod waveform;

pub use activity::{dead_gates, reconvergence};
pub use assign::assign;
pub use complexity::complexity;
pub use event_simulator::{Circuit, EventSimulator};
pub use injection::{Scenario, explains, inject, observable, simulate};
pub use rent::{blocks, rent_exponent};
pub use terminals::{Terminals, with_terminals};
pub use waveform::Waveform;
