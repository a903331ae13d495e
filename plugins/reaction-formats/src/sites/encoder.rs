//! The node types, attributes and edge kinds that stand for molecules, sites and bonds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cosym_core::expression::{Expr, Operator};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{ClassId, ContactMap, End, Graph, Link, Site, Types};
use crate::draft::{Draft, Namer};
use crate::formula::{binary, text, truth};

/// The name of a molecule outside the match, such as the partner of one that is deleted.
pub const OTHER: &str = "other";

/// What a site that names its partner holds when it has none.
const NO_PARTNER: &str = "free";

/// A class of sites, or one site of it if they are numbered.
pub type Port = (ClassId, usize);

/// How a node knows whether sites are bound, without looking at its edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Occupancy {
    /// Nothing ever binds there.
    Never,
    /// `x_bound`, a bool.
    Flag,
    /// `x_bond`, a string such as `"B.y"`, where patterns ask which of several partners it is.
    Partner,
    /// `x_free`: how many of the alike sites are.
    FreeCount,
}

/// What a graph's molecules are called in patterns, and those of its bonds that are deleted.
#[derive(Clone)]
pub struct Labels {
    pub nodes: Vec<String>,
    pub bonds: HashMap<[End; 2], String>,
}

pub struct Encoder<'a> {
    pub types: &'a Types,
    pub contacts: ContactMap<'a>,
    pub draft: Draft,
    /// Of node types and edge kinds.
    pub graph_names: Namer,
    pub node_types: Vec<String>,
    attribute_names: Vec<Namer>,
    /// The attributes of each port: for its state or its counter, and for its occupancy.
    attributes: HashMap<Port, [String; 2]>,
    scratch: HashMap<(usize, &'static str), String>,
    with_partner: BTreeSet<ClassId>,
    kinds: BTreeMap<[Port; 2], String>,
    /// By type, the attribute with the number of a molecule's complex, if anything reads it.
    complexes: BTreeMap<usize, String>,
    /// The types whose complexes observables count.
    pub censused: BTreeSet<usize>,
    /// By type and definition.
    aggregates: HashMap<(usize, String), String>,
}

impl Site {
    pub fn port(&self) -> Port {
        (self.class, self.copy)
    }
}

impl<'a> Encoder<'a> {
    /// `graphs` are all that the model has.
    pub fn new(types: &'a Types, graphs: &[&Graph], draft: Draft) -> Encoder<'a> {
        let (contacts, mut graph_names) = (ContactMap::new(types, graphs), Namer::default());
        let names = graph_names.identifiers(types.molecules.iter().map(|it| it.name.as_str()));
        let sites = graphs.iter().flat_map(|graph| graph.ends().map(|end| &graph[end]));
        let asked = sites.filter(|site| matches!(site.link, Link::BoundTo(_))).map(|it| it.class);
        let mut encoder = Encoder {
            types,
            with_partner: asked.filter(|&class| contacts.partners(class).count() > 1).collect(),
            contacts,
            draft,
            graph_names,
            node_types: types.molecules.iter().map(|it| names[it.name.as_str()].clone()).collect(),
            attribute_names: types.molecules.iter().map(|_| Namer::default()).collect(),
            attributes: HashMap::new(),
            scratch: HashMap::new(),
            kinds: BTreeMap::new(),
            complexes: BTreeMap::new(),
            censused: BTreeSet::new(),
            aggregates: HashMap::new(),
        };
        (0..types.molecules.len()).for_each(|molecule_type| encoder.declare(molecule_type));
        for [a, b] in encoder.contacts.all().collect_vec() {
            for (a, b) in encoder.ports(a).into_iter().cartesian_product(encoder.ports(b)) {
                encoder.kind([a, b]);
            }
        }
        encoder
    }

    fn declare(&mut self, molecule_type: usize) {
        self.draft.put("nodes", &self.node_types[molecule_type], json!({}));
        let types = self.types;
        for port @ (id, _) in
            types.classes(molecule_type).flat_map(|it| self.ports(it)).collect_vec()
        {
            let (class, name) = (&types[id], self.port_name(port));
            let state = match class.range {
                Some((least, _)) => Some(least.into()),
                None => class.has_states().then(|| class.states[0].as_str().into()),
            };
            let occupancy = match self.occupancy(id) {
                Occupancy::Never => None,
                Occupancy::Flag => Some(("bound", false.into())),
                Occupancy::Partner => Some(("bond", NO_PARTNER.into())),
                Occupancy::FreeCount => Some(("free", class.copies.into())),
            };
            let state = state.map(|default| self.add_attribute(molecule_type, &name, default));
            let occupancy = occupancy.map(|(suffix, default)| {
                self.add_attribute(molecule_type, &format!("{name}_{suffix}"), default)
            });
            self.attributes.insert(port, [state, occupancy].map(Option::unwrap_or_default));
        }
    }

    /// An integer attribute that steps use among themselves, and leave at 0.
    pub fn scratch_attribute(&mut self, molecule_type: usize, wanted: &'static str) -> String {
        if !self.scratch.contains_key(&(molecule_type, wanted)) {
            let name = self.add_attribute(molecule_type, wanted, 0.into());
            self.scratch.insert((molecule_type, wanted), name);
        }
        self.scratch[&(molecule_type, wanted)].clone()
    }

    fn add_attribute(&mut self, molecule_type: usize, wanted: &str, default: Value) -> String {
        let name = self.attribute_names[molecule_type].identifier(wanted);
        self.draft.section("nodes")[&self.node_types[molecule_type]][&name] = default;
        name
    }

    pub fn ports(&self, class: ClassId) -> Vec<Port> {
        let count = if self.types[class].is_numbered() { self.types[class].copies } else { 1 };
        (0..count).map(|copy| (class, copy)).collect()
    }

    fn port_name(&self, (id, copy): Port) -> String {
        let class = &self.types[id];
        if class.is_numbered() { format!("{}{}", class.name, copy + 1) } else { class.name.clone() }
    }

    pub fn occupancy(&self, class: ClassId) -> Occupancy {
        match () {
            () if !self.contacts.can_bind(class) => Occupancy::Never,
            () if self.types[class].is_counted() => Occupancy::FreeCount,
            () if self.with_partner.contains(&class) => Occupancy::Partner,
            () => Occupancy::Flag,
        }
    }

    /// The attribute of `node` with a port's state, or its counter.
    pub fn state(&self, node: &str, port: Port) -> Expr {
        Expr::attribute(node, &self.attributes[&port][0])
    }

    /// The attribute of `node` with a port's [`Occupancy`].
    pub fn occupied(&self, node: &str, port: Port) -> Expr {
        Expr::attribute(node, &self.attributes[&port][1])
    }

    /// What that attribute holds for a single site with this partner.
    pub fn occupied_by(&self, class: ClassId, partner: Option<ClassId>) -> Expr {
        match partner {
            _ if self.occupancy(class) != Occupancy::Partner => truth(partner.is_some()),
            Some(it) => text(&format!(
                "{}.{}",
                self.types.molecules[it.molecule_type].name, self.types[it].name
            )),
            None => text(NO_PARTNER),
        }
    }

    fn kind(&mut self, mut ports: [Port; 2]) -> String {
        ports.sort();
        if !self.kinds.contains_key(&ports) {
            let [a, b] = ports.map(|(class, _)| &self.node_types[class.molecule_type]);
            let [x, y] = ports.map(|port| self.port_name(port));
            let name = self.graph_names.identifier(&format!("{a}_{x}__{b}_{y}"));
            let arrow = if ports[0] == ports[1] { "--" } else { "->" };
            self.draft.put("edges", &name, format!("{a} {arrow} {b}").into());
            self.kinds.insert(ports, name);
        }
        self.kinds[&ports].clone()
    }

    /// A bond as a path has it between its two nodes, such as `-[name:A_x__B_y]->`.
    pub fn edge(&mut self, name: &str, ports: [Port; 2]) -> String {
        let edge = format!("-[{name}:{}]-", self.kind(ports));
        match ports[0].cmp(&ports[1]) {
            std::cmp::Ordering::Less => edge + ">",
            std::cmp::Ordering::Equal => edge,
            std::cmp::Ordering::Greater => format!("<{edge}"),
        }
    }

    /// Paths with `bonds` and with the `own` molecules, which get their types there.
    pub fn paths(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        own: &[usize],
        bonds: &[[End; 2]],
    ) -> Vec<String> {
        let mut untyped = own.to_vec();
        let mut node = |encoder: &Encoder, molecule: usize| {
            let (name, count) = (&labels.nodes[molecule], untyped.len());
            untyped.retain(|&other| other != molecule);
            let node_type = &encoder.node_types[graph.molecules[molecule].molecule_type];
            if untyped.len() < count {
                format!("({name}:{node_type})")
            } else {
                format!("({name})")
            }
        };
        let (mut paths, mut last) = (Vec::<String>::new(), None);
        for bond in bonds {
            let [a, b] = if last == Some(bond[1].molecule) { [bond[1], bond[0]] } else { *bond };
            if last != Some(a.molecule) {
                paths.push(node(self, a.molecule));
            }
            let name = labels.bonds.get(bond).map_or("", String::as_str);
            let step =
                self.edge(name, [graph[a].port(), graph[b].port()]) + &node(self, b.molecule);
            paths.last_mut().expect("a path was begun").push_str(&step);
            last = Some(b.molecule);
        }
        let is_apart = |it: &&usize| !bonds.iter().flatten().any(|end| end.molecule == **it);
        paths.extend(own.iter().filter(is_apart).map(|&molecule| node(self, molecule)));
        paths
    }

    pub fn labels(&self, graph: &Graph) -> Labels {
        let mut namer = Namer::default();
        namer.label(OTHER);
        let types = graph.molecules.iter().map(|molecule| molecule.molecule_type);
        let (totals, mut seen) = (types.clone().counts(), HashMap::new());
        let nodes = types.map(|molecule_type| {
            let count = seen.entry(molecule_type).and_modify(|count| *count += 1).or_insert(1);
            let name = self.node_types[molecule_type].to_lowercase();
            namer.identifier(&if totals[&molecule_type] > 1 {
                format!("{name}_{count}")
            } else {
                name
            })
        });
        let nodes = nodes.collect();
        let is_cut = |bond: &[End; 2]| bond.iter().all(|&end| graph[end].new_link.is_some());
        let bonds = graph.bonds().filter(is_cut).map(|bond| (bond, namer.label("bond")));
        Labels { nodes, bonds: bonds.collect() }
    }

    /// The number of the complex that `node` is in.
    pub fn complex(&mut self, node: &str, molecule_type: usize) -> Expr {
        let names = &mut self.attribute_names[molecule_type];
        let name = self.complexes.entry(molecule_type).or_insert_with(|| names.label("complex"));
        Expr::attribute(node, name)
    }

    /// Compares the complexes of two molecules.
    pub fn compare_complexes(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        molecules: [usize; 2],
        operator: Operator,
    ) -> Expr {
        let [a, b] =
            molecules.map(|it| self.complex(&labels.nodes[it], graph.molecules[it].molecule_type));
        binary(a, operator, b)
    }

    /// The name of an aggregate with this definition.
    pub fn aggregate(&mut self, molecule_type: usize, wanted: &str, definition: Value) -> String {
        let name = self.aggregates.entry((molecule_type, definition.to_string()));
        let name = name.or_insert_with(|| self.attribute_names[molecule_type].identifier(wanted));
        let key = format!("{}.{name}", self.node_types[molecule_type]);
        self.draft.put("aggregates", &key, definition);
        name.clone()
    }

    /// Refuses, by an invariant, a run in which a counter passes its greatest value.
    pub fn watch_counter(&mut self, port @ (class, _): Port, most: i64) {
        let node_type = &self.node_types[class.molecule_type];
        let excess = binary(self.state(OTHER, port), Operator::Greater, Expr::int(most));
        let name = format!("{node_type}.{} is at most {most}", self.types[class].name);
        let pattern = format!("({OTHER}:{node_type}) where {excess}");
        self.draft.put("invariants", &name, pattern.into());
    }

    /// Says what complexes are made of, now that it is known which types are asked for theirs.
    pub fn finish(mut self) -> Draft {
        let wanted = self.complexes.keys().chain(&self.censused).copied().collect();
        let types = self.contacts.spanning(&wanted);
        let nodes: Value = types.iter().map(|&it| self.node_types[it].as_str()).collect();
        let is_inside =
            |ports: &[Port; 2]| ports.iter().all(|it| types.contains(&it.0.molecule_type));
        let via: Value = self
            .kinds
            .iter()
            .filter(|(ports, _)| is_inside(ports))
            .map(|it| it.1.as_str())
            .collect();
        let others = std::mem::take(self.draft.section("aggregates"));
        for (&molecule_type, name) in &self.complexes {
            let key = format!("{}.{name}", self.node_types[molecule_type]);
            self.draft.put("aggregates", &key, json!({ "component": nodes, "via": via }));
        }
        self.draft.section("aggregates").extend(others);
        for census in self.draft.section("observe").values_mut() {
            if census.get("components").is_some() {
                (census["components"], census["via"]) = (nodes.clone(), via.clone());
            }
        }
        self.draft
    }
}
