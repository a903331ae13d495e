//! The counting simulator against a brute-force recount, on the random models.

use cosym_core::Seed;
use cosym_core::rewriting::{Literal, Model, Request, Rule, TIME};
use cosym_testing::rewriting::{Match, State};

use super::{assert_applied, assert_close, assert_drawn_in_proportion, random_model};
use crate::Method;
use crate::engine::{Engine, Job};
use crate::plan::Plan;
use crate::plan::species::SpeciesPlan;

fn counts(model: &Model) -> bool {
    SpeciesPlan::compile(&Plan::compile(model, None).unwrap()).is_ok()
}

/// Takes out of a model what keeps it from being counted, and says whether a rule is left.
pub fn keep_what_counts(model: &mut Model) -> bool {
    model.stop.clear();
    model.interventions.clear();
    // A negative factor of a rate moves a run to the graph.
    model.rules.retain(|rule| !rule.delay.arguments[0].to_string().contains("- 100"));
    let rules = std::mem::take(&mut model.rules);
    if counts(model) {
        let is_counted =
            |rule: &Rule| counts(&Model { rules: vec![rule.clone()], ..model.clone() });
        model.rules = rules.into_iter().filter(is_counted).collect();
    }
    !model.rules.is_empty()
}

/// Follows a run for some draws, and gives how many events it had.
fn follow(model: &Model, seed: Seed) -> usize {
    let plan = Plan::compile(model, None).unwrap();
    let (species, request) = (SpeciesPlan::compile(&plan).unwrap(), Request::until(1e6));
    let request = Request { trace: usize::MAX, ..request };
    let job = Job {
        plan: &plan,
        species: Some(Ok(&species)),
        must_count: true,
        model,
        request: &request,
    };
    let (mut engine, mut loop_state) = Engine::counting(&job, &species, seed);
    let mut before = None;
    for events in 0..25 {
        let (rates, snapshot) = engine.counted_state().unwrap();
        let mut state = State::from_snapshot(model, &snapshot);
        state.values.insert(TIME.to_owned(), Literal::Float(engine.now()));
        for (rule, ours) in model.rules.iter().zip(rates) {
            let matches = state.matches(&rule.rewrite.query, &Match::new());
            let theirs = matches.iter().map(|found| state.number(&rule.delay.arguments[0], found));
            assert_close(ours, theirs.sum(), &rule.name);
        }
        for (observable, ours) in model.observe.iter().zip(engine.observables()) {
            assert_close(ours.unwrap(), state.observable(&observable.value), &observable.name);
        }
        if let Some((old, old_snapshot)) = &before {
            assert_applied(&loop_state.events()[events - 1], (old, old_snapshot), &state);
        }
        let is_small = snapshot.nodes + snapshot.edges.len() <= 30;
        before = Some((state, snapshot));
        for _ in 0..200 {
            if loop_state.events().len() > events
                || !is_small
                || !engine.count_once(&mut loop_state)
            {
                break;
            }
        }
        if loop_state.events().len() == events || engine.counted_state().is_none() {
            return events;
        }
    }
    25
}

#[test]
fn rates_observables_and_events_equal_a_recount() {
    let follow_one = |seed: u64| {
        let mut model = random_model::new(Seed(seed), false);
        // With fewer edges there are several components, some of them alike.
        model.start.truncate(2 + seed as usize % 8);
        model.start.extend(model.start[..1].to_vec());
        let outcome = keep_what_counts(&mut model)
            .then(|| std::panic::catch_unwind(|| follow(&model, Seed(seed))));
        outcome.map_or(0, |it| it.unwrap_or_else(|_| panic!("seed {seed}:\n{}", model.to_yaml())))
    };
    let events: usize =
        (0..300).chain(random_model::RICH..random_model::RICH + 100).map(follow_one).sum();
    assert!(events > 1500, "only {events} events were checked");
}

#[test]
fn counted_matches_are_drawn_in_proportion_to_their_rates() {
    assert_drawn_in_proportion((0..1200).filter(|seed| seed % 3 != 0), Method::Species, 100.0);
}
