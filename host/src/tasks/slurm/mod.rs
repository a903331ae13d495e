//! Runs a list of tasks as a Slurm job array, and waits for it.

mod commands;
mod element;
mod plan;
mod queue;
mod watch;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use cosym_core::progress;
use cosym_core::tasks::List;

pub use element::Element;
pub(super) use plan::withdraw_all as withdraw_plans;

use super::log::ListId;
use super::store::Store;
use commands::Cause;
use plan::Plan;
use queue::{Backoff, Outage, Queue};
use watch::Watch;

/// A list that is known to take less than this is quicker here than in the queue.
const LEAST_SECONDS: f64 = 2.0;

/// How many arrays in a row may end without finishing a task.
const ATTEMPTS: usize = 3;

/// What the user asks of Slurm. Times and sizes are as `sbatch` takes them.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The partition to submit to.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
    /// The time limit of each element.
    pub time: Option<String>,
    /// The memory of each element.
    pub memory: Option<String>,
    /// The cores of each element.
    pub cpus: u32,
    /// The most elements in an array.
    pub elements: u32,
    /// How long to wait for a file that another machine wrote to the shared disk.
    pub disk_wait: Duration,
}

/// A job's way to Slurm.
pub struct Cluster {
    settings: Settings,
    /// The command line, for the elements to run again.
    words: Vec<String>,
    most_elements: usize,
    queue: OnceLock<Arc<Queue>>,
}

impl Cluster {
    /// `words` are the command line, which each element runs again.
    pub fn new(settings: Settings, words: Vec<String>) -> Result<Cluster> {
        let most_elements = commands::largest_array()?.min(settings.elements as usize);
        Ok(Cluster { settings, words, most_elements, queue: OnceLock::new() })
    }

    pub(super) fn is_worthwhile(&self, list: &List<'_>, store: &Store) -> bool {
        let missing = list.missing().len();
        missing > 0
            && store
                .mean_seconds(list.label)
                .is_none_or(|mean| mean * missing as f64 >= LEAST_SECONDS)
    }

    /// Submits whatever is missing until nothing is. So a failed, pre-empted or timed-out element
    /// needs no handling of its own.
    pub(super) fn complete(&self, id: &ListId, list: &List<'_>, store: &Arc<Store>) -> Result<()> {
        store.flush()?;
        let folder = std::path::absolute(store.folder())?;
        let queue = self.queue.get_or_init(|| Arc::new(Queue::new(folder)));
        let (watch, mut cleanup) =
            (Watch { id, list, store, queue }, queue.cleanup(&store.job.host.interrupts));
        let mut fruitless = 0;
        while let Some((array, plan)) = self.submit(&watch)? {
            let (label, submitted) = (list.label, plan.tasks.len());
            progress::note(format!("{label}: {submitted} tasks are Slurm job {array}"));
            let Some(states) = watch.array(array, &plan, fruitless + 1 == ATTEMPTS)? else {
                break;
            };
            let left = list.missing().len();
            fruitless = if left < submitted { 0 } else { fruitless + 1 };
            if fruitless == ATTEMPTS {
                bail!(
                    "{ATTEMPTS} Slurm jobs in a row finished no task; the last, {array}, ended as {states}. Check \
                     --slurm-time and --slurm-memory, and that the nodes see cosym and this folder.\n{}",
                    queue.first_output(array).trim_end()
                );
            }
            progress::note(format!(
                "Slurm job {array} ended as {states}; resubmitting {left} tasks"
            ));
        }
        cleanup.is_list_complete = true;
        drop(cleanup);
        watch::wait_for_files(self.settings.disk_wait, || store.first_awaited_file())
    }

    /// Submits the missing tasks, as soon as Slurm takes them and in an array as large as it takes.
    /// Gives nothing if none are missing any more.
    fn submit(&self, watch: &Watch<'_>) -> Result<Option<(u64, Plan)>> {
        let (mut outage, mut limit_backoff) = (Outage::default(), Backoff::default());
        let mut most_elements = self.most_elements;
        loop {
            watch.take_in_results()?;
            let tasks = watch.list.missing();
            if tasks.is_empty() {
                return Ok(None);
            }
            let threads = self.settings.cpus;
            let plan = Plan {
                words: self.words.clone(),
                command: watch.store.job.host.front_end.executable()?.command,
                list: watch.id.number,
                elements: most_elements.min(tasks.len().div_ceil(threads as usize)),
                tasks,
                threads,
                disk_wait: self.settings.disk_wait,
                snapshot: watch.store.snapshot()?,
            };
            let failure = match watch.queue.submit(&plan, self.options())? {
                Ok(array) => return Ok(Some((array, plan))),
                Err(failure) => failure,
            };
            match failure.cause {
                Cause::NoAnswer => outage.wait(failure)?,
                Cause::SubmitLimit | Cause::QueueFull | Cause::ArraySize if plan.elements > 1 => {
                    most_elements = plan.elements / 2;
                    progress::note(format!(
                        "Slurm's limits allow no array of {} ({}); trying {most_elements}",
                        plan.elements,
                        failure.summary()
                    ));
                }
                Cause::SubmitLimit | Cause::QueueFull => {
                    progress::note(format!(
                        "waiting for room under Slurm's submit limit ({})",
                        failure.summary()
                    ));
                    std::thread::sleep(limit_backoff.next());
                    (most_elements, outage) = (self.most_elements, Outage::default());
                }
                Cause::ArraySize | Cause::Refusal => return Err(failure.into()),
            }
        }
    }

    /// What the user has asked of `sbatch`.
    fn options(&self) -> Vec<String> {
        let Settings { partition, account, time, memory, .. } = &self.settings;
        let chosen =
            [("partition", partition), ("account", account), ("time", time), ("mem", memory)];
        (chosen.into_iter())
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?)))
            .collect()
    }
}
