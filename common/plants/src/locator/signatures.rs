//! What each fault that might be there would do to the readings.

use std::ops::Range;

use anyhow::{Context, Result};
use cosym_core::{Registry, Rng, Seed};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::study::{Incident, Residuals, Study, Target};

/// How many equally likely sizes a fault is taken to have, and the three that are simulated.
pub(super) const SIZES: usize = 32;
const SIMULATED: [usize; 3] = [1, SIZES / 2, SIZES - 2];

/// The sizes are quantiles of this many draws for each.
const DRAWS_PER_SIZE: usize = 64;

/// By default, the candidates for the likeliest fault times the nodes of the plant.
const EFFORT: usize = 1_000_000;
const FEWEST_CANDIDATES: usize = 32;

/// A kind of fault in one place.
#[derive(Serialize, Deserialize)]
pub(super) struct Candidate {
    /// Its index into [`Signatures::kinds`].
    kind: usize,
    pub target: Target,
    /// The sizes at which it was simulated, each with its residuals.
    samples: Vec<(f64, Residuals)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Kind {
    pub defect: u16,
    weight: f64,
    /// The values of its parameters at each of the [`SIZES`].
    sizes: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Signatures {
    pub kinds: Vec<Kind>,
    /// The kind of fault that is likeliest, and whose place is scored.
    pub main: usize,
    /// In the order of their kinds.
    pub candidates: Vec<Candidate>,
    pub runs: usize,
}

/// One view of the signatures, arranged so that residuals are quickly compared with them all.
#[derive(Serialize, Deserialize)]
pub(super) struct FaultDictionary {
    /// A column for each sample of each candidate.
    #[serde(with = "crate::stored_matrix")]
    samples: DMatrix<f64>,
    /// For each candidate at each of the [`SIZES`]: its columns, their weights, and its squared length.
    blends: Vec<(Range<usize>, [f64; 3], f64)>,
}

impl FaultDictionary {
    /// `samples` is a [`Signatures::matrix`], or a linear map of one.
    pub fn new(signatures: &Signatures, samples: DMatrix<f64>) -> FaultDictionary {
        let (mut blends, mut columns) = (Vec::new(), 0..0);
        for candidate in &signatures.candidates {
            columns = columns.end..columns.end + candidate.samples.len();
            let own = samples.columns_range(columns.clone());
            let products = own.tr_mul(&own);
            for size in &signatures.kinds[candidate.kind].sizes {
                let weights = candidate.weights(size_of(size));
                let pairs = (0..columns.len()).cartesian_product(0..columns.len());
                let square = pairs.map(|(a, b)| weights[a] * weights[b] * products[(a, b)]).sum();
                blends.push((columns.clone(), weights, square));
            }
        }
        FaultDictionary { samples, blends }
    }

    /// For each candidate at each size: the signature's product with `seen`, and with itself.
    pub fn compare(&self, seen: &DVector<f64>) -> Vec<[f64; 2]> {
        let products = self.samples.tr_mul(seen);
        let blend = |(columns, weights, square): &(Range<usize>, [f64; 3], f64)| {
            [columns.clone().zip(weights).map(|(at, weight)| weight * products[at]).sum(), *square]
        };
        self.blends.iter().map(blend).collect()
    }
}

impl Kind {
    fn new(study: &Study, defect: u16, weight: f64, rng: &mut Rng) -> Result<Kind> {
        let mut draws: Vec<_> = (0..SIZES * DRAWS_PER_SIZE)
            .map(|_| study.defect(defect).draw(&[], rng))
            .try_collect()?;
        draws.sort_by(|a, b| size_of(a).total_cmp(&size_of(b)));
        Ok(Kind {
            defect,
            weight,
            sizes: draws.into_iter().skip(DRAWS_PER_SIZE / 2).step_by(DRAWS_PER_SIZE).collect(),
        })
    }
}

pub(super) fn size_of(values: &[f64]) -> f64 {
    values.first().copied().unwrap_or(0.0)
}

impl Candidate {
    /// The weights of its samples for a fault of this size, on the parabola through them.
    fn weights(&self, size: f64) -> [f64; 3] {
        let sizes = self.samples.iter().map(|sample| sample.0);
        let weight = |own: f64| {
            let others = sizes.clone().filter(|&other| other != own);
            others.map(|other| (size - other) / (own - other)).product()
        };
        std::array::from_fn(|sample| self.samples.get(sample).map_or(0.0, |own| weight(own.0)))
    }

    /// [`Residuals::by_window`], for a fault of this size.
    pub fn by_window(&self, size: f64) -> DVector<f64> {
        self.samples
            .iter()
            .zip(self.weights(size))
            .map(|(own, weight)| &own.1.by_window * weight)
            .sum()
    }
}

/// At most `most` of the targets, spread evenly over the plant.
fn thin_out(study: &Study, targets: Vec<Target>, most: usize) -> Vec<Target> {
    if targets.len() <= most {
        return targets;
    }
    let (mut forest, vertices) =
        (study.layout.forest(), targets.iter().map(|&t| study.vertex(t)).collect_vec());
    let chosen = (0..most).filter_map(|_| forest.add_farthest(&vertices));
    chosen
        .filter_map(|vertex| vertices.iter().position(|&known| known == vertex))
        .sorted()
        .map(|i| targets[i])
        .collect()
}

impl Signatures {
    /// Simulates the likeliest kind of fault in at most `most` places, and others in proportionally fewer.
    pub fn simulate(
        study: &Study,
        registry: &Registry,
        most: Option<usize>,
        seed: Seed,
    ) -> Result<Signatures> {
        let most = most.unwrap_or((EFFORT / study.plant.nodes.len()).max(FEWEST_CANDIDATES));
        let (all, rng) = (study.kinds()?, &mut seed.rng());
        let heaviest = all.iter().map(|kind| kind.1).fold(0.0, f64::max);
        let (mut kinds, mut planned, mut cases) = (Vec::new(), Vec::new(), Vec::new());
        let start = study.times[study.second_half() / 2];
        for (defect, weight, targets) in all {
            let kind = Kind::new(study, defect, weight, rng)?;
            let sizes = SIMULATED
                .iter()
                .map(|&size| &kind.sizes[size])
                .dedup_by(|a, b| size_of(a) == size_of(b));
            let places = ((most as f64 * weight / heaviest).ceil() as usize)
                .max(study.sensors.len().min(most / 4));
            for target in thin_out(study, targets, places) {
                let incident = |values: &Vec<f64>| Incident {
                    defect,
                    target,
                    values: values.clone(),
                    start,
                    end: None,
                };
                cases.extend(sizes.clone().map(|values| (vec![incident(values)], None)));
                planned.push((
                    kinds.len(),
                    target,
                    sizes.clone().map(|values| size_of(values)).collect_vec(),
                ));
            }
            kinds.push(kind);
        }
        let mut outcomes = study.observe(registry, &cases)?.into_iter();
        let candidate = |(kind, target, sizes): (usize, Target, Vec<f64>)| {
            let solved = sizes
                .into_iter()
                .zip(&mut outcomes)
                .filter(|(_, outcome)| outcome.failure.is_none());
            let samples = solved
                .map(|(size, outcome)| (size, study.residuals(&outcome.values)))
                .collect_vec();
            (!samples.is_empty()).then_some(Candidate { kind, target, samples })
        };
        let candidates = planned.into_iter().filter_map(candidate).collect_vec();
        let likeliest =
            candidates.iter().max_by_key(|candidate| kinds[candidate.kind].weight.to_bits());
        let main = likeliest.context("the network has no solution with any of these faults")?.kind;
        Ok(Signatures { kinds, main, candidates, runs: cases.len() })
    }

    /// The numbers of the candidates of one kind.
    pub fn of_kind(&self, kind: usize) -> Range<usize> {
        let start = |kind| self.candidates.partition_point(|candidate| candidate.kind < kind);
        start(kind)..start(kind + 1)
    }

    /// The probability that a fault is of this kind.
    pub fn share(&self, kind: usize) -> f64 {
        let weight =
            |kind: usize| self.kinds[kind].weight * f64::from(!self.of_kind(kind).is_empty());
        weight(kind) / (0..self.kinds.len()).map(weight).sum::<f64>()
    }

    /// A column for each sample of each candidate.
    pub fn matrix(&self, view: fn(&Residuals) -> &DVector<f64>) -> DMatrix<f64> {
        let samples = self.candidates.iter().flat_map(|candidate| &candidate.samples);
        DMatrix::from_columns(&samples.map(|sample| view(&sample.1).column(0)).collect_vec())
    }
}
