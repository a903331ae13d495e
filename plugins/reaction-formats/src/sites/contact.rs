//! Which sites can bind which, and what follows for the shapes of complexes.
//!
//! Keeping track of complexes costs time in every event. Most rules can do without, as the contact
//! map shows that their reactants are never in one complex, or that their bond is in no ring.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{ClassId, End, Fate, Graph, Types};

type Contact = [ClassId; 2];

/// It errs on the side of what may happen.
pub struct ContactMap<'a> {
    types: &'a Types,
    /// In both directions.
    contacts: BTreeSet<Contact>,
    /// Those that may be on a ring, unless all may.
    on_rings: Option<BTreeSet<Contact>>,
}

fn contacts(graph: &Graph, [a, b]: [End; 2]) -> [Contact; 2] {
    [[graph[a].class, graph[b].class], [graph[b].class, graph[a].class]]
}

impl<'a> ContactMap<'a> {
    /// From all that makes bonds: rules, and the species of the start.
    pub fn new(types: &'a Types, graphs: &[&Graph]) -> ContactMap<'a> {
        let mut map =
            ContactMap { types, contacts: BTreeSet::new(), on_rings: Some(BTreeSet::new()) };
        for graph in graphs {
            map.contacts.extend(graph.new_bonds().flat_map(|bond| contacts(graph, bond)));
            map.note_rings(graph);
        }
        map
    }

    /// A ring that a rule shows whole adds only its own bonds to those that are on rings. One that is
    /// closed through molecules that the rule does not show may have any.
    fn note_rings(&mut self, graph: &Graph) {
        let mut joined = graph.joined_by(std::iter::empty());
        for reactant in graph.reactants() {
            reactant.iter().for_each(|&molecule| _ = joined.union(reactant[0], molecule));
        }
        let after = graph.inverse();
        let is_new = graph.molecules.iter().all(|molecule| molecule.fate == Fate::Created);
        let closing = graph.new_bonds().filter(|[a, b]| !joined.union(a.molecule, b.molecule));
        for bond @ [a, b] in closing.take(if is_new { 1 } else { usize::MAX }) {
            let others = after.joined_by(after.bonds().filter(|&other| other != bond));
            match &mut self.on_rings {
                Some(known) if others.equiv(a.molecule, b.molecule) => {
                    known.extend(after.bonds().flat_map(|bond| contacts(&after, bond)));
                }
                _ => self.on_rings = None,
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Contact> + '_ {
        self.contacts.iter().copied().filter(|[a, b]| a <= b)
    }

    pub fn partners(&self, class: ClassId) -> impl Iterator<Item = ClassId> + '_ {
        let from = self.contacts.range([class, ClassId { molecule_type: 0, class: 0 }]..);
        from.take_while(move |[own, _]| *own == class).map(|[_, partner]| *partner)
    }

    pub fn can_bind(&self, class: ClassId) -> bool {
        self.partners(class).next().is_some()
    }

    pub fn may_be_on_ring(&self, contact: Contact) -> bool {
        self.on_rings.as_ref().is_none_or(|known| known.contains(&contact))
    }

    /// The classes at which a path can enter a molecule, if it starts by leaving one of `exits`.
    fn entries(&self, exits: impl Iterator<Item = ClassId>) -> BTreeSet<ClassId> {
        let (mut exits, mut entries) = (exits.collect_vec(), BTreeSet::new());
        while let Some(exit) = exits.pop() {
            for entry in self.partners(exit).filter(|&entry| entries.insert(entry)) {
                let classes = self.types.classes(entry.molecule_type);
                exits.extend(classes.filter(|&it| it != entry || self.types[it].copies > 1));
            }
        }
        entries
    }

    fn open<'s>(
        &'s self,
        graph: &'s Graph,
        molecules: &'s [usize],
    ) -> impl Iterator<Item = ClassId> + 's {
        molecules.iter().flat_map(|&molecule| graph.molecules[molecule].open_classes(self.types))
    }

    /// Whether a path that the graph does not show may join two groups of its molecules.
    pub fn may_join(&self, graph: &Graph, a: &[usize], b: &[usize]) -> bool {
        let entries = self.entries(self.open(graph, a));
        self.open(graph, b).any(|class| entries.contains(&class))
    }

    /// The types that may be in one complex with these molecules, beside themselves.
    pub fn types_around(&self, graph: &Graph, molecules: &[usize]) -> BTreeSet<usize> {
        self.entries(self.open(graph, molecules)).iter().map(|it| it.molecule_type).collect()
    }

    /// The same for any molecule of a type.
    pub fn types_around_type(&self, molecule_type: usize) -> BTreeSet<usize> {
        self.entries(self.types.classes(molecule_type)).iter().map(|it| it.molecule_type).collect()
    }

    /// Those of `molecules`, which are in one complex, that are sure to be its only one of their type.
    pub fn unique(&self, graph: &Graph, molecules: &[usize]) -> Vec<usize> {
        let around = self.types_around(graph, molecules);
        let type_of = |molecule: &usize| graph.molecules[*molecule].molecule_type;
        let counts = molecules.iter().counts_by(type_of);
        let is_unique = |it: &usize| counts[&type_of(it)] == 1 && !around.contains(&type_of(it));
        molecules.iter().copied().filter(is_unique).collect()
    }

    /// The types that a path between molecules of the `wanted` types can pass through, with those.
    pub fn spanning(&self, wanted: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut types = wanted.clone();
        types.extend(wanted.iter().flat_map(|&one| self.types_around_type(one)));
        loop {
            let is_bound = |class: &ClassId| {
                self.partners(*class).any(|partner| types.contains(&partner.molecule_type))
            };
            let valence = |one: usize| -> usize {
                self.types.classes(one).filter(is_bound).map(|class| self.types[class].copies).sum()
            };
            match types.iter().copied().find(|one| !wanted.contains(one) && valence(*one) < 2) {
                Some(leaf) => types.remove(&leaf),
                None => return types,
            };
        }
    }
}
