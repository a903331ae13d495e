//! Loops of flip-flops from which no wire leads to an output.
//!
//! The score takes a flip-flop to be observed, as a scan test does. So it does not see a move that
//! cuts such a loop off, although synthesis would then remove it with all that only feeds it.

use cosym_core::Topology;
use petgraph::Directed;
use petgraph::algo::kosaraju_scc;

use crate::wiring::Wiring;

/// For each node: whether a path, through any flip-flops, leads from it to an output or to a node that
/// feeds nothing.
pub(super) fn reaches_an_end(wiring: &Wiring<'_>) -> Vec<bool> {
    let mut reaches = vec![false; wiring.kinds.len()];
    let idle = (0..reaches.len() as u32).filter(|&node| wiring.driven(node).is_empty());
    let mut open: Vec<u32> = wiring.start.outputs.iter().copied().chain(idle).collect();
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut reaches[node as usize], true) {
            open.extend(wiring.inputs(node));
        }
    }
    reaches
}

/// The pins within each *island*: a strongly connected set of nodes that no wire leaves.
///
/// If one of them exchanges its source with a pin that `reaches` an end, so does the whole island.
pub(super) fn islands(wiring: &Wiring<'_>, reaches: &[bool]) -> Vec<Vec<usize>> {
    let cut_off: Vec<u32> = (0..reaches.len() as u32).filter(|&it| !reaches[it as usize]).collect();
    let place = |node: u32| cut_off.partition_point(|&other| other < node);
    let driven = |place: usize| wiring.driven(cut_off[place]).iter().map(|&pin| pin as usize);
    let wires = (0..cut_off.len())
        .flat_map(|from| driven(from).map(move |pin| (from, pin)))
        .map(|(from, pin)| [from as u32, place(wiring.owners[pin]) as u32]);
    let graph = Topology::new(cut_off.len(), wires.collect()).to_petgraph::<Directed>();
    let (components, mut numbers) = (kosaraju_scc(&graph), vec![0; cut_off.len()]);
    for (number, members) in components.iter().enumerate() {
        members.iter().for_each(|member| numbers[member.index()] = number);
    }
    let island = |(number, members): (usize, &Vec<petgraph::graph::NodeIndex>)| {
        let pins: Vec<usize> = members.iter().flat_map(|member| driven(member.index())).collect();
        pins.iter().all(|&pin| numbers[place(wiring.owners[pin])] == number).then_some(pins)
    };
    components.iter().enumerate().filter_map(island).collect()
}
