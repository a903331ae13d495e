//! Values that Python holds without looking inside: models, tables, rule models and the like.

use anyhow::Context;
use cosym::function::Object;
use cosym::host::Block;
use cosym::host::bindings::{DirectCalls, Portable};
use cosym_tables::Matrix;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes};
use rhai::Dynamic;

use crate::to_python::{json_to_python, list};
use crate::{Error, exception};

/// The base of `cosym.Object`.
#[pyclass(frozen, subclass, module = "cosym._native")]
pub struct Handle {
    pub value: Dynamic,
}

/// The value as an instance of the Python class of its type.
pub fn wrap<'py>(
    py: Python<'py>,
    value: Dynamic,
    calls: &DirectCalls,
) -> PyResult<Bound<'py, PyAny>> {
    static CLASS_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let is_table = matches!(value.read_lock::<Block>().as_deref(), Some(Block::Table(_)));
    let name = if is_table { "Table".to_owned() } else { calls.type_of(&value) };
    CLASS_OF.import(py, "cosym._objects", "class_of")?.call1((name,))?.call1((Handle { value },))
}

#[derive(FromPyObject)]
enum Origin<'py> {
    Other(Bound<'py, Handle>),
    Stored(Bound<'py, PyBytes>),
}

#[pymethods]
impl Handle {
    /// The value of another handle, or of the bytes that `_stored` gave.
    #[new]
    fn new(origin: Origin<'_>) -> PyResult<Handle> {
        let value = match origin {
            Origin::Other(other) => other.get().value.clone(),
            Origin::Stored(bytes) => {
                let stored = rmp_serde::from_slice::<Portable>(bytes.as_bytes());
                stored.map_err(|error| exception(error.into()))?.0
            }
        };
        Ok(Handle { value })
    }

    /// It as bytes, if its type can be stored.
    fn _stored(&self) -> Option<Vec<u8>> {
        rmp_serde::to_vec_named(&Portable(self.value.clone())).ok()
    }

    /// A block as a part of a page.
    fn _html(&self) -> Option<String> {
        Some(self.value.read_lock::<Block>()?.html().into_string())
    }

    /// A matrix's titles, and its values as 64-bit floats.
    fn _matrix<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyByteArray>)> {
        let object = self.value.clone().try_cast::<Object>().context("this is no matrix");
        let matrix = object.and_then(Object::open::<Matrix>).map_err(exception)?;
        Ok((matrix.columns.clone(), PyByteArray::new(py, bytemuck::cast_slice(&matrix.values))))
    }

    /// A table's titles, and a list of cells for each.
    fn _columns<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyAny>)> {
        let block = self.value.read_lock::<Block>();
        let Some(Block::Table(table)) = block.as_deref() else {
            return Err(Error::new_err("only a table has columns"));
        };
        let column =
            |at: usize| list(py, table.rows().iter().map(|row| json_to_python(py, &row[at])));
        Ok((table.columns().to_vec(), list(py, (0..table.columns().len()).map(column))?))
    }
}
