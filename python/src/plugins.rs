//! A set of plugins, and calls of the functions that scripts have with them.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use cosym::host::bindings::functions;
use cosym::host::plugins;
use cosym::{Registry, Seed, serde_json};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::exception;
use crate::from_python::{self, Intake};
use crate::object::Handle;
use crate::to_python::{json_to_python, to_python};
use crate::waiting::Channel;
use crate::worker::{Order, Settings, Worker};

/// Each idle worker holds a thread for each core.
const MOST_IDLE: usize = 8;

#[pyclass(frozen, module = "cosym._native")]
pub struct Plugins {
    registry: Arc<Registry>,
    /// With the process that has their threads. Each call takes one, so no two calls share anything.
    idle: Mutex<(u32, Vec<Worker>)>,
}

#[pymethods]
impl Plugins {
    /// Those that are built in or installed, and those in the files `named`.
    #[new]
    fn new(py: Python<'_>, named: Vec<PathBuf>) -> PyResult<Plugins> {
        let registry = Channel::new(None).run(py, move |host| plugins::registry(host, &named))?;
        Ok(Plugins { registry: registry.into(), idle: Mutex::default() })
    }

    /// Each function's `name`, `doc`, `arguments` and `returns`.
    fn signatures<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json_to_python(py, &serde_json::json!(functions(&self.registry)))
    }

    /// Each generator's name and parameters.
    fn generators<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let all: Vec<_> = self.registry.generators.iter().map(|it| &it.info).collect();
        json_to_python(py, &serde_json::json!(all))
    }

    /// A value as `print` shows it in a script.
    fn text_of(&self, py: Python<'_>, value: &Handle) -> PyResult<String> {
        let worker = self.take_worker(py, Settings::default())?;
        let text = worker.calls.text_of(value.value.clone());
        self.put_back(worker);
        Ok(text)
    }

    /// Calls a function. `are_data` says of each argument whether it must be plain data.
    fn call<'py>(
        &self,
        py: Python<'py>,
        function: String,
        arguments: Vec<Bound<'py, PyAny>>,
        are_data: Vec<bool>,
        seed: Option<u64>,
        settings: Option<Settings>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let convert = |calls| -> PyResult<Vec<_>> {
            let one = |(value, &is_data)| Intake { calls: &calls, is_data }.convert(value);
            arguments.iter().zip(&are_data).map(one).collect()
        };
        if let Some(calls) = from_python::enclosing_call().filter(|_| settings.is_none()) {
            let arguments = convert(calls.clone())?;
            let result = py.detach(|| calls.call(&function, arguments, seed.map(Seed)));
            return to_python(py, &result.map_err(exception)?, &calls);
        }
        let mut worker = self.take_worker(py, settings.unwrap_or_default())?;
        let calls = worker.calls.clone();
        let seed = Seed(seed.unwrap_or_else(|| RandomState::new().hash_one(std::process::id())));
        let result =
            worker.call(py, Order { function, arguments: convert(calls.clone())?, seed })?;
        self.put_back(worker);
        to_python(py, &result.map_err(exception)?, &calls)
    }
}

impl Plugins {
    fn take_worker(&self, py: Python<'_>, settings: Settings) -> PyResult<Worker> {
        let found = {
            let (process, workers) = &mut *self.idle.lock();
            let this = std::process::id();
            if std::mem::replace(process, this) != this {
                // Threads do not live through a fork, so there is nobody to tell to end.
                std::mem::forget(std::mem::take(workers));
            }
            let place = workers.iter().rposition(|worker| worker.settings == settings);
            place.map(|place| workers.remove(place))
        };
        found.map_or_else(|| Worker::start(py, self.registry.clone(), settings), Ok)
    }

    fn put_back(&self, worker: Worker) {
        // The file of a library may be edited before the next call.
        if worker.settings.library.is_none() {
            let workers = &mut self.idle.lock().1;
            workers.push(worker);
            workers.drain(..workers.len().saturating_sub(MOST_IDLE));
        }
    }
}
