//! The `cosym` command: the host that runs scripts over the plugins.

mod bindings;
mod cli;
mod commands;
mod flags;
mod folders;
mod interrupt;
mod job;
mod native;
mod output;
mod plugins;
mod report;
mod script;
mod tasks;
mod terminal;

use std::process::ExitCode;

use cosym::bundled;

/// With the system's allocator, page faults on large tables make the threads wait for each other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Scripts recurse on the native stack. This much holds the deepest nesting that can be allowed.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    let command = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(cli::run);
    let outcome = command.map_err(anyhow::Error::from).and_then(|command| {
        command.join().unwrap_or_else(|_| Err(anyhow::anyhow!("this is a fault in cosym itself")))
    });
    let outcome = outcome.or_else(|error| match error.downcast::<clap::Error>()? {
        mistake if mistake.use_stderr() => mistake.exit(),
        help => {
            terminal::note_failure(help.print());
            Ok(())
        }
    });
    match outcome.and_then(|()| terminal::check_printed()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::message(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
