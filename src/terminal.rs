//! Standard output, and the messages and progress bars on standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Once, OnceLock};
use std::time::{Duration, Instant};

use cosym_core::progress::Observer;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// How often progress is looked at. A thread of its own does that, as one step can take minutes.
const TICK: Duration = Duration::from_millis(100);

/// Work that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

/// When standard error is a file: the time before the first line of progress, between two lines,
/// and between two that say the same. One clock serves all work, so a series of short steps shows too.
const FIRST_LINE_DELAY: Duration = Duration::from_secs(3);
const LINE_INTERVAL: Duration = Duration::from_secs(5);
const REPEAT_INTERVAL: Duration = Duration::from_secs(30);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// All work under way, the oldest first.
static UNDER_WAY: Mutex<Vec<Work>> = Mutex::new(Vec::new());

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
        static WATCHER: Once = Once::new();
        // Without that thread the job still runs, and only its progress is not shown.
        WATCHER.call_once(|| drop(std::thread::Builder::new().spawn(watch)));
        let (label, done) = (label.to_owned(), Arc::new(AtomicU64::new(0)));
        let counter = Counter(done.clone());
        UNDER_WAY.lock().push(Work { label, total, started: Instant::now(), done, bar: None });
        Box::new(move |steps| counter.advance(steps))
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
    done: Arc<AtomicU64>,
    bar: Option<ProgressBar>,
}

impl Work {
    fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed).min(self.total)
    }

    fn in_words(&self) -> String {
        format!("{}: {}%", self.label, 100 * self.done() / self.total.max(1))
    }

    fn draw(&mut self, detail: String) {
        let (done, elapsed) = (self.done(), self.started.elapsed());
        let bar = self.bar.get_or_insert_with(|| {
            let bar = ProgressBar::new(self.total).with_prefix(self.label.clone());
            let bar = bar.with_position(done).with_elapsed(elapsed);
            BARS.add(bar.with_finish(ProgressFinish::AndClear))
        });
        let time = if done == 0 { "{elapsed} so far" } else { "{eta} left" };
        let template = format!("{{prefix}}{{msg}} {{wide_bar}} {{percent}}%, {time}");
        bar.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
        bar.set_position(done);
        bar.set_message(detail);
    }
}

/// Counts the steps of one piece of work, and ends it when dropped.
struct Counter(Arc<AtomicU64>);

impl Counter {
    fn advance(&self, steps: u64) {
        self.0.fetch_add(steps, Ordering::Relaxed);
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        UNDER_WAY.lock().retain(|work| !Arc::ptr_eq(&work.done, &self.0));
    }
}

/// Shows the oldest work, and in brackets the oldest within it, for as long as the process lives.
fn watch() {
    let is_terminal = stderr().is_terminal();
    let (mut last_line, mut last_time) = (String::new(), Instant::now());
    loop {
        std::thread::sleep(TICK);
        let mut under_way = UNDER_WAY.lock();
        let Some((outer, within)) = under_way.split_first_mut() else { continue };
        let inner = within.first().filter(|work| work.started.elapsed() > BAR_DELAY);
        let detail = inner.map(|work| format!(" ({})", work.in_words())).unwrap_or_default();
        if is_terminal {
            if outer.started.elapsed() > BAR_DELAY {
                outer.draw(detail);
            }
            continue;
        }
        let line = format!("{}{detail}", outer.in_words());
        drop(under_way);
        let wait = match &last_line {
            last if last.is_empty() => FIRST_LINE_DELAY,
            last if *last == line => REPEAT_INTERVAL,
            _ => LINE_INTERVAL,
        };
        if last_time.elapsed() > wait {
            message(&line);
            (last_line, last_time) = (line, Instant::now());
        }
    }
}
