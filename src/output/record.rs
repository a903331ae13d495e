//! `run.json`: how an output folder was made, and which of its files cosym wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cosym_core::files::{self, Stamp};
use cosym_core::{Options, progress};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const FILE_NAME: &str = "run.json";

/// Lists files as they are written, so that those of a killed job are still known to be ours.
const JOURNAL_NAME: &str = ".cosym-journal";

/// What decides a job's results, apart from its input files.
#[derive(Serialize)]
pub struct Run {
    pub version: &'static str,
    pub command: String,
    pub seed: u64,
    pub arguments: Options,
}

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    run: &'a Run,
    input_sha256: BTreeMap<String, Option<String>>,
    files: BTreeSet<PathBuf>,
    /// What earlier jobs left in the folder. It is not removed, as it may be wanted still.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    earlier_files: BTreeSet<PathBuf>,
}

/// As much of an earlier record as shows that it is one.
#[derive(Deserialize)]
struct EarlierRecord {
    #[serde(rename = "input_sha256")]
    _inputs: serde::de::IgnoredAny,
    files: BTreeSet<PathBuf>,
    #[serde(default)]
    earlier_files: BTreeSet<PathBuf>,
}

/// The files of a folder that cosym wrote, in this job or an earlier one.
pub struct Ledger {
    folder: PathBuf,
    files: BTreeSet<PathBuf>,
    journal: File,
}

/// The SHA-256 of an ordinary file. A pipe has none: opening it again could wait for ever.
pub fn checksum(path: &Path) -> Option<String> {
    let mut hasher = Sha256::new();
    std::io::copy(&mut path.is_file().then(|| File::open(path))?.ok()?, &mut hasher).ok()?;
    Some(hex::encode(hasher.finalize()))
}

/// The checksum of a file as it was read, unless it has changed since.
pub fn checksum_of_input(path: &Path, stamp: Stamp) -> Option<String> {
    checksum(path).filter(|_| files::stamp(path) == stamp)
}

impl Ledger {
    pub fn open(folder: &Path) -> Result<Ledger> {
        let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
        let earlier = serde_json::from_str::<EarlierRecord>(&read(FILE_NAME));
        let mut files = earlier.map(|it| &it.files | &it.earlier_files).unwrap_or_default();
        files.extend(read(JOURNAL_NAME).lines().map(PathBuf::from));
        fs::create_dir_all(folder)?;
        let journal = File::options().create(true).append(true).open(folder.join(JOURNAL_NAME))?;
        Ok(Ledger { folder: folder.to_owned(), files, journal })
    }

    pub fn lists(&self, name: &Path) -> bool {
        self.files.contains(name)
    }

    pub fn add(&mut self, name: &Path) -> Result<()> {
        if self.files.insert(name.to_owned()) {
            self.journal.write_all(format!("{}\n", name.display()).as_bytes())?;
        }
        Ok(())
    }

    /// Writes the record. `is_own` says whether this job wrote the file of a name in the folder.
    pub fn close(
        self,
        run: &Run,
        inputs: BTreeMap<PathBuf, Stamp>,
        is_own: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let Ledger { folder, mut files, .. } = self;
        files.retain(|name| name == Path::new(FILE_NAME) || folder.join(name).exists());
        remove_drafts(files.iter().filter_map(|name| Some(folder.join(name.parent()?))).collect());
        let entry = |(path, stamp): (PathBuf, Stamp)| {
            (path.display().to_string(), checksum_of_input(&path, stamp))
        };
        let (files, earlier_files): (_, BTreeSet<_>) =
            files.into_iter().partition(|name| is_own(name));
        if let Some(first) = earlier_files.first() {
            progress::note(format!(
                "{} also has {} file(s) from an earlier run, such as {}; {FILE_NAME} lists them. To keep runs apart, give each its own --out",
                folder.display(),
                earlier_files.len(),
                first.display()
            ));
        }
        let input_sha256 = inputs.into_iter().map(entry).collect();
        let record = Record { run, input_sha256, files, earlier_files };
        files::save(&folder.join(FILE_NAME), |out| {
            Ok(serde_json::to_writer_pretty(out, &record)?)
        })?;
        // Another job in the same folder may have removed it already.
        fs::remove_file(folder.join(JOURNAL_NAME)).ok();
        Ok(())
    }
}

/// Removes what killed jobs were in the middle of writing.
fn remove_drafts(folders: BTreeSet<PathBuf>) {
    let entries = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
    for draft in
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX))
    {
        fs::remove_file(draft.path()).ok();
    }
}
