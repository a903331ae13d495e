//! Tables as people and programs save them.
//!
//! [`Table`] finds the separator, the comments, the title rows, the header and the index column of
//! any table, and gives cells that know their place in the file. [`edges`] builds on it, and reads
//! graphs, signed networks and predictions. Where a file can be read in two ways, both stop with a
//! message that names the flag that settles it.
//!
//! ```
//! use cosym_core::Source;
//! use cosym_tables::{Dialect, Naming, Table};
//!
//! let source = Source::new("levels.csv", "Tank 4\n\nhour;level\n0;2,5\n1;2,75\n");
//! let text = source.text();
//! let table = Table::open(&source, &text, &Dialect::default(), |_| Naming::None)?;
//! let (column, mut cells) = (table.find_column("level")?, Vec::new());
//! table.for_each_row(|row| Ok(cells.push(row.cell(column))))?;
//! assert_eq!(table.numbers(&cells)?, [Some(2.5), Some(2.75)]);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod cell;
mod dialect;
pub mod edges;
mod header;
mod matrix;
mod numbers;
mod scan;
mod sign;
pub mod spreadsheet;
mod table;

pub use cell::{Cell, Row};
pub use dialect::{Decimal, Dialect};
pub use header::{Naming, plain_title};
pub use matrix::Matrix;
pub use sign::{Sign, signs_of};
pub use table::Table;
