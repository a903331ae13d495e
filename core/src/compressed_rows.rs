//! Many short lists of numbers in two flat arrays.

use std::ops::Index;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A list of numbers for each of `0..len`, such as each node's neighbours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompressedRows {
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Default for CompressedRows {
    fn default() -> CompressedRows {
        CompressedRows { bounds: vec![0], items: Vec::new() }
    }
}

impl CompressedRows {
    /// Sorts `[list, item]` pairs into `len` lists. Items keep their order within a list.
    pub fn group(len: usize, pairs: impl Iterator<Item = [u32; 2]> + Clone) -> CompressedRows {
        // Counted two places ahead, so that filling moves each bound to where it belongs.
        let mut bounds = vec![0_u32; len + 2];
        pairs.clone().for_each(|[list, _]| bounds[list as usize + 2] += 1);
        for list in 1..bounds.len() {
            bounds[list] += bounds[list - 1];
        }
        let mut items = vec![0; bounds.pop().unwrap_or(0) as usize];
        pairs.for_each(|[list, item]| {
            let next = &mut bounds[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        CompressedRows { bounds, items }
    }

    /// Adds a list at the end.
    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    /// How many lists there are.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items of all the lists, one list after another.
    pub fn items(&self) -> &[u32] {
        &self.items
    }

    /// The lists in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.bounds.windows(2).map(|bounds| &self.items[bounds[0] as usize..bounds[1] as usize])
    }

    /// Every `[list, item]` pair, in order.
    pub fn pairs(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        (0..).zip(self.iter()).flat_map(|(list, items)| items.iter().map(move |&item| [list, item]))
    }

    /// For lists whose items are list numbers: which lists hold each number.
    pub fn reversed(&self) -> CompressedRows {
        CompressedRows::group(self.len(), self.pairs().map(|[list, item]| [item, list]))
    }

    /// Sorts each list and drops its repeats.
    pub fn sort_and_dedup(&mut self) {
        let (mut start, mut kept) = (0, 0);
        for bound in &mut self.bounds[1..] {
            let end = *bound as usize;
            self.items[start..end].sort_unstable();
            let first = kept;
            for at in start..end {
                if kept == first || self.items[kept - 1] != self.items[at] {
                    self.items[kept] = self.items[at];
                    kept += 1;
                }
            }
            (start, *bound) = (end, kept as u32);
        }
        self.items.truncate(kept);
    }
}

impl Index<u32> for CompressedRows {
    type Output = [u32];

    #[inline]
    fn index(&self, list: u32) -> &[u32] {
        &self.items[self.bounds[list as usize] as usize..self.bounds[list as usize + 1] as usize]
    }
}

impl<L: IntoIterator<Item = u32>> FromIterator<L> for CompressedRows {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> CompressedRows {
        let mut all = CompressedRows::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}

impl Serialize for CompressedRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for CompressedRows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<CompressedRows, D::Error> {
        Ok(Vec::<Vec<u32>>::deserialize(deserializer)?.into_iter().collect())
    }
}
