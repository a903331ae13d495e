//! Makes a grid that works from a bare graph.

use std::sync::Arc;

use cosym_core::library::Place;
use cosym_core::rand::seq::SliceRandom;
use cosym_core::solver::{Instance, Site};
use cosym_core::{Library, Plant, Result, Rng, Seed, Topology, ensure, serde_json};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::flow::{Flow, Network};
use crate::grid::{Extras, GENERATOR_BUS, REFERENCE_BUS, branch_names};

/// The shares of the buses that have a load and a generator, if there is no original.
const USUAL_SHARES: [f64; 2] = [0.8, 0.2];
/// A branch is rated for this multiple of its flow, or of the mean flow if that is more.
const RATING_MARGIN: f64 = 1.5;
/// A twin is the one of so many placements whose mean flow is nearest to the original's.
const PLACEMENTS: usize = 12;

/// What a twin takes from a real grid. It holds no figure of any one bus or branch.
#[derive(Serialize, Deserialize)]
pub struct Likeness {
    load: Spread,
    generation: Spread,
    /// Per unit on the usual base.
    reactance: Spread,
    mean_flow: f64,
}

/// How the positive ones among some values are spread.
#[derive(Serialize, Deserialize)]
struct Spread {
    share: f64,
    mean: f64,
    sd_of_logarithms: f64,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

impl Spread {
    fn of(values: &[f64]) -> Spread {
        let positive = values.iter().copied().filter(|&value| value > 0.0).collect_vec();
        let logarithms = positive.iter().map(|value| value.ln()).collect_vec();
        let centre = mean(&logarithms);
        let squares = logarithms.iter().map(|value| (value - centre).powi(2)).collect_vec();
        Spread {
            share: positive.len() as f64 / values.len().max(1) as f64,
            mean: mean(&positive),
            sd_of_logarithms: mean(&squares).sqrt(),
        }
    }

    /// Stretches and scales the values that the library drew at `sites`, until they have this spread.
    fn impose(&self, plant: &mut Plant, sites: &[Site], parameter: &str) -> Result<()> {
        let drawn = sites.iter().filter_map(|&site| plant.value(site, parameter)).collect_vec();
        let own = Spread::of(&drawn);
        ensure!(drawn.iter().all(|&value| value > 0.0), "each `{parameter}` must be drawn above 0");
        let is_constant = drawn.iter().all_equal();
        let power = if is_constant { 1.0 } else { self.sd_of_logarithms / own.sd_of_logarithms };
        let stretched = drawn.iter().map(|value| (value / own.mean).powf(power)).collect_vec();
        let scale = self.mean / mean(&stretched);
        (sites.iter().zip(stretched))
            .try_for_each(|(&site, value)| plant.set(site, parameter, value * scale))
    }
}

impl Likeness {
    pub fn of(grid: &Plant) -> Result<Likeness> {
        let to_usual_base = Extras::default().base_mva / Extras::of(grid)?.base_mva;
        let [generation, is_running] =
            ["generation", "has_generator"].map(|name| grid.column(Place::Node, name, 0.0));
        let generation = generation.iter().zip(is_running).map(|(mw, is_running)| mw * is_running);
        let reactances = grid.column(Place::Edge, "reactance", 0.0);
        Ok(Likeness {
            load: Spread::of(&grid.column(Place::Node, "load", 0.0)),
            generation: Spread::of(&generation.collect_vec()),
            reactance: Spread::of(&reactances.iter().map(|x| x * to_usual_base).collect_vec()),
            mean_flow: Network::of(grid)?.solve()?.mean(),
        })
    }
}

/// Draws the buses and lines from the library, places loads and generators, and rates the lines.
pub fn design(
    topology: &Topology,
    library: &Arc<Library>,
    like: Option<&Likeness>,
    seed: Seed,
) -> Result<Plant> {
    let rng = &mut seed.rng();
    let drawn = draw_components(topology, library, rng)?;
    let (mut grid, mut flow) = place(drawn.clone(), like, rng)?;
    if let Some(Likeness { mean_flow, .. }) = like {
        for _ in 1..PLACEMENTS {
            let other = place(drawn.clone(), like, rng)?;
            if (other.1.mean() - mean_flow).abs() < (flow.mean() - mean_flow).abs() {
                (grid, flow) = other;
            }
        }
    }
    let usual = flow.mean();
    for (line, flow) in (0..).zip(flow.flows) {
        grid.set(Site::Edge(line), "rating", RATING_MARGIN * flow.abs().max(usual))?;
    }
    Ok(grid)
}

/// Puts loads and generators at random buses, balances them, and solves the grid.
fn place(mut grid: Plant, like: Option<&Likeness>, rng: &mut Rng) -> Result<(Plant, Flow)> {
    let shares = like.map_or(USUAL_SHARES, |like| [like.load.share, like.generation.share]);
    let [(loads, unloaded), (generators, _)] = shares.map(|share| {
        let mut buses = grid.sites_of("bus").collect_vec();
        buses.shuffle(rng);
        let others =
            buses.split_off(buses.len().min((share * buses.len() as f64).round() as usize));
        (buses, others)
    });
    unloaded.iter().try_for_each(|&bus| grid.set(bus, "load", 0.0))?;
    for &bus in &generators {
        grid.set(bus, "kind", GENERATOR_BUS)?;
        grid.set(bus, "has_generator", 1.0)?;
    }
    if let Some(like) = like {
        let lines = grid.sites_of("line").collect_vec();
        like.load.impose(&mut grid, &loads, "load")?;
        like.generation.impose(&mut grid, &generators, "generation")?;
        like.reactance.impose(&mut grid, &lines, "reactance")?;
    }
    balance(&mut grid)?;
    let flow = Network::of(&grid)?.solve()?;
    Ok((grid, flow))
}

fn draw_components(topology: &Topology, library: &Arc<Library>, rng: &mut Rng) -> Result<Plant> {
    let mut topology = topology.clone();
    let buses = topology.nodes;
    topology.names.get_or_insert_with(|| (1..=buses).map(|bus| bus.to_string()).collect());
    let catalogue = &library.catalogue;
    let mut draw = |role, count| -> Result<Vec<Instance>> {
        let one = |_| Instance::draw(catalogue, catalogue.pick_role(role, rng)?, &[], rng);
        (0..count).map(one).collect()
    };
    Ok(Plant {
        library: library.clone(),
        nodes: draw("bus", buses)?,
        edges: draw("line", topology.edges.len())?,
        edge_names: Some(branch_names(&topology)),
        topology: topology.into(),
        extras: serde_json::to_value(Extras::default())?,
    })
}

/// In each island, scales the generation to the load, and makes the largest generator the reference.
/// An island that has no generator gets one.
fn balance(grid: &mut Plant) -> Result<()> {
    let [load, drawn, is_running] =
        ["load", "generation", "has_generator"].map(|name| grid.column(Place::Node, name, 0.0));
    let islands = Network::of(grid)?.islands().into_iter().zip(0_usize..).into_group_map();
    for buses in islands.values() {
        let output = |bus: usize| drawn[bus] * is_running[bus];
        let largest = buses.iter().max_by(|&&a, &&b| output(a).total_cmp(&output(b)));
        let reference = *largest.expect("an island has a bus");
        let output = |bus: usize| if bus == reference { drawn[bus] } else { output(bus) };
        let scale = buses.iter().map(|&bus| load[bus]).sum::<f64>()
            / buses.iter().map(|&bus| output(bus)).sum::<f64>().max(f64::EPSILON);
        for &bus in buses {
            grid.set(Site::Node(bus as u32), "generation", output(bus) * scale)?;
        }
        grid.set(Site::Node(reference as u32), "kind", REFERENCE_BUS)?;
        grid.set(Site::Node(reference as u32), "has_generator", 1.0)?;
    }
    Ok(())
}
