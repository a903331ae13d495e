//! How a file's modules contain one another: which is the circuit, and how large it unfolds.

use anyhow::{Error, Result};
use cosym_core::limits::{GRAPH_SIZE, NESTING};
use cosym_core::{Source, progress};
use foldhash::{HashMap, HashSet};

use crate::design::{Instance, Module};

/// The module that no other uses. Among several, `choose` gives the circuit if the format can tell.
pub(crate) fn top<'m, 'a>(
    source: &Source,
    modules: &'m [Module<'a>],
    choose: impl FnOnce(&[&'m Module<'a>]) -> Option<&'m Module<'a>>,
) -> Result<&'m Module<'a>> {
    let instances = modules.iter().flat_map(|module| &module.instances);
    let used: HashSet<&str> = instances.map(|instance| instance.module).collect();
    let roots: Vec<_> = modules.iter().filter(|module| !used.contains(module.name)).collect();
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
pub(crate) struct Hierarchy<'m, 'a> {
    source: &'m Source,
    modules: HashMap<&'a str, &'m Module<'a>>,
}

/// What a module unfolds into.
#[derive(Clone, Copy)]
struct Size {
    /// Those of cells and of instances, and one for each instance itself.
    pins: u64,
    cells: u64,
    /// Of the names of all the cells' outputs.
    name_bytes: u64,
}

impl<'m, 'a> Hierarchy<'m, 'a> {
    pub fn new(source: &'m Source, modules: &'m [Module<'a>]) -> Result<Self> {
        let mut by_name = HashMap::default();
        for module in modules {
            if by_name.insert(module.name, module).is_some() {
                return Err(error(source, module.offset, module.name, "is defined twice"));
            }
        }
        Ok(Hierarchy { source, modules: by_name })
    }

    pub fn module_of(&self, instance: &Instance<'a>) -> Result<&'m Module<'a>> {
        let rest = "is an undefined cell: add its definition to the file, or map the design to plain gates";
        let module = self.modules.get(instance.module).copied();
        module.ok_or_else(|| error(self.source, instance.offset, instance.module, rest))
    }

    /// Checks, before any work is done, that `top` unfolds into something that can be held.
    pub fn check_size(&self, top: &Module<'a>) -> Result<()> {
        self.size(top, 0, &mut HashMap::default()).map(drop)
    }

    fn size(
        &self,
        module: &Module<'a>,
        depth: usize,
        known: &mut HashMap<&'a str, Size>,
    ) -> Result<Size> {
        let outputs = module.cells.iter().map(|(_, literals)| &module.literals[literals.start]);
        let mut size = Size {
            pins: 1 + module.literals.len() as u64,
            cells: module.cells.len() as u64,
            name_bytes: outputs.map(|output| output.name().len() as u64).sum(),
        };
        for instance in &module.instances {
            let error = |rest: String| error(self.source, instance.offset, instance.module, &rest);
            if depth == NESTING.get() {
                return Err(error(NESTING.refusal("contains itself, or its depth")));
            }
            let inner = match known.get(instance.module) {
                Some(&inner) => inner,
                None => self.size(self.module_of(instance)?, depth + 1, known)?,
            };
            let connected: usize = instance.connections.iter().map(|it| it.nets.len()).sum();
            size.pins += inner.pins + connected as u64;
            size.cells += inner.cells;
            size.name_bytes += inner.name_bytes + inner.cells * (instance.name.len() as u64 + 1);
            if size.pins > GRAPH_SIZE.get() as u64 {
                return Err(error(GRAPH_SIZE.refusal("unfolds into a number of pins that")));
            }
        }
        known.insert(module.name, size);
        Ok(size)
    }
}
