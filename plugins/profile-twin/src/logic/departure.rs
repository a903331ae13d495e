//! Leads a twin away from the wires that it started with, at an even pace.
//!
//! Each old wire has a price, which rises while too many are left and falls otherwise. So the
//! exchanges that do the least harm come first, and no more are made than are needed.

const FIRST_PRICE: f32 = 2.0;
const LEAST_PRICE: f32 = 0.3;
const STRAINED_PRICE: f32 = 30.0;
const HIGHEST_PRICE: f32 = 200.0;

/// By how much the logarithm of the price rises in a round that is behind, and falls in one that is
/// not. It falls faster, so that most of the time goes into finding cheap exchanges.
const RISE: f32 = 0.25;
const FALL: f32 = 1.2;

/// The price rises once faster for each such share of the wires that it is behind, up to a limit.
const LAG_UNIT: f32 = 0.02;
const MOST_HASTE: f32 = 4.0;

/// Above this price, the pressure is this power of the price.
const EASY_PRICE: f32 = 4.0;
const PRESSURE_POWER: f32 = 0.7;

pub(super) struct Departure {
    price: f32,
    /// Multiplies all prices of the wiring, so that a dear old wire gives way at the cost of the logic
    /// and not of the structure.
    pub pressure: f32,
    wires: usize,
    /// The old wires that are left, and how many there may be by now.
    left: usize,
    allowed: f32,
    /// By how many `allowed` falls in this round.
    pace: f32,
}

impl Departure {
    pub fn new(wires: usize) -> Departure {
        let allowed = wires as f32;
        Departure { price: FIRST_PRICE, pressure: 1.0, wires, left: wires, allowed, pace: 0.0 }
    }

    /// Starts a round, in which the share of old wires is to fall from `present` to `wanted`.
    pub fn start_round(&mut self, present: f64, wanted: f64) {
        self.left = (present * self.wires as f64).round() as usize;
        let last = (wanted * self.wires as f64) as f32;
        self.allowed = self.allowed.min(self.left as f32).max(last);
        self.pace = self.allowed - last;
    }

    /// That of an old wire, before the pressure. It is 0 if all may stay.
    pub fn price(&self) -> f32 {
        let may_all_stay = self.allowed - self.pace >= self.wires as f32;
        if may_all_stay { 0.0 } else { self.price / self.pressure }
    }

    pub fn is_behind(&self) -> bool {
        self.left as f32 > self.allowed
    }

    pub fn is_strained(&self) -> bool {
        self.price > STRAINED_PRICE
    }

    /// Notes that this `share` of the round has passed.
    pub fn advance(&mut self, share: f32) {
        self.allowed -= share * self.pace;
        let lag = (self.left as f32 - self.allowed) / self.wires as f32;
        let rate =
            if self.is_behind() { RISE * (1.0 + lag / LAG_UNIT).min(MOST_HASTE) } else { -FALL };
        self.price = (self.price * (1.0 + rate * share)).clamp(LEAST_PRICE, HIGHEST_PRICE);
        self.pressure = (self.price / EASY_PRICE).max(1.0).powf(PRESSURE_POWER);
    }

    /// Notes an exchange after which `new` of its pins have old wires, where `old` had.
    pub fn record(&mut self, old: usize, new: usize) {
        self.left = self.left + new - old;
    }
}
