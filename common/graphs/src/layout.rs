//! Positions at which to draw the nodes of a graph.

use cosym_core::topology::Column;
use cosym_core::{CompressedRows, Seed, System, Topology};
use rand::RngExt;

use crate::SimpleGraph;

/// A point in the plane, in no particular unit.
pub type Position = [f64; 2];

/// The positions that a topology carries as its attributes `x` and `y`.
pub fn stored(topology: &Topology) -> Option<Vec<Position>> {
    match ["x", "y"].map(|axis| topology.node_attributes.get(axis)) {
        [Some(Column::Numbers(xs)), Some(Column::Numbers(ys))] => {
            Some(xs.iter().zip(ys).map(|(&x, &y)| [x, y]).collect())
        }
        _ => None,
    }
}

/// A system from left to right in the unit square, one column for each level. Within a column,
/// nodes are sorted by the mean height of their neighbours, which untangles most wires.
pub fn layered(system: &System) -> Vec<Position> {
    const SWEEPS: usize = 12;
    let levels = system.levels();
    let depth = levels.iter().copied().max().unwrap_or(0);
    let columns = CompressedRows::group(
        depth as usize + 1,
        levels.iter().zip(0..).map(|(&level, node)| [level, node]),
    );
    let graph = SimpleGraph::new(levels.len(), system.fan_in.pairs());
    let mut heights = vec![0.5; levels.len()];
    for column in std::iter::repeat_n(columns.iter(), SWEEPS).flatten() {
        let pull = |&node: &u32| {
            let around = &graph.neighbours()[node];
            let sum: f64 = around.iter().chain([&node]).map(|&other| heights[other as usize]).sum();
            (sum / (around.len() + 1) as f64, node)
        };
        let mut pulls: Vec<(f64, u32)> = column.iter().map(pull).collect();
        pulls.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, (_, node)) in pulls.iter().enumerate() {
            heights[*node as usize] = (place as f64 + 0.5) / column.len() as f64;
        }
    }
    let across = |level: u32| f64::from(level) / f64::from(depth.max(1));
    levels.into_iter().zip(heights).map(|(level, height)| [across(level), height]).collect()
}

/// Edges pull and all nodes push each other, after Fruchterman and Reingold. Time is quadratic in
/// the nodes, so it suits up to a few thousand.
pub fn springs(graph: &SimpleGraph) -> Vec<Position> {
    const STEPS: usize = 150;
    const GRAVITY: f64 = 0.3;
    let side = (graph.nodes() as f64).sqrt();
    let mut rng = Seed(0).rng();
    let mut positions: Vec<Position> =
        (0..graph.nodes()).map(|_| rng.random::<Position>().map(|x| (x - 0.5) * side)).collect();
    for step in 0..STEPS {
        let longest_move = 0.3 * side * (1.0 - step as f64 / STEPS as f64).powi(2);
        for (node, neighbours) in graph.neighbours().iter().enumerate() {
            let [x, y] = positions[node];
            let mut force = [-GRAVITY * x, -GRAVITY * y];
            let mut add = |[other_x, other_y]: Position, strength: fn(f64) -> f64| {
                let (dx, dy) = (x - other_x, y - other_y);
                let strength = strength(dx * dx + dy * dy + 1e-9);
                force = [force[0] + dx * strength, force[1] + dy * strength];
            };
            positions.iter().for_each(|&other| add(other, f64::recip));
            neighbours
                .iter()
                .for_each(|&other| add(positions[other as usize], |squared| -squared.sqrt()));
            let damping = (longest_move / force[0].hypot(force[1])).min(0.3);
            positions[node] = [x + force[0] * damping, y + force[1] * damping];
        }
    }
    positions
}
