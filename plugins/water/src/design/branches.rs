//! The branches of a network: the parts that have no loop, and hang on the rest by one pipe.

use cosym_core::library::Place;
use itertools::Itertools;

use super::Draft;

/// The edge by which a node, with all that is behind it, hangs on its parent.
#[derive(Clone, Copy)]
pub(super) struct Stem {
    pub node: u32,
    pub edge: u32,
    pub parent: u32,
}

/// What lies behind a node, with the node itself.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub size: usize,
    pub tanks: usize,
    pub demand: f64,
}

impl Draft {
    /// The branch behind each node.
    pub(super) fn branches(&self, stems: &[Stem]) -> Vec<Branch> {
        let demands = self.plant.column(Place::Node, "demand", 0.0).into_iter();
        let mut branches = demands.map(|demand| Branch { size: 1, tanks: 0, demand }).collect_vec();
        self.tanks.iter().for_each(|&tank| branches[tank as usize].tanks = 1);
        for stem in stems {
            let (own, above) = (branches[stem.node as usize], &mut branches[stem.parent as usize]);
            *above = Branch {
                size: above.size + own.size,
                tanks: above.tanks + own.tanks,
                demand: above.demand + own.demand,
            };
        }
        branches
    }

    /// The stems between nodes that `may_be_in` a branch, each before that of its parent.
    pub(super) fn stems(&self, may_be_in: impl Fn(u32) -> bool) -> Vec<Stem> {
        let forest = self.forest();
        let mut degrees = forest.incident.iter().map(<[u32]>::len).collect_vec();
        let mut tips =
            (0..degrees.len() as u32).filter(|&it| degrees[it as usize] == 1).collect_vec();
        let mut stems = Vec::new();
        while let Some(node) = tips.pop() {
            let mut ways =
                forest.incident[node].iter().map(|&edge| (edge, forest.other(edge, node)));
            let Some((edge, parent)) = ways.find(|&(_, other)| degrees[other as usize] > 0) else {
                continue;
            };
            if may_be_in(node) && may_be_in(parent) {
                degrees[node as usize] = 0;
                degrees[parent as usize] -= 1;
                tips.extend((degrees[parent as usize] == 1).then_some(parent));
                stems.push(Stem { node, edge, parent });
            }
        }
        stems
    }
}
