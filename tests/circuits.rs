//! The circuit study, end to end.

use cosym_testing::shared;

use crate::common::{Folder, contents, number};

#[test]
fn the_study_runs_on_its_own_circuit_and_is_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    let result = folder.json("circuits --samples 30 --twins 2 --jobs 1");
    assert_eq!(result["fit"]["ws"]["solved"], true);
    for file in result["files"].as_array().unwrap() {
        let twin = folder.json(&format!("stats {}", file.as_str().unwrap()));
        assert_eq!(twin["nodes"], result["original"]["nodes"]);
    }
    let report = folder.read("circuits-out/report.html");
    for figure in ["4.", "5.", "6a", "6b", "7a", "7b", "8a", "8b"] {
        assert!(report.contains(&format!("Figure {figure}")), "{figure}");
    }
    folder.ok("infer circuits-out/networks/alu_ws_1.bif --evidence n0=1");
    folder.ok(
        "diagnose example:circuits/alu.bench --observations circuits-out/observations/alu.jsonl",
    );

    folder.ok("circuits --samples 30 --twins 2 --jobs 3 --out again");
    assert!(contents(&folder.path("again")) == contents(&folder.path("circuits-out")));
}

#[test]
fn c432_fits_where_the_paper_has_it() {
    let Some(path) = shared("data/circuits/iscas85/c432.bench") else { return };
    let folder = Folder::new();
    let result = folder.json(&format!("circuits {} --twins 1", folder.bring(path)));
    let (ws, sba) = (&result["fit"]["ws"], &result["fit"]["sba"]);
    assert!((0.20..0.30).contains(&number(&ws["p"])) && number(&ws["samples"]) >= 300.0, "{ws}");
    assert!(
        (3.0..4.0).contains(&number(&sba["alpha"])) && number(&sba["samples"]) >= 100.0,
        "{sba}"
    );
}

#[test]
fn every_iscas_85_circuit_goes_through() {
    let Some(data) = shared("data/circuits/iscas85") else { return };
    let folder = Folder::new();
    let paths: Vec<_> = data.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 11);
    for file in paths.into_iter().map(|path| folder.bring(path)) {
        let result = folder.json(&format!("circuits {file} --samples 3 --twins 1"));
        let report = folder.read("circuits-out/report.html");
        let found = &result["diagnoses"][file.trim_end_matches(".bench")];
        assert_eq!(found["diagnosis"].as_array().map(Vec::len), Some(1), "{file}: {found}");
        let unsolved = ["ws", "sba"].iter().filter(|model| result["fit"][model]["solved"] == false);
        assert_eq!(report.matches("has no fit in the range").count(), unsolved.count(), "{file}");
        assert!(report.contains("likeliest suspects") || report.contains("too wide"), "{file}");
    }
}

#[test]
fn a_circuit_too_sparse_to_imitate_is_still_diagnosed() {
    let folder = Folder::new();
    folder.write("and.bench", "INPUT(a)\nINPUT(b)\nOUTPUT(y)\ny = AND(a, b)\n");
    assert_eq!(folder.json("circuits and.bench")["diagnoses"]["and"]["diagnosis"][0], "y");
    assert!(folder.read("circuits-out/report.html").contains("ws cannot be fitted"));
}

#[test]
fn the_bundled_alu_computes_what_its_header_says() {
    let wrong = Folder::new().script(
        r#"
        let alu = read("example:circuits/alu.bench");
        par_map(0..200, |trial| {
            let seen = observe(alu, #{});
            let word = |wires, name| [5, 4, 3, 2, 1, 0].reduce(|sum, bit| 2 * sum + wires[`${name}${bit}`], 0);
            let a = word.call(seen.inputs, "a");
            let b = word.call(seen.inputs, "b");
            let other = if seen.inputs.negate == 1 { 63 - b } else { b };
            let results = [a + other + seen.inputs.negate, a * b, a & other, a ^ other];
            word.call(seen.outputs, "y") != results[2 * seen.inputs.op1 + seen.inputs.op0] % 64
        }).filter(|is_wrong| is_wrong).len()
        "#,
    );
    assert_eq!(wrong["result"], 0);
}
