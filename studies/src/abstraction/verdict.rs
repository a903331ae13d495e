//! What an abstract model gets wrong, in words, and the file that starts with those words.

use cosym_core::rewriting::Literal;
use itertools::Itertools;
use serde_json::json;

use super::{Comparison, RefinementStep};
use crate::summary::{DIGITS, rounded};

/// Each of these ends a comment in YAML.
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const PERCENT_DIGITS: usize = 3;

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

    /// How well its model matches.
    pub fn verdict(&self) -> String {
        let how = if self.analysis.projection.is_exact() {
            "The abstraction is exact, with no training.".to_owned()
        } else {
            format!("Training took {} runs.", self.training.runs)
        };
        let [mean, worst] = [self.check.mean_error, self.check.worst_error].map(percent);
        format!(
            "{how} On {} fresh runs the throughputs are off by {mean} on average and by {worst} at worst, sampling noise included.",
            self.check.runs[1]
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
            "It stands for the concrete model at {settings}. It has no such parameter: for another value, abstract again with --set."
        ))
    }

    /// The YAML file of its model, which starts with all those sentences.
    pub fn model_file(&self) -> String {
        let sentences = self.failings().into_iter().chain([self.verdict()]).chain(self.dropped());
        let comments = sentences.map(|text| format!("# {}\n", text.replace(LINE_BREAKS, " ")));
        comments.chain([self.training.model.to_yaml()]).collect()
    }
}
