//! Aggregates, invariants, stops, interventions, other observables and given start graphs.

use cosym_core::Topology;
use cosym_core::rewriting::{Ending, Model, Request};

use super::{observed, parse, perform, run};

const COUNTER: &str = "
nodes: { A: {} }
rules: { add: { create: (:A), delay: fixed(1) } }
observe: { mean: { average: twice / 2 }, twice: 2 * all, all: (:A) }
";

#[test]
fn a_run_ends_at_the_first_stop_and_averages_up_to_there() {
    let run = run(&format!("{COUNTER}stop: {{ late: all > 9, enough: twice == 8 }}"), 100.0);
    assert_eq!((run.ending, run.time), (Ending::Stop("enough".into()), 4.0));
    assert_eq!(run.observables, [4.0, 8.0, 1.5].map(Some));
}

#[test]
fn a_broken_invariant_names_the_event() {
    let model = "
nodes: { A: { n: 0 } }
start: [{ create: (:A) }]
rules: { grow: { when: '(a:A)', set: { a.n: a.n + 1 }, delay: fixed(1) } }
invariants: { small: (a:A) where a.n > 2 }";
    let event = "event 3, rule `grow` at (A_0), at time 3".into();
    assert_eq!(run(model, 9.0).ending, Ending::Broken { invariant: "small".into(), event });
}

#[test]
fn interventions_happen_at_their_times_and_whenever_their_condition_turns_true() {
    let model = format!(
        "{COUNTER}interventions:
  cull: {{ whenever: all >= 3, do: {{ pick: 2, when: '(a:A)', delete: a }} }}
  gift: {{ at: [0.5, 4.5], do: {{ create: (:A) }} }}"
    );
    let events = run(&model, 5.0).trace.into_iter().filter(|event| event.rule != "add");
    let events: Vec<_> = events.map(|event| format!("{} {}", event.rule, event.time)).collect();
    assert_eq!(events, ["gift 0.5", "cull 2", "cull 4", "gift 4.5", "cull 5"]);
}

#[test]
fn components_and_pairs_without_a_path_are_measured() {
    let model = "
nodes: { A: {}, B: {} }
edges: { e: [A -> A, A -> B], f: A -- A }
start: [{ create: '(a:A)-[:e]->(:A)<-[:e]-(:A), (a)-[:f]-(:A)-[:e]->(:B)<-[:e]-(:A)' }]
observe:
  parts: { components: A, via: e }
  largest: { largest: A }
  apart: { disconnected: A, via: e }
  whole: { components: [A, B] }";
    assert_eq!(observed(model, 0.0), [3.0, 4.0, 0.7, 1.0]);
}

#[test]
fn each_changes_every_neighbour_and_requires_does_not_multiply() {
    let model = "
nodes: { Hub: {}, A: { hit: 0 }, B: {} }
edges: { at: [A -> Hub, B -> Hub] }
aggregates: { Hub.many: '(self) where self.as > 2', Hub.as: '(:A)-[:at]->(self)' }
start: [{ create: (:Hub) }, { when: '(h:Hub)', times: 3, create: '(:A)-[:at]->(h)<-[:at]-(:B)' }]
rules:
  sweep:
    when: (h:Hub) where h.many == 1
    requires: (:B)-[:at]->(h)
    each:
      - { when: '(b:B)-[:at]->(h)', delete: b }
      - { when: '(a:A)-[:at]->(h)', set: { a.hit: a.hit + h.as } }
    delay: fixed(1)
observe: { bs: (:B), hits: { when: '(a:A)', sum: a.hit } }";
    assert_eq!(observed(model, 5.0), [0.0, 9.0]);
}

#[test]
fn a_final_graph_starts_another_run_unchanged() {
    let model = parse(include_str!("../../../../examples/rules/immune.yaml")).unwrap();
    let graph = |start, until| {
        let request = Request { start, snapshots: vec![until], ..Request::until(until) };
        perform(&model, &request, 1, 1).unwrap().runs.remove(0).snapshots.remove(0)
    };
    let (first, unnamed) =
        (graph(None, 5.0), |graph: &Topology| Topology { names: None, ..graph.clone() });
    assert_eq!(unnamed(&graph(Some(first.clone()), 0.0)), unnamed(&first));
}

#[test]
fn missing_numbers_of_a_numbered_graph_are_lone_nodes() {
    let model = parse(include_str!("../../../../examples/rules/sir.yaml")).unwrap();
    let graph = Topology {
        names: Some(["14", "3"].into_iter().collect()),
        ..Topology::new(2, vec![[0, 1]])
    };
    let request = Request { start: Some(graph.into()), ..Request::until(0.0) };
    assert_eq!(
        perform(&model, &request, 1, 1).unwrap().runs[0].observables,
        [5.0, 10.0, 0.0].map(Some)
    );
}

#[test]
fn a_model_gives_the_same_runs_after_it_is_written_and_read() {
    for text in [
        include_str!("../../../../examples/rules/voip.yaml"),
        include_str!("../../../../examples/rules/sir.yaml"),
    ] {
        let model = parse(text).unwrap();
        let request = Request { trace: 200, ..Request::until(20.0) };
        let trace = |model: &Model| perform(model, &request, 1, 1).unwrap().runs.remove(0).trace;
        assert_eq!(trace(&parse(&model.to_yaml()).unwrap()), trace(&model));
    }
}

#[test]
fn equal_keys_are_looked_up_and_not_tried_pair_by_pair() {
    let model = "
nodes: { Person: { home: 0, out: false }, House: { id: 0 } }
edges: { in: Person -> House }
aggregates: { House.owners: (p:Person) where p.home == self.id }
start:
  - { times: 60000, create: (p:Person), set: { p.home: index % 20000 } }
  - { times: 20000, create: (h:House), set: { h.id: index } }
  - { when: '(p:Person), (h:House) where p.home == h.id', create: '(p)-[:in]->(h)' }
rules:
  leave:
    when: (a:Person), (b:Person) where a.home == b.home && !a.out && !b.out
    set: { a.out: true }
    delay: exponential(1)
observe:
  housed: (:Person)-[:in]->(:House)
  full: (h:House) where h.owners == 3
  apart: (a:Person), (b:Person) where a.home == b.home && a.out && !b.out";
    assert_eq!(observed(model, 100.0), [60000.0, 20000.0, 40000.0]);
}
