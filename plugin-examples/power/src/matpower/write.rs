//! From a grid to a case of version 2.

use std::io::Write;

use cosym_core::solver::Site;
use cosym_core::{Plant, Result, ensure};
use itertools::Itertools;

use super::matlab::{INFINITY, Value};
use super::{
    BRANCH_PARAMETERS, BRANCH_TITLES, BUS_PARAMETERS, BUS_TITLES, GEN_BUS, GEN_STATUS, GEN_TITLES,
    GEN_WIDTH, PG,
};
use crate::grid::Extras;

pub fn case(grid: &Plant, out: &mut dyn Write) -> Result<()> {
    let Extras { base_mva, mut generators, fields } = Extras::of(grid)?;
    let numbers = bus_numbers(grid);
    update_generators(&mut generators, grid, &numbers, base_mva)?;
    let row = |site, buses: &[u32], parameters: &str| -> Result<Vec<f64>> {
        let value = |name| Ok(grid.instance(site).values[grid.require_parameter(site, name)?]);
        let buses = buses.iter().map(|&bus| Ok(numbers[bus as usize]));
        buses.chain(parameters.split(' ').map(value)).collect()
    };
    let buses = (0..numbers.len() as u32).map(|bus| row(Site::Node(bus), &[bus], BUS_PARAMETERS));
    let branches = (0..).zip(&grid.topology.edges);
    let branches = branches.map(|(edge, ends)| row(Site::Edge(edge), ends, BRANCH_PARAMETERS));

    writeln!(out, "function mpc = cosym_case\n\nmpc.version = '2';\nmpc.baseMVA = {base_mva};")?;
    for (name, titles, rows) in [
        ("bus", BUS_TITLES, buses.try_collect()?),
        ("gen", GEN_TITLES, generators),
        ("branch", BRANCH_TITLES, branches.try_collect()?),
    ] {
        writeln!(out, "\n% {titles}\nmpc.{name} = {};", literal(&Value::Numbers(rows)))?;
    }
    for (name, value) in fields {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.');
        ensure!(is_name, "`{name}` cannot be a field of a case");
        writeln!(out, "\nmpc.{name} = {};", literal(&value))?;
    }
    Ok(())
}

/// The buses' names if all of them are numbers that MATPOWER takes, and otherwise 1, 2, 3 and so on.
fn bus_numbers(grid: &Plant) -> Vec<f64> {
    let nodes = 0..grid.nodes.len() as u32;
    let named = nodes.clone().filter_map(|node| grid.topology.name(node).parse::<u64>().ok());
    let named = named.filter(|&number| number > 0).unique().map(|it| it as f64).collect_vec();
    if named.len() == nodes.len() { named } else { nodes.map(|node| f64::from(node + 1)).collect() }
}

/// Makes the rows of `gen` agree with the buses, which a script may have changed.
fn update_generators(
    rows: &mut Vec<Vec<f64>>,
    grid: &Plant,
    numbers: &[f64],
    base: f64,
) -> Result<()> {
    ensure!(rows.iter().all(|row| row.len() == GEN_WIDTH), "a generator needs {GEN_WIDTH} values");
    let running = (0..rows.len()).filter(|&row| rows[row][GEN_STATUS] > 0.0);
    let mut running = running.into_group_map_by(|&row| rows[row][GEN_BUS] as u64);
    for (bus, &number) in (0..).zip(numbers) {
        let [has_generator, generation, voltage] = ["has_generator", "generation", "voltage"]
            .map(|name| grid.value(Site::Node(bus), name).unwrap_or(0.0));
        let own = running.remove(&(number as u64)).unwrap_or_default();
        if has_generator == 0.0 {
            own.iter().for_each(|&row| rows[row][GEN_STATUS] = 0.0);
        } else if let Some(&first) = own.first() {
            rows[first][PG] += generation - own.iter().map(|&row| rows[row][PG]).sum::<f64>();
        } else {
            let mut row =
                vec![number, generation, 0.0, INFINITY, -INFINITY, voltage, base, 1.0, INFINITY];
            row.resize(GEN_WIDTH, 0.0);
            rows.push(row);
        }
    }
    Ok(())
}

fn literal(value: &Value) -> String {
    fn lines<T>(rows: &[Vec<T>], show: impl Fn(&T) -> String) -> String {
        rows.iter().map(|row| format!("\t{};\n", row.iter().map(&show).join("\t"))).collect()
    }
    let number = |&number: &f64| match number.abs() {
        INFINITY => if number > 0.0 { "Inf" } else { "-Inf" }.to_owned(),
        _ => number.to_string(),
    };
    match value {
        Value::Numbers(rows) => format!("[\n{}]", lines(rows, number)),
        Value::Cells(rows) => format!("{{\n{}}}", lines(rows, literal)),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''").replace(['\r', '\n'], " ")),
    }
}
