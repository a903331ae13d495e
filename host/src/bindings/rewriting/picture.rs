//! A picture of a rule: one graph, coloured by what happens to each node and edge.

use std::collections::HashMap;
use std::f64::consts::TAU;

use cosym_core::rewriting::{Pattern, PatternEdge, PatternNode, Rewrite, Rule};
use itertools::Itertools;
use maud::{Markup, html};

use crate::report::Figure;
use crate::report::colours::{INK, distinct, hex};

const WIDTH: f64 = 460.0;
const LEGEND_HEIGHT: f64 = 26.0;
/// Half the height of a node's box, and half the width of a letter in it.
const HALF_BOX: [f64; 2] = [12.0, 3.7];

type Position = [f64; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Kept,
    Created,
    Deleted,
    Forbidden,
    Required,
}

impl Role {
    fn name(self) -> &'static str {
        ["kept", "created", "deleted", "forbidden", "required"][self as usize]
    }

    fn colour(self) -> String {
        hex([INK, distinct(2), distinct(1), distinct(3), distinct(0)][self as usize])
    }

    fn dashes(self) -> Option<&'static str> {
        matches!(self, Role::Forbidden | Role::Required).then_some("5 3")
    }
}

#[derive(Default)]
struct Sketch<'a> {
    nodes: Vec<(String, Role)>,
    edges: Vec<(&'a PatternEdge, [usize; 2], Role)>,
}

type Names<'a> = HashMap<&'a str, usize>;

impl<'a> Sketch<'a> {
    fn add(
        &mut self,
        pattern: &'a Pattern,
        names: &mut Names<'a>,
        prefix: &str,
        role: impl Fn(&str) -> Role,
    ) {
        for node @ PatternNode { name, node_type } in &pattern.nodes {
            names.insert(name, self.nodes.len());
            self.nodes.push((format!("{prefix}{}:{node_type}", node.written_name()), role(name)));
        }
        for edge in &pattern.edges {
            let (ends, role) = (edge.source_and_target().map(|end| names[end]), role(&edge.name));
            let dangles =
                role == Role::Kept && ends.iter().any(|&end| self.nodes[end].1 == Role::Deleted);
            self.edges.push((edge, ends, if dangles { Role::Deleted } else { role }));
        }
    }

    fn add_rewrite(&mut self, rewrite: &'a Rewrite, mut names: Names<'a>, prefix: &str) {
        let fate = |name: &str| if rewrite.deletes(name) { Role::Deleted } else { Role::Kept };
        self.add(&rewrite.query.when, &mut names, prefix, fate);
        for condition in &rewrite.query.conditions {
            let role = if condition.wanted { Role::Required } else { Role::Forbidden };
            self.add(&condition.pattern, &mut names.clone(), "", |_| role);
        }
        self.add(&rewrite.create, &mut names, "", |_| Role::Created);
        rewrite.each.iter().for_each(|part| self.add_rewrite(part, names.clone(), "each "));
    }

    /// Around an ellipse, with a node that many edges meet at in the middle.
    fn places(&self, height: f64) -> Vec<Position> {
        let degree =
            |node: &usize| self.edges.iter().filter(|(_, ends, _)| ends.contains(node)).count();
        let count = self.nodes.len();
        let middle =
            (0..count).max_by_key(degree).filter(|hub| count == 1 || count > 3 && degree(hub) > 2);
        let around = (0..count).filter(|&node| Some(node) != middle).collect_vec();
        let place = |node: usize| match around.iter().position(|&other| other == node) {
            Some(turn) => {
                let angle = TAU * (turn as f64 / around.len() as f64 + 0.5)
                    + if around.len() > 2 { 0.5 } else { 0.0 };
                [
                    WIDTH / 2.0 + (WIDTH / 2.0 - 75.0) * angle.cos(),
                    height / 2.0 + (height / 2.0 - 22.0) * angle.sin(),
                ]
            }
            None => [WIDTH / 2.0, height / 2.0],
        };
        (0..count).map(place).collect()
    }

    fn half_width(&self, node: usize) -> f64 {
        HALF_BOX[1] * self.nodes[node].0.chars().count() as f64 + 8.0
    }

    /// Where the line from a node's centre towards `to` leaves its box.
    fn border(&self, node: usize, [x, y]: Position, to: Position) -> Position {
        let [dx, dy] = [to[0] - x, to[1] - y];
        let share = (self.half_width(node) / dx.abs()).min(HALF_BOX[0] / dy.abs());
        [x + dx * share, y + dy * share]
    }

    /// Edges between the same two nodes bend apart.
    fn edge(&self, number: usize, places: &[Position]) -> Markup {
        let (edge, ends @ [source, target], role) = self.edges[number];
        let twins = self
            .edges
            .iter()
            .positions(|(_, other, _)| *other == ends || *other == [target, source])
            .collect_vec();
        let rank = twins.iter().filter(|&&twin| twin < number).count() as f64;
        let bend =
            (rank - (twins.len() - 1) as f64 / 2.0) * if source < target { 44.0 } else { -44.0 };
        let ([a, b], length) =
            (ends.map(|end| places[end]), distance(places[source], places[target]));
        let (from, control, to) = if source == target {
            (
                [a[0] - 14.0, a[1] - HALF_BOX[0]],
                [a[0], a[1] - 50.0 - 30.0 * rank],
                [a[0] + 14.0, a[1] - HALF_BOX[0]],
            )
        } else {
            let control = [
                a[0].midpoint(b[0]) - bend * (b[1] - a[1]) / length,
                a[1].midpoint(b[1]) + bend * (b[0] - a[0]) / length,
            ];
            (self.border(source, a, control), control, self.border(target, b, control))
        };
        let [x, y] = [0, 1].map(|axis| from[axis].midpoint(to[axis]).midpoint(control[axis]));
        let angle = (to[1] - control[1]).atan2(to[0] - control[0]).to_degrees();
        html! {
            path d=(format!("M{}Q{} {}", at(from), at(control), at(to))) fill="none" stroke=(role.colour()) stroke-width="1.6" stroke-dasharray=[role.dashes()] {}
            @if edge.is_directed() {
                path d="M0 0L-10 -4L-10 4Z" fill=(role.colour()) transform=(format!("translate({}) rotate({angle:.0})", at(to))) {}
            }
            text transform=(format!("translate({})", at([x, y + 4.0]))) text-anchor="middle" fill=(role.colour()) stroke="white" stroke-width="5" paint-order="stroke" { (edge.kind) }
        }
    }

    fn node(&self, node: usize, place: Position) -> Markup {
        let ((label, role), half) = (&self.nodes[node], self.half_width(node).round());
        html! {
            g transform=(format!("translate({})", at(place))) {
                rect x=(-half) y=(-HALF_BOX[0]) width=(2.0 * half) height=(2.0 * HALF_BOX[0]) rx="6" fill="white" stroke=(role.colour()) stroke-width="1.6" stroke-dasharray=[role.dashes()] {}
                text y="4.5" text-anchor="middle" fill=(role.colour()) { (label) }
            }
        }
    }
}

fn distance(a: Position, b: Position) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn at([x, y]: Position) -> String {
    format!("{x:.1} {y:.1}")
}

/// What the graph cannot show.
fn caption(rule: &Rule) -> String {
    let parts = rule.rewrite.parts();
    let guards = parts
        .clone()
        .filter_map(|part| Some(format!("Where {}.", part.query.when.guard.as_ref()?)));
    let guarded =
        parts.clone().flat_map(|part| &part.query.conditions).filter(|c| c.pattern.guard.is_some());
    let conditions =
        guarded.map(|c| format!("{} {}.", if c.wanted { "Requires" } else { "Unless" }, c.pattern));
    let locals = parts
        .clone()
        .flat_map(|part| &part.locals)
        .map(|it| format!("Let {} be {}.", it.name, it.value));
    let uses = parts.clone().flat_map(|part| {
        let chance = part.probability.iter().map(|it| format!("Each with probability {it}."));
        chance.chain(part.times.iter().map(|it| format!("Each {it} times.")))
    });
    let set = parts
        .flat_map(|part| &part.set)
        .map(|a| format!("Sets {}.{} to {}.", a.node, a.attribute, a.value));
    guards
        .chain(conditions)
        .chain(locals)
        .chain(uses)
        .chain(set)
        .chain([format!("Delay: {}.", rule.delay)])
        .join(" ")
}

pub fn of_rule(rule: &Rule) -> Figure {
    let mut sketch = Sketch::default();
    sketch.add_rewrite(&rule.rewrite, Names::new(), "");
    let height =
        if sketch.nodes.len() <= 2 { 110.0 } else { 130.0 + 12.0 * sketch.nodes.len() as f64 };
    let places = sketch.places(height);
    let roles =
        sketch.nodes.iter().map(|node| node.1).chain(sketch.edges.iter().map(|edge| edge.2));
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {WIDTH} {}", height + LEGEND_HEIGHT)) font-family="sans-serif" font-size="13" {
            @for edge in 0..sketch.edges.len() { (sketch.edge(edge, &places)) }
            @for (node, &place) in places.iter().enumerate() { (sketch.node(node, place)) }
            @for (column, role) in roles.unique().enumerate() {
                path d=(format!("M{} {}h16", 90 * column, height + 14.0)) stroke=(role.colour()) stroke-width="2" stroke-dasharray=[role.dashes()] {}
                text x=(90 * column + 20) y=(height + 18.0) fill=(role.colour()) font-size="12" { (role.name()) }
            }
        }
    };
    Figure { title: rule.name.clone(), caption: caption(rule), svg: svg.into_string() }
}
