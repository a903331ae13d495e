//! Matrices and vectors in serde's data model, for a locator that leaves its process.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, allocator::Allocator};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// As its numbers of rows and columns, and its entries column by column.
pub fn serialize<C: Dim, S: Serializer>(
    matrix: &OMatrix<f64, Dyn, C>,
    serializer: S,
) -> Result<S::Ok, S::Error>
where
    DefaultAllocator: Allocator<Dyn, C>,
{
    (matrix.shape(), matrix.iter().collect::<Vec<_>>()).serialize(serializer)
}

pub fn deserialize<'de, C: Dim, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<OMatrix<f64, Dyn, C>, D::Error>
where
    DefaultAllocator: Allocator<Dyn, C>,
{
    let ((rows, columns), entries) = <((usize, usize), Vec<f64>)>::deserialize(deserializer)?;
    let fits = rows.checked_mul(columns) == Some(entries.len())
        && C::try_to_usize().is_none_or(|fixed| fixed == columns);
    if !fits {
        return Err(D::Error::custom("the entries of a matrix do not fit its shape"));
    }
    Ok(OMatrix::from_vec_generic(Dyn(rows), C::from_usize(columns), entries))
}
