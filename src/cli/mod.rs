//! The command line, for the `cosym` program and for the Python package, which installs it too.

mod allocator;
mod commands;
mod dispatch;
mod flags;
mod front_end;
mod memory;
mod run_script;
mod terminal;

use anyhow::anyhow;
use cosym_host::Executable;

pub use allocator::Allocator;
pub use dispatch::{run, run_for_answer};
pub use front_end::Program;
pub use memory::install_allowance;

/// Scripts recurse on the native stack. This much holds the deepest nesting that can be allowed.
pub const STACK_BYTES: usize = 64 << 20;

/// What is said of a panic.
pub const OWN_FAULT: &str = "this is a fault in cosym itself";

/// Runs a command line as the whole of this process's work, and gives its exit status. `executable`
/// is needed if cosym is not this process's own program.
pub fn main(words: Vec<String>, executable: Option<Executable>) -> u8 {
    install_allowance();
    let command = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| run(&front_end::start(executable), words));
    let outcome = command
        .map_err(anyhow::Error::from)
        .and_then(|command| command.join().unwrap_or_else(|_| Err(anyhow!(OWN_FAULT))));
    let outcome = outcome.or_else(|error| match error.downcast::<clap::Error>()? {
        mistake if mistake.use_stderr() => mistake.exit(),
        help => {
            terminal::note_failure(help.print());
            Ok(())
        }
    });
    match outcome.and_then(|()| terminal::check_printed()) {
        Ok(()) => 0,
        Err(error) => {
            terminal::message(&format!("error: {error:#}"));
            1
        }
    }
}
