//! What an array is told to do.
//!
//! Each call of `sbatch` has a plan file of its own, and an element works only while that file is
//! there. So withdrawing the plans stops even an array that Slurm accepted without telling us.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use cosym_core::files;
use serde::{Deserialize, Serialize};

use crate::folders;
use crate::tasks::snapshot::Snapshot;

/// The first word of an element's command line. The second is its plan's file.
pub const ELEMENT_FLAG: &str = "--slurm-element";

const EXTENSION: &str = "plan";

/// An empty file takes the place of a plan, or an element would take the plan to be late, and wait.
const WITHDRAWN: &str = "withdrawn";

/// The user's words travel here, so that no shell ever sees them.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub words: Vec<String>,
    /// What the job script starts.
    #[serde(skip)]
    pub command: Vec<PathBuf>,
    pub list: usize,
    pub tasks: Vec<usize>,
    pub elements: usize,
    pub threads: u32,
    pub disk_wait: Duration,
    pub snapshot: Snapshot,
}

pub fn output_file(folder: &Path, array: &str, element: &str) -> PathBuf {
    folder.join(format!("{array}_{element}.out"))
}

/// Withdraws every plan in `folder`. Slurm may still have elements of them, which will do nothing.
pub fn withdraw_all(folder: &Path) {
    for plan in folders::files_in(folder, &[EXTENSION]) {
        std::fs::write(plan.with_extension(WITHDRAWN), "").ok();
    }
    remove_all(folder);
}

/// Removes every plan in `folder`. That is enough for one that Slurm has turned down.
pub fn remove_all(folder: &Path) {
    for plan in folders::files_in(folder, &[EXTENSION]) {
        std::fs::remove_file(plan).ok();
    }
}

fn quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(path.to_str().context("Slurm needs paths in UTF-8")?)?.into_owned())
}

impl Plan {
    /// The tasks of one element.
    pub fn share(&self, element: usize) -> impl Iterator<Item = usize> {
        self.tasks.iter().copied().skip(element).step_by(self.elements)
    }

    /// Writes the plan into `folder`, and gives the job script that carries it out.
    pub fn save(&self, folder: &Path) -> Result<String> {
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        let path = folder.join(format!("{now}.{EXTENSION}"));
        files::save(&path, |out| Ok(serde_json::to_writer(out, self)?))?;
        let (plan, withdrawn) = (quoted(&path)?, quoted(&path.with_extension(WITHDRAWN))?);
        let here = quoted(&std::env::current_dir()?)?;
        let files: Vec<String> = self.command.iter().map(|it| quoted(it)).collect::<Result<_>>()?;
        let (program, last) = (files.join(" "), files.last().context("there is no program")?);
        let output = output_file(Path::new(""), "${SLURM_ARRAY_JOB_ID}", "${SLURM_ARRAY_TASK_ID}");
        let (folder, output, seconds) =
            (quoted(folder)?, output.display(), self.disk_wait.as_secs());
        Ok(format!(
            r#"#!/bin/sh
waited=0
until [ -e {plan} ] && [ -e {last} ] && [ -d {here} ] || [ $waited -ge {seconds} ]; do
    [ -e {withdrawn} ] && exit 1
    sleep 1
    waited=$((waited + 1))
done
exec >{folder}/"{output}" 2>&1
cd {here} && exec {program} {ELEMENT_FLAG} {plan}
"#
        ))
    }
}
