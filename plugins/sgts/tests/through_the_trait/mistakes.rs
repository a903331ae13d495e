//! Bad models, and runs that go wrong.

use cosym_core::Seed;
use cosym_core::rewriting::{Limits, Request};
use itertools::Itertools;
use rand::RngExt;

use super::{parse, perform};

const TYPES: &str = "nodes: { A: { n: 0, state: well }, B: {} }\nedges: { in: A -> B }\n";
const SMALL: Limits = Limits { size: 2000, matches: 2000, instant: 2000 };

#[test]
fn mistakes_in_a_model_are_shown_with_a_caret() {
    let rules = [
        "when: (a:A) where a.n + 1",
        "when: (a:A) where a.nn > 1",
        "when: (a:A) where not a.n > 1",
        "when: (a:A) where (a.n > 1 and a.n < 3)",
        "when: (a:A)-[:in]->(:A)",
        "when: (a:A)-[:in]-(:B)",
        "when: (a:A)-->(:B)",
        "when: (a:C)",
        "when: (a:A), (b)",
        "when: (a:A)\n    set: { a.n: a.n / 2 }",
        "when: (a:A)\n    set: { a.state: ill }",
        "when: (a:A)\n    set: { a.n: min(1, 2) }",
        "create: (a:A)\n    set: { a.n: a.n + 1 }",
        "when: (a:A)\n    delete: b",
        "when: (a:A)\n    unles: (:B)",
        "when: (a:A)\n    when: (b:B)",
    ];
    let delays = ["exp(1)", "gamma(1)", "uniform(2, 1)", "0.5"]
        .map(|delay| format!("rules:\n  r:\n    delay: {delay}"));
    let others = [
        "rules:\n  r: { when: '(a:A)' }",
        "aggregates:\n  A.x: (self) where self.y > 0\n  A.y: (self) where self.x > 0",
        "observe: { all: (:A) }\nstop: { done: al == 0 }",
    ];
    let rules = rules.map(|rule| format!("rules:\n  r:\n    {rule}\n    delay: fixed(1)"));
    let texts = rules.into_iter().chain(delays).chain(others.map(String::from));
    let mut errors =
        texts.map(|text| format!("{:#}", parse(&format!("{TYPES}{text}")).unwrap_err()));
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn a_run_that_goes_wrong_names_the_rule_and_the_time() {
    let count_down = "down: { when: '(a:A)', set: { a.n: a.n - 1 }, delay: fixed(1) }";
    let rules = [
        format!("{count_down}, r: {{ when: '(a:A)', delay: exponential(a.n + 1) }}"),
        format!("{count_down}, r: {{ when: '(a:A)', delay: exponential(sqrt(a.n)) }}"),
        format!("{count_down}, r: {{ when: '(a:A) where a.n < 0', delay: fixed(a.n) }}"),
        "r: { when: '(a:A)', delay: exponential(k) }".to_owned(),
        "r: { when: '(a:A)', set: { a.n: 1 % a.n }, delay: fixed(1) }".to_owned(),
        "r: { delay: fixed(0) }".to_owned(),
        "r: { when: (:A), create: (:A), delay: fixed(0.5) }".to_owned(),
        "more: { create: '(:B), (:B), (:B), (:B)', delay: fixed(1) }, r: { when: '(:B), (:B), (:B)', delay: fixed(99) }".to_owned(),
    ];
    let mut errors = rules.iter().map(|rules| {
        let model = parse(&format!(
            "{TYPES}parameters: {{ k: -1 }}\nstart: [{{ create: (:A) }}]\nrules: {{ {rules} }}"
        ));
        perform(&model.unwrap(), &Request { limits: SMALL, ..Request::until(50.0) }, 1, 0)
            .unwrap_err()
    });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn cut_and_mutated_models_never_panic() {
    let texts = [
        include_str!("../../../../examples/rules/voip.yaml"),
        include_str!("../../../../examples/rules/immune.yaml"),
        include_str!("../../../../examples/rules/sir_general.yaml"),
    ];
    let (mut rng, mut loaded) = (Seed(3).rng(), 0);
    for text in texts.iter().cycle().take(1500) {
        let mut characters = text.replace("N: 1000", "N: 50").chars().collect_vec();
        let (at, from) =
            (rng.random_range(0..characters.len() - 9), rng.random_range(0..characters.len()));
        match rng.random_range(0..4) {
            0 => characters.truncate(at),
            1 => drop(characters.drain(at..at + rng.random_range(1..9))),
            2 => characters.insert(at, characters[from]),
            _ => characters[at] = ['é', '0', '-', ')', characters[from]][rng.random_range(0..5)],
        }
        if let Ok(model) = parse(&characters.into_iter().collect::<String>()) {
            loaded += 1;
            cosym_studies::simulation::warnings(&model);
            super::perform_by_default(
                &model,
                &Request { limits: SMALL, ..Request::until(2.0) },
                1,
                0,
            )
            .ok();
        }
    }
    assert!(loaded > 200);
}
