//! What is measured in a network, and what its column is called.

use anyhow::{Result, ensure};
use cosym_core::Plant;
use cosym_core::solver::Site;
use cosym_plants::{On, find_site};

use crate::hydraulics::{Network, Reading};
use crate::units::Units;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Quantity {
    Pressure,
    Head,
    Level,
    Flow,
    Demand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Gauge {
    pub quantity: Quantity,
    pub site: Site,
}

impl Quantity {
    pub const ALL: [Quantity; 5] =
        [Quantity::Pressure, Quantity::Head, Quantity::Level, Quantity::Flow, Quantity::Demand];

    pub fn name(self) -> &'static str {
        match self {
            Quantity::Pressure => "pressure",
            Quantity::Head => "head",
            Quantity::Level => "level",
            Quantity::Flow => "flow",
            Quantity::Demand => "demand",
        }
    }

    /// The quantity and the site's name in a title such as `pressure_J12`.
    pub fn in_title(title: &str) -> Option<(Quantity, &str)> {
        let (word, name) = title.split_once(['_', ' '])?;
        let found = Quantity::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(word));
        Some((found?, name.trim()))
    }

    pub fn is_flow(self) -> bool {
        matches!(self, Quantity::Flow | Quantity::Demand)
    }

    /// The size of its unit in a file, and that unit's name.
    pub fn unit(self, units: &Units) -> (f64, &str) {
        match self {
            Quantity::Pressure => (units.pressure(), units.pressure_name()),
            Quantity::Head | Quantity::Level => (units.length(), units.length_name()),
            Quantity::Flow | Quantity::Demand => (units.flow(), &units.flow),
        }
    }
}

impl Gauge {
    pub fn new(plant: &Plant, quantity: Quantity, name: &str) -> Result<Gauge> {
        let on = if quantity == Quantity::Flow { On::Edges } else { On::Nodes };
        let site = find_site(plant, on, name)?;
        for (own, role) in [(Quantity::Level, "tank"), (Quantity::Demand, "junction")] {
            let fits = quantity != own || plant.part(site).is(role);
            ensure!(fits, "`{name}` is no {role}, so it has no {}", own.name());
        }
        Ok(Gauge { quantity, site })
    }

    pub fn title(&self, plant: &Plant) -> String {
        format!("{}_{}", self.quantity.name(), plant.name(self.site))
    }

    pub fn reading(&self, network: &Network<'_>) -> Result<Reading> {
        let quantity =
            if self.quantity == Quantity::Level { Quantity::Pressure } else { self.quantity };
        Reading::new(network, quantity.name(), self.site)
    }
}
