//! The longest paths through a wiring's logic, as synthesis would count them: buffers and inverters
//! take no time, and other gates that of a balanced tree.

use crate::wiring::Wiring;

/// A path is critical if it has more than this share of the longest one's delay.
const CRITICAL_SHARE: f32 = 0.6;

/// In shares of the longest path's delay.
#[derive(Default)]
pub(crate) struct Timing {
    /// For each node, from the start of a tick until its output is ready.
    arrivals: Vec<f32>,
    /// From one of its pins until the last output that depends on it is.
    tails: Vec<f32>,
}

impl Timing {
    pub fn of(wiring: &Wiring<'_>) -> Timing {
        let delay = |node: u32| (wiring.own_pins(node).len().max(1) as f32).log2();
        let mut arrivals = vec![0.0_f32; wiring.levels.len()];
        let mut tails = arrivals.clone();
        for &node in &wiring.by_level {
            let inputs = wiring.own_pins(node).map(|pin| arrivals[wiring.sources[pin] as usize]);
            arrivals[node as usize] = inputs.fold(0.0, f32::max) + delay(node);
        }
        for &node in wiring.by_level.iter().rev().filter(|&&it| wiring.levels[it as usize] > 0) {
            let sinks = wiring.driven(node).iter().map(|&pin| wiring.owners[pin as usize]);
            tails[node as usize] =
                sinks.map(|sink| tails[sink as usize]).fold(0.0, f32::max) + delay(node);
        }
        let longest = arrivals.iter().copied().fold(1.0, f32::max);
        arrivals.iter_mut().chain(&mut tails).for_each(|time| *time /= longest);
        Timing { arrivals, tails }
    }

    /// For a wire from `source` to `node`: 0 unless it would be on a critical path, and 1 on one as
    /// long as the longest.
    #[inline]
    pub fn criticality(&self, source: u32, node: u32) -> f32 {
        let delay = self.arrivals[source as usize] + self.tails[node as usize];
        ((delay - CRITICAL_SHARE).max(0.0) / (1.0 - CRITICAL_SHARE)).powi(2)
    }
}
