//! The script functions for data sets of leaks, the detector, and scores.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use cosym_core::function::{Data, ScriptValue};
use cosym_core::{Document, Options, Plant, progress, script_functions};
use cosym_tables::Dialect;
use serde::Deserialize;
use serde_json::json;

use crate::leaks::{self, DataSet, Findings, Plan, Prices, Score, TimeSeries, read_leaks};

/// The files of a data set that have a row for each time, and its list of leaks.
const READINGS: &str = "readings.csv";
const FLOWS: &str = "leak_flows.csv";
const LEAKS: &str = "leaks.csv";

fn file_in(folder: &str, name: &str) -> String {
    Path::new(folder).join(name).display().to_string()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ReadingSettings {
    start: Option<String>,
    table: Options,
}

script_functions!(
    /// Simulates a data set of leaks, and writes `readings.csv` and `leak_flows.csv` into `folder`.
    /// `settings` are the flags in `docs/leaks.md`, such as `days`, `step` and `leaks`; `options` among
    /// them are the solver's, and `table` says how `leak_file` is written. The result has the real
    /// `network`, the tables `leaks` and `sensors`, the number of `rows`, the `files` and the `warnings`.
    fn write_leak_data(
        call: &Call,
        network: Arc<Plant>,
        folder: String,
        settings: Option<Options>,
    ) -> Result<ScriptValue> {
        let mut settings = settings.unwrap_or_default();
        settings.0.retain(|_, value| !value.is_null());
        let file: Option<String> = settings.get("leak_file")?;
        let [options, table] =
            ["options", "table"].map(|name| settings.get::<Option<Options>>(name));
        settings.0.retain(|name, _| !["leak_file", "options", "table"].contains(&name.as_str()));
        let Data::<Plan>(plan) = Data::from_json(settings.0.into())?;
        let (dialect, origin) =
            (Dialect::from_options(&table?.unwrap_or_default())?, plan.origin(&network)?);
        let given =
            file.map(|path| read_leaks(&network, &call.job.load(&path)?, &dialect, Some(origin)));
        let options = options?.unwrap_or_default().checked(&crate::Hydraulic::parameters())?;
        let data = DataSet::new(&network, plan, given.transpose()?, options, call.seed())?;
        let (files, mut summary) = ([READINGS, FLOWS].map(|name| file_in(&folder, name)), None);
        call.job.save(&files[0], &mut |readings| {
            call.job.save(&files[1], &mut |flows| {
                summary = Some(data.simulate(readings, flows));
                Ok(())
            })
        })?;
        // A run that only repeats a job's steps writes no files, but needs the same answer.
        let summary =
            summary.unwrap_or_else(|| data.simulate(&mut std::io::sink(), &mut std::io::sink()))?;
        summary.warnings.iter().for_each(|warning| progress::note(&warning.message));
        let entries = [
            ("sensors", ScriptValue::Table(data.sensors()?)),
            ("leaks", ScriptValue::Table(summary.leaks)),
            ("network", ScriptValue::Model(Document::from(data.network))),
            ("rows", ScriptValue::Data(json!(summary.rows))),
            ("files", ScriptValue::Data(json!(files))),
            ("warnings", ScriptValue::Data(json!(summary.warnings))),
        ];
        Ok(ScriptValue::Map(BTreeMap::from(entries.map(|(name, value)| (name.to_owned(), value)))))
    }

    /// Finds leaks in a table of readings. `settings` may have `start`, the timestamp of the network's
    /// time 0, and `table`, the options for reading. The result has `leaks`, the surest first, each with
    /// `at`, `start_hour`, `end_hour`, `start`, `end`, `flow`, `evidence`, `probability` and `suspects`.
    /// It also has `sensors`, `hours`, `warnings`, and the `trend` of the pressures against the model.
    fn find_leaks(
        call: &Call,
        network: Arc<Plant>,
        path: String,
        settings: Option<Data<ReadingSettings>>,
    ) -> Result<Data<Findings>> {
        let Data(ReadingSettings { start, table }) = settings.unwrap_or_default();
        let (origin, dialect) =
            (start.map(|it| it.parse()).transpose()?, Dialect::from_options(&table)?);
        leaks::find_leaks(&network, &call.job.load(&path)?, &dialect, origin, call.seed()).map(Data)
    }

    /// Grades the alarms in the table at `path` against the data set in `folder`, whose model is
    /// `network`. `prices` may have `within`, `water_price` and `crew_cost`, and `table` has the options for
    /// reading. The result has `leaks`, `hits`, `hits_within_a_day`, `recall`, `false_alarms`,
    /// `false_alarms_a_month`, `mean_distance`, `mean_delay`, `economic_score`, `perfect_score` and `alarms`.
    fn score_leaks(
        call: &Call,
        network: Arc<Plant>,
        folder: String,
        path: String,
        prices: Option<Data<Prices>>,
        table: Option<Options>,
    ) -> Result<Data<Score>> {
        let load = |name| {
            call.job
                .load(&file_in(&folder, name))
                .with_context(|| format!("{folder} is no whole data set"))
        };
        let is_leak = |title: &str| Ok(title.starts_with("leak").then_some(()));
        let flows = TimeSeries::read(&load(FLOWS)?, &Dialect::default(), |first| first, is_leak)?;
        let truth = read_leaks(&network, &load(LEAKS)?, &Dialect::default(), flows.origin)?;
        let dialect = Dialect::from_options(&table.unwrap_or_default())?;
        let alarms = read_leaks(&network, &call.job.load(&path)?, &dialect, flows.origin)?;
        leaks::score(&network, &truth, &flows, &alarms, prices.unwrap_or_default().0).map(Data)
    }

    /// The junctions at which this many pressure sensors best tell leaks apart.
    fn place_sensors(call: &Call, network: Arc<Plant>, count: usize) -> Result<Vec<String>> {
        let chosen = leaks::place_sensors(&network, count, call.seed())?;
        Ok(chosen.into_iter().map(|node| network.topology.name(node).into_owned()).collect())
    }
);
