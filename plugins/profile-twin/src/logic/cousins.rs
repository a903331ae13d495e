//! Finds the exchanges that make a gate repeat another.

use cosym_core::Rng;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::wiring::Wiring;

/// Signals are followed through so many buffers and inverters in a row.
const MOST_BUFFERS: usize = 3;

/// A pin that has the signal of `source`, or its complement, perhaps through other buffers.
fn equivalent_pin(wiring: &Wiring<'_>, mut source: u32, rng: &mut Rng) -> Option<usize> {
    let is_buffer = |node: u32| wiring.own_pins(node).len() == 1;
    for _ in 0..MOST_BUFFERS {
        if is_buffer(source) && (wiring.driven(source).len() == 1 || rng.random()) {
            source = wiring.inputs(source)[0];
        }
    }
    let mut pin = *wiring.driven(source).choose(rng)? as usize;
    for _ in 0..MOST_BUFFERS {
        if is_buffer(wiring.owners[pin]) {
            pin = *wiring.driven(wiring.owners[pin]).choose(rng)? as usize;
        }
    }
    Some(pin)
}

/// The pin with which `pin` must exchange its source for its gate to have two signals in common with
/// another gate, of which it has one already.
pub(super) fn cousin(wiring: &Wiring<'_>, pin: usize, rng: &mut Rng) -> Option<usize> {
    let beside = |pin: usize, rng: &mut Rng| {
        let pins = wiring.pins(wiring.owners[pin]);
        let step = (pins.len() > 1).then(|| rng.random_range(1..pins.len()))?;
        Some(pins.start + (pin - pins.start + step) % pins.len())
    };
    let shared = equivalent_pin(wiring, wiring.sources[beside(pin, rng)?], rng)?;
    let lacking = beside(shared, rng).filter(|_| wiring.owners[shared] != wiring.owners[pin])?;
    equivalent_pin(wiring, wiring.sources[lacking], rng).filter(|&other| other != lacking)
}
