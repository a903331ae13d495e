//! `cosym repl`: script functions at a prompt.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use cosym_core::{Options, Seed};
use cosym_host::job::Job;
use cosym_host::output::Run;
use cosym_host::script::{Conversation, Interpreter};
use cosym_host::{Host, Table, plugins};
use rhai::Dynamic;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::cli::flags::Common;
use crate::cli::terminal;

const GREETING: &str = "Rhai, with the functions that `cosym reference` lists. Ctrl-D leaves.";

pub fn run(host: &Host, common: &Common) -> Result<()> {
    let job =
        common.job(host, plugins::registry(host, &common.plugin)?.into(), "repl", Vec::new())?;
    let job = Arc::new(job);
    job.run(common.threads(), || converse(&job, common))?
}

fn converse(job: &Arc<Job>, common: &Common) -> Result<()> {
    let run = Run::new("repl".to_owned(), common.seed, Options::default());
    let mut interpreter = Interpreter::new(job.clone());
    interpreter.set_job(job.clone());
    let is_interrupted = Arc::new(AtomicBool::new(false));
    interpreter.stop_when(is_interrupted.clone());
    // Work in Rust does not see the flag, so a second Ctrl-C ends the program.
    let flag = is_interrupted.clone();
    let _guard = job.host.interrupts.guard(move || !flag.swap(true, Ordering::Relaxed));

    terminal::message(GREETING);
    let (mut editor, mut conversation, mut entry) =
        (DefaultEditor::new()?, Conversation::default(), String::new());
    for number in 0.. {
        match editor.readline(if entry.is_empty() { "cosym> " } else { "  ...> " }) {
            Ok(line) if ["exit", "quit"].contains(&line.trim()) => break,
            Ok(line) if line.trim() == "help" => {
                terminal::message(GREETING);
                continue;
            }
            Ok(line) => entry += &(line + "\n"),
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
        is_interrupted.store(false, Ordering::Relaxed);
        match interpreter
            .reply(&mut conversation, &entry, Seed(common.seed).child(number))
            .transpose()
        {
            None => continue,
            Some(Ok(value)) if value.is_unit() => {}
            Some(Ok(value)) => terminal::print(&shown(&interpreter, value)),
            Some(Err(error)) => terminal::message(&format!("error: {error:#}")),
        }
        if job.output.is_folder_used()
            && let Err(error) = job.output.commit(&run)
        {
            terminal::message(&format!("error: {error:#}"));
        }
        editor.add_history_entry(std::mem::take(&mut entry).trim_end())?;
    }
    job.output.release(false);
    Ok(())
}

fn shown(interpreter: &Interpreter, value: Dynamic) -> String {
    match serde_json::to_value(interpreter.as_data(value.clone())) {
        Ok(map) if value.is_map() => Table::flattened(&map).to_string(),
        _ => interpreter.text_of(value),
    }
}
