//! SBML: written with all its formulas, and read if it is ours, GeneNetWeaver's or a logical model.

mod compare;
mod mathml;
mod qual;
mod tree;
mod weaver;
mod write;

use std::io::Write;

use anyhow::Result;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plant, Plugin, PluginInfo, Source,
};

use super::LIBRARY;
use tree::Tree;

/// The element of a model's annotation that holds the plant that it was written from, as JSON.
const ANNOTATION: &str = "plant";

/// How deeply elements may nest. Only logical models are walked without recursion, and programs write
/// each `or` of a long chain one level deeper.
const DEEPEST: usize = 1200;
const DEEPEST_LOGICAL: usize = 50_000;

/// `sbml`: a gene network with its kinetics.
#[derive(Clone, Copy, Debug)]
pub struct Sbml;

impl Plugin for Sbml {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(
            "sbml",
            "gene network with kinetics: SBML, SBML-qual, or a model of GeneNetWeaver",
        )
    }
}

impl FileFormat for Sbml {
    fn extensions(&self) -> Vec<String> {
        vec!["xml".to_owned(), "sbml".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Plant
    }

    fn holds_plants_of(&self) -> Vec<String> {
        vec!["kinetic".to_owned()]
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        let text = source.text();
        let is_logical = text.contains("listOfQualitativeSpecies") && !text.contains("urn:cosym");
        let tree = Tree::parse(source, &text, if is_logical { DEEPEST_LOGICAL } else { DEEPEST })?;
        let root = tree.root();
        if root.name() != "sbml" {
            return Err(root
                .error("this is no SBML; a Bayesian network in XML needs the extension .xmlbif"));
        }
        let plant = match (root.all(ANNOTATION).next(), root.all("math").next()) {
            _ if is_logical => qual::read(root, &libraries.library(LIBRARY)?)?,
            (Some(_), _) => read_own(&tree)?,
            (None, Some(math)) => {
                return Err(math.error(
                    "only SBML-qual and the SBML of cosym and of GeneNetWeaver can be read as a gene network; a reaction model goes to `cosym simulate`",
                ));
            }
            (None, None) => weaver::read(root, libraries.library(LIBRARY)?)?,
        };
        Ok(plant.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        write::write(&*document.plant()?, out)
    }
}

/// The plant comes from the annotation. To simulate it after the formulas or numbers around it were
/// edited would be to simulate something else, so it is written again and compared.
fn read_own(tree: &Tree<'_>) -> Result<Plant> {
    let annotation = tree.root().all(ANNOTATION).next().unwrap_or(tree.root());
    let check = || -> Result<(Plant, Vec<u8>)> {
        let (plant, mut copy): (Plant, _) = (serde_json::from_str(annotation.text())?, Vec::new());
        plant.library.validate()?;
        plant.validate()?;
        write::write(&plant, &mut copy)?;
        Ok((plant, copy))
    };
    let (plant, copy) = check()
        .map_err(|error| annotation.error(format!("this annotation is damaged: {error:#}")))?;
    let source = Source::new("", copy);
    let text = source.text();
    match compare::first_difference(tree.root(), Tree::parse(&source, &text, DEEPEST)?.root()) {
        Some(element) => {
            Err(element
                .error("this has been edited since cosym wrote it, and cosym reads no formulas"))
        }
        None => Ok(plant),
    }
}
