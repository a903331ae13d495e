//! Compares files by content. A new modification time only makes it read a file again.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use cosym_core::files::{self, Stamp};
use parking_lot::Mutex;

use crate::output;

#[derive(Default)]
pub struct Checksums {
    latest: Mutex<HashMap<PathBuf, (Stamp, String)>>,
    /// Of the inputs, as this process read them.
    as_read: Mutex<BTreeMap<PathBuf, String>>,
}

impl Checksums {
    /// For a process that found these checksums just before it read its inputs.
    pub fn trusting(inputs: BTreeMap<PathBuf, String>) -> Checksums {
        Checksums { as_read: Mutex::new(inputs), ..Checksums::default() }
    }

    /// The checksum of a file as it is now.
    pub fn of(&self, path: &Path) -> Option<String> {
        let (stamp, mut latest) = (files::stamp(path), self.latest.lock());
        if latest.get(path).is_none_or(|(known, _)| *known != stamp) {
            latest.insert(path.to_owned(), (stamp, output::checksum(path)?));
        }
        latest.get(path).map(|(_, checksum)| checksum.clone())
    }

    /// The checksum of an input that had `stamp` when it was read, unless it may have changed since.
    pub fn of_input(&self, path: &Path, stamp: Stamp) -> Option<String> {
        let (now, mut as_read) = (self.of(path)?, self.as_read.lock());
        if files::stamp(path) == stamp {
            as_read.insert(path.to_owned(), now.clone());
        }
        (as_read.get(path) == Some(&now)).then_some(now)
    }
}
