//! Gene networks, and what their tests share.

mod cells;
mod counts;
mod files;
mod kinetics;
mod logical;
mod scoring;
mod studies;
mod tables;
mod topologies;

use std::collections::{HashMap, HashSet};
use std::fs;

use cosym_testing::{checker, shared};
use itertools::Itertools;
use serde::Deserialize;

use crate::common::{Folder, number, repository};

const QUICK: &str = "--experiments knockouts --hidden 0";
const CELLS: &str = "--experiments cells --hidden 0";

/// The rows of numbers below a header.
fn matrix(text: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split('\t').map(|cell| cell.trim().parse().unwrap()).collect();
    text.lines().skip(1).filter(|line| !line.is_empty()).map(row).collect()
}

fn data(folder: &Folder, name: &str) -> Vec<Vec<f64>> {
    matrix(&folder.read(&format!("biology-out/{name}.tsv")))
}

fn mean_and_sd(values: &[f64]) -> [f64; 2] {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    [mean, (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()]
}

fn columns(rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

/// The wild type of the last run, by name.
fn wild_type(folder: &Folder) -> HashMap<String, f64> {
    let text = folder.read("biology-out/wildtype_noise_free.tsv");
    text.lines()
        .next()
        .unwrap()
        .split('\t')
        .map(str::to_owned)
        .zip(matrix(&text).remove(0))
        .collect()
}

fn largest_gap(ours: &[Vec<f64>], theirs: &[Vec<f64>]) -> f64 {
    ours.concat().iter().zip_eq(theirs.concat()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}
