//! From the tables of a case to a grid.

use std::collections::BTreeMap;
use std::sync::Arc;

use cosym_core::solver::Instance;
use cosym_core::{
    Error, Library, Names, Plant, Result, Seed, Source, Topology, anyhow, serde_json,
};

use super::matlab::{self, Value, Variable};
use super::{
    BRANCH_PARAMETERS, BRANCH_TITLES, BUS_PARAMETERS, BUS_TITLES, GEN_BUS, GEN_STATUS, GEN_TITLES,
    GEN_WIDTH, PG,
};
use crate::grid::{Extras, GENERATOR_BUS, ISOLATED_BUS, LOAD_BUS, REFERENCE_BUS, branch_names};

struct Row<'a> {
    values: Vec<f64>,
    source: &'a Source,
    offset: usize,
}

impl Row<'_> {
    fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.offset..usize::MAX, message)
    }

    /// The node of the bus whose number is in `column`.
    fn bus(&self, column: usize, buses: &Names) -> Result<u32> {
        let number = self.values[column].to_string();
        buses.find(&number).ok_or_else(|| self.error(format!("there is no bus {number}")))
    }
}

/// Takes the table `name` out of the fields. Its rows must have at least `width` values.
fn table<'a>(
    source: &'a Source,
    fields: &mut BTreeMap<String, Variable>,
    name: &str,
    width: usize,
) -> Result<Vec<Row<'a>>> {
    let Some(Variable { value: Value::Numbers(rows), offsets }) = fields.remove(name) else {
        return Err(anyhow!("{} gives no numbers for `mpc.{name}`", source.name()));
    };
    let offset = |row: usize| *offsets.get(row + 1).unwrap_or(&offsets[0]);
    let rows =
        rows.into_iter().zip(0..).map(|(values, row)| Row { values, source, offset: offset(row) });
    let rows: Vec<Row> = rows.collect();
    match rows.first().filter(|row| row.values.len() < width) {
        Some(row) => Err(row.error(format!("a row of `{name}` needs {width} values"))),
        None => Ok(rows),
    }
}

pub fn grid(source: &Source, library: Arc<Library>) -> Result<Plant> {
    let titles = [BUS_TITLES, GEN_TITLES, BRANCH_TITLES, "PQ PV REF NONE"];
    let numbered = titles.iter().flat_map(|titles| titles.split(' ').zip((1..).map(f64::from)));
    let mut fields = matlab::run(source, &numbered.collect::<Vec<_>>())?;
    fields.remove("version");
    // The widths are those of version 1, which has fewer columns than version 2.
    let buses = table(source, &mut fields, "bus", 13)?;
    let generators = table(source, &mut fields, "gen", 10)?;
    let branches = table(source, &mut fields, "branch", 11)?;
    let base_mva = match &table(source, &mut fields, "baseMVA", 1)?[..] {
        [row] if row.values[0] > 0.0 => row.values[0],
        _ => return Err(anyhow!("{}: `mpc.baseMVA` must be a number above 0", source.name())),
    };

    let names = bus_names(&buses)?;
    let mut generation = vec![None; buses.len()];
    for row in &generators {
        let bus = row.bus(GEN_BUS, &names)? as usize;
        if row.values[GEN_STATUS] > 0.0 {
            *generation[bus].get_or_insert(0.0) += row.values[PG];
        }
    }

    // Only a library that adds parameters of its own has any left to draw.
    let (catalogue, rng) = (&library.catalogue, &mut Seed(0).rng());
    let mut nodes = Vec::new();
    for (row, generation) in buses.iter().zip(generation) {
        let mut given = named(BUS_PARAMETERS, &row.values[1..]);
        given.push(("has_generator", generation.is_some().into()));
        given.push(("generation", generation.unwrap_or(0.0)));
        nodes.push(Instance::draw(catalogue, catalogue.require("bus")?, &given, rng)?);
    }
    let (mut edges, mut ends) = (Vec::new(), Vec::new());
    for row in &branches {
        ends.push([row.bus(0, &names)?, row.bus(1, &names)?]);
        let given = named(BRANCH_PARAMETERS, &row.values[2..]);
        let is_zero = |name| given.contains(&(name, 0.0));
        if is_zero("reactance") && !is_zero("status") {
            return Err(row.error("a branch that is in service needs a reactance other than 0"));
        }
        let part = if is_zero("tap") && is_zero("shift") { "line" } else { "transformer" };
        edges.push(Instance::draw(catalogue, catalogue.require(part)?, &given, rng)?);
    }

    let generators = generators.into_iter().map(|Row { mut values, .. }| {
        values.resize(GEN_WIDTH, 0.0);
        values
    });
    let fields = fields.into_iter().map(|(name, variable)| (name, variable.value)).collect();
    let extras =
        serde_json::to_value(Extras { base_mva, generators: generators.collect(), fields })?;
    let topology = Topology { names: Some(names), ..Topology::new(buses.len(), ends) };
    let edge_names = Some(branch_names(&topology));
    Ok(Plant { library, topology: topology.into(), edge_names, nodes, edges, extras })
}

fn named<'a>(parameters: &'a str, values: &[f64]) -> Vec<(&'a str, f64)> {
    parameters.split(' ').zip(values.iter().copied()).collect()
}

/// A bus is called by its number.
fn bus_names(buses: &[Row]) -> Result<Names> {
    let mut names = Names::default();
    for (node, row) in (0..).zip(buses) {
        let (number, kind) = (row.values[0], row.values[1]);
        if number < 1.0 || number.fract() != 0.0 {
            return Err(row.error("a bus's number must be a whole number from 1"));
        }
        if ![LOAD_BUS, GENERATOR_BUS, REFERENCE_BUS, ISOLATED_BUS].contains(&kind) {
            return Err(row.error(format!("a bus's type is 1, 2, 3 or 4, not {kind}")));
        }
        if names.intern(&number.to_string()) != node {
            return Err(row.error(format!("there is already a bus {number}")));
        }
    }
    Ok(names)
}
