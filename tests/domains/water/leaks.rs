//! Data sets of leaks, the detector, and its score.

use super::*;

const CLEAN: &str = "--roughness-error 0 --diameter-error 0 --demand-error 0 --seasons 0 --weekend 1 \
                     --demand-noise 0 --sensor-noise 0 --drift 0 --gaps 0";

/// Three junctions in a row, 200 m apart and 40 m below a reservoir.
const STREET: &str = "[JUNCTIONS]\nA 0 1\nB 0 1\nC 0 1\n[RESERVOIRS]\nR 40\n[PIPES]\np R A 200 900 140\n\
                      q A B 200 900 140\nr B C 200 900 140\n[OPTIONS]\nUnits LPS\nAccuracy 0.00001";

/// Torricelli: 0.75 * pi / 4 * 0.01^2 * sqrt(2 * 9.81 * 40), in litres a second.
const FLOW: f64 = 1.6505;

fn column(folder: &Folder, file: &str, title: &str) -> Vec<f64> {
    rows(&folder.read(file)).iter().map(|row| row[title].parse().unwrap_or(f64::NAN)).collect()
}

fn street() -> Folder {
    let folder = Folder::new();
    let leaks = "at,start_hour,peak_hour,end_hour,hole\nr,2,,8,0.01\nA,4,6,,0.01";
    folder.write("a.inp", STREET).write("own.csv", leaks);
    folder.ok(&format!("fluid a.inp --days 0.5 --leak-file own.csv --demands-at A --no-diagnosis --out data {CLEAN}"));
    folder
}

#[test]
fn leaks_start_grow_overlap_and_end_as_they_are_told_to() {
    let folder = street();
    let shares = [[0, 0, 4, 4, 4, 4, 4, 4, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1, 4, 4, 4, 4, 4, 4]];
    let [first, second] =
        ["leak_1", "leak_2"].map(|title| column(&folder, "data/leak_flows.csv", title));
    let supplied = column(&folder, "data/readings.csv", "flow_p");
    assert_eq!(supplied.len(), 12);
    for (hour, supplied) in supplied.into_iter().enumerate() {
        let [a, b] = shares.map(|quarters| FLOW * f64::from(quarters[hour]) / 4.0);
        let gaps = [first[hour] - a, second[hour] - b, supplied - 3.0 - a - b];
        assert!(gaps.iter().all(|gap| gap.abs() < 2e-3), "{hour}: {gaps:?}");
    }
    assert_eq!(column(&folder, "data/readings.csv", "demand_A"), [1.0; 12]);
    assert_eq!(rows(&folder.read("data/leaks.csv"))[0]["end"], "2024-01-01 08:00:00");
    assert!(folder.read("data/sensors.csv").contains("flow_p,flow,p,LPS"));
    assert_eq!(folder.json("stats data/true_network.inp")["pipes"], 4);
}

#[test]
fn alarms_are_scored_by_the_rules_of_battledim() {
    let folder = street();
    // Too early; a hit at 100 m, nearer than the other leak; that other leak; and both again.
    folder.write("alarms.csv", "at;start_hour\nC;1\nC;5\nA;10\nB;11");
    let score = folder.json("score data alarms.csv");
    let verdicts =
        score["alarms"].as_array().unwrap().iter().map(|it| it["verdict"].as_str().unwrap());
    assert_eq!(verdicts.collect_vec(), ["false alarm", "hit", "hit", "repeat"]);
    let worth = -500.0 + 0.8 * 3.6 * FLOW * (3.0 + 2.0) - 500.0 / 3.0;
    assert!((number(&score["economic_score"]) - worth).abs() < 0.05, "{score}");
    assert_eq!([&score["mean_distance"], &score["mean_delay"]], [50.0, 4.5]);
    folder.write("team.txt", "# linkID, startTime\nq, 2024-01-01 03:00\n");
    assert_eq!(folder.json("score data team.txt")["mean_distance"], 200.0);
    assert_eq!(folder.json("score data team.txt --within 150")["false_alarms"], 1);
    assert_eq!(folder.write("none.csv", "at,start_hour\n").json("score data none.csv")["hits"], 0);
}

#[test]
fn the_real_network_and_the_sensors_err_as_much_as_asked() {
    let folder = Folder::new();
    let flags = "--junctions 60 --days 40 --leaks 0 --closed-pipes 3 --gaps 0.2 --no-diagnosis";
    let [one, two] = [1, 2].map(|jobs| {
        folder.ok(&format!("fluid {flags} --jobs {jobs} --out {jobs}"));
        folder.read(&format!("{jobs}/readings.csv"))
    });
    assert_eq!(one, two);
    let gaps = one.lines().flat_map(|line| line.split(',').skip(2)).map(str::is_empty).counts();
    assert!((0.14..0.26).contains(&(gaps[&true] as f64 / (gaps[&true] + gaps[&false]) as f64)));
    let result = folder.script(
        r#"let both = ["network", "true_network"].map(|name| read(`1/${name}.inp`));
        let values = both.map(|it| parameter_values(it, "roughness"));
        let pipes = values[0].keys();
        let errors = pipes.map(|pipe| abs(values[1][pipe] / values[0][pipe] - 1));
        errors.sort();
        #{ greatest: errors[-1], closed: parameter_values(both[1], "status").values().filter(|it| it == 0).len(),
           warnings: check_hydraulics(both[1]).warnings.filter(|it| it.kind == "cut_off") }"#,
    );
    assert!((0.09..=0.1).contains(&number(&result["greatest"])), "{result}");
    assert!(result["closed"] == 3 && result["warnings"] == serde_json::json!([]), "{result}");
}

#[test]
fn leaks_are_found_timed_and_told_apart_under_model_error() {
    let folder = Folder::new();
    let leaks =
        "junction,start_hour,end_hour,hole\nJ20,50,130,0.012\nJ95,90,,0.012\nJ60,170,180,0.015";
    folder.write("own.csv", leaks);
    let flags = "--junctions 120 --tanks 1 --days 10 --sensors 14 --placement distinguish";
    let result = folder.json(&format!("fluid {flags} --leak-file own.csv --out data"));
    assert_eq!(
        [&result["score"]["hits_within_a_day"], &result["score"]["false_alarms"]],
        [3, 0],
        "{result}"
    );
    let found = result["leaks"].as_array().unwrap().iter();
    let ends = found
        .sorted_by_key(|it| number(&it["start_hour"]) as u32)
        .map(|it| it["end_hour"].as_f64());
    for (end, truth) in ends.zip([Some(130.0), None, Some(180.0)]) {
        assert!(
            end.is_some() == truth.is_some()
                && (end.unwrap_or(0.0) - truth.unwrap_or(0.0)).abs() < 6.0,
            "{result}"
        );
    }

    // The same readings, as a logger in Europe would save them: timestamps only, the newest first.
    let text = folder.read("data/readings.csv");
    let mut lines = text.lines().map(|line| {
        let cells = line.split(',').enumerate().filter(|&(place, _)| place != 1);
        cells.map(|(_, cell)| cell.replace('.', ",")).join(";")
    });
    let header = lines.next().unwrap();
    folder.write("logger.csv", format!("Export\r\n\r\n{header}\r\n{}", lines.rev().join("\r\n")));
    let again = folder.json("fluid data/network.inp --readings logger.csv");
    let starts = |result: &serde_json::Value| {
        result["leaks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| number(&it["start_hour"]) as u32 / 6)
            .sorted()
            .collect_vec()
    };
    assert_eq!(starts(&again), starts(&result));
    assert_eq!(folder.json("score data fluid-out/found.csv")["hits"], 3);
    assert_eq!(
        folder.json("fluid --junctions 120 --tanks 1 --days 30 --leaks 0")["leaks"],
        serde_json::json!([])
    );
}

#[test]
fn bad_readings_and_plans_are_refused_with_their_cause() {
    let folder = Folder::new();
    folder.write("a.inp", STREET);
    let tables = [
        "hour,pressure_D\n0,1",
        "hour,level_A\n0,1",
        "day,pressure_A\n0,1\n1,2",
        "hour,pressure_A\n0,1\n1,high",
        "hour,pressure_A\n0,1\n1,2\n0,3",
        "hour,pressure_A\n-1,1",
        "timestamp,pressure_A\n01/02/2024 10:00,1",
        "hour,pressure_A\n0,40\n1,40",
        "hour,rain\n0,1",
        "hour,pressure_A,B\n0,1,1",
    ];
    let readings =
        tables.map(|table| folder.write("r.csv", table).error("fluid a.inp --readings r.csv"));
    folder.write("own.csv", "at,start_hour,end_hour\nq,5,3");
    let plans = [
        "--leaks 2",
        "--days 1 --leak-file own.csv",
        "--days 1 --closed-pipes 1",
        "--days 1 --leak-flow 5,2",
    ];
    let plans = plans.map(|flags| folder.error(&format!("fluid a.inp {flags}")));
    insta::assert_snapshot!([&readings[..], &plans].concat().join("\n"));
}
