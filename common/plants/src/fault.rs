//! A library's fault at a site.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::library::Defect;
use cosym_core::solver::Site;
use cosym_core::{Plant, Registry, Rng, Seed};
use serde::{Deserialize, Serialize};

use crate::{On, with_edge_names};

/// A fault, as users write it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// Its name in the library.
    pub fault: String,
    /// The site that has it, or whose sensor has it.
    pub at: String,
    /// The value of its first parameter; by default, a draw.
    #[serde(default)]
    pub size: Option<f64>,
    /// The hour at which it starts.
    #[serde(default)]
    pub start: f64,
    /// The hour at which it is repaired, if it is.
    #[serde(default)]
    pub end: Option<f64>,
}

/// The sizes that a fault can have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SizeLimit {
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// What the size is, as it follows "the size is".
    pub meaning: String,
}

impl Fault {
    /// Whether it is there at this hour.
    pub fn is_on(&self, hour: f64) -> bool {
        self.start <= hour && self.end.is_none_or(|end| hour < end)
    }

    pub(crate) fn has_times(&self) -> bool {
        self.start != 0.0 || self.end.is_some()
    }

    /// The values of the defect's parameters: this size if there is one, and draws for the rest.
    pub(crate) fn values(
        &self,
        defect: &Defect,
        limits: &BTreeMap<String, SizeLimit>,
        rng: &mut Rng,
    ) -> Result<Vec<f64>> {
        let size = defect.parameters.first().map(|size| &*size.name).zip(self.size);
        ensure!(size.is_some() || self.size.is_none(), "the fault `{}` has no size", self.fault);
        if let Some((parameter, size)) = size
            && let Some(SizeLimit { min, max, meaning }) = limits.get(parameter)
        {
            ensure!(
                (*min..=*max).contains(&size),
                "the size is {meaning}, from {min} to {max}, not {size}"
            );
        }
        defect.draw(size.as_slice(), rng)
    }
}

/// What comes before an edge's name where a node of that name can have the same fault.
const EDGE_PREFIX: &str = "edge ";

/// The site called `at`, if its component can have the defect. A node comes before an edge.
pub(crate) fn faulty_site(plant: &Plant, defect: u16, at: &str) -> Option<Site> {
    let named = On::BOTH.into_iter().filter_map(|on| on.find(plant, at));
    let prefixed = at.strip_prefix(EDGE_PREFIX).and_then(|name| On::Edges.find(plant, name));
    named.chain(prefixed).find(|&site| plant.part(site).defects.contains(&defect))
}

/// The name by which [`faulty_site`] finds a site, whatever the defect.
pub(crate) fn faulty_site_name(plant: &Plant, site: Site) -> String {
    let name = plant.name(site);
    let shares_a_defect =
        |node| plant.part(node).defects.iter().any(|it| plant.part(site).defects.contains(it));
    if On::of(site) == On::Edges && On::Nodes.find(plant, &name).is_some_and(shares_a_defect) {
        return format!("{EDGE_PREFIX}{name}");
    }
    name.into_owned()
}

pub(crate) fn cannot_have(fault: &str, at: &str) -> String {
    format!("nothing called `{at}` can have the fault `{fault}`")
}

/// The plant as it is with a fault. Its size must be within the limits of the library's solver.
pub fn with_fault(
    registry: &Registry,
    plant: Arc<Plant>,
    fault: &Fault,
    seed: Seed,
) -> Result<Plant> {
    ensure!(!fault.has_times(), "only in a scenario does a fault have a `start` or an `end`");
    let mut plant = Arc::unwrap_or_clone(with_edge_names(plant));
    let defect = plant.catalogue().require_defect(&fault.fault)?;
    let site = faulty_site(&plant, defect, &fault.at)
        .with_context(|| cannot_have(&fault.fault, &fault.at))?;
    let limits: Option<_> = match registry.solvers.choose(None, &plant.library) {
        Ok(solver) => solver.plugin.conventions(&plant)?.study.get("size_limits")?,
        Err(_) => None,
    };
    let kind = &plant.catalogue().defects[usize::from(defect)];
    let values = fault.values(kind, &limits.unwrap_or_default(), &mut seed.rng())?;
    for change in plant.apply_fault(site, defect, &values, (0.0, None))? {
        plant.set(site, &change.parameter, change.value)?;
    }
    plant.validate()?;
    Ok(plant)
}
