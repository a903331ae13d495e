//! BNGL, Kappa and SBML models, against closed forms and the results of their own simulators.

use crate::common::{Folder, number};
use cosym_testing::shared;
use serde_json::Value;

const RUNS: f64 = 2000.0;

/// Each mean must be the `expected` one but for chance, also in the model as `convert` writes it.
fn assert_means(file: &str, text: &str, flags: &str, expected: &[(&str, f64)]) {
    let folder = Folder::new();
    folder.write(file, text).ok(&format!("convert {file} converted.yaml"));
    for model in [file, "converted.yaml"] {
        let result = folder.json(&format!("simulate {model} --runs {RUNS} {flags}"));
        for (name, mean) in expected {
            let found = &result["observables"][name];
            let error = number(&found["sd"]) / RUNS.sqrt();
            assert!(
                (number(&found["mean"]) - mean).abs() <= 4.0 * error + 1e-9,
                "{name} in {model}: {found}\n{text}"
            );
        }
    }
}

fn bngl(types: &str, seeds: &str, observables: &str, rules: &str) -> String {
    let blocks = [
        ("molecule types", types),
        ("seed species", seeds),
        ("observables", observables),
        ("reaction rules", rules),
    ];
    blocks.map(|(name, lines)| format!("begin {name}\n{lines}\nend {name}\n")).concat()
}

/// The chance that an event of this rate has happened by time 1.
fn by_then(rate: f64) -> f64 {
    1.0 - (-rate).exp()
}

#[test]
fn bngl_divides_out_a_symmetry_and_kappa_does_not() {
    let pair =
        bngl("A(x)", "A(x) 2", "Species pairs A(x!1).A(x!1)", "A(x) + A(x) -> A(x!1).A(x!1) 0.5");
    assert_means("a.bngl", &pair, "--time 1", &[("pairs", by_then(0.5))]);
    let pair = "%init: 2 A(x[.])\nA(x[./1]), A(x[./1]) @ 0.5\n%obs: 'bound' |A(x[_])|";
    assert_means("a.ka", pair, "--time 1", &[("bound", 2.0 * by_then(1.0))]);
    let alike_sites =
        bngl("A(x~U~P,x~U~P)", "A(x~U,x~U) 1", "Molecules p A(x~P)", "A(x~U) -> A(x~P) 1");
    assert_means("a.bngl", &alike_sites, "--time 1", &[("p", 2.0 * by_then(1.0))]);
}

#[test]
fn a_plus_neither_closes_a_ring_nor_opens_one() {
    let (types, observed) = ("A(x,y)\nB(x,y)", "Molecules closed A(y!+)");
    let (chain, ring) = ("A(x!1,y).B(x!1,y) 1", "A(x!1,y!2).B(x!1,y!2) 1");
    let cases = [
        (chain, "A(y) + B(y) -> A(y!1).B(y!1) 1", 0.0),
        (chain, "A(y).B(y) -> A(y!1).B(y!1) 1", by_then(1.0)),
        (ring, "A(y!1).B(y!1) -> A(y) + B(y) 1", 1.0),
        (ring, "A(y!1).B(y!1) -> A(y).B(y) 1", 1.0 - by_then(1.0)),
    ];
    for (seed, rule, closed) in cases {
        assert_means(
            "a.bngl",
            &bngl(types, seed, observed, rule),
            "--time 1",
            &[("closed", closed)],
        );
    }
    let kappa = "%init: 1 A(x[1], y[.]), B(x[1], y[.])\nA(y[./1]), B(y[./1]) @ 9 {0.5}\n%obs: 'closed' |A(y[_])|";
    assert_means("a.ka", kappa, "--time 1", &[("closed", by_then(0.5))]);
}

#[test]
fn a_ruled_title_and_pi_as_an_arc_are_read() {
    let model = bngl("A()", "A() 10", "Molecules a A()", "A() -> 0 k");
    let model = format!("======\nbegin parameters\nk asin(1)/acos(-1)\nend parameters\n{model}");
    assert_means("a.bngl", &model, "--time 1", &[("a", 10.0 * (1.0 - by_then(0.5)))]);
}

#[test]
fn actions_give_the_time_and_change_the_run() {
    let model = format!(
        "begin parameters\nk 1\nend parameters\n{}{}",
        bngl("A()", "A() 10", "Molecules a A()", "A() -> 0 k"),
        r#"simulate({method=>"ssa",t_end=>1})
setParameter("k",2)
addConcentration("A()",5)
simulate({method=>"ssa",continue=>1,t_end=>1.5})"#
    );
    let left = |first: f64| (10.0 * (-first).exp() + 5.0) * (-1.0_f64).exp();
    assert_means("a.bngl", &model, "", &[("a", left(1.0))]);
    assert_means("a.bngl", &model, "--set k=0.25", &[("a", left(0.25))]);
}

#[test]
fn tokens_counters_and_interventions_of_kappa_follow_their_closed_forms() {
    let model = "%agent: A(c{=0 / +=3})\n%token: fuel\n%var: 'k' 1\n%init: 1 A()\n%init: 10 fuel
        A(c{=0 / +=1}) | -2 fuel @ 'k'
        %mod: [T] > 0.5 do $UPDATE 'k' 3;
        %obs: 'raised' |A(c{>=1})|\n%obs: 'left' |fuel|";
    let raised = by_then(2.0);
    assert_means("a.ka", model, "--time 1", &[("raised", raised), ("left", 10.0 - 2.0 * raised)]);
}

const SBML: &str = include_str!("reactions/decay.xml");

#[test]
fn a_concentration_of_sbml_becomes_an_amount_also_in_an_event() {
    assert_means("a.xml", SBML, "--time 0.5", &[("X", 50.0 * (-0.5_f64).exp())]);
    assert_means("a.xml", SBML, "--time 1.5 --set k=2", &[("X", 20.0 * (-1.0_f64).exp())]);
}

#[test]
fn what_is_not_supported_is_refused_by_name_and_line() {
    let folder = Folder::new();
    let files = [
        ("a.bngl", bngl("A()", "@cell:A() 1", "", "")),
        ("a.bngl", bngl("A()", "A() 1", "", "A() -> 0 Arrhenius(1,2)")),
        ("a.bngl", bngl("A(x)", "A(x) 1", "", "A(y) -> 0 1")),
        ("a.bngl", bngl("A()", "A() 1", "", "") + "readFile({file=>\"b.bngl\"})"),
        ("a.ka", "%init: 2 A(x[.])\nA(x[./1]), A(x[./1]) @ 1 {1 : 3}".to_owned()),
        ("a.ka", "%init: 2 A(x[1])".to_owned()),
        ("a.bngl", bngl("A()", "A() 1", "", "A() -> 0 k__FREE")),
        (
            "a.xml",
            SBML.replace(
                "</model>",
                r#"<listOfRules><rateRule variable="k"/></listOfRules></model>"#,
            ),
        ),
    ];
    let errors = files
        .map(|(name, text)| folder.write(name, text).error(&format!("simulate {name} --time 1")));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn the_converted_model_is_readable() {
    let folder = Folder::new();
    folder.ok("convert example:rules/dimers.bngl dimers.yaml");
    insta::assert_snapshot!(folder.read("dimers.yaml"));
}

#[test]
fn published_models_agree_with_nfsim() {
    /// It reads a file that only its author has.
    const REFUSED: &str = "CaMKII_holo";
    let Some(data) = shared("data/rewriting/bngl") else { return };
    let folder = Folder::new();
    let expected: Value = folder.read(&folder.bring(data.join("expected.json"))).parse().unwrap();
    for (name, theirs) in expected.as_object().unwrap().iter().filter(|it| it.0 != REFUSED) {
        let file = folder.bring(data.join(format!("{name}.bngl")));
        let ours = folder.json(&format!("simulate {file} --time {} --runs 2", theirs["time"]));
        for (observable, reference) in theirs["observables"].as_object().unwrap() {
            let gap = number(&ours["observables"][observable]["mean"]) - number(&reference["mean"]);
            assert!(
                gap.abs() <= 3.0 * number(&reference["sd"]) + 1.0,
                "{observable} of {name}: {gap}"
            );
        }
    }
}

#[test]
fn published_kappa_models_run_alike_as_they_are_converted() {
    let Some(data) = shared("data/rewriting/kappa") else { return };
    let folder = Folder::new();
    for name in ["abc", "abc-pert", "sos", "MDT", "poly", "toy_Wnt", "minikai_counters"] {
        let file = folder.bring(data.join(format!("{name}.ka")));
        folder.ok(&format!("convert {file} {name}.yaml"));
        let [read, converted] = [file, format!("{name}.yaml")]
            .map(|it| folder.json(&format!("simulate {it} --time 1000 --events 2000")));
        assert!(
            number(&read["events"]) > 0.0 && read["observables"] == converted["observables"],
            "{name}"
        );
    }
}
