use std::collections::BTreeMap;

use cosym_core::rewriting::Rule;
use cosym_core::{Seed, Source};
use cosym_testing::rewriting::{Graph, Match, State};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;

fn parse(text: &str) -> Model {
    Model::parse(Source::new("model.yaml", text)).unwrap()
}

fn hiding(types: &str) -> Choices {
    Choices { hide: types.split(',').map(str::to_owned).collect(), ..Choices::default() }
}

/// The kept part of a concrete state, with its counts.
fn projected<'a>(state: &State, model: &'a Model) -> State<'a> {
    let mut graph = Graph { made: state.graph.made, ..Graph::default() };
    for (&id, (node_type, _)) in &state.graph.nodes {
        let Some(kept) = model.node_type(node_type) else { continue };
        let attributes =
            kept.attributes.iter().map(|a| (a.name.clone(), state.attribute(id, &a.name)));
        graph.nodes.insert(id, (node_type.clone(), attributes.collect()));
    }
    graph.edges = state.graph.edges.clone();
    graph.edges.retain(|_, (_, ends, _)| ends.iter().all(|end| graph.nodes.contains_key(end)));
    State { values: state.values.clone(), model, graph }
}

fn kept_part(found: &Match, image: &State) -> Match {
    let is_kept =
        |id: &usize| image.graph.nodes.contains_key(id) || image.graph.edges.contains_key(id);
    found.clone().into_iter().filter(|(_, id)| is_kept(id)).collect()
}

/// An exact rule's match must have the rate of all the concrete matches that project to it.
fn assert_same_rates((rule, state): (&Rule, &State), (kept, image): (&Rule, &State)) {
    let rates = |rule: &Rule, state: &State| {
        let mut rates = BTreeMap::new();
        for found in state.matches(&rule.rewrite.query, &Match::new()) {
            *rates.entry(kept_part(&found, image)).or_insert(0.0) +=
                rule.delay.rate().map_or(1.0, |rate| state.number(rate, &found));
        }
        rates.into_iter().map(|(found, rate)| (found, format!("{rate:.9}"))).collect_vec()
    };
    assert_eq!(rates(rule, state), rates(kept, image), "{}", rule.name);
}

fn assert_same_observables(state: &State, image: &State) {
    let value = |state: &State, name: &str| {
        let Some(Measure::Matches(query, sum)) =
            cosym_core::rewriting::find(&state.model.observe, name)
        else {
            return 0.0;
        };
        state
            .matches(query, &Match::new())
            .iter()
            .map(|found| sum.as_ref().map_or(1.0, |sum| state.number(sum, found)))
            .sum()
    };
    for Named { name, .. } in &image.model.observe {
        assert_eq!(value(state, name), value(image, name), "{name}");
    }
}

/// Takes random concrete steps. Each must project to a step of the abstract rule, or to none if idle.
fn walk(projection: &Projection, tries: usize, seed: Seed) -> usize {
    let Projection { concrete, probes, original, .. } = projection;
    let (mut rng, mut state, mut steps) = (seed.rng(), State::start(concrete), 0);
    let mut image = projected(&state, probes);
    assert_eq!(image.graph.without_ids(), State::start(&projection.model).graph.without_ids());
    for _ in 0..tries {
        let number = rng.random_range(0..concrete.rules.len());
        let (rule, unprepared) =
            (&concrete.rules[number], State { model: original, ..state.clone() });
        let matches = state.matches(&rule.rewrite.query, &Match::new());
        assert_eq!(
            matches.len(),
            unprepared.matches(&original.rules[number].rewrite.query, &Match::new()).len()
        );
        let kept =
            probes.rules.iter().zip(&projection.origins).find(|(kept, _)| kept.name == rule.name);
        if let Some((kept, _)) = kept.filter(|(_, origin)| origin.is_exact) {
            assert_same_rates((rule, &state), (kept, &image));
        }
        let Some(found) = matches.choose(&mut rng) else { continue };
        if let Some((kept, _)) = kept {
            let found = kept_part(found, &image);
            assert!(
                image.matches(&kept.rewrite.query, &Match::new()).contains(&found),
                "{}",
                rule.name
            );
            image.apply(&kept.rewrite, &found);
        }
        state.apply(&rule.rewrite, found);
        let next = projected(&state, probes);
        assert_eq!(image.graph.without_ids(), next.graph.without_ids(), "{}", rule.name);
        assert_same_observables(&state, &next);
        (image, steps) = (next, steps + 1);
    }
    steps
}

/// A projection and a chain of ever finer ones.
fn chain(model: &Model, choices: &Choices) -> Vec<Projection> {
    std::iter::successors(Projection::new(model, choices).ok(), |coarse| coarse.refinements().pop())
        .collect()
}

const IMMUNE: &str = include_str!("../../../../examples/rules/immune.yaml");
const INNER: &str = "Virus,Maintainer,Resource,Immuno";

#[test]
fn concrete_runs_of_the_examples_project_to_abstract_runs() {
    for (text, hidden, ends_exact) in [
        (IMMUNE.replace("times: 18", "times: 6").as_str(), INNER, true),
        (include_str!("../../../../examples/rules/voip.yaml"), "Client", false),
        (include_str!("../../../../examples/rules/ponds.yaml"), "Fish", true),
        (include_str!("../../../../examples/rules/workshop.yaml"), "Bearing,Spare", true),
    ] {
        let all = chain(&parse(text), &Choices { plain: true, ..hiding(hidden) });
        assert_eq!(all.last().unwrap().is_exact(), ends_exact, "{hidden}");
        assert!(
            all.iter().zip(0..).all(|(projection, seed)| walk(projection, 150, Seed(seed)) > 30)
        );
    }
}

const TYPES: &str = "
nodes: { K: { x: 0 }, H: { on: false }, G: {} }
edges: { in: [H -> K, G -> H], near: [K -- K, H -- K] }
start:
  - { create: '(:K)-[:near]-(:K)-[:near]-(:K)' }
  - { when: '(k:K)', times: 2, create: '(:H)-[:in]->(k)' }
  - { when: '(:H)-[:in]->(k:K)', set: { k.x: k.x + 1 } }
observe: { all: (:H), pairs: '(:H)-[:in]->(:K)<-[:in]-(:H)', lit: '(h:H)-[:in]->(:K) where h.on' }
aggregates:
  K.hs: (:H)-[:in]->(self)
";

const RULES: [&str; 20] = [
    "when: (k:K), create: '(:H)-[:in]->(k)'",
    "when: (k:K), create: '(h:H)-[:in]->(k)', set: { h.on: true }",
    "when: '(h:H)-[:in]->(:K)', delete: h",
    "when: (h:H), delete: h",
    "when: '(:H)-[e:in]->(:K)', delete: e",
    "when: '(h:H), (k:K)', create: '(h)-[:in]->(k)'",
    "when: '(h:H), (k:K)', unless: ['(h)-[:in]->(:K)', '(h)-[:in]->(k)'], create: '(h)-[:in]->(k)'",
    "when: '(h:H)-[e:in]->(:K)-[:near]-(k:K)', delete: e, create: '(h)-[:in]->(k)'",
    "when: '(h:H)-[e:in]->(k:K)', delete: e, create: '(h)-[:near]-(k)'",
    "when: '(h:H)-[:in]->(k:K)<-[:in]-(i:H) where i.on', set: { k.x: k.x + 1 }",
    "when: '(h:H)-[:in]->(k:K)-[:near]-(:K)<-[:in]-(:H)', set: { k.x: 0 }",
    "when: '(h:H)-[:in]->(k:K) where !h.on', set: { h.on: true }",
    "when: '(h:H)-[:in]->(k:K) where h.on && k.x > 0', delete: h",
    "when: '(h:H)-[:in]->(k:K)', unless: '(:H)-[:in]->(k)', set: { k.x: 1 }",
    "when: (k:K), unless: '(:H)-[:in]->(k)<-[:in]-(:H)', set: { k.x: 2 }",
    "when: (k:K), unless: '(k)-[:near]-(:K)<-[:in]-(:H)', requires: '(k)-[:near]-(:K)', set: { k.x: 3 }",
    "when: '(:H)-[:in]->(k:K)', each: { when: '(h:H)-[:in]->(k)', delete: h }",
    "when: (k:K), each: { when: '(k)-[:near]-(n:K)', create: '(:H)-[:in]->(n)' }",
    "when: '(k:K)<-[:in]-(:H)', delete: k, create: '(:H)-[:in]->(:K)'",
    "when: '(h:H)-[:in]->(k:K)', unless: '(:G)-[:in]->(h)', create: '(:G)-[:in]->(h)', set: { k.x: k.hs }",
];

#[test]
fn concrete_runs_of_random_models_project_to_abstract_runs() {
    let (mut steps, mut exact) = (0, 0);
    for seed in (0..250).map(Seed) {
        let mut rng = seed.rng();
        let chosen = RULES.sample(&mut rng, 4).enumerate();
        let rules = chosen
            .map(|(number, rule)| format!("  r{number}: {{ {rule}, delay: exponential(2) }}\n"))
            .join("");
        let text = format!("{TYPES}rules:\n{rules}");
        for projection in chain(&parse(&text), &hiding("H,G")) {
            let walked = std::panic::catch_unwind(|| walk(&projection, 25, seed));
            steps += walked.unwrap_or_else(|_| panic!("{text}\n{}", projection.model.to_yaml()));
            exact += usize::from(projection.is_exact());
        }
    }
    assert!(steps > 3000 && exact > 40, "{steps} steps, {exact} exact projections");
}

#[test]
fn the_immune_model_projects_as_in_the_paper() {
    let projection = Projection::new(&parse(IMMUNE), &hiding(INNER)).unwrap();
    assert_eq!(projection.idle, ["VA1", "MR", "MI"]);
    insta::assert_snapshot!(projection.model.to_yaml());
}

#[test]
fn rules_that_project_alike_can_be_merged() {
    let rules = "rules:
  a: { when: '(:H)-[:in]->(k:K)', set: { k.x: 1 }, delay: exponential(2) }
  b: { when: '(:G)-[:in]->(:H)-[:in]->(other:K)', set: { other.x: 1 }, delay: exponential(3) }
  c: { when: '(:H)-[:in]->(k:K)', set: { k.x: 2 }, delay: exponential(2) }";
    let projection = Projection::new(
        &parse(&format!("{TYPES}{rules}")),
        &Choices { merge: true, ..hiding("H,G") },
    )
    .unwrap();
    assert_eq!(
        projection.origins.iter().map(|origin| &origin.members[..]).collect_vec(),
        [&[0, 1][..], &[2]]
    );
    assert_eq!(projection.model.rules[0].delay.to_string(), "exponential((2 + 3) * k.hs)");
}

#[test]
fn what_cannot_be_projected_is_named_with_the_reason() {
    let rule = |body: &str| format!("rules: {{ r: {{ {body}, delay: fixed(1) }} }}");
    let endings = [
        rule("when: '(h:H), (k:K)', set: { k.x: 'if h.on { 1 } else { 0 }' }"),
        rule("when: (k:K), each: { when: '(:G)', create: '(:K)' }"),
    ];
    let error = |ending: &String, hidden| {
        format!(
            "{:#}",
            Projection::new(&parse(&format!("{TYPES}{ending}")), &hiding(hidden)).unwrap_err()
        )
    };
    let errors =
        endings.iter().map(|ending| error(ending, "H,G")).chain([error(&String::new(), "h")]);
    insta::assert_snapshot!(errors.collect_vec().join("\n"));
}

#[test]
fn an_aggregate_that_cannot_be_kept_up_to_date_is_hidden_too() {
    let rule = |body: &str| format!("rules: {{ r: {{ {body}, delay: fixed(1) }} }}");
    let deletes = rule("when: '(h:H)-[:in]->(:K)', delete: h");
    let cases = [
        (rule("when: '(h:H), (k:K)', delete: h"), "K.hs"),
        ("  K.deep: (:G)-[:in]->(:H)-[:in]->(self)".to_owned(), "K.deep"),
        (format!("  K.lit: (h:H)-[:in]->(self) where h.on\n{deletes}"), "K.lit"),
    ];
    // This step needs the count.
    let types = TYPES.lines().filter(|line| !line.contains("k.x + 1")).join("\n");
    for (ending, aggregate) in cases {
        let projection = Projection::new(&parse(&format!("{types}\n{ending}")), &hiding("H,G"));
        assert!(!projection.unwrap().counts.contains(&aggregate.to_owned()), "{aggregate}");
    }
}

#[test]
fn constants_draws_and_peaks_are_carried_over() {
    let model = "
parameters: { days: 4, rate: 1 / days, unseen: 2 * days }
tables: { risk: [1, 3] }
nodes: { K: { x: 0 }, H: {} }
edges: { in: H -> K }
aggregates: { K.hs: '(:H)-[:in]->(self)' }
start: [{ create: (:K) }, { when: (k:K), times: poisson(5), create: '(:H)-[:in]->(k)' }]
rules:
  hit: { when: '(:H)-[:in]->(k:K)', set: { k.x: 'choice(0, 1)' }, delay: 'exponential(rate * risk[k.x])' }
  idle: { when: (:H), delay: exponential(unseen) }
observe: { x: { when: (k:K), sum: k.x }, most: { peak: x }, rings: { components: K, where: edges >= size } }
interventions: { feed: { every: 2, do: { when: (k:K), create: '(:H)-[:in]->(k)' } } }";
    let projection = Projection::new(&parse(model), &hiding("H")).unwrap();
    assert!(projection.is_exact() && projection.lost.is_empty());
    insta::assert_snapshot!(projection.model.to_yaml());
}

#[test]
fn what_reads_nothing_hidden_is_projected_exactly() {
    let head = "parameters: { k: 1 }\nnodes: { K: { x: 0 }, H: { y: 0 } }\nobserve: { all: (:K), hs: (:H) }\n";
    let rule = |body: &str, rate: &str| {
        format!(
            "rules: {{ r: {{ when: (a:K), create: (b:K), {body} delay: exponential({rate}) }} }}"
        )
    };
    let cases = [
        (rule("", "time"), "exponential(time)"),
        (rule("", "all"), "exponential(all)"),
        (rule("set: { a.x: floor(all) },", "1"), "floor(all)"),
        (rule("let: { n: 7 }, set: { a.x: n },", "1"), "n: 7"),
        (rule("each: { when: (c:K), probability: 0.5, delete: c },", "1"), "probability: 0.5"),
        ("edges: { e: { joins: K -- K, attributes: { w: 1 } } }".into(), "w: 1"),
        (rule("", "k") + "\ninterventions: { i: { at: 1, set: { k: 2 } } }", "k: 2"),
    ];
    for (ending, kept) in cases {
        let projection = Projection::new(&parse(&format!("{head}{ending}")), &hiding("H")).unwrap();
        let written = projection.model.to_yaml();
        assert!(projection.is_exact() && written.contains(kept), "{written}");
    }
}
