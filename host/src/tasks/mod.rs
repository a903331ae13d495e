//! Makes a job resumable, and runs its tasks here or on a cluster.
//!
//! Both rest on replay. Run again, a job takes the stored result of every task that has one, and so
//! quickly comes to where it stopped. An element of a Slurm array does just that, and then does its
//! share of the list at which the submitting process is waiting.

mod checksums;
mod evidence;
mod fingerprint;
mod log;
pub mod slurm;
mod snapshot;
mod store;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use cosym_core::tasks::{self, List, Runner};
use parking_lot::Mutex;

use crate::job::Job;
use crate::output::Run;
use log::ListId;
use slurm::{Cluster, Element};
use store::Store;

/// Where the tasks run.
#[derive(Default)]
pub enum Place {
    /// In this process.
    #[default]
    Here,
    /// As Slurm job arrays.
    Cluster(Cluster),
    /// This process is one element of an array.
    Element(Element),
}

pub(crate) struct Tasks {
    store: Arc<Store>,
    place: Place,
    lists: AtomicUsize,
}

impl Tasks {
    /// Takes charge of the job's lists. `is_folder_named` says that the user gave `--out`.
    pub fn install(
        job: Arc<Job>,
        run: &Run,
        place: Place,
        is_folder_named: bool,
    ) -> Result<Arc<Tasks>> {
        let is_wanted = is_folder_named || !matches!(place, Place::Here);
        let store = match &place {
            Place::Element(element) => Store::join(job, run, &element.snapshot)?,
            Place::Here | Place::Cluster(_) => Store::open(job, run, is_wanted)?,
        };
        let runner = Arc::new(Tasks { store, place, lists: AtomicUsize::new(0) });
        tasks::install(runner.clone());
        Ok(runner)
    }

    /// Stores what has been done so far.
    pub fn keep(&self) {
        self.store.flush().ok();
    }

    /// Ends the job. If it `has_failed`, what has been done is kept for resuming.
    pub fn close(&self, has_failed: bool) {
        self.store.close(has_failed);
    }

    /// Runs the missing tasks here. Results that take longer to store than this share of the work
    /// so far are left out: it is about as quick to make them again.
    fn run_here(&self, id: &ListId, list: &List<'_>) -> Result<()> {
        const STORING_SHARE: f64 = 0.025;
        let allowance = Mutex::new(Duration::from_millis(5).as_secs_f64());
        list.run(&list.missing(), &|numbers, took| {
            let left = {
                let mut allowance = allowance.lock();
                *allowance += STORING_SHARE * took.as_secs_f64();
                *allowance
            };
            if left > 0.0 {
                // A result that cannot be stored, such as a function, is made again too.
                let cost = self.store.add(id, list, numbers, took).unwrap_or(took);
                *allowance.lock() -= cost.as_secs_f64();
            }
            self.store.health()
        })
    }
}

impl Runner for Tasks {
    fn complete(&self, list: &List<'_>) -> Result<()> {
        let id = ListId {
            number: self.lists.fetch_add(1, Ordering::Relaxed),
            label: list.label.to_owned(),
            count: list.count,
        };
        self.store.restore(&id, list)?;
        match &self.place {
            Place::Cluster(cluster) if cluster.is_worthwhile(list, &self.store) => {
                cluster.complete(&id, list, &self.store)
            }
            Place::Element(element) if element.list == id.number => {
                element.work(&id, list, &self.store)
            }
            Place::Element(_) => list.run(&list.missing(), &|_, _| Ok(())),
            Place::Here | Place::Cluster(_) => self.run_here(&id, list),
        }
    }
}
