//! Reads maps of named formulas: constants, parameters and laws.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind};
use cosym_core::library::{Catalogue, Definition, Formula};
use cosym_core::yaml::Node;

use crate::put;

/// Replaces each of the catalogue's constants by its value.
fn fill_in(expr: &mut Expr, catalogue: &Catalogue) {
    if let ExprKind::Variable(name, None) = &expr.kind
        && let Some(&(_, value)) = catalogue.constants.iter().find(|known| known.0 == *name)
    {
        expr.kind = ExprKind::Float(value);
    }
    expr.children_mut().iter_mut().for_each(|child| fill_in(child, catalogue));
}

/// The formula in `node`, not yet checked.
pub(crate) fn parse(node: &Node<'_>, catalogue: &Catalogue) -> Result<Formula> {
    let mut expr = node.expression()?;
    fill_in(&mut expr, catalogue);
    Ok(Formula(expr))
}

pub(crate) fn read_constants(node: &Node<'_>, catalogue: &mut Catalogue) -> Result<()> {
    for (name, node) in node.entries()? {
        check_is_free(name, &node, catalogue)?;
        let formula = parse(&node, catalogue)?;
        formula.check(&[], false).map_err(|error| node.expression_error(error))?;
        let value = formula.value(&|_| None).map_err(|error| node.error(error.to_string()))?;
        catalogue.constants.push((name.to_owned(), value));
    }
    Ok(())
}

fn check_is_free(name: &str, node: &Node<'_>, catalogue: &Catalogue) -> Result<()> {
    let constants = catalogue.constants.iter().map(|constant| &constant.0);
    match constants.chain(&catalogue.variables).any(|taken| taken == name) {
        true => Err(node.key_error("a constant or a variable has this name already")),
        false => Ok(()),
    }
}

/// Adds the parameters in `node` to `list`. Each may use those that stand before it there.
pub(crate) fn read_parameters(
    node: &Node<'_>,
    list: &mut Vec<Definition>,
    catalogue: &Catalogue,
) -> Result<()> {
    for (name, node) in node.entries()? {
        check_is_free(name, &node, catalogue)?;
        let earlier: Vec<&str> = names(list).take_while(|&known| known != name).collect();
        let formula = parse(&node, catalogue)?;
        formula.check(&earlier, true).map_err(|error| node.expression_error(error))?;
        put(list, Definition { name: name.to_owned(), formula }, |parameter| &parameter.name);
    }
    Ok(())
}

/// Adds the laws in `node` to `list`. They may use each other in any order.
pub(crate) fn read_laws(
    node: &Node<'_>,
    list: &mut Vec<Definition>,
    parameters: &[Definition],
    catalogue: &Catalogue,
) -> Result<()> {
    for (name, node) in node.entries()? {
        check_is_free(name, &node, catalogue)?;
        if names(parameters).any(|parameter| parameter == name) {
            return Err(node.key_error("a parameter has this name already"));
        }
        let formula = parse(&node, catalogue)?;
        put(list, Definition { name: name.to_owned(), formula }, |law| &law.name);
    }
    let variables = catalogue.variables.iter().map(String::as_str);
    let known: Vec<&str> = names(parameters).chain(variables).chain(names(list)).collect();
    for (_, node) in node.entries()? {
        let formula = parse(&node, catalogue)?;
        formula.check(&known, false).map_err(|error| node.expression_error(error))?;
    }
    Ok(())
}

pub(crate) fn names(definitions: &[Definition]) -> impl Iterator<Item = &str> {
    definitions.iter().map(|definition| definition.name.as_str())
}
