//! A model's graph as flat arrays, for NumPy and NetworkX, and back.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use cosym::topology::Column;
use cosym::{Document, Topology};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rhai::Dynamic;

use crate::exception;
use crate::object::Handle;

/// The values of an attribute.
#[derive(FromPyObject, IntoPyObject)]
pub enum Values {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// All of a graph but its edges.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Parts {
    nodes: usize,
    names: Option<Vec<String>>,
    node_attributes: BTreeMap<String, Values>,
    edge_attributes: BTreeMap<String, Values>,
    is_undirected: bool,
}

fn topology(model: &Handle) -> PyResult<Arc<Topology>> {
    let model = model.value.read_lock::<Document>().context("only a model has a graph");
    Ok(model.map_err(exception)?.topology())
}

/// The two ends of each edge, as unsigned 32-bit numbers.
#[pyfunction]
pub fn edge_bytes<'py>(py: Python<'py>, model: &Handle) -> PyResult<Bound<'py, PyByteArray>> {
    Ok(PyByteArray::new(py, bytemuck::cast_slice(&topology(model)?.edges)))
}

#[pyfunction]
pub fn graph_parts(model: &Handle) -> PyResult<Parts> {
    let graph = topology(model)?;
    let values = |column: &Column| match column {
        Column::Numbers(numbers) => Values::Numbers(numbers.clone()),
        Column::Labels { labels, rows } => {
            Values::Texts(rows.iter().map(|&row| labels[row].to_owned()).collect())
        }
    };
    let attributes = |columns: &BTreeMap<String, Column>| {
        columns.iter().map(|(name, column)| (name.clone(), values(column))).collect()
    };
    Ok(Parts {
        nodes: graph.nodes,
        names: graph.names.as_ref().map(|names| names.iter().map(str::to_owned).collect()),
        node_attributes: attributes(&graph.node_attributes),
        edge_attributes: attributes(&graph.edge_attributes),
        is_undirected: graph.is_undirected,
    })
}

/// The reverse of [`edge_bytes`] and [`graph_parts`].
#[pyfunction]
pub fn graph_of(edges: &[u8], parts: Parts) -> PyResult<Handle> {
    let columns = |attributes: BTreeMap<String, Values>| {
        let column = |values| match values {
            Values::Numbers(numbers) => Column::Numbers(numbers),
            Values::Texts(texts) => Column::labels(texts),
        };
        attributes.into_iter().map(|(name, values)| (name, column(values))).collect()
    };
    let edges = edges.chunks_exact(size_of::<[u32; 2]>()).map(bytemuck::pod_read_unaligned);
    let graph = Topology {
        names: parts.names.map(|names| names.iter().collect()),
        node_attributes: columns(parts.node_attributes),
        edge_attributes: columns(parts.edge_attributes),
        is_undirected: parts.is_undirected,
        ..Topology::new(parts.nodes, edges.collect())
    };
    graph.validate().map_err(exception)?;
    Ok(Handle { value: Dynamic::from(Document::from(graph)) })
}
