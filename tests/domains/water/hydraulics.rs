//! Heads, against reference files and against EPANET itself.

use super::*;

#[test]
fn stats_and_heads_equal_the_reference() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    let expected_heads = rows(&fs::read_to_string(data.join("expected_heads.csv")).unwrap());
    for mut row in rows(&fs::read_to_string(data.join("expected.csv")).unwrap()) {
        let file = folder.bring(data.join(row.remove("file").unwrap()));
        let stats = folder.json(&format!("stats {file}"));
        for (metric, value) in row {
            assert!(
                (number(&stats[&metric]) - value.parse::<f64>().unwrap()).abs() < 1e-6,
                "{file} {metric}"
            );
        }
        folder.ok(&format!("fluid {file} --scenarios 0"));
        let ours = heads(&folder.read("fluid-out/heads.csv"));
        for row in
            expected_heads.iter().filter(|row| row["file"] == file && row["confirmed"] == "1")
        {
            assert!(
                (ours[&row["node"]][0] - row["head"].parse::<f64>().unwrap()).abs() < 0.01,
                "{row:?}"
            );
        }
    }
}

#[test]
fn a_day_agrees_with_epanet_which_reads_our_copy_as_the_original() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    let mut files = ["Net1", "Net3", "L-TOWN"]
        .map(|name| folder.bring(data.join(format!("{name}.inp"))))
        .to_vec();
    let roughness = |value: &str| {
        town()
            .replace("0       120", &format!("0 {value}"))
            .replace("0        120", &format!("0 {value}"))
    };
    let customary =
        |units: &str| fs::read_to_string(data.join("Net1.inp")).unwrap().replace("GPM", units);
    let manning = [
        "100       100",
        "150       100",
        "50        100",
        "200       110",
        "200       130",
        "100       130",
    ];
    let variants = [
        town(),
        roughness("0.2").replace("H-W", "D-W\nViscosity 1.3"),
        manning
            .iter()
            .fold(roughness("0.011"), |text, old| {
                text.replace(old, &format!("{} 0.012", &old[..4]))
            })
            .replace("H-W", "C-M"),
        town().replace("LPS", "CMH\n;EPANET 2.2\nEmitter Exponent 0.8\nSpecific Gravity 1.02"),
        customary("GPM\nDAMPLIMIT 0.1\nDemand Multiplier 1.2"),
    ];
    for (index, text) in variants.iter().enumerate() {
        files.push(format!("variant{index}.inp"));
        folder.write(&format!("variant{index}.inp"), text);
    }
    let (ours, copies): (Vec<_>, Vec<_>) = files.iter().map(|file| day(&folder, file, "")).unzip();
    let Some(theirs) =
        epanet(&files.iter().map(|file| folder.path(file)).chain(copies).collect_vec())
    else {
        return;
    };
    for (index, file) in files.iter().enumerate() {
        let gaps =
            [index, files.len() + index].map(|run| largest_gap(&ours[index], &theirs[run].heads));
        assert!(gaps.iter().all(|&gap| gap < 0.05), "{file}: {gaps:?}");
    }
}

/// The folder of the networks that come with WNTR.
fn wntr() -> Option<PathBuf> {
    let mut python = checker("python3", &["-c", "import wntr"])?;
    let output = python.args(["-c", "import wntr; print(wntr.__path__[0])"]).output().unwrap();
    Some(String::from_utf8(output.stdout).unwrap().trim().into())
}

#[test]
fn real_networks_agree_with_epanet_over_their_duration() {
    let (Some(data), Some(wntr), folder) = (shared("data/water"), wntr(), Folder::new()) else {
        return;
    };
    let known =
        [("Hanoi", 24), ("Net2", 55), ("Net3", 168), ("L-TOWN", 168), ("ky4", 24), ("C-Town", 24)];
    let known = known.map(|(name, hours)| (data.join(format!("{name}.inp")), hours));
    let others = [
        ("library/networks/Net6.inp", 96),
        ("tests/networks_for_testing/Anytown_multipointcurves.inp", 24),
    ];
    for (path, hours) in
        known.into_iter().chain(others.map(|(file, hours)| (wntr.join(file), hours)))
    {
        let file = folder.bring(&path);
        let mut both = [
            day(&folder, &file, &format!("--hours {hours}")).0,
            epanet_for(hours, &[path]).unwrap().remove(0).heads,
        ];
        // These lie behind a shut valve and have no demand, so their heads mean nothing.
        let expected = rows(&fs::read_to_string(data.join("expected_heads.csv")).unwrap());
        for row in expected.iter().filter(|row| row["file"] == file && row["confirmed"] == "0") {
            both.iter_mut().for_each(|heads| drop(heads.remove(&row["node"])));
        }
        assert!(largest_gap(&both[0], &both[1]) < 0.05, "{file}");
    }
    let dry = folder.bring(wntr.join("tests/networks_for_testing/Anytown.inp"));
    assert!(folder.error(&format!("fluid {dry}")).contains("cut off from every source"));
}

/// A tank from 44 to 47 m, which starts at 45, and runs empty and full twice a day.
fn tower(diameter: f64, overflow: &str) -> String {
    format!(
        "[JUNCTIONS]\nA 0 30 day\n[RESERVOIRS]\nR 50\n[TANKS]\nT 43 2 1 4 {diameter} 0 * {overflow}\n\
         [PIPES]\np R A 1000 200 120\nq T A 200 200 120\n[PATTERNS]\nday 2 0.1 2 0.1\n\
         [TIMES]\nPattern Timestep 6:00\n[OPTIONS]\nUnits LPS\nAccuracy 0.00001\n"
    )
}

#[test]
fn tanks_run_empty_fill_and_overflow_as_in_epanet() {
    let folder = Folder::new();
    let run = |(diameter, overflow): (f64, &str)| {
        let file = format!("{diameter}{overflow}.inp");
        day(folder.write(&file, tower(diameter, overflow)), &file, "")
    };
    let cases = [3.0, 3.5, 8.0].into_iter().cartesian_product(["NO", "YES"]);
    let (ours, files): (Vec<Heads>, Vec<_>) = cases.map(run).unzip();
    assert!(ours.iter().all(|heads| [heads["T"][5], heads["T"][11]] == [44.0, 47.0]));
    assert!(ours[1]["A"][11] < ours[0]["A"][11] - 1.0, "an overflowing tank goes on drawing");
    for (ours, theirs) in ours.iter().zip(epanet(&files).into_iter().flatten()) {
        assert!(largest_gap(ours, &theirs.heads) < 0.001);
    }
}

/// This tank is empty after 330.4 s. EPANET ends its step at 330 s with a millimetre left, and then
/// draws 88 m³ from it until the next hour.
#[test]
fn a_tank_gives_nothing_once_it_is_empty() {
    let folder = Folder::new();
    let result = folder.write("a.inp", tower(3.5, "NO")).script(
        r#"rows(hydraulics(read("a.inp"), "flow", #{ hours: [0.0, 330.0 / 3600, 0.5] }))[1]"#,
    );
    let flows = result
        .as_object()
        .unwrap()
        .values()
        .filter_map(|flow| flow.as_f64())
        .sorted_by(f64::total_cmp)
        .collect_vec();
    assert!(flows[..2] == [0.0; 2] && flows[2] > 20.0, "{result}");
}

/// EPANET, too, starts ky10 with this pump idle, but takes three hours to start it.
#[test]
fn an_idle_pump_of_constant_power_starts_again() {
    let (Some(data), folder) = (shared("data/water"), Folder::new()) else { return };
    let (ours, copy) = day(&folder, &folder.bring(data.join("ky10.inp")), "");
    let setting = 650.7659 + 139.99 / 0.4333;
    assert!(ours["O-RV-4"][1..12].iter().all(|head| (head - setting).abs() < 0.01));
    for run in epanet(&[copy]).into_iter().flatten() {
        let tanks = ours.iter().filter(|(node, _)| node.starts_with("T-"));
        tanks.for_each(|(tank, heads)| {
            assert!((heads[24] - run.heads[tank][24]).abs() < 1.0, "{tank}")
        });
    }
}

#[test]
fn a_leak_that_is_a_demand_follows_the_pattern_of_its_junction() {
    let folder = Folder::new();
    folder
        .write("a.inp", town())
        .write("b.inp", town().replace("Square  30         6", "Square 30 9"));
    let result = folder.script(
        r#"let swept = leak_sweep(read("a.inp"), 3, ["Market"], #{ hours: [3] }, "demand");
        #{ swept: rows(swept)[1].Market, edited: pressures(read("b.inp"), #{ hours: [3] }).Market }"#,
    );
    assert!((number(&result["swept"]) - number(&result["edited"])).abs() < 1e-4, "{result}");
}

/// The first iterations shut the valve behind `second`, which falls idle before the valve opens again.
#[test]
fn a_pump_of_constant_power_runs_once_its_way_is_open() {
    let folder = Folder::new();
    let text = "[JUNCTIONS]\nA 0\nB 0\nC 0 5\nD 0\nE 0\nF 0 10\n[RESERVOIRS]\nR 10\nT 120\n\
                [PIPES]\np B C 100 100 120\nq E F 200 200 120\nr F T 5000 100 120\n\
                [PUMPS]\nfirst R A POWER 5\nsecond C D POWER 2\n\
                [VALVES]\nx A B 20000 PRV 70\ny D E 20000 PRV 130\n[OPTIONS]\nUnits LPS\n";
    let (ours, copy) = day(folder.write("a.inp", text), "a.inp", "--hours 1");
    assert!(ours["D"][0] > ours["C"][0] + 30.0, "{ours:?}");
    for theirs in epanet_for(1, &[copy]).into_iter().flatten() {
        assert!(largest_gap(&ours, &theirs.heads) < 0.1, "{ours:?}");
    }
}
