//! The metrics by which physical networks, such as water mains, are compared.

use cosym_core::Topology;
use cosym_graphs::SimpleGraph;
use cosym_graphs::elimination::min_fill_width;
use petgraph::Undirected;
use rustworkx_core::connectivity::bridges;
use rustworkx_core::planar::is_planar;
use serde_json::Value;

use super::table::metric;
use super::{Definition, Subject};

fn share_of_degrees(subject: &Subject<'_>, counts: fn(&usize) -> bool) -> Value {
    let graph = subject.simple();
    (graph.degrees().filter(counts).count() as f64 / graph.nodes() as f64).into()
}

fn loops(graph: &SimpleGraph) -> usize {
    graph.edges() + graph.components().len() - graph.nodes()
}

fn to_petgraph(graph: &SimpleGraph) -> petgraph::graph::UnGraph<(), ()> {
    let edges = graph.neighbours().pairs().filter(|[a, b]| a < b).collect();
    Topology::new(graph.nodes(), edges).to_petgraph::<Undirected>()
}

/// Ties go to the first name, so that the order of a file's rows does not matter.
fn treewidth(topology: &Topology) -> Option<usize> {
    let mut by_name: Vec<u32> = (0..topology.nodes as u32).collect();
    by_name.sort_by_cached_key(|&node| topology.name(node));
    let mut ranks = vec![0; topology.nodes];
    (0..).zip(by_name).for_each(|(rank, node)| ranks[node as usize] = rank);
    let edges = topology.edges.iter().map(|edge| edge.map(|node| ranks[node as usize]));
    let edges = edges.filter(|[a, b]| a != b);
    min_fill_width(topology.nodes, |graph| edges.for_each(|edge| graph.add_clique(&edge)))
}

pub(super) const NETWORK: &[Definition] = &[
    metric("simple_edges", "edges, with parallel ones merged", |s| s.simple().edges().into()),
    metric("share_degree_1", "share of the nodes that are dead ends", |s| {
        share_of_degrees(s, |&degree| degree == 1)
    }),
    metric("share_degree_le_4", "share of the nodes with at most 4 neighbours", |s| {
        share_of_degrees(s, |&degree| degree <= 4)
    }),
    metric("loops", "independent cycles", |s| loops(s.simple()).into()),
    metric("meshedness", "loops, as a share of the most that a planar graph has", |s| {
        let most = 2.0 * s.simple().nodes() as f64 - 5.0;
        (most > 0.0).then(|| loops(s.simple()) as f64 / most).into()
    }),
    metric("avg_clustering", "the same as clustering", |s| s.simple().clustering().into()),
    metric("mean_shortest_path", "the same as mean_path", |s| s.distances().mean.into()),
    metric("diameter", "greatest distance in the largest component", |s| {
        s.distances().longest.into()
    }),
    metric("bridges", "edges whose loss disconnects something", |s| {
        bridges(&to_petgraph(s.simple())).len().into()
    }),
    metric("planar", "1 if it can be drawn without crossings", |s| {
        u8::from(is_planar(&to_petgraph(s.simple()))).into()
    }),
    metric("minfill_treewidth", "width of a min-fill elimination", |s| {
        treewidth(s.topology()).into()
    }),
];
