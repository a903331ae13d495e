//! Cuts Verilog into tokens. Comments and harmless directives are passed over, and attributes
//! are set aside.

use anyhow::{Error, Result};
use cosym_cells::bits_of_number;
use cosym_core::Source;
use cosym_core::source::Span;

/// Directives that do not change the logic.
const HARMLESS: [&str; 5] =
    ["`timescale", "`default_nettype", "`celldefine", "`endcelldefine", "`resetall"];

const PAIRS: [&str; 11] = ["<=", "~^", "^~", "&&", "||", "==", "!=", "<<", ">>", "~&", "~|"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A keyword or a plain name.
    Word,
    /// A name after a backslash, which is never a keyword.
    Escaped,
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Token<'a> {
    /// Its text, unless it is a name that only looks like a keyword or a symbol.
    pub fn plain(&self) -> &'a str {
        if self.class == Class::Escaped { "" } else { self.text }
    }

    pub fn is_name(&self) -> bool {
        matches!(self.class, Class::Word | Class::Escaped)
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

pub(super) struct Tokens<'a> {
    source: &'a Source,
    text: &'a str,
    at: usize,
    /// The token that has not been taken yet.
    pub next: Token<'a>,
    /// Where the attributes before it are.
    attributes: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source, text: &'a str) -> Tokens<'a> {
        let next = Token { class: Class::End, text: "", offset: 0 };
        let mut tokens = Tokens { source, text, at: 0, next, attributes: 0..0 };
        tokens.take();
        tokens
    }

    fn skip_blanks(&mut self) {
        self.attributes = 0..0;
        loop {
            let rest = self.text[self.at..].trim_ascii_start();
            let end_of_line = || rest.find(['\n', '\r']).unwrap_or(rest.len());
            let through = |end: &str| rest[2..].find(end).map_or(0, |at| at + 4);
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => end_of_line(),
                [b'/', b'*', ..] => through("*/"),
                [b'(', b'*', third, ..] if *third != b')' => through("*)"),
                [b'`', ..] if HARMLESS.iter().any(|name| rest.starts_with(name)) => end_of_line(),
                _ => 0,
            };
            self.at = self.text.len() - rest.len() + length;
            if length == 0 {
                return;
            }
            if rest.starts_with('(') {
                let first = if self.attributes.is_empty() {
                    self.at - length
                } else {
                    self.attributes.start
                };
                self.attributes = first..self.at;
            }
        }
    }

    /// The value of the attribute `name`, if the next token has it.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let text = &self.text[self.attributes.clone()];
        let lists = text.contains(name).then(|| text.split("(*"))?;
        let all = lists.flat_map(|list| list.split("*)").next()).flat_map(|list| list.split(','));
        let mut pairs = all.map(|attribute| attribute.split_once('=').unwrap_or((attribute, "1")));
        pairs.find(|pair| pair.0.trim() == name).map(|pair| pair.1.trim())
    }

    /// Whether the next token has the attribute `name`, and that is not 0.
    pub fn has_flag(&self, name: &str) -> bool {
        self.attribute(name)
            .is_some_and(|value| bits_of_number(value).is_none_or(|it| it.contains(&true)))
    }

    /// Takes the tokens up to a `,`, a `;` or a bracket that closes none of them. Gives their text.
    pub fn raw(&mut self) -> &'a str {
        let (start, mut end, mut open) = (self.next.offset, self.next.offset, 0);
        while self.next.class != Class::End
            && (open > 0 || !matches!(self.next.plain(), "," | ";" | ")"))
        {
            let token = self.take();
            open += i32::from(matches!(token.plain(), "(" | "{"))
                - i32::from(matches!(token.plain(), ")" | "}"));
            end = token.offset + token.text.len();
        }
        &self.text[start..end]
    }

    pub fn take(&mut self) -> Token<'a> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let run =
            |is_part: fn(u8) -> bool| 1 + rest.bytes().skip(1).take_while(|&b| is_part(b)).count();
        let (class, length) = match rest.as_bytes().first() {
            None => (Class::End, 0),
            Some(b'\\') => (Class::Escaped, run(|byte| !byte.is_ascii_whitespace())),
            Some(b'0'..=b'9' | b'\'') => {
                (Class::Number, run(|byte| is_word_byte(byte) || byte == b'\''))
            }
            Some(&byte) if is_word_byte(byte) || byte == b'`' => (Class::Word, run(is_word_byte)),
            Some(b',' | b'(' | b')' | b';' | b'.' | b'[' | b']') => (Class::Symbol, 1),
            Some(b'"') => (Class::Symbol, rest[1..].find('"').map_or(1, |end| end + 2)),
            Some(_) if PAIRS.iter().any(|pair| rest.starts_with(pair)) => (Class::Symbol, 2),
            Some(_) => (Class::Symbol, rest.ceil_char_boundary(1)),
        };
        let skipped = usize::from(class == Class::Escaped);
        let token = Token { class, text: &rest[skipped..length], offset: self.at + skipped };
        self.at += length;
        std::mem::replace(&mut self.next, token)
    }

    /// Whether a `,` or a `)` directly follows the next token.
    pub fn ends_argument(&self) -> bool {
        self.text[self.at..].trim_ascii_start().starts_with([',', ')'])
    }

    /// Takes the keyword or symbol `text`, if it comes next.
    #[inline]
    pub fn accept(&mut self, text: &str) -> bool {
        let is_next = self.next.plain() == text;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self) -> Result<Token<'a>> {
        let is_name = self.next.is_name()
            && !self.next.text.is_empty()
            && !self.next.plain().starts_with('`');
        if is_name { Ok(self.take()) } else { Err(self.unexpected("a name")) }
    }

    pub fn error(&self, token: Token<'_>, message: impl AsRef<str>) -> Error {
        self.source.error(token.offset..token.offset + token.text.len(), message)
    }

    pub fn behavioural(&self, token: Token<'_>, what: &str) -> Error {
        let advice = "only structural Verilog is read, so synthesise the design first";
        self.error(token, format!("{what} is behavioural: {advice}"))
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        match self.next.plain() {
            _ if self.next.class == Class::End => {
                self.error(self.next, format!("expected {wanted}, but the file ends"))
            }
            operator @ ("+" | "-" | "*" | "/" | "%" | "<" | ">" | "<<" | ">>") => {
                self.behavioural(self.next, &format!("the operator `{operator}`"))
            }
            directive if directive.starts_with('`') => self.error(
                self.next,
                format!("the directive {directive} is not read: preprocess the file first"),
            ),
            _ => self.error(self.next, format!("expected {wanted}, not `{}`", self.next.text)),
        }
    }

    /// Takes everything up to and including `end`.
    pub fn skip_through(&mut self, end: &str) -> Result<()> {
        while self.next.class != Class::End && self.next.plain() != end {
            self.take();
        }
        self.expect(end)
    }
}
