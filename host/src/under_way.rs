//! Keeps count of the work that is under way, for a front end to show when it likes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How often a front end looks at progress. It does so from another thread, as one step can take minutes.
pub const TICK: Duration = Duration::from_millis(100);

/// Work that ends sooner than this is not worth showing.
pub const SHOWN_AFTER: Duration = Duration::from_millis(300);

/// All work under way, the oldest first. Each piece may have a `Bar`, which is dropped when it ends.
pub struct UnderWay<Bar = ()>(Arc<Mutex<Vec<Work<Bar>>>>);

/// One piece of work.
pub struct Work<Bar> {
    /// What it does.
    pub label: String,
    /// Its number of steps.
    pub total: u64,
    /// When it began.
    pub started: Instant,
    /// For the front end's use.
    pub bar: Option<Bar>,
    done: Arc<AtomicU64>,
}

/// Counts the steps of one piece of work, and ends it when dropped.
pub struct Counter<Bar> {
    done: Arc<AtomicU64>,
    among: UnderWay<Bar>,
}

impl<Bar> Default for UnderWay<Bar> {
    fn default() -> Self {
        UnderWay(Arc::default())
    }
}

impl<Bar> UnderWay<Bar> {
    /// Adds work of `total` steps.
    pub fn start(&self, label: &str, total: u64) -> Counter<Bar> {
        let (label, done) = (label.to_owned(), Arc::<AtomicU64>::default());
        let work = Work { label, total, started: Instant::now(), bar: None, done: done.clone() };
        self.0.lock().push(work);
        Counter { done, among: UnderWay(self.0.clone()) }
    }

    /// Gives `show` the oldest work, if there is any, and in brackets the oldest within it.
    pub fn look<T>(&self, show: impl FnOnce(&mut Work<Bar>, String) -> T) -> Option<T> {
        let mut all = self.0.lock();
        let (outer, within) = all.split_first_mut()?;
        let inner = within.first().filter(|work| work.started.elapsed() > SHOWN_AFTER);
        Some(show(outer, inner.map(|work| format!(" ({})", work.in_words())).unwrap_or_default()))
    }

    /// The same as one line.
    pub fn in_words(&self) -> Option<String> {
        self.look(|work, detail| work.in_words() + detail.as_str())
    }
}

impl<Bar> Work<Bar> {
    /// The steps that are done.
    pub fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed).min(self.total)
    }

    fn in_words(&self) -> String {
        format!("{}: {}%", self.label, 100 * self.done() / self.total.max(1))
    }
}

impl<Bar> Counter<Bar> {
    /// Counts `steps` more as done.
    pub fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }
}

impl<Bar> Drop for Counter<Bar> {
    fn drop(&mut self) {
        self.among.0.lock().retain(|work| !Arc::ptr_eq(&work.done, &self.done));
    }
}
