//! Writes single cells as Cell Ranger does, and as BEELINE reads them.

use std::borrow::Cow;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use cosym_core::function::Table;
use cosym_core::progress::Progress;
use cosym_tables::{Sign, signs_of, spreadsheet};
use itertools::{Itertools, izip};
use serde_json::Value;

use crate::cells::TRUNK;
use crate::study::Expression;

/// Writes the file of this name, with what the function puts in it.
pub type Save<'a> =
    dyn FnMut(&str, &mut dyn FnMut(&mut dyn Write) -> Result<()>) -> Result<()> + 'a;

/// Genes whose lines are made in one pass over the cells.
const GENES_AT_ONCE: usize = 32;

fn column<'a>(labels: &'a Table, title: &str) -> Option<Vec<&'a Value>> {
    let place = labels.columns.iter().position(|it| it == title)?;
    labels.rows.iter().map(|row| row.get(place)).collect()
}

fn cell_ids<'a>(counts: &Expression, labels: &'a Table) -> Result<Vec<&'a str>> {
    ensure!(counts.are_counts, "only counts can be written in this form");
    let ids = column(labels, "cell").and_then(|ids| ids.into_iter().map(Value::as_str).collect());
    ids.filter(|ids: &Vec<&str>| ids.len() == counts.rows().count())
        .context("the labels need a column `cell`, with an id for each row of counts")
}

fn push_whole(text: &mut Vec<u8>, number: u64, end: u8) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    text.push(end);
}

/// `matrix.mtx.gz` with a row for each gene, `features.tsv.gz` and `barcodes.tsv.gz`, as from Cell Ranger 3.
pub fn write_10x(counts: &Expression, labels: &Table, save: &mut Save<'_>) -> Result<()> {
    let (ids, genes) = (cell_ids(counts, labels)?, crate::formats::cells(&counts.topology));
    save("barcodes.tsv.gz", &mut |out| Ok(ids.iter().try_for_each(|id| writeln!(out, "{id}"))?))?;
    save("features.tsv.gz", &mut |out| {
        Ok(genes.iter().try_for_each(|gene| writeln!(out, "{gene}\t{gene}\tGene Expression"))?)
    })?;
    save("matrix.mtx.gz", &mut |out| {
        let entries = counts.rows().flatten().filter(|&&count| count > 0.0).count();
        writeln!(out, "%%MatrixMarket matrix coordinate integer general")?;
        writeln!(out, "{} {} {entries}", genes.len(), ids.len())?;
        let (progress, mut text) = (Progress::start("writing counts", ids.len()), Vec::new());
        for (cell, row) in (1..).zip(counts.rows()) {
            text.clear();
            for (gene, &count) in (1..).zip(row).filter(|&(_, &count)| count > 0.0) {
                push_whole(&mut text, gene, b' ');
                push_whole(&mut text, cell, b' ');
                push_whole(&mut text, count as u64, b'\n');
            }
            out.write_all(&text)?;
            progress.advance(1);
        }
        Ok(())
    })
}

fn csv_cell(text: &str) -> Cow<'_, str> {
    match spreadsheet::protect(text) {
        text if text.contains([',', '"', '\n', '\r']) => {
            format!("\"{}\"", text.replace('"', "\"\"")).into()
        }
        text => text,
    }
}

/// `ExpressionData.csv` with a row for each gene, `PseudoTime.csv`, and the network, under the names that
/// BEELINE 1.0 and 1.1 give it.
pub fn write_beeline(counts: &Expression, labels: &Table, save: &mut Save<'_>) -> Result<()> {
    let (ids, topology) = (cell_ids(counts, labels)?, &counts.topology);
    let ids = ids.into_iter().map(csv_cell).collect_vec();
    let genes = (0..topology.nodes as u32)
        .map(|it| csv_cell(&topology.name(it)).into_owned())
        .collect_vec();
    save("ExpressionData.csv", &mut |out| {
        writeln!(out, ",{}", ids.join(","))?;
        for (first, names) in (0..).step_by(GENES_AT_ONCE).zip(genes.chunks(GENES_AT_ONCE)) {
            let mut lines = names.iter().map(|name| format!("{name},").into_bytes()).collect_vec();
            for row in counts.rows() {
                izip!(&mut lines, &row[first..])
                    .for_each(|(line, &count)| push_whole(line, count as u64, b','));
            }
            for line in lines {
                out.write_all(&line[..line.len() - 1])?;
                writeln!(out)?;
            }
        }
        Ok(())
    })?;
    save("PseudoTime.csv", &mut |out| write_pseudotime(&ids, labels, out))?;
    let signs = signs_of(topology).unwrap_or_else(|| vec![Sign::Unknown; topology.edges.len()]);
    for name in ["refNetwork.csv", "GroundTruthNetwork.csv"] {
        save(name, &mut |out| {
            writeln!(out, "Gene1,Gene2,Type")?;
            for (&[from, to], sign) in izip!(&topology.edges, &signs) {
                writeln!(out, "{},{},{}", genes[from as usize], genes[to as usize], sign.symbol())?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A column for each branch, which also has the cells of the trunk. Cells that are on no path are at 0.
fn write_pseudotime(ids: &[Cow<'_, str>], labels: &Table, out: &mut dyn Write) -> Result<()> {
    let (times, branches) = (column(labels, "pseudotime"), column(labels, "branch"));
    let branch =
        |cell: usize| branches.as_ref().and_then(|all| all[cell].as_str()).unwrap_or(TRUNK);
    let ends = (0..ids.len()).map(branch).filter(|&name| name != TRUNK).unique();
    let mut ends = ends.sorted_by_key(|name| (name.len(), *name)).collect_vec();
    if ends.is_empty() {
        ends.push(TRUNK);
    }
    writeln!(out, ",{}", (1..=ends.len()).map(|number| format!("PseudoTime{number}")).join(","))?;
    for (cell, id) in ids.iter().enumerate() {
        let time = times.as_ref().and_then(|all| all[cell].as_f64()).unwrap_or(0.0).to_string();
        let on = |end: &&str| if [TRUNK, end].contains(&branch(cell)) { &*time } else { "NA" };
        writeln!(out, "{id},{}", ends.iter().map(on).join(","))?;
    }
    Ok(())
}
