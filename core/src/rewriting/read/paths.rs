//! The syntax of patterns.

use crate::expression::{ExpressionError, Parser, is_in_name};
use crate::rewriting::Direction;
use crate::source::Span;

type Parsed<T> = Result<T, ExpressionError>;

/// `(name:label)` or `[name:label]`, of which either part may be empty.
pub struct Element<'a> {
    pub name: &'a str,
    pub label: &'a str,
    pub span: Span,
}

/// An edge, and the places in [`Paths::nodes`] of the nodes to its left and right.
pub struct Link<'a> {
    pub element: Element<'a>,
    pub direction: Direction,
    pub ends: [usize; 2],
}

/// A pattern as it is written.
#[derive(Default)]
pub struct Paths<'a> {
    /// Every mention of a node.
    pub nodes: Vec<Element<'a>>,
    pub links: Vec<Link<'a>>,
    /// Where the text after `where` starts.
    pub guard: Option<usize>,
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_in_name)
}

/// Whether `text` is meant as a pattern rather than as an expression, which has no colon.
pub fn is_pattern(text: &str) -> bool {
    text.split('"').next().is_some_and(|code| code.contains(':') || code.contains("-["))
}

pub fn parse(text: &str) -> Parsed<Paths<'_>> {
    let mut parser = Parser::new(text);
    let mut paths = Paths::default();
    while !parser.eat_where() {
        if !paths.nodes.is_empty() && !parser.eat(",") {
            if parser.rest().is_empty() {
                return Ok(paths);
            }
            return Err(parser.error("expected an edge such as `-[:kind]->`, a comma or `where`"));
        }
        parser.path(&mut paths)?;
    }
    Ok(Paths { guard: Some(parser.at), ..paths })
}

impl<'a> Parser<'a> {
    fn eat_where(&mut self) -> bool {
        let word = self.word();
        word.eq_ignore_ascii_case("where") && self.eat(word)
    }

    fn name(&mut self) -> &'a str {
        let word = self.word();
        if is_name(word) && self.eat(word) { word } else { "" }
    }

    fn element(&mut self, [open, close]: [&str; 2], example: &str) -> Parsed<Element<'a>> {
        if !self.eat(open) {
            return Err(self.error(format!("expected {example}")));
        }
        let (start, name) = (self.at - 1, self.name());
        let label = if self.eat(":") { self.name() } else { "" };
        if self.rest().starts_with('{') {
            return Err(self.error("attributes are tested after `where`, and given in `set`"));
        }
        if !self.eat(close) {
            return Err(self.error(format!("expected `{close}`")));
        }
        Ok(Element { name, label, span: start..self.at })
    }

    fn path(&mut self, paths: &mut Paths<'a>) -> Parsed<()> {
        loop {
            paths.nodes.push(self.element(["(", ")"], "a node, such as `(name:Type)`")?);
            let points_left = self.eat("<-");
            if !points_left && !self.eat("-") {
                return Ok(());
            }
            let element = self.element(["[", "]"], "the edge's kind, as in `-[:kind]->`")?;
            let direction = match points_left {
                false if self.eat("->") => Direction::Right,
                false if self.eat("-") => Direction::Undirected,
                true if !self.rest().starts_with("->") && self.eat("-") => Direction::Left,
                _ => return Err(self.error("an edge is `-[:kind]->`, `<-[:kind]-` or `-[:kind]-`")),
            };
            let ends = [paths.nodes.len() - 1, paths.nodes.len()];
            paths.links.push(Link { element, direction, ends });
        }
    }
}
