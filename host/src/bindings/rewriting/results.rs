//! The results of a simulation, as scripts get them.

use anyhow::Result;
use cosym_core::Document;
use cosym_core::rewriting::{Ending, Event, Model, Named, Request, Run};
use cosym_studies::simulation::{
    EndedRuns, Histogram, QUANTILES, Results, SimulationSettings, Statistics, quantiles,
};
use cosym_studies::summary::Moments;
use itertools::Itertools;
use rhai::{Dynamic, Map};
use serde_json::{Value, json};

use crate::bindings::{FromScript, to_script};
use crate::report::{Block, Table};

const FINAL_GRAPH: &str = "graph";

fn spread(moments: &Moments) -> Value {
    json!({ "mean": moments.mean(), "sd": moments.sd() })
}

fn spreads(all: &[Named<Moments>]) -> Value {
    all.iter().map(|entry| (&entry.name, spread(&entry.value))).collect()
}

fn outcome(outcome: &EndedRuns, runs: u64) -> Value {
    let count = outcome.time.count;
    let mut entry = json!({
        "reason": outcome.ending.reason(), "runs": count, "share": count as f64 / runs as f64, "time": spread(&outcome.time),
    });
    if let Ending::Broken { event, .. } = &outcome.ending {
        entry["broken_by"] = event.as_str().into();
    }
    entry
}

/// The quantiles are those of `runs`, if any are given.
fn series(statistics: &Statistics, times: &[f64], runs: &[Run]) -> Value {
    let of_observable = |(number, observable): (usize, &Named<Moments>)| {
        let column = statistics.series.iter().map(|row| row[number]);
        let (mean, sd): (Vec<_>, Vec<_>) =
            column.map(|moments| (moments.mean(), moments.sd())).unzip();
        let mut own = json!({ "mean": mean, "sd": sd });
        if !runs.is_empty() {
            let at = |sample: usize| quantiles(runs.iter().map(|run| run.series[sample][number]));
            let rows = (0..times.len()).map(at).collect_vec();
            let curve = |which: usize| Value::from_iter(rows.iter().map(|row| row[which]));
            own["quantiles"] = (0..QUANTILES.len()).map(curve).collect();
        }
        (observable.name.clone(), own)
    };
    let observables: Value = statistics.observables.iter().enumerate().map(of_observable).collect();
    json!({ "times": times, "observables": observables })
}

fn table(
    rows: impl Iterator<Item = Value>,
    columns: impl IntoIterator<Item: ToString>,
) -> Result<Dynamic> {
    let columns = columns.into_iter().map(|column| column.to_string()).collect();
    Ok(Dynamic::from(Block::Table(Table::new(rows.collect(), Some(columns))?)))
}

fn each_run(model: &Model, runs: &[Run]) -> Result<Dynamic> {
    let row = |(number, run): (usize, &Run)| {
        let counts = run
            .observables
            .iter()
            .map(|value| json!(value))
            .chain(run.firings.iter().map(|fired| json!(fired)));
        [json!(number + 1), json!(run.ending.reason()), json!(run.time)]
            .into_iter()
            .chain(counts)
            .collect()
    };
    let observables = model.observe.iter().map(|observable| observable.name.clone());
    let rules = model.rules.iter().map(|rule| format!("firings of {}", rule.name));
    let columns =
        ["run", "reason", "time"].map(String::from).into_iter().chain(observables).chain(rules);
    table(runs.iter().enumerate().map(row), columns)
}

/// A row for each run, time and observable.
fn each_series(model: &Model, times: &[f64], runs: &[Run]) -> Result<Dynamic> {
    let cells = runs.iter().enumerate().cartesian_product(times.iter().enumerate());
    let rows = cells.flat_map(|((number, run), (sample, time))| {
        let values = model.observe.iter().zip(&run.series[sample]);
        values.map(move |(observable, value)| json!([number + 1, time, observable.name, value]))
    });
    table(rows, ["run", "time", "observable", "value"])
}

pub fn for_script(
    model: &Model,
    request: &Request,
    results: Results,
    settings: &SimulationSettings,
) -> Result<Map> {
    let Results { statistics, runs, tallies } = results;
    let with_series = &runs[..settings.each_series.min(runs.len())];
    let mut observables = spreads(&statistics.observables);
    for (number, observable) in model.observe.iter().enumerate().filter(|_| settings.each_run) {
        let ends = runs.iter().map(|run| run.observables[number]);
        observables[&observable.name]["quantiles"] = json!(quantiles(ends));
    }
    let throughputs = model
        .rules
        .iter()
        .enumerate()
        .map(|(number, rule)| (&rule.name, json!(statistics.throughput(number))));
    let mut map = Map::from_script(to_script(&json!({
        "until": request.until,
        "runs": statistics.runs(),
        "events": statistics.events,
        "methods": statistics.methods,
        "approximate": request.leap,
        "observables": observables,
        "firings": spreads(&statistics.firings),
        "throughputs": throughputs.collect::<Value>(),
        "outcomes": statistics.outcomes.iter().map(|one| outcome(one, statistics.runs())).collect_vec(),
        "seconds": statistics.seconds,
    }))?)?;
    let mut add = |key: &str, value: Dynamic| map.insert(key.into(), value);
    let mut graphs =
        runs[0].snapshots.iter().map(|graph| Dynamic::from(Document::Topology(graph.clone())));
    if !request.samples.is_empty() {
        add("series", to_script(&series(&statistics, &request.samples, with_series))?);
        if !with_series.is_empty() {
            add("each_series", each_series(model, &request.samples, with_series)?);
        }
    }
    if !tallies.is_empty() {
        let bins = |(name, tally): (&String, _)| {
            anyhow::Ok((name.clone(), json!(Histogram::named(model, name)?.bins(tally))))
        };
        let all: Value = settings.histograms.iter().zip(&tallies).map(bins).try_collect()?;
        add("histograms", to_script(&all)?);
    }
    if !statistics.warnings.is_empty() {
        add("warnings", to_script(&statistics.warnings)?);
    }
    if settings.graph {
        add(FINAL_GRAPH, graphs.next_back().unwrap_or_default());
    }
    if !settings.snapshots.is_empty() {
        add("snapshots", graphs.collect());
    }
    if settings.trace > 0 {
        let row = |event: &Event| json!([event.time, event.rule, event.nodes.join(" ")]);
        add("trace", table(runs[0].trace.iter().map(row), ["time", "rule", "nodes"])?);
    }
    if settings.each_run {
        add("each_run", each_run(model, &runs)?);
    }
    Ok(map)
}
