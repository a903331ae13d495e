//! The functions that only rule models have: random draws, and look-ups in tables.

use super::{Family, Model};
use crate::expression::{Expr, ExprKind, INDEXED, Type};
use crate::suggest;

/// Constants by index.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// How many values each index can have.
    pub shape: Vec<usize>,
    /// Row by row.
    pub values: Vec<f64>,
    /// An integer if all were written as such, and else a float.
    pub value_type: Type,
}

/// What a call stands for. A table is given by its place in [`Model::tables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `table[i][j]`.
    LookUp(usize),
    /// `empirical(table)`: one of a list of values, or of rows that are a value and its weight.
    Empirical(usize),
    /// A draw from a distribution that delays have too. Here it may be negative.
    Draw(Family),
    /// `poisson(mean)`.
    Poisson,
    /// `binomial(n, p)`.
    Binomial,
    /// True with a given probability. `choice` is compiled to these.
    Coin,
}

impl Model {
    /// What `name(arguments)` calls, if it is one of these, with the types that it takes and gives.
    pub fn function(
        &self,
        name: &str,
        arguments: &[Expr],
    ) -> Result<Option<(Function, Vec<Type>, Type)>, String> {
        use Type::{Bool, Float, Int};
        let table = |name: &str| {
            let known = self.tables.iter().map(|table| &table.name);
            let place = known.clone().position(|known| known == name);
            let found = place.map(|place| (place, &self.tables[place].value));
            found.ok_or_else(|| suggest::unknown("table", name, known))
        };
        let family = Family::ALL.into_iter().find(|f| f.name() == name && *f != Family::Fixed);
        Ok(Some(match (name, arguments) {
            ("poisson", [_]) => (Function::Poisson, vec![Float], Int),
            ("binomial", [_, _]) => (Function::Binomial, vec![Int, Float], Int),
            ("choice", [_, ..]) => (Function::Coin, vec![Float], Bool),
            ("empirical", [Expr { kind: ExprKind::Variable(name, None), .. }]) => {
                let (place, Table { shape, values, .. }) = table(name)?;
                if !matches!(shape[..], [_] | [_, 2]) {
                    return Err(format!(
                        "`{name}` must be a list of values, or of [value, weight]"
                    ));
                }
                let is_whole = values.iter().step_by(shape.len()).all(|&it| it as i64 as f64 == it);
                (Function::Empirical(place), Vec::new(), if is_whole { Int } else { Float })
            }
            ("poisson", _) => return Err("expected `poisson(mean)`".to_owned()),
            ("binomial", _) => return Err("expected `binomial(n, p)`".to_owned()),
            ("empirical", _) => return Err("`empirical` takes the name of a table".to_owned()),
            _ if let Some(parameters) = family.map(Family::parameters) => {
                let family = family.filter(|_| parameters.len() == arguments.len());
                let usage = || format!("expected `{name}({})`", parameters.join(", "));
                (Function::Draw(family.ok_or_else(usage)?), vec![Float; arguments.len()], Float)
            }
            _ => {
                let Some(name) = name.strip_suffix(INDEXED) else { return Ok(None) };
                let (place, Table { shape, value_type, .. }) = table(name)?;
                if shape.len() != arguments.len() {
                    return Err(format!("expected `{name}{}`", "[index]".repeat(shape.len())));
                }
                (Function::LookUp(place), vec![Int; shape.len()], *value_type)
            }
        }))
    }
}
