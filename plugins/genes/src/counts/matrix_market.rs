//! Reads counts in the Matrix Market format, alone or in the folder that Cell Ranger writes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cosym_core::source::span_of;
use cosym_core::{Source, files, progress};
use itertools::Itertools;

use super::{Entry, NO_COUNT, Rows, as_count};

/// More than any genome has, or any assay of open chromatin.
const MOST_GENES: u32 = 10_000_000;

/// The one matrix in a folder. Archives such as GEO put a sample's name before `matrix.mtx`.
pub(super) fn find(folder: &Path) -> Result<PathBuf> {
    let listed = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let paths = listed.filter_map(|entry| Some(entry.ok()?.path()));
    let is_hidden = |path: &Path| files::stem(path).starts_with('.');
    let matrices = paths.filter(|path| files::extension(path) == "mtx" && !is_hidden(path));
    match &matrices.sorted().dedup_by(|a, b| files::stem(a) == files::stem(b)).collect_vec()[..] {
        [only] => Ok(only.clone()),
        [] => bail!("{} has no matrix.mtx or matrix.mtx.gz", folder.display()),
        [first, ..] => {
            bail!(
                "{} has several matrices: name one, such as {}",
                folder.display(),
                first.display()
            )
        }
    }
}

/// The number of genes, and the counts. Antibodies and guides, which Cell Ranger lists with the genes,
/// are left out.
pub(super) fn read(
    path: &Path,
    rows: Option<Rows>,
    load: &dyn Fn(&Path) -> Result<Source>,
) -> Result<(usize, Vec<Entry>)> {
    let (genes, mut entries) = parse(&load(path)?, rows.unwrap_or(Rows::Genes))?;
    let prefix = files::stem(path).strip_suffix("matrix").unwrap_or_default();
    let names = ["features.tsv.gz", "features.tsv", "genes.tsv.gz", "genes.tsv"];
    let beside = names.map(|name| path.with_file_name(format!("{prefix}{name}")));
    let Some(features) = beside.iter().find(|it| it.is_file()) else { return Ok((genes, entries)) };
    let source = load(features)?;
    let is_gene =
        |line: &str| line.split('\t').nth(2).is_none_or(|it| it.trim() == "Gene Expression");
    let are_genes =
        source.text().lines().filter(|it| !it.trim().is_empty()).map(is_gene).collect_vec();
    ensure!(
        are_genes.len() == genes,
        "{} lists {} genes, but {} has {genes}",
        features.display(),
        are_genes.len(),
        path.display()
    );
    if are_genes.contains(&true) && are_genes.contains(&false) {
        progress::note(format!("{}: only `Gene Expression` is used", features.display()));
        entries.retain(|entry| are_genes[entry.gene as usize]);
    }
    Ok((genes, entries))
}

fn parse(source: &Source, rows: Rows) -> Result<(usize, Vec<Entry>)> {
    let text = &*source.text();
    let error = |line, message: &str| source.error(span_of(text, line), message);
    let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let banner = lines.next().unwrap_or(text);
    let words = banner.to_lowercase();
    let words = words.split_whitespace().collect_vec();
    if !matches!(
        words[..],
        ["%%matrixmarket", "matrix", "coordinate", "integer" | "real", "general"]
    ) {
        return Err(error(banner, "expected `%%MatrixMarket matrix coordinate integer general`"));
    }
    let mut lines = lines.filter(|line| !line.starts_with('%'));
    let sizes = lines.next().unwrap_or(banner);
    let Some([Some(height), Some(width), Some(declared)]) = whole_numbers(sizes) else {
        return Err(error(sizes, "expected the numbers of rows, of columns and of entries"));
    };
    let genes = rows.entry(height, width, 0).gene;
    if genes > MOST_GENES {
        return Err(error(sizes, "a matrix may have 10,000,000 genes"));
    }
    let entry = |line| match whole_numbers(line) {
        Some([Some(row @ 1..), Some(column @ 1..), count]) if row <= height && column <= width => {
            Ok(rows.entry(row - 1, column - 1, count.ok_or_else(|| error(line, NO_COUNT))?))
        }
        _ => Err(error(
            line,
            &format!("expected a row to {height}, a column to {width} and a count"),
        )),
    };
    let entries: Vec<Entry> = lines.map(entry).collect::<Result<_>>()?;
    if entries.len() != declared as usize {
        let message = format!("this says {declared} entries, but the file has {}", entries.len());
        return Err(error(sizes, &message));
    }
    Ok((genes as usize, entries))
}

/// The three words of a line, as far as they are whole numbers. SciPy may write them as `1.0e+00`.
fn whole_numbers(line: &str) -> Option<[Option<u32>; 3]> {
    let whole = |word: &str| word.parse().ok().or_else(|| as_count(word.parse().ok()?));
    line.split_ascii_whitespace().map(whole).collect_array()
}
