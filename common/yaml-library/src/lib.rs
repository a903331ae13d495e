//! Component libraries written in YAML. `docs/libraries.md` describes the format.
//!
//! ```
//! use cosym_core::{ComponentLibrary, Source};
//! use cosym_yaml_library::YamlLibrary;
//!
//! let text = "{ signal: [off, on], components: { RELAY: { inputs: [a], output: a } } }";
//! let library = YamlLibrary(Source::new("relays.yaml", text)).library()?;
//! assert_eq!((library.name.as_str(), library.components.len()), ("relays", 1));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod component;
mod formulas;
mod part;
mod ports;
mod signal;

use anyhow::Result;
use cosym_core::library::Fault;
use cosym_core::yaml::{Node, Yaml};
use cosym_core::{ComponentLibrary, Library, Plugin, PluginInfo, Source};

use signal::{Ports, distinct_names};

const DEFAULT_HEALTHY: f64 = 0.99;

/// One library file.
#[derive(Clone, Debug)]
pub struct YamlLibrary(pub Source);

impl Plugin for YamlLibrary {
    /// A file that does not parse goes by its stem, and gives its error when it is used.
    fn info(&self) -> PluginInfo {
        let yaml = Yaml::parse(self.0.clone());
        let name = yaml.as_ref().ok().and_then(|yaml| yaml.root().value().get("name")?.as_str());
        let text = self.0.text();
        let about = text.lines().next().and_then(|line| line.strip_prefix('#')).unwrap_or_default();
        PluginInfo::new(name.unwrap_or(self.0.stem()), about.trim())
    }
}

impl ComponentLibrary for YamlLibrary {
    fn library(&self) -> Result<Library> {
        if let Some(base) = self.base() {
            anyhow::bail!("{} extends `{base}`, so the registry must build it", self.0.name());
        }
        self.extend(&Library { healthy: DEFAULT_HEALTHY, ..Library::default() })
    }

    fn base(&self) -> Option<String> {
        Some(Yaml::parse(self.0.clone()).ok()?.root().value().get("extends")?.as_str()?.to_owned())
    }

    fn extend(&self, base: &Library) -> Result<Library> {
        let yaml = Yaml::parse(self.0.clone())?;
        let (root, mut library) = (yaml.root(), base.clone());
        library.name = self.0.stem().to_owned();
        root.fields(KEYS)?;
        let mut entries = root.entries()?;
        entries.sort_by_key(|(key, _)| KEYS.iter().position(|known| known == key));
        for (key, node) in entries {
            read_entry(key, &node, &mut library)?;
        }
        if library.catalogue.parts.is_empty() && library.components.is_empty() {
            let example = "components: { RELAY: { inputs: [a], output: a } }";
            return Err(root.error(format!("a library needs a line such as `{example}`")));
        }
        Ok(library)
    }
}

/// In the order in which they are read: each may depend on those before it.
const KEYS: [&str; 11] = [
    "name",
    "extends",
    "solver",
    "undirected",
    "healthy",
    "signal",
    "signals",
    "variables",
    "constants",
    "faults",
    "components",
];

fn read_entry(key: &str, node: &Node<'_>, library: &mut Library) -> Result<()> {
    let catalogue = &mut library.catalogue;
    match key {
        "name" => library.name = node.text()?,
        "extends" if node.value().is_string() => {}
        "extends" => return Err(node.error("expected the name of a library")),
        "solver" => catalogue.solver = Some(node.text()?),
        "undirected" => {
            let value = node.value().as_bool();
            catalogue.undirected = value.ok_or_else(|| node.error("expected true or false"))?;
        }
        "healthy" => library.healthy = read_healthy(node)?,
        "signal" if library.signal.is_empty() => library.signal = signal::read(key, node)?.values,
        "signal" => return Err(node.key_error("the library that this extends has a signal")),
        "signals" => {
            for (name, values) in node.entries()? {
                if catalogue.signals.iter().any(|known| known.name == name) {
                    return Err(values.key_error("there is already a signal of this name"));
                }
                catalogue.signals.push(signal::read(name, &values)?);
            }
        }
        "variables" => catalogue.variables.extend(distinct_names(node)?),
        "constants" => formulas::read_constants(node, catalogue)?,
        "faults" => read_faults(node, library)?,
        _ => read_components(node, library)?,
    }
    Ok(())
}

/// Replaces the item that has the same name, or else adds to the list.
fn put<T>(list: &mut Vec<T>, item: T, name: fn(&T) -> &String) {
    match list.iter_mut().find(|known| name(known) == name(&item)) {
        Some(known) => *known = item,
        None => list.push(item),
    }
}

fn read_healthy(node: &Node<'_>) -> Result<f64> {
    let is_probability = |&healthy: &f64| healthy > 0.0 && healthy <= 1.0;
    (Some(node.number()?).filter(is_probability))
        .ok_or_else(|| node.error("`healthy` is a probability: above 0 and at most 1"))
}

fn read_faults(faults: &Node<'_>, library: &mut Library) -> Result<()> {
    for (name, node) in faults.entries()? {
        let defect = part::read_defect(name, &node, &library.catalogue)?;
        put(&mut library.catalogue.defects, defect, |defect| &defect.name);
        let output = node.entries()?.into_iter().find(|entry| entry.0 == "output");
        if let (Some((_, output)), Some(signal)) = (output, ports::own_signal(library)) {
            let output = Ports::alike(&signal, &["x"]).tabulate(&output)?;
            put(&mut library.faults, Fault { name: name.to_owned(), output }, |fault| &fault.name);
        }
    }
    Ok(())
}

fn read_components(components: &Node<'_>, library: &mut Library) -> Result<()> {
    let own_signal = ports::own_signal(library);
    let has_types = !library.catalogue.signals.is_empty();
    for (name, node) in components.entries()? {
        match &own_signal {
            Some(signal) if !part::is_rich(&node) => {
                let component = component::read(name, &node, signal, &library.faults)?;
                put(&mut library.components, component, |component| &component.name);
            }
            None if !has_types && !part::is_rich(&node) => {
                return Err(node.key_error("a library needs a line such as `signal: [low, high]`"));
            }
            _ => {
                let part = part::read(name, &node, library)?;
                put(&mut library.catalogue.parts, part, |part| &part.name);
            }
        }
    }
    if library.catalogue.solver.is_none() && !library.catalogue.parts.is_empty() {
        ports::promote_components(library);
    }
    Ok(())
}
