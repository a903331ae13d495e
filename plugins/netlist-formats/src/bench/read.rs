//! Reads a `.bench` file.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::system::{Node, Start};
use cosym_core::{Libraries, Library, Source, System};

use super::statement::File;
use super::{LIBRARY_COMMENT, lut};
use crate::builder::SystemBuilder;
use crate::scaffolding;

/// Reads with the library that the file names; else with the default, or the one other that fits.
pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let file = File { source, text: &source.text() };
    if let Some(library) = named_library(file, libraries) {
        return parse(file, library?);
    }
    if file.text.contains(scaffolding::TERM)
        && let Ok(system) = lut::read(file, libraries)
    {
        return Ok(system);
    }
    let default = libraries.library(DEFAULT_LIBRARY)?;
    parse(file, default.clone()).or_else(|error| {
        if file.definitions().any(|statement| lut::is_from_abc(&statement)) {
            return lut::read(file, libraries);
        }
        parse(file, other_library(file, &default, libraries)?.ok_or(error)?)
    })
}

fn parse(file: File<'_>, library: Arc<Library>) -> Result<System> {
    let mut builder = SystemBuilder::new(file.source);
    let mut arguments = Vec::new();
    for statement in file.statements() {
        let statement = statement?;
        let mut wire = |name| file.name(name).map(|name| builder.wire_in(file.text, name));
        arguments.clear();
        for name in statement.arguments() {
            arguments.push(wire(name)?);
        }
        match statement.target.map(wire).transpose()? {
            Some(target) => {
                let node = kind(&library, statement.keyword, arguments.len())
                    .map_err(|cause| file.error(statement.keyword, cause.to_string()))?;
                builder.define(target, node, &arguments)?;
                if statement.is("DFF1") {
                    builder.start(target, Start::One);
                }
            }
            None if statement.is("INPUT") => {
                arguments
                    .iter()
                    .try_for_each(|&input| builder.define(input, Node::Input, &[]).map(drop))?;
            }
            None => arguments.iter().for_each(|&output| builder.output(output)),
        }
    }
    let system = builder.finish(library, Default::default())?;
    ensure!(!system.nodes.is_empty(), "{} has no inputs and no gates", file.source.name());
    scaffolding::remove(system, &Default::default())
}

/// What a keyword means in a library. The format's other spellings apply where the library has no
/// component that fits.
fn kind(library: &Library, keyword: &str, inputs: usize) -> Result<Node> {
    let fits = |&kind: &u16| library.components[usize::from(kind)].accepts(inputs);
    if let Some(kind) = library.find(keyword).filter(fits) {
        return Ok(Node::Component(kind));
    }
    let synonym = match (keyword.to_ascii_uppercase().as_str(), inputs) {
        ("DFF" | "DFF0" | "DFF1", _) => return Ok(Node::FlipFlop),
        ("BUFF", _) | ("AND" | "OR" | "XOR", 1) => library.find("BUF"),
        ("INV", _) | ("NAND" | "NOR" | "XNOR", 1) => library.find("NOT"),
        _ => None,
    };
    Ok(Node::Component(synonym.map_or_else(|| library.require(keyword), Ok)?))
}

fn named_library(file: File<'_>, libraries: &dyn Libraries) -> Option<Result<Arc<Library>>> {
    let lines = file.text.split(['\n', '\r']).map(str::trim);
    let mut header = lines.take_while(|line| line.is_empty() || line.starts_with('#'));
    let name = header.find_map(|line| line.strip_prefix(LIBRARY_COMMENT))?.trim();
    let advice = "Name the library's file with --library, or put it in ./component-libraries";
    Some(libraries.library(name).map_err(|cause| file.error(name, format!("{cause:#}\n{advice}"))))
}

/// The library that has all the file's keywords, if the default lacks one.
fn other_library(
    file: File<'_>,
    default: &Arc<Library>,
    libraries: &dyn Libraries,
) -> Result<Option<Arc<Library>>> {
    let mut others = libraries.names();
    others.retain(|name| name != DEFAULT_LIBRARY);
    let has_every_keyword = |library: &Arc<Library>| {
        file.definitions().all(|gate| kind(library, gate.keyword, 1).is_ok())
    };
    if has_every_keyword(default) {
        return Ok(None);
    }
    let loaded = others.iter().filter_map(|name| libraries.library(name).ok());
    match &loaded.filter(has_every_keyword).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        [first, second, ..] => bail!(
            "the components of {} are in both `{}` and `{}`: choose one with --library",
            file.source.name(),
            first.name,
            second.name
        ),
    }
}
