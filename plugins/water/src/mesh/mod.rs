//! Planar meshes like the street plans that water mains follow.

mod growth;
mod streets;

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::memory::Footprint;
use cosym_core::progress::Progress;
use cosym_core::topology::Column;
use cosym_core::{
    Document, Library, Options, Parameter, Plugin, PluginInfo, Seed, Topology, TopologyGenerator,
};
use cosym_graphs::SimpleGraph;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::design::{self, Likeness};
use crate::extras::Extras;
use growth::Mesh;
use streets::Streets;

/// How many meshes are tried for one that has the wanted mean path, and how near is near enough.
const ATTEMPTS: u64 = 40;
const NEAR_ENOUGH: f64 = 0.02;
/// No luck makes up for this error in the logarithm, once the town can be changed no further.
const OUT_OF_REACH: f64 = 0.5;
/// The mean path of more nodes comes from a sample of sources, so that time stays near linear.
const LARGEST_EXACT: usize = 1000;

/// How far the spread moves for each factor of e by which the mean path is too short.
const SPREAD_PER_SHORTFALL: f64 = 3.0;

/// The spread at which the tree is all trunk mains.
const LEAST_SPREAD: f64 = -2.0;

/// A water twin gets other streets while its distance from the original is above this: up to so many
/// layouts, with so many nodes in all.
const ALIKE: f64 = 0.12;
const MOST_LAYOUTS: usize = 6;
const LAYOUT_EFFORT: usize = 5000;

/// Its claim to make the twins of a water network.
const SUITS_WATER: u32 = 10;

const FOOTPRINT: Footprint = Footprint { node: 300.0, edge: 0.0 };

/// `mesh`: a connected graph that is drawn without crossings, with `x` and `y` in metres.
///
/// Points are scattered about 100 m apart, and the edges are chosen from their Gabriel graph: first a
/// noisy minimum spanning tree, then edges that close loops, up to the mean `degree`. Edges are then
/// moved along loops until the share of `dead_ends` is met, if it can be. Degrees stay at most 4
/// wherever that is possible. Time is O(n log n). A wanted `mean_path` is
/// met by stretching the town or by giving it trunk mains.
#[derive(Clone, Copy, Debug)]
pub struct PlanarMesh;

impl Plugin for PlanarMesh {
    fn info(&self) -> PluginInfo {
        let dead_ends =
            Parameter::number("dead_ends", "share of the nodes that have one neighbour");
        let mean_path = Parameter::number("mean_path", "mean distance in hops to aim for");
        PluginInfo::new("mesh", "planar mesh with dead ends and loops, like water mains")
            .with(
                Parameter::integer("nodes", "number of nodes").min(3).max(10_000_000).default(100),
            )
            .with(Parameter::number("degree", "mean degree").min(1).max(4).default(2.3))
            .with(dead_ends.min(0).max(1).default(0.2))
            .with(mean_path.min(1).optional())
    }
}

/// What a twin is made from.
#[derive(Serialize, Deserialize)]
struct MeshShape {
    nodes: f64,
    mean_degree: f64,
    share_degree_1: f64,
    mean_path: f64,
    /// The share of the nodes that are in branches, which have no loop.
    #[serde(default)]
    share_in_branches: f64,
    /// Only for a water network, whose twin is one too.
    water: Option<(Likeness, Arc<Library>)>,
}

/// The counts that a mesh is to have.
struct Counts {
    nodes: usize,
    edges: usize,
    dead_ends: usize,
    /// The share of the town, around its middle, to which the loops keep.
    looped: f64,
}

impl Counts {
    /// A `spread` above 0 stretches the town, and one below 0 gives it trunk mains.
    fn grow(&self, spread: f64, seed: Seed) -> Topology {
        let rng = &mut seed.rng();
        let streets = Streets::scatter(self.nodes, self.edges, spread.max(0.0).exp(), rng);
        let mut mesh = Mesh::tree(&streets, (spread / LEAST_SPREAD).clamp(0.0, 1.0), rng);
        mesh.close_loops(self.edges, self.looped, rng);
        mesh.tune_dead_ends(self.dead_ends, rng);
        let mut topology = Topology::new(self.nodes, mesh.edges());
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            let column = streets.points.iter().map(|point| point[axis]).collect();
            topology.node_attributes.insert(name.to_owned(), Column::Numbers(column));
        }
        topology
    }

    fn grow_with_mean_path(&self, wanted: f64, seed: Seed) -> Topology {
        let (mut spread, mut best) = (0.0_f64, (f64::INFINITY, Topology::default()));
        let progress = Progress::start("laying out streets", ATTEMPTS as usize);
        for attempt in 0..ATTEMPTS {
            let topology = self.grow(spread, seed.child(attempt));
            let graph = SimpleGraph::new(self.nodes, topology.edges.iter().copied());
            let shortfall = (wanted / graph.distances_from(LARGEST_EXACT).mean).ln();
            if shortfall.abs() < best.0 {
                best = (shortfall.abs(), topology);
            }
            if best.0 < NEAR_ENOUGH {
                break;
            }
            let next = (spread + SPREAD_PER_SHORTFALL * shortfall)
                .clamp(LEAST_SPREAD, (self.nodes as f64).ln());
            if next == spread && shortfall.abs() > OUT_OF_REACH {
                break;
            }
            spread = next;
            progress.advance(1);
        }
        best.1
    }
}

/// The share of the nodes that go if dead ends are cut off again and again.
fn share_in_branches(graph: &SimpleGraph) -> f64 {
    let mut degrees: Vec<usize> = graph.degrees().collect();
    let mut tips: Vec<u32> =
        (0..graph.nodes() as u32).filter(|&it| degrees[it as usize] == 1).collect();
    let mut count = 0.0;
    while let Some(tip) = tips.pop() {
        count += 1.0;
        for &next in &graph.neighbours()[tip] {
            degrees[next as usize] -= 1;
            tips.extend((degrees[next as usize] == 1).then_some(next));
        }
    }
    count / graph.nodes() as f64
}

impl PlanarMesh {
    fn lay_out(options: &Options, looped: f64, seed: Seed) -> Result<Topology> {
        let nodes: usize = options.get("nodes")?;
        let count = |name, per: f64| {
            options.get(name).map(|x: f64| (x * nodes as f64 / per).round() as usize)
        };
        let counts = Counts {
            nodes,
            edges: count("degree", 2.0)?.max(nodes - 1),
            dead_ends: count("dead_ends", 1.0)?,
            looped,
        };
        let _memory = FOOTPRINT.claim("a mesh", nodes, counts.edges)?;
        let topology = match options.get("mean_path")? {
            Some(wanted) => counts.grow_with_mean_path(wanted, seed),
            None => counts.grow(0.0, seed),
        };
        let most = 2.0 * topology.edges.len() as f64 / nodes as f64;
        ensure!(
            topology.edges.len() == counts.edges,
            "these {nodes} nodes allow a `degree` of at most {most:.2}"
        );
        Ok(topology)
    }
}

impl TopologyGenerator for PlanarMesh {
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        PlanarMesh::lay_out(options, 1.0, seed)
    }

    fn suitability(&self, original: &Document) -> u32 {
        if original.plant().is_ok_and(|plant| Extras::of(&plant).is_ok()) { SUITS_WATER } else { 0 }
    }

    fn profile(&self, original: &Document, _: &Options, _: Seed) -> Result<Option<Value>> {
        let graph = cosym_graphs::simple_graph(original);
        let (nodes, dead_ends) =
            (graph.nodes() as f64, graph.degrees().filter(|&degree| degree == 1).count());
        let water = original
            .plant()
            .ok()
            .and_then(|plant| Some((Likeness::of(&plant).ok()?, plant.library.clone())));
        let (mean_degree, share_degree_1) =
            (2.0 * graph.edges() as f64 / nodes, dead_ends as f64 / nodes);
        let profile = MeshShape {
            nodes,
            mean_degree,
            share_degree_1,
            mean_path: graph.distances_from(LARGEST_EXACT).mean,
            share_in_branches: if water.is_some() { share_in_branches(&graph) } else { 0.0 },
            water,
        };
        Ok(Some(serde_json::to_value(profile)?))
    }

    /// Paths in a plane grow with the square root of the size.
    fn twin(&self, profile: &Value, scale: f64, _: &Options, seed: Seed) -> Result<Document> {
        let MeshShape { nodes, mean_degree, share_degree_1, mean_path, share_in_branches, water } =
            MeshShape::deserialize(profile)?;
        let options = Options::default()
            .with("nodes", (nodes * scale).round().max(3.0))
            .with("degree", mean_degree.max(1.0))
            .with("dead_ends", share_degree_1)
            .with("mean_path", (mean_path * scale.sqrt()).max(1.0));
        let looped = 1.0 - share_in_branches;
        let options = options.checked(&self.info().parameters)?;
        let lay_out = |seed: Seed| {
            anyhow::Ok(cosym_graphs::shuffled(
                &PlanarMesh::lay_out(&options, looped, seed.child(0))?,
                seed.child(2),
            ))
        };
        let Some((likeness, library)) = water else { return Ok(lay_out(seed)?.into()) };
        library.validate()?;
        let usual = Options::default().checked(&design::parameters())?;
        let attempt = |seed: Seed| {
            design::design_and_judge(
                &lay_out(seed)?,
                &library,
                Some(&likeness),
                &usual,
                seed.child(1),
            )
        };
        let mut best = attempt(seed)?;
        // How much of the water stands still depends on the streets, which no design can make up for.
        for layout in 1..MOST_LAYOUTS.min(LAYOUT_EFFORT / best.0.nodes.len()) {
            let Some(gap) = best.1.filter(|&gap| gap > ALIKE) else { break };
            let other = attempt(seed.named("layouts").child(layout as u64))?;
            if other.1.is_some_and(|own| own < gap) {
                best = other;
            }
        }
        Ok(best.0.into())
    }
}
