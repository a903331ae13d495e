//! The numbers of gates of each kind and fan-in, which a twin may leave only for a while.

use std::collections::BTreeMap;

use cosym_core::Rng;
use cosym_core::system::Node;
use rand::seq::IndexedRandom;

use crate::wiring::Wiring;

/// For each fan-in, the kinds that have it, each with how many gates it has too many.
pub(super) struct Mix(BTreeMap<usize, Vec<(Node, i32)>>);

impl Mix {
    /// The mix that `wiring` has now is the one to keep.
    pub fn new(wiring: &Wiring<'_>) -> Mix {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for gate in wiring.start.components() {
            let known = kinds.entry(wiring.pins(gate).len()).or_default();
            let kind = (wiring.kinds[gate as usize], 0);
            if !known.contains(&kind) {
                known.push(kind);
            }
        }
        Mix(kinds)
    }

    /// Another kind for a gate, and by how much that would raise the sum of the squared excesses.
    pub fn propose(&self, fan_in: usize, old: Node, rng: &mut Rng) -> Option<(Node, i32)> {
        let kinds = self.0.get(&fan_in)?;
        let &(_, surplus) = kinds.iter().find(|it| it.0 == old)?;
        let &(drawn, excess) = kinds[1..].choose(rng)?;
        let (new, excess) = if drawn == old { kinds[0] } else { (drawn, excess) };
        Some((new, 2 * (excess - surplus + 1)))
    }

    pub fn record(&mut self, fan_in: usize, old: Node, new: Node) {
        for (kind, excess) in self.0.get_mut(&fan_in).into_iter().flatten() {
            *excess += i32::from(*kind == new) - i32::from(*kind == old);
        }
    }

    /// A fan-in, a kind that has too many gates of it, and one that has too few.
    pub fn imbalance(&self) -> Option<(usize, Node, Node)> {
        self.0.iter().find_map(|(&fan_in, kinds)| {
            let surplus = kinds.iter().find(|it| it.1 > 0)?;
            Some((fan_in, surplus.0, kinds.iter().find(|it| it.1 < 0)?.0))
        })
    }
}
