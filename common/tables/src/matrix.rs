//! A table of numbers alone, in one flat array.

use cosym_core::function::ObjectType;
use serde::{Deserialize, Serialize};

/// What a script function gives so that a front end can pass many numbers on at once, as to NumPy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matrix {
    /// The titles of the columns.
    pub columns: Vec<String>,
    /// Row after row.
    pub values: Vec<f64>,
}

impl ObjectType for Matrix {
    const NAME: &'static str = "Matrix";

    fn describe(&self) -> String {
        let columns = self.columns.len();
        format!("{} rows of {columns} numbers", self.values.len() / columns.max(1))
    }
}
