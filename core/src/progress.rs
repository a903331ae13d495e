//! Progress of long work and notes to the user, shown by whichever program uses the library.

use crate::{Context, context};

/// Shows progress and notes. Until one is [`install`]ed, both are dropped.
pub trait Observer: Send + Sync {
    /// Work of `total` steps has started. The result is called with the number of steps done since
    /// its last call, and is dropped when the work ends.
    fn start(&self, label: &str, total: u64) -> Box<dyn Fn(u64) + Send + Sync>;

    /// Something that the user should know, though it is no error.
    fn note(&self, message: &str);
}

/// Sets the observer of this thread's [`Context`]. Later calls change nothing.
pub fn install(observer: Box<dyn Observer>) {
    Context::current().observer.get_or_init(|| observer.into());
}

fn observe<T>(tell: impl FnOnce(&dyn Observer) -> T) -> Option<T> {
    let job = Context::current();
    job.observer.get().or(context::DEFAULT.observer.get()).map(|observer| tell(&**observer))
}

/// Tells the user something that is no error.
pub fn note(message: impl AsRef<str>) {
    observe(|observer| observer.note(message.as_ref()));
}

/// Work under way. It ends when this is dropped.
pub struct Progress(Option<Box<dyn Fn(u64) + Send + Sync>>);

impl Progress {
    /// Announces work of `total` steps. Work that ends quickly is never shown.
    pub fn start(label: &str, total: usize) -> Progress {
        Progress(observe(|observer| observer.start(label, total as u64)))
    }

    /// Counts `steps` more as done. Threads share the count, so keep it out of the innermost loop.
    pub fn advance(&self, steps: usize) {
        if let Some(advance) = &self.0 {
            advance(steps as u64);
        }
    }
}
