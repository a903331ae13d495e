//! Hides the order of a circuit's nodes, pins and outputs, by which a reader could line it up with
//! its original or with another twin.

use anyhow::Result;
use cosym_core::library::{Behaviour, Component};
use cosym_core::system::Node;
use cosym_core::{Seed, System};
use rand::seq::SliceRandom;
use sha2::{Digest, Sha256};

use crate::placed::{PlacedSystem, renumbered};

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
    let (values, components) = (system.library.signal.len(), &system.library.components);
    let symmetric: Vec<bool> = components.iter().map(|it| is_symmetric(it, values)).collect();
    let mut outputs = system.outputs.clone();
    outputs.shuffle(&mut rng);
    let inputs_of = |node: u32| {
        let mut inputs = system.fan_in[node].to_vec();
        if matches!(system.nodes[node as usize], Node::Component(k) if symmetric[usize::from(k)]) {
            inputs.shuffle(&mut rng);
        }
        inputs
    };
    Ok(PlacedSystem {
        system: renumbered(system, &order, inputs_of, &outputs)?,
        places: order.iter().map(|&node| places[node as usize]).collect(),
    })
}

/// Whether the order of a component's inputs makes no difference.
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
