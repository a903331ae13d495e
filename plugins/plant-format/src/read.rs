//! Reads a plant.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Error, Result};
use cosym_core::library::{Catalogue, Part, Place};
use cosym_core::solver::Instance;
use cosym_core::solver::wiring::PORT;
use cosym_core::yaml::{Node, Yaml};
use cosym_core::{
    Libraries, Library, Names, Plant, Rng, Seed, Source, Topology, limits, progress, suggest,
};
use itertools::Itertools;

use crate::attributes::Attributes;
use crate::{POSITION, VERSION, wires};

/// What a file says of the component on one node or edge.
struct Entry<'a> {
    kind: Option<Node<'a>>,
    parameters: Option<Node<'a>>,
}

/// An error that points at the first key of a map, which is on the line where the map starts.
pub fn error_in(map: &Node<'_>, message: impl AsRef<str>) -> Error {
    match map.entries().unwrap_or_default().first() {
        Some((_, first)) => first.key_error(message),
        None => map.error(message),
    }
}

fn required<'a>(field: Option<Node<'a>>, key: &str, map: &Node<'_>) -> Result<Node<'a>> {
    field.ok_or_else(|| error_in(map, format!("`{key}` is missing here")))
}

/// YAML would make one name of `1.1` and `1.10`.
fn name_in(node: &Node<'_>) -> Result<String> {
    if node.value().is_f64() {
        return Err(node.error("YAML reads this name as a number; put quotes around it"));
    }
    node.text()
}

pub fn read(source: &Source, libraries: &dyn Libraries) -> Result<Plant> {
    let yaml = Yaml::parse(source.clone())?;
    let root = yaml.root();
    check_version(&root)?;
    let [_, library, undirected, nodes, edges, extras] =
        root.fields(["version", "library", "undirected", "nodes", "edges", "extras"])?;
    let library = find_library(&required(library, "library", &root)?, libraries)?;
    let nodes = required(nodes, "nodes", &root)?.items();
    let edges = edges.map_or(Vec::new(), |edges| edges.items());
    limits::GRAPH_SIZE.check(nodes.len().max(edges.len()), "nodes or edges")?;

    let mut topology = Topology::new(nodes.len(), Vec::new());
    if let Some(flag) = undirected {
        topology.is_undirected =
            flag.value().as_bool().ok_or_else(|| flag.error("expected true or false"))?;
    }
    let on_nodes = read_nodes(&nodes, &mut topology)?;
    let Edges { entries: on_edges, names: edge_names, ports } = read_edges(&edges, &mut topology)?;
    topology.names.iter().chain(&edge_names).try_for_each(|names| source.check_names(names))?;

    let catalogue = &library.catalogue;
    let mut components = Components { catalogue, rng: Seed(0).rng(), drawn: BTreeSet::new() };
    let mut inputs = vec![0; nodes.len()];
    topology.edges.iter().for_each(|&[_, to]| inputs[to as usize] += 1);
    let node_instances: Vec<Instance> = itertools::izip!(&nodes, &on_nodes, inputs)
        .map(|(row, entry, inputs)| components.read(row, entry, Place::Node, inputs))
        .try_collect()?;
    let solver_needs_them =
        catalogue.solver.is_some() && catalogue.parts.iter().any(|part| part.place == Place::Edge);
    let mut edge_instances = Vec::new();
    if solver_needs_them || on_edges.iter().any(|it| it.kind.is_some() || it.parameters.is_some()) {
        for (row, entry) in edges.iter().zip(&on_edges) {
            edge_instances.push(components.read(row, entry, Place::Edge, 1)?);
        }
    }
    if !components.drawn.is_empty() {
        progress::note(format!(
            "{} leaves out `{}`, which the library draws at random; each reading makes the same draws",
            source.name(),
            components.drawn.iter().join("`, `")
        ));
    }

    let mut plant = Plant {
        library: library.clone(),
        topology: topology.into(),
        edge_names,
        nodes: node_instances,
        edges: edge_instances,
        extras: extras.map(|extras| extras.value().clone()).unwrap_or_default(),
    };
    if wires::are_implied(&plant) || ports.iter().any(Option::is_some) {
        let column = wires::read(&plant, &nodes, &edges, &ports)?;
        Arc::make_mut(&mut plant.topology).edge_attributes.insert(PORT.to_owned(), column);
    }
    plant.validate()?;
    Ok(plant)
}

/// It comes before all else, as a later version may have other keys.
fn check_version(root: &Node<'_>) -> Result<()> {
    match root.entries()?.into_iter().find(|(key, _)| *key == "version") {
        Some((_, version)) if version.text()? == VERSION.to_string() => Ok(()),
        Some((_, version)) => {
            Err(version.error(format!("this cosym reads version {VERSION} of the format")))
        }
        None => Err(error_in(root, format!("a plant file needs the line `version: {VERSION}`"))),
    }
}

fn find_library(name: &Node<'_>, libraries: &dyn Libraries) -> Result<Arc<Library>> {
    let library = libraries.library(&name.text()?).map_err(|error| {
        name.error(format!("{error:#}; a library that is not installed needs --library FILE"))
    })?;
    if library.catalogue.parts.is_empty() {
        let cause = format!("systems of `{}` are netlists, which .bench holds", library.name);
        return Err(name.error(cause));
    }
    Ok(library)
}

fn read_nodes<'a>(rows: &[Node<'a>], topology: &mut Topology) -> Result<Vec<Entry<'a>>> {
    let (mut entries, mut names, mut columns) = (Vec::new(), Vec::new(), Attributes::default());
    for (number, row) in rows.iter().enumerate() {
        let [name, kind, parameters, x, y, attributes] =
            row.fields(["name", "kind", "parameters", "x", "y", "attributes"])?;
        for (axis, value) in POSITION.into_iter().zip([x, y]) {
            if let Some(value) = value {
                value.number()?;
                columns.add(number, axis, value)?;
            }
        }
        columns.add_all(number, attributes)?;
        names.push(name);
        entries.push(Entry { kind, parameters });
    }
    topology.names = read_names(rows, names, "node")?;
    topology.node_attributes = columns.into_columns(rows)?;
    Ok(entries)
}

struct Edges<'a> {
    entries: Vec<Entry<'a>>,
    names: Option<Names>,
    ports: Vec<Option<Node<'a>>>,
}

fn read_edges<'a>(rows: &[Node<'a>], topology: &mut Topology) -> Result<Edges<'a>> {
    let node_names = match &topology.names {
        Some(names) => names.clone(),
        None => (0..topology.nodes).map(|node| node.to_string()).collect(),
    };
    let (mut entries, mut names, mut ports) = (Vec::new(), Vec::new(), Vec::new());
    let mut columns = Attributes::default();
    for (number, row) in rows.iter().enumerate() {
        let [name, from, port, to, kind, parameters, attributes] =
            row.fields(["name", "from", "port", "to", "kind", "parameters", "attributes"])?;
        let end = |field, key| {
            let end = required(field, key, row)?;
            let name = name_in(&end)?;
            let unknown = || end.error(suggest::unknown("node", &name, node_names.iter()));
            node_names.find(&name).ok_or_else(unknown)
        };
        topology.edges.push([end(from, "from")?, end(to, "to")?]);
        columns.add_all(number, attributes)?;
        names.push(name);
        ports.push(port);
        entries.push(Entry { kind, parameters });
    }
    topology.edge_attributes = columns.into_columns(rows)?;
    Ok(Edges { entries, names: read_names(rows, names, "edge")?, ports })
}

/// Either all rows have a name, or none has.
fn read_names(
    rows: &[Node<'_>],
    given: Vec<Option<Node<'_>>>,
    what: &str,
) -> Result<Option<Names>> {
    if given.iter().all(Option::is_none) {
        return Ok(None);
    }
    let mut names = Names::with_capacity(rows.len());
    for (number, (row, name)) in (0..).zip(rows.iter().zip(given)) {
        let name = name.ok_or_else(|| {
            error_in(row, format!("this {what} has no `name`, though others have"))
        })?;
        if names.intern(&name_in(&name)?) != number {
            return Err(name.error(format!("there is already a {what} of this name")));
        }
    }
    Ok(Some(names))
}

/// Makes the instances of a library's parts.
struct Components<'a> {
    catalogue: &'a Catalogue,
    rng: Rng,
    /// The parameters that were left out, and whose defaults are random.
    drawn: BTreeSet<&'a str>,
}

impl Components<'_> {
    fn read(
        &mut self,
        row: &Node<'_>,
        entry: &Entry<'_>,
        place: Place,
        inputs: usize,
    ) -> Result<Instance> {
        let kind = required(entry.kind.clone(), "kind", row)?;
        let index = self.find_part(&kind, place, inputs)?;
        let part = self.catalogue.part(index);
        let known = part.parameters.iter().map(|parameter| &*parameter.name).collect_vec();
        let mut given = Vec::new();
        for (name, value) in entry.parameters.as_ref().map_or(Ok(Vec::new()), Node::entries)? {
            if !known.contains(&name) {
                let what = format!("`{}` parameter", part.name);
                return Err(value.key_error(suggest::unknown(&what, name, &known)));
            }
            given.push((name, value.number()?));
        }
        for parameter in &part.parameters {
            let is_left_out = given.iter().all(|(name, _)| *name != parameter.name);
            if is_left_out && parameter.formula.check(&known, false).is_err() {
                self.drawn.insert(&parameter.name);
            }
        }
        Instance::draw(self.catalogue, index, &given, &mut self.rng)
            .map_err(|error| kind.error(format!("{error:#}")))
    }

    /// A component with a range of inputs is a part for each count, all of one name.
    fn find_part(&self, kind: &Node<'_>, place: Place, inputs: usize) -> Result<u16> {
        let name = kind.text()?;
        let here = (0..).zip(&self.catalogue.parts).filter(|(_, part)| part.place == place);
        let misfit = |part: &Part| (part.name != name, part.inputs.len().abs_diff(inputs));
        let called = here.clone().filter(|(_, part)| part.name.eq_ignore_ascii_case(&name));
        let (index, _) = called.min_by_key(|(_, part)| misfit(part)).ok_or_else(|| {
            let what = if place == Place::Node { "kind of node" } else { "kind of edge" };
            kind.error(suggest::unknown(what, &name, here.map(|(_, part)| &part.name).unique()))
        })?;
        Ok(index)
    }
}
