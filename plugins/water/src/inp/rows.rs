//! Splits a file into sections, and its rows into words.

use anyhow::{Error, Result};
use cosym_core::source::span_of;
use cosym_core::{Names, Source, suggest};

/// The sections that EPANET knows. It goes by the first letters of a name, as we do.
const SECTIONS: [&str; 30] = [
    "TITLE",
    "JUNCTIONS",
    "RESERVOIRS",
    "TANKS",
    "PIPES",
    "PUMPS",
    "VALVES",
    "TAGS",
    "DEMANDS",
    "STATUS",
    "ROUGHNESS",
    "PATTERNS",
    "CURVES",
    "CONTROLS",
    "RULES",
    "ENERGY",
    "EMITTERS",
    "LEAKAGE",
    "QUALITY",
    "SOURCES",
    "REACTIONS",
    "MIXING",
    "TIMES",
    "REPORT",
    "OPTIONS",
    "COORDINATES",
    "VERTICES",
    "LABELS",
    "BACKDROP",
    "END",
];

/// The lines of a file that are not blank, by section.
pub(super) struct File<'a> {
    source: &'a Source,
    text: &'a str,
    pub sections: Vec<(String, Vec<&'a str>)>,
    /// Whether it has an `[END]`, after which nothing is read.
    pub has_end: bool,
}

/// A line, split into words.
pub(super) struct Row<'a> {
    file: &'a File<'a>,
    pub line: &'a str,
    pub words: Vec<&'a str>,
    pub comment: &'a str,
}

/// Whether EPANET has a section of this name.
pub(super) fn is_known(section: &str) -> bool {
    SECTIONS.contains(&section)
}

/// Whether `word` starts with the first four letters of `keyword`, in any letter case.
pub(super) fn matches(word: &str, keyword: &str) -> bool {
    let stem = &keyword.as_bytes()[..keyword.len().min(4)];
    word.as_bytes().get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
}

impl<'a> File<'a> {
    pub fn split(source: &'a Source, text: &'a str) -> Result<File<'a>> {
        let mut sections = vec![(SECTIONS[0].to_owned(), Vec::new())];
        let (mut current, mut has_end) = (0, false);
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
            let Some(header) = line.strip_prefix('[') else {
                sections[current].1.push(line);
                continue;
            };
            let header = header.split([']', ';']).next().unwrap_or_default().trim().to_uppercase();
            let name = match SECTIONS.into_iter().find(|known| matches(&header, known)) {
                Some("END") => {
                    has_end = true;
                    break;
                }
                Some(known) => known.to_owned(),
                // To keep a misspelt section as a foreign one would lose part of the network.
                None if suggest::nearest(&header, SECTIONS).is_some() => {
                    let message = suggest::unknown("section", &header, SECTIONS);
                    return Err(source.error(span_of(text, line), message));
                }
                None => header,
            };
            current = sections.iter().position(|known| known.0 == name).unwrap_or(sections.len());
            sections.extend((current == sections.len()).then(|| (name, Vec::new())));
        }
        Ok(File { source, text, sections, has_end })
    }

    /// Every line of a section, comments included.
    pub fn lines(&'a self, section: &str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let found = self.sections.iter().find(|known| known.0 == section);
        found.into_iter().flat_map(|section| &section.1).map(|line| self.row(line))
    }

    /// The rows of a section that have words.
    pub fn rows(&'a self, section: &str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.lines(section).filter(|row| !row.words.is_empty())
    }

    fn row(&'a self, line: &'a str) -> Row<'a> {
        let (data, comment) = line.split_once(';').unwrap_or((line, ""));
        let (mut words, mut rest) = (Vec::with_capacity(8), data.trim_ascii_start());
        while !rest.is_empty() {
            // A quote counts only at the start of a word, so an id can end in inches: `P-8"`.
            let split = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').or(Some((quoted, ""))),
                None => rest.split_once(|c: char| c.is_ascii_whitespace()),
            };
            let (word, after) = split.unwrap_or((rest, ""));
            words.push(word);
            rest = after.trim_ascii_start();
        }
        Row { file: self, line, words, comment: comment.trim() }
    }
}

impl<'a> Row<'a> {
    /// An error at a word, or at the whole row if it has too few.
    pub fn error(&self, index: usize, message: impl AsRef<str>) -> Error {
        let part = self.words.get(index).unwrap_or(&self.line);
        self.file.source.error(span_of(self.file.text, part), message)
    }

    /// Whether a word is this keyword.
    pub fn is(&self, index: usize, keyword: &str) -> bool {
        self.words.get(index).is_some_and(|word| matches(word, keyword))
    }

    pub fn word(&self, index: usize, what: &str) -> Result<&'a str> {
        let missing = || self.error(index, format!("this row ends before its {what}"));
        self.words.get(index).copied().ok_or_else(missing)
    }

    pub fn number(&self, index: usize, what: &str) -> Result<f64> {
        let word = self.word(index, what)?;
        word.parse().ok().filter(|x: &f64| x.abs() < 1e30).ok_or_else(|| {
            let advice = if word.contains(',') { "; decimals take a point" } else { "" };
            self.error(index, format!("the {what} must be a number{advice}"))
        })
    }

    /// A number that may be left out.
    pub fn number_or_zero(&self, index: usize, what: &str) -> Result<f64> {
        if index < self.words.len() { self.number(index, what) } else { Ok(0.0) }
    }

    pub fn positive(&self, index: usize, what: &str) -> Result<f64> {
        let positive = Some(self.number(index, what)?).filter(|&x| x > 0.0);
        positive.ok_or_else(|| self.error(index, format!("the {what} must be above 0")))
    }

    pub fn non_negative(&self, index: usize, what: &str) -> Result<f64> {
        let checked = Some(self.number(index, what)?).filter(|&x| x >= 0.0);
        checked.ok_or_else(|| self.error(index, format!("the {what} cannot be negative")))
    }

    /// The number of the thing that a word names.
    pub fn find(&self, index: usize, what: &str, names: &Names) -> Result<u32> {
        let name = self.word(index, what)?;
        names
            .find(name)
            .ok_or_else(|| self.error(index, suggest::unknown(what, name, names.iter())))
    }

    /// The place among `keywords` of the one that a word is.
    pub fn choice(&self, index: usize, what: &str, keywords: &[&str]) -> Result<usize> {
        let word = self.word(index, what)?;
        let found = keywords.iter().position(|keyword| matches(word, keyword));
        found.ok_or_else(|| self.error(index, suggest::unknown(what, word, keywords)))
    }

    /// Adds the row's first word to `names`, in which it must be new.
    pub fn declare(&self, what: &str, names: &mut Names) -> Result<u32> {
        let next = names.len() as u32;
        match names.intern(self.words[0]) == next {
            true => Ok(next),
            false => Err(self.error(0, format!("the {what} id `{}` is used twice", self.words[0]))),
        }
    }

    /// A time in seconds: hours, `h:mm` or `h:mm:ss`, then perhaps a unit, AM or PM.
    pub fn time(&self, index: usize) -> Result<u64> {
        let parts = self.word(index, "time")?.split(':').zip([1.0, 60.0, 3600.0, f64::NAN]);
        let amount: f64 = parts.map(|(part, per)| part.parse().unwrap_or(f64::NAN) / per).sum();
        let unit = match index + 1 < self.words.len() {
            true => self.choice(index + 1, "unit", &["HOU", "SEC", "MIN", "DAY", "AM", "PM"])?,
            false => 0,
        };
        let seconds = match unit {
            0..4 => amount * [3600.0, 1.0, 60.0, 86_400.0][unit],
            _ if amount < 13.0 => (amount % 12.0 + [0.0, 12.0][unit - 4]) * 3600.0,
            _ => f64::NAN,
        };
        match (0.0..1e10).contains(&seconds) {
            true => Ok(seconds.round() as u64),
            false => Err(self.error(index, "expected a time, such as `1:30`, `90 MIN` or `6 AM`")),
        }
    }
}
