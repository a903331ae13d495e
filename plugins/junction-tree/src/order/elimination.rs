//! The cliques that an elimination order makes, and their size.

use cosym_core::CompressedRows;
use cosym_core::bayes::Details;
use cosym_graphs::elimination::{Clique, SymbolicElimination};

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
        let mut steps = vec![u32::MAX; graph.sizes.len()];
        (0..).zip(&order).for_each(|(step, &variable)| steps[variable as usize] = step);
        let firsts = (0..).zip(graph.scopes.iter()).filter_map(|(number, scope)| {
            Some([scope.iter().map(|&variable| steps[variable as usize]).min()?, number])
        });
        let scopes = CompressedRows::group(order.len(), firsts);

        let mut elimination = SymbolicElimination::new(order.len());
        let mut size = Size::default();
        for step in 0..order.len() as u32 {
            let variables = scopes[step].iter().flat_map(|&scope| &graph.scopes[scope]);
            let Clique { later, is_maximal } =
                elimination.eliminate(variables.map(|&variable| steps[variable as usize]));
            if is_maximal {
                let states = |&step: &u32| f64::from(graph.sizes[order[step as usize] as usize]);
                let entries = states(&step) * later.iter().map(states).product::<f64>();
                size.total += entries;
                size.largest = size.largest.max(entries);
                size.width = size.width.max(later.len());
            }
        }
        Elimination { order, steps, scopes, separators: elimination.into_later(), size }
    }
}
