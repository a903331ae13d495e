//! `cosym abstract`, the two case studies, and the steps of abstraction from scripts.

use crate::common::{Folder, number};
use serde_json::{Value, json};

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

/// The mean of every observable and of every rule's firings must be the same but for chance.
fn assert_alike(ours: &Value, theirs: &Value) {
    for key in ["observables", "firings"] {
        for (name, own) in ours[key].as_object().unwrap() {
            let other = &theirs[key][name];
            let error =
                number(&own["sd"]).hypot(number(&other["sd"])) / number(&ours["runs"]).sqrt();
            assert!((number(&own["mean"]) - number(&other["mean"])).abs() <= 4.0 * error, "{name}");
        }
    }
}

/// The concrete values of a study's last step must be `expected`, each with its standard error.
fn assert_concrete(study: &Value, expected: &[(&str, &str, f64, f64)]) {
    for &(key, name, value, error) in expected {
        let ours = &named(&study["steps"][0][key], name)["concrete"];
        assert!(
            (number(&ours["value"]) - value).abs() <= 4.0 * number(&ours["error"]).hypot(error),
            "{name}: {ours}"
        );
    }
}

/// The refined curve must follow the concrete one, at some point of which the plain one must not.
fn assert_follows(study: &Value, name: &str) {
    let is_off = |model: &str| {
        let points = &named(&study["sensitivity"][model]["curves"], name)["value"];
        points.as_array().unwrap().iter().any(|point| point["is_wrong"] == true)
    };
    assert!(is_off("plain") && !is_off("refined"), "{name}");
}

#[test]
fn the_immune_study_beats_the_paper() {
    let folder = Folder::new();
    let study = folder.json("immune --out out");
    assert!(
        number(&study["throughput_error"]) <= 0.03
            && number(&study["worst_throughput_error"]) <= 0.1
    );
    assert!(number(&study["runs"]) + number(&study["concrete_runs"]) <= 50_000.0);
    assert!(number(&study["refined_error"]) <= 3.0 && number(&study["plain_error"]) > 10.0);
    assert_eq!(study["idle"], json!(["VA1", "MR", "MI"]));
    let throughputs = [
        ("IR", 1.014, 0.002),
        ("VA2", 0.321, 0.001),
        ("VM", 0.3481, 0.0005),
        ("VC", 0.982, 0.003),
        ("VT", 1.072, 0.004),
        ("SM", 20.28, 0.04),
        ("CD", 0.311, 0.001),
        ("CR", 0.125, 0.0005),
        ("TD", 0.0117, 0.0001),
    ];
    assert_concrete(
        &study,
        &throughputs.map(|(name, value, error)| ("throughputs", name, value, error)),
    );
    assert_concrete(&study, &[("figures", "dead", 0.303, 0.0015)]);
    assert_follows(&study, "dead");
    let [concrete, refined] =
        [0, 1].map(|at| number(&study["steps"].as_array().unwrap().last().unwrap()["events"][at]));
    assert!(concrete > 3.6 * refined, "{concrete} and {refined} events");
    let entry = |affected: &str, cause: &str| number(&study["incidence"][affected][cause]);
    assert_eq!(
        [entry("VC", "VA2"), entry("CD", "VA2"), entry("SM", "SM"), entry("VC", "CR")],
        [-1.0, 1.0, 0.0, 0.0]
    );
    assert!(
        folder
            .read("out/plain.yaml")
            .starts_with("# The abstract model is wrong about the outcome \"dead\"")
    );
    let report = folder.read("out/report.html");
    assert!(
        ["Table 1", "Table 2", "Figure 4", "Figure 5", "reconstructions"]
            .iter()
            .all(|text| report.contains(text))
    );
}

#[test]
fn the_voip_study_beats_the_paper() {
    let folder = Folder::new();
    let study = folder.json("voip --out out --validation-runs 500");
    assert!(
        number(&study["throughput_error"]) <= 0.02
            && number(&study["worst_throughput_error"]) <= 0.1
    );
    assert!(number(&study["refined_error"]) <= 0.7);
    let throughputs = [
        ("NC", 1.2311, 0.0006),
        ("LC", 1.2465, 0.0008),
        ("NS", 0.8991, 0.0005),
        ("PC", 0.0163, 0.0001),
        ("TL", 0.731, 0.0005),
        ("TS", 0.91, 0.0005),
        ("TU", 0.4771, 0.0004),
        ("CS", 0.627, 0.001),
    ];
    assert_concrete(
        &study,
        &throughputs.map(|(name, value, error)| ("throughputs", name, value, error)),
    );
    assert_concrete(
        &study,
        &[("figures", "disconnected", 0.1159, 0.0002), ("figures", "connected", 0.6049, 0.0003)],
    );
    assert_follows(&study, "disconnected");
    assert_follows(&study, "connected");
    assert!(
        ["Table 3", "Figure 6"].iter().all(|text| folder.read("out/report.html").contains(text))
    );
}

#[test]
fn counted_nodes_on_one_edge_give_an_exact_model_with_no_training() {
    let folder = Folder::new();
    let result = folder.json(
        "abstract example:rules/ponds.yaml --hide Fish --time 10 --goal 0.1 --validation-runs 200",
    );
    assert_eq!(
        (&result["runs"], &result["exact"], &result["lost"]),
        (&json!(0), &json!(true), &json!([]))
    );
    assert!(!folder.read("abstract-out/abstract.yaml").contains("Fish"));
    let simulate = |model: &str, seed: u32| {
        folder.json(&format!("simulate {model} --time 10 --runs 6000 --seed {seed}"))
    };
    assert_alike(
        &simulate("abstract-out/abstract.yaml", 1),
        &simulate("example:rules/ponds.yaml", 2),
    );
}

#[test]
fn what_is_wrong_is_stated_first_and_refinement_mends_it() {
    let (folder, command) = (
        Folder::new(),
        "abstract example:rules/workshop.yaml --hide Bearing,Spare --time 30 --set delivery=0.7",
    );
    let printed = folder.ok(&format!("{command} --out coarse"));
    assert!(
        printed.starts_with("The abstract model is wrong about the outcome \"standstill\""),
        "{printed}"
    );
    assert!(folder.read("coarse/abstract.yaml").starts_with("# The abstract model is wrong"));
    let coarse: Value = folder.read("coarse/result.json").parse().unwrap();
    assert!(
        number(&coarse["throughput_error"]) < 0.02 && coarse["idle"] == json!(["wear", "deliver"])
    );
    assert_eq!(named(&coarse["steps"][0]["throughputs"], "scrap")["abstracted"]["value"], 0.0);
    assert!(
        coarse["lost_dependencies"]
            .as_array()
            .unwrap()
            .contains(&json!({ "cause": "deliver", "relation": "enables", "affected": "mend" }))
    );

    let fine = folder.json(&format!("{command} --tolerance 0.03 --out fine"));
    assert_eq!([&fine["wrong"], &fine["verdict"]], [&json!([]), &json!("holds")]);
    assert!(number(&fine["runs"]) <= 50_000.0);
}

/// The means in fresh runs of both models must be within 5%, but for chance. It gives how many times
/// fewer events the abstract one has.
fn saving(folder: &Folder, concrete: &str, flags: &str) -> f64 {
    let simulate = |model: &str| folder.json(&format!("simulate {model} {flags} --seed 77"));
    let [ours, theirs] = ["abstract-out/abstract.yaml", concrete].map(simulate);
    for (name, other) in theirs["observables"].as_object().unwrap() {
        let (own, mean) = (&ours["observables"][name], number(&other["mean"]));
        let noise = number(&own["sd"]).hypot(number(&other["sd"])) / number(&ours["runs"]).sqrt();
        assert!(
            (number(&own["mean"]) - mean).abs() <= 0.05 * mean + 2.0 * noise,
            "{name}: {own} for {other}"
        );
    }
    number(&theirs["events"]) / number(&ours["events"])
}

#[test]
fn what_is_suggested_gives_a_model_with_few_events_that_holds_in_a_larger_herd() {
    let (folder, herd) = (Folder::new(), "example:rules/herd.yaml");
    let advice = folder.ok(&format!("abstract {herd} --time 15"));
    let command = advice.trim_end().rsplit_once("Try: cosym ").unwrap().1;
    assert!(command.contains("--hide Tick,Antibody"), "{advice}");
    assert_ne!(folder.json(&format!("{command} --effort 0.2"))["verdict"], "fails");
    assert!(saving(&folder, herd, "--time 15 --set N=240 --runs 20") > 50.0);
    // Without a source nobody is infested, although the ticks are gone from the rule.
    let clean = folder.read("abstract-out/abstract.yaml").replace("c.id % 6 == 0", "c.id < 0");
    folder.write("clean.yaml", clean);
    assert_eq!(folder.json("simulate clean.yaml --time 15 --runs 50")["events"], 0);
}

const ENZYME: &str = "
parameters: { substrate: 200, release: 40.0 }
nodes: { E: { free: true }, S: { done: false } }
edges: { holds: E -> S }
start: [{ times: 5, create: (:E) }, { times: substrate, create: (:S) }]
rules:
  bind: { when: '(e:E), (s:S) where e.free && !s.done', unless: ['(:E)-[:holds]->(s)', '(e)-[:holds]->(s)'], create: '(e)-[:holds]->(s)', set: { e.free: false }, delay: exponential(0.5) }
  let_go: { when: '(e:E)-[b:holds]->(:S)', delete: b, set: { e.free: true }, delay: exponential(release) }
  convert: { when: '(e:E)-[b:holds]->(s:S)', delete: b, set: { e.free: true, s.done: true }, delay: exponential(1) }
observe: { product: (s:S) where s.done }
";

#[test]
fn a_model_holds_over_a_range_of_a_hidden_parameter_and_warns_outside_it() {
    let folder = Folder::new();
    folder.write("enzyme.yaml", ENZYME);
    let result =
        folder.json("abstract enzyme.yaml --hide E --time 20 --vary release=20:200 --effort 0.2");
    assert_eq!(result["verdict"], "holds");
    for release in [20, 90, 200] {
        let flags = format!("--time 20 --set release={release} --runs 200");
        assert!(saving(&folder, "enzyme.yaml", &flags) > 30.0);
    }
    let outside = folder.run("simulate abstract-out/abstract.yaml --time 20 --set release=500");
    assert!(outside.stderr.contains("validated only from 20 to 200"), "{}", outside.stderr);
}

#[test]
fn a_figure_can_be_matched_too_and_the_files_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    let command = "abstract example:rules/workshop.yaml --hide Bearing,Spare --time 30 --set delivery=0.7 --goal 0.05 --validation-runs 4000";
    let error =
        |result: Value| number(&named(&result["steps"][0]["figures"], "standstill")["error"]).abs();
    let matched =
        error(folder.json(&format!("{command} --also-match standstill --jobs 1 --out 1")));
    assert!(matched < error(folder.json(command)) / 2.0);
    folder.ok(&format!("{command} --also-match standstill --jobs 3 --out 3"));
    for file in ["abstract.yaml", "result.json", "report.html"] {
        assert_eq!(folder.read(&format!("1/{file}")), folder.read(&format!("3/{file}")), "{file}");
    }
}

#[test]
fn a_given_start_graph_is_projected_too() {
    let folder = Folder::new();
    folder.ok("simulate example:rules/ponds.yaml --time 2 --graph later.graphml");
    folder.ok("abstract example:rules/ponds.yaml --hide Fish --time 1 --start later.graphml --goal 0.2 --validation-runs 50 --out out");
    let fish = |model: &str, start: &str| {
        folder.json(&format!("simulate {model} --time 0 --start {start}"))["observables"].take()
    };
    assert_eq!(
        fish("out/abstract.yaml", "out/start.graphml"),
        fish("example:rules/ponds.yaml", "later.graphml")
    );
}

#[test]
fn a_script_takes_the_steps_one_by_one() {
    let errors = Folder::new().script(
        r#"
        let projection = project(read_rules("example:rules/workshop.yaml"), #{ hide: ["Bearing", "Spare"] });
        let analysis = analyse(projection, #{ time: 30 }, #{ goal: 0.05 });
        let network = dependency_network(analysis);
        let start = first_estimates(analysis, network).map(|value| value + 0.3);
        let centre = measure_point(analysis, network, start, 1000);
        let learnt = learn_network(network, [sweep_around(analysis, network, start, 16, 200)], centre);
        let inferred = infer_parameters(analysis, network, learnt, 1);
        let both = [start, inferred].map(|at| #{ analysis: analysis, model: model_at(analysis, network, at) });
        validate(both, 3000).map(|check| check.mean_error)
        "#,
    );
    assert!(number(&errors["result"][1]) < number(&errors["result"][0]) / 3.0, "{errors}");
}

const FARM: &str = "
parameters: { bite: 0.05, birth: 2.0 }
nodes: { Cow: { sick: false }, Tick: {} }
edges: { on: Tick -> Cow }
aggregates: { Cow.ticks: '(:Tick)-[:on]->(self)' }
start: [{ times: 5, create: (:Cow) }]
rules:
  land: { when: (c:Cow), create: '(:Tick)-[:on]->(c)', delay: exponential(birth) }
  drop: { when: '(t:Tick)-[:on]->(:Cow)', delete: t, delay: exponential(0.5) }
  infect: { when: '(:Tick)-[:on]->(c:Cow) where !c.sick', set: { c.sick: true }, delay: exponential(bite) }
  recover: { when: (c:Cow) where c.sick, set: { c.sick: false }, delay: 'gamma(4, 1)' }
observe: { sick: (c:Cow) where c.sick }
";

#[test]
fn a_parameter_that_only_hidden_parts_read_is_dropped() {
    let folder = Folder::new();
    folder.write("farm.yaml", FARM.replace("aggregates:", "#"));
    folder.ok("abstract farm.yaml --hide Tick --time 20 --goal 0.1 --out out");
    assert!(folder.read("out/abstract.yaml").contains("the concrete model at birth = 2"));
    let error = folder.error("simulate out/abstract.yaml --time 1 --set bite=0.1,birth=9");
    assert!(error.contains("unknown parameter `birth`"), "{error}");
}

#[test]
fn what_cannot_be_abstracted_says_what_to_do() {
    let folder = Folder::new();
    folder.write("farm.yaml", FARM);
    let shared_tick = "{ create: '(:Cow)<-[:on]-(:Tick)-[:on]->(:Cow)' }";
    folder.write("odd.yaml", FARM.replace("{ times: 5, create: (:Cow) }", shared_tick));
    folder.ok("simulate odd.yaml --time 0 --graph odd.graphml");
    let errors = ["--hide Tick,Cow", "--hide Tick --start odd.graphml"]
        .map(|flags| folder.error(&format!("abstract farm.yaml --time 1 --goal 0.5 {flags}")));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn the_network_of_the_paper_has_fewer_edges_and_trains_too() {
    let folder = Folder::new();
    let result = folder.script(
        r#"
        let projection = project(read_rules("example:rules/workshop.yaml"), #{ hide: ["Bearing", "Spare"] });
        let analysis = analyse(projection, #{ time: 30 }, #{ goal: 0.05 });
        let network = dependency_network(analysis, #{ narrow: true });
        let start = first_estimates(analysis, network).map(|value| value + 0.4);
        let sweep = sweep_around(analysis, network, start, 16, 20);
        let learnt = learn_network(network, [sweep], sweep[0]);
        let trained = train(analysis, #{ narrow: true, from: start });
        #{ network: network, learnt: learnt.variables, first: trained.rounds[0].error, best: trained.rounds[trained.best].error }
        "#,
    );
    let rules = result["network"]["rules"].as_array().unwrap().len();
    for rule in 0..rules {
        let parents = result["learnt"][rules + rule]["parents"].as_array().unwrap().iter();
        let parameters: Vec<_> = parents.filter(|parent| number(parent) < rules as f64).collect();
        assert_eq!(parameters, [&json!(rule)]);
    }
    assert!(number(&result["best"]) < number(&result["first"]) / 3.0, "{result}");
    let result = folder.json(
        "abstract example:rules/workshop.yaml --hide Bearing,Spare --time 30 --goal 0.05 --narrow --out out",
    );
    assert!(number(&result["throughput_error"]) < 0.05, "{result}");
    assert!(!folder.read("out/report.html").contains("every parameter reach"));
}
