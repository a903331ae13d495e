//! The host's values as Python's.

use cosym::host::bindings::DirectCalls;
use cosym::serde_json::Value;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use rhai::Dynamic;

use crate::object;

/// Data become lists, dicts, numbers and strings, and all else an instance of `cosym.Object`.
pub fn to_python<'py>(
    py: Python<'py>,
    value: &Dynamic,
    calls: &DirectCalls,
) -> PyResult<Bound<'py, PyAny>> {
    if let Ok(number) = value.as_float() {
        number.into_bound_py_any(py)
    } else if let Ok(number) = value.as_int() {
        number.into_bound_py_any(py)
    } else if let Ok(text) = value.as_immutable_string_ref() {
        text.as_str().into_bound_py_any(py)
    } else if let Ok(map) = value.as_map_ref() {
        dict(py, map.iter().map(|(key, item)| (key.as_str(), to_python(py, item, calls))))
    } else if let Ok(items) = value.as_array_ref() {
        list(py, items.iter().map(|item| to_python(py, item, calls)))
    } else if let Ok(truth) = value.as_bool() {
        truth.into_bound_py_any(py)
    } else if value.is_unit() {
        Ok(py.None().into_bound(py))
    } else {
        object::wrap(py, value.flatten_clone(), calls)
    }
}

pub fn json_to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => list(py, items.iter().map(|item| json_to_python(py, item))),
        Value::Object(map) => {
            dict(py, map.iter().map(|(key, item)| (key.as_str(), json_to_python(py, item))))
        }
    }
}

pub fn list<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyAny>> {
    Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

pub fn dict<'a, 'py>(
    py: Python<'py>,
    entries: impl Iterator<Item = (&'a str, PyResult<Bound<'py, PyAny>>)>,
) -> PyResult<Bound<'py, PyAny>> {
    let dict = PyDict::new(py);
    for (key, item) in entries {
        dict.set_item(key, item?)?;
    }
    Ok(dict.into_any())
}
