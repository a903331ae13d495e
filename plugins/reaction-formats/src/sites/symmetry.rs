//! The symmetry factor of a rule, by which BNGL divides its rate and Kappa does not.

use petgraph::algo::is_isomorphic_matching;
use petgraph::graph::{NodeIndex, UnGraph};

use super::{ClassId, End, Fate, Graph, Link};

/// What a symmetry must keep of a reactant, a molecule or a site.
#[derive(Clone, Copy, PartialEq)]
enum Colour {
    Reactant {
        vanishes: bool,
        changes: bool,
    },
    Molecule(usize, Fate),
    /// Its class, its states before and after, and its links without their other ends.
    Site(ClassId, [Option<usize>; 2], [Option<Option<Link>>; 2]),
    /// It must stay where it is.
    Fixed(usize),
}

/// What an edge stands for.
const PART: u8 = 0;
const BOND: u8 = 1;
const NEW_BOND: u8 = 2;

impl Graph {
    /// In how many ways the symmetries of a rule place its reaction centre. The centre is what it
    /// changes, and any reactant that it only needs. As in BioNetGen, new molecules do not move.
    pub fn symmetry_factor(&self) -> usize {
        let (mut coloured, centre) = self.coloured();
        let mut factor = 1;
        // By the orbit-stabiliser theorem, each element's orbit counts once those before it are fixed.
        for element in centre {
            let fixing = |vertex: NodeIndex| {
                let mut copy = coloured.clone();
                copy[vertex] = Colour::Fixed(element.index());
                copy
            };
            let fixed = fixing(element);
            let alike = coloured.node_indices().filter(|&it| coloured[it] == coloured[element]);
            let is_image = |&other: &NodeIndex| {
                other == element
                    || is_isomorphic_matching(&fixed, &fixing(other), Colour::eq, u8::eq)
            };
            factor *= alike.filter(is_image).count();
            coloured = fixed;
        }
        factor
    }

    fn coloured(&self) -> (UnGraph<Colour, u8>, Vec<NodeIndex>) {
        let (mut coloured, mut centre) = (UnGraph::default(), Vec::new());
        let mut add = |colour, is_new: bool, is_central: bool, whole: Option<NodeIndex>| {
            let count = coloured.node_count();
            let vertex = coloured.add_node(if is_new { Colour::Fixed(count) } else { colour });
            whole.map(|whole| coloured.add_edge(whole, vertex, PART));
            centre.extend((is_central && !is_new).then_some(vertex));
            vertex
        };
        let mut wholes = vec![None; self.molecules.len()];
        for reactant in self.reactants() {
            let vanishes = self.vanishing.contains(&self.molecules[reactant[0]].reactant);
            let changes = reactant.iter().any(|&molecule| self.molecules[molecule].changes());
            let whole =
                add(Colour::Reactant { vanishes, changes }, false, vanishes || !changes, None);
            reactant.iter().for_each(|&molecule| wholes[molecule] = Some(whole));
        }
        let mut sites = Vec::new();
        for (molecule, whole) in self.molecules.iter().zip(wholes) {
            let is_new = molecule.fate == Fate::Created;
            let is_cut_out =
                molecule.fate == Fate::Deleted && !self.vanishing.contains(&molecule.reactant);
            let colour = Colour::Molecule(molecule.molecule_type, molecule.fate);
            let owner = Some(add(colour, is_new, is_cut_out, whole));
            let plain = |link| Some(link).filter(|link| !matches!(link, Link::Bond(_)));
            let own = molecule.sites.iter().map(|site| {
                let links = [Some(plain(site.link)), site.new_link.map(plain)];
                let colour = Colour::Site(site.class, [site.state, site.new_state], links);
                add(colour, is_new, site.changes(), owner)
            });
            sites.push(own.collect::<Vec<_>>());
        }
        let bonds = self.bonds().map(|bond| (bond, BOND));
        for (bond, kind) in bonds.chain(self.new_bonds().map(|bond| (bond, NEW_BOND))) {
            let [a, b] = bond.map(|End { molecule, site }| sites[molecule][site]);
            coloured.add_edge(a, b, kind);
        }
        (coloured, centre)
    }
}
