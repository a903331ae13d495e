//! The ground that a network lies in, and the people that it serves.

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::{Rng, Topology};
use cosym_graphs::layout;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Draft;
use crate::extras::{Extras, Series};
use crate::hydraulics::DAY;

/// For each kind of consumer: its share of the junctions, and its peaks as an hour, a width in
/// hours and a height over the use at night.
type Consumer = (&'static str, f64, &'static [[f64; 3]]);
const CONSUMERS: [Consumer; 3] = [
    ("residential", 0.8, &[[7.5, 1.6, 3.4], [13.0, 3.5, 1.8], [19.5, 2.2, 3.0]]),
    ("commercial", 0.15, &[[10.0, 2.2, 3.5], [15.0, 2.8, 3.5]]),
    ("industrial", 0.05, &[[12.0, 4.5, 0.6]]),
];

/// The greatest multiplier of any consumer's pattern, roughly.
pub(super) const PEAK: f64 = 1.7;

pub(super) const HOURS_A_DAY: i32 = 24;

/// The `Accuracy` in a new network's file.
const ACCURACY: f64 = 1e-4;

/// Without positions, the lengths of pipes as shares of the usual one.
const RELATIVE_LENGTHS: Range<f64> = 0.3..1.7;

/// The ground, in metres: its mean, the height of each wave of hills, and what each node adds.
const MEAN_ELEVATION: f64 = 50.0;
const HILL_HEIGHT: f64 = 4.0;
const UNEVENNESS: Range<f64> = -0.5..0.5;

/// The lengths of those waves, in pipes.
const WAVELENGTHS: Range<f64> = 15.0..70.0;

pub(super) struct Town {
    positions: Option<Vec<[f64; 2]>>,
    pub lengths: Vec<f64>,
    pub elevations: Vec<f64>,
}

pub(super) fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}

/// A day, with a pattern for each kind of consumer.
pub(super) fn calendar() -> Extras {
    let mut extras = Extras::default();
    for (name, _, peaks) in CONSUMERS {
        let use_at = |hour: i32| {
            let peak = |[at, width, height]: &[f64; 3]| {
                height * (-0.5 * ((f64::from(hour) - at) / width).powi(2)).exp()
            };
            1.0 + peaks.iter().map(peak).sum::<f64>()
        };
        let mean = (0..HOURS_A_DAY).map(use_at).sum::<f64>() / f64::from(HOURS_A_DAY);
        let values = (0..HOURS_A_DAY).map(|hour| rounded(use_at(hour) / mean, 3)).collect();
        extras.patterns.push(Series { name: name.to_owned(), values, comment: String::new() });
    }
    extras.options.default_pattern = CONSUMERS[0].0.to_owned();
    extras.options.accuracy = ACCURACY;
    extras.times.duration = DAY;
    extras.keep("TITLE", "A synthetic water network, made by cosym");
    extras
}

impl Town {
    /// Keeps the topology's shape. Its pipes are on average `usual` metres long.
    pub fn new(topology: &Topology, usual: f64, rng: &mut Rng) -> Town {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let mut positions = layout::stored(topology);
        let length = |edge: &[u32; 2]| match &positions {
            Some(positions) => {
                let [a, b] = edge.map(|node| positions[node as usize]);
                ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
            }
            None => rng.random_range(RELATIVE_LENGTHS),
        };
        let lengths = topology.edges.iter().map(length).collect_vec();
        let scale = usual / mean(&lengths).max(f64::MIN_POSITIVE);
        positions.iter_mut().flatten().flatten().for_each(|x| *x = rounded(*x * scale, 2));

        // Hills are a few waves, tens of pipes long, that run in random directions.
        let waves: [[f64; 3]; 6] = std::array::from_fn(|_| {
            let (angle, length) =
                (rng.random_range(0.0..TAU), usual * rng.random_range(WAVELENGTHS));
            [TAU * angle.cos() / length, TAU * angle.sin() / length, rng.random_range(0.0..TAU)]
        });
        let elevation = |node: usize| {
            let [x, y] = positions.as_ref().map_or([0.0; 2], |positions| positions[node]);
            let hills: f64 =
                waves.iter().map(|[u, v, phase]| HILL_HEIGHT * (u * x + v * y + phase).sin()).sum();
            rounded(MEAN_ELEVATION + hills + rng.random_range(UNEVENNESS), 2)
        };
        let elevations = (0..topology.nodes).map(elevation).collect();
        let lengths =
            lengths.into_iter().map(|length| rounded(length * scale, 2).max(1.0)).collect();
        Town { positions, lengths, elevations }
    }

    /// The topology with the town's positions, and no other attributes.
    pub fn map(&self, topology: &Topology) -> Topology {
        let mut map = Topology::new(topology.nodes, topology.edges.clone());
        map.names = topology.names.clone();
        for (positions, (axis, name)) in
            self.positions.iter().cartesian_product([(0, "x"), (1, "y")])
        {
            let column = Column::Numbers(positions.iter().map(|position| position[axis]).collect());
            map.node_attributes.insert(name.to_owned(), column);
        }
        map
    }
}

impl Draft {
    /// Makes every node a junction, with a demand unless it is to be a source. It is one of `known`,
    /// or else drawn from the library.
    pub(super) fn settle(&mut self, known: &[f64]) -> Result<()> {
        let sources = self.sources();
        let kinds = (0..self.extras.patterns.len()).collect_vec();
        for node in 0..self.town.elevations.len() {
            let is_source = sources.contains(&(node as u32));
            let pattern = *kinds.choose_weighted(&mut self.rng, |&kind| CONSUMERS[kind].1)?;
            let demand = known.choose(&mut self.rng).copied();
            let mut given =
                vec![("elevation", self.town.elevations[node]), ("pattern", pattern as f64)];
            given.extend(
                if is_source { Some(0.0) } else { demand }.map(|demand| ("demand", demand)),
            );
            let junction = self.draw("junction", &given)?;
            self.plant.nodes.push(junction);
        }
        Ok(())
    }
}
