//! Cytoscape's simple interaction format.

use std::io::Write;

use anyhow::{Result, ensure};
use cosym_core::format::note_left_out;
use cosym_core::source::{line_number, span_of};
use cosym_core::topology::Column;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Names, Plugin, PluginInfo, Source, Topology,
    progress,
};
use cosym_tables::{Sign, plain_title, signs_of};
use foldhash::HashMap;
use itertools::Itertools;

/// `sif`: on each line a source, a relation and any number of targets, or a node alone.
#[derive(Clone, Copy, Debug)]
pub struct Sif;

/// The relation that is written for an unknown sign.
const UNSIGNED: &str = "regulates";

/// What is wrong with a line that would otherwise pass for nodes, or for an edge without a sign.
fn fault_in(words: &[&str], sign: Option<Sign>, lacks_tabs: bool) -> Option<&'static str> {
    match words {
        [lone] if lone.starts_with("```") => Some("this line is no node: remove it"),
        [_, _, ..] if sign.is_none() && lacks_tabs => Some(
            "other lines have tabs between their parts; if this one is a title, start it with #",
        ),
        [_, relation, ..]
            if sign.is_none()
                && relation.contains(char::is_numeric)
                && !relation.contains(char::is_alphabetic) =>
        {
            Some("this relation is neither a number nor a word")
        }
        _ => None,
    }
}

/// SIF has no header, but tables that are saved as SIF often keep theirs.
fn is_header(words: &[&str]) -> bool {
    let [from, _, to] = words else { return false };
    let (from, to) = (plain_title(from), plain_title(to));
    ["source", "regulator", "from", "participanta"].contains(&&*from)
        && ["target", "to", "participantb"].contains(&&*to)
        && Sign::parse(words[1]).is_none()
}

impl Plugin for Sif {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("sif", "signed interactions, as Cytoscape and CellNOpt have them")
    }
}

impl FileFormat for Sif {
    fn extensions(&self) -> Vec<String> {
        vec!["sif".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Topology
    }

    fn drops_node_attributes(&self) -> bool {
        true
    }

    fn read(&self, source: &Source, _: &dyn Libraries) -> Result<Document> {
        let text = &*source.text();
        let (mut names, mut edges, mut signs) = (Names::default(), Vec::new(), Vec::new());
        let (mut first_lines, mut unsigned) = (HashMap::default(), None);
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
        let has_tabs = lines.clone().any(|line| line.contains('\t'));
        for line in lines {
            // Names may have spaces only where tabs separate them.
            let words = line.split(if line.contains('\t') { '\t' } else { ' ' });
            let words = words
                .map(|word| word.trim().trim_matches('"'))
                .filter(|word| !word.is_empty())
                .collect_vec();
            let Some((from, rest)) = words.split_first() else { continue };
            if rest.len() == 1 || (rest.is_empty() && from.matches([',', ';']).count() > 1) {
                return Err(source.error(
                    span_of(text, line),
                    "expected a source, a relation and a target, between tabs or spaces",
                ));
            }
            if edges.is_empty() && is_header(&words) {
                continue;
            }
            // A relation that does not say which way it acts, such as `pd`, has an unknown sign.
            let sign = rest.first().and_then(|relation| Sign::parse_or_number(relation));
            if let Some(fault) = fault_in(&words, sign, has_tabs && !line.contains('\t')) {
                return Err(source.error(span_of(text, line), fault));
            }
            if let (None, Some(&relation)) = (sign, rest.first().filter(|&&it| it != UNSIGNED)) {
                unsigned.get_or_insert(relation);
            }
            let (from, sign) = (names.intern(from), sign.unwrap_or(Sign::Unknown));
            for target in rest.iter().skip(1) {
                let edge = [from, names.intern(target)];
                let &mut (known, first) = first_lines.entry(edge).or_insert((edges.len(), line));
                if known == edges.len() {
                    edges.push(edge);
                    signs.push(sign);
                }
                signs[known] = signs[known].agreed_with(sign).ok_or_else(|| {
                    let first = line_number(text, span_of(text, first).start);
                    source.error(span_of(text, line), signs[known].contradiction(first))
                })?;
            }
        }
        ensure!(
            !edges.is_empty(),
            "{} has no edges: each line needs a source, a relation and a target",
            source.name()
        );
        source.check_names(&names)?;
        if let Some(relation) = unsigned.filter(|_| signs.iter().any(|&it| it != Sign::Unknown)) {
            let file = source.name();
            progress::note(format!(
                "{file}: edges with a relation such as `{relation}` have no sign"
            ));
        }
        let mut topology = Topology::new(names.len(), edges);
        topology.names = Some(names);
        topology
            .edge_attributes
            .insert("sign".to_owned(), Column::labels(signs.into_iter().map(Sign::symbol)));
        Ok(topology.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let topology = document.topology();
        let names: Names = (0..topology.nodes as u32).map(|node| topology.name(node)).collect();
        let names = names.without(|c| c.is_whitespace() || "#\",;".contains(c));
        let of_edges = topology.edge_attributes.keys().filter(|name| *name != "sign");
        note_left_out("SIF", topology.node_attributes.keys().chain(of_edges));
        let (signs, mut is_alone) = (signs_of(&topology), vec![true; topology.nodes]);
        for (row, &[from, to]) in topology.edges.iter().enumerate() {
            let relation = match signs.as_ref().map_or(Sign::Unknown, |signs| signs[row]) {
                Sign::Activating => "1",
                Sign::Repressing => "-1",
                Sign::Dual => "dual",
                Sign::Unknown => UNSIGNED,
            };
            writeln!(out, "{}\t{relation}\t{}", &names[from], &names[to])?;
            (is_alone[from as usize], is_alone[to as usize]) = (false, false);
        }
        Ok(names
            .iter()
            .zip(is_alone)
            .filter(|node| node.1)
            .try_for_each(|(name, _)| writeln!(out, "{name}"))?)
    }
}
