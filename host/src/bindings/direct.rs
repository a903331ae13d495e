//! Calls of the script functions from a language other than Rhai.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_core::function::Object;
use cosym_core::{Seed, suggest};
use rhai::{Dynamic, NativeCallContext, Position};

use super::{Call, Runnable};
use crate::interrupt::unless_stopped;
use crate::job::Job;
use crate::script::{Interpreter, stream};

/// Every script function of a job, by name.
pub struct DirectCalls {
    job: Arc<Job>,
    interpreter: Interpreter,
    functions: HashMap<String, Runnable>,
}

impl DirectCalls {
    /// The functions of the host and of the job's plugins.
    pub fn new(job: Arc<Job>) -> DirectCalls {
        let functions = super::table(&job.registry).map(|(it, body)| (it.name.into(), body));
        let functions = functions.collect();
        DirectCalls { interpreter: Interpreter::new(job.clone()), job, functions }
    }

    /// Calls a function, on a thread of [`Job::run`]. It draws what a script with this `seed` would
    /// draw first; without one, it goes on with the stream of the call that it is nested in.
    pub fn call(&self, name: &str, arguments: Vec<Dynamic>, seed: Option<Seed>) -> Result<Dynamic> {
        let unknown = || suggest::unknown("function", name, self.functions.keys());
        let body = self.functions.get(name).with_context(unknown)?;
        let engine = self.interpreter.engine();
        let state = engine.new_global_runtime_state();
        let context = NativeCallContext::from((engine, name, None, &state, Position::NONE));
        let run =
            || unless_stopped(|| body(&Call { job: &self.job, context: &context }, arguments));
        let result = match seed {
            Some(seed) => stream::with(seed, run),
            None => run(),
        };
        self.job.forget_library_files();
        result
    }

    /// What the reference calls the type of a value that is no plain data: `Model`, `Rules` and so on.
    pub fn type_of(&self, value: &Dynamic) -> String {
        match value.read_lock::<Object>() {
            Some(object) => object.type_name.clone(),
            None => self.interpreter.engine().map_type_name(value.type_name()).to_owned(),
        }
    }

    /// A value as `print` shows it.
    pub fn text_of(&self, value: Dynamic) -> String {
        self.interpreter.text_of(value)
    }
}
