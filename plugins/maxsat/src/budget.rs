//! The time and the work that a search may take.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cosym_core::progress::Progress;

/// Counts the work on one case: the literals that are propagated and the components that are simulated.
pub struct Meter {
    work: Cell<u64>,
    /// How long a search takes is unknown, so this only says that it goes on.
    progress: Progress,
}

/// When a search must stop.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    meter: &'a Meter,
    deadline: Instant,
    /// A limit on work, which unlike one on time gives the same result on every machine.
    most_work: u64,
}

impl Meter {
    pub fn new() -> Meter {
        Meter { work: Cell::new(0), progress: Progress::start("searching", 1) }
    }

    pub fn budget(&self, time: Duration, most_work: u64) -> Budget<'_> {
        Budget { meter: self, deadline: Instant::now() + time, most_work }
    }
}

impl Budget<'_> {
    /// The work that has been done on the case.
    pub fn work(self) -> u64 {
        self.meter.work.get()
    }

    #[inline]
    pub fn spend(self, work: u64) {
        self.meter.work.set(self.work() + work);
    }

    pub fn is_late(self) -> bool {
        self.meter.progress.advance(0);
        Instant::now() >= self.deadline
    }

    pub fn is_spent(self) -> bool {
        self.work() > self.most_work || self.is_late()
    }

    /// This share of what is left.
    pub fn share(self, share: f64) -> Self {
        let (now, work) = (Instant::now(), self.work());
        let deadline = now + self.deadline.saturating_duration_since(now).mul_f64(share);
        let more_work = (self.most_work.saturating_sub(work) as f64 * share) as u64;
        Budget { deadline, most_work: work.saturating_add(more_work), ..self }
    }
}
