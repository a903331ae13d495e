//! Text in, network or message out.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::bayes::Variable;
use cosym_core::{BayesNet, Document, Names, Registry, Seed, Source};
use cosym_testing::bayes::random_network;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const EXTENSIONS: [&str; 4] = ["bif", "bifxml", "net", "uai"];

fn registry() -> Registry {
    let mut registry = Registry::default();
    cosym_bayes_formats::register(&mut registry).unwrap();
    registry
}

fn read(extension: &str, text: impl Into<Vec<u8>>) -> Result<Arc<BayesNet>> {
    let (registry, source) = (registry(), Source::new(format!("test.{extension}"), text));
    registry.format_of(source.name().as_ref())?.plugin.read(&source, &registry)?.network()
}

fn write(extension: &str, network: &BayesNet) -> Result<String> {
    let (registry, mut out) = (registry(), Vec::new());
    let format = registry.format_of(format!("test.{extension}").as_ref())?;
    format.plugin.write(&Document::from(network.clone()), &mut out)?;
    Ok(String::from_utf8(out)?)
}

const VARIABLES: &str = "network test {}
variable rain { type discrete [ 2 ] { yes, no }; }
variable hose { type discrete [ 2 ] { on, off }; }
variable wet { type discrete [ 2 ] { yes, no }; }
probability ( rain ) { table 0.25, 0.75; }
probability ( hose ) { table 0.5, 0.5; }
";

fn garden(wet: &str) -> Result<Arc<BayesNet>> {
    read("bif", format!("{VARIABLES}probability ( wet | rain, hose ) {{\n{wet}\n}}\n"))
}

const WET: &str = "(yes, on) 1, 0; (yes, off) 0.75, 0.25; (no, on) 0.75, 0.25; (no, off) 0, 1;";

#[test]
fn every_way_to_give_a_bif_table_gives_the_same_network() {
    let plain = garden(WET).unwrap();
    assert_eq!(*plain.variable(2).table, [1.0, 0.0, 0.75, 0.25, 0.75, 0.25, 0.0, 1.0]);
    for wet in [
        "(no, off) 0, 1; (no, on) 0.75, 0.25; (yes, on) 1, 0; (yes, off) 0.75, 0.25;",
        "default 0.75, 0.25; (no, off) 0, 1; (yes, on) 1, 0;",
        "(no, off) 0, 1; (yes, on) 1, 0; default .75 2.5E-1",
        "table 1 0.75 0.75 0 /* then for no */ 0 0.25 0.25 1; // by state",
        "property note = \"a; b\"\n(\"yes\" \"on\") 1.0 0.0; default 0.75 0.25; (no off) 0 1;",
    ] {
        assert_eq!(garden(wet).unwrap(), plain, "{wet}");
    }
    let table_first = format!("\u{feff}PROBABILITY ( wet | rain, hose ) {{ {WET} }}\n{VARIABLES}");
    assert_eq!(read("bif", table_first.replace('\n', "\r\n")).unwrap(), plain);
}

#[test]
fn hugin_rows_may_be_counts_or_absent_and_states_may_be_numbers() {
    let text =
        "class c { inputs = (); discrete node a { states = (\"\" \"\"); state_values = (0 5 9); }
        node b { states = (\"x y\" \"z\"); } % a comment
        potential (a) {} potential (b | a) { data = ((3 1) (0 2)); experience = (4 2); } }";
    let network = read("net", text).unwrap();
    assert_eq!(network.variable(0).states.iter().collect_vec(), ["0..5", "5..9"]);
    assert_eq!(*network.variable(0).table, [0.5, 0.5]);
    assert_eq!(*network.variable(1).table, [0.75, 0.25, 0.0, 1.0]);
}

#[test]
fn each_format_is_written_in_its_usual_layout() {
    let network = garden(WET).unwrap();
    insta::assert_snapshot!(
        EXTENSIONS.map(|extension| write(extension, &network).unwrap()).join("\n")
    );
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let node = "node a { states = (\"x\" \"y\"); }\n";
    let xml = "<BIF><VARIABLE><NAME>a</NAME><OUTCOME>x</OUTCOME></VARIABLE>\n";
    let wide =
        (0..40).map(|n| format!("variable v{n} {{ type discrete [2] {{ a, b }}; }}\n")).join("");
    let all = (0..40).map(|n| format!("v{n}")).join(" ");
    let cycle = VARIABLES.replace("( rain ) { table", "( rain | wet ) { default");
    let outcomes = [
        garden("(yes, on) 1, 0;"),
        garden("property function max; (yes, on) 1, 0;"),
        garden("(yes, of) 1, 0;"),
        garden("(yes, on) 1, 0; (yes, on) 1, 0;"),
        garden("default 0.5, 0.25, 0.25;"),
        garden("default 0.5, 0.4;"),
        garden("default NaN, 1;"),
        read("bif", VARIABLES),
        read("bif", format!("{VARIABLES}probability ( rain ) {{ table 1 0; }}")),
        read("bif", format!("{VARIABLES}probability ( wet | rian ) {{ default 1 0; }}")),
        read("bif", format!("{cycle}probability ( wet | rain ) {{ default 1 0; }}")),
        read("bif", "variable a { type discrete [ 3 ] { x, y }; }"),
        read("bif", format!("{wide}probability ( {all} ) {{ default 1 0; }}")),
        read("bif", ""),
        read("net", "continuous node a {}"),
        read("net", format!("{node}potential (a) {{ data = (0 0); }}")),
        read("net", format!("{node}potential (a) {{ model_data = (if (1 == 1, 2, 3)); }}")),
        read("bifxml", format!("{xml}<DEFINITION><FOR>a</FOR><TABLE>1 one</TABLE></DEFINITION>")),
        read("bifxml", format!("{xml}<DEFINITION><FOR>a</FOR></DEFINITION>")),
        read("bifxml", "<BIF><VARIABLE TYPE=\"decision\"></VARIABLE></BIF>"),
        read("uai", "MARKOV\n1\n2\n1\n1 0\n3\n1 1 1"),
        read("uai", "BAYES\n1\n99999999999\n"),
        read("uai", "BAYES\n1\n2\n1\n1 0\n2\n0.5"),
    ];
    insta::assert_snapshot!(outcomes.map(|outcome| outcome.unwrap_err().to_string()).join("\n\n"));
}

#[test]
fn uai_tables_that_are_not_normalised_stay_as_written_and_fit_no_other_format() {
    let network = read("uai", "BAYES 1 2 1 1 0 2 0.5 0.25").unwrap();
    assert_eq!(*network.variable(0).table, [0.5, 0.25]);
    assert_eq!(read("uai", write("uai", &network).unwrap()).unwrap(), network);
    assert!(write("bif", &network).unwrap_err().to_string().contains("do not sum to 1"));
}

/// The same tables under other names, which are used in turn and made distinct.
fn renamed(network: &BayesNet, pool: &[String]) -> BayesNet {
    let mut pool = pool.iter().cycle();
    let mut take = |count: usize| {
        let mut names = Names::default();
        pool.by_ref().take(count).for_each(|name| _ = names.add_unique(name));
        names
    };
    let variable = |v: &Variable| Variable { states: take(v.states.len()).into(), ..v.clone() };
    let variables = network.variables().iter().map(variable).collect();
    BayesNet::new("test", take(network.names().len()), variables).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back_whatever_the_names(
        seed: u64,
        names in prop::collection::vec(r#"[!-~é]([ -~]{0,4}[!-~])?|table|node|[0-9]{1,2}"#, 1..9),
    ) {
        let network = renamed(&random_network(6, 3, Seed(seed)), &names);
        for extension in EXTENSIONS {
            let copy = read(extension, write(extension, &network).unwrap()).unwrap();
            let tables = |n: &BayesNet| n.variables().iter().map(|v| (v.parents.clone(), v.table.clone())).collect_vec();
            prop_assert_eq!(tables(&copy), tables(&network));
            prop_assert!(extension == "uai" || *copy == network, "{}", extension);
        }
    }

    #[test]
    fn a_cut_or_changed_file_never_panics(seed: u64, edits: [(prop::sample::Index, u8); 3]) {
        for extension in EXTENSIONS {
            let mut bytes = write(extension, &random_network(4, 2, Seed(seed))).unwrap().into_bytes();
            drop(read(extension, &bytes[..edits[0].0.index(bytes.len())]));
            for (place, byte) in edits {
                let at = place.index(bytes.len());
                bytes[at] = if byte % 2 == 0 { byte } else { bytes[at * usize::from(byte) % bytes.len()] };
                drop(read(extension, bytes.clone()));
            }
        }
    }
}
