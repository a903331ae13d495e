//! How sure a prediction is of each pair of the true network's genes.

use anyhow::{Result, bail, ensure};
use cosym_core::topology::Column;
use cosym_core::{Names, Topology, progress, suggest};
use cosym_tables::edges::{confidence_among, is_ascending};
use cosym_tables::plain_title;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Deserialize;

use super::ordered_pairs;

/// What puts a predicted edge before another.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    /// A greater confidence or weight, or a smaller p-value or rank. Without any, all rank alike. BEELINE's
    /// `EdgeWeight` goes by its magnitude.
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

/// What a prediction says of one pair.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub confidence: f64,
    /// Whether its weight is positive, if the weights have signs and are ranked by their size.
    pub activates: Option<bool>,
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
fn certainties(prediction: &Topology, rank: Rank) -> Result<Vec<Option<Guess>>> {
    let (rows, unsigned) =
        (0..prediction.edges.len(), |confidence| Some(Guess { confidence, activates: None }));
    if let Rank::Order = rank {
        return Ok(rows.map(|row| unsigned(-(row as f64))).collect());
    }
    let Some((name, values)) = ranking_column(prediction)? else {
        return Ok(vec![unsigned(1.0); rows.len()]);
    };
    let has_signs = values.iter().any(|&value| value < 0.0);
    let rank = match rank {
        Rank::Weight if is_ascending(name) => Rank::Ascending,
        Rank::Weight if plain_title(name) == "edgeweight" => Rank::Magnitude,
        Rank::Weight if has_signs => {
            progress::note(
                "negative weights are ranked last; if they stand for repression, give `--rank magnitude`",
            );
            Rank::Descending
        }
        other => other,
    };
    let guess = |&value: &f64| match rank {
        Rank::Ascending => unsigned(-value),
        Rank::Magnitude if value != 0.0 => {
            Some(Guess { confidence: value.abs(), activates: has_signs.then_some(value > 0.0) })
        }
        Rank::Magnitude => None,
        _ => unsigned(value).filter(|_| value != 0.0 || has_signs),
    };
    Ok(values.iter().map(guess).collect())
}

/// The true network's number for each gene of the prediction that it has.
fn numbers_in_truth(truth: &Topology, prediction: &Topology) -> Result<Vec<Option<u32>>> {
    let names = super::names_of(truth);
    let genes = || (0..prediction.nodes as u32).map(|gene| prediction.name(gene));
    let numbers = genes().map(|name| names.find(&name)).collect_vec();
    let strangers = genes().filter(|name| names.find(name).is_none()).collect_vec();
    let Some(example) = strangers.first() else { return Ok(numbers) };
    if genes().zip(0..).all(|(name, number)| name == number.to_string()) {
        return by_position(&names, prediction.nodes);
    }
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

/// The genes of a matrix without names, which only genes called G1, G2 and so on can be matched with.
fn by_position(names: &Names, genes: usize) -> Result<Vec<Option<u32>>> {
    let numbers = crate::gene_names(genes).iter().map(|name| names.find(name)).collect_vec();
    ensure!(
        genes == names.len() && !numbers.contains(&None),
        "the prediction numbers its genes from 0; give them the names that the true network has"
    );
    progress::note("the prediction has no names, so its genes are taken for G1, G2 and so on");
    Ok(numbers)
}

/// The confidence in each predicted pair, by the true network's numbers. Of two rows, the higher counts.
pub(super) fn guesses(
    truth: &Topology,
    prediction: &Topology,
    rank: Rank,
) -> Result<HashMap<[u32; 2], Guess>> {
    let numbers = numbers_in_truth(truth, prediction)?;
    let mut guesses = HashMap::default();
    for (edge, certainty) in prediction.edges.iter().zip(certainties(prediction, rank)?) {
        let ([Some(from), Some(to)], Some(guess)) =
            (edge.map(|gene| numbers[gene as usize]), certainty)
        else {
            continue;
        };
        for pair in ordered_pairs(prediction, [from, to]) {
            let known = guesses.entry(pair).or_insert(guess);
            if guess.confidence > known.confidence {
                *known = guess;
            }
        }
    }
    Ok(guesses)
}
