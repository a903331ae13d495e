//! Demands that are met only at negative pressure.

use anyhow::Result;
use cosym_core::Registry;
use cosym_core::solver::{Probe, Run};
use cosym_plants::{HOUR, Study};
use itertools::{Itertools, izip};
use serde::Serialize;

/// An outflow below this is the rounding of a solve, and no demand.
const TRICKLE: f64 = 1e-7;

/// The lowest pressure at a junction that has demand.
#[derive(Clone, Debug, Serialize)]
pub struct Suction {
    /// The junction.
    pub at: String,
    /// When.
    pub hour: f64,
    /// In metres.
    pub pressure: f64,
}

impl Suction {
    /// The worst place and time, if even without a fault a demand is met only at negative pressure.
    pub fn of(study: &Study, registry: &Registry) -> Result<Option<Suction>> {
        if study.healthy.totals.get("lowest_pressure").is_none_or(|&pressure| pressure >= 0.0) {
            return Ok(None);
        }
        let junctions = study.plant.sites_of("junction").collect_vec();
        let probe = |quantity| {
            let probes = vec![Probe::new(quantity, junctions.clone())];
            study.solve(registry, probes, vec![Run::PLAIN])?.remove(0).into_values()
        };
        let places = study.times.iter().cartesian_product(&junctions);
        let served =
            izip!(places, probe("pressure")?, probe("outflow")?).filter(|it| it.2 > TRICKLE);
        Ok(served.min_by(|a, b| a.1.total_cmp(&b.1)).map(|((time, &site), pressure, _)| Suction {
            at: study.plant.name(site).into_owned(),
            hour: time / HOUR,
            pressure,
        }))
    }
}
