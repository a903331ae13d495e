//! Leaks over weeks and years: data sets, a detector that works on any readings, and its score.
//! `docs/leaks.md` describes them.

mod dataset;
mod detector;
mod distances;
mod gauges;
mod list;
mod placement;
mod score;
mod series;
mod timestamp;

pub use dataset::{DataSet, Plan, Summary};
pub use detector::{Findings, Found, find_leaks};
pub use list::{Leak, read_leaks};
pub use placement::place_sensors;
pub use score::{Judgement, Prices, Score, score};
pub use series::TimeSeries;
pub use timestamp::Timestamp;

/// How near to a leak a crew must be sent, in metres of pipe.
pub const NEARBY: f64 = 300.0;
