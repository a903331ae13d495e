//! MATPOWER case files, which are programs in MATLAB that fill the tables `bus`, `gen` and `branch`.

mod matlab;
mod read;
mod write;

use std::io::Write;

use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Result, Source,
};

pub use matlab::Value;

use crate::grid::LIBRARY;

/// MATPOWER's names for the columns of its tables.
const BUS_TITLES: &str = "BUS_I BUS_TYPE PD QD GS BS BUS_AREA VM VA BASE_KV ZONE VMAX VMIN";
const GEN_TITLES: &str = "GEN_BUS PG QG QMAX QMIN VG MBASE GEN_STATUS PMAX PMIN";
const BRANCH_TITLES: &str =
    "F_BUS T_BUS BR_R BR_X BR_B RATE_A RATE_B RATE_C TAP SHIFT BR_STATUS ANGMIN ANGMAX";

/// The library's names for the columns that follow the numbers of the buses.
const BUS_PARAMETERS: &str = "kind load reactive_load shunt_conductance shunt_susceptance area \
    voltage angle base_kv zone max_voltage min_voltage";
const BRANCH_PARAMETERS: &str = "resistance reactance charging rating short_term_rating \
    emergency_rating tap shift status min_angle max_angle";

/// Places in a row of `gen`, and its width without the results of an optimal power flow.
const GEN_BUS: usize = 0;
const PG: usize = 1;
const GEN_STATUS: usize = 7;
const GEN_WIDTH: usize = 21;

pub struct CaseFormat;

impl Plugin for CaseFormat {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("matpower", "MATPOWER case of a power grid")
    }
}

impl FileFormat for CaseFormat {
    fn extensions(&self) -> Vec<String> {
        vec!["m".into()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Plant
    }

    fn holds_plants_of(&self) -> Vec<String> {
        vec![LIBRARY.into()]
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        Ok(read::grid(source, libraries.library(LIBRARY)?)?.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        write::case(&*document.plant()?, out)
    }
}
