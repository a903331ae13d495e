//! Time, draws, tables, parameters that change, edges' attributes and components, against closed forms.

use std::f64::consts::{E, PI};

use cosym_core::Topology;
use cosym_core::rewriting::{Ending, Literal, Request, find};
use cosym_core::topology::Column;

use super::{assert_fires, assert_observes, observed, parse, perform, run, statistics};

#[test]
fn a_rate_follows_the_time_exactly() {
    let integrals = [
        ("3 * (1 + sin(2 * pi * time))", 3.0 * (2.25 + 1.0 / (2.0 * PI))),
        ("if time > 1 && time < 1.001 { 4000 } else { 0 }", 4.0),
        ("1 / sqrt(time)", 3.0),
        ("exp(-time) * 5", 5.0 * (1.0 - (-2.25_f64).exp())),
        ("daily[floor(time)]", 1.0 + 0.25 * 8.0),
        ("time % 1 * 4", 4.125),
    ];
    for (rate, integral) in integrals {
        // The first two are drawn from a product, and the last has a clock, as its pattern has a cycle.
        let model = format!(
            "
tables: {{ daily: [1, 0, 8] }}
nodes: {{ A: {{ x: 0.5 }} }}
edges: {{ e: A -> A }}
start: [{{ create: '(a:A)-[:e]->(b:A)-[:e]->(a)' }}]
observe: {{ pace: '{rate}' }}
rules:
  alone: {{ delay: 'exponential({rate})' }}
  mixed: {{ when: '(a:A), (b:A)', delay: 'exponential((a.x * pace + b.x * pace) / 2)' }}
  listed: {{ when: '(a:A)-[:e]->(:A)-[:e]->(a)', delay: 'exponential(a.x * ({rate}))' }}"
        );
        let statistics = statistics(&model, 2.25, 1500);
        ["alone", "mixed", "listed"]
            .iter()
            .for_each(|rule| assert_fires(&statistics, rule, integral));
    }
}

#[test]
fn a_hazard_that_grows_with_age_gives_weibull_lives() {
    let model = "
nodes: { A: { born: 0.0 } }
rules: { die: { when: (a:A), delete: a, delay: exponential(2 * (time - a.born)) } }
interventions: { litter: { at: [0, 1], do: { times: 50, create: (a:A), set: { a.born: time } } } }
observe: { alive: (:A), ages: { when: (a:A), sum: time - a.born } }";
    let [old, young] = [1.5_f64, 0.5].map(|age| 50.0 * (-age * age).exp());
    assert_observes(&statistics(model, 1.5, 300), &[old + young, 1.5 * old + 0.5 * young]);
}

#[test]
fn conditions_and_averages_follow_the_time_between_events() {
    let model = "
nodes: { A: {} }
rules: { add: { create: (:A), delay: fixed(2) } }
observe: { all: (:A), now: time, mean: { average: all * now + sin(time) } }
stop: { late: all > 0 && now >= pi }";
    let run = run(model, 10.0);
    assert_eq!((run.ending, run.time), (Ending::Stop("late".into()), PI));
    assert!((run.observables[2].unwrap() - ((PI * PI - 4.0) / 2.0 + 2.0) / PI).abs() < 1e-8);
}

#[test]
fn a_rate_that_has_ended_for_good_is_a_deadlock_and_one_to_come_is_not() {
    let ending = |test: &str| {
        run(
            &format!("rules: {{ r: {{ delay: 'exponential(if {test} {{ 1 }} else {{ 0 }})' }} }}"),
            9.0,
        )
        .ending
    };
    assert_eq!([ending("time < 5"), ending("time > 50")], [Ending::Deadlock, Ending::Time]);
}

#[test]
fn draws_have_their_means_and_variances() {
    let laws = [
        ("uniform(-1, 3)", 1.0, 16.0 / 12.0),
        ("normal(-2, 3)", -2.0, 9.0),
        ("lognormal(2, 0.5)", 2.0, 0.25),
        ("gamma(3, 2)", 6.0, 12.0),
        ("exponential(4)", 0.25, 1.0 / 16.0),
        ("poisson(3.5)", 3.5, 3.5),
        ("binomial(10, 0.3)", 3.0, 2.1),
        ("choice(0, 3, 6)", 3.0, 6.0),
        ("empirical(weighted)", 2.0, 3.0),
        ("normal(0, 1) - normal(0, 1)", 0.0, 2.0),
    ];
    for (draw, mean, variance) in laws {
        let model = format!(
            "
tables: {{ weighted: [[1, 3], [9, 0], [5, 1]] }}
nodes: {{ A: {{ x: 0.0 }} }}
start: [{{ times: 50, create: (a:A), set: {{ a.x: '{draw}' }} }}]
observe: {{ mean: {{ when: (a:A), sum: a.x / 50 }}, variance: {{ when: (a:A), sum: (a.x - {mean}) ** 2 / 50 }} }}"
        );
        assert_observes(&statistics(&model, 0.0, 400), &[mean, variance]);
    }
}

#[test]
fn a_delay_can_be_an_empirical_distribution() {
    let model = "
tables: { waits: [1, 1, 2, 4] }
nodes: { A: {} }
start: [{ times: poisson(40), create: (:A) }]
rules: { go: { when: (a:A), delete: a, delay: empirical(waits) } }
observe: { left: (:A) }";
    assert_observes(&statistics(model, 1.5, 300), &[20.0]);
    assert_observes(&statistics(model, 2.0, 300), &[10.0]);
}

#[test]
fn a_rate_reads_observables_as_they_are_now() {
    // Each dies at 1 / all, so together they die at the rate 1.
    let model = "
nodes: { A: {} }
start: [{ times: 100, create: (:A) }]
rules: { die: { when: (a:A), delete: a, delay: exponential(1 / all) } }
observe: { all: (:A) }";
    assert_observes(&statistics(model, 30.0, 300), &[70.0]);
    assert_eq!(run(model, 1e4).ending, Ending::Deadlock);
}

#[test]
fn derived_parameters_follow_settings_and_interventions() {
    let text = "
parameters: { rate: 2 * half, half: 1 / days, days: 4.0, label: a-b }
nodes: { A: { name: x } }
start: [{ create: (a:A), set: { a.name: label } }]
rules: { tick: { when: (a:A) where days < 9, delay: exponential(rate) } }
interventions: { haste: { at: 2, every: 1, until: 3, set: { days: days / 2 } } }
observe: { mean: { average: rate } }";
    let statistics = statistics(text, 5.0, 1000);
    assert_fires(&statistics, "tick", 0.5 * 2.0 + 1.0 + 2.0 * 2.0);
    assert_observes(&statistics, &[1.2]);
    let mut model = parse(text).unwrap();
    model.set_from_text("days=10").unwrap();
    assert_eq!(find(&model.parameters, "rate"), Some(&Literal::Float(0.2)));
    model.set_from_text("rate=7,days=1").unwrap();
    assert_eq!(find(&model.parameters, "rate"), Some(&Literal::Float(7.0)));
}

#[test]
fn a_models_own_names_and_texts_mean_what_they_did() {
    let model = "
parameters: { pi: 3, a: 1, b: 2, tag: a - b }
nodes: { A: { tag: a - b } }
start: [{ times: pi, create: (:A) }]
observe: { early: time + a + b, time: (n:A) where n.tag == tag }";
    assert_eq!(observed(model, 7.0), [3.0, 6.0]);
}

#[test]
fn edges_take_their_attributes_from_the_columns_of_a_start_graph() {
    let model = "
nodes: { P: {} }
edges: { meets: { joins: P -- P, attributes: { weight: 1.0, from: 0.0, uses: 0 } } }
aggregates: { P.strength: { when: '(self)-[e:meets]-(:P)', sum: e.weight } }
rules:
  talk:
    when: (:P)-[e:meets]-(:P)
    set: { e.uses: e.uses + 1 }
    delay: exponential(if time >= e.from { e.weight } else { 0 })
observe:
  uses: { when: '(:P)-[e:meets]-(:P)', sum: e.uses / 2 }
  squares: { when: (p:P), sum: p.strength ** 2 }";
    let mut graph = Topology::new(3, vec![[0, 1], [1, 2]]);
    graph.edge_attributes.insert("weight".into(), Column::Numbers(vec![0.5, 3.0]));
    graph.edge_attributes.insert("from".into(), Column::Numbers(vec![0.0, 1.5]));
    let request =
        Request { start: Some(graph.into()), snapshots: vec![0.0], ..Request::until(2.0) };
    let results = perform(&parse(model).unwrap(), &request, 1000, 1).unwrap();
    assert_observes(&results.statistics, &[2.0 * (0.5 * 2.0 + 3.0 * 0.5), 0.25 + 12.25 + 9.0]);
    assert_eq!(
        results.runs[0].snapshots[0].edge_attributes["weight"],
        Column::Numbers(vec![0.5, 3.0])
    );
}

#[test]
fn a_division_shares_out_numbers_and_nodes_binomially() {
    let model = "
nodes: { C: { protein: 40, new: false }, P: {} }
edges: { in: P -> C }
aggregates: { C.held: '(:P)-[:in]->(self)' }
start: [{ create: (:C) }, { when: (c:C), times: 20, create: '(:P)-[:in]->(c)' }]
rules:
  divide:
    when: (c:C)
    let: { passed: 'binomial(c.protein, 0.5)' }
    create: (d:C)
    set: { d.protein: passed, c.protein: c.protein - passed, d.new: true }
    each:
      - { when: '(p:P)-[e:in]->(c)', probability: 0.25, delete: e, create: '(p)-[:in]->(d)' }
      - { times: poisson(2), create: '(:P)-[:in]->(c)' }
    delay: fixed(1)
observe:
  protein: { when: (c:C), sum: c.protein }
  spread: { when: (c:C) where c.new, sum: (c.protein - 20) ** 2 }
  moved: { when: (c:C) where c.new, sum: c.held }
  moved_spread: { when: (c:C) where c.new, sum: (c.held - 5) ** 2 }
  all: (:P)";
    assert_observes(&statistics(model, 1.0, 1000), &[40.0, 10.0, 5.0, 3.75, 22.0]);
}

#[test]
fn a_chain_closes_on_itself_and_a_broken_ring_falls_into_its_pieces() {
    let model = "
nodes: { M: { id: 0 } }
edges: { bond: M -> M }
aggregates: { M.chain: { component: M }, M.length: { component_size: M } }
start:
  - { times: 30, create: (m:M), set: { m.id: index } }
  - { when: '(a:M), (b:M) where b.id == a.id + 1 && b.id % 10 != 0', create: '(a)-[:bond]->(b)' }
  - { when: '(a:M), (b:M) where a.id % 10 == 9 && b.id % 10 == 0 && a.chain == b.chain', create: '(a)-[:bond]->(b)' }
rules: { cut: { when: '(:M)-[e:bond]->(:M)', delete: e, delay: exponential(0.1) } }
observe:
  rings: { components: M, where: edges == size }
  pieces: { components: M }
  alone: (m:M) where m.length == 1
  holding: { components: M, containing: (m:M) where m.id < 2, where: matches == 2 }
  most: { peak: rings }
  when: { peak_time: rings }";
    let (whole, cut) = (1.0 / E, 1.0 - (-0.1_f64).exp());
    let together = 1.0 - cut * (1.0 - (1.0 - cut).powi(9));
    let expected = [3.0 * whole, 30.0 * cut + 3.0 * whole, 30.0 * cut * cut, together, 3.0, 0.0];
    assert_observes(&statistics(model, 1.0, 2000), &expected);
}

#[test]
fn mistakes_are_named() {
    let head = "parameters: { k: 1 }\ntables: { t: [1, 2] }\nnodes: { A: { n: 0 } }\nstart: [{ create: (:A) }]\n";
    let rule = |body: &str| format!("rules:\n  r:\n    when: (a:A)\n    {body}");
    let texts = [
        rule("delay: exponential(uniform(0, 1))"),
        rule("delay: exponential(t[0][1])"),
        rule("delay: exponential(t[a.n + 2])"),
        rule("delay: exponential(1 - time)"),
        rule("delay: fixed(1)\n    unless: where time > 1"),
        rule("delay: fixed(1)\n    set: { a.n: poisson(-1) }"),
        rule("delay: fixed(1)\n    each: { probability: 2 }"),
        rule("delay: exponential(mean)\nobserve: { mean: { average: k } }"),
        "interventions: { i: { at: 1, set: { k: 0.5 } } }".to_owned(),
        "interventions: { i: { every: 0 } }".to_owned(),
    ];
    let others = [
        "parameters: { a: b + 1, b: 2 * a }\nrules: { r: { delay: fixed(a) } }",
        "parameters: { a: 1, b: a * c }\nrules: { r: { delay: fixed(b) } }",
        "tables: { t: [[1, 2], [3]] }\nnodes: {}",
    ];
    let all = texts.map(|text| format!("{head}{text}")).into_iter().chain(others.map(String::from));
    let error = |text: String| {
        parse(&text).and_then(|model| perform(&model, &Request::until(5.0), 1, 0)).unwrap_err()
    };
    let errors: Vec<_> = all.map(|text| format!("{:#}", error(text))).collect();
    insta::assert_snapshot!(errors.join("\n\n"));
}
