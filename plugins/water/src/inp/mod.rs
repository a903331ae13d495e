//! EPANET's input files.

mod links;
mod nodes;
mod options;
mod read;
mod rows;
mod rules;
mod version;
mod write;

use std::io::Write;

use anyhow::Result;
use cosym_core::{Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Source};

/// The library of the components that a file's rows stand for.
pub const LIBRARY: &str = "fluid";

/// Each type of valve: its keyword, its role, and its component in the bundled library.
const VALVES: [[&str; 3]; 7] = [
    ["PRV", "pressure_reducing", "pressure_reducing_valve"],
    ["PSV", "pressure_sustaining", "pressure_sustaining_valve"],
    ["PBV", "pressure_breaking", "pressure_breaker_valve"],
    ["FCV", "flow_controlling", "flow_control_valve"],
    ["GPV", "piecewise", "general_valve"],
    ["PCV", "positional", "positional_valve"],
    ["TCV", "throttling", "throttle_valve"],
];

/// Each head-loss formula, likewise.
pub(crate) const FORMULAS: [[&str; 3]; 3] = [
    ["H-W", "hazen_williams", "hazen_williams_pipe"],
    ["D-W", "darcy_weisbach", "darcy_weisbach_pipe"],
    ["C-M", "chezy_manning", "chezy_manning_pipe"],
];

/// Whether a row of a file can stand for this component without a tag that names it.
pub(crate) fn is_standard(component: &str) -> bool {
    let plain = ["junction", "tank", "reservoir", "pump", "curve_pump", "power_pump"];
    plain.contains(&component) || VALVES.iter().chain(&FORMULAS).any(|kind| kind[2] == component)
}

/// `inp`: a water network, as EPANET 2.2 or 2.3 reads it.
#[derive(Clone, Copy, Debug)]
pub struct Epanet;

impl Plugin for Epanet {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("inp", "EPANET water network")
    }
}

impl FileFormat for Epanet {
    fn extensions(&self) -> Vec<String> {
        vec!["inp".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Plant
    }

    fn holds_plants_of(&self) -> Vec<String> {
        vec!["hydraulic".to_owned()]
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        Ok(read::read(source, libraries.library(LIBRARY)?)?.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        write::write(&*document.plant()?, out)
    }
}
