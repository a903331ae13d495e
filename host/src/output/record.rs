//! `run.json`: how an output folder was made, and which of its files cosym wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail};
use cosym_core::Options;
use cosym_core::files::{self, Stamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::folder::{Folder, HIDDEN};

pub const FILE_NAME: &str = "run.json";

/// What decides a job's results, apart from its input files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub(crate) version: String,
    pub(crate) command: String,
    pub(crate) seed: u64,
    pub(crate) arguments: Options,
    /// Whether the command is one of cosym's own.
    #[serde(skip)]
    pub(crate) is_bundled: bool,
}

impl Run {
    /// A run of the command with this name.
    pub fn new(command: String, seed: u64, arguments: Options) -> Run {
        Run {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command,
            seed,
            arguments,
            is_bundled: false,
        }
    }

    /// Whether this is the `earlier` job again, with other numbers at most. A user's script may name
    /// its files after its numbers, so that each run adds to the last.
    pub(crate) fn repeats(&self, earlier: &Run) -> bool {
        fn words(value: &Value) -> Vec<&str> {
            match value {
                Value::String(word) => vec![word],
                Value::Array(items) => items.iter().flat_map(words).collect(),
                Value::Object(map) => map.values().flat_map(words).collect(),
                _ => Vec::new(),
            }
        }
        let [now, then] = [self, earlier].map(|run| run.arguments.0.values().flat_map(words));
        self.is_bundled && self.command == earlier.command && now.eq(then)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub run: Run,
    pub input_sha256: BTreeMap<String, Option<String>>,
    pub files: BTreeSet<PathBuf>,
    /// What an earlier job left in the folder, and this one builds on.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub earlier_files: BTreeSet<PathBuf>,
    /// Of both kinds of file. Version 0.1.0 recorded none.
    #[serde(default)]
    pub output_sha256: BTreeMap<PathBuf, String>,
}

/// Where a new record waits while its files move in. If the job is killed then, it shows that they
/// are cosym's.
pub fn pending_name() -> PathBuf {
    Path::new(HIDDEN).join(".run.json")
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

/// What the records in a folder say about the files that are there.
#[derive(Default)]
pub struct Earlier {
    /// The job of `run.json`.
    pub run: Option<Run>,
    pub files: BTreeMap<PathBuf, Claim>,
}

/// What would show that a file is as cosym wrote it. With neither, cosym did not write it.
#[derive(Clone, Default)]
pub struct Claim {
    checksums: Vec<String>,
    /// For a file that was recorded without a checksum: when that was.
    recorded: Option<SystemTime>,
}

impl Earlier {
    pub fn read(folder: &Folder) -> Result<Earlier> {
        let mut earlier = Earlier::default();
        for name in [pending_name(), FILE_NAME.into()] {
            let path = folder.inside(name)?;
            let Some((_, recorded)) = files::stamp(&path) else { continue };
            let Ok(mut record) = serde_json::from_slice::<Record>(&fs::read(path)?) else {
                continue;
            };
            for name in &record.files | &record.earlier_files {
                let checksum = record.output_sha256.remove(&name);
                let claim = earlier.files.entry(name).or_default();
                claim.recorded = checksum.is_none().then_some(recorded);
                claim.checksums.extend(checksum);
            }
            earlier.run = Some(record.run);
        }
        Ok(earlier)
    }

    pub fn claim_to(&self, name: &Path) -> Claim {
        self.files.get(name).cloned().unwrap_or_default()
    }
}

impl Claim {
    /// Whether the file at `path` is there, and as cosym wrote it.
    pub fn holds(&self, path: &Path) -> bool {
        let is_older =
            |recorded| files::stamp(path).is_some_and(|(_, changed)| changed <= recorded);
        self.recorded.is_some_and(is_older)
            || checksum(path).is_some_and(|now| self.checksums.contains(&now))
    }

    /// Refuses to overwrite what is the user's.
    pub fn check(&self, path: &Path) -> Result<()> {
        if !path.exists() || self.holds(path) {
            return Ok(());
        }
        let cause = if self.checksums.is_empty() && self.recorded.is_none() {
            "cosym did not write this file"
        } else {
            "this file has been changed since cosym wrote it"
        };
        bail!("{cause}; pass --force to overwrite it, or choose another --out")
    }
}
