//! The program's allocator. Where no estimate has foreseen that memory runs out, it ends the job
//! with a message and status 1, where Rust would abort and dump core.

#![expect(unsafe_code, reason = "an allocator cannot be written without")]

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::Once;

use mimalloc::MiMalloc;

/// With the system's allocator, page faults on large tables make the threads wait for each other.
pub struct Allocator;

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        give_up();
    }
    memory
}

/// It allocates nothing. Other threads that run out wait here for the end.
#[cold]
fn give_up() {
    static ENDING: Once = Once::new();
    ENDING.call_once(|| {
        let message =
            "error: out of memory; try a smaller job, fewer --jobs, or a higher limit on memory\n";
        std::io::stderr().write_all(message.as_bytes()).ok();
        std::process::exit(1)
    });
}

// SAFETY: each method passes its arguments, and so its contract, on to mimalloc.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}
