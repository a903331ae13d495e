//! Puts a finished job's files in the place of the last job's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cosym_core::files::{self, Stamp};
use cosym_core::progress;
use rayon::prelude::*;

use super::folder::{Folder, resolve};
use super::record::{self, Earlier, Record, Run, checksum, checksum_of_input};

/// The folder, within the output folder, that the results of other jobs are moved to.
const SET_ASIDE: &str = "earlier";

pub struct Replacement<'a> {
    pub folder: &'a Folder,
    pub earlier: &'a Earlier,
    pub run: &'a Run,
    pub inputs: BTreeMap<PathBuf, Stamp>,
    /// The absolute paths of all that the job has written.
    pub written: &'a BTreeSet<PathBuf>,
    pub staged: &'a BTreeSet<PathBuf>,
}

/// What becomes of the earlier job's files that this one does not write again.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// This job read some of them, as when a suite is scored in its own folder.
    Kept,
    /// This job is that one again, and supersedes them.
    Removed,
    SetAside,
}

impl Replacement<'_> {
    /// Nothing in the folder changes until every check has passed.
    pub fn apply(&self, may_overwrite: bool) -> Result<()> {
        let record_name = PathBuf::from(record::FILE_NAME);
        for name in self.staged.iter().chain([&record_name]) {
            let path = self.folder.inside(name)?;
            if !may_overwrite {
                let shown = || format!("cannot write {}", self.folder.path.join(name).display());
                self.earlier.claim_to(name).check(&path).with_context(shown)?;
            }
        }
        let leftovers = self.unchanged_files(|path| !self.written.contains(path));
        let fate = self.fate(&leftovers);
        let kept = if fate == Fate::Kept { leftovers.clone() } else { BTreeSet::new() };
        let (pending, record) = (self.folder.inside(record::pending_name())?, self.record(kept)?);
        files::save(&pending, |out| Ok(serde_json::to_writer_pretty(out, &record)?))?;

        match fate {
            Fate::Removed => self.remove(&leftovers)?,
            Fate::SetAside if !leftovers.is_empty() => self.set_aside()?,
            Fate::SetAside | Fate::Kept => {}
        }
        for name in self.staged {
            move_file(&self.folder.staged(name)?, &self.folder.inside(name)?)?;
        }
        move_file(&pending, &self.folder.inside(record_name)?)
    }

    /// The earlier files that are `wanted`, apart from the record. One that the user has edited is
    /// the user's from then on.
    fn unchanged_files(&self, wanted: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
        let mut names = BTreeSet::new();
        for (name, claim) in &self.earlier.files {
            if self.folder.inside(name).is_ok_and(|path| wanted(&path) && claim.holds(&path)) {
                names.insert(name.clone());
            }
        }
        names.remove(Path::new(record::FILE_NAME));
        names
    }

    fn fate(&self, leftovers: &BTreeSet<PathBuf>) -> Fate {
        let name_of = |input: &PathBuf| self.folder.name_of(&resolve(input).ok()?).ok();
        if self.inputs.keys().filter_map(name_of).any(|name| leftovers.contains(&name)) {
            Fate::Kept
        } else if self.earlier.run.as_ref().is_some_and(|earlier| self.run.repeats(earlier)) {
            Fate::Removed
        } else {
            Fate::SetAside
        }
    }

    fn record(&self, earlier_files: BTreeSet<PathBuf>) -> Result<Record> {
        let in_folder = self.written.iter().filter_map(|path| self.folder.name_of(path).ok());
        let mut files: BTreeSet<_> = in_folder.collect();
        let checksum_of = |name: &PathBuf| {
            let is_staged = self.staged.contains(name);
            let path = if is_staged { self.folder.staged(name) } else { self.folder.inside(name) }?;
            let checksum = checksum(&path).with_context(|| format!("{} is gone", path.display()));
            Ok((name.clone(), checksum?))
        };
        let output_sha256 =
            files.par_iter().chain(&earlier_files).map(checksum_of).collect::<Result<_>>()?;
        let input = |(path, &stamp): (&PathBuf, &Stamp)| {
            (path.display().to_string(), checksum_of_input(path, stamp))
        };
        let input_sha256 = self.inputs.iter().map(input).collect();
        files.insert(record::FILE_NAME.into());
        Ok(Record { run: self.run.clone(), input_sha256, files, earlier_files, output_sha256 })
    }

    fn remove(&self, names: &BTreeSet<PathBuf>) -> Result<()> {
        for name in names {
            fs::remove_file(self.folder.inside(name)?)?;
            self.remove_empty_folders_above(name);
        }
        if let Some(first) = names.first() {
            progress::note(format!(
                "removed {} file(s) that only the last run of this command wrote, such as {}",
                names.len(),
                self.folder.path.join(first).display()
            ));
        }
        Ok(())
    }

    /// Moves the earlier job away whole, with its record.
    fn set_aside(&self) -> Result<()> {
        let all = self.folder.inside(SET_ASIDE)?;
        let number = (1..).find(|number: &u32| !all.join(number.to_string()).exists());
        let place = Path::new(SET_ASIDE).join(number.unwrap_or_default().to_string());
        let is_staged =
            |path: &Path| self.folder.name_of(path).is_ok_and(|it| self.staged.contains(&it));
        let mut names =
            self.unchanged_files(|path| is_staged(path) || !self.written.contains(path));
        names.insert(record::FILE_NAME.into());
        for name in &names {
            let (from, to) = (self.folder.inside(name)?, self.folder.inside(place.join(name))?);
            if from.exists() {
                move_file(&from, &to)?;
            }
            if self.staged.contains(name) {
                files::copy_permissions(&to, &self.folder.staged(name)?)?;
            }
            self.remove_empty_folders_above(name);
        }
        let place = self.folder.path.join(place);
        progress::note(format!("moved the results of another job to {}", place.display()));
        Ok(())
    }

    fn remove_empty_folders_above(&self, name: &Path) {
        let folders = name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.map(|folder| self.folder.path.join(folder)).try_for_each(fs::remove_dir).ok();
    }
}

/// A file that is replaced passes on its permissions.
fn move_file(from: &Path, to: &Path) -> Result<()> {
    let work = || {
        to.parent().map(fs::create_dir_all).transpose()?;
        files::copy_permissions(to, from)?;
        fs::rename(from, to)
    };
    work().with_context(|| format!("cannot write {}", to.display()))
}
