//! What running jobs want done on Ctrl-C. Little needs doing, as files appear whole or not at all.

use std::sync::Arc;

use cosym_core::Context;
use parking_lot::Mutex;

/// It returns whether the program should go on.
type Handler = Arc<dyn Fn() -> bool + Send + Sync>;

/// The handlers that are in force.
#[derive(Default)]
pub struct Interrupts(Mutex<Vec<Handler>>);

/// Keeps a handler in force for as long as it lives.
pub struct Guard(Arc<Interrupts>, Handler);

impl Interrupts {
    /// Has `handler` called on Ctrl-C, in this thread's context. It returns whether the program should go on.
    pub fn guard(
        self: &Arc<Interrupts>,
        handler: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Guard {
        let context = Context::current();
        let handler: Handler = Arc::new(move || context.enter(&handler));
        self.0.lock().push(handler.clone());
        Guard(self.clone(), handler)
    }

    /// Calls the handlers, the latest first, until one says that the program should go on. If none
    /// does, the program must end.
    pub fn should_go_on(&self) -> bool {
        let handlers = self.0.lock().clone();
        handlers.iter().rev().any(|handler| handler())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.0.lock().retain(|handler| !Arc::ptr_eq(handler, &self.1));
    }
}
