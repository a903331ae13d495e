//! Cuts a Liberty file into groups and attributes.
//!
//! Most of a file is tables of power and noise. Groups that nothing here needs are passed over
//! unread, and values stay slices of the text.

use anyhow::{Error, Result};
use cosym_core::Source;

/// The groups whose contents are read.
const READ: [&str; 15] = [
    "library",
    "lu_table_template",
    "type",
    "cell",
    "pin",
    "pg_pin",
    "bus",
    "bundle",
    "ff",
    "latch",
    "timing",
    "cell_rise",
    "cell_fall",
    "rise_transition",
    "fall_transition",
];

const DEEPEST: usize = 16;

/// `kind (arguments) { .. }`.
#[derive(Default)]
pub(super) struct Group<'t> {
    pub kind: &'t str,
    pub arguments: &'t str,
    /// `name : value;` and `name (value);` alike.
    attributes: Vec<(&'t str, &'t str)>,
    pub groups: Vec<Group<'t>>,
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\\')
}

/// The entries of a list with commas between.
pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(unquoted).filter(|entry| !entry.is_empty())
}

impl<'t> Group<'t> {
    /// Its first argument.
    pub fn name(&self) -> &'t str {
        entries(self.arguments).next().unwrap_or(&self.arguments[..0])
    }

    /// The value of an attribute, without quotes.
    pub fn get(&self, name: &str) -> Option<&'t str> {
        self.attributes.iter().rev().find(|it| it.0 == name).map(|it| unquoted(it.1))
    }

    pub fn all(&self, kind: &'static str) -> impl Iterator<Item = &Group<'t>> {
        self.groups.iter().filter(move |group| group.kind == kind)
    }
}

struct Scanner<'t> {
    source: &'t Source,
    text: &'t str,
    at: usize,
}

/// Reads `text`, which is that of `source`, as the contents of one group.
pub(super) fn parse<'t>(source: &'t Source, text: &'t str) -> Result<Group<'t>> {
    let (mut scanner, mut file) = (Scanner { source, text, at: 0 }, Group::default());
    scanner.contents(&mut file, 0)?;
    match scanner.peek() {
        None => Ok(file),
        Some(_) => Err(scanner.error(scanner.at, "this `}` closes nothing")),
    }
}

impl<'t> Scanner<'t> {
    fn error(&self, at: usize, message: &str) -> Error {
        self.source.error(at..at + 1, message)
    }

    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Passes over a comment, if one comes next. One that is never closed ends the file.
    fn skip_comment(&mut self) -> bool {
        let after = |end: Option<usize>, length: usize| {
            end.map_or(self.text.len(), |it| self.at + 2 + it + length)
        };
        self.at = match self.rest() {
            [b'/', b'*', ..] => after(self.text[self.at + 2..].find("*/"), 2),
            [b'/', b'/', ..] => after(self.text[self.at + 2..].find(['\n', '\r']), 0),
            _ => return false,
        };
        true
    }

    /// The next byte that means something.
    fn peek(&mut self) -> Option<u8> {
        loop {
            let is_blank = |byte: &&u8| byte.is_ascii_whitespace() || matches!(byte, b'\\' | b';');
            self.at += self.rest().iter().take_while(is_blank).count();
            if !self.skip_comment() {
                return self.rest().first().copied();
            }
        }
    }

    /// Passes over the string that starts here.
    fn skip_string(&mut self) -> Result<()> {
        let start = self.at;
        loop {
            let length = self.text[self.at + 1..].find('"');
            self.at +=
                1 + length.ok_or_else(|| self.error(start, "this string is never closed"))?;
            if self.text.as_bytes()[self.at - 1] != b'\\' {
                self.at += 1;
                return Ok(());
            }
        }
    }

    /// Passes over the bracket that opens here and the one that closes it. Gives what is between.
    fn bracketed(&mut self, [open, close]: [u8; 2]) -> Result<&'t str> {
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            let matters =
                |&byte: &u8| byte == open || byte == close || byte == b'"' || byte == b'/';
            let next = self.rest().iter().position(matters);
            self.at += next.ok_or_else(|| self.error(start, "this bracket is never closed"))?;
            match self.rest()[0] {
                b'"' => self.skip_string()?,
                b'/' => self.at += usize::from(!self.skip_comment()),
                byte => {
                    depth = if byte == open { depth + 1 } else { depth - 1 };
                    self.at += 1;
                    if depth == 0 {
                        return Ok(&self.text[start + 1..self.at - 1]);
                    }
                }
            }
        }
    }

    /// What follows a colon. Some files leave out the semicolon after it.
    fn value(&mut self) -> Result<&'t str> {
        self.at += 1;
        let is_blank = |byte: &&u8| byte.is_ascii_whitespace() || **byte == b'\\';
        self.at += self.rest().iter().take_while(is_blank).count();
        let start = self.at;
        if self.rest().starts_with(b"\"") {
            self.skip_string()?;
        } else {
            while !matches!(
                self.rest(),
                [] | [b';' | b'\n' | b'\r' | b'}', ..] | [b'/', b'*' | b'/', ..]
            ) {
                self.at += 1;
            }
        }
        Ok(&self.text[start..self.at])
    }

    /// Reads up to the `}` of `group`, or to the end of the file.
    fn contents(&mut self, group: &mut Group<'t>, depth: usize) -> Result<()> {
        while self.peek().is_some_and(|next| next != b'}') {
            let start = self.at;
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.[]".contains(byte);
            self.at += self.rest().iter().take_while(is_in_name).count();
            let name = &self.text[start..self.at];
            let (value, is_call) = match self.peek() {
                Some(b':') if !name.is_empty() => (self.value()?, false),
                Some(b'(') if !name.is_empty() => (self.bracketed(*b"()")?, true),
                _ => {
                    return Err(
                        self.error(start, "expected Liberty's `name : value;` or `name (..)`")
                    );
                }
            };
            if name == "include_file" {
                return Err(self.error(start, "a library cannot name another file: paste that in"));
            }
            if is_call && self.peek() == Some(b'{') {
                group.groups.push(self.group(name, value, depth)?);
            } else {
                group.attributes.push((name, value));
            }
        }
        Ok(())
    }

    fn group(&mut self, kind: &'t str, arguments: &'t str, depth: usize) -> Result<Group<'t>> {
        let (start, mut group) = (self.at, Group { kind, arguments, ..Group::default() });
        if depth == DEEPEST || !READ.contains(&kind) {
            return self.bracketed(*b"{}").map(|_| group);
        }
        self.at += 1;
        self.contents(&mut group, depth + 1)?;
        self.peek().ok_or_else(|| self.error(start, "this bracket is never closed"))?;
        self.at += 1;
        Ok(group)
    }
}
