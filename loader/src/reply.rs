//! The functions that a plugin calls while it answers, and what they collect.
//!
//! All of them rely on the plugin keeping to `cosym.h`: it passes the request that it was given,
//! from one thread at a time, and pointers to as much as it says.

use std::alloc::{self, Layout};
use std::cell::UnsafeCell;
use std::ffi::{CString, c_char};

use anyhow::{Context, Error, anyhow};
use cosym_core::abi::{self, Extras, HostTable, Request, from_c, status, to_c};
use cosym_core::topology::Column;
use cosym_core::{Libraries, Options, Rng, Topology, progress};
use rand::RngExt;

use crate::call::{Requester, call};

pub static HOST: HostTable = HostTable {
    size: size_of::<HostTable>(),
    number,
    text,
    random,
    write,
    fail,
    note,
    set_nodes,
    add_edges,
    set_node_numbers,
    library,
    allocate,
    allocate_zeroed,
    reallocate,
    release,
    call,
};

/// What a request's `reply` points to.
pub struct Exchange<'a> {
    pub requester: Requester<'a>,
    reply: UnsafeCell<Reply<'a>>,
}

struct Reply<'a> {
    bytes: Vec<u8>,
    topology: Topology,
    failure: Option<Error>,
    options: &'a Options,
    rng: Rng,
    libraries: Option<&'a dyn Libraries>,
    /// Texts that the plugin has been given, which must live as long as the request.
    lent: Vec<CString>,
}

impl<'a> Exchange<'a> {
    pub fn new(extras: &'a Extras<'a>) -> Exchange<'a> {
        let Extras { options, seed, libraries, caller, .. } = extras;
        let (bytes, topology, failure, lent) = Default::default();
        let reply = Reply {
            bytes,
            topology,
            failure,
            options,
            rng: seed.rng(),
            libraries: *libraries,
            lent,
        };
        let requester = Requester { context: cosym_core::Context::current(), caller: *caller };
        Exchange { requester, reply: reply.into() }
    }

    /// What the plugin answered, and any reason that it gave for a failure.
    pub fn finish(self) -> (abi::Reply, Option<Error>) {
        let Reply { bytes, topology, failure, .. } = self.reply.into_inner();
        (abi::Reply { bytes, topology }, failure)
    }
}

impl<'a> Reply<'a> {
    unsafe fn of(request: *const Request) -> &'a mut Reply<'a> {
        unsafe { &mut *(*(*request).reply.cast::<Exchange<'a>>()).reply.get() }
    }

    fn lend(&mut self, text: Option<&str>) -> *const c_char {
        let Some(text) = text else { return std::ptr::null() };
        self.lent.push(to_c(text));
        self.lent[self.lent.len() - 1].as_ptr()
    }
}

/// Adds an array to `items`: by taking it over if it has a `capacity`, and otherwise by copying it.
unsafe fn append<T: Copy>(items: &mut Vec<T>, array: *const T, count: usize, capacity: usize) {
    if capacity > 0 {
        let taken = unsafe { Vec::from_raw_parts(array.cast_mut(), count, capacity) };
        if items.is_empty() { *items = taken } else { items.extend(taken) }
    } else if count > 0 {
        items.extend_from_slice(unsafe { std::slice::from_raw_parts(array, count) });
    }
}

unsafe extern "C" fn number(request: *const Request, option: *const c_char) -> f64 {
    let value = unsafe { Reply::of(request).options.0.get(&*from_c(option)) };
    value.and_then(|value| value.as_f64().or(value.as_bool().map(f64::from))).unwrap_or(f64::NAN)
}

unsafe extern "C" fn text(request: *const Request, option: *const c_char) -> *const c_char {
    let (reply, option) = unsafe { (Reply::of(request), from_c(option)) };
    reply.lend(reply.options.get::<String>(&option).ok().as_deref())
}

unsafe extern "C" fn random(request: *const Request) -> f64 {
    unsafe { Reply::of(request) }.rng.random()
}

unsafe extern "C" fn write(request: *const Request, bytes: *const u8, size: usize) {
    unsafe { append(&mut Reply::of(request).bytes, bytes, size, 0) }
}

unsafe extern "C" fn fail(request: *const Request, message: *const c_char) -> i32 {
    unsafe { Reply::of(request).failure = Some(anyhow!(from_c(message).into_owned())) };
    status::FAILED
}

unsafe extern "C" fn note(message: *const c_char) {
    progress::note(unsafe { from_c(message) });
}

unsafe extern "C" fn set_nodes(request: *const Request, count: usize) {
    unsafe { Reply::of(request) }.topology.nodes = count;
}

unsafe extern "C" fn add_edges(
    request: *const Request,
    ends: *const [u32; 2],
    count: usize,
    capacity: usize,
) {
    unsafe { append(&mut Reply::of(request).topology.edges, ends, count, capacity) }
}

unsafe extern "C" fn set_node_numbers(
    request: *const Request,
    attribute: *const c_char,
    values: *const f64,
    count: usize,
    capacity: usize,
) {
    let (reply, attribute, mut numbers) =
        unsafe { (Reply::of(request), from_c(attribute), Vec::new()) };
    unsafe { append(&mut numbers, values, count, capacity) };
    reply.topology.node_attributes.insert(attribute.into_owned(), Column::Numbers(numbers));
}

unsafe extern "C" fn library(request: *const Request, name: *const c_char) -> *const c_char {
    let (reply, name) = unsafe { (Reply::of(request), from_c(name)) };
    let library = reply
        .libraries
        .context("only `read` can ask for a library")
        .and_then(|all| all.library(&name));
    let json = library.and_then(|library| Ok(serde_json::to_string(&library)?));
    let json = json.map_err(|error| reply.failure = Some(error)).ok();
    reply.lend(json.as_deref())
}

unsafe extern "C" fn allocate(size: usize, alignment: usize) -> *mut u8 {
    unsafe { alloc::alloc(Layout::from_size_align_unchecked(size, alignment)) }
}

unsafe extern "C" fn allocate_zeroed(size: usize, alignment: usize) -> *mut u8 {
    unsafe { alloc::alloc_zeroed(Layout::from_size_align_unchecked(size, alignment)) }
}

unsafe extern "C" fn reallocate(
    memory: *mut u8,
    size: usize,
    alignment: usize,
    new_size: usize,
) -> *mut u8 {
    unsafe { alloc::realloc(memory, Layout::from_size_align_unchecked(size, alignment), new_size) }
}

unsafe extern "C" fn release(memory: *mut u8, size: usize, alignment: usize) {
    unsafe { alloc::dealloc(memory, Layout::from_size_align_unchecked(size, alignment)) }
}
