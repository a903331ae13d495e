//! EPANET's units. Its rounded factors are used, so that the same file gives the same heads.

use cosym_core::library::Part;
use serde::{Deserialize, Serialize};

/// A foot, in metres.
pub const FOOT: f64 = 0.3048;

/// A cubic foot, in cubic metres.
pub(crate) const CUBIC_FOOT: f64 = FOOT * FOOT * FOOT;

/// The acceleration of gravity, as EPANET rounds it.
pub(crate) const GRAVITY: f64 = 32.2 * FOOT;

/// The kinematic viscosity of water at 20 °C.
pub(crate) const VISCOSITY: f64 = 1.1e-5 * FOOT * FOOT;

const PSI_PER_FOOT: f64 = 0.4333;

/// Each unit of flow, and how many make a cubic foot a second. The first five go with feet.
pub(crate) const FLOWS: [(&str, f64); 11] = [
    ("CFS", 1.0),
    ("GPM", 448.831),
    ("MGD", 0.64632),
    ("IMGD", 0.5382),
    ("AFD", 1.9837),
    ("LPS", 28.317),
    ("LPM", 1699.0),
    ("MLD", 2.4466),
    ("CMH", 101.94),
    ("CMD", 2446.6),
    ("CMS", 0.028317),
];

/// Each unit of pressure, and how many make a foot of water.
pub(crate) const PRESSURES: [(&str, f64); 5] = [
    ("PSI", PSI_PER_FOOT),
    ("METERS", FOOT),
    ("KPA", 6.895 * PSI_PER_FOOT),
    ("FEET", 1.0),
    ("BAR", 0.068948 * PSI_PER_FOOT),
];

/// A release of EPANET. The two give different meanings to the same units of pressure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Version {
    /// 2.2 and earlier: psi go with feet and only with feet, metres are of water, and emitters
    /// follow the unit of pressure.
    #[default]
    #[serde(rename = "2.2")]
    V2_2,
    /// 2.3: any unit goes with any flow, metres and feet are of the fluid, and emitters are always
    /// per psi or per metre.
    #[serde(rename = "2.3")]
    V2_3,
}

impl Version {
    pub(crate) const ALL: [Version; 2] = [Version::V2_2, Version::V2_3];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Version::V2_2 => "EPANET 2.2",
            Version::V2_3 => "EPANET 2.3",
        }
    }
}

/// The units of a file. Each method gives the size of one of them in metres, seconds and watts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Units {
    /// EPANET's name for the unit of flow, which decides between feet and metres.
    pub flow: String,
    /// The unit of pressure that the file asks for, if any.
    pub pressure: Option<String>,
    /// The density of the fluid, relative to water's.
    pub gravity: f64,
    /// The release whose meaning the units of pressure have.
    #[serde(default)]
    pub version: Version,
}

impl Default for Units {
    fn default() -> Units {
        Units { flow: "GPM".to_owned(), pressure: None, gravity: 1.0, version: Version::V2_2 }
    }
}

fn factor(table: &[(&str, f64)], name: &str) -> f64 {
    table.iter().find(|unit| unit.0 == name).map_or(f64::NAN, |unit| unit.1)
}

impl Units {
    fn either(&self, customary: f64, metric: f64) -> f64 {
        if self.is_metric() { metric } else { customary }
    }

    pub(crate) fn is_metric(&self) -> bool {
        FLOWS[5..].iter().any(|unit| unit.0 == self.flow)
    }

    /// The unit of flow.
    pub fn flow(&self) -> f64 {
        CUBIC_FOOT / factor(&FLOWS, &self.flow)
    }

    /// The unit of lengths and heads.
    pub fn length(&self) -> f64 {
        self.either(FOOT, 1.0)
    }

    /// The name of that unit.
    pub fn length_name(&self) -> &'static str {
        if self.is_metric() { "METERS" } else { "FEET" }
    }

    /// The unit of the diameters of pipes and valves.
    pub fn diameter(&self) -> f64 {
        self.either(FOOT / 12.0, 0.001)
    }

    /// The unit of a pump's power.
    pub fn power(&self) -> f64 {
        self.either(745.7, 1000.0)
    }

    /// The name of the unit of pressure.
    pub fn pressure_name(&self) -> &str {
        match (self.pressure.as_deref(), self.is_metric()) {
            (Some(name), _) if self.version == Version::V2_3 => name,
            (Some(name @ ("FEET" | "BAR")), _) | (Some(name @ "KPA"), true) => name,
            (_, true) => "METERS",
            (_, false) => "PSI",
        }
    }

    /// The unit of pressure, as a height of the fluid.
    pub fn pressure(&self) -> f64 {
        self.height(self.pressure_name())
    }

    fn height(&self, pressure: &str) -> f64 {
        let is_of_fluid = self.version == Version::V2_3 && ["METERS", "FEET"].contains(&pressure);
        FOOT / (factor(&PRESSURES, pressure) * if is_of_fluid { 1.0 } else { self.gravity })
    }

    /// The unit in which a control watches a node: a junction's pressure, or else a level.
    pub(crate) fn level(&self, is_junction: bool) -> f64 {
        if is_junction { self.pressure() } else { self.length() }
    }

    /// The unit of a pipe's roughness.
    pub(crate) fn roughness(&self, pipe: &Part) -> f64 {
        if pipe.is("darcy_weisbach") { self.length() / 1000.0 } else { 1.0 }
    }

    /// The unit of the cracks in a pipe: a square millimetre in 100 units of length.
    pub(crate) fn crack_area(&self) -> f64 {
        1e-6 / (100.0 * self.length())
    }

    /// The unit of a link's setting.
    pub(crate) fn setting(&self, link: &Part) -> f64 {
        match link.roles.iter().find(|role| role.starts_with("pressure_")) {
            Some(_) => self.pressure(),
            None if link.is("flow_controlling") => self.flow(),
            None => 1.0,
        }
    }

    /// The unit of an emitter's coefficient.
    pub fn emitter(&self, exponent: f64) -> f64 {
        let pressure = match self.version {
            Version::V2_2 => self.pressure_name(),
            Version::V2_3 if self.is_metric() => "METERS",
            Version::V2_3 => "PSI",
        };
        self.flow() / self.height(pressure).powf(exponent)
    }
}
