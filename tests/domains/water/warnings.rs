//! What the solver warns of.

use super::*;

/// A reservoir at 50 m that feeds 5 L/s at `Near`, with more `sections`.
fn network(sections: &str) -> String {
    format!(
        "[JUNCTIONS]\nNear 0 5\n[RESERVOIRS]\nLake 50\n[PIPES]\nmain Lake Near 500 200 120\n{sections}\n\
         [OPTIONS]\nUnits LPS\n"
    )
}

const HILL: &str = "[JUNCTIONS]\nHill 60 1\n[PIPES]\nup Near Hill 100 100 120";

#[test]
fn where_epanet_warns_we_name_the_place_and_the_time() {
    let folder = Folder::new();
    let pump = |head: u32| {
        format!("[RESERVOIRS]\nWell {head}\n[PUMPS]\nlift Well Near HEAD c\n[CURVES]\nc 2 15")
    };
    let far = "[JUNCTIONS]\nFar 0 2\n[VALVES]";
    let cases = [
        HILL.to_owned(),
        pump(0),
        pump(90),
        format!("{far}\nmeter Near Far 100 FCV 500\n[PIPES]\nround Near Far 900 50 100"),
        format!("{far}\nholder Near Far 100 PSV 70"),
        "[JUNCTIONS]\nFar 0 2\n[PIPES]\nthread Near Far 100 0.001 100".to_owned(),
        pump(40),
    ];
    let (mut all, mut files) = (Vec::new(), Vec::new());
    for (index, sections) in cases.iter().enumerate() {
        all.push(solve(&folder, &network(sections)).1);
        let name = format!("{index}.inp");
        files.push(folder.write(&name, network(sections)).path(&name));
    }
    for (ours, theirs) in all.iter().zip(epanet_for(0, &files).into_iter().flatten()) {
        assert_eq!(ours.is_empty(), theirs.warnings.is_empty(), "{ours:?}");
    }
    insta::assert_snapshot!(all.concat().join("\n"));
}

#[test]
fn a_warning_reaches_the_terminal_the_result_and_the_report() {
    let folder = Folder::new();
    folder.write("a.inp", network(HILL));
    for scenarios in [0, 3] {
        let run = folder.run(&format!("fluid a.inp --scenarios {scenarios} --hours 2 --json"));
        let said = "at 0:00, the demand at Hill is met only at negative pressure";
        for text in [&run.stderr, &run.stdout, &folder.read("fluid-out/report.html")] {
            assert!(text.contains(said), "{text}");
        }
    }
}

#[test]
fn a_period_and_a_sweep_each_give_one_line() {
    let folder = Folder::new();
    let tide = "[PATTERNS]\ntide 1.5 1 1 1.5";
    folder.write("a.inp", network(&format!("{HILL}\n{tide}")).replace("Lake 50", "Lake 50 tide"));
    let notes = |script: &str| folder.write("s.rhai", script).run("s.rhai --json").stderr;
    let period = notes(r#"hydraulics(read("a.inp"), "flow", #{ hours: [3] }); 0"#);
    assert!(period.contains("first at 1:00 and last at 2:00, the demand at Hill"), "{period}");
    let sweep = notes(r#"leak_sweep(read("a.inp"), 200, ["Near"], #{}, "demand"); 0"#);
    assert!(sweep.contains("2 of 2 leaks"), "{sweep}");
    assert_eq!([period.lines().count(), sweep.lines().count()], [1, 1]);
    assert!(!folder.run("fluid --junctions 40 --scenarios 0").stderr.contains("note"));
}

#[test]
fn a_head_that_means_nothing_is_left_empty() {
    let folder = Folder::new();
    let sections = "[JUNCTIONS]\nStub 0\nBetween 0\nIsland 0\nIslet 0\nFar 0 2\n[RESERVOIRS]\nPond 20\n[PIPES]\n\
                    a Near Stub 9 99 99 0 Closed\nb Near Between 9 99 99 0 Closed\nc Pond Between 9 99 99 0 Closed\n\
                    d Island Islet 9 99 99\nthread Pond Far 100 0.001 100";
    let (heads, warnings) = solve(&folder, &network(sections));
    let empty = heads.iter().filter(|(_, head)| head.is_nan()).map(|(node, _)| node).sorted();
    assert_eq!(empty.collect_vec(), ["Between", "Far", "Island", "Islet", "Stub"]);
    assert!(warnings.iter().any(|it| it.contains("Stub, Between, Island, Islet")), "{warnings:?}");
    assert!(
        folder.error("fluid a.inp --demand-model fixed").contains("the pressure at Far is beyond")
    );
}
