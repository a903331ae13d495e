//! Reads GraphML. Nested graphs are flattened, and an undirected edge keeps the direction in which
//! it is written.

use std::borrow::Cow;

use anyhow::{Error, Result, ensure};
use cosym_core::{Names, Source, Topology, progress};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::keys::{Attributes, Domain, Key};

struct Parser<'a> {
    source: &'a Source,
    reader: Reader<&'a [u8]>,
    /// Where the latest tag starts.
    offset: usize,
    key_ids: Names,
    /// The keys that have each id. Cytoscape gives one id to a key for nodes and to one for edges.
    keys_of_id: Vec<Vec<usize>>,
    keys: Vec<Key>,
    /// Ids are numbered by first mention, as an edge may come before its nodes.
    ids: Names,
    first_mentions: Vec<usize>,
    node_of_id: Vec<Option<u32>>,
    nodes: Vec<u32>,
    edges: Vec<[u32; 2]>,
    attributes: [Attributes; 2],
    /// For each open element, the node or edge that it is.
    open: Vec<Option<(Domain, usize)>>,
    graphs: usize,
    is_undirected_by_default: bool,
    undirected_edges: usize,
}

pub(super) fn read(source: &Source) -> Result<Topology> {
    let text = source.text();
    let mut parser = Parser {
        source,
        reader: Reader::from_str(&text),
        offset: 0,
        key_ids: Names::default(),
        keys_of_id: Vec::new(),
        keys: Vec::new(),
        ids: Names::default(),
        first_mentions: Vec::new(),
        node_of_id: Vec::new(),
        nodes: Vec::new(),
        edges: Vec::new(),
        attributes: Default::default(),
        open: Vec::new(),
        graphs: 0,
        is_undirected_by_default: false,
        undirected_edges: 0,
    };
    parser.reader.config_mut().expand_empty_elements = true;
    loop {
        parser.offset = parser.reader.buffer_position() as usize;
        match parser.next()? {
            Event::Start(tag) => parser.element(&tag)?,
            Event::End(_) => drop(parser.open.pop()),
            Event::Eof if parser.open.is_empty() => return parser.finish(),
            Event::Eof => return Err(parser.error("the file ends inside an element")),
            _ => {}
        }
    }
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl ToString) -> Error {
        self.source.error(self.offset..self.reader.buffer_position() as usize, message.to_string())
    }

    fn next(&mut self) -> Result<Event<'a>> {
        self.reader.read_event().map_err(|error| self.error(error))
    }

    fn optional<'t>(&self, tag: &'t BytesStart, name: &str) -> Result<Option<Cow<'t, str>>> {
        let attribute = tag.try_get_attribute(name).map_err(|error| self.error(error))?;
        let value = attribute.map(|found| found.decode_and_unescape_value(self.reader.decoder()));
        value.transpose().map_err(|error| self.error(error))
    }

    fn required<'t>(&self, tag: &'t BytesStart, name: &str) -> Result<Cow<'t, str>> {
        self.optional(tag, name)?.ok_or_else(|| self.error(format!("this element has no `{name}`")))
    }

    fn element(&mut self, tag: &BytesStart) -> Result<()> {
        let owner = match tag.local_name().as_ref() {
            b"data" => return self.data(tag),
            b"default" => return self.default(),
            b"key" => self.key(tag).map(|()| None)?,
            b"node" => Some((Domain::Node, self.node(tag)?)),
            b"edge" => {
                let ends = [self.mention(tag, "source")?, self.mention(tag, "target")?];
                let is_directed = self.stated_direction(tag)?;
                let is_undirected = is_directed.map_or(self.is_undirected_by_default, |it| !it);
                self.undirected_edges += usize::from(is_undirected);
                self.edges.push(ends);
                Some((Domain::Edge, self.edges.len() - 1))
            }
            b"graph" if self.open.iter().all(Option::is_none) => {
                self.graphs += 1;
                if self.graphs > 1 {
                    return Err(self.error("a second graph: give each a file of its own"));
                }
                self.is_undirected_by_default =
                    self.optional(tag, "edgedefault")?.is_some_and(|it| it == "undirected");
                None
            }
            b"hyperedge" => return Err(self.error("a hyperedge is not read: use plain edges")),
            b"locator" => return Err(self.error("a graph in another file is not read")),
            _ => None,
        };
        self.open.push(owner);
        Ok(())
    }

    /// Whether an edge says of itself that it is directed. Few do, and parsing its tag again is slow.
    fn stated_direction(&self, tag: &BytesStart) -> Result<Option<bool>> {
        const NAME: &str = "directed";
        if !tag.attributes_raw().windows(NAME.len()).any(|word| word == NAME.as_bytes()) {
            return Ok(None);
        }
        Ok(self.optional(tag, NAME)?.and_then(|text| boolean(&text)))
    }

    fn mention(&mut self, tag: &BytesStart, name: &str) -> Result<u32> {
        let id = self.required(tag, name)?;
        let number = self.ids.intern(&id);
        if number as usize == self.node_of_id.len() {
            self.node_of_id.push(None);
            self.first_mentions.push(self.offset);
        }
        Ok(number)
    }

    fn node(&mut self, tag: &BytesStart) -> Result<usize> {
        let id = self.mention(tag, "id")?;
        if self.node_of_id[id as usize].replace(self.nodes.len() as u32).is_some() {
            return Err(self.error(format!("there is already a node `{}`", &self.ids[id])));
        }
        self.nodes.push(id);
        Ok(self.nodes.len() - 1)
    }

    fn key(&mut self, tag: &BytesStart) -> Result<()> {
        let id = self.required(tag, "id")?;
        let scope: String = self.optional(tag, "for")?.unwrap_or("all".into()).into();
        let number = self.key_ids.intern(&id) as usize;
        self.keys_of_id.resize(self.key_ids.len(), Vec::new());
        if self.keys_of_id[number].iter().any(|&key| self.keys[key].scope == scope) {
            return Err(self.error(format!("there is already a key `{id}`")));
        }
        self.keys_of_id[number].push(self.keys.len());
        let kind = self.optional(tag, "attr.type")?.unwrap_or_default();
        let is_markup = self.optional(tag, "yfiles.type")?.is_some();
        self.keys.push(Key {
            name: self.optional(tag, "attr.name")?.or((!is_markup).then_some(id)).map(Into::into),
            scope,
            is_boolean: kind == "boolean",
            is_number: matches!(&*kind, "int" | "integer" | "long" | "float" | "double"),
            default: None,
        });
        Ok(())
    }

    fn default(&mut self) -> Result<()> {
        if let Some(key) = self.keys.len().checked_sub(1) {
            self.keys[key].default = Some(self.value(key)?);
            return Ok(());
        }
        Err(self.error("a default belongs in a key"))
    }

    fn data(&mut self, tag: &BytesStart) -> Result<()> {
        let id = self.required(tag, "key")?;
        let key = self.key_ids.find(&id);
        let key = key.ok_or_else(|| self.error(format!("no key `{id}` is declared above")))?;
        let owner = self.open.last().copied().flatten();
        let scope = owner.map_or("graph", |(domain, _)| domain.scope());
        let namesakes = &self.keys_of_id[key as usize];
        let key =
            *namesakes.iter().find(|&&key| self.keys[key].scope == scope).unwrap_or(&namesakes[0]);
        let text = self.value(key)?;
        if let Some((domain, row)) = owner {
            self.attributes[domain as usize].set(&self.keys[key], row, &text);
        }
        Ok(())
    }

    /// The text up to the end of the open element, without that of the elements in it.
    fn value(&mut self, key: usize) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.next()? {
                Event::Text(part) => text += &part.xml10_content()?,
                Event::CData(part) => text += &part.xml10_content()?,
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", name.decode()?);
                    text += &unescape(&reference).map_err(|error| self.error(error))?;
                }
                Event::Start(tag) => {
                    self.reader.read_to_end(tag.name()).map_err(|error| self.error(error))?;
                }
                Event::End(_) | Event::Eof => break,
                _ => {}
            }
        }
        match text.trim() {
            word if self.keys[key].is_boolean && !word.is_empty() => {
                boolean(word).map(|value| value.to_string()).ok_or_else(|| {
                    self.error(format!("`{word}` is no boolean, as its key says it is"))
                })
            }
            _ if !self.keys[key].is_number => Ok(text),
            number if number.is_empty() || number.parse::<f64>().is_ok() => Ok(number.to_owned()),
            other => Err(self.error(format!("`{other}` is no number, as its key says it is"))),
        }
    }

    fn finish(self) -> Result<Topology> {
        let Parser { source, ids, node_of_id, mut edges, keys, .. } = self;
        ensure!(self.graphs > 0, "{} has no <graph>: is it GraphML?", source.name());
        source.check_names(&ids)?;
        for end in edges.as_flattened_mut() {
            *end = node_of_id[*end as usize].ok_or_else(|| {
                let message = format!("this edge ends at `{}`, which is no node", &ids[*end]);
                source.error(self.first_mentions[*end as usize]..usize::MAX, message)
            })?;
        }
        let [of_nodes, of_edges] = self.attributes;
        let is_undirected = match self.undirected_edges {
            0 => edges.is_empty() && self.is_undirected_by_default,
            count => count == edges.len(),
        };
        if self.undirected_edges > 0 && !is_undirected {
            let file = source.name();
            progress::note(format!(
                "{file} has directed edges, so its undirected ones count as directed too"
            ));
        }
        let mut topology = Topology {
            is_undirected,
            nodes: self.nodes.len(),
            names: Some(self.nodes.iter().map(|&id| &ids[id]).collect()),
            node_attributes: of_nodes.columns(&keys, Domain::Node, self.nodes.len())?,
            edge_attributes: of_edges.columns(&keys, Domain::Edge, edges.len())?,
            edges,
        };
        name_by_attribute(source, &mut topology)?;
        Ok(topology)
    }
}

/// XML Schema has `true`, `false`, `1` and `0`, and NetworkX writes `True` and `False`.
fn boolean(text: &str) -> Option<bool> {
    match &*text.to_ascii_lowercase() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// igraph and Cytoscape make up the ids, and keep the nodes' names in the attribute `name`.
fn name_by_attribute(source: &Source, topology: &mut Topology) -> Result<()> {
    let (attributes, nodes) = (&topology.node_attributes, 0..topology.nodes);
    let Some(column) = attributes.get("name") else { return Ok(()) };
    let is_made_up = |node: usize| {
        let id = topology.name(node as u32);
        id == format!("n{node}") || attributes.get("SUID").is_some_and(|it| it.text(node) == id)
    };
    if !nodes.clone().all(is_made_up) {
        return Ok(());
    }
    let names: Names = nodes.map(|node| column.text(node)).collect();
    if names.len() < topology.nodes || names.find("").is_some() {
        let file = source.name();
        progress::note(format!(
            "in {file} not every node has a `name` of its own, so they go by their ids"
        ));
        return Ok(());
    }
    source.check_names(&names)?;
    topology.names = Some(names);
    topology.node_attributes.remove("name");
    Ok(())
}
