//! Reading and writing files, with `.gz` handled on the way.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::limits::INPUT_BYTES;
use crate::{Source, context};

/// Starts the name of a file that is still being written. One is left only if the process is killed.
const DRAFT_PREFIX: &str = ".cosym-draft";

/// A file's size and time of change, which tell cheaply whether it is still the same.
pub type Stamp = Option<(u64, SystemTime)>;

/// The present stamp of an ordinary file.
pub fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((file.len(), file.modified().ok()?))
}

/// Every file that the running job has [`load`]ed, as it first was: the inputs of its results.
pub fn loaded() -> BTreeMap<PathBuf, Stamp> {
    context::with(|job| job.inputs.lock().unwrap_or_else(PoisonError::into_inner).clone())
}

/// Counts a file as [`loaded`] that is read in some other way, as a shared library is.
pub fn record_input(path: &Path) {
    context::with(|job| {
        let mut inputs = job.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        inputs.entry(path.to_owned()).or_insert_with(|| stamp(path));
    });
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn uncompressed_name(path: &Path) -> &Path {
    if is_gzip(path) { path.file_stem().map_or(path, Path::new) } else { path }
}

/// The extension that decides a file's format, in lower case: `bif` for `ALARM.BIF.gz`.
pub fn extension(path: &Path) -> String {
    uncompressed_name(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file's name without its folder and extension: `alarm` for `data/alarm.bif.gz`.
pub fn stem(path: &Path) -> &str {
    uncompressed_name(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// Reads a file whose size is within [`INPUT_BYTES`].
pub fn load(path: &Path) -> Result<Source> {
    let read = || -> Result<Vec<u8>> {
        let (largest, too_large) =
            (INPUT_BYTES.get() as u64, || INPUT_BYTES.refusal("its size in bytes"));
        let file = File::open(path)?;
        record_input(path);
        let size = file.metadata()?.len();
        ensure!(size <= largest, too_large());
        let reader: Box<dyn Read> =
            if is_gzip(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut bytes = Vec::with_capacity(size as usize + 1);
        reader.take(largest + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= largest, too_large());
        Ok(bytes)
    };
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Source::new(path.display().to_string(), bytes))
}

/// Writes a file, and any folders above it. The file appears whole or not at all. One that is
/// replaced keeps its permissions, and a link to it stays a link.
pub fn save(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// As [`save`], for a caller that names the file in errors itself.
pub fn replace(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)?;
    // `make_in` leaves the permissions to the umask, where `tempfile_in` would make them private.
    let mut draft =
        tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |at| File::create_new(at))?;
    copy_permissions(&target, draft.path())?;
    if is_gzip(path) {
        let mut encoder = GzEncoder::new(&mut draft, Compression::default());
        buffered(&mut encoder, contents)?;
        encoder.finish()?;
    } else {
        buffered(&mut draft, contents)?;
    }
    draft.persist(target).map_err(|failure| failure.error)?;
    Ok(())
}

/// Gives the file `to` the permissions of the file `from`, if there is one.
pub fn copy_permissions(from: &Path, to: &Path) -> std::io::Result<()> {
    from.metadata().map_or(Ok(()), |old| fs::set_permissions(to, old.permissions()))
}

fn buffered(sink: impl Write, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    contents(&mut out)?;
    Ok(out.flush()?)
}
