//! A graph with parts on its nodes and edges.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Change;
use crate::library::{Catalogue, Part, Place};
use crate::{Library, Names, Rng, Topology, suggest};

/// A system made of a library's [`Part`]s: a water network, a gene network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plant {
    /// Where its parts come from.
    pub library: Arc<Library>,
    /// Its graph, with the nodes' names and positions.
    pub topology: Arc<Topology>,
    /// The edges' names, if they have any.
    #[serde(default)]
    pub edge_names: Option<Names>,
    /// What is on each node.
    pub nodes: Vec<Instance>,
    /// What is on each edge; empty if edges are bare wires.
    pub edges: Vec<Instance>,
    /// What belongs to no single node or edge, such as demand patterns. Its shape is agreed between
    /// the formats and solvers of a field.
    #[serde(default)]
    pub extras: Value,
}

/// One component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// Its index into [`Catalogue::parts`].
    pub part: u16,
    /// A value for each of the part's parameters.
    pub values: Vec<f64>,
}

/// A node or an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Site {
    /// The node with this number.
    Node(u32),
    /// The edge with this number.
    Edge(u32),
}

impl Instance {
    /// An instance of `part` with the values that are `given`, and draws for the rest.
    pub fn draw(
        catalogue: &Catalogue,
        part: u16,
        given: &[(&str, f64)],
        rng: &mut Rng,
    ) -> Result<Instance> {
        Ok(Instance { part, values: catalogue.part(part).draw(given, rng)? })
    }
}

impl Plant {
    /// The parts that it can have.
    pub fn catalogue(&self) -> &Catalogue {
        &self.library.catalogue
    }

    /// Every site that has a component: the nodes, then the edges.
    pub fn sites(&self) -> impl Iterator<Item = Site> + Clone + use<> {
        let (nodes, edges) = (self.nodes.len() as u32, self.edges.len() as u32);
        (0..nodes).map(Site::Node).chain((0..edges).map(Site::Edge))
    }

    /// The sites whose component has `role`.
    pub fn sites_of(&self, role: &str) -> impl Iterator<Item = Site> + Clone {
        self.sites().filter(move |&site| self.part(site).is(role))
    }

    /// The component at a site.
    pub fn instance(&self, site: Site) -> &Instance {
        match site {
            Site::Node(node) => &self.nodes[node as usize],
            Site::Edge(edge) => &self.edges[edge as usize],
        }
    }

    /// The kind of component at a site.
    pub fn part(&self, site: Site) -> &Part {
        self.catalogue().part(self.instance(site).part)
    }

    /// What a site is called. An edge without a name is called by its ends.
    pub fn name(&self, site: Site) -> Cow<'_, str> {
        match (site, &self.edge_names) {
            (Site::Node(node), _) => self.topology.name(node),
            (Site::Edge(edge), Some(names)) => names[edge].into(),
            (Site::Edge(edge), None) => {
                let [from, to] = self.topology.edges[edge as usize].map(|n| self.topology.name(n));
                format!("{from}_{to}").into()
            }
        }
    }

    /// The node called `name`, or an error that suggests another.
    pub fn node(&self, name: &str) -> Result<u32> {
        let known = (0..self.nodes.len() as u32).map(|node| self.topology.name(node));
        let found = match &self.topology.names {
            Some(names) => names.find(name),
            None => name.parse().ok().filter(|&node| (node as usize) < self.nodes.len()),
        };
        found.with_context(|| suggest::unknown("node", name, known))
    }

    /// The names of some nodes, for a message: the first few, and how many more there are.
    pub fn list(&self, nodes: &[u32]) -> String {
        self.list_sites(nodes.iter().map(|&node| Site::Node(node)))
    }

    /// As [`Plant::list`], for nodes or edges.
    pub fn list_sites(&self, sites: impl ExactSizeIterator<Item = Site>) -> String {
        const MOST_SHOWN: usize = 12;
        let count = sites.len();
        let shown = sites.take(MOST_SHOWN).map(|site| self.name(site)).join(", ");
        match count.saturating_sub(MOST_SHOWN) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }

    /// The value of a parameter at a site, if its part has one of that name.
    pub fn value(&self, site: Site, parameter: &str) -> Option<f64> {
        Some(self.instance(site).values[self.part(site).parameter(parameter)?])
    }

    /// Sets a parameter at a site.
    pub fn set(&mut self, site: Site, parameter: &str, value: f64) -> Result<()> {
        let index = self.require_parameter(site, parameter)?;
        match site {
            Site::Node(node) => self.nodes[node as usize].values[index] = value,
            Site::Edge(edge) => self.edges[edge as usize].values[index] = value,
        }
        Ok(())
    }

    /// The place of a parameter among the values at a site, or an error that suggests another.
    pub fn require_parameter(&self, site: Site, parameter: &str) -> Result<usize> {
        let part = self.part(site);
        part.parameter(parameter).with_context(|| {
            let known = part.parameters.iter().map(|known| &known.name);
            suggest::unknown(&format!("`{}` parameter", part.name), parameter, known)
        })
    }

    /// A parameter of every node or of every edge, with `absent` where a part has none.
    pub fn column(&self, place: Place, parameter: &str, absent: f64) -> Vec<f64> {
        let indices = self.catalogue().parts.iter().map(|p| p.parameter(parameter)).collect_vec();
        let value = |instance: &Instance| {
            indices[usize::from(instance.part)].map_or(absent, |index| instance.values[index])
        };
        (if place == Place::Edge { &self.edges } else { &self.nodes }).iter().map(value).collect()
    }

    /// The changes that a defect makes at a site from the time `from`, and those that undo it at the
    /// time `until`. `own` holds the values of the defect's parameters.
    pub fn apply_fault(
        &self,
        site: Site,
        defect: u16,
        own: &[f64],
        (from, until): (f64, Option<f64>),
    ) -> Result<Vec<Change>> {
        let defect = &self.catalogue().defects[usize::from(defect)];
        let set = defect.apply(own, self.part(site), &self.instance(site).values)?;
        let undo = |(parameter, _): &(String, f64)| {
            let (from, value) = (until?, self.value(site, parameter)?);
            Some(Change { site, parameter: parameter.clone(), value, from })
        };
        let repairs = set.iter().filter_map(undo).collect_vec();
        let change = |(parameter, value)| Change { site, parameter, value, from };
        Ok(set.into_iter().map(change).chain(repairs).collect())
    }

    /// How many components have each of the catalogue's main roles, under the role's plural.
    pub fn census(&self) -> Vec<(String, usize)> {
        let parts = self.catalogue().parts.iter().filter(|part| part.place != Place::Aside);
        let roles = parts.filter_map(|part| part.roles.first()).unique();
        let plural = |role: &str| format!("{role}{}", if role.ends_with('s') { "es" } else { "s" });
        roles.map(|role| (plural(role), self.sites_of(role).count())).collect()
    }

    /// Checks that each node and edge has a part that belongs there, with a value for each parameter.
    pub fn validate(&self) -> Result<()> {
        self.topology.validate()?;
        let edges = self.topology.edges.len();
        let fits = self.nodes.len() == self.topology.nodes
            && [0, edges].contains(&self.edges.len())
            && self.edge_names.as_ref().is_none_or(|names| names.len() == edges);
        ensure!(fits, "the components and names do not match the nodes and edges");
        for site in self.sites() {
            let Instance { part, values } = self.instance(site);
            let place = if matches!(site, Site::Node(_)) { Place::Node } else { Place::Edge };
            let part = self.catalogue().parts.get(usize::from(*part));
            let is_sound = part
                .is_some_and(|p| p.place == place && p.parameters.len() == values.len())
                && values.iter().all(|value| value.is_finite());
            ensure!(is_sound, "the component of `{}` does not fit its kind", self.name(site));
        }
        Ok(())
    }
}
