//! What is particular to water in a study of faults. The study itself is that of [`cosym_plants`].

mod ageing;
mod conventions;
mod suction;
mod sweep;

pub use cosym_plants::{
    Fault, Locator, Recording, Scenario, Score, Scores, Settings, Study, Verdict,
};

pub use ageing::{aged_scenario, ageing_graph};
pub(crate) use conventions::{DECIMALS, DEMAND_NOISE, conventions};
pub use suction::Suction;
pub use sweep::leak_runs;
pub(crate) use sweep::sum_up_warnings;
