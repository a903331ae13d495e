//! The distances of every node from a few landmarks. They give the mean path of a wiring, and tell
//! by how much a new wire would shorten paths.

use std::array::from_fn;

const LANDMARKS: usize = 64;

/// Also stands for no path at all.
const FAR: u8 = u8::MAX;

type Distances = [u8; LANDMARKS];

#[derive(Default)]
pub(crate) struct Landmarks(Vec<Distances>);

impl Landmarks {
    /// The landmarks are spread evenly over the nodes' numbers, starting `offset` of a step from the
    /// first. It is quickest if the `wires` come by level.
    pub fn new(nodes: usize, wires: &[[u32; 2]], offset: f64) -> Landmarks {
        let first = (offset * nodes as f64) as usize;
        let mut all = vec![[FAR; LANDMARKS]; nodes];
        (0..LANDMARKS).for_each(|mark| all[(first + mark * nodes) / LANDMARKS][mark] = 0);
        loop {
            let mut changes = [0; LANDMARKS];
            let mut relax = |from: u32, to: u32| {
                let (from, to) = (all[from as usize], &mut all[to as usize]);
                let nearer: Distances = from_fn(|mark| to[mark].min(from[mark].saturating_add(1)));
                changes = from_fn(|mark| changes[mark] | nearer[mark] ^ to[mark]);
                *to = nearer;
            };
            wires.iter().for_each(|&[node, source]| relax(source, node));
            wires.iter().rev().for_each(|&[node, source]| relax(node, source));
            if changes == [0; LANDMARKS] {
                return Landmarks(all);
            }
        }
    }

    /// The mean from the landmarks that reach most nodes, which are those of the largest component.
    pub fn mean_path(&self) -> Option<f64> {
        let (mut sums, mut counts) = ([0_u32; LANDMARKS], [0_u32; LANDMARKS]);
        for distances in &self.0 {
            for (mark, &distance) in distances.iter().enumerate() {
                sums[mark] += u32::from(if distance < FAR { distance } else { 0 });
                counts[mark] += u32::from(distance < FAR);
            }
        }
        let most = counts.into_iter().max().filter(|&most| most > 1)?;
        let widest = sums.into_iter().zip(counts).filter(|&(_, count)| count == most);
        let total: f64 = widest.clone().map(|(sum, _)| f64::from(sum)).sum();
        Some(total / widest.count() as f64 / f64::from(most - 1))
    }

    /// By how many steps a wire between `a` and `b` would shorten the way to one of them, on average.
    #[inline]
    pub fn shortcut(&self, a: u32, b: u32) -> f32 {
        const LONGEST: u8 = 16;
        let pairs = self.0[a as usize].iter().zip(&self.0[b as usize]);
        let saved = pairs.map(|(a, &b)| u16::from(a.abs_diff(b).saturating_sub(1).min(LONGEST)));
        f32::from(saved.sum::<u16>()) / LANDMARKS as f32
    }
}
