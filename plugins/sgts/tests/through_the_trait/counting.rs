//! Counting species gives the same process as the graph, at any size.

use cosym_core::rewriting::{Ending, Model, Request, Run, Seconds};
use cosym_core::{RuleSystem, Seed};
use cosym_sgts::{Method, Sgts};
use cosym_studies::simulation::{Experiment, Statistics};
use itertools::Itertools;

use super::{
    assert_observes, parse, perform_by_default as perform, statistics_by_default as statistics,
};

const GK: &str = include_str!("../../../../examples/rules/gk.yaml");
const RINGS: &str = include_str!("../../../../examples/rules/rings.yaml");

const DIMERS: &str = "
nodes: { V: { a: 7, b: 0 } }
start: [{ create: (:V) }]
rules:
  join: { when: (v:V) where v.a > 1, set: { v.a: v.a - 2, v.b: v.b + 1 }, delay: exponential(v.a / 3 * (v.a - 1)) }
  part: { when: (v:V) where v.b >= 1, set: { v.a: v.a + 2, v.b: v.b - 1 }, delay: exponential(v.b) }
observe: { b: { when: (v:V), sum: v.b }, most: { peak: b } }";

/// Few molecules, so that reactants are often one and the same component.
const MODELS: [&str; 7] = [
    DIMERS,
    "
nodes: { World: {}, A: { done: false } }
aggregates: { World.left: '(a:A) where !a.done' }
start: [{ create: (:World) }, { times: 12, create: (:A) }]
rules:
  finish: { when: '(a:A), (w:World) where !a.done', set: { a.done: true }, delay: exponential(3 / (1 + w.left)) }
observe: { done: (a:A) where a.done }",
    "
nodes: { A: { free: 2 } }
edges: { b: A -- A }
aggregates: { A.complex: { component: A }, A.size: { component_size: A } }
start: [{ times: 6, create: (:A) }]
rules:
  bind:
    when: (a:A), (b:A) where a.free > 0 && b.free > 0
    create: (a)-[:b]-(b)
    set: { a.free: a.free - 1, b.free: b.free - 1 }
    delay: exponential(a.free * b.free * if a.complex == b.complex { 0.5 } else { 0.1 })
  part:
    when: (a:A)-[e:b]-(b:A)
    delete: e
    set: { a.free: a.free + 1, b.free: b.free + 1 }
    delay: exponential(1 / a.size)
observe:
  rings: { components: A, where: edges == size }
  longest: { largest: A }
  ends: '(a:A), (b:A) where a.free == 1 && b.free == 1'
  usual: { average: rings }",
    "
nodes: { A: { w: 0.5 }, B: {} }
start: [{ times: 5, create: (:A) }, { pick: 2, when: (a:A) where a.w < 1, set: { a.w: 1.5 } }]
rules:
  three: { when: '(a:A), (b:A), (c:A)', delete: [a, b], create: (:B), delay: exponential(0.05 * a.w) }
  two: { when: '(a:A), (b:A) where a.w < b.w', delete: a, delay: exponential(0.2 * a.w * b.w) }
  back: { when: (b:B), delete: b, each: { times: 2, create: (:A) }, delay: exponential(0.3) }
observe: { weight: { when: (a:A), sum: a.w }, bs: (:B), most: { peak: bs } }",
    "
parameters: { k: 2.0 }
nodes: { Stock: { n: 3, spent: 0.0 }, A: {} }
start: [{ create: (:Stock) }]
rules:
  make: { when: (s:Stock) where s.n > 0, set: { s.n: s.n - 1, s.spent: s.spent + 0.5 }, create: (:A), delay: exponential(k * s.n / (1 + as)) }
  lose: { when: '(a:A), (s:Stock)', delete: a, set: { s.n: 1 + s.n }, delay: exponential(1 + sin(3 * time)) }
observe: { as: (:A), spent: { when: (s:Stock), sum: s.spent } }
interventions:
  slow: { at: 1, set: { k: k / 4 }, do: { when: (s:Stock), set: { s.n: 2 * s.n } } }
  cull: { whenever: as > 2 && time > 0.5, do: { pick: 1, when: (a:A), delete: a } }",
    "
nodes: { K: {}, S: {} }
edges: { on: K -> S }
start: [{ times: 2, create: '(:K), (:S)' }]
rules:
  bind: { when: '(k:K), (s:S)', unless: '(k)-[:on]->(:S)', create: '(k)-[:on]->(s)', delay: exponential(0.5) }
  part: { when: '(:K)-[e:on]->(:S)', delete: e, delay: exponential(1) }
observe: { bonds: '(:K)-[:on]->(:S)' }
interventions: { shuffle: { every: 0.7, do: { pick: 1, when: '(k:K), (s:S)', create: '(k)-[:on]->(s)' } } }",
    "
nodes: { A: {} }
start: [{ times: 3, create: (:A) }]
rules:
  born: { when: (:A), create: (:A), delay: exponential(1) }
  die: { when: (a:A), delete: a, delay: 'exponential(if time < 1 { 0.5 } else { 2 })' }
observe: { all: (:A), when: time }
stop: { many: all >= 8 }",
];

fn by(method: Method, model: &Model, until: f64, runs: usize) -> Statistics {
    let experiment = Experiment::new(model, &Request::until(until), runs, Seed(method as u64));
    experiment.perform(&Sgts::of(method), "").unwrap().statistics
}

#[track_caller]
pub fn assert_agree(ours: &Statistics, theirs: &Statistics) {
    let figures =
        |all: &Statistics| all.observables.iter().chain(&all.firings).cloned().collect_vec();
    for (ours, theirs) in figures(ours).into_iter().zip_eq(figures(theirs)) {
        let (a, b) = (ours.value.estimate(), theirs.value.estimate());
        assert!(
            (a.value - b.value).abs() <= 4.0 * a.error.hypot(b.error) + 1e-9,
            "{}: {a:?} for {b:?}",
            ours.name
        );
    }
}

fn sized(text: &str, size: u64) -> Model {
    let mut model = parse(text).unwrap();
    model.set_from_text(&format!("N={size}")).unwrap();
    model
}

fn methods(statistics: &Statistics) -> String {
    statistics.methods.keys().join(" ")
}

#[test]
fn the_two_simulators_agree() {
    for text in MODELS {
        let model = parse(text).unwrap();
        let [counted, graph] = [Method::Species, Method::Graph].map(|it| by(it, &model, 2.0, 4000));
        assert!(counted.methods.contains_key("species") && methods(&graph) == "graph", "{text}");
        assert_agree(&counted, &graph);
    }
}

#[test]
fn few_species_are_counted_and_polymers_go_on_on_the_graph() {
    assert_eq!(methods(&statistics(GK, 1.0, 3)), "species");
    let [either, graph] =
        [Method::Faster, Method::Graph].map(|it| by(it, &sized(RINGS, 1000), 1.0, 150));
    assert_eq!(methods(&either), "graph");
    assert_agree(&either, &graph);
}

/// Its start cannot be counted, its species then become few, and an intervention makes them many again.
const WANDERING: &str = "
nodes: { A: { n: 0, on: false } }
start: [{ times: 300, create: (a:A), set: { a.n: index } }]
rules:
  settle: { when: (a:A) where a.n > 0, set: { a.n: 0 }, delay: exponential(1) }
  flip: { when: (a:A), set: { a.on: '!a.on' }, delay: exponential(4) }
observe: { lit: (a:A) where a.on, usual: { average: lit } }
interventions: { stir: { at: 60, do: { when: (a:A), set: { a.n: index } } } }";

fn run_of(system: &Sgts, model: &Model, request: &Request, seeds: &[u64]) -> Run {
    let seeds = seeds.iter().copied().map(Seed).collect_vec();
    Run {
        seconds: Seconds::default(),
        ..system.run(model, request, &seeds).unwrap().pop().unwrap()
    }
}

#[test]
fn a_run_depends_neither_on_earlier_runs_nor_on_what_is_recorded() {
    for (model, until) in [
        (sized(RINGS, 1000), 1.0),
        (sized(GK, 100), 50.0),
        (parse(DIMERS).unwrap(), 50.0),
        (parse(WANDERING).unwrap(), 70.0),
    ] {
        let (used, plain) = (Sgts::default(), Request::until(until));
        let alone = run_of(&Sgts::default(), &model, &plain, &[7]);
        assert_eq!(run_of(&used, &model, &plain, &[1, 2, 7]), alone);
        let samples = (0..50).map(|step| until * f64::from(step) / 50.0).collect();
        let recorded =
            Request { samples, snapshots: vec![until / 2.0], trace: 500, ..plain.clone() };
        assert_eq!(run_of(&used, &model, &recorded, &[7]).firings, alone.firings);
        let blind = Model { observe: Vec::new(), ..model };
        assert_eq!(run_of(&used, &blind, &plain, &[7]).firings, alone.firings);
    }
}

#[test]
fn nodes_keep_their_names_when_a_run_moves_between_the_simulators() {
    let request =
        Request { trace: usize::MAX, snapshots: vec![55.0, 70.0], ..Request::until(70.0) };
    let run = run_of(&Sgts::default(), &parse(WANDERING).unwrap(), &request, &[1]);
    assert_eq!(run.method.as_deref(), Some("species"));
    for (graph, time) in run.snapshots.iter().zip(request.snapshots) {
        let flips = run.trace.iter().filter(|event| event.rule == "flip" && event.time <= time);
        let flips = flips.map(|event| event.nodes[0].as_str()).counts();
        assert_eq!(graph.nodes, 300);
        for node in 0..graph.nodes {
            let is_on = flips[&*graph.name(node as u32)] % 2 == 1;
            assert_eq!(graph.node_attributes["on"].text(node), is_on.to_string());
        }
    }
}

#[test]
fn either_end_of_a_symmetric_match_takes_its_part() {
    let model = "
nodes: { A: { hit: false } }
edges: { b: A -- A }
start: [{ times: 1000, create: '(:A)-[:b]-(:A)' }]
rules: { r: { when: '(a:A)-[e:b]-(:A)', delete: e, set: { a.hit: true }, delay: exponential(1) } }";
    let request = Request { trace: 1000, ..Request::until(99.0) };
    let run = run_of(&Sgts::of(Method::Species), &parse(model).unwrap(), &request, &[1]);
    let is_even = |name: &str| name.ends_with(['0', '2', '4', '6', '8']);
    let first_ends = run.trace.iter().filter(|event| is_even(&event.nodes[0])).count();
    assert!(run.trace.len() == 1000 && (440..560).contains(&first_ends), "{first_ends}");
}

#[test]
fn a_billion_alike_nodes_cost_nothing() {
    let model = "
nodes: { P: { ill: false }, Hat: {} }
edges: { wears: P -> Hat }
start:
  - { times: 1000000000, create: (:P) }
  - { when: (p:P), create: '(p)-[:wears]->(:Hat)' }
  - { pick: 10, when: (p:P) where !p.ill, set: { p.ill: true } }
rules: { fall: { when: (p:P) where !p.ill, set: { p.ill: true }, delay: exponential(1e-8) } }
observe: { ill: (p:P) where p.ill, hats: (:Hat) }
interventions: { more: { at: 1, do: { times: 1000000000, create: (:P) } } }";
    assert_observes(&statistics(model, 2.0, 200), &[10.0 + 20.0 + 10.0, 1e9]);
}

#[test]
fn what_goes_wrong_on_counts_is_reported_as_on_the_graph() {
    let model = |rest: &str| {
        let start = "nodes: { A: { n: 0 } }\nstart: [{ times: 2000, create: (:A) }]\nobserve: { all: (:A) }";
        perform(&parse(&format!("{start}\n{rest}")).unwrap(), &Request::until(50.0), 1, 1)
    };
    let broken = model(
        "rules: { r: { when: (a:A), set: { a.n: a.n + 1 }, delay: exponential(1) } }
invariants: { small: (a:A) where a.n > 2 }",
    );
    assert!(
        matches!(&broken.unwrap().runs[0].ending, Ending::Broken { invariant, .. } if invariant == "small")
    );
    let lone = model(
        "rules: { r: { when: '(a:A), (b:A), (c:A)', delete: [a, b, c], delay: exponential(1) } }",
    );
    assert_eq!(lone.unwrap().runs[0].ending, Ending::Deadlock);
    for (rule, message) in [
        ("delete: a, delay: exponential(all - 1000.5)", "exponential(-0.5) is no delay"),
        ("set: { a.n: 1 % a.n }, delay: exponential(1)", "the remainder of a division by zero"),
        ("delay: exponential(1e300)", "time stands still"),
    ] {
        let error =
            model(&format!("rules: {{ r: {{ when: (a:A), {rule} }} }}")).unwrap_err().to_string();
        assert!(error.starts_with("rule `r`, at time") && error.contains(message), "{error}");
    }
}

#[test]
fn a_model_that_cannot_be_counted_is_told_why() {
    let obstacle = |rule: &str| {
        let model =
            parse(&format!("nodes: {{ A: {{ x: 0 }}, B: {{}} }}\nrules: {{ r: {{ {rule} }} }}"));
        Sgts::of(Method::Species).check(&model.unwrap()).unwrap_err().to_string()
    };
    let rules = [
        "when: (:A), delay: fixed(1)",
        "when: (a:A), unless: (:B), delay: exponential(1)",
        "when: (a:A), set: { a.x: poisson(1) }, delay: exponential(1)",
        "when: '(a:A), (b:A)', delay: exponential(a.x + b.x)",
        "when: (a:A), delay: exponential(a.x + time)",
        "when: '(:A), (:A), (:B), (:B)', delay: exponential(1)",
    ];
    insta::assert_snapshot!(rules.map(obstacle).join("\n"));
}
