//! How much searching a twin gets.

/// Work is counted in evaluations of pins. A twin gets the `least` for each pin; a small one can
/// afford the `most`, up to a `total`.
struct Budget {
    least: usize,
    most: usize,
    total: usize,
}

/// For a twin that leaves its wires, and for one that is joined from such tiles.
const FOR_REWIRING: Budget = Budget { least: 1100, most: 6000, total: 7_500_000 };
const FOR_SEAMS: Budget = Budget { least: 50, most: 600, total: 12_000_000 };

const ROUNDS: usize = 22;
const ROUNDS_FOR_SEAMS: usize = 6;

/// Measuring the complexity takes more than linear time, so a larger twin has fewer rounds.
const MOST_PINS_WITH_ALL_ROUNDS: usize = 16_000;
const FEWER_ROUNDS: usize = 14;

/// A twin that does not pass gets more rounds: up to so many, and so many when multiplied by its pins.
const MOST_SPARE_ROUNDS: usize = 40;
const MOST_SPARE_ROUNDS_TIMES_PINS: usize = 80_000;

/// Likewise for the rounds in which it pauses to mend its logic.
const MOST_PAUSES: usize = 24;
const MOST_PAUSES_TIMES_PINS: usize = 300_000;

/// So many old wires too many may still go without force.
const EXCESS_IN_FIRST_SPARE_ROUNDS: f64 = 0.1;

/// A larger twin is not measured, and gets a few rounds with the weights of its tiles.
const MOST_STEERED_PINS: usize = 200_000;
const UNSTEERED_ROUNDS: usize = 1;

/// How often tests are sought before the first round, if the twin is steered.
const FIRST_SEARCHES: usize = 6;

/// The old wires go in this share of the rounds. The first are the easiest, so what is left of the
/// way is this power of the time that is left.
const DEPARTING_SHARE: f64 = 0.7;
const DEPARTING_POWER: f64 = 1.5;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub(super) rounds: usize,
    pub(super) spare_rounds: usize,
    /// How many rounds may be repeated.
    pub(super) most_pauses: usize,
    pub(super) work_per_round: usize,
    pub(super) first_searches: usize,
    /// Whether the logic is measured after each round.
    pub(super) is_steered: bool,
}

impl Effort {
    fn new(budget: &Budget, pins: usize, rounds: usize, is_steered: bool) -> Effort {
        let work = (budget.least * pins).max((budget.most * pins).min(budget.total));
        let first_searches = if is_steered { FIRST_SEARCHES } else { 1 };
        Effort {
            rounds,
            spare_rounds: 0,
            most_pauses: 0,
            work_per_round: work / rounds,
            first_searches,
            is_steered,
        }
    }

    pub fn for_rewiring(pins: usize) -> Effort {
        let spare_rounds = MOST_SPARE_ROUNDS.min(MOST_SPARE_ROUNDS_TIMES_PINS / pins.max(1));
        let rounds = if pins <= MOST_PINS_WITH_ALL_ROUNDS { ROUNDS } else { FEWER_ROUNDS };
        let most_pauses = MOST_PAUSES.min(MOST_PAUSES_TIMES_PINS / pins.max(1));
        Effort { spare_rounds, most_pauses, ..Effort::new(&FOR_REWIRING, pins, rounds, true) }
    }

    pub fn for_seams(pins: usize) -> Effort {
        let is_steered = pins <= MOST_STEERED_PINS;
        let rounds = if is_steered { ROUNDS_FOR_SEAMS } else { UNSTEERED_ROUNDS };
        Effort::new(&FOR_SEAMS, pins, rounds, is_steered)
    }

    /// With a greater share of old wires beyond its aim in this `round`, a twin is stuck.
    pub(super) fn tolerated_excess(&self, round: usize) -> f64 {
        match round.checked_sub(self.rounds) {
            None => f64::INFINITY,
            Some(spare) if spare < self.spare_rounds / 2 => EXCESS_IN_FIRST_SPARE_ROUNDS,
            Some(_) => 0.0,
        }
    }

    /// The share of the wires that are to go which may be left after this `round`.
    pub(super) fn way_left(&self, round: usize) -> f64 {
        let time = (round + 1) as f64 / (DEPARTING_SHARE * self.rounds as f64);
        (1.0 - time).max(0.0).powf(DEPARTING_POWER)
    }
}
