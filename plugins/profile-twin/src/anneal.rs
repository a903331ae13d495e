//! Sweeps of random exchanges, each accepted by the rule of Metropolis.

use std::ops::Range;

use cosym_core::{CompressedRows, Rng};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use crate::board::{Board, WIDE};

/// Finds nodes near a place. It is a little out of date after a move, which does no harm.
pub(crate) struct Atlas {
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

impl Atlas {
    pub fn new(board: &Board<'_>) -> Atlas {
        let mut order: Vec<u32> = (0..board.places.len() as u32).collect();
        order.sort_unstable_by_key(|&node| board.places[node as usize]);
        let mut ranks = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);
        let levels = board.levels.iter().map(|&level| level as usize + 1).max().unwrap_or(0);
        let stubs = order.iter().flat_map(|&node| {
            board.driven(node).iter().map(move |_| [board.levels[node as usize], node])
        });
        let drivers = CompressedRows::group(levels, stubs);
        let places =
            drivers.iter().map(|nodes| nodes.iter().map(|&n| board.places[n as usize])).collect();
        Atlas { order, ranks, drivers, places }
    }

    /// A pin with which `pin` might well exchange its source.
    #[inline]
    pub fn partner(&self, board: &Board<'_>, pin: usize, rng: &mut Rng) -> Option<usize> {
        let node = board.owners[pin];
        let level_of = |node: u32| board.levels[node as usize];
        let way = below(8, rng);
        let source = if way < 2 && board.prices.triangle < 0.0 {
            // A neighbour's neighbour would close a triangle.
            neighbour(board, neighbour(board, node, rng)?, rng)?
        } else {
            let level = match way {
                7 if level_of(node) == 0 => below(self.drivers.len(), rng) as u32,
                7 => below(level_of(node) as usize, rng) as u32,
                6 => (level_of(board.sources[pin]) + below(5, rng) as u32).saturating_sub(2),
                _ => level_of(board.sources[pin]),
            };
            let level = level.min(self.drivers.len() as u32 - 1);
            let places = &self.places[level];
            let centre = places.partition_point(|&place| place < board.pin_place(pin));
            *self.drivers[level].get(near(centre, places.len(), rng))?
        };
        board.driven(source).choose(rng).map(|&pin| pin as usize)
    }
}

fn neighbour(board: &Board<'_>, node: u32, rng: &mut Rng) -> Option<u32> {
    let degree = board.degree(node);
    (degree > 0).then(|| board.neighbour(node, below(degree, rng)))
}

/// Offers each pin of `node` another source.
fn rewire(node: u32, board: &mut Board<'_>, atlas: &Atlas, rng: &mut Rng) {
    for pin in board.pins(node) {
        if let Some(other) = atlas.partner(board, pin, rng)
            && board.affords_swap([pin, other], rng.sample(Exp1))
        {
            board.swap_sources([pin, other]);
        }
    }
}

/// Offers `node` the place of one that lies near a neighbour.
fn relocate(node: u32, board: &mut Board<'_>, atlas: &mut Atlas, rng: &mut Rng) {
    let Some(anchor) = neighbour(board, node, rng) else { return };
    let rank = near(atlas.ranks[anchor as usize] as usize, atlas.order.len(), rng);
    let other = atlas.order[rank];
    if board.pins(other).len() > WIDE {
        return;
    }
    let [here, there] = [node, other].map(|node| board.places[node as usize]);
    let price = board.move_price(node, there);
    board.move_to(node, there);
    if price + board.move_price(other, here) < rng.sample(Exp1) {
        board.move_to(other, here);
        atlas.order.swap(atlas.ranks[node as usize] as usize, rank);
        atlas.ranks.swap(node as usize, other as usize);
    } else {
        board.move_to(node, here);
    }
}

/// Sweeps the nodes whose places have the `ranks`: their wires a few times, and then their places.
pub(crate) fn sweep(board: &mut Board<'_>, ranks: Range<usize>, rng: &mut Rng) {
    const WIRE_PASSES: usize = 3;
    let mut atlas = Atlas::new(board);
    let nodes = atlas.order[ranks].to_vec();
    for _ in 0..WIRE_PASSES {
        nodes.iter().for_each(|&node| rewire(node, board, &atlas, rng));
    }
    nodes.iter().for_each(|&node| relocate(node, board, &mut atlas, rng));
}
