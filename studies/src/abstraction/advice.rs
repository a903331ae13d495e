//! Where the events of a model go, and which types are worth hiding.

use anyhow::Result;
use cosym_core::rewriting::{Ending, Model, Request, Rule};
use cosym_core::{Registry, Seed};
use itertools::Itertools;
use serde::Serialize;

use super::search::events_of;
use super::{Choices, Laboratory, Projection};
use crate::simulation::{SimulationSettings, Statistics};

/// A first run is cut at so many events. Further ones are made up to so many events and runs.
const MOST_EVENTS: u64 = 10_000_000;
const ENOUGH_EVENTS: u64 = 1_000_000;
const MOST_RUNS: u64 = 200;
/// All sets of so many types, the busiest, are looked at.
const MOST_TYPES: usize = 8;
/// Hiding further types is suggested only if it divides the events by this.
const LEAST_SAVING: f64 = 1.8;

/// The events of one rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleEvents {
    /// The rule.
    pub rule: String,
    /// Its firings in a run.
    pub firings: f64,
    /// Their share of all events.
    pub share: f64,
    /// The types of the nodes that it creates, deletes or sets.
    pub changes: Vec<String>,
}

/// Types that are worth hiding.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suggestion {
    /// The types.
    pub hide: Vec<String>,
    /// The events in a run that would be left.
    pub events: f64,
    /// How many times fewer that is. It is the most that the speed can gain.
    pub saving: f64,
    /// The observables that count hidden nodes, of which only the means could be learned.
    pub lost: Vec<String>,
}

/// The result of [`suggest_hiding`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// The events in a run.
    pub events: f64,
    /// Whether the run was so long that only its start was looked at.
    pub is_cut: bool,
    /// The busiest first.
    pub rules: Vec<RuleEvents>,
    /// Each hides more types than the one before, and saves more.
    pub suggestions: Vec<Suggestion>,
}

fn changed_types(Rule { rewrite, .. }: &Rule) -> Vec<String> {
    let is_changed = |name: &str| {
        rewrite
            .parts()
            .any(|part| part.deletes(name) || part.set.iter().any(|set| set.node == name))
    };
    let is_moved = |name: &str| {
        let mut new = rewrite.parts().flat_map(|part| &part.create.edges);
        let mut old = rewrite.query.when.edges.iter().filter(|edge| is_changed(&edge.name));
        new.any(|edge| edge.touches(name)) && old.any(|edge| edge.touches(name))
    };
    let matched = rewrite.parts().flat_map(|part| &part.query.when.nodes);
    let changed = matched.filter(|node| is_changed(&node.name) || is_moved(&node.name));
    let all = changed.chain(rewrite.parts().flat_map(|part| &part.create.nodes));
    all.map(|node| node.node_type.clone()).unique().collect()
}

/// Runs a model, and works out for each set of types which rules would be idle without them.
pub fn suggest_hiding(
    registry: &Registry,
    model: &Model,
    settings: &SimulationSettings,
    seed: Seed,
) -> Result<Advice> {
    let laboratory = Laboratory::new(registry, settings)?;
    let request = Request { events: Some(MOST_EVENTS), ..laboratory.request.clone() };
    let measure = |runs, stream| {
        laboratory.measure(model, &request, runs, seed.child(stream), "concrete runs")
    };
    let mut runs = measure(1, 0)?;
    let more = (ENOUGH_EVENTS / runs.events.max(1)).min(MOST_RUNS);
    if more > 0 {
        runs.merge(measure(more as usize, 1)?);
    }
    let events = runs.events as f64 / runs.runs() as f64;
    let of_rule = |(number, rule): (usize, &Rule)| {
        let firings = runs.firings[number].value.mean();
        let share = if events > 0.0 { firings / events } else { 0.0 };
        RuleEvents { rule: rule.name.clone(), firings, share, changes: changed_types(rule) }
    };
    let rules = model.rules.iter().enumerate().map(of_rule);
    let rules = rules.sorted_by(|a, b| b.firings.total_cmp(&a.firings)).collect_vec();
    let busiest =
        rules.iter().flat_map(|rule| &rule.changes).unique().take(MOST_TYPES).collect_vec();
    let types =
        model.nodes.iter().map(|it| &it.name).filter(|it| busiest.contains(it)).collect_vec();
    let mut suggestions: Vec<Suggestion> = Vec::new();
    for size in 1..=types.len() {
        let sets = types.iter().copied().cloned().combinations(size);
        let all = sets.filter_map(|hide| suggestion(model, hide, &runs, request.start.is_some()));
        let least = LEAST_SAVING * suggestions.last().map_or(1.0, |last| last.saving);
        let worthwhile = all.filter(|it| it.saving >= least);
        suggestions.extend(worthwhile.min_by(|a, b| b.saving.total_cmp(&a.saving)));
    }
    let is_cut = runs.outcomes.iter().any(|outcome| outcome.ending == Ending::Events);
    Ok(Advice { events, is_cut, rules, suggestions })
}

/// What hiding some types would save, if something happens still and most observables are kept.
fn suggestion(
    model: &Model,
    hide: Vec<String>,
    runs: &Statistics,
    given_start: bool,
) -> Option<Suggestion> {
    let choices = Choices { hide: hide.clone(), averaged: true, given_start, ..Choices::default() };
    let projection = Projection::new(model, &choices).ok()?;
    let (events, lost) = (events_of(&projection, runs), projection.lost);
    let saving = runs.events as f64 / runs.runs() as f64 / events;
    (events > 0.0 && 2 * lost.len() <= model.observe.len()).then_some(Suggestion {
        hide,
        events,
        saving,
        lost,
    })
}
