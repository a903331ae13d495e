//! What decides whether a stored result still holds.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cosym_core::files;
use serde::{Deserialize, Serialize};

use super::checksums::Checksums;
use crate::output::{self, Output};

/// Files with their checksums. An input has none if it changed while it was in use, or is a pipe.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    inputs: BTreeMap<PathBuf, Option<String>>,
    /// What the tasks wrote, by its path within the output folder.
    outputs: BTreeMap<PathBuf, Option<String>>,
}

impl Evidence {
    /// The files that have been read or written since the last call with the same `known` inputs.
    pub fn gather(
        output: &Output,
        checksums: &Checksums,
        known: &mut HashSet<PathBuf>,
    ) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        for (path, stamp) in output.inputs() {
            if known.insert(path.clone()) {
                evidence.inputs.insert(path.clone(), checksums.of_input(&path, stamp));
            }
        }
        for name in output.take_staged_by_tasks() {
            let checksum = output::checksum(&output.staged(&name)?);
            evidence.outputs.insert(name, checksum);
        }
        Ok(evidence)
    }

    /// Adds what was gathered later. Two checksums of one input mean that it has changed.
    pub fn merge(&mut self, later: Evidence) {
        for (path, checksum) in later.inputs {
            let known = self.inputs.entry(path).or_insert_with(|| checksum.clone());
            *known = checksum.filter(|checksum| Some(checksum) == known.as_ref());
        }
        self.outputs.extend(later.outputs);
    }

    /// An input that is no longer as it was.
    pub fn first_changed_input(&self, checksums: &Checksums) -> Option<PathBuf> {
        let loaded = LazyCell::new(files::loaded);
        let now = |path: &Path| match loaded.get(path) {
            Some(&stamp) => checksums.of_input(path, stamp),
            None => checksums.of_input(path, files::stamp(path)),
        };
        self.inputs
            .iter()
            .find(|(path, was)| was.is_none() || now(path) != **was)
            .map(|(path, _)| path.clone())
    }

    /// An input or an output that is no longer as it was.
    pub fn first_change(&self, output: &Output, checksums: &Checksums) -> Result<Option<PathBuf>> {
        if let Some(input) = self.first_changed_input(checksums) {
            return Ok(Some(input));
        }
        for (name, was) in &self.outputs {
            let path = output.staged(name)?;
            if checksums.of(&path) != *was {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The names and checksums of what the tasks wrote.
    pub fn into_outputs(self) -> impl Iterator<Item = (PathBuf, String)> {
        self.outputs.into_iter().filter_map(|(name, checksum)| Some((name, checksum?)))
    }

    /// Counts the files as read and written by this process, as the tasks that did so are skipped.
    pub fn adopt(&self, output: &Output) -> Result<()> {
        self.inputs.keys().for_each(|path| files::record_input(path));
        self.outputs.keys().try_for_each(|name| output.adopt(name))
    }
}
