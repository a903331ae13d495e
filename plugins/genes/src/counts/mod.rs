//! Count matrices of single cells: reading real ones, fitting noise to them, and writing ours.

mod embedding;
mod fit;
mod margins;
mod matrix_market;
mod table;
mod write;

use std::path::Path;

use anyhow::{Result, ensure};
use cosym_core::{Source, files, progress};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use embedding::Embedding;
pub use margins::{Comparison, Likeness};
pub use write::{Save, write_10x, write_beeline};

/// What the rows of a file of counts stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rows {
    /// As in the files of 10x Genomics, R and BEELINE.
    Genes,
    /// As in scanpy and `cells.tsv`.
    Cells,
}

/// A sparse matrix of real counts, without its names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountMatrix {
    cells: usize,
    genes: usize,
    /// In order of cell and gene. No count is 0.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    cell: u32,
    gene: u32,
    count: u32,
}

impl Rows {
    fn entry(self, row: u32, column: u32, count: u32) -> Entry {
        match self {
            Rows::Genes => Entry { cell: column, gene: row, count },
            Rows::Cells => Entry { cell: row, gene: column, count },
        }
    }
}

const NO_COUNT: &str =
    "this is no count: give raw counts, which are whole numbers from 0, not normalised values";

fn as_count(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&count| f64::from(count) == value)
}

/// `wanted` of `0..count`, evenly spread. If there are too few, some come more than once.
fn evenly(count: usize, wanted: usize) -> impl Iterator<Item = usize> + Clone {
    (0..wanted).map(move |place| (2 * place + 1) * count / (2 * wanted))
}

impl CountMatrix {
    /// Reads a folder of 10x Genomics, a Matrix Market file or a table, with files from `load`.
    /// Cells without any count are left out.
    pub fn read(
        path: &Path,
        rows: Option<Rows>,
        load: &dyn Fn(&Path) -> Result<Source>,
    ) -> Result<CountMatrix> {
        let (genes, mut entries) = match &*files::extension(path) {
            _ if path.is_dir() => matrix_market::read(&matrix_market::find(path)?, rows, load)?,
            "mtx" => matrix_market::read(path, rows, load)?,
            other => {
                ensure!(
                    !["h5", "h5ad", "loom", "rds", "xlsx"].contains(&other),
                    "{} cannot be read: save the counts as Matrix Market (.mtx) or as a table (.csv)",
                    path.display()
                );
                table::read(&load(path)?, rows)?
            }
        };
        entries.retain(|entry| entry.count > 0);
        entries.sort_unstable();
        entries.dedup_by(|next, kept| {
            let is_same = (next.cell, next.gene) == (kept.cell, kept.gene);
            if is_same {
                kept.count = kept.count.saturating_add(next.count);
            }
            is_same
        });
        let mut cells = 0;
        for own in entries.chunk_by_mut(|a, b| a.cell == b.cell) {
            own.iter_mut().for_each(|entry| entry.cell = cells);
            cells += 1;
        }
        let matrix = CountMatrix { cells: cells as usize, genes, entries };
        let expressed = matrix.expressed_genes();
        ensure!(
            cells > 1 && expressed > 1,
            "{} needs counts of two genes and two cells",
            path.display()
        );
        progress::note(format!(
            "{} has counts for {cells} cells and {expressed} genes",
            path.display()
        ));
        Ok(matrix)
    }

    /// How many cells it has.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// How many of its genes have any count.
    pub fn expressed_genes(&self) -> usize {
        self.totals().iter().filter(|&&total| total > 0).count()
    }

    fn totals(&self) -> Vec<u64> {
        let mut totals = vec![0; self.genes];
        self.entries.iter().for_each(|it| totals[it.gene as usize] += u64::from(it.count));
        totals
    }

    /// The part that stands for simulated data of this size: no more cells, evenly spread over the
    /// depths, and as many genes.
    pub fn sample(&self, cells: usize, genes: usize) -> CountMatrix {
        if cells >= self.cells {
            return self.with_genes(genes);
        }
        let depth = |row: &&[Entry]| row.iter().map(|it| u64::from(it.count)).sum::<u64>();
        let rows = self
            .entries
            .chunk_by(|a, b| a.cell == b.cell)
            .sorted_by_cached_key(depth)
            .collect_vec();
        let entries = (0..).zip(evenly(rows.len(), cells)).flat_map(|(cell, place)| {
            rows[place].iter().map(move |&entry| Entry { cell, ..entry })
        });
        CountMatrix { cells, genes: self.genes, entries: entries.collect() }.with_genes(genes)
    }

    /// The same cells with `wanted` genes, which are evenly spread over the means.
    /// Genes without counts are taken only if the others are too few.
    fn with_genes(&self, wanted: usize) -> CountMatrix {
        let totals = self.totals();
        let ranked = (0..self.genes).sorted_by_key(|&gene| totals[gene]).collect_vec();
        let pool = &ranked[self.genes - self.expressed_genes().max(wanted).min(self.genes)..];
        let mut copies = vec![Vec::new(); self.genes];
        for (copy, place) in (0..).zip(evenly(pool.len(), wanted)) {
            copies[pool[place]].push(copy);
        }
        let entries = self.entries.iter().flat_map(|&entry| {
            copies[entry.gene as usize].iter().map(move |&gene| Entry { gene, ..entry })
        });
        CountMatrix {
            cells: self.cells,
            genes: wanted,
            entries: entries.sorted_unstable().collect(),
        }
    }

    /// The counts of all genes in one cell.
    fn row(&self, cell: usize) -> Vec<f64> {
        let start = self.entries.partition_point(|entry| (entry.cell as usize) < cell);
        let mut row = vec![0.0; self.genes];
        for entry in self.entries[start..].iter().take_while(|entry| entry.cell as usize == cell) {
            row[entry.gene as usize] = entry.count.into();
        }
        row
    }
}
