//! The frame that plots and heat maps share: a legend above labelled axes.

use anyhow::Result;
use plotters::coord::cartesian::Cartesian2d;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::FIGURE_WIDTH;
use super::axis::{Axis, CHARACTER_WIDTH};
use super::colours::{GREY, GRID, INK};

/// Plotters draws a font at about four fifths of the size that it is given.
const FONT_SIZE: u32 = 16;
const LEGEND_ROW: u32 = 18;
const PLOT_HEIGHT: u32 = 250;

pub type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

/// One entry of a legend.
pub struct Key {
    pub name: String,
    pub colour: RGBColor,
    pub swatch: Swatch,
}

/// What a legend shows beside a name.
#[derive(Clone, Copy)]
pub enum Swatch {
    Block,
    Line,
    Dashes,
    Dot,
}

impl Swatch {
    /// The rectangles that it is made of: where each starts and ends, and half its height.
    fn pieces(self) -> &'static [(i32, i32, i32)] {
        match self {
            Swatch::Block => &[(0, 18, 4)],
            Swatch::Line => &[(0, 18, 1)],
            Swatch::Dashes => &[(0, 7, 1), (11, 18, 1)],
            Swatch::Dot => &[(6, 12, 3)],
        }
    }
}

pub struct Canvas<'a> {
    pub x: Axis,
    pub y: Axis,
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// The most labels on each axis.
    pub labels: [usize; 2],
    pub keys: Vec<Key>,
}

/// Where each of a legend's entries starts when they are set in rows, and the height of them all.
pub fn flow<'a>(names: impl Iterator<Item = &'a str>) -> (Vec<(i32, i32)>, u32) {
    let (mut x, mut y) = (4, LEGEND_ROW / 2);
    let place = |name: &str| {
        let width = 36 + name.chars().count() as u32 * CHARACTER_WIDTH;
        if x > 4 && x + width > FIGURE_WIDTH {
            (x, y) = (4, y + LEGEND_ROW);
        }
        x += width;
        ((x - width) as i32, y as i32)
    };
    let places: Vec<_> = names.map(place).collect();
    let height = if places.is_empty() { 0 } else { y + LEGEND_ROW / 2 };
    (places, height)
}

impl Canvas<'_> {
    /// The SVG of the frame with whatever `draw` puts in it.
    pub fn render(self, draw: impl FnOnce(&mut Chart<'_, '_>) -> Result<()>) -> Result<String> {
        let font = ("sans-serif", FONT_SIZE).into_font().color(&INK);
        let (places, legend_height) = flow(self.keys.iter().map(|key| key.name.as_str()));
        let [x_labels, y_labels] = self.labels;
        let left = 32 + self.y.label_width(y_labels);
        let x_label_width = self.x.label_width(x_labels);
        let is_crowded = (x_label_width + 6) * self.x.key_points(x_labels).len() as u32
            > FIGURE_WIDTH - left - 14;
        let bottom = if is_crowded { 32 + x_label_width } else { 44 };

        let mut svg = String::new();
        let size = (FIGURE_WIDTH, legend_height + PLOT_HEIGHT + bottom);
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE)?;
        for (key, (x, y)) in self.keys.iter().zip(places) {
            for (from, to, half) in key.swatch.pieces() {
                root.draw(&Rectangle::new(
                    [(x + from, y - half), (x + to, y + half)],
                    key.colour.filled(),
                ))?;
            }
            root.draw_text(&key.name, &font, (x + 23, y - 6))?;
        }
        let mut chart =
            (ChartBuilder::on(&root).margin_top(legend_height + 8).margin_left(3).margin_right(14))
                .x_label_area_size(bottom)
                .y_label_area_size(left)
                .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        // Plotters would centre upright labels on the axis, so those are drawn here.
        let level_label = |x: &f64| if is_crowded { String::new() } else { self.x.format_ext(x) };
        let upright =
            font.transform(FontTransform::Rotate270).pos(Pos::new(HPos::Right, VPos::Center));
        for x in self.x.key_points(x_labels).into_iter().filter(|_| is_crowded) {
            let (across, down) = chart.backend_coord(&(x, self.y.range().start));
            root.draw_text(&self.x.format_ext(&x), &upright, (across, down + 8))?;
        }
        (chart.configure_mesh().x_labels(x_labels).y_labels(y_labels).max_light_lines(0))
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font.clone())
            .x_label_formatter(&level_label)
            .axis_desc_style(font)
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        draw(&mut chart)?;
        root.present()?;
        drop((chart, root));
        Ok(svg)
    }
}
