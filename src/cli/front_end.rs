//! The command as a front end of the host.

use std::sync::Arc;

use anyhow::Result;
use cosym::bundled;
use cosym_core::{Registry, Source, progress};
use cosym_host::{FrontEnd, Host};

use crate::terminal;

/// The status that shells give a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

struct CommandLine;

impl FrontEnd for CommandLine {
    fn built_in(&self) -> Result<Registry> {
        cosym::built_in()
    }

    fn commands(&self) -> Vec<Source> {
        bundled::SCRIPTS.files().collect()
    }

    fn load(&self, name: &str) -> Result<Source> {
        bundled::load(name)
    }

    fn print(&self, text: &str) {
        terminal::print(text);
    }

    fn message(&self, text: &str) {
        terminal::message(text);
    }
}

/// Starts showing progress, and answering Ctrl-C, which ends the program wherever it is.
pub fn start() -> Host {
    progress::install(Box::<terminal::Terminal>::default());
    let host = Host::new(Arc::new(CommandLine));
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
