//! The files of gene networks. Plain and signed edge lists are read like any other edge list.

mod bnet;
mod sbml;
mod sif;

use std::io::Write;

use anyhow::Result;
use cosym_core::{Topology, progress};
use cosym_tables::spreadsheet;
use foldhash::HashSet;
use itertools::Itertools;

pub use bnet::BoolNet;
pub use sbml::Sbml;
pub use sif::Sif;

/// The library of the components that files stand for.
pub const LIBRARY: &str = "genes";

/// With more genes than this, a gold standard does not list the pairs that are no edge.
const MOST_GENES_IN_PAIRS: usize = 2000;

/// The name of each gene as a cell of a tab-separated file.
pub(crate) fn cells(topology: &Topology) -> Vec<String> {
    let cell = |gene: u32| match spreadsheet::protect(&topology.name(gene)) {
        name if name.contains(['\t', '"', '\n', '\r']) || name.starts_with('#') => {
            format!("\"{}\"", name.replace('"', "\"\""))
        }
        name => name.into_owned(),
    };
    (0..topology.nodes as u32).map(cell).collect()
}

/// Writes a DREAM gold standard: each edge with a 1, and then each other ordered pair with a 0.
pub fn write_gold_standard(topology: &Topology, out: &mut dyn Write) -> Result<()> {
    let (names, genes) = (cells(topology), 0..topology.nodes as u32);
    let edges: HashSet<[u32; 2]> = topology.edges.iter().copied().collect();
    let mut write = |[from, to]: [u32; 2], end: &str| {
        [&names[from as usize], "\t", &names[to as usize], end]
            .iter()
            .try_for_each(|text| out.write_all(text.as_bytes()))
    };
    edges.iter().sorted().try_for_each(|&edge| write(edge, "\t1\n"))?;
    if topology.nodes > MOST_GENES_IN_PAIRS {
        progress::note(format!(
            "with over {MOST_GENES_IN_PAIRS} genes, the gold standard leaves out the pairs that are no edge; `score` counts them all the same"
        ));
        let linked: HashSet<&u32> = topology.edges.as_flattened().iter().collect();
        return Ok(genes
            .filter(|gene| !linked.contains(gene))
            .try_for_each(|gene| write([gene; 2], "\t0\n"))?);
    }
    let pairs = genes.clone().cartesian_product(genes).map(|(from, to)| [from, to]);
    Ok(pairs
        .filter(|pair| pair[0] != pair[1] && !edges.contains(pair))
        .try_for_each(|pair| write(pair, "\t0\n"))?)
}
