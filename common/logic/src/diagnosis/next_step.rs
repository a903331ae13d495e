//! What to observe next: that whose outcome is least certain, over the likely diagnoses (de Kleer and
//! Williams, 1987).

use std::hash::BuildHasher;

use cosym_core::diagnosis::{Diagnosis, Observation};
use cosym_core::library::{Behaviour, Signal};
use cosym_core::system::Node;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;

use super::{Observed, Replay, raised};
use crate::{Waveform, observable};

/// Less information than this is rounding.
const LEAST_BITS: f64 = 1e-5;

/// Each round tries a waveform of inputs. The first has random ones, and each later one changes this
/// share of the best so far or, for want of any, of those that were observed.
const CHANGED_SHARES: [f64; 6] = [1.0, 0.25, 0.05, 0.25, 0.1, 0.02];

/// The most ticks that a test adds to a sequence.
const MOST_TICKS: usize = 16;

/// A wire to measure.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// The observation whose inputs are to be applied, from 0.
    pub moment: usize,
    /// The wire.
    pub node: u32,
    /// The probability of each value.
    pub outcomes: Vec<f64>,
    /// The information that it is expected to give.
    pub bits: f64,
}

/// Inputs to apply.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// One set of inputs or, after a sequence, one for each further tick.
    pub inputs: Vec<Observation>,
    /// The information that the outputs are expected to give.
    pub bits: f64,
}

/// The entropy of outcomes with these weights.
fn bits(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    weights.filter(|&weight| weight > 0.0).map(|it| it / total * (total / it).log2()).sum()
}

/// The wire, among the first so many `wires`, whose value tells most about which of the weighted
/// `diagnoses` is right. It is `None` if they all agree on every wire.
pub fn best_probe(
    observed: Observed,
    diagnoses: &[(Diagnosis, f64)],
    wires: usize,
) -> Option<Probe> {
    let (width, values) = (observed.system.nodes.len(), observed.system.library.signal.len());
    let (mut replay, mut weights) =
        (Replay::new(observed), vec![0.0_f32; observed.slots() * values]);
    for (diagnosis, weight) in diagnoses {
        if replay.explain_by(diagnosis) {
            for (weights, slot) in weights.chunks_exact_mut(values).zip(&replay.slots) {
                weights[usize::from(slot.value)] += *weight as f32;
            }
        }
        replay.undo(0);
    }
    let open = weights.chunks_exact(values).enumerate().filter(|(at, weights)| {
        at % width < wires && weights.iter().filter(|&&weight| weight > 0.0).count() > 1
    });
    let rated = open.map(|(at, weights)| (at, weights, bits(weights.iter().map(|&it| it.into()))));
    let (at, weights, bits) = rated.min_by(|a, b| b.2.total_cmp(&a.2))?;
    let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    let outcomes = weights.iter().map(|&weight| f64::from(weight) / total).collect();
    (bits > LEAST_BITS).then_some(Probe {
        moment: at / width,
        node: (at % width) as u32,
        outcomes,
        bits,
    })
}

/// The inputs, among a few thousand that are tried, whose outputs tell most about which of the
/// weighted `diagnoses` is right. A weak fault is taken to give a wrong value whenever it can.
pub fn best_test(observed: Observed, diagnoses: &[(Diagnosis, f64)], seed: Seed) -> Option<Test> {
    let (bench, mut rng) = (Bench::new(observed, diagnoses), seed.rng());
    let mut best: Option<Test> = None;
    for share in CHANGED_SHARES {
        let inputs = bench.draw_inputs(best.as_ref(), share, &mut rng);
        let (bits, ticks, lane) = bench.most_telling(&inputs, &mut rng)?;
        if bits > best.as_ref().map_or(0.0, |best| best.bits) + LEAST_BITS {
            let at_tick = |waveforms: &Vec<Waveform>| {
                Observation(
                    bench
                        .inputs
                        .iter()
                        .zip(waveforms)
                        .map(|(&node, it)| (node, it.value(lane)))
                        .collect(),
                )
            };
            best = Some(Test { inputs: inputs[..ticks].iter().map(at_tick).collect(), bits });
        }
    }
    best
}

/// Runs tests on a system under each of some diagnoses.
struct Bench<'a> {
    observed: Observed<'a>,
    inputs: Vec<u32>,
    outputs: Vec<u32>,
    /// The flip-flops that carry values from tick to tick.
    flip_flops: Vec<u32>,
    /// Each diagnosis and its weight, with what those hold when the test starts.
    diagnoses: Vec<(&'a Diagnosis, f64, Vec<Signal>)>,
}

impl<'a> Bench<'a> {
    fn new(observed: Observed<'a>, diagnoses: &'a [(Diagnosis, f64)]) -> Bench<'a> {
        let Observed { system, observations, is_sequence } = observed;
        let (mut inputs, mut outputs): (Vec<_>, Vec<_>) =
            observable(system).into_iter().partition(|&node| system.component(node).is_none());
        let flip_flops = system.nodes_of(Node::FlipFlop).filter(|_| is_sequence).collect_vec();
        if is_sequence {
            inputs.retain(|&node| system.nodes[node as usize] == Node::Input);
            outputs.clone_from(&system.outputs);
        }
        let mut replay = is_sequence.then(|| Replay::new(observed));
        let with_state = |(diagnosis, weight): &'a (Diagnosis, f64)| {
            let Some(replay) = &mut replay else { return Some((diagnosis, *weight, Vec::new())) };
            replay.undo(0);
            let is_explained = replay.explain_by(diagnosis);
            let stored = |&node: &u32| replay.value(observations.len() - 1, system.fan_in[node][0]);
            is_explained.then(|| (diagnosis, *weight, flip_flops.iter().map(stored).collect()))
        };
        let diagnoses = diagnoses.iter().filter_map(with_state).collect();
        Bench { observed, inputs, outputs, flip_flops, diagnoses }
    }

    /// For each tick, a waveform for each input.
    fn draw_inputs(&self, best: Option<&Test>, changed: f64, rng: &mut Rng) -> Vec<Vec<Waveform>> {
        let values = self.observed.system.library.signal.len();
        let models = best.map_or(self.observed.observations, |best| &best.inputs);
        let mut draw = |tick: usize, node: u32| {
            Waveform::from_fn(values, |lane| {
                let seen = &models[(tick + if best.is_some() { 0 } else { lane }) % models.len()].0;
                let kept = (!rng.random_bool(changed))
                    .then(|| seen.binary_search_by_key(&node, |it| it.0).ok());
                kept.flatten()
                    .map_or_else(|| rng.random_range(0..values) as Signal, |at| seen[at].1)
            })
        };
        let ticks = if self.observed.is_sequence { MOST_TICKS } else { 1 };
        (0..ticks).map(|tick| self.inputs.iter().map(|&node| draw(tick, node)).collect()).collect()
    }

    /// The most bits that any lane gives, the fewest ticks in which it does, and that lane.
    fn most_telling(&self, inputs: &[Vec<Waveform>], rng: &mut Rng) -> Option<(f64, usize, usize)> {
        let (first, _, state) = self.diagnoses.first()?;
        let reference = self.outputs_under(first, state, inputs, rng);
        // For each tick and lane, each diagnosis's weight and a hash of the outputs so far.
        let mut outcomes = vec![Vec::new(); inputs.len() * Waveform::VECTORS];
        for (diagnosis, weight, state) in &self.diagnoses {
            let outputs = self.outputs_under(diagnosis, state, inputs, rng);
            let mut hashes = vec![0_u64; Waveform::VECTORS];
            for (tick, outcomes) in outcomes.chunks_mut(Waveform::VECTORS).enumerate() {
                let pairs = outputs[tick].iter().zip(&reference[tick]).enumerate();
                for (output, (own, usual)) in pairs.filter(|(_, (own, usual))| own != usual) {
                    for lane in
                        (0..Waveform::VECTORS).filter(|&it| own.value(it) != usual.value(it))
                    {
                        let event = (hashes[lane], tick, output, own.value(lane));
                        hashes[lane] = foldhash::quality::FixedState::default().hash_one(event);
                    }
                }
                outcomes
                    .iter_mut()
                    .zip(&hashes)
                    .for_each(|(list, &hash)| list.push((hash, *weight)));
            }
        }
        let rate = |(at, mut list): (usize, Vec<(u64, f64)>)| {
            list.sort_by_key(|&(hash, _)| hash);
            let alike =
                list.chunk_by(|a, b| a.0 == b.0).map(|alike| alike.iter().map(|it| it.1).sum());
            (bits(alike), 1 + at / Waveform::VECTORS, at % Waveform::VECTORS)
        };
        let rated = outcomes.into_iter().enumerate().map(rate);
        rated.reduce(|best, next| if next.0 > best.0 + LEAST_BITS { next } else { best })
    }

    /// The outputs at each tick.
    fn outputs_under(
        &self,
        diagnosis: &Diagnosis,
        state: &[Signal],
        inputs: &[Vec<Waveform>],
        rng: &mut Rng,
    ) -> Vec<Vec<Waveform>> {
        let system = self.observed.system;
        let (library, values) = (&system.library, system.library.signal.len());
        let mut wires = vec![Waveform::from_fn(values, |_| 0); system.nodes.len()];
        let mut state =
            state.iter().map(|&value| Waveform::from_fn(values, |_| value)).collect_vec();
        let run_tick = |inputs: &Vec<Waveform>| {
            let given = self.inputs.iter().zip(inputs).chain(self.flip_flops.iter().zip(&state));
            given.for_each(|(&node, waveform)| wires[node as usize] = waveform.clone());
            for &node in system.order() {
                let Node::Component(kind) = system.nodes[node as usize] else { continue };
                let mut output =
                    Waveform::of_gate(library, kind, &system.fan_in[node], &wires, rng);
                if let Ok(at) = diagnosis.binary_search_by_key(&node, |failure| failure.node) {
                    let fault = diagnosis[at]
                        .fault
                        .map(|it| library.faults[usize::from(it)].output.clone());
                    let distortion =
                        Behaviour::Function(fault.unwrap_or_else(|| raised(values, 1)));
                    output = Waveform::response(&distortion, values, [&output].into_iter(), rng);
                }
                wires[node as usize] = output;
            }
            state = self
                .flip_flops
                .iter()
                .map(|&it| wires[system.fan_in[it][0] as usize].clone())
                .collect();
            self.outputs.iter().map(|&node| wires[node as usize].clone()).collect()
        };
        inputs.iter().map(run_tick).collect()
    }
}
