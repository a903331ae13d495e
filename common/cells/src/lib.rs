//! Standard cells and lookup tables: Liberty files, and the designs that are mapped to them.
//!
//! A system knows only inputs, components of one output, and flip-flops of one input. A [`Cell`]
//! becomes these nodes:
//!
//! | cell | nodes |
//! |---|---|
//! | logic of one output, or a LUT | one component |
//! | logic of several outputs | a component for each output, fed by an auxiliary buffer for each pin |
//! | a flip-flop or a latch | a flip-flop, with auxiliary components for its next state and its inverse |
//! | a black box | an input for each of its outputs; the nets at its inputs are outputs |
//!
//! All but the first are an [`Instance`] of the system's [`Design`], which also has the pins that are
//! no part of the logic, such as clocks. [`Mapped`] puts the two together.
//!
//! ```
//! use cosym_cells::{Liberty, LibraryCells, Role};
//! use cosym_core::{ComponentLibrary, Library, Source};
//!
//! let text = r#"library (small) { cell (NAND2) { area : 4;
//!     pin (A, B) { direction : input; }
//!     pin (Y) { direction : output; function : "(A B)'"; } } }"#;
//! let gates = Library { signal: vec!["0".into(), "1".into()], healthy: 0.99, ..Library::default() };
//! let library = Liberty(vec![Source::new("small.lib", text)]).extend(&gates)?;
//! let cell = LibraryCells::of(library.into()).find("NAND2")?.unwrap();
//! assert_eq!((cell.role(), cell.area), (Role::Gate, 4.0));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod cell;
mod census;
mod design;
mod function;
mod liberty;
mod library;
mod mapped;
mod modes;
mod number;
mod primitives;
mod register;
mod table;
mod timing;

pub use cell::{Cell, Direction, Origin, Pin, Role, Storage, is_supply};
pub use design::{Design, Dialect, Instance, Link};
pub use function::{Function, STATE};
pub use liberty::Liberty;
pub use library::{LibraryBuilder, LibraryCells, has_cells, with_luts};
pub use mapped::Mapped;
pub use modes::with_shared_modes;
pub use number::{WIDEST_VECTOR, bits_of_number};
pub use primitives::{THREE_STATE_BUFFER, lut, primitive};
pub use register::Register;
pub use table::TruthTable;
pub use timing::{Timer, Timing};
