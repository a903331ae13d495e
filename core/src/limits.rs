//! Limits on the size of inputs and jobs. They turn a mistake or a damaged file into a quick
//! refusal, and lie above what real work needs. Users raise them with `--limit NAME=N`.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};

use crate::{context, memory, suggest};

/// Whatever a limit counts takes at least this much memory.
const LEAST_BYTES_EACH: f64 = 8.0;

/// One limit. Its value is that of the job's [`crate::Context`].
#[derive(Debug)]
pub struct Limit {
    /// What `--limit` calls it.
    pub name: &'static str,
    /// What it counts.
    pub about: &'static str,
    /// How far it can be raised: as far as the program's own numbers or stack reach.
    pub ceiling: u64,
    default: u64,
}

/// The limits that a job has set, in the order of [`ALL`]. Each is 0 until then.
pub(crate) type Settings = [AtomicU64; ALL.len()];

const fn limit(name: &'static str, default: u64, ceiling: u64, about: &'static str) -> Limit {
    Limit { name, about, ceiling, default }
}

/// Offsets into a text are 32 bits wide.
pub static INPUT_BYTES: Limit =
    limit("input-bytes", 1 << 30, u32::MAX as u64, "bytes of an input file, after decompression");

/// Both ends of all edges are counted in 32 bits.
pub static GRAPH_SIZE: Limit = limit(
    "graph-size",
    200_000_000,
    2_000_000_000,
    "nodes, or edges, of a graph that is generated or declared",
);

/// Tables are read and written whole.
pub static TABLE_ENTRIES: Limit = limit(
    "table-entries",
    1 << 28,
    1 << 40,
    "entries of the tables of a network, a library or a graph's attributes",
);

/// Whatever walks an expression recurses.
pub static NESTING: Limit =
    limit("nesting", 256, 2000, "levels of an expression, or of calls in a script");

/// Results are held until the job ends.
pub static VALUES: Limit =
    limit("values", 1 << 29, 1 << 40, "numbers that one step of a job records");

/// Each task's result is held until the list ends.
pub static TASKS: Limit = limit(
    "tasks",
    100_000_000,
    1 << 40,
    "tasks in one list, runs of a simulation, or numbers in a range",
);

/// Every limit.
pub const ALL: [&Limit; 6] = [&INPUT_BYTES, &GRAPH_SIZE, &TABLE_ENTRIES, &NESTING, &VALUES, &TASKS];

/// Sets the limit called `name` for the running job.
pub fn set(name: &str, value: u64) -> Result<()> {
    let unknown = || suggest::unknown("limit", name, ALL.iter().map(|limit| limit.name));
    let limit = ALL.iter().find(|limit| limit.name == name).with_context(unknown)?;
    ensure!(value <= limit.ceiling, "the limit `{name}` can be at most {}", limit.ceiling);
    context::with(|job| job.limits[limit.place()].store(value.max(1), Ordering::Relaxed));
    Ok(())
}

impl Limit {
    /// Its present value.
    pub fn get(&self) -> usize {
        let set = context::with(|job| job.limits[self.place()].load(Ordering::Relaxed));
        (if set == 0 { self.default } else { set }).try_into().unwrap_or(usize::MAX)
    }

    fn place(&self) -> usize {
        ALL.iter().position(|&limit| std::ptr::eq(limit, self)).expect("`ALL` has every limit")
    }

    /// The message for `what` being too much: "`what` is past the limit of ..".
    pub fn refusal(&self, what: impl Display) -> String {
        format!("{what} is past the limit of {}; `--limit {}=N` raises it", self.get(), self.name)
    }

    /// Refuses an `amount` that is past the limit, or past the memory. `unit` says what it counts: "edges".
    pub fn check(&self, amount: usize, unit: &str) -> Result<()> {
        ensure!(amount <= self.get(), self.refusal(format_args!("a count of {amount} {unit}")));
        memory::claim(LEAST_BYTES_EACH * amount as f64, format_args!("{amount} {unit}")).map(drop)
    }
}
