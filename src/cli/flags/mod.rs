//! The flags of commands: those that all have, and those that a script declares.

mod common;
mod interface;
mod reading;
mod slurm;

pub use common::{Common, plugins_in, split_command};
pub use interface::{Interface, Parsed, command_of};
pub use reading::Reading;
