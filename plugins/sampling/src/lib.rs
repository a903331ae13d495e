//! Inference by importance sampling, and samples of networks, for cosym.
//!
//! Loopy belief propagation says roughly how each state bears on the evidence, and the tables are
//! tilted by that, as in EPIS-BN (Yuan and Druzdzel, 2003). Weights undo the tilt, so a poor guess
//! costs precision and no more.
//!
//! ```
//! use std::sync::Arc;
//!
//! use cosym_core::bayes::{Query, Variable};
//! use cosym_core::{BayesNet, Names, Options, Registry, Seed};
//!
//! // It rains on one day in five. The lawn is then wet, and otherwise on one day in four.
//! let states = Arc::new(Names::from_iter(["no", "yes"]));
//! let rain = Variable { states: states.clone(), parents: vec![], table: [0.8, 0.2].into() };
//! let wet = Variable { states, parents: vec![0], table: [0.75, 0.25, 0.0, 1.0].into() };
//! let network = BayesNet::new("lawn", Names::from_iter(["rain", "wet"]), vec![rain, wet])?;
//!
//! let mut registry = Registry::default();
//! cosym_sampling::register(&mut registry)?;
//! let queries = [Query::all_marginals(&network, vec![[1, 1]])];
//! let options = Options::default().with("samples", 10_000);
//! let answers = registry.backends.get("sampling")?.infer(&network, &queries, &options, Seed(1))?;
//! let rain = &answers[0].marginals[0];
//! assert!((rain.probabilities[1] - 0.5).abs() < 4.0 * rain.standard_errors[1]);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod beliefs;
mod proposal;
mod tally;

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::bayes::{Abilities, Answer, Query, Refusal};
use cosym_core::progress::{self, Progress};
use cosym_core::{
    BayesNet, InferenceBackend, Options, Parameter, Plugin, PluginInfo, Registry, Seed,
};
use rayon::prelude::*;

use proposal::Proposal;
use tally::Tally;

/// Samples are drawn in batches of this many, each from a seed of its own.
const BATCH: usize = 1024;

/// So many batches are kept in memory before they are added up.
const BATCHES_AT_ONCE: usize = 128;

/// With fewer effective samples than this, the standard errors are themselves unreliable.
const FEW_SAMPLES: f64 = 100.0;

/// The backend `sampling`.
pub struct Sampling;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.backends.add(Arc::new(Sampling))
}

impl Plugin for Sampling {
    fn info(&self) -> PluginInfo {
        let samples = Parameter::integer("samples", "how many samples an estimate rests on");
        PluginInfo::new("sampling", "Estimates with standard errors, for networks of any width")
            .with(samples.min(2).max(1e12).default(100_000))
    }
}

impl InferenceBackend for Sampling {
    fn abilities(&self) -> Abilities {
        Abilities { networks: true, samples: true, ..Abilities::default() }
    }

    fn infer(
        &self,
        network: &BayesNet,
        queries: &[Query],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<Answer>> {
        let samples: usize = options.get("samples")?;
        let progress = Progress::start("samples", samples.saturating_mul(queries.len()));
        let answer = |(number, query)| {
            let proposal =
                Proposal::for_query(network, query).ok_or(Refusal::Impossible { query: number })?;
            estimate(&proposal, query, samples, seed.child(number as u64), &progress)
        };
        queries.iter().enumerate().map(answer).collect()
    }

    fn sample(&self, network: &BayesNet, count: usize, seed: Seed) -> Result<Vec<u32>> {
        let width = network.names().len();
        for (variable, name) in (0..).zip(network.names().iter()) {
            ensure!(
                network.is_normalised(variable),
                "rows of the table of `{name}` do not sum to 1"
            );
        }
        let proposal = Proposal::prior(network);
        let mut states = vec![0; count * width];
        states.par_chunks_mut(BATCH * width.max(1)).enumerate().for_each(|(batch, states)| {
            let mut rng = seed.child(batch as u64).rng();
            states.chunks_mut(width).for_each(|sample| _ = proposal.draw(sample, &mut rng));
        });
        Ok(states)
    }
}

fn estimate(
    proposal: &Proposal,
    query: &Query,
    samples: usize,
    seed: Seed,
    progress: &Progress,
) -> Result<Answer> {
    let network = proposal.network();
    let batch = |batch: usize| {
        let (mut tally, mut rng) = (Tally::new(network, query), seed.child(batch as u64).rng());
        let mut states = vec![0; network.names().len()];
        let count = BATCH.min(samples - batch * BATCH);
        for _ in 0..count {
            let log_weight = proposal.draw(&mut states, &mut rng);
            tally.add(&states, log_weight);
        }
        progress.advance(count);
        tally
    };
    let (mut tally, batches) = (Tally::new(network, query), samples.div_ceil(BATCH));
    for first in (0..batches).step_by(BATCHES_AT_ONCE) {
        let tallies: Vec<_> =
            (first..batches.min(first + BATCHES_AT_ONCE)).into_par_iter().map(batch).collect();
        tallies.into_iter().for_each(|other| tally.merge(other));
    }
    let effective = tally.effective_samples();
    ensure!(
        effective > 0.0,
        "none of {samples} samples agrees with the evidence: it is impossible, or needs more `--samples`"
    );
    if effective < FEW_SAMPLES {
        progress::note(format!(
            "the {samples} samples are worth only {effective:.0}: the errors may be far larger than stated"
        ));
    }
    Ok(tally.answer(samples))
}
