//! The output folder: the paths that lie within it, and the lock that keeps it to one job.

use std::fs::{self, File, TryLockError};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cosym_core::progress;

/// The hidden folder for what belongs to unfinished jobs.
pub const HIDDEN: &str = ".cosym-tasks";

const LOCK: &str = ".lock";
const STAGING: &str = "files";

pub struct Folder {
    /// As the user named it.
    pub path: PathBuf,
    resolved: PathBuf,
    command: String,
}

/// The absolute path that writing to `path` would reach, through any links and `..`.
pub fn resolve(path: &Path) -> Result<PathBuf> {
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

impl Folder {
    pub fn new(path: PathBuf, command: &str) -> Result<Folder> {
        Ok(Folder { resolved: resolve(&path)?, path, command: command.to_owned() })
    }

    /// The path within the folder of a `target` that a job wants to write.
    pub fn name_of(&self, target: &Path) -> Result<PathBuf> {
        let Ok(name) = target.strip_prefix(&self.resolved) else {
            bail!(
                "a script may write only in its output folder, {}; use `out_path`",
                self.path.display()
            );
        };
        ensure!(!name.starts_with(HIDDEN), "cosym keeps {HIDDEN} for itself");
        Ok(name.to_owned())
    }

    /// The absolute path of `name`, which must lead through no link and no `..`. Names also come
    /// from records in the folder, which anyone may have written.
    pub fn inside(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let mut path = self.resolved.clone();
        for component in name.as_ref().components() {
            let is_plain = matches!(component, Component::Normal(_));
            ensure!(is_plain, "{} is not in the output folder", name.as_ref().display());
            path.push(component);
            ensure!(
                !path.is_symlink(),
                "{} is a link, and cosym follows none in its output folder; remove it, or choose another --out",
                self.path.join(path.strip_prefix(&self.resolved)?).display()
            );
        }
        Ok(path)
    }

    /// As [`Folder::inside`], but starting as the user's own path does.
    fn hidden(&self, name: &Path) -> Result<PathBuf> {
        let name = Path::new(HIDDEN).join(name);
        self.inside(&name).map(|_| self.path.join(name))
    }

    pub fn work(&self) -> Result<PathBuf> {
        self.hidden(self.command.as_ref())
    }

    pub fn staged(&self, name: &Path) -> Result<PathBuf> {
        self.hidden(&Path::new(&self.command).join(STAGING).join(name))
    }

    /// Makes the folder if need be, and locks it. The lock ends with the process at the latest.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.inside(Path::new(HIDDEN).join(LOCK))?;
        let is_missing = |folder: &&Path| !folder.exists();
        let made = 1 + self.resolved.ancestors().take_while(is_missing).count();
        let failure = || format!("cannot write in {}", self.path.display());
        loop {
            fs::create_dir_all(self.resolved.join(HIDDEN)).with_context(failure)?;
            let file = File::options().create(true).append(true).open(&path);
            let file = file.with_context(failure)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => bail!(
                    "another job is writing in {}; wait for it, or choose another --out",
                    self.path.display()
                ),
                Err(TryLockError::Error(cause)) => progress::note(format!(
                    "{} cannot be locked ({cause}), so start no other job in it",
                    self.path.display()
                )),
            }
            // A job that ended just now has removed the file that we opened.
            let held = same_file::Handle::from_file(file)?;
            if same_file::Handle::from_path(&path).is_ok_and(|named| named == held) {
                return Ok(Lock { path, made, _held: held });
            }
        }
    }
}

pub struct Lock {
    path: PathBuf,
    /// How many of the folders above the lock's file were made for it.
    made: usize,
    _held: same_file::Handle,
}

/// A job that wrote nothing leaves nothing.
impl Drop for Lock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
        self.path.ancestors().skip(1).take(self.made).try_for_each(fs::remove_dir).ok();
    }
}
