//! Work on another thread, and the Python thread that waits for it.
//!
//! Python hears of Ctrl-C only on its main thread, and only when asked. So the caller does none of
//! the work: it waits without the interpreter's lock, and wakes to look for signals and show progress.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cosym::Context;
use cosym::cli::{OWN_FAULT, Program, STACK_BYTES};
use cosym::host::interrupt::Interrupts;
use cosym::host::under_way::{SHOWN_AFTER, TICK, UnderWay};
use cosym::host::{Executable, Host};
use cosym::progress::{self, Observer};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::exception;

/// How long a thread looks for a message before it sleeps. Waking it takes longer than a short call.
const SPINNING: Duration = Duration::from_micros(100);

/// How long stopped work gets to end, and so to unlock its folder, before the caller leaves it to.
const GRACE: Duration = Duration::from_millis(500);

/// Receives a message that may well be about to come.
pub fn receive<T>(from: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
    static HAS_SPARE_CORE: LazyLock<bool> =
        LazyLock::new(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));
    let start = Instant::now();
    while *HAS_SPARE_CORE && start.elapsed() < SPINNING {
        match from.try_recv() {
            Ok(message) => return Ok(message),
            Err(TryRecvError::Empty) => std::hint::spin_loop(),
            Err(TryRecvError::Disconnected) => break,
        }
    }
    from.recv_timeout(patience)
}

/// What the work has said since the call began.
#[derive(Default)]
struct Said {
    printed: Vec<String>,
    messages: Vec<String>,
    /// How many of the messages Python has been given.
    delivered: usize,
}

impl Said {
    /// Each message is shown once, however many tasks make it.
    fn add(&mut self, message: String) {
        if !self.messages.contains(&message) {
            self.messages.push(message);
        }
    }
}

/// Carries progress and messages from some work to its caller, and Ctrl-C back.
#[derive(Clone)]
pub struct Channel {
    pub host: Host,
    said: Arc<Mutex<Said>>,
    under_way: Arc<UnderWay>,
}

impl Observer for Channel {
    fn start(&self, label: &str, total: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        let interrupts: Arc<Interrupts> = self.host.interrupts.clone();
        interrupts.unwind_if_stopped();
        let counter = self.under_way.start(label, total);
        Box::new(move |steps| {
            interrupts.unwind_if_stopped();
            counter.advance(steps);
        })
    }

    fn note(&self, message: &str) {
        self.said.lock().add(format!("note: {message}"));
    }
}

impl Channel {
    pub fn new(executable: Option<Executable>) -> Channel {
        let said = Arc::<Mutex<Said>>::default();
        let (results, messages) = (said.clone(), said.clone());
        let program = Program {
            executable,
            print: move |text: &str| results.lock().printed.push(text.to_owned()),
            message: move |text: &str| messages.lock().add(text.to_owned()),
        };
        Channel { host: Host::stoppable(Arc::new(program)), said, under_way: Arc::default() }
    }

    /// Starts `work` on a new thread, in a context of its own that reports to this channel.
    pub fn spawn(&self, work: impl FnOnce(&Host) + Send + 'static) -> Result<()> {
        let channel = self.clone();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            Context::new().enter(|| {
                progress::install(Box::new(channel.clone()));
                work(&channel.host);
            })
        })?;
        Ok(())
    }

    /// The same, and waits for its result.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Host) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (reply, mut answer) = mpsc::channel();
        self.spawn(move |host| drop(reply.send(work(host)))).map_err(exception)?;
        self.wait(py, &mut answer)?.map_err(exception)
    }

    /// Waits for an `answer`. If this fails, the work has ended or been stopped, and the channel is spent.
    pub fn wait<T: Send>(&self, py: Python<'_>, answer: &mut Receiver<T>) -> PyResult<T> {
        let mut display = None;
        let outcome = self.attend(py, answer, &mut display);
        if outcome.is_err() {
            py.detach(move || {
                self.host.interrupts.stop();
                answer.recv_timeout(GRACE).ok();
            });
        }
        display.map(|display| display.call_method0("close")).transpose()?;
        outcome
    }

    fn attend<'py, T: Send>(
        &self,
        py: Python<'py>,
        answer: &mut Receiver<T>,
        display: &mut Option<Bound<'py, PyAny>>,
    ) -> PyResult<T> {
        let start = Instant::now();
        loop {
            let answer = &mut *answer;
            let received = py.detach(move || receive(answer, TICK));
            let is_going = matches!(received, Err(RecvTimeoutError::Timeout));
            let messages = self.new_messages(is_going);
            let is_long = is_going && start.elapsed() > SHOWN_AFTER;
            let progress = is_long.then(|| self.under_way.in_words()).flatten();
            if !messages.is_empty() || progress.is_some() {
                let display = match display {
                    Some(display) => display,
                    None => display.insert(py.import("cosym._display")?.call_method0("Display")?),
                };
                display.call_method1("show", (messages, progress))?;
            }
            match received {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => return Err(exception(anyhow!(OWN_FAULT))),
            }
        }
    }

    fn new_messages(&self, is_going: bool) -> Vec<String> {
        let mut said = self.said.lock();
        let new = said.messages[said.delivered..].to_vec();
        if !is_going {
            said.messages.clear();
        }
        said.delivered = said.messages.len();
        new
    }

    /// The results that the work has printed.
    pub fn printed(&self) -> String {
        self.said.lock().printed.join("\n")
    }
}
