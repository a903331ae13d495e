//! Reads an entry of `components` that has one output on the library's own signal.

use anyhow::Result;
use cosym_core::library::{Behaviour, Component, Fault, SignalType};
use cosym_core::suggest;
use cosym_core::yaml::Node;

use crate::signal::{Ports, distinct_names, rows};

/// How far from 1 a row may sum, as when thirds are typed as 0.333. Rows are then normalised.
const ROUNDING: f64 = 0.0011;

struct Inputs {
    min: usize,
    max: Option<usize>,
    names: Option<Vec<String>>,
}

pub(crate) fn read(
    name: &str,
    node: &Node<'_>,
    signal: &SignalType,
    all_faults: &[Fault],
) -> Result<Component> {
    if ["INPUT", "OUTPUT", "DFF"].iter().any(|keyword| keyword.eq_ignore_ascii_case(name)) {
        return Err(
            node.key_error(format!("`{name}` is a keyword of netlists; choose another name"))
        );
    }
    let [listed, output, fold, then, table, weight, faults] =
        node.fields(["inputs", "output", "fold", "then", "table", "weight", "faults"])?;
    let listed = listed.ok_or_else(|| node.key_error("a component needs `inputs`"))?;
    let inputs = read_inputs(&listed)?;
    if let (Some(then), None) = (&then, &fold) {
        return Err(then.key_error("`then` goes with `fold`"));
    }
    let behaviour = match (output, fold, table) {
        (Some(output), None, None) => {
            let unnamed = || {
                listed.error("`output` needs named inputs, such as `[a, b]`; a range needs `fold`")
            };
            Behaviour::Function(
                Ports::alike(signal, inputs.names.as_ref().ok_or_else(unnamed)?)
                    .tabulate(&output)?,
            )
        }
        (None, Some(_), None) if inputs.min == 0 => {
            return Err(listed.error("a `fold` needs at least one input"));
        }
        (None, Some(fold), None) => Behaviour::Fold {
            step: Ports::alike(signal, &["a", "b"]).tabulate(&fold)?,
            then: match then {
                Some(then) => Ports::alike(signal, &["x"]).tabulate(&then)?,
                None => (0..=u8::MAX).take(signal.values.len()).collect(),
            },
        },
        (None, None, Some(table)) if inputs.max == Some(inputs.min) => {
            let rows = rows(std::iter::repeat_n(signal, inputs.min), &table)?;
            Behaviour::Stochastic(read_table(&table, rows, signal)?)
        }
        (None, None, Some(_)) => {
            return Err(listed.error("a `table` needs a fixed number of inputs"));
        }
        _ => {
            return Err(
                node.key_error("a component needs exactly one of `output`, `fold` and `table`")
            );
        }
    };
    Ok(Component {
        name: name.to_owned(),
        min_inputs: inputs.min,
        max_inputs: inputs.max,
        behaviour,
        weight: weight.map_or(Ok(1.0), |weight| non_negative(&weight))?,
        faults: match faults {
            Some(faults) => choose(&faults, all_faults.iter().map(|fault| &fault.name))?,
            None => (0..all_faults.len() as u16).collect(),
        },
    })
}

fn read_inputs(node: &Node<'_>) -> Result<Inputs> {
    if node.value().is_array() {
        let names = distinct_names(node)?;
        return Ok(Inputs { min: names.len(), max: Some(names.len()), names: Some(names) });
    }
    let text = node.text()?;
    let (min, max) = text.split_once("..").unwrap_or((&text, &text));
    let count = |text: &str| text.trim().parse::<u32>().ok().map(|count| count as usize);
    match (count(min), count(max)) {
        (Some(min), None) if max.trim().is_empty() => Ok(Inputs { min, max: None, names: None }),
        (Some(min), Some(max)) if min <= max => Ok(Inputs { min, max: Some(max), names: None }),
        _ => Err(node.error(
            "expected names, such as `[a, b]`, or a range of counts, such as `2..4` or `2..`",
        )),
    }
}

pub(crate) fn non_negative(node: &Node<'_>) -> Result<f64> {
    Some(node.number()?).filter(|&x| x >= 0.0).ok_or_else(|| node.error("this cannot be negative"))
}

pub(crate) fn read_table(node: &Node<'_>, wanted: usize, signal: &SignalType) -> Result<Vec<f64>> {
    let (rows, values) = (node.items(), signal.values.len());
    if rows.len() != wanted {
        let found = rows.len();
        return Err(node
            .error(format!("expected {wanted} rows, one per combination of inputs, not {found}")));
    }
    let mut table = Vec::with_capacity(wanted * values);
    for row in rows {
        let entries = row.items().iter().map(non_negative).collect::<Result<Vec<_>>>()?;
        let (found, sum) = (entries.len(), entries.iter().sum::<f64>());
        if found != values {
            return Err(
                row.error(format!("expected {values} probabilities, one per value, not {found}"))
            );
        }
        if (sum - 1.0).abs() > ROUNDING {
            return Err(row.error(format!("this row sums to {sum:.4}, not 1")));
        }
        table.extend(entries.iter().map(|entry| entry / sum));
    }
    Ok(table)
}

/// The places among `faults` of those that `node` lists.
pub(crate) fn choose<'a>(
    node: &Node<'_>,
    faults: impl Iterator<Item = &'a String> + Clone,
) -> Result<Vec<u16>> {
    let known = || faults.clone();
    let find = |(name, item): (String, Node<'_>)| match known().position(|fault| *fault == name) {
        Some(index) => Ok(index as u16),
        None => Err(item.error(suggest::unknown("fault", &name, known()))),
    };
    distinct_names(node)?.into_iter().zip(node.items()).map(find).collect()
}
