//! Making, simulating and measuring discrete systems, which plugins and studies share.

mod activity;
mod assign;
mod bisection;
mod complexity;
mod injection;
mod rent;
mod terminals;
mod waves;

pub use activity::{dead_gates, reconvergence};
pub use assign::assign;
pub use complexity::complexity;
pub use injection::{Scenario, explains, inject, observable, simulate};
pub use rent::{blocks, rent_exponent};
pub use terminals::{Terminals, with_terminals};
pub use waves::Wave;
