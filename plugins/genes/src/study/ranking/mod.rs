//! Grades a predicted list of edges against the true network, by the measures of DREAM and of BEELINE
//! (Pratapa et al., Nature Methods 17, 2020).

mod candidates;
mod prediction;

use anyhow::{Result, ensure};
use cosym_core::{Names, Topology};
use cosym_tables::{Sign, signs_of};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

pub use candidates::Candidates;
use candidates::Universe;
use prediction::Guess;
pub use prediction::Rank;

/// The most points that are kept of each curve.
const MOST_POINTS: usize = 400;

/// How well a prediction ranks the candidate pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The area under the curve of recall over the rate of false positives.
    pub auroc: f64,
    /// The area under the curve of precision over recall, as the average precision.
    pub aupr: f64,
    /// That area by the trapezoidal rule, from a precision of 1 at no recall, as BEELINE takes it.
    pub auprc: f64,
    /// What a random ranking gets for those two: the share of the candidates that are edges.
    pub aupr_by_chance: f64,
    /// The share of true edges among the first pairs, which are as many as the edges, and any that tie with them.
    pub early_precision: f64,
    /// That over what a random ranking gets.
    pub early_precision_ratio: f64,
    /// The same for the activating edges, if there are any, with the repressing ones left out.
    pub activating: Option<EarlyPrecision>,
    /// The same for the repressing edges.
    pub repressing: Option<EarlyPrecision>,
    /// The share of the predicted true edges whose weight has their sign, if both have signs.
    pub sign_accuracy: Option<f64>,
    /// The true edges among the candidates.
    pub edges: usize,
    /// The pairs that are graded.
    pub candidates: usize,
    /// Those of them that the prediction lists.
    pub predicted: usize,
    /// Points of both curves: the rate of false positives, the recall and the precision.
    pub curve: Vec<[f64; 3]>,
}

/// How many of the first pairs are true edges of some kind.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct EarlyPrecision {
    /// How many such edges there are.
    pub edges: usize,
    /// Their share among as many of the first pairs, and any that tie with those.
    pub early_precision: f64,
    /// That over their share among the candidates.
    pub early_precision_ratio: f64,
}

/// A predicted pair, and its sign if it is a true edge.
type Graded = (Guess, Option<Sign>);

fn names_of(graph: &Topology) -> Names {
    (0..graph.nodes as u32).map(|gene| graph.name(gene)).collect()
}

/// The ordered pairs of distinct genes that an edge of `graph` stands for.
fn ordered_pairs(graph: &Topology, [from, to]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let reverse = graph.is_undirected.then_some([to, from]);
    [[from, to]].into_iter().chain(reverse).filter(|[from, to]| from != to)
}

/// [`score_among`] all pairs.
pub fn score_edges(truth: &Topology, prediction: &Topology, rank: Rank) -> Result<Ranking> {
    score_among(truth, prediction, rank, &Candidates::All)
}

/// Pairs that rank alike are taken together, and those that are not listed come last. Self-loops are
/// left out, and so are the genes that the truth lacks. An undirected edge counts in both directions.
pub fn score_among(
    truth: &Topology,
    prediction: &Topology,
    rank: Rank,
    candidates: &Candidates,
) -> Result<Ranking> {
    let universe = Universe::new(truth, candidates)?;
    let signs = signs_of(truth).unwrap_or_else(|| vec![Sign::Unknown; truth.edges.len()]);
    let mut edges: HashMap<[u32; 2], Sign> = HashMap::default();
    for (&edge, sign) in truth.edges.iter().zip(signs) {
        for pair in ordered_pairs(truth, edge).filter(|pair| universe.contains(pair)) {
            let known = edges.entry(pair).or_insert(sign);
            *known = known.agreed_with(sign).unwrap_or(Sign::Dual);
        }
    }
    let pairs = universe.len();
    ensure!(
        !edges.is_empty() && edges.len() < pairs,
        "the true network must have some edges, and lack some{}",
        if matches!(candidates, Candidates::All) { "" } else { ", among the candidates" }
    );
    let guesses = prediction::guesses(truth, prediction, rank)?.into_iter();
    let ranked: Vec<Graded> = guesses
        .filter(|(pair, _)| universe.contains(pair))
        .map(|(pair, guess)| (guess, edges.get(&pair).copied()))
        .sorted_unstable_by(|a, b| b.0.confidence.total_cmp(&a.0.confidence))
        .collect();

    let mut curve = curve(&ranked, edges.len() as f64, pairs as f64);
    let [auroc, aupr, auprc] = areas(&curve);
    let cell = |point: &[f64; 3]| ((point[0] + point[1]) * MOST_POINTS as f64 / 2.0).ceil();
    curve.dedup_by_key(|point| cell(point));
    let early = early_precision(ranked.iter().copied(), edges.len(), pairs);
    let of_sign = |sign: Sign, opposite: Sign| {
        let count = edges.values().filter(|&&own| own == sign).count();
        let rest = ranked.iter().filter(|(_, truth)| *truth != Some(opposite));
        let rest = rest.map(|&(guess, truth)| (guess, truth.filter(|&own| own == sign)));
        (count > 0).then(|| early_precision(rest, count, pairs))
    };
    Ok(Ranking {
        auroc,
        aupr,
        auprc,
        aupr_by_chance: edges.len() as f64 / pairs as f64,
        early_precision: early.early_precision,
        early_precision_ratio: early.early_precision_ratio,
        activating: of_sign(Sign::Activating, Sign::Repressing),
        repressing: of_sign(Sign::Repressing, Sign::Activating),
        sign_accuracy: sign_accuracy(&ranked),
        edges: edges.len(),
        candidates: pairs,
        predicted: ranked.len(),
        curve,
    })
}

fn curve(ranked: &[Graded], positives: f64, pairs: f64) -> Vec<[f64; 3]> {
    let ties = ranked.chunk_by(|a, b| a.0.confidence == b.0.confidence);
    let so_far = ties.scan([0.0; 2], |[hits, taken], tie| {
        *hits += tie.iter().filter(|pair| pair.1.is_some()).count() as f64;
        *taken += tie.len() as f64;
        Some([*hits, *taken])
    });
    let point = |[hits, taken]: [f64; 2]| {
        [(taken - hits) / (pairs - positives), hits / positives, hits / taken]
    };
    [[0.0, 0.0, 1.0]].into_iter().chain(so_far.chain([[positives, pairs]]).map(point)).collect()
}

/// The AUROC, the average precision, and the trapezoidal area under the precision.
fn areas(curve: &[[f64; 3]]) -> [f64; 3] {
    let (mut auroc, mut aupr, mut auprc) = (0.0, 0.0, 0.0);
    for (before, after) in curve.iter().tuple_windows() {
        auroc += (after[0] - before[0]) * before[1].midpoint(after[1]);
        aupr += (after[1] - before[1]) * after[2];
        auprc += (after[1] - before[1]) * before[2].midpoint(after[2]);
    }
    [auroc, aupr, auprc]
}

fn early_precision(
    ranked: impl Iterator<Item = Graded> + Clone,
    edges: usize,
    pairs: usize,
) -> EarlyPrecision {
    let least = ranked.clone().take(edges).last().map_or(0.0, |(guess, _)| guess.confidence);
    let first = ranked.take_while(|(guess, _)| guess.confidence >= least);
    let hits = first.clone().filter(|(_, truth)| truth.is_some()).count();
    let early_precision = hits as f64 / first.count().max(1) as f64;
    let early_precision_ratio = early_precision * pairs as f64 / edges as f64;
    EarlyPrecision { edges, early_precision, early_precision_ratio }
}

fn sign_accuracy(ranked: &[Graded]) -> Option<f64> {
    let is_right = |(guess, truth): &Graded| match (*truth)? {
        Sign::Activating => guess.activates,
        Sign::Repressing => guess.activates.map(|activates| !activates),
        Sign::Dual | Sign::Unknown => None,
    };
    let verdicts = ranked.iter().filter_map(is_right).collect_vec();
    let right = verdicts.iter().filter(|&&is_right| is_right).count();
    (!verdicts.is_empty()).then(|| right as f64 / verdicts.len() as f64)
}
