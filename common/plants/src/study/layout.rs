//! How far apart the sites of a plant are, and where sensors go.

use anyhow::{Result, bail, ensure};
use cosym_core::library::Place;
use cosym_core::solver::Site;
use cosym_core::{Plant, Topology};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::{On, ShortestPathForest, find_site};

/// The length of an edge that states none.
const UNIT_LENGTH: f64 = 1.0;

/// No more sensors than this are placed, unless the user asks.
const MOST_SENSORS_BY_DEFAULT: usize = 40;

/// A graph with a vertex for each site, along which distances are measured.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    graph: Topology,
    lengths: Vec<f64>,
    /// The vertex in the middle of the first edge.
    first_middle: u32,
}

impl Layout {
    pub fn new(plant: &Plant, settings: &Settings) -> Result<Layout> {
        let (topology, mut lengths) = (&plant.topology, Vec::new());
        if let Some(length) = &settings.length {
            lengths = plant.column(Place::Edge, length, UNIT_LENGTH);
            if let Some(edge) = lengths.iter().position(|&length| length < 0.0) {
                bail!("the `{length}` of `{}` is negative", plant.name(Site::Edge(edge as u32)));
            }
        }
        lengths.resize(topology.edges.len(), UNIT_LENGTH);
        let first = topology.nodes as u32;
        let halves =
            (first..).zip(&topology.edges).flat_map(|(middle, ends)| ends.map(|end| [end, middle]));
        // Two sites must never be at distance 0, which means that they are the same.
        let half = |length: &f64| [(length / 2.0).max(f64::MIN_POSITIVE); 2];
        Ok(Layout {
            graph: Topology::new(topology.nodes + topology.edges.len(), halves.collect()),
            lengths: lengths.iter().flat_map(half).collect(),
            first_middle: first,
        })
    }

    pub fn vertex(&self, site: Site) -> u32 {
        match site {
            Site::Node(node) => node,
            Site::Edge(edge) => self.first_middle + edge,
        }
    }

    /// A forest over the vertices, as yet without roots.
    pub fn forest(&self) -> ShortestPathForest<'_> {
        ShortestPathForest::new(&self.graph, self.lengths.clone())
    }

    /// Each sensor goes to the possible site that is farthest from all sensors, and from the nodes
    /// that can have none.
    pub fn place_sensors(&self, plant: &Plant, settings: &Settings) -> Result<Vec<Site>> {
        let (on, role) = (settings.on.unwrap_or(On::Nodes), settings.sensor_role.as_deref());
        if !settings.sensors_at.is_empty() {
            let names = settings.sensors_at.iter().unique();
            return names.map(|name| find_site(plant, on, name)).collect();
        }
        let (possible, others): (Vec<Site>, Vec<Site>) =
            on.sites(plant).partition(|&site| role.is_none_or(|role| plant.part(site).is(role)));
        let (room, noun) = (possible.len(), role.unwrap_or(on.noun()));
        ensure!(room > 0, "there is no {noun} to put a sensor on");
        let count = settings.sensors.unwrap_or(room.isqrt().min(MOST_SENSORS_BY_DEFAULT));
        ensure!(count <= room, "{count} sensors are more than the {room} {noun}s");
        super::check_sensor_count(count)?;
        let (mut forest, mut vertices) =
            (self.forest(), possible.iter().map(|&site| self.vertex(site)).collect_vec());
        if on == On::Nodes && !others.is_empty() {
            others.into_iter().for_each(|site| forest.add_root(self.vertex(site)));
            vertices.retain(|&vertex| forest.distances[vertex as usize].is_finite());
        }
        let chosen = (0..count).filter_map(|_| forest.add_farthest(&vertices));
        let site_at = |vertex| possible.iter().copied().find(|&site| self.vertex(site) == vertex);
        Ok(chosen.filter_map(site_at).sorted_unstable().collect())
    }
}
