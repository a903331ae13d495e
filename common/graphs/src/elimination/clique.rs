//! Joins some nodes, the *members*, to one another. Fills are never counted anew: they are updated
//! from bit sets that span only the members.

use itertools::Itertools;

use super::fill::{FillGraph, Node};

/// A member with this many neighbours, and this many more for each member, is a *hub*. Its edges
/// are looked up as they are needed, as reading all of them each time would be slow.
const HUB_DEGREE: usize = 256;
const HUB_DEGREE_PER_MEMBER: usize = 32;

/// The place of every eliminated node.
pub(super) const GONE: u32 = 0;
/// The place of a node outside the neighbourhood.
pub(super) const NOWHERE: u32 = u32::MAX;

/// The members and their neighbours. Sets of members are rows of bits.
#[derive(Default)]
pub(super) struct Neighbourhood {
    /// By place: nothing at [`GONE`], then the members, then the *outsiders*.
    nodes: Vec<u32>,
    /// For each place, the members that it is joined to. It is all zero between uses.
    joined: Vec<u64>,
    /// For each member, the others that it is not joined to; then those that lack any.
    missing: Vec<u64>,
}

/// Joins the members, with which `changed` starts, and adds the outsiders whose fills fall.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt+bmi1+bmi2"))]
pub(super) fn complete(
    graph: &mut FillGraph,
    neighbourhood: &mut Neighbourhood,
    changed: &mut Vec<u32>,
) {
    let weights = changed.iter().map(|&member| graph.nodes[member as usize].weight);
    let unit = { weights }.all_equal_value().ok().map(u64::from);
    // The usual cases get code of their own.
    match (changed.len().div_ceil(64), unit) {
        (1, Some(unit)) => neighbourhood.complete(graph, changed, 1, Some(unit)),
        (2, Some(unit)) => neighbourhood.complete(graph, changed, 2, Some(unit)),
        (words, unit) => neighbourhood.complete(graph, changed, words, unit),
    }
}

/// Calls `visit` with the number of each bit that is set.
#[inline(always)]
fn each_one(words: impl Iterator<Item = u64>, mut visit: impl FnMut(usize)) {
    for (word, mut bits) in words.enumerate() {
        while bits != 0 {
            visit(64 * word + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

#[inline(always)]
fn both<'a>(a: &'a [u64], b: &'a [u64]) -> impl Iterator<Item = u64> {
    a.iter().zip(b).map(|(a, b)| a & b)
}

/// Sums the weights of sets of members.
struct MemberWeights<'a> {
    members: &'a [u32],
    /// The weight of each, if all have the same.
    unit: Option<u64>,
}

impl MemberWeights<'_> {
    #[inline(always)]
    fn sum(&self, nodes: &[Node], set: impl Iterator<Item = u64>) -> u64 {
        if let Some(unit) = self.unit {
            return unit * u64::from(set.map(u64::count_ones).sum::<u32>());
        }
        let mut sum = 0;
        each_one(set, |member| sum += u64::from(nodes[self.members[member] as usize].weight));
        sum
    }
}

/// The members that need not be read: those with over `most` neighbours, if they are all joined.
#[cold]
fn hubs(graph: &mut FillGraph, members: &[u32], most: usize) -> Vec<u32> {
    let is_hub = |&member: &u32| graph.nodes[member as usize].listed as usize > most;
    let hubs = members.iter().copied().filter(is_hub).collect_vec();
    hubs.iter().for_each(|&hub| graph.tabulate(hub));
    let are_joined = hubs.iter().tuple_combinations().all(|(&a, &b)| graph.are_joined(a, b));
    if are_joined { hubs } else { Vec::new() }
}

impl Neighbourhood {
    #[inline(always)]
    fn complete(
        &mut self,
        graph: &mut FillGraph,
        changed: &mut Vec<u32>,
        words: usize,
        unit: Option<u64>,
    ) {
        let count = self.survey(graph, changed, words);
        self.find_missing(changed.len(), words);
        let (nodes, joined) = (&self.nodes[..count], &mut self.joined[..count * words]);
        let members = &nodes[1..=changed.len()];
        let (missing, lacking) = self.missing.split_at(members.len() * words);
        let (weights, lacking) = (MemberWeights { members, unit }, &lacking[..words]);

        // A new neighbour makes a pair with each outsider. Those that are joined are taken off below.
        let rows = || missing.chunks_exact(words);
        for ((&member, new), old) in members.iter().zip(rows()).zip(joined[words..].chunks(words)) {
            let new = weights.sum(&graph.nodes, new.iter().copied());
            let old = weights.sum(&graph.nodes, old.iter().copied());
            let member = &mut graph.nodes[member as usize];
            member.fill += new * (member.weight_around - old);
        }
        for (place, (&node, row)) in
            nodes.iter().zip(joined.chunks_exact(words)).enumerate().skip(1)
        {
            graph.places[node as usize] = NOWHERE;
            if both(row, lacking).map(u64::count_ones).sum::<u32>() < 2 {
                continue;
            }
            let is_outsider = place > members.len();
            let own = if is_outsider { u64::from(graph.nodes[node as usize].weight) } else { 0 };
            let mut twice_closed = 0;
            each_one(
                both(row, lacking),
                #[inline(always)]
                |member| {
                    let shared =
                        weights.sum(&graph.nodes, both(row, &missing[member * words..][..words]));
                    let member = &mut graph.nodes[members[member] as usize];
                    twice_closed += shared * u64::from(member.weight);
                    member.fill -= shared * own;
                },
            );
            graph.nodes[node as usize].fill -= twice_closed / 2;
            if is_outsider && twice_closed > 0 {
                changed.push(node);
            }
        }
        joined.fill(0);
        for (&member, row) in members.iter().zip(rows()) {
            each_one(
                row.iter().copied(),
                #[inline(always)]
                |other| graph.push(member, members[other]),
            );
        }
    }

    /// Fills in `nodes` and `joined`, and gives the number of places.
    #[inline(always)]
    fn survey(&mut self, graph: &mut FillGraph, members: &[u32], words: usize) -> usize {
        let lengths = members.iter().map(|&member| graph.nodes[member as usize].listed as usize);
        let (total, longest) = lengths.fold((0, 0), |(sum, max), one| (sum + one, one.max(max)));
        let most = HUB_DEGREE + HUB_DEGREE_PER_MEMBER * members.len();
        let hubs = if longest > most { hubs(graph, members, most) } else { Vec::new() };
        let room = 2 + (members.len() + total).min(graph.nodes.len());
        if self.nodes.len() < room || self.joined.len() < room * words {
            self.nodes.resize(2 * room + 32, 0);
            self.joined.resize(self.nodes.len() * words, 0);
        }
        let (nodes, joined, places) = (&mut *self.nodes, &mut *self.joined, &mut *graph.places);
        let mut count = 1;
        for &member in members {
            (nodes[count], places[member as usize]) = (member, count as u32);
            count += 1;
        }
        for (index, &member) in members.iter().enumerate().filter(|(_, m)| !hubs.contains(m)) {
            let Node { start, listed, .. } = &mut graph.nodes[member as usize];
            let (list, mut kept) = (&mut graph.pool[*start..][..*listed as usize], 0);
            // It has no branches, as they could not be predicted.
            for at in 0..list.len() {
                let other = list[at];
                let known = places[other as usize];
                let place = known.min(count as u32);
                (places[other as usize], nodes[count], list[kept]) = (place, other, other);
                count += usize::from(known == NOWHERE);
                kept += usize::from(known != GONE);
                joined[place as usize * words + index / 64] |= 1 << (index % 64);
            }
            *listed = kept as u32;
        }
        for hub in hubs {
            let index = graph.places[hub as usize] as usize - 1;
            for place in (1..count).filter(|&place| graph.are_joined(hub, nodes[place])) {
                joined[place * words + index / 64] |= 1 << (index % 64);
            }
        }
        count
    }

    #[inline(always)]
    fn find_missing(&mut self, members: usize, words: usize) {
        self.missing.clear();
        self.missing.extend(self.joined[words..][..members * words].iter().map(|bits| !bits));
        self.missing.resize((members + 1) * words, 0);
        let (rows, lacking) = self.missing.split_at_mut(members * words);
        for (index, row) in rows.chunks_exact_mut(words).enumerate() {
            row[index / 64] ^= 1 << (index % 64);
            row[words - 1] &= u64::MAX >> (words * 64 - members);
            lacking.iter_mut().zip(row).for_each(|(any, bits)| *any |= *bits);
        }
    }
}
