//! Finds the gates and cells that a design uses, and makes its library of them.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_cells::{
    Cell, Direction, LibraryBuilder, LibraryCells, Origin, Pin, Register, Role, TruthTable, lut,
    primitive,
};
use cosym_core::library::{Component, DEFAULT_LIBRARY};
use cosym_core::{Libraries, Library, progress, suggest};
use foldhash::{HashMap, HashSet};

use crate::gate::Gate;
use crate::module::{Literal, Module};

/// A cell of the design's library.
pub(super) struct KnownCell {
    pub number: u32,
    pub role: Role,
    pub cell: Cell,
}

type Parameters = Vec<(String, String)>;

pub(super) struct Kinds<'l> {
    libraries: &'l dyn Libraries,
    /// The cells of the library that the user chose.
    chosen: LibraryCells,
    /// Those of the libraries that were dropped in, once a cell has been missed.
    others: Option<Vec<LibraryCells>>,
    pub library: LibraryBuilder,
    gates: HashMap<(Gate, usize), Option<u16>>,
    tables: HashMap<TruthTable, u16>,
    registers: HashMap<Register, Rc<KnownCell>>,
    cells: HashMap<String, HashMap<Parameters, Rc<KnownCell>>>,
    /// Whether the library has taken the name of a Liberty file.
    is_named: bool,
    left_out: BTreeSet<String>,
}

impl<'l> Kinds<'l> {
    pub fn new(libraries: &'l dyn Libraries) -> Result<Kinds<'l>> {
        let base = libraries.library(DEFAULT_LIBRARY)?;
        let (gates, tables, registers, cells, left_out) = Default::default();
        let (library, chosen) = (LibraryBuilder::new(&base), LibraryCells::of(base));
        Ok(Kinds {
            libraries,
            chosen,
            others: None,
            library,
            gates,
            tables,
            registers,
            cells,
            is_named: false,
            left_out,
        })
    }

    /// Whether the library that the user chose has this cell.
    pub fn is_chosen(&self, name: &str) -> bool {
        self.chosen.has(name)
    }

    /// Whether a Liberty file has given the design a cell, or was meant to.
    pub fn has_liberty(&self) -> bool {
        self.liberty().any(|library| library.names().next().is_some())
    }

    fn liberty(&self) -> impl Iterator<Item = &LibraryCells> {
        [&self.chosen].into_iter().chain(self.others.iter().flatten())
    }

    pub fn gate(&mut self, gate: Gate, inputs: usize) -> Result<u16> {
        let library = self.library.library();
        let kind = *self.gates.entry((gate, inputs)).or_insert_with(|| gate.find(library, inputs));
        let (name, keyword) = (&library.name, gate.keyword(inputs));
        kind.with_context(|| format!("library `{name}` has no `{keyword}` of {inputs} input(s)"))
    }

    /// The library's own component with this table, or else a LUT.
    pub fn table(&mut self, table: &TruthTable) -> Result<u16> {
        if let Some(&kind) = self.tables.get(table) {
            return Ok(kind);
        }
        let behaviour = table.behaviour();
        let is_it = |it: &Component| it.accepts(table.inputs()) && it.behaviour == behaviour;
        let kind = match self.library.gates().iter().position(is_it) {
            Some(kind) => kind as u16,
            None => self.add(lut(table))?.cell.component.expect("a LUT is a gate"),
        };
        self.tables.insert(table.clone(), kind);
        Ok(kind)
    }

    pub fn register(&mut self, register: Register) -> Result<Rc<KnownCell>> {
        if !self.registers.contains_key(&register) {
            let known = self.add(register.cell())?;
            self.registers.insert(register, known);
        }
        Ok(self.registers[&register].clone())
    }

    fn add(&mut self, cell: Cell) -> Result<Rc<KnownCell>> {
        let number = self.library.add(cell)?;
        let cell = self.library.cell(number).clone();
        Ok(Rc::new(KnownCell { number, role: cell.role(), cell }))
    }

    /// The cell of a Liberty file, or else a built-in one, or else the black box of its `declaration`.
    pub fn cell(
        &mut self,
        name: &str,
        parameters: &[(String, String)],
        declaration: Option<&Module<'_>>,
    ) -> Result<Option<Rc<KnownCell>>> {
        if let Some(known) = self.cells.get(name).and_then(|variants| variants.get(parameters)) {
            return Ok(Some(known.clone()));
        }
        let cell = match self.find_in_liberty(name)? {
            Some(cell) => Some(cell),
            None => primitive(name, parameters)?.or_else(|| declaration.map(declared)),
        };
        let Some(cell) = cell else { return Ok(None) };
        // One that Yosys defines from its parameters has them in its own order.
        let parameters_of = if cell.parameters.is_empty() { parameters } else { &cell.parameters };
        let known = self.add(Cell { parameters: parameters_of.to_vec(), ..cell })?;
        self.cells.entry(name.to_owned()).or_default().insert(parameters.to_vec(), known.clone());
        Ok(Some(known))
    }

    fn find_in_liberty(&mut self, name: &str) -> Result<Option<Cell>> {
        if self.others.is_none() && !self.chosen.has(name) && !name.starts_with('$') {
            let skip = |error: anyhow::Error| progress::note(format!("{error:#}"));
            let names = self.libraries.names();
            let loaded =
                names.iter().filter_map(|it| self.libraries.library(it).map_err(skip).ok());
            self.others = Some(loaded.map(LibraryCells::of).collect());
        }
        // The library that has given cells so far is asked first.
        let called = &self.library.library().name;
        let mut sources: Vec<_> = self.liberty().filter(|library| library.has(name)).collect();
        sources.sort_by_key(|library| library.name() != called);
        let Some(first) = sources.first() else { return Ok(None) };
        if let Some(second) =
            sources.get(1).filter(|it| !self.is_named && it.name() != first.name())
        {
            progress::note(format!(
                "`{name}` is a cell of both `{}` and `{}`: the first is used, unless --library names another",
                first.name(),
                second.name()
            ));
        }
        let (cell, library) = (first.find(name)?, first.name().to_owned());
        if !std::mem::replace(&mut self.is_named, true) {
            self.library.call(&library);
        }
        Ok(cell)
    }

    /// Notes that the instances of a cell are no part of the design.
    pub fn leave_out(&mut self, name: &str) {
        self.left_out.insert(name.to_owned());
    }

    /// What to say of a cell that is nowhere to be found.
    pub fn unknown(&self, name: &str) -> String {
        let mut known: Vec<&str> = self.liberty().flat_map(LibraryCells::names).collect();
        known.sort_unstable();
        let advice = match suggest::nearest(name, known.iter().copied()) {
            _ if name.starts_with('$') => {
                "Yosys's `synth` or `techmap` turns it into gates. Or ".to_owned()
            }
            Some(near) => format!("did you mean `{near}`? If not, "),
            None => String::new(),
        };
        let several = if known.is_empty() { "" } else { " (several are separated by commas)" };
        format!(
            "`{name}` is an unknown cell: {advice}pass its Liberty file with --library{several}, or declare it in the netlist"
        )
    }

    /// The design's library. Notes name the cells that are not all there.
    pub fn finish(self) -> Result<Arc<Library>> {
        let known = self.cells.values().flat_map(HashMap::values);
        let drives = |it: &Cell| {
            it.pins.iter().any(|pin| matches!(pin.direction, Direction::Output | Direction::Inout))
        };
        let opaque = known.filter(|it| it.role == Role::BlackBox && drives(&it.cell));
        for (what, names) in [
            (
                "black boxes, whose pins count as inputs and outputs",
                opaque.map(|it| it.cell.name.clone()).collect(),
            ),
            ("left out, as they are in no library and have no signal pins", self.left_out),
        ] {
            if !names.is_empty() {
                progress::note(format!("{what}: {}", Vec::from_iter(names).join(", ")));
            }
        }
        Ok(self.library.finish()?.into())
    }
}

/// The black box that a module without contents declares.
fn declared(module: &Module<'_>) -> Cell {
    let names =
        |nets: &[Literal<'_>]| nets.iter().map(|net| net.name().to_owned()).collect::<HashSet<_>>();
    let (inputs, outputs) = (names(&module.inputs), names(&module.outputs));
    let (mut pins, mut seen) = (Vec::new(), HashSet::default());
    // BLIF lists a bidirectional port twice.
    for (port, nets) in module.ports.iter().filter(|port| seen.insert(port.0)) {
        pins.extend(nets.iter().map(|net| {
            let direction = match (inputs.contains(net.name()), outputs.contains(net.name())) {
                (true, false) => Direction::Input,
                (false, true) => Direction::Output,
                _ => Direction::Inout,
            };
            let index = net.name()[port.len()..].trim_matches(['[', ']']).parse().ok();
            Pin::new(port, index, direction)
        }));
    }
    Cell { name: module.name.to_owned(), origin: Origin::Declaration, pins, ..Cell::default() }
}
