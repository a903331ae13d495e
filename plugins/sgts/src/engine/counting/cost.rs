//! What counting costs and saves, by which a run chooses between the two simulators.
//!
//! The unit is about a nanosecond, as measured on published BNGL and Kappa models. No clock is read: all
//! costs are counted from the run's own events, and as if no earlier run had found anything.

/// What an event costs more on the graph.
pub const SAVED_BY_EVENT: u64 = 100;
/// What building a node or an edge of the graph costs.
pub const SAVED_BY_ELEMENT: u64 = 30;

pub const OF_REJECTION: u64 = 30;

/// A run keeps at most so much of its savings, so that it leaves soon when its species begin to multiply.
pub const MOST_CREDIT: i64 = 100_000_000;

/// What may be spent on listing all reactions at the start, and so much more for each channel.
pub const LISTING: u64 = 500_000;
pub const LISTING_PER_CHANNEL: u64 = 10_000;

/// What a run may lose if they could all be listed.
pub const FIRST_CREDIT: u64 = 50_000;

/// A species that is found in a graph goes on to cost so many times its own examination, for its reactions.
pub const SEQUEL_OF_SPECIES: u64 = 4;

/// Examining a species of this size, with searches that try so many nodes and edges.
pub fn of_species(size: usize, reactants: usize, tries: u64) -> u64 {
    1500 + 200 * size as u64 + 20 * reactants as u64 + 15 * tries
}

/// Trying a rule on specimens of this size.
pub fn of_reaction(size: usize) -> u64 {
    1500 + 300 * size as u64
}

/// What a run may lose on another try at counting, after so many steps on the graph: an eighth of their
/// cost at first, and a fiftieth in a long run.
pub fn of_retry(steps: u64) -> u64 {
    let spent = steps.saturating_mul(SAVED_BY_EVENT);
    (spent / 8).min(20_000_000 + spent / 50)
}
