//! Chooses the nodes that keep their levels, and with them the circuit's depth.
//!
//! Any other node may come to be fed from further below, which lowers it and what it feeds. That frees
//! many wires, and a node's level no longer tells which node of the original it stands for.

use cosym_core::System;

/// One node in so many is drawn. A twin's nodes are in a random order.
const NODES_PER_ANCHOR: usize = 8;

/// Whether each node is an anchor: a deepest one, those that are drawn, and a longest path to each.
pub(crate) fn anchors(system: &System, levels: &[u32], by_level: &[u32]) -> Vec<bool> {
    let is_drawn = |(node, &level): (usize, &u32)| level == 0 || node % NODES_PER_ANCHOR == 0;
    let mut is_anchor: Vec<bool> = levels.iter().enumerate().map(is_drawn).collect();
    if let Some(&deepest) = by_level.last() {
        is_anchor[deepest as usize] = true;
    }
    for &node in by_level.iter().rev() {
        let inputs = system.parents(node).iter().map(|&input| input as usize);
        let below = inputs.filter(|&input| levels[input] + 1 == levels[node as usize]);
        if let Some(support) = below.max_by_key(|&input| is_anchor[input]) {
            is_anchor[support] |= is_anchor[node as usize];
        }
    }
    is_anchor
}
