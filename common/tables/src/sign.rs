//! The signs of edges, in the words of every file that has them.

use cosym_core::Topology;
use cosym_core::topology::Column;

use crate::edges::titles;
use crate::plain_title;

const ACTIVATING_STEMS: [&str; 6] =
    ["activat", "stimulat", "positive", "up-regulat", "upregulat", "induc"];
const REPRESSING_STEMS: [&str; 6] =
    ["repress", "inhibit", "negative", "down-regulat", "downregulat", "suppress"];

/// How a source acts on its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// `+`
    Activating,
    /// `-`
    Repressing,
    /// `+-`
    Dual,
    /// `?`
    Unknown,
}

impl Sign {
    /// The sign that a symbol, a word, 1 or -1 stands for.
    pub fn parse(text: &str) -> Option<Sign> {
        match text.trim_start_matches('\'') {
            "+" | "->" | "+?" => Some(Sign::Activating),
            "-" | "−" | "–" | "-|" | "-?" => Some(Sign::Repressing),
            "+-" | "-+" | "+/-" | "±" => Some(Sign::Dual),
            "?" => Some(Sign::Unknown),
            word if word.starts_with(char::is_alphabetic) => Sign::of_word(&word.to_lowercase()),
            number => crate::numbers::with_either_mark(number)
                .filter(|number| number.abs() == 1.0)
                .map(Sign::of_number),
        }
    }

    fn of_word(word: &str) -> Option<Sign> {
        let starts_as = |stems: &[&str]| stems.iter().any(|stem| word.starts_with(stem));
        match word {
            "dual" | "both" => Some(Sign::Dual),
            "unknown" => Some(Sign::Unknown),
            "up" => Some(Sign::Activating),
            "down" => Some(Sign::Repressing),
            _ if starts_as(&ACTIVATING_STEMS) => Some(Sign::Activating),
            _ if starts_as(&REPRESSING_STEMS) => Some(Sign::Repressing),
            _ => None,
        }
    }

    /// As [`Sign::parse`], where any number is known to be meant as a sign.
    pub fn parse_or_number(text: &str) -> Option<Sign> {
        Sign::parse(text).or_else(|| crate::numbers::with_either_mark(text).map(Sign::of_number))
    }

    fn of_number(number: f64) -> Sign {
        match number {
            0.0 => Sign::Unknown,
            ..0.0 => Sign::Repressing,
            _ => Sign::Activating,
        }
    }

    /// As the attribute `sign` holds it.
    pub fn symbol(self) -> &'static str {
        match self {
            Sign::Activating => "+",
            Sign::Repressing => "-",
            Sign::Dual => "+-",
            Sign::Unknown => "?",
        }
    }

    /// The sign of an edge that is listed with both of these, unless they contradict each other.
    pub fn agreed_with(self, other: Sign) -> Option<Sign> {
        match (self, other) {
            (known, Sign::Unknown) | (Sign::Unknown, known) => Some(known),
            _ => (self == other).then_some(self),
        }
    }

    /// The message for a row that contradicts this sign, which `line` gave.
    pub fn contradiction(self, line: usize) -> String {
        format!(
            "this edge has the sign {} on line {line}; write +- once if it has both",
            self.symbol()
        )
    }
}

/// The sign of each edge of a graph from any format: by an attribute such as `sign` or
/// `interaction`, or else by weights of which some are negative.
pub fn signs_of(topology: &Topology) -> Option<Vec<Sign>> {
    let rows = 0..topology.edges.len();
    let titled = |is_wanted: fn(&str) -> bool| {
        let columns = topology.edge_attributes.iter();
        columns.filter(move |(name, _)| is_wanted(&plain_title(name))).map(|(_, column)| column)
    };
    let signs = |column: &Column| -> Vec<Sign> {
        let sign = |text: &str| Sign::parse_or_number(text).unwrap_or(Sign::Unknown);
        match column {
            Column::Numbers(numbers) => numbers.iter().copied().map(Sign::of_number).collect(),
            Column::Labels { labels, rows } => {
                let of_label: Vec<Sign> = labels.iter().map(sign).collect();
                rows.iter().map(|&label| of_label[label as usize]).collect()
            }
        }
    };
    let has_sign_words = |column: &&Column| {
        rows.clone().map(|row| column.text(row)).any(|text| {
            text.parse::<f64>().map_or_else(|_| Sign::parse(&text).is_some(), |x| x == -1.0)
        })
    };
    let stated = titled(titles::is_sign).chain(titled(titles::may_be_sign).filter(has_sign_words));
    let weighed = titled(titles::is_weight).map(signs);
    stated.map(signs).chain(weighed.filter(|signs| signs.contains(&Sign::Repressing))).next()
}
