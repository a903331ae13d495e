//! Writes BIF as bnlearn does, which is what most readers expect.

use std::io::Write;

use anyhow::Result;
use cosym_core::{BayesNet, Names, progress};
use itertools::Itertools;

use super::SYNTAX;
use crate::writing::{ORIGINAL_NAMES, originals, require_normalised, respell, write_row};

const KEYWORDS: [&str; 8] =
    ["network", "variable", "probability", "property", "type", "discrete", "default", "table"];

fn is_word(name: &str) -> bool {
    !name.is_empty()
        && SYNTAX.word_length(name.as_bytes()) == name.len()
        && !name.ends_with('/')
        && !KEYWORDS.contains(&name)
}

/// Whether pyAgrum's grammar has this word as an identifier. It has no way to quote another.
fn suits_pyagrum(word: &str) -> bool {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_exponent = rest.len() < word.len() && rest.starts_with(['e', 'E']);
    rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && !is_exponent
        && rest.chars().all(|c| c.is_ascii_alphanumeric() || "_.?-%".contains(c))
}

/// Such words are kept all the same, as a wire keeps its name and other readers take them.
fn note_odd_words(names: &Names, states: &[Names]) {
    let states = states.iter().flat_map(Names::iter).filter(|state| state.parse::<i128>().is_err());
    if let Some(word) = names.iter().chain(states).find(|word| !suits_pyagrum(word)) {
        progress::note(format!(
            "pyAgrum cannot read a name such as `{word}` in BIF; for it write .bifxml, which keeps every name"
        ));
    }
}

/// Writes a network. A name that is no word is respelled, and kept in a property.
pub fn write(network: &BayesNet, out: &mut dyn Write) -> Result<()> {
    require_normalised(network, "BIF")?;
    let names = respell(network.names(), is_word);
    let states: Vec<Names> =
        network.variables().iter().map(|v| respell(&v.states, is_word)).collect();
    note_odd_words(&names, &states);
    let title = network.name();
    if is_word(title) && title.starts_with(char::is_alphabetic) {
        writeln!(out, "network {title} {{\n}}")?;
    } else {
        writeln!(out, "network \"{}\" {{\n}}", title.replace(['"', '\\'], "_"))?;
    }
    for ((variable, name), states) in (0..).zip(names.iter()).zip(&states) {
        writeln!(out, "variable {name} {{")?;
        writeln!(
            out,
            "  type discrete [ {} ] {{ {} }};",
            states.len(),
            states.iter().format(", ")
        )?;
        if let Some(packed) = originals(network, variable, name, states) {
            writeln!(out, "  property {ORIGINAL_NAMES} = \"{packed}\";")?;
        }
        writeln!(out, "}}")?;
    }
    for (variable, name) in network.variables().iter().zip(names.iter()) {
        if variable.parents.is_empty() {
            write!(out, "probability ( {name} ) {{\n  table ")?;
            write_row(out, &variable.table, ", ")?;
            writeln!(out, ";\n}}")?;
            continue;
        }
        let parents = variable.parents.iter();
        writeln!(
            out,
            "probability ( {name} | {} ) {{",
            parents.clone().map(|&p| &names[p]).format(", ")
        )?;
        let conditions = parents.map(|&p| states[p as usize].iter()).multi_cartesian_product();
        for (condition, row) in conditions.zip(variable.rows()) {
            write!(out, "  ({}) ", condition.join(", "))?;
            write_row(out, row, ", ")?;
            writeln!(out, ";")?;
        }
        writeln!(out, "}}")?;
    }
    Ok(())
}
