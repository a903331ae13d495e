//! The pairs of genes that are graded.

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::{Topology, progress, suggest};
use foldhash::HashSet;
use serde::Deserialize;

use super::{names_of, ordered_pairs};

/// The ordered pairs of distinct genes of which the truth is known, or that a method could choose from.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Candidates {
    /// All of them.
    All,
    /// Those from a gene that has targets in the true network, as with BEELINE's `TFEdges`.
    Regulators,
    /// The edges of this graph, such as the rows of a gold standard that lists only what was tested.
    #[serde(skip)]
    Pairs(Arc<Topology>),
    /// Those from these genes.
    #[serde(untagged)]
    From(Vec<String>),
}

/// [`Candidates`], by the true network's numbers.
pub(super) enum Universe {
    /// Whether each gene can be a regulator.
    Sources(Vec<bool>),
    Pairs(HashSet<[u32; 2]>),
}

impl Universe {
    pub fn new(truth: &Topology, candidates: &Candidates) -> Result<Universe> {
        let (names, mut is_source) = (names_of(truth), vec![false; truth.nodes]);
        match candidates {
            Candidates::All => is_source.fill(true),
            Candidates::Regulators => {
                for [from, _] in truth.edges.iter().flat_map(|&edge| ordered_pairs(truth, edge)) {
                    is_source[from as usize] = true;
                }
            }
            Candidates::From(listed) => {
                let unknown: Vec<_> = listed.iter().filter(|it| names.find(it).is_none()).collect();
                match unknown.first() {
                    Some(name) if unknown.len() == listed.len() => {
                        bail!(
                            "among the regulators: {}",
                            suggest::unknown("gene", name, names.iter())
                        )
                    }
                    Some(name) => progress::note(format!(
                        "the true network lacks {} of the regulators, such as `{name}`",
                        unknown.len()
                    )),
                    None => {}
                }
                listed
                    .iter()
                    .filter_map(|it| names.find(it))
                    .for_each(|it| is_source[it as usize] = true);
            }
            Candidates::Pairs(graph) => {
                let number = |gene| names.find(&graph.name(gene));
                let pairs = graph.edges.iter().flat_map(|&edge| ordered_pairs(graph, edge));
                let known = pairs.filter_map(|[from, to]| Some([number(from)?, number(to)?]));
                return Ok(Universe::Pairs(known.collect()));
            }
        }
        Ok(Universe::Sources(is_source))
    }

    pub fn contains(&self, pair: &[u32; 2]) -> bool {
        match self {
            Universe::Sources(is_source) => is_source[pair[0] as usize],
            Universe::Pairs(pairs) => pairs.contains(pair),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Universe::Sources(is_source) => {
                is_source.iter().filter(|&&it| it).count() * is_source.len().saturating_sub(1)
            }
            Universe::Pairs(pairs) => pairs.len(),
        }
    }
}
