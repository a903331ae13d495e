//! The units of pressure of EPANET 2.2 and 2.3.

use super::*;

/// `Low` is at the valve's setting, and `High` at what the emitter leaves of the reservoir's head.
fn network(options: &str, has_emitter: bool) -> String {
    let emitter = if has_emitter { "[EMITTERS]\nHigh 2\n" } else { "" };
    format!(
        "[JUNCTIONS]\nHigh 0\nLow 0 1\n[RESERVOIRS]\nLake 400\n[PIPES]\nmain Lake High 900 150 100\n\
         [VALVES]\nreducer High Low 150 PRV 12\n{emitter}[OPTIONS]\n{options}\n"
    )
}

const SAVED: &str = "Viscosity 1\nTrials 40\nAccuracy 0.001\nEmitter Exponent 0.5";
const PSI: f64 = 0.3048 / 0.4333;

#[test]
fn a_setting_has_the_unit_of_the_release_that_wrote_it() {
    let folder = Folder::new();
    let heavy = "Units LPS\nSpecific Gravity 1.5";
    let cases = [
        (format!("{heavy}\n{SAVED}"), 8.0, false),
        (format!("{heavy}\n{SAVED}\nBackflow Allowed YES"), 12.0, false),
        (format!("{heavy}\n{SAVED}\n[LEAKAGE]"), 12.0, false),
        (format!("{heavy}\n; epanet 2.2"), 8.0, false),
        (heavy.to_owned(), 12.0, true),
        (format!("{heavy}\nPressure BAR"), 8.0 * PSI / 0.068948, false),
        ("Units CMH\nPressure PSI".to_owned(), 12.0 * PSI, true),
        (format!("Units CMH\nPressure PSI\nSpecific Gravity 1\n{SAVED}"), 12.0, true),
        ("Units GPM\nPressure METERS\n;EPANET 2.3".to_owned(), 12.0 / 0.3048, false),
        ("Units GPM\nSpecific Gravity 1.5".to_owned(), 8.0 / 0.4333, false),
    ];
    for (options, head, is_ambiguous) in cases {
        let (heads, warnings) = solve(&folder, &network(&options, false));
        assert!((heads["Low"] - head).abs() < 1e-4, "{options}: {heads:?}");
        assert_eq!(warnings.len(), usize::from(is_ambiguous), "{options}: {warnings:?}");
        assert!(warnings.iter().all(|it| it.contains("ambiguous") && it.contains(";EPANET 2.2")));
    }
}

#[test]
fn an_emitter_of_2_3_is_per_metre_whatever_the_unit_of_pressure() {
    let folder = Folder::new();
    let high =
        |options: &str| solve(&folder, &network(&format!("Units LPS\n{options}"), true)).0["High"];
    for options in ["Pressure BAR", "Pressure KPA\nSpecific Gravity 1.5\nBackflow Allowed YES"] {
        assert!((high(options) - high("")).abs() < 1e-3, "{options}");
    }
    assert!(high("Pressure KPA\n;EPANET 2.2") < high("") - 50.0);
}

#[test]
fn a_copy_means_the_same_to_both_releases() {
    let (folder, mut ours, mut copies) = (Folder::new(), Vec::new(), Vec::new());
    let pressures = ["PSI", "KPA", "METERS", "FEET", "BAR"];
    for (flow, pressure, has_emitter) in
        itertools::iproduct!(["GPM", "LPS"], pressures, [false, true])
    {
        let options = format!(
            "Units {flow}\nPressure {pressure}\nSpecific Gravity 1.5\nBackflow Allowed YES"
        );
        let text = network(&options, has_emitter)
            .replace("900 150", if flow == "GPM" { "900 2" } else { "900 150" });
        let text = text.replace("PRV 12", "PRV 3")
            + "[CONTROLS]\nLINK main CLOSED IF NODE Low ABOVE 0 DISABLED";
        let (original, _) = solve(&folder, &text);
        let copy = folder.read("fluid-out/network.inp");
        let (as_2_3, _) = solve(&folder, &copy.replace("[OPTIONS]", "[OPTIONS]\n;EPANET 2.3"));
        assert!(original.iter().all(|(node, head)| (as_2_3[node] - head).abs() < 1e-3), "{copy}");
        let name = format!("copy{}.inp", copies.len());
        copies.push(folder.write(&name, copy).path(&name));
        ours.push(original.into_iter().map(|(node, head)| (node, vec![head])).collect());
    }
    for (ours, theirs) in ours.iter().zip(epanet_for(0, &copies).into_iter().flatten()) {
        assert!(largest_gap(ours, &theirs.heads) < 0.01, "{ours:?}");
    }
}

#[test]
fn cubic_metres_a_second_are_written_as_litres() {
    let folder = Folder::new();
    let text = "[JUNCTIONS]\nTop 0 0.02\n[RESERVOIRS]\nWell 5\n[PUMPS]\nlift Well Top HEAD c\n\
                [CURVES]\nc 0.02 30\n[OPTIONS]\nUnits CMS";
    assert!((solve(&folder, text).0["Top"] - 35.0).abs() < 1e-3);
    let copy = folder.read("fluid-out/network.inp");
    assert!(copy.contains("Units\tLPS") && copy.contains("c\t20\t30"), "{copy}");
}

#[test]
fn a_metric_power_that_2_3_has_saved_is_doubted() {
    let options =
        format!("Units LPS\nSpecific Gravity 1\n{SAVED}\n[PUMPS]\nlift Lake High POWER 2");
    let warnings =
        |more: &str| solve(&Folder::new(), &(network(&options, false) + more)).1.concat();
    assert!(warnings("[LEAKAGE]").contains("horsepower") && warnings("").is_empty());
}
