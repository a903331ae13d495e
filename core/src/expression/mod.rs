//! The expression language of component libraries and rule models.
//!
//! Text is [`parse`]d into an [`Expr`], which is type-checked against a [`Scope`] and compiled into
//! a [`Program`].
//!
//! ```
//! use cosym_core::expression::{Binding, Program, Scope, Type, Word, parse};
//!
//! struct Count;
//! impl Scope for Count {
//!     fn variable(&mut self, name: &str, _field: Option<&str>) -> Result<Binding, String> {
//!         if name == "n" { Ok(Binding::Slot(0, Type::Int)) } else { Err("only n is known".into()) }
//!     }
//! }
//! let program = Program::compile(&parse("n / 2")?, &mut Count, Type::Float)?;
//! assert_eq!(program.eval(&|_slot| Word::from(5))?.as_float(), 2.5);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod check;
mod edit;
mod parser;
pub mod program;
mod syntax;

pub use check::{Binding, Callee, Scope, Type};
pub use parser::parse;
pub(crate) use parser::{Parser, is_in_name};
pub use program::{ArithmeticError, Program, Word};
pub use syntax::{Expr, ExprKind, INDEXED, Operator};

use crate::source::Span;

/// A fault in an expression's syntax or types.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExpressionError {
    /// The bytes of the expression's text that are at fault.
    pub span: Span,
    /// The cause.
    pub message: String,
}

impl ExpressionError {
    /// An error at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> ExpressionError {
        ExpressionError { span, message: message.into() }
    }
}
