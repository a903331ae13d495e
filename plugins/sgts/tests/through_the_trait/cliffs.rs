//! Rules that would be slow if each match had a clock. Each must agree with a way of writing it that
//! the simulator has no short cut for, and must run without holding its matches.

use cosym_core::RuleSystem;
use cosym_core::rewriting::{Limits, Request};
use cosym_sgts::Sgts;

use super::{parse, perform, statistics};

/// A model with `RULE` in it, and two texts for that with one meaning.
const KINDS: [(&str, [&str; 2]); 9] = [
    (
        "nodes: { P: { frailty: 0.0 } }
start: [{ times: N, create: (p:P), set: { p.frailty: 'lognormal(1, 5)' } }]
observe: { all: (:P), frailty: { when: (p:P), sum: 'min(p.frailty, 2)' } }
rules: { r: { when: (p:P), delete: p, delay: 'exponential(RULE)' } }",
        ["p.frailty + all / N", "max(0, p.frailty + all / N)"],
    ),
    (
        "nodes: { P: { age: 0, ill: false } }
start: [{ times: N, create: (p:P), set: { p.age: index % 3, p.ill: index % 4 == 0 } }]
tables: { mix: [[4, 1, 0], [1, 2, 1], [0, 1, 6]] }
observe: { ill: (p:P) where p.ill, old: (p:P) where p.ill && p.age == 2 }
rules: { r: { when: '(a:P), (b:P) where a.ill && !b.ill', set: { b.ill: true }, delay: 'RULE' } }",
        ["exponential(mix[a.age][b.age] / N)", "gamma(1, N / (1e-9 + mix[a.age][b.age]))"],
    ),
    (
        "nodes: { P: { big: false } }
aggregates: { P.rivals: '(q:P), (self) where q.big RULE' }
start: [{ times: N, create: (p:P), set: { p.big: index % 2 == 0 } }]
observe: { all: (:P) }
rules: { r: { when: (p:P) where p.rivals > N / 4, delete: p, delay: exponential(2 * p.rivals / N) } }",
        ["", "&& (q.big || self.big)"],
    ),
    (
        "nodes: { S: { busy: false }, J: {} }
start: [{ times: N, create: (:S) }]
observe: { waiting: (:J), busy: (s:S) where s.busy }
rules:
  arrive: { create: (:J), delay: exponential(2 * N) }
  take: { when: '(j:J), (s:S) where !s.busy', delete: j, set: { s.busy: true }, delay: 'RULE' }
  done: { when: (s:S) where s.busy, set: { s.busy: false }, delay: exponential(2) }",
        ["fixed(0.125)", "uniform(0.125, 0.125)"],
    ),
    (
        "nodes: { A: {}, B: {} }
start: [{ times: N, create: (:A) }]
observe: { pairs: (:B) }
rules:
  pair: { when: '(a:A), (b:A)', delete: [a, b], create: (:B), delay: 'RULE' }
  lose: { when: (a:A), delete: a, delay: fixed(0) }",
        ["fixed(0)", "uniform(0, 0)"],
    ),
    (
        "nodes: { J: { due: 0.0, desk: 0 } }
start: [{ times: N, create: (j:J), set: { j.due: 'normal(0, 1)', j.desk: index % 2 } }]
observe: { dues: { when: (j:J), sum: j.due } }
rules: { r: { when: (j:J), unless: '(k:J) where k.desk == j.desk && RULE', delete: j, delay: 'gamma(2, 0.1)' } }",
        ["k.due < j.due", "k.due - j.due < 0"],
    ),
    (
        "nodes: { P: { x: 0.0, y: 0.0, ill: false } }
start: [{ times: N, create: (p:P), set: { p.x: 'uniform(0, sqrt(N))', p.y: 'uniform(-1, sqrt(N))', p.ill: index % 4 == 0 } }]
observe: { ill: (p:P) where p.ill }
rules:
  walk: { when: (p:P), set: { p.y: 'p.y + normal(0, 1)' }, delay: exponential(1) }
  infect:
    when: (a:P), (b:P) where a.ill && !b.ill && RULE + min(abs(a.x - b.x), sqrt(N) - abs(a.x - b.x)) ** 2 < 1.5
    set: { b.ill: true }
    delay: exponential(1)",
        ["(a.y - b.y) ** 2", "0 + (a.y - b.y) ** 2"],
    ),
    (
        "nodes: { P: {} }
edges: { e: P -- P }
start: [{ times: N, create: (:P) }, { pick: N, when: '(a:P), (b:P)', create: '(a)-[:e]-(b)' }]
observe: { giant: { largest: P }, parts: { components: P } }
stop: { never: RULE < 0 }
rules:
  drop: { when: '(:P)-[x:e]-(:P)', delete: x, delay: exponential(0.5) }
  meet: { when: '(a:P), (b:P)', create: '(a)-[:e]-(b)', delay: exponential(1 / N) }",
        ["giant + parts", "N"],
    ),
    (
        "nodes: { M: { free: 3 } }
edges: { e: M -- M }
aggregates: { M.complex: { component: M } }
start: [{ times: N, create: (:M) }]
observe: { parts: { components: M }, giant: { largest: M }, ends: (m:M) where m.free == 2 }
rules:
  bind:
    when: (a:M), (b:M) where a.free > 0 && b.free > 0 && RULE
    create: (a)-[:e]-(b)
    set: { a.free: a.free - 1, b.free: b.free - 1 }
    delay: exponential(a.free * b.free * 8 / N)
  part: { when: '(a:M)-[x:e]-(b:M)', delete: x, set: { a.free: a.free + 1, b.free: b.free + 1 }, delay: exponential(2 / N) }",
        ["a.complex != b.complex", "!(a.complex == b.complex)"],
    ),
];

fn sized(model: &str, rule: &str, size: u32) -> String {
    format!("parameters: {{ N: {size} }}\n{}", model.replace("RULE", rule))
}

#[test]
fn each_short_cut_agrees_with_the_long_way() {
    for (model, rules) in KINDS {
        let [quick, slow] = rules.map(|rule| statistics(&sized(model, rule, 16), 1.0, 1000));
        for (quick, slow) in quick.observables.iter().zip(&slow.observables) {
            let (a, b) = (quick.value.estimate(), slow.value.estimate());
            assert!(
                (a.value - b.value).abs() <= 4.0 * a.error.hypot(b.error),
                "{a:?} and {b:?} in\n{model}"
            );
        }
    }
}

#[test]
fn a_large_graph_needs_few_matches_and_gets_no_warning() {
    let limits = Limits { matches: 100_000, ..Limits::default() };
    for (model, [rule, _]) in KINDS {
        let model = parse(&sized(model, rule, 10_000)).unwrap();
        assert_eq!(Sgts::default().check(&model).unwrap(), [""; 0]);
        let results = perform(&model, &Request { limits, ..Request::until(1.0) }, 1, 0).unwrap();
        assert_eq!(results.statistics.warnings, [""; 0]);
    }
}

#[test]
fn components_that_are_kept_up_equal_those_found_afresh() {
    let (model, rules) = KINDS[7];
    let request = Request {
        samples: (0..200).map(|step| f64::from(step) / 20.0).collect(),
        ..Request::until(10.0)
    };
    let [kept, afresh] = rules
        .map(|rule| perform(&parse(&sized(model, rule, 1000)).unwrap(), &request, 1, 1).unwrap());
    assert_eq!(kept.runs[0].series, afresh.runs[0].series);
}

#[test]
fn the_cliffs_that_are_left_are_named_with_a_way_round() {
    let warnings = |size| {
        let all =
            KINDS[..7].iter().map(|(model, [_, rule])| parse(&sized(model, rule, size)).unwrap());
        all.flat_map(|model| Sgts::default().check(&model).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(warnings(16), [""; 0]);
    insta::assert_snapshot!(warnings(10_000).join("\n"));
}

#[test]
fn a_run_names_the_rule_that_made_it_slow() {
    let model = "
nodes: { Hub: { open: false }, A: {} }
edges: { at: A -> Hub }
start: [{ create: (:Hub) }, { when: (h:Hub), times: 150, create: '(:A)-[:at]->(h)' }]
rules:
  flip: { when: (h:Hub), set: { h.open: '!h.open' }, delay: fixed(1) }
  wait: { when: '(:A)-[:at]->(h:Hub)<-[:at]-(:A) where h.open', delay: fixed(5) }";
    let warnings = statistics(model, 110.0, 1).warnings;
    assert!(
        matches!(&warnings[..], [only] if only.starts_with("rule `wait` is slow")),
        "{warnings:?}"
    );
}
