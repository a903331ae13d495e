//! Counts of patterns of four distinct nodes. Further edges among them do not matter.

use cosym_core::CompressedRows;

use crate::directed::DirectedGraph;

/// A count that would take more steps is given up.
const MOST_STEPS: usize = 2_000_000_000;

/// Over all pairs of distinct nodes, the pairs of ways from one to the other that take a step in
/// `first`, to a third node, and then one in `second`.
fn pairs_of_ways(first: &CompressedRows, second: &CompressedRows) -> Option<u64> {
    if first.items().iter().map(|&middle| second[middle].len()).sum::<usize>() > MOST_STEPS {
        return None;
    }
    // For each end, the latest start that reached it, and in how many ways.
    let (mut ways, mut pairs) = (vec![[u32::MAX, 0]; first.len()], 0);
    for (start, middles) in (0..).zip(first.iter()).filter(|(_, middles)| middles.len() > 1) {
        for &middle in middles.iter().filter(|&&middle| middle != start) {
            for &end in second[middle].iter().filter(|&&end| end != start && end != middle) {
                let [latest, count] = ways[end as usize];
                let count = if latest == start { count } else { 0 };
                pairs += u64::from(count);
                ways[end as usize] = [start, count + 1];
            }
        }
    }
    Some(pairs)
}

impl DirectedGraph {
    /// Sets with a -> c, a -> d, b -> c and b -> d.
    pub fn bi_fans(&self) -> Option<u64> {
        let (targets, sources) = (&self.targets, &self.targets.reversed());
        let squares =
            |lists: &CompressedRows| lists.iter().map(|list| list.len().pow(2)).sum::<usize>();
        let is_forward = squares(sources) < squares(targets);
        let (first, second) = if is_forward { (targets, sources) } else { (sources, targets) };
        pairs_of_ways(first, second).map(|ordered| ordered / 2)
    }

    /// Sets with a -> b -> d and a -> c -> d.
    pub fn diamonds(&self) -> Option<u64> {
        pairs_of_ways(&self.targets, &self.targets)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::RngExt;

    use super::*;
    use cosym_core::{Seed, Topology};

    #[test]
    fn counts_equal_those_of_brute_force() {
        for seed in 0..20 {
            let mut rng = Seed(seed).rng();
            let edges =
                (0..3 * seed).map(|_| [(); 2].map(|()| rng.random_range(0..9))).collect_vec();
            let count = |pattern: [[usize; 2]; 4]| {
                let fits =
                    |n: &Vec<u32>| pattern.iter().all(|e| edges.contains(&e.map(|at| n[at])));
                (0..9).permutations(4).filter(fits).count() as u64
            };
            let graph = DirectedGraph::new(&Topology::new(9, edges.clone()));
            assert_eq!(graph.bi_fans(), Some(count([[0, 2], [0, 3], [1, 2], [1, 3]]) / 4));
            assert_eq!(graph.diamonds(), Some(count([[0, 1], [0, 2], [1, 3], [2, 3]]) / 2));
        }
    }
}
