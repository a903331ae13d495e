//! How far apart places are, along the pipes. A link is at its middle.

use cosym_core::Plant;
use cosym_core::library::Place;
use cosym_core::solver::Site;
use cosym_plants::ShortestPathForest;
use foldhash::HashMap;

/// A forest along the pipes, as yet without roots.
pub(super) fn along_pipes(plant: &Plant) -> ShortestPathForest<'_> {
    ShortestPathForest::new(&plant.topology, plant.column(Place::Edge, "length", 0.0))
}

/// At most `most` of the junctions, spread evenly over the network, in order.
pub(super) fn spread_junctions(plant: &Plant, most: usize) -> Vec<u32> {
    let is_junction = |&node: &u32| plant.part(Site::Node(node)).is("junction");
    let junctions: Vec<u32> = (0..plant.nodes.len() as u32).filter(is_junction).collect();
    if junctions.len() <= most {
        return junctions;
    }
    let mut forest = along_pipes(plant);
    let mut chosen: Vec<u32> = (0..most).filter_map(|_| forest.add_farthest(&junctions)).collect();
    chosen.sort_unstable();
    chosen
}

/// The nodes by which a site is reached, each with the distance from there.
fn entrances(plant: &Plant, site: Site) -> [(u32, f64); 2] {
    match site {
        Site::Node(node) => [(node, 0.0); 2],
        Site::Edge(edge) => {
            let half = plant.value(site, "length").unwrap_or(0.0) / 2.0;
            plant.topology.edges[edge as usize].map(|node| (node, half))
        }
    }
}

/// What lies within some distance of a site.
pub(super) struct Surroundings<'a> {
    plant: &'a Plant,
    centre: Site,
    radius: f64,
    nodes: [(HashMap<u32, f64>, f64); 2],
}

impl<'a> Surroundings<'a> {
    pub fn new(
        plant: &'a Plant,
        forest: &ShortestPathForest<'_>,
        centre: Site,
        radius: f64,
    ) -> Self {
        let nodes = entrances(plant, centre).map(|(node, way)| (forest.around(node, radius), way));
        Surroundings { plant, centre, radius, nodes }
    }

    /// The distance to a site, if it lies within them.
    pub fn distance(&self, site: Site) -> Option<f64> {
        let ways = itertools::iproduct!(&self.nodes, entrances(self.plant, site));
        let ways =
            ways.filter_map(|((near, first), (node, last))| Some(first + near.get(&node)? + last));
        let ways = ways.chain((site == self.centre).then_some(0.0));
        ways.reduce(f64::min).filter(|&distance| distance <= self.radius)
    }
}
