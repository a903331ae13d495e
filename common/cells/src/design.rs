//! What a synthesised design has beyond its logic: ports, clocks, and instances of several nodes.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::Names;
use cosym_core::system::{Mapping, Netlist};
use serde::{Deserialize, Serialize};

/// What [`Mapping::design`] holds. A netlist without one has the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Design {
    /// The name of its module, if that is not the system's.
    pub module: Option<String>,
    /// How its file was written, and so how it is written again.
    pub dialect: Dialect,
    /// The names of its ports, in the order of the module's header.
    pub ports: Vec<String>,
    /// The names of its vectors, with their bounds as declared.
    pub vectors: Vec<(String, [i64; 2])>,
    /// The nodes that are bidirectional ports.
    pub inouts: Vec<u32>,
    /// The port that clocks the flip-flops which are in no instance.
    pub clock: Option<String>,
    /// The system's outputs that are no ports, but feed a black box, a clock or a reset.
    pub terminals: Vec<u32>,
    /// Every instance that is not just one component.
    pub instances: Vec<Instance>,
}

/// The ways in which tools write the same design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Not by synthesis.
    #[default]
    Gates,
    /// By synthesis, in no way that is listed below.
    Synthesised,
    /// Verilog with instances of Yosys's own cells.
    YosysCells,
    /// BLIF with `.gate` lines.
    AbcGates,
    /// `.bench` with `LUT` lines.
    AbcLuts,
}

impl Dialect {
    /// Whether a plain assignment is a wire, and a constant is no gate.
    pub fn has_wires(self) -> bool {
        !matches!(self, Dialect::Gates | Dialect::AbcLuts)
    }
}

/// A flip-flop, a latch, a cell of several outputs or a black box.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    /// Its number among the library's cells.
    pub cell: u32,
    /// The name of a black box. Any other instance has that of its first node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub black_box: Option<String>,
    /// The nodes that it consists of.
    pub nodes: Vec<u32>,
    /// What each of the cell's pins is joined to.
    pub links: Vec<Link>,
}

/// What a pin of an instance is joined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Link {
    /// Nothing.
    Open,
    /// The net of this node. The pin drives it, or is no part of the logic, as a clock is not.
    Net(u32),
    /// Whatever feeds this node of the instance, at this place among its inputs.
    Input(u32, u32),
}

impl Design {
    /// That of a netlist.
    pub fn of(netlist: &Netlist) -> Result<Design> {
        let Some(mapping) = &netlist.mapping else { return Ok(Design::default()) };
        let design = Design::deserialize(&mapping.design).context("its design is damaged")?;
        let exists = |&node: &u32| (node as usize) < netlist.nodes.len();
        let leads_somewhere = |link: &Link| match *link {
            Link::Open => true,
            Link::Net(node) => exists(&node),
            Link::Input(node, at) => exists(&node) && (at as usize) < netlist.fan_in[node].len(),
        };
        let is_sound = |it: &Instance| {
            (it.black_box.is_some() || !it.nodes.is_empty())
                && it.nodes.iter().all(exists)
                && it.links.iter().all(leads_somewhere)
        };
        ensure!(
            design.inouts.iter().chain(&design.terminals).all(exists)
                && design.instances.iter().all(is_sound),
            "its design names a node that is missing"
        );
        Ok(design)
    }

    /// What a netlist with this design has as its `mapping`.
    pub fn into_mapping(self, nets: Option<Names>) -> Result<Option<Arc<Mapping>>> {
        if self == Design::default() && nets.is_none() {
            return Ok(None);
        }
        Ok(Some(Arc::new(Mapping { nets, design: serde_json::to_value(self)? })))
    }

    /// Gives each node that it mentions another number.
    pub fn renumber(&mut self, number: impl Fn(u32) -> u32) {
        let nodes = self.inouts.iter_mut().chain(&mut self.terminals);
        nodes.for_each(|node| *node = number(*node));
        self.instances.iter_mut().for_each(|instance| instance.renumber(&number));
    }

    /// The same without its names, and with its instances in the order of their nodes.
    pub fn anonymous(self) -> Design {
        let Design { dialect, mut inouts, mut terminals, mut instances, .. } = self;
        inouts.sort_unstable();
        terminals.sort_unstable();
        instances.sort_by(|a, b| (&a.nodes, &a.links, a.cell).cmp(&(&b.nodes, &b.links, b.cell)));
        let names = instances.iter_mut().filter_map(|instance| instance.black_box.as_mut());
        names.enumerate().for_each(|(number, name)| *name = format!("box{number}"));
        Design { dialect, inouts, terminals, instances, ..Design::default() }
    }

    /// The nodes within cells, black boxes apart.
    pub fn inner_nodes(&self) -> impl Iterator<Item = u32> {
        let known = self.instances.iter().filter(|instance| instance.black_box.is_none());
        known.flat_map(|instance| &instance.nodes).copied()
    }
}

impl Instance {
    /// Gives each node that it mentions another number.
    pub fn renumber(&mut self, number: impl Fn(u32) -> u32) {
        let linked = self.links.iter_mut().filter_map(|link| match link {
            Link::Open => None,
            Link::Net(node) | Link::Input(node, _) => Some(node),
        });
        self.nodes.iter_mut().chain(linked).for_each(|node| *node = number(*node));
    }

    /// Its own nodes, and those whose nets its pins drive or are tied to.
    pub fn mentioned(&self) -> impl Iterator<Item = u32> {
        let nets = self
            .links
            .iter()
            .filter_map(|link| if let Link::Net(node) = *link { Some(node) } else { None });
        self.nodes.iter().copied().chain(nets)
    }

    /// The nets that it uses outside the logic.
    pub fn ties(&self, cell: &crate::Cell) -> impl Iterator<Item = u32> {
        self.links.iter().zip(&cell.pins).filter_map(|(link, pin)| match *link {
            Link::Net(node) if pin.direction != crate::Direction::Output => Some(node),
            _ => None,
        })
    }
}
