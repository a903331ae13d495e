//! On the plugin's side: the host's registry and job, reached through `cosym_host.call`.

use std::ffi::c_void;
use std::io::Write;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use anyhow::{Context, Result, anyhow, ensure};

use super::messages::{self as m, Message};
use super::remote::{Channel, Extras, Question, Remote, Reply};
use super::{HostTable, Request, status, with_request};
use crate::bayes::Refusal;
use crate::function::Caller;
use crate::{Library, Origin, Registry, Source};

/// The way to the host during one request.
pub(super) struct Line {
    host: &'static HostTable,
    /// Empty once the request has ended, as a plugin may keep a registry for longer.
    request: RwLock<Option<LiveRequest>>,
}

struct LiveRequest(*const Request);

// SAFETY: `cosym.h` lets any thread pass a request to `call` for as long as the request lives.
unsafe impl Send for LiveRequest {}
unsafe impl Sync for LiveRequest {}

unsafe extern "C" fn collect(reply: *mut c_void, bytes: *const u8, size: usize) {
    if size > 0 {
        unsafe { (*reply.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, size)) }
    }
}

impl Channel for Line {
    fn send(&self, question: Question<'_>) -> Result<Option<Reply>> {
        ensure!(self.host.size >= size_of::<HostTable>(), "this plugin needs a later cosym");
        let request = self.request.read().unwrap_or_else(PoisonError::into_inner);
        let request =
            request.as_ref().context("the registry was kept after its request had ended")?;
        let mut bytes = Vec::<u8>::new();
        // SAFETY: the lock keeps the request alive, and `collect` gets the pointer to `bytes`.
        let ask = |question: &Request| unsafe { (self.host.call)(request.0, question, collect) };
        match with_request(&question, (&raw mut bytes).cast(), ask)? {
            status::OK => Ok(Some(Reply { bytes, ..Reply::default() })),
            status::UNSUPPORTED => Ok(None),
            status::REFUSED => Err(serde_json::from_slice::<Refusal>(&bytes)?.into()),
            _ => Err(anyhow!(String::from_utf8_lossy(&bytes).into_owned())),
        }
    }
}

/// The job that made a request.
pub(super) struct HostJob {
    line: Arc<Line>,
    /// The plugin's own parts, which it reaches directly.
    own: &'static Registry,
    registry: OnceLock<Arc<Registry>>,
}

impl HostJob {
    pub fn new(host: &'static HostTable, request: &Request, own: &'static Registry) -> HostJob {
        let line = Arc::new(Line { host, request: Some(LiveRequest(request)).into() });
        HostJob { line, own, registry: OnceLock::new() }
    }

    /// Must be called before the request ends. It waits for calls that are under way.
    pub fn hang_up(&self) {
        *self.line.request.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn send<M: Message>(&self, message: M, data: &[u8]) -> Result<Vec<u8>> {
        let (arguments, extras) =
            (&serde_json::to_string(&message)?, Extras { data, ..Extras::default() });
        let question = Question { kind: M::KIND, name: "", method: M::METHOD, arguments, extras };
        Ok(self.line.send(question)?.context("this plugin needs a later cosym")?.bytes)
    }
}

impl Caller for HostJob {
    fn registry(&self) -> Result<Arc<Registry>> {
        if let Some(registry) = self.registry.get() {
            return Ok(registry.clone());
        }
        let parts: Vec<serde_json::Value> = serde_json::from_slice(&self.send(m::Parts {}, &[])?)?;
        let mut registry = Registry::default();
        // A later host may have kinds that this plugin does not know.
        for part in parts.into_iter().filter_map(|part| serde_json::from_value(part).ok()) {
            Remote { part, channel: self.line.clone() }.register(Origin::BuiltIn, &mut registry)?;
        }
        registry.prefer(self.own);
        Ok(self.registry.get_or_init(|| registry.into()).clone())
    }

    fn library(&self, usual: &str) -> Result<Arc<Library>> {
        Ok(serde_json::from_slice(&self.send(m::ChosenLibrary { usual: usual.into() }, &[])?)?)
    }

    fn load(&self, path: &str) -> Result<Source> {
        Ok(Source::new(path, self.send(m::Load { path: path.into() }, &[])?))
    }

    fn save(
        &self,
        path: &str,
        contents: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let mut file = Vec::new();
        contents(&mut file)?;
        self.send(m::Save { path: path.into() }, &file).map(drop)
    }
}
