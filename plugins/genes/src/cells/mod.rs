//! Single cells that differ for biological reasons.
//!
//! What lies outside the network acts on its regulators, through their `shift`. A cell type is one
//! setting of those shifts, a path of differentiation leads from type to type, and each cell departs
//! a little from its place. Everything else follows from the kinetics, with molecular noise, so the
//! network is the only link between the genes of one type.

mod guides;
mod signals;
mod trajectory;

use anyhow::{Result, ensure};
use cosym_core::function::Table;
use cosym_core::progress::Progress;
use cosym_core::registry::Registered;
use cosym_core::solver::{Experiment, Probe, Run};
use cosym_core::{Options, Plant, Seed, Solver, limits};
use itertools::Itertools;
use rand::seq::SliceRandom;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::study::Expression;
use guides::Dose;
pub use guides::{Screen, Targets};
use signals::Signals;
pub(crate) use trajectory::TRUNK;
pub use trajectory::Trajectory;
use trajectory::{Landscape, Place};

/// The step of the molecular noise, unless the user sets one: half a usual lifetime.
const NOISE_STEP: f64 = 20.0;

/// A cell on a path moves in this many stages, which together cover this share of the path.
const STAGES: usize = 4;
const SHARE_OF_PATH: f64 = 0.2;

/// Cells are handed to the solver in batches with about this many changes, to bound their memory.
const CHANGES_AT_ONCE: usize = 500_000;

/// Which cells to make.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Population {
    /// How many cells.
    pub cells: usize,
    /// How many cell types; by default as suits the trajectory, and one in a screen.
    pub types: Option<usize>,
    /// The path that leads through the types, if any does.
    pub trajectory: Option<Trajectory>,
    /// The standard deviation of a regulator's `shift` among the cells of one type; by default 0.3,
    /// and 0.2 on a path.
    pub variation: Option<f64>,
    /// For how long each cell is simulated.
    pub time: f64,
    /// The guides of a Perturb-seq experiment.
    pub screen: Option<Screen>,
}

impl Default for Population {
    fn default() -> Population {
        Population {
            cells: 300,
            types: None,
            trajectory: None,
            variation: None,
            time: 360.0,
            screen: None,
        }
    }
}

/// Simulated cells, in random order.
#[derive(Clone, Debug)]
pub struct Cells {
    /// A row of mRNA levels for each cell.
    pub levels: Expression,
    /// A row for each cell: its id as `cell`, and its `cell_type`; on a path its `pseudotime` and
    /// `branch`; in a screen its `guide`, `target` and `knockdown`.
    pub labels: Table,
}

struct Cell {
    place: Place,
    dose: Option<Dose>,
}

impl Population {
    /// Simulates each cell on its own, from the wild type that `plant` starts at.
    pub fn simulate(
        &self,
        plant: &Plant,
        (solver, options): (&Registered<dyn Solver>, &Options),
        seed: Seed,
    ) -> Result<Cells> {
        ensure!(self.cells > 0 && self.time > 0.0, "`cells` and `time` must be above 0");
        let variation = self.variation.unwrap_or(if self.trajectory.is_some() { 0.2 } else { 0.3 });
        ensure!((0.0..=1.0).contains(&variation), "`variation` is from 0 to 1");
        limits::VALUES.check(self.cells.saturating_mul(plant.nodes.len()), "values")?;
        let is_plain_screen = self.screen.is_some() && self.trajectory.is_none();
        let landscape =
            Landscape::new(self.trajectory, self.types.or(is_plain_screen.then_some(1)))?;
        ensure!(self.types <= Some(self.cells), "there are more cell types than cells");
        let signals = Signals::new(plant, &landscape, &mut seed.named("types").rng());
        let cells = self.draw_cells(plant, &landscape, seed)?;

        let stages = if self.trajectory.is_some() { STAGES } else { 1 };
        let run = |(number, cell): (usize, &Cell)| {
            let seed = seed.named("cells").child(number as u64);
            let own = signals.departure(variation, &mut seed.child(0).rng());
            let mut changes =
                cell.dose.as_ref().map_or(Ok(Vec::new()), |dose| dose.changes(plant))?;
            for stage in 0..stages {
                let behind = SHARE_OF_PATH * (stages - 1 - stage) as f64 / stages as f64;
                let from = self.time * stage as f64 / stages as f64;
                changes.extend(signals.changes(landscape.blend(cell.place, behind), &own, from));
            }
            anyhow::Ok(Run { changes, seed: Some(seed.child(1)) })
        };
        let (options, progress) =
            (with_long_steps(solver, options)?, Progress::start("single cells", cells.len()));
        let batch_size = (CHANGES_AT_ONCE / (stages * signals.len() + 1)).max(1);
        let mut rows = Vec::with_capacity(cells.len());
        for batch in &cells.iter().enumerate().chunks(batch_size) {
            let experiment = Experiment {
                times: vec![self.time],
                probes: vec![Probe::at_nodes("mrna", plant)],
                runs: batch.map(run).try_collect()?,
            };
            for outcome in solver.solve(plant, &experiment, &options)? {
                rows.push(outcome.into_values()?);
            }
            progress.advance(experiment.runs.len());
        }
        let levels = Expression::of_rows(plant.topology.clone(), rows);
        Ok(Cells { levels, labels: self.labels(plant, &landscape, &cells) })
    }

    fn draw_cells(&self, plant: &Plant, landscape: &Landscape, seed: Seed) -> Result<Vec<Cell>> {
        let rng = &mut seed.named("places").rng();
        let mut places = landscape.places(self.cells, rng);
        places.shuffle(rng);
        let doses =
            self.screen.as_ref().map(|it| it.doses(plant, self.cells, seed.named("guides")));
        let mut doses = doses.transpose()?.into_iter().flatten();
        Ok(places.into_iter().map(|place| Cell { place, dose: doses.next() }).collect())
    }

    fn labels(&self, plant: &Plant, landscape: &Landscape, cells: &[Cell]) -> Table {
        let mut columns = vec!["cell", "cell_type"];
        if self.trajectory.is_some() {
            columns.extend(["pseudotime", "branch"]);
        }
        if self.screen.is_some() {
            columns.extend(["guide", "target", "knockdown"]);
        }
        let digits = cells.len().to_string().len();
        let row = |(number, Cell { place, dose }): (usize, &Cell)| {
            let kind = landscape.nearest_type(*place) + 1;
            let mut row: Vec<Value> =
                vec![format!("cell_{number:0digits$}").into(), format!("type_{kind}").into()];
            if self.trajectory.is_some() {
                row.extend([json!(place.pseudotime), landscape.branch_name(*place).into()]);
            }
            row.extend(dose.iter().flat_map(|dose| dose.labels(plant)));
            row
        };
        let columns = columns.into_iter().map(String::from).collect();
        Table { columns, rows: (1..).zip(cells).map(row).collect() }
    }
}

fn with_long_steps(solver: &Registered<dyn Solver>, options: &Options) -> Result<Options> {
    let has_steps = solver.info.parameters.iter().any(|it| it.name == "noise_step");
    let is_open = has_steps && options.get::<Option<f64>>("noise_step")?.is_none();
    Ok(if is_open { options.clone().with("noise_step", NOISE_STEP) } else { options.clone() })
}
