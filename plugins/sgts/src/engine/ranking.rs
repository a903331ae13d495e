//! Keeps the rivals of a ranking in order, and flags those in front.

use std::collections::BTreeSet;

use cosym_core::expression::Type;

use super::Engine;
use crate::plan::{Queues, Ranking};
use crate::store::graph::{Edge, Node};

/// The number of a queue, a key, and the node or the edge that stands there.
type Entry = (u64, u64, u32);

/// All the queues of one ranking.
pub type Queue = BTreeSet<Entry>;

/// A NaN is neither less nor greater than anything, so it stands in no queue and is always in front.
const UNORDERED: u64 = u64::MAX;

/// A key as a number that rises in the order of the ranking.
fn sortable(ranking: &Ranking, stored: u64) -> u64 {
    const SIGN: u64 = 1 << 63;
    let rising = match (ranking.order.key_type, f64::from_bits(stored) + 0.0) {
        (Type::Float, value) if value.is_nan() => return UNORDERED,
        (Type::Float, value) if value < 0.0 => !value.to_bits(),
        (Type::Float, value) => value.to_bits() | SIGN,
        _ => stored ^ SIGN,
    };
    if ranking.order.is_descending { !rising } else { rising }
}

impl Engine<'_> {
    #[inline(never)]
    pub(super) fn rank(&mut self, number: usize, node: Node) {
        let (ranking, graph) = (&self.plan.rankings[number], &self.world.graph);
        let queue = match ranking.order.queues {
            Queues::ByAttribute(queue) => graph.get(node, queue.field),
            _ => 0,
        };
        let key = sortable(ranking, graph.get(node, ranking.order.key.field));
        let fields = [ranking.is_ranked, ranking.ranked_key, ranking.ranked_queue];
        let old = fields.map(|field| graph.get(node, field));
        let new = [self.world.admits(&ranking.order.rivals, node).into(), key, queue];
        if old == new || old[0] + new[0] == 0 {
            return;
        }
        fields
            .into_iter()
            .zip(new)
            .for_each(|(field, value)| self.world.graph.set(node, field, value));
        for ([is_ranked, key, queue], enters) in [(old, false), (new, true)] {
            match ranking.order.queues {
                _ if is_ranked == 0 => {}
                Queues::ByEdge(port) => {
                    for link in self.world.graph.link_numbers(node, port) {
                        let link = self.world.graph.link(link);
                        self.requeue(number, (link.node.into(), key, link.edge()), enters);
                    }
                }
                _ => self.requeue(number, (queue, key, node), enters),
            }
        }
    }

    /// The rival and the queue that an edge joins.
    fn rival_and_queue(&self, ranking: &Ranking, edge: Edge) -> Option<[Node; 2]> {
        let Queues::ByEdge(port) = ranking.order.queues else { return None };
        let side = usize::from(self.plan.layout.relations[port.relation as usize].ports[0] != port);
        let nodes = self.world.graph.ends(edge).nodes;
        Some([nodes[side], nodes[1 - side]])
    }

    /// An edge to a queue has come, or is about to go.
    pub(super) fn rank_edge(&mut self, number: usize, edge: Edge, enters: bool) {
        let ranking = &self.plan.rankings[number];
        if let Some([node, queue]) = self.rival_and_queue(ranking, edge)
            && self.world.graph.get(node, ranking.is_ranked) != 0
        {
            let key = self.world.graph.get(node, ranking.ranked_key);
            self.requeue(number, (queue.into(), key, edge), enters);
        }
    }

    fn front(&self, number: usize, queue: u64) -> impl Iterator<Item = Entry> + '_ {
        self.queues[number]
            .range((queue, 0, 0)..)
            .copied()
            .take_while(move |entry| entry.0 == queue)
    }

    fn requeue(&mut self, number: usize, entry @ (queue, key, id): Entry, enters: bool) {
        let order = &self.plan.rankings[number].order;
        if key == UNORDERED && order.key_type == Type::Float {
            return self.flag(number, id, enters);
        }
        let before = self.front(number, queue).next();
        // A new edge may have changed its node's key, and have been ranked for that already.
        let is_news = match enters {
            true => self.queues[number].insert(entry),
            false => self.queues[number].remove(&entry),
        };
        if !is_news {
            return;
        }
        let after = self.front(number, queue).next();
        if !order.shares_ties {
            let second = self.front(number, queue).nth(1);
            before.filter(|_| before != after).inspect(|old| self.flag(number, old.2, false));
            after.inspect(|new| self.flag(number, new.2, second.is_none_or(|next| next.1 > new.1)));
            return;
        }
        let [old, new] = [before, after].map(|first| first.map(|first| first.1));
        self.flag(number, id, enters && new == Some(key));
        // Those who are tied lose the lead to a newcomer together, or gain it together.
        if old != new
            && let Some(tied) = if enters { old } else { new }
        {
            let all = self.queues[number].range((queue, tied, 0)..=(queue, tied, u32::MAX));
            let ids: Vec<_> = all.map(|entry| entry.2).collect();
            self.work[self.plan.rankings[number].owner as usize] +=
                Engine::WORK_OF_A_WRITE * ids.len() as u64;
            ids.into_iter().for_each(|id| self.flag(number, id, !enters));
        }
    }

    fn flag(&mut self, number: usize, id: u32, leads: bool) {
        let ranking = &self.plan.rankings[number];
        let (Queues::ByEdge(port), Some([node, _])) =
            (ranking.order.queues, self.rival_and_queue(ranking, id))
        else {
            return self.write(id, ranking.leads, leads.into());
        };
        if self.world.graph.edge_word(id, ranking.edge_leads) != u64::from(leads) {
            self.write_edge(port.relation as usize, id, ranking.edge_leads, leads.into());
            self.world.graph.add(node, ranking.leads.field, if leads { 1 } else { -1 });
            self.react(ranking.leads.trigger, node);
        }
    }
}
