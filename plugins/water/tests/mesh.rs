//! What the mesh generator promises.

use cosym_core::{Options, Registry, Seed, Topology};
use cosym_graphs::{SimpleGraph, layout};

fn mesh(options: &Options, seed: u64) -> anyhow::Result<Topology> {
    let mut registry = Registry::default();
    cosym_water::register(&mut registry)?;
    registry.generators.get("mesh")?.generate(options, Seed(seed))
}

fn cross(points: &[[f64; 2]], first: [u32; 2], second: [u32; 2]) -> bool {
    let separates = |line: [u32; 2], ends: [u32; 2]| {
        let [[a, b], [c, d]] = [line, ends].map(|edge| edge.map(|node| points[node as usize]));
        let side = |p: [f64; 2]| (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
        side(c) * side(d) < 0.0
    };
    separates(first, second) && separates(second, first)
}

#[test]
fn a_mesh_is_connected_without_crossings_and_has_the_degrees_asked_for() {
    for seed in 0..40 {
        let (nodes, dead_ends) = (3 + seed * seed / 4, [0.08, 0.2, 0.27][seed as usize % 3]);
        let degree = if nodes < 10 { 1.0 } else { 2.3 };
        let options = Options::default().with("nodes", nodes).with("degree", degree);
        let topology = mesh(&options.with("dead_ends", dead_ends), seed).unwrap();
        let (points, edges) = (layout::stored(&topology).unwrap(), &topology.edges);
        let graph = SimpleGraph::new(topology.nodes, edges.iter().copied());
        assert_eq!(graph.components().len(), 1, "seed {seed}");
        assert_eq!(
            graph.edges(),
            ((degree * nodes as f64 / 2.0).round() as u64).max(nodes - 1) as usize
        );
        assert!(graph.degrees().all(|degree| degree <= 4), "seed {seed}");
        assert!(edges.iter().all(|&a| edges.iter().all(|&b| !cross(&points, a, b))), "seed {seed}");
        let found = graph.degree_counts()[1] as f64 / nodes as f64;
        assert!(nodes < 100 || (found - dead_ends).abs() < 0.01, "seed {seed}: {found}");
    }
}

#[test]
fn a_degree_that_no_planar_graph_has_is_refused() {
    let error = mesh(&Options::default().with("nodes", 4).with("degree", 4), 1).unwrap_err();
    assert!(format!("{error:#}").contains("`degree` of at most"), "{error:#}");
}
