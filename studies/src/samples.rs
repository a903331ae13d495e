//! Data sets drawn from a network.

use std::io::Write;

use anyhow::Result;
use cosym_core::progress::Progress;
use cosym_core::{BayesNet, Seed};
use cosym_tables::spreadsheet;
use itertools::Itertools;
use rayon::prelude::*;

/// About so many cells are held in memory at a time.
const CELLS_AT_ONCE: usize = 1 << 21;

const ROWS_PER_TASK: usize = 256;

/// A cell as it stands in the file.
fn quoted(text: &str, separator: u8) -> Result<Vec<u8>> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).buffer_capacity(64).from_writer(Vec::new());
    writer.write_record([spreadsheet::protect(text).as_bytes()])?;
    let mut cell = writer.into_inner()?;
    cell.pop();
    Ok(cell)
}

/// The cells in a row, each followed by the separator but the last, which ends the line.
fn append_row<'a>(text: &mut Vec<u8>, cells: impl Iterator<Item = &'a Vec<u8>>, separator: u8) {
    for cell in cells {
        text.extend_from_slice(cell);
        text.push(separator);
    }
    text.pop();
    text.push(b'\n');
}

/// Writes `count` samples of the first `visible` variables, and gives how often each state came up.
/// `draw` gives so many joint states, one after another.
pub fn write(
    (network, visible): (&BayesNet, usize),
    count: usize,
    draw: impl Fn(usize, Seed) -> Result<Vec<u32>>,
    seed: Seed,
    separator: u8,
    out: &mut dyn Write,
) -> Result<Vec<Vec<i64>>> {
    let quote_all = |names: &cosym_core::Names| -> Result<Vec<_>> {
        names.iter().map(|n| quoted(n, separator)).collect()
    };
    let cells: Vec<_> =
        network.variables()[..visible].iter().map(|v| quote_all(&v.states)).try_collect()?;
    let mut counts = cells.iter().map(|states| vec![0_i64; states.len()]).collect_vec();
    let width = network.names().len().max(1);
    let render = |samples: &[u32]| {
        let mut text = Vec::new();
        for sample in samples.chunks(width) {
            append_row(
                &mut text,
                cells.iter().zip(sample).map(|(cells, &state)| &cells[state as usize]),
                separator,
            );
        }
        text
    };
    let (rows_at_once, progress) =
        (CELLS_AT_ONCE.div_ceil(width).max(64), Progress::start("samples", count));
    let mut header = Vec::new();
    append_row(&mut header, quote_all(network.names())?[..visible].iter(), separator);
    out.write_all(&header)?;
    for done in (0..count).step_by(rows_at_once) {
        let rows = rows_at_once.min(count - done);
        let samples = draw(rows, seed.child(done as u64))?;
        let texts: Vec<_> = samples.par_chunks(ROWS_PER_TASK * width).map(render).collect();
        texts.iter().try_for_each(|text| out.write_all(text))?;
        for sample in samples.chunks(width) {
            counts.iter_mut().zip(sample).for_each(|(counts, &state)| counts[state as usize] += 1);
        }
        progress.advance(rows);
    }
    Ok(counts)
}
