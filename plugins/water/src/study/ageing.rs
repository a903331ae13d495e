//! The way from a network to a rule model that ages it, and back to scenarios.

use anyhow::{Context, Result, ensure};
use cosym_core::library::Place;
use cosym_core::topology::Column;
use cosym_core::{Plant, Topology};
use itertools::Itertools;

use super::{Fault, Scenario};

/// The attribute that leads from a rule model's node back to its component.
const SITE: &str = "site";

/// A start graph with a node for each component, as rules give attributes only to nodes.
///
/// Its `type` is `Junction`, `Pipe` or `Other`, and it has the attributes `site` and `length`. Each
/// link has an edge to each of its ends.
pub fn ageing_graph(plant: &Plant) -> Topology {
    let links = (plant.nodes.len() as u32..).zip(&plant.topology.edges);
    let edges = links.flat_map(|(link, ends)| ends.map(|end| [link, end])).collect();
    let mut graph = Topology::new(plant.sites().count(), edges);
    let types = [("junction", "Junction"), ("pipe", "Pipe")];
    let type_of =
        |site| types.iter().find(|kind| plant.part(site).is(kind.0)).map_or("Other", |kind| kind.1);
    let lengths =
        [Place::Node, Place::Edge].map(|place| plant.column(place, "length", 0.0)).concat();
    graph.node_attributes.extend([
        ("type".to_owned(), Column::labels(plant.sites().map(type_of))),
        (SITE.to_owned(), Column::Numbers((0..graph.nodes).map(|site| site as f64).collect())),
        ("length".to_owned(), Column::Numbers(lengths)),
    ]);
    graph
}

/// The faults of an aged [`ageing_graph`]. A node has a fault if it has an attribute of the
/// fault's name that is above 0, which is the fault's size.
pub fn aged_scenario(plant: &Plant, aged: &Topology) -> Result<Scenario> {
    let numbers =
        aged.node_attributes.get(SITE).context("the graph's nodes have no attribute `site`")?;
    let (sites, mut scenario) = (plant.sites().collect_vec(), Vec::new());
    for defect in &plant.catalogue().defects {
        let Some(sizes) = aged.node_attributes.get(&defect.name) else { continue };
        for node in 0..aged.nodes {
            let Some(size) = sizes.text(node).parse().ok().filter(|&size: &f64| size > 0.0) else {
                continue;
            };
            let site = numbers.text(node).parse().unwrap_or(usize::MAX);
            ensure!(site < sites.len(), "the graph is not of this network");
            let at = plant.name(sites[site]).into_owned();
            scenario.push(Fault {
                fault: defect.name.clone(),
                at,
                size: Some(size),
                start: 0.0,
                end: None,
            });
        }
    }
    Ok(scenario)
}
