//! What every front end of cosym needs: the script functions, the Rhai engine, the user's plugins, jobs
//! and reports. It knows no domain, and keeps no state outside a [`Host`] and its jobs.
//!
//! A front end implements [`FrontEnd`], finds a [`script::Script`], compiles it into a [`Pipeline`],
//! and runs that as a [`job::Job`].

pub mod bindings;
mod folders;
pub mod interrupt;
pub mod job;
pub mod output;
mod pipeline;
pub mod plugins;
mod report;
mod results;
pub mod script;
pub mod tasks;
pub mod under_way;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::{Registry, Source};

use interrupt::Interrupts;
pub use pipeline::{Launch, Pipeline};
pub use report::{Block, Table};
pub use results::Results;

/// Starts the name of a script that is part of the program, as in `cosym:lib/fits.rhai`.
pub const BUNDLED_SCRIPTS: &str = "cosym:";

/// What a program gives the host: what it bundles, and where its user reads.
pub trait FrontEnd: Send + Sync {
    /// The plugins that are part of the program.
    fn built_in(&self) -> Result<Registry>;

    /// The scripts that are its commands.
    fn commands(&self) -> Vec<Source>;

    /// Reads a bundled file, or else the file at this path.
    fn load(&self, name: &str) -> Result<Source>;

    /// Shows a line of results.
    fn print(&self, text: &str);

    /// Shows a line that is no result.
    fn message(&self, text: &str);

    /// Its command line, which the elements of a Slurm array run.
    fn executable(&self) -> Result<Executable> {
        Executable::current()
    }
}

/// Where a program is, and how its command line is started.
#[derive(Clone, Debug)]
pub struct Executable {
    /// The file with its machine code. Stored results hold only while this stays the same.
    pub code: PathBuf,
    /// The files that start a command line: the program, or an interpreter and a script.
    pub command: Vec<PathBuf>,
}

impl Executable {
    /// This process's own program.
    pub fn current() -> Result<Executable> {
        let code = std::env::current_exe()?;
        Ok(Executable { command: vec![code.clone()], code })
    }
}

/// A front end, and what its jobs want done if the user stops them.
#[derive(Clone)]
pub struct Host {
    /// The program.
    pub front_end: Arc<dyn FrontEnd>,
    /// The front end tells this of Ctrl-C.
    pub interrupts: Arc<Interrupts>,
}

impl Host {
    /// The host of `front_end`.
    pub fn new(front_end: Arc<dyn FrontEnd>) -> Host {
        Host { front_end, interrupts: Arc::default() }
    }

    /// The same for a front end whose process lives on after Ctrl-C: see [`Interrupts::stop`].
    pub fn stoppable(front_end: Arc<dyn FrontEnd>) -> Host {
        Host { front_end, interrupts: Arc::new(Interrupts::stoppable()) }
    }
}
