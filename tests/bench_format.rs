//! `.bench` netlists as people write them.

use std::sync::Arc;

use cosym_core::{ComponentLibrary, FileFormat, Source, files};
use cosym_netlist_formats::Bench;
use cosym_testing::shared;
use cosym_yaml_library::YamlLibrary;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{Folder, repository};

const CLEAN: &str = "\
# Written by cosym

INPUT(a[0])
INPUT(b.x)

OUTPUT(y)

q = DFF(y)
n = BUFF(q)
y = NAND(a[0], b.x, n)
";

fn rewritten(text: &str) -> String {
    let folder = Folder::new();
    folder.write("in.BENCH", text).ok("convert in.BENCH out.bench");
    folder.read("out.bench")
}

#[test]
fn other_spellings_are_the_same_circuit() {
    for text in [
        CLEAN.to_owned(),
        CLEAN.to_lowercase(),
        CLEAN.replace("BUFF", "BUF"),
        CLEAN.replace("BUFF", "AND"),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n\r\n")),
        CLEAN.replace('\n', "\t# a comment (with, = signs)\n"),
        CLEAN.replace(' ', ""),
        CLEAN.replace('(', " ( "),
        CLEAN.replace("OUTPUT(y)\n", "") + "OUTPUT(y)",
    ] {
        assert_eq!(rewritten(&text), CLEAN, "{text:?}");
    }
}

#[test]
fn faults_name_the_net_and_the_line() {
    let faults = [
        ("DFF", "NOT"),
        ("n = ", "q = "),
        ("b.x, n", "b.x, m"),
        ("OUTPUT(y)", "OUTPUT(z)"),
        ("NAND", "NANDD"),
        ("BUFF(q)", "NOT(q, y)"),
        ("b.x, n)", "b.x,, n)"),
        ("b.x, n)", "b.x, n"),
        (CLEAN, "# nothing\n"),
    ];
    let error = |(right, wrong)| {
        Folder::new().write("a.bench", CLEAN.replace(right, wrong)).error("stats a.bench")
    };
    insta::assert_snapshot!(faults.map(error).join("\n"));
}

#[test]
fn the_undriven_net_of_s400_is_found() {
    let Some(path) = shared("data/circuits/iscas89/s400.bench") else { return };
    let folder = Folder::new();
    let error = folder.error(&format!("stats {}", folder.bring(path)));
    assert!(error.contains("`Phi1H`") && error.contains("s400.bench:97"), "{error}");
}

#[test]
fn a_long_chain_defined_backwards_needs_no_deep_stack() {
    let gates: String =
        (0..200_000).map(|gate| format!("n{gate} = NOT(n{})\n", gate + 1)).collect();
    let folder = Folder::new();
    folder.write("chain.bench", gates + "INPUT(n200000)\nOUTPUT(n0)\n");
    assert_eq!(folder.json("stats chain.bench --metrics depth,complexity")["depth"], 200_000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_survives_a_round_trip(at in 0..CLEAN.len(), cut in 0..9_usize, noise in "[ny(),=#é \n]{0,3}") {
        let gates = YamlLibrary(files::load(&repository("component-libraries/gates.yaml")).unwrap());
        let gates = Arc::new(gates.library().unwrap());
        let text = format!("{}{noise}{}", &CLEAN[..at], &CLEAN[CLEAN.len().min(at + cut)..]);
        match Bench.read(&Source::new("a.bench", text), &gates) {
            Err(error) => prop_assert!(error.to_string().contains("a.bench")),
            Ok(system) => {
                let mut written = Vec::new();
                Bench.write(&system, &mut written).unwrap();
                prop_assert_eq!(Bench.read(&Source::new("a.bench", written), &gates).unwrap(), system);
            }
        }
    }
}
