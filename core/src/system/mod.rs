//! A system: library components, wired together.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::library::Component;
use crate::order::{describe_cycle, parents_first};
use crate::topology::Column;
use crate::{CompressedRows, Library, Names, Seed, Topology};

/// What drives a wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    /// The world outside the system.
    Input,
    /// A component: an index into [`Library::components`].
    Component(u16),
    /// A flip-flop, which outputs what its one input had a clock tick earlier. Within one tick its
    /// output is therefore as free as an input's.
    FlipFlop,
}

/// What a flip-flop holds before the first tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// The first value of the signal.
    #[default]
    Zero,
    /// The second.
    One,
    /// Any.
    Unknown,
}

/// Which faults the components of a system can have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultModel {
    /// Every fault that the library gives a component, with equal shares of 1 - `healthy`.
    #[default]
    All,
    /// At most one fault for each node, as an index into [`Library::faults`].
    One(Vec<Option<u16>>),
    /// A faulty component can output anything.
    Weak,
}

/// The parts of a [`System`], not yet checked. Each node drives one wire.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Netlist {
    /// What the system is called, such as the stem of its file.
    pub name: String,
    /// The library that the components come from.
    pub library: Arc<Library>,
    /// The nodes' names, which are also those of their wires unless a [`Mapping`] has others.
    pub names: Names,
    /// What each node is.
    pub nodes: Vec<Node>,
    /// The nodes that feed each node, in the order of its inputs.
    pub fan_in: CompressedRows,
    /// The nodes that can be observed from outside, in order. One may be listed twice.
    pub outputs: Vec<u32>,
    /// Which faults can occur.
    pub faults: FaultModel,
    /// The flip-flops that do not start at zero. Only file formats heed them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub starts: BTreeMap<u32, Start>,
    /// How the nodes make up the cells of a synthesised design. It goes by their numbers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mapping: Option<Arc<Mapping>>,
}

/// What a synthesised design has beyond its logic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// The name of each node's wire, if some nodes go by the names of their instances.
    pub nets: Option<Names>,
    /// Its ports, clocks and instances, which the crate `cosym-cells` reads and writes.
    pub design: serde_json::Value,
}

/// A [`Netlist`] in which every component has a number of inputs that it accepts, and every loop
/// passes through a flip-flop. Its fields are those of the netlist, read-only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Netlist", into = "Netlist")]
pub struct System {
    netlist: Netlist,
    order: Vec<u32>,
}

/// What is wrong with one node of a [`Netlist`]. A reader uses `node` to find the line.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct NodeError {
    /// The node at fault.
    pub node: u32,
    /// The cause, which names the node.
    pub message: String,
}

impl Netlist {
    /// The component at `node`, if it is one.
    pub fn component(&self, node: u32) -> Option<&Component> {
        match self.nodes[node as usize] {
            Node::Component(kind) => self.library.components.get(usize::from(kind)),
            Node::Input | Node::FlipFlop => None,
        }
    }

    /// Whether `node` is one of the [`Library::auxiliary`] components.
    pub fn is_auxiliary(&self, node: u32) -> bool {
        matches!(self.nodes[node as usize], Node::Component(k) if self.library.auxiliary.contains(&k))
    }

    /// The name of each node's wire.
    pub fn nets(&self) -> &Names {
        self.mapping.as_ref().and_then(|mapping| mapping.nets.as_ref()).unwrap_or(&self.names)
    }

    /// The nodes whose values decide the value of `node` within one clock tick.
    pub fn parents(&self, node: u32) -> &[u32] {
        if self.nodes[node as usize] == Node::FlipFlop { &[] } else { &self.fan_in[node] }
    }

    /// The faults that `node` can have. Under the weak model they are those of the library.
    pub fn faults_of(&self, node: u32) -> &[u16] {
        match &self.faults {
            FaultModel::One(chosen) => chosen[node as usize].as_slice(),
            FaultModel::All | FaultModel::Weak => self.component(node).map_or(&[], |c| &c.faults),
        }
    }

    /// What the flip-flop `node` holds at first.
    pub fn start(&self, node: u32) -> Start {
        self.starts.get(&node).copied().unwrap_or_default()
    }

    /// The name of a node's kind: its component's, `INPUT` or `DFF`.
    pub fn kind_name(&self, node: u32) -> &str {
        match (self.nodes[node as usize], self.component(node)) {
            (_, Some(component)) => &component.name,
            (Node::FlipFlop, None) => "DFF",
            (_, None) => "INPUT",
        }
    }

    /// The nodes that are `kind`, in order.
    pub fn nodes_of(&self, kind: Node) -> impl Iterator<Item = u32> + Clone {
        (0..).zip(&self.nodes).filter(move |(_, node)| **node == kind).map(|(number, _)| number)
    }

    /// The nodes that are components, in order.
    pub fn components(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.nodes.len() as u32).filter(|&node| self.component(node).is_some())
    }

    fn validate_sizes(&self) -> Result<()> {
        let count = self.nodes.len();
        ensure!(
            [self.names.len(), self.nets().len(), self.fan_in.len()] == [count; 3],
            "each node needs one name and one list of inputs"
        );
        let mut mentioned =
            self.fan_in.items().iter().chain(&self.outputs).chain(self.starts.keys());
        if let Some(node) = mentioned.find(|&&node| node as usize >= count) {
            bail!("node {node} is missing: there are {count}, from 0");
        }
        if let FaultModel::One(chosen) = &self.faults {
            let is_known = |&fault: &u16| usize::from(fault) < self.library.faults.len();
            let is_sound = chosen.len() == count && chosen.iter().flatten().all(is_known);
            ensure!(is_sound, "each node needs one of the library's faults, or none");
        }
        Ok(())
    }

    fn validate_inputs(&self, node: u32) -> Result<(), NodeError> {
        let given = self.fan_in[node].len();
        let wanted = match (self.nodes[node as usize], self.component(node)) {
            (_, Some(component)) if !component.accepts(given) => component.accepted(),
            (Node::FlipFlop, _) if given != 1 => "1".to_owned(),
            (Node::Input, _) if given != 0 => "0".to_owned(),
            (Node::Component(kind), None) => {
                let message =
                    format!("`{}` is component {kind}, which is missing", &self.names[node]);
                return Err(NodeError { node, message });
            }
            _ => return Ok(()),
        };
        let (name, kind) = (&self.names[node], self.kind_name(node));
        let message = format!("`{name}` has {given} input(s), but {kind} takes {wanted}");
        Err(NodeError { node, message })
    }
}

impl TryFrom<Netlist> for System {
    type Error = anyhow::Error;

    /// Checks the netlist. An error about one node is a [`NodeError`].
    fn try_from(netlist: Netlist) -> Result<System> {
        netlist.library.validate()?;
        netlist.validate_sizes()?;
        let count = netlist.nodes.len();
        (0..count as u32).try_for_each(|node| netlist.validate_inputs(node))?;
        let order = parents_first(count, |node| netlist.parents(node)).map_err(|cycle| {
            let path = describe_cycle(&cycle, |node| &netlist.names[node]);
            let name = &netlist.names[cycle[0]];
            NodeError {
                node: cycle[0],
                message: format!("`{name}` is in a combinational loop: {path}"),
            }
        })?;
        Ok(System { netlist, order })
    }
}

impl From<System> for Netlist {
    fn from(system: System) -> Netlist {
        system.netlist
    }
}

impl std::ops::Deref for System {
    type Target = Netlist;

    fn deref(&self) -> &Netlist {
        &self.netlist
    }
}

impl System {
    /// Every node, each after its [`Netlist::parents`].
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// For each node, the most components on a path to it that crosses no flip-flop.
    pub fn levels(&self) -> Vec<u32> {
        let mut levels = vec![0; self.nodes.len()];
        for &node in &self.order {
            let deepest = self.parents(node).iter().map(|&parent| levels[parent as usize]).max();
            levels[node as usize] = deepest.map_or(0, |level| level + 1);
        }
        levels
    }

    /// Gives every component all of its faults.
    pub fn with_all_faults(mut self) -> System {
        self.netlist.faults = FaultModel::All;
        self
    }

    /// Lets a faulty component output anything.
    pub fn with_weak_faults(mut self) -> System {
        self.netlist.faults = FaultModel::Weak;
        self
    }

    /// Gives each component one of its faults at random, unless that has been done already.
    pub fn with_one_fault_each(mut self, seed: Seed) -> System {
        if !matches!(self.faults, FaultModel::One(_)) {
            let mut rng = seed.rng();
            let choose = |node| self.faults_of(node).choose(&mut rng).copied();
            self.netlist.faults =
                FaultModel::One((0..self.nodes.len() as u32).map(choose).collect());
        }
        self
    }

    /// An edge for each wire. The nodes' attributes are `component`, their kind; `output`, their
    /// positions among the outputs; and `start`, `1` or `?`, if a flip-flop does not start at zero.
    /// From these `assign` makes the same system again.
    pub fn topology(&self) -> Topology {
        let count = self.nodes.len();
        let edges = self.fan_in.pairs().map(|[node, source]| [source, node]).collect();
        let kinds = Column::labels((0..count as u32).map(|node| self.kind_name(node)));
        let positions =
            CompressedRows::group(count, self.outputs.iter().zip(0..).map(|(&n, at)| [n, at]));
        let outputs = Column::labels(positions.iter().map(|positions| positions.iter().join(" ")));
        let starts = (0..count as u32).map(|node| ["", "1", "?"][self.start(node) as usize]);
        let starts = (!self.starts.is_empty()).then(|| ("start", Column::labels(starts)));
        let attributes = [("component", kinds), ("output", outputs)].into_iter().chain(starts);
        Topology {
            names: Some(self.names.clone()),
            node_attributes: attributes.map(|(name, column)| (name.to_owned(), column)).collect(),
            ..Topology::new(count, edges)
        }
    }
}
