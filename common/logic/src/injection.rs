//! Runs a system with faults, and makes observations whose cause is known.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use cosym_cells::Design;
use cosym_core::diagnosis::{Diagnosis, Failure, Observation, fault_count};
use cosym_core::library::{Response, Signal};
use cosym_core::system::{FaultModel, Node};
use cosym_core::{Rng, Seed, System};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// How often faults and inputs are drawn before giving up on a fault that shows.
const MOST_DRAWS: u64 = 2000;

/// After this many draws in vain, one fault is drawn from ever nearer the outputs.
const EVEN_DRAWS: u64 = 64;

/// Observations of a system, with the faults that caused them.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The faults.
    pub injected: Diagnosis,
    /// The inputs and outputs. In the first, some output is not what a working system gives.
    pub observations: Vec<Observation>,
}

/// The wires that can be seen or set from outside: inputs, outputs, and the pins of flip-flops.
pub fn observable(system: &System) -> Vec<u32> {
    let design = Design::of(system).unwrap_or_default();
    let inner: HashSet<u32> = design.inner_nodes().collect();
    let inputs = system.nodes_of(Node::Input).filter(|node| !inner.contains(node));
    let pins = |flip_flop: u32| match system.fan_in[flip_flop] {
        [next] if system.is_auxiliary(next) => &system.fan_in[next],
        _ => &system.fan_in[flip_flop],
    };
    let is_tied = |node: u32| system.is_auxiliary(node) && system.fan_in[node].is_empty();
    let flip_flops = system.nodes_of(Node::FlipFlop);
    let stored = flip_flops.clone().flat_map(pins).copied().filter(|&node| !is_tied(node));
    let ends = flip_flops.chain(stored).chain(system.outputs.iter().copied());
    inputs.chain(ends).sorted_unstable().dedup().collect()
}

/// The value of every wire, when the inputs and flip-flops have the values in `given`.
///
/// Those that `given` leaves out are drawn, as are the outputs of random components. A weak fault
/// outputs one of the wrong values. One seed makes the same draws whatever the faults.
pub fn simulate(
    system: &System,
    given: &Observation,
    faults: &[Failure],
    seed: Seed,
) -> Vec<Signal> {
    let values = system.library.signal.len();
    let (mut rng, mut fault_rng) = (seed.rng(), seed.child(0).rng());
    let mut wires: Vec<Signal> =
        system.nodes.iter().map(|_| rng.random_range(0..values) as Signal).collect();
    given.0.iter().for_each(|&(node, value)| wires[node as usize] = value);
    let modes = modes(system, faults);
    for &node in system.order() {
        let healthy = match respond(system, node, &wires) {
            None => continue,
            Some(Response::Certain(output)) => usize::from(output),
            Some(Response::Random(row)) => draw(row, &mut rng),
        };
        wires[node as usize] = match modes[node as usize] {
            None => healthy as Signal,
            Some(Some(fault)) => system.library.faults[usize::from(fault)].output[healthy],
            Some(None) => ((healthy + fault_rng.random_range(1..values)) % values) as Signal,
        };
    }
    wires
}

/// For each faulty node, its [`Failure::fault`].
fn modes(system: &System, faults: &[Failure]) -> Vec<Option<Option<u16>>> {
    let mut modes = vec![None; system.nodes.len()];
    faults.iter().for_each(|failure| modes[failure.node as usize] = Some(failure.fault));
    modes
}

fn respond<'a>(system: &'a System, node: u32, wires: &[Signal]) -> Option<Response<'a>> {
    let inputs = system.fan_in[node].iter().map(|&input| wires[input as usize]);
    Some(system.component(node)?.behaviour.respond(system.library.signal.len(), inputs))
}

fn draw(row: &[f64], rng: &mut Rng) -> usize {
    let mut left: f64 = rng.random();
    let reached = row.iter().position(|p| {
        left -= p;
        left < 0.0
    });
    reached.or_else(|| row.iter().rposition(|&p| p > 0.0)).unwrap_or(0)
}

/// Whether the system with just these faults can show `observation`.
///
/// It simulates, and backtracks over what is open: unseen inputs, weak faults, random outputs. The
/// time can grow exponentially with their number.
pub fn explains(system: &System, faults: &[Failure], observation: &Observation) -> bool {
    let (values, order) = (system.library.signal.len(), system.order());
    let modes = modes(system, faults);
    let mut seen = vec![None; order.len()];
    observation.0.iter().for_each(|&(node, value)| seen[node as usize] = Some(value));
    let can_output = |node: u32, value: Signal, wires: &[Signal]| {
        let becomes_it = |healthy: usize| match modes[node as usize] {
            None => healthy == usize::from(value),
            Some(Some(fault)) => system.library.faults[usize::from(fault)].output[healthy] == value,
            Some(None) => true,
        };
        match respond(system, node, wires) {
            None => true,
            Some(Response::Certain(healthy)) => becomes_it(healthy.into()),
            Some(Response::Random(row)) => row.iter().positions(|&p| p > 0.0).any(becomes_it),
        }
    };
    let mut wires = vec![0; order.len()];
    let (mut depth, mut first) = (0, 0);
    while let Some(&node) = order.get(depth) {
        let fits = |&value: &Signal| {
            seen[node as usize].is_none_or(|seen| seen == value) && can_output(node, value, &wires)
        };
        match (first..values).map(|value| value as Signal).find(fits) {
            Some(value) => (wires[node as usize], depth, first) = (value, depth + 1, 0),
            None if depth == 0 => return false,
            None => (depth, first) = (depth - 1, usize::from(wires[order[depth - 1] as usize]) + 1),
        }
    }
    true
}

/// Draws `count` faults and random inputs, again and again until the faults show at an output, and
/// then `observations - 1` more inputs. Where the system hides nearly all faults, one is drawn from
/// near the outputs.
pub fn inject(system: &System, count: usize, observations: usize, seed: Seed) -> Result<Scenario> {
    let visible = observable(system);
    let observe = |faults: &[Failure], seed| {
        let wires = simulate(system, &Observation::default(), faults, seed);
        Observation(visible.iter().map(|&node| (node, wires[node as usize])).collect())
    };
    let shows = |faults: &[Failure], draw: Seed| {
        observe(faults, draw.child(0)) != observe(&[], draw.child(0))
    };
    let (injected, draw) = draw_faults(system, count, &visible, seed, shows)?;
    let inputs = (0..observations as u64).map(|index| draw.child(index));
    let observations = inputs.map(|seed| observe(&injected, seed)).collect();
    Ok(Scenario { injected, observations })
}

/// Draws `count` faults and a seed for the inputs, until `shows` says that the `visible` wires show them.
pub(crate) fn draw_faults(
    system: &System,
    count: usize,
    visible: &[u32],
    seed: Seed,
    shows: impl Fn(&[Failure], Seed) -> bool,
) -> Result<(Diagnosis, Seed)> {
    let mut fallible: Vec<u32> =
        system.components().filter(|&n| fault_count(system, n) > 0).collect();
    let (name, most) = (&system.name, fallible.len());
    ensure!(
        count <= most,
        "cannot inject {count} fault(s): {most} components of `{name}` can fail"
    );
    let mut rng = seed.rng();
    let nearest = nearest_first(system, visible);
    for (number, draw) in (0..MOST_DRAWS).map(|number| (number, seed.child(number))) {
        let (chosen, _) = fallible.partial_shuffle(&mut rng, count);
        let mut chosen = chosen.to_vec();
        if number >= EVEN_DRAWS && !nearest.is_empty() {
            let halvings = (number - EVEN_DRAWS) / 4 % (u64::from(nearest.len().ilog2()) + 1);
            let near = nearest[rng.random_range(0..nearest.len() >> halvings)];
            if !chosen.contains(&near) {
                chosen[0] = near;
            }
        }
        let fail = |&node: &u32| {
            let fault = system.faults_of(node).choose(&mut rng).copied();
            Failure { node, fault: fault.filter(|_| system.faults != FaultModel::Weak) }
        };
        let injected: Diagnosis = chosen.iter().map(fail).sorted().collect();
        if count == 0 || shows(&injected, draw) {
            return Ok((injected, draw));
        }
    }
    bail!("no fault of `{name}` showed at an output in {MOST_DRAWS} draws")
}

/// The components that can fail and feed one of the `visible` wires, the nearest to one first.
fn nearest_first(system: &System, visible: &[u32]) -> Vec<u32> {
    let mut distances = vec![u32::MAX; system.nodes.len()];
    visible.iter().for_each(|&node| distances[node as usize] = 0);
    for &node in system.order().iter().rev() {
        let further = distances[node as usize].saturating_add(1);
        for &input in system.parents(node) {
            distances[input as usize] = distances[input as usize].min(further);
        }
    }
    let can_show =
        |&node: &u32| fault_count(system, node) > 0 && distances[node as usize] < u32::MAX;
    system.components().filter(can_show).sorted_by_key(|&node| distances[node as usize]).collect()
}
