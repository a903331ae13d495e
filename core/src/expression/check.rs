//! Checks an expression's types, and picks the operation for each.

use std::fmt;

use super::program::{Binary, Code, Unary};
use super::{Expr, ExprKind, ExpressionError, Operator, Program, Word};
use crate::suggest;

const FUNCTIONS: [&str; 10] =
    ["min", "max", "abs", "exp", "ln", "sqrt", "floor", "ceil", "sin", "cos"];

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// True or false.
    Bool,
    /// A 64-bit integer.
    Int,
    /// A 64-bit float.
    Float,
    /// A string, which the [`Scope`] has given a number.
    Text,
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Type::Bool => "a bool",
            Type::Int => "an integer",
            Type::Float => "a float",
            Type::Text => "a string",
        })
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    /// A value that is known now.
    Constant(Word, Type),
    /// A value that [`Program::eval`] asks for by this number.
    Slot(u32, Type),
}

/// A function of a [`Scope`]: the number by which [`Program::eval_with`] calls it, the types of the
/// arguments that it is given, from the first, and the type of its value.
pub type Callee = (u32, Vec<Type>, Type);

/// Gives meaning to the names and strings in an expression. An error is the message to show.
pub trait Scope {
    /// What `name`, or `name.field`, stands for.
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String>;

    /// What a string literal stands for. Equal strings must get equal values.
    fn text(&mut self, _literal: &str) -> Result<Binding, String> {
        Err("a string cannot be used here".to_owned())
    }

    /// What `name(arguments)` calls, if the scope has such a function.
    fn function(&mut self, _name: &str, _arguments: &[Expr]) -> Result<Option<Callee>, String> {
        Ok(None)
    }
}

type Checked<T = Program> = Result<T, ExpressionError>;

impl Program {
    /// Compiles an expression whose value must be of type `wanted`. An integer converts to a float.
    pub fn compile(expr: &Expr, scope: &mut dyn Scope, wanted: Type) -> Checked {
        let code = Checker(scope).expect(expr, wanted)?;
        Ok(Program { code, result: wanted }.specialised(&|_| None))
    }

    /// Compiles an expression of any type.
    pub fn infer(expr: &Expr, scope: &mut dyn Scope) -> Checked {
        Ok(Checker(scope).check(expr)?.specialised(&|_| None))
    }
}

struct Checker<'a>(&'a mut dyn Scope);

fn typed(code: Code, result: Type) -> Program {
    Program { code, result }
}

fn unary(operation: Unary, inner: Code) -> Code {
    Code::Unary(operation, inner.into())
}

/// Integer code, as float code. Sums, products and powers are redone in floats, so that a rate
/// such as `2 ** -n` or `N * N * N * N` has its plain value.
fn as_float(code: Code) -> Code {
    match code {
        Code::Ints(operation, pair) if operation != Binary::Remainder => {
            Code::Floats(operation, pair.map(as_float).into())
        }
        Code::Unary(Unary::NegateInt, inner) => unary(Unary::NegateFloat, as_float(*inner)),
        Code::If(parts) => {
            let [condition, then, otherwise] = *parts;
            Code::If([condition, as_float(then), as_float(otherwise)].into())
        }
        other => unary(Unary::ToFloat, other),
    }
}

/// Brings two values to one type, if they are of one type or both numbers.
fn unify(a: Program, b: Program, whole: &Expr) -> Checked<([Code; 2], Type)> {
    match (a.result, b.result) {
        (Type::Int, Type::Float) => Ok(([as_float(a.code), b.code], Type::Float)),
        (Type::Float, Type::Int) => Ok(([a.code, as_float(b.code)], Type::Float)),
        (first, second) if first == second => Ok(([a.code, b.code], first)),
        (first, second) => {
            let message = format!("{first} and {second} cannot be mixed");
            Err(ExpressionError::new(whole.span.clone(), message))
        }
    }
}

fn combine(operation: Binary, a: Program, b: Program, whole: &Expr) -> Checked {
    let (pair, common) = unify(a, b, whole)?;
    let apply = if common == Type::Float { Code::Floats } else { Code::Ints };
    Ok(typed(apply(operation, pair.into()), common))
}

impl Checker<'_> {
    fn expect(&mut self, expr: &Expr, wanted: Type) -> Checked<Code> {
        let Program { code, result } = self.check(expr)?;
        let advice = match (result, wanted) {
            _ if result == wanted => return Ok(code),
            (Type::Int, Type::Float) => return Ok(as_float(code)),
            (Type::Float, Type::Int) => "; round it with `floor` or `ceil`",
            _ => "",
        };
        let message = format!("expected {wanted}, but this is {result}{advice}");
        Err(ExpressionError::new(expr.span.clone(), message))
    }

    fn number(&mut self, expr: &Expr) -> Checked {
        match self.check(expr)? {
            number @ Program { result: Type::Int | Type::Float, .. } => Ok(number),
            Program { result, .. } => {
                let message = format!("expected a number, but this is {result}");
                Err(ExpressionError::new(expr.span.clone(), message))
            }
        }
    }

    fn check(&mut self, expr: &Expr) -> Checked {
        let binding = match &expr.kind {
            ExprKind::Bool(value) => Ok(Binding::Constant((*value).into(), Type::Bool)),
            ExprKind::Int(value) => Ok(Binding::Constant((*value).into(), Type::Int)),
            ExprKind::Float(value) => Ok(Binding::Constant((*value).into(), Type::Float)),
            ExprKind::Text(literal) => self.0.text(literal),
            ExprKind::Variable(name, field) => self.0.variable(name, field.as_deref()),
            ExprKind::Not(inner) => {
                return Ok(typed(unary(Unary::Not, self.expect(inner, Type::Bool)?), Type::Bool));
            }
            ExprKind::Negate(inner) => {
                return self.signed(inner, Unary::NegateInt, Unary::NegateFloat);
            }
            ExprKind::Binary(operator, pair) => return self.binary(*operator, pair, expr),
            ExprKind::Call(name, arguments) => return self.call(name, arguments, expr),
            ExprKind::If(parts) => {
                let condition = self.expect(&parts[0], Type::Bool)?;
                let ([a, b], result) = unify(self.check(&parts[1])?, self.check(&parts[2])?, expr)?;
                return Ok(typed(Code::If([condition, a, b].into()), result));
            }
        };
        match binding.map_err(|message| ExpressionError::new(expr.span.clone(), message))? {
            Binding::Constant(value, result) => Ok(typed(Code::Constant(value), result)),
            Binding::Slot(number, result) => Ok(typed(Code::Slot(number), result)),
        }
    }

    fn signed(&mut self, inner: &Expr, on_int: Unary, on_float: Unary) -> Checked {
        let Program { code, result } = self.number(inner)?;
        Ok(typed(unary(if result == Type::Int { on_int } else { on_float }, code), result))
    }

    fn binary(&mut self, operator: Operator, [a, b]: &[Expr; 2], whole: &Expr) -> Checked {
        let mut numbers =
            |operation, a, b| combine(operation, self.number(a)?, self.number(b)?, whole);
        let comparison = match operator {
            Operator::Add => return numbers(Binary::Add, a, b),
            Operator::Subtract => return numbers(Binary::Subtract, a, b),
            Operator::Multiply => return numbers(Binary::Multiply, a, b),
            Operator::Remainder => return numbers(Binary::Remainder, a, b),
            Operator::Power if !matches!(b.kind, ExprKind::Negate(_)) => {
                return numbers(Binary::Power, a, b);
            }
            Operator::Power | Operator::Divide => {
                let operation =
                    if operator == Operator::Power { Binary::Power } else { Binary::Divide };
                let pair = [self.expect(a, Type::Float)?, self.expect(b, Type::Float)?];
                return Ok(typed(Code::Floats(operation, pair.into()), Type::Float));
            }
            Operator::Less => numbers(Binary::Less, a, b)?.code,
            Operator::Greater => numbers(Binary::Less, b, a)?.code,
            Operator::LessOrEqual => numbers(Binary::LessOrEqual, a, b)?.code,
            Operator::GreaterOrEqual => numbers(Binary::LessOrEqual, b, a)?.code,
            Operator::Equal => combine(Binary::Equal, self.check(a)?, self.check(b)?, whole)?.code,
            Operator::NotEqual => {
                combine(Binary::NotEqual, self.check(a)?, self.check(b)?, whole)?.code
            }
            Operator::And | Operator::Or => {
                let (a, b) = (self.expect(a, Type::Bool)?, self.expect(b, Type::Bool)?);
                let is_or = operator == Operator::Or;
                let decided = Code::Constant(is_or.into());
                Code::If(if is_or { [a, decided, b] } else { [a, b, decided] }.into())
            }
        };
        Ok(typed(comparison, Type::Bool))
    }

    fn call(&mut self, name: &str, arguments: &[Expr], whole: &Expr) -> Checked {
        let fault = |message| ExpressionError::new(whole.span.clone(), message);
        if let Some((number, types, result)) = self.0.function(name, arguments).map_err(fault)? {
            if name == "choice" {
                return self.choice(number, arguments, whole);
            }
            let given = arguments.iter().zip(types).map(|(x, wanted)| self.expect(x, wanted));
            return Ok(typed(Code::Call(number, given.collect::<Checked<_>>()?), result));
        }
        let mut of_float = |operation, x, result| {
            Ok(typed(unary(operation, self.expect(x, Type::Float)?), result))
        };
        let message = match (name, arguments) {
            ("exp", [x]) => return of_float(Unary::Exp, x, Type::Float),
            ("ln", [x]) => return of_float(Unary::Ln, x, Type::Float),
            ("sqrt", [x]) => return of_float(Unary::Sqrt, x, Type::Float),
            ("sin", [x]) => return of_float(Unary::Sin, x, Type::Float),
            ("cos", [x]) => return of_float(Unary::Cos, x, Type::Float),
            ("floor", [x]) => return of_float(Unary::Floor, x, Type::Int),
            ("ceil", [x]) => return of_float(Unary::Ceil, x, Type::Int),
            ("abs", [x]) => return self.signed(x, Unary::AbsInt, Unary::AbsFloat),
            ("min" | "max", [_, _, ..]) => {
                let operation = if name == "min" { Binary::Min } else { Binary::Max };
                return self.extreme(operation, arguments, whole);
            }
            ("min" | "max", _) => format!("`{name}` takes two or more numbers"),
            _ if FUNCTIONS.contains(&name) => format!("`{name}` takes one number"),
            _ => suggest::unknown("function", name, FUNCTIONS),
        };
        Err(fault(message))
    }

    /// One of the `options`. The function `coin` is true with the probability that it is given.
    fn choice(&mut self, coin: u32, options: &[Expr], whole: &Expr) -> Checked {
        if let [only] = options {
            return self.check(only);
        }
        let (left, right) = options.split_at(options.len() / 2);
        let share = Code::Constant((left.len() as f64 / options.len() as f64).into());
        let left = self.choice(coin, left, whole)?;
        let ([left, right], result) = unify(left, self.choice(coin, right, whole)?, whole)?;
        Ok(typed(Code::If([Code::Call(coin, [share].into()), left, right].into()), result))
    }

    /// Halves the arguments, so that a long list makes no deep tree.
    fn extreme(&mut self, operation: Binary, arguments: &[Expr], whole: &Expr) -> Checked {
        if let [only] = arguments {
            return self.number(only);
        }
        let (left, right) = arguments.split_at(arguments.len() / 2);
        let left = self.extreme(operation, left, whole)?;
        combine(operation, left, self.extreme(operation, right, whole)?, whole)
    }
}
