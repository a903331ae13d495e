//! An XML file as a tree, whose errors show their line.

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

/// Deeper nesting than this is refused before parsing, which recurses.
const DEEPEST: isize = 1200;

impl<'a> Tree<'a> {
    pub fn parse(source: &'a Source, text: &'a str) -> Result<Tree<'a>> {
        let mut depth = 0;
        for tag in text.split('<').skip(1) {
            let is_empty = tag.starts_with(['?', '!'])
                || tag.split('>').next().is_some_and(|tag| tag.ends_with('/'));
            depth += if tag.starts_with('/') { -1 } else { isize::from(!is_empty) };
            anyhow::ensure!(
                depth <= DEEPEST,
                "{} nests more than {DEEPEST} elements",
                source.name()
            );
        }
        let document = Document::parse(text)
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
        self.node
            .attribute(name)
            .ok_or_else(|| self.error(format!("this needs the attribute `{name}`")))
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.node.range(), message)
    }
}
