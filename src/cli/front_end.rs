//! The program as a front end of the host.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::{Registry, Source, progress};
use cosym_host::{Executable, FrontEnd, Host};

use super::terminal;
use crate::bundled;

/// The status that shells give a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// cosym with all that it bundles, and the two places where its user reads.
pub struct Program<Print, Message> {
    /// How it is started, unless it is this process's own program.
    pub executable: Option<Executable>,
    /// Shows a line of results.
    pub print: Print,
    /// Shows a line that is no result.
    pub message: Message,
}

impl<Print, Message> FrontEnd for Program<Print, Message>
where
    Print: Fn(&str) + Send + Sync,
    Message: Fn(&str) + Send + Sync,
{
    fn built_in(&self) -> Result<Registry> {
        crate::built_in()
    }

    fn commands(&self) -> Vec<Source> {
        bundled::SCRIPTS.files().collect()
    }

    fn load(&self, name: &str) -> Result<Source> {
        bundled::load(name)
    }

    fn print(&self, text: &str) {
        (self.print)(text);
    }

    fn message(&self, text: &str) {
        (self.message)(text);
    }

    fn executable(&self) -> Result<Executable> {
        self.executable.clone().map_or_else(Executable::current, Ok)
    }
}

/// Starts showing progress, and answering Ctrl-C, which ends the program wherever it is.
pub fn start(executable: Option<Executable>) -> Host {
    progress::install(Box::<terminal::Terminal>::default());
    let program = Program { executable, print: terminal::print, message: terminal::message };
    let host = Host::new(Arc::new(program));
    let interrupts = host.interrupts.clone();
    let respond = move || {
        if !interrupts.should_go_on() {
            terminal::message("interrupted");
            std::process::exit(INTERRUPTED);
        }
    };
    // Where no handler can be set, the signal still ends the program.
    ctrlc::set_handler(respond).ok();
    host
}
