//! Plans where the marginals are read, and so which messages must pass down.

use cosym_core::CompressedRows;

use crate::sweep::entries;
use crate::tree::Tree;

/// Where each marginal is read: from the smallest separator that has its variable, or else from
/// the one clique that does.
pub struct Readings {
    pub at_separator: CompressedRows,
    pub at_clique: CompressedRows,
    /// Whether anything is read at a clique, at its separator, or below it.
    pub is_read: Vec<bool>,
}

impl Readings {
    pub fn new(sizes: &[u32], tree: &Tree, targets: &[u32]) -> Readings {
        // For each variable: the size of the table to read it from, and that table's clique.
        let mut homes = vec![None; sizes.len()];
        for (number, clique) in (0..).zip(&tree.cliques) {
            let separator_size = entries(sizes, clique.separator());
            for (place, &variable) in clique.variables.iter().enumerate() {
                let home =
                    (if place < clique.eliminated { usize::MAX } else { separator_size }, number);
                let known = homes[variable as usize].get_or_insert(home);
                *known = home.min(*known);
            }
        }
        let homed = |is_alone: bool| {
            let homes =
                targets.iter().filter_map(|&variable| Some((homes[variable as usize]?, variable)));
            let wanted = homes.filter(move |((size, _), _)| (*size == usize::MAX) == is_alone);
            CompressedRows::group(
                tree.cliques.len(),
                wanted.map(|((_, clique), variable)| [clique, variable]),
            )
        };
        let (at_separator, at_clique) = (homed(false), homed(true));
        let mut is_read = Vec::with_capacity(tree.cliques.len());
        for (number, clique) in (0..).zip(&tree.cliques) {
            let is_home = !at_separator[number].is_empty() || !at_clique[number].is_empty();
            is_read.push(is_home || clique.children().any(|child| is_read[child as usize]));
        }
        Readings { at_separator, at_clique, is_read }
    }
}
