//! How hard a system is to diagnose exactly.

use std::f64::consts::LOG10_2;

use cosym_core::System;
use cosym_graphs::elimination::{FillGraph, WIDEST, min_fill_order};

/// log10 of the largest clique table in the junction tree of a system's Bayesian network, with one
/// fault per component, wide components not split, and plain min-fill. No table is allocated.
///
/// `None` if a clique has more than [`WIDEST`] wires.
pub fn complexity(system: &System) -> Option<f64> {
    complexity_with_order(system, |_| {})
}

/// As [`complexity`], and tells `visit` of each node as min-fill eliminates it.
pub fn complexity_with_order(system: &System, visit: impl FnMut(u32)) -> Option<f64> {
    let per_wire = (system.library.signal.len() as f64).log10();

    // A mode has no neighbour outside its component's family, so min-fill takes it at no cost,
    // and the graph can leave the modes out.
    let (mut family, mut widest_family, mut widest_fallible) = (Vec::new(), 0, 0);
    let add_families = |moral: &mut FillGraph| {
        for node in 0..system.nodes.len() as u32 {
            system.parents(node).clone_into(&mut family);
            family.sort_unstable();
            family.dedup();
            family.push(node);
            widest_family = widest_family.max(family.len());
            if !system.faults_of(node).is_empty() {
                widest_fallible = widest_fallible.max(family.len());
            }
            if widest_family > WIDEST + 1 {
                return;
            }
            moral.add_clique(&family);
        }
    };
    let width = min_fill_order(system.nodes.len(), add_families, visit);
    let wires = (width.filter(|_| widest_family <= WIDEST + 1)? + 1).min(system.nodes.len());
    let with_mode = (widest_fallible > 0).then_some(widest_fallible as f64 * per_wire + LOG10_2);
    Some(with_mode.unwrap_or(0.0).max(wires as f64 * per_wire))
}
