//! Rules, pressure-driven demand, leakage and positional valves.

use std::f64::consts::FRAC_PI_4;

use super::*;

/// A junction 40 m below a reservoir, on a pipe that loses nothing to speak of.
fn tap(demand: f64, sections: &str) -> String {
    format!(
        "[JUNCTIONS]\nA 0 {demand}\n[RESERVOIRS]\nR 40\n[PIPES]\np R A 200 2000 140\n[OPTIONS]\nUnits LPS\n\
         Accuracy 0.00001\n{sections}\n"
    )
}

/// The flow in `p`, which must be the same in the copy that we write.
fn supplied(text: &str) -> f64 {
    let result = Folder::new().write("a.inp", text).script(
        r#"let files = ["a.inp", write(read("a.inp"), out_path("b.inp"))];
        files.map(|file| rows(hydraulics(read(file), "flow"))[0].flow)"#,
    );
    let [original, copy] = [0, 1].map(|file| number(&result["result"][file]));
    assert!((original - copy).abs() < 1e-5, "{text}");
    original
}

#[test]
fn outflows_follow_their_laws() {
    let driven = |minimum: u32, required: u32| {
        tap(
            10.0,
            &format!("Demand Model PDA\nMinimum Pressure {minimum}\nRequired Pressure {required}"),
        )
    };
    let cracks = 0.6 * (2.0 * 9.8146 * 40_f64).sqrt() * 2.0 * (30.0 + 0.5 * 40.0) / 1000.0;
    let hill =
        |option: &str| tap(0.0, &format!("{option}\n[EMITTERS]\nA 2")).replace("A 0 0", "A 49 0");
    for (text, flow) in [
        (driven(0, 30), 10.0),
        (driven(15, 115), 5.0),
        (driven(45, 50), 0.0),
        (tap(0.0, "[LEAKAGE]\np 9 9\np 30 0.5"), cracks),
        (hill(""), -6.0),
        (hill("Backflow Allowed NO"), 0.0),
    ] {
        assert!((supplied(&text) - flow).abs() < 1e-3, "{text}");
    }
}

#[test]
fn a_positional_valve_loses_head_by_its_curve() {
    let velocity = 0.01 / (FRAC_PI_4 * 0.01);
    for (rest, capacity) in
        [("50 2", 0.5), ("50 2 shape", 0.2), ("10 2 shape", 0.025), ("120 2", 1.0)]
    {
        let sections = format!(
            "[JUNCTIONS]\nB 0 10\n[VALVES]\nv A B 100 PCV {rest}\n[CURVES]\nshape 40 10\nshape 60 30"
        );
        let folder = Folder::new();
        let (heads, _) = solve(&folder, &tap(0.0, &sections));
        let loss = 2.0 / (capacity * capacity) * velocity * velocity / (2.0 * 9.8146);
        assert!(((heads["A"] - heads["B"]) / loss - 1.0).abs() < 1e-3, "{rest}: {heads:?}");
        assert_eq!(solve(&folder, &folder.read("fluid-out/network.inp")).0, heads);
    }
}

const RULES: &str = "[RULES]\n\
    RULE day\nIF SYSTEM CLOCKTIME >= 8 AM\nAND SYSTEM CLOCKTIME < 6 PM\nOR TANK Tower LEVEL BELOW 1\n\
    THEN VALVE reduce SETTING IS 29\nAND VALVE limit SETTING = 2\nELSE VALVE reduce SETTING IS 31\nPRIORITY 1\n\
    RULE rival\nIF SYSTEM TIME > 15\nTHEN VALVE limit SETTING = 2.5\nPRIORITY 2\n\
    RULE once\nIF SYSTEM TIME = 10:20\nTHEN PUMP well STATUS IS CLOSED\n\
    RULE again\nIF PUMP well STATUS IS CLOSED\nAND TANK Tower DRAINTIME < 9\nTHEN PUMP well SETTING IS 0.95\n\
    RULE busy\nIF LINK main FLOW > 38\nOR SYSTEM DEMAND > 55\nTHEN VALVE narrow SETTING IS 60\n\
    [TIMES]\nRule Timestep 0:04\n";

#[test]
fn rules_and_pressure_driven_demand_agree_with_epanet() {
    let folder = Folder::new();
    let driven = "[OPTIONS]\nDemand Model PDA\nMinimum Pressure 20\nRequired Pressure 60\nPressure Exponent 1.3\n";
    let older = "[OPTIONS]\nHTOL 0.0005\n[STATUS]\nspare spare Open\n";
    let plain = day(folder.write("plain.inp", town()), "plain.inp", "").0;
    let (mut ours, mut files) = (Vec::new(), Vec::new());
    for (index, sections) in [RULES, driven, older].into_iter().enumerate() {
        let name = format!("{index}.inp");
        let (heads, copy) = day(folder.write(&name, town().replace("[END]", sections)), &name, "");
        assert!(largest_gap(&heads, &plain) > 0.5, "{sections}");
        ours.extend([heads.clone(), heads]);
        files.extend([folder.path(name), copy]);
    }
    for (index, (ours, theirs)) in ours.iter().zip(epanet(&files).into_iter().flatten()).enumerate()
    {
        assert!(
            largest_gap(ours, &theirs.heads) < 0.05,
            "{index}: {}",
            largest_gap(ours, &theirs.heads)
        );
    }
}

#[test]
fn in_a_scenario_a_dry_junction_draws_nothing_and_its_leak_lets_nothing_in() {
    let folder = Folder::new();
    folder.write("a.inp", tap(1.0, "[JUNCTIONS]\nHill 50 2\n[PIPES]\nup A Hill 10 200 140"));
    folder.write("own.yaml", "- [{ fault: leak, at: Hill, size: 0.02 }]");
    for (model, lost, supplied) in [("", 2.0, 1.0), ("--demand-model fixed", 0.0, 3.0)] {
        let quiet = "--hours 2 --demand-noise 0 --sensor-noise 0 --no-diagnosis";
        folder.ok(&format!("fluid a.inp --scenario-file own.yaml {quiet} {model}"));
        let first =
            |file: &str, column: &str| rows(&folder.read(file))[0][column].parse::<f64>().unwrap();
        assert_eq!(first("fluid-out/scenarios.csv", "emitted"), 0.0);
        assert_eq!(first("fluid-out/scenarios.csv", "lost_supply"), lost);
        assert!((first("fluid-out/readings.csv", "flow_p") - supplied).abs() < 1e-4);
    }
}

#[test]
fn a_sweep_gives_what_solving_each_leak_by_itself_does() {
    let folder = Folder::new();
    folder.write("a.inp", town().replace("Park  0.2", ""));
    let result = folder.script(
        r#"let network = read("a.inp");
        let gaps = [];
        for parameter in ["emitter", "demand"] {
            let own = parameter_values(network, parameter);
            for row in rows(leak_sweep(network, 0.2, ["Docks", "School"], #{}, parameter)) {
                if row.leak == "Yard" && parameter == "demand" { continue; }
                let values = #{};
                values[row.leak] = own[row.leak] + 0.0002;
                let solved = pressures(with_values(network, parameter, values));
                gaps += [abs(row.Docks - solved.Docks), abs(row.School - solved.School)];
            }
        }
        gaps"#,
    );
    let gaps = result["result"].as_array().unwrap();
    assert!(gaps.len() > 40 && gaps.iter().all(|gap| number(gap) < 1e-3), "{result}");
}
