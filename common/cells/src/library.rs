//! Cells in a component library. It starts with plain gates, and goes on with what the cells need.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::library::{Component, DEFAULT_LIBRARY};
use cosym_core::{Library, Names};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::function::WIDEST_FUNCTION;
use crate::{Cell, Origin, TruthTable, bits_of_number, lut};

/// Beside a Liberty file's cells, a plain gate is picked only for a node that none of them fits.
const LAST_RESORT_WEIGHT: f64 = 1e-9;

/// Starts the name of a component that is no whole cell.
const PART_MARK: char = '~';

/// What [`Library::cells`] holds.
#[derive(Serialize, Deserialize)]
struct Stored {
    /// How many of the first components are plain gates.
    gates: usize,
    cells: Vec<Cell>,
}

/// All the cells of a library.
pub(crate) fn cells_of(library: &Library) -> Result<Vec<Cell>> {
    let Some(stored) = &library.cells else { return Ok(Vec::new()) };
    let cells = Stored::deserialize(&**stored).context("the library's cells are damaged")?.cells;
    let fits = |cell: &Cell, kind: u16| {
        let inputs = cell.pins_of(crate::Direction::Input).count();
        let component = library.components.get(usize::from(kind));
        component.is_some_and(|it| it.min_inputs == inputs && it.max_inputs == Some(inputs))
    };
    let is_sound = |cell: &Cell| cell.is_sound() && cell.component.is_none_or(|it| fits(cell, it));
    ensure!(cells.iter().all(is_sound), "the library's cells are damaged");
    Ok(cells)
}

/// Whether a library has cells other than Yosys's own gates and flip-flops.
pub fn has_cells(library: &Library) -> bool {
    let mut all = library.cells.iter().filter_map(|stored| stored["cells"].as_array()).flatten();
    all.any(|cell| cell["origin"] != "yosys" || cell["name"] == crate::THREE_STATE_BUFFER)
}

/// The Liberty cells of a library, by name. A design uses few of them, so each is unpacked on demand.
pub struct LibraryCells {
    library: Arc<Library>,
    places: HashMap<String, usize>,
}

impl LibraryCells {
    /// Of any library: one that is no Liberty file has none.
    pub fn of(library: Arc<Library>) -> LibraryCells {
        let all = library.cells.iter().filter_map(|stored| stored["cells"].as_array()).flatten();
        let named = all.enumerate().filter(|(_, cell)| cell["origin"] == "liberty");
        let places = named.filter_map(|(at, cell)| Some((cell["name"].as_str()?.to_owned(), at)));
        LibraryCells { places: places.collect(), library }
    }

    /// The library's name.
    pub fn name(&self) -> &str {
        &self.library.name
    }

    /// The names of its cells, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.places.keys().map(String::as_str)
    }

    /// Whether it has a cell called `name`.
    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// The cell called `name`.
    pub fn find(&self, name: &str) -> Result<Option<Cell>> {
        let found = self.library.cells.as_deref().zip(self.places.get(name));
        let cell = found.map(|(stored, &place)| Cell::deserialize(&stored["cells"][place]));
        let cell = cell.transpose()?;
        ensure!(cell.iter().all(Cell::is_sound), "the cell `{name}` is damaged");
        Ok(cell)
    }
}

/// Makes a library of plain gates and cells.
pub struct LibraryBuilder {
    library: Library,
    gates: usize,
    cells: Vec<Cell>,
    /// The components that are no whole cell, and whether each is auxiliary.
    parts: HashMap<(String, TruthTable, bool), u16>,
}

impl LibraryBuilder {
    /// Starts with the plain gates and the faults of `base`.
    pub fn new(base: &Library) -> LibraryBuilder {
        let mut library = Library { auxiliary: Default::default(), cells: None, ..base.clone() };
        if let Some(gates) = base.cells.as_ref().and_then(|stored| stored["gates"].as_u64()) {
            library.components.truncate(gates as usize);
            library.name = DEFAULT_LIBRARY.to_owned();
        }
        let (gates, (cells, parts)) = (library.components.len(), Default::default());
        LibraryBuilder { library, gates, cells, parts }
    }

    /// The library's plain gates.
    pub fn gates(&self) -> &[Component] {
        &self.library.components[..self.gates]
    }

    /// The library so far, without its cells.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Gives it another name.
    pub fn call(&mut self, name: &str) {
        self.library.name = name.to_owned();
    }

    /// The cell that [`LibraryBuilder::add`] gave this number.
    pub fn cell(&self, number: u32) -> &Cell {
        &self.cells[number as usize]
    }

    /// Adds a cell, with a component if it is a gate. Gives its number.
    pub fn add(&mut self, mut cell: Cell) -> Result<u32> {
        let component = cell.table().map(|table| {
            let name = match cell.parameters.is_empty() {
                true => cell.name.clone(),
                false => format!("{}_{}", cell.name, table.hexadecimal()),
            };
            let name = name.replace("$lut", &format!("LUT{}", table.inputs()));
            self.component(name, &table, 1.0, false)
        });
        cell.component = component.transpose()?;
        self.cells.push(cell);
        Ok(self.cells.len() as u32 - 1)
    }

    /// The component for one output of a cell that has several.
    pub fn output(&mut self, name: &str, table: &TruthTable) -> Result<u16> {
        self.part(name, table, false)
    }

    /// A component that is not counted, and never fails.
    pub fn auxiliary(&mut self, name: &str, table: &TruthTable) -> Result<u16> {
        self.part(name, table, true)
    }

    fn part(&mut self, name: &str, table: &TruthTable, is_auxiliary: bool) -> Result<u16> {
        let key = (name.to_owned(), table.clone(), is_auxiliary);
        if let Some(&kind) = self.parts.get(&key) {
            return Ok(kind);
        }
        let kind = self.component(format!("{PART_MARK}{name}"), table, 0.0, is_auxiliary)?;
        self.parts.insert(key, kind);
        Ok(kind)
    }

    fn component(
        &mut self,
        name: String,
        table: &TruthTable,
        weight: f64,
        is_auxiliary: bool,
    ) -> Result<u16> {
        let faults = if is_auxiliary { 0 } else { self.library.faults.len() as u16 };
        let kind = add_component(&mut self.library, name, table, (0..faults).collect())?;
        self.library.components[usize::from(kind)].weight = weight;
        self.library.auxiliary.extend(is_auxiliary.then_some(kind));
        Ok(kind)
    }

    /// The library with all that was added.
    pub fn finish(self) -> Result<Library> {
        let LibraryBuilder { mut library, gates, cells, .. } = self;
        if cells.iter().any(|cell| cell.origin == Origin::Liberty && cell.component.is_some()) {
            let plain = library.components[..gates].iter_mut();
            plain.for_each(|gate| gate.weight = gate.weight.min(LAST_RESORT_WEIGHT));
        }
        if !cells.is_empty() || library.components.len() > gates {
            let stored: Value = serde_json::to_value(Stored { gates, cells })?;
            library.cells = Some(stored.into());
        }
        Ok(library)
    }
}

/// `library` with the LUTs among the components that a graph's nodes name, such as `LUT2_4`.
///
/// # Errors
/// If they name parts of cells, which no graph can put together again.
pub fn with_luts(library: Arc<Library>, components: &Names) -> Result<Arc<Library>> {
    let is_part = |name: &&str| name.starts_with(['$', PART_MARK]) && library.find(name).is_none();
    if let Some(part) = components.iter().find(is_part) {
        bail!(
            "`{part}` is of a synthesised design, whose graph does not make it again: use its .v or .blif"
        );
    }
    let table = |name: &str| {
        let (inputs, digits) = name.strip_prefix("LUT")?.split_once('_')?;
        let inputs = inputs.parse().ok().filter(|&inputs| inputs <= WIDEST_FUNCTION)?;
        let bits =
            bits_of_number(&format!("'h{digits}")).filter(|_| library.find(name).is_none())?;
        Some(TruthTable::from_fn(inputs, |row| bits.get(row) == Some(&true)))
    };
    let tables: Vec<TruthTable> = components.iter().filter_map(table).collect();
    if tables.is_empty() {
        return Ok(library);
    }
    let mut builder = LibraryBuilder::new(&library);
    builder.call(&library.name);
    let mut cells = cells_of(&library)?.into_iter().chain(tables.iter().map(lut));
    cells.try_for_each(|cell| builder.add(cell).map(drop))?;
    Ok(builder.finish()?.into())
}

/// Adds a component that is never picked at random.
pub(crate) fn add_component(
    library: &mut Library,
    name: String,
    table: &TruthTable,
    faults: Vec<u16>,
) -> Result<u16> {
    let (kind, values) = (library.components.len(), library.signal.len());
    ensure!(values == 2, "it is logic, but the wires of `{}` have {values} values", library.name);
    ensure!(kind + 1 < usize::from(u16::MAX), "a design can have {kind} kinds of cell and LUT");
    let (inputs, behaviour) = (table.inputs(), table.behaviour());
    let (min_inputs, max_inputs) = (inputs, Some(inputs));
    library.components.push(Component {
        name,
        min_inputs,
        max_inputs,
        behaviour,
        weight: 0.0,
        faults,
    });
    Ok(kind as u16)
}
