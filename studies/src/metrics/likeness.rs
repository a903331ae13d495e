//! How alike two models are.

use cosym_core::System;
use cosym_core::system::Node;
use cosym_graphs::SimpleGraph;
use itertools::Itertools;

/// The Kolmogorov-Smirnov distance between the degrees of two graphs.
pub fn degree_distance(a: &SimpleGraph, b: &SimpleGraph) -> f64 {
    let counts = a.degree_counts().into_iter().zip_longest(b.degree_counts());
    let gaps = counts.map(|pair| pair.or(0, 0)).scan((0, 0), |(in_a, in_b), counts| {
        (*in_a, *in_b) = (*in_a + counts.0, *in_b + counts.1);
        Some((*in_a as f64 / a.nodes() as f64 - *in_b as f64 / b.nodes() as f64).abs())
    });
    gaps.fold(0.0, f64::max)
}

/// The share of a twin's wires that the original has too. Nodes correspond by their positions,
/// inputs counted first, whatever they are called. `None` if the sizes differ.
pub fn shared_wires(original: &System, twin: &System) -> Option<f64> {
    let wires = |system: &System| {
        let order =
            (0..system.nodes.len()).sorted_by_key(|&node| system.nodes[node] != Node::Input);
        let mut positions = vec![0; system.nodes.len()];
        order.enumerate().for_each(|(position, node)| positions[node] = position);
        system
            .fan_in
            .pairs()
            .map(|wire| wire.map(|node| positions[node as usize]))
            .sorted()
            .collect_vec()
    };
    (original.nodes.len() == twin.nodes.len()).then(|| {
        let (old, new) = (wires(original), wires(twin));
        new.iter().filter(|wire| old.binary_search(wire).is_ok()).count() as f64 / new.len() as f64
    })
}
