//! A place in a text, and faults that point into it.

use cosym_core::expression::ExpressionError;
use cosym_core::limits::NESTING;
use cosym_core::source::Span;

/// What is wrong, and where in the file.
pub type Fault = ExpressionError;
pub type Checked<T = ()> = Result<T, Fault>;

pub fn fault<T>(span: &Span, message: impl Into<String>) -> Checked<T> {
    Err(Fault::new(span.clone(), message))
}

/// Refuses something that its language allows.
pub fn unsupported<T>(span: &Span, what: impl AsRef<str>) -> Checked<T> {
    fault(span, format!("not supported: {}", what.as_ref()))
}

pub fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A copy of `text` with spaces over `spans`, so that all else keeps its place.
pub fn blanked(text: &str, spans: impl IntoIterator<Item = Span>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    spans.into_iter().for_each(|span| bytes[span].fill(b' '));
    String::from_utf8(bytes).expect("spans hold whole characters")
}

#[derive(Clone)]
pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
    pub depth: usize,
}

impl<'a> Scanner<'a> {
    /// Reads `span` of `text`.
    pub fn new(text: &'a str, span: Span) -> Scanner<'a> {
        Scanner { text: &text[..span.end], at: span.start, depth: 0 }
    }

    /// Reads `span` of the same text.
    pub fn within(&self, span: Span) -> Scanner<'a> {
        Scanner::new(self.text, span)
    }

    /// One for each line that is not empty.
    pub fn lines(text: &'a str) -> impl Iterator<Item = Scanner<'a>> {
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        lines.map(|line| Scanner::new(text, cosym_core::source::span_of(text, line)))
    }

    /// What follows at once.
    pub fn adjacent(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips white space, and gives what follows.
    pub fn rest(&mut self) -> &'a str {
        self.at = self.text.len() - self.adjacent().trim_start().len();
        self.adjacent()
    }

    /// Where the next thing starts.
    pub fn start(&mut self) -> usize {
        self.rest();
        self.at
    }

    /// What has been read from `start` on.
    pub fn since(&self, start: usize) -> Span {
        start..self.text[..self.at].trim_end().len().max(start)
    }

    pub fn slice(&self, span: &Span) -> &'a str {
        &self.text[span.clone()]
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.rest();
        self.eat_adjacent(symbol)
    }

    pub fn eat_adjacent(&mut self, symbol: &str) -> bool {
        let found = self.adjacent().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Checked {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    pub fn expect_end(&mut self) -> Checked {
        if self.rest().is_empty() { Ok(()) } else { self.expected("the end of the line") }
    }

    pub fn expected<T>(&mut self, what: &str) -> Checked<T> {
        let start = self.start();
        fault(&(start..self.text.ceil_char_boundary(start + 1)), format!("expected {what}"))
    }

    /// Skips white space, and takes the characters that `belong`.
    pub fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|character| !belongs(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// The text up to the next `quote`, if one follows.
    pub fn quoted(&mut self, quote: char) -> Checked<Option<&'a str>> {
        let Some(rest) = self.rest().strip_prefix(quote) else { return Ok(None) };
        let Some(end) = rest.find([quote, '\n']).filter(|&end| rest[end..].starts_with(quote))
        else {
            return fault(&(self.at..self.at + 1), "this quote is not closed");
        };
        self.at += end + 2;
        Ok(Some(&rest[..end]))
    }

    /// The number without a sign that follows, if one does.
    pub fn number(&mut self) -> Checked<Option<f64>> {
        let (rest, start) = (self.rest(), self.at);
        let digits =
            |from: usize| from + rest[from..].bytes().take_while(u8::is_ascii_digit).count();
        let mut end = digits(0);
        if rest[end..].starts_with('.') {
            end = digits(end + 1);
        }
        if matches!(&rest[..end], "" | ".") {
            return Ok(None);
        }
        if let Some(exponent) = rest[end..].strip_prefix(['e', 'E']) {
            let first = end + 1 + usize::from(exponent.starts_with(['+', '-']));
            end = if digits(first) > first { digits(first) } else { end };
        }
        self.at += end;
        match rest[..end].parse() {
            Ok(value) if f64::is_finite(value) => Ok(Some(value)),
            _ => fault(&self.since(start), "this number is too large"),
        }
    }

    /// Enters one more level of an expression.
    pub fn descend(&mut self) -> Checked {
        self.depth += 1;
        if self.depth > NESTING.get() {
            return fault(&self.since(self.at), NESTING.refusal("the depth of this expression"));
        }
        Ok(())
    }
}
