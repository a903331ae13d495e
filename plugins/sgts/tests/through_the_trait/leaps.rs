//! Leaps against closed forms, and against exact runs.

use cosym_core::rewriting::{Ending, Request};
use cosym_studies::simulation::Statistics;

use super::counting::assert_agree;
use super::{parse, perform_by_default as perform, statistics_by_default as statistics};

fn leaping(until: f64) -> Request {
    Request { leap: true, ..Request::until(until) }
}

fn leapt(text: &str, until: f64, runs: usize) -> Statistics {
    let statistics = perform(&parse(text).unwrap(), &leaping(until), runs, 0).unwrap().statistics;
    assert_eq!(statistics.methods["leap"], runs as u64);
    statistics
}

/// Each mean must be right to a thousandth, and each variance within the noise of the runs.
#[track_caller]
fn assert_moments(statistics: &Statistics, expected: &[(f64, f64)]) {
    for (observable, (mean, variance)) in statistics.observables.iter().zip(expected) {
        let (own, runs) = (observable.value, statistics.runs() as f64);
        let is_right = (own.mean() - mean).abs() <= 1e-3 * mean + 4.0 * (variance / runs).sqrt()
            && (own.sd().powi(2) / variance - 1.0).abs() <= 4.0 * (2.0 / runs).sqrt();
        assert!(
            is_right,
            "{}: {} and {} for {mean} and {}",
            observable.name,
            own.mean(),
            own.sd(),
            variance.sqrt()
        );
    }
}

/// The number of a billion that have each come to pass with this probability.
fn binomial(probability: f64) -> (f64, f64) {
    (1e9 * probability, 1e9 * probability * (1.0 - probability))
}

/// The same process as species, in the attributes of one node, and in those of several on a graph.
const SWITCHES: [&str; 3] = [
    "nodes: { A: { on: false } }
start: [{ times: 1000000000, create: (:A) }]
rules:
  up: { when: (a:A) where !a.on, set: { a.on: true }, delay: 'exponential(UP)' }
  down: { when: (a:A) where a.on, set: { a.on: false }, delay: exponential(DOWN) }
observe: { on: (a:A) where a.on }",
    "nodes: { V: { off: 1000000000, on: 0 } }
start: [{ create: (:V) }]
rules:
  up: { when: (v:V) where v.off > 0, set: { v.off: v.off - 1, v.on: v.on + 1 }, delay: 'exponential(v.off * (UP))' }
  down: { when: (v:V) where v.on > 0, set: { v.off: v.off + 1, v.on: v.on - 1 }, delay: exponential(v.on * (DOWN)) }
observe: { on: { when: (v:V), sum: v.on } }",
    "nodes: { V: { n: 0, on: false } }
edges: { to: V -> V }
start: [{ times: 2, create: '(a:V)-[:to]->(b:V)', set: { a.n: 500000000, b.on: true } }]
rules:
  up: { when: '(a:V)-[:to]->(b:V)', set: { a.n: a.n - 1, b.n: b.n + 1 }, delay: 'exponential(a.n * (UP))' }
  down: { when: '(a:V)-[:to]->(b:V)', set: { a.n: a.n + 1, b.n: b.n - 1 }, delay: 'exponential(min(b.n, a.n + b.n) * (DOWN))' }
observe: { on: { when: (v:V) where v.on, sum: v.n } }",
];

#[test]
fn means_and_variances_are_right_on_the_way_and_in_balance() {
    for text in SWITCHES {
        let rated = |up: &str, down: &str| text.replace("UP", up).replace("DOWN", down);
        assert_moments(
            &leapt(&rated("1", "3"), 2.0, 100),
            &[binomial(0.25 * (1.0 - (-8.0_f64).exp()))],
        );
        let pulse = rated("if time < 0.5 { 0 } else { 1 + cos(2 * pi * time) }", "0");
        assert_moments(&leapt(&pulse, 1.5, 30), &[binomial(1.0 - (-1.0_f64).exp())]);
    }
}

#[test]
fn a_number_that_runs_out_ends_at_zero_exactly() {
    for text in SWITCHES {
        let model = parse(&text.replace("UP", "1").replace("DOWN", "0")).unwrap();
        for run in perform(&model, &leaping(100.0), 5, 5).unwrap().runs {
            assert_eq!((run.ending, run.firings[0]), (Ending::Deadlock, 1_000_000_000));
            assert_eq!(run.observables, [Some(1e9)]);
        }
    }
}

#[test]
fn thresholds_and_the_limit_of_events_are_met_exactly() {
    for text in &SWITCHES[..2] {
        let text = text.replace("UP", "1").replace("DOWN", "0.1");
        let stopped = perform(
            &parse(&format!("{text}\nstop: {{ half: on >= 5e8 }}")).unwrap(),
            &leaping(9.0),
            1,
            1,
        );
        assert_eq!(stopped.unwrap().runs[0].observables, [Some(5e8)]);
        let request = Request { events: Some(123_456_789), ..leaping(9.0) };
        assert_eq!(
            perform(&parse(&text).unwrap(), &request, 1, 0).unwrap().statistics.events,
            123_456_789
        );
    }
}

#[test]
fn rare_events_and_clocks_between_leaps_keep_their_rates() {
    let cells = "
nodes: { Cell: { on: true, protein: 3000 } }
start: [{ times: 2, create: (:Cell) }]
rules:
  make: { when: (c:Cell) where c.on, set: { c.protein: c.protein + 1 }, delay: exponential(8000) }
  decay: { when: (c:Cell), set: { c.protein: c.protein - 1 }, delay: exponential(c.protein) }
  silence: { when: (c:Cell) where c.on, set: { c.on: false }, delay: exponential(c.protein / 3000) }
  wake: { when: (c:Cell) where !c.on, set: { c.on: true }, delay: 'uniform(0.1, 0.3)' }
observe: { protein: { when: (c:Cell), sum: c.protein }, usual: { average: protein } }";
    let gene = "
nodes: { Gene: { on: true }, Protein: {} }
start: [{ create: (:Gene) }, { times: 3000, create: (:Protein) }]
rules:
  make: { when: (g:Gene) where g.on, create: (:Protein), delay: exponential(8000) }
  decay: { when: (p:Protein), delete: p, delay: exponential(1) }
  silence: { when: '(g:Gene), (:Protein) where g.on', set: { g.on: false }, delay: exponential(1 / 3000) }
  wake: { when: (g:Gene) where !g.on, set: { g.on: true }, delay: exponential(5) }
observe: { protein: (:Protein), usual: { average: protein } }";
    for (text, runs) in [(cells, 100), (gene, 400)] {
        assert_agree(&leapt(text, 1.0, 1000), &statistics(text, 1.0, runs));
    }
}

#[test]
fn small_numbers_take_no_leap() {
    let text = SWITCHES[0].replace("1000000000", "30").replace("UP", "1").replace("DOWN", "1");
    assert_eq!(leapt(&text, 50.0, 20).firings, statistics(&text, 50.0, 20).firings);
}
