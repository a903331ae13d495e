//! The real network of a data set, which differs from the model that is handed out.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::solver::{Instance, Site};
use cosym_core::topology::Column;
use cosym_core::{Plant, Rng};
use cosym_plants::ShortestPathForest;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IteratorRandom;

use super::Plan;
use crate::extras::status::{CLOSED, OPEN};
use crate::extras::{Extras, Leakage, Remarks};
use crate::leaks::Leak;

/// The real network, and the junction of each leak. The model's nodes and links keep their numbers.
pub(super) fn real_network(
    model: &Plant,
    plan: &Plan,
    leaks: &[Leak],
    rng: &mut Rng,
) -> Result<(Plant, Vec<u32>)> {
    let mut plant = Arc::unwrap_or_clone(cosym_plants::with_edge_names(model.clone().into()));
    let mut extras = Extras { remarks: Remarks::of(model)?, ..Extras::of(model)? };
    let mut factor = |error: f64| 1.0 + error * rng.random_range(-1.0..=1.0);
    for (role, parameter, error) in [
        ("pipe", "roughness", plan.roughness_error),
        ("pipe", "diameter", plan.diameter_error),
        ("junction", "demand", plan.demand_error),
    ] {
        for site in model.sites_of(role) {
            if let Some(value) = model.value(site, parameter) {
                plant.set(site, parameter, value * factor(error))?;
            }
        }
    }
    extras.demands.iter_mut().for_each(|demand| demand.1 *= factor(plan.demand_error));
    for pipe in spare_pipes(model, &extras, plan.closed_pipes, rng)? {
        plant.set(pipe, "status", CLOSED)?;
    }
    let (mut middles, mut junctions) = (HashMap::default(), Vec::new());
    for leak in leaks {
        let name = || model.name(leak.site);
        let can_leak = ["pipe", "junction"].iter().any(|role| model.part(leak.site).is(role));
        ensure!(can_leak, "`{}` is no pipe and no junction, so it cannot leak", name());
        junctions.push(match leak.site {
            Site::Node(node) => node,
            Site::Edge(pipe) if middles.contains_key(&pipe) => middles[&pipe],
            Site::Edge(pipe) => {
                *middles.entry(pipe).or_insert(split(&mut plant, &mut extras, pipe)?)
            }
        });
    }
    plant.extras = serde_json::to_value(&extras)?;
    plant.validate()?;
    Ok((plant, junctions))
}

/// Pipes that can all be closed without cutting anything off.
fn spare_pipes(plant: &Plant, extras: &Extras, count: usize, rng: &mut Rng) -> Result<Vec<Site>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let ruled = extras.rules.iter().flat_map(|rule| rule.actions()).map(|action| action.link);
    let operated: HashSet<u32> = extras.controls.iter().map(|it| it.link).chain(ruled).collect();
    let is_plain = |edge: u32| {
        let [status, one_way] = ["status", "one_way"].map(|it| plant.value(Site::Edge(edge), it));
        (status, one_way) == (Some(OPEN), Some(0.0)) && !operated.contains(&edge)
    };
    // A forest that spans each zone by its plain pipes keeps it in one piece.
    let edges = 0..plant.edges.len() as u32;
    let lengths = edges.clone().map(|edge| if is_plain(edge) { 1.0 } else { f64::INFINITY });
    let mut forest = ShortestPathForest::new(&plant.topology, lengths.collect());
    for node in (0..plant.nodes.len() as u32).rev() {
        if forest.distances[node as usize].is_infinite() {
            forest.add_root(node);
        }
    }
    let needed: HashSet<u32> = forest.via.iter().flatten().copied().collect();
    let spare = edges.filter(|edge| is_plain(*edge) && !needed.contains(edge)).collect_vec();
    ensure!(
        count <= spare.len(),
        "{count} closed pipes would cut off a junction; the network has {} to spare",
        spare.len()
    );
    Ok(spare.into_iter().map(Site::Edge).sample(rng, count))
}

/// Puts a junction in the middle of a pipe, whose first half keeps the name, and gives it.
fn split(plant: &mut Plant, extras: &mut Extras, pipe: u32) -> Result<u32> {
    let (site, ends) = (Site::Edge(pipe), plant.topology.edges[pipe as usize]);
    let (middle, second_half) = (plant.nodes.len() as u32, plant.edges.len() as u32);
    // A reservoir's elevation is its head, and says nothing of the ground.
    let grounded = ends.into_iter().map(Site::Node).filter(|&it| !plant.part(it).is("reservoir"));
    let heights = grounded.filter_map(|end| plant.value(end, "elevation")).collect_vec();
    let elevation = heights.iter().sum::<f64>() / heights.len().max(1) as f64;
    let like = plant.sites_of("junction").next().context("the network has no junctions")?;
    let junction: Instance = plant.instance(like).clone();
    plant.nodes.push(junction);
    for (parameter, value) in [("elevation", elevation), ("demand", 0.0), ("emitter", 0.0)] {
        if plant.value(like, parameter).is_some() {
            plant.set(Site::Node(middle), parameter, value)?;
        }
    }
    for parameter in ["length", "minor_loss"] {
        if let Some(value) = plant.value(site, parameter) {
            plant.set(site, parameter, value / 2.0)?;
        }
    }
    plant.edges.push(plant.instance(site).clone());
    // One half is enough to shut the pipe, or to keep it from flowing backwards.
    for (parameter, value) in [("status", OPEN), ("one_way", 0.0)] {
        if plant.value(site, parameter).is_some() {
            plant.set(Site::Edge(second_half), parameter, value)?;
        }
    }
    let cracks = extras.leakage.iter().find(|cracks| cracks.pipe == pipe);
    extras.leakage.extend(cracks.map(|&cracks| Leakage { pipe: second_half, ..cracks }));

    let topology = Arc::make_mut(&mut plant.topology);
    topology.nodes += 1;
    topology.edges[pipe as usize][1] = middle;
    topology.edges.push([middle, ends[1]]);
    topology.edge_attributes.clear();
    topology.node_attributes.retain(|_, column| matches!(column, Column::Numbers(_)));
    for column in topology.node_attributes.values_mut() {
        if let Column::Numbers(numbers) = column {
            numbers.push(ends.iter().map(|&end| numbers[end as usize] / 2.0).sum());
        }
    }
    let name = format!("middle{}", pipe + 1);
    topology.names.iter_mut().chain(&mut plant.edge_names).for_each(|it| _ = it.add_unique(&name));
    Ok(middle)
}
