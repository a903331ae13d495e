//! Benchmark suites, their grading, and the circuit that wears out.

use crate::common::{Folder, number};
use serde_json::{Value, json};

const SUITE: &str = "suite --sizes 40,80 --complexities 3,4 --cases 3 --samples 8";

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_suite_meets_its_targets_and_its_manifest_builds_it_again() {
    let folder = Folder::new();
    let made = folder.json(&format!("{SUITE} --seed 5 --jobs 1"));
    assert_eq!(made["instances"].as_array().unwrap().len(), 4);
    for instance in made["instances"].as_array().unwrap() {
        let name = instance["name"].as_str().unwrap();
        let measured = folder.json(&format!("stats suite-out/{name}/{name}.bench"));
        assert_eq!(measured["nodes"], instance["nodes"]);
        let [inputs, outputs, depth, dead] =
            ["inputs", "outputs", "depth", "dead_share"].map(|metric| number(&measured[metric]));
        assert!(inputs >= 10.0 && outputs >= 8.0 && depth <= 25.0 && dead <= 0.05, "{measured}");
        assert!((number(&measured["complexity"]) - number(&instance["target"])).abs() <= 0.5);
    }
    folder.ok("infer suite-out/n40_c3_1/n40_c3_1.bif");

    let manifest = folder.read("suite-out/manifest.json");
    folder.write("copy.json", &manifest).ok("suite --manifest copy.json --jobs 3 --out again");
    for file in
        ["manifest.json", "reference.jsonl", "n80_c4_1/n80_c4_1.bif", "n80_c4_1/observations.jsonl"]
    {
        assert_eq!(
            folder.read(&format!("again/{file}")),
            folder.read(&format!("suite-out/{file}"))
        );
    }
    folder.write("copy.json", manifest.replacen(&made["instances"][0]["seed"].to_string(), "1", 1));
    assert!(
        folder
            .error("suite --manifest copy.json --out third")
            .contains("not as the manifest has it")
    );
}

#[test]
fn answers_are_graded_by_what_they_explain() {
    let folder = Folder::new();
    folder.ok(SUITE);
    let reference = folder.json("score suite-out suite-out/reference.jsonl");
    assert_eq!(
        ["answered", "consistent", "smallest"].map(|mark| number(&reference[mark])),
        [1.0; 3]
    );

    let seen = lines(&folder.read("suite-out/n40_c3_1/observations.jsonl"));
    let bench = folder.read("suite-out/n40_c3_1/n40_c3_1.bench");
    let gates = bench.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let gates: Vec<_> = gates.filter(|name| !name.contains("__part")).collect();
    let answers = [seen[0]["injected"].clone(), json!(gates), json!([])];
    let answers =
        answers.map(|names| json!({"circuit": "n40_c3_1.bench", "diagnosis": names}).to_string());
    let graded = folder
        .write("a.jsonl", answers.join("\r\n"))
        .json("score suite-out/manifest.json a.jsonl --out marks");
    let marks = ["answered", "consistent", "smallest", "exact", "recall"];
    assert_eq!(marks.map(|mark| (number(&graded[mark]) * 12.0).round()), [3.0, 2.0, 1.0, 1.0, 2.0]);

    let reference = folder.read("suite-out/reference.jsonl");
    let respelt =
        reference.replace(r#""line":1"#, r#""line":1.0"#).replace(r#""line":2"#, r#""line":"2""#);
    assert_eq!(folder.write("a.jsonl", respelt).json("score suite-out a.jsonl")["smallest"], 1.0);

    for (answer, cause) in [
        (r#"{"circuit": "n40_c3_1", "line": 1.5, "diagnosis": []}"#, "from 1 to 3"),
        (r#"{"circuit": "n40_c3_1", "line": "NA", "diagnosis": []}"#, "from 1 to 3"),
        (r#"{"circuit": "n40_c3_1", "diagnosis": NaN}"#, "`null`"),
        (r#"{"circuit": "c17", "diagnosis": []}"#, "must name an instance"),
        (r#"{"circuit": "n40_c3_1", "line": 4, "diagnosis": []}"#, "from 1 to 3"),
        (r#"{"circuit": "n40_c3_1", "diagnosis": ["x"]}"#, "`x`"),
        (r#"{"circuit": "n40_c3_1", "diagnosis": [], "diagnosis": []}"#, "given twice"),
        ("{", "a JSON object"),
    ] {
        let error = folder.write("a.jsonl", format!("\n{answer}")).error("score suite-out a.jsonl");
        assert!(error.contains("a.jsonl:2") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_solver_that_takes_the_chains_of_wide_gates_for_gates_is_graded_rightly() {
    let folder = Folder::new();
    folder.ok("suite --sizes 60 --complexities 4 --cases 12 --samples 8 --faults weak");
    // Under other names the links are gates of their own, as they are to any other program.
    let bench = folder.read("suite-out/n60_c4_1/n60_c4_1.bench");
    folder.write("n60_c4_1.bench", bench.replace("__part", "__link"));
    let seen = "suite-out/n60_c4_1/observations.jsonl";
    let found = folder
        .json(&format!("diagnose n60_c4_1.bench --observations {seen} --faults weak --best 50"));
    let answer = |result: &Value| {
        let size = |it: &&Value| it["diagnosis"].as_array().unwrap().len();
        let all = result["diagnoses"].as_array().unwrap();
        let smallest = all.iter().filter(|it| size(it) == size(&result));
        let chosen = smallest.max_by_key(|it| it.to_string().matches("__link").count()).unwrap();
        json!({"circuit": "n60_c4_1", "diagnosis": chosen["diagnosis"]}).to_string() + "\n"
    };
    let answers: String = found["results"].as_array().unwrap().iter().map(answer).collect();
    assert!(answers.contains("__link"));
    let grade = |answers: &str| folder.write("a.jsonl", answers).json("score suite-out a.jsonl");
    let graded = grade(&answers.replace("__link", "__part"));
    assert_eq!([&graded["consistent"], &graded["smallest"]], [1.0; 2]);
    let whole =
        grade(&(1..20).rev().fold(answers, |text, k| text.replace(&format!("__link{k}"), "")));
    assert_eq!(graded, whole);

    let unwritten = r#"{"circuit": "n60_c4_1", "diagnosis": ["n5__part99"]}"#;
    assert!(
        folder.write("a.jsonl", unwritten).error("score suite-out a.jsonl").contains("n5__part99")
    );
}

#[test]
fn a_suite_of_twins_has_levels_and_is_built_again_without_the_original() {
    let folder = Folder::new();
    folder.ok("convert example:circuits/multiplier.bench mine.bench");
    let made =
        folder.json("suite mine.bench --scales 1 --hardness 1,2 --observations 1,2 --cases 3");
    std::fs::remove_file(folder.path("mine.bench")).unwrap();
    assert!(number(&made["trivial"]["smallest"]) < 0.2, "{made}");
    let works = |index: usize| {
        let cases = made["instances"][index]["twin"]["cases"].as_array().unwrap();
        cases.iter().map(|case| number(&case["work"]))
    };
    assert_eq!(made["instances"][1]["name"], "mine_x1_h2_o1_1");
    assert!(works(0).all(|easy| works(1).all(|hard| hard > 5.0 * easy)));

    let manifest = folder.read("suite-out/manifest.json");
    assert!(!manifest.contains("carry") && !manifest.contains("private"));
    folder.ok("suite --manifest suite-out --jobs 3 --out again");
    assert_eq!(folder.read("again/manifest.json"), manifest);
    // Neither the generator nor the backend is needed again, so either may have changed.
    let later = manifest.replace("\"maxsat\"", "\"gone\"").replace("\"profile\"", "\"gone\"");
    folder.write("later.json", later).ok("suite --manifest later.json --out later");
    assert_eq!(folder.read("later/reference.jsonl"), folder.read("suite-out/reference.jsonl"));
    folder.write("later.json", manifest.replace(r#"{\"node\":"#, r#"{\"node\":9999"#));
    assert!(folder.error("suite --manifest later.json --out later").contains("does not exist"));
    let graded = folder.json("score suite-out suite-out/reference.jsonl");
    assert_eq!([&graded["consistent"], &graded["smallest"]], [1.0; 2]);

    // Two lines make a case, which is answered by its number or by either line.
    let name = "mine_x1_h2_o2_1";
    let seen = lines(&folder.read(&format!("suite-out/{name}/observations.jsonl")));
    assert_eq!((seen.len(), &seen[3]["case"]), (6, &json!(2)));
    let answer = |key: &str, number: usize| {
        json!({"circuit": name, key: number, "diagnosis": seen[2]["injected"]}).to_string() + "\n"
    };
    for answer in [answer("case", 2), answer("line", 4)] {
        let graded = folder.write("a.jsonl", answer).json("score suite-out a.jsonl");
        assert!(number(&graded["exact"]) > 0.0 && graded["consistent"] == graded["answered"]);
    }
    folder.write("a.jsonl", answer("case", 2) + answer("line", 3).as_str());
    assert!(folder.error("score suite-out a.jsonl").contains("answered already"));
    let files =
        format!("suite-out/{name}/{name}.bench --observations suite-out/{name}/case_2.jsonl");
    assert_eq!(folder.json(&format!("diagnose {files} --together"))["results"][0]["optimal"], true);
}

#[test]
fn a_suite_that_cannot_be_made_says_why() {
    let folder = Folder::new();
    folder
        .write("a.bench", "INPUT(a)\nOUTPUT(y)\ny = NOT(a)\n")
        .write("a.csv", "source,target\na,b\n");
    for (flags, cause) in [
        ("a.bench --scales 1 --hardness 3", "larger twins"),
        ("a.bench --complexities 4", "--hardness"),
        ("a.bench --scales 1 --backend junction-tree", "does not count its work"),
        ("a.csv", "no netlist"),
    ] {
        let error = folder.error(&format!("suite {flags}"));
        assert!(error.contains(cause), "{error}");
    }
    let made = folder.json("suite a.bench --scales 1 --hardness 1,3 --observations 1");
    assert_eq!(made["unreached"], json!(["a_x1_h3_o1_1"]));
}

#[test]
fn a_worn_circuit_needs_no_more_suspects_than_it_has_faults() {
    let result = Folder::new().json("degrade --time 24 --inspections 4 --set breaking=0");
    let counts = |key: &str| -> Vec<usize> {
        let inspections = result["inspections"].as_array().unwrap();
        inspections.iter().map(|seen| seen[key].as_array().unwrap().len()).collect()
    };
    let (faulty, blamed) = (counts("faulty"), counts("diagnosis"));
    assert!(faulty[0] == 0 && faulty.is_sorted() && counts("right")[4] > 0, "{result}");
    assert!(blamed.iter().zip(&faulty).all(|(blamed, faulty)| blamed <= faulty), "{result}");
}
