//! The cliques that an elimination order makes, and their size.

use cosym_core::CompressedRows;
use cosym_core::bayes::Details;

use super::Graph;

/// An order in which to sum out the variables. A step is a variable's place in it.
pub struct Elimination {
    pub order: Vec<u32>,
    /// The step of each variable of the graph that takes part.
    pub steps: Vec<u32>,
    /// For each step, the scopes whose first variable goes then.
    pub scopes: CompressedRows,
    /// For each step, the later steps in its clique, in order. Its message goes to the first.
    pub separators: CompressedRows,
    pub size: Size,
}

/// The size of the maximal cliques.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The entries of all their tables.
    pub total: f64,
    pub largest: f64,
    /// The most variables in one, less 1.
    pub width: usize,
}

impl Size {
    pub fn details(self) -> Details {
        vec![
            ("total_table".into(), self.total),
            ("largest_table".into(), self.largest),
            ("width".into(), self.width as f64),
        ]
    }
}

impl Elimination {
    pub fn new(graph: &Graph, order: Vec<u32>) -> Elimination {
        const NONE: u32 = u32::MAX;
        let mut steps = vec![NONE; graph.sizes.len()];
        (0..).zip(&order).for_each(|(step, &variable)| steps[variable as usize] = step);
        let firsts = (0..).zip(graph.scopes.iter()).filter_map(|(number, scope)| {
            Some([scope.iter().map(|&variable| steps[variable as usize]).min()?, number])
        });
        let scopes = CompressedRows::group(order.len(), firsts);

        // Each step's children form a linked list.
        let (mut first_child, mut sibling) = (vec![NONE; order.len()], vec![NONE; order.len()]);
        let mut seen_at = vec![NONE; order.len()];
        let (mut separators, mut members) = (CompressedRows::default(), Vec::new());
        let mut size = Size::default();
        for step in 0..order.len() as u32 {
            seen_at[step as usize] = step;
            let mut add = |member: u32| {
                if std::mem::replace(&mut seen_at[member as usize], step) != step {
                    members.push(member);
                }
            };
            for &scope in &scopes[step] {
                graph.scopes[scope].iter().for_each(|&variable| add(steps[variable as usize]));
            }
            let (mut child, mut longest) = (first_child[step as usize], 0);
            while child != NONE {
                separators[child].iter().copied().for_each(&mut add);
                longest = longest.max(separators[child].len());
                child = sibling[child as usize];
            }
            members.sort_unstable();
            if let Some(&parent) = members.first() {
                sibling[step as usize] = std::mem::replace(&mut first_child[parent as usize], step);
            }
            if longest <= members.len() {
                let states = |&step: &u32| f64::from(graph.sizes[order[step as usize] as usize]);
                let entries = states(&step) * members.iter().map(states).product::<f64>();
                size.total += entries;
                size.largest = size.largest.max(entries);
                size.width = size.width.max(members.len());
            }
            separators.push(members.drain(..));
        }
        Elimination { order, steps, scopes, separators, size }
    }
}
