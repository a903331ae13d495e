//! Each sentence of the language's meaning, on a model small enough to work out by hand.

use cosym_core::rewriting::{Ending, Request};
use itertools::Itertools;

use super::{assert_fires, observed, parse, perform, run, statistics};

fn times(text: &str, until: f64) -> Vec<(String, f64)> {
    run(text, until).trace.into_iter().map(|event| (event.rule, event.time)).collect()
}

#[test]
fn a_symmetric_pattern_fires_once_for_each_ordered_match() {
    let model = "
nodes: { A: {} }
start: [{ times: 3, create: (:A) }]
rules:
  drawn: { when: '(:A), (:A)', delay: exponential(1) }
  timed: { when: '(:A), (:A)', delay: fixed(1) }
  alone: { delay: fixed(1) }";
    let all = statistics(model, 2.0, 2000);
    assert_fires(&all, "drawn", 12.0);
    assert_fires(&all, "timed", 12.0);
    assert_fires(&all, "alone", 2.0);
}

#[test]
fn loops_and_parallel_edges_match_one_to_one() {
    let model = "
nodes: { A: {} }
edges: { u: A -- A }
start: [{ create: '(a:A)-[:u]-(a)-[:u]-(b:A)-[:u]-(a)' }]
observe:
  loops: (a:A)-[:u]-(a)
  edges: (:A)-[:u]-(:A)
  doubles: (a:A)-[:u]-(b:A)-[:u]-(a)
  paths: (:A)-[:u]-(:A)-[:u]-(:A)";
    assert_eq!(observed(model, 0.0), [1.0, 4.0, 4.0, 0.0]);
}

#[test]
fn a_condition_does_not_see_the_nodes_of_the_match() {
    let model = "
nodes: { M: {}, Job: {} }
edges: { serves: M -> Job }
start: [{ create: '(:M), (:Job), (:Job)' }]
rules:
  take: { when: '(m:M), (j:Job)', unless: '(m)-[:serves]->(:Job)', create: '(m)-[:serves]->(j)', delay: exponential(1) }";
    let events = run(model, 20.0).trace;
    assert!(events.len() > 5 && events.iter().map(|event| &event.nodes).all_equal());
    insta::assert_snapshot!(cosym_studies::simulation::warnings(&parse(model).unwrap()).join("\n"));
}

#[test]
fn values_come_from_the_old_state_and_deletion_comes_last() {
    let model = "
nodes: { A: { x: 1, y: 2 }, B: { z: 0.0 } }
edges: { e: B -> A }
aggregates: { A.held: '(:B)-[:e]->(self)' }
start: [{ create: '(:B)-[:e]->(:A)' }]
rules:
  swap:
    when: (old:B)-[:e]->(a:A)
    create: (new:B)-[:e]->(a), (old)-[:e]->(a)
    set: { a.x: a.y, a.y: a.x, new.z: a.held / 2 }
    delete: old
    delay: fixed(1)
observe:
  xy: { when: '(a:A)', sum: 10 * a.x + a.y }
  z: { when: '(b:B)', sum: b.z }
  edges: (:B)-[:e]->(:A)";
    assert_eq!(observed(model, 1.0), [21.0, 0.5, 1.0]);
}

#[test]
fn a_step_finds_its_matches_first_and_rounds_times() {
    let model = "
nodes: { A: { n: 0 } }
start:
  - { times: 2.6, create: (:A) }
  - { when: '(a:A)', times: 2, create: (:A), set: { a.n: a.n + 1 } }
  - { when: '(a:A), (b:A) where a.n == 2 && b.n == 2', times: 2, delete: b }
observe: { all: (:A), old: (a:A) where a.n == 2 }";
    assert_eq!(observed(model, 0.0), [7.0, 1.0]);
}

#[test]
fn a_clock_is_kept_while_its_match_stays_and_is_drawn_afresh_otherwise() {
    let model = |guard: &str| {
        format!(
            "
nodes: {{ A: {{ x: 0, y: 1 }} }}
start: [{{ create: (:A) }}]
rules:
  slow: {{ when: '(a:A) where {guard}', delay: fixed(2.5 + a.x) }}
  flip: {{ when: '(a:A)', set: {{ a.x: a.y, a.y: a.x }}, delay: fixed(1) }}"
        )
    };
    let slow = |guard| {
        times(&model(guard), 9.0)
            .into_iter()
            .filter(|(rule, _)| rule == "slow")
            .map(|(_, time)| time)
            .collect_vec()
    };
    assert_eq!(slow("a.x + a.y == 1")[..2], [2.5, 5.0]);
    assert!(slow("a.x == 0").is_empty());
}

#[test]
fn the_clock_of_an_edge_belongs_to_that_edge_and_outlasts_a_flicker_within_one_event() {
    let fired = |steps: &[&str]| {
        let acts = steps
            .iter()
            .zip(1..)
            .map(|(steps, at)| format!("i{at}: {{ at: {at}, do: [{steps}] }}"));
        let model = format!(
            "
nodes: {{ A: {{ on: true }}, B: {{}} }}
edges: {{ e: B -> A }}
start: [{{ create: '(:A)<-[:e]-(:B)' }}]
rules: {{ r: {{ when: '(a:A)<-[:e]-(:B) where a.on', delay: fixed(5) }} }}
interventions: {{ {} }}",
            acts.format(", ")
        );
        let own = times(&model, 9.0).into_iter().filter(|(rule, _)| rule == "r");
        own.map(|(_, time)| time).collect_vec()
    };
    let cut = "{ when: '(:B)-[e:e]->(:A)', delete: e }";
    let join = "{ when: '(a:A), (b:B)', create: '(b)-[:e]->(a)' }";
    let flip = "{ when: (a:A), set: { a.on: '!a.on' } }";
    assert_eq!(fired(&[&format!("{flip}, {flip}")]), [5.0]);
    assert_eq!(fired(&[flip, flip]), [7.0]);
    assert_eq!(fired(&[cut, join]), [7.0]);
    assert_eq!(fired(&[&format!("{cut}, {join}")]), [6.0]);
    assert_eq!(fired(&[join]), [5.0, 6.0]);
    assert_eq!(fired(&[flip, &format!("{join}, {flip}")]), [7.0, 7.0]);
}

#[test]
fn a_condition_sees_every_change_of_what_it_reads() {
    let end = |observable: &str, condition: &str| {
        let model = format!(
            "
nodes: {{ A: {{ x: 0 }}, B: {{}} }}
edges: {{ e: A -- A }}
start: [{{ times: 3, create: (:A) }}]
rules:
  idle: {{ delay: fixed(0.4) }}
  grow: {{ when: '(a:A) where a.x == 0', set: {{ a.x: 1 }}, delay: fixed(1) }}
  join: {{ when: '(a:A), (b:A)', unless: '(a)-[:e]-(b)', create: '(a)-[:e]-(b)', delay: fixed(2) }}
  add: {{ create: (:B), delay: fixed(3) }}
observe: {{ bs: (:B), o: {observable} }}
stop: {{ done: {condition} }}"
        );
        run(&model, 9.0).time
    };
    assert_eq!(end("'(a:A) where a.x > 0'", "o == 3"), 1.0);
    assert_eq!(end("'(:A)-[:e]-(:A)'", "o == 6"), 2.0);
    assert_eq!(end("'(a:A)-[:e]-(:A)-[:e]-(:A)-[:e]-(a)'", "o > 0"), 2.0);
    assert_eq!(end("{ components: A }", "o == 1"), 2.0);
    assert_eq!(end("{ components: B }", "o == 1"), 3.0);
    assert!((end("{ average: bs }", "o > 0.1") - 3.6).abs() < 1e-9);
}

#[test]
fn an_exponential_rate_follows_its_attributes() {
    for rate in ["2 * a.x * b.x", "a.x + b.x"] {
        let model = format!(
            "
nodes: {{ A: {{ x: 0 }} }}
start: [{{ times: 2, create: (:A) }}]
rules:
  tick: {{ when: '(a:A), (b:A)', delay: exponential({rate}) }}
  wake: {{ when: '(a:A) where a.x == 0', set: {{ a.x: 1 }}, delay: fixed(1) }}"
        );
        assert_fires(&statistics(&model, 1.0, 100), "tick", 0.0);
        assert_fires(&statistics(&model, 3.0, 2000), "tick", 8.0);
    }
}

#[test]
fn simultaneous_events_come_in_a_fair_order() {
    let model = "
nodes: { A: {}, B: {} }
start: [{ create: '(:A), (:B), (:B)' }]
rules:
  one: { when: '(a:A)', delete: a, delay: fixed(1) }
  two: { when: '(a:A), (:B)', delete: a, delay: fixed(1) }";
    assert_fires(&statistics(model, 1.0, 3000), "one", 1.0 / 3.0);
}

#[test]
fn delays_have_the_stated_means_and_spreads() {
    let half_normal = (2.0 / std::f64::consts::PI).sqrt();
    for (delay, mean, sd) in [
        ("exponential(4)", 0.25, 0.25),
        ("uniform(1, 4)", 2.5, 0.75_f64.sqrt()),
        ("gamma(4, 0.5)", 2.0, 1.0),
        ("weibull(2, 3)", 2.658_68, 1.389_75),
        ("lognormal(2, 0.5)", 2.0, 0.5),
        ("normal(0, 1)", half_normal, (1.0 - half_normal * half_normal).sqrt()),
        ("normal(-3, 1)", 0.283_10, 0.265_63),
    ] {
        let model = format!(
            "nodes: {{ A: {{}} }}\nstart: [{{ create: (:A) }}]\nrules: {{ go: {{ when: '(a:A)', delete: a, delay: '{delay}' }} }}"
        );
        let time = statistics(&model, 1e3, 20_000).outcomes[0].time;
        assert!(
            (time.mean() - mean).abs() < 4.0 * time.estimate().error,
            "{delay}: {}",
            time.mean()
        );
        assert!((time.sd() / sd - 1.0).abs() < 0.04, "{delay}: {}", time.sd());
    }
}

#[test]
fn samples_and_observables_never_change_a_trajectory() {
    for text in [
        include_str!("../../../../examples/rules/voip.yaml"),
        include_str!("../../../../examples/rules/immune.yaml"),
    ] {
        let full = parse(text).unwrap();
        let mut bare = full.clone();
        bare.observe.clear();
        bare.stop.clear();
        let plain = Request { trace: 300, ..Request::until(40.0) };
        let samples = (0..400).map(|step| f64::from(step) / 10.0).collect_vec();
        let sampled = Request { samples, snapshots: vec![1.0], ..plain.clone() };
        let trace = |model, request| perform(model, request, 1, 1).unwrap().runs.remove(0).trace;
        let (watched, unwatched) = (trace(&full, &sampled), trace(&bare, &plain));
        assert!(watched.len() > 100 && unwatched.starts_with(&watched));
    }
}

#[test]
fn a_sample_sees_the_events_at_its_own_time() {
    let model = parse(
        "nodes: { A: {} }\nrules: { add: { create: (:A), delay: fixed(1) } }\nobserve: { all: (:A) }",
    );
    let request = Request { samples: vec![0.0, 0.5, 1.0, 2.0], ..Request::until(2.0) };
    let series = perform(&model.unwrap(), &request, 1, 1).unwrap().runs.remove(0).series;
    assert_eq!(series.concat(), [0.0, 0.0, 1.0, 2.0].map(Some));
}

#[test]
fn a_deadlock_is_reported_with_its_time_even_if_rejected_draws_go_on() {
    for (rate, until) in [(1e-3, 5.0), (1e9, 1e9)] {
        let model = format!(
            "
nodes: {{ A: {{}}, B: {{}} }}
start: [{{ create: '(:A), (:B)' }}]
rules:
  pair: {{ when: '(:A), (:A)', delay: exponential({rate}) }}
  leave: {{ when: '(b:B)', delete: b, delay: fixed(2) }}"
        );
        let run = run(&model, until);
        assert_eq!((run.ending, run.time), (Ending::Deadlock, 2.0));
    }
}

#[test]
fn a_rule_that_is_nearly_always_rejected_keeps_its_rate() {
    let model = "
nodes: { A: { id: 0 } }
start: [{ times: 60, create: '(a:A)', set: { a.id: index } }]
rules:
  rare: { when: '(a:A), (b:A) where a.id == b.id + 58', delay: exponential(1) }
  churn: { when: '(a:A) where a.id == 59', create: '(b:A)', set: { b.id: 59 }, delete: a, delay: exponential(20) }";
    assert_fires(&statistics(model, 100.0, 100), "rare", 200.0);
}

#[test]
fn rates_far_apart_leave_no_trace_when_they_go() {
    let model = "
nodes: { A: { rate: 0.0, left: 1000000 } }
start: [{ times: 3, create: '(a:A)', set: { a.rate: 0.1 } }]
rules:
  swing:
    when: (a:A) where a.left > 0
    set: { a.left: a.left - 1, a.rate: 'if a.rate < 1 { 1e11 / 3 } else { 0.1 / 3 }' }
    delay: exponential(a.rate)";
    let run = run(model, 1e12);
    assert_eq!((run.ending, &run.firings[..]), (Ending::Deadlock, &[3_000_000][..]));
}

#[test]
fn a_rate_is_judged_only_at_true_matches() {
    let model = "
nodes: { N: { n: 1 }, A: {} }
start: [{ create: '(:N), (:A)' }]
rules:
  pair: { when: '(c:N), (:A), (:A)', delay: exponential(1 / (c.n * (c.n - 1))) }
  grow: { when: '(c:N) where c.n == 1', create: (:A), set: { c.n: 2 }, delay: fixed(1) }";
    assert_fires(&statistics(model, 3.0, 2000), "pair", 2.0);
}

#[test]
fn ten_billion_matches_around_a_hub_are_counted_and_drawn() {
    let model = "
nodes: { Hub: { open: true }, A: {}, B: { full: false } }
edges: { at: [A -> Hub, B -> Hub] }
start: [{ create: (:Hub) }, { when: '(h:Hub)', times: 1e5, create: '(:A)-[:at]->(h)<-[:at]-(:B)' }]
rules:
  fill: { when: '(a:A)-[:at]->(h:Hub)<-[:at]-(b:B) where h.open && !b.full', delete: a, set: { b.full: true }, delay: exponential(1) }
  flap: { when: '(h:Hub)', set: { h.open: '!h.open' }, delay: fixed(1e-4) }
observe:
  pairs: (:A)-[:at]->(:Hub)<-[:at]-(:B)
  twins: (:B)-[:at]->(:Hub)<-[:at]-(:B)";
    assert_eq!(observed(model, 0.0), [1e10, 1e10 - 1e5]);
    assert_eq!(run(model, 30.0).firings[0], 100_000);
}
