//! Grades a predicted list of edges against the true network.

use anyhow::{Result, bail, ensure};
use cosym_core::topology::Column;
use cosym_core::{Names, Topology, progress, suggest};
use cosym_tables::edges::{confidence_among, is_ascending};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The most points that are kept of each curve.
const MOST_POINTS: usize = 400;

/// What puts a predicted edge before another.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    /// A greater confidence or weight, or a smaller p-value or rank. Without any, all rank alike.
    #[default]
    Weight,
    /// A greater absolute weight, as suits correlations.
    Magnitude,
    /// A smaller value, whatever it is called.
    Ascending,
    /// A greater value, whatever it is called.
    Descending,
    /// An earlier row.
    Order,
}

/// How well a prediction ranks the ordered pairs of distinct genes.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The area under the curve of recall over the rate of false positives.
    pub auroc: f64,
    /// The area under the curve of precision over recall, as the average precision.
    pub aupr: f64,
    /// What a random ranking gets for that: the share of the pairs that are edges.
    pub aupr_by_chance: f64,
    /// The true edges between distinct genes.
    pub edges: usize,
    /// The pairs that the prediction lists.
    pub predicted: usize,
    /// Points of both curves: the rate of false positives, the recall and the precision.
    pub curve: Vec<[f64; 3]>,
}

/// The ordered pairs of distinct genes that an edge of `graph` stands for.
fn ordered_pairs(graph: &Topology, [from, to]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let reverse = graph.is_undirected.then_some([to, from]);
    [[from, to]].into_iter().chain(reverse).filter(|[from, to]| from != to)
}

/// The name and the values of the attribute that ranks the edges, if one does.
fn ranking_column(prediction: &Topology) -> Result<Option<(&str, &[f64])>> {
    let has_numbers = |column: &Column| match column {
        Column::Numbers(_) => true,
        Column::Labels { labels, .. } => {
            let mut given = labels.iter().filter(|label| !label.is_empty()).peekable();
            given.peek().is_some() && given.all(|label| label.parse::<f64>().is_ok())
        }
    };
    let columns = prediction.edge_attributes.iter().filter(|(_, column)| has_numbers(column));
    let (names, columns): (Vec<&str>, Vec<&Column>) =
        columns.map(|(name, column)| (name.as_str(), column)).unzip();
    let Some(chosen) = confidence_among(&names) else {
        ensure!(
            names.is_empty(),
            "the prediction can be ranked by `{}`: call one of them `confidence`",
            names.join("` or `")
        );
        return Ok(None);
    };
    if names.len() > 1 {
        progress::note(format!("the prediction is ranked by `{}`", names[chosen]));
    }
    match columns[chosen] {
        Column::Numbers(numbers) => Ok(Some((names[chosen], numbers))),
        gapped => {
            let is_gap = |&row: &usize| !gapped.text(row).parse().is_ok_and(f64::is_finite);
            let row = (0..prediction.edges.len()).find(is_gap).unwrap_or(0);
            let [from, to] = prediction.edges[row].map(|gene| prediction.name(gene));
            bail!("the predicted edge {from} -> {to} has no number as its `{}`", names[chosen])
        }
    }
}

/// How sure each row of the prediction is. A row that says no more than a missing one has no value.
fn certainties(prediction: &Topology, rank: Rank) -> Result<Vec<Option<f64>>> {
    let rows = 0..prediction.edges.len();
    if let Rank::Order = rank {
        return Ok(rows.map(|row| Some(-(row as f64))).collect());
    }
    let Some((name, values)) = ranking_column(prediction)? else {
        return Ok(vec![Some(1.0); rows.len()]);
    };
    let is_ascending = match rank {
        Rank::Weight => is_ascending(name),
        _ => matches!(rank, Rank::Ascending),
    };
    if is_ascending {
        return Ok(values.iter().map(|value| Some(-value)).collect());
    }
    let values = values.iter().map(|&x| if let Rank::Magnitude = rank { x.abs() } else { x });
    let is_zero_last = values.clone().all(|value| value >= 0.0);
    Ok(values.map(|value| (value != 0.0 || !is_zero_last).then_some(value)).collect())
}

/// The true network's number for each gene of the prediction that it has.
fn numbers_in_truth(truth: &Topology, prediction: &Topology) -> Result<Vec<Option<u32>>> {
    let names: Names = (0..truth.nodes as u32).map(|gene| truth.name(gene)).collect();
    let genes = || (0..prediction.nodes as u32).map(|gene| prediction.name(gene));
    let numbers = genes().map(|name| names.find(&name)).collect_vec();
    let strangers = genes().filter(|name| names.find(name).is_none()).collect_vec();
    let Some(example) = strangers.first() else { return Ok(numbers) };
    // To leave out a gene that is only spelt in another case would lower the score unseen.
    let unlisted = names
        .iter()
        .filter(|name| prediction.names.as_ref().is_some_and(|listed| listed.find(name).is_none()));
    let unlisted: HashSet<String> = unlisted.map(str::to_lowercase).collect();
    let misspelt = strangers.iter().find(|name| unlisted.contains(&name.to_lowercase()));
    let is_inside = |edge: &&[u32; 2]| edge.iter().all(|&gene| numbers[gene as usize].is_some());
    let inside = prediction.edges.iter().filter(is_inside).count();
    if let Some(name) = misspelt.or((inside == 0).then_some(example)) {
        bail!("in the prediction: {}", suggest::unknown("gene", name, names.iter()));
    }
    progress::note(format!(
        "the true network lacks {} of the prediction's genes, such as `{example}`, so {} of its {} edges are left out",
        strangers.len(),
        prediction.edges.len() - inside,
        prediction.edges.len()
    ));
    Ok(numbers)
}

/// The confidence in each predicted pair, by the true network's numbers. Of two rows, the higher counts.
fn confidences(
    truth: &Topology,
    prediction: &Topology,
    rank: Rank,
) -> Result<HashMap<[u32; 2], f64>> {
    let numbers = numbers_in_truth(truth, prediction)?;
    let mut confidences = HashMap::default();
    for (edge, certainty) in prediction.edges.iter().zip(certainties(prediction, rank)?) {
        let ([Some(from), Some(to)], Some(confidence)) =
            (edge.map(|gene| numbers[gene as usize]), certainty)
        else {
            continue;
        };
        for pair in ordered_pairs(prediction, [from, to]) {
            let known = confidences.entry(pair).or_insert(confidence);
            *known = confidence.max(*known);
        }
    }
    Ok(confidences)
}

/// Pairs that rank alike are taken together, and those that are not listed come last. Self-loops are
/// left out, and so are the genes that the truth lacks. An undirected edge counts in both directions.
pub fn score_edges(truth: &Topology, prediction: &Topology, rank: Rank) -> Result<Ranking> {
    let edges: HashSet<[u32; 2]> =
        truth.edges.iter().flat_map(|&edge| ordered_pairs(truth, edge)).collect();
    let (positives, pairs) = (edges.len() as f64, truth.nodes as f64 * (truth.nodes as f64 - 1.0));
    ensure!(
        0.0 < positives && positives < pairs,
        "the true network must have some edges, and lack some"
    );
    let ranked = confidences(truth, prediction, rank)?
        .into_iter()
        .map(|(pair, confidence)| (confidence, edges.contains(&pair)));
    let ranked = ranked.sorted_unstable_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
    let so_far = ranked.chunk_by(|a, b| a.0 == b.0).scan([0.0; 2], |[hits, taken], tie| {
        (*hits, *taken) =
            (*hits + tie.iter().filter(|pair| pair.1).count() as f64, *taken + tie.len() as f64);
        Some([*hits, *taken])
    });
    let point = |[hits, taken]: [f64; 2]| {
        [(taken - hits) / (pairs - positives), hits / positives, hits / taken]
    };
    let mut curve = so_far.chain([[positives, pairs]]).map(point).collect_vec();
    curve.insert(0, [0.0, 0.0, curve[0][2]]);
    let (mut auroc, mut aupr) = (0.0, 0.0);
    for (before, after) in curve.iter().tuple_windows() {
        auroc += (after[0] - before[0]) * before[1].midpoint(after[1]);
        aupr += (after[1] - before[1]) * after[2];
    }
    let cell = |point: &[f64; 3]| ((point[0] + point[1]) * MOST_POINTS as f64 / 2.0).ceil();
    curve.dedup_by_key(|point| cell(point));
    Ok(Ranking {
        auroc,
        aupr,
        aupr_by_chance: positives / pairs,
        edges: edges.len(),
        predicted: ranked.len(),
        curve,
    })
}
