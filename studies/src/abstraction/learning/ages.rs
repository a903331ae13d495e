//! How long a node has been in its stage: in fine bins for the fit, and in a few phases for the model.

use itertools::Itertools;

use super::features::AGE_STEPS;
use super::sample::Sample;

/// The bins reach as far as this share of each rule's firings.
const COVERED_SHARE: f64 = 0.995;
/// There is a bin for so much of the square root of the firings, within these bounds.
const ROOT_PER_BIN: f64 = 3.0;
const BINS: [usize; 2] = [4, 32];
/// A further phase must raise the logarithm of the likelihood by this much for each stage, or it is chance.
const LEAST_EVIDENCE: f64 = 4.0;
const MOST_PHASES: usize = 24;

/// The ages in a sample. The stage is the feature before.
#[derive(Clone, Copy)]
pub struct Ages<'a> {
    pub sample: &'a Sample,
    pub feature: usize,
}

impl Ages<'_> {
    /// The firings and the exposure in each of so many stages, at each of so many ages.
    pub fn table(&self, stages: usize, ages: usize) -> Vec<Vec<[f64; 2]>> {
        let value = |row, feature| self.sample.value(row, feature) as usize;
        let class =
            |row| value(row, self.feature - 1) * ages + value(row, self.feature).min(ages - 1);
        self.sample.by_class(stages * ages, class).chunks(ages).map(<[_]>::to_vec).collect()
    }

    /// The step before which nearly all firings are.
    fn reach(&self) -> usize {
        let step = |row| (self.sample.value(row, self.feature) as usize).min(AGE_STEPS);
        let mut left = COVERED_SHARE * self.sample.total_firings();
        let within =
            self.sample.by_class(AGE_STEPS + 1, step).into_iter().take_while(|[firings, _]| {
                left -= firings;
                left > 0.0
            });
        within.count() + 1
    }
}

/// Bins that are even in the square root of the age, so that young nodes are told apart best.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The recorded steps in a bin.
    stride: usize,
    /// The last has no end.
    pub bins: usize,
    /// The length of a run.
    pub until: f64,
}

impl Grid {
    pub fn new(all: &[Ages], until: f64) -> Grid {
        let reach = all.iter().map(Ages::reach).max().unwrap_or(1);
        let firings: f64 = all.iter().map(|ages| ages.sample.total_firings()).sum();
        let wanted = ((firings.sqrt() / ROOT_PER_BIN) as usize).clamp(BINS[0], BINS[1]);
        let stride = reach.div_ceil(wanted);
        Grid { stride, bins: reach.div_ceil(stride), until }
    }

    pub fn bin(&self, step: f64) -> usize {
        (step as usize / self.stride).min(self.bins - 1)
    }

    /// The age at which a bin starts, also one past the last.
    pub fn start(&self, bin: usize) -> f64 {
        self.until * ((bin * self.stride) as f64 / AGE_STEPS as f64).powi(2)
    }
}

/// The first bin of each phase. Each phase costs an event, so one is split off only while that raises
/// the logarithm of some rule's likelihood by `least_gain` for each of its firings.
pub fn phase_starts(all: &[Ages], stages: usize, bins: usize, least_gain: f64) -> Vec<usize> {
    let tables =
        all.iter().map(|it| (it.table(stages, bins), it.sample.total_firings())).collect_vec();
    let likelihood = |cells: &[[f64; 2]]| {
        let [firings, exposure] = [0, 1].map(|at| cells.iter().map(|cell| cell[at]).sum::<f64>());
        if firings > 0.0 && exposure > 0.0 { firings * (firings / exposure).ln() } else { 0.0 }
    };
    let gain = |[from, cut, to]: [usize; 3]| {
        let of_stage = |cells: &Vec<[f64; 2]>| {
            // Where no survey met a match, firings say nothing about the rate.
            if [from..cut, cut..to].into_iter().any(|it| cells[it].iter().all(|it| it[1] == 0.0)) {
                return 0.0;
            }
            let split = likelihood(&cells[from..cut]) + likelihood(&cells[cut..to]);
            (split - likelihood(&cells[from..to]) - LEAST_EVIDENCE).max(0.0)
        };
        let of_rule = |(table, firings): &(Vec<_>, f64)| {
            table.iter().map(of_stage).sum::<f64>() / firings.max(1.0)
        };
        tables.iter().map(of_rule).sum::<f64>()
    };
    let mut bounds = vec![0, bins];
    while bounds.len() <= MOST_PHASES {
        let spans = bounds.iter().copied().tuple_windows();
        let cuts = spans.flat_map(|(from, to)| (from + 1..to).map(move |cut| [from, cut, to]));
        let best = cuts.map(|cut| (gain(cut), cut[1])).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, cut)) = best.filter(|(gain, _)| *gain >= least_gain) else { break };
        bounds.insert(bounds.partition_point(|&bound| bound < cut), cut);
    }
    bounds.pop();
    bounds
}
