//! Finds which gene was knocked out, through a Bayesian network.
//!
//! A gene network has feedback, so it is unrolled over three slices of time: a gene in one slice depends
//! on its mode and on its regulators in the slice before. A steady state is the same in every slice, so
//! a measured gene is observed in all three. The tables come from the kinetics.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::bayes::{Query, Variable};
use cosym_core::library::HEALTHY_MODE;
use cosym_core::{BayesNet, Names, Options, Plant, Registry, Rng, Seed, tasks};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IteratorRandom;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::Expression;
use super::measurement::microarray_spread;
use crate::kinetics::{Levels, Model, System};

const SLICES: usize = 3;

/// What a gene's level can be, against its wild type.
const STATES: [&str; 4] = ["silent", "low", "normal", "high"];
const SILENT: f64 = 0.002;

/// A level is normal within this many standard deviations of the noise.
const NORMAL: f64 = 2.5;

/// The coefficient of the molecular noise that the tables allow for.
const MOLECULAR_NOISE: f64 = 0.05;

/// A gene's parents are its strongest regulators. The others are taken to stay as in the wild type.
const MOST_PARENTS: usize = 3;

/// Draws for each row of a table, and the share of a row that is spread over all states.
const DRAWS: usize = 12;
const DOUBT: f64 = 0.02;

const SUSPECTS: usize = 3;

/// Keeps the odds of a certain knockout finite.
const LEAST_PROBABILITY: f64 = 1e-300;

/// The unrolled network of a gene network.
pub struct KnockoutModel {
    /// First each gene's `NAME_mode`, and then slice by slice each gene's `NAME_t`.
    pub network: Arc<BayesNet>,
    wild_type: Vec<f64>,
}

/// What one row of data points to.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The genes that were most probably knocked out, each with that probability.
    pub suspects: Vec<(String, f64)>,
    /// The measured gene that fell to the smallest share of its wild type, for comparison.
    pub largest_drop: Option<String>,
}

/// A random `share` of the genes, rounded up, for [`KnockoutModel::identify`].
pub fn measured_genes(plant: &Plant, share: f64, seed: Seed) -> Result<Vec<u32>> {
    ensure!((0.0..=1.0).contains(&share), "`measured` is a share from 0 to 1");
    let genes = plant.nodes.len();
    Ok((0..genes as u32).sample(&mut seed.rng(), (share * genes as f64).ceil() as usize))
}

fn spread(level: f64) -> f64 {
    (level * microarray_spread(level)).hypot(MOLECULAR_NOISE * level.sqrt())
}

/// The levels between the [`STATES`] of a gene.
fn bounds(wild_type: f64) -> [f64; 3] {
    let margin = NORMAL * spread(wild_type);
    [SILENT, (wild_type - margin).max(SILENT), (wild_type + margin).max(SILENT)]
}

fn state(level: f64, wild_type: f64) -> usize {
    bounds(wild_type).iter().filter(|&&bound| level > bound).count()
}

/// One gene, for trying out levels of its regulators.
struct ResponseCurve<'a> {
    gene: usize,
    system: System<'a>,
    wild_type: &'a Levels,
    levels: &'a mut Levels,
}

impl ResponseCurve<'_> {
    /// The gene's level if these regulators had these mRNA levels for long.
    fn response(&mut self, regulators: &[(u32, f64)]) -> Result<f64> {
        for &(regulator, level) in regulators {
            let [mrna, protein] = [0, 1].map(|kind| self.wild_type[kind][regulator as usize]);
            self.levels[1][regulator as usize] =
                if mrna > SILENT { level * protein / mrna } else { level };
        }
        self.system.balance(self.levels)?;
        let response = self.levels[0][self.gene];
        for gene in regulators.iter().map(|&(gene, _)| gene as usize).chain([self.gene]) {
            [0, 1]
                .into_iter()
                .for_each(|kind| self.levels[kind][gene] = self.wild_type[kind][gene]);
        }
        Ok(response)
    }

    fn strongest(&mut self, regulators: &[u32]) -> Result<Vec<u32>> {
        let mut effects = Vec::new();
        for &regulator in regulators.iter().unique() {
            effects.push((
                regulator,
                (self.response(&[(regulator, 0.0)])? - self.response(&[(regulator, 1.0)])?).abs(),
            ));
        }
        Ok(effects
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .take(MOST_PARENTS)
            .map(|effect| effect.0)
            .collect())
    }

    /// The rows of a gene that works, for each combination of its parents' states.
    fn table(&mut self, parents: &[u32], rng: &mut Rng) -> Result<Vec<f64>> {
        let mut table = Vec::new();
        for states in parents.iter().map(|_| 0..STATES.len()).multi_cartesian_product() {
            let mut row = [DOUBT / STATES.len() as f64; STATES.len()];
            for _ in 0..DRAWS {
                let level = |(&parent, &state): (&u32, &usize)| {
                    let usual = self.wild_type[0][parent as usize];
                    let ([_, low, high], share) = (bounds(usual), rng.random::<f64>());
                    (
                        parent,
                        [
                            0.0,
                            share * low,
                            usual.midpoint(low + share * (high - low)),
                            high + share * (1.0 - high).max(0.0),
                        ][state],
                    )
                };
                let level = self.response(&parents.iter().zip(&states).map(level).collect_vec())?;
                let reading = level + spread(level) * rng.sample::<f64, _>(StandardNormal);
                row[state(reading, self.wild_type[0][self.gene])] += (1.0 - DOUBT) / DRAWS as f64;
            }
            table.extend(row);
        }
        Ok(table)
    }
}

impl KnockoutModel {
    /// The plant's initial levels must be its wild type.
    pub fn new(plant: &Plant, seed: Seed) -> Result<KnockoutModel> {
        const GENES_PER_TASK: usize = 64;
        let (model, genes) = (Model::new(plant)?, plant.nodes.len());
        let wild_type = crate::kinetics::wild_type(&model)?;
        let regulators = crate::regulators(&plant.topology);
        let families =
            tasks::map("tables of the unrolled network", genes.div_ceil(GENES_PER_TASK), |task| {
                let (mut levels, rng) = (wild_type.clone(), &mut seed.child(task as u64).rng());
                let family = |gene: usize| {
                    let system = System::new(&model, [gene as u32].into_iter());
                    let mut curve =
                        ResponseCurve { gene, system, wild_type: &wild_type, levels: &mut levels };
                    let parents = curve.strongest(&regulators[gene as u32])?;
                    Ok((curve.table(&parents, rng)?, parents))
                };
                (task * GENES_PER_TASK..genes)
                    .take(GENES_PER_TASK)
                    .map(family)
                    .collect::<Result<Vec<_>>>()
            })?;
        let [wild_type, _] = wild_type;
        Ok(KnockoutModel {
            network: unroll(plant, &families.concat(), &wild_type)?.into(),
            wild_type,
        })
    }

    /// For each row of steady states, the genes that may be knocked out. Only the `measured` genes are looked at.
    pub fn identify(
        &self,
        registry: &Registry,
        data: &Expression,
        measured: &[u32],
        (backend, options): (Option<&str>, &Options),
        seed: Seed,
    ) -> Result<Vec<Finding>> {
        let genes = self.wild_type.len() as u32;
        ensure!(
            data.topology.nodes == genes as usize && measured.iter().all(|&gene| gene < genes),
            "the data are of another network"
        );
        let query = |row: &[f64]| {
            let states = measured.iter().map(|&gene| {
                (gene, state(row[gene as usize], self.wild_type[gene as usize]) as u32)
            });
            let evidence = states
                .cartesian_product(1..=SLICES as u32)
                .map(|((gene, state), slice)| [slice * genes + gene, state]);
            Query {
                evidence: evidence.collect(),
                targets: (0..genes).collect(),
                ..Query::default()
            }
        };
        let (_, answers) = registry.backends.infer(
            backend,
            &self.network,
            &data.rows().map(query).collect_vec(),
            options,
            seed,
        )?;
        let name = |gene: u32| data.topology.name(gene).into_owned();
        let findings = answers.iter().zip(data.rows()).map(|(answer, row)| {
            // Exactly one gene is knocked out, so each one's share is its odds among those of all.
            let odds = answer
                .marginals
                .iter()
                .map(|mode| mode.probabilities[1] / mode.probabilities[0].max(LEAST_PROBABILITY))
                .collect_vec();
            let total: f64 = odds.iter().sum();
            let best = (0..).zip(odds).k_largest_by(SUSPECTS, |a, b| a.1.total_cmp(&b.1));
            let share = |&gene: &u32| {
                (row[gene as usize] + SILENT) / (self.wild_type[gene as usize] + SILENT)
            };
            let largest_drop =
                measured.iter().copied().min_by(|a, b| share(a).total_cmp(&share(b))).map(name);
            Finding {
                suspects: best.map(|(gene, odds)| (name(gene), odds / total)).collect(),
                largest_drop,
            }
        });
        Ok(findings.collect())
    }
}

/// `families` has each gene's rows while it works, and its parents.
fn unroll(plant: &Plant, families: &[(Vec<f64>, Vec<u32>)], wild_type: &[f64]) -> Result<BayesNet> {
    const AS_WILD_TYPE: f64 = 0.91;
    const OTHERWISE: f64 = 0.03;
    const KNOCKED_OUT: [f64; 4] = [0.997, 0.001, 0.001, 0.001];
    let (genes, states) = (families.len() as u32, Arc::new(Names::from_iter(STATES)));
    let prior = 1.0 / f64::from(genes + 1);
    let modes = Arc::new(Names::from_iter([HEALTHY_MODE, "knockout"]));
    let mode = Variable { states: modes, parents: Vec::new(), table: [1.0 - prior, prior].into() };
    let (mut names, mut variables) = (Names::default(), vec![mode; families.len()]);
    let suffixes =
        ["mode".to_owned()].into_iter().chain((0..SLICES).map(|slice| slice.to_string()));
    for (suffix, gene) in suffixes.cartesian_product(0..genes) {
        names.add_unique(&format!("{}_{suffix}", plant.topology.name(gene)));
    }
    // In the first slice a gene is probably as in the wild type, and its mode says nothing yet.
    for &usual in wild_type {
        let table = (0..STATES.len())
            .map(|own| if own == state(usual, usual) { AS_WILD_TYPE } else { OTHERWISE })
            .collect();
        variables.push(Variable { states: states.clone(), parents: Vec::new(), table });
    }
    let with_knockout = |rows: &[f64]| {
        rows.iter().chain(KNOCKED_OUT.iter().cycle().take(rows.len())).copied().collect()
    };
    let tables: Vec<Arc<[f64]>> = families.iter().map(|(rows, _)| with_knockout(rows)).collect();
    for (slice, gene) in (1..SLICES as u32).cartesian_product(0..genes) {
        let parents = [gene]
            .into_iter()
            .chain(families[gene as usize].1.iter().map(|parent| slice * genes + parent));
        variables.push(Variable {
            states: states.clone(),
            parents: parents.collect(),
            table: tables[gene as usize].clone(),
        });
    }
    BayesNet::new("knockouts", names, variables)
}
