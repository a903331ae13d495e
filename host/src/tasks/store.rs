//! The results of finished tasks, in a hidden folder of the output folder.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cosym_core::progress;
use cosym_core::tasks::List;
use parking_lot::Mutex;

use super::checksums::Checksums;
use super::evidence::Evidence;
use super::fingerprint::Fingerprint;
use super::log::{self, Batch, Frame, ListId};
use super::snapshot::{Snapshot, WrittenFile};
use crate::folders;
use crate::job::Job;
use crate::output::Run;

/// Results wait in memory this long, so a job that is over sooner never touches the disk.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

/// What storing is taken to cost. A clock would charge it for any time that the thread was paused.
const COST_OF_A_BYTE: Duration = Duration::from_nanos(5);
const COST_OF_A_TASK: Duration = Duration::from_nanos(100);

pub struct Store {
    pub job: Arc<Job>,
    folder: PathBuf,
    fingerprint: Fingerprint,
    checksums: Checksums,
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
    log: Option<(File, PathBuf)>,
    known_inputs: HashSet<PathBuf>,
    is_closed: bool,
}

#[derive(Default)]
struct Reader {
    offsets: BTreeMap<PathBuf, u64>,
    batches: HashMap<ListId, Vec<Batch>>,
    /// By label: how many tasks are known to have finished, and the seconds that they took.
    costs: HashMap<String, (usize, f64)>,
    /// Files that tasks wrote elsewhere and that have not been seen here yet. One that several tasks
    /// wrote may have the checksum of any.
    awaited: BTreeMap<PathBuf, Vec<String>>,
}

impl Reader {
    fn count(&mut self, batch: &Batch) {
        let (tasks, seconds) = self.costs.entry(batch.list.label.clone()).or_default();
        (*tasks, *seconds) = (*tasks + batch.numbers.len(), *seconds + batch.seconds);
    }
}

impl Store {
    fn new(job: Arc<Job>, run: &Run, is_wanted: bool, checksums: Checksums) -> Result<Arc<Store>> {
        Ok(Arc::new(Store {
            folder: job.output.work_folder()?,
            fingerprint: Fingerprint::new(run, &*job.host.front_end)?,
            job,
            checksums,
            is_wanted,
            pending: Mutex::default(),
            writer: Mutex::default(),
            reader: Mutex::default(),
            flusher: Once::new(),
            failure: OnceLock::new(),
        }))
    }

    /// Opens the store of the job's command, and empties it if what is there does not hold for this
    /// job.
    pub fn open(job: Arc<Job>, run: &Run, is_wanted: bool) -> Result<Arc<Store>> {
        let store = Store::new(job, run, is_wanted, Checksums::default())?;
        let output = &store.job.output;
        if is_wanted {
            output.lock()?;
        } else if !store.folder.exists() || output.lock().is_err() {
            // It may turn out only to print, and then does not need the folder.
            return Ok(store);
        }
        let (evidence, is_same_job) = store.read_news(store.logs());
        let obstacle = if is_same_job {
            let changed = evidence.first_change(output, &store.checksums)?;
            changed.map(|path| format!("{} has changed", path.display()))
        } else {
            Some("the command, its arguments or cosym have changed".to_owned())
        };
        if let Some(obstacle) = obstacle {
            progress::note(format!("starting afresh instead of resuming, as {obstacle}"));
            *store.reader.lock() = Reader::default();
            // Elements of a job that was killed would go on writing here.
            super::slurm::withdraw_plans(&store.folder);
            store.logs().into_iter().try_for_each(fs::remove_file)?;
        } else {
            evidence.adopt(output)?;
            let finished: usize = store.reader.lock().costs.values().map(|(tasks, _)| tasks).sum();
            if finished > 0 {
                progress::note(format!("resuming with {finished} finished tasks"));
            }
        }
        Ok(store)
    }

    /// Opens the store for an array's element. It reads only the logs that the submitting process
    /// vouches for, as a node may still see others that have been removed.
    pub fn join(job: Arc<Job>, run: &Run, snapshot: &Snapshot) -> Result<Arc<Store>> {
        let store = Store::new(job, run, true, Checksums::trusting(snapshot.inputs.clone()))?;
        ensure!(
            store.fingerprint.get() == snapshot.job,
            "this node has another build of cosym, or finds other scripts, libraries or plugins"
        );
        let (evidence, _) = store.read_news(snapshot.logs.keys().cloned().collect());
        evidence.adopt(&store.job.output)?;
        Ok(store)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn logs(&self) -> Vec<PathBuf> {
        folders::files_in(&self.folder, &[log::EXTENSION])
    }

    /// Reads what has been written since the last time. Says also whether all of it was this job's.
    fn read_news(&self, logs: Vec<PathBuf>) -> (Evidence, bool) {
        let (mut reader, mut evidence, mut is_same_job) =
            (self.reader.lock(), Evidence::default(), true);
        for path in logs {
            for frame in log::read(&path, reader.offsets.entry(path.clone()).or_default())
                .unwrap_or_default()
            {
                if frame.job != self.fingerprint.get() {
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

    /// Takes in what other processes have stored meanwhile. Files that they wrote for the list `id`
    /// are awaited; those of an earlier list have arrived, and may have been replaced since.
    pub fn refresh(&self, id: &ListId) -> Result<()> {
        let own_log = self.writer.lock().log.as_ref().map(|(_, path)| path.clone());
        let is_own = |log: &PathBuf| own_log.as_ref().is_some_and(|own| own == log);
        let batches = || self.reader.lock().batches.get(id).map_or(0, Vec::len);
        for log in self.logs().into_iter().filter(|log| !is_own(log)) {
            let batches_before = batches();
            let (evidence, _) = self.read_news(vec![log]);
            if let Some(path) = evidence.first_changed_input(&self.checksums) {
                bail!("{} has changed while the job was running", path.display());
            }
            evidence.adopt(&self.job.output)?;
            if batches() == batches_before {
                continue;
            }
            let awaited = &mut self.reader.lock().awaited;
            for (name, checksum) in evidence.into_outputs() {
                awaited.entry(self.job.output.staged(&name)?).or_default().push(checksum);
            }
        }
        self.read_news(own_log.into_iter().collect());
        Ok(())
    }

    /// A file that a task wrote on another machine, and that has not arrived here yet.
    pub fn first_awaited_file(&self) -> Option<PathBuf> {
        let awaited = &mut self.reader.lock().awaited;
        while let Some(file) = awaited.first_entry() {
            if !self.checksums.of(file.key()).is_some_and(|now| file.get().contains(&now)) {
                return Some(file.key().clone());
            }
            file.remove();
        }
        None
    }

    /// The checksums of the job's inputs so far. It fails if another process could not read the same.
    pub fn unchanged_inputs(&self) -> Result<BTreeMap<PathBuf, String>> {
        let mut inputs = BTreeMap::new();
        for (path, stamp) in self.job.output.inputs() {
            let shown = path.display();
            ensure!(stamp.is_some(), "{shown} is no ordinary file, so the nodes cannot read it");
            let checksum = (self.checksums.of_input(&path, stamp))
                .with_context(|| format!("{shown} has changed while the job was running"))?;
            inputs.insert(path, checksum);
        }
        Ok(inputs)
    }

    /// What another process must see in order to replay the job as far as the last `refresh`.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut written = Vec::new();
        for name in self.job.output.staged_names() {
            let path = self.job.output.staged(&name)?;
            written.extend(WrittenFile::as_it_is(path, &self.checksums));
        }
        let logs = self.reader.lock().offsets.clone();
        let (job, inputs) = (self.fingerprint.get().to_owned(), self.unchanged_inputs()?);
        Ok(Snapshot { job, inputs, logs, written })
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
            let (store, context) = (self.clone(), cosym_core::Context::current());
            std::thread::spawn(move || context.enter(|| store.flush_until_closed()));
        });
    }

    fn flush_until_closed(&self) {
        while !self.writer.lock().is_closed {
            std::thread::sleep(FLUSH_INTERVAL);
            if let Err(error) = self.flush() {
                self.failure.get_or_init(|| format!("{error:#}"));
                return;
            }
        }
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
        let evidence =
            Evidence::gather(&self.job.output, &self.checksums, &mut writer.known_inputs)?;
        let frame = Frame { job: self.fingerprint.get().to_owned(), evidence, batches };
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
            let (file, path) = new.keep()?;
            writer.log = Some((file, self.folder.join(path.file_name().unwrap_or_default())));
        }
        Ok(&mut writer.log.as_mut().context("it has just been opened")?.0)
    }

    /// Stores no more, and unlocks the output folder. The results stay for a job that `has_failed`.
    pub fn close(&self, has_failed: bool) {
        if has_failed {
            self.flush().ok();
        }
        *self.writer.lock() = Writer { is_closed: true, ..Writer::default() };
        self.job.output.release(has_failed && !self.logs().is_empty());
    }
}
