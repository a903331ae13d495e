//! What one element of an array does.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cosym_core::tasks::List;

use super::plan::{ELEMENT_FLAG, Plan};
use super::watch;
use crate::tasks::checksums::Checksums;
use crate::tasks::log::ListId;
use crate::tasks::snapshot::Snapshot;
use crate::tasks::store::Store;

/// How often an element looks whether its plan has been withdrawn.
const PLAN_INTERVAL: Duration = Duration::from_secs(2);

/// This process's share of a plan.
pub struct Element {
    /// The command line of the job.
    pub words: Vec<String>,
    pub(in crate::tasks) list: usize,
    /// How many it may use.
    pub threads: usize,
    pub(in crate::tasks) snapshot: Box<Snapshot>,
    tasks: Vec<usize>,
}

/// Ends this process once its plan has gone, in case `scancel` does not get through.
fn leave_with(plan: PathBuf) {
    std::thread::spawn(move || {
        while plan.try_exists().unwrap_or(true) {
            std::thread::sleep(PLAN_INTERVAL);
        }
        eprintln!("the job no longer needs this element");
        std::process::exit(1)
    });
}

impl Element {
    /// The element that the command line `words` make this process, if they do. It returns once this
    /// node sees the job's files.
    pub fn from_words(words: &[String]) -> Result<Option<Element>> {
        let [flag, path] = words else { return Ok(None) };
        if flag != ELEMENT_FLAG {
            return Ok(None);
        }
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
        let plan: Plan = serde_json::from_slice(&bytes)?;
        let index: usize = std::env::var("SLURM_ARRAY_TASK_ID")
            .context("this is no element of an array")?
            .parse()?;
        ensure!(index < plan.elements, "the plan has no element {index}");
        leave_with(path.into());
        let checksums = Checksums::default();
        watch::wait_for_files(plan.disk_wait, || plan.snapshot.first_unseen(&checksums))?;
        Ok(Some(Element {
            tasks: plan.share(index).collect(),
            words: plan.words,
            list: plan.list,
            threads: plan.threads as usize,
            snapshot: Box::new(plan.snapshot),
        }))
    }

    /// Does its share, and ends the process: the rest of the script is for the one that submitted it.
    pub(in crate::tasks) fn work(&self, id: &ListId, list: &List<'_>, store: &Arc<Store>) -> ! {
        let is_storing_sound = AtomicBool::new(true);
        let outcome = list.run(&self.tasks, &|numbers, took| {
            let stored =
                store.add(id, list, numbers, took).context("a task's result cannot be stored");
            stored
                .and_then(|_| store.health())
                .inspect_err(|_| is_storing_sound.store(false, Ordering::Relaxed))
        });
        let failed =
            list.missing().into_iter().find(|number| self.tasks.binary_search(number).is_ok());
        if let Some(failed) = failed.filter(|_| is_storing_sound.into_inner()) {
            store.add_failure(id, failed);
        }
        let outcome = outcome.and(store.flush()).inspect_err(|error| eprintln!("error: {error:#}"));
        std::process::exit(outcome.is_err().into())
    }
}
