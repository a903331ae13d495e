//! The native part of the Python package: it converts values, and runs the host's functions and
//! commands on threads of their own. The package's own classes and signatures are in `../cosym/`.

mod from_python;
mod graphs;
mod object;
mod plugins;
mod to_python;
mod waiting;
mod worker;

use std::path::PathBuf;

use cosym::host::Executable;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: cosym::cli::Allocator = cosym::cli::Allocator;

pyo3::import_exception!(cosym._errors, Error);

/// A failure as `cosym.Error`, or as the exception that a Python function raised within the call.
fn exception(error: anyhow::Error) -> PyErr {
    from_python::raised_within(&error).unwrap_or_else(|| Error::new_err(format!("{error:#}")))
}

/// The file of this library, and the files that start the command line.
#[derive(FromPyObject)]
struct Installation(PathBuf, Vec<PathBuf>);

impl From<Installation> for Executable {
    fn from(Installation(code, command): Installation) -> Executable {
        Executable { code, command }
    }
}

/// Runs the command line as the whole of this process's work, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<String>, installation: Installation) -> u8 {
    py.detach(|| cosym::cli::main(words, Some(installation.into())))
}

/// Runs a command, and gives what it printed, and whether that is JSON.
#[pyfunction]
fn run(
    py: Python<'_>,
    name: String,
    words: Vec<String>,
    installation: Installation,
) -> PyResult<(String, bool)> {
    let channel = waiting::Channel::new(Some(installation.into()));
    let is_json = channel.run(py, move |host| cosym::cli::run_for_answer(host, &name, words))?;
    Ok((channel.printed(), is_json))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    cosym::cli::install_allowance();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<object::Handle>()?;
    module.add_class::<plugins::Plugins>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(graphs::edge_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(graphs::graph_parts, module)?)?;
    module.add_function(wrap_pyfunction!(graphs::graph_of, module)?)
}
