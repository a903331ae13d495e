//! Builds components from their specimens, and takes a graph apart again.

use itertools::Itertools;

use super::Engine;
use crate::store::graph::Node;
use crate::store::specimen::{Element, Specimen};

impl Engine<'_> {
    /// Adds a copy of a specimen to the graph, and its nodes to `nodes`.
    pub(super) fn add_component(&mut self, specimen: &Specimen, nodes: &mut Vec<Node>) {
        let (layout, first) = (&self.plan.layout, nodes.len());
        for element in specimen.elements(layout) {
            match element {
                Element::Node(node_type, values) => {
                    let row = &layout.types[node_type];
                    let node = self.world.graph.add_node(node_type, &row.blank);
                    for (attribute, &value) in row.attributes.iter().zip(values) {
                        self.world.graph.set(node, attribute.variable.field, value);
                    }
                    self.write(node, row.alive, 1);
                    nodes.push(node);
                }
                Element::Edge(relation, ends, values) => {
                    let edge = self.add_edge(relation, ends.map(|end| nodes[first + end]));
                    for (place, &value) in values.iter().enumerate() {
                        self.write_edge(relation, edge, place, value);
                    }
                }
            }
        }
    }

    /// Removes all nodes, so that ids and serial numbers start again from 0.
    pub(super) fn clear_graph(&mut self) {
        for (node_type, node) in self.world.graph.nodes().collect_vec() {
            self.remove_node(node_type, node);
        }
        self.settle();
        self.world.graph.restart();
    }
}
