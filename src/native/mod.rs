//! Native plugins: loading them, and presenting their parts through core's traits.

#![expect(unsafe_code, reason = "this is the boundary")]

mod adapters;
pub mod allocator;
mod reply;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cosym_core::abi::messages::{Message, Part};
use cosym_core::abi::{self, HostTable, PluginTable, Request, from_c, status, to_c};
use cosym_core::bayes::Refusal;
use cosym_core::{Libraries, Options, Origin, Registry, Seed};
use serde::de::DeserializeOwned;

use reply::{HOST, Reply};

/// The extensions of shared libraries.
pub const EXTENSIONS: [&str; 3] = ["so", "dylib", "dll"];

type Run = unsafe extern "C" fn(&'static HostTable, &Request) -> i32;

/// Loads the shared library at `path`, and registers its parts.
pub fn load(path: &Path, registry: &mut Registry) -> Result<()> {
    // Given a bare name, the loader would search the system's folders instead.
    let (description, run) = open(&path.canonicalize()?)?;
    if let Ok(failure) = serde_json::from_str::<String>(&description) {
        bail!(failure);
    }
    let parts: Vec<Part> =
        serde_json::from_str(&description).context("its description is not valid")?;
    ensure!(!parts.is_empty(), "it provides nothing");
    let origin = Origin::File(path.to_owned());
    parts.into_iter().try_for_each(|part| {
        adapters::register(Native { part, run, origin: origin.clone() }, registry)
    })
}

fn open(path: &Path) -> Result<(Cow<'static, str>, Run)> {
    // SAFETY: the user named this code to be run. It is never unloaded, so its pointers stay valid.
    let library = unsafe { libloading::Library::new(path) }
        .context("it cannot be loaded as a shared library")?;
    let library = Box::leak(Box::new(library));
    let entry = unsafe { library.get::<unsafe extern "C" fn() -> *const PluginTable>(abi::ENTRY) }
        .map_err(|_| {
            anyhow!(
                "it has no symbol `{}`; a plugin in Rust gets it from `export_plugins!`",
                abi::ENTRY
            )
        })?;
    let table = unsafe { entry() };
    ensure!(!table.is_null(), "`{}` returned a null pointer", abi::ENTRY);

    // SAFETY: every version's table starts with these two fields, which say what else it has.
    let [version, size] = unsafe { table.cast::<[u32; 2]>().read() };
    ensure!(
        version == abi::VERSION,
        "it is built for ABI version {version}, but this cosym has version {}",
        abi::VERSION
    );
    ensure!(size as usize >= size_of::<PluginTable>(), "the `size` of its table is too small");
    let PluginTable { describe: Some(describe), run: Some(run), .. } = (unsafe { table.read() })
    else {
        bail!("its table lacks `describe` or `run`");
    };
    Ok((unsafe { from_c(describe(&HOST)) }, run))
}

/// One part of a loaded plugin.
struct Native {
    part: Part,
    run: Run,
    origin: Origin,
}

/// What a request has besides its message.
#[derive(Default)]
struct Extras<'a> {
    options: Option<&'a Options>,
    seed: Option<Seed>,
    data: &'a [u8],
    libraries: Option<&'a dyn Libraries>,
}

impl<'a> Extras<'a> {
    fn of(options: &'a Options, seed: Seed) -> Extras<'a> {
        Extras { options: Some(options), seed: Some(seed), ..Extras::default() }
    }
}

impl Native {
    /// Makes a request, and gives what came back, or `None` if the plugin does not know the method.
    fn send<'a, M: Message>(&self, message: &M, extras: Extras<'a>) -> Result<Option<Reply<'a>>> {
        let (options, seed) =
            (extras.options.cloned().unwrap_or_default(), extras.seed.unwrap_or(Seed(0)));
        let json = [serde_json::to_string(&options)?, serde_json::to_string(message)?];
        let texts = [M::KIND, &self.part.info.name, M::METHOD, &json[0], &json[1]].map(to_c);
        let mut reply = Reply::new(options, seed, extras.libraries);
        let [kind, name, method, options, arguments] = texts.each_ref().map(|text| text.as_ptr());
        let request = Request {
            size: size_of::<Request>(),
            kind,
            name,
            method,
            options,
            arguments,
            data: extras.data.as_ptr(),
            data_size: extras.data.len(),
            seed: seed.0,
            threads: rayon::current_num_threads(),
            reply: (&raw mut reply).cast(),
        };
        // SAFETY: all that the request points to outlives the call.
        match unsafe { (self.run)(&HOST, &request) } {
            status::OK if reply.failure.is_none() => Ok(Some(reply)),
            status::UNSUPPORTED => Ok(None),
            status::REFUSED => Err(self.parse::<Refusal>(&reply.bytes)?.into()),
            status => Err(self
                .blame(reply.failure.unwrap_or_else(|| anyhow!("it failed with status {status}")))),
        }
    }

    /// The result of a method that has a default, if the plugin knows it.
    fn try_ask<M: Message>(&self, message: M, extras: Extras<'_>) -> Result<Option<M::Reply>> {
        self.send(&message, extras)?.map(|reply| self.parse(&reply.bytes)).transpose()
    }

    fn ask<M: Message>(&self, message: M, extras: Extras<'_>) -> Result<M::Reply> {
        self.try_ask(message, extras)?.ok_or_else(|| self.unsupported::<M>())
    }

    fn unsupported<M: Message>(&self) -> anyhow::Error {
        self.blame(Refusal::unsupported(&format!("answer `{}`", M::METHOD)))
    }

    fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T> {
        serde_json::from_slice(json).map_err(|error| {
            let is_null = error.to_string().starts_with("invalid type: null, expected f");
            self.blame(match is_null {
                true => anyhow!("its answer has NaN or an infinity where a number belongs"),
                false => anyhow!("its answer is not valid: {error}"),
            })
        })
    }

    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        error.context(format!("plugin {}", self.origin))
    }
}
