//! Refuses work that would need more memory than the process may use, before it starts.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};

/// Smaller needs are granted unseen, so that small jobs never ask the system.
const NEGLIGIBLE_BYTES: f64 = 16e6;

/// The memory that the process may use.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// How much.
    pub bytes: u64,
    /// What sets it, as in "the machine's memory".
    pub source: &'static str,
}

static FIND_ALLOWANCE: OnceLock<fn() -> Option<Allowance>> = OnceLock::new();
static ALLOWANCE: OnceLock<Option<Allowance>> = OnceLock::new();
static CLAIMED: AtomicU64 = AtomicU64::new(0);

/// Says how to find the allowance, for the whole process. Without that, nothing is refused.
pub fn install(find: fn() -> Option<Allowance>) {
    FIND_ALLOWANCE.get_or_init(|| find);
}

/// Memory that is set aside for some work, until this is dropped.
#[derive(Debug)]
#[must_use = "work on other threads counts it only while it is held"]
pub struct Claim(u64);

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Sets aside the `bytes` that `what` is estimated to need at its peak.
///
/// # Errors
/// If that is more than the allowance, alone or with the claims that other threads hold.
pub fn claim(bytes: f64, what: impl Display) -> Result<Claim> {
    let find = FIND_ALLOWANCE.get().filter(|_| bytes >= NEGLIGIBLE_BYTES);
    let Some(allowance) = find.and_then(|find| *ALLOWANCE.get_or_init(find)) else {
        return Ok(Claim(0));
    };
    let shortage = || {
        let [needed, allowed] = [bytes, allowance.bytes as f64].map(|bytes| bytes / 1e9);
        format!(
            "{what} would need about {needed:.2} GB of memory, and {} leaves {allowed:.2} GB",
            allowance.source
        )
    };
    ensure!(bytes <= allowance.bytes as f64, shortage());
    let claim = Claim(bytes as u64);
    let others = CLAIMED.fetch_add(claim.0, Ordering::Relaxed);
    ensure!(
        others + claim.0 <= allowance.bytes,
        "{} for all threads; try fewer --jobs",
        shortage()
    );
    Ok(claim)
}

/// The memory that some work on a graph needs at its peak, in bytes. The figures are measured.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// For each node.
    pub node: f64,
    /// For each edge.
    pub edge: f64,
}

impl Footprint {
    /// [`claim`]s it for a graph of this size. `what` names the result: "a graph".
    pub fn claim(self, what: &str, nodes: usize, edges: usize) -> Result<Claim> {
        let bytes = self.node * nodes as f64 + self.edge * edges as f64;
        claim(bytes, format_args!("{what} of {nodes} nodes and {edges} edges"))
    }
}
