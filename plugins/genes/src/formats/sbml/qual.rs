//! Logical models in SBML's package `qual` (Chaouiya et al., BMC Systems Biology 7, 2013).
//!
//! Each transition becomes a Boolean formula. A species with levels above 1 becomes a gene for each
//! level, by van Ham's mapping: `A_b2` is on when A is at 2 or more, and A moves one level at a time.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::solver::Site;
use cosym_core::{Library, Names, Plant, Seed, progress};
use foldhash::HashMap;
use itertools::Itertools;

use super::tree::Element;
use crate::boolean::{Rule, is_in_name};
use crate::kinetics::boolean_plant;

const SPECIES: &str = "qualitativeSpecies";

const HIGHEST_LEVEL: usize = 20;

struct Species<'a> {
    element: Element<'a>,
    /// The genes that stand for its levels from 1.
    genes: Vec<String>,
}

type AllSpecies<'a> = HashMap<&'a str, Species<'a>>;

/// The values that an operand can have, each with the formula that holds when it does.
type Cases = Vec<(usize, String)>;

fn level(element: Element<'_>, attribute: &str) -> Result<Option<usize>> {
    let Some(text) = element.optional(attribute) else { return Ok(None) };
    let level = text.trim().parse().ok().filter(|&level| level <= HIGHEST_LEVEL);
    let error =
        || element.error(format!("`{attribute}` must be a whole number to {HIGHEST_LEVEL}"));
    level.map(Some).ok_or_else(error)
}

pub(super) fn read(root: Element<'_>, library: &Arc<Library>) -> Result<Plant> {
    let elements = root.all(SPECIES).collect_vec();
    if elements.is_empty() {
        return Err(root.error("this model has no qualitative species"));
    }
    let transitions = transitions(root)?;
    let (mut names, mut all) = (Names::default(), AllSpecies::default());
    for (&element, label) in elements.iter().zip(labels(&elements)?) {
        let id = element.attribute("id")?;
        let terms = transitions.get(id).into_iter().flat_map(|&it| terms(it));
        let results: Vec<_> = terms.map(|term| level(term, "resultLevel")).try_collect()?;
        let highest =
            level(element, "maxLevel")?.or(results.into_iter().flatten().max()).unwrap_or(1).max(1);
        let gene = |level| {
            let name = if highest == 1 { label.clone() } else { format!("{label}_b{level}") };
            crate::equations::fresh(&mut names, &name)
        };
        if all.insert(id, Species { element, genes: (1..=highest).map(gene).collect() }).is_some() {
            return Err(element.error(format!("another species has the id `{id}`")));
        }
    }
    if names.len() > elements.len() {
        progress::note(
            "a species with levels above 1 becomes a gene for each: NAME_b1, NAME_b2 and so on",
        );
    }
    for output in root.all("output") {
        find(&all, output, output.attribute(SPECIES)?)?;
    }
    let (mut rules, mut start_on) = (Vec::new(), Vec::new());
    for element in elements {
        let id = element.attribute("id")?;
        let is_constant = matches!(element.optional("constant"), Some("true" | "1"));
        let transition = transitions.get(id).copied().filter(|_| !is_constant);
        let initial = level(element, "initialLevel")?;
        for level in 1..=all[id].genes.len() {
            let formula = match transition {
                Some(transition) => formula(transition, &all[id], level, &all)?,
                None => u8::from(initial.is_none_or(|initial| initial >= level)).to_string(),
            };
            let place = transition.unwrap_or(all[id].element);
            rules.push(Rule::parse(&formula).map_err(|(_, cause)| place.error(cause))?);
            start_on.push(initial >= Some(level));
        }
    }
    let mut plant = boolean_plant(names, rules, library, Seed(0))?;
    for gene in start_on.into_iter().positions(|is_on| is_on) {
        for parameter in ["initial_mrna", "initial_protein"] {
            plant.set(Site::Node(gene as u32), parameter, 1.0)?;
        }
    }
    Ok(plant)
}

/// The ids, unless they only number the species, as Cell Collective's `S_1` and `S_2` do: then the names.
fn labels(species: &[Element<'_>]) -> Result<Vec<String>> {
    let ids: Vec<&str> = species.iter().map(|it| it.attribute("id")).try_collect()?;
    let are_serial = ids.iter().map(|id| id.trim_end_matches(char::is_numeric)).all_equal();
    let label = |(element, id): (&Element<'_>, &str)| {
        let name =
            element.optional("name").map(str::trim).filter(|name| are_serial && !name.is_empty());
        let label = name.unwrap_or(id).replace(|letter| !is_in_name(letter), "_");
        let is_constant = ["", "0", "1", "true", "false"].contains(&&*label.to_lowercase());
        if is_constant { format!("_{label}") } else { label }
    };
    Ok(species.iter().zip(ids).map(label).collect())
}

fn terms(transition: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    let lists = transition.children().filter(|it| it.name() == "listOfFunctionTerms");
    lists
        .flat_map(Element::children)
        .filter(|it| ["functionTerm", "defaultTerm"].contains(&it.name()))
}

/// The transition that sets each species. One without terms sets nothing.
fn transitions(root: Element<'_>) -> Result<HashMap<&str, Element<'_>>> {
    let mut found = HashMap::default();
    for transition in root.all("transition").filter(|&it| terms(it).next().is_some()) {
        for part in transition.all("input").chain(transition.all("output")) {
            if let Some("production" | "consumption") = part.optional("transitionEffect") {
                return Err(part.error("this makes a Petri net, and only logical models are read"));
            }
        }
        for output in transition.all("output") {
            if found.insert(output.attribute(SPECIES)?, transition).is_some() {
                return Err(output.error("another transition also sets this species"));
            }
        }
    }
    Ok(found)
}

fn find<'s, 'a>(all: &'s AllSpecies<'a>, user: Element<'_>, id: &str) -> Result<&'s Species<'a>> {
    all.get(id).ok_or_else(|| user.error(format!("there is no species `{id}`")))
}

fn any(formulas: impl IntoIterator<Item = String>) -> String {
    match &formulas.into_iter().collect_vec()[..] {
        [] => "0".to_owned(),
        [only] => only.clone(),
        several => format!("({})", several.join(" | ")),
    }
}

/// The formula of the gene that stands for `species` being at `least` or more.
fn formula(
    transition: Element<'_>,
    species: &Species<'_>,
    least: usize,
    all: &AllSpecies<'_>,
) -> Result<String> {
    let (mut is_usual, mut conditions) = (false, [Vec::new(), Vec::new()]);
    for term in terms(transition) {
        let missing = || term.error("this needs the attribute `resultLevel`");
        let reaches = level(term, "resultLevel")?.ok_or_else(missing)? >= least;
        if term.name() == "defaultTerm" {
            is_usual = reaches;
            continue;
        }
        let math =
            term.children().filter(|it| it.name() == "math").flat_map(Element::children).next();
        let math = math.ok_or_else(|| term.error("this term has no condition"))?;
        conditions[usize::from(reaches)].push(condition(math, transition, all)?);
    }
    let [falls_short, reaches] = conditions.map(any);
    let aim = if is_usual { format!("!{falls_short}") } else { reaches };
    let below = least.checked_sub(2).map(|at| format!(" & {}", species.genes[at]));
    let above = species.genes.get(least).map(|gene| format!(" | {gene}"));
    Ok([aim].into_iter().chain(below).chain(above).collect())
}

/// MathML as a formula that needs no further parentheses. It can be nested too deeply to recurse.
fn condition(math: Element<'_>, transition: Element<'_>, all: &AllSpecies<'_>) -> Result<String> {
    enum Piece<'a> {
        Text(&'static str),
        Math(Element<'a>),
    }
    let (mut text, mut pieces) = (String::new(), vec![Piece::Math(math)]);
    while let Some(piece) = pieces.pop() {
        let element = match piece {
            Piece::Math(element) => element,
            Piece::Text(symbol) => {
                text.push_str(symbol);
                continue;
            }
        };
        let mut children = element.children();
        let operator =
            if element.name() == "apply" { children.next().unwrap_or(element) } else { element };
        let operands = children.collect_vec();
        let [start, between, end] = match (operator.name(), operands.len()) {
            ("true" | "and", 0) => ["1", "", ""],
            ("false" | "or" | "xor", 0) => ["0", "", ""],
            // Some programs wrap a condition in an `apply` without an operator.
            ("apply", 0) if element.children().next().is_some() => {
                pieces.push(Piece::Math(operator));
                continue;
            }
            ("not", 1) => ["!", "", ""],
            ("and" | "or" | "xor", 1) => [""; 3],
            ("and", _) => ["(", " & ", ")"],
            ("or", _) => ["(", " | ", ")"],
            ("implies", 2) => ["(!", " | ", ")"],
            ("xor", count) => {
                text.push_str(&"sumis(".repeat(count - 1));
                for (place, operand) in operands.into_iter().enumerate().rev() {
                    let after = if place == 0 { "" } else { ", 1)" };
                    pieces.extend([Piece::Text(after), Piece::Math(operand)]);
                    pieces.extend((place > 0).then_some(Piece::Text(", ")));
                }
                continue;
            }
            _ => {
                text.push_str(&comparison(operator, &operands, transition, all)?);
                continue;
            }
        };
        text.push_str(start);
        pieces.push(Piece::Text(end));
        for (place, operand) in operands.into_iter().enumerate().rev() {
            pieces.push(Piece::Math(operand));
            pieces.extend((place > 0).then_some(Piece::Text(between)));
        }
    }
    Ok(text)
}

fn comparison(
    operator: Element<'_>,
    operands: &[Element<'_>],
    transition: Element<'_>,
    all: &AllSpecies<'_>,
) -> Result<String> {
    let holds = match operator.name() {
        "eq" => usize::eq,
        "neq" => usize::ne,
        "lt" => usize::lt,
        "leq" => usize::le,
        "gt" => usize::gt,
        "geq" => usize::ge,
        _ => {
            return Err(
                operator.error("a condition can only compare levels, and join such comparisons")
            );
        }
    };
    let &[left, right] = operands else { return Err(operator.error("this needs two operands")) };
    let (left, right) = (cases(left, transition, all)?, cases(right, transition, all)?);
    let pairs = left.iter().cartesian_product(&right).filter(|(a, b)| holds(&a.0, &b.0));
    Ok(any(pairs.map(|(a, b)| both(&a.1, &b.1))))
}

/// The conjunction of two formulas, either of which may be empty.
fn both(first: &str, second: &str) -> String {
    match (first, second) {
        ("", "") => "1".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("({first} & {second})"),
    }
}

/// An operand is a number, a species, or an input of the transition, which stands for its threshold.
fn cases(operand: Element<'_>, transition: Element<'_>, all: &AllSpecies<'_>) -> Result<Cases> {
    let text = operand.text();
    let constant = match operand.name() {
        "cn" => text
            .parse()
            .ok()
            .filter(|it: &f64| it.fract() == 0.0 && *it >= 0.0)
            .map(|it| it as usize),
        "ci" => {
            let is_named = |input: &Element<'_>| input.optional("id") == Some(text);
            let input = || transition.all("input").find(is_named);
            let Some(input) = (!all.contains_key(text)).then(input).flatten() else {
                let genes = &find(all, operand, text)?.genes;
                let at = |level: usize| {
                    let reached = level.checked_sub(1).map_or("", |at| &genes[at]);
                    both(
                        reached,
                        &genes.get(level).map(|next| format!("!{next}")).unwrap_or_default(),
                    )
                };
                return Ok((0..=genes.len()).map(|level| (level, at(level))).collect());
            };
            level(input, "thresholdLevel")?
        }
        _ => None,
    };
    let error =
        || operand.error("expected a species, a whole number, or an input that has a threshold");
    Ok(vec![(constant.ok_or_else(error)?, String::new())])
}
