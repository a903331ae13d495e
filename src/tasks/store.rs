//! The results of finished tasks, in a hidden folder of the output folder.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use cosym_core::progress;
use cosym_core::tasks::List;
use parking_lot::Mutex;

use super::evidence::{self, Evidence};
use super::log::{self, Batch, Frame, ListId};
use crate::job::Job;
use crate::output::Run;
use crate::{folders, interrupt};

/// Results wait in memory this long, so a job that is over sooner never touches the disk.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

/// What storing is taken to cost. A clock would charge it for any time that the thread was paused.
const COST_OF_A_BYTE: Duration = Duration::from_nanos(5);
const COST_OF_A_TASK: Duration = Duration::from_nanos(100);

pub struct Store {
    job: Arc<Job>,
    folder: PathBuf,
    fingerprint: String,
    /// Otherwise nothing is written until the job itself writes into its output folder.
    is_wanted: bool,
    pending: Mutex<Vec<Batch>>,
    writer: Mutex<Writer>,
    reader: Mutex<Reader>,
    flusher: Once,
    failure: OnceLock<String>,
}

#[derive(Default)]
struct Writer {
    log: Option<File>,
    known_inputs: HashSet<PathBuf>,
    is_closed: bool,
}

#[derive(Default)]
struct Reader {
    offsets: HashMap<PathBuf, u64>,
    batches: HashMap<ListId, Vec<Batch>>,
    /// By label: how many tasks are known to have finished, and the seconds that they took.
    costs: HashMap<String, (usize, f64)>,
}

impl Reader {
    fn count(&mut self, batch: &Batch) {
        let (tasks, seconds) = self.costs.entry(batch.list.label.clone()).or_default();
        (*tasks, *seconds) = (*tasks + batch.numbers.len(), *seconds + batch.seconds);
    }
}

impl Store {
    /// Opens the store of the job's command, and empties it if what is there does not hold for this
    /// job. An array's element trusts the process that submitted it, which has seen to that.
    pub fn open(job: Arc<Job>, run: &Run, is_wanted: bool, is_element: bool) -> Result<Arc<Store>> {
        let folder = job.output.folder()?.join(".cosym-tasks").join(&run.command);
        let (pending, writer, reader, failure) = Default::default();
        let (fingerprint, flusher) = (evidence::fingerprint(run)?, Once::new());
        let store = Arc::new(Store {
            job,
            folder,
            fingerprint,
            is_wanted,
            pending,
            writer,
            reader,
            flusher,
            failure,
        });
        let (evidence, is_same_job) = store.read_news();
        let output = &store.job.output;
        let obstacle = match is_same_job {
            _ if is_element => None,
            true => evidence
                .first_change(output.folder()?)
                .map(|path| format!("{} has changed", path.display())),
            false => Some("the command, its arguments or cosym have changed".to_owned()),
        };
        if let Some(obstacle) = obstacle {
            progress::note(format!("starting afresh instead of resuming, as {obstacle}"));
            *store.reader.lock() = Reader::default();
            store.logs().into_iter().try_for_each(fs::remove_file)?;
        } else {
            evidence.adopt(output)?;
            let finished: usize = store.reader.lock().costs.values().map(|(tasks, _)| tasks).sum();
            if finished > 0 && !is_element {
                progress::note(format!("resuming with {finished} finished tasks"));
            }
        }
        Ok(store)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn logs(&self) -> Vec<PathBuf> {
        folders::files_in(&self.folder, &[log::EXTENSION])
    }

    /// Reads what has been written since the last time. Says also whether all of it was this job's.
    fn read_news(&self) -> (Evidence, bool) {
        let (mut reader, mut evidence, mut is_same_job) =
            (self.reader.lock(), Evidence::default(), true);
        for path in self.logs() {
            for frame in log::read(&path, reader.offsets.entry(path.clone()).or_default())
                .unwrap_or_default()
            {
                if frame.job != self.fingerprint {
                    is_same_job = false;
                    continue;
                }
                evidence.merge(frame.evidence);
                for batch in frame.batches {
                    reader.count(&batch);
                    reader.batches.entry(batch.list.clone()).or_default().push(batch);
                }
            }
        }
        (evidence, is_same_job)
    }

    /// Takes in what other processes have stored meanwhile.
    pub fn refresh(&self) -> Result<()> {
        let (evidence, _) = self.read_news();
        if let Some(path) = evidence.first_changed_input() {
            anyhow::bail!("{} has changed while the job was running", path.display());
        }
        evidence.adopt(&self.job.output)
    }

    /// Gives the list's tasks their stored results. Returns the tasks that failed elsewhere.
    pub fn restore(&self, id: &ListId, list: &List<'_>) -> Result<Vec<usize>> {
        let mut failed = Vec::new();
        for batch in self.reader.lock().batches.remove(id).unwrap_or_default() {
            let Some(results) = batch.results else {
                failed.extend(batch.numbers);
                continue;
            };
            let bytes = &mut &results[..];
            (batch.numbers.iter().try_for_each(|&number| list.restore(number, bytes)))
                .with_context(|| {
                    format!("a stored result cannot be read; remove {}", self.folder.display())
                })?;
        }
        Ok(failed)
    }

    /// The mean seconds of a task with this label, if any has finished.
    pub fn mean_seconds(&self, label: &str) -> Option<f64> {
        self.reader.lock().costs.get(label).map(|&(tasks, seconds)| seconds / tasks as f64)
    }

    /// Stores the results of tasks that `took` this long. Returns about what that costs.
    pub fn add(
        self: &Arc<Store>,
        id: &ListId,
        list: &List<'_>,
        numbers: &[usize],
        took: Duration,
    ) -> Result<Duration> {
        if !self.is_wanted && !self.job.output.is_folder_used() {
            return Ok(Duration::ZERO);
        }
        let mut results = Vec::new();
        numbers.iter().try_for_each(|&number| list.encode(number, &mut results))?;
        let cost = COST_OF_A_BYTE.mul_f64(results.len() as f64)
            + COST_OF_A_TASK.mul_f64(numbers.len() as f64);
        self.push(Batch {
            list: id.clone(),
            numbers: numbers.to_vec(),
            results: Some(results.into()),
            seconds: took.as_secs_f64(),
        });
        Ok(cost)
    }

    /// Stores that a task has failed.
    pub fn add_failure(self: &Arc<Store>, id: &ListId, number: usize) {
        self.push(Batch { list: id.clone(), numbers: vec![number], results: None, seconds: 0.0 });
    }

    fn push(self: &Arc<Store>, batch: Batch) {
        self.pending.lock().push(batch);
        self.flusher.call_once(|| {
            let (store, last_words) = (self.clone(), self.clone());
            interrupt::before_exit(move || drop(last_words.flush()));
            std::thread::spawn(move || {
                while store.failure.get().is_none() {
                    std::thread::sleep(FLUSH_INTERVAL);
                    store
                        .flush()
                        .unwrap_or_else(|error| drop(store.failure.set(format!("{error:#}"))));
                }
            });
        });
    }

    /// Fails once results can no longer be stored, so that a full disk stops the job at once.
    pub fn health(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(anyhow!("{failure}")))
    }

    pub fn flush(&self) -> Result<()> {
        let mut writer = self.writer.lock();
        let batches = std::mem::take(&mut *self.pending.lock());
        if batches.is_empty() || writer.is_closed {
            return Ok(());
        }
        // Gathered after the batches were taken, so that it covers all that they rest on.
        let evidence = Evidence::gather(&self.job.output, &mut writer.known_inputs)?;
        let frame = Frame { job: self.fingerprint.clone(), evidence, batches };
        let written = self.own_log(&mut writer).and_then(|log| log::append(log, &frame));
        writer.is_closed = written.is_err();
        written.with_context(|| {
            format!(
                "cannot store results in {}; the same command will resume",
                self.folder.display()
            )
        })
    }

    fn own_log<'a>(&self, writer: &'a mut Writer) -> Result<&'a mut File> {
        if writer.log.is_none() {
            fs::create_dir_all(&self.folder)?;
            let suffix = format!(".{}", log::EXTENSION);
            let new = tempfile::Builder::new()
                .prefix("")
                .suffix(&suffix)
                .make_in(&self.folder, |at| File::create_new(at))?;
            writer.log = Some(new.keep()?.0);
        }
        writer.log.as_mut().context("it has just been opened")
    }

    pub fn remove(&self) {
        *self.writer.lock() = Writer { is_closed: true, ..Writer::default() };
        if self.folder.exists() {
            // On a network file system, an element that is still ending can keep it from going.
            fs::remove_dir_all(&self.folder).ok();
            self.folder.parent().map(fs::remove_dir);
        }
    }
}
