//! Chooses which streets get an edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cosym_core::{CompressedRows, Rng};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::streets::Streets;

const MOST_NEIGHBOURS: u32 = 4;

/// How many nodes are searched for the loop that a street would close.
const HORIZON: usize = 120;

/// A loop is tiny if a search of so many nodes finds it.
const TINY_LOOP: usize = 10;

/// The factors on the lengths of streets, which keep the tree from being the very shortest.
const DETOURS: Range<f64> = 0.6..1.4;

/// Moves tried for each node, before a share of dead ends counts as out of reach.
const PATIENCE: usize = 100;

pub(crate) struct Mesh<'a> {
    streets: &'a Streets,
    /// For each node, its streets.
    incident: CompressedRows,
    is_used: Vec<bool>,
    degrees: Vec<u32>,
}

impl<'a> Mesh<'a> {
    /// Grows a spanning tree from the middle. `trunk` runs from 0, for Prim's tree of least length,
    /// to 1, for Dijkstra's tree of shortest paths.
    pub fn tree(streets: &'a Streets, trunk: f64, rng: &mut Rng) -> Mesh<'a> {
        let nodes = streets.points.len();
        let touching =
            (0..).zip(&streets.edges).flat_map(|(edge, ends)| ends.map(|node| [node, edge]));
        let (incident, is_used) =
            (CompressedRows::group(nodes, touching), vec![false; streets.edges.len()]);
        let mut mesh = Mesh { streets, incident, is_used, degrees: vec![0; nodes] };
        let remoteness = streets.remoteness();
        let mut newest = (0..nodes).min_by_key(|&node| remoteness[node]);
        let (mut depths, mut offers) = (vec![0.0; nodes], BinaryHeap::new());
        while let Some(node) = newest.take() {
            for edge in mesh.incident[node as u32].iter().map(|&edge| edge as usize) {
                let cost = trunk * depths[node] + streets.length(edge) * rng.random_range(DETOURS);
                if mesh.degrees[mesh.other(edge, node)] == 0 {
                    offers.push(Reverse((false, cost.to_bits(), edge, node)));
                }
            }
            while let Some(Reverse((is_last_resort, cost, edge, from))) = offers.pop() {
                let to = mesh.other(edge, from);
                if mesh.degrees[to] == 0 && (is_last_resort || mesh.degrees[from] < MOST_NEIGHBOURS)
                {
                    mesh.set(edge, true);
                    (depths[to], newest) = (depths[from] + streets.length(edge), Some(to));
                    break;
                } else if mesh.degrees[to] == 0 {
                    offers.push(Reverse((true, cost, edge, from)));
                }
            }
        }
        mesh
    }

    fn ends(&self, edge: usize) -> [usize; 2] {
        self.streets.edges[edge].map(|node| node as usize)
    }

    fn other(&self, edge: usize, node: usize) -> usize {
        let [a, b] = self.ends(edge);
        a ^ b ^ node
    }

    /// Adds or removes an edge, and gives the change in the number of dead ends.
    fn set(&mut self, edge: usize, is_used: bool) -> isize {
        self.is_used[edge] = is_used;
        let change = self.ends(edge).map(|node| {
            let degree = &mut self.degrees[node];
            let was_dead_end = *degree == 1;
            *degree = if is_used { *degree + 1 } else { *degree - 1 };
            isize::from(*degree == 1) - isize::from(was_dead_end)
        });
        change[0] + change[1]
    }

    fn has_room(&self, edge: usize) -> bool {
        !self.is_used[edge]
            && self.ends(edge).iter().all(|&node| self.degrees[node] < MOST_NEIGHBOURS)
    }

    /// The edges of a shortest path between the ends of an unused street, if there is one among the
    /// nearest `horizon` nodes.
    fn detour(&self, street: usize, horizon: usize) -> Option<Vec<usize>> {
        let [start, goal] = self.ends(street);
        // Each node reached, with the edge and the place in this list that it was reached from.
        let (mut reached, mut place) = (vec![(start, 0, 0)], 0);
        while reached.get(place).filter(|_| place < horizon)?.0 != goal {
            let node = reached[place].0;
            for edge in self.incident[node as u32].iter().map(|&edge| edge as usize) {
                let next = self.other(edge, node);
                if self.is_used[edge] && reached.iter().rev().all(|known| known.0 != next) {
                    reached.push((next, edge, place));
                }
            }
            place += 1;
        }
        let back = std::iter::successors(Some(place), |&place| Some(reached[place].2));
        Some(back.take_while(|&place| place > 0).map(|place| reached[place].1).collect())
    }

    /// Adds edges until there are `wanted`: first those that close no tiny loop, as real mains do not.
    /// They keep to the share `looped` of the streets that is nearest to the middle, while that has room.
    pub fn close_loops(&mut self, wanted: usize, looped: f64, rng: &mut Rng) {
        let mut streets: Vec<usize> =
            (0..self.is_used.len()).filter(|&edge| !self.is_used[edge]).collect();
        if looped < 1.0 {
            let remoteness = self.streets.remoteness();
            streets.sort_by_key(|&edge| remoteness[self.ends(edge)[0]]);
        }
        let inner = (looped.min(1.0) * streets.len() as f64) as usize;
        streets[..inner].shuffle(rng);
        let mut missing = wanted + 1 - self.degrees.len();
        let preferences: [fn(&Mesh<'_>, usize) -> bool; 3] = [
            |mesh, edge| mesh.has_room(edge) && mesh.detour(edge, TINY_LOOP).is_none(),
            |mesh, edge| mesh.has_room(edge),
            |mesh, edge| !mesh.is_used[edge],
        ];
        for suits in preferences {
            for &edge in &streets {
                if missing > 0 && suits(self, edge) {
                    self.set(edge, true);
                    missing -= 1;
                }
            }
        }
    }

    /// Closes a loop and opens it elsewhere, again and again, whenever that is no step away from
    /// `wanted` dead ends. The mesh stays connected, and keeps its number of edges.
    pub fn tune_dead_ends(&mut self, wanted: usize, rng: &mut Rng) {
        let mut excess =
            self.degrees.iter().filter(|&&degree| degree == 1).count() as isize - wanted as isize;
        let mut patience = PATIENCE * self.degrees.len();
        while excess != 0 && patience > 0 {
            patience -= 1;
            let street = rng.random_range(0..self.is_used.len());
            let meets_dead_end = self.ends(street).iter().any(|&node| self.degrees[node] == 1);
            if !self.has_room(street) || meets_dead_end != (excess > 0) {
                continue;
            }
            let Some(detour) = self.detour(street, HORIZON).filter(|detour| detour.len() > 2)
            else {
                continue;
            };
            let closed = excess + self.set(street, true);
            let after = |&edge: &usize| {
                closed + self.ends(edge).iter().filter(|&&n| self.degrees[n] == 2).count() as isize
            };
            let least = detour.iter().map(|edge| after(edge).abs()).fold(excess.abs(), isize::min);
            let best: Vec<usize> =
                detour.iter().copied().filter(|edge| after(edge).abs() == least).collect();
            excess = closed + self.set(*best.choose(rng).unwrap_or(&street), false);
        }
    }

    /// The edges, each from its higher node to its lower, so that they form no directed cycle.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        let used = self.streets.edges.iter().zip(&self.is_used).filter(|(_, is_used)| **is_used);
        used.map(|(&[a, b], _)| [a.max(b), a.min(b)]).collect()
    }
}
