//! Levels, against reference files, closed forms and libRoadRunner.

use super::*;

#[test]
fn the_dream4_models_reproduce_their_steady_states_and_signs() {
    let (Some(genes), folder) = (shared("data/genes"), Folder::new()) else { return };
    for model in ["dream4_size10_1", "dream4_size100_1"] {
        folder.ok(&format!(
            "biology {} {QUICK}",
            folder.bring(genes.join(format!("{model}_model.xml")))
        ));
        let expected = |name: String| fs::read_to_string(genes.join(name)).unwrap();
        for name in ["wildtype", "knockouts"] {
            let theirs = matrix(&expected(format!("expected_{model}_{name}.tsv")));
            assert!(
                largest_gap(&data(&folder, &format!("{name}_noise_free")), &theirs) < 0.01,
                "{model} {name}"
            );
        }
        for (prefix, name) in [("", "goldstandard"), ("expected_", "goldstandard_signed")] {
            let (ours, theirs) = (
                folder.read(&format!("biology-out/{name}.tsv")),
                expected(format!("{prefix}{model}_{name}.tsv")),
            );
            assert_eq!(
                ours.lines().collect::<HashSet<_>>(),
                theirs.lines().collect(),
                "{model} {name}"
            );
        }
    }
}

#[test]
fn our_sbml_is_valid_and_roadrunner_agrees_with_our_time_series() {
    #[derive(Deserialize)]
    struct Checked {
        errors: Vec<String>,
        series: Vec<Vec<Vec<f64>>>,
    }
    let folder = Folder::new();
    let library = folder.bring(repository("examples/genes/saturating_decay.yaml"));
    for flags in [
        "--genes 40".to_owned(),
        "--genes 12 --boolean".to_owned(),
        format!("--genes 12 --library {library}"),
    ] {
        folder.ok(&format!("biology {flags} --experiments timeseries --series 3 --hidden 0"));
        let Some(mut python) = checker("python3", &["-c", "import libsbml, roadrunner"]) else {
            return;
        };
        let files = ["model.xml", "timeseries_perturbations.tsv"]
            .map(|name| folder.path("biology-out").join(name));
        let output = python.arg(repository("tests/checkers/sbml.py")).args(files).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let Checked { errors, series } = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(errors, [""; 0]);
        let ours = data(&folder, "timeseries_noise_free")
            .into_iter()
            .map(|row| row[1..].to_vec())
            .collect_vec();
        assert!(largest_gap(&ours[..1], &ours[10..11]) > 0.3, "the perturbation must show");
        assert!(largest_gap(&ours, &series.concat()) < 1e-4, "{flags}");
    }
}

#[test]
fn oscillation_is_reported_as_no_steady_state() {
    let folder = Folder::new();
    let result = folder.write("ring.bnet", "A, !C\nB, !A\nC, !B\nD, A\n").json("biology ring.bnet");
    let first =
        serde_json::json!({ "experiment": "wildtype", "genes": ["A", "B", "C", "D"], "row": 1 });
    assert_eq!(result["no_steady_state"][0], first);
    let cycle = &columns(&data(&folder, "oscillation"))[1];
    let peaks = cycle.iter().tuple_windows().positions(|(a, b, c)| a < b && b >= c).collect_vec();
    let [mean, sd] = mean_and_sd(&cycle[peaks[0]..peaks[peaks.len() - 1]]);
    assert!(sd > 0.2 && (mean - wild_type(&folder)["A"]).abs() < 0.02, "{mean} ± {sd}");
    let knockouts = data(&folder, "knockouts_noise_free");
    assert!(largest_gap(&knockouts[..1], &[vec![0.0, 1.0, 0.0, 0.0]]) < 0.01, "the ring is broken");
    assert!(
        largest_gap(&knockouts[3..], &[vec![mean, knockouts[3][1], knockouts[3][2], 0.0]]) < 0.05
    );
    let result = folder
        .write("held.bnet", "A, !C | Brake\nB, !A\nC, !B\nBrake, 1\n")
        .json(&format!("biology held.bnet {QUICK}"));
    assert_eq!(
        result["no_steady_state"],
        serde_json::json!([{ "experiment": "knockouts", "genes": ["A", "B", "C"], "row": 4 }])
    );
}

#[test]
fn the_start_picks_among_steady_states() {
    let folder = Folder::new();
    for (on, off) in [("A", "B"), ("B", "A")] {
        folder
            .write("switch.bnet", "A, !B\nB, !A\n")
            .ok(&format!("biology switch.bnet --on-at-start {on} {QUICK}"));
        assert!(wild_type(&folder)[on] > 0.99 && wild_type(&folder)[off] < 0.01);
    }
}

#[test]
fn faults_and_a_dropped_in_law_give_their_closed_forms() {
    let folder = Folder::new();
    let flags = "a.bnet --experiments knockdowns,overexpressions,dualknockouts --hidden 0";
    folder.write("a.bnet", "A, 1\nB, A\nC, A & !B\n").ok(&format!("biology {flags}"));
    // Half of A is the threshold of its sites: B is then half on, and C a quarter.
    assert_eq!(data(&folder, "knockdowns_noise_free")[0], [0.5, 0.5, 0.25]);
    assert_eq!(data(&folder, "overexpressions_noise_free")[0][0], 2.0);
    for (pair, row) in data(&folder, "dualknockouts_indexes")
        .iter()
        .zip_eq(data(&folder, "dualknockouts_noise_free"))
    {
        assert!(pair[0] < pair[1] && pair.iter().all(|&gene| row[gene as usize - 1] == 0.0));
    }
    let library = folder.bring(repository("examples/genes/saturating_decay.yaml"));
    folder.ok(&format!("biology a.bnet --experiments knockdowns --hidden 0 --library {library}"));
    // 1/2 = 2 x / (1 + x).
    assert_eq!(data(&folder, "knockdowns_noise_free")[0][0], 0.3333333);
}
