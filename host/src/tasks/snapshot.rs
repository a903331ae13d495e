//! A job's files as the submitting process sees them. A shared disk may show them to a node late, or
//! show an older version first, so an element waits until it sees the same.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use cosym_core::files;
use serde::{Deserialize, Serialize};

use super::checksums::Checksums;

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The fingerprint of the job.
    pub job: String,
    /// With their checksums.
    pub inputs: BTreeMap<PathBuf, String>,
    /// With their lengths.
    pub logs: BTreeMap<PathBuf, u64>,
    /// What the job has written, and so may read again.
    pub written: Vec<WrittenFile>,
}

#[derive(Serialize, Deserialize)]
pub struct WrittenFile {
    path: PathBuf,
    modified: SystemTime,
    checksum: String,
}

impl WrittenFile {
    pub fn as_it_is(path: PathBuf, checksums: &Checksums) -> Option<WrittenFile> {
        let ((_, modified), checksum) = (files::stamp(&path)?, checksums.of(&path)?);
        Some(WrittenFile { path, modified, checksum })
    }

    /// A later version will do, as another element may have written the file again by now.
    fn is_seen(&self, checksums: &Checksums) -> bool {
        files::stamp(&self.path).is_some_and(|(_, modified)| modified >= self.modified)
            || checksums.of(&self.path).as_ref() == Some(&self.checksum)
    }
}

impl Snapshot {
    /// A file that this machine does not see yet as the snapshot has it.
    pub fn first_unseen(&self, checksums: &Checksums) -> Option<PathBuf> {
        // NFS asks its server when a file is opened, where `stat` may be answered from a cache.
        let length = |log| File::open(log).and_then(|log| log.metadata()).map_or(0, |it| it.len());
        let inputs =
            self.inputs.iter().filter(|(path, sum)| checksums.of(path).as_ref() != Some(sum));
        let logs = self.logs.iter().filter(|&(log, &least)| length(log) < least);
        let written = self.written.iter().filter(|file| !file.is_seen(checksums));
        let mut unseen = (inputs.map(|(path, _)| path))
            .chain(logs.map(|(path, _)| path))
            .chain(written.map(|file| &file.path));
        unseen.next().cloned()
    }
}
