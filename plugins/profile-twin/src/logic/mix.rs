//! The numbers of gates of each kind and fan-in, which a twin may leave only for a while.

use std::collections::BTreeMap;

use cosym_core::Rng;
use cosym_core::system::Node;
use rand::seq::IndexedRandom;

use crate::wiring::Wiring;

/// Among more kinds than this, a surplus of one is seldom made up by chance.
const FEW_KINDS: usize = 6;

/// The gates of one fan-in.
#[derive(Default)]
struct Peers {
    gates: Vec<u32>,
    /// Their kinds, each with how many gates it has too many.
    kinds: Vec<(Node, i32)>,
}

pub(super) struct Mix(BTreeMap<usize, Peers>);

/// A new kind for a gate.
pub(super) enum Change {
    /// With by how much that would raise the sum of the squared excesses.
    To { kind: Node, imbalance: i32 },
    /// That of this gate, which gets the old one.
    With(u32),
}

impl Mix {
    /// The mix that `wiring` has now is the one to keep.
    pub fn new(wiring: &Wiring<'_>) -> Mix {
        let mut all = BTreeMap::<_, Peers>::new();
        for gate in wiring.start.components().filter(|&gate| !wiring.has_fixed_kind(gate)) {
            let peers = all.entry(wiring.pins(gate).len()).or_default();
            let kind = (wiring.kinds[gate as usize], 0);
            peers.gates.push(gate);
            if !peers.kinds.contains(&kind) {
                peers.kinds.push(kind);
            }
        }
        Mix(all)
    }

    pub fn propose(&self, wiring: &Wiring<'_>, gate: u32, rng: &mut Rng) -> Option<Change> {
        let peers = self.0.get(&wiring.pins(gate).len()).filter(|_| !wiring.has_fixed_kind(gate));
        let (Peers { gates, kinds }, old) = (peers?, wiring.kinds[gate as usize]);
        if kinds.len() > FEW_KINDS {
            let other = gates.choose(rng).filter(|&&other| wiring.kinds[other as usize] != old)?;
            return Some(Change::With(*other));
        }
        let &(_, surplus) = kinds.iter().find(|it| it.0 == old)?;
        let &(drawn, excess) = kinds[1..].choose(rng)?;
        let (kind, excess) = if drawn == old { kinds[0] } else { (drawn, excess) };
        Some(Change::To { kind, imbalance: 2 * (excess - surplus + 1) })
    }

    pub fn record(&mut self, fan_in: usize, old: Node, new: Node) {
        for (kind, excess) in self.0.get_mut(&fan_in).into_iter().flat_map(|it| &mut it.kinds) {
            *excess += i32::from(*kind == new) - i32::from(*kind == old);
        }
    }

    /// The gates of some fan-in, a kind that too many of them have, and one that too few have.
    pub fn imbalance(&self) -> Option<(&[u32], Node, Node)> {
        self.0.values().find_map(|Peers { gates, kinds }| {
            let surplus = kinds.iter().find(|it| it.1 > 0)?;
            Some((&gates[..], surplus.0, kinds.iter().find(|it| it.1 < 0)?.0))
        })
    }
}
