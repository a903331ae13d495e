//! Tests that look inside the engine. Those through the trait are in the crate's `tests` folder.

mod counting;
mod random_model;

use std::collections::BTreeMap;

use cosym_core::rewriting::{
    Event, Family, Gathered, Literal, Model, Request, Rewrite, Rule, TIME,
};
use cosym_core::{RuleSystem, Seed, Source, Topology};
use cosym_testing::rewriting::{Match, State};
use itertools::Itertools;

use crate::engine::Engine;
use crate::plan::Plan;
use crate::{Method, Sgts};

type Serials = Vec<u64>;

fn serial(name: &str) -> u64 {
    name.rsplit('_').next().unwrap().parse().unwrap()
}

fn serials(rule: &Rule, found: &Match, snapshot: &Topology) -> Serials {
    let nodes = rule.rewrite.query.when.nodes.iter();
    nodes.map(|node| serial(&snapshot.name(found[&node.name] as u32))).collect()
}

fn assert_close(ours: f64, theirs: f64, what: &str) {
    assert!((ours - theirs).abs() <= 1e-9 * theirs.abs().max(1.0), "{what}: {ours} for {theirs}");
}

/// The rate of each tuple of nodes, summed over parallel edges.
fn by_nodes(matches: impl IntoIterator<Item = (Serials, f64)>) -> BTreeMap<Serials, f64> {
    matches
        .into_iter()
        .filter(|(_, rate)| *rate != 0.0)
        .into_grouping_map()
        .sum()
        .into_iter()
        .collect()
}

/// Compares every rule's matches and rates, and every aggregate and observable, with a recount.
fn recount(engine: &mut Engine, state: &State, snapshot: &Topology) {
    for (number, rule) in state.model.rules.iter().enumerate() {
        let rate = |found: &Match| rule.delay.rate().map_or(1.0, |rate| state.number(rate, found));
        let theirs = state.matches(&rule.rewrite.query, &Match::new());
        let theirs =
            by_nodes(theirs.iter().map(|found| (serials(rule, found, snapshot), rate(found))));
        let ours = engine.matches(number).into_iter();
        let ours =
            by_nodes(ours.map(|(nodes, rate)| (nodes, rule.delay.rate().map_or(1.0, |_| rate))));
        assert_eq!(ours.keys().collect_vec(), theirs.keys().collect_vec(), "{}", rule.name);
        ours.values().zip(theirs.values()).for_each(|(a, b)| assert_close(*a, *b, &rule.name));
    }
    for aggregate in &state.model.aggregates {
        let owners = state.graph.nodes.iter().filter(|(_, (owner, _))| *owner == aggregate.owner);
        let values = owners.map(|(&id, _)| {
            let ours: f64 = snapshot.node_attributes[&aggregate.name].text(id).parse().unwrap();
            (ours, state.attribute(id, &aggregate.name).number().unwrap())
        });
        if let Gathered::Component(_) = aggregate.gathers {
            let values = values.collect_vec();
            assert!(values.iter().tuple_combinations().all(|(a, b)| (a.0 == b.0) == (a.1 == b.1)));
        } else {
            values.for_each(|(ours, theirs)| assert_close(ours, theirs, &aggregate.name));
        }
    }
    for (observable, ours) in state.model.observe.iter().zip(engine.observables()) {
        assert_close(ours.unwrap(), state.observable(&observable.value), &observable.name);
    }
}

/// The event must be what the rule does at some match of those nodes.
fn assert_applied(event: &Event, (before, snapshot): (&State, &Topology), after: &State) {
    let rule = before.model.rule(&event.rule).unwrap();
    let nodes = event.nodes.iter().map(|name| serial(name)).collect_vec();
    let gives_it = |found: &Match| {
        let mut state = before.clone();
        state.apply(&rule.rewrite, found);
        let (ours, theirs) = (after.graph.without_ids(), state.graph.without_ids());
        ours == theirs
    };
    let matches = before.matches(&rule.rewrite.query, &Match::new());
    assert!(
        matches.iter().any(|found| serials(rule, found, snapshot) == nodes && gives_it(found)),
        "{event:?}"
    );
}

/// A match of nodes alone that holds before and after an event keeps its clock, unless it fired.
fn assert_clocks_kept(
    rule: &Rule,
    event: &Event,
    before: &[(Serials, f64)],
    after: &[(Serials, f64)],
) {
    let fired = event.nodes.iter().map(|name| serial(name)).collect_vec();
    for (old, new) in before.iter().cartesian_product(after).filter(|(old, new)| old.0 == new.0) {
        assert_eq!(old.1 == new.1, event.rule != rule.name || old.0 != fired, "{}", rule.name);
    }
}

/// Follows a run for some events, and gives how many it had.
fn follow(model: &Model, seed: Seed, largest: usize) -> usize {
    let plan = Plan::compile(model, None).unwrap();
    let request = Request { trace: usize::MAX, ..Request::until(1e6) };
    let mut engine = Engine::empty(&plan, model, &request, seed).started().unwrap();
    let (mut loop_state, _) = engine.begin().unwrap();
    let mut snapshot = engine.snapshot();
    let mut state = State::from_snapshot(model, &snapshot);
    let (mut time, timed) = (0.0, model.rules.iter().enumerate());
    let timed = timed
        .filter(|(_, r)| r.delay.family != Family::Fixed)
        .filter(|(_, r)| r.delay.rate().is_none() && r.rewrite.query.when.edges.is_empty())
        .collect_vec();
    for events in 0..40 {
        recount(&mut engine, &state, &snapshot);
        if seed.child(events as u64).0.is_multiple_of(8) {
            engine.force_listing(events % model.rules.len(), 40 * events as i64);
            engine.prepare_sample(events as f64 % 2.0 * 1e9);
        }
        if events % 5 == 2 {
            engine.force_giant(events as u32 / 5 % 3);
        }
        let clocks = timed.iter().map(|(number, _)| engine.matches(*number)).collect_vec();
        while loop_state.events().len() == events {
            if snapshot.nodes + snapshot.edges.len() > largest
                || engine.step(&mut loop_state).unwrap().is_some()
            {
                return events;
            }
        }
        let (event, next) = (&loop_state.events()[events], engine.snapshot());
        assert!(std::mem::replace(&mut time, event.time) <= event.time);
        state.values.insert(TIME.to_owned(), Literal::Float(engine.now()));
        let mut next_state =
            State { values: state.values.clone(), ..State::from_snapshot(model, &next) };
        match model.interventions.iter().find(|intervention| intervention.name == event.rule) {
            Some(intervention) => next_state.values.extend(intervention.set.iter().map(|set| {
                (set.name.clone(), Literal::Int(state.number(&set.value, &Match::new()) as i64))
            })),
            None => assert_applied(event, (&state, &snapshot), &next_state),
        }
        for ((number, rule), before) in timed.iter().zip(&clocks) {
            assert_clocks_kept(rule, event, before, &engine.matches(*number));
        }
        (snapshot, state) = (next, next_state);
    }
    40
}

fn follow_random_models(seeds: std::ops::Range<u64>, has_hub: bool) -> usize {
    let follow_one = |seed: u64| {
        let model = random_model::new(Seed(seed), has_hub);
        assert_eq!(model.checked().unwrap().to_value(), model.to_value());
        let outcome =
            std::panic::catch_unwind(|| follow(&model, Seed(seed), if has_hub { 120 } else { 40 }));
        outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", model.to_yaml()))
    };
    seeds.map(follow_one).sum()
}

#[test]
fn matches_and_rates_equal_a_recount_after_every_event() {
    let events = follow_random_models(0..400, false);
    assert!(events > 5000, "only {events} events were checked");
}

#[test]
fn the_same_holds_around_hubs() {
    let events = follow_random_models(1000..1040, true);
    assert!(events > 500, "only {events} events were checked");
}

#[test]
fn the_same_holds_with_time_components_rankings_and_the_like() {
    let events = follow_random_models(random_model::RICH..random_model::RICH + 250, false);
    assert!(events > 3000, "only {events} events were checked");
}

/// Pearson's statistic of the first events of many runs against the recounted rates, and its mean.
fn first_events(seed: Seed, has_hub: bool, method: Method) -> (f64, f64) {
    const RUNS: usize = 1500;
    let (mut model, system) = (random_model::new(seed, has_hub), Sgts::of(method));
    model.rules.retain(|rule| rule.delay.rate().is_some_and(|rate| !rate.names().contains(TIME)));
    model.interventions.clear();
    if method == Method::Species && !counting::keep_what_counts(&mut model) {
        return (0.0, 0.0);
    }
    for rule in &mut model.rules {
        rule.rewrite = Rewrite { query: rule.rewrite.query.clone(), ..Rewrite::default() };
    }
    let request = Request { snapshots: vec![0.0], ..Request::until(0.0) };
    let start = system.run(&model, &request, &[seed]).unwrap().remove(0).snapshots.remove(0);
    let state = State::from_snapshot(&model, &start);
    let mut rates = BTreeMap::new();
    for rule in &model.rules {
        for found in state.matches(&rule.rewrite.query, &Match::new()) {
            *rates.entry((rule.name.clone(), serials(rule, &found, &start))).or_insert(0.0) +=
                state.number(&rule.delay.arguments[0], &found);
        }
    }
    let total: f64 = rates.values().sum();
    if total == 0.0 {
        return (0.0, 0.0);
    }
    let request = Request { start: Some(start.clone()), trace: 1, ..Request::until(1.0 / total) };
    let seeds = (0..RUNS as u64).map(|run| seed.child(run)).collect_vec();
    let events =
        system.run(&model, &request, &seeds).unwrap().into_iter().flat_map(|run| run.trace);
    let counts = events
        .map(|event| (event.rule, event.nodes.iter().map(|name| serial(name)).collect_vec()))
        .counts();
    assert!(counts.keys().all(|key| rates[key] > 0.0));
    let per_rate = RUNS as f64 * (1.0 - (-1.0_f64).exp()) / total;
    let cells = rates
        .iter()
        .map(|(key, rate)| (counts.get(key).map_or(0.0, |&n| n as f64), rate * per_rate));
    let cells = cells.filter(|(_, expected)| *expected >= 3.0);
    cells.fold((0.0, 0.0), |(sum, mean), (seen, expected)| {
        (sum + (seen - expected).powi(2) / expected, mean + 1.0 - expected / RUNS as f64)
    })
}

fn assert_drawn_in_proportion(seeds: impl Iterator<Item = u64>, method: Method, least_cells: f64) {
    let (mut sum, mut mean) = (0.0, 0.0);
    for seed in seeds {
        let (own_sum, own_mean) = first_events(Seed(seed), seed % 3 == 0, method);
        assert!(
            own_sum <= own_mean + 5.0 * (2.0 * own_mean).sqrt() + 5.0,
            "seed {seed}: {own_sum} for {own_mean}"
        );
        (sum, mean) = (sum + own_sum, mean + own_mean);
    }
    assert!(
        mean > least_cells && (sum - mean).abs() < 4.0 * (2.0 * mean).sqrt(),
        "{sum} for {mean}"
    );
}

#[test]
fn matches_are_drawn_in_proportion_to_their_rates() {
    let seeds = (0..150).chain(random_model::RICH..random_model::RICH + 60);
    assert_drawn_in_proportion(seeds, Method::Graph, 1000.0);
}

#[test]
fn the_rule_in_the_crate_docs_goes_as_they_say() {
    let text = include_str!("../contagion.yaml");
    let model = Model::parse(Source::new("contagion.yaml", text)).unwrap();
    let plan = Plan::compile(&model, None).unwrap();
    let product = plan.rules[0].product.as_ref().unwrap();
    let (&[(root, view)], [descent]) = (&product.roots[..], &product.descents[..]) else {
        panic!("one root and one descent, not {product:?}")
    };
    assert_eq!((root, descent.to, descent.arm), (0, 1, Some(0)));
    assert!(plan.views[view].is_pooled && plan.rules[0].filter.is_empty());
    assert_eq!((plan.views.len(), plan.arms.len()), (2, 1));
    assert!(plan.rules[0].clashes.is_empty());

    let request = Request::until(1000.0);
    let mut engine = Engine::empty(&plan, &model, &request, Seed(1)).started().unwrap();
    let (mut loop_state, _) = engine.begin().unwrap();
    for matches in [2, 1, 0] {
        let rates = engine.matches(0).into_iter().map(|(_, rate)| rate).collect_vec();
        assert_eq!(rates, vec![0.5; matches]);
        assert_eq!(engine.step(&mut loop_state).unwrap().is_some(), matches == 0);
    }

    let timed = Source::new("timed.yaml", text.replace("exponential(0.5)", "fixed(2)"));
    assert!(Plan::compile(&Model::parse(timed).unwrap(), None).unwrap().rules[0].timer.is_some());
}
