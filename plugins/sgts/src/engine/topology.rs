//! Between the engine's graph and a [`Topology`].

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::expression::{Type, Word};
use cosym_core::rewriting::Import;
use cosym_core::topology::Column;
use cosym_core::{Topology, suggest};
use itertools::Itertools;

use super::Engine;
use crate::store::graph::{Edge, Node};
use crate::store::layout::{Field, Relation, RelationId, TypeId};

/// A node's type and serial number, which outlast it.
pub type Identity = (TypeId, u64);

/// The column that holds the type of each node, or the kind of each edge.
const TYPE: &str = "type";

/// For each row, the number among `known` of its type: the one in its column, or else `default`,
/// or else the only one that there is.
fn types_of(
    columns: &BTreeMap<String, Column>,
    rows: usize,
    known: &[&String],
    default: Option<&String>,
    what: &str,
) -> Result<Vec<usize>> {
    let number = |name: &str| known.iter().position(|known| *known == name);
    let default = default.and_then(|name| number(name)).or((known.len() == 1).then_some(0));
    let of_row = |row: usize| {
        let label = columns.get(TYPE).map(|column| column.text(row));
        label.as_deref().and_then(number).or(default).with_context(|| match label {
            Some(label) => suggest::unknown(what, &label, known),
            None => format!(
                "it does not say which {what} to use; name one in an `import` step of `start`"
            ),
        })
    };
    (0..rows).map(of_row).collect()
}

/// Each node's number: its name if all names are whole numbers, and otherwise its place.
fn numbers(graph: &Topology) -> Vec<u32> {
    let parsed: Option<Vec<u32>> =
        graph.names.as_ref().and_then(|names| names.iter().map(|name| name.parse().ok()).collect());
    parsed
        .filter(|numbers| numbers.iter().all_unique())
        .unwrap_or_else(|| (0..graph.nodes as u32).collect())
}

impl Engine<'_> {
    pub(super) fn import(&mut self, graph: &Topology, import: &Import) -> Result<()> {
        let mut read = || {
            graph.validate()?;
            let nodes = self.import_nodes(graph, import)?;
            self.import_edges(graph, import, &nodes)?;
            self.settle_aggregates();
            self.check_error()
        };
        read().context("cannot start from the given graph")
    }

    fn import_nodes(&mut self, graph: &Topology, import: &Import) -> Result<Vec<(Node, TypeId)>> {
        let rows = &self.plan.layout.types;
        let names = rows.iter().map(|row| &row.name).collect_vec();
        let types = types_of(
            &graph.node_attributes,
            graph.nodes,
            &names,
            import.nodes.as_ref(),
            "node type",
        )?;
        let numbers = if import.numbered.is_some() {
            numbers(graph)
        } else {
            (0..graph.nodes as u32).collect()
        };
        let (count, most) =
            (numbers.iter().max().map_or(0, |&last| last as usize + 1), self.request.limits.size);
        ensure!(
            (count + graph.edges.len()) as u64 <= most,
            "it has over {most} nodes and edges; `--max-size` raises the limit"
        );
        let mut origins = vec![None; count];
        numbers.iter().enumerate().for_each(|(row, &number)| origins[number as usize] = Some(row));
        let mut nodes = vec![(0, 0); graph.nodes];
        for (number, origin) in origins.into_iter().enumerate() {
            // An edge list cannot mention a node that has no edges, so a missing number is one.
            let node_type = types[origin.unwrap_or(0)];
            let node = self.world.graph.add_node(node_type, &rows[node_type].blank);
            for attribute in &rows[node_type].attributes[..rows[node_type].declared] {
                let given = origin.zip(graph.node_attributes.get(&attribute.name));
                let value = match given {
                    _ if import.numbered.as_ref() == Some(&attribute.name) => {
                        Some((number as i64).into())
                    }
                    Some((row, column)) => self
                        .parse(&attribute.name, attribute.value_type, &column.text(row))
                        .with_context(|| format!("node `{}`", graph.name(row as u32)))?,
                    None => None,
                };
                value.inspect(|value| {
                    self.world.graph.set(node, attribute.variable.field, value.as_int() as u64)
                });
            }
            self.write(node, rows[node_type].alive, 1);
            origin.inspect(|&row| nodes[row] = (node, node_type));
        }
        Ok(nodes)
    }

    /// An attribute's value from a column. An empty text leaves the default.
    fn parse(&mut self, name: &str, value_type: Type, text: &str) -> Result<Option<Word>> {
        let value = match value_type {
            _ if text.is_empty() => return Ok(None),
            Type::Text => Some(i64::from(self.world.texts.intern(text)).into()),
            Type::Int => text.parse::<i64>().ok().map(Word::from),
            Type::Float => text.parse::<f64>().ok().map(Word::from),
            Type::Bool => {
                let spellings = ["false", "true", "0", "1"];
                spellings
                    .iter()
                    .position(|word| word.eq_ignore_ascii_case(text))
                    .map(|at| (at % 2 == 1).into())
            }
        };
        ensure!(value.is_some(), "`{name}` must be {value_type}, not `{text}`");
        Ok(value)
    }

    fn import_edges(
        &mut self,
        graph: &Topology,
        import: &Import,
        nodes: &[(Node, TypeId)],
    ) -> Result<()> {
        let layout = &self.plan.layout;
        let names = layout.relations.iter().map(|relation| &relation.kind).unique().collect_vec();
        let kinds = types_of(
            &graph.edge_attributes,
            graph.edges.len(),
            &names,
            import.edges.as_ref(),
            "edge kind",
        )?;
        for (row, (ends, kind)) in graph.edges.iter().zip(kinds).enumerate() {
            let [(source, from), (target, to)] = ends.map(|end| nodes[end as usize]);
            let is_wanted = |relation: &Relation| relation.kind == *names[kind];
            let Some((relation, is_swapped)) =
                layout.find_relation(is_wanted, [from, to], source == target)
            else {
                let ([a, b], [from, to]) =
                    (ends.map(|end| graph.name(end)), [from, to].map(|t| &layout.types[t].name));
                bail!(
                    "the edge from `{a}` to `{b}` is not allowed: `{}` has no signature {from} -> {to}",
                    names[kind]
                );
            };
            let edge = self
                .add_edge(relation, if is_swapped { [target, source] } else { [source, target] });
            for (place, attribute) in layout.relations[relation].attributes.iter().enumerate() {
                let Some(column) = graph.edge_attributes.get(&attribute.name) else { continue };
                let value = self.parse(&attribute.name, attribute.value_type, &column.text(row));
                let [a, b] = ends.map(|end| graph.name(end));
                if let Some(value) =
                    value.with_context(|| format!("the edge from `{a}` to `{b}`"))?
                {
                    self.write_edge(relation, edge, place, value.as_int() as u64);
                }
            }
        }
        Ok(())
    }

    pub(super) fn identity(&self, node_type: TypeId, node: Node) -> Identity {
        (node_type, self.world.graph.get(node, Field::SERIAL))
    }

    /// What traces and snapshots call a node.
    pub(super) fn name(&self, (node_type, serial): Identity) -> String {
        format!("{}_{serial}", self.plan.layout.types[node_type].name)
    }

    /// The graph, with its nodes in the order of their creation.
    pub fn snapshot(&self) -> Topology {
        let (graph, layout) = (&self.world.graph, &self.plan.layout);
        let nodes = graph
            .nodes()
            .sorted_by_cached_key(|&(_, node)| graph.get(node, Field::SERIAL))
            .collect_vec();
        let numbers: foldhash::HashMap<Node, u32> =
            nodes.iter().map(|&(_, node)| node).zip(0..).collect();
        let (mut edges, mut ids) = (Vec::new(), Vec::new());
        for (number, &(node_type, node)) in (0..).zip(&nodes) {
            for &port in &layout.types[node_type].ports {
                for link in graph.links(node, port).iter().filter(|link| link.side() == 0) {
                    edges.push([number, numbers[&link.node]]);
                    ids.push((port.relation as usize, link.edge()));
                }
            }
        }
        let mut topology = Topology::new(nodes.len(), edges);
        topology.names = Some(
            nodes
                .iter()
                .map(|&(node_type, node)| self.name(self.identity(node_type, node)))
                .collect(),
        );
        let heading = |name: &String| if name == TYPE { format!("{TYPE}_") } else { name.clone() };
        let stored = layout.types.iter().flat_map(|row| &row.attributes).map(|a| &a.name);
        for name in stored.chain(self.plan.totals.iter().map(|total| &total.name)).unique() {
            let values = nodes.iter().map(|&node| self.node_attribute(node, name));
            topology.node_attributes.insert(heading(name), self.column(values));
        }
        for name in self
            .plan
            .model
            .edge_attributes
            .iter()
            .flat_map(|kind| &kind.value)
            .map(|a| &a.name)
            .unique()
        {
            let values = ids.iter().map(|&edge| self.edge_attribute(edge, name));
            topology.edge_attributes.insert(heading(name), self.column(values));
        }
        let kinds = ids.iter().map(|&(relation, _)| &layout.relations[relation].kind);
        let types = nodes.iter().map(|&(node_type, _)| &layout.types[node_type].name);
        topology.node_attributes.insert(TYPE.to_owned(), Column::labels(types));
        topology.edge_attributes.insert(TYPE.to_owned(), Column::labels(kinds));
        topology
    }

    fn node_attribute(
        &self,
        (node_type, node): (TypeId, Node),
        name: &str,
    ) -> Option<(Type, Word)> {
        if let Some(attribute) = self.plan.layout.types[node_type].attribute(name) {
            return Some((
                attribute.value_type,
                (self.world.graph.get(node, attribute.variable.field) as i64).into(),
            ));
        }
        let total =
            self.plan.totals.iter().find(|total| total.owner == node_type && total.name == name)?;
        Some((total.formula.program.result_type(), self.world.eval(&total.formula, &[node])))
    }

    fn edge_attribute(
        &self,
        (relation, edge): (RelationId, Edge),
        name: &str,
    ) -> Option<(Type, Word)> {
        let (place, attribute) = self.plan.layout.relations[relation].attribute(name)?;
        Some((attribute.value_type, (self.world.graph.edge_word(edge, place) as i64).into()))
    }

    /// An attribute as numbers if every node or edge has a finite one, and otherwise as texts.
    fn column(&self, values: impl Iterator<Item = Option<(Type, Word)>> + Clone) -> Column {
        let number = |value: Option<(Type, Word)>| match value? {
            (Type::Int, word) => Some(word.as_int() as f64),
            (Type::Float, word) => Some(word.as_float()).filter(|value| value.is_finite()),
            _ => None,
        };
        let text = |value| match value {
            None => String::new(),
            Some((Type::Bool, word)) => Word::as_bool(word).to_string(),
            Some((Type::Int, word)) => word.as_int().to_string(),
            Some((Type::Float, word)) => word.as_float().to_string(),
            Some((Type::Text, word)) => self.world.texts[word.as_int() as u32].to_owned(),
        };
        values
            .clone()
            .map(number)
            .collect::<Option<_>>()
            .map_or_else(|| Column::labels(values.map(text)), Column::Numbers)
    }
}
