//! The parts of a network that stay in one piece whatever its valves and pumps do. Whether the sources
//! reach every node is asked after each switch, and is then a question about these few.

use cosym_core::CompressedRows;

use super::network::Network;

pub(super) struct Zones {
    of_row: Vec<u32>,
    /// For each zone, the links that can switch and have an end in it.
    borders: CompressedRows,
}

impl Zones {
    pub fn new(network: &Network<'_>, switches: &[usize]) -> Zones {
        const NONE: u32 = u32::MAX;
        let mut is_switch = vec![false; network.ends.len()];
        switches.iter().for_each(|&link| is_switch[link] = true);
        let (mut of_row, mut count, mut open) = (vec![NONE; network.nodes.len()], 0, Vec::new());
        for first in 0..of_row.len() {
            if of_row[first] != NONE {
                continue;
            }
            of_row[first] = count;
            open.push(first as u32);
            while let Some(row) = open.pop() {
                for &link in network.incident[row].iter().filter(|&&link| !is_switch[link as usize])
                {
                    let [from, to] = network.ends[link as usize];
                    if std::mem::replace(&mut of_row[(from ^ to ^ row) as usize], count) == NONE {
                        open.push(from ^ to ^ row);
                    }
                }
            }
            count += 1;
        }
        let ends =
            |&link: &usize| network.ends[link].map(|row| [of_row[row as usize], link as u32]);
        Zones {
            borders: CompressedRows::group(count as usize, switches.iter().flat_map(ends)),
            of_row,
        }
    }

    /// For each zone, whether a path reaches it from one of the `roots`. It `passes` a switch from a
    /// row, or does not.
    pub fn reached(
        &self,
        network: &Network<'_>,
        roots: impl Iterator<Item = usize>,
        passes: impl Fn(usize, usize) -> bool,
    ) -> Reach<'_> {
        let mut is_reached = vec![false; self.borders.len()];
        let mut open: Vec<u32> = roots.map(|row| self.of_row[row]).collect();
        while let Some(zone) = open.pop() {
            if std::mem::replace(&mut is_reached[zone as usize], true) {
                continue;
            }
            for &link in &self.borders[zone] {
                let [a, b] = network.ends[link as usize].map(|row| row as usize);
                let (from, to) = if self.of_row[a] == zone { (a, b) } else { (b, a) };
                if !is_reached[self.of_row[to] as usize] && passes(link as usize, from) {
                    open.push(self.of_row[to]);
                }
            }
        }
        Reach { of_row: &self.of_row, is_reached }
    }
}

/// The rows that a search has reached.
pub(super) struct Reach<'a> {
    of_row: &'a [u32],
    is_reached: Vec<bool>,
}

impl Reach<'_> {
    pub fn has(&self, row: usize) -> bool {
        self.is_reached[self.of_row[row] as usize]
    }

    /// The other rows, in order.
    pub fn others(&self) -> Vec<usize> {
        let count = if self.is_reached.contains(&false) { self.of_row.len() } else { 0 };
        (0..count).filter(|&row| !self.has(row)).collect()
    }
}
