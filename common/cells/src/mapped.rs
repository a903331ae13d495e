//! A system, seen as instances of cells.

use anyhow::{Result, ensure};
use cosym_core::System;
use cosym_core::system::Node;
use foldhash::HashSet;

use crate::library::cells_of;
use crate::{Cell, Design, Direction, Instance, Link};

const NONE: u32 = u32::MAX;

/// A system with its design and its library's cells unpacked. Any system has one.
pub struct Mapped<'s> {
    /// The logic.
    pub system: &'s System,
    /// The rest.
    pub design: Design,
    /// The library's cells.
    pub cells: Vec<Cell>,
    cell_of_kind: Vec<u32>,
    owners: Vec<u32>,
}

impl<'s> Mapped<'s> {
    /// It fails only if the system comes from a damaged file.
    pub fn of(system: &'s System) -> Result<Mapped<'s>> {
        let (design, cells) = (Design::of(system)?, cells_of(&system.library)?);
        let mut cell_of_kind = vec![NONE; system.library.components.len()];
        for (number, cell) in (0..).zip(&cells) {
            cell.component.into_iter().for_each(|kind| cell_of_kind[usize::from(kind)] = number);
        }
        let mut owners = vec![NONE; system.nodes.len()];
        for (number, instance) in (0..).zip(&design.instances) {
            let pins = cells.get(instance.cell as usize).map(|cell| cell.pins.len());
            ensure!(pins == Some(instance.links.len()), "an instance does not fit its cell");
            instance.nodes.iter().for_each(|&node| owners[node as usize] = number);
        }
        Ok(Mapped { system, design, cells, cell_of_kind, owners })
    }

    /// The instance that `node` is a part of.
    pub fn owner(&self, node: u32) -> Option<&Instance> {
        self.design.instances.get(self.owners[node as usize] as usize)
    }

    /// The cell of an instance.
    pub fn cell(&self, instance: &Instance) -> &Cell {
        &self.cells[instance.cell as usize]
    }

    /// The cell that nodes of this `kind` are, all by themselves.
    pub fn cell_of_kind(&self, kind: Node) -> Option<&Cell> {
        let Node::Component(kind) = kind else { return None };
        self.cells.get(self.cell_of_kind[usize::from(kind)] as usize)
    }

    /// The cell that `node` is, all by itself.
    pub fn gate_cell(&self, node: u32) -> Option<&Cell> {
        self.cell_of_kind(self.system.nodes[node as usize])
    }

    /// Whether `node` is only a constant, or a further name for the net that feeds it.
    pub fn is_wire(&self, node: u32) -> bool {
        self.system.is_auxiliary(node) && self.owner(node).is_none()
    }

    /// The node that drives the net which `link` leads to.
    pub fn net(&self, link: Link) -> Option<u32> {
        match link {
            Link::Open => None,
            Link::Net(node) => Some(node),
            Link::Input(node, place) => Some(self.system.fan_in[node][place as usize]),
        }
    }

    /// The net that each of `links` leads to.
    pub fn nets(&self, links: &[Link]) -> Vec<Option<u32>> {
        links.iter().map(|&link| self.net(link)).collect()
    }

    /// The link of each pin of `cell`, which is the [`Mapped::gate_cell`] of `node`.
    pub fn gate_links(&self, node: u32, cell: &Cell) -> Vec<Link> {
        let mut places = 0..;
        let link = |pin: &crate::Pin| match pin.direction {
            Direction::Input => places.next().map_or(Link::Open, |place| Link::Input(node, place)),
            Direction::Output => Link::Net(node),
            Direction::Inout | Direction::Supply => Link::Open,
        };
        cell.pins.iter().map(link).collect()
    }

    /// Whether it comes from synthesis, or has flip-flops that differ in their clocks.
    pub fn is_synthesised(&self) -> bool {
        let mut ties = self.design.instances.iter().flat_map(|it| it.ties(self.cell(it)));
        let first = ties.next();
        self.design.dialect.has_wires() || ties.any(|other| Some(other) != first)
    }

    /// The black boxes.
    pub fn black_boxes(&self) -> impl Iterator<Item = &Instance> {
        self.design.instances.iter().filter(|instance| instance.black_box.is_some())
    }

    /// The inputs that are ports, bidirectional ones too.
    pub fn input_ports(&self) -> Vec<u32> {
        self.system.nodes_of(Node::Input).filter(|&node| self.owner(node).is_none()).collect()
    }

    /// The outputs that are ports.
    pub fn output_ports(&self) -> Vec<u32> {
        self.outputs_with(&HashSet::default())
    }

    /// The outputs that are ports, or feed a black box.
    pub fn logic_outputs(&self) -> Vec<u32> {
        self.outputs_with(&self.black_boxes().flat_map(|it| it.ties(self.cell(it))).collect())
    }

    fn outputs_with(&self, wanted: &HashSet<u32>) -> Vec<u32> {
        let terminals: HashSet<u32> = self.design.terminals.iter().copied().collect();
        let is_kept = |node: &u32| !terminals.contains(node) || wanted.contains(node);
        self.system.outputs.iter().copied().filter(is_kept).collect()
    }
}
