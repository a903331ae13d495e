//! A job's arrays in Slurm's queue. At most one of them is at work, and none outlasts the job.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cosym_core::{files, progress};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::commands::{self, Cause, Failure, LONGEST_CALL, Status};
use super::plan::{self, Plan};
use crate::interrupt;

/// Questions burden the controller, so they come less and less often, down to this.
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

/// How long Slurm may fail to answer before the job gives up.
const LONGEST_OUTAGE: Duration = Duration::from_secs(3600);

/// How long a job that is ending waits for `sbatch`, and then tries to cancel its arrays.
const LONGEST_FAREWELL: Duration = Duration::from_secs(20);

/// Names the cluster of the last array, for the next process if this one is killed.
const CLUSTER_FILE: &str = "cluster";

/// Intervals that start at a second, and grow.
#[derive(Default)]
pub struct Backoff(Duration);

impl Backoff {
    pub fn next(&mut self) -> Duration {
        self.0 = self.0.mul_f64(1.3).clamp(Duration::from_secs(1), LONGEST_INTERVAL);
        self.0
    }
}

/// An unbroken series of failures to reach Slurm.
#[derive(Default)]
pub struct Outage {
    since: Option<Instant>,
    backoff: Backoff,
}

impl Outage {
    /// Tells the user of one more failure, or fails if they have gone on too long.
    pub fn bear(&mut self, failure: Failure) -> Result<()> {
        if self.since.get_or_insert_with(Instant::now).elapsed() > LONGEST_OUTAGE {
            let minutes = LONGEST_OUTAGE.as_secs() / 60;
            return Err(failure).context(format!(
                "Slurm has not answered for {minutes} minutes; the same command will resume"
            ));
        }
        progress::note(format!("waiting for Slurm to answer ({})", failure.summary()));
        Ok(())
    }

    /// Also waits until it is time to try again.
    pub fn wait(&mut self, failure: Failure) -> Result<()> {
        self.bear(failure)?;
        std::thread::sleep(self.backoff.next());
        Ok(())
    }
}

pub struct Queue {
    /// The store's folder.
    folder: PathBuf,
    /// Of all the arrays. It follows from the folder, so it finds those of a killed process too.
    name: String,
    /// Where the last array is or may be, as `--clusters` takes it, unless on the local cluster.
    clusters: Mutex<Option<String>>,
    known_arrays: Mutex<HashSet<u64>>,
    /// How many arrays Slurm has or may have accepted for the present list.
    submissions: AtomicUsize,
    /// Held while `sbatch` runs, so that Ctrl-C cancels after it and not before.
    submitting: Mutex<()>,
    is_interrupted: AtomicBool,
}

/// Stops a list's arrays when it is dropped, and on Ctrl-C.
pub struct Cleanup<'a> {
    queue: &'a Queue,
    pub is_list_complete: bool,
    _on_interrupt: interrupt::Guard,
}

impl Drop for Cleanup<'_> {
    fn drop(&mut self) {
        // The only array of a complete list has nothing left to do, and ends as COMPLETED.
        let submissions = self.queue.submissions.swap(0, Ordering::Relaxed);
        if submissions > usize::from(self.is_list_complete) {
            self.queue.stop();
        }
    }
}

/// The clusters among which `sbatch` chooses. The other programs do not read the first variable.
fn chosen_clusters() -> Option<String> {
    ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|clusters| !clusters.is_empty()))
}

impl Queue {
    pub fn new(folder: PathBuf) -> Queue {
        let digest = Sha256::digest(folder.as_os_str().as_encoded_bytes());
        let last_cluster = std::fs::read_to_string(folder.join(CLUSTER_FILE)).ok();
        Queue {
            name: format!("cosym-{}", hex::encode(&digest[..6])),
            folder,
            clusters: Mutex::new(last_cluster.or_else(chosen_clusters)),
            known_arrays: Mutex::default(),
            submissions: AtomicUsize::new(0),
            submitting: Mutex::default(),
            is_interrupted: AtomicBool::new(false),
        }
    }

    pub fn cleanup<'a>(
        self: &'a Arc<Queue>,
        interrupts: &Arc<interrupt::Interrupts>,
    ) -> Cleanup<'a> {
        let queue = self.clone();
        let on_interrupt = interrupts.guard(move || {
            queue.is_interrupted.store(true, Ordering::Relaxed);
            // It stays locked, as nothing may be submitted from now on.
            std::mem::forget(queue.submitting.lock());
            queue.stop();
            false
        });
        Cleanup { queue: self, is_list_complete: false, _on_interrupt: on_interrupt }
    }

    /// The arguments of `squeue` or `scancel` for the `jobs` on our cluster.
    fn filters(&self, jobs: String) -> Vec<String> {
        let clusters = self.clusters.lock().as_ref().map(|names| format!("--clusters={names}"));
        clusters.into_iter().chain([jobs]).collect()
    }

    /// Asked by id, `squeue` would fail once it has forgotten the array.
    fn by_name(&self) -> Vec<String> {
        self.filters(format!("--name={}", self.name))
    }

    /// Stops all earlier arrays, and submits one. The inner error is Slurm's reason for not taking it.
    pub fn submit(&self, plan: &Plan, options: Vec<String>) -> Result<Result<u64, Failure>> {
        plan::withdraw_all(&self.folder);
        match commands::cancel(self.by_name(), LONGEST_CALL) {
            Err(failure) if failure.cause == Cause::NoAnswer => return Ok(Err(failure)),
            // Whatever else is wrong, `sbatch` will say.
            Ok(()) | Err(_) => {}
        }
        let outcome = match self.call_sbatch(plan, options)? {
            Err(failure) if matches!(failure.cause, Cause::NoAnswer | Cause::QueueFull) => {
                self.unannounced_array(&failure)?.ok_or(failure)
            }
            Err(failure) => {
                plan::remove_all(&self.folder);
                return Ok(Err(failure));
            }
            accepted => accepted,
        };
        self.submissions.fetch_add(1, Ordering::Relaxed);
        self.known_arrays.lock().extend(outcome.as_ref().ok());
        if outcome.is_err() {
            plan::withdraw_all(&self.folder);
        }
        Ok(outcome)
    }

    fn call_sbatch(&self, plan: &Plan, mut options: Vec<String>) -> Result<Result<u64, Failure>> {
        let _submitting = self.submitting.lock();
        options.extend([
            format!("--job-name={}", self.name),
            format!("--array=0-{}", plan.elements - 1),
            format!("--cpus-per-task={}", plan.threads),
        ]);
        let time_limit = || match self.is_interrupted.load(Ordering::Relaxed) {
            true => LONGEST_FAREWELL,
            false => LONGEST_CALL,
        };
        let reply = commands::submit(options, &plan.save(&self.folder)?, &time_limit);
        let mut clusters = self.clusters.lock();
        *clusters = match &reply {
            Ok((_, cluster)) => cluster.clone(),
            Err(_) => chosen_clusters().or(clusters.take()),
        };
        if let Some(names) = &*clusters {
            // Without it, the next process still withdraws our plans.
            files::save(
                &self.folder.join(CLUSTER_FILE),
                |out| Ok(out.write_all(names.as_bytes())?),
            )
            .ok();
        }
        Ok(reply.map(|(array, _)| array))
    }

    /// The array that Slurm accepted although `sbatch` failed, if it is in the queue.
    fn unannounced_array(&self, failure: &Failure) -> Result<Option<u64>> {
        if failure.cause == Cause::NoAnswer {
            progress::note(format!("looking whether Slurm took the job ({})", failure.summary()));
        }
        let mut outage = Outage::default();
        let statuses = loop {
            match commands::statuses(self.by_name()) {
                Ok(statuses) => break statuses,
                Err(failure) => outage.wait(failure).inspect_err(|_| self.stop())?,
            }
        };
        Ok(self.unknown_arrays(&statuses).into_iter().max())
    }

    fn unknown_arrays(&self, statuses: &[Status]) -> HashSet<u64> {
        let known = self.known_arrays.lock();
        let alive = statuses.iter().filter(|it| !it.has_ended() && it.state != "COMPLETING");
        alive.map(|status| status.array).filter(|array| !known.contains(array)).collect()
    }

    /// The elements of `array`. An array that Slurm accepted after we had given it up is cancelled.
    pub fn statuses(&self, array: u64) -> Result<Vec<Status>, Failure> {
        let mut statuses = commands::statuses(self.by_name())?;
        for stray in self.unknown_arrays(&statuses) {
            commands::cancel(self.filters(stray.to_string()), LONGEST_CALL).ok();
        }
        statuses.retain(|status| status.array == array);
        Ok(statuses)
    }

    /// What the first element of `array` printed.
    pub fn first_output(&self, array: u64) -> String {
        let said = std::fs::read(plan::output_file(&self.folder, &array.to_string(), "0"));
        String::from_utf8_lossy(&said.unwrap_or_default()).into_owned()
    }

    fn stop(&self) {
        plan::withdraw_all(&self.folder);
        let (started, mut outage) = (Instant::now(), Outage::default());
        while let Err(failure) = commands::cancel(self.by_name(), LONGEST_FAREWELL) {
            let is_worth_retrying =
                failure.cause == Cause::NoAnswer && started.elapsed() < LONGEST_FAREWELL;
            if !is_worth_retrying {
                return progress::note(format!(
                    "{failure}. The elements will stop by themselves; to clear the queue sooner, run `scancel {}`",
                    self.by_name().join(" ")
                ));
            }
            outage.wait(failure).ok();
        }
    }
}
