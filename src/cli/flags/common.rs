//! The options that every command has.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use clap::{Args, Command};
use cosym_core::{Options, Parameter, Registry, limits};
use cosym_host::Host;
use cosym_host::job::Job;
use cosym_host::output::Output;

use super::slurm::SlurmFlags;

#[derive(Args, Debug)]
#[command(next_help_heading = "Options of every command", about = None, long_about = None)]
pub struct Common {
    /// The same seed gives the same result
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// Threads to use [default: all]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// The folder for the results and report.html [default: COMMAND-out, if the command makes files]
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,

    /// Print the result as one JSON object, and nothing else
    #[arg(long)]
    pub json: bool,

    /// Load a plugin: a shared library, or a generator in Rhai
    #[arg(long, value_name = "FILE")]
    pub plugin: Vec<PathBuf>,

    /// The component library of the systems that are read or generated: a name, a YAML file, or Liberty files with commas between
    #[arg(long, value_name = "NAME_OR_FILE")]
    pub library: Option<String>,

    /// Overwrite inputs, and files in the output folder that cosym did not write
    #[arg(long)]
    pub force: bool,

    /// Raise or lower a limit on the size of inputs and jobs; `cosym limits` lists them
    #[arg(long, value_name = "NAME=N", value_parser = set_limit)]
    limit: Vec<()>,

    /// The values of the formats' parameters, whose flags depend on the plugins.
    #[arg(skip)]
    pub reading: Options,
}

/// The options of every command that is a script.
#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Placement {
    /// Where the tasks run: here, or as Slurm job arrays
    #[arg(long, value_name = "WHERE", default_value = "local", value_parser = ["local", "slurm"], help_heading = "Options of every command")]
    pub on: String,

    #[command(flatten)]
    pub slurm: SlurmFlags,
}

fn set_limit(setting: &str) -> Result<()> {
    let (name, value) = setting.split_once('=').context("expected NAME=N")?;
    limits::set(
        name,
        Parameter::integer(name, "").min(1).parse(value)?.as_u64().unwrap_or_default(),
    )
}

static FLAGS: LazyLock<Command> =
    LazyLock::new(|| Placement::augment_args(Common::augment_args(Command::new("cosym"))));

impl Common {
    /// Whether every command has a flag called `name`.
    pub fn has(name: &str) -> bool {
        name == "help" || FLAGS.get_arguments().any(|flag| flag.get_id() == name)
    }

    /// The job of the command `name`, which may write `output_files` as well as in its folder.
    pub fn job(
        &self,
        host: &Host,
        registry: Arc<Registry>,
        name: &str,
        output_files: Vec<PathBuf>,
    ) -> Result<Job> {
        let mut job = Job::new(host.clone(), registry);
        let folder = self.out.clone().unwrap_or_else(|| format!("{name}-out").into());
        job.output = Output::new(folder, name, output_files, self.force)?;
        job.library = self.library.as_ref().map(|name| job.find_library(name)).transpose()?;
        job.is_json = self.json;
        job.reading = self.reading.clone();
        Ok(job)
    }

    /// 0 stands for all.
    pub fn threads(&self) -> usize {
        self.jobs.map_or(0, NonZeroUsize::get)
    }
}

/// The command's name, and all the other words. Common options may come before the name.
pub fn split_command(words: &[String]) -> (Option<&str>, Vec<String>) {
    let takes_value = |word: &str| {
        let mut valued = FLAGS.get_arguments().filter(|flag| flag.get_action().takes_values());
        valued.any(|flag| flag.get_long() == word.strip_prefix("--"))
    };
    let is_name =
        |&at: &usize| !words[at].starts_with('-') && (at == 0 || !takes_value(&words[at - 1]));
    let mut rest = words.to_vec();
    let at = (0..words.len()).find(is_name).inspect(|&at| drop(rest.remove(at)));
    (at.map(|at| words[at].as_str()), rest)
}

/// The files named by `--plugin`. They are needed before parsing, as they bring flags of their own.
pub fn plugins_in(words: &[String]) -> Vec<PathBuf> {
    let flags = words.iter().enumerate().take_while(|(_, word)| *word != "--");
    let value = |(at, word): (usize, &String)| match word.strip_prefix("--plugin")? {
        "" => words.get(at + 1).map(PathBuf::from),
        joined => joined.strip_prefix('=').map(PathBuf::from),
    };
    flags.filter_map(value).collect()
}
