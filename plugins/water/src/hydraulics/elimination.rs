//! Solves for the heads of a network of linear conductances.
//!
//! This is a sparse Cholesky factorisation in the form of Grassmann, Taksar and Heyman: a pivot is
//! the sum of a node's remaining conductances, never a difference. So an open valve beside a closed
//! one, whose conductances are fifteen orders apart, loses no digits.

use anyhow::{Result, anyhow, ensure};
use cosym_core::CompressedRows;
use cosym_graphs::SimpleGraph;
use cosym_graphs::elimination::SymbolicElimination;

/// The most multiplications in one factorisation. A planar million nodes need far fewer.
const MOST_WORK: usize = 1 << 29;

/// Rows are interleaved within stretches of this many, whose values fit in the cache.
const STRETCH: u32 = 2048;

/// Rows with this many entries or more are not told apart when they are interleaved.
const MANY_ENTRIES: u32 = 3;

/// The order in which nodes are eliminated, and what each elimination touches.
pub(super) struct Elimination {
    /// For each node, its place in the order, which is called its row.
    pub rows: Vec<u32>,
    /// For each row, the later rows that it is joined to when its turn comes. Each is an entry.
    later: CompressedRows,
    /// For each row, where its entries start.
    starts: Vec<u32>,
    /// For each pair of a row's entries, the entry that joins their two rows.
    fills: Vec<u32>,
}

/// The values of one linear system.
#[derive(Clone, Default)]
pub(super) struct Equations {
    /// The conductance of each entry.
    pub entries: Vec<f64>,
    /// For each row, its conductance to a head of zero, and the flow into it. Solving replaces them
    /// by the inverse of its pivot, and its head.
    pub rows: Vec<[f64; 2]>,
}

/// For each row of an order, the later rows that it is joined to when its turn comes: its own later
/// neighbours, and what earlier rows have left to it.
fn fill_in(neighbours: &CompressedRows, order: &[u32], rows: &[u32]) -> Result<CompressedRows> {
    let (mut elimination, mut work) = (SymbolicElimination::new(rows.len()), 0);
    for (row, &node) in (0..).zip(order) {
        let later = neighbours[node].iter().map(|&n| rows[n as usize]).filter(|&r| r > row);
        work += elimination.eliminate(later).later.len().pow(2) / 2;
        ensure!(work <= MOST_WORK, "the network is too densely meshed to solve");
    }
    Ok(elimination.into_later())
}

/// An order of the rows with the same fill, in which neighbouring rows seldom wait for each other and
/// mostly have equally many entries. A processor then works on several at once.
fn interleaved(later: &CompressedRows) -> Vec<u32> {
    let (mut heights, mut order) = (vec![0; later.len()], Vec::with_capacity(later.len()));
    for first in (0..later.len() as u32).step_by(STRETCH as usize) {
        let stretch = first..(first + STRETCH).min(later.len() as u32);
        for row in stretch.clone() {
            if let Some(&parent) = later[row].first().filter(|parent| stretch.contains(parent)) {
                heights[parent as usize] = heights[parent as usize].max(heights[row as usize] + 1);
            }
        }
        let rank = |row: u32| {
            (MANY_ENTRIES + 1) * heights[row as usize] + MANY_ENTRIES.min(later[row].len() as u32)
        };
        let ranks = stretch.clone().map(rank).max().unwrap_or(0) as usize + 1;
        order.extend_from_slice(
            CompressedRows::group(ranks, stretch.map(|row| [rank(row), row])).items(),
        );
    }
    order
}

pub(super) fn inverse(permutation: &[u32]) -> Vec<u32> {
    let mut inverse = vec![0; permutation.len()];
    (0..).zip(permutation).for_each(|(place, &item)| inverse[item as usize] = place);
    inverse
}

impl Elimination {
    pub fn new(nodes: usize, edges: &[[u32; 2]]) -> Result<Elimination> {
        let graph = SimpleGraph::new(nodes, edges.iter().copied());
        let neighbours = graph.neighbours();
        let (order, mut rows, _) =
            amd::order(nodes as u32, &starts(neighbours), neighbours.items(), &Default::default())
                .map_err(|status| anyhow!("cannot order the equations: {status:?}"))?;
        let later = fill_in(neighbours, &order, &rows)?;
        // A row's later rows are its ancestors, and so stay in order.
        let order = interleaved(&later);
        let places = inverse(&order);
        let place = |&row: &u32| places[row as usize];
        let later: CompressedRows = order.iter().map(|&row| later[row].iter().map(place)).collect();
        rows.iter_mut().for_each(|row| *row = place(row));

        let (starts, mut fills) = (starts(&later), Vec::new());
        for joined in later.iter() {
            for (place, &first) in joined.iter().enumerate() {
                let mut entries = (starts[first as usize]..).zip(&later[first]);
                let entry_of =
                    |second| entries.find(|&(_, row)| row == second).map(|(entry, _)| entry);
                fills.extend(joined[place + 1..].iter().filter_map(entry_of));
            }
        }
        Ok(Elimination { rows, later, starts, fills })
    }

    /// The entry that joins two rows between which there is an edge.
    pub fn entry(&self, [a, b]: [u32; 2]) -> u32 {
        let (first, second) = (a.min(b), a.max(b));
        self.starts[first as usize] + self.later[first].partition_point(|&row| row < second) as u32
    }

    pub fn entry_count(&self) -> usize {
        self.later.items().len()
    }

    /// Solves in place. In a part of the network without any fixed head, one row gets the head zero.
    pub fn solve(&self, Equations { entries, rows }: &mut Equations) {
        let (later, mut fills) = (self.later.items(), &self.fills[..]);
        let (entries, rows) = (&mut entries[..later.len()], &mut rows[..]);
        // Most rows have one entry or two, and a loop of a constant length is unrolled.
        for (row, (start, end)) in self.spans().enumerate() {
            match end - start {
                1 => eliminate(row, (start, 1), later, &mut fills, entries, rows),
                2 => eliminate(row, (start, 2), later, &mut fills, entries, rows),
                3 => eliminate(row, (start, 3), later, &mut fills, entries, rows),
                count => eliminate(row, (start, count), later, &mut fills, entries, rows),
            }
        }
        self.substitute_back(entries, rows);
    }

    /// From a `solved` system, the heads that a unit of flow into one row would give by itself.
    pub fn respond(&self, solved: &Equations, row: usize, heads: &mut Vec<[f64; 2]>) {
        heads.clear();
        heads.resize(solved.rows.len(), [0.0; 2]);
        heads[row][1] = 1.0;
        for row in std::iter::successors(Some(row as u32), |&row| self.later[row].first().copied())
        {
            let (inflow, shares) =
                (heads[row as usize][1], &solved.entries[self.starts[row as usize] as usize..]);
            self.later[row]
                .iter()
                .zip(shares)
                .for_each(|(&it, share)| heads[it as usize][1] += share * inflow);
            heads[row as usize][1] = inflow * solved.rows[row as usize][0];
        }
        self.substitute_back(&solved.entries, heads);
    }

    /// For each row, where its entries start and end.
    fn spans(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + ExactSizeIterator {
        self.starts.windows(2).map(|pair| (pair[0] as usize, pair[1] as usize))
    }

    fn substitute_back(&self, entries: &[f64], rows: &mut [[f64; 2]]) {
        let later = self.later.items();
        let entries = &entries[..later.len()];
        for (row, (start, end)) in self.spans().enumerate().rev() {
            let term = |entry: usize| entries[entry] * rows[later[entry] as usize][1];
            rows[row][1] += match end - start {
                1 => term(start),
                2 => term(start) + term(start + 1),
                _ => (start..end).map(term).sum(),
            };
        }
    }
}

/// Shares out a row among its later rows, and leaves the shares in its entries.
#[inline(always)]
fn eliminate(
    row: usize,
    (start, count): (usize, usize),
    later: &[u32],
    fills: &mut &[u32],
    entries: &mut [f64],
    rows: &mut [[f64; 2]],
) {
    let (own, rest) = entries[start..].split_at_mut(count);
    let [ground, inflow] = rows[row];
    let pivot = own.iter().fold(ground, |sum, entry| sum + entry);
    let inverse = if pivot > 0.0 { 1.0 / pivot } else { 0.0 };
    rows[row] = [inverse, inflow * inverse];
    for (place, &other) in later[start..][..count].iter().enumerate() {
        let (share, other) = (own[place] * inverse, &mut rows[other as usize]);
        *other = [other[0] + share * ground, other[1] + share * inflow];
        own[place] = share;
        let joints;
        (joints, *fills) = fills.split_at(count - place - 1);
        for (&joint, second) in joints.iter().zip(&own[place + 1..]) {
            rest[joint as usize - start - count] += share * second;
        }
    }
}

/// Where each list starts among all the items, and where the last ends.
fn starts(lists: &CompressedRows) -> Vec<u32> {
    let ends = lists.iter().scan(0, |end, list| {
        *end += list.len() as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
