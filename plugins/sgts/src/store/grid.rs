//! Cuts space into cells, so that the points within reach of one are found in a few of them.
//!
//! A point's *key* has its place on each axis in small units, and the high bits of each place are the
//! cell. A cell is twice as wide as the reach, so on each axis only it and one neighbour matter. The
//! low bits then tell most of the points in those cells to be too far, with no look at their nodes.

pub const MOST_AXES: usize = 3;

const UNITS_PER_CELL: u64 = 64;
const HALF_A_CELL: u64 = UNITS_PER_CELL / 2;

/// The reach is taken to be this much longer, so that rounding cannot put a point beyond it.
const MARGIN: f64 = 1.0 + 1e-6;

/// What the squared gaps of two points may add up to.
const BALL: u64 = 1 << 20;

/// How near two points must be on one axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearness<T> {
    pub reach: T,
    /// The length after which the axis wraps around.
    pub period: Option<T>,
    /// The gaps on all axes that are round lie in a ball, not just in a box.
    pub is_round: bool,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    unit: f64,
    /// After so many, the places start again. Points that are far apart may so have one key.
    units: u64,
    /// The most whole units between two points within reach. With half a cell, one point could find
    /// another that does not find it.
    reach: u64,
    /// How much of [`BALL`] a squared unit takes, rounded down; nothing if the axis is not round.
    share: u64,
}

#[derive(Clone, Debug)]
pub struct Grid {
    axes: Vec<Axis>,
    /// Of a key, for each axis.
    bits: usize,
}

fn bits_per_axis(axes: usize) -> usize {
    63 / axes.max(2)
}

/// The bits of a key that are its cell.
pub fn cell_mask(axes: usize) -> u64 {
    (0..axes)
        .fold(u64::MAX, |mask, axis| mask ^ (UNITS_PER_CELL - 1) << (axis * bits_per_axis(axes)))
}

impl Grid {
    pub fn new(axes: &[Nearness<f64>]) -> Grid {
        let bits = bits_per_axis(axes.len());
        let axis = |&Nearness { reach, period, is_round }: &Nearness<f64>| {
            let reach = if reach > 0.0 { reach * MARGIN } else { 1.0 };
            let (unit, units) = match period.filter(|&period| period > 0.0 && period.is_finite()) {
                None => (reach / HALF_A_CELL as f64, 1 << bits),
                Some(period) => {
                    let cells =
                        ((period / (2.0 * reach)) as u64).clamp(1, (1 << bits) / UNITS_PER_CELL);
                    (period / (cells * UNITS_PER_CELL) as f64, cells * UNITS_PER_CELL)
                }
            };
            let share = if is_round { (BALL as f64 * (unit / reach).powi(2)) as u64 } else { 0 };
            let reach = ((reach / unit) as u64).min(HALF_A_CELL - 1);
            Axis { unit, units, reach, share: share.min(BALL) }
        };
        Grid { axes: axes.iter().map(axis).collect(), bits }
    }

    pub fn key(&self, coordinates: impl Iterator<Item = f64>) -> u64 {
        let place = |(axis, at): (&Axis, f64)| {
            ((at / axis.unit).floor() as i64).rem_euclid(axis.units as i64) as u64
        };
        self.axes
            .iter()
            .zip(coordinates)
            .map(place)
            .zip(0..)
            .map(|(place, axis)| place << (self.bits * axis))
            .sum()
    }

    #[inline(always)]
    fn place(&self, key: u64, axis: usize) -> u64 {
        key >> (self.bits * axis) & ((1 << self.bits) - 1)
    }

    /// The cells that have points within reach of `key`, each once, and how many they are.
    #[inline]
    pub fn around(&self, key: u64) -> ([u64; 1 << MOST_AXES], usize) {
        let (mut all, mut count) = ([key & cell_mask(self.axes.len()); _], 1);
        for (number, &Axis { units, .. }) in self.axes.iter().enumerate() {
            let place = self.place(key, number);
            let own = place - place % UNITS_PER_CELL;
            let step =
                if place - own < HALF_A_CELL { units - UNITS_PER_CELL } else { UNITS_PER_CELL };
            let other = (own + step).checked_sub(units).unwrap_or(own + step);
            if other != own {
                (0..count).for_each(|at| {
                    all[count + at] = all[at] ^ (own ^ other) << (self.bits * number)
                });
                count *= 2;
            }
        }
        (all, count)
    }

    /// Adds to `near` those of `points` that may be within reach of `key`.
    #[inline]
    pub fn sift<T: Copy>(&self, key: u64, points: &[(T, u64)], near: &mut Vec<T>) {
        match self.axes.len() {
            1 => self.sift_in::<T, 1>(key, points, near),
            2 => self.sift_in::<T, 2>(key, points, near),
            _ => self.sift_in::<T, MOST_AXES>(key, points, near),
        }
    }

    /// With no branch on the answers, which are as good as random.
    #[inline(always)]
    fn sift_in<T: Copy, const AXES: usize>(
        &self,
        key: u64,
        points: &[(T, u64)],
        near: &mut Vec<T>,
    ) {
        let axes: [_; AXES] = std::array::from_fn(|axis| (self.axes[axis], self.place(key, axis)));
        let mut found = near.len();
        near.extend(points.iter().map(|point| point.0));
        for &(point, other) in points {
            let (mut taken, mut is_in_box) = (0_u64, true);
            for (number, (axis, own)) in axes.iter().enumerate() {
                let direct = own.abs_diff(self.place(other, number));
                let gap = direct.min(axis.units - direct).saturating_sub(1);
                // Where this wraps around, the point is outside the box anyway.
                taken = taken.wrapping_add(gap.wrapping_mul(gap).wrapping_mul(axis.share));
                is_in_box &= gap <= axis.reach;
            }
            near[found] = point;
            found += usize::from(is_in_box & (taken <= BALL));
        }
        near.truncate(found);
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;

    use super::*;
    use crate::store::fraction;

    #[test]
    fn each_of_two_points_finds_the_other_or_neither_does() {
        for period in [None, Some(6.0), Some(8.0 * MARGIN)] {
            let grid = Grid::new(&[Nearness { reach: 1.0, period, is_round: true }]);
            let finds = |key: u64, other: u64| {
                let ((cells, count), mut near) = (grid.around(key), Vec::new());
                grid.sift(key, &[((), other)], &mut near);
                cells[..count].contains(&(other & cell_mask(1))) && near.len() == 1
            };
            for (a, b) in itertools::iproduct!(0..128, 0..128) {
                assert_eq!(finds(a, b), finds(b, a), "{a} and {b}");
            }
        }
    }

    #[test]
    fn points_within_reach_are_always_found() {
        let mut rng = Seed(1).rng();
        for trial in 0..50_000 {
            let (axes, reach) = (1 + trial % MOST_AXES, 0.1 + 3.0 * fraction(&mut rng));
            let period = (trial % 2 == 0).then(|| 0.5 + 20.0 * fraction(&mut rng));
            let grid = Grid::new(&vec![Nearness { reach, period, is_round: true }; axes]);
            let mut point =
                |size: f64| [0; MOST_AXES].map(|_| size * (2.0 * fraction(&mut rng) - 1.0));
            let (a, gaps) = (point(30.0), point(reach));
            if gaps[..axes].iter().map(|gap| gap * gap).sum::<f64>() <= reach * reach {
                let b = (0..axes).map(|axis| a[axis] + gaps[axis] + period.unwrap_or(0.0));
                let (a, b) = (grid.key(a.into_iter()), grid.key(b));
                let (cells, count) = grid.around(a);
                let found = cells[..count].iter().filter(|&&cell| cell == b & cell_mask(axes));
                let mut near = Vec::new();
                grid.sift(a, &[((), b)], &mut near);
                assert!(found.count() == 1 && near.len() == 1, "{grid:?}");
            }
        }
    }
}
