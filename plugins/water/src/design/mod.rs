//! Makes a water network that works from a bare topology.

mod branches;
mod diameters;
mod equipment;
mod imitation;
mod likeness;
mod operation;
mod pressure;
mod sizing;
mod stations;
mod town;

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::memory::Footprint;
use cosym_core::solver::{Instance, Site};
use cosym_core::{Library, Names, Options, Parameter, Plant, Rng, Seed, Topology, progress};
use cosym_plants::ShortestPathForest;
use foldhash::HashSet;
use itertools::Itertools;

use crate::extras::Extras;
use crate::inp::FORMULAS;
use crate::units::FLOWS;
pub(crate) use likeness::Likeness;
pub(crate) use operation::{Comparison, compare};
use town::Town;

/// Most of it goes to simulating a day.
const FOOTPRINT: Footprint = Footprint { node: 900.0, edge: 500.0 };

/// The options of a design.
pub(crate) fn parameters() -> Vec<Parameter> {
    let count = |name, help| Parameter::integer(name, help).optional();
    let pressure = "metres of pressure at the worst junction, at the worst hour";
    vec![
        count("reservoirs", "reservoirs of a new network; by default one for 1,500 nodes").min(1),
        count("tanks", "tanks of a new network; by default one for 300 nodes").min(0),
        Parameter::switch("gravity", "feed a new network by gravity, without pumps"),
        Parameter::number("least_pressure", pressure).min(5).max(200).default(25),
        Parameter::text("units", "a new network's unit of flow [default: LPS]")
            .choices(&FLOWS.map(|f| f.0))
            .optional(),
        Parameter::text("headloss", "a new network's formula [default: H-W]")
            .choices(&FORMULAS.map(|f| f[0]))
            .optional(),
    ]
}

const NODES_PER_RESERVOIR: usize = 1500;
const NODES_PER_TANK: usize = 300;
const LINKS_PER_THROTTLE: usize = 150;

/// The mean length of a pipe in metres, unless the network is a twin.
const USUAL_LENGTH: f64 = 100.0;

/// The usual numbers of reservoirs and of tanks in a network of this size.
pub fn usual_sources(nodes: usize) -> [usize; 2] {
    [nodes.div_ceil(NODES_PER_RESERVOIR), (nodes + NODES_PER_TANK / 2) / NODES_PER_TANK]
}

/// A network that is being designed.
struct Draft {
    plant: Plant,
    extras: Extras,
    town: Town,
    /// The role of its pipes.
    formula: &'static str,
    reservoirs: Vec<u32>,
    tanks: Vec<u32>,
    rng: Rng,
}

pub(crate) fn design(
    topology: &Topology,
    library: &Arc<Library>,
    like: Option<&Likeness>,
    options: &Options,
    seed: Seed,
) -> Result<Plant> {
    Ok(design_and_judge(topology, library, like, options, seed)?.0)
}

/// Also gives the distance from the original, if the network imitates how that runs.
pub(crate) fn design_and_judge(
    topology: &Topology,
    library: &Arc<Library>,
    like: Option<&Likeness>,
    options: &Options,
    seed: Seed,
) -> Result<(Plant, Option<f64>)> {
    ensure!(topology.edges.iter().all(|[a, b]| a != b), "a pipe cannot start and end at one node");
    let _memory = FOOTPRINT.claim("a water network", topology.nodes, topology.edges.len())?;
    if let Some(operation) = like.and_then(|like| like.operation.as_ref()) {
        let draft = |attempt| draft(topology, library, like, options, seed.child(attempt));
        if let Some((gap, imitation)) =
            imitation::closest(draft, like.map_or(&[], |it| &it.demands), operation, options)?
        {
            return Ok((imitation.finish()?, Some(gap)));
        }
        progress::note(
            "no twin that runs as the original does is sound, so this one is designed afresh",
        );
    }
    let mut draft = draft(topology, library, like, options, seed)?;
    let demands = like.map_or(&[][..], |like| &like.demands);
    draft.settle(if demands.iter().any(|&demand| demand > 0.0) { demands } else { &[] })?;
    let flows = draft.lay_pipes()?;
    if like.is_none_or(|like| like.is_pumped) && !options.get::<bool>("gravity")? {
        draft.add_pumps(&flows)?;
    }
    let spare = flows.iter().positions(|&flow| flow == 0.0).collect_vec();
    draft.add_throttles(spare, flows.len().div_ceil(LINKS_PER_THROTTLE))?;
    draft.balance(options.get("least_pressure")?)?;
    Ok((draft.finish()?, None))
}

/// A town with places for its sources, and as yet no components.
fn draft(
    topology: &Topology,
    library: &Arc<Library>,
    like: Option<&Likeness>,
    options: &Options,
    seed: Seed,
) -> Result<Draft> {
    let mut rng = seed.rng();
    let town =
        Town::new(topology, like.map_or(USUAL_LENGTH, |like| like.mean_length.max(1.0)), &mut rng);
    let alike =
        like.map(|like| like.sources.map(|share| (share * topology.nodes as f64).round() as usize));
    let [reservoirs, tanks] = alike.unwrap_or(usual_sources(topology.nodes));
    let count = |name, usual| options.get(name).map(|count: Option<usize>| count.unwrap_or(usual));
    let counts = [count("reservoirs", reservoirs.max(1))?, count("tanks", tanks)?];
    let [reservoirs, tanks] = place_sources(topology, &town, counts, &mut rng)?;
    let plant = Plant {
        library: library.clone(),
        topology: town.map(topology).into(),
        edge_names: None,
        nodes: Vec::new(),
        edges: Vec::new(),
        extras: Default::default(),
    };
    let mut extras = town::calendar();
    let choice = |name, alike: Option<&String>, known: &[&str]| -> Result<usize> {
        let named = options.get::<Option<String>>(name)?.or(alike.cloned());
        Ok(known.iter().position(|known| Some(*known) == named.as_deref()).unwrap_or(0))
    };
    let units = ["LPS"].into_iter().chain(FLOWS.map(|unit| unit.0)).collect_vec();
    extras.units.flow = units[choice("units", like.map(|like| &like.units), &units)?].to_owned();
    let formula =
        FORMULAS[choice("headloss", like.map(|like| &like.headloss), &FORMULAS.map(|f| f[0]))?][1];
    Ok(Draft { plant, extras, town, formula, reservoirs, tanks, rng })
}

/// Spreads the reservoirs and then the tanks over the town, at dead ends where there are enough.
fn place_sources(
    topology: &Topology,
    town: &Town,
    counts: [usize; 2],
    rng: &mut Rng,
) -> Result<[Vec<u32>; 2]> {
    use rand::seq::SliceRandom;
    let mut forest = ShortestPathForest::new(topology, town.lengths.clone());
    let mut all = (0..topology.nodes as u32).collect_vec();
    all.shuffle(rng);
    let lonely = all.iter().find(|&&node| forest.incident[node].is_empty());
    ensure!(lonely.is_none(), "node {} has no pipe", topology.name(lonely.copied().unwrap_or(0)));
    let wanted = counts[0] + counts[1];
    ensure!(
        2 * wanted <= all.len(),
        "{} nodes are too few for {wanted} reservoirs and tanks",
        all.len()
    );
    let dead_ends =
        all.iter().copied().filter(|&node| forest.incident[node].len() == 1).collect_vec();
    let next = |forest: &mut ShortestPathForest<'_>| {
        forest.add_farthest(&dead_ends).or_else(|| forest.add_farthest(&all))
    };
    let mut reservoirs = (0..counts[0]).filter_map(|_| next(&mut forest)).collect_vec();
    // A part of the town that no pipe joins to the rest needs a reservoir of its own.
    for &node in &all {
        if forest.distances[node as usize].is_infinite() {
            forest.add_root(node);
            reservoirs.push(node);
        }
    }
    Ok([reservoirs, (0..counts[1]).filter_map(|_| next(&mut forest)).collect()])
}

impl Draft {
    /// A forest along the streets, as yet without roots.
    fn forest(&self) -> ShortestPathForest<'_> {
        ShortestPathForest::new(&self.plant.topology, self.town.lengths.clone())
    }

    /// An instance of a part that has `role`, picked by weight.
    fn draw(&mut self, role: &str, given: &[(&str, f64)]) -> Result<Instance> {
        let catalogue = self.plant.catalogue();
        Instance::draw(catalogue, catalogue.pick_role(role, &mut self.rng)?, given, &mut self.rng)
    }

    fn sources(&self) -> HashSet<u32> {
        self.reservoirs.iter().chain(&self.tanks).copied().collect()
    }

    fn value(&self, site: Site, parameter: &str) -> f64 {
        self.plant.value(site, parameter).unwrap_or(0.0)
    }

    fn topology(&mut self) -> &mut Topology {
        Arc::make_mut(&mut self.plant.topology)
    }

    /// Names each component after its role, unless the topology came with names.
    fn finish(mut self) -> Result<Plant> {
        self.tabulate_foreign_laws()?;
        let prefixes =
            [("junction", "J"), ("reservoir", "R"), ("tank", "T"), ("pump", "PU"), ("valve", "V")];
        let mut counts = [0; 6];
        let mut names = self.plant.sites().map(|site| {
            let kind = prefixes.iter().position(|kind| self.plant.part(site).is(kind.0));
            let count = &mut counts[kind.unwrap_or(prefixes.len())];
            *count += 1;
            format!("{}{count}", kind.map_or("P", |kind| prefixes[kind].1))
        });
        let nodes: Names = names.by_ref().take(self.plant.nodes.len()).collect();
        self.plant.edge_names = Some(names.collect());
        self.topology().names.get_or_insert(nodes);
        self.plant.extras = serde_json::to_value(&self.extras)?;
        Ok(self.plant)
    }
}
