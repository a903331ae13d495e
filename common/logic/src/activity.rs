//! Measures of a system's logic: gates that never switch, and signals that split and meet again.

use cosym_core::system::Node;
use cosym_core::{CompressedRows, Seed, System};
use rand::seq::SliceRandom;

use crate::Waveform;

const VECTORS: usize = 4096;

/// After this many steps, reconvergence is estimated from the stems that have been followed.
const MOST_STEPS: usize = 30_000_000;

/// How many components keep one value over 4,096 random vectors, with flip-flops as free inputs.
pub fn dead_gates(system: &System) -> usize {
    let (values, mut rng) = (system.library.signal.len(), Seed(0).rng());
    // Nodes go by their steps in the order. A file may list them at random, and each pass would
    // then miss the cache at every gate.
    let (order, mut step_of) = (system.order(), vec![0; system.nodes.len()]);
    (0..).zip(order).for_each(|(step, &node)| step_of[node as usize] = step);
    let nodes: Vec<Node> = order.iter().map(|&node| system.nodes[node as usize]).collect();
    let steps_before = |&node: &u32| system.parents(node).iter().map(|&it| step_of[it as usize]);
    let fan_in: CompressedRows = order.iter().map(steps_before).collect();

    let mut waveforms = vec![Waveform::Bits(Default::default()); nodes.len()];
    let gates = (0..nodes.len()).filter(|&step| {
        matches!(nodes[step], Node::Component(_)) && !system.is_auxiliary(order[step])
    });
    let mut steady: Vec<_> = gates.map(|step| (step, None)).collect();
    for _ in 0..VECTORS / Waveform::VECTORS {
        for (step, (node, inputs)) in nodes.iter().zip(fan_in.iter()).enumerate() {
            waveforms[step] = match *node {
                Node::Component(kind) => {
                    Waveform::of_gate(&system.library, kind, inputs, &waveforms, &mut rng)
                }
                _ => Waveform::random(values, &mut rng),
            };
        }
        steady.retain_mut(|(step, value)| {
            let waveform = &waveforms[*step];
            waveform.is_constant() && *value.get_or_insert(waveform.value(0)) == waveform.value(0)
        });
        if steady.is_empty() {
            break;
        }
    }
    steady.len()
}

/// Of the stems, which are nodes that feed several gates, the share with two branches that meet
/// again without crossing a flip-flop. NaN if there is no stem.
pub fn reconvergence(system: &System) -> f64 {
    let count = system.nodes.len();
    let wires =
        (0..count as u32).flat_map(|node| system.parents(node).iter().map(move |&p| [p, node]));
    let mut fan_out = CompressedRows::group(count, wires);
    fan_out.sort_and_dedup();
    let mut stems: Vec<u32> = (0..count as u32).filter(|&node| fan_out[node].len() > 1).collect();
    stems.shuffle(&mut Seed(0).rng());

    // For each node, the latest stem that reached it and the branch by which it did.
    let mut reached = vec![[u32::MAX; 2]; count];
    let (mut queue, mut steps, mut followed, mut met) = (Vec::new(), 0, 0, 0);
    for stem in stems {
        queue.clear();
        queue.extend(&fan_out[stem]);
        queue.iter().for_each(|&branch: &u32| reached[branch as usize] = [stem, branch]);
        let mut head = 0;
        'search: while let Some(&node) = queue.get(head) {
            let mark = reached[node as usize];
            for &next in &fan_out[node] {
                steps += 1;
                if reached[next as usize][0] != stem {
                    reached[next as usize] = mark;
                    queue.push(next);
                } else if reached[next as usize] != mark {
                    met += 1;
                    break 'search;
                }
            }
            head += 1;
        }
        followed += 1;
        if steps > MOST_STEPS {
            break;
        }
    }
    f64::from(met) / f64::from(followed)
}
