//! Python's values as the host's, functions too.

use std::cell::RefCell;
use std::sync::Arc;

use cosym::host::bindings::{DirectCalls, rows_of};
use cosym::limits::NESTING;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use rhai::{Dynamic, EvalAltResult, FnPtr};

use crate::Error;
use crate::object::Handle;
use crate::to_python::to_python;

thread_local! {
    /// Set while this thread runs a Python function for the host, as a task of `par_map`.
    static ENCLOSING: RefCell<Option<Arc<DirectCalls>>> = const { RefCell::new(None) };
}

/// The call whose task this thread is doing. Calls within it run in place, on that task's random stream.
pub fn enclosing_call() -> Option<Arc<DirectCalls>> {
    ENCLOSING.with_borrow(Clone::clone)
}

/// The exception of a Python function, if that is what made a call fail.
pub fn raised_within(error: &anyhow::Error) -> Option<PyErr> {
    let failure = error.downcast_ref::<Box<EvalAltResult>>()?.unwrap_inner();
    let EvalAltResult::ErrorSystem(_, cause) = failure else { return None };
    cause.downcast_ref::<PyErr>().map(|raised| Python::attach(|py| raised.clone_ref(py)))
}

/// Converts one argument.
pub struct Intake<'a> {
    pub calls: &'a Arc<DirectCalls>,
    /// The function wants plain data, so a table stands for its rows.
    pub is_data: bool,
}

impl Intake<'_> {
    pub fn convert(&self, value: &Bound<'_, PyAny>) -> PyResult<Dynamic> {
        self.within(value, NESTING.get())
    }

    fn within(&self, value: &Bound<'_, PyAny>, levels: usize) -> PyResult<Dynamic> {
        let Some(levels) = levels.checked_sub(1) else {
            return Err(Error::new_err("an argument is nested too deeply; does it hold itself?"));
        };
        Ok(if let Ok(number) = value.cast::<PyFloat>() {
            number.value().into()
        } else if let Ok(truth) = value.cast::<PyBool>() {
            truth.is_true().into()
        } else if value.is_instance_of::<PyInt>() {
            let too_large = |_| Error::new_err(format!("{value} is too large a whole number"));
            Dynamic::from_int(value.extract().map_err(too_large)?)
        } else if let Ok(text) = value.cast::<PyString>() {
            text.to_str()?.into()
        } else if value.is_none() {
            Dynamic::UNIT
        } else if let Ok(handle) = value.cast::<Handle>() {
            let held = &handle.get().value;
            let rows = self.is_data.then(|| rows_of(held.clone()).ok()).flatten();
            rows.unwrap_or_else(|| held.clone())
        } else if let Ok(dict) = value.cast::<PyDict>() {
            let entry = |(key, item): (Bound<'_, PyAny>, _)| {
                Ok((key.str()?.to_str()?.into(), self.within(&item, levels)?))
            };
            Dynamic::from_map(dict.iter().map(entry).collect::<PyResult<_>>()?)
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            let items = value.try_iter()?.map(|item| self.within(&item?, levels));
            Dynamic::from_array(items.collect::<PyResult<_>>()?)
        } else if value.is_callable() {
            self.function(value.clone().unbind()).into()
        } else {
            let objects = value.py().import("cosym._objects")?;
            self.within(&objects.call_method1("adapt", (value,))?, levels)?
        })
    }

    #[expect(deprecated, reason = "Rhai marks so what it may change, not what it will remove")]
    fn function(&self, function: Py<PyAny>) -> FnPtr {
        let calls = self.calls.clone();
        let call = move |py: Python<'_>, arguments: &[&mut Dynamic]| {
            let arguments = arguments.iter().map(|argument| to_python(py, argument, &calls));
            let arguments = PyTuple::new(py, arguments.collect::<PyResult<Vec<_>>>()?)?;
            let outer = ENCLOSING.replace(Some(calls.clone()));
            let result = function.bind(py).call1(arguments);
            ENCLOSING.set(outer);
            Intake { calls: &calls, is_data: false }.convert(&result?)
        };
        FnPtr::from_fn("python", move |_, arguments| {
            let outcome = Python::try_attach(|py| call(py, arguments)).ok_or("Python is ending")?;
            outcome
                .map_err(|raised| EvalAltResult::ErrorSystem(String::new(), raised.into()).into())
        })
        .expect("the name is valid")
    }
}
