//! What one run of a script works with.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use cosym_cells::Liberty;
use cosym_core::function::Caller;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::registry::Registered;
use cosym_core::rewriting::Model;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Library, Options, Registry, Source, files,
    progress, suggest,
};
use cosym_yaml_library::YamlLibrary;
use parking_lot::Mutex;
use rhai::Dynamic;

use crate::Host;
use crate::output::Output;

/// The plugins, the user's choices that hold for every command, and the places to write to.
pub struct Job {
    /// The program that runs it.
    pub host: Host,
    /// The plugins.
    pub registry: Arc<Registry>,
    /// Where it may write.
    pub output: Output,
    /// The library named by `--library`, which netlists are then read with.
    pub library: Option<Arc<Library>>,
    /// The flags that say how files are read, such as `--columns`.
    pub reading: Options,
    /// With `--json`, standard output is kept for the result alone.
    pub is_json: bool,
    /// What the script sees as `args`, once it runs.
    pub args: OnceLock<Dynamic>,
    has_printed: AtomicBool,
    /// The libraries that have been built, as a script may ask for one in each of its tasks.
    built: Mutex<HashMap<String, Arc<Library>>>,
}

impl Job {
    /// A job that may write nowhere.
    pub fn new(host: Host, registry: Arc<Registry>) -> Job {
        let (output, library, reading, is_json, args, has_printed, built) = Default::default();
        Job { host, registry, output, library, reading, is_json, args, has_printed, built }
    }

    /// Does `work` in a context of its own, on so many `threads`; with 0, on one for each core.
    pub fn run<T: Send>(&self, threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
        let context = cosym_core::Context::current().fork();
        context.set_registry(self.registry.clone());
        context.run(threads, work)
    }

    /// A library by its name, or from a YAML file, or from Liberty files with commas between.
    pub fn find_library(&self, name_or_file: &str) -> Result<Arc<Library>> {
        if let Some(library) = self.built.lock().get(name_or_file) {
            return Ok(library.clone());
        }
        let library = self.build_library(name_or_file)?;
        self.built.lock().insert(name_or_file.to_owned(), library.clone());
        Ok(library)
    }

    /// Has libraries read from their files again, which may since have been edited.
    pub fn forget_library_files(&self) {
        self.built.lock().retain(|name, _| self.registry.libraries.has(name));
    }

    fn build_library(&self, name_or_file: &str) -> Result<Arc<Library>> {
        let path = Path::new(name_or_file);
        if Liberty::EXTENSIONS.contains(&files::extension(path).as_str()) {
            let names =
                if path.is_file() { vec![name_or_file] } else { name_or_file.split(',').collect() };
            let sources = names.into_iter().map(|name| self.load(name)).collect::<Result<_>>()?;
            return Ok(self.registry.libraries.build(&Liberty(sources))?.into());
        }
        let is_file = matches!(files::extension(path).as_str(), "yaml" | "yml") || path.is_file();
        if is_file && self.registry.libraries.find(name_or_file).is_none() {
            let file = YamlLibrary(self.load(name_or_file)?);
            return Ok(self.registry.libraries.build(&file)?.into());
        }
        self.registry.library(name_or_file)
    }

    /// The library that a script names, or else the one that the user named, or else the default.
    pub fn library_or_default(&self, name_or_file: Option<&str>) -> Result<Arc<Library>> {
        match (name_or_file, &self.library) {
            (None, Some(chosen)) => Ok(chosen.clone()),
            (name, _) => self.find_library(name.unwrap_or(DEFAULT_LIBRARY)),
        }
    }

    /// Reads a file, a bundled example, or what the job itself has written.
    pub fn load(&self, name: &str) -> Result<Source> {
        match self.output.locate(name.as_ref()) {
            staged if staged != Path::new(name) => Ok(files::load(&staged)?.called(name)),
            _ => self.host.front_end.load(name),
        }
    }

    /// Reads a file, or a bundled example, in the format that its extension selects.
    pub fn read(&self, name: &str) -> Result<Document> {
        self.read_with(name, &self.reading)
    }

    /// The same with other `options` than the flags give. Each must be a parameter of some format.
    pub fn read_with(&self, name: &str, options: &Options) -> Result<Document> {
        let format = self.registry.format_of(name.as_ref());
        let format = format.map_err(|error| what_else_it_is(name).unwrap_or(error))?;
        ensure!(
            format.plugin.holds() != DocumentKind::Rules,
            "{name} is a rule model, which goes to `cosym simulate`, or to `cosym convert` for a .yaml file"
        );
        let (all, own) = (self.registry.reading_parameters(), &format.info.parameters);
        for option in options.0.keys().filter(|&option| own.iter().all(|it| it.name != *option)) {
            let known = || all.iter().map(|parameter| &parameter.name);
            ensure!(known().any(|it| it == option), suggest::unknown("option", option, known()));
            if self.reading.0.contains_key(option) {
                progress::note(format!("--{} does not apply to {name}", option.replace('_', "-")));
            }
        }
        let source = self.load(name)?;
        match &self.library {
            Some(library) => format.read(&source, library, options),
            None => format.read(&source, self, options),
        }
    }

    /// The format of rule models that the extension of `name` selects, unless that is YAML.
    pub fn rule_format(&self, name: &str) -> Option<&Registered<dyn FileFormat>> {
        let extension = files::extension(name.as_ref());
        self.registry.formats.iter().find(|format| {
            format.plugin.holds() == DocumentKind::Rules
                && format.plugin.extensions().contains(&extension)
        })
    }

    /// Reads a rule model, in the format that its extension selects or else as YAML.
    pub fn read_rules(&self, name: &str) -> Result<Arc<Model>> {
        let source = self.load(name)?;
        let Some(format) = self.rule_format(name) else { return Ok(Model::parse(source)?.into()) };
        match format.read(&source, self, &self.reading)? {
            Document::Rules(model) => Ok(model),
            other => bail!("a rule model is needed, but {name} is {}", other.kind()),
        }
    }

    /// Prints what a script has to say to people.
    pub fn print(&self, text: &str) {
        self.has_printed.store(true, Ordering::Relaxed);
        if !self.is_json {
            self.host.front_end.print(text);
        }
    }

    pub(crate) fn has_printed(&self) -> bool {
        self.has_printed.load(Ordering::Relaxed)
    }
}

/// Says where a file belongs that cosym knows, but not as a model.
fn what_else_it_is(name: &str) -> Option<anyhow::Error> {
    let it_is = match files::extension(name.as_ref()).as_str() {
        _ if Path::new(name).is_dir() => "a folder",
        "yaml" | "yml" => "YAML: a rule model goes to `cosym simulate`, and a library to --library",
        "lib" | "liberty" => "a Liberty file, which goes to --library",
        "jsonl" => "JSON lines: observations go to `cosym diagnose --observations`",
        "profile" => "a profile, for `cosym twin`",
        "rhai" => "a script, which is run as `cosym FILE`",
        _ => return None,
    };
    Some(anyhow::anyhow!("a netlist, a network or an edge list is needed, but {name} is {it_is}"))
}

/// A file can name only what is in the registry, never another file.
impl Libraries for Job {
    fn library(&self, name: &str) -> Result<Arc<Library>> {
        self.registry.libraries.get(name)?;
        self.find_library(name)
    }

    fn names(&self) -> Vec<String> {
        self.registry.names()
    }
}

impl Caller for Job {
    fn registry(&self) -> Result<Arc<Registry>> {
        Ok(self.registry.clone())
    }

    fn library(&self, usual: &str) -> Result<Arc<Library>> {
        self.library.clone().map_or_else(|| self.find_library(usual), Ok)
    }

    fn load(&self, path: &str) -> Result<Source> {
        Job::load(self, path)
    }

    fn save(
        &self,
        path: &str,
        contents: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        self.output.save(path.as_ref(), contents)
    }
}
