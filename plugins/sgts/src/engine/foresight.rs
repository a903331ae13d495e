//! Fetches what the next events will touch, in a graph that is too large for the cache.
//!
//! An event goes from a node to its edges and on to its neighbours, and would wait for memory at each
//! step. Taken for many events at once, those waits overlap. Nothing here changes what happens.

use super::Engine;
use crate::plan::{Effect, Product, RulePlan, Spread, Var};
use crate::store::graph::{Graph, Node};
use crate::store::layout::Port;
use crate::store::pool::Ticket;

/// So many draws from a pool are prepared at once.
const TICKETS: usize = 24;

/// The rows and edges of a smaller graph are likely to be in the cache.
const LARGE_GRAPH: u64 = 20_000;

/// Of a hub's neighbours, only so many are fetched.
const MOST_NEIGHBOURS: usize = 16;

fn neighbours(graph: &Graph, node: Node, port: Port) -> impl Iterator<Item = Node> {
    graph.links(node, port).iter().take(MOST_NEIGHBOURS).map(|link| link.node)
}

fn expect_spreads(graph: &Graph, spreads: impl Iterator<Item = (Node, Spread)> + Clone) {
    spreads.clone().for_each(|(node, spread)| graph.expect_links(node, spread.port));
    for (node, Spread { port, field, .. }) in spreads {
        neighbours(graph, node, port).for_each(|other| graph.expect_field(other, field));
    }
}

impl Engine<'_> {
    /// Prepares for the clocks that have come to the front of the queue.
    #[inline(never)]
    pub(super) fn foresee_clocks(&mut self) {
        let (rules, graph) = (&self.plan.rules, &self.world.graph);
        let clocks = self.clocks.newly_near();
        if graph.size() >= LARGE_GRAPH {
            self.foreseen.clear();
            for clock in clocks.filter(|clock| rules[clock.rule as usize].timer.is_some()) {
                graph.expect_node(clock.key[1]);
                let spreads = rules[clock.rule as usize].spreads.iter();
                self.foreseen.extend(spreads.map(|&it| (clock.key[usize::from(it.var)], it)));
            }
            expect_spreads(graph, self.foreseen.iter().copied());
        }
    }

    /// Prepares for applying an effect at `tuples` of so many nodes each.
    pub(super) fn foresee_new_edges(&self, effect: &Effect, tuples: &[Node], width: usize) {
        let graph = &self.world.graph;
        tuples.iter().for_each(|&node| graph.expect_node(node));
        for (var, port) in
            effect.new_edges.iter().flat_map(|edge| edge.ends.into_iter().zip(edge.ports))
        {
            let ends = tuples.chunks_exact(width).filter_map(|tuple| tuple.get(usize::from(var)));
            ends.for_each(|&node| graph.expect_links(node, port));
        }
    }

    /// Draws the next tickets for a large pool, which holds the root `var` of a rule's `product`.
    #[inline(never)]
    pub(super) fn issue_tickets(
        &mut self,
        rule: &RulePlan,
        product: &Product,
        var: Var,
        view: usize,
    ) {
        let (graph, pool) = (&self.world.graph, &self.world.pools[view]);
        let tickets: [Ticket; TICKETS] = std::array::from_fn(|_| Ticket::draw(&mut self.rng));
        self.tickets[view].extend(tickets);
        let roots = pool.likely_members(&tickets);
        roots.iter().for_each(|&root| graph.expect_node(root));
        let spreads_from = |var| rule.spreads.iter().filter(move |spread| spread.var == var);
        for &spread in spreads_from(var) {
            expect_spreads(graph, roots.iter().map(|&root| (root, spread)));
        }
        for descent in product.descents.iter().filter(|descent| descent.from == var) {
            roots.iter().for_each(|&root| graph.expect_links(root, descent.port));
            let below = || roots.iter().flat_map(|&root| neighbours(graph, root, descent.port));
            below().for_each(|node| graph.expect_node(node));
            for spread in spreads_from(descent.to) {
                below().for_each(|node| graph.expect_links(node, spread.port));
            }
        }
    }
}
