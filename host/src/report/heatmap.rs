//! Heat maps.

use anyhow::{Result, ensure};
use plotters::prelude::*;
use serde::Deserialize;

use super::axis::Axis;
use super::canvas::{Canvas, Key, Swatch};
use super::colours::Scale;
use super::{Figure, rounded};

/// Larger maps show an even sample of their rows and columns, to keep the page small.
const MOST_CELLS_A_SIDE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Heatmap {
    title: String,
    caption: String,
    x: String,
    y: String,
    rows: Vec<String>,
    columns: Vec<String>,
    values: Vec<Vec<Option<f64>>>,
}

/// Which of `count` rows or columns are shown, and their labels.
fn sample(count: usize, names: &[String]) -> (Vec<usize>, Vec<String>) {
    let label = |at: usize| names.get(at).cloned().unwrap_or_else(|| at.to_string());
    (0..count).step_by(count.div_ceil(MOST_CELLS_A_SIDE)).map(|at| (at, label(at))).unzip()
}

impl Heatmap {
    pub fn figure(&self) -> Result<Figure> {
        let width = self.values.first().map_or(0, Vec::len);
        ensure!(
            width > 0 && self.values.iter().all(|row| row.len() == width),
            "a heat map needs rows of one length"
        );
        let (columns, column_names) = sample(width, &self.columns);
        let (mut rows, mut row_names) = sample(self.values.len(), &self.rows);
        // The first row goes on top, as in a table.
        rows.reverse();
        row_names.reverse();

        let scale = Scale::of(self.values.iter().flatten().flatten().copied());
        let key = |value| Key {
            name: rounded(value, 2),
            colour: scale.colour(value),
            swatch: Swatch::Block,
        };
        let (x, y, keys) = (
            Axis::named(&column_names),
            Axis::named(&row_names),
            scale.samples(5).map(key).collect(),
        );
        let svg = Canvas { x, y, x_label: &self.x, y_label: &self.y, labels: [22, 16], keys }
            .render(|chart| {
                let places = itertools::iproduct!(rows.iter().zip(0..), columns.iter().zip(0..));
                chart.draw_series(places.filter_map(|((&row, y), (&column, x))| {
                    let corners =
                        [-0.5, 0.5].map(|half| (f64::from(x) + half, f64::from(y) + half));
                    Some(Rectangle::new(corners, scale.colour(self.values[row][column]?).filled()))
                }))?;
                Ok(())
            })?;
        let mut caption = self.caption.clone();
        if rows.len() < self.values.len() || columns.len() < width {
            caption += &format!(
                " Shown: {} of {} rows, {} of {width} columns.",
                rows.len(),
                self.values.len(),
                columns.len()
            );
        }
        Ok(Figure { title: self.title.clone(), caption, svg })
    }
}
