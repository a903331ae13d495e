//! What a graph changes, as the `create`, `set`, `delete` and `each` of a rule.

use cosym_core::expression::Expr;
use cosym_core::expression::Operator::Equal;
use itertools::Itertools;

use super::encoder::{Occupancy, Port};
use super::{Application, Determined, Encoder, End, Fate, Graph, Labels, Link, OTHER, Site};
use crate::draft::{Pattern, Rewrite};
use crate::formula::{binary, shifted, text};
use crate::scanner::{Checked, unsupported};

/// The name of a bond that a rule breaks without showing it.
const HIDDEN_BOND: &str = "hidden_bond";

impl Encoder<'_> {
    /// The queries of a graph, each with its changes.
    pub fn applications(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        determined: &Determined,
    ) -> Checked<Vec<Application>> {
        let mut applications = self.queries(graph, labels, determined)?;
        for Application { graph, rewrite, .. } in &mut applications {
            self.add_changes(graph, labels, rewrite);
            rewrite.delete.retain(|name| {
                labels
                    .nodes
                    .iter()
                    .position(|it| it == name)
                    .is_none_or(|it| determined.molecules[it])
            });
            for reactant in graph.reactants() {
                if graph.vanishing.contains(&graph.molecules[reactant[0]].reactant) {
                    rewrite.each.extend(self.rest_of_complex(graph, labels, determined, &reactant));
                    continue;
                }
                for molecule in reactant {
                    for port in self.released_ports(graph, determined, molecule) {
                        rewrite
                            .each
                            .extend(self.releases(graph, labels, determined, molecule, port)?);
                    }
                }
            }
        }
        Ok(applications)
    }

    /// The changes that the graph shows.
    pub fn add_changes(&mut self, graph: &Graph, labels: &Labels, rewrite: &mut Rewrite) {
        let created = graph.molecules.iter().positions(|it| it.fate == Fate::Created).collect_vec();
        rewrite.create = self.paths(graph, labels, &created, &graph.new_bonds().collect_vec());
        rewrite.delete =
            graph.bonds().filter_map(|bond| labels.bonds.get(&bond).cloned()).collect();
        for (molecule, node) in labels.nodes.iter().enumerate() {
            if graph.is_deleted(molecule) {
                rewrite.delete.push(node.clone());
            } else {
                rewrite.set.extend(self.assignments(graph, molecule, node));
            }
        }
    }

    pub(super) fn assignments(
        &mut self,
        graph: &Graph,
        number: usize,
        node: &str,
    ) -> Vec<(Expr, Expr)> {
        let (molecule, types) = (&graph.molecules[number], self.types);
        let is_new = molecule.fate == Fate::Created;
        let mut set = Vec::new();
        for site in &molecule.sites {
            let (class, state) = (&types[site.class], self.state(node, site.port()));
            if let Some(new) = site.new_state.filter(|&new| !is_new || new != 0) {
                set.push((state, text(&class.states[new])));
            } else if let Some((least, most)) = class.range.filter(|_| site.increment != 0) {
                set.push((
                    state.clone(),
                    shifted(if is_new { Expr::int(least) } else { state }, site.increment),
                ));
                let known = if is_new { Some((Equal, least)) } else { site.test };
                let is_safe =
                    |most| matches!(known, Some((Equal, old)) if old + site.increment <= most);
                if let Some(most) = most.filter(|&most| site.increment > 0 && !is_safe(most)) {
                    self.watch_counter(site.port(), most);
                }
            }
            if let Some(link) = site.new_link
                && matches!(self.occupancy(site.class), Occupancy::Flag | Occupancy::Partner)
            {
                let partner =
                    if let Link::Bond(end) = link { Some(graph[end].class) } else { None };
                set.push((self.occupied(node, site.port()), self.occupied_by(site.class, partner)));
            }
        }
        for class in types.classes(molecule.molecule_type) {
            let gain = |site: &Site| {
                let is_free = |link| i64::from(link == Link::Free);
                site.new_link.map_or(0, |new| is_free(new) - is_free(site.link))
            };
            let freed: i64 = molecule.sites_of(class).map(gain).sum();
            if freed != 0 && self.occupancy(class) == Occupancy::FreeCount {
                let free = self.occupied(node, (class, 0));
                let old = if is_new { Expr::int(types[class].copies as i64) } else { free.clone() };
                set.push((free, shifted(old, freed)));
            }
        }
        set
    }

    /// Deletes the molecules of a complex that are not in the match.
    fn rest_of_complex(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        determined: &Determined,
        reactant: &[usize],
    ) -> Vec<Rewrite> {
        let type_of = |molecule: usize| graph.molecules[molecule].molecule_type;
        let mut types = self.contacts.types_around(graph, reactant);
        types.extend(
            reactant.iter().filter(|&&it| !determined.molecules[it]).map(|&it| type_of(it)),
        );
        let anchor = determined.first_of(reactant).expect("a reactant has an anchor");
        let part = |other: usize| {
            let own = self.complex(&labels.nodes[anchor], type_of(anchor));
            let is_inside = binary(self.complex(OTHER, other), Equal, own);
            let when = Pattern::node(OTHER, &self.node_types[other]).provided([is_inside]);
            Rewrite { delete: vec![OTHER.to_owned()], ..when.into() }
        };
        types.into_iter().map(part).collect()
    }

    /// The ports of a molecule that lose bonds which the graph does not show.
    fn released_ports(&self, graph: &Graph, determined: &Determined, number: usize) -> Vec<Port> {
        let molecule = &graph.molecules[number];
        if molecule.fate != Fate::Deleted {
            let changed =
                molecule.sites.iter().filter(|it| it.new_link.is_some() && !it.link.is_known());
            return changed.map(Site::port).collect();
        }
        let is_shown = |port: &Port| {
            molecule.sites.iter().enumerate().any(|(at, site)| {
                let is_single = !self.types[site.class].is_counted();
                let is_settled = determined.has(End { molecule: number, site: at });
                site.port() == *port && site.link.is_known() && is_single && is_settled
            })
        };
        let ports = molecule.open_classes(self.types).flat_map(|class| self.ports(class));
        ports.filter(|port| !is_shown(port)).collect()
    }

    /// Frees whatever is bound at such a port, outside the match or inside.
    fn releases(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        determined: &Determined,
        molecule: usize,
        port: Port,
    ) -> Checked<Vec<Rewrite>> {
        let (mut parts, pieces) = (Vec::new(), graph.joined_by(graph.bonds()));
        let partners = self.contacts.partners(port.0).flat_map(|class| self.ports(class));
        for partner @ (class, _) in partners.collect_vec() {
            let may_be_on_ring = self.contacts.may_be_on_ring([port.0, class]);
            let may_be_partner = |&other: &usize| {
                let it = &graph.molecules[other];
                let is_near = may_be_on_ring || !pieces.equiv(molecule, other);
                (it.molecule_type, it.fate) == (class.molecule_type, Fate::Kept)
                    && it.reactant == graph.molecules[molecule].reactant
                    && determined.molecules[other]
                    && is_near
                    && it.open_classes(self.types).contains(&class)
                    && (other, partner) != (molecule, port)
            };
            let inside = graph.present().filter(may_be_partner).collect_vec();
            if self.types[class].is_counted() && (may_be_on_ring || !inside.is_empty()) {
                let what = "deleting a molecule that may hold several alike sites of another";
                return unsupported(&graph.span, what);
            }
            let label = format!(":{}", self.node_types[class.molecule_type]);
            let mut add = |node: &str, label: &str, is_freed: bool| {
                let name = if graph.is_deleted(molecule) { "" } else { HIDDEN_BOND };
                let edge = self.edge(name, [port, partner]);
                let path = format!("({}){edge}({node}{label})", labels.nodes[molecule]);
                let occupied = self.occupied(node, partner);
                let free = match self.occupancy(class) {
                    Occupancy::FreeCount => shifted(occupied.clone(), 1),
                    _ => self.occupied_by(class, None),
                };
                parts.push(Rewrite {
                    set: Vec::from_iter(is_freed.then_some((occupied, free))),
                    delete: Vec::from_iter((!name.is_empty()).then(|| name.to_owned())),
                    ..Pattern { paths: vec![path], guards: Vec::new() }.into()
                });
            };
            add(OTHER, &label, true);
            for other in inside {
                // If the rule changes both sites, it sets them itself, and one of the two cuts the bond.
                let sites = &graph.molecules[other].sites;
                let is_changed =
                    sites.iter().any(|it| it.port() == partner && it.new_link.is_some());
                if !is_changed || !graph.is_deleted(molecule) && (molecule, port) < (other, partner)
                {
                    add(&labels.nodes[other], "", !is_changed);
                }
            }
        }
        Ok(parts)
    }
}
