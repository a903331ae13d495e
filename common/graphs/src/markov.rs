//! A Markov network, held as a [`BayesNet`] that is its factor graph.
//!
//! Its variables come first, without parents and with tables of ones. Each factor follows as a
//! variable of one state, whose parents are its scope. The product of all tables is then that of the
//! factors, and inference is no wider than on the Markov network itself.

use cosym_core::BayesNet;
use cosym_core::bayes::Variable;

/// What the variable is called that holds the factor of this number, from 0.
pub fn factor_name(number: usize) -> String {
    format!("factor {number}")
}

/// How many of the network's variables are not factors. For a Bayesian network that is all.
pub fn variables(network: &BayesNet) -> usize {
    let all = network.variables();
    let Some(first) = network.names().find(&factor_name(0)) else { return all.len() };
    let (own, factors) = all.split_at(first as usize);
    let is_plain = |it: &Variable| it.parents.is_empty() && it.table.iter().all(|&p| p == 1.0);
    let is_factor = |it: &Variable| it.states.len() == 1 && it.parents.iter().all(|&p| p < first);
    if own.iter().all(is_plain) && factors.iter().all(is_factor) { own.len() } else { all.len() }
}
