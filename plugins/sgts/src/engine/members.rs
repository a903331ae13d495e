//! Puts a node where its whole weight says that it belongs: in a pool, or under its key.

use super::Engine;
use super::world::World;
use crate::plan::{JoinIndex, Sharing};
use crate::store::graph::Node;
use crate::store::layout::Field;

impl Engine<'_> {
    #[inline(always)]
    pub(super) fn pool(&mut self, view: usize, place: Field, node: Node, count: u64) {
        let pool = &mut self.world.pools[view];
        if pool.set_count(&mut self.world.graph, place, node, count) {
            self.rates.note(view, self.plan.views[view].blocks, pool.total());
        }
    }

    #[inline(always)]
    pub(super) fn recount_shared(&mut self, number: usize, place: Field, node: Node) {
        let view = &self.plan.views[number];
        let Some(sharing) = &view.sharing else { return };
        let count = self.world.count(&view.weight_factors, node);
        if self.world.graph.get(node, sharing.holds) == 0 {
            if count == 0 {
                return;
            } else if self.world.graph.get(node, place) != 0 {
                self.evict(sharing, place, node);
            }
        }
        self.world.graph.set(node, sharing.holds, (count != 0).into());
        self.pool(number, place, node, count);
    }

    /// The view that has the place has lost the node, but has not been refreshed yet.
    #[inline(never)]
    fn evict(&mut self, sharing: &Sharing, place: Field, node: Node) {
        for &number in &sharing.sharers {
            if let Some(Sharing { holds, .. }) = self.plan.views[number].sharing
                && self.world.graph.get(node, holds) != 0
            {
                self.world.graph.set(node, holds, 0);
                return self.pool(number, place, node, 0);
            }
        }
    }

    /// To listings, a node whose key has changed leaves its class and joins it again.
    #[inline(never)]
    pub(super) fn reindex(
        &mut self,
        view: usize,
        join_index: JoinIndex,
        node: Node,
        is_member: bool,
    ) {
        let [key, indexed_key, place] = [join_index.key, join_index.indexed_key, join_index.place]
            .map(|field| self.world.graph.get(node, field));
        let stays = place != 0 && is_member && key == indexed_key;
        if place != 0 && !stays {
            self.set_count(view, node, 0);
            let World { graph, members_by_key, .. } = &mut self.world;
            let members = members_by_key.get_mut(&(view, indexed_key)).expect("it is indexed");
            graph.set(members[members.len() - 1], join_index.place, place);
            graph.set(node, join_index.place, 0);
            members.swap_remove(place as usize - 1);
            if members.is_empty() {
                members_by_key.remove(&(view, indexed_key));
            }
        }
        if is_member && !stays {
            let members = self.world.members_by_key.entry((view, key)).or_default();
            members.push(node);
            self.world.graph.set(node, join_index.place, members.len() as u64);
            self.world.graph.set(node, join_index.indexed_key, key);
            self.set_count(view, node, 1);
        }
    }
}
