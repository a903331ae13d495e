//! What a projection takes for granted because the rules keep it so, though a given graph may not.

use anyhow::{Result, bail};
use cosym_core::Topology;
use cosym_core::rewriting::Direction;
use itertools::Itertools;

use super::counts::Hook;

/// Each node of a type has from `least` to one edges on these hooks together.
#[derive(Clone, Debug, PartialEq)]
pub struct Premise {
    pub node_type: String,
    pub hooks: Vec<Hook>,
    pub least: usize,
}

impl Premise {
    /// Checks a snapshot.
    pub fn check(&self, graph: &Topology) -> Result<()> {
        let (types, kinds) = (&graph.node_attributes["type"], &graph.edge_attributes["type"]);
        let mut degrees = vec![0; graph.nodes];
        for ((edge, ends), side) in graph.edges.iter().enumerate().cartesian_product([0, 1]) {
            let is_on = |hook: &Hook| {
                hook.direction != [Direction::Left, Direction::Right][side]
                    && hook.kind == kinds.text(edge)
                    && hook.far == types.text(ends[1 - side] as usize)
            };
            degrees[ends[side] as usize] += usize::from(self.hooks.iter().any(is_on));
        }
        let Premise { node_type, hooks, least } = self;
        let is_odd = |&(node, degree): &(usize, usize)| {
            !(*least..=1).contains(&degree) && types.text(node) == *node_type
        };
        if let Some((_, degree)) = degrees.into_iter().enumerate().find(is_odd) {
            bail!(
                "a `{node_type}` of the start graph has {degree} edges of the kind {}, but its count \
                 can be kept up to date only if each has {} one; do not hide `{node_type}`",
                hooks.iter().map(|hook| format!("`{}`", hook.kind)).unique().join(" or "),
                if *least == 0 { "at most" } else { "exactly" }
            );
        }
        Ok(())
    }
}
