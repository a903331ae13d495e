//! Every metric: its name, its meaning, and how it is worked out.

use cosym_cells::{Mapped, Timer};
use cosym_core::system::Node;
use cosym_core::{CompressedRows, Seed};
use cosym_graphs::directed::signed_edges;
use cosym_logic::{complexity, reconvergence, rent_exponent};
use serde_json::Value;

use super::{Definition, Subject};

pub(super) const fn metric(
    name: &'static str,
    about: &'static str,
    measure: fn(&Subject<'_>) -> Value,
) -> Definition {
    Definition { metric: cosym_core::Metric::new(name, about), measure }
}

fn longest(lists: &CompressedRows) -> Value {
    lists.iter().map(<[u32]>::len).max().unwrap_or(0).into()
}

pub(super) const NETLIST: &[Definition] = &[
    metric("inputs", "system inputs", |s| s.mapped().map(Mapped::inputs).into()),
    metric("outputs", "outputs; a repeated one counts each time", |s| {
        s.mapped().map(|mapped| mapped.logic_outputs().len()).into()
    }),
    metric("gates", "components other than flip-flops", |s| s.mapped().map(Mapped::gates).into()),
    metric("flip_flops", "flip-flops", |s| s.system().nodes_of(Node::FlipFlop).count().into()),
    metric("wires", "inputs of all gates and flip-flops", |s| s.fan_in().items().len().into()),
    metric("max_fan_in", "most wires into one node", |s| longest(s.fan_in())),
    metric("max_fan_out", "most wires out of one node", |s| longest(&s.fan_in().reversed())),
    metric("depth", "most gates on a path that crosses no flip-flop", |s| {
        s.mapped().map(Mapped::depth).into()
    }),
];

pub(super) const CELLS: &[Definition] = &[
    metric("black_boxes", "instances of cells without a usable function", |s| {
        s.mapped().map(|mapped| mapped.black_boxes().count()).into()
    }),
    metric("area", "sum of the areas of the cells, in their library's unit", |s| {
        s.mapped().and_then(Mapped::area).into()
    }),
    metric(
        "critical_path",
        "longest delay by the library's tables, in its unit, without wires",
        |s| s.mapped().and_then(|mapped| Some(Timer::new(mapped)?.critical_path(mapped))).into(),
    ),
];

pub(super) const GRAPH: &[Definition] = &[
    metric("nodes", "nodes, isolated ones too", |s| s.simple().nodes().into()),
    metric("edges", "pairs of distinct nodes that are joined", |s| s.simple().edges().into()),
    metric("mean_degree", "2 * edges / nodes", |s| {
        (2.0 * s.simple().edges() as f64 / s.simple().nodes() as f64).into()
    }),
    metric("max_degree", "most neighbours of one node", |s| longest(s.simple().neighbours())),
    metric("components", "connected components", |s| s.simple().components().len().into()),
    metric("clustering", "mean local clustering coefficient", |s| s.simple().clustering().into()),
    metric("mean_path", "mean distance in the largest component", |s| s.distances().mean.into()),
    metric("assortativity", "correlation of the degrees at an edge's ends", |s| {
        s.simple().assortativity().into()
    }),
];

pub(super) const LOGIC: &[Definition] = &[
    metric("complexity", "log10 of the junction tree's largest table", |s| {
        complexity(s.system()).into()
    }),
    metric("rent_exponent", "slope of log terminals against log size of blocks", |s| {
        rent_exponent(s.system()).into()
    }),
    metric("dead_gates", "gates that never switch in 4,096 random vectors", |s| {
        s.dead_gates().into()
    }),
    metric("dead_share", "dead_gates / gates", |s| {
        s.mapped().map(|mapped| s.dead_gates() as f64 / mapped.gates() as f64).into()
    }),
    metric(
        "fault_coverage",
        "share of the stuck-at faults that 16,384 random vectors detect",
        |s| s.testability().map(|it| it.fault_coverage).into(),
    ),
    metric("observability", "mean share of the vectors on which a gate's flip is seen", |s| {
        s.testability().map(|it| it.observability).into()
    }),
    metric("constant_outputs", "outputs and flip-flop inputs that never switch", |s| {
        s.testability().map(|it| it.constant_outputs).into()
    }),
    metric("active_flip_flops", "flip-flops that still switch 500 cycles after reset", |s| {
        s.boolean().map(|circuit| circuit.run_from_reset(Seed(0)).active_flip_flops()).into()
    }),
    metric("reconvergence", "share of the fan-out stems whose branches meet again", |s| {
        reconvergence(s.system()).into()
    }),
];

pub(super) const MOTIFS: &[Definition] = &[
    metric("feed_forward_loops", "triples with a -> b, b -> c and a -> c", |s| {
        s.directed().feed_forward_loops().into()
    }),
    metric("bi_fans", "two nodes that both feed the same two others", |s| {
        s.directed().bi_fans().into()
    }),
    metric("diamonds", "two paths of two edges with the same ends", |s| {
        s.directed().diamonds().into()
    }),
];

fn arcs(subject: &Subject<'_>) -> usize {
    subject.directed().targets.items().len()
}

/// The numbers of activating and of repressing edges.
fn signs(subject: &Subject<'_>) -> [usize; 2] {
    ["+", "-"].map(|sign| signed_edges(subject.topology(), sign))
}

pub(super) const DIRECTED: &[Definition] = &[
    metric("directed_edges", "distinct source-target pairs, loops included", |s| arcs(s).into()),
    metric("repeated_edges", "further edges of those pairs, which no other figure counts", |s| {
        (s.topology().edges.len() - arcs(s)).into()
    }),
    metric("self_loops", "edges from a node to itself", |s| {
        s.directed().targets.pairs().filter(|[a, b]| a == b).count().into()
    }),
    metric("regulators", "nodes with an outgoing edge", |s| {
        s.directed().targets.iter().filter(|targets| !targets.is_empty()).count().into()
    }),
    metric("max_in_degree", "most sources of one node", |s| {
        longest(&s.directed().targets.reversed())
    }),
    metric("max_out_degree", "most targets of one node", |s| longest(&s.directed().targets)),
    metric("activating", "edges with the sign +", |s| signs(s)[0].into()),
    metric("repressing", "edges with the sign -", |s| signs(s)[1].into()),
    metric("dual_or_unknown", "edges with both signs or none", |s| {
        arcs(s).saturating_sub(signs(s).iter().sum()).into()
    }),
    metric("share_activating", "activating / directed_edges, if there are signs", |s| {
        let signs = signs(s);
        (signs != [0, 0]).then(|| signs[0] as f64 / arcs(s) as f64).into()
    }),
    metric("nodes_in_cycles", "nodes on a cycle of two or more", |s| {
        s.strong_components().filter(|&size| size > 1).sum::<usize>().into()
    }),
    metric("largest_scc", "nodes of the largest strongly connected component", |s| {
        s.strong_components().max().unwrap_or(0).into()
    }),
];
