//! Patterns of nodes and edges, and how they are written.

use std::fmt::{self, Write};

use crate::expression::{Expr, Operator};

/// Starts the names that are made up for nodes and edges that have none. No written name has it.
pub(super) const UNNAMED: char = '#';

/// Paths and a guard. Its edges may also end at nodes that an enclosing pattern binds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The nodes that it binds itself, in order of first mention.
    pub nodes: Vec<PatternNode>,
    /// The edges that it binds.
    pub edges: Vec<PatternEdge>,
    /// What follows `where`.
    pub guard: Option<Expr>,
}

/// A node of a pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternNode {
    /// Its name, which is made up if none is written.
    pub name: String,
    /// Its type.
    pub node_type: String,
}

/// An edge of a pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternEdge {
    /// Its name, which is made up if none is written.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// The names of its nodes, as written from left to right.
    pub ends: [String; 2],
    /// Where its arrow points.
    pub direction: Direction,
}

/// Where an edge's arrow points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `-[:kind]->`.
    Right,
    /// `<-[:kind]-`.
    Left,
    /// `-[:kind]-`.
    Undirected,
}

fn written(name: &str) -> &str {
    if name.starts_with(UNNAMED) { "" } else { name }
}

impl PatternNode {
    /// A node called `name`.
    pub fn new(name: &str, node_type: &str) -> PatternNode {
        PatternNode { name: name.to_owned(), node_type: node_type.to_owned() }
    }

    /// The name as the author wrote it, which may be empty.
    pub fn written_name(&self) -> &str {
        written(&self.name)
    }
}

impl PatternEdge {
    /// The name as the author wrote it, which may be empty.
    pub fn written_name(&self) -> &str {
        written(&self.name)
    }

    /// Whether it has an arrow.
    pub fn is_directed(&self) -> bool {
        self.direction != Direction::Undirected
    }

    /// The names of its source and its target.
    pub fn source_and_target(&self) -> [&str; 2] {
        let [left, right] = &self.ends;
        if self.direction == Direction::Left { [right, left] } else { [left, right] }
    }

    /// Whether it ends at `node`.
    pub fn touches(&self, node: &str) -> bool {
        self.ends.iter().any(|end| end == node)
    }

    /// The end that is not `node`, or `node` for a loop.
    pub fn other_end(&self, node: &str) -> &str {
        &self.ends[usize::from(self.ends[0] == node)]
    }

    /// Whether both are of one kind, and join the same nodes in the same direction.
    pub fn is_parallel_to(&self, other: &PatternEdge) -> bool {
        let ([a, b], ends) = (self.source_and_target(), other.source_and_target());
        self.kind == other.kind
            && self.is_directed() == other.is_directed()
            && (ends == [a, b] || !self.is_directed() && ends == [b, a])
    }
}

impl Pattern {
    /// Whether it has neither nodes nor edges.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.edges.is_empty()
    }

    /// Its own node called `name`.
    pub fn node(&self, name: &str) -> Option<&PatternNode> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// The terms of its guard, which must all hold.
    pub fn terms(&self) -> Vec<&Expr> {
        self.guard.iter().flat_map(|guard| guard.operands(Operator::And)).collect()
    }
}

/// Writes paths so that the nodes are first mentioned in their order.
struct Paths<'a> {
    text: String,
    unmentioned: &'a [PatternNode],
    last: Option<&'a str>,
}

impl<'a> Paths<'a> {
    fn mention(&mut self, name: &'a str) -> fmt::Result {
        self.last = Some(name);
        match self.unmentioned {
            [node, rest @ ..] if node.name == name => {
                self.unmentioned = rest;
                write!(self.text, "({}:{})", node.written_name(), node.node_type)
            }
            _ => write!(self.text, "({name})"),
        }
    }

    fn start_path(&mut self, name: &'a str) -> fmt::Result {
        self.text.push_str(if self.last.is_some() { ", " } else { "" });
        self.mention(name)
    }

    fn keeps_the_order(&self, edge: &PatternEdge) -> bool {
        let mut rest = self.unmentioned;
        edge.ends.iter().all(|end| match rest.iter().position(|node| node.name == *end) {
            Some(0) => rest.split_off_first().is_some(),
            place => place.is_none(),
        })
    }

    fn edge(&mut self, edge: &'a PatternEdge) -> fmt::Result {
        while !self.keeps_the_order(edge) {
            self.start_path(&self.unmentioned[0].name)?;
        }
        if self.last != Some(&edge.ends[0]) {
            self.start_path(&edge.ends[0])?;
        }
        let (before, after) = match edge.direction {
            Direction::Right => ("-", "->"),
            Direction::Left => ("<-", "-"),
            Direction::Undirected => ("-", "-"),
        };
        write!(self.text, "{before}[{}:{}]{after}", edge.written_name(), edge.kind)?;
        self.mention(&edge.ends[1])
    }
}

/// Text that parses back to the same pattern.
impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut paths = Paths { text: String::new(), unmentioned: &self.nodes, last: None };
        self.edges.iter().try_for_each(|edge| paths.edge(edge))?;
        while let Some(node) = paths.unmentioned.first() {
            paths.start_path(&node.name)?;
        }
        match &self.guard {
            Some(guard) if self.is_empty() => write!(out, "where {guard}"),
            Some(guard) => write!(out, "{} where {guard}", paths.text),
            None => out.write_str(&paths.text),
        }
    }
}
