//! Suites of diagnosis benchmarks.

mod circuit;

pub use circuit::benchmark_circuit;
