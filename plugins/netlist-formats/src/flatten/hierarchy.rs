//! How a file's modules contain one another: which is the circuit, and how large it unfolds.

use anyhow::{Error, Result};
use cosym_cells::Register;
use cosym_core::limits::{GRAPH_SIZE, NESTING};
use cosym_core::memory::{self, Claim};
use cosym_core::{Source, progress};
use foldhash::{HashMap, HashSet};

use crate::module::{Instance, Item, Module};

// Bytes at the peak of flattening, fitted to hierarchies of 2^11 to 2^19 leaves. They are rounded
// up, as a cap on address space also counts the room that growing lists have not yet used.
const CELL_BYTES: f64 = 100.0;
const PIN_BYTES: f64 = 16.0;
const INSTANCE_BYTES: f64 = 200.0;
/// For each byte of a net's name, which is held more than once.
const NAME_BYTES: f64 = 4.0;

/// The module that no other uses. Among several, `choose` gives the circuit if the format can tell.
pub(crate) fn top<'m, 'a>(
    source: &Source,
    modules: &'m [Module<'a>],
    choose: impl FnOnce(&[&'m Module<'a>]) -> Option<&'m Module<'a>>,
) -> Result<&'m Module<'a>> {
    let instances = modules.iter().flat_map(|module| &module.instances);
    let used: HashSet<&str> = instances.map(|instance| instance.module).collect();
    let is_root = |module: &&Module<'_>| !used.contains(module.name) && !module.is_black_box;
    let roots: Vec<_> = modules.iter().filter(is_root).collect();
    let [first, second, ..] = roots[..] else {
        // With no root some module contains itself, which is refused later with its line.
        let only = roots.first().copied().or(modules.last());
        return only.ok_or_else(|| anyhow::anyhow!("{} has no module or model", source.name()));
    };
    let Some(top) = choose(&roots) else {
        let rest =
            format!("could be the circuit, and so could `{}`: name the file after one", first.name);
        return Err(error(source, second.offset, second.name, &rest));
    };
    progress::note(format!(
        "{} has {} modules that no other uses, and `{}` is taken for the circuit",
        source.name(),
        roots.len(),
        top.name
    ));
    Ok(top)
}

fn error(source: &Source, offset: usize, name: &str, rest: &str) -> Error {
    source.error(offset..offset + name.len(), format!("`{name}` {rest}"))
}

/// A file's modules, by name.
pub(super) struct Hierarchy<'m, 'a> {
    source: &'m Source,
    modules: HashMap<&'a str, &'m Module<'a>>,
}

/// What a module unfolds into.
#[derive(Clone, Copy)]
struct Size {
    /// Those of cells and of instances, and one for each instance itself.
    pins: u64,
    cells: u64,
    instances: u64,
    /// The length of the names of all the cells' outputs.
    net_names: f64,
    /// The length of the names of all the instances.
    instance_names: f64,
    /// Whether it has cells, or flip-flops that are not plain.
    is_synthesised: bool,
}

impl Size {
    /// That of a cell.
    const CELL: Size = Size {
        pins: 0,
        cells: 1,
        instances: 0,
        net_names: 0.0,
        instance_names: 0.0,
        is_synthesised: true,
    };

    /// Adds an instance of a module of size `inner`.
    fn add(&mut self, instance: &Instance<'_>, inner: Size) {
        let connected: usize = instance.connections.iter().map(|it| it.nets.len()).sum();
        let prefix = (instance.name.len() + 1) as f64;
        self.pins += inner.pins + connected as u64;
        self.is_synthesised |= inner.is_synthesised;
        self.cells += inner.cells;
        self.instances += inner.instances + 1;
        self.net_names += inner.net_names + prefix * inner.cells as f64;
        self.instance_names += inner.instance_names + prefix * (inner.instances + 1) as f64;
    }

    fn bytes(self) -> f64 {
        CELL_BYTES * self.cells as f64
            + PIN_BYTES * self.pins as f64
            + INSTANCE_BYTES * self.instances as f64
            + NAME_BYTES * self.net_names
            + self.instance_names
    }
}

impl<'m, 'a> Hierarchy<'m, 'a> {
    /// A module is passed over if `is_cell` says that the user's library has its name.
    pub fn new(
        source: &'m Source,
        modules: &'m [Module<'a>],
        is_cell: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut by_name = HashMap::default();
        for module in modules.iter().filter(|module| !is_cell(module.name)) {
            if by_name.insert(module.name, module).is_some() {
                return Err(error(source, module.offset, module.name, "is defined twice"));
            }
        }
        Ok(Hierarchy { source, modules: by_name })
    }

    /// The module that an instance unfolds into. Without one it is a cell.
    pub fn module_of(&self, instance: &Instance<'a>) -> Option<&'m Module<'a>> {
        self.modules.get(instance.module).copied().filter(|module| !module.is_black_box)
    }

    /// The module that declares the ports of a cell.
    pub fn declaration_of(&self, cell: &str) -> Option<&'m Module<'a>> {
        self.modules.get(cell).copied()
    }

    /// Sets aside the memory for `top` to unfold in. One that is too large is refused before any work.
    /// Also says whether it has cells, or flip-flops that are not plain.
    pub fn survey(&self, top: &Module<'a>) -> Result<(Option<Claim>, bool)> {
        let size = self.size(top, 0, &mut HashMap::default())?;
        // A flat file is no larger in memory than the limit on its bytes allows.
        if top.instances.iter().all(|instance| self.module_of(instance).is_none()) {
            return Ok((None, size.is_synthesised));
        }
        let what = format_args!(
            "unfolds into {} gates in {} instances, which",
            size.cells, size.instances
        );
        let claim = memory::claim(size.bytes(), what)
            .map_err(|cause| error(self.source, top.offset, top.name, &cause.to_string()))?;
        Ok((Some(claim), size.is_synthesised))
    }

    fn size(
        &self,
        module: &Module<'a>,
        depth: usize,
        known: &mut HashMap<&'a str, Size>,
    ) -> Result<Size> {
        let outputs = module.items.iter().map(|(_, literals)| &module.literals[literals.start]);
        let is_special = |item: Item| match item {
            Item::Register(register, _) => register != Register::PLAIN,
            other => other == Item::ThreeState,
        };
        let mut size = Size {
            is_synthesised: module.items.iter().any(|it| is_special(it.0)),
            pins: 1 + module.literals.len() as u64,
            cells: module.items.len() as u64,
            instances: 0,
            net_names: outputs.map(|output| output.name().len() as f64).sum(),
            instance_names: 0.0,
        };
        for instance in &module.instances {
            let error = |rest: String| error(self.source, instance.offset, instance.module, &rest);
            if depth == NESTING.get() {
                return Err(error(NESTING.refusal("contains itself, or its depth")));
            }
            let inner = match (self.module_of(instance), known.get(instance.module)) {
                (None, _) => Size::CELL,
                (_, Some(&inner)) => inner,
                (Some(module), None) => self.size(module, depth + 1, known)?,
            };
            size.add(instance, inner);
            if size.pins > GRAPH_SIZE.get() as u64 {
                return Err(error(GRAPH_SIZE.refusal("unfolds into a number of pins that")));
            }
        }
        known.insert(module.name, size);
        Ok(size)
    }
}
