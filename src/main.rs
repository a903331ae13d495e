//! The `cosym` command: the host that runs scripts over the plugins.

mod bindings;
mod cli;
mod commands;
mod flags;
mod folders;
mod interrupt;
mod job;
mod memory;
mod native;
mod output;
mod plugins;
mod report;
mod script;
mod tasks;
mod terminal;

use std::process::ExitCode;

use cosym::bundled;

#[global_allocator]
static ALLOCATOR: native::allocator::Allocator = native::allocator::Allocator;

/// Scripts recurse on the native stack. This much holds the deepest nesting that can be allowed.
const STACK_BYTES: usize = 64 << 20;

/// Stacks count against a cap on memory, as clusters set, so they are no larger than needed.
fn worker_stack_bytes() -> usize {
    (cosym_core::limits::NESTING.get() << 16).clamp(8 << 20, STACK_BYTES)
}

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
