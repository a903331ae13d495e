//! Small plants to try solvers, formats and metrics on.

use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_core::library::Place;
use cosym_core::solver::Instance;
use cosym_core::topology::Column;
use cosym_core::{Libraries, Library, Options, Plant, Registry, Seed, Topology};

/// Twelve nodes in three rows, 100 apart, with loops and dead ends.
pub fn topology() -> Topology {
    const COLUMNS: u32 = 4;
    const NODES: u32 = 3 * COLUMNS;
    let along = (0..NODES).filter(|node| node % COLUMNS > 0).map(|node| [node - 1, node]);
    let across = [0, 2, 4, 5].map(|node| [node, node + COLUMNS]);
    let position = |place: fn(u32) -> u32| {
        Column::Numbers((0..NODES).map(|node| 100.0 * f64::from(place(node))).collect())
    };
    let positions =
        [("x", position(|node| node % COLUMNS)), ("y", position(|node| node / COLUMNS))];
    Topology {
        node_attributes: positions.map(|(name, column)| (name.to_owned(), column)).into(),
        ..Topology::new(NODES as usize, along.chain(across).collect())
    }
}

/// The libraries that name a solver.
pub fn libraries(registry: &Registry) -> impl Iterator<Item = Arc<Library>> {
    let all = registry.libraries.iter().filter_map(|it| registry.library(&it.info.name).ok());
    all.filter(|library| library.catalogue.solver.is_some())
}

/// A plant that the library's solver has equipped or, failing that, one of random components.
pub fn of(library: &Arc<Library>, registry: &Registry) -> Result<Plant> {
    let equipped = registry.solvers.equip(&topology(), library, None, &Options::default(), Seed(1));
    equipped.or_else(|_| drawn(library))
}

/// A plant of each library that gives one.
pub fn all(registry: &Registry) -> impl Iterator<Item = Plant> {
    libraries(registry).filter_map(|library| of(&library, registry).ok())
}

fn drawn(library: &Arc<Library>) -> Result<Plant> {
    let (topology, catalogue, rng) = (topology(), &library.catalogue, &mut Seed(1).rng());
    let has_edge_parts = catalogue.parts.iter().any(|part| part.place == Place::Edge);
    let mut draw = |place, count| -> Result<Vec<Instance>> {
        let one = |_| {
            let part = catalogue.pick(|part| part.place == place, rng);
            Instance::draw(catalogue, part.context("no component has a weight")?, &[], rng)
        };
        (0..count).map(one).collect()
    };
    Ok(Plant {
        library: library.clone(),
        nodes: draw(Place::Node, topology.nodes)?,
        edges: draw(Place::Edge, if has_edge_parts { topology.edges.len() } else { 0 })?,
        topology: topology.into(),
        edge_names: None,
        extras: Default::default(),
    })
}
