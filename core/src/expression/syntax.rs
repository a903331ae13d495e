//! The syntax tree of an expression, and how it is written back as text.

use std::fmt;

use itertools::Itertools;

use crate::source::Span;

/// The look-up `table[i][j]` is a call of the function `table[]`, whose name ends in this.
pub const INDEXED: &str = "[]";

/// An expression, with its place in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// The bytes that it was parsed from.
    pub span: Span,
}

/// The forms of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A number with a point or an exponent.
    Float(f64),
    /// A string in double quotes.
    Text(String),
    /// `name`, or `name.field`.
    Variable(String, Option<String>),
    /// `-x`.
    Negate(Box<Expr>),
    /// `!x`.
    Not(Box<Expr>),
    /// `a + b` and the like.
    Binary(Operator, Box<[Expr; 2]>),
    /// `if c { a } else { b }`, in that order.
    If(Box<[Expr; 3]>),
    /// `name(arguments)`. Any name parses; compiling knows only the built-in functions.
    Call(String, Vec<Expr>),
}

/// An operator between two expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Power,
    Multiply,
    Divide,
    Remainder,
}

/// Symbols and precedences, in the order of [`Operator`]: no symbol follows one that starts it.
pub(super) const OPERATORS: [(Operator, &str, u8); 14] = [
    (Operator::Or, "||", 1),
    (Operator::And, "&&", 2),
    (Operator::Equal, "==", 3),
    (Operator::NotEqual, "!=", 3),
    (Operator::LessOrEqual, "<=", 4),
    (Operator::GreaterOrEqual, ">=", 4),
    (Operator::Less, "<", 4),
    (Operator::Greater, ">", 4),
    (Operator::Add, "+", 5),
    (Operator::Subtract, "-", 5),
    (Operator::Power, "**", 7),
    (Operator::Multiply, "*", 6),
    (Operator::Divide, "/", 6),
    (Operator::Remainder, "%", 6),
];

const TIGHTEST: u8 = 8;

impl Operator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        OPERATORS[self as usize].1
    }

    pub(super) fn precedence(self) -> u8 {
        OPERATORS[self as usize].2
    }
}

impl From<ExprKind> for Expr {
    /// An expression that comes from no text.
    fn from(kind: ExprKind) -> Expr {
        Expr { kind, span: 0..0 }
    }
}

impl Expr {
    /// `left operator right`, spanning both.
    pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
        let span = left.span.start..right.span.end.max(left.span.end);
        Expr { kind: ExprKind::Binary(operator, Box::new([left, right])), span }
    }

    /// The expressions directly inside this one.
    pub fn children(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::Negate(inner) | ExprKind::Not(inner) => std::slice::from_ref(inner),
            ExprKind::Binary(_, operands) => &operands[..],
            ExprKind::If(parts) => &parts[..],
            ExprKind::Call(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// As [`Expr::children`], to change them.
    pub fn children_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            ExprKind::Negate(inner) | ExprKind::Not(inner) => std::slice::from_mut(inner),
            ExprKind::Binary(_, operands) => &mut operands[..],
            ExprKind::If(parts) => &mut parts[..],
            ExprKind::Call(_, arguments) => arguments,
            _ => &mut [],
        }
    }

    fn precedence(&self) -> u8 {
        let signed = Operator::Multiply.precedence();
        match self.kind {
            ExprKind::If(_) => 0,
            ExprKind::Binary(operator, _) => operator.precedence(),
            ExprKind::Negate(_) | ExprKind::Not(_) | ExprKind::Int(..0) => signed,
            ExprKind::Float(value) if value.is_sign_negative() => signed,
            _ => TIGHTEST,
        }
    }

    /// The text, in parentheses if it binds more loosely than `least`.
    fn grouped(&self, least: u8) -> String {
        if self.precedence() < least { format!("({self})") } else { self.to_string() }
    }
}

/// Text that parses back to the same expression.
impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Bool(value) => write!(out, "{value}"),
            ExprKind::Int(value) => write!(out, "{value}"),
            ExprKind::Float(value) => write!(out, "{value:?}"),
            ExprKind::Text(text) => {
                write!(out, "\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
            }
            ExprKind::Variable(name, None) => write!(out, "{name}"),
            ExprKind::Variable(name, Some(field)) => write!(out, "{name}.{field}"),
            ExprKind::Negate(inner) => write!(out, "-{}", inner.grouped(TIGHTEST)),
            ExprKind::Not(inner) => write!(out, "!{}", inner.grouped(TIGHTEST)),
            ExprKind::Binary(operator, operands) => {
                let (own, to_the_right) = (operator.precedence(), *operator == Operator::Power);
                let left = operands[0].grouped(own + u8::from(to_the_right));
                let right = operands[1].grouped(own + u8::from(!to_the_right));
                write!(out, "{left} {} {right}", operator.symbol())
            }
            ExprKind::If(parts) => {
                write!(out, "if {} {{ {} }} else {{ {} }}", parts[0], parts[1], parts[2])
            }
            ExprKind::Call(name, arguments) => match name.strip_suffix(INDEXED) {
                Some(table) => write!(out, "{table}[{}]", arguments.iter().join("][")),
                None => write!(out, "{name}({})", arguments.iter().join(", ")),
            },
        }
    }
}
