//! Native plugins: loading them, and presenting their parts through core's traits.

#![expect(unsafe_code, reason = "this is the boundary")]

mod call;
mod reply;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
use cosym_core::abi::messages::Part;
use cosym_core::abi::{
    self, Channel, HostTable, PluginTable, Question, Remote, Reply, Request, from_c, status,
    with_request,
};
use cosym_core::bayes::Refusal;
use cosym_core::{Origin, Registry};

use reply::{Exchange, HOST};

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
    let channel = Arc::new(SharedLibrary { run, origin: origin.clone() });
    for part in parts {
        Remote { part, channel: channel.clone() }.register(origin.clone(), registry)?;
    }
    Ok(())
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

/// The way to a loaded plugin.
struct SharedLibrary {
    run: Run,
    origin: Origin,
}

impl Channel for SharedLibrary {
    fn send(&self, question: Question<'_>) -> Result<Option<Reply>> {
        let exchange = Exchange::new(&question.extras);
        // SAFETY: all that the request points to outlives the call.
        let run = |request: &Request| unsafe { (self.run)(&HOST, request) };
        let status = with_request(&question, (&raw const exchange).cast_mut().cast(), run)?;
        let (reply, failure) = exchange.finish();
        match status {
            status::OK if failure.is_none() => Ok(Some(reply)),
            status::UNSUPPORTED => Ok(None),
            status::REFUSED => Err(match serde_json::from_slice::<Refusal>(&reply.bytes) {
                Ok(refusal) => refusal.into(),
                Err(error) => self.blame(anyhow!("its answer is not valid: {error}")),
            }),
            _ => {
                Err(self
                    .blame(failure.unwrap_or_else(|| anyhow!("it failed with status {status}"))))
            }
        }
    }

    fn blame(&self, error: Error) -> Error {
        error.context(format!("plugin {}", self.origin))
    }
}
