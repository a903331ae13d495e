//! A set of nodes with weights, to draw from.

use cosym_core::Rng;
use prefetch_index::prefetch_index;
use rand::Rng as _;

use super::graph::{Graph, Node};
use super::layout::Field;
use super::sum_tree::SumTree;
use super::{below, fraction, scaled};

const BIN_BITS: u32 = 4;
const BINS: usize = 1 << BIN_BITS;

/// The rows of so few members are likely to be in the cache.
const CACHED: usize = 2048;

/// A pool with so much weight in its bins is drawn from by tickets. The tests' pools are small.
const LARGE: i64 = if cfg!(test) { 3 } else { 4 * CACHED as i64 };

/// A draw that is made ahead of its event. Small changes of the pool seldom change which member it
/// stands for, so that one can be fetched meanwhile.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    /// Picks the bin.
    fraction: f64,
    /// Picks the place in the bin.
    bits: u64,
}

impl Ticket {
    #[inline(always)]
    pub fn draw(rng: &mut Rng) -> Ticket {
        Ticket { fraction: fraction(rng), bits: rng.next_u64() }
    }

    /// A place that may be a little past `len`, which is rounded up to five binary digits.
    #[inline(always)]
    fn place(self, len: usize) -> usize {
        let low_bits = usize::MAX >> len.leading_zeros().min(usize::BITS - 6) >> 5;
        scaled(self.bits, (len | low_bits) + 1)
    }
}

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
        let (bin, rest) = self.locate(fraction);
        self.bins[bin][if bin > 1 { rest / bin } else { rest }]
    }

    /// The bin that `fraction` lies in, and how far into it: by weight, or in bin 0 by members.
    #[inline(always)]
    fn locate(&self, fraction: f64) -> (usize, usize) {
        let target = fraction * self.total();
        if target as i64 >= self.whole_total && !self.bins[0].is_empty() {
            return (0, self.others.find(target - self.whole_total as f64));
        }
        let (mut weight, mut rest) = (1, (target as i64).min(self.whole_total - 1) as usize);
        while rest >= self.bins[weight].len() * weight {
            rest -= self.bins[weight].len() * weight;
            weight += 1;
        }
        (weight, rest)
    }

    #[inline(always)]
    pub fn takes_tickets(&self) -> bool {
        self.whole_total >= LARGE
    }

    /// The bin of a ticket, and a place in it or past it.
    #[inline(always)]
    fn seat(&self, ticket: Ticket) -> (&[Node], usize) {
        let (bin, rest) = self.locate(ticket.fraction);
        (&self.bins[bin], if bin == 0 { rest } else { ticket.place(self.bins[bin].len()) })
    }

    /// A member, drawn by weight. A place past the bin is drawn again, which keeps all equally likely.
    #[inline(always)]
    pub fn redeem(&self, ticket: Ticket, rng: &mut Rng) -> Node {
        let (bin, place) = self.seat(ticket);
        bin[if place < bin.len() { place } else { below(rng, bin.len()) }]
    }

    /// The members that most of these tickets will be redeemed for.
    pub fn likely_members<const N: usize>(&self, tickets: &[Ticket; N]) -> [Node; N] {
        let seats = tickets.map(|ticket| {
            let (bin, place) = self.seat(ticket);
            prefetch_index(bin, place);
            &bin[place.min(bin.len() - 1)]
        });
        seats.map(|&member| member)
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

#[cfg(test)]
mod tests {
    use cosym_core::rewriting::Model;
    use cosym_core::{Seed, Source};

    use super::*;
    use crate::store::layout::Layout;

    #[test]
    fn tickets_draw_each_member_by_its_weight() {
        let model = Model::parse(Source::new("", "nodes: { A: {} }")).unwrap();
        let mut layout = Layout::new(&model);
        let place = layout.field(0, 32);
        let (mut graph, mut pool) = (Graph::new(&layout), Pool::default());
        // Tickets for a bin of 130 members have 136 places.
        let weights = [[1.0; 130], [3.0; 130], [0.5; 130], [20.0; 130]].concat();
        for &weight in &weights {
            let node = graph.add_node(0, &layout.types[0].blank);
            pool.set(&mut graph, place, node, weight);
        }
        let (mut rng, draws) = (Seed(1).rng(), 2_000_000);
        let mut counts = vec![0.0; graph.node_bound()];
        for _ in 0..draws {
            counts[pool.redeem(Ticket::draw(&mut rng), &mut rng) as usize] += 1.0;
        }
        for (node, weight) in pool.members() {
            let expected = f64::from(draws) * weight / pool.total();
            assert!((counts[node as usize] - expected).abs() < 4.5 * expected.sqrt(), "{node}");
        }
    }
}
