//! Reads an entry of `components` that has parameters, laws or typed ports, and one of `faults`.

use anyhow::Result;
use cosym_core::library::{Catalogue, Defect, Definition, Formula, HEALTHY_MODE, Part, Place};
use cosym_core::yaml::Node;
use cosym_core::{Library, suggest};
use cosym_laws::Kernel;

use crate::component::{choose, non_negative};
use crate::formulas::{self, names};
use crate::ports;
use crate::signal::distinct_names;

/// Whether a component needs more than the library's one signal and a single output.
pub(crate) fn is_rich(node: &Node<'_>) -> bool {
    let keys = ["like", "on", "role", "parameters", "laws", "outputs"];
    let value = node.value();
    keys.iter().any(|key| value.get(key).is_some()) || value["inputs"].is_object()
}

pub(crate) fn read(name: &str, node: &Node<'_>, library: &mut Library) -> Result<Part> {
    let [like, on, role, weight, parameters, laws, faults, inputs, outputs, output, table] =
        node.fields([
            "like",
            "on",
            "role",
            "weight",
            "parameters",
            "laws",
            "faults",
            "inputs",
            "outputs",
            "output",
            "table",
        ])?;
    let catalogue = &library.catalogue;
    let mut part = match &like {
        Some(like) => {
            let model = catalogue.require(&like.text()?).map_err(|e| like.error(e.to_string()))?;
            catalogue.part(model).clone()
        }
        None => Part::default(),
    };
    part.name = name.to_owned();
    part.weight = weight.map_or(Ok(1.0), |weight| non_negative(&weight))?;
    part.place = on.map_or(Ok(part.place), |on| read_place(&on))?;
    part.roles = role.map_or(Ok(part.roles), |role| distinct_names(&role))?;
    if let Some(parameters) = parameters {
        formulas::read_parameters(&parameters, &mut part.parameters, catalogue)?;
    }
    if let Some(laws) = laws {
        formulas::read_laws(&laws, &mut part.laws, &part.parameters, catalogue)?;
        let variables: Vec<&str> = catalogue.variables.iter().map(String::as_str).collect();
        Kernel::new(&part, &variables, &names(&part.laws).collect::<Vec<_>>())
            .map_err(|error| laws.key_error(error.root_cause().to_string()))?;
    }
    let is_discrete = outputs.is_some() || output.is_some() || table.is_some();
    if is_discrete {
        ports::read([inputs, outputs, output, table], &mut part, library)?;
    } else if let Some(inputs) = inputs {
        return Err(inputs.key_error("`inputs` go with `output`, `outputs` or `table`"));
    }
    let catalogue = &library.catalogue;
    match faults {
        Some(faults) => {
            part.defects = choose(&faults, catalogue.defects.iter().map(|defect| &defect.name))?;
            for (&defect, item) in part.defects.iter().zip(faults.items()) {
                check_fit(&catalogue.defects[usize::from(defect)], &part)
                    .map_err(|e| item.error(e))?;
            }
        }
        None if like.is_some() => {}
        None => {
            let all = (0..).zip(&catalogue.defects);
            part.defects =
                all.filter(|(_, d)| check_fit(d, &part).is_ok()).map(|(i, _)| i).collect();
        }
    }
    ports::add_fault_tables(&mut part, catalogue).map_err(|cause| node.key_error(cause))?;
    Ok(part)
}

fn read_place(node: &Node<'_>) -> Result<Place> {
    match &*node.text()? {
        "node" => Ok(Place::Node),
        "edge" => Ok(Place::Edge),
        "aside" => Ok(Place::Aside),
        other => Err(node.error(suggest::unknown("place", other, ["node", "edge", "aside"]))),
    }
}

/// Checks that a part has what a defect reads and changes, and that the defect does something to it.
fn check_fit(defect: &Defect, part: &Part) -> Result<(), String> {
    let known: Vec<&str> = names(&defect.parameters).chain(names(&part.parameters)).collect();
    for Definition { name, formula } in &defect.set {
        if part.parameter(name).is_none() {
            return Err(format!("this fault sets `{name}`, which the component lacks"));
        }
        formula
            .check(&known, false)
            .map_err(|error| format!("where this sets `{name}`: {error}"))?;
    }
    let is_hit = |port: &str| ports::fault_formula(defect, port).is_some();
    match !defect.set.is_empty() || part.outputs.iter().any(|output| is_hit(&output.name)) {
        true => Ok(()),
        false => Err("this fault changes none of the component's outputs".to_owned()),
    }
}

pub(crate) fn read_defect(name: &str, node: &Node<'_>, catalogue: &Catalogue) -> Result<Defect> {
    if name == HEALTHY_MODE {
        return Err(node.key_error(format!("`{name}` is the mode of a component that works")));
    }
    let [output, outputs, set, parameters, weight] =
        node.fields(["output", "outputs", "set", "parameters", "weight"])?;
    let weight = weight.map_or(Ok(1.0), |weight| non_negative(&weight))?;
    let mut defect = Defect { name: name.to_owned(), weight, ..Defect::default() };
    if let Some(parameters) = parameters {
        formulas::read_parameters(&parameters, &mut defect.parameters, catalogue)?;
    }
    for (name, node) in set.map_or(Ok(Vec::new()), |set| set.entries())? {
        let formula = formulas::parse(&node, catalogue)?;
        defect.set.push(Definition { name: name.to_owned(), formula });
    }
    let named = outputs.map_or(Ok(Vec::new()), |outputs| outputs.entries())?;
    let named = named.into_iter().map(|(port, node)| (Some(port.to_owned()), node));
    for (port, node) in named.chain(output.map(|node| (None, node))) {
        defect.outputs.push((port, Formula(node.expression()?)));
    }
    if defect.set.is_empty() && defect.outputs.is_empty() {
        return Err(node.key_error("a fault needs an `output`, `outputs` or `set`"));
    }
    Ok(defect)
}
