//! Many variants of a [`Replay`] side by side, one in each vector of a [`Waveform`]. Only the wires
//! that differ from the replay are simulated.

use cosym_core::library::{Behaviour, Signal};
use itertools::Itertools;

use super::{Replay, raised};
use crate::Waveform;

/// A waveform takes about as long as so many single values.
const WORK_PER_WAVEFORM: u64 = 2;

/// What a component does in one lane, in place of what it does in the replay.
#[derive(Clone, Copy)]
pub struct Override<'a> {
    /// The component.
    pub node: u32,
    /// The lane, which is below [`Waveform::VECTORS`].
    pub lane: usize,
    /// Its output for each value that it would output if it worked.
    pub output: &'a [Signal],
}

impl Replay<'_> {
    /// Tells `visit` of each moment in turn, with the number of wrong values in each lane, for as long
    /// as it returns true. Choices stay as they are.
    pub fn run_lanes(
        &mut self,
        mut overrides: Vec<Override>,
        mut visit: impl FnMut(usize, &[u32]) -> bool,
    ) {
        self.settle(self.moments());
        let system = self.observed.system;
        let (width, values) = (system.nodes.len(), system.library.signal.len());
        overrides.sort_by_key(|it| self.places[it.node as usize]);
        let uniform =
            (0..values).map(|value| Waveform::from_fn(values, |_| value as Signal)).collect_vec();
        // The waveforms that differ, at this moment and the one before, and which is each node's.
        let (mut now, mut before) = (Differences::new(width), Differences::new(width));
        let mut wrong = vec![0; Waveform::VECTORS];
        for moment in 0..self.moments() {
            std::mem::swap(&mut now, &mut before);
            now.clear();
            let mut waiting = &overrides[..];
            for &node in system.order() {
                let own;
                (own, waiting) =
                    waiting.split_at(waiting.iter().take_while(|it| it.node == node).count());
                let waveform = match self.stored_input(moment, node) {
                    Some(input) => before.get(input).cloned(),
                    None if own.is_empty()
                        && !system.parents(node).iter().any(|&it| now.has(it)) =>
                    {
                        None
                    }
                    None => self.lanes_of(moment, node, own, (&now, &uniform)),
                };
                if let Some(waveform) =
                    waveform.filter(|it| *it != uniform[usize::from(self.value(moment, node))])
                {
                    now.insert(node, waveform);
                }
            }
            wrong.fill(0);
            let mut wrong_in_all = 0;
            for &(node, seen) in &self.observed.observations[moment].0 {
                match now.get(node) {
                    Some(waveform) => waveform.for_each_other(seen, |lane| wrong[lane] += 1),
                    None => wrong_in_all += u32::from(self.value(moment, node) != seen),
                }
            }
            wrong.iter_mut().for_each(|count| *count += wrong_in_all);
            if !visit(moment, &wrong) {
                return;
            }
        }
    }

    /// The output of a component in every lane.
    #[inline]
    fn lanes_of(
        &mut self,
        moment: usize,
        node: u32,
        overrides: &[Override],
        (now, uniform): (&Differences, &[Waveform]),
    ) -> Option<Waveform> {
        let (system, values) = (self.observed.system, uniform.len());
        let (slots, rng) = (&self.slots[moment * system.nodes.len()..], &mut self.rng);
        self.work += WORK_PER_WAVEFORM;
        let inputs = system.fan_in[node].iter().map(|&input| {
            now.get(input).unwrap_or(&uniform[usize::from(slots[input as usize].value)])
        });
        let healthy = Waveform::response(&system.component(node)?.behaviour, values, inputs, rng);
        let slot = slots[node as usize];
        let distortion =
            self.faults[node as usize].map(|failure| match (failure.fault, slot.seen) {
                (Some(fault), _) => system.library.faults[usize::from(fault)].output.clone(),
                (None, Some(seen)) => vec![seen; values],
                (None, None) => raised(values, slot.choice),
            });
        let mut output = distortion.map_or_else(
            || healthy.clone(),
            |it| Waveform::response(&Behaviour::Function(it), values, [&healthy].into_iter(), rng),
        );
        for &Override { lane, output: table, .. } in overrides {
            output.set(lane, table[usize::from(healthy.value(lane))]);
        }
        Some(output)
    }
}

/// The waveforms of some nodes.
struct Differences {
    /// For each node, its place in `waveforms`.
    places: Vec<u32>,
    waveforms: Vec<(u32, Waveform)>,
}

impl Differences {
    const NONE: u32 = u32::MAX;

    fn new(nodes: usize) -> Differences {
        Differences { places: vec![Differences::NONE; nodes], waveforms: Vec::new() }
    }

    #[inline]
    fn has(&self, node: u32) -> bool {
        self.places[node as usize] != Differences::NONE
    }

    #[inline]
    fn get(&self, node: u32) -> Option<&Waveform> {
        self.waveforms.get(self.places[node as usize] as usize).map(|(_, waveform)| waveform)
    }

    #[inline]
    fn insert(&mut self, node: u32, waveform: Waveform) {
        self.places[node as usize] = self.waveforms.len() as u32;
        self.waveforms.push((node, waveform));
    }

    fn clear(&mut self) {
        self.waveforms
            .drain(..)
            .for_each(|(node, _)| self.places[node as usize] = Differences::NONE);
    }
}
