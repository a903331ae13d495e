//! Expression data, and their files in the layout of DREAM4.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::registry::Registered;
use cosym_core::solver::{Experiment, Probe, Run};
use cosym_core::{Options, Plant, Seed, Solver, Topology};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Protocol;

/// The mRNA level of each gene in each run of an experiment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expression {
    /// The network.
    pub topology: Arc<Topology>,
    /// For each run, a row for each time, or just one for its steady state.
    pub runs: Vec<Vec<f64>>,
    /// The times, if the runs are time series.
    pub times: Vec<f64>,
    /// Each run that has no steady state, with the genes that oscillate. Its row is their mean over time.
    pub oscillating: Vec<(usize, Vec<u32>)>,
    /// Whether the values are whole numbers of molecules.
    pub are_counts: bool,
}

/// Adds a number with seven decimals. A large network has millions, and `write!` is slow.
fn push_decimal(line: &mut Vec<u8>, value: f64) {
    const SCALE: u64 = 10_000_000;
    let (scaled, mut digits) = ((value.abs() * SCALE as f64 + 0.5) as u64, itoa::Buffer::new());
    if value < 0.0 {
        line.push(b'-');
    }
    line.extend(digits.format(scaled / SCALE).bytes());
    line.push(b'.');
    line.extend(&digits.format(SCALE + scaled % SCALE).as_bytes()[1..]);
}

impl Expression {
    /// Carries out a protocol. With a seed, each run has molecular noise.
    pub fn measure(
        plant: &Plant,
        protocol: &Protocol,
        (solver, options): (&Registered<dyn Solver>, &Options),
        seed: Option<Seed>,
    ) -> Result<Expression> {
        let run = |(number, changes)| Run { changes, seed: seed.map(|seed| seed.child(number)) };
        let (runs, times) =
            ((0..).zip(protocol.changes.clone()).map(run).collect(), protocol.times.clone());
        let experiment = Experiment { times, probes: vec![Probe::at_nodes("mrna", plant)], runs };
        let (mut runs, mut oscillating) = (Vec::new(), Vec::new());
        for (number, outcome) in solver.solve(plant, &experiment, options)?.into_iter().enumerate()
        {
            if !outcome.oscillating.is_empty() {
                oscillating.push((number, outcome.oscillating.clone()));
            }
            runs.push(outcome.into_values().with_context(|| format!("run {}", number + 1))?);
        }
        Ok(Expression {
            topology: plant.topology.clone(),
            runs,
            times: experiment.times,
            oscillating,
            are_counts: false,
        })
    }

    /// The size of each fault of a protocol, with a row for each run.
    pub fn of_protocol(plant: &Plant, protocol: &Protocol) -> Result<Expression> {
        let fits =
            protocol.runs.iter().flatten().all(|&(gene, _)| (gene as usize) < plant.nodes.len());
        ensure!(fits, "the protocol is for another network");
        let row = |run: &Vec<(u32, f64)>| {
            let mut row = vec![0.0; plant.nodes.len()];
            run.iter().for_each(|&(gene, size)| row[gene as usize] = size);
            row
        };
        Ok(Expression::of_rows(plant.topology.clone(), protocol.runs.iter().map(row).collect()))
    }

    /// Data with one row for each run.
    pub fn of_rows(topology: Arc<Topology>, runs: Vec<Vec<f64>>) -> Expression {
        Expression { topology, runs, times: Vec::new(), oscillating: Vec::new(), are_counts: false }
    }

    /// The rows of all runs, one after another.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.runs.iter().flat_map(|run| run.chunks(self.topology.nodes.max(1)))
    }

    /// The levels of some `genes` in some of the [`Expression::rows`]; by default, of all.
    pub fn select(
        &self,
        rows: Option<Vec<usize>>,
        genes: Option<Vec<usize>>,
    ) -> Result<Vec<Vec<f64>>> {
        let (all, width) = (self.rows().collect_vec(), self.topology.nodes);
        let rows = rows.unwrap_or_else(|| (0..all.len()).collect());
        let genes = genes.unwrap_or_else(|| (0..width).collect());
        let exist =
            rows.iter().all(|&row| row < all.len()) && genes.iter().all(|&gene| gene < width);
        ensure!(exist, "the data have {} rows and {width} genes", all.len());
        Ok(rows.into_iter().map(|row| genes.iter().map(|&gene| all[row][gene]).collect()).collect())
    }

    /// The largest value.
    pub fn largest(&self) -> f64 {
        self.runs.iter().flatten().copied().fold(0.0, f64::max)
    }

    /// Writes a header of gene names and then the rows, divided by `unit`. Time series start with a
    /// column of times, and each follows a blank line.
    pub fn write(&self, unit: f64, out: &mut dyn Write) -> Result<()> {
        const RUNS_AT_ONCE: usize = 64;
        let title = (!self.times.is_empty()).then(|| "\"Time\"".to_owned());
        writeln!(
            out,
            "{}",
            title.into_iter().chain(crate::formats::cells(&self.topology)).join("\t")
        )?;
        for runs in self.runs.chunks(RUNS_AT_ONCE) {
            let texts: Vec<Vec<u8>> = runs.par_iter().map(|run| self.text(run, unit)).collect();
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        Ok(())
    }

    fn text(&self, run: &[f64], unit: f64) -> Vec<u8> {
        let mut text = Vec::with_capacity(11 * run.len());
        if !self.times.is_empty() {
            text.push(b'\n');
        }
        for (number, row) in run.chunks(self.topology.nodes.max(1)).enumerate() {
            if let Some(time) = self.times.get(number) {
                text.extend(format!("{time}\t").bytes());
            }
            for value in row {
                match self.are_counts {
                    true => text.extend(itoa::Buffer::new().format(*value as u64).bytes()),
                    false => push_decimal(&mut text, value / unit),
                }
                text.push(b'\t');
            }
            text.pop();
            text.push(b'\n');
        }
        text
    }
}
