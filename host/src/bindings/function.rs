//! The host's own functions, and how any function is registered with Rhai.

use std::any::TypeId;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::function::{BadArgument, Signature};
use itertools::Itertools;
use rhai::{Dynamic, Engine, EvalAltResult, FnPtr, FuncArgs, NativeCallContext};

use crate::BUNDLED_SCRIPTS;
use crate::job::Job;
use crate::script::{job_of, stream};

/// How one of the host's functions is run.
pub type Body = fn(&Call<'_>, Vec<Dynamic>) -> Result<Dynamic>;

/// How any function is run.
pub type Runnable = Arc<dyn Fn(&Call<'_>, Vec<Dynamic>) -> Result<Dynamic> + Send + Sync>;

/// What a function knows about the script that calls it.
pub struct Call<'a> {
    pub job: &'a Job,
    pub(super) context: &'a NativeCallContext<'a>,
}

impl Call<'_> {
    /// A fresh seed from the running task's stream.
    pub fn seed(&self) -> Seed {
        stream::next()
    }

    /// Calls a function of the script.
    pub fn invoke(&self, function: &FnPtr, arguments: impl FuncArgs) -> Result<Dynamic> {
        Ok(function.call_within_context(self.context, arguments)?)
    }

    /// An error from a function of the script keeps its own place. A bundled script has no mistakes
    /// of its own, so there the fault is in the user's input, and naming the argument would not help.
    fn failure(&self, error: anyhow::Error) -> Box<EvalAltResult> {
        error.downcast().unwrap_or_else(|error: anyhow::Error| {
            let is_bundled =
                self.context.call_source().is_some_and(|it| it.starts_with(BUNDLED_SCRIPTS));
            let skipped = usize::from(is_bundled && error.is::<BadArgument>());
            let message = error.chain().skip(skipped).join(": ");
            EvalAltResult::ErrorRuntime(message.into(), self.context.call_position()).into()
        })
    }
}

/// Rhai is told that any type will do, so that a wrong one gets our message, which names the argument.
pub(super) fn register(engine: &mut Engine, signature: &Signature, body: Runnable) {
    for count in signature.argument_counts() {
        let (types, body) = (vec![TypeId::of::<Dynamic>(); count], body.clone());
        engine.register_raw_fn(&*signature.name, types, move |context, values| {
            let call = Call { job: &job_of(context.engine()), context: &context };
            let values = values.iter().map(|value| value.flatten_clone()).collect();
            body(&call, values).map_err(|error| call.failure(error))
        });
    }
}

/// As [`cosym_core::script_functions`], for functions that work on Rhai's own values.
macro_rules! script_functions {
    ($($functions:tt)*) => { cosym_core::script_functions!(in $crate::bindings; $($functions)*); };
}
pub(crate) use script_functions;
