//! Standard output, and the messages and progress bars on standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use cosym_core::progress::Observer;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// Work that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

/// The time between lines of progress when standard error is a file.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| stderr().is_terminal());
/// One clock for all work, so that a long series of short steps shows progress too.
static LAST_LINE: LazyLock<Mutex<Instant>> = LazyLock::new(|| Instant::now().into());
/// Only the outermost work shows progress.
static IS_WORKING: AtomicBool = AtomicBool::new(false);

static PRINT_FAILURE: OnceLock<std::io::Error> = OnceLock::new();

/// Prints a line of results. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) {
    note_failure(BARS.suspend(|| writeln!(stdout(), "{text}")));
}

/// Remembers that results could not be written, for [`check_printed`].
pub fn note_failure(written: std::io::Result<()>) {
    if let Some(failure) = written.err().filter(|it| it.kind() != ErrorKind::BrokenPipe) {
        PRINT_FAILURE.get_or_init(|| failure);
    }
}

/// Fails unless all results have reached standard output.
pub fn check_printed() -> anyhow::Result<()> {
    note_failure(stdout().flush());
    match PRINT_FAILURE.get() {
        Some(failure) => anyhow::bail!("cannot write to standard output: {failure}"),
        None => Ok(()),
    }
}

/// Prints a line for the user that is no result.
pub fn message(text: &str) {
    BARS.suspend(|| writeln!(stderr(), "{text}").ok());
}

/// Shows the library's progress and notes on standard error.
#[derive(Default)]
pub struct Terminal {
    noted: Mutex<std::collections::HashSet<String>>,
}

impl Observer for Terminal {
    fn start(&self, label: &str, total: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        if IS_WORKING.swap(true, Ordering::Relaxed) {
            return Box::new(|_| {});
        }
        LazyLock::force(&LAST_LINE);
        let (done, bar) = Default::default();
        let work = Work { label: label.to_owned(), total, started: Instant::now(), done, bar };
        Box::new(move |steps| work.advance(steps))
    }

    /// Each note is shown once, however many tasks make it.
    fn note(&self, text: &str) {
        if self.noted.lock().insert(text.to_owned()) {
            message(&format!("note: {text}"));
        }
    }
}

struct Work {
    label: String,
    total: u64,
    started: Instant,
    done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Work {
    fn advance(&self, steps: u64) {
        let done = self.total.min(self.done.fetch_add(steps, Ordering::Relaxed) + steps);
        if !*IS_TERMINAL {
            if let Some(mut last) =
                LAST_LINE.try_lock().filter(|last| last.elapsed() > LOG_INTERVAL)
            {
                *last = Instant::now();
                message(&format!("{}: {}%", self.label, 100 * done / self.total.max(1)));
            }
        } else if self.started.elapsed() > BAR_DELAY {
            self.bar.get_or_init(|| self.new_bar(done)).set_position(done);
        }
    }

    fn new_bar(&self, done: u64) -> ProgressBar {
        let elapsed = self.started.elapsed();
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::new(self.total).with_style(style.expect("the template is valid"));
        let bar = bar.with_message(self.label.clone()).with_position(done).with_elapsed(elapsed);
        BARS.add(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        IS_WORKING.store(false, Ordering::Relaxed);
    }
}
