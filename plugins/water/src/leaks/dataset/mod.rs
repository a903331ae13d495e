//! Data sets like BattLeDIM's and LeakDB's: one long run of a network that differs from its model.
//! Each row is written when it has been solved, so memory does not grow with the length.

mod plan;
mod truth;
mod variation;

use std::io::Write;

use anyhow::{Result, ensure};
use cosym_core::function::Table;
use cosym_core::progress::Progress;
use cosym_core::solver::{Site, Warning};
use cosym_core::{Options, Plant, Seed};
use cosym_plants::{HOUR, cell};
use itertools::Itertools;
use serde_json::{Value, json};

pub use plan::Plan;

use super::gauges::{Gauge, Quantity};
use super::{Leak, Timestamp};
use crate::extras::Extras;
use crate::hydraulics::{Network, Reading, Simulator};
use crate::study::DECIMALS;
use plan::flow_coefficient;
use variation::{Demands, Sensor};

/// The first day of a data set, unless it is given: a Monday.
const FIRST_DAY: &str = "2024-01-01";

/// A file's own accuracy can be coarser than the sensors.
const ACCURACY: f64 = 1e-3;

/// A data set that is ready to be simulated.
#[derive(Debug)]
pub struct DataSet {
    /// The real network, with a junction in the middle of each pipe that leaks.
    pub network: Plant,
    /// The leaks, each with its size.
    pub leaks: Vec<Leak>,
    junctions: Vec<u32>,
    gauges: Vec<Gauge>,
    plan: Plan,
    options: Options,
    origin: Timestamp,
    step: u64,
    seed: Seed,
}

/// What a simulation has shown besides its rows.
#[derive(Debug)]
pub struct Summary {
    /// How many rows it has.
    pub rows: usize,
    /// A row for each leak.
    pub leaks: Table,
    /// Those of the solver.
    pub warnings: Vec<Warning>,
}

/// Adds a cell with six decimals, less any zeros at the end. Most of a data set's bytes pass through here.
fn push_number(row: &mut String, value: f64) {
    const MILLION: u64 = 1_000_000;
    let millionths = (value.abs() * MILLION as f64).round() as u64;
    row.push_str(if value < 0.0 && millionths > 0 { ",-" } else { "," });
    let mut digits = itoa::Buffer::new();
    row.push_str(digits.format(millionths / MILLION));
    if !millionths.is_multiple_of(MILLION) {
        row.push('.');
        row.push_str(digits.format(MILLION + millionths % MILLION)[1..].trim_end_matches('0'));
    }
}

fn write_header(out: &mut dyn Write, titles: impl Iterator<Item = String>) -> Result<()> {
    let quoted = |title: String| match title.contains([',', '"']) {
        true => format!(",\"{}\"", title.replace('"', "\"\"")),
        false => format!(",{title}"),
    };
    Ok(writeln!(out, "timestamp,hour{}", titles.map(quoted).join(""))?)
}

impl Plan {
    /// The moment of time 0.
    pub fn origin(&self, model: &Plant) -> Result<Timestamp> {
        match &self.start {
            Some(start) => start.parse(),
            None => Ok(FIRST_DAY.parse::<Timestamp>()?.after(Extras::of(model)?.times.start_clock)),
        }
    }
}

impl DataSet {
    /// Makes the real network, and draws the leaks unless they are `given`. `options` are the solver's.
    pub fn new(
        model: &Plant,
        plan: Plan,
        given: Option<Vec<Leak>>,
        mut options: Options,
        seed: Seed,
    ) -> Result<DataSet> {
        plan.validate()?;
        let extras = Extras::of(model)?;
        let step = plan.step.unwrap_or(extras.times.hydraulic_step.min(extras.times.pattern_step));
        let rng = &mut seed.named("leaks").rng();
        let mut leaks = given.map_or_else(|| plan.draw_leaks(model, step, rng), Ok)?;
        for Leak { site, start, .. } in &leaks {
            let (name, hour, last) = (model.name(*site), start / HOUR, plan.seconds() / HOUR);
            ensure!(
                (0.0..=last).contains(&hour),
                "the leak at {name} starts at hour {hour}, but the data run from 0 to {last}"
            );
        }
        let (network, junctions) =
            truth::real_network(model, &plan, &leaks, &mut seed.named("network").rng())?;
        options.0.retain(|name, value| name != "step" && !value.is_null());
        options.0.entry("demand_model").or_insert("pressure".into());
        options.0.entry("accuracy").or_insert(extras.options.accuracy.min(ACCURACY).into());
        let arranged = Network::new(&network, &options)?;
        let mut simulator = Simulator::new(&arranged);
        simulator.run_until(0)?;
        for (leak, &node) in leaks.iter_mut().zip(&junctions).filter(|it| it.0.hole.is_none()) {
            let pressure =
                simulator.read(&[Reading::new(&arranged, "pressure", Site::Node(node))?]).sum();
            leak.hole = Some(plan.draw_hole(model, &extras, pressure, rng)?);
        }
        let (gauges, origin) = (plan.gauges(model)?, plan.origin(model)?);
        Ok(DataSet { network, leaks, junctions, gauges, plan, options, origin, step, seed })
    }

    /// A row for each sensor: its `column` in the readings, its `quantity`, where it is, and its `unit`.
    pub fn sensors(&self) -> Result<Table> {
        let (plant, units) = (&self.network, Extras::of(&self.network)?.units);
        let row = |gauge: &Gauge| {
            let (Gauge { quantity, site }, title) = (gauge, gauge.title(plant));
            [&*title, quantity.name(), &plant.name(*site), quantity.unit(&units).1]
                .map(Value::from)
                .into()
        };
        let columns = ["column", "quantity", "at", "unit"].map(String::from).into();
        Ok(Table { columns, rows: self.gauges.iter().map(row).collect() })
    }

    /// Writes what the sensors read, and the flow of each leak, as CSV.
    pub fn simulate(
        &self,
        readings_out: &mut dyn Write,
        flows_out: &mut dyn Write,
    ) -> Result<Summary> {
        let DataSet { network: plant, leaks, gauges, plan, step, seed, .. } = self;
        let network = Network::new(plant, &self.options)?;
        let units = &network.extras.units;
        write_header(readings_out, gauges.iter().map(|gauge| gauge.title(plant)))?;
        write_header(flows_out, (1..=leaks.len()).map(|number| format!("leak_{number}")))?;
        let readings: Vec<Reading> = gauges.iter().map(|it| it.reading(&network)).try_collect()?;
        let mut sensors = gauges
            .iter()
            .map(|it| (Sensor::new(it.quantity), it.quantity.unit(units).0))
            .collect_vec();
        let mut simulator = Simulator::new(&network);
        let holes = self.junctions.iter().map(|&node| simulator.add_hole(node)).collect_vec();
        let mut demands = Demands::new(plan, network.demands.len(), seed.named("demands").rng());
        let (rng, flow_unit) = (&mut seed.named("sensors").rng(), Quantity::Flow.unit(units).0);
        let rows = (plan.seconds() / *step as f64).ceil() as usize;
        let progress = Progress::start("simulating the data set", rows);
        let (mut row, mut losses) = (String::new(), vec![Loss::default(); leaks.len()]);
        for time in (0..rows as u64).map(|row| row * step) {
            simulator.approach(time)?;
            let now = self.origin.after(time);
            demands.update(now, &mut simulator.demand_factors);
            for (leak, &hole) in leaks.iter().zip(&holes) {
                let diameter = leak.hole.unwrap_or(0.0) * leak.growth(time as f64);
                simulator.open_hole(hole, flow_coefficient(diameter));
            }
            simulator.run_until(time)?;

            row.clear();
            std::fmt::Write::write_fmt(&mut row, format_args!("{now}"))?;
            push_number(&mut row, time as f64 / HOUR);
            let when = row.len();
            for ((sensor, unit), truth) in sensors.iter_mut().zip(simulator.read(&readings)) {
                match sensor.read(truth, *step as f64, plan, rng) {
                    Some(value) => push_number(&mut row, value / *unit),
                    None => row.push(','),
                }
            }
            writeln!(readings_out, "{row}")?;
            row.truncate(when);
            for (loss, flow) in
                losses.iter_mut().zip(holes.iter().map(|&it| simulator.flow_from(it)))
            {
                *loss =
                    Loss { peak: loss.peak.max(flow), volume: loss.volume + flow * *step as f64 };
                push_number(&mut row, flow / flow_unit);
            }
            writeln!(flows_out, "{row}")?;
            progress.advance(1);
        }
        Ok(Summary {
            rows,
            leaks: self.listing(&losses, flow_unit),
            warnings: simulator.warnings(),
        })
    }

    fn listing(&self, losses: &[Loss], flow_unit: f64) -> Table {
        let row = |(number, (leak, loss)): (usize, (&Leak, &Loss))| {
            let (on, near) = match leak.site {
                Site::Edge(pipe) => ("pipe", self.network.topology.edges[pipe as usize][0]),
                Site::Node(node) => ("junction", node),
            };
            let date = |time: f64| self.origin.after(time as u64).to_string();
            vec![
                json!(number),
                json!(self.network.name(leak.site)),
                json!(on),
                json!(self.network.topology.name(near)),
                cell(Some(leak.start), HOUR, DECIMALS),
                cell(Some(leak.peak), HOUR, DECIMALS),
                cell(leak.end, HOUR, DECIMALS),
                json!(date(leak.start)),
                json!(leak.end.map(date)),
                cell(leak.hole, 1.0, DECIMALS),
                cell(Some(loss.peak), flow_unit, DECIMALS),
                cell(Some(loss.volume), 1.0, Some(1)),
            ]
        };
        let columns =
            "leak at on near start_hour peak_hour end_hour start end hole peak_flow volume_m3";
        let rows = (1..).zip(self.leaks.iter().zip(losses)).map(row).collect();
        Table { columns: columns.split(' ').map(String::from).collect(), rows }
    }
}

#[derive(Clone, Copy, Default)]
struct Loss {
    peak: f64,
    volume: f64,
}
