//! Draws older nodes with odds `degree * distance^-alpha`, exactly, without weighing them all.
//!
//! The nodes in the 3 by 3 cells around the newcomer are weighed one by one. The rest of the square
//! is covered by one ring of cells on each level of the grid. Such a cell is proposed as if all its
//! mass lay at its nearest corner or side, and rejection corrects that. Every trial is exact on its
//! own, so after many rejections the sampler is free to weigh a wider area one by one.

use cosym_core::Rng;
use rand::RngExt;

use super::grid::Grid;
use super::{Attachment, Position};

/// Bounds are tabled for this many places a side within the parent of the newcomer's cell.
const PLACES: usize = 8;

/// Rejections in a row that widen the exact area, while it is 3 by 3 of the finest cells.
const PATIENCE: usize = 24;

/// Below this the odds may have underflowed, and are worked out again on a new scale.
const LEAST_ODDS: f64 = 1e-200;

/// For each cell of a block, the most that `distance^-alpha` can be, in units of the cell's side.
/// It is zero for the 3 by 3 cells that the level below covers.
type Bounds = [[f64; 6]; 6];

pub(super) struct Sampler<'a> {
    positions: &'a [Position],
    alpha: f64,
    grid: Grid,
    bounds: Vec<Bounds>,
    /// The sites that the newcomer has joined so far.
    joined: Vec<usize>,
    envelope: Envelope,
}

/// Upper bounds on the odds of all older nodes, relative to a node at distance `sqrt(unit)`.
#[derive(Default)]
struct Envelope {
    level: usize,
    unit: f64,
    near: Vec<Near>,
    near_odds: f64,
    /// For each level from `level` up: the factor from its `Bounds` to odds, and its odds in all.
    rings: Vec<(f64, f64)>,
    far_odds: f64,
}

struct Near {
    site: usize,
    odds: f64,
}

fn squared_distance(a: Position, b: Position) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).max(f64::MIN_POSITIVE)
}

fn bounds_at(place: [usize; 2], alpha: f64) -> Bounds {
    let width = 2.0 / PLACES as f64;
    let from = place.map(|place| 2.0 + place as f64 * width);
    let bound = |cell: [usize; 2]| {
        let is_inner = |axis: usize| cell[axis].abs_diff(from[axis] as usize) <= 1;
        let gap = |axis: usize| {
            let start = cell[axis] as f64;
            (start - from[axis] - width).max(from[axis] - start - 1.0).max(0.0)
        };
        if is_inner(0) && is_inner(1) { 0.0 } else { gap(0).hypot(gap(1)).powf(-alpha) }
    };
    std::array::from_fn(|row| std::array::from_fn(|column| bound([column, row])))
}

/// The item whose share of the total holds `target`, which is left as the place within that share.
fn pick(mut odds: impl Iterator<Item = f64>, target: &mut f64) -> Option<usize> {
    odds.position(|odds| {
        let is_here = *target < odds;
        *target -= if is_here { 0.0 } else { odds };
        is_here
    })
}

impl<'a> Sampler<'a> {
    pub fn new(positions: &'a [Position], alpha: f64) -> Sampler<'a> {
        let bounds =
            (0..PLACES * PLACES).map(|i| bounds_at([i % PLACES, i / PLACES], alpha)).collect();
        let (grid, envelope) = Default::default();
        Sampler { positions, alpha, grid, bounds, joined: Vec::new(), envelope }
    }

    /// `distance^-alpha`, relative to the envelope's unit.
    #[inline]
    fn decay(&self, squared_distance: f64) -> f64 {
        (self.envelope.unit / squared_distance).powf(self.alpha / 2.0)
    }

    /// The masses of a level's block around `position`, and their bounds.
    #[inline]
    fn ring(&self, position: Position, level: usize) -> ([[u32; 6]; 6], &Bounds) {
        let places = (self.grid.side(level) * PLACES / 2) as f64;
        let [x, y] = position.map(|coordinate| (coordinate * places) as u32 as usize % PLACES);
        (self.grid.block(level, self.grid.cell(position, level)), &self.bounds[y * PLACES + x])
    }

    fn build_envelope(&mut self, position: Position, level: usize) {
        let mut near = std::mem::take(&mut self.envelope.near);
        near.clear();
        // The coarsest level has 2 by 2 cells, which are all near.
        let ring_levels = level..self.grid.levels() - 1;
        let squared_side = (self.grid.side(level) as f64).powi(-2);
        let mut unit = if ring_levels.is_empty() { f64::INFINITY } else { squared_side };
        for site in self.grid.around(position, level).flatten() {
            let other = &self.grid.sites[site];
            if other.degree > 0 && !self.joined.contains(&site) {
                let squared = squared_distance(position, other.position);
                unit = unit.min(squared);
                near.push(Near { site, odds: squared });
            }
        }
        // Measured from the nearest candidate, no odds can overflow.
        self.envelope.unit = unit;
        for Near { site, odds } in &mut near {
            *odds = f64::from(self.grid.sites[*site].degree) * self.decay(*odds);
        }

        let mut rings = std::mem::take(&mut self.envelope.rings);
        rings.clear();
        let (mut factor, per_level) = (self.decay(squared_side), (-self.alpha).exp2());
        for level in ring_levels {
            let (masses, bounds) = self.ring(position, level);
            let column_odds =
                |x: usize| (0..6).map(|y| masses[y][x] as i32 as f64 * bounds[y][x]).sum();
            rings.push((
                factor,
                factor * std::array::from_fn::<f64, 6, _>(column_odds).iter().sum::<f64>(),
            ));
            factor *= per_level;
        }
        let near_odds = near.iter().map(|near| near.odds).sum();
        let far_odds = rings.iter().map(|(_, odds)| odds).sum();
        self.envelope = Envelope { level, unit, near, near_odds, rings, far_odds };
    }

    /// One trial of rejection sampling. Rounding can put `target` past the end, which rejects too.
    fn trial(&mut self, position: Position, rng: &mut Rng) -> Option<usize> {
        let envelope = &mut self.envelope;
        let mut target = rng.random::<f64>() * (envelope.near_odds + envelope.far_odds);
        if target < envelope.near_odds {
            let chosen = pick(envelope.near.iter().map(|near| near.odds), &mut target)?;
            let site = envelope.near.swap_remove(chosen).site;
            envelope.near_odds = envelope.near.iter().map(|near| near.odds).sum();
            return Some(site);
        }
        target -= envelope.near_odds;
        let ring = pick(envelope.rings.iter().map(|&(_, odds)| odds), &mut target)?;
        let (level, factor) = (envelope.level + ring, envelope.rings[ring].0);
        let (masses, bounds) = self.ring(position, level);
        let (masses, bounds) = (masses.as_flattened(), bounds.as_flattened());
        target /= factor;
        let index = pick(masses.iter().zip(bounds).map(|(&m, b)| f64::from(m) * b), &mut target)?;

        let [column, row] = self.grid.cell(position, level).map(|place| place & !1);
        let cell = [column + index % 6 - 2, row + index / 6 - 2];
        let site = self.grid.point_at(level, cell, rng.random_range(0..masses[index]));
        let decay = self.decay(squared_distance(position, self.grid.sites[site].position));
        let is_accepted = rng.random::<f64>() * factor * bounds[index] < decay;
        (is_accepted && !self.joined.contains(&site)).then_some(site)
    }

    fn draw(&mut self, position: Position, rng: &mut Rng) -> usize {
        loop {
            let Envelope { level, near_odds, far_odds, .. } = self.envelope;
            if near_odds + far_odds > LEAST_ODDS {
                let trials = PATIENCE << (2 * level);
                if let Some(site) = (0..trials).find_map(|_| self.trial(position, rng)) {
                    return site;
                }
            }
            self.build_envelope(position, (level + 1).min(self.grid.levels() - 1));
        }
    }
}

impl Attachment for Sampler<'_> {
    fn attach(&mut self, node: u32, links: usize, edges: &mut Vec<[u32; 2]>, rng: &mut Rng) {
        if node as usize >= self.grid.sites.len() {
            // A new grid whenever the graph has doubled keeps the cells' filling about the same.
            let upcoming = (node as usize + 1).next_power_of_two().min(self.positions.len());
            self.grid = Grid::new(&self.positions[..upcoming], edges);
        }
        let position = self.positions[node as usize];
        self.joined.clear();
        self.build_envelope(position, 0);
        for _ in 0..links {
            let site = self.draw(position, rng);
            self.joined.push(site);
        }
        for &site in &self.joined {
            edges.push([node, self.grid.sites[site].node]);
            self.grid.add_degree(site, 1);
        }
        self.grid.add_degree(self.grid.find(node, position), links as u32);
    }
}
