//! The files of stored results. Each process appends to one of its own, so none needs a lock, and a
//! write that was cut short spoils nothing but itself.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::evidence::Evidence;

pub const EXTENSION: &str = "log";

/// The length of a frame's contents, and their checksum.
const HEADER_BYTES: usize = 12;

/// Which of a job's lists: its place in their order, and enough to notice if that has changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ListId {
    pub number: usize,
    pub label: String,
    pub count: usize,
}

/// Some tasks of one list.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub list: ListId,
    pub numbers: Vec<usize>,
    /// Their results, one after another; none if they failed.
    pub results: Option<ByteBuf>,
    pub seconds: f64,
}

/// What is written at one time.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    /// The fingerprint of the job.
    pub job: String,
    /// The files that these results, or earlier ones of this log, rest on.
    pub evidence: Evidence,
    pub batches: Vec<Batch>,
}

pub fn append(log: &mut File, frame: &Frame) -> Result<()> {
    let contents = rmp_serde::to_vec(frame)?;
    log.write_all(
        &[&(contents.len() as u64).to_le_bytes()[..], &crc32fast::hash(&contents).to_le_bytes()]
            .concat(),
    )?;
    log.write_all(&contents)?;
    // A network file system may otherwise keep it from other machines, and a power cut lose it.
    Ok(log.sync_data()?)
}

/// The whole frames from byte `offset` on, which is moved past them.
pub fn read(path: &Path, offset: &mut u64) -> Result<Vec<Frame>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(*offset))?;
    file.read_to_end(&mut bytes)?;
    let mut rest = &bytes[..];
    let mut next = || {
        let (length, after) = rest.split_first_chunk()?;
        let (checksum, after) = after.split_first_chunk()?;
        let (contents, after) =
            after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        let is_whole = crc32fast::hash(contents) == u32::from_le_bytes(*checksum);
        let frame = is_whole.then(|| rmp_serde::from_slice(contents).ok())??;
        rest = after;
        *offset += (HEADER_BYTES + contents.len()) as u64;
        Some(frame)
    };
    Ok(std::iter::from_fn(&mut next).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_is_cut_or_damaged_anywhere_gives_the_frames_before() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut file = File::create(&path).unwrap();
        for job in ["first", "other"] {
            append(
                &mut file,
                &Frame { job: job.into(), evidence: Evidence::default(), batches: Vec::new() },
            )
            .unwrap();
        }
        let whole = std::fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 0x10;
            for bytes in [&whole[..at], &damaged] {
                std::fs::write(&path, bytes).unwrap();
                assert_eq!(read(&path, &mut 0).unwrap().len(), 2 * at / whole.len(), "byte {at}");
            }
        }
    }
}
