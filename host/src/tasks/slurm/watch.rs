//! Waits for an array's results, and for a shared disk that shows them late.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cosym_core::progress;
use cosym_core::tasks::List;
use itertools::Itertools;

use super::commands::Status;
use super::plan::Plan;
use super::queue::{Backoff, Outage, Queue};
use crate::tasks::log::ListId;
use crate::tasks::store::Store;

/// How often the disk is read, which costs Slurm nothing.
const DISK_INTERVAL: Duration = Duration::from_millis(200);

/// Waits until `first_late` names no file. It fails after `disk_wait`.
pub fn wait_for_files(disk_wait: Duration, first_late: impl Fn() -> Option<PathBuf>) -> Result<()> {
    let started = Instant::now();
    for (looks, path) in std::iter::from_fn(first_late).enumerate() {
        let (path, seconds) = (path.display(), disk_wait.as_secs());
        ensure!(
            started.elapsed() < disk_wait,
            "after {seconds} s, this machine still does not see {path} as another does; if the shared \
             disk is that slow, raise --slurm-disk-wait"
        );
        if looks == 0 {
            progress::note(format!("waiting up to {seconds} s for the shared disk to show {path}"));
        }
        std::thread::sleep(DISK_INTERVAL);
    }
    Ok(())
}

/// A list whose tasks are on the cluster.
pub struct Watch<'a> {
    pub id: &'a ListId,
    pub list: &'a List<'a>,
    pub store: &'a Store,
    pub queue: &'a Queue,
}

impl Watch<'_> {
    pub fn take_in_results(&self) -> Result<()> {
        self.store.job.host.interrupts.unwind_if_stopped();
        self.store.refresh(self.id)?;
        if let Some(&failed) = self.store.restore(self.id, self.list)?.iter().min() {
            // Done again here, it gives the very error of a local run, or shows that a node was at fault.
            self.list.run(&[failed], &|_, _| Ok(()))?;
        }
        Ok(())
    }

    /// Takes in results until the list is complete, or else says how the array ended.
    pub fn array(&self, array: u64, plan: &Plan, is_last_attempt: bool) -> Result<Option<String>> {
        let (mut backoff, mut outage) = (Backoff::default(), Outage::default());
        let mut next_question = Instant::now() + backoff.next();
        let mut ended: Option<(Instant, Vec<Status>)> = None;
        loop {
            std::thread::sleep(DISK_INTERVAL);
            if Instant::now() > next_question {
                match self.queue.statuses(array) {
                    Ok(statuses) => {
                        outage = Outage::default();
                        self.check_on(plan, &statuses)?;
                        let since = ended.map_or_else(Instant::now, |(since, _)| since);
                        ended = statuses.iter().all(Status::has_ended).then_some((since, statuses));
                    }
                    Err(failure) => outage.bear(failure)?,
                }
                next_question = Instant::now() + backoff.next();
            }
            // Read after asking, so that a prompt disk has shown an array's last results.
            self.take_in_results()?;
            let missing = self.list.missing();
            if missing.is_empty() {
                return Ok(None);
            }
            let Some((since, statuses)) = &ended else { continue };
            // Elements that were cut short may have stored results too. Doing their tasks again is
            // quicker than waiting to see, but the job must not give up for want of them.
            let would_give_up = is_last_attempt && missing.len() == plan.tasks.len();
            let is_worth_waiting = are_results_owed(plan, statuses, &missing)
                || (would_give_up && !self.queue.first_output(array).contains("error:"));
            if !is_worth_waiting || since.elapsed() >= plan.disk_wait {
                let states = statuses.iter().map(|status| &status.state).unique().join(", ");
                return Ok(Some(if states.is_empty() { "UNKNOWN".to_owned() } else { states }));
            }
            progress::note(format!(
                "Slurm job {array} has ended; waiting up to {} s for the shared disk to show its results",
                plan.disk_wait.as_secs()
            ));
        }
    }

    /// Says what holds elements up, and fails if they would wait for an input that has changed.
    fn check_on(&self, plan: &Plan, statuses: &[Status]) -> Result<()> {
        for status in statuses {
            if let Some(why) = status.hindrance() {
                progress::note(format!("Slurm job {} is waiting: {why}", status.array));
            }
        }
        let is_starting = statuses.iter().any(|status| status.state == "PENDING")
            || self.list.missing().len() == plan.tasks.len();
        if is_starting {
            self.store.unchanged_inputs()?;
        }
        Ok(())
    }
}

/// Whether some of the `missing` results have been stored: an element completes only after that.
/// One that Slurm has forgotten may have completed too.
fn are_results_owed(plan: &Plan, statuses: &[Status], missing: &[usize]) -> bool {
    let completed = statuses.iter().filter(|status| status.state == "COMPLETED").count();
    let is_delivered =
        |&element: &usize| plan.share(element).all(|task| missing.binary_search(&task).is_err());
    completed == statuses.len() || (0..plan.elements).filter(is_delivered).count() < completed
}
