//! Takes out of a network what a query does not need: irrelevant variables, observed ones, states
//! that zeros rule out, and dependencies that the evidence has cut.

use std::borrow::Cow;

use cosym_core::bayes::Query;
use cosym_core::{BayesNet, CompressedRows};
use smallvec::SmallVec;

use crate::order::Graph;
use crate::tree::Scope;

/// Ruling out states is an economy and no duty, so it stops after this many passes.
const MOST_PASSES: usize = 8;

/// The states that each variable can still take.
pub struct Domains {
    starts: Vec<u32>,
    sizes: Vec<u32>,
    states: Vec<u32>,
}

/// A product of factors over the variables that have more than one state left.
pub struct Reduced<'a> {
    pub domains: Domains,
    /// The factors' scopes. The last variable of each runs fastest.
    pub graph: Graph,
    pub tables: Vec<Cow<'a, [f64]>>,
    /// log10 of the product of the factors that have no variable left.
    pub log10_constant: f64,
}

/// The table of one variable, over the states that are left.
#[derive(Default)]
struct Factor<'a> {
    scope: Scope,
    table: Cow<'a, [f64]>,
}

impl Domains {
    fn new(network: &BayesNet, evidence: &[[u32; 2]]) -> Domains {
        let mut sizes: Vec<u32> =
            network.variables().iter().map(|v| v.states.len() as u32).collect();
        let mut starts = Vec::with_capacity(sizes.len());
        let mut states = Vec::with_capacity(sizes.iter().sum::<u32>() as usize);
        for &size in &sizes {
            starts.push(states.len() as u32);
            states.extend(0..size);
        }
        for &[variable, state] in evidence {
            states[starts[variable as usize] as usize] = state;
            sizes[variable as usize] = 1;
        }
        Domains { starts, sizes, states }
    }

    pub fn of(&self, variable: u32) -> &[u32] {
        &self.states[self.starts[variable as usize] as usize..][..self.size(variable)]
    }

    fn size(&self, variable: u32) -> usize {
        self.sizes[variable as usize] as usize
    }

    /// Keeps the states at the places that `keep` accepts, and says whether any was dropped.
    fn retain(&mut self, variable: u32, keep: impl Fn(usize) -> bool) -> bool {
        let (start, size) = (self.starts[variable as usize] as usize, self.size(variable));
        let mut kept = 0;
        for place in (0..size).filter(|&place| keep(place)) {
            self.states[start + kept] = self.states[start + place];
            kept += 1;
        }
        self.sizes[variable as usize] = kept as u32;
        kept < size
    }
}

impl<'a> Reduced<'a> {
    /// `None` if the evidence turns out to be impossible.
    pub fn new(network: &'a BayesNet, query: &Query) -> Option<Reduced<'a>> {
        let relevant = network.relevant(query.mentioned());
        let is_needed = |variable: &u32| query.mpe || relevant[*variable as usize];
        let needed: Vec<u32> = network.order().iter().copied().filter(is_needed).collect();
        let mut domains = Domains::new(network, &query.evidence);
        let mut factors: Vec<Factor> = needed.iter().map(|_| Factor::default()).collect();
        let mut scratch = Vec::new();
        for pass in 0..=MOST_PASSES {
            let mut has_changed = false;
            for step in 0..needed.len() {
                let at = if pass % 2 == 0 { step } else { needed.len() - 1 - step };
                if factors[at].refresh(network, needed[at], &domains) && pass < MOST_PASSES {
                    has_changed |= factors[at].rule_out(&mut domains, &mut scratch)?;
                }
            }
            if !has_changed {
                break;
            }
        }

        let (mut scopes, mut tables) =
            (CompressedRows::default(), Vec::with_capacity(factors.len()));
        let mut log10_constant = 0.0;
        let mut sizes = vec![1; domains.sizes.len()];
        for (&variable, mut factor) in needed.iter().zip(factors) {
            sizes[variable as usize] = domains.sizes[variable as usize];
            factor.drop_idle_variables(&domains);
            if factor.scope.is_empty() {
                log10_constant += factor.table[0].log10();
            } else {
                // The factors of a Markov network can be large enough for their product to overflow.
                if !network.is_normalised(variable) {
                    let peak = factor.table.iter().copied().fold(0.0, f64::max);
                    if peak > 1.0 {
                        factor.table.to_mut().iter_mut().for_each(|entry| *entry /= peak);
                        log10_constant += peak.log10();
                    }
                }
                scopes.push(factor.scope);
                tables.push(factor.table);
            }
        }
        let graph = Graph { sizes, scopes };
        log10_constant.is_finite().then_some(Reduced { domains, graph, tables, log10_constant })
    }
}

impl<'a> Factor<'a> {
    /// Takes the table of `variable` anew if states have gone since the last time, and says so.
    fn refresh(&mut self, network: &'a BayesNet, variable: u32, domains: &Domains) -> bool {
        let own = network.variable(variable);
        let family = || own.parents.iter().copied().chain([variable]);
        let entries: usize = family().map(|member| domains.size(member)).product();
        if entries == self.table.len() {
            return false;
        }
        self.scope = family().filter(|&member| domains.size(member) > 1).collect();
        self.table = if entries == own.table.len() {
            Cow::Borrowed(&own.table)
        } else {
            let axes: SmallVec<[_; 8]> =
                family().map(|v| (network.states(v), domains.of(v))).collect();
            let mut kept = Vec::with_capacity(entries);
            select(&own.table, &axes, &mut kept);
            Cow::Owned(kept)
        };
        true
    }

    /// Drops the states for which the table is all zero, and says whether there were any. `None` if
    /// the whole table is.
    fn rule_out(&self, domains: &mut Domains, possible: &mut Vec<u8>) -> Option<bool> {
        if !self.table.contains(&0.0) {
            return Some(false);
        }
        possible.clear();
        possible.extend(self.table.iter().map(|&p| u8::from(p > 0.0)));
        let mut has_changed = false;
        for &variable in &self.scope {
            let length = possible.len() / domains.size(variable);
            has_changed |=
                domains.retain(variable, |at| possible[at * length..][..length].contains(&1));
            let (first, others) = possible.split_at_mut(length);
            for other in others.chunks_exact(length) {
                first.iter_mut().zip(other).for_each(|(any, &this)| *any |= this);
            }
            possible.truncate(length);
        }
        (possible[0] == 1).then_some(has_changed)
    }

    /// Drops the variables that make no difference, as an AND gate's inputs do once one is 0.
    fn drop_idle_variables(&mut self, domains: &Domains) {
        let mut run = 1;
        for axis in (0..self.scope.len()).rev() {
            let size = domains.size(self.scope[axis]);
            let groups = || self.table.chunks_exact(run * size);
            if groups().all(|group| group[run..] == group[..group.len() - run]) {
                self.table = groups().flat_map(|group| &group[..run]).copied().collect();
                self.scope.remove(axis);
            } else {
                run *= size;
            }
        }
    }
}

/// Appends the entries of `table` that are at the states kept on each `(length, kept)` axis.
fn select(mut table: &[f64], mut axes: &[(usize, &[u32])], out: &mut Vec<f64>) {
    // Looping here keeps the recursion shallow however many axes have one state.
    while let [(length, [state]), rest @ ..] = axes {
        let part = table.len() / length;
        (table, axes) = (&table[*state as usize * part..][..part], rest);
    }
    match axes {
        _ if axes.iter().all(|(length, kept)| *length == kept.len()) => {
            out.extend_from_slice(table)
        }
        [(_, kept)] => out.extend(kept.iter().map(|&state| table[state as usize])),
        [(length, kept), rest @ ..] => {
            let part = table.len() / length;
            kept.iter()
                .for_each(|&state| select(&table[state as usize * part..][..part], rest, out));
        }
        [] => {}
    }
}
