//! Sites and their parameters, by name.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::solver::Site;
use cosym_core::{Names, Plant, suggest};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// One of the two kinds of site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum On {
    /// The nodes.
    #[serde(alias = "node")]
    Nodes,
    /// The edges.
    #[serde(alias = "edge")]
    Edges,
}

impl On {
    pub(crate) const BOTH: [On; 2] = [On::Nodes, On::Edges];

    /// The kind of a site.
    pub fn of(site: Site) -> On {
        match site {
            Site::Node(_) => On::Nodes,
            Site::Edge(_) => On::Edges,
        }
    }

    /// The plant's sites of this kind.
    pub fn sites(self, plant: &Plant) -> impl Iterator<Item = Site> + Clone + use<> {
        plant.sites().filter(move |&site| On::of(site) == self)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            On::Nodes => "node",
            On::Edges => "edge",
        }
    }

    /// The site of this kind that is called `name`, in a plant [`with_edge_names`].
    pub(crate) fn find(self, plant: &Plant, name: &str) -> Option<Site> {
        let (site, count): (fn(u32) -> Site, _) = match self {
            On::Nodes => (Site::Node, plant.nodes.len()),
            On::Edges => (Site::Edge, plant.edges.len()),
        };
        let number = match (self, &plant.topology.names) {
            (On::Nodes, Some(names)) => names.find(name)?,
            (On::Nodes, None) => name.parse().ok()?,
            (On::Edges, _) => plant.edge_names.as_ref()?.find(name)?,
        };
        ((number as usize) < count).then(|| site(number))
    }
}

/// A name of its own for each edge. By their ends alone, parallel edges would share one.
pub fn edge_names(plant: &Plant) -> Cow<'_, Names> {
    if let Some(names) = &plant.edge_names {
        return Cow::Borrowed(names);
    }
    let mut names = Names::with_capacity(plant.edges.len());
    for site in On::Edges.sites(plant) {
        names.add_unique(&plant.name(site));
    }
    Cow::Owned(names)
}

/// The plant, with its [`edge_names`].
pub fn with_edge_names(mut plant: Arc<Plant>) -> Arc<Plant> {
    if plant.edge_names.is_none() && !plant.edges.is_empty() {
        let names = edge_names(&plant).into_owned();
        Arc::make_mut(&mut plant).edge_names = Some(names);
    }
    plant
}

/// The site called `name` in a plant [`with_edge_names`], or an error that suggests another.
pub fn find_site(plant: &Plant, on: On, name: &str) -> Result<Site> {
    let known = || on.sites(plant).map(|site| plant.name(site));
    on.find(plant, name).with_context(|| suggest::unknown(on.noun(), name, known()))
}

fn kinds(on: Option<On>) -> impl Iterator<Item = On> + Clone {
    On::BOTH.into_iter().filter(move |&kind| on.is_none_or(|on| on == kind))
}

fn ambiguous(name: &str, parameter: &str) -> String {
    format!(
        "a node and an edge called `{name}` both have `{parameter}`; add \"nodes\" or \"edges\""
    )
}

/// The value of a parameter at each site that has it, by the site's name.
pub fn parameter_values(
    plant: Arc<Plant>,
    parameter: &str,
    on: Option<On>,
) -> Result<BTreeMap<String, f64>> {
    let (plant, mut values) = (with_edge_names(plant), BTreeMap::new());
    let sites = kinds(on).flat_map(|on| on.sites(&plant));
    for site in sites.clone() {
        let Some(value) = plant.value(site, parameter) else { continue };
        let name = plant.name(site);
        ensure!(values.insert(name.to_string(), value).is_none(), ambiguous(&name, parameter));
    }
    if values.is_empty() {
        let parts = sites.map(|site| plant.instance(site).part).unique();
        let known = parts.flat_map(|part| &plant.catalogue().part(part).parameters);
        bail!(suggest::unknown("parameter", parameter, known.map(|it| &it.name).unique()));
    }
    Ok(values)
}

/// The plant with new values of a parameter, at the sites that `values` names.
pub fn with_values(
    plant: Arc<Plant>,
    parameter: &str,
    values: &BTreeMap<String, f64>,
    on: Option<On>,
) -> Result<Plant> {
    let mut plant = Arc::unwrap_or_clone(with_edge_names(plant));
    for (name, &value) in values {
        let named = kinds(on).filter_map(|on| on.find(&plant, name)).collect_vec();
        let Some(&first) = named.first() else {
            let known: Vec<Cow<'_, str>> =
                kinds(on).flat_map(|on| on.sites(&plant)).map(|site| plant.name(site)).collect();
            bail!(suggest::unknown(on.map_or("site", On::noun), name, known));
        };
        let fitting = named.into_iter().filter(|&site| plant.value(site, parameter).is_some());
        let Ok(site) = fitting.at_most_one() else { bail!(ambiguous(name, parameter)) };
        plant.set(site.unwrap_or(first), parameter, value)?;
    }
    plant.validate()?;
    Ok(plant)
}
