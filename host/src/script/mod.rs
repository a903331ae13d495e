//! Finds, compiles and runs Rhai scripts.

mod calls;
mod declared;
mod errors;
mod generator;
mod interpreter;
mod modules;
pub(crate) mod stream;

use std::path::{Path, PathBuf};

use anyhow::Result;
use cosym_core::{Source, files};
use itertools::Itertools;

pub use declared::Declared;
pub(crate) use declared::Details;
pub(crate) use generator::ScriptGenerator;
pub use interpreter::{Conversation, Interpreter};
pub(crate) use interpreter::{Program, job_of};

use crate::folders;
use crate::{BUNDLED_SCRIPTS, Host};

/// A script's text.
#[derive(Clone)]
pub struct Script {
    /// With the name of its file.
    pub source: Source,
}

impl Script {
    /// The scripts in `./scripts` and in the user's own folder.
    pub fn dropped_in() -> impl Iterator<Item = Script> {
        // Listing a script must not make it an input of the job, as loading it would.
        let read = |path: PathBuf| {
            Some(Source::new(path.display().to_string(), std::fs::read(&path).ok()?))
        };
        folders::dropped_in("scripts", &["rhai"])
            .into_iter()
            .filter_map(read)
            .map(|source| Script { source })
            // Its name goes into the completions that a shell runs.
            .filter(|script| {
                script.name().chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            })
    }

    /// The bundled scripts, and then those that users dropped in under other names. A file in the
    /// current folder must not change what a documented command does.
    pub fn commands(host: &Host) -> impl Iterator<Item = Script> + use<> {
        let dropped_in = Script::dropped_in().filter(|script| !script.is_generator());
        host.front_end
            .commands()
            .into_iter()
            .map(|source| Script { source })
            .chain(dropped_in)
            .unique_by(Script::name)
    }

    /// The script that the first word of a command line means: a command's name, or a path.
    pub fn find(host: &Host, word: &str) -> Result<Option<Script>> {
        let name = match files::extension(word.as_ref()).as_str() {
            "rhai" => Some(word.to_owned()),
            _ => Script::commands(host)
                .find(|it| it.name() == word)
                .map(|it| it.source.name().into()),
        };
        name.map(|name| Ok(Script { source: host.front_end.load(&name)? })).transpose()
    }

    /// Whether it is part of the program.
    pub fn is_bundled(&self) -> bool {
        self.source.name().starts_with(BUNDLED_SCRIPTS)
    }

    /// Its name as a command: the stem of its file.
    pub fn name(&self) -> String {
        let name = self.source.name();
        files::stem(Path::new(name.strip_prefix(BUNDLED_SCRIPTS).unwrap_or(name))).to_owned()
    }

    /// The `//!` comment at its top.
    pub fn description(&self) -> String {
        let text = self.source.text();
        let lines = text
            .lines()
            .skip_while(|line| line.starts_with("#!"))
            .map_while(|line| line.strip_prefix("//!"));
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).join("\n")
    }

    /// The first line of its description.
    pub fn summary(&self) -> String {
        self.description().lines().next().unwrap_or_default().trim_end_matches('.').to_owned()
    }
}
