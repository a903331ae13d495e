//! Hydraulic results as tables, in the units of the network's file.

use std::borrow::Cow;

use anyhow::Result;
use cosym_core::Plant;
use cosym_core::solver::{Outcome, Probe, Site};
use cosym_water::extras::Extras;
use cosym_water::study::{Recording, Study};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::report::{Block, Table};

/// Six decimals are finer than any solve, and keep the files short.
fn cell(value: Option<f64>, unit: f64) -> Value {
    value.map(|value| (value / unit * 1e6).round() / 1e6 + 0.0).into()
}

fn table(rows: impl Iterator<Item = Value>, columns: Vec<String>) -> Result<Block> {
    Ok(Block::Table(Table::new(rows.collect(), Some(columns))?))
}

/// Rows of values in `unit`, each behind its name.
pub fn labelled<'a>(
    title: &str,
    mut columns: Vec<String>,
    rows: impl Iterator<Item = (Cow<'a, str>, Vec<Option<f64>>)>,
    unit: f64,
) -> Result<Block> {
    columns.insert(0, title.to_owned());
    let row = |(name, values): (Cow<'_, str>, Vec<Option<f64>>)| {
        [name.into()].into_iter().chain(values.into_iter().map(|value| cell(value, unit))).collect()
    };
    table(rows.map(row), columns)
}

/// A row for each site, with a column for each hour, or just one for time 0.
pub fn measured(
    plant: &Plant,
    probe: &Probe,
    hours: &[f64],
    values: &[Option<f64>],
) -> Result<Block> {
    let units = Extras::of(plant)?.units;
    let (title, unit) = match &*probe.quantity {
        "flow" => ("link", units.flow()),
        "outflow" => ("node", units.flow()),
        "pressure" => ("node", units.pressure()),
        _ => ("node", units.length()),
    };
    let columns =
        hours.iter().map(f64::to_string).pad_using(1, |_| probe.quantity.clone()).collect();
    let series =
        |first: usize| values[first..].iter().step_by(probe.sites.len()).copied().collect();
    let rows =
        probe.sites.iter().enumerate().map(|(first, &site)| (plant.name(site), series(first)));
    labelled(title, columns, rows, unit)
}

pub fn readings(study: &Study, recordings: &[Recording]) -> Result<Block> {
    let (plant, units) = (&study.plant, &study.units);
    let pressures =
        study.sensors.iter().map(|&node| ("pressure", Site::Node(node), units.pressure()));
    let flows = study.meters.iter().map(|&edge| ("flow", Site::Edge(edge), units.flow()));
    let gauges = pressures.chain(flows).collect_vec();
    let mut rows = Vec::new();
    for (number, Recording { scenario, outcome }) in (1..).zip(recordings) {
        let values = outcome.meaningful_values();
        for (time, values) in study.times.iter().zip(values.chunks(study.width())) {
            let present = || scenario.iter().filter(|fault| fault.is_on(time / 3600.0));
            let kinds = present().map(|fault| &*fault.fault).pad_using(1, |_| "ok").join(" ");
            let labels = [
                json!(number),
                json!(time / 3600.0),
                json!(kinds),
                json!(present().map(|f| &f.at).join(" ")),
            ];
            let cells = values.iter().zip(&gauges).map(|(&value, gauge)| cell(value, gauge.2));
            rows.push(labels.into_iter().chain(cells).collect());
        }
    }
    let titles =
        gauges.iter().map(|&(quantity, site, _)| format!("{quantity}_{}", plant.name(site)));
    table(
        rows.into_iter(),
        ["scenario", "hour", "fault", "at"].map(String::from).into_iter().chain(titles).collect(),
    )
}

pub fn consequences(study: &Study, Recording { scenario, outcome }: &Recording) -> Value {
    let Outcome { failure, unserved, totals, warnings, .. } = outcome;
    let total = |name: &str, unit| cell(totals.get(name).copied(), unit);
    json!({
        "faults": scenario,
        "emitted": total("emitted", study.units.flow()),
        "lost_supply": total("lost_supply", study.units.flow()),
        "lowest_pressure": total("lowest_pressure", study.units.pressure()),
        "cut_off": unserved.iter().map(|&node| study.plant.topology.name(node)).collect_vec(),
        "warnings": warnings,
        "failure": failure,
    })
}
