//! Where a job may write, and what it must not overwrite.
//!
//! A job's files wait in a hidden staging folder, and move into place together once it has
//! succeeded. So the output folder always holds the results of one whole job.

mod folder;
mod record;
mod replacement;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cosym_core::files::{self, Stamp};
use cosym_core::tasks;
use parking_lot::{Mutex, MutexGuard};

use folder::{Folder, Lock, resolve};
use record::Earlier;
pub use record::Run;
pub(crate) use record::checksum;
use replacement::Replacement;

/// The output folder and the output files that the command line names. By default there are none.
#[derive(Default)]
pub struct Output {
    folder: Option<Folder>,
    named_files: Vec<PathBuf>,
    may_overwrite: bool,
    /// In an element of a Slurm array: what is not written by a task has been written already.
    pub(crate) is_replay: bool,
    state: Mutex<State>,
    /// Files go straight to wherever they are written, and no record is kept.
    is_direct: bool,
    /// Locked while files move into place.
    is_frozen: Mutex<bool>,
}

#[derive(Default)]
struct State {
    lock: Option<Lock>,
    /// What the folder held when it was locked.
    earlier: Earlier,
    /// What this job has written, as [`resolve`] gives it.
    written: BTreeSet<PathBuf>,
    /// The files that wait to move into the folder, by their paths within it.
    staged: BTreeSet<PathBuf>,
    /// Those of them that tasks have written since it was last asked.
    staged_by_tasks: Vec<PathBuf>,
}

impl Output {
    /// The output of the command called `command`.
    pub fn new(
        folder: PathBuf,
        command: &str,
        named_files: Vec<PathBuf>,
        may_overwrite: bool,
    ) -> Result<Output> {
        let folder = Some(Folder::new(folder, command)?);
        Ok(Output { folder, named_files, may_overwrite, ..Output::default() })
    }

    /// The output of a program that calls functions itself, and so names each file that it writes.
    pub fn direct(folder: PathBuf) -> Result<Output> {
        Ok(Output { is_direct: true, ..Output::new(folder, "", Vec::new(), true)? })
    }

    fn own_folder(&self) -> Result<&Folder> {
        self.folder.as_ref().context("nothing can be written from here")
    }

    /// The output folder, as the user named it.
    pub fn folder(&self) -> Result<&Path> {
        Ok(&self.own_folder()?.path)
    }

    /// The hidden folder for what this command keeps while it is unfinished.
    pub(crate) fn work_folder(&self) -> Result<PathBuf> {
        self.own_folder()?.work()
    }

    /// Where the file of this name in the output folder lies until the job ends.
    pub(crate) fn staged(&self, name: &Path) -> Result<PathBuf> {
        self.own_folder()?.staged(name)
    }

    /// Where to read `path`: a file that this job has written may still be staged.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        let staged = || {
            // Resolving a path takes longer than reading a small file.
            let folder = self.folder.as_ref().filter(|_| !self.state.lock().staged.is_empty())?;
            let name = folder.name_of(&resolve(path).ok()?).ok()?;
            self.state.lock().staged.contains(&name).then(|| self.staged(&name).ok())?
        };
        staged().unwrap_or_else(|| path.to_owned())
    }

    /// Keeps other jobs out of the folder from now on.
    pub(crate) fn lock(&self) -> Result<()> {
        self.locked().map(drop)
    }

    fn locked(&self) -> Result<MutexGuard<'_, State>> {
        let (folder, mut state) = (self.own_folder()?, self.state.lock());
        // An array's element works under the lock of the process that submitted it.
        if state.lock.is_none() && !self.is_replay {
            state.lock = Some(folder.lock()?);
            state.earlier = Earlier::read(folder)?;
        }
        Ok(state)
    }

    /// Whether this job has files to move into the folder.
    pub fn is_folder_used(&self) -> bool {
        !self.state.lock().staged.is_empty()
    }

    pub(crate) fn has_written(&self, path: &Path) -> bool {
        resolve(path).is_ok_and(|path| self.state.lock().written.contains(&path))
    }

    /// The files that wait to move into the folder, by their paths within it.
    pub(crate) fn staged_names(&self) -> BTreeSet<PathBuf> {
        self.state.lock().staged.clone()
    }

    /// Writes a file whole or not at all, if it is one that the job may write.
    pub fn save(
        &self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let write = || {
            let target = resolve(path)?;
            // A device or a pipe would be replaced, not written to.
            ensure!(!target.exists() || target.is_file(), "it is no ordinary file");
            if self.is_direct {
                return files::replace(path, contents);
            }
            let name = self.claim(&target)?;
            if !self.is_replay || tasks::is_in_task() {
                let place = name.as_ref().map_or(Ok(path.to_owned()), |name| self.staged(name))?;
                files::replace(&place, contents)?;
            }
            let mut state = self.state.lock();
            state.written.insert(target);
            state.staged_by_tasks.extend(name.clone().filter(|_| tasks::is_in_task()));
            state.staged.extend(name);
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Checks that the job may write `target`. Gives its name in the folder, unless the user named
    /// the file itself.
    fn claim(&self, target: &Path) -> Result<Option<PathBuf>> {
        let is_target = |other: &PathBuf| resolve(other).is_ok_and(|other| other == target);
        let is_input = || target.exists() && self.inputs().keys().any(is_target);
        ensure!(
            self.may_overwrite || !is_input(),
            "it is an input of this job; pass --force to overwrite it"
        );
        if self.named_files.iter().any(is_target) {
            return Ok(None);
        }
        let folder = self.own_folder()?;
        let name = folder.name_of(target)?;
        ensure!(name != Path::new(record::FILE_NAME), "cosym writes this file itself");
        let claim = self.locked()?.earlier.claim_to(&name);
        if !self.may_overwrite && !self.is_replay {
            claim.check(target)?;
        }
        Ok(Some(name))
    }

    pub(crate) fn take_staged_by_tasks(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.state.lock().staged_by_tasks)
    }

    /// Counts a staged file as written by this job, whose task ran in another process.
    pub(crate) fn adopt(&self, name: &Path) -> Result<()> {
        let (target, mut state) = (self.own_folder()?.inside(name)?, self.locked()?);
        state.written.insert(target);
        state.staged.insert(name.to_owned());
        Ok(())
    }

    /// The inputs of the job so far: what it has read but not written.
    pub(crate) fn inputs(&self) -> BTreeMap<PathBuf, Stamp> {
        let work = self.work_folder().ok();
        let is_staged = |path: &Path| work.as_ref().is_some_and(|work| path.starts_with(work));
        let is_own = |path: &Path| is_staged(path) || self.has_written(path);
        files::loaded().into_iter().filter(|(path, _)| !is_own(path)).collect()
    }

    /// Moves the staged files into the folder, in place of the last job's, and records how they
    /// were made.
    pub fn commit(&self, run: &Run) -> Result<()> {
        let (folder, inputs) = (self.own_folder()?, self.inputs());
        let (is_frozen, mut state) = (self.is_frozen.lock(), self.locked()?);
        ensure!(!*is_frozen, "interrupted");
        let State { earlier, written, staged, .. } = &*state;
        Replacement { folder, earlier, run, inputs, written, staged }.apply(self.may_overwrite)?;
        state.staged.clear();
        state.earlier = Earlier::read(folder)?;
        Ok(())
    }

    /// Waits for a commit that is under way, and lets no other start. For a job that is interrupted.
    pub(crate) fn freeze(&self) {
        *self.is_frozen.lock() = true;
    }

    /// Unlocks the folder. What the job has staged and stored goes, unless it `may_resume`.
    pub fn release(&self, may_resume: bool) {
        let lock = self.state.lock().lock.take();
        if let Some(work) = self.work_folder().ok().filter(|_| lock.is_some() && !may_resume) {
            // On a network file system, an element that is still ending can keep it from going.
            std::fs::remove_dir_all(work).ok();
        }
    }
}
