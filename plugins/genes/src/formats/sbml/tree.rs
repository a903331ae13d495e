//! An XML file as a tree, whose errors show their line.

use std::thread;

use anyhow::{Error, Result};
use cosym_core::Source;
use roxmltree::{Document, Node};

pub(super) struct Tree<'a> {
    source: &'a Source,
    document: Document<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    source: &'a Source,
    node: Node<'a, 'a>,
}

/// Parsing recurses, so a document that nests deeper than this gets a thread with a stack to suit it.
const ORDINARY_DEPTH: usize = 200;
const STACK_BYTES_PER_LEVEL: usize = 8 << 10;

fn depth_of(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for tag in text.split('<').skip(1) {
        let is_empty = tag.starts_with(['?', '!'])
            || tag.split('>').next().is_some_and(|tag| tag.ends_with('/'));
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!is_empty)
        };
        deepest = deepest.max(depth);
    }
    deepest
}

impl<'a> Tree<'a> {
    /// Refuses a text whose elements nest more than `deepest`.
    pub fn parse(source: &'a Source, text: &'a str, deepest: usize) -> Result<Tree<'a>> {
        let depth = depth_of(text);
        anyhow::ensure!(depth <= deepest, "{} nests more than {deepest} elements", source.name());
        let parsed = if depth <= ORDINARY_DEPTH {
            Document::parse(text)
        } else {
            let builder = thread::Builder::new().stack_size(depth * STACK_BYTES_PER_LEVEL);
            let joined = thread::scope(|scope| {
                builder.spawn_scoped(scope, || Document::parse(text)).map(|it| it.join())
            });
            joined?.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let document = parsed
            .map_err(|error| source.error_on_line(error.pos().row as usize, error.to_string()))?;
        Ok(Tree { source, document })
    }

    pub fn root(&self) -> Element<'_> {
        Element { source: self.source, node: self.document.root_element() }
    }
}

impl<'a> Element<'a> {
    pub fn name(&self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn text(&self) -> &'a str {
        self.node.text().unwrap_or_default().trim()
    }

    /// The text after it, up to the next tag.
    pub fn tail(&self) -> &'a str {
        self.node.tail().unwrap_or_default().trim()
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.node.attributes().map(|attribute| (attribute.name(), attribute.value()))
    }

    fn descendants(self) -> impl Iterator<Item = Element<'a>> {
        self.node.descendants().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    /// The elements of this name, at any depth within it.
    pub fn all(self, name: &str) -> impl Iterator<Item = Element<'a>> {
        self.descendants().filter(move |element| element.name() == name)
    }

    pub fn attribute(&self, name: &str) -> Result<&'a str> {
        self.optional(name).ok_or_else(|| self.error(format!("this needs the attribute `{name}`")))
    }

    /// An attribute in any namespace, if it has one of this name.
    pub fn optional(&self, name: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.node.range(), message)
    }
}
