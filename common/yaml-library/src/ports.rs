//! The discrete behaviour of a part: its typed inputs and outputs, and their tables.

use anyhow::Result;
use cosym_core::library::{
    Behaviour, Catalogue, Component, Defect, Formula, Output, Part, Response, Signal, SignalType,
};
use cosym_core::yaml::Node;
use cosym_core::{Library, suggest};
use itertools::Itertools;

use crate::component::read_table;
use crate::signal::{Ports, distinct_names, rows};

/// What a port's type is called when it is the library's own `signal`.
const OWN: &str = "signal";

/// A component with a range of inputs becomes a part for each count, while its table is this small.
const MOST_PROMOTED_ROWS: usize = 1 << 12;

pub(crate) fn own_signal(library: &Library) -> Option<SignalType> {
    let values = library.signal.clone();
    (!values.is_empty()).then(|| SignalType { name: OWN.to_owned(), values })
}

/// The type of a port that names none: the library's own signal, or else the first of `signals`.
fn default_type(library: &mut Library) -> Option<u16> {
    let own = own_signal(library);
    let signals = &mut library.catalogue.signals;
    let Some(own) = own else { return (!signals.is_empty()).then_some(0) };
    let known = signals.iter().position(|signal| *signal == own);
    signals.extend(known.is_none().then_some(own));
    Some(known.unwrap_or(signals.len() - 1) as u16)
}

fn read_type(node: &Node<'_>, signals: &[SignalType]) -> Result<u16> {
    let (name, known) = (node.text()?, signals.iter().map(|signal| &signal.name));
    match known.clone().position(|known| *known == name) {
        Some(index) => Ok(index as u16),
        None => Err(node.error(suggest::unknown("signal", &name, known))),
    }
}

/// Rows of probabilities that are certain of each of `outputs`.
fn certain(outputs: &[Signal], values: usize) -> Vec<f64> {
    let row =
        |&output: &Signal| (0..values).map(move |value| f64::from(value == usize::from(output)));
    outputs.iter().flat_map(row).collect()
}

/// Gives `part` its inputs, and its outputs with their healthy tables.
pub(crate) fn read(
    [inputs, outputs, output, table]: [Option<Node<'_>>; 4],
    part: &mut Part,
    library: &mut Library,
) -> Result<()> {
    let default = default_type(library);
    let signals = &library.catalogue.signals;
    let untyped = |node: &Node<'_>| {
        default
            .ok_or_else(|| node.key_error("a library needs a line such as `signal: [low, high]`"))
    };
    if let Some(inputs) = inputs {
        part.inputs = if inputs.value().is_object() {
            let typed = |(name, node): (&str, _)| Ok((name.to_owned(), read_type(&node, signals)?));
            inputs.entries()?.into_iter().map(typed).collect::<Result<_>>()?
        } else {
            distinct_names(&inputs)?.into_iter().zip(std::iter::repeat(untyped(&inputs)?)).collect()
        };
    }
    let mut listed = Vec::new();
    for (name, node) in outputs.as_ref().map_or(Ok(Vec::new()), Node::entries)? {
        let fields = match node.value().is_object() {
            true => node.fields(["signal", "output", "table"])?,
            false => [None, Some(node.clone()), None],
        };
        listed.push((name, node, fields));
    }
    if let Some(node) = output.clone().or(table.clone()) {
        listed.push(("out", node, [None, output, table]));
    }
    let typed = part.inputs.iter().map(|(name, signal)| (&**name, &signals[usize::from(*signal)]));
    let read = |(name, node, [signal, output, table]): (&str, Node<'_>, [Option<Node<'_>>; 3])| {
        let signal = signal.map_or_else(|| untyped(&node), |named| read_type(&named, signals))?;
        let ports =
            Ports { inputs: typed.clone().collect(), output: &signals[usize::from(signal)] };
        let table = match (output, table) {
            (Some(output), None) => certain(&ports.tabulate(&output)?, ports.output.values.len()),
            (None, Some(table)) => {
                read_table(&table, rows(ports.inputs.iter().map(|i| i.1), &table)?, ports.output)?
            }
            _ => return Err(node.key_error("this needs exactly one of `output` and `table`")),
        };
        Ok(Output { name: name.to_owned(), signal, tables: vec![table] })
    };
    part.outputs = listed.into_iter().map(read).collect::<Result<_>>()?;
    Ok(())
}

/// What a defect makes of the output called `port`, if it touches it.
pub(crate) fn fault_formula<'a>(defect: &'a Defect, port: &str) -> Option<&'a Formula> {
    let applies = |name: &Option<String>| name.as_ref().is_none_or(|name| name == port);
    defect.outputs.iter().find(|(name, _)| applies(name)).map(|(_, formula)| formula)
}

/// Gives each output a table for each of the part's defects.
pub(crate) fn add_fault_tables(part: &mut Part, catalogue: &Catalogue) -> Result<(), String> {
    for Output { name, signal, tables } in &mut part.outputs {
        let signal = &catalogue.signals[usize::from(*signal)];
        tables.truncate(1);
        for defect in part.defects.iter().map(|&defect| &catalogue.defects[usize::from(defect)]) {
            let Some(Formula(expr)) = fault_formula(defect, name) else {
                tables.push(tables[0].clone());
                continue;
            };
            let mapped = (Ports::alike(signal, &["x"]).outputs(expr)).map_err(|error| {
                format!("fault `{}`, on the output `{name}`: {error}", defect.name)
            })?;
            tables.push(distort(&tables[0], &mapped));
        }
    }
    Ok(())
}

/// A table in which each value's probability has moved to the value that it is `mapped` to.
fn distort(healthy: &[f64], mapped: &[Signal]) -> Vec<f64> {
    let mut table = vec![0.0; healthy.len()];
    for (row, healthy) in table.chunks_mut(mapped.len()).zip(healthy.chunks(mapped.len())) {
        mapped.iter().zip(healthy).for_each(|(&value, p)| row[usize::from(value)] += p);
    }
    table
}

/// Turns the plain components into parts, so that one system can hold both.
pub(crate) fn promote_components(library: &mut Library) {
    let Some(signal) = default_type(library) else { return };
    let values = library.signal.len();
    for component in std::mem::take(&mut library.components) {
        let is_tabulated = !matches!(component.behaviour, Behaviour::Fold { .. });
        let most = MOST_PROMOTED_ROWS.ilog(values) as usize;
        let counts = component.min_inputs..=if is_tabulated { component.min_inputs } else { most };
        for count in counts.filter(|&count| component.accepts(count)) {
            let part = promote(&component, count, signal, library);
            library.catalogue.parts.push(part);
        }
    }
}

fn promote(component: &Component, count: usize, signal: u16, library: &Library) -> Part {
    let values = library.signal.len();
    let combinations = (0..count).map(|_| (0..=Signal::MAX).take(values)).multi_cartesian_product();
    let row = |inputs: Vec<Signal>| match component.behaviour.respond(values, inputs) {
        Response::Certain(output) => certain(&[output], values),
        Response::Random(row) => row.to_vec(),
    };
    let mut tables = vec![combinations.flat_map(row).collect_vec()];
    let mut defects = Vec::new();
    for fault in component.faults.iter().map(|&fault| &library.faults[usize::from(fault)]) {
        if let Ok(defect) = library.catalogue.require_defect(&fault.name) {
            defects.push(defect);
            tables.push(distort(&tables[0], &fault.output));
        }
    }
    Part {
        name: component.name.clone(),
        weight: component.weight,
        inputs: (1..=count).map(|input| (format!("in{input}"), signal)).collect(),
        outputs: vec![Output { name: "out".to_owned(), signal, tables }],
        defects,
        ..Part::default()
    }
}
