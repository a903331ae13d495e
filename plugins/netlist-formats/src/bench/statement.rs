//! The lines of a `.bench` file.

use anyhow::{Error, Result};
use cosym_core::Source;
use cosym_core::source::span_of;

use super::is_punctuation;

/// `target = keyword(arguments)`; a declaration has no target, and a constant needs no brackets.
pub(super) struct Statement<'a> {
    pub target: Option<&'a str>,
    pub keyword: &'a str,
    arguments: &'a str,
}

impl<'a> Statement<'a> {
    fn parse(line: &'a str) -> Option<Statement<'a>> {
        let line = line.trim_end_matches([';', ' ']);
        let constant =
            || (line.contains('=') && !line.contains('(')).then(|| line.split_at(line.len()));
        let (head, arguments) =
            line.strip_suffix(')').map_or_else(constant, |open| open.split_once('('))?;
        let (target, keyword) = head.split_once('=').map_or((None, head), |(t, k)| (Some(t), k));
        let statement = Statement { target, keyword: keyword.trim(), arguments: arguments.trim() };
        let declares =
            || (statement.is("INPUT") || statement.is("OUTPUT")) && !statement.arguments.is_empty();
        (target.is_some() || declares()).then_some(statement)
    }

    /// Whether its keyword is this one, in any letter case.
    pub fn is(&self, keyword: &str) -> bool {
        self.keyword.eq_ignore_ascii_case(keyword)
    }

    /// Its arguments as they are written, for [`File::name`].
    pub fn arguments(&self) -> impl Iterator<Item = &'a str> {
        self.arguments.split(',').filter(|_| !self.arguments.is_empty())
    }
}

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub source: &'a Source,
    pub text: &'a str,
}

impl<'a> File<'a> {
    fn lines(self) -> impl Iterator<Item = &'a str> {
        let lines = self.text.split(['\n', '\r']);
        let code = lines.map(|line| line.split('#').next().unwrap_or_default().trim());
        code.filter(|line| !line.is_empty())
    }

    pub fn statements(self) -> impl Iterator<Item = Result<Statement<'a>>> {
        let expected = "expected `INPUT(a)`, `OUTPUT(y)` or `y = KIND(a, b)`";
        self.lines()
            .map(move |line| Statement::parse(line).ok_or_else(|| self.error(line, expected)))
    }

    /// The statements that define a net, without any that is malformed.
    pub fn definitions(self) -> impl Iterator<Item = Statement<'a>> {
        self.lines().filter_map(Statement::parse).filter(|statement| statement.target.is_some())
    }

    /// Trims and checks the name of a net.
    pub fn name(self, written: &'a str) -> Result<&'a str> {
        match written.trim() {
            "" => Err(self.error(written, "the name of a net is missing")),
            name if name.contains(is_punctuation) => {
                Err(self.error(name, "a name cannot have spaces or any of `(),=`"))
            }
            name => Ok(name),
        }
    }

    pub fn error(self, part: &str, message: impl AsRef<str>) -> Error {
        self.source.error(span_of(self.text, part), message)
    }
}
