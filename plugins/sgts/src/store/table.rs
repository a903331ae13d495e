//! Matches that are held one by one.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// Where a match is in its table.
pub type Slot = u32;

const NONE: Slot = Slot::MAX;

/// What is kept with a match. Its meaning is up to the table's user.
#[derive(Clone, Copy, Debug, Default)]
pub struct Note {
    pub stamp: u64,
    pub value: f64,
}

#[derive(Clone, Debug)]
enum Index {
    /// A match of one node, or of one edge and its ends, has a small number of its own.
    Direct(Vec<Slot>),
    Hashed(HashTable<Slot>),
}

/// A set of keys of one width: the ids of a match's nodes, and then of its edges.
#[derive(Clone, Debug)]
pub struct Table {
    width: usize,
    keys: Vec<u32>,
    notes: Vec<Note>,
    free: Vec<Slot>,
    index: Index,
}

#[inline(always)]
fn hash(key: &[u32]) -> u64 {
    let mix =
        |mixed: u64, &id: &u32| mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(id.into());
    FixedState::default().hash_one(key.iter().fold(0, mix))
}

#[inline(always)]
fn address(key: &[u32]) -> usize {
    match *key {
        [first, second, edge] => 2 * edge as usize + usize::from(first > second),
        _ => key[0] as usize,
    }
}

impl Table {
    /// For keys of `width` ids. `is_one_element` says that they are a node, or an edge with two ends.
    pub fn new(width: usize, is_one_element: bool) -> Table {
        let index = if is_one_element {
            Index::Direct(Vec::new())
        } else {
            Index::Hashed(HashTable::new())
        };
        Table { width, keys: Vec::new(), notes: Vec::new(), free: Vec::new(), index }
    }

    pub fn len(&self) -> usize {
        self.notes.len() - self.free.len()
    }

    /// The slots that are in use, in rising order.
    pub fn slots(&self) -> Vec<Slot> {
        (0..self.notes.len() as Slot).filter(|&slot| self.key(slot)[0] != NONE).collect()
    }

    #[inline(always)]
    pub fn key(&self, slot: Slot) -> &[u32] {
        &self.keys[slot as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn note(&mut self, slot: Slot) -> &mut Note {
        &mut self.notes[slot as usize]
    }

    /// The stamp in the note of a slot, or 0 if the slot is not in use.
    #[inline(always)]
    pub fn stamp(&self, slot: Slot) -> u64 {
        self.notes.get(slot as usize).map_or(0, |note| note.stamp)
    }

    #[inline(always)]
    pub fn find(&self, key: &[u32]) -> Option<Slot> {
        match &self.index {
            Index::Direct(slots) => slots.get(address(key)).copied().filter(|&slot| slot != NONE),
            Index::Hashed(slots) => {
                slots.find(hash(key), |&slot| self.key(slot).iter().eq(key)).copied()
            }
        }
    }

    /// Adds a key that is not here, with a note of zeros.
    #[inline(always)]
    pub fn insert(&mut self, key: &[u32]) -> Slot {
        let Table { width, keys, notes, free, index } = self;
        let slot = free.pop().unwrap_or_else(|| {
            notes.push(Note::default());
            keys.resize(notes.len() * *width, NONE);
            notes.len() as Slot - 1
        });
        copy(key, &mut keys[slot as usize * *width..]);
        match index {
            Index::Direct(slots) => {
                if slots.len() <= address(key) {
                    slots.resize(address(key) * 9 / 8 + 1, NONE);
                }
                slots[address(key)] = slot;
            }
            Index::Hashed(slots) => {
                slots.insert_unique(hash(key), slot, |&slot| {
                    hash(&keys[slot as usize * *width..][..*width])
                });
            }
        }
        slot
    }

    /// Removes `key`, which is at `slot`.
    #[inline(always)]
    pub fn remove(&mut self, slot: Slot, key: &[u32]) -> Note {
        match &mut self.index {
            Index::Direct(slots) => slots[address(key)] = NONE,
            Index::Hashed(slots) => drop(
                slots.find_entry(hash(key), |&other| other == slot).map(|entry| entry.remove()),
            ),
        }
        self.keys[slot as usize * self.width] = NONE;
        self.free.push(slot);
        std::mem::take(&mut self.notes[slot as usize])
    }
}

/// Copies a key to the start of `to`. Most keys are too short to be worth a call of `memcpy`.
#[inline(always)]
pub fn copy(key: &[u32], to: &mut [u32]) {
    match *key {
        [node] => to[0] = node,
        [first, second, edge] => to[..3].copy_from_slice(&[first, second, edge]),
        _ => to[..key.len()].copy_from_slice(key),
    }
}
