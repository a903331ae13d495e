//! Adds the user's own plugins to the built-in ones.

mod libraries;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::{Origin, PluginInfo, Registry, files, progress};
use cosym_loader as native;

use crate::script::{Script, ScriptGenerator};
use crate::{Host, folders};

/// Every plugin that is built in, was dropped in, or is among the files that the user `named`.
pub fn registry(host: &Host, named: &[PathBuf]) -> Result<Registry> {
    without_installed(host, &[named, &installed()].concat())
}

/// As [`registry`], but with no native plugin other than those `named`.
pub fn without_installed(host: &Host, named: &[PathBuf]) -> Result<Registry> {
    let mut registry = host.front_end.built_in()?;
    libraries::add_dropped_in(host, &mut registry);

    let trusted = named.iter().cloned();
    let mut seen = HashSet::new();
    let mut is_new =
        |path: &PathBuf| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()));
    trusted.filter(&mut is_new).try_for_each(|path| load(host, &path, &mut registry))?;
    for script in Script::dropped_in().filter(Script::is_generator) {
        let path = PathBuf::from(script.source.name());
        // One that cannot be added must not stop other commands.
        if is_new(&path)
            && let Err(error) = add_unrun(host, &script, path, &mut registry)
        {
            progress::note(format!("plugin {}: {error:#}", script.source.name()));
        }
    }
    Ok(registry)
}

/// Lists a generator that was found unasked. Its script does not run until someone names it.
fn add_unrun(host: &Host, script: &Script, path: PathBuf, registry: &mut Registry) -> Result<()> {
    let (info, others) = (PluginInfo::new(&script.name(), &script.summary()), registry.clone());
    let host = host.clone();
    registry.generators.add_deferred(Origin::File(path.clone()), info, move || {
        Ok(Arc::new(ScriptGenerator::new(
            &host,
            &Script { source: files::load(&path)? },
            others.clone(),
        )?))
    })
}

/// Loads the generators that a command line names, whose parameters are among its flags.
pub fn load_those_named(registry: &Registry, words: &[String]) -> Result<()> {
    let values = words.iter().filter_map(|word| word.rsplit('=').next());
    let mut named = values.filter(|name| registry.generators.has(name));
    named.try_for_each(|name| registry.generators.get(name).map(drop))
}

/// The plugins in `COSYM_PLUGIN_PATH` and in the user's own folder. The current folder is never
/// searched, not even for an empty entry, as native code can do anything.
fn installed() -> Vec<PathBuf> {
    let variable = std::env::var_os("COSYM_PLUGIN_PATH").unwrap_or_default();
    let places = std::env::split_paths(&variable).filter(|place| !place.as_os_str().is_empty());
    let plugins_at = |place: PathBuf| match place.is_file() {
        true => vec![place],
        false => folders::files_in(&place, &native::EXTENSIONS),
    };
    places.chain(folders::user_folder("plugins")).flat_map(plugins_at).collect()
}

/// Adds what a shared library or a Rhai generator provides.
fn load(host: &Host, path: &Path, registry: &mut Registry) -> Result<()> {
    let mut add = || {
        ensure!(
            !path.is_dir(),
            "it is a folder; build it, and name the shared library in its target folder"
        );
        if files::extension(path) != "rhai" {
            files::record_input(path);
            return native::load(path, registry);
        }
        let generator =
            ScriptGenerator::new(host, &Script { source: files::load(path)? }, registry.clone())?;
        registry.generators.add_from(Origin::File(path.to_owned()), Arc::new(generator))
    };
    add()
        .and_then(|()| registry.check_extensions())
        .and_then(|()| crate::bindings::check_names(registry))
        .with_context(|| format!("plugin {}", path.display()))
}
