//! Reads a YAML file piece by piece, with errors that show the line of any piece.
//!
//! The same code reads a structure that came from elsewhere, such as a script's map. Its errors
//! then give the path of keys instead of a line.

mod locate;
mod merge;
mod strict;

pub use strict::Tree;

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;
use serde_json::Value;

use crate::expression::{self, Expr, ExpressionError};
use crate::source::Span;
use crate::{Source, suggest};

/// A parsed file. Keys keep their order.
#[derive(Clone, Debug)]
pub struct Yaml {
    source: Source,
    has_text: bool,
    root: Value,
}

/// One value of a [`Yaml`], which knows where it is.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    yaml: &'a Yaml,
    value: &'a Value,
    /// The place of each enclosing value within its list or map, from the root down.
    path: Vec<usize>,
}

impl Yaml {
    /// Parses a file. A duplicate key is an error, and so is the result of missing quotes.
    pub fn parse(source: Source) -> Result<Yaml> {
        let mut root = strict::parse(&source)?;
        merge::apply(&mut root);
        Ok(Yaml { root, source, has_text: true })
    }

    /// Wraps a structure that came from no file. Errors call it `name`.
    pub fn from_value(name: &str, root: Value) -> Yaml {
        Yaml { source: Source::new(name, ""), has_text: false, root }
    }

    /// The file.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The outermost value.
    pub fn root(&self) -> Node<'_> {
        Node { yaml: self, value: &self.root, path: Vec::new() }
    }
}

impl<'a> Node<'a> {
    /// The value itself.
    pub fn value(&self) -> &'a Value {
        self.value
    }

    fn child(&self, place: usize, value: &'a Value) -> Node<'a> {
        Node { yaml: self.yaml, value, path: [&self.path[..], &[place]].concat() }
    }

    /// The keys and values of a map, in order. An empty value counts as an empty map.
    pub fn entries(&self) -> Result<Vec<(&'a str, Node<'a>)>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => Ok((map.iter().enumerate())
                .map(|(place, (key, value))| (key.as_str(), self.child(place, value)))
                .collect()),
            _ => Err(self.error("expected a map, such as `{ key: value }`")),
        }
    }

    /// The values of a map's `keys`, in that order. Any other key is an error that offers the nearest.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Node<'a>>; N]> {
        let mut fields = [const { None }; N];
        for (key, node) in self.entries()? {
            match keys.iter().position(|known| *known == key) {
                Some(index) => fields[index] = Some(node),
                None => return Err(node.key_error(suggest::unknown("key", key, keys))),
            }
        }
        Ok(fields)
    }

    /// The items of a list. Any other value counts as a list of itself, and an empty one as empty.
    pub fn items(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(i, v)| self.child(i, v)).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// A string, number or bool, as text.
    pub fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            Value::Null => Err(self.key_error("a value is missing here")),
            _ => Err(self.error("expected a single value; if this is one, put quotes around it")),
        }
    }

    /// A number.
    pub fn number(&self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.error("expected a number"))
    }

    /// The value, parsed as an expression.
    pub fn expression(&self) -> Result<Expr> {
        expression::parse(&self.text()?).map_err(|error| self.expression_error(error))
    }

    /// An error that points at the value.
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.error_at(0..self.text_or_empty().len(), message)
    }

    /// An error that points at `span` of the value's [`Node::text`].
    pub fn error_at(&self, span: Span, message: impl AsRef<str>) -> Error {
        let find =
            |text: &str, path: &[usize]| locate::value(text, path, &self.text_or_empty(), span);
        self.report(find, message.as_ref())
    }

    /// An error of the expression in this value, with the caret under its cause.
    pub fn expression_error(&self, error: ExpressionError) -> Error {
        self.error_at(error.span, error.message)
    }

    /// An error that points at the key under which the value stands.
    pub fn key_error(&self, message: impl AsRef<str>) -> Error {
        let key = self.keys().pop().unwrap_or_default();
        self.report(|text, path| locate::key(text, path, &key), message.as_ref())
    }

    fn text_or_empty(&self) -> String {
        match self.value {
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => self.value.to_string(),
            _ => String::new(),
        }
    }

    fn report(&self, find: impl FnOnce(&str, &[usize]) -> Option<Span>, message: &str) -> Error {
        let Yaml { source, has_text, .. } = self.yaml;
        let written = has_text.then(|| strict::parse(source).ok()).flatten();
        let path = written.and_then(|written| merge::places(&written, &self.keys()));
        match path.and_then(|path| find(&source.text(), &path)) {
            Some(span) => source.error(span, message),
            None if self.path.is_empty() => anyhow!("{}: {message}", source.name()),
            None => anyhow!("{}, at `{}`: {message}", source.name(), self.keys().iter().join(".")),
        }
    }

    /// The keys and list indices that lead to the value.
    fn keys(&self) -> Vec<String> {
        let step = |value: &mut &'a Value, &place: &usize| {
            let (key, inner) = match *value {
                Value::Object(map) => {
                    map.iter().nth(place).map(|(key, inner)| (key.clone(), inner))?
                }
                list => (place.to_string(), list.get(place)?),
            };
            *value = inner;
            Some(key)
        };
        self.path.iter().scan(&self.yaml.root, step).collect()
    }
}
