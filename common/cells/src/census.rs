//! The size and the graph of a design, with each instance as one node.

use cosym_core::Topology;
use cosym_core::system::Node;

use crate::Mapped;

impl Mapped<'_> {
    /// The node that stands for the cell that `node` is in. A black box has no such node.
    fn head(&self, node: u32) -> u32 {
        self.owner(node).filter(|it| it.black_box.is_none()).map_or(node, |it| it.nodes[0])
    }

    fn heads(&self) -> impl Iterator<Item = u32> {
        let nodes = 0..self.system.nodes.len() as u32;
        nodes.filter(|&node| self.head(node) == node && !self.is_wire(node))
    }

    /// How many inputs it has, the outputs of black boxes among them.
    pub fn inputs(&self) -> usize {
        self.system.nodes_of(Node::Input).filter(|&node| self.head(node) == node).count()
    }

    /// How many instances of logic it has.
    pub fn gates(&self) -> usize {
        self.heads().filter(|&node| self.system.component(node).is_some()).count()
    }

    /// The sum of the areas of its cells, if they have any.
    pub fn area(&self) -> Option<f64> {
        let gates = self.system.components().filter_map(|node| self.gate_cell(node));
        let others = self.design.instances.iter().map(|instance| self.cell(instance));
        Some(gates.chain(others).map(|cell| cell.area).sum()).filter(|&area| area > 0.0)
    }

    /// The most instances of logic on a path that crosses no flip-flop.
    pub fn depth(&self) -> u32 {
        let system = self.system;
        let mut levels = vec![0; system.nodes.len()];
        for &node in system.order() {
            let is_within = |parent: u32| self.head(parent) == self.head(node);
            let parents = system.parents(node);
            let is_stored = system.nodes[self.head(node) as usize] == Node::FlipFlop;
            // A cell of several outputs is counted on the way in.
            let step = |&parent: &u32| {
                let is_counted = !is_within(parent) && !is_stored && !self.is_wire(node);
                levels[parent as usize] + u32::from(is_counted)
            };
            levels[node as usize] = parents.iter().map(step).max().unwrap_or(0);
        }
        levels.into_iter().max().unwrap_or(0)
    }

    /// A node for each input and instance, and an edge for each pin of the logic that is no constant.
    pub fn graph(&self) -> Topology {
        let system = self.system;
        let mut numbers = vec![None; system.nodes.len()];
        let count =
            self.heads().zip(0..).map(|(head, at)| numbers[head as usize] = Some(at)).count();
        for &node in system.order() {
            let source = system.fan_in[node].first().filter(|_| self.is_wire(node));
            numbers[node as usize] = numbers[source.copied().unwrap_or(self.head(node)) as usize];
        }
        let is_pin = |&[node, source]: &[u32; 2]| {
            !self.is_wire(node) && (node == source || self.head(node) != self.head(source))
        };
        let edge =
            |[node, source]: [u32; 2]| Some([numbers[source as usize]?, numbers[node as usize]?]);
        Topology::new(count, system.fan_in.pairs().filter(is_pin).filter_map(edge).collect())
    }
}
