//! The trait of script functions: how a plugin gives scripts new things to call.
//!
//! ```
//! use std::sync::Arc;
//! use cosym_core::function::{Functions, ScriptValue};
//! use cosym_core::{Registry, Seed, Topology, script_functions};
//!
//! script_functions!(
//!     /// How many edges join a node to itself.
//!     fn loops(_: &Call, graph: Arc<Topology>) -> Result<usize> {
//!         Ok(graph.edges.iter().filter(|[from, to]| from == to).count())
//!     }
//! );
//!
//! # fn main() -> cosym_core::Result<()> {
//! let mut registry = Registry::default();
//! registry.functions.add(Arc::new(Functions::new("loops", "Self-loops", FUNCTIONS)))?;
//! let graph = ScriptValue::Model(Topology::new(2, vec![[0, 1], [1, 1]]).into());
//! let count: usize = Arc::new(registry).call("loops", vec![graph], Seed(1))?.convert()?;
//! assert_eq!(count, 1);
//! # Ok(()) }
//! ```

mod convert;
mod value;

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use convert::{Data, FromScript, IntoScript};
pub use value::{Object, ObjectType, ScriptValue, Table};

use crate::registry::{Registered, Shelf};
use crate::{Library, Plugin, PluginInfo, Registry, Seed, Source, suggest};

/// Functions that belong together. Its `about` is their heading in the reference.
pub trait FunctionSet: Plugin {
    /// Its functions. They must be the same each time.
    fn signatures(&self) -> Cow<'_, [Signature]>;

    /// Calls one of them, with as many arguments as its signature allows.
    fn call(&self, name: &str, arguments: Vec<ScriptValue>, call: &Call<'_>)
    -> Result<ScriptValue>;
}

/// A function, as scripts and the reference see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// What scripts call it.
    pub name: Cow<'static, str>,
    /// What it does, in Markdown.
    pub doc: Cow<'static, str>,
    /// Those that may be left out come last.
    pub arguments: Cow<'static, [Argument]>,
    /// The type of its result.
    pub returns: Cow<'static, str>,
}

/// One argument of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// Its name in the reference and in errors.
    pub name: Cow<'static, str>,
    /// Such as `int`, `string`, `array`, `data` or `Model`.
    #[serde(rename = "type")]
    pub type_name: Cow<'static, str>,
    /// Whether it may be left out.
    #[serde(default)]
    pub optional: bool,
}

impl Signature {
    /// The numbers of arguments that it can be called with.
    pub fn argument_counts(&self) -> RangeInclusive<usize> {
        self.arguments.iter().filter(|argument| !argument.optional).count()..=self.arguments.len()
    }

    /// As in `stats(model, [metrics])`.
    pub fn usage(&self) -> String {
        let shown = |it: &Argument| {
            if it.optional { format!("[{}]", it.name) } else { it.name.to_string() }
        };
        format!("{}({})", self.name, self.arguments.iter().map(shown).join(", "))
    }
}

/// The job that calls a function.
pub trait Caller: Sync {
    /// The plugins that it has.
    fn registry(&self) -> Result<Arc<Registry>>;

    /// The library that the user chose with `--library`, or else the one called `usual`.
    fn library(&self, usual: &str) -> Result<Arc<Library>> {
        crate::Libraries::library(&*self.registry()?, usual)
    }

    /// Reads a file, as one of the job's inputs.
    fn load(&self, path: &str) -> Result<Source> {
        crate::files::load(path.as_ref())
    }

    /// Writes a file, if it is one that the job may write.
    fn save(&self, path: &str, _: &mut dyn FnMut(&mut dyn Write) -> Result<()>) -> Result<()> {
        bail!("{path} cannot be written from here")
    }
}

/// A caller that has only plugins, and writes no files.
impl Caller for Arc<Registry> {
    fn registry(&self) -> Result<Arc<Registry>> {
        Ok(self.clone())
    }
}

/// One call of a function.
pub struct Call<'a> {
    /// Who calls.
    pub job: &'a dyn Caller,
    /// Gives a fresh seed each time.
    pub seeds: &'a dyn Fn() -> Seed,
}

/// An argument is not what its function takes. It says which.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadArgument(pub &'static str);

impl Call<'_> {
    /// A fresh seed. All of a function's randomness must come from here.
    pub fn seed(&self) -> Seed {
        (self.seeds)()
    }

    /// Does `work` in a call whose seeds are the children of `seed`.
    pub fn seeded<T>(job: &dyn Caller, seed: Seed, work: impl FnOnce(&Call<'_>) -> T) -> T {
        let drawn = Cell::new(0);
        work(&Call { job, seeds: &|| seed.child(drawn.replace(drawn.get() + 1)) })
    }
}

/// How a function in Rust is run. [`crate::script_functions`] makes these.
pub type Body = fn(&Call<'_>, Vec<ScriptValue>) -> Result<ScriptValue>;

/// The functions of [`crate::script_functions`], as a plugin.
pub struct Functions {
    info: PluginInfo,
    all: Vec<&'static (Signature, Body)>,
}

impl Functions {
    /// A set called `name`, which the reference lists under `heading`.
    pub fn new(name: &str, heading: &str, functions: &'static [(Signature, Body)]) -> Functions {
        Functions { info: PluginInfo::new(name, heading), all: functions.iter().collect() }
    }

    /// Adds the functions of another module.
    pub fn and(mut self, functions: &'static [(Signature, Body)]) -> Functions {
        self.all.extend(functions);
        self
    }
}

impl Plugin for Functions {
    fn info(&self) -> PluginInfo {
        self.info.clone()
    }
}

impl FunctionSet for Functions {
    fn signatures(&self) -> Cow<'_, [Signature]> {
        self.all.iter().map(|(signature, _)| signature.clone()).collect()
    }

    fn call(
        &self,
        name: &str,
        arguments: Vec<ScriptValue>,
        call: &Call<'_>,
    ) -> Result<ScriptValue> {
        let found = self.all.iter().find(|(signature, _)| signature.name == name);
        let (signature, body) = found.with_context(|| format!("it has no function `{name}`"))?;
        let fits = signature.argument_counts().contains(&arguments.len());
        ensure!(fits, "the function is called as `{}`", signature.usage());
        body(call, arguments)
    }
}

impl Shelf<dyn FunctionSet> {
    /// The set that has the function called `name`.
    pub fn owner_of(&self, name: &str) -> Result<&Registered<dyn FunctionSet>> {
        let owner =
            self.iter().find(|set| set.plugin.signatures().iter().any(|it| it.name == name));
        owner.with_context(|| {
            let all = self.iter().flat_map(|set| set.plugin.signatures().into_owned());
            suggest::unknown("function", name, all.map(|it| it.name).collect_vec())
        })
    }
}

impl Registry {
    /// Calls a plugin's function from Rust. It can read files, but write none.
    pub fn call(
        self: &Arc<Registry>,
        name: &str,
        arguments: Vec<ScriptValue>,
        seed: Seed,
    ) -> Result<ScriptValue> {
        let set = &self.functions.owner_of(name)?.plugin;
        Call::seeded(self, seed, |call| set.call(name, arguments, call))
    }
}

/// Defines script functions, and a constant `FUNCTIONS` for [`Functions::new`].
///
/// Each takes a [`Call`] and then arguments that are [`FromScript`], of which the last may be
/// `Option`s that a script can leave out. It returns something that is [`IntoScript`]. Its doc
/// comment is its entry in the reference.
#[macro_export]
macro_rules! script_functions {
    // A front end with values of its own names the module that has its `Call`, `Body` and conversions.
    (in $front_end:path; $(
        $(#[doc = $doc:literal])+
        fn $name:ident($call:tt: &Call $(, $argument:ident: $type:ty)* $(,)?) -> Result<$returns:ty> $body:block
    )*) => {
        use $front_end as front_end;

        $(fn $name($call: &front_end::Call<'_> $(, $argument: $type)*) -> $crate::Result<$returns> $body)*

        /// The script functions of this module.
        pub const FUNCTIONS: &[($crate::function::Signature, front_end::Body)] = {
            use ::std::borrow::Cow::Borrowed;
            &[$((
                $crate::function::Signature {
                    name: Borrowed(stringify!($name)),
                    doc: Borrowed(concat!($($doc, "\n"),+)),
                    arguments: Borrowed(&[$($crate::function::Argument {
                        name: Borrowed(stringify!($argument)),
                        type_name: Borrowed(<$type as front_end::FromScript>::TYPE),
                        optional: <$type as front_end::FromScript>::IS_OPTIONAL,
                    }),*]),
                    returns: Borrowed(<$returns as front_end::IntoScript>::TYPE),
                },
                |call, values| {
                    let _values = &mut values.into_iter();
                    front_end::IntoScript::into_script($name(call $(,
                        <$type as front_end::FromScript>::from_script(_values.next().unwrap_or_default())
                            .map_err(|error| error.context($crate::function::BadArgument(concat!(
                                "argument `", stringify!($argument), "` of `", stringify!($name), "`"
                            ))))?
                    )*)?)
                },
            )),*]
        };
    };
    ($($functions:tt)*) => { $crate::script_functions!(in $crate::function; $($functions)*); };
}
