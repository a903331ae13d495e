//! Sweeps of random exchanges, each accepted by the rule of Metropolis.

use std::ops::Range;

use cosym_core::{CompressedRows, Rng};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use crate::wiring::{WIDE, Wiring};

/// A new source is sought in one of so many equally likely ways. The first few try to close a
/// triangle, two try another level, and the others keep to that of the old source.
const WAYS: usize = 8;
const TRIANGLE_WAYS: usize = 2;
const NEAR_LEVEL: usize = 6;
const ANY_LEVEL: usize = 7;

/// How far a near level is at most.
const LEVEL_REACH: usize = 2;

/// Finds nodes near a place. It is a little out of date after a move, which does no harm.
pub(crate) struct PlaceIndex {
    /// The nodes in the order of their places.
    order: Vec<u32>,
    ranks: Vec<u32>,
    /// For each level, the pins that its nodes drive, as their drivers, in the same order.
    drivers: CompressedRows,
    /// The places of `drivers`.
    places: CompressedRows,
}

/// A random number below `bound`. Its bias is far too small to matter here.
fn below(bound: usize, rng: &mut Rng) -> usize {
    ((u64::from(rng.random::<u32>()) * bound as u64) >> u32::BITS) as usize
}

/// An index below `len`, most often near `centre`: each doubling of the distance halves the odds.
pub(crate) fn near(centre: usize, len: usize, rng: &mut Rng) -> usize {
    let bits: u64 = rng.random();
    let reach = 4_u64 << (bits as u32).trailing_zeros().min(24);
    let index = (centre as u64 + (bits >> u32::BITS) % (2 * reach)).checked_sub(reach);
    index
        .map(|index| index as usize)
        .filter(|&index| index < len)
        .unwrap_or_else(|| below(len, rng))
}

impl PlaceIndex {
    pub fn new(wiring: &Wiring<'_>) -> PlaceIndex {
        let mut order: Vec<u32> = (0..wiring.places.len() as u32).collect();
        order.sort_unstable_by_key(|&node| wiring.places[node as usize]);
        let mut ranks = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);
        let levels = wiring.levels.iter().map(|&level| level as usize + 1).max().unwrap_or(0);
        let stubs = order.iter().flat_map(|&node| {
            wiring.driven(node).iter().map(move |_| [wiring.levels[node as usize], node])
        });
        let drivers = CompressedRows::group(levels, stubs);
        let places =
            drivers.iter().map(|nodes| nodes.iter().map(|&n| wiring.places[n as usize])).collect();
        PlaceIndex { order, ranks, drivers, places }
    }

    /// The nodes in the order of their places.
    pub fn nodes(&self) -> &[u32] {
        &self.order
    }

    /// A pin with which `pin` might well exchange its source.
    #[inline]
    pub fn partner(&self, wiring: &Wiring<'_>, pin: usize, rng: &mut Rng) -> Option<usize> {
        let node = wiring.owners[pin];
        let level_of = |node: u32| wiring.levels[node as usize];
        let way = below(WAYS, rng);
        let source = if way < TRIANGLE_WAYS && wiring.prices.triangle < 0.0 {
            // A neighbour's neighbour would close a triangle.
            neighbour(wiring, neighbour(wiring, node, rng)?, rng)?
        } else {
            let level = match way {
                ANY_LEVEL if level_of(node) == 0 => below(self.drivers.len(), rng) as u32,
                ANY_LEVEL => below(level_of(node) as usize, rng) as u32,
                NEAR_LEVEL => {
                    let raised =
                        level_of(wiring.sources[pin]) + below(2 * LEVEL_REACH + 1, rng) as u32;
                    raised.saturating_sub(LEVEL_REACH as u32)
                }
                _ => level_of(wiring.sources[pin]),
            };
            let level = level.min(self.drivers.len() as u32 - 1);
            let places = &self.places[level];
            let centre = places.partition_point(|&place| place < wiring.pin_place(pin));
            *self.drivers[level].get(near(centre, places.len(), rng))?
        };
        wiring.driven(source).choose(rng).map(|&pin| pin as usize)
    }
}

pub(crate) fn neighbour(wiring: &Wiring<'_>, node: u32, rng: &mut Rng) -> Option<u32> {
    let degree = wiring.degree(node);
    (degree > 0).then(|| wiring.neighbour(node, below(degree, rng)))
}

/// Offers each pin of `node` another source.
fn rewire(node: u32, wiring: &mut Wiring<'_>, nearby: &PlaceIndex, rng: &mut Rng) {
    for pin in wiring.pins(node) {
        if let Some(other) = nearby.partner(wiring, pin, rng)
            && wiring.swap_price([pin, other], rng.sample(Exp1)).is_some()
        {
            wiring.swap_sources([pin, other]);
        }
    }
}

/// Offers `node` the place of one that lies near a neighbour.
fn relocate(node: u32, wiring: &mut Wiring<'_>, nearby: &mut PlaceIndex, rng: &mut Rng) {
    let Some(anchor) = neighbour(wiring, node, rng) else { return };
    let rank = near(nearby.ranks[anchor as usize] as usize, nearby.order.len(), rng);
    let other = nearby.order[rank];
    if wiring.pins(other).len() > WIDE {
        return;
    }
    let [here, there] = [node, other].map(|node| wiring.places[node as usize]);
    let price = wiring.move_price(node, there);
    wiring.move_to(node, there);
    if price + wiring.move_price(other, here) < rng.sample(Exp1) {
        wiring.move_to(other, here);
        nearby.order.swap(nearby.ranks[node as usize] as usize, rank);
        nearby.ranks.swap(node as usize, other as usize);
    } else {
        wiring.move_to(node, here);
    }
}

/// Sweeps the nodes whose places have the `ranks`: their wires so many times, and then their places.
pub(crate) fn sweep(
    wiring: &mut Wiring<'_>,
    ranks: Range<usize>,
    wire_passes: usize,
    rng: &mut Rng,
) {
    let mut nearby = PlaceIndex::new(wiring);
    let nodes = nearby.order[ranks].to_vec();
    for _ in 0..wire_passes {
        nodes.iter().for_each(|&node| rewire(node, wiring, &nearby, rng));
    }
    nodes.iter().for_each(|&node| relocate(node, wiring, &mut nearby, rng));
}
