//! Levels: a coarse copy of a hidden count, which changes seldom.
//!
//! Two rules that are added to the concrete model move a node's level after the count. Their guards
//! read what is hidden, so their rates are learned as those of any other rule are.

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::expression::{Expr, Type};
use cosym_core::rewriting::{
    Delay, Gathered, Literal, Measure, Model, Named, Pattern, PatternNode, Rewrite, Rule, find,
};
use itertools::Itertools;

use super::formula::{add_table, formula};
use super::inputs::whole_sight;
use super::stages::{add_attribute, assignment};
use crate::abstraction::projection::{Sight, full_name, unused, wanted_by};
use crate::abstraction::{Laboratory, Projection};

/// At most so many counts get levels.
const MOST_COUNTS: usize = 3;
/// The runs that show how high the counts go.
const PILOT_RUNS: usize = 2;
/// The top level ends at this multiple of the mean count that a hidden node finds itself among.
const REACH: f64 = 1.5;
/// A level follows its count with a lag of one in so many of a run. That keeps noise from moving it.
const LAGS_PER_RUN: f64 = 300.0;

/// The attribute that holds the level of a count.
#[derive(Clone, Debug)]
pub struct Level {
    pub node_type: String,
    pub attribute: String,
    /// What the levels are, in words.
    pub meaning: String,
}

/// The concrete model with an aggregate for each hidden count that inexact rules depend on, and those.
fn deciding_counts(projection: &Projection) -> (Model, Vec<String>) {
    let (hiding, mut model) = (projection.hidden_side(), projection.concrete.clone());
    let mut names = Vec::new();
    for origin in projection.origins.iter().filter(|origin| !origin.is_exact) {
        let rule = &projection.concrete.rules[origin.members[0]];
        let sight = whole_sight(&rule.rewrite);
        let read = sight.terms.iter().copied().chain(&rule.delay.arguments);
        for (node, attribute) in read.flat_map(Expr::attributes) {
            if hiding.is_uncounted(&sight, node, attribute) {
                let own = model.aggregate(sight.type_of(node), attribute);
                let is_amount = |it: &Gathered| matches!(it, Gathered::Count | Gathered::Sum(..));
                names.extend(own.filter(|it| is_amount(&it.gathers)).map(full_name));
            }
        }
        let wanted = wanted_by(&hiding, &Sight::default(), &rule.rewrite.query);
        names.extend(wanted.iter().filter(|it| it.hook.is_some()).map(|it| it.add_to(&mut model)));
    }
    let hidden = names.into_iter().unique().filter(|name| !projection.counts.contains(name));
    (model, hidden.take(MOST_COUNTS).collect())
}

fn one_node(node_type: &str, guard: Option<Expr>) -> Pattern {
    Pattern { nodes: vec![PatternNode::new("n", node_type)], guard, ..Pattern::default() }
}

/// The mean of the square of a count over the mean of the count, over nodes and time.
fn typical(laboratory: &Laboratory, model: &Model, count: (&str, &str), seed: Seed) -> Result<f64> {
    let mut model = model.clone();
    let mut average = |sum: String| {
        let [now, mean] = ["summed", "averaged"]
            .map(|wanted| unused(wanted, |name| find(&model.observe, name).is_some()));
        let summed = Measure::Matches(one_node(count.0, None).into(), Some(formula(&sum)));
        model.observe.push(Named::new(&now, summed));
        model.observe.push(Named::new(mean, Measure::Average(Expr::name(&now))));
        model.observe.len() - 1
    };
    let places = [1, 2].map(|power| average(format!("n.{} ** {power}", count.1)));
    let runs =
        laboratory.measure(&model, &laboratory.request, PILOT_RUNS, seed, "hidden counts")?;
    let [plain, squared] = places.map(|place| runs.observables[place].value.mean());
    Ok(squared / plain)
}

/// The projection in which each hidden count that decides a rule has up to `size` levels, if any does.
pub fn with_levels(
    projection: &Projection,
    size: usize,
    laboratory: &Laboratory,
    seed: Seed,
) -> Result<Option<(Projection, Vec<Level>)>> {
    let ((mut model, counts), mut levels) = (deciding_counts(projection), Vec::new());
    for (node_type, count) in counts.iter().filter_map(|name| name.split_once('.')) {
        let top = REACH * typical(laboratory, &model, (node_type, count), seed)?;
        if top.is_nan() || top <= 0.0 {
            continue;
        }
        let own = model.aggregate(node_type, count).expect("it has been added");
        let is_whole = !matches!(own.gathers, Gathered::Sum(_, Type::Float));
        // Steps that are even in the square root are even in the noise of a count.
        let starts = (1..size).map(|level| top * (level as f64 / size as f64).powi(2));
        let starts = starts.map(|start| if is_whole { start.ceil() } else { start });
        let starts = [0.0].into_iter().chain(starts).dedup().collect_vec();
        levels.push(add_level(&mut model, (node_type, count), &starts, laboratory.request.until));
    }
    let projection = (!levels.is_empty()).then(|| projection.of_extended(&model)).transpose()?;
    Ok(projection.map(|projection| (projection, levels)))
}

/// A node rises to a level at its start, and falls from it half way down to the start of the last.
fn add_level(
    model: &mut Model,
    (node_type, count): (&str, &str),
    starts: &[f64],
    until: f64,
) -> Level {
    let attribute = add_attribute(model, node_type, &format!("{count}_level"), Literal::Int(0));
    let (level, top) = (format!("n.{attribute}"), starts.len() - 1);
    let rises = [&starts[1..], &[0.0]].concat();
    let falls = [0.0].into_iter().chain(starts.windows(2).map(|pair| pair[0].midpoint(pair[1])));
    let moves = [
        ("rises", format!("{level} < {top} && n.{count} >="), rises, "+"),
        ("falls", format!("{level} > 0 && n.{count} <"), falls.collect(), "-"),
    ];
    for (verb, test, bounds, sign) in moves {
        let name = unused(&format!("{count}_{verb}"), |name| model.rule(name).is_some());
        let table = add_table(model, &format!("{name}_at"), vec![bounds.len()], bounds);
        let guard = formula(&format!("{test} {table}[{level}]"));
        let rewrite = Rewrite {
            query: one_node(node_type, Some(guard)).into(),
            set: vec![assignment("n", &attribute, formula(&format!("{level} {sign} 1")))],
            ..Rewrite::default()
        };
        let delay = Delay::exponential(formula(&format!("{:?}", LAGS_PER_RUN / until)));
        model.rules.push(Rule { name, rewrite, delay, hidden_matches: None });
    }
    let starts = starts.iter().map(|&start| crate::summary::rounded(start, 3)).join(", ");
    let meaning = format!(
        "{node_type}.{attribute} stands for the hidden {count}: its levels start at {starts}."
    );
    Level { node_type: node_type.to_owned(), attribute, meaning }
}
