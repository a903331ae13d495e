//! One type for linear, logarithmic and named axes, so that a plot's code need not branch on them.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::rounded;

/// The width of a character of a label, about, in the units of the figure.
pub const CHARACTER_WIDTH: u32 = 7;

#[derive(Clone)]
pub struct Axis {
    /// On a logarithmic axis, these are logarithms.
    span: Range<f64>,
    is_log: bool,
    /// The labels of 0, 1, 2 and so on, if it has names rather than numbers.
    names: Vec<String>,
    is_whole: bool,
}

impl Axis {
    /// An axis that holds `values`, with a little room at each end.
    pub fn around(values: impl Iterator<Item = f64> + Clone, is_log: bool) -> Axis {
        let is_whole = values.clone().all(|value| value.fract() == 0.0);
        let placed = values
            .map(|value| if is_log { value.log10() } else { value })
            .filter(|x| x.is_finite());
        let (low, high) = placed
            .map(|x| (x, x))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let is_flat = high - low <= 1e-9 * high.abs();
        let room = if is_flat { (high.abs() * 0.1).max(0.5) } else { (high - low) * 0.04 };
        let start = if low == 0.0 && !is_log && !is_flat { -room / 2.0 } else { low - room };
        Axis { span: start..high + room, is_log, names: Vec::new(), is_whole }
    }

    pub fn named(names: &[String]) -> Axis {
        const LONGEST: usize = 16;
        let short = |name: &String| match name.char_indices().nth(LONGEST) {
            Some(_) => name.chars().take(LONGEST - 1).chain(['…']).collect(),
            None => name.clone(),
        };
        Axis {
            span: -0.5..names.len() as f64 - 0.5,
            is_log: false,
            names: names.iter().map(short).collect(),
            is_whole: true,
        }
    }

    /// Whether `value` has a place on it.
    pub fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (!self.is_log || value > 0.0)
    }

    /// The width of its widest label, when it has at most `labels`.
    pub fn label_width(&self, labels: usize) -> u32 {
        let lengths = self
            .key_points(labels)
            .into_iter()
            .map(|value| self.format_ext(&value).chars().count());
        lengths.max().unwrap_or(0) as u32 * CHARACTER_WIDTH
    }

    fn log_points(&self, most: usize) -> Vec<f64> {
        let decades = self.span.start.floor() as i32..=self.span.end.ceil() as i32;
        let within = |multiples: &[f64]| -> Vec<f64> {
            let points = decades
                .clone()
                .flat_map(|decade| multiples.iter().map(move |m| m * 10_f64.powi(decade)));
            points.filter(|point| self.span.contains(&point.log10())).collect()
        };
        let finest = [&[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0][..], &[1.0, 2.0, 5.0]].map(within);
        let points = finest
            .into_iter()
            .find(|points| points.len() <= most)
            .unwrap_or_else(|| within(&[1.0]));
        points.iter().copied().step_by(points.len().div_ceil(most).max(1)).collect()
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let placed = if self.is_log { value.max(f64::MIN_POSITIVE).log10() } else { *value };
        let share =
            ((placed - self.span.start) / (self.span.end - self.span.start)).clamp(0.0, 1.0);
        from + (f64::from(to - from) * share).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        if most == 0 {
            return Vec::new();
        }
        if !self.names.is_empty() {
            let places = (0..self.names.len()).step_by(self.names.len().div_ceil(most));
            return places.map(|place| place as f64).collect();
        }
        let mut points = if self.is_log { self.log_points(most) } else { Vec::new() };
        let is_possible = |point: &f64| !self.is_whole || (point - point.round()).abs() < 1e-9;
        points.retain(is_possible);
        if points.len() < 2 {
            points = RangedCoordf64::from(self.range()).key_points(most);
            points.retain(is_possible);
        }
        points
    }

    fn range(&self) -> Range<f64> {
        let value = |placed: f64| if self.is_log { 10_f64.powf(placed) } else { placed };
        value(self.span.start)..value(self.span.end)
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let is_zero = !self.is_log && value.abs() < 1e-9 * (self.span.end - self.span.start);
        let name = self.names.get(value.round() as usize).cloned();
        name.unwrap_or_else(|| rounded(if is_zero { 0.0 } else { *value }, 7))
    }
}
