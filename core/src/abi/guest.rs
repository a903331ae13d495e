//! On the plugin's side: the two functions that the host calls.

use std::ffi::c_char;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Once, OnceLock};

use anyhow::{Result, anyhow, ensure};

use super::callback::HostJob;
use super::messages::Description;
use super::serve::parts;
use super::{Extras, HostTable, Question, Request, allocator, from_c, status, to_c, with_question};
use crate::bayes::Refusal;
use crate::function::Caller;
use crate::progress::{self, Observer};
use crate::topology::Column;
use crate::{Libraries, Library, Registry, Topology};

static REGISTRY: OnceLock<Registry> = OnceLock::new();

/// The message and the place of the latest panic, which unwinding does not carry.
static PANIC: Mutex<String> = Mutex::new(String::new());

/// A panic must not unwind into the host.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(anyhow!(PANIC.lock().map(|panic| panic.clone()).unwrap_or_default()))
    })
}

/// `cosym_plugin.describe`, for [`crate::export_plugins`].
#[doc(hidden)]
pub fn describe(
    host: &'static HostTable,
    register: fn(&mut Registry) -> Result<()>,
) -> *const c_char {
    allocator::offer(host);
    progress::install(Box::new(Notes(host)));
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        if let Ok(mut latest) = PANIC.lock() {
            *latest = format!("a panic{place}: {}", panic.payload_as_str().unwrap_or("no message"));
        }
    }));
    let described = guarded(|| {
        let mut registry = Registry::default();
        register(&mut registry)?;
        Ok(parts(REGISTRY.get_or_init(|| registry)))
    });
    let description = described
        .map_or_else(|error| Description::Failure(format!("{error:#}")), Description::Parts);
    to_c(&serde_json::to_string(&description).unwrap_or_default()).into_raw()
}

/// `cosym_plugin.run`, for [`crate::export_plugins`].
///
/// # Safety
/// `request` must be as `cosym.h` describes it.
#[doc(hidden)]
pub unsafe extern "C" fn run(host: &'static HostTable, request: &Request) -> i32 {
    static THREADS: Once = Once::new();
    THREADS.call_once(|| {
        drop(rayon::ThreadPoolBuilder::new().num_threads(request.threads).build_global())
    });
    let exchange = Exchange { host, request };
    let own = REGISTRY.get_or_init(Registry::default);
    let job = Arc::new(HostJob::new(host, request, own));
    let outcome = guarded(|| exchange.serve(&job, own));
    job.hang_up();
    match outcome {
        Ok(status) => status,
        Err(error) => match error.downcast_ref::<Refusal>().map(serde_json::to_vec) {
            Some(Ok(refusal)) => {
                exchange.write(&refusal);
                status::REFUSED
            }
            _ if error.is::<HostHasReason>() => status::FAILED,
            _ => unsafe { (host.fail)(request, to_c(&format!("{error:#}")).as_ptr()) },
        },
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the host cannot supply the library")]
struct HostHasReason;

/// A valid request and its host. That is all that the host's functions need to be safe to call.
struct Exchange<'a> {
    host: &'static HostTable,
    request: &'a Request,
}

impl Exchange<'_> {
    fn serve(&self, job: &Arc<HostJob>, own: &Registry) -> Result<i32> {
        let (context, source) = (crate::Context::new(), job.clone());
        context.set_registry_source(move || source.registry());
        let serve = |question: Question<'_>| {
            let extras = Extras { libraries: Some(self), caller: Some(&**job), ..question.extras };
            context.enter(|| Question { extras, ..question }.serve(own))
        };
        match unsafe { with_question(self.request, serve) }? {
            None => return Ok(status::UNSUPPORTED),
            Some(reply) if reply.topology != Topology::default() => self.send(reply.topology)?,
            Some(reply) => self.write(&reply.bytes),
        }
        Ok(status::OK)
    }

    fn write(&self, bytes: &[u8]) {
        unsafe { (self.host.write)(self.request, bytes.as_ptr(), bytes.len()) }
    }

    /// Sends the large arrays flat, and the rest as JSON.
    fn send(&self, mut topology: Topology) -> Result<()> {
        let Exchange { host, request } = *self;
        hand_over(std::mem::take(&mut topology.edges), |ends, count, capacity| unsafe {
            (host.add_edges)(request, ends, count, capacity);
        });
        for (name, column) in std::mem::take(&mut topology.node_attributes) {
            match column {
                Column::Numbers(numbers) => hand_over(numbers, |values, count, capacity| unsafe {
                    (host.set_node_numbers)(request, to_c(&name).as_ptr(), values, count, capacity);
                }),
                labels => drop(topology.node_attributes.insert(name, labels)),
            }
        }
        self.write(&serde_json::to_vec(&topology)?);
        Ok(())
    }
}

/// Gives `items` to a sink: for good if they are in the host's memory, and otherwise to copy.
fn hand_over<T>(items: Vec<T>, sink: impl FnOnce(*const T, usize, usize)) {
    if allocator::host().is_some() {
        let mut items = ManuallyDrop::new(items);
        sink(items.as_mut_ptr(), items.len(), items.capacity());
    } else {
        sink(items.as_ptr(), items.len(), 0);
    }
}

impl Libraries for Exchange<'_> {
    fn library(&self, name: &str) -> Result<Arc<Library>> {
        let json = unsafe { (self.host.library)(self.request, to_c(name).as_ptr()) };
        ensure!(!json.is_null(), HostHasReason);
        Ok(serde_json::from_str(&unsafe { from_c(json) })?)
    }
}

/// Passes a plugin's notes to the host, which shows the progress of the work around it.
struct Notes(&'static HostTable);

impl Observer for Notes {
    fn start(&self, _: &str, _: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        Box::new(|_| {})
    }

    fn note(&self, message: &str) {
        unsafe { (self.0.note)(to_c(message).as_ptr()) }
    }
}
