//! The two parameters that all the generators share.

use anyhow::{Result, ensure};
use cosym_core::memory::{Claim, Footprint};
use cosym_core::{Options, Parameter, PluginInfo, Rng, limits};
use rand::RngExt;

/// A number of nodes, and a mean degree that a simple graph on them can have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub nodes: usize,
    pub degree: f64,
}

impl Size {
    /// Adds `nodes` and `degree` to a generator's parameters.
    pub fn declare(info: PluginInfo, least_degree: f64) -> PluginInfo {
        let nodes = Parameter::integer("nodes", "number of nodes").default(100);
        let degree = Parameter::number("degree", "mean degree, not necessarily whole").default(4);
        info.with(nodes.min(3)).with(degree.min(least_degree))
    }

    /// The size that `options` ask for, and the memory that a generator of this `footprint` needs.
    pub fn read(options: &Options, footprint: Footprint) -> Result<(Size, Claim)> {
        let Size { nodes, degree } =
            Size { nodes: options.get("nodes")?, degree: options.get("degree")? };
        let most = nodes.saturating_sub(1);
        ensure!(
            degree <= most as f64,
            "`degree` can be at most {most} with {nodes} nodes, not {degree}"
        );
        let edges = (nodes as f64 * degree / 2.0) as usize;
        limits::GRAPH_SIZE.check(nodes, "nodes")?;
        limits::GRAPH_SIZE.check(edges, "edges")?;
        Ok((Size { nodes, degree }, footprint.claim("a graph", nodes, edges)?))
    }

    /// `nodes * degree / 2`, rounded up or down at random so that its mean is exact.
    pub fn edges(self, rng: &mut Rng) -> usize {
        let exact = self.nodes as f64 * self.degree / 2.0;
        exact as usize + usize::from(rng.random_bool(exact.fract()))
    }
}

/// Shares out `total` among `takers`, one after another and as evenly as whole numbers allow.
/// Every taker is as likely as any other to get one of the remainder.
pub(crate) struct Shares {
    pub total: usize,
    pub takers: usize,
}

impl Shares {
    /// The next taker's share, of at most `most`. What it cannot take is left for the others.
    #[inline]
    pub fn next(&mut self, most: usize, rng: &mut Rng) -> usize {
        let (total, takers) = (self.total as u32, self.takers as u32);
        let remainder = total % takers;
        let gets_one_more = remainder > 0 && rng.random_range(0..takers) < remainder;
        let share = most.min((total / takers) as usize + usize::from(gets_one_more));
        self.total -= share;
        self.takers -= 1;
        share
    }
}
