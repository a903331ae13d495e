//! The C interface between cosym and a native plugin, as in `include/cosym.h`, which documents
//! every field. A plugin in Rust needs only [`crate::export_plugins`].

#![expect(unsafe_code, reason = "this is the boundary")]

mod adapters;
mod allocator;
mod callback;
mod guest;
pub mod messages;
mod remote;
mod serve;

use std::ffi::{CStr, CString, c_char, c_void};

pub use allocator::HostAllocator;
pub use guest::{describe, run};
pub use remote::{Channel, Extras, Question, Remote, Reply};

use crate::{Result, Seed};

/// `COSYM_ABI_VERSION`.
pub const VERSION: u32 = 1;

/// The one symbol that a plugin exports.
pub const ENTRY: &str = "cosym_entry";

/// How a request ended.
#[expect(missing_docs, reason = "the header documents them")]
pub mod status {
    pub const OK: i32 = 0;
    pub const FAILED: i32 = 1;
    pub const UNSUPPORTED: i32 = 2;
    pub const REFUSED: i32 = 3;
}

/// `cosym_request`.
#[repr(C)]
#[expect(missing_docs, reason = "the header documents them")]
pub struct Request {
    pub size: usize,
    pub kind: *const c_char,
    pub name: *const c_char,
    pub method: *const c_char,
    pub options: *const c_char,
    pub arguments: *const c_char,
    pub data: *const u8,
    pub data_size: usize,
    pub seed: u64,
    pub threads: usize,
    pub reply: *mut c_void,
}

/// `cosym_host`.
#[repr(C)]
#[expect(missing_docs, reason = "the header documents them")]
pub struct HostTable {
    pub size: usize,
    pub number: unsafe extern "C" fn(*const Request, *const c_char) -> f64,
    pub text: unsafe extern "C" fn(*const Request, *const c_char) -> *const c_char,
    pub random: unsafe extern "C" fn(*const Request) -> f64,
    pub write: unsafe extern "C" fn(*const Request, *const u8, usize),
    pub fail: unsafe extern "C" fn(*const Request, *const c_char) -> i32,
    pub note: unsafe extern "C" fn(*const c_char),
    pub set_nodes: unsafe extern "C" fn(*const Request, usize),
    pub add_edges: unsafe extern "C" fn(*const Request, *const [u32; 2], usize, usize),
    pub set_node_numbers:
        unsafe extern "C" fn(*const Request, *const c_char, *const f64, usize, usize),
    pub library: unsafe extern "C" fn(*const Request, *const c_char) -> *const c_char,
    pub allocate: unsafe extern "C" fn(usize, usize) -> *mut u8,
    pub allocate_zeroed: unsafe extern "C" fn(usize, usize) -> *mut u8,
    pub reallocate: unsafe extern "C" fn(*mut u8, usize, usize, usize) -> *mut u8,
    pub release: unsafe extern "C" fn(*mut u8, usize, usize),
    pub call: unsafe extern "C" fn(*const Request, &Request, Answer) -> i32,
}

/// `cosym_answer`.
pub type Answer = unsafe extern "C" fn(*mut c_void, *const u8, usize);

/// `cosym_plugin`. The functions are options because C can leave them null.
#[repr(C)]
#[expect(missing_docs, reason = "the header documents them")]
pub struct PluginTable {
    pub abi_version: u32,
    pub size: u32,
    pub describe: Option<unsafe extern "C" fn(&'static HostTable) -> *const c_char>,
    pub run: Option<unsafe extern "C" fn(&'static HostTable, &Request) -> i32>,
}

/// Text for the other side, cut at any zero byte.
pub fn to_c(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// Text from the other side; empty for a null pointer.
///
/// # Safety
/// `text` must be null, or end in a zero byte and live for `'a`.
pub unsafe fn from_c<'a>(text: *const c_char) -> std::borrow::Cow<'a, str> {
    if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}

/// Calls `send` with `question` as a request, which points to `reply`.
pub fn with_request<T>(
    question: &Question<'_>,
    reply: *mut c_void,
    send: impl FnOnce(&Request) -> T,
) -> Result<T> {
    let Question { kind, name, method, arguments, extras } = question;
    let texts =
        [kind, name, method, &*serde_json::to_string(&extras.options)?, arguments].map(to_c);
    let [kind, name, method, options, arguments] = texts.each_ref().map(|text| text.as_ptr());
    Ok(send(&Request {
        size: size_of::<Request>(),
        kind,
        name,
        method,
        options,
        arguments,
        data: extras.data.as_ptr(),
        data_size: extras.data.len(),
        seed: extras.seed.0,
        threads: rayon::current_num_threads(),
        reply,
    }))
}

/// Calls `serve` with `request` as a question.
///
/// # Safety
/// `request` must be as `cosym.h` describes it.
pub unsafe fn with_question<T>(
    request: &Request,
    serve: impl FnOnce(Question<'_>) -> Result<T>,
) -> Result<T> {
    let Request { kind, name, method, options, arguments, data, data_size, seed, .. } = *request;
    let [kind, name, method] = [kind, name, method].map(|text| unsafe { from_c(text) });
    let [options, arguments] = [options, arguments]
        .map(|json| if json.is_null() { "{}".into() } else { unsafe { from_c(json) } });
    let data =
        if data_size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, data_size) } };
    let (options, seed) = (serde_json::from_str(&options)?, Seed(seed));
    let extras = Extras { options, seed, data, ..Extras::default() };
    serve(Question { kind: &kind, name: &name, method: &method, arguments: &arguments, extras })
}

/// Makes a `cdylib` crate a cosym plugin. Each entry is a shelf of the [`crate::Registry`], and a
/// value that implements that shelf's trait.
///
/// It also sets the crate's global allocator to the host's, so that large results change hands
/// without being copied.
///
/// ```
/// use cosym_core::{Options, Plugin, PluginInfo, Result, Seed, Topology, TopologyGenerator};
///
/// struct Triangle;
///
/// impl Plugin for Triangle {
///     fn info(&self) -> PluginInfo {
///         PluginInfo::new("triangle", "three nodes, all joined")
///     }
/// }
///
/// impl TopologyGenerator for Triangle {
///     fn generate(&self, _: &Options, _: Seed) -> Result<Topology> {
///         Ok(Topology::new(3, vec![[1, 0], [2, 0], [2, 1]]))
///     }
/// }
///
/// cosym_core::export_plugins!(generators: Triangle);
/// # fn main() { assert_eq!(cosym_entry().abi_version, 1) }
/// ```
#[macro_export]
macro_rules! export_plugins {
    ($($shelf:ident: $plugin:expr),+ $(,)?) => {
        #[global_allocator]
        static COSYM_ALLOCATOR: $crate::abi::HostAllocator = $crate::abi::HostAllocator;

        /// Where cosym enters the plugin.
        #[unsafe(no_mangle)]
        pub extern "C" fn cosym_entry() -> &'static $crate::abi::PluginTable {
            extern "C" fn describe(host: &'static $crate::abi::HostTable) -> *const ::std::ffi::c_char {
                $crate::abi::describe(host, |registry| {
                    $(registry.$shelf.add(::std::sync::Arc::new($plugin))?;)+
                    Ok(())
                })
            }
            static TABLE: $crate::abi::PluginTable = $crate::abi::PluginTable {
                abi_version: $crate::abi::VERSION,
                size: size_of::<$crate::abi::PluginTable>() as u32,
                describe: Some(describe),
                run: Some($crate::abi::run),
            };
            &TABLE
        }
    };
}
