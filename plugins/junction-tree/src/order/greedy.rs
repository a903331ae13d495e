//! Elimination orders that always take the vertex that looks cheapest.

use cosym_core::Seed;
use cosym_graphs::elimination::FillGraph;
use itertools::Itertools;
use rand::RngExt;

use super::Graph;

/// The size of a vertex is log2 of its number of states, in these units.
const BIT: f64 = 65536.0;

/// What makes a vertex cheap. Under each heuristic, one that adds no edge goes first.
#[derive(Clone, Copy, PartialEq)]
pub enum Heuristic {
    /// Few edges added.
    Fill,
    /// Few edges added, each counted as the product of its ends' sizes.
    WeightedFill,
    /// A small table.
    Weight,
}

/// If `is_weighted`, a missing edge counts as the product of its ends' sizes, and otherwise as 1.
fn moral_graph(graph: &Graph, is_weighted: bool) -> FillGraph {
    let vertex = |&states: &u32| {
        let weight = if is_weighted { states.min(4096) } else { 1 };
        [weight, ((states as f32).log2() * BIT as f32 + 0.5) as u32]
    };
    let mut moral = FillGraph::new(graph.sizes.iter().map(vertex));
    graph.scopes.iter().for_each(|scope| moral.add_clique(scope));
    moral
}

/// log2 of the table that eliminating `vertex` would make.
fn clique_bits(moral: &FillGraph, vertex: u32) -> f64 {
    moral.clique_size(vertex) as f64 / BIT
}

/// An order, unless it comes to a table of more bits than `most_bits` allows for the number of
/// vertices left: the error is then that table's size. `noise` blurs the costs.
pub fn order(
    graph: &Graph,
    heuristic: Heuristic,
    noise: Option<Seed>,
    most_bits: impl Fn(usize) -> f64,
) -> Result<Vec<u32>, f64> {
    let blur: Vec<f32> = noise.map_or_else(Vec::new, |seed| {
        let mut rng = seed.rng();
        let spread = rng.random::<f32>().powi(3);
        graph.sizes.iter().map(|_| 1.0 + spread * rng.random::<f32>()).collect()
    });
    // The bits of floats that are not negative sort as the floats do.
    let cost = |moral: &FillGraph, vertex: u32| {
        let (fill, bits) = (moral.fill(vertex) as f32, clique_bits(moral, vertex) as f32);
        let first = if heuristic == Heuristic::Weight && fill > 0.0 { bits } else { fill };
        let first = first * blur.get(vertex as usize).unwrap_or(&1.0);
        u64::from(first.to_bits()) << 32 | u64::from(bits.to_bits())
    };
    let count = graph.variables().count();
    let mut order = Vec::with_capacity(count);
    let mut moral = moral_graph(graph, heuristic == Heuristic::WeightedFill);
    moral.eliminate_cheapest(graph.variables(), cost, |moral, vertex| {
        let (bits, remaining) = (clique_bits(moral, vertex), count - order.len());
        order.push(vertex);
        if bits > most_bits(remaining) { Err(bits.exp2()) } else { Ok(()) }
    })?;
    Ok(order)
}

/// The start of an order that loses nothing, or next to nothing, against the best.
///
/// It takes each vertex whose neighbours are all joined. Among tables of at most `small_bits` bits,
/// it also takes one that can be merged into a neighbour with no more states: the rest are joined.
pub fn safe_start(graph: &Graph, small_bits: f64) -> Vec<u32> {
    let mut moral = moral_graph(graph, false);
    let can_merge = |moral: &FillGraph, vertex: u32| {
        let neighbours = moral.neighbours(vertex).collect_vec();
        neighbours.iter().any(|&into| {
            let strangers = neighbours.iter().filter(|&&n| n != into && !moral.are_joined(n, into));
            graph.sizes[into as usize] <= graph.sizes[vertex as usize]
                && strangers.count() as u64 == moral.fill(vertex)
        })
    };
    let (mut order, mut waiting) = (Vec::new(), graph.variables().collect_vec());
    while let Some(vertex) = waiting.pop() {
        let is_small = clique_bits(&moral, vertex) <= small_bits;
        if !moral.is_gone(vertex)
            && (moral.fill(vertex) == 0 || is_small && can_merge(&moral, vertex))
        {
            order.push(vertex);
            moral.eliminate(vertex);
            waiting.extend(moral.changed());
        }
    }
    order
}
