//! The distribution that samples are drawn from, and their weights.

use cosym_core::bayes::Query;
use cosym_core::{BayesNet, CompressedRows, Rng};
use rand::RngExt;

use crate::beliefs;

/// The share of each row that is left untilted. It bounds a weight where the guess is wrong.
const CAUTION: f64 = 0.05;

#[derive(Clone, Copy)]
struct Entry {
    /// The chance of drawing this state or an earlier one.
    at_most: f64,
    /// The logarithm of its probability over its chance.
    log_weight: f64,
}

struct Step {
    variable: u32,
    states: usize,
    table: usize,
}

/// A table to draw from for each variable that is needed, parents first.
pub struct Proposal<'a> {
    network: &'a BayesNet,
    steps: Vec<Step>,
    /// For each step, its parents, each followed by its stride in the table.
    parents: CompressedRows,
    entries: Vec<Entry>,
}

impl<'a> Proposal<'a> {
    /// The network itself.
    pub fn prior(network: &'a BayesNet) -> Proposal<'a> {
        Proposal::new(network, &beliefs::likelihoods(network, &[]), |_| true)
    }

    /// `None` if the evidence is plainly impossible.
    pub fn for_query(network: &'a BayesNet, query: &Query) -> Option<Proposal<'a>> {
        let likelihoods = beliefs::likelihoods(network, &query.evidence);
        let relevant = network.relevant(query.mentioned());
        let is_possible = likelihoods.iter().all(|states| states.iter().any(|&p| p > 0.0));
        is_possible
            .then(|| Proposal::new(network, &likelihoods, |v| query.mpe || relevant[v as usize]))
    }

    fn new(
        network: &'a BayesNet,
        likelihoods: &[Vec<f64>],
        is_needed: impl Fn(u32) -> bool,
    ) -> Self {
        let mut this = Proposal {
            network,
            steps: Vec::new(),
            parents: CompressedRows::default(),
            entries: Vec::new(),
        };
        for &variable in network.order().iter().filter(|&&variable| is_needed(variable)) {
            let (own, states) = (network.variable(variable), network.states(variable));
            this.steps.push(Step { variable, states, table: this.entries.len() });
            let mut stride = own.table.len();
            this.parents.push(own.parents.iter().flat_map(|&parent| {
                stride /= network.states(parent);
                [parent, stride as u32]
            }));
            own.rows().for_each(|row| this.add_row(row, &likelihoods[variable as usize]));
        }
        this
    }

    fn add_row(&mut self, row: &[f64], likelihoods: &[f64]) {
        let possible =
            || row.iter().zip(likelihoods).map(|(&p, &l)| (if l > 0.0 { p } else { 0.0 }, l));
        let (plain, tilted) =
            possible().fold((0.0, 0.0), |(plain, tilted), (p, l)| (plain + p, tilted + p * l));
        let last = possible().rposition(|(p, _)| p > 0.0).unwrap_or(0);
        let mut at_most = 0.0;
        for (state, (p, likelihood)) in possible().enumerate() {
            let boost = if tilted > 0.0 {
                (1.0 - CAUTION) * likelihood / tilted + CAUTION / plain
            } else {
                1.0 / plain
            };
            at_most += p * boost;
            self.entries.push(Entry {
                // Rounding must not let a draw pass the last state that can occur.
                at_most: if state >= last { f64::INFINITY } else { at_most },
                log_weight: if p > 0.0 { -boost.ln() } else { f64::NEG_INFINITY },
            });
        }
    }

    pub fn network(&self) -> &'a BayesNet {
        self.network
    }

    /// Draws into `states`, and gives the logarithm of the sample's weight.
    pub fn draw(&self, states: &mut [u32], rng: &mut Rng) -> f64 {
        let mut log_weight = 0.0;
        for (step, parents) in self.steps.iter().zip(self.parents.iter()) {
            let offsets = parents
                .as_chunks()
                .0
                .iter()
                .map(|&[parent, stride]| states[parent as usize] * stride);
            let row = &self.entries[step.table + offsets.sum::<u32>() as usize..][..step.states];
            // Counting has no branch to mispredict, as a search would.
            let luck: f64 = rng.random();
            let state = row.iter().filter(|entry| entry.at_most <= luck).count();
            states[step.variable as usize] = state as u32;
            log_weight += row[state].log_weight;
            if log_weight == f64::NEG_INFINITY {
                break;
            }
        }
        log_weight
    }
}
