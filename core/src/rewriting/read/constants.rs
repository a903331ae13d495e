//! Reads tables, and parameters that are derived from others.

use anyhow::Result;

use super::context::Context;
use super::{in_any_order, optional_entries};
use crate::expression::program::MOST_ARGUMENTS;
use crate::expression::{Expr, Program, Type};
use crate::rewriting::{Literal, Model, Named, PI, Table, find};
use crate::yaml::Node;

pub fn table(node: &Node) -> Result<Table> {
    let (mut shape, mut cells) = (Vec::new(), vec![node.clone()]);
    while let Some(width) = cells[0].value().as_array().map(Vec::len) {
        let is_odd =
            |row: &&Node| width == 0 || row.value().as_array().map(Vec::len) != Some(width);
        if let Some(row) = cells.iter().find(is_odd) {
            return Err(row.error("the rows of a table must be lists of one length, and not empty"));
        }
        shape.push(width);
        cells = cells.iter().flat_map(Node::items).collect();
    }
    if !(1..=MOST_ARGUMENTS).contains(&shape.len()) {
        return Err(node.key_error(format!("a table is a list, at most {MOST_ARGUMENTS} deep")));
    }
    let value_type = if cells.iter().all(|c| c.value().is_i64()) { Type::Int } else { Type::Float };
    Ok(Table { shape, values: cells.iter().map(Node::number).collect::<Result<_>>()?, value_type })
}

/// Gives values to the parameters whose texts are formulas.
pub fn derive(model: &mut Model, parameters: &Option<Node>) -> Result<()> {
    let mut formulas = optional_entries(parameters)?;
    let is_known = |name: &str| name == PI || find(&model.parameters, name).is_some();
    formulas.retain(|(own, node)| {
        let is_other = |name: &str| name != *own && is_known(name);
        let is_formula = |expr: Expr| {
            let is_constant = expr.names().next().is_none() && !expr.children().is_empty();
            expr.names().any(is_other) || is_constant && expr.attributes().next().is_none()
        };
        node.value().is_string() && node.expression().is_ok_and(is_formula)
    });
    let order: Vec<_> = model.parameters.iter().map(|one| one.name.clone()).collect();
    model.parameters.retain(|one| formulas.iter().all(|(name, _)| *name != one.name));
    in_any_order(formulas, |name, node| {
        let (formula, _) = Context::new(model).infer(node)?;
        let value = value(model, &formula).ok_or_else(|| node.error("this is no finite number"))?;
        model.parameters.push(Named::new(name, value));
        model.derived.push(Named::new(name, formula));
        Ok(())
    })?;
    model.parameters.sort_by_key(|one| order.iter().position(|name| *name == one.name));
    Ok(())
}

fn value(model: &Model, formula: &Expr) -> Option<Literal> {
    let pi = Literal::Float(std::f64::consts::PI);
    let known =
        |name: &str, _: Option<&str>| Some(find(&model.parameters, name).unwrap_or(&pi).into());
    let program = Program::infer(&formula.substituted(&known), &mut Context::new(model)).ok()?;
    let word = program.constant()?;
    match program.result_type() {
        Type::Bool => Some(Literal::Bool(word.as_bool())),
        Type::Int => Some(Literal::Int(word.as_int())),
        Type::Float if word.as_float().is_finite() => Some(Literal::Float(word.as_float())),
        _ => None,
    }
}
