//! Hydraulic results as tables, in the units of the network's file.

use std::borrow::Cow;

use anyhow::Result;
use cosym_core::Plant;
use cosym_core::function::Table;
use cosym_core::solver::Probe;
use cosym_plants::cell;
use itertools::Itertools;

use crate::extras::Extras;
use crate::study::DECIMALS;

/// Rows of values in `unit`, each behind its name.
pub fn labelled<'a>(
    title: &str,
    mut columns: Vec<String>,
    rows: impl Iterator<Item = (Cow<'a, str>, Vec<Option<f64>>)>,
    unit: f64,
) -> Table {
    columns.insert(0, title.to_owned());
    let row = |(name, values): (Cow<'_, str>, Vec<Option<f64>>)| {
        [name.into()]
            .into_iter()
            .chain(values.into_iter().map(|value| cell(value, unit, DECIMALS)))
            .collect()
    };
    Table { columns, rows: rows.map(row).collect() }
}

/// A row for each site, with a column for each hour, or just one for time 0.
pub fn measured(
    plant: &Plant,
    probe: &Probe,
    hours: &[f64],
    values: &[Option<f64>],
) -> Result<Table> {
    let units = Extras::of(plant)?.units;
    let (title, unit) = match &*probe.quantity {
        "flow" => ("link", units.flow()),
        "outflow" | "demand" => ("node", units.flow()),
        "pressure" => ("node", units.pressure()),
        _ => ("node", units.length()),
    };
    let columns =
        hours.iter().map(f64::to_string).pad_using(1, |_| probe.quantity.clone()).collect();
    let series =
        |first: usize| values[first..].iter().step_by(probe.sites.len()).copied().collect();
    let rows =
        probe.sites.iter().enumerate().map(|(first, &site)| (plant.name(site), series(first)));
    Ok(labelled(title, columns, rows, unit))
}
