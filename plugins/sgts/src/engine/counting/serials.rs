//! Which nodes each component has, for a run that is asked for a trace or for snapshots.
//!
//! Components of one species are alike, so which of them reacts is chosen apart from the run's own draws.
//! Asking for names thus changes no trajectory.

use cosym_core::{Rng, Seed};
use foldhash::HashMap;

use super::catalogue::{Cataloguer, Outcome, SpeciesId};
use crate::store::graph::Graph;
use crate::store::{below, fraction};

#[derive(Clone)]
pub struct Serials {
    /// The serial numbers of the nodes of one component after another, each in its specimen's order.
    of_species: HashMap<SpeciesId, Vec<u64>>,
    rng: Rng,
}

impl Serials {
    pub fn new(run: Seed) -> Serials {
        Serials { of_species: HashMap::default(), rng: run.child(1).rng() }
    }

    pub fn seed(&mut self, run: Seed) {
        self.rng = Serials::new(run).rng;
    }

    /// A draw from 0 to 1, apart from the run's own.
    pub fn fraction(&mut self) -> f64 {
        fraction(&mut self.rng)
    }

    pub fn of(&self, species: SpeciesId) -> &[u64] {
        self.of_species.get(&species).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, species: SpeciesId, serials: impl Iterator<Item = u64>) {
        self.of_species.entry(species).or_default().extend(serials);
    }

    pub fn clear(&mut self) {
        self.of_species.clear();
    }

    /// Takes out a component of each reactant, and adds to `taken` all the nodes that `outcome` numbers.
    pub fn take(
        &mut self,
        outcome: &Outcome,
        cataloguer: &Cataloguer,
        graph: &mut Graph,
        taken: &mut Vec<u64>,
    ) {
        for &species in &outcome.reactants {
            let all = self.of_species.get_mut(&species).expect("it has a component");
            let nodes = cataloguer.specimen(species).nodes;
            let (first, last) =
                (below(&mut self.rng, all.len() / nodes) * nodes, all.len() - nodes);
            taken.extend_from_slice(&all[first..first + nodes]);
            all.copy_within(last.., first);
            all.truncate(last);
        }
        let first = graph.next_serial();
        graph.set_next_serial(first + outcome.new_nodes);
        taken.extend(first..first + outcome.new_nodes);
    }

    /// Adds the products, from the nodes that were taken.
    pub fn put(&mut self, outcome: &Outcome, taken: &[u64]) {
        for (species, nodes) in &outcome.products {
            self.add(*species, nodes.iter().map(|&node| taken[node as usize]));
        }
    }
}
