//! The distribution of degrees.

use cosym_core::Document;

/// The share of nodes that have each degree, from 0 to the largest, over all of `models`.
pub fn shares(models: &[Document]) -> Vec<f64> {
    let mut counts: Vec<usize> = Vec::new();
    for own in models.iter().map(|model| cosym_graphs::simple_graph(model).degree_counts()) {
        counts.resize(counts.len().max(own.len()), 0);
        counts.iter_mut().zip(own).for_each(|(count, more)| *count += more);
    }
    let nodes = counts.iter().sum::<usize>() as f64;
    counts.into_iter().map(|count| count as f64 / nodes).collect()
}
