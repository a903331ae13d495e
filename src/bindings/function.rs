//! A Rust function, described so that scripts can call it.

use std::any::TypeId;
use std::ops::RangeInclusive;

use anyhow::Result;
use cosym_core::Seed;
use itertools::Itertools;
use rhai::{Dynamic, Engine, EvalAltResult, FnPtr, FuncArgs, NativeCallContext};

use super::FromScript;
use crate::bundled::SCRIPTS;
use crate::job::Job;
use crate::script::{job_of, stream};

pub struct Function {
    pub name: &'static str,
    /// Its doc comment, in Markdown.
    pub doc: &'static str,
    pub arguments: &'static [Argument],
    pub returns: &'static str,
    pub run: fn(&Call<'_>, &[&mut Dynamic]) -> Result<Dynamic>,
}

pub struct Argument {
    pub name: &'static str,
    pub type_name: &'static str,
    pub is_optional: bool,
}

/// What a function knows about the script that calls it.
pub struct Call<'a> {
    pub job: &'a Job,
    context: &'a NativeCallContext<'a>,
}

impl Call<'_> {
    /// A fresh seed from the running task's stream.
    pub fn seed(&self) -> Seed {
        stream::next()
    }

    /// Converts an argument. A bundled script has no mistakes of its own, so there the fault is
    /// in the user's input, and naming the argument would not help.
    pub fn argument<T: FromScript>(&self, value: Dynamic, which: &'static str) -> Result<T> {
        let is_bundled =
            self.context.call_source().is_some_and(|it| it.starts_with(SCRIPTS.prefix));
        T::from_script(value).map_err(|error| if is_bundled { error } else { error.context(which) })
    }

    /// Calls a function of the script.
    pub fn invoke(&self, function: &FnPtr, arguments: impl FuncArgs) -> Result<Dynamic> {
        Ok(function.call_within_context(self.context, arguments)?)
    }
}

impl Function {
    /// As in `stats(model, [metrics])`.
    pub fn signature(&self) -> String {
        let shown =
            |a: &Argument| if a.is_optional { format!("[{}]", a.name) } else { a.name.to_owned() };
        format!("{}({})", self.name, self.arguments.iter().map(shown).join(", "))
    }

    /// The numbers of arguments that it can be called with.
    pub fn argument_counts(&self) -> RangeInclusive<usize> {
        self.arguments.iter().filter(|argument| !argument.is_optional).count()
            ..=self.arguments.len()
    }

    /// Rhai is told that any type will do, so that a wrong one gets our message, which names the argument.
    pub(super) fn register(&'static self, engine: &mut Engine) {
        for count in self.argument_counts() {
            engine.register_raw_fn(
                self.name,
                vec![TypeId::of::<Dynamic>(); count],
                |context, values| {
                    let job = job_of(context.engine());
                    (self.run)(&Call { job: &job, context: &context }, values).map_err(|error| {
                        // An error from a function of the script keeps its own place.
                        let at = context.call_position();
                        let ours = |error| {
                            Box::new(EvalAltResult::ErrorRuntime(format!("{error:#}").into(), at))
                        };
                        error.downcast::<Box<EvalAltResult>>().unwrap_or_else(ours)
                    })
                },
            );
        }
    }
}

/// Defines functions, and a constant `FUNCTIONS` that describes them.
///
/// Each takes a [`Call`] and then arguments that are [`super::FromScript`], of which the last may be
/// `Option`s that a script can leave out. It returns something that is [`super::IntoScript`].
macro_rules! script_functions {
    ($(
        $(#[doc = $doc:literal])+
        fn $name:ident($call:tt: &Call $(, $argument:ident: $type:ty)* $(,)?) -> Result<$returns:ty> $body:block
    )*) => {
        $(fn $name($call: &$crate::bindings::Call<'_> $(, $argument: $type)*) -> anyhow::Result<$returns> $body)*

        pub const FUNCTIONS: &[$crate::bindings::Function] = &[$($crate::bindings::Function {
            name: stringify!($name),
            doc: concat!($($doc, "\n"),+),
            arguments: &[$($crate::bindings::Argument {
                name: stringify!($argument),
                type_name: <$type as $crate::bindings::FromScript>::TYPE,
                is_optional: <$type as $crate::bindings::FromScript>::IS_OPTIONAL,
            }),*],
            returns: <$returns as $crate::bindings::IntoScript>::TYPE,
            run: |call, values| {
                let _values = &mut values.iter().map(|value| value.flatten_clone());
                let result = $name(call $(, call.argument::<$type>(
                    _values.next().unwrap_or_default(),
                    concat!("argument `", stringify!($argument), "` of `", stringify!($name), "`"),
                )?)*)?;
                $crate::bindings::IntoScript::into_script(result)
            },
        }),*];
    };
}
pub(crate) use script_functions;
