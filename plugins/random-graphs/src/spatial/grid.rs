//! Nodes sorted into the cells of a grid, under a pyramid of coarser grids that sum their degrees.

use std::ops::Range;

use cosym_core::CompressedRows;

use super::Position;

/// Empty cells around each level, so that a block of cells never needs clipping.
const MARGIN: usize = 2;

/// A cell's column and row.
pub(super) type Cell = [usize; 2];

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub position: Position,
    pub node: u32,
    /// Zero until the node arrives.
    pub degree: u32,
}

/// Level 0 is the finest, and each next level has half as many cells a side, down to 2.
#[derive(Default)]
pub(super) struct Grid {
    /// Row by row of level 0.
    pub sites: Vec<Site>,
    /// Where each cell of level 0 starts in `sites`.
    starts: Vec<u32>,
    /// Each level's sums of degrees, row by row, with the margin.
    masses: Vec<Vec<u32>>,
}

impl Grid {
    /// A grid with one to four of `positions` in a cell, and the degrees that `edges` give them.
    pub fn new(positions: &[Position], edges: &[[u32; 2]]) -> Grid {
        let levels = positions.len().max(4).ilog(4) as usize;
        let side = 1_usize << levels;
        let masses = (0..levels).map(|level| vec![0; ((side >> level) + 2 * MARGIN).pow(2)]);
        let mut grid = Grid { masses: masses.collect(), ..Grid::default() };

        let mut degrees = vec![0; positions.len()];
        edges.as_flattened().iter().for_each(|&node| degrees[node as usize] += 1);
        let cell_of = |position| grid.cell(position, 0);
        let number = |[column, row]: Cell| (row * side + column) as u32;
        let pairs = (0..).zip(positions).map(|(node, &position)| [number(cell_of(position)), node]);
        let cells = CompressedRows::group(side * side, pairs);

        grid.sites.reserve_exact(positions.len());
        for (index, nodes) in cells.iter().enumerate() {
            grid.starts.push(grid.sites.len() as u32);
            let site = |&node: &u32| Site {
                position: positions[node as usize],
                node,
                degree: degrees[node as usize],
            };
            grid.sites.extend(nodes.iter().map(site));
            let mass = nodes.iter().map(|&node| degrees[node as usize]).sum();
            grid.add_mass([index % side, index / side], mass);
        }
        grid.starts.push(grid.sites.len() as u32);
        grid
    }

    pub fn levels(&self) -> usize {
        self.masses.len()
    }

    /// How many cells a level has on each side.
    pub fn side(&self, level: usize) -> usize {
        1 << (self.levels() - level)
    }

    pub fn cell(&self, position: Position, level: usize) -> Cell {
        position.map(|coordinate| (coordinate * self.side(level) as f64) as u32 as usize)
    }

    fn mass_index(&self, level: usize, [column, row]: Cell) -> usize {
        (row + MARGIN) * (self.side(level) + 2 * MARGIN) + column + MARGIN
    }

    fn add_mass(&mut self, cell: Cell, mass: u32) {
        for level in 0..self.levels() {
            let index = self.mass_index(level, cell.map(|place| place >> level));
            self.masses[level][index] += mass;
        }
    }

    pub fn add_degree(&mut self, site: usize, degree: u32) {
        self.sites[site].degree += degree;
        self.add_mass(self.cell(self.sites[site].position, 0), degree);
    }

    /// The sites in the cells of level 0 that lie in `columns` of `row`.
    fn run(&self, row: usize, columns: Range<usize>) -> Range<usize> {
        let starts = &self.starts[row * self.side(0)..];
        starts[columns.start] as usize..starts[columns.end] as usize
    }

    /// The site of `node`, which lies at `position`.
    pub fn find(&self, node: u32, position: Position) -> usize {
        let [column, row] = self.cell(position, 0);
        let mut sites = self.run(row, column..column + 1);
        sites.find(|&site| self.sites[site].node == node).expect("the node is in its cell")
    }

    /// The sites in the 3 by 3 cells of `level` around `position`, as runs of `sites`.
    pub fn around(&self, position: Position, level: usize) -> impl Iterator<Item = Range<usize>> {
        let span =
            |at: usize| at.saturating_sub(1) << level..(at + 2).min(self.side(level)) << level;
        let [columns, rows] = self.cell(position, level).map(span);
        rows.map(move |row| self.run(row, columns.clone()))
    }

    /// The masses of the 6 by 6 cells of `level` that make up the parent of `cell` and its neighbours.
    #[inline]
    pub fn block(&self, level: usize, cell: Cell) -> [[u32; 6]; 6] {
        let stride = self.side(level) + 2 * MARGIN;
        let corner = self.mass_index(level, cell.map(|place| place & !1)) - 2 * stride - 2;
        let masses = &self.masses[level][corner..];
        std::array::from_fn(|row| std::array::from_fn(|column| masses[row * stride..][..6][column]))
    }

    /// The site that holds unit number `unit` of the mass of a cell.
    pub fn point_at(&self, level: usize, mut cell: Cell, mut unit: u32) -> usize {
        let mut holds_it = |mass: u32| unit.checked_sub(mass).map(|rest| unit = rest).is_none();
        for finer in (0..level).rev() {
            let children =
                [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[x, y]| [2 * cell[0] + x, 2 * cell[1] + y]);
            let mass = |child| self.masses[finer][self.mass_index(finer, child)];
            cell =
                children.into_iter().find(|&child| holds_it(mass(child))).expect("masses add up");
        }
        let mut sites = self.run(cell[1], cell[0]..cell[0] + 1);
        sites.find(|&site| holds_it(self.sites[site].degree)).expect("masses add up")
    }
}
