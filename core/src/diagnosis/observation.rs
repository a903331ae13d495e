//! Values seen on a system's wires.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::System;
use crate::library::Signal;

/// The values seen on some wires at one moment, as `(node, value)`, in the order of the nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation(pub Vec<(u32, Signal)>);

impl Observation {
    /// Checks that its wires and values exist, and that each wire is seen once.
    pub fn validate(&self, system: &System) -> Result<()> {
        let exists = |&(node, value): &(u32, Signal)| {
            (node as usize) < system.nodes.len() && usize::from(value) < system.library.signal.len()
        };
        ensure!(
            self.0.iter().all(exists),
            "an observation has a wire or value that does not exist"
        );
        ensure!(self.0.is_sorted(), "an observation must be in the order of the nodes");
        match self.0.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
            Some(((node, _), _)) => bail!("wire `{}` is given two values", &system.names[*node]),
            None => Ok(()),
        }
    }
}
