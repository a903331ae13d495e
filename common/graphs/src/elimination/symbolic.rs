//! Symbolic elimination: which nodes an order joins, worked out along the elimination tree.
//!
//! The answer is both the pattern of a sparse Cholesky factor and the cliques of a junction tree.

use cosym_core::CompressedRows;

const NONE: u32 = u32::MAX;

/// Eliminates nodes in a given order. A node is known by its *step*, which is its place in that
/// order. Apart from sorting each clique, time is linear in the edges of the filled graph.
pub struct SymbolicElimination {
    /// For each step so far, the later steps that it is joined to. The first is its parent.
    later: CompressedRows,
    /// Each step's children form a linked list.
    first_child: Vec<u32>,
    sibling: Vec<u32>,
    /// For each step, the latest one whose clique has it.
    seen_at: Vec<u32>,
    /// Room for the largest possible clique.
    members: Vec<u32>,
}

/// A node, and the neighbours that it has when its turn comes.
pub struct Clique<'a> {
    /// The neighbours' steps, in rising order.
    pub later: &'a [u32],
    /// Whether no earlier clique contains this one.
    pub is_maximal: bool,
}

impl SymbolicElimination {
    /// Before the first of so many `steps`.
    pub fn new(steps: usize) -> SymbolicElimination {
        SymbolicElimination {
            later: CompressedRows::default(),
            first_child: vec![NONE; steps],
            sibling: vec![NONE; steps],
            seen_at: vec![NONE; steps],
            members: vec![0; steps],
        }
    }

    /// Takes the next step. `neighbours` are the later steps that the original graph joins it to.
    /// They may repeat, and may include the step itself.
    #[inline(always)]
    pub fn eliminate(&mut self, neighbours: impl Iterator<Item = u32>) -> Clique<'_> {
        let SymbolicElimination { later, first_child, sibling, seen_at, members } = self;
        let (step, seen_at) = (later.len() as u32, &mut seen_at[..]);
        let (members, mut count) = (&mut members[..], 0);
        seen_at[step as usize] = step;
        let mut add = |member: u32| {
            if std::mem::replace(&mut seen_at[member as usize], step) != step {
                members[count] = member;
                count += 1;
            }
        };
        neighbours.for_each(&mut add);
        let (mut child, mut longest) = (first_child[step as usize], 0);
        while child != NONE {
            let inherited = &later[child];
            inherited[1..].iter().copied().for_each(&mut add);
            longest = longest.max(inherited.len());
            child = sibling[child as usize];
        }
        let members = &mut members[..count];
        members.sort_unstable();
        if let Some(&parent) = members.first() {
            sibling[step as usize] = std::mem::replace(&mut first_child[parent as usize], step);
        }
        later.push(members.iter().copied());
        Clique { later: members, is_maximal: longest <= members.len() }
    }

    /// [`Clique::later`] of each step that was taken.
    pub fn into_later(self) -> CompressedRows {
        self.later
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use cosym_core::Seed;
    use rand::RngExt;

    use super::*;

    #[test]
    fn cliques_equal_those_of_joining_every_pair_of_neighbours() {
        for seed in 0..200 {
            let (nodes, mut rng) = (1 + seed as u32 % 25, Seed(seed).rng());
            let mut draw = |node| (0..seed % 4).map(|_| rng.random_range(node..nodes)).collect();
            let given: Vec<Vec<u32>> = (0..nodes).map(&mut draw).collect();
            let with_own = |(node, later): (u32, &Vec<u32>)| [&[node], &later[..]].concat();
            let mut cliques: Vec<BTreeSet<u32>> =
                (0..).zip(&given).map(with_own).map(BTreeSet::from_iter).collect();
            let mut elimination = SymbolicElimination::new(nodes as usize);
            for (step, neighbours) in given.iter().enumerate() {
                let later: Vec<u32> = cliques[step].iter().copied().skip(1).collect();
                for (place, &member) in later.iter().enumerate() {
                    cliques[member as usize].extend(&later[place..]);
                }
                let is_contained = cliques[..step].iter().any(|it| it.is_superset(&cliques[step]));
                let found = elimination.eliminate(neighbours.iter().copied());
                assert_eq!((found.later, found.is_maximal), (&*later, !is_contained), "{seed}");
            }
        }
    }
}
