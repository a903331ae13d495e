//! Tells jobs apart by all that is known before they start: the program, the command with its
//! arguments, and which scripts, libraries and plugins were found.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use cosym_core::files;
use sha2::{Digest, Sha256};

use crate::FrontEnd;
use crate::output::Run;

pub struct Fingerprint {
    /// Opened at the start, as an upgrade may replace it. It is read only by a job that stores
    /// results or finds some.
    program: Option<File>,
    command: Vec<u8>,
    digest: OnceLock<String>,
}

impl Fingerprint {
    pub fn new(run: &Run, front_end: &dyn FrontEnd) -> Result<Fingerprint> {
        let found: Vec<PathBuf> = files::loaded().into_keys().collect();
        Ok(Fingerprint {
            program: front_end.executable().ok().and_then(|it| File::open(it.code).ok()),
            command: serde_json::to_vec(&(run, found))?,
            digest: OnceLock::new(),
        })
    }

    pub fn get(&self) -> &str {
        self.digest.get_or_init(|| {
            let program = self.program.as_ref().and_then(|file| crc(file).ok()).unwrap_or_default();
            hex::encode(
                Sha256::new_with_prefix(program.to_le_bytes())
                    .chain_update(&self.command)
                    .finalize(),
            )
        })
    }
}

/// The program is large, and a CRC tells two builds apart much sooner than SHA-256 would.
fn crc(file: &File) -> std::io::Result<u32> {
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 16, file), crc32fast::Hasher::new());
    while !reader.fill_buf()?.is_empty() {
        hasher.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(hasher.finalize())
}
