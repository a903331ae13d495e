//! New networks and twins.

use super::*;

/// A hundred networks, whose sizes are spread over 30 to 10,000 with most of them small.
#[test]
fn generated_networks_are_sound_in_epanet() {
    let folder = Folder::new();
    let generate = |seed: usize| {
        let junctions = (30.0 * (10_000_f64 / 30.0).powf((seed as f64 / 99.0).powi(4))).round();
        let variety = ["", "--gravity", "--headloss D-W", "--headloss C-M --tanks 2", "", "", ""];
        let units = ["CFS", "GPM", "MGD", "IMGD", "AFD", "LPS", "LPM", "MLD", "CMH", "CMD"];
        let (variety, units) = (variety[seed % variety.len()], units[seed % units.len()]);
        let flags = format!("--seed {seed} --units {units} --scenarios 0 --out {seed} {variety}");
        let result = folder.json(&format!("fluid --junctions {junctions} {flags}"));
        assert_eq!(number(&result["junctions"]), junctions);
        folder.path(format!("{seed}/network.inp"))
    };
    let Some(runs) = epanet(&(0..100).map(generate).collect_vec()) else { return };
    for (seed, run) in runs.iter().enumerate() {
        assert!(
            run.warnings.is_empty() && run.lowest_pressure >= 20.0,
            "seed {seed}: {:?}",
            run.warnings
        );
        let gap = largest_gap(&heads(&folder.read(&format!("{seed}/heads.csv"))), &run.heads);
        assert!(gap < 0.01, "seed {seed}: {gap}");
    }
}

#[test]
fn twins_are_planar_alike_and_sound() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    for name in ["ky4.inp", "L-TOWN.inp"] {
        let original = folder.json(&format!("stats {}", folder.bring(data.join(name))));
        let files = [1, 2, 3].map(|seed| crate::domains::twin(&folder, name, seed)).into_iter();
        for file in files.clone() {
            let twin = folder.json(&format!("stats {file}"));
            assert_eq!(twin["planar"], 1);
            for metric in ["mean_degree", "share_degree_1", "loops", "mean_shortest_path"] {
                assert!(
                    (number(&twin[metric]) / number(&original[metric]) - 1.0).abs() < 0.1,
                    "{file} {metric}"
                );
            }
        }
        for run in epanet(&files.map(|file| folder.path(file)).collect_vec()).into_iter().flatten()
        {
            assert!(run.warnings.is_empty() && run.lowest_pressure >= 20.0, "{name}");
        }
    }
}

#[test]
fn twins_run_as_their_originals_do() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    for name in ["ky4.inp", "L-TOWN.inp", "C-Town.inp"] {
        let result = folder.json(&format!("twin {} --count 1", folder.bring(data.join(name))));
        for (quantity, distance) in result["hydraulic_distances"].as_object().unwrap() {
            assert!(number(distance) < 0.15, "{name} {quantity} {distance}");
        }
        let counts = [name, result["files"][0].as_str().unwrap()]
            .map(|file| folder.json(&format!("stats {file} --metrics pumps,valves,tanks")));
        assert!(
            ["pumps", "valves", "tanks"].iter().all(|it| counts[0][it] == counts[1][it]),
            "{counts:?}"
        );
        assert!(folder.read("twin-out/report.html").contains("Kolmogorov-Smirnov"));
    }
}

#[test]
fn a_dropped_in_pump_law_is_solved_and_reaches_epanet_as_a_curve() {
    let folder = Folder::new();
    let library = folder.bring(repository("examples/water/screw_pump.yaml"));
    folder.ok(&format!("fluid --junctions 60 --scenarios 0 --library {library}"));
    let text = folder.read("fluid-out/network.inp");
    assert!(text.contains("LINK PU1 screw_pump"), "{text}");
    let (by_law, copy) =
        day(folder.write("a.inp", &text), "a.inp", &format!("--library {library}"));
    assert!(fs::read_to_string(&copy).unwrap().lines().sorted().eq(text.lines().sorted()));
    assert!(largest_gap(&heads(&folder.read("fluid-out/heads.csv")), &by_law) < 1e-4);
    folder.write(
        "weak.yaml",
        folder.read(&library).replace("lift: design_head", "lift: -3 + design_head"),
    );
    assert!(
        (largest_gap(&day(&folder, "a.inp", "--library weak.yaml").0, &by_law) - 3.0).abs() < 1e-3
    );
    let Some(runs) = epanet(&[copy]) else { return };
    assert!(runs[0].warnings.is_empty() && largest_gap(&by_law, &runs[0].heads) < 0.01);
}
