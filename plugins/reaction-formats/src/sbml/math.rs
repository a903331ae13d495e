//! MathML, as SBML uses it.

use std::collections::HashMap;
use std::f64::consts::{E, PI};

use cosym_core::expression::Operator::{self, *};
use cosym_core::expression::{Expr, ExprKind};
use cosym_core::rewriting::TIME;
use itertools::Itertools;
use roxmltree::Node;

use super::{children, name_of};
use crate::draft::{Trail, check_size};
use crate::formula::{
    self, all, any, as_condition, as_number, binary, choose, mathematical, number, product,
    quotient, sum,
};
use crate::scanner::{Checked, fault, unsupported};

/// What the time is called until the model's own names have been replaced.
pub const CLOCK: &str = "#time";

/// The value that SBML Level 3 gives it.
const AVOGADRO: f64 = 6.022_141_79e23;

const COMPARISONS: [(&str, Operator); 6] = [
    ("eq", Equal),
    ("neq", NotEqual),
    ("lt", Less),
    ("leq", LessOrEqual),
    ("gt", Greater),
    ("geq", GreaterOrEqual),
];

type Arguments<'a> = HashMap<&'a str, Expr>;

/// Reads formulas, with the model's functions spelt out and its other names left as they are.
#[derive(Default)]
pub struct Math<'a> {
    pub functions: HashMap<&'a str, Node<'a, 'a>>,
    trail: Trail<'a>,
}

fn text<'a>(node: Node<'a, 'a>) -> &'a str {
    node.text().unwrap_or_default().trim()
}

/// The last word of the address by which a `csymbol` says what it is.
fn symbol<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("definitionURL").and_then(|it| it.trim().rsplit('/').next()).unwrap_or_default()
}

impl<'a> Math<'a> {
    /// The formula in the `math` of `owner`.
    pub fn of(&mut self, owner: Node<'a, 'a>) -> Checked<Expr> {
        match children(owner).find(|it| name_of(*it) == "math") {
            Some(math) => self.read(math, &Arguments::new()),
            None => fault(&owner.range(), format!("this `{}` has no `math`", name_of(owner))),
        }
    }

    fn read(&mut self, node: Node<'a, 'a>, bound: &Arguments) -> Checked<Expr> {
        let (span, inner) = (node.range(), children(node).collect_vec());
        let expr = match (name_of(node), &inner[..]) {
            ("math" | "semantics" | "degree" | "logbase" | "otherwise", [first, ..]) => {
                return self.read(*first, bound);
            }
            ("ci", _) if let Some(argument) = bound.get(text(node)) => return Ok(argument.clone()),
            ("ci", _) => Expr::name(text(node)),
            ("cn", _) => number(constant(node)?),
            ("true" | "false", _) => formula::truth(name_of(node) == "true"),
            ("pi", _) => number(PI),
            ("exponentiale", _) => number(E),
            ("csymbol", _) if symbol(node) == TIME => Expr::name(CLOCK),
            ("csymbol", _) if symbol(node) == "avogadro" => number(AVOGADRO),
            ("piecewise", _) => self.piecewise(&inner, bound)?,
            ("apply", [head, operands @ ..]) => self.apply(*head, operands, bound)?,
            (name, _) => return unsupported(&span, format!("MathML's `{name}` in this form")),
        };
        check_size(&expr, &span)?;
        Ok(Expr { span, ..expr })
    }

    fn piecewise(&mut self, pieces: &[Node<'a, 'a>], bound: &Arguments) -> Checked<Expr> {
        // Where no piece holds it has no value, which is an error if it is used.
        let mut whole = match pieces.iter().find(|it| name_of(**it) == "otherwise") {
            Some(otherwise) => as_number(self.read(*otherwise, bound)?),
            None => binary(number(0.0), Divide, number(0.0)),
        };
        for piece in pieces.iter().rev().filter(|it| name_of(**it) == "piece") {
            let Some((value, condition)) = children(*piece).collect_tuple() else {
                return fault(&piece.range(), "a `piece` has a value and a condition");
            };
            whole = choose(
                as_condition(self.read(condition, bound)?),
                as_number(self.read(value, bound)?),
                whole,
            );
            check_size(&whole, &piece.range())?;
        }
        Ok(whole)
    }

    fn apply(
        &mut self,
        head: Node<'a, 'a>,
        operands: &[Node<'a, 'a>],
        bound: &Arguments,
    ) -> Checked<Expr> {
        let name = if name_of(head) == "csymbol" { symbol(head) } else { name_of(head) };
        let operands: Vec<_> = operands.iter().map(|it| self.read(*it, bound)).try_collect()?;
        let numbers = operands.iter().cloned().map(as_number).collect_vec();
        let conditions = operands.iter().cloned().map(as_condition);
        let of = |name, x: &Expr| formula::call(name, [x.clone()]);
        let value = match (name, &numbers[..]) {
            ("ci", _) => return self.call(head, operands),
            ("plus", _) => Some(sum(numbers)),
            ("times", _) => Some(product(numbers)),
            ("minus", [x]) => Some(formula::negated(x.clone())),
            ("minus", [a, b]) => Some(binary(a.clone(), Subtract, b.clone())),
            ("divide", [a, b]) => Some(quotient(a.clone(), b.clone())),
            ("power", [a, b]) => Some(binary(a.clone(), Power, b.clone())),
            ("root", [x]) => Some(of("sqrt", x)),
            ("root", [degree, x]) => {
                Some(binary(x.clone(), Power, quotient(number(1.0), degree.clone())))
            }
            ("log", [_]) => mathematical("log10", numbers),
            ("log", [base, x]) => Some(quotient(of("ln", x), of("ln", base))),
            ("ceiling", _) => mathematical("ceil", numbers),
            ("quotient", [a, b]) => mathematical("trunc", vec![quotient(a.clone(), b.clone())]),
            ("rem", [a, b]) => Some(formula::remainder(a.clone(), b.clone())),
            ("and", _) => Some(all(conditions)),
            ("or", _) => Some(any(conditions)),
            ("xor", _) => conditions.reduce(|a, b| binary(a, NotEqual, b)),
            ("not", [_]) => conditions.map(formula::not).next(),
            ("implies", [_, _]) => conditions.reduce(|a, b| binary(formula::not(a), Or, b)),
            (_, [_, _, ..])
                if let Some(&(_, operator)) = COMPARISONS.iter().find(|it| it.0 == name) =>
            {
                Some(all(numbers.into_iter().tuple_windows().map(|(a, b)| binary(a, operator, b))))
            }
            _ => mathematical(name, numbers),
        };
        value.map_or_else(
            || {
                unsupported(
                    &head.range(),
                    format!("the function `{name}` with {} arguments", operands.len()),
                )
            },
            Ok,
        )
    }

    fn call(&mut self, head: Node<'a, 'a>, arguments: Vec<Expr>) -> Checked<Expr> {
        let (name, span) = (text(head), head.range());
        let lambda = self
            .functions
            .get(name)
            .and_then(|it| it.descendants().find(|it| name_of(*it) == "lambda"));
        let parts = lambda.into_iter().flat_map(children).collect_vec();
        let Some((body, variables)) =
            parts.split_last().filter(|(_, it)| it.len() == arguments.len())
        else {
            return fault(
                &span,
                format!("there is no function `{name}` of {} arguments", arguments.len()),
            );
        };
        let names = variables.iter().map(|it| children(*it).next().map_or("", text));
        self.trail.enter(name, &span)?;
        let value = self.read(*body, &names.zip(arguments).collect());
        self.trail.leave();
        value
    }
}

fn constant(node: Node) -> Checked<f64> {
    let parts = node.children().filter(Node::is_text).filter_map(|it| it.text()).map(str::trim);
    let parts = parts.filter(|it| !it.is_empty()).collect_vec();
    let value = match (node.attribute("type"), &parts[..]) {
        (Some("e-notation"), [mantissa, exponent]) => format!("{mantissa}e{exponent}").parse().ok(),
        (Some("rational"), [above, below]) => {
            above.parse::<f64>().ok().zip(below.parse::<f64>().ok()).map(|(a, b)| a / b)
        }
        (_, [only]) if node.attribute("base").is_none_or(|base| base == "10") => only.parse().ok(),
        _ => None,
    };
    value
        .filter(|it: &f64| it.is_finite())
        .map_or_else(|| fault(&node.range(), "this is no finite number"), Ok)
}

/// `expr` with each name replaced by what `meaning` gives for it.
pub fn resolved(
    expr: &Expr,
    meaning: &mut impl FnMut(&str, &Expr) -> Checked<Expr>,
) -> Checked<Expr> {
    let mut copy = expr.clone();
    resolve(&mut copy, meaning)?;
    check_size(&copy, &expr.span).map(|()| copy)
}

fn resolve(expr: &mut Expr, meaning: &mut impl FnMut(&str, &Expr) -> Checked<Expr>) -> Checked {
    if let ExprKind::Variable(name, _) = &expr.kind {
        *expr = meaning(name, expr)?;
        return Ok(());
    }
    expr.children_mut().iter_mut().try_for_each(|child| resolve(child, meaning))
}
