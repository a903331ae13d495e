//! The format of the UAI inference competitions. Variables and states are called by their numbers.

use std::io::Write;

use anyhow::Result;
use cosym_core::{BayesNet, Source, progress};
use cosym_graphs::markov;
use itertools::Itertools;

use crate::draft::{Draft, Family, Mention};
use crate::scanner::{Scanner, Syntax};
use crate::writing::write_row;

static SYNTAX: Syntax = Syntax::new("", "", b'#');

/// Rows that are further than this from summing to 1 are taken to be meant so.
const ROUNDING: f64 = 1e-4;

/// The variables of a Markov network need not be in any table. Those may have so many states in all.
const MOST_LOOSE_STATES: usize = 1 << 20;

/// Reads a `BAYES` or `MARKOV` file. In a table, the last variable of its scope runs fastest. In a
/// Bayesian network the table belongs to that variable; for a Markov network, see [`markov`].
///
/// Rounding is divided out of the rows. But many benchmark files have evidence folded into their
/// tables, and such a file is taken as written.
pub fn read(source: &Source) -> Result<BayesNet> {
    let text = source.text();
    let mut scanner = Scanner::new(source, &text, &SYNTAX);
    let mut draft = Draft::new(source);
    let is_markov = scanner.eat_keyword("MARKOV");
    if !is_markov && !scanner.eat_keyword("BAYES") {
        return Err(scanner.expected("`BAYES` or `MARKOV`"));
    }
    variables(&mut scanner, &mut draft, is_markov)?;
    let count = scanner.count("the number of tables")?;
    let owner = |number| is_markov.then(|| markov::factor_name(number));
    let families: Vec<Family> = (0..count)
        .map(|number| scope(&mut scanner, &text, &mut draft, owner(number)))
        .try_collect()?;
    let mut tables: Vec<Vec<f64>> = Vec::new();
    for family in &families {
        let place = scanner.peek_word();
        if scanner.count("the size of a table")? != family.entries {
            let (name, entries) = (draft.name(family.child), family.entries);
            return Err(
                scanner.error_at(place, format!("the table of `{name}` needs {entries} numbers"))
            );
        }
        tables.push((0..family.entries).map(|_| scanner.probability()).try_collect()?);
    }
    if scanner.peek().is_some() {
        return Err(scanner.expected("the end of the file after the last table"));
    }

    let rows = families.iter().zip(&tables).flat_map(|(family, table)| table.chunks(family.width));
    let odd = rows.filter(|row| (row.iter().sum::<f64>() - 1.0).abs() > ROUNDING).count();
    if odd > 0 && !is_markov {
        let file = source.name();
        progress::note(format!(
            "{odd} row(s) of {file} do not sum to 1; its tables are used as written"
        ));
    }
    for (family, table) in families.into_iter().zip(tables) {
        match odd {
            0 if !is_markov => draft.define(family, table, ROUNDING)?,
            _ => draft.define_as_written(family, table)?,
        }
    }
    draft.finish(None)
}

fn variables(scanner: &mut Scanner, draft: &mut Draft, is_markov: bool) -> Result<()> {
    // Every state needs a number in a table, and every number two bytes.
    let mut room = scanner.rest().len() / 2 + if is_markov { MOST_LOOSE_STATES } else { 0 };
    for variable in 0..scanner.count("the number of variables")? {
        let offset = scanner.offset();
        let count = scanner.count("a number of states")?;
        room = room.checked_sub(count).ok_or_else(|| {
            scanner
                .error_since(offset, format!("the file is too short for a table of {count} states"))
        })?;
        let states: Vec<String> = (0..count).map(|state| state.to_string()).collect();
        let variable = Mention { name: &variable.to_string(), offset };
        draft.declare(variable, &states)?;
        if is_markov {
            let family = draft.family(variable, [])?;
            draft.define_as_written(family, vec![1.0; count])?;
        }
    }
    Ok(())
}

/// The table of a `factor` belongs to a new variable of that name.
fn scope(
    scanner: &mut Scanner,
    text: &str,
    draft: &mut Draft,
    factor: Option<String>,
) -> Result<Family> {
    let start = scanner.offset();
    let mut members: Vec<Mention> = (0..scanner.count("the size of a scope")?)
        .map(|_| scanner.name("a variable").map(|name| Mention::within(text, name)))
        .try_collect()?;
    if let Some(name) = &factor {
        let factor = Mention { name, offset: start };
        draft.declare(factor, &["0"])?;
        return draft.family(factor, members);
    }
    let child =
        members.pop().ok_or_else(|| scanner.error_since(start, "a scope cannot be empty"))?;
    draft.family(child, members)
}

/// Writes a network. The format has no names, so variables and states keep only their order.
pub fn write(network: &BayesNet, out: &mut dyn Write) -> Result<()> {
    let (variables, factors) = network.variables().split_at(markov::variables(network));
    let (kind, tables) =
        if factors.is_empty() { ("BAYES", variables) } else { ("MARKOV", factors) };
    let states = variables.iter().map(|variable| variable.states.len()).format(" ");
    writeln!(out, "{kind}\n{}\n{states}\n{}", variables.len(), tables.len())?;
    for (child, variable) in (0..).zip(tables) {
        let scope = variable.parents.iter().copied().chain(factors.is_empty().then_some(child));
        writeln!(out, "{} {}", scope.clone().count(), scope.format(" "))?;
    }
    for variable in tables {
        writeln!(out, "\n{}", variable.table.len())?;
        for row in variable.rows() {
            write_row(out, row, " ")?;
            writeln!(out)?;
        }
    }
    Ok(())
}
