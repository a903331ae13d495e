//! Species marked `$`, whose amounts no rule changes: one that is used up is replaced, and one that is
//! made is removed.

use itertools::Itertools;

use crate::draft::{Pattern, Rewrite};
use crate::scanner::{Checked, unsupported};
use crate::sites::{Application, Encoder, Fate, Graph, Labels, Link, Molecule, Types};

const REPLACEMENT: &str = "Replacement";

/// The pattern of a fixed species, from the graph that creates it.
pub fn species(seed: &Graph, types: &Types) -> Checked<Molecule> {
    match &seed.inverse().unchanged().molecules[..] {
        [only]
            if only
                .sites
                .iter()
                .all(|it| it.link == Link::Free && !types[it.class].is_numbered()) =>
        {
            Ok(only.clone())
        }
        _ => unsupported(
            &seed.span,
            "`$` on a species with bonds, or with alike sites that have states",
        ),
    }
}

/// Whether a pattern of one molecule fits only one species, which is unbound.
pub fn is_one_species(molecule: &Molecule, encoder: &Encoder) -> bool {
    let has_state = |class| {
        molecule.sites_of(class).filter(|it| it.state.is_some()).count()
            == encoder.types[class].copies
    };
    molecule.sites.iter().all(|site| matches!(site.link, Link::Free | Link::Any))
        && !molecule.open_classes(encoder.types).any(|class| encoder.contacts.can_bind(class))
        && encoder
            .types
            .classes(molecule.molecule_type)
            .all(|it| !encoder.types[it].has_states() || has_state(it))
}

fn may_be(molecule: &Molecule, species: &Molecule) -> bool {
    molecule.molecule_type == species.molecule_type
        && molecule.sites.iter().all(|site| {
            let is_alike = |state| species.sites_of(site.class).all(|it| it.state == Some(state));
            matches!(site.link, Link::Free | Link::Any) && site.state.is_none_or(is_alike)
        })
}

/// A rule without the creations and deletions that are sure to be of fixed species.
pub fn without_trivial_changes(graph: &Graph, fixed: &[Molecule], encoder: &Encoder) -> Graph {
    let is_fixed = |it: &Molecule| {
        fixed.iter().any(|species| may_be(it, species)) && is_one_species(it, encoder)
    };
    let (mut graph, after) = (graph.clone(), graph.inverse());
    for molecule in graph.molecules.iter_mut().filter(|it| it.fate == Fate::Deleted && is_fixed(it))
    {
        // It is no product, and so is given a number that none has.
        (molecule.fate, molecule.product) = (Fate::Kept, usize::MAX - molecule.reactant);
        graph.vanishing.retain(|&reactant| reactant != molecule.reactant);
    }
    let is_made = |it: &Molecule| it.fate == Fate::Deleted && is_fixed(it);
    graph.only(&after.molecules.iter().positions(|it| !is_made(it)).collect_vec())
}

/// Adds what keeps the amounts where only the match tells whether a molecule is of a fixed species.
pub fn keep_amounts(
    application: &mut Application,
    labels: &Labels,
    fixed: &[Molecule],
    encoder: &mut Encoder,
) -> Checked {
    let Application { graph, rewrite, .. } = application;
    let after = graph.inverse();
    for species in fixed {
        for number in graph.present().filter(|&it| graph.molecules[it].changes()) {
            let (molecule, node) = (&graph.molecules[number], &labels.nodes[number]);
            let is_alone = graph.reactants().contains(&vec![number]);
            let provided = |it: &Molecule, encoder: &Encoder| {
                Pattern::default().provided(encoder.molecule_guards(node, it))
            };
            if is_alone && may_be(molecule, species) {
                let mut part = Rewrite::from(provided(species, encoder));
                let labels =
                    Labels { nodes: vec![REPLACEMENT.to_owned()], bonds: Default::default() };
                encoder.add_changes(&creation(species), &labels, &mut part);
                rewrite.each.push(part);
            }
            if molecule.fate == Fate::Kept && may_be(&after.molecules[number], species) {
                let when = provided(&before_becoming(species, molecule), encoder);
                rewrite.each.push(Rewrite { delete: vec![node.clone()], ..when.into() });
            }
            let is_cut_out =
                molecule.fate == Fate::Deleted && !graph.vanishing.contains(&molecule.reactant);
            let mut partners =
                molecule.open_classes(encoder.types).flat_map(|it| encoder.contacts.partners(it));
            if is_cut_out && partners.any(|it| it.molecule_type == species.molecule_type) {
                return unsupported(&graph.span, "deleting a molecule that may hold a `$` species");
            }
        }
    }
    Ok(())
}

/// What `molecule` must be for the rule to turn it into `species`.
fn before_becoming(species: &Molecule, molecule: &Molecule) -> Molecule {
    let mut before = species.clone();
    for changed in molecule.sites.iter().filter(|site| site.changes()) {
        let at =
            before.sites.iter().position(|it| it.class == changed.class && it.link == Link::Free);
        let site = &mut before.sites[at.expect("a species mentions all its sites")];
        if changed.new_link.is_some() {
            site.link = Link::Bound;
        }
        if changed.new_state.is_some() {
            site.state = changed.state;
        }
    }
    before
}

fn creation(species: &Molecule) -> Graph {
    let mut new = Molecule { fate: Fate::Created, ..species.clone() };
    new.sites.iter_mut().for_each(|site| site.new_state = site.state.take());
    Graph { molecules: vec![new], ..Graph::default() }
}
