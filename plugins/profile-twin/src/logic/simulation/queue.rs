//! The order in which a change is followed.

use crate::wiring::Wiring;

/// The nodes that are due, by level. Each has a *reach*: through how many more gates of several
/// inputs a change is followed from it.
pub(super) struct LevelQueue {
    levels: Vec<Vec<u32>>,
    /// For each node, 1 more than its reach, or 0 if it is not due.
    reaches: Vec<u8>,
    count: usize,
    /// No node is due outside these levels.
    lowest: usize,
    highest: usize,
}

impl LevelQueue {
    pub fn new(wiring: &Wiring<'_>) -> LevelQueue {
        let depth = wiring.levels.iter().copied().max().unwrap_or(0) as usize;
        let (levels, reaches) = (vec![Vec::new(); depth + 1], vec![0; wiring.levels.len()]);
        LevelQueue { levels, reaches, count: 0, lowest: 0, highest: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn contains(&self, node: u32) -> bool {
        self.reaches[node as usize] > 0
    }

    /// A node that is there already keeps the greater reach.
    #[inline(always)]
    pub fn push(&mut self, wiring: &Wiring<'_>, node: u32, reach: u8) {
        let known = &mut self.reaches[node as usize];
        if *known == 0 {
            let level = wiring.levels[node as usize] as usize;
            self.levels[level].push(node);
            (self.lowest, self.highest) = match self.count {
                0 => (level, level),
                _ => (self.lowest.min(level), self.highest.max(level)),
            };
            self.count += 1;
        }
        *known = (*known).max(reach + 1);
    }

    /// A node of the lowest level, or else of the highest, with its reach.
    #[inline(always)]
    pub fn pop<const LOWEST: bool>(&mut self) -> Option<(u32, u8)> {
        self.count = self.count.checked_sub(1)?;
        loop {
            match self.levels[if LOWEST { self.lowest } else { self.highest }].pop() {
                Some(node) => {
                    return Some((node, std::mem::take(&mut self.reaches[node as usize]) - 1));
                }
                None if LOWEST => self.lowest += 1,
                None => self.highest -= 1,
            }
        }
    }
}
