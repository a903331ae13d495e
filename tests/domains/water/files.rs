//! Reading and writing EPANET files.

use super::*;

#[test]
fn dialects_read_as_the_plain_file_does() {
    let (Some(data), folder) = (shared("data/water/dialects"), Folder::new()) else { return };
    let solve = |name: &str| {
        format!("fluid {} --scenarios 0", folder.bring(data.join(format!("{name}.inp"))))
    };
    let heads_of = |name: &str| {
        folder.ok(&solve(name));
        folder.read("fluid-out/heads.csv").to_lowercase()
    };
    for name in [
        "latin1",
        "short_pipe",
        "pressure_option",
        "units_si",
        "status_no_minorloss",
        "lower",
        "bom",
    ] {
        assert_eq!(heads_of(name), heads_of("base"), "{name}");
    }
    assert!(heads_of("no_units").contains("j1,50"));
    let error = folder.error(&solve("dup_id"));
    assert!(error.contains("`J1` is used twice") && error.contains("dup_id.inp:3"), "{error}");
}

#[test]
fn what_is_not_interpreted_is_kept_and_a_copy_is_stable() {
    let folder = Folder::new();
    let extra = "[QUALITY]\nSquare 0.5 ;chlorine\n[VERTICES]\nmain 250 310\n[RULES]\nRULE 1\nIF TANK Tower LEVEL > 4\n[MINE]\nnote";
    folder.write(
        "a.inp",
        town().replace("[END]", extra).replace("Hill    48 ", "Hill 48 2 day ;the top\n;"),
    );
    folder.ok("convert a.inp b.inp");
    folder.ok("convert b.inp c.inp");
    let copy = folder.read("b.inp");
    assert_eq!(copy, folder.read("c.inp"));
    for kept in extra.lines().chain(["Basin\t1200\t600", ";cold store", ";the top", "A small town"])
    {
        assert!(copy.contains(kept), "{kept}");
    }
}

#[test]
fn bad_networks_are_refused_with_their_cause() {
    let folder = Folder::new();
    let mistakes = [
        ("[END]", "[RULES]\nRULE 1\nTHEN PUMP well STATUS IS OPEN"),
        ("[OPTIONS]", "[OPTIONS]\nDemand Model PDA\nMinimum Pressure 9\nRequired Pressure 5"),
        ("[OPTIONS]", "[OPTIONS]\nTrials 2"),
        (
            "[END]",
            "[STATUS]\nreduce Closed\nbreak Closed\nsustain Closed\nnarrow Closed\ntrack Closed",
        ),
        ("[PIPES]", "[PIEPS]"),
        ("TCV", "XCV"),
        ("Works   Square", "Works   Sqaure"),
        ("600     250", "600,5   250"),
        ("Gate    28         0", "Gate 28 1 night"),
        ("three  80  30", "three  80  90"),
        ("AT TIME 20", "AT TIME noon"),
    ];
    let errors = mistakes.map(|(right, wrong)| {
        folder.write("a.inp", town().replace(right, wrong)).error("fluid a.inp")
    });
    insta::assert_snapshot!(errors.join("\n"));
    assert!(!folder.path("fluid-out/heads.csv").exists());
}

#[test]
fn cut_and_mutated_files_never_panic() {
    use cosym_core::solver::{Experiment, Probe, Run};
    use cosym_core::{Options, Seed, Source};
    use rand::RngExt;
    let (registry, mut rng) = (crate::domains::registry(), Seed(1).rng());
    let (text, format) = (town(), &registry.formats.get("inp").unwrap().plugin);
    let mut solved = 0;
    for _ in 0..600 {
        let mut words = text.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect_vec();
        let place = rng.random_range(0..words.len());
        match ["0 ", "-1 ", "1e29 ", "nan ", "\"é ", "", "\n", "Tower "].get(rng.random_range(0..9))
        {
            Some(word) => words[place] = word,
            None => words.truncate(place),
        }
        let Ok(document) = format.read(&Source::new("a.inp", words.concat()), &registry) else {
            continue;
        };
        format.write(&document, &mut Vec::new()).ok();
        let plant = document.plant().unwrap();
        let experiment = Experiment {
            times: vec![0.0, 7200.0],
            probes: vec![Probe::at_nodes("head", &plant)],
            runs: vec![Run::PLAIN],
        };
        solved += usize::from(
            registry
                .solvers
                .get("hydraulic")
                .unwrap()
                .solve(&plant, &experiment, &Options::default())
                .is_ok(),
        );
    }
    assert!((100..500).contains(&solved), "{solved}");
}

#[test]
fn ids_and_comments_keep_their_bytes_in_any_code_page() {
    let folder = Folder::new();
    let text: &[u8] = b"[TITLE]\nC:\\new \xfcber\n[JUNCTIONS]\nCaf\xe9 0 1 ;\xe0 l'est\nCaf\xe8 0\nZ\xc3\xbcrich 0\n\
        [RESERVOIRS]\nR 40\n[PIPES]\np R Caf\xe9 1 9 99\nq R Caf\xe8 1 9 99\nr R Z\xc3\xbcrich 1 9 99\n";
    folder.write("a.inp", text).ok("fluid a.inp --scenarios 0");
    let copy = fs::read(folder.path("fluid-out/network.inp")).unwrap();
    for kept in [
        &b"C:\\new \xfcber\n"[..],
        b"Caf\xe9\t0\t1\t;\xe0 l'est\n",
        b"Caf\xe8\t",
        b"Z\xc3\xbcrich\t",
    ] {
        assert!(copy.windows(kept.len()).any(|part| part == kept), "{}", kept.escape_ascii());
    }
    let heads = heads(&folder.read("fluid-out/heads.csv"));
    assert!(heads.keys().sorted().eq([r"Caf\xE8", r"Caf\xE9", "R", "Zürich"]));
    let wide = "\u{feff}[JUNCTIONS]".encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    assert!(folder.write("b.inp", wide).error("fluid b.inp").contains("save it as UTF-8"));
}

#[test]
fn what_epanet_takes_we_take_alike() {
    let folder = Folder::new();
    let plain = "[JUNCTIONS]\nTop 0 8 day\n[RESERVOIRS]\nWell 5\n[TANKS]\nTower 20 2 0 9 6 0\n\
                 [PIPES]\nriser Top Tower 300 100 110\n[PUMPS]\nlift Well Top HEAD c\n\
                 [CURVES]\nc 10 30\nvolume 0 0\nvolume 9 900\n[PATTERNS]\nday 1 2\n[OPTIONS]\nUnits LPS\n[END]\n";
    let changes = [
        ("riser", "riser-4\""),
        ("Units LPS", "UNIT LPS\nACCU 0.0001\nEMIT EXPO 0.6\nPATT day"),
        ("[END]", "[DEMANDS]\nWell 0\nTower 3\n[EMITTERS]\nWell 1\n[END]"),
        ("[END]\n", "[END]\0\0\0"),
        ("HEAD c", "3.5"),
        ("HEAD c", "25 12"),
        ("HEAD c", "40 30 10 12 20"),
        ("9 6 0", "9 0 0 volume"),
    ];
    let (mut ours, mut files) = (Vec::new(), Vec::new());
    for (index, (old, new)) in changes.into_iter().enumerate() {
        let name = format!("{index}.inp");
        let (heads, copy) = day(folder.write(&name, plain.replace(old, new)), &name, "--hours 3");
        ours.extend([heads.clone(), heads]);
        files.extend([folder.path(name), copy]);
    }
    for (ours, theirs) in ours.iter().zip(epanet_for(3, &files).into_iter().flatten()) {
        assert!(largest_gap(ours, &theirs.heads) < 0.01, "{ours:?} {:?}", theirs.heads);
    }
}

#[test]
fn nothing_that_could_bear_on_heads_is_passed_over_in_silence() {
    let folder = Folder::new();
    let with = |lines: &str| town().replace("[END]", lines);
    for (lines, cause) in [
        ("[OPTIONS]\nHydraulics USE saved.hyd", "Hydraulics USE"),
        ("[OPTIONS]\nSurge YES", "Surge YES"),
        ("[OPTIONS]\nUnits=GPM", "put a space"),
    ] {
        assert!(folder.write("a.inp", with(lines)).error("fluid a.inp").contains(cause), "{lines}");
    }
    let warnings = solve(&folder, &with("[HYDRANTS]\nSquare 4\n[DEMANDS]\nTower 2")).1.join("\n");
    assert!(
        warnings.contains("[HYDRANTS]") && warnings.contains("Tower is no junction"),
        "{warnings}"
    );
}
