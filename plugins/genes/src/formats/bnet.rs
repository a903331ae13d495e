//! Boolean networks, as BoolNet and PyBoolNet write them.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use cosym_core::source::{line_number, span_of};
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Names, Plugin, PluginInfo, Seed, Source,
};

use super::LIBRARY;
use crate::boolean::{Rule, is_in_name};
use crate::kinetics::boolean_plant;
use crate::regulation::Regulation;
use crate::study::held_at;

/// `bnet`: on each line a gene, a comma and its formula.
#[derive(Clone, Copy, Debug)]
pub struct BoolNet;

impl Plugin for BoolNet {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("bnet", "Boolean gene network")
    }
}

impl FileFormat for BoolNet {
    fn extensions(&self) -> Vec<String> {
        vec!["bnet".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Plant
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        let text = &*source.text();
        let (mut names, mut rules, mut lines) = (Names::default(), Vec::new(), Vec::new());
        let uncommented = text.split(['\n', '\r']).filter_map(|line| line.split('#').next());
        for line in uncommented.map(str::trim).filter(|line| !line.is_empty()) {
            let error = |part, message: &str| source.error(span_of(text, part), message);
            let split = line.split_once(',').map(|(gene, formula)| (gene.trim(), formula.trim()));
            let Some((gene, formula)) =
                split.filter(|(gene, _)| !gene.is_empty() && gene.chars().all(is_in_name))
            else {
                return Err(error(
                    line,
                    "expected a gene, a comma and a formula, such as `A, B & !C`",
                ));
            };
            let is_title =
                ["factors", "functions"].iter().any(|title| formula.eq_ignore_ascii_case(title));
            if is_title && gene.eq_ignore_ascii_case("targets") {
                continue;
            }
            if let Some(&first) = lines.get(names.intern(gene) as usize) {
                let first = line_number(text, span_of(text, first).start);
                return Err(error(
                    line,
                    &format!("`{gene}` already has a formula, on line {first}"),
                ));
            }
            rules.push(Rule::parse(formula).map_err(|(rest, cause)| error(rest, cause))?);
            lines.push(line);
        }
        ensure!(
            !rules.is_empty(),
            "{} has no formulas: each line needs a gene, a comma and one",
            source.name()
        );
        Ok(boolean_plant(names, rules, &libraries.library(LIBRARY)?, Seed(0))?.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let plant = document.plant()?;
        writeln!(out, "targets, factors")?;
        for (gene, regulation) in (0..).zip(Regulation::of(&plant)?) {
            let (name, is_free) = (plant.topology.name(gene), regulation.modules.is_empty());
            let formula = match held_at(&plant, gene) {
                Some(is_on) => Some(u8::from(is_on).to_string()),
                None => regulation.formula.or(is_free.then(|| "1".to_owned())),
            };
            let missing = || {
                format!(
                    "{name} has kinetics, but no Boolean formula; `cosym biology --boolean` makes those"
                )
            };
            writeln!(out, "{name}, {}", formula.with_context(missing)?)?;
        }
        Ok(())
    }
}
