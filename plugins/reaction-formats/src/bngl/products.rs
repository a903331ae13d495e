//! What `+` and `.` ask of a rule's products.
//!
//! `A(b!1).B(a!1) -> A(b) + B(a)` does not apply where the bond is on a ring. Mostly the contact map
//! settles such a question. Where it does not, the rule is tried: it fires and marks its molecules,
//! and at the same instant a second rule looks at the complexes and undoes it if they are wrong.

use cosym_core::expression::Expr;
use cosym_core::expression::Operator::{Equal, NotEqual};
use itertools::Itertools;

use super::rules::Translation;
use crate::draft::{Pattern, Rewrite};
use crate::formula::{all, not};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Application, Encoder, Fate, Graph, Labels, Link, Molecule, Site};

/// Without `DeleteMolecules`, a molecule can be cut out only if nothing unseen hangs on it.
pub fn forbid_fragments(graph: &mut Graph, encoder: &Encoder) -> Checked {
    let is_cut_out =
        |it: &&mut Molecule| it.fate == Fate::Deleted && !graph.vanishing.contains(&it.reactant);
    for molecule in graph.molecules.iter_mut().filter(is_cut_out) {
        let open = molecule.open_classes(encoder.types).filter(|&it| encoder.contacts.can_bind(it));
        for class in open.collect_vec() {
            if encoder
                .contacts
                .partners(class)
                .any(|it| encoder.contacts.may_be_on_ring([class, it]))
                || molecule.sites_of(class).any(|site| site.link == Link::Bound)
            {
                let what = "deleting a molecule with bonds that the rule does not show, without `DeleteMolecules`";
                return unsupported(&graph.span, what);
            }
            let unseen = encoder.types[class].copies - molecule.sites_of(class).count();
            molecule.sites.extend(std::iter::repeat_n(Site::new(class, Link::Any), unseen));
            for site in
                molecule.sites.iter_mut().filter(|it| it.class == class && it.link == Link::Any)
            {
                site.link = Link::Free;
            }
        }
    }
    Ok(())
}

impl Translation<'_, '_> {
    /// What must hold after the rule has fired, and is not sure to.
    pub fn demands_on_products(&mut self) -> Checked<Vec<Expr>> {
        let (rule, after) = (self.changes.rule, self.graph.inverse());
        let mut demands = Vec::new();
        for (a, b) in after.pieces().iter().tuple_combinations() {
            let is_wanted = after.molecules[a[0]].reactant == after.molecules[b[0]].reactant;
            match (self.are_together(&after, a, b), [a, b].map(|it| self.determined.first_of(it))) {
                (Some(known), _) if known == is_wanted => {}
                (Some(true), _) => {
                    return fault(
                        &rule.span,
                        "these products stay in one complex, so `+` cannot stand between them",
                    );
                }
                (Some(false), _) => {
                    return fault(
                        &rule.span,
                        "nothing can hold these products together, so `.` cannot stand between them",
                    );
                }
                (None, [Some(a), Some(b)]) => {
                    let operator = if is_wanted { Equal } else { NotEqual };
                    demands.push(self.encoder.compare_complexes(
                        &after,
                        &self.labels,
                        [a, b],
                        operator,
                    ));
                }
                (None, _) => {
                    return unsupported(
                        &rule.span,
                        "breaking a bond in a pattern whose `.` joins molecules outside the reaction centre",
                    );
                }
            }
        }
        if let Some(constraint) = rule.constraints.iter().find(|it| it.is_on_products) {
            let holder = |product: usize| {
                after.present().find(|&it| {
                    let is_seen = self.determined.molecules[it] || after.is_deleted(it);
                    after.molecules[it].reactant == product && is_seen
                })
            };
            let Some(holders) = (0..rule.sides[1].len()).map(holder).collect::<Option<Vec<_>>>()
            else {
                return unsupported(
                    &constraint.span,
                    "a constraint on products that are outside the reaction centre",
                );
            };
            demands.extend(self.constraints(true, &holders)?);
        }
        Ok(demands)
    }

    /// Whether two pieces of the right side are in one complex, if that is sure.
    fn are_together(&self, after: &Graph, a: &[usize], b: &[usize]) -> Option<bool> {
        let (graph, contacts) = (&self.graph, &self.encoder.contacts);
        let mut met = graph.joined_by(graph.new_bonds());
        for reactant in graph.reactants() {
            reactant.iter().for_each(|&molecule| _ = met.union(reactant[0], molecule));
        }
        let is_near = |molecule: usize| met.equiv(molecule, a[0]);
        let broken = graph
            .bonds()
            .filter(|&bond| graph.breaks(bond) && is_near(bond[0].molecule))
            .collect_vec();
        let is_cut =
            !broken.is_empty() || graph.present().any(|it| graph.is_deleted(it) && is_near(it));
        let count_near =
            |groups: Vec<Vec<usize>>| groups.iter().filter(|it| is_near(it[0])).count();
        let is_tree = count_near(graph.pieces()) == count_near(graph.reactants())
            && !broken.iter().any(|bond| contacts.may_be_on_ring(bond.map(|end| graph[end].class)));
        match () {
            () if !is_near(b[0]) => Some(false),
            () if !is_cut => Some(true),
            () if is_tree || !contacts.may_join(after, a, b) => Some(false),
            () => None,
        }
    }

    /// Has a rule mark its molecules, and gives the rule that undoes it unless all `demands` hold.
    pub fn check(&mut self, application: &mut Application, demands: &[Expr]) -> Checked<Rewrite> {
        let Application { graph, rewrite, .. } = application;
        let overwrites = |site: &Site| site.new_state.is_some() && site.state.is_none();
        let loses =
            |&it: &usize| graph.is_deleted(it) || graph.molecules[it].sites.iter().any(overwrites);
        if graph.present().any(|it| loses(&it)) || !rewrite.each.is_empty() {
            let what = "a rule whose products may break its `+`, `.` or constraints, and that also deletes, overwrites `~?` or touches a `$` species";
            return unsupported(&graph.span, what);
        }
        let undoing = graph.inverse();
        let labels = Labels { nodes: self.labels.nodes.clone(), ..self.encoder.labels(&undoing) };
        let is_marked = |&it: &usize| {
            let is_read =
                demands.iter().flat_map(Expr::attributes).any(|(node, _)| node == labels.nodes[it]);
            is_read || graph.molecules[it].changes()
        };
        let marked = (0..graph.molecules.len()).filter(is_marked).collect_vec();
        let kind =
            self.encoder.graph_names.identifier(&format!("{}_tried", self.changes.rule.name));
        let pairs = marked.iter().copied().zip(marked.iter().copied().cycle().skip(1));
        let (mut check, mut signatures) = (Rewrite::default(), Vec::new());
        for (number, (a, b)) in pairs.take(marked.len().max(2) - 1).enumerate() {
            let [from, to] =
                [a, b].map(|it| &self.encoder.node_types[graph.molecules[it].molecule_type]);
            let (a, b, name) = (&labels.nodes[a], &labels.nodes[b], format!("Mark{}", number + 1));
            rewrite.create.push(format!("({a})-[:{kind}]->({b})"));
            check.when.paths.push(format!("({a}:{from})-[{name}:{kind}]->({b}:{to})"));
            check.delete.push(name);
            signatures.push(format!("{from} -> {to}"));
        }
        self.encoder.draft.put("edges", &kind, signatures.into_iter().unique().collect());
        let made = undoing.bonds().filter(|bond| labels.bonds.contains_key(bond)).collect_vec();
        check.when.paths.extend(self.encoder.paths(&undoing, &labels, &[], &made));
        let mut undo = Rewrite::from(Pattern::default().provided([not(all(demands.to_vec()))]));
        self.encoder.add_changes(&undoing, &labels, &mut undo);
        check.each.push(undo);
        Ok(check)
    }
}
