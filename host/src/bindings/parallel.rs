//! Running a script's function on all threads.

use cosym_core::tasks;
use rhai::{Dynamic, FnPtr};

use super::portable::Portable;
use super::script_functions;
use crate::script::stream;

/// A copy that shares nothing with the original. Closures share the variables that they capture,
/// and would race on them.
fn detached(value: &Dynamic) -> Dynamic {
    let mut copy = value.flatten_clone();
    copy.deep_scan(|inner| {
        if inner.is_shared() {
            *inner = inner.flatten_clone();
        }
    });
    copy
}

/// A copy of `task` for one call, whose captured variables cannot be changed. A change would be
/// made to the copy, and lost.
fn sealed(task: &Dynamic) -> FnPtr {
    let mut task: FnPtr = task.clone_cast();
    task.iter_curry_mut().for_each(seal);
    task
}

/// Rhai keeps an argument read-only only if it is shared.
fn seal(captured: &mut Dynamic) {
    let mut value = captured.take();
    if let Some(mut closure) = value.write_lock::<FnPtr>() {
        closure.iter_curry_mut().for_each(seal);
    }
    *captured = value.into_read_only().into_shared();
}

script_functions!(
    /// Calls `task` on each of `items`, an array or a range, on all threads, and returns the results
    /// in order. Each call has its own random stream, and cannot change the variables that it
    /// captures, so the results do not depend on `--jobs`. `label` names the progress bar.
    ///
    /// The calls are the tasks that are stored for resuming, and that `--on slurm` shares out.
    fn par_map(
        call: &Call,
        items: Vec<Dynamic>,
        task: FnPtr,
        label: Option<String>,
    ) -> Result<Vec<Dynamic>> {
        let (seed, task) = (call.seed(), detached(&task.into()));
        let results = tasks::map(label.as_deref().unwrap_or("tasks"), items.len(), |index| {
            let run = || call.invoke(&sealed(&task), (detached(&items[index]),));
            stream::with(seed.child(index as u64), run).map(Portable)
        })?;
        Ok(results.into_iter().map(|Portable(result)| result).collect())
    }
);
