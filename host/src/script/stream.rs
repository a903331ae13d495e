//! The stream of seeds that a script's random functions draw from.
//!
//! Each call that needs randomness takes the next seed of the running task's stream. So a script
//! needs no seeds of its own, and a task's results do not depend on the thread that runs it.

use std::cell::Cell;

use cosym_core::Seed;

thread_local! {
    /// The running task's seed, and how many seeds it has drawn.
    static STREAM: Cell<(Seed, u64)> = const { Cell::new((Seed(0), 0)) };
}

/// Runs `work` on the stream of `seed`. A thread that picks up one task while it waits within
/// another finds the first task's stream as it left it.
pub fn with<T>(seed: Seed, work: impl FnOnce() -> T) -> T {
    let outer = STREAM.replace((seed, 0));
    let result = work();
    STREAM.set(outer);
    result
}

/// The next seed of the running task.
pub fn next() -> Seed {
    let (seed, drawn) = STREAM.get();
    STREAM.set((seed, drawn + 1));
    seed.child(drawn)
}
