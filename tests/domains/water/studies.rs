//! Fault scenarios and their diagnosis.

use super::*;

#[test]
fn faults_have_the_effects_that_they_should() {
    let folder = Folder::new();
    let line = "[JUNCTIONS]\nA 0 1\nB 0 2\nDry 0\n[RESERVOIRS]\nR 40\n[PIPES]\np R A 1 500 140\nq A B 1 500 140\n\
                r B Dry 1 100 100 0 Closed\n[OPTIONS]\nUnits LPS";
    let scenarios = "- [{ fault: leak, at: A, size: 0.01, start: 1, end: 2 }]\n- [{ fault: shut_pipe, at: q }]\n\
                     - [{ fault: biased_sensor, at: B, size: 1.5, start: 2 }]";
    folder.write("line.inp", line).write("own.yaml", scenarios);
    folder.ok("fluid line.inp --scenario-file own.yaml --hours 2 --sensors-at B --sensor-noise 0 --demand-noise 0");
    let readings = rows(&folder.read("fluid-out/readings.csv"));
    let column = |name: &str| {
        readings
            .iter()
            .map(|row| (row[name].parse::<f64>().unwrap() * 100.0).round() / 100.0)
            .collect_vec()
    };
    // Torricelli: 0.75 * pi / 4 * 0.01^2 * sqrt(2 * 9.81 * 40) is 1.65 litres a second.
    assert_eq!(column("flow_p"), [3.0, 4.65, 3.0, 1.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
    assert_eq!(column("pressure_B"), [40.0, 40.0, 40.0, 0.0, 0.0, 0.0, 40.0, 40.0, 41.5]);
    assert_eq!(
        readings.iter().take(4).map(|row| &*row["fault"]).collect_vec(),
        ["ok", "leak", "ok", "shut_pipe"]
    );
    let shut = &rows(&folder.read("fluid-out/scenarios.csv"))[1];
    assert_eq!([&shut["lost_supply"], &shut["cut_off"]], ["2.0", "B"]);
}

#[test]
fn leaks_are_located_at_least_as_well_as_by_the_nearest_signature() {
    let folder = Folder::new();
    let location = &folder.json("fluid --junctions 100 --scenarios 400")["location"];
    for baseline in ["baseline", "baseline_angle"] {
        let [ours, theirs] = ["bayesian", baseline].map(|method| &location[method]);
        assert!(number(&ours["exact"]) >= number(&theirs["exact"]), "{location}");
        assert!(number(&ours["mean_distance"]) <= number(&theirs["mean_distance"]), "{location}");
    }
    assert!(number(&location["kind_accuracy"]) > 0.8, "{location}");
    assert!(number(&location["false_alarms"]) < 0.15, "{location}");
    let report = folder.read("fluid-out/report.html");
    assert!(
        ["nearest signature", "true leak", "suspected", "<svg"]
            .iter()
            .all(|text| report.contains(text))
    );
}

#[test]
fn ageing_supplies_scenarios_that_are_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    let [one, two] = [1, 2].map(|jobs| {
        folder.ok(&format!(
            "fluid --junctions 80 --ageing --scenarios 40 --jobs {jobs} --out {jobs}"
        ));
        ["scenarios.csv", "readings.csv"].map(|file| folder.read(&format!("{jobs}/{file}")))
    });
    assert_eq!(one, two);
    assert!(one[0].contains(",leak,") && one[0].contains(",ok,"), "{}", one[0]);
}

#[test]
fn leaks_that_drown_in_noise_are_said_to_and_raise_few_false_alarms() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    let file = folder.bring(data.join("Hanoi.inp"));
    let location = &folder.json(&format!("fluid {file} --scenarios 400"))["location"];
    assert!(number(&location["false_alarms"]) < 0.15, "{location}");
    assert!(folder.read("fluid-out/report.html").contains("too small to tell from the noise"));
}

#[test]
fn negative_pressure_without_a_fault_names_its_junction() {
    let folder = Folder::new();
    folder
        .write("a.inp", town().replace("School  31", "School  131"))
        .ok("fluid a.inp --scenarios 10 --demand-model fixed");
    assert!(folder.read("fluid-out/report.html").contains("without a fault, the demand at School"));
}

#[test]
fn a_leak_that_ends_early_raises_an_alarm() {
    let folder = Folder::new();
    let leak = |at| format!("- [{{ fault: leak, at: J{at}, size: 0.02, start: 2, end: 9 }}]\n");
    folder.write("own.yaml", (1..=8).map(leak).collect::<String>());
    let location = &folder.json("fluid --junctions 50 --scenario-file own.yaml")["location"];
    assert_eq!(location["detected"], 1.0);
    assert!(number(&location["bayesian"]["within_300_m"]) >= 0.75, "{location}");
}

const NUMBERED: &str = "[JUNCTIONS]\n7 0 1\n2.5 0\n2.50 0\n[RESERVOIRS]\nR 40\n[PIPES]\np R 7 1 500 140\n\
                        q 7 2.5 1 500 140\nr 7 2.50 1 500 140\n[OPTIONS]\nUnits LPS\nEmitter Exponent 1.1";

#[test]
fn a_leak_is_an_orifice_at_the_id_that_was_written() {
    let folder = Folder::new();
    let scenarios =
        "- [{ fault: leak, at: 7, size: 0.01 }]\n- [{ fault: leak, at: 2.50, size: 0.01 }]";
    folder.write("a.inp", NUMBERED).write("own.yaml", scenarios);
    folder.ok("fluid a.inp --scenario-file own.yaml --hours 2");
    let listed = rows(&folder.read("fluid-out/scenarios.csv"));
    assert_eq!([&listed[0]["at"], &listed[1]["at"]], ["7", "2.50"]);
    assert!(listed.iter().all(|row| row["emitted"].starts_with("1.65")), "{listed:?}");
}

#[test]
fn a_bad_scenario_is_refused_at_its_line() {
    let folder = Folder::new();
    folder.write("a.inp", NUMBERED);
    for (fault, cause) in [
        ("fault: leak, at: 7, size: -0.01", "from 0 to 5, not -0.01"),
        ("fault: blockage, at: p, size: 80", "from 0 to 1, not 80"),
        ("fault: leak, at: 7, start: 30", "ends at hour 24"),
        ("fault: shut_pipe, at: p, size: 1", "has no size"),
        ("fault: leak, at: 8", "nothing called `8`"),
        ("fault: leak, at: 7, szie: 1", "szie"),
    ] {
        folder.write("own.yaml", format!("- []\n- [{{ {fault} }}]"));
        let error = folder.error("fluid a.inp --scenario-file own.yaml");
        assert!(error.contains(cause) && error.contains("own.yaml:2"), "{error}");
    }
}

#[test]
fn a_leak_that_makes_a_pump_switch_sooner_is_not_taken_for_one_that_has_ended() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    let file = folder.bring(data.join("ky4.inp"));
    let result = folder.json(&format!("fluid {file} --faults leak --scenarios 40 --seed 2"));
    assert!(number(&result["location"]["detected"]) > 0.6, "{}", result["location"]);
}
