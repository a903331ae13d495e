//! The reaction models of SBML Levels 2 and 3.
//!
//! Species have no structure, so the whole mixture is one node, and their amounts are its attributes.
//! A kinetic law is the rate of its reaction, in events.

mod math;
mod quantities;
mod reactions;

use cosym_core::source::offset_of;
use quick_xml::events::Event;
use roxmltree::{Document, Node};

use self::quantities::Quantities;
use crate::draft::Draft;
use crate::scanner::{Checked, fault, unsupported};

/// Reading recurses into elements.
const DEEPEST: usize = 200;

/// The parts of a model that are read, or that have no bearing on a simulation.
const KNOWN_LISTS: [&str; 11] = [
    "listOfFunctionDefinitions",
    "listOfUnitDefinitions",
    "listOfCompartmentTypes",
    "listOfSpeciesTypes",
    "listOfCompartments",
    "listOfSpecies",
    "listOfParameters",
    "listOfInitialAssignments",
    "listOfRules",
    "listOfReactions",
    "listOfEvents",
];

fn name_of<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

fn children<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(|it| it.is_element() && !["notes", "annotation"].contains(&name_of(*it)))
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    children(node).find(|it| name_of(*it) == name)
}

/// The items of a `listOf` element.
fn list<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> + use<'a> {
    child(node, name).into_iter().flat_map(children)
}

fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Checked<&'a str> {
    let missing =
        || fault(&node.range(), format!("this `{}` needs the attribute `{name}`", name_of(node)));
    node.attribute(name).map_or_else(missing, |value| Ok(value.trim()))
}

fn flag(node: Node, name: &str) -> bool {
    matches!(node.attribute(name).map(str::trim), Some("true" | "1"))
}

fn numeric(node: Node, name: &str) -> Checked<Option<f64>> {
    let parse = |text: &str| match text.trim().parse() {
        Ok(value) if f64::is_finite(value) => Ok(value),
        _ => fault(&node.range(), format!("`{name}` must be a finite number")),
    };
    node.attribute(name).map(parse).transpose()
}

fn check_depth(text: &str) -> Checked {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_usize);
    while depth <= DEEPEST {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
    }
    let at = reader.buffer_position() as usize;
    unsupported(&(at..at), format!("elements that nest over {DEEPEST} deep"))
}

pub fn read(text: &str) -> Checked<Draft> {
    check_depth(text)?;
    let document = Document::parse(text).or_else(|error| {
        let at = offset_of(text, error.pos().row as usize, error.pos().col as usize);
        fault(&(at..at), error.to_string())
    })?;
    let root = document.root_element();
    let Some(model) = child(root, "model").filter(|_| name_of(root) == "sbml") else {
        return fault(&root.range(), "this is no SBML model");
    };
    refuse_unsupported(root, model)?;
    let mut quantities = Quantities::new(model)?;
    quantities.declare()?;
    list(model, "listOfReactions").try_for_each(|reaction| quantities.add_reaction(reaction))?;
    (1..)
        .zip(list(model, "listOfEvents"))
        .try_for_each(|(number, event)| quantities.add_event(event, number))?;
    Ok(quantities.draft)
}

fn refuse_unsupported<'a>(root: Node<'a, 'a>, model: Node<'a, 'a>) -> Checked {
    if root.attribute("level") == Some("1") {
        return unsupported(&root.range(), "SBML Level 1");
    }
    if let Some(it) = root.attributes().find(|it| it.name() == "required" && it.value() == "true") {
        return unsupported(
            &it.range(),
            format!("the SBML package {}", it.namespace().unwrap_or_default()),
        );
    }
    let is_core = |part: &Node| part.tag_name().namespace() == model.tag_name().namespace();
    let is_unknown = |part: &Node<'a, 'a>| {
        !KNOWN_LISTS.contains(&name_of(*part)) && children(*part).next().is_some()
    };
    let rules = list(model, "listOfRules").filter(|it| name_of(*it) != "assignmentRule");
    if let Some(part) = children(model).filter(is_core).filter(is_unknown).chain(rules).next() {
        return unsupported(&part.range(), format!("`{}`", name_of(part)));
    }
    match list(model, "listOfSpecies")
        .chain([model])
        .find(|it| it.has_attribute("conversionFactor"))
    {
        Some(owner) => unsupported(&owner.range(), "a `conversionFactor`"),
        None => Ok(()),
    }
}
