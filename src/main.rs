//! The `cosym` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: cosym::cli::Allocator = cosym::cli::Allocator;

fn main() -> ExitCode {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    cosym::cli::main(words, None).into()
}
