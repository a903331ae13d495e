//! Where a job may write, and what it must not overwrite.

mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cosym_core::files::{self, Stamp};
use cosym_core::tasks;
use parking_lot::Mutex;

use record::Ledger;
pub use record::{Run, checksum};

/// The output folder and the output files that the command line names. By default there are none.
#[derive(Default)]
pub struct Output {
    folder: Option<PathBuf>,
    named_files: Vec<PathBuf>,
    may_overwrite: bool,
    /// In an element of a Slurm array: what is not written by a task has been written already.
    pub is_replay: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Opened at the first write into the folder.
    ledger: Option<Ledger>,
    /// What this job has written, as [`resolve`] gives it.
    written: BTreeSet<PathBuf>,
    /// What tasks have written into the folder since it was last asked, by the path within it.
    written_by_tasks: Vec<PathBuf>,
}

impl State {
    fn ledger(&mut self, folder: &Path) -> Result<&mut Ledger> {
        let ledger = self.ledger.take().map_or_else(|| Ledger::open(folder), Ok)?;
        Ok(self.ledger.insert(ledger))
    }
}

/// The absolute path that writing to `path` would reach, through any links and `..`.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

impl Output {
    pub fn new(folder: PathBuf, named_files: Vec<PathBuf>, may_overwrite: bool) -> Output {
        Output { folder: Some(folder), named_files, may_overwrite, ..Output::default() }
    }

    pub fn folder(&self) -> Result<&Path> {
        self.folder.as_deref().context("nothing can be written from here")
    }

    /// Whether this job has written into the folder.
    pub fn is_folder_used(&self) -> bool {
        self.state.lock().ledger.is_some()
    }

    pub fn has_written(&self, path: &Path) -> bool {
        resolve(path).is_ok_and(|path| self.state.lock().written.contains(&path))
    }

    /// What this job has written into the folder, by the path within it.
    pub fn written_names(&self) -> Result<Vec<PathBuf>> {
        let (folder, state) = (resolve(self.folder()?)?, self.state.lock());
        Ok(state
            .written
            .iter()
            .flat_map(|path| path.strip_prefix(&folder))
            .map(Into::into)
            .collect())
    }

    /// Writes a file whole or not at all, if it is one that the job may write.
    pub fn save(
        &self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        self.claim(path).with_context(|| format!("cannot write {}", path.display()))?;
        if self.is_replay && !tasks::is_in_task() {
            return Ok(());
        }
        files::save(path, contents)?;
        if tasks::is_in_task()
            && let Ok(name) = resolve(path)?.strip_prefix(resolve(self.folder()?)?)
        {
            self.state.lock().written_by_tasks.push(name.to_owned());
        }
        Ok(())
    }

    pub fn take_written_by_tasks(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.state.lock().written_by_tasks)
    }

    /// Counts a file in the folder as written by this job, whose task ran in another process.
    pub fn adopt(&self, name: &Path) -> Result<()> {
        let (folder, mut state) = (self.folder()?, self.state.lock());
        state.written.insert(resolve(&folder.join(name))?);
        state.ledger(folder)?.add(name)
    }

    fn claim(&self, path: &Path) -> Result<()> {
        let (target, folder) = (resolve(path)?, self.folder()?);
        let mut state = self.state.lock();
        if state.written.contains(&target) {
            return Ok(());
        }
        // A device or a pipe would be replaced, not written to.
        ensure!(!target.exists() || target.is_file(), "it is no ordinary file");
        let is_target = |other: &PathBuf| resolve(other).is_ok_and(|other| other == target);
        let is_input = target.exists() && files::loaded().keys().any(is_target);
        ensure!(
            !is_input || self.may_overwrite,
            "it is an input of this job; pass --force to overwrite it"
        );
        if !self.named_files.iter().any(is_target) {
            let Ok(name) = target.strip_prefix(resolve(folder)?) else {
                bail!(
                    "a script may write only in its output folder, {}; use `out_path`",
                    folder.display()
                );
            };
            let ledger = state.ledger(folder)?;
            let is_free = self.may_overwrite || !target.exists() || ledger.lists(name);
            ensure!(
                is_free,
                "cosym did not write this file; pass --force to overwrite it, or choose another --out"
            );
            ledger.add(name)?;
        }
        state.written.insert(target);
        Ok(())
    }

    /// The inputs of the job so far: what it has read but not written.
    pub fn inputs(&self) -> BTreeMap<PathBuf, Stamp> {
        files::loaded().into_iter().filter(|(path, _)| !self.has_written(path)).collect()
    }

    /// Records in the folder how its contents were made.
    pub fn finish(&self, run: &Run) -> Result<()> {
        let path = self.folder()?.join(record::FILE_NAME);
        self.claim(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let (inputs, folder) = (self.inputs(), resolve(self.folder()?)?);
        let State { ledger, written, .. } = &mut *self.state.lock();
        let is_own = |name: &Path| written.contains(&folder.join(name));
        ledger.take().map_or(Ok(()), |ledger| ledger.close(run, inputs, is_own))
    }
}
