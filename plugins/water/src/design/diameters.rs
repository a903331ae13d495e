//! Deals out an original's diameters among a twin's pipes, so that the velocities are alike too.

use cosym_core::Rng;
use itertools::Itertools;
use rand::RngExt;

use super::operation::velocity;

/// Exchanges that are tried for each pipe.
const TRIES: usize = 5;

/// Only diameters within this ratio are exchanged, which keeps the mains wide.
const NEAR: f64 = 2.1;

/// No exchange makes water faster than this many times the original's fastest group.
const FASTEST: f64 = 1.3;

/// The value for a rank among `count`, from equally likely ones.
pub(super) fn of_rank(values: &[f64], rank: usize, count: usize) -> f64 {
    values[(2 * rank + 1) * values.len() / (2 * count)]
}

/// The wider diameters go to the greater flows.
pub(super) fn by_flow(diameters: &[f64], flows: &[f64]) -> Vec<f64> {
    let order = (0..flows.len()).sorted_by(|&a, &b| flows[a].abs().total_cmp(&flows[b].abs()));
    let mut dealt = vec![0.0; flows.len()];
    order.enumerate().for_each(|(rank, pipe)| dealt[pipe] = of_rank(diameters, rank, flows.len()));
    dealt
}

/// Exchanges the diameters of pairs of pipes, whenever at these flows that brings the distribution of
/// velocities nearer to `wanted`, which has the means of equally large groups.
pub(super) fn exchange(diameters: &mut [f64], flows: &[f64], wanted: &[f64], rng: &mut Rng) {
    let class = |speed: f64| wanted.partition_point(|&bound| bound < speed);
    let mut classes =
        flows.iter().zip(&*diameters).map(|(&flow, &it)| class(velocity(flow, it))).collect_vec();
    // For each bound, how many more pipes are at or below it than should be.
    let excess = |(place, &bound): (usize, &f64)| {
        let due = (wanted.partition_point(|&it| it <= bound) as f64 - 0.5) / wanted.len() as f64;
        classes.iter().filter(|&&class| class <= place).count() as f64 - due * flows.len() as f64
    };
    let mut excesses = wanted.iter().enumerate().map(excess).collect_vec();
    let mut shift = |from: usize, to: usize| {
        let change = if to < from { 1.0 } else { -1.0 };
        let passed = excesses[from.min(to)..from.max(to)].iter_mut();
        passed
            .map(|excess| 2.0 * change * std::mem::replace(excess, *excess + change) + 1.0)
            .sum::<f64>()
    };
    for _ in 0..TRIES * flows.len() {
        let [a, b] = [(); 2].map(|()| rng.random_range(0..flows.len()));
        let speeds = [velocity(flows[a], diameters[b]), velocity(flows[b], diameters[a])];
        let is_narrowed = diameters[b] < diameters[a] && diameters[a] <= NEAR * diameters[b];
        if !is_narrowed || speeds[0] > FASTEST * wanted[wanted.len() - 1] {
            continue;
        }
        let [new_a, new_b] = speeds.map(class);
        if shift(classes[a], new_a) + shift(classes[b], new_b) < 0.0 {
            diameters.swap(a, b);
            (classes[a], classes[b]) = (new_a, new_b);
        } else {
            shift(new_b, classes[b]);
            shift(new_a, classes[a]);
        }
    }
}
