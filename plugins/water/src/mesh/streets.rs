//! Points, and the edges between them that a mesh may use.

use cosym_core::Rng;
use delaunator::{EMPTY, Point, next_halfedge, prev_halfedge, triangulate};
use rand::RngExt;

/// The side of a cell of the grid, in metres, and how many cells there are for each point.
const CELL: f64 = 75.0;
const CELLS_PER_POINT: f64 = 1.6;

/// The share of a cell's side that its point keeps from the border.
const MARGIN: f64 = 0.1;

/// With fewer streets than this for each edge, all sides of the triangles become streets.
const CHOICE: f64 = 1.2;

/// No two of the edges cross, and together they connect the points.
pub(crate) struct Streets {
    pub points: Vec<[f64; 2]>,
    pub edges: Vec<[u32; 2]>,
}

impl Streets {
    /// Points in a rectangle that is `aspect` times as wide as high, with room for `wanted` edges.
    /// Each has a cell of its own, so that no edge is absurdly short.
    pub fn scatter(nodes: usize, wanted: usize, aspect: f64, rng: &mut Rng) -> Streets {
        let cells = nodes as f64 * CELLS_PER_POINT;
        let rows = ((cells / aspect).sqrt().round() as usize).max(2);
        let cells = (cells / rows as f64).ceil() as usize * rows;
        let mut chosen = rand::seq::index::sample(rng, cells, nodes).into_vec();
        chosen.sort_unstable();
        let mut within = |cell: usize| {
            ((cell as f64 + rng.random_range(MARGIN..1.0 - MARGIN)) * CELL * 100.0).round() / 100.0
        };
        let points: Vec<_> =
            chosen.into_iter().map(|cell| [within(cell / rows), within(cell % rows)]).collect();

        let triangles =
            triangulate(&points.iter().map(|&[x, y]| Point { x, y }).collect::<Vec<_>>());
        let (corners, twins) = (&triangles.triangles, &triangles.halfedges);
        let ends = |side: usize| [corners[side], corners[next_halfedge(side)]];
        let faces_acute_angle = |side: usize| {
            let ([a, b], c) =
                (ends(side).map(|end| points[end]), points[corners[prev_halfedge(side)]]);
            (a[0] - c[0]) * (b[0] - c[0]) + (a[1] - c[1]) * (b[1] - c[1]) > 0.0
        };
        let is_gabriel = |&side: &usize| {
            faces_acute_angle(side) && (twins[side] == EMPTY || faces_acute_angle(twins[side]))
        };
        let (mut sides, others): (Vec<_>, Vec<_>) =
            (0..corners.len()).filter(|&side| side < twins[side]).partition(is_gabriel);
        if (sides.len() as f64) < CHOICE * wanted as f64 {
            sides.extend(others);
        }
        let mut edges: Vec<_> =
            sides.into_iter().map(|side| ends(side).map(|end| end as u32)).collect();
        if corners.is_empty() {
            // The points lie on one line.
            edges.extend(triangles.hull.windows(2).map(|pair| [pair[0] as u32, pair[1] as u32]));
        }
        edges.sort_unstable_by_key(|&[a, b]| [a.min(b), a.max(b)]);
        Streets { points, edges }
    }

    /// For each point, the metres to the middle of the town, along the axes.
    pub fn remoteness(&self) -> Vec<u64> {
        let mean = |axis: usize| {
            self.points.iter().map(|it| it[axis]).sum::<f64>() / self.points.len() as f64
        };
        let middle = [mean(0), mean(1)];
        let remoteness =
            |point: &[f64; 2]| (0..2).map(|i| (point[i] - middle[i]).abs() as u64).sum();
        self.points.iter().map(remoteness).collect()
    }

    pub fn length(&self, edge: usize) -> f64 {
        let [a, b] = self.edges[edge].map(|end| self.points[end as usize]);
        ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
    }
}
