//! Puts a node where its whole weight says that it belongs: in a pool, or under its key.

use super::Engine;
use super::world::World;
use crate::plan::{JoinIndex, Placing, Sharing, Vicinity};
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

    /// Gives a node its key in a grid.
    #[inline(never)]
    pub(super) fn place(&mut self, placing: usize, node: Node) {
        let Placing { grid, coordinates, key, .. } = &self.plan.placings[placing];
        let coordinates =
            coordinates.iter().map(|formula| self.world.eval_or_nan(formula, &[node]));
        self.write(node, *key, self.world.grids[*grid].key(coordinates));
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
            let bucket = (view, indexed_key & join_index.bucket_mask);
            let members = members_by_key.get_mut(&bucket).expect("it is indexed");
            graph.set(members[members.len() - 1].0, join_index.place, place);
            graph.set(node, join_index.place, 0);
            members.swap_remove(place as usize - 1);
            if members.is_empty() {
                members_by_key.remove(&bucket);
            }
            self.count_near(view, node, indexed_key, -1);
        }
        if is_member && !stays {
            let members =
                self.world.members_by_key.entry((view, key & join_index.bucket_mask)).or_default();
            members.push((node, key));
            self.world.graph.set(node, join_index.place, members.len() as u64);
            self.world.graph.set(node, join_index.indexed_key, key);
            self.set_count(view, node, 1);
            self.count_near(view, node, key, 1);
        }
    }

    /// The members of one view of a vicinity that may be near `key`, but for `node`.
    pub(super) fn others_near(
        &self,
        vicinity: &Vicinity,
        side: usize,
        node: Node,
        key: u64,
    ) -> Vec<Node> {
        let mut near =
            self.world.members_near(vicinity.views[side], &self.world.grids[vicinity.grid], key);
        near.retain(|&other| other != node);
        near
    }

    /// A node at `key` has joined a view, if `step` is 1, or has left it.
    fn count_near(&mut self, view: usize, node: Node, key: u64, step: i64) {
        for vicinity in &self.plan.views[view].vicinities {
            if vicinity.views[0] == view {
                let count =
                    if step > 0 { self.others_near(vicinity, 1, node, key).len() } else { 0 };
                self.write(node, vicinity.count, count as u64);
            }
            if vicinity.views[1] == view {
                for other in self.others_near(vicinity, 0, node, key) {
                    self.world.graph.add(other, vicinity.count.field, step);
                    self.react(vicinity.count.trigger, other);
                }
            }
        }
    }
}
