//! What the user can say about a table, where the file leaves it open.

use anyhow::Result;
use cosym_core::parameters::ParameterKind;
use cosym_core::{Options, Parameter};

const SEPARATORS: [(&str, u8); 5] =
    [("tab", b'\t'), ("comma", b','), ("semicolon", b';'), ("space", b' '), ("bar", b'|')];

const DECIMALS: [(&str, Decimal); 2] = [("point", Decimal::Point), ("comma", Decimal::Comma)];

/// The mark between a number's whole part and its fraction. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// How a table is written. What is not given is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub separator: Option<u8>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether all the lines that start with `#` or `%` are comments, or none are.
    pub comments: Option<bool>,
}

impl Dialect {
    /// The parameters that a format declares in order to get a dialect.
    pub fn parameters() -> Vec<Parameter> {
        let switch = |name, help| Parameter::new(name, ParameterKind::Bool, help).optional();
        vec![
            switch("header", "whether a table's first row names its columns"),
            choice("separator", "what stands between a table's cells", &SEPARATORS),
            choice("decimal", "the decimal mark of a table's numbers", &DECIMALS),
            switch("comments", "whether a table's lines that start with # or % are comments"),
        ]
    }

    /// From the values of [`Dialect::parameters`].
    pub fn from_options(options: &Options) -> Result<Dialect> {
        Ok(Dialect {
            separator: chosen(options, "separator", &SEPARATORS)?,
            header: options.get("header")?,
            decimal: chosen(options, "decimal", &DECIMALS)?,
            comments: options.get("comments")?,
        })
    }
}

pub(crate) fn choice<T>(name: &str, help: &str, choices: &[(&str, T)]) -> Parameter {
    let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
    Parameter::text(name, help).choices(&words).optional()
}

pub(crate) fn chosen<T: Copy>(
    options: &Options,
    name: &str,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    let given: Option<String> = options.get(name)?;
    Ok(choices.iter().find(|(word, _)| given.as_deref() == Some(word)).map(|&(_, value)| value))
}
