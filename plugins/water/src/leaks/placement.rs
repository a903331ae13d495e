//! Places pressure sensors so that they tell leaks apart.
//!
//! Two leaks are told apart if no size of the one gives the readings of the other. Sensors are added
//! one by one, each where it does that most for pairs of leaks that lie far apart.

use anyhow::{Context, Result, ensure};
use cosym_core::solver::Site;
use cosym_core::{Plant, Seed, tasks};
use itertools::Itertools;
use rand::seq::IteratorRandom;

use super::NEARBY;
use super::detector::{precise_network, typical_leak};
use super::distances::{along_pipes, spread_junctions};
use crate::hydraulics::{DAY, Reading, Simulator};

/// How many places for leaks and for sensors, and how many pairs of leaks, are looked at.
const LEAKS: usize = 250;
const SITES: usize = 800;
const PAIRS: usize = 4000;

/// The metres by which a day's mean pressure must differ for that to be seen.
const VISIBLE: f64 = 0.02;

/// The sums of products of two leaks' effects, over the sensors so far.
#[derive(Clone, Copy, Default)]
struct Overlap {
    first: f64,
    both: f64,
    second: f64,
}

impl Overlap {
    fn with(self, a: f64, b: f64) -> Overlap {
        Overlap { first: self.first + a * a, both: self.both + a * b, second: self.second + b * b }
    }

    /// From 0, if the second leak can pass for the first, towards 1.
    fn distinction(self) -> f64 {
        let unexplained = self.first - self.both * self.both / self.second.max(f64::MIN_POSITIVE);
        unexplained / (unexplained + VISIBLE * VISIBLE)
    }
}

/// The junctions for `count` sensors, in order.
pub fn place_sensors(plant: &Plant, count: usize, seed: Seed) -> Result<Vec<u32>> {
    let mut sites = spread_junctions(plant, SITES.max(count));
    ensure!(count <= sites.len(), "{count} sensors are more than the {} junctions", sites.len());
    let leaks = spread_junctions(plant, LEAKS);
    let effects = effects(plant, &leaks, &sites)?;
    let forest = along_pipes(plant);
    let near = leaks.iter().map(|&leak| forest.around(leak, NEARBY)).collect_vec();
    let pairs = (0..leaks.len()).cartesian_product(0..leaks.len());
    let pairs =
        pairs.filter(|&(a, b)| !near[a].contains_key(&leaks[b])).sample(&mut seed.rng(), PAIRS);
    let mut by_site =
        (0..sites.len()).map(|site| effects.iter().map(|it| it[site]).collect_vec()).collect_vec();
    let (mut overlaps, mut chosen) = (vec![Overlap::default(); pairs.len()], Vec::new());
    while chosen.len() < count {
        let with = |seen: &[f64]| {
            let both = overlaps.iter().zip(&pairs);
            both.map(|(overlap, &(a, b))| overlap.with(seen[a], seen[b])).collect_vec()
        };
        // One sensor tells no leaks apart, so the first goes where it sees the most.
        let merit = |seen: &Vec<f64>| -> f64 {
            match chosen.is_empty() {
                true => seen.iter().map(|it| it * it / (it * it + VISIBLE * VISIBLE)).sum(),
                false => with(seen).into_iter().map(Overlap::distinction).sum(),
            }
        };
        let best =
            by_site.iter().map(merit).position_max_by(f64::total_cmp).context("no junctions")?;
        overlaps = with(&by_site.swap_remove(best));
        chosen.push(sites.swap_remove(best));
    }
    chosen.sort_unstable();
    Ok(chosen)
}

/// For each leak, the change of pressure at each site, in the middle of the first day.
fn effects(plant: &Plant, leaks: &[u32], sites: &[u32]) -> Result<Vec<Vec<f64>>> {
    let network = precise_network(plant)?;
    let pressure = |&node: &u32| Reading::new(&network, "pressure", Site::Node(node));
    let readings: Vec<Reading> = sites.iter().map(pressure).try_collect()?;
    let mut simulator = Simulator::new(&network);
    [0, DAY / 2].into_iter().try_for_each(|time| simulator.run_until(time))?;
    let flow = typical_leak(simulator.total_demand());
    tasks::map("placing sensors", leaks.len(), |leak| {
        Ok(simulator.clone().effect_of(&readings, |it| it.draw_from(leaks[leak], flow)))
    })
}
