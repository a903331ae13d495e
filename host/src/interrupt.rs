//! What running jobs want done on Ctrl-C. Little needs doing, as files appear whole or not at all.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow};
use cosym_core::Context;
use parking_lot::Mutex;

/// It returns whether the program should go on.
type Handler = Arc<dyn Fn() -> bool + Send + Sync>;

/// The handlers that are in force.
#[derive(Default)]
pub struct Interrupts {
    handlers: Mutex<Vec<Handler>>,
    /// Only if jobs can be stopped, as looking at it slows scripts down.
    pub(crate) is_stopped: Option<Arc<AtomicBool>>,
}

/// What a stopped job unwinds with.
struct Stopped;

/// Keeps a handler in force for as long as it lives.
pub struct Guard(Arc<Interrupts>, Handler);

impl Interrupts {
    pub(crate) fn stoppable() -> Interrupts {
        Interrupts { is_stopped: Some(Arc::default()), ..Interrupts::default() }
    }

    /// Has `handler` called on Ctrl-C, in this thread's context. It returns whether the program should go on.
    pub fn guard(
        self: &Arc<Interrupts>,
        handler: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Guard {
        let context = Context::current();
        let handler: Handler = Arc::new(move || context.enter(&handler));
        self.handlers.lock().push(handler.clone());
        Guard(self.clone(), handler)
    }

    /// Calls the handlers, the latest first, until one says that the program should go on. If none
    /// does, the program must end.
    pub fn should_go_on(&self) -> bool {
        let handlers = self.handlers.lock().clone();
        handlers.iter().rev().any(|handler| handler())
    }

    /// Ends the jobs of a [`crate::Host::stoppable`] for good, while the process lives on. Scripts
    /// end at once, and work in Rust at its next [`Interrupts::unwind_if_stopped`].
    pub fn stop(&self) {
        self.is_stopped.iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
        self.should_go_on();
    }

    /// Leaves the job if it has been stopped. A front end calls this whenever it is told of
    /// progress, so no algorithm needs a way of its own to be stopped.
    pub fn unwind_if_stopped(&self) {
        let is_stopped = self.is_stopped.as_ref().is_some_and(|it| it.load(Ordering::Relaxed));
        if is_stopped && !std::thread::panicking() {
            panic::resume_unwind(Box::new(Stopped));
        }
    }
}

/// Does `work`, which fails if it is stopped.
pub(crate) fn unless_stopped<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        if cause.is::<Stopped>() {
            Err(anyhow!("interrupted"))
        } else {
            panic::resume_unwind(cause)
        }
    })
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.handlers.lock().retain(|handler| !Arc::ptr_eq(handler, &self.1));
    }
}
