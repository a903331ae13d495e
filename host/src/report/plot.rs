//! Plots of lines, points and bars.

use anyhow::{Result, ensure};
use itertools::Itertools;
use plotters::prelude::*;
use serde::Deserialize;

use super::Figure;
use super::axis::Axis;
use super::canvas::{Canvas, Chart, Key, Swatch};
use super::colours::{INK, distinct};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plot {
    title: String,
    caption: String,
    x: String,
    y: String,
    log_x: bool,
    log_y: bool,
    categories: Vec<String>,
    series: Vec<Series>,
    marks: Vec<Mark>,
}

/// A missing number leaves its point out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Series {
    name: String,
    x: Option<Vec<Option<f64>>>,
    y: Vec<Option<f64>>,
    low: Vec<Option<f64>>,
    high: Vec<Option<f64>>,
    style: Style,
    dashed: bool,
    colour: Option<usize>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Style {
    #[default]
    Line,
    Points,
    Both,
    Steps,
    Bars,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Mark {
    name: String,
    x: Option<f64>,
    y: Option<f64>,
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
    band: Option<(f64, f64)>,
}

impl Series {
    fn points(&self) -> impl Iterator<Item = Point> + Clone {
        (0..self.y.len()).filter_map(|at| {
            let x = self.x.as_ref().map_or(Some(at as f64), |x| x[at])?;
            let band = || Some(((*self.low.get(at)?)?, (*self.high.get(at)?)?));
            Some(Point { x, y: self.y[at]?, band: band() })
        })
    }

    fn swatch(&self) -> Swatch {
        match self.style {
            Style::Bars => Swatch::Block,
            Style::Points => Swatch::Dot,
            _ if self.dashed => Swatch::Dashes,
            _ => Swatch::Line,
        }
    }

    fn colour(&self, index: usize) -> RGBColor {
        distinct(self.colour.unwrap_or(index))
    }
}

impl Plot {
    pub fn figure(&self) -> Result<Figure> {
        for Series { name, x, y, .. } in &self.series {
            let xs = x.as_ref().map_or(y.len(), Vec::len);
            ensure!(xs == y.len(), "the series `{name}` has {xs} values of x and {} of y", y.len());
        }
        let (x, y) = self.axes();
        let x_labels = if self.categories.is_empty() { 8 } else { 26 };
        let canvas = Canvas {
            x: x.clone(),
            y: y.clone(),
            x_label: &self.x,
            y_label: &self.y,
            labels: [x_labels, 8],
            keys: self.keys(),
        };
        let svg = canvas.render(|chart| {
            for (index, series) in self.series.iter().enumerate() {
                let points =
                    series.points().filter(|point| x.can_show(point.x) && y.can_show(point.y));
                self.draw_series(chart, index, &points.collect_vec())?;
            }
            self.marks.iter().try_for_each(|mark| draw_mark(chart, mark))
        })?;
        Ok(Figure { title: self.title.clone(), caption: self.caption.clone(), svg })
    }

    fn bars(&self) -> impl Iterator<Item = (usize, &Series)> + Clone {
        self.series.iter().enumerate().filter(|(_, series)| series.style == Style::Bars)
    }

    /// The least distance between the places of two bars.
    fn bar_pitch(&self) -> f64 {
        let places = self.bars().flat_map(|(_, series)| series.points()).map(|point| point.x);
        let gaps = places.sorted_by(f64::total_cmp).dedup().tuple_windows().map(|(a, b)| b - a);
        gaps.reduce(f64::min).unwrap_or(1.0)
    }

    fn axes(&self) -> (Axis, Axis) {
        let points = self
            .series
            .iter()
            .flat_map(Series::points)
            .filter(|point| !self.log_y || point.y > 0.0);
        let bars = self.bars().flat_map(|(_, series)| series.points());
        let half = self.bar_pitch() / 2.0;
        let xs = (points.clone().map(|point| point.x))
            .chain(bars.clone().flat_map(|bar| [bar.x - half, bar.x + half]))
            .chain(self.marks.iter().filter_map(|mark| mark.x));
        let ys = (points
            .flat_map(|Point { y, band, .. }| band.map_or([y; 3], |(low, high)| [y, low, high])))
        .chain(bars.map(|_| 0.0))
        .chain(self.marks.iter().filter_map(|mark| mark.y));
        let x = if self.categories.is_empty() {
            Axis::around(xs, self.log_x)
        } else {
            Axis::named(&self.categories)
        };
        (x, Axis::around(ys, self.log_y))
    }

    fn keys(&self) -> Vec<Key> {
        let series =
            self.series.iter().enumerate().map(|(index, s)| (&s.name, s.colour(index), s.swatch()));
        let marks = self.marks.iter().map(|mark| (&mark.name, mark.colour(), Swatch::Dashes));
        let named = series.chain(marks).filter(|(name, ..)| !name.is_empty());
        named.map(|(name, colour, swatch)| Key { name: name.clone(), colour, swatch }).collect()
    }

    fn draw_series(&self, chart: &mut Chart<'_, '_>, index: usize, points: &[Point]) -> Result<()> {
        let series = &self.series[index];
        let colour = series.colour(index);
        let mut shift = 0.0;
        if let Some(place) = self.bars().position(|(bar, _)| bar == index) {
            let count = self.bars().count() as f64;
            let width = 0.8 * self.bar_pitch() / count;
            shift = (place as f64 + 0.5 - count / 2.0) * width;
            let corners =
                |p: &Point| [(p.x + shift - width / 2.0, 0.0), (p.x + shift + width / 2.0, p.y)];
            chart.draw_series(
                points.iter().map(|point| Rectangle::new(corners(point), colour.filled())),
            )?;
        }
        let bands = points.iter().filter_map(|point| Some((point.x + shift, point.band?)));
        if matches!(series.style, Style::Points | Style::Bars) {
            let ink = if series.style == Style::Bars { INK } else { colour };
            chart.draw_series(
                bands.map(|(x, (low, high))| PathElement::new([(x, low), (x, high)], ink)),
            )?;
        } else {
            let outline = bands
                .clone()
                .map(|(x, (low, _))| (x, low))
                .chain(bands.rev().map(|(x, (_, high))| (x, high)));
            chart.draw_series([Polygon::new(outline.collect_vec(), colour.mix(0.16))])?;
            draw_line(chart, path(points, series.style), colour, series.dashed)?;
        }
        if matches!(series.style, Style::Points | Style::Both) {
            chart.draw_series(
                points.iter().map(|point| Circle::new((point.x, point.y), 3, colour.filled())),
            )?;
        }
        Ok(())
    }
}

impl Mark {
    fn colour(&self) -> RGBColor {
        if self.x.is_some() { distinct(1) } else { INK }
    }
}

fn path(points: &[Point], style: Style) -> Vec<(f64, f64)> {
    let corners =
        points.iter().tuple_windows().filter(|_| style == Style::Steps).map(|(a, b)| (b.x, a.y));
    points.iter().map(|point| (point.x, point.y)).interleave(corners).collect()
}

fn draw_line(
    chart: &mut Chart<'_, '_>,
    path: Vec<(f64, f64)>,
    colour: RGBColor,
    is_dashed: bool,
) -> Result<()> {
    match is_dashed {
        true => chart.draw_series(DashedLineSeries::new(path, 6, 4, colour.stroke_width(2)))?,
        false => chart.draw_series(LineSeries::new(path, colour.stroke_width(2)))?,
    };
    Ok(())
}

fn draw_mark(chart: &mut Chart<'_, '_>, mark: &Mark) -> Result<()> {
    let (xs, ys) = (chart.x_range(), chart.y_range());
    let upright = mark.x.map(|x| vec![(x, ys.start), (x, ys.end)]);
    let level = mark.y.map(|y| vec![(xs.start, y), (xs.end, y)]);
    upright
        .into_iter()
        .chain(level)
        .try_for_each(|path| draw_line(chart, path, mark.colour(), true))
}
