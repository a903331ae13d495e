//! The contents of an input file, and errors that point into it.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Names;

/// A range of bytes in a text.
pub type Span = Range<usize>;

/// The contents of an input file, with the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// Wraps contents that are already in memory. [`crate::files::load`] reads them from a file.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Source {
        Source { name: name.into(), bytes: bytes.into() }
    }

    /// The same contents under another name.
    pub fn called(self, name: &str) -> Source {
        Source { name: name.to_owned(), ..self }
    }

    /// The name for messages, usually a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's name without its folder and extensions: `c432` for `data/c432.bench.gz`.
    pub fn stem(&self) -> &str {
        crate::files::stem(self.name.as_ref())
    }

    /// The contents as they are, for binary formats.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents as text, without a byte-order mark. Each call decodes them anew.
    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    /// An error that shows the file, the line and a caret under `span` of [`Source::text`].
    pub fn error(&self, span: Span, message: impl AsRef<str>) -> anyhow::Error {
        let text = self.text();
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |end| start + end);
        let end = text.floor_char_boundary(span.end).clamp(start, line_end);
        let snippet = Snippet::source(&text[line_start..line_end])
            .path(self.name.as_str())
            .line_start(line_number(&text, start))
            .annotation(AnnotationKind::Primary.span(start - line_start..end - line_start));
        let mut message = message.as_ref().to_owned();
        // Text pasted from a web page has these, and nothing on the screen shows it.
        if text[line_start..line_end].contains('\u{a0}') {
            message.push_str("; this line has a no-break space, which is not read as a space");
        }
        let report = [Level::ERROR.no_name().primary_title(message).element(snippet)];
        SourceError(Renderer::plain().render(&report)).into()
    }

    /// Refuses `names` from this file if one has bytes that were not UTF-8. All such bytes read
    /// alike, so two names could have become one. Elsewhere, as in comments, they do no harm.
    pub fn check_names(&self, names: &Names) -> anyhow::Result<()> {
        let Some(name) = names.iter().find(|name| name.contains(char::REPLACEMENT_CHARACTER))
        else {
            return Ok(());
        };
        let start = self.text().find(name).unwrap_or(0);
        Err(self.error(start..start + name.len(), "this name is not UTF-8; save the file as UTF-8"))
    }

    /// An error that marks the whole of line `line`, counted from 1.
    pub fn error_on_line(&self, line: usize, message: impl AsRef<str>) -> anyhow::Error {
        self.error(offset_of(&self.text(), line, 1)..usize::MAX, message)
    }
}

/// A message that already shows its place in a file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(String);

/// The line, counted from 1, that holds byte `offset` of `text`.
pub fn line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The byte offset of a line and a column of characters, both counted from 1.
pub fn offset_of(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let before = text[start..].chars().take(column.saturating_sub(1));
    start + before.map(char::len_utf8).sum::<usize>()
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
