//! What belongs to one job: its limits, its inputs, its threads, and who hears of its progress.
//!
//! Each thread knows the context of the job that it works for, so several jobs can run in one
//! process. A thread that works for none has the default context.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Context as _, Result};

use crate::files::Stamp;
use crate::progress::Observer;
use crate::tasks::{self, Runner};
use crate::{Registry, limits};

type RegistrySource = Box<dyn Fn() -> Result<Arc<Registry>> + Send + Sync>;

/// The state of one job. Each of its parts can be set once.
///
/// ```
/// use cosym_core::{Context, limits};
///
/// let strict = Context::new();
/// strict.enter(|| limits::set("tasks", 5))?;
/// assert_eq!(strict.run(2, || limits::TASKS.get())?, 5);
/// assert_eq!(limits::TASKS.get(), 100_000_000);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Default)]
pub struct Context {
    pub(crate) limits: limits::Settings,
    pub(crate) inputs: Mutex<BTreeMap<PathBuf, Stamp>>,
    pub(crate) observer: OnceLock<Arc<dyn Observer>>,
    pub(crate) runner: OnceLock<Arc<dyn Runner>>,
    registry: OnceLock<RegistrySource>,
}

pub(crate) static DEFAULT: LazyLock<Arc<Context>> = LazyLock::new(Context::new);

thread_local! {
    static CURRENT: RefCell<Option<Arc<Context>>> = const { RefCell::new(None) };
}

/// Looks at this thread's context.
pub(crate) fn with<T>(look: impl FnOnce(&Arc<Context>) -> T) -> T {
    CURRENT.with_borrow(|current| look(current.as_ref().unwrap_or(&DEFAULT)))
}

/// The registry of the running job, for a plugin that builds on another.
pub fn registry() -> Result<Arc<Registry>> {
    let context = Context::current();
    context.registry.get().context("no registry was given to `Context::set_registry`")?()
}

/// The stack of each of a job's threads. Scripts and expressions recurse on it, but it counts against
/// a cap on memory, as clusters set. So it is no larger than the limit on nesting needs.
pub fn stack_bytes() -> usize {
    const BYTES_PER_LEVEL: usize = 64 << 10;
    (limits::NESTING.get() * BYTES_PER_LEVEL).clamp(8 << 20, 64 << 20)
}

impl Context {
    /// A context with the default limits. Until it has an observer, it shares the default's.
    pub fn new() -> Arc<Context> {
        Arc::default()
    }

    /// The context of this thread.
    pub fn current() -> Arc<Context> {
        with(Arc::clone)
    }

    /// A context for a job, which starts with this one's limits, inputs and observer.
    pub fn fork(&self) -> Arc<Context> {
        Arc::new(Context {
            limits: self.limits.each_ref().map(|limit| limit.load(Ordering::Relaxed).into()),
            inputs: self.inputs.lock().unwrap_or_else(PoisonError::into_inner).clone().into(),
            observer: self.observer.clone(),
            ..Context::default()
        })
    }

    /// Sets what [`registry`] gives.
    pub fn set_registry(&self, registry: Arc<Registry>) {
        self.set_registry_source(move || Ok(registry.clone()));
    }

    pub(crate) fn set_registry_source(
        &self,
        source: impl Fn() -> Result<Arc<Registry>> + Send + Sync + 'static,
    ) {
        self.registry.get_or_init(|| Box::new(source));
    }

    /// Does `work` on this thread, in this context. Parallel work that it starts is not in it.
    pub fn enter<T>(self: &Arc<Context>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Arc<Context>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _outer = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }

    /// Does `job` in this context, on so many threads of its own; with 0, on one for each core.
    pub fn run<T: Send>(
        self: &Arc<Context>,
        threads: usize,
        job: impl FnOnce() -> T + Send,
    ) -> Result<T> {
        let context = self.clone();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(self.enter(stack_bytes))
            .start_handler(move |_| CURRENT.set(Some(context.clone())))
            .build()
            .context("cannot start the threads; try fewer --jobs")?;
        Ok(pool.install(|| tasks::as_steps(true, job)))
    }
}
