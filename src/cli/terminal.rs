//! Standard output, and the messages and progress bars on standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::{LazyLock, Once, OnceLock};
use std::time::{Duration, Instant};

use cosym_core::progress::Observer;
use cosym_host::under_way::{SHOWN_AFTER, TICK, UnderWay, Work};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// When standard error is a file: the time before the first line of progress, between two lines,
/// and between two that say the same. One clock serves all work, so a series of short steps shows too.
const FIRST_LINE_DELAY: Duration = Duration::from_secs(3);
const LINE_INTERVAL: Duration = Duration::from_secs(5);
const REPEAT_INTERVAL: Duration = Duration::from_secs(30);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

static UNDER_WAY: LazyLock<UnderWay<ProgressBar>> = LazyLock::new(UnderWay::default);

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
        let counter = UNDER_WAY.start(label, total);
        Box::new(move |steps| counter.advance(steps))
    }

    /// Each note is shown once, however many tasks make it.
    fn note(&self, text: &str) {
        if self.noted.lock().insert(text.to_owned()) {
            message(&format!("note: {text}"));
        }
    }
}

fn draw(work: &mut Work<ProgressBar>, detail: String) {
    let (done, elapsed) = (work.done(), work.started.elapsed());
    if elapsed <= SHOWN_AFTER {
        return;
    }
    let bar = work.bar.get_or_insert_with(|| {
        let bar = ProgressBar::new(work.total).with_prefix(work.label.clone());
        let bar = bar.with_position(done).with_elapsed(elapsed);
        BARS.add(bar.with_finish(ProgressFinish::AndClear))
    });
    let time = if done == 0 { "{elapsed} so far" } else { "{eta} left" };
    let template = format!("{{prefix}}{{msg}} {{wide_bar}} {{percent}}%, {time}");
    bar.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
    bar.set_position(done);
    bar.set_message(detail);
}

/// Shows the work under way for as long as the process lives.
fn watch() {
    let is_terminal = stderr().is_terminal();
    let (mut last_line, mut last_time) = (String::new(), Instant::now());
    loop {
        std::thread::sleep(TICK);
        if is_terminal {
            UNDER_WAY.look(draw);
            continue;
        }
        let Some(line) = UNDER_WAY.in_words() else { continue };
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
