//! Cuts a text into rows and cells, with quotes as in RFC 4180.

use crate::{Cell, Row};

pub(crate) const COMMENT_MARKS: [char; 2] = ['#', '%'];

/// How many lines the separator is judged by.
const LINES_JUDGED: usize = 200;

/// The separator that the most lines have.
pub(crate) fn find_separator(text: &str) -> u8 {
    let lines = || text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let mut judged: Vec<&str> =
        lines().filter(|line| !line.starts_with(COMMENT_MARKS)).take(LINES_JUDGED).collect();
    if judged.is_empty() {
        judged.extend(lines().take(LINES_JUDGED));
    }
    let bare: Vec<String> = judged.into_iter().map(without_quoted_parts).collect();
    let has_decimal_commas =
        bare.iter().filter_map(|line| line.split_once(',')).all(is_decimal_comma);
    let lines_with = |separator: u8| match separator {
        b',' if has_decimal_commas => 0,
        _ => bare.iter().filter(|line| line.contains(char::from(separator))).count(),
    };
    // Of equally common ones the last wins: names have commas more often than tabs.
    let commonest = [b'|', b',', b';', b'\t'].into_iter().max_by_key(|&s| lines_with(s));
    commonest.filter(|&separator| 2 * lines_with(separator) > lines_with(b' ')).unwrap_or(b' ')
}

/// Whether a line's first comma is as in `a b 0,5`.
fn is_decimal_comma((before, after): (&str, &str)) -> bool {
    let words: Vec<&str> = before.split(' ').collect();
    matches!(words[..], [_, _, .., last] if last.parse::<i64>().is_ok())
        && after.starts_with(|c: char| c.is_ascii_digit())
}

/// Separators count for nothing between quotes, or in the dictionary that NetworkX ends a row with.
fn without_quoted_parts(line: &str) -> String {
    let end = line.find("{'").filter(|_| line.ends_with('}')).unwrap_or(line.len());
    line[..end].split('"').step_by(2).collect::<Vec<_>>().join("_")
}

/// The place of a quote that does not close.
pub(crate) struct OpenQuote(pub usize);

pub(crate) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    pub separator: u8,
}

impl<'a> Scanner<'a> {
    /// Fills `row` with the next row that is not blank, and says whether there was one.
    pub fn next_row(&mut self, row: &mut Row<'a>) -> Result<bool, OpenQuote> {
        row.follows_blank = false;
        while self.at < self.text.len() {
            self.read_line(row)?;
            while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
            if !row.cells.is_empty() {
                return Ok(true);
            }
            row.follows_blank = true;
        }
        Ok(false)
    }

    fn read_line(&mut self, row: &mut Row<'a>) -> Result<(), OpenQuote> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let is_comment = matches!(bytes[start], b'#' | b'%');
        row.cells.clear();
        loop {
            self.at = self.after_padding(self.at);
            let end = match bytes.get(self.at) {
                Some(b'"') => match self.end_of_quoted() {
                    Err(_) if is_comment => self.end_of_plain(self.at),
                    end => end?,
                },
                Some(b'{' | b'#') if row.cells.len() >= 2 => self.end_of_last_or_plain(),
                _ => self.end_of_plain(self.at),
            };
            let cell = trim(&self.text[self.at..end]);
            if !self.is_remark(cell) {
                row.cells.push(Cell(cell));
            }
            self.at = end + 1;
            if matches!(bytes.get(end), None | Some(b'\n' | b'\r')) {
                row.line = &self.text[start..end];
                self.at += usize::from(bytes[end..].starts_with(b"\r\n"));
                return Ok(());
            }
        }
    }

    #[inline]
    fn after_padding(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while at < bytes.len()
            && (bytes[at] == b' ' || (bytes[at] == b'\t' && self.separator != b'\t'))
        {
            at += 1;
        }
        at
    }

    #[inline]
    fn end_of_plain(&self, mut at: usize) -> usize {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let twin = if separator == b' ' { b'\t' } else { separator };
        while let Some(&byte) = bytes.get(at) {
            if byte == separator || byte == twin || byte == b'\n' || byte == b'\r' {
                break;
            }
            at += 1;
        }
        at
    }

    /// Where spaces separate, `# ` starts a remark that goes on to the end of the line.
    #[inline]
    fn is_remark(&self, cell: &str) -> bool {
        self.separator == b' ' && cell.starts_with("# ")
    }

    /// A remark or a Python dictionary takes the rest of the line.
    fn end_of_last_or_plain(&self) -> usize {
        let rest = &self.text[self.at..];
        let rest = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let is_dictionary = rest.starts_with("{'") && rest.trim_end().ends_with('}');
        if is_dictionary || self.is_remark(rest.trim_end()) {
            self.at + rest.len()
        } else {
            self.end_of_plain(self.at)
        }
    }

    fn end_of_quoted(&self) -> Result<usize, OpenQuote> {
        let mut after = self.at + 1;
        loop {
            after += 1 + self.text[after..].find('"').ok_or(OpenQuote(self.at))?;
            if !self.text[after..].starts_with('"') {
                break;
            }
            after += 1;
        }
        let end = self.end_of_plain(after);
        let has_tail = !self.text[after..end].trim().is_empty();
        if has_tail && self.text[self.at..after].contains(['\n', '\r']) {
            return Err(OpenQuote(self.at));
        }
        Ok(end)
    }
}

/// As `str::trim`, but quick for the usual cell, which has nothing to trim.
#[inline]
fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => cell,
        _ => cell.trim(),
    }
}
