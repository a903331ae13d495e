//! Parallel work as lists of numbered tasks, whose results can be stored and made elsewhere.
//!
//! A job is deterministic, so it makes the same lists in the same order whenever it is run. That is
//! all that a [`Runner`] needs to resume it, or to share it out among machines.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::progress::Progress;
use crate::{limits, memory};

/// Short tasks are reported in batches that took about this long.
const BATCH: Duration = Duration::from_millis(2);

/// Runs `task` for each of `0..count` on all threads, shows progress under `label`, and gives the
/// results in order.
///
/// A result must depend only on the task's number and the program's inputs: derive its randomness
/// with [`crate::Seed::child`]. Likewise neither a clock nor the number of threads may decide which
/// lists a job makes. Then it gives the same results however it is run.
///
/// # Errors
/// That of the first task that fails, by number. Later tasks may not run.
pub fn map<T: Serialize + DeserializeOwned + Send>(
    label: &str,
    count: usize,
    task: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    limits::TASKS.check(count, "tasks")?;
    let bytes_each = size_of::<(Mutex<Option<T>>, T, usize)>() as f64;
    drop(memory::claim(bytes_each * count as f64, format_args!("a list of {count} tasks"))?);
    let slots = Typed { results: (0..count).map(|_| Mutex::new(None)).collect(), task };
    let list = List { label, count, slots: &slots, progress: Progress::start(label, count) };
    match crate::Context::current().runner.get().filter(|_| !is_in_task()) {
        Some(runner) => runner.complete(&list)?,
        None => list.run(&list.missing(), &|_, _| Ok(()))?,
    }
    (0..count)
        .map(|number| lock(&slots.results[number]).take().context("a task was left undone"))
        .collect()
}

thread_local! {
    static IS_IN_STEPS: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is doing a task, rather than the job's own sequence of steps.
pub fn is_in_task() -> bool {
    !IS_IN_STEPS.get()
}

/// Does `work` as the job's own steps, or not. While those wait for tasks, their thread does tasks too.
pub(crate) fn as_steps<T>(is_in_steps: bool, work: impl FnOnce() -> T) -> T {
    let outer = IS_IN_STEPS.replace(is_in_steps);
    let result = work();
    IS_IN_STEPS.set(outer);
    result
}

/// Decides where and whether the tasks of a job's outermost lists are run.
pub trait Runner: Send + Sync {
    /// Gives every task its result, by [`List::run`] or [`List::restore`].
    fn complete(&self, list: &List<'_>) -> Result<()>;
}

/// Sets the runner of this thread's [`crate::Context`]. Without one, every task is simply run here.
pub fn install(runner: Arc<dyn Runner>) {
    crate::Context::current().runner.get_or_init(|| runner);
}

/// One call of [`map`], as a [`Runner`] sees it.
pub struct List<'a> {
    /// What the tasks do.
    pub label: &'a str,
    /// How many there are.
    pub count: usize,
    slots: &'a dyn Slots,
    progress: Progress,
}

/// Is told of tasks that have finished, and how long they took together. An error stops the list.
pub type OnFinished<'a> = dyn Fn(&[usize], Duration) -> Result<()> + Sync + 'a;

impl List<'_> {
    /// The tasks that have no result yet.
    pub fn missing(&self) -> Vec<usize> {
        (0..self.count).filter(|&number| !self.slots.is_filled(number)).collect()
    }

    /// Appends the result of a finished task to `bytes`.
    pub fn encode(&self, number: usize, bytes: &mut Vec<u8>) -> Result<()> {
        self.slots.encode(number, bytes)
    }

    /// Gives a task the result at the start of `bytes`, and moves past it.
    pub fn restore(&self, number: usize, bytes: &mut &[u8]) -> Result<()> {
        self.progress.advance((!self.slots.is_filled(number)).into());
        self.slots.decode(number, bytes)
    }

    /// Runs the tasks with these rising `numbers` on all threads.
    pub fn run(&self, numbers: &[usize], on_finished: &OnFinished<'_>) -> Result<()> {
        // Tasks are handed out in order, so when one fails every earlier one has been started.
        let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            if let Err(failure) = self
                .work(|| numbers.get(next.fetch_add(1, Ordering::Relaxed)).copied(), on_finished)
            {
                next.store(numbers.len(), Ordering::Relaxed);
                lock(&failures).push(failure);
            }
        };
        rayon::scope(|scope| {
            (0..rayon::current_num_threads().min(numbers.len()))
                .for_each(|_| scope.spawn(|_| as_steps(false, work)))
        });
        let first = lock(&failures).drain(..).min_by_key(|&(number, _)| number);
        first.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn work(
        &self,
        take: impl Fn() -> Option<usize>,
        on_finished: &OnFinished<'_>,
    ) -> Result<(), (usize, Error)> {
        let (mut batch, mut started) = (Vec::new(), Instant::now());
        loop {
            let outcome = take().map(|number| {
                self.slots.fill(number).map(|()| number).map_err(|error| (number, error))
            });
            let is_going = matches!(outcome, Some(Ok(_)));
            batch.extend(outcome.iter().flatten());
            if !batch.is_empty() && (!is_going || started.elapsed() > BATCH) {
                on_finished(&batch, started.elapsed()).map_err(|error| (batch[0], error))?;
                self.progress.advance(batch.len());
                batch.clear();
                started = Instant::now();
            }
            if !is_going {
                return outcome.transpose().map(drop);
            }
        }
    }
}

/// The results of a list, whatever their type.
trait Slots: Sync {
    fn is_filled(&self, number: usize) -> bool;
    fn fill(&self, number: usize) -> Result<()>;
    fn encode(&self, number: usize, bytes: &mut Vec<u8>) -> Result<()>;
    fn decode(&self, number: usize, bytes: &mut &[u8]) -> Result<()>;
}

struct Typed<T, F> {
    results: Vec<Mutex<Option<T>>>,
    task: F,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Results are stored as MessagePack, which unlike JSON keeps NaN and is quick with floats.
impl<T: Serialize + DeserializeOwned + Send, F: Fn(usize) -> Result<T> + Sync> Slots
    for Typed<T, F>
{
    fn is_filled(&self, number: usize) -> bool {
        lock(&self.results[number]).is_some()
    }

    fn fill(&self, number: usize) -> Result<()> {
        let result = (self.task)(number)?;
        *lock(&self.results[number]) = Some(result);
        Ok(())
    }

    fn encode(&self, number: usize, bytes: &mut Vec<u8>) -> Result<()> {
        let result = lock(&self.results[number]);
        Ok(rmp_serde::encode::write_named(
            bytes,
            result.as_ref().context("the task has not finished")?,
        )?)
    }

    fn decode(&self, number: usize, bytes: &mut &[u8]) -> Result<()> {
        *lock(&self.results[number]) = Some(rmp_serde::from_read(bytes)?);
        Ok(())
    }
}
