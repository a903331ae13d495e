//! What an abstract model gets wrong, in words, and the file that starts with those words.

use cosym_core::rewriting::{Literal, Model};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Comparison, Conclusion, Finding, RefinementStep, Verdict};
use crate::summary::{DIGITS, rounded};

/// Each of these ends a comment in YAML.
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const PERCENT_DIGITS: usize = 3;
/// A model that keeps more than this share of the events is said to drop next to none.
const NEARLY_ALL: f64 = 0.9;

fn percent(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction, PERCENT_DIGITS))
}

fn wrong_figure(figure: &Comparison) -> String {
    let (name, ours, theirs) = (&figure.name, figure.abstracted.value, figure.concrete.value);
    if figure.is_outcome {
        let [ours, theirs] = [ours, theirs].map(percent);
        format!(
            "The abstract model is wrong about the outcome \"{name}\": {ours} of its runs end so, and {theirs} of the concrete ones."
        )
    } else {
        let [ours, theirs] = [ours, theirs].map(|mean| rounded(mean, DIGITS));
        format!(
            "The abstract model is wrong about the observable \"{name}\": its mean is {ours}, and the concrete one {theirs}."
        )
    }
}

fn error_of(Finding { place, comparison, .. }: &Finding) -> String {
    let [low, high] = comparison.interval.map(|end| rounded(100.0 * end, 2));
    let unit = if comparison.is_outcome { " points" } else { "%" };
    format!("{place} is off by {low} to {high}{unit}")
}

/// The model's file, with a line for each row of a table where plain YAML has one for each number.
fn compact_yaml(model: &Model) -> String {
    let line = |value: &Value| value.to_string().replace(',', ", ");
    let table = |(name, table): (&String, &Value)| match table.as_array() {
        Some(rows) if rows.iter().any(|row| row.as_array().is_some_and(|it| it.len() > 2)) => {
            format!("  {name}:\n{}", rows.iter().map(|row| format!("  - {}\n", line(row))).join(""))
        }
        _ => format!("  {name}: {}\n", line(table)),
    };
    let whole = model.to_value();
    let section = |key: &str| {
        let entries = whole.get(key).and_then(Value::as_object);
        entries.map_or(String::new(), |it| format!("{key}:\n{}", it.iter().map(table).join("")))
    };
    let rest = Model { tables: Vec::new(), validated: Vec::new(), ..model.clone() };
    [section("validated"), rest.to_yaml(), section("tables")].concat()
}

impl RefinementStep {
    /// What its model gets wrong or cannot show, as sentences.
    pub fn failings(&self) -> Vec<String> {
        let is_wrong = |comparison: &&Comparison| comparison.is_wrong;
        let mut texts = self.check.figures.iter().filter(is_wrong).map(wrong_figure).collect_vec();
        let rules = self.check.throughputs.iter().filter(is_wrong);
        let rules = rules.map(|rule| format!("{} ({})", rule.name, percent(rule.error))).join(", ");
        if !rules.is_empty() {
            texts.push(format!(
                "These throughputs are off by more than the tolerance and than chance explains: {rules}."
            ));
        }
        let lost = self.analysis.projection.lost.join(", ");
        if !lost.is_empty() {
            texts.push(format!(
                "No count determines these, so the abstract model does not have them: {lost}."
            ));
        }
        texts
    }

    /// Whether its model holds, and on what evidence, as sentences.
    pub fn conclusion(&self) -> String {
        let Conclusion { verdict, bound, weakest, .. } = &self.check.conclusion;
        let (tolerance, [runs, _]) = (self.analysis.precision.tolerance, self.check.runs);
        let runs = match self.check.points.len() {
            0 => format!("{runs} concrete runs"),
            points => format!("{runs} concrete runs at each of {points} settings"),
        };
        let (is_within, tolerance) = (*bound <= tolerance, percent(tolerance));
        let text = match (verdict, weakest.as_ref().map(error_of)) {
            (Verdict::Undetermined, None) => {
                "Verdict: undetermined. It has no observable and no stop condition to compare."
                    .to_owned()
            }
            (_, None) => {
                "Verdict: holds. What it keeps behaves exactly as in the concrete model.".to_owned()
            }
            (Verdict::Holds, _) => format!(
                "Verdict: holds within {tolerance}. On {runs}, every error is within {}, with its 95% interval.",
                percent(*bound)
            ),
            (Verdict::Fails, Some(error)) => {
                format!("Verdict: fails. On {runs}, {error}, and the tolerance is {tolerance}.")
            }
            (Verdict::Undetermined, Some(error)) => format!(
                "Verdict: undetermined. On {runs}, no error is shown to be beyond {tolerance}, {}: {error}.",
                if is_within {
                    "and the largest is within it"
                } else {
                    "but not all are shown to be within it"
                }
            ),
        };
        [text].iter().chain(&self.check.smaller_population).join(" ")
    }

    /// How its model was made, and how well the throughputs match.
    pub fn verdict(&self) -> String {
        let how = match self.training.ending {
            _ if self.analysis.is_exact() => {
                "The abstraction is exact, with no training.".to_owned()
            }
            "learned" => format!("It was learned from {} concrete runs.", self.analysis.runs),
            _ => format!("Training took {} runs.", self.training.runs),
        };
        let [mean, worst] = [self.check.mean_error, self.check.worst_error].map(percent);
        let [concrete, own] = self.check.events;
        let gain = if own > NEARLY_ALL * concrete { ", so there is no time to gain" } else { "" };
        format!(
            "{how} On {} fresh runs the throughputs are off by {mean} on average and by {worst} at worst, sampling noise included. A run has {} events, and a concrete one {}{gain}.",
            self.check.runs[1],
            rounded(own, PERCENT_DIGITS),
            rounded(concrete, PERCENT_DIGITS),
        )
    }

    /// A sentence on the parameters that its model no longer has, if there are any.
    pub fn dropped(&self) -> Option<String> {
        let parameters = self.analysis.dropped_parameters().sorted_by_key(|it| &it.name);
        let mut settings = parameters.map(|parameter| match &parameter.value {
            Literal::Text(text) => format!("{} = {text}", parameter.name),
            value => format!("{} = {}", parameter.name, json!(value)),
        });
        let settings = Some(settings.join(", ")).filter(|text| !text.is_empty())?;
        Some(format!(
            "It stands for the concrete model at {settings}. It has no such parameter: for other values, abstract again with --set or --vary."
        ))
    }

    /// The YAML file of its model, which starts with all those sentences.
    pub fn model_file(&self) -> String {
        let sentences = self.failings().into_iter().chain([self.conclusion(), self.verdict()]);
        let sentences = sentences.chain(self.dropped()).chain(self.notes.iter().cloned());
        let comments = sentences.map(|text| format!("# {}\n", text.replace(LINE_BREAKS, " ")));
        comments.chain([compact_yaml(&self.training.model)]).collect()
    }
}
