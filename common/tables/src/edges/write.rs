//! Writes an edge list, in the plainest form that reads back whole.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::{Names, Source, Topology};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Settings, read};
use crate::scan::COMMENT_MARKS;
use crate::table::SAMPLE_ROWS;
use crate::{Sign, spreadsheet};

/// The two kinds of edge list. They are read alike, whatever their separator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// With commas and a header.
    Csv,
    /// With tabs, and without a header where none is needed, as gene networks are.
    Tsv,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Source, target and perhaps one value. A node without edges is a loop whose value is 0.
    Bare,
    /// The same below a header.
    Titled,
    /// A header, every attribute, and a last column `edge` that is 0 for a node without edges.
    Own,
}

struct Writer<'a> {
    topology: &'a Topology,
    names: Option<Cow<'a, Names>>,
    lone_nodes: Vec<u32>,
    style: Style,
}

/// Writes the edges with their attributes, and the nodes that have no edges.
pub fn write(topology: &Topology, style: Style, out: &mut dyn Write) -> Result<()> {
    let mut is_lone = vec![true; topology.nodes];
    topology.edges.as_flattened().iter().for_each(|&node| is_lone[node as usize] = false);
    let lone_nodes = is_lone.into_iter().positions(|it| it).map(|node| node as u32).collect();
    let writer = Writer { topology, names: topology.names.as_ref().map(legal), lone_nodes, style };
    let plain = if style == Style::Tsv { &[Form::Bare, Form::Titled][..] } else { &[Form::Titled] };
    let is_plain = has_plain_values(topology) && !topology.names.as_ref().is_some_and(are_floats);
    let form = plain.iter().copied().find(|&form| is_plain && writer.reads_back(form));
    writer.write(form.unwrap_or(Form::Own), usize::MAX, out)
}

/// A reader trims each cell, and takes a line end in a name for a quote that was left open.
fn legal(names: &Names) -> Cow<'_, Names> {
    let is_padded = names.iter().any(|name| name.trim().len() < name.len());
    names.without(|c| c == '\n' || c == '\r' || (is_padded && c.is_whitespace()))
}

/// Outside cosym's own form, a reader takes the name `1.0` for `1`.
fn are_floats(names: &Names) -> bool {
    names.iter().any(|name| name.contains('.'))
        && names.iter().all(|name| name.parse::<f64>().is_ok())
}

/// Whether the edges have no attributes but weights or signs that a third column can hold.
fn has_plain_values(topology: &Topology) -> bool {
    let mut columns = topology.edge_attributes.iter().map(|(name, column)| (name.as_str(), column));
    match (columns.next(), columns.next()) {
        (None, _) => true,
        (Some(("weight", Column::Numbers(weights))), None) => topology
            .edges
            .iter()
            .zip(weights)
            .all(|([from, to], &weight)| from != to || weight != 0.0),
        (Some(("sign", Column::Labels { labels, rows })), None) => {
            let mut first = HashMap::default();
            labels.iter().all(|label| Sign::parse(label).is_some_and(|sign| sign.symbol() == label))
                && topology
                    .edges
                    .iter()
                    .zip(rows)
                    .all(|(edge, row)| *first.entry(edge).or_insert(row) == row)
        }
        _ => false,
    }
}

impl Writer<'_> {
    fn name(&self, node: u32) -> Cow<'_, str> {
        self.names.as_ref().map_or_else(|| node.to_string().into(), |names| names[node].into())
    }

    /// Tries the reader on the first rows, which are those that it judges a layout by.
    fn reads_back(&self, form: Form) -> bool {
        let mut start = Vec::new();
        let written = self.write(form, SAMPLE_ROWS, &mut start);
        let Ok(reading) =
            written.and_then(|()| read(&Source::new("", start), &Settings::default()))
        else {
            return false;
        };
        let (ours, theirs) = (self.topology, reading.topology);
        let is_same = |row: usize| {
            let mut columns = ours.edge_attributes.values().zip(theirs.edge_attributes.values());
            ours.edges[row].map(|node| self.name(node))
                == theirs.edges[row].map(|node| theirs.name(node))
                && columns.all(|(ours, theirs)| ours.text(row) == theirs.text(row))
        };
        theirs.edges.len() == ours.edges.len().min(SAMPLE_ROWS)
            && (ours.edges.is_empty()
                || ours.edge_attributes.keys().eq(theirs.edge_attributes.keys()))
            && (0..theirs.edges.len()).all(is_same)
    }

    /// Writes no more than `most` edges, and as many nodes without edges.
    fn write(&self, form: Form, most: usize, out: &mut dyn Write) -> Result<()> {
        let columns = &self.topology.edge_attributes;
        let has_marks = form == Form::Own || (columns.is_empty() && !self.lone_nodes.is_empty());
        let separator = if self.style == Style::Csv { ',' } else { '\t' };
        let mut line = Line { text: String::new(), separator };
        if form != Form::Bare {
            let titles = ["source", "target"].into_iter().chain(columns.keys().map(String::as_str));
            titles.chain(has_marks.then_some("edge")).for_each(|title| line.push_text(title));
            line.end(out)?;
        }
        let mut digits = itoa::Buffer::new();
        let edges = self.topology.edges.iter().copied().enumerate().take(most);
        let loops = self.lone_nodes.iter().take(most).map(|&node| (None, [node; 2]));
        for (row, ends) in edges.map(|(row, ends)| (Some(row), ends)).chain(loops) {
            for node in ends {
                match &self.names {
                    Some(names) => line.push_text(&names[node]),
                    None => line.push(digits.format(node)),
                }
            }
            for column in columns.values() {
                match row.map(|row| column.text(row)).as_deref() {
                    Some(sign @ ("+" | "-" | "+-")) => line.push(sign),
                    Some(text) => line.push_text(text),
                    None => line.push(if has_marks { "" } else { "0" }),
                }
            }
            if has_marks {
                line.push(if row.is_some() { "1" } else { "0" });
            }
            line.end(out)?;
        }
        Ok(())
    }
}

/// A row that is being written. Unlike a plain CSV writer it quotes what could start a comment.
struct Line {
    text: String,
    separator: char,
}

impl Line {
    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.text.push(self.separator);
    }

    fn push_text(&mut self, text: &str) {
        let text = spreadsheet::protect(text);
        let is_special =
            |byte: u8| matches!(byte, b'"' | b'\n' | b'\r') || char::from(byte) == self.separator;
        if text.starts_with(COMMENT_MARKS) || text.starts_with('{') || text.bytes().any(is_special)
        {
            self.push(&format!("\"{}\"", text.replace('"', "\"\"")));
        } else {
            self.push(&text);
        }
    }

    fn end(&mut self, out: &mut dyn Write) -> Result<()> {
        self.text.pop();
        self.text.push('\n');
        out.write_all(self.text.as_bytes())?;
        self.text.clear();
        Ok(())
    }
}
