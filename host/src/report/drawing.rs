//! Drawings of graphs.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use anyhow::{Context, Result};
use cosym_core::Document;
use cosym_graphs::layout::{self, Position};
use itertools::Itertools;
use maud::{Markup, html};
use plotters::style::RGBColor;
use serde::Deserialize;

use super::canvas::flow;
use super::colours::{GREY, INK, Scale, distinct, hex};
use super::{Block, FIGURE_WIDTH, Figure, rounded};

/// Larger graphs are a blot, and make the page heavy.
const MOST_NODES: usize = 12_000;
const MOST_NODES_ON_SPRINGS: usize = 2000;
const MOST_LABELLED: usize = 30;
const HEIGHT: f64 = 360.0;
const MARGIN: f64 = 18.0;

/// How a script wants a model drawn.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Styling {
    title: String,
    caption: String,
    groups: Vec<Group>,
    values: BTreeMap<String, Option<f64>>,
    values_name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    name: String,
    nodes: Vec<String>,
}

/// A graph laid out on the page.
pub struct Drawing {
    places: Vec<Position>,
    radius: f64,
    /// A name, its colour, and whether it is that of a ring.
    legend: Vec<(String, RGBColor, bool)>,
}

/// Scales positions to fill the drawing, with y upwards. A map keeps its proportions.
fn fill_page(positions: &[Position], keeps_shape: bool) -> Vec<Position> {
    let room = [f64::from(FIGURE_WIDTH), HEIGHT];
    let extents = [0, 1]
        .map(|axis| positions.iter().map(|p| p[axis]).minmax().into_option().unwrap_or_default());
    let fitting = [0, 1]
        .map(|axis| (room[axis] - 2.0 * MARGIN) / (extents[axis].1 - extents[axis].0).max(1e-12));
    let scales = if keeps_shape { [fitting[0].min(fitting[1]); 2] } else { fitting };
    let from_middle = |p: &Position, axis: usize| {
        (p[axis] - extents[axis].0.midpoint(extents[axis].1)) * scales[axis]
    };
    positions
        .iter()
        .map(|p| [room[0] / 2.0 + from_middle(p, 0), room[1] / 2.0 - from_middle(p, 1)])
        .collect()
}

impl Drawing {
    pub fn of_model(model: &Document, styling: Styling) -> Result<Block> {
        let topology = model.topology();
        let count = topology.nodes;
        let places = match (model, layout::stored(&topology)) {
            (Document::System(system), _) if count <= MOST_NODES => {
                fill_page(&layout::layered(system), false)
            }
            (_, Some(positions)) if count <= MOST_NODES => fill_page(&positions, true),
            _ if count <= MOST_NODES_ON_SPRINGS => {
                fill_page(&layout::springs(&cosym_graphs::simple_graph(model)), true)
            }
            _ => {
                return Ok(Block::Text(format!(
                    "{}: with {count} nodes it is too large to draw.",
                    styling.title
                )));
            }
        };
        let radius = (40.0 / (count as f64).sqrt()).clamp(1.0, 5.0);
        let mut drawing = Drawing { places, radius, legend: Vec::new() };
        let names: Vec<_> = (0..count as u32).map(|node| topology.name(node)).collect();
        let numbers: HashMap<&str, usize> = names.iter().map(|name| &**name).zip(0..).collect();
        let number = |name: &String| {
            numbers
                .get(name.as_str())
                .copied()
                .with_context(|| format!("there is no node `{name}` to draw"))
        };

        let mut colours = vec![if styling.values.is_empty() { distinct(0) } else { GREY }; count];
        let scale = Scale::of(styling.values.values().flatten().copied());
        for (name, value) in &styling.values {
            colours[number(name)?] = value.map_or(GREY, |value| scale.colour(value));
        }
        if !styling.values.is_empty() {
            let key = |value| (rounded(value, 3), scale.colour(value), false);
            drawing.legend.extend(scale.samples(3).map(key));
            if !styling.values_name.is_empty() {
                drawing.legend[2].0 += &format!("\u{2003}{}", styling.values_name);
            }
        }
        let mut rings = Vec::new();
        for (index, group) in styling.groups.iter().enumerate() {
            drawing.legend.push((group.name.clone(), distinct(index + 1), true));
            for name in &group.nodes {
                rings.push(drawing.ring(number(name)?, index));
            }
        }
        let svg = drawing.page(html! {
            (drawing.edges(&topology.edges))
            @for (node, name) in names.iter().enumerate() { (drawing.node(node, name, colours[node])) }
            @for ring in rings { (ring) }
        });
        Ok(Block::Figure(Figure { title: styling.title, caption: styling.caption, svg }))
    }

    fn edges(&self, edges: &[[u32; 2]]) -> Markup {
        // Few edges, as on a map, can be bold without becoming a blot.
        let width =
            self.radius * (self.places.len() as f64 / edges.len() as f64 / 2.0).clamp(0.2, 0.45);
        let mut path = String::new();
        for [from, to] in edges.iter().map(|edge| edge.map(|node| self.places[node as usize])) {
            write!(path, "M{:.1} {:.1}L{:.1} {:.1}", from[0], from[1], to[0], to[1]).ok();
        }
        html! { path d=(path) fill="none" stroke=(hex(GREY)) stroke-opacity="0.7" stroke-width=(format!("{width:.2}")) {} }
    }

    fn node(&self, node: usize, name: &str, colour: RGBColor) -> Markup {
        let [x, y] = self.places[node];
        html! {
            circle cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r=(format!("{:.1}", self.radius)) fill=(hex(colour)) { title { (name) } }
            @if self.places.len() <= MOST_LABELLED {
                text x=(format!("{x:.1}")) y=(format!("{:.1}", y - 8.0)) text-anchor="middle" { (name) }
            }
        }
    }

    /// Each group's rings have their own size, so that a node can be seen to be in several.
    fn ring(&self, node: usize, group: usize) -> Markup {
        let ([x, y], radius) = (self.places[node], self.radius + 2.5 + 3.0 * group as f64);
        html! {
            circle cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r=(format!("{radius:.1}")) fill="none" stroke=(hex(distinct(group + 1))) stroke-width="2" {}
        }
    }

    fn page(&self, graph: Markup) -> String {
        let (places, top) = flow(self.legend.iter().map(|(name, ..)| name.as_str()));
        let view = format!("0 0 {FIGURE_WIDTH} {}", HEIGHT + f64::from(top));
        let page = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox=(view) font-family="sans-serif" font-size="13" fill=(hex(INK)) {
                @for ((name, colour, is_ring), (x, y)) in self.legend.iter().zip(places) {
                    circle cx=(x + 9) cy=(y) r="5" fill=(hex(*colour)) fill-opacity=[is_ring.then_some(0)] stroke=(hex(*colour)) stroke-width="2" {}
                    text x=(x + 19) y=(y + 4) { (name) }
                }
                g transform=(format!("translate(0 {top})")) { (graph) }
            }
        };
        page.into_string()
    }
}
