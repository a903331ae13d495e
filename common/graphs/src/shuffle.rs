//! Hides the order in which a graph was made.

use std::collections::BTreeMap;

use cosym_core::topology::Column;
use cosym_core::{CompressedRows, Seed, Topology};
use rand::seq::SliceRandom;

/// The same graph without names, its nodes in a random order and its edges by their sources.
pub fn shuffled(graph: &Topology, seed: Seed) -> Topology {
    let mut order: Vec<u32> = (0..graph.nodes as u32).collect();
    order.shuffle(&mut seed.rng());
    let mut numbers = vec![0; graph.nodes];
    (0..).zip(&order).for_each(|(number, &node)| numbers[node as usize] = number);
    let edge = |row: u32| graph.edges[row as usize].map(|node| numbers[node as usize]);
    let rows = (0..graph.edges.len() as u32).map(|row| [edge(row)[0], row]);
    let rows = CompressedRows::group(graph.nodes, rows);
    let all_reordered = |columns: &BTreeMap<String, Column>, order: &[u32]| {
        columns.iter().map(|(name, column)| (name.clone(), reordered(column, order))).collect()
    };
    Topology {
        node_attributes: all_reordered(&graph.node_attributes, &order),
        edge_attributes: all_reordered(&graph.edge_attributes, rows.items()),
        ..Topology::new(graph.nodes, rows.items().iter().copied().map(edge).collect())
    }
}

/// The values of the rows in `order`.
fn reordered(column: &Column, order: &[u32]) -> Column {
    let order = order.iter().map(|&row| row as usize);
    match column {
        Column::Numbers(numbers) => Column::Numbers(order.map(|row| numbers[row]).collect()),
        Column::Labels { labels, rows } => {
            Column::Labels { labels: labels.clone(), rows: order.map(|row| rows[row]).collect() }
        }
    }
}
