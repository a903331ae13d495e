//! The `cosym` command: the host that runs scripts over the plugins.

mod allocator;
mod cli;
mod commands;
mod flags;
mod memory;
mod terminal;

use std::process::ExitCode;

use cosym::bundled;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// Scripts recurse on the native stack. This much holds the deepest nesting that can be allowed.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    cosym_core::memory::install(memory::allowance);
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
