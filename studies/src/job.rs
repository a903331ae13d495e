//! What a program without a host brings to a study: seeds, and a job that writes files.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::function::Caller;
use cosym_core::{Libraries, Library, Registry, Seed, files};

/// The children of `seed`, one for each call. A study of several steps draws a seed for each, as a
/// script does: with the stream of `--seed`, it gives what the command gives.
pub fn seed_stream(seed: Seed) -> impl FnMut() -> Seed {
    let mut drawn = 0;
    move || {
        drawn += 1;
        seed.child(drawn - 1)
    }
}

/// A job that writes its files straight to where it is told, in place of any that are there.
pub struct DirectJob {
    /// The plugins.
    pub registry: Arc<Registry>,
    /// The library to use in place of the usual one, as with `--library`.
    pub library: Option<Arc<Library>>,
}

impl DirectJob {
    /// A job with the usual libraries.
    pub fn new(registry: Arc<Registry>) -> DirectJob {
        DirectJob { registry, library: None }
    }
}

impl Caller for DirectJob {
    fn registry(&self) -> Result<Arc<Registry>> {
        Ok(self.registry.clone())
    }

    fn library(&self, usual: &str) -> Result<Arc<Library>> {
        self.library.clone().map_or_else(|| Libraries::library(&*self.registry, usual), Ok)
    }

    fn save(
        &self,
        path: &str,
        contents: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        files::save(path.as_ref(), contents)
    }
}
