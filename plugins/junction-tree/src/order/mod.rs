//! The search for an elimination order whose tables are small.

mod anneal;
mod elimination;
mod greedy;

use cosym_core::bayes::Query;
use cosym_core::{BayesNet, CompressedRows, Seed};
use rayon::prelude::*;

use anneal::Annealer;
pub use elimination::{Elimination, Size};
use greedy::Heuristic;

/// log2 of a table size at which a greedy order is given up: no search would make it fit.
const HOPELESS: f64 = 64.0;

/// The same, when the order is only measured.
const BEYOND_MEASURE: f64 = 900.0;

/// Work is counted in rough nanoseconds, by formula, so that a search is the same on any machine.
const WORK_PER_ENTRY: f64 = 2.0;
const GREEDY_WORK_PER_MEMBER: f64 = 150.0;
/// The share of the work of propagation that may go into the search.
const SEARCH_SHARE: f64 = 0.25;
const MOST_AUTOMATIC_WORK: f64 = 1e9;
const FULL_WORK: f64 = 3.2e9;
/// With few factors left to order there is little to try: the work is at most this times their square.
const WORK_PER_PAIR: f64 = 3e6;
/// A smaller budget is not worth starting a search for.
const LEAST_BUDGET_IN_GREEDY_ORDERS: f64 = 4.0;

/// What a full search spends on more greedy orders. It tries each heuristic at least once.
const GREEDY_TRIALS_WORK: f64 = FULL_WORK / 100.0;
const MOST_GREEDY_TRIALS: f64 = 300.0;

/// The length of the first round of annealing, the factor by which each next is longer, and the limit.
const FIRST_SWEEPS: f64 = 16.0;
const SWEEPS_GROWTH: f64 = 3.0;
const MOST_SWEEPS_PER_LEAF: f64 = 200.0;

/// After the round of this number, annealing gives up on tables that are so many times too large.
const LAST_TRIAL_ROUND: u64 = 3;
const FUTILE_EXCESS: f64 = 1e3;

/// The variables of a network and the scopes of its factors.
pub struct Graph {
    /// How many states each variable has. One with a single state takes no part.
    pub sizes: Vec<u32>,
    pub scopes: CompressedRows,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// One greedy order.
    Quick,
    /// A share of the time that the best order so far would take to propagate.
    Auto,
    /// A few seconds.
    Full,
}

#[derive(Clone, Copy)]
pub struct Search {
    pub effort: Effort,
    /// The most table entries that could be afforded.
    pub most_entries: f64,
    pub seed: Seed,
}

impl Graph {
    /// The graph that covers every one of `queries`; for none, that of the whole network.
    pub fn common_to(network: &BayesNet, queries: &[Query]) -> Graph {
        let mut observations = vec![0; network.names().len()];
        queries.iter().flat_map(|q| &q.evidence).for_each(|&[v, _]| observations[v as usize] += 1);
        let needs_all = queries.is_empty() || queries.iter().any(|query| query.mpe);
        let relevant = network.relevant(queries.iter().flat_map(Query::mentioned));
        let is_needed = |variable: &u32| needs_all || relevant[*variable as usize];
        let variables = 0..network.names().len() as u32;
        let size = |variable: u32| {
            let is_open = observations[variable as usize] < queries.len().max(1);
            if is_open && is_needed(&variable) { network.states(variable) as u32 } else { 1 }
        };
        let sizes: Vec<u32> = variables.clone().map(size).collect();
        let scope = |variable: u32| {
            let family = network.variable(variable).parents.iter().copied().chain([variable]);
            family.filter(|&member| sizes[member as usize] > 1)
        };
        let scopes = variables.filter(is_needed).map(scope).collect();
        Graph { sizes, scopes }
    }

    /// The variables that take part.
    pub fn variables(&self) -> impl Iterator<Item = u32> {
        (0..self.sizes.len() as u32).filter(|&variable| self.sizes[variable as usize] > 1)
    }
}

impl Search {
    /// The same, where only tables that take about `seconds` to propagate can be afforded.
    pub fn within(self, seconds: f64) -> Search {
        Search { most_entries: self.most_entries.min(seconds * 1e9 / WORK_PER_ENTRY), ..self }
    }

    /// The best order found or, if the graph is hopeless, the entries of the table that showed it.
    /// `known` is an order to start from, of these variables and maybe others.
    pub fn run(&self, graph: &Graph, known: Option<&[u32]>) -> Result<Elimination, f64> {
        let greedy_work = GREEDY_WORK_PER_MEMBER * graph.scopes.items().len() as f64;
        let known = known.map(|order| {
            let order = order.iter().copied().filter(|&v| graph.sizes[v as usize] > 1);
            Elimination::new(graph, order.collect())
        });
        let greedy = || self.greedy(graph, Heuristic::WeightedFill, None);
        let mut best = match known {
            Some(known) if self.budget(&known) < greedy_work => return Ok(known),
            Some(known) => greedy().into_iter().fold(known, smaller),
            None => greedy()?,
        };
        if self.budget(&best) < LEAST_BUDGET_IN_GREEDY_ORDERS * greedy_work {
            return Ok(best);
        }
        if self.effort == Effort::Full {
            let noisy = |trial: u64| {
                let heuristic = [Heuristic::Fill, Heuristic::WeightedFill, Heuristic::Weight]
                    [trial as usize % 3];
                self.greedy(graph, heuristic, (trial >= 3).then(|| self.seed.child(trial))).ok()
            };
            let trials = (GREEDY_TRIALS_WORK / greedy_work).clamp(3.0, MOST_GREEDY_TRIALS) as u64;
            let found: Vec<_> = (0..trials).into_par_iter().filter_map(noisy).collect();
            best = found.into_iter().fold(best, smaller);
        }
        Ok(rayon::scope(|_| self.anneal(graph, best, greedy_work)))
    }

    fn greedy(
        &self,
        graph: &Graph,
        heuristic: Heuristic,
        noise: Option<Seed>,
    ) -> Result<Elimination, f64> {
        let most_bits = |remaining: usize| match remaining {
            // No search will improve on this order, so one table that does not fit is the end.
            anneal::MOST_VARIABLES.. => self.most_entries.log2().min(HOPELESS),
            _ if self.most_entries.is_finite() => HOPELESS,
            _ => BEYOND_MEASURE,
        };
        Ok(Elimination::new(graph, greedy::order(graph, heuristic, noise, most_bits)?))
    }

    /// The work that the search may take in all, if it finds nothing better than `best`.
    fn budget(&self, best: &Elimination) -> f64 {
        match self.effort {
            Effort::Quick => 0.0,
            Effort::Full => FULL_WORK,
            Effort::Auto => {
                let work = best.size.total.min(self.most_entries) * WORK_PER_ENTRY;
                (work * SEARCH_SHARE).min(MOST_AUTOMATIC_WORK)
            }
        }
    }

    /// Anneals in rounds of two runs, each round longer than the last, while the budget lasts.
    fn anneal(&self, graph: &Graph, mut best: Elimination, overhead: f64) -> Elimination {
        let Some(annealer) = Annealer::new(graph, &best) else { return best };
        let (mut spent, mut sweeps) = (2.0 * overhead, FIRST_SWEEPS);
        let longest = MOST_SWEEPS_PER_LEAF * annealer.leaves() as f64;
        let enough = WORK_PER_PAIR * (annealer.leaves() as f64).powi(2);
        for round in 0.. {
            let affordable =
                (self.budget(&best).min(enough) - spent) / 2.0 / annealer.work_per_sweep();
            // Far beyond the limit, the rest of the budget would be spent in vain.
            let is_futile =
                round > LAST_TRIAL_ROUND && best.size.total > self.most_entries * FUTILE_EXCESS;
            if affordable < sweeps / 2.0 || is_futile && self.effort != Effort::Full {
                break;
            }
            let length = if affordable < SWEEPS_GROWTH * sweeps { affordable } else { sweeps };
            let run = |trial| {
                let seed = self.seed.child(round).child(trial);
                Elimination::new(graph, annealer.run(&best.order, length as usize, seed))
            };
            let (first, second) = rayon::join(|| run(0), || run(1));
            best = smaller(smaller(best, first), second);
            spent += 2.0 * (length * annealer.work_per_sweep() + overhead);
            sweeps = (sweeps * SWEEPS_GROWTH).min(longest);
        }
        best
    }
}

fn smaller(a: Elimination, b: Elimination) -> Elimination {
    if b.size.total < a.size.total { b } else { a }
}
