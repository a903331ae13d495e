//! Hides the order of a circuit's nodes, pins and outputs, by which a reader could line it up with
//! its original or with another twin.

use anyhow::Result;
use cosym_cells::{Mapped, Origin};
use cosym_core::library::{Behaviour, Component};
use cosym_core::progress::Progress;
use cosym_core::system::Node;
use cosym_core::{Library, Seed, System};
use cosym_logic::complexity;
use rand::seq::SliceRandom;
use sha2::{Digest, Sha256};

use crate::measures::Measures;
use crate::placed::{PlacedSystem, renumbered};

/// Orders are drawn until the error in complexity is this small: up to so many, with so many nodes in all.
const GOOD_ERROR: f64 = 0.7;
const MOST_ORDERS: usize = 60;
const MOST_ORDERED_NODES: usize = 150_000;

/// A seed that only those who have `system` can work out. A job's own seed is written beside its
/// twins, so anyone could undo a shuffle that was drawn from that.
pub(crate) fn secret_seed(system: &System, seed: Seed) -> Result<Seed> {
    let digest = Sha256::digest(serde_json::to_vec(&(seed, &system.nodes, &system.fan_in))?);
    Ok(Seed(u64::from_le_bytes(std::array::from_fn(|byte| digest[byte]))))
}

/// The same circuit in a random order, with the inputs first.
pub(crate) fn shuffled(system: &System, places: &[u32], secret: Seed) -> Result<PlacedSystem> {
    let mut rng = secret.named("order").rng();
    let mut order: Vec<u32> = (0..system.nodes.len() as u32).collect();
    order.shuffle(&mut rng);
    order.sort_by_key(|&node| system.nodes[node as usize] != Node::Input);
    let (symmetric, mapped) = (symmetric_components(&system.library), Mapped::of(system)?);
    let mut outputs = system.outputs.clone();
    outputs.shuffle(&mut rng);
    let inputs_of = |node: u32| {
        let mut inputs = system.fan_in[node].to_vec();
        // The pins of a cell differ in more than their logic.
        let is_cell = mapped.owner(node).is_some()
            || mapped.gate_cell(node).is_some_and(|it| it.origin != Origin::Yosys);
        if !is_cell
            && matches!(system.nodes[node as usize], Node::Component(k) if symmetric[usize::from(k)])
        {
            inputs.shuffle(&mut rng);
        }
        inputs
    };
    Ok(PlacedSystem {
        system: renumbered(system, &order, inputs_of, &outputs)?,
        places: order.iter().map(|&node| places[node as usize]).collect(),
    })
}

/// The twin in a random order that gives it about the `wanted` complexity, if a few draws find one.
/// The order decides the ties of min-fill, which changes the complexity by more than its tolerance.
pub(crate) fn ordered_for(twin: PlacedSystem, wanted: &Measures, secret: Seed) -> Result<System> {
    let error = |system: &System| wanted.complexity_error(complexity(system)).abs();
    let draws = MOST_ORDERS.min(MOST_ORDERED_NODES / twin.places.len());
    let progress = Progress::start("ordering the nodes", draws);
    let mut best = (error(&twin.system), twin.system.clone());
    for draw in 0..draws as u64 {
        if best.0 <= GOOD_ERROR {
            break;
        }
        let system = shuffled(&twin.system, &twin.places, secret.named("ties").child(draw))?.system;
        best = std::cmp::min_by(best, (error(&system), system), |a, b| a.0.total_cmp(&b.0));
        progress.advance(1);
    }
    Ok(best.1)
}

/// For each component, whether the order of its inputs makes no difference.
pub(crate) fn symmetric_components(library: &Library) -> Vec<bool> {
    library.components.iter().map(|it| is_symmetric(it, library.signal.len())).collect()
}

fn is_symmetric(component: &Component, values: usize) -> bool {
    let behaviour = &component.behaviour;
    // Three inputs show whether a fold commutes and associates.
    let count = if let Behaviour::Fold { .. } = behaviour { 3 } else { component.min_inputs };
    (0..values.pow(count as u32)).all(|row| {
        let digit = |place: usize| (row / values.pow(place as u32) % values) as u8;
        let mut inputs: Vec<u8> = (0..count).map(digit).collect();
        let as_given = behaviour.respond(values, inputs.iter().copied());
        inputs.sort_unstable();
        as_given == behaviour.respond(values, inputs)
    })
}
