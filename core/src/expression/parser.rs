//! Text to syntax tree, by precedence climbing.

use super::syntax::OPERATORS;
use super::{Expr, ExprKind, ExpressionError, INDEXED, Operator};
use crate::limits::NESTING;

type Parsed<T = Expr> = Result<T, ExpressionError>;

/// Parses the whole of `text` as one expression.
pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser::new(text);
    let expr = parser.expression(0)?;
    match parser.rest().chars().next() {
        None => Ok(expr),
        Some('=') => Err(parser.error("expected an operator; equality is written `==`")),
        Some('^') => Err(parser.error("expected an operator; a power is written `**`")),
        Some(_) => Err(parser.error("expected an operator or the end of the expression")),
    }
}

/// A place in a text. Patterns, which hold expressions, are read with it too.
pub(crate) struct Parser<'a> {
    text: &'a str,
    pub at: usize,
    depth: usize,
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parser<'a> {
        Parser { text, at: 0, depth: 0 }
    }

    /// Skips white space, and gives what follows.
    pub fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    /// The letters, digits and underscores that follow.
    pub fn word(&mut self) -> &'a str {
        self.rest().split(|character| !is_in_name(character)).next().unwrap_or_default()
    }

    /// Other languages have `word` where this one has `symbol`.
    fn refuse_word(&mut self, word: &str, symbol: &str) -> Parsed<()> {
        if !self.word().eq_ignore_ascii_case(word) {
            return Ok(());
        }
        let message = format!("`{word}` is written `{symbol}`");
        Err(ExpressionError::new(self.at..self.at + word.len(), message))
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.error(format!("expected `{symbol}`"))) }
    }

    pub fn error(&self, message: impl Into<String>) -> ExpressionError {
        ExpressionError::new(self.at..self.text.ceil_char_boundary(self.at + 1), message)
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(|character| !belongs(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > NESTING.get() {
            return Err(self.error(NESTING.refusal("the depth of this expression")));
        }
        Ok(())
    }

    fn expression(&mut self, least_precedence: u8) -> Parsed {
        let outer_depth = self.depth;
        let mut left = self.operand()?;
        while let Some(&(operator, symbol, precedence)) =
            OPERATORS.iter().find(|(_, symbol, _)| self.rest().starts_with(symbol))
            && precedence >= least_precedence
        {
            self.at += symbol.len();
            let right = self.expression(precedence + u8::from(operator != Operator::Power))?;
            left = Expr::binary(operator, left, right);
            self.descend()?;
        }
        self.refuse_word("and", "&&")?;
        self.refuse_word("or", "||")?;
        self.depth = outer_depth;
        Ok(left)
    }

    fn operand(&mut self) -> Parsed {
        self.descend()?;
        let (first, start) = (self.rest().chars().next(), self.at);
        let kind = match first {
            Some('0'..='9' | '.') => self.number()?,
            Some('"') => self.string()?,
            Some(first) if is_in_name(first) => self.named()?,
            _ if self.eat("!") => ExprKind::Not(self.operand()?.into()),
            _ if self.eat("-") => self.negation(start)?,
            _ if self.eat("(") => {
                let inner = self.expression(0)?;
                self.expect(")")?;
                inner.kind
            }
            Some('\'') => return Err(self.error("a string goes in double quotes")),
            _ => return Err(self.error("expected a value")),
        };
        Ok(Expr { kind, span: start..self.text[..self.at].trim_end().len() })
    }

    fn negation(&mut self, start: usize) -> Parsed<ExprKind> {
        let inner = self.operand()?;
        if self.eat("**") {
            // Rhai reads this as (-x) ** y and mathematics as -(x ** y), so a guess could be wrong.
            let message = "`-x ** y` is ambiguous: write `-(x ** y)` or `(-x) ** y`";
            return Err(ExpressionError::new(start..self.at, message));
        }
        Ok(ExprKind::Negate(inner.into()))
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let start = self.at;
        let mantissa = self.take_while(|character| is_in_name(character) || character == '.');
        if mantissa.ends_with(['e', 'E']) && self.text[self.at..].starts_with(['+', '-']) {
            self.at += 1;
            self.take_while(is_in_name);
        }
        let digits = self.text[start..self.at].replace('_', "");
        let float = digits.parse().ok().filter(|value: &f64| value.is_finite());
        (digits.parse().ok().map(ExprKind::Int).or(float.map(ExprKind::Float)))
            .ok_or_else(|| ExpressionError::new(start..self.at, format!("`{digits}` is no number")))
    }

    fn string(&mut self) -> Parsed<ExprKind> {
        let mut text = String::new();
        let mut characters = self.text[self.at + 1..].chars();
        while let Some(character) = characters.next() {
            match character {
                '"' => {
                    self.at = self.text.len() - characters.as_str().len();
                    return Ok(ExprKind::Text(text));
                }
                '\\' => text.extend(characters.next()),
                _ => text.push(character),
            }
        }
        Err(self.error("this string has no closing quote"))
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        if self.rest().get(..4).is_some_and(|start| start.ends_with([' ', '('])) {
            self.refuse_word("not", "!")?;
        }
        Ok(match self.take_while(is_in_name) {
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            "if" => self.conditional()?,
            name if self.eat("(") => ExprKind::Call(name.to_owned(), self.arguments()?),
            name if self.eat("[") => ExprKind::Call(name.to_owned() + INDEXED, self.indices()?),
            name if self.eat(".") => match self.take_while(is_in_name) {
                "" => return Err(self.error("expected the name of an attribute")),
                field => ExprKind::Variable(name.to_owned(), Some(field.to_owned())),
            },
            name => ExprKind::Variable(name.to_owned(), None),
        })
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.error("expected `,` or `)`"));
            }
            arguments.push(self.expression(0)?);
        }
        Ok(arguments)
    }

    fn indices(&mut self) -> Parsed<Vec<Expr>> {
        let mut indices = Vec::new();
        while indices.is_empty() || self.eat("[") {
            indices.push(self.expression(0)?);
            self.expect("]")?;
        }
        Ok(indices)
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let (condition, then) = (self.expression(0)?, self.block()?);
        self.expect("else")?;
        let otherwise = if self.rest().starts_with("if") { self.operand()? } else { self.block()? };
        Ok(ExprKind::If(Box::new([condition, then, otherwise])))
    }

    fn block(&mut self) -> Parsed {
        self.expect("{")?;
        let inner = self.expression(0)?;
        self.expect("}")?;
        Ok(inner)
    }
}
