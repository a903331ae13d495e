//! A set of nodes with weights, to draw from.

use super::graph::{Graph, Node};
use super::layout::Field;
use super::sum_tree::SumTree;

const BIN_BITS: u32 = 4;
const BINS: usize = 1 << BIN_BITS;

/// The rows of so few members are likely to be in the cache.
const CACHED: usize = 2048;

/// Most weights are small whole numbers. Each of those has a bin, where all costs constant time.
///
/// A member's row says where it is: the bin in the low bits, and above them its index plus one.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    /// The members of each weight. Those of any other weight are in bin 0.
    bins: [Vec<Node>; BINS],
    whole_total: i64,
    /// The weights of bin 0.
    others: SumTree,
}

impl Pool {
    #[inline(always)]
    pub fn total(&self) -> f64 {
        self.whole_total as f64 + self.others.total()
    }

    /// Counts a member of weight 1 in or out, in a pool that is never drawn from and holds none.
    #[inline(always)]
    pub fn tally(&mut self, step: i64) {
        self.whole_total += step;
    }

    /// Makes room for so many times the members that it has.
    pub fn reserve(&mut self, times: usize) {
        self.bins.iter_mut().for_each(|bin| bin.reserve_exact(bin.len() * times));
    }

    /// How many members it holds.
    pub fn len(&self) -> usize {
        self.bins.iter().map(Vec::len).sum()
    }

    /// The members of weight 1.
    pub fn units(&self) -> &[Node] {
        &self.bins[1]
    }

    /// Gives `node` a weight, of which zero takes it out, and says whether anything changed.
    #[inline(always)]
    pub fn set(&mut self, graph: &mut Graph, place: Field, node: Node, weight: f64) -> bool {
        // Only narrow integers convert to and from floats in one instruction.
        let whole = weight as u8;
        if usize::from(whole) < BINS && f64::from(whole) == weight {
            return self.set_whole(graph, place, node, whole.into());
        }
        self.set_other(graph, place, node, weight);
        true
    }

    /// As [`Pool::set`], for any whole number.
    #[inline(always)]
    pub fn set_count(&mut self, graph: &mut Graph, place: Field, node: Node, count: u64) -> bool {
        if count < BINS as u64 {
            return self.set_whole(graph, place, node, count as usize);
        }
        self.set_other(graph, place, node, count as f64);
        true
    }

    #[inline(always)]
    fn set_whole(&mut self, graph: &mut Graph, place: Field, node: Node, weight: usize) -> bool {
        let old = graph.get(node, place) as usize;
        if old % BINS == weight && (weight > 0 || old == 0) {
            return false;
        }
        if old != 0 {
            self.remove(graph, place, old);
        }
        let new = if weight > 0 { self.insert(node, weight) } else { 0 };
        graph.set(node, place, new as u64);
        true
    }

    #[inline(never)]
    fn set_other(&mut self, graph: &mut Graph, place: Field, node: Node, weight: f64) {
        let mut at = graph.get(node, place) as usize;
        if at == 0 || !at.is_multiple_of(BINS) {
            if at != 0 {
                self.remove(graph, place, at);
            }
            at = self.insert(node, 0);
            graph.set(node, place, at as u64);
        }
        self.others.set(at / BINS - 1, weight);
    }

    #[inline(always)]
    fn insert(&mut self, node: Node, bin: usize) -> usize {
        self.bins[bin].push(node);
        self.whole_total += bin as i64;
        self.bins[bin].len() * BINS + bin
    }

    #[inline(always)]
    fn remove(&mut self, graph: &mut Graph, place: Field, at: usize) {
        let (bin, index) = (at % BINS, at / BINS - 1);
        let members = &mut self.bins[bin];
        graph.set(members[members.len() - 1], place, at as u64);
        members.swap_remove(index);
        if members.len() > CACHED {
            graph.expect_field(members[members.len() - 1], place);
        }
        self.whole_total -= bin as i64;
        if bin == 0 {
            self.others.swap_remove(index, members.len());
        }
    }

    /// The member that lies at `fraction`, from 0 to 1, of the total weight, which must be positive.
    #[inline(always)]
    pub fn find(&self, fraction: f64) -> Node {
        let target = fraction * self.total();
        let mut rest = target as i64;
        if rest >= self.whole_total && !self.bins[0].is_empty() {
            return self.bins[0][self.others.find(target - self.whole_total as f64)];
        }
        rest = rest.min(self.whole_total - 1);
        let (mut weight, mut rest) = (1, rest as usize);
        if let Some(&node) = self.bins[1].get(rest) {
            return node;
        }
        while rest >= self.bins[weight].len() * weight {
            rest -= self.bins[weight].len() * weight;
            weight += 1;
        }
        self.bins[weight][rest / weight]
    }

    /// Every member, with its weight.
    #[cfg(test)]
    pub fn members(&self) -> Vec<(Node, f64)> {
        let weight = |bin: usize, index| if bin == 0 { self.others.get(index) } else { bin as f64 };
        let of_bin =
            |bin: usize| (0..).zip(&self.bins[bin]).map(move |(i, &n)| (n, weight(bin, i)));
        (0..BINS).flat_map(of_bin).collect()
    }
}
