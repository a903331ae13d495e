//! Where plugins are found by name. Built-in and third-party ones are registered alike.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::{
    ComponentLibrary, Document, FileFormat, FunctionSet, InferenceBackend, Libraries, Library,
    MetricSet, Options, Parameter, Plugin, PluginInfo, RuleSystem, Solver, Source,
    TopologyGenerator, files, suggest,
};

/// This extension says nothing of a file's contents, so a plugin may take it from a built-in format.
const PLAIN_TEXT: &str = "txt";

/// Where a plugin came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// It is part of the program.
    #[default]
    BuiltIn,
    /// It was loaded from this file.
    File(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::BuiltIn => out.write_str("built-in"),
            Origin::File(path) => path.display().fmt(out),
        }
    }
}

/// A plugin in the registry.
pub struct Registered<T: ?Sized> {
    /// What it says about itself.
    pub info: PluginInfo,
    /// Where it came from.
    pub origin: Origin,
    /// The plugin.
    pub plugin: Arc<T>,
}

impl<T: ?Sized> Clone for Registered<T> {
    fn clone(&self) -> Self {
        Registered {
            info: self.info.clone(),
            origin: self.origin.clone(),
            plugin: self.plugin.clone(),
        }
    }
}

impl<T: ?Sized> Clone for Shelf<T> {
    fn clone(&self) -> Self {
        Shelf { kind: self.kind, entries: self.entries.clone(), deferred: self.deferred.clone() }
    }
}

/// The plugins that implement one trait, in the order of their registration.
pub struct Shelf<T: ?Sized> {
    kind: &'static str,
    entries: Vec<Registered<T>>,
    deferred: Vec<Arc<Deferred<T>>>,
}

/// A plugin that is listed, but is loaded only when it is asked for by name.
struct Deferred<T: ?Sized> {
    info: PluginInfo,
    origin: Origin,
    load: Box<dyn Fn() -> Result<Arc<T>> + Send + Sync>,
    loaded: OnceLock<Registered<T>>,
}

impl<T: ?Sized + Plugin> Shelf<T> {
    fn new(kind: &'static str) -> Shelf<T> {
        Shelf { kind, entries: Vec::new(), deferred: Vec::new() }
    }

    /// Registers a plugin that is part of the program.
    pub fn add(&mut self, plugin: Arc<T>) -> Result<()> {
        self.add_from(Origin::BuiltIn, plugin)
    }

    /// Registers a plugin. Its name must be new on this shelf.
    pub fn add_from(&mut self, origin: Origin, plugin: Arc<T>) -> Result<()> {
        let entry = self.entry(origin, plugin)?;
        self.check_is_new(&entry.info.name)?;
        self.entries.push(entry);
        Ok(())
    }

    /// Lists a plugin as `info`. Only [`Shelf::get`] calls `load`; until then nothing else finds it.
    pub fn add_deferred(
        &mut self,
        origin: Origin,
        info: PluginInfo,
        load: impl Fn() -> Result<Arc<T>> + Send + Sync + 'static,
    ) -> Result<()> {
        self.check_is_new(&info.name)?;
        let (load, loaded) = (Box::new(load), OnceLock::new());
        self.deferred.push(Arc::new(Deferred { info, origin, load, loaded }));
        Ok(())
    }

    fn prefer(&mut self, other: &Shelf<T>) {
        for entry in &mut self.entries {
            other.find(&entry.info.name).into_iter().for_each(|own| entry.clone_from(own));
        }
    }

    fn check_is_new(&self, name: &str) -> Result<()> {
        match self.listings().find(|listing| listing.info.name == name) {
            Some(taken) => {
                bail!("there is already a {} called `{name}` ({})", self.kind, taken.origin)
            }
            None => Ok(()),
        }
    }

    /// Whether a plugin called `name` is listed, loaded or not.
    pub fn has(&self, name: &str) -> bool {
        self.listings().any(|listing| listing.info.name == name)
    }

    /// Registers a plugin before all the others, and in place of any that has its name.
    pub fn add_in_front(&mut self, origin: Origin, plugin: Arc<T>) -> Result<()> {
        let entry = self.entry(origin, plugin)?;
        self.entries.retain(|other| other.info.name != entry.info.name);
        self.entries.insert(0, entry);
        Ok(())
    }

    fn entry(&self, origin: Origin, plugin: Arc<T>) -> Result<Registered<T>> {
        let info = plugin.info();
        info.validate().with_context(|| format!("{} `{}`", self.kind, info.name))?;
        Ok(Registered { info, origin, plugin })
    }

    /// The plugin called `name`, if there is one.
    pub fn find(&self, name: &str) -> Option<&Registered<T>> {
        self.iter().find(|entry| entry.info.name == name)
    }

    /// The plugin called `name`, or an error that suggests another.
    pub fn get(&self, name: &str) -> Result<&Registered<T>> {
        if let Some(deferred) = self.deferred.iter().find(|it| it.info.name == name) {
            if let Some(entry) = deferred.loaded.get() {
                return Ok(entry);
            }
            let plugin =
                (deferred.load)().with_context(|| format!("plugin {}", deferred.origin))?;
            let entry = self.entry(deferred.origin.clone(), plugin)?;
            return Ok(deferred.loaded.get_or_init(|| entry));
        }
        let known = self.listings().map(|listing| &listing.info.name);
        self.find(name).with_context(|| suggest::unknown(self.kind, name, known))
    }

    /// Every plugin on the shelf.
    pub fn iter(&self) -> impl Iterator<Item = &Registered<T>> + Clone {
        self.entries.iter()
    }

    fn listings(&self) -> impl Iterator<Item = Listing<'_>> + Clone {
        let loaded = self.iter().map(|entry| (&entry.info, &entry.origin));
        let deferred = self.deferred.iter().map(|deferred| {
            (deferred.loaded.get().map_or(&deferred.info, |entry| &entry.info), &deferred.origin)
        });
        loaded.chain(deferred).map(|(info, origin)| Listing { kind: self.kind, info, origin })
    }
}

/// What the registry knows about a plugin of any kind.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The shelf that it is on: `generator`, `library`, `backend` and so on.
    pub kind: &'static str,
    /// What it says about itself.
    pub info: &'a PluginInfo,
    /// Where it came from.
    pub origin: &'a Origin,
}

/// Every plugin that is available. One plugin reaches another only through this.
#[derive(Clone)]
pub struct Registry {
    /// Topology generators.
    pub generators: Shelf<dyn TopologyGenerator>,
    /// Component libraries.
    pub libraries: Shelf<dyn ComponentLibrary>,
    /// Inference backends.
    pub backends: Shelf<dyn InferenceBackend>,
    /// Simulators of rule models.
    pub rule_systems: Shelf<dyn RuleSystem>,
    /// File formats.
    pub formats: Shelf<dyn FileFormat>,
    /// Solvers of numeric laws.
    pub solvers: Shelf<dyn Solver>,
    /// Sets of metrics.
    pub metrics: Shelf<dyn MetricSet>,
    /// Sets of script functions.
    pub functions: Shelf<dyn FunctionSet>,
}

impl Default for Registry {
    fn default() -> Registry {
        Registry {
            generators: Shelf::new("generator"),
            libraries: Shelf::new("library"),
            backends: Shelf::new("backend"),
            rule_systems: Shelf::new("simulator"),
            formats: Shelf::new("format"),
            solvers: Shelf::new("solver"),
            metrics: Shelf::new("metric_set"),
            functions: Shelf::new("function_set"),
        }
    }
}

impl Registry {
    /// Every plugin, shelf by shelf.
    pub fn listings(&self) -> impl Iterator<Item = Listing<'_>> + Clone {
        (self.generators.listings())
            .chain(self.libraries.listings())
            .chain(self.backends.listings())
            .chain(self.rule_systems.listings())
            .chain(self.formats.listings())
            .chain(self.solvers.listings())
            .chain(self.metrics.listings())
            .chain(self.functions.listings())
    }

    /// Replaces each plugin that `other` has too by that one.
    pub(crate) fn prefer(&mut self, other: &Registry) {
        self.generators.prefer(&other.generators);
        self.backends.prefer(&other.backends);
        self.rule_systems.prefer(&other.rule_systems);
        self.formats.prefer(&other.formats);
        self.solvers.prefer(&other.solvers);
        self.metrics.prefer(&other.metrics);
    }

    /// Checks that no two formats claim one extension, as the second would never be used. Rule models
    /// are read by their own commands, so their formats may share one with any other.
    pub fn check_extensions(&self) -> Result<()> {
        let claims = self.formats.iter().flat_map(|format| {
            let is_claimed = |it: &String| it != PLAIN_TEXT || format.origin != Origin::BuiltIn;
            let has_rules = format.plugin.holds() == crate::DocumentKind::Rules;
            format.plugin.extensions().into_iter().filter(is_claimed).map(move |it| (it, has_rules))
        });
        match claims.duplicates().next() {
            Some((extension, _)) => bail!("there is already a format for .{extension}"),
            None => Ok(()),
        }
    }

    /// The format that a file's extension selects.
    pub fn format_of(&self, path: &Path) -> Result<&Registered<dyn FileFormat>> {
        let extension = files::extension(path);
        let claimants = self.formats.iter().filter(|f| f.plugin.extensions().contains(&extension));
        let format =
            claimants.min_by_key(|f| extension == PLAIN_TEXT && f.origin == Origin::BuiltIn);
        format.with_context(|| {
            let known: Vec<_> = self.formats.iter().flat_map(|f| f.plugin.extensions()).collect();
            let (path, known) = (path.display(), known.join(", ."));
            format!("the extension of {path} names no known format; the known ones are .{known}")
        })
    }

    /// Reads a file in the format that its extension selects.
    pub fn read(&self, path: &Path) -> Result<Document> {
        self.read_with(path, self)
    }

    /// As [`Registry::read`], taking a system's components from `libraries`.
    pub fn read_with(&self, path: &Path, libraries: &dyn Libraries) -> Result<Document> {
        self.format_of(path)?.read(&files::load(path)?, libraries, &Options::default())
    }

    /// The parameters of all formats, each name once.
    pub fn reading_parameters(&self) -> Vec<Parameter> {
        let all = self.formats.iter().flat_map(|format| &format.info.parameters);
        all.unique_by(|parameter| &parameter.name).cloned().collect()
    }

    /// Writes a file in the format that its extension selects.
    pub fn write(&self, document: &Document, path: &Path) -> Result<()> {
        let format = self.format_of(path)?;
        files::save(path, |out| format.plugin.write(document, out))
    }
}

impl Registered<dyn FileFormat> {
    /// Reads `source` with those of `options` that the format declares.
    pub fn read(
        &self,
        source: &Source,
        libraries: &dyn Libraries,
        options: &Options,
    ) -> Result<Document> {
        let parameters =
            self.info.parameters.iter().cloned().map(Parameter::optional).collect_vec();
        let checked = options.declared_in(&parameters).checked(&parameters)?;
        self.plugin.read_with(source, libraries, &checked)
    }
}

impl Libraries for Registry {
    fn library(&self, name: &str) -> Result<Arc<Library>> {
        Ok(self.libraries.build(&*self.libraries.get(name)?.plugin)?.into())
    }

    fn names(&self) -> Vec<String> {
        self.libraries.iter().map(|library| library.info.name.clone()).collect()
    }
}
