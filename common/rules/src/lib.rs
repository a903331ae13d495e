//! Takes rule models apart and puts new ones together, for the simulator and for abstraction.

mod factors;
mod identifier;
mod renaming;
mod totals;
mod walks;

pub use factors::{Factors, scaled};
pub use identifier::identifier;
pub use renaming::Renamed;
pub use totals::with_totals_observed;
pub use walks::{Walks, formula_of, values_of};
