//! What the files of `twin` let a reader learn about the original.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{Folder, contents, number};

/// Part of every name, title and comment in the originals.
const MARK: &str = "zebra";

/// A gene that regulates the next one and another, for each of 60.
fn gene_pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..60).flat_map(|gene| [[gene, (gene + 1) % 60], [gene, (gene + 9) % 60]])
}

/// Ten inputs and eight rows of ten gates. Each row is of one kind.
fn circuit() -> String {
    let gate = |node: usize| {
        let (kind, above) = (["XOR", "NAND", "XNOR", "NOR"][node / 10 % 4], node / 10 * 10 - 10);
        format!("{MARK}{node} = {kind}({MARK}{}, {MARK}{})\n", node - 10, above + (node + 3) % 10)
    };
    let inputs = (0..10).map(|node| format!("INPUT({MARK}{node})\n"));
    let outputs = (80..90).map(|node| format!("OUTPUT({MARK}{node})\n"));
    format!("# {MARK}\n")
        + inputs.chain(outputs).chain((10..90).map(gate)).collect::<String>().as_str()
}

/// A chain of 40 junctions with some loops.
fn water_network() -> String {
    let each = |line: fn(usize) -> String| (1..=40).map(line).collect::<String>();
    let junctions = each(|n| format!("{MARK}{n} 10 0.{n} {MARK}day\n"));
    let places = each(|n| format!("{MARK}{n} 7654321 {n}\n"));
    let pipes = each(|n| {
        let pipe = |name, from| format!("{MARK}{name}{n} {MARK}{from} {MARK}{n} 100 200 120\n");
        pipe("p", n - 1) + if n % 8 == 0 { pipe("q", n - 5) } else { String::new() }.as_str()
    });
    format!(
        "[TITLE]\n{MARK}\n[JUNCTIONS]\n{junctions}[RESERVOIRS]\n{MARK}0 80\n[PIPES]\n{pipes}\
         [PATTERNS]\n{MARK}day 0.7654321 1.2\n[COORDINATES]\n{places}[OPTIONS]\nUnits LPS\n[END]\n"
    )
}

fn originals() -> Folder {
    let folder = Folder::new();
    let edges = gene_pairs().map(|[from, to]| format!("{MARK}{from},{MARK}{to}\n"));
    let rules =
        (0..20).map(|n| format!("{MARK}{n}, {MARK}{} | !{MARK}{}\n", (n + 1) % 20, (n + 4) % 20));
    folder.write("a.csv", "source,target\n".to_owned() + edges.collect::<String>().as_str());
    folder.write("a.bnet", "targets, factors\n".to_owned() + rules.collect::<String>().as_str());
    folder.write("a.bench", circuit()).write("a.inp", water_network());
    folder
}

fn discloses(folder: &Folder, out: &str) -> bool {
    contents(&folder.path(out)).values().any(|bytes| {
        let text = String::from_utf8_lossy(bytes);
        text.contains(MARK) || text.contains("7654321")
    })
}

/// The share of the first list of edges that the second has too.
fn shared_edges(first: &Value, second: &Value) -> f64 {
    let [first, second] = [first, second].map(|edges| {
        edges.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>()
    });
    first.intersection(&second).count() as f64 / first.len() as f64
}

#[test]
fn no_file_names_the_original_and_no_two_models_line_up() {
    let folder = originals();
    let jobs = [
        "a.bench",
        "a.bench --scale 0.8",
        "a.bench --scale 2",
        "a.bench --model ws --p 0.05",
        "a.inp",
        "a.inp --model sba --alpha 3",
        "a.csv",
        "a.csv --model mesh",
        "a.csv --model subnetwork --scale 0.8",
        "a.bnet",
        "a.bnet --model subnetwork",
    ];
    for (index, job) in jobs.into_iter().enumerate() {
        let (out, again) = (format!("out{index}"), format!("again{index}"));
        let profile = format!("saved{index}/a.profile");
        let direct =
            folder.json(&format!("twin {job} --count 2 --out {out} --save-profile {profile}"));
        let recalled = folder.json(&format!("twin {profile} --count 1 --out {again}"));
        for written in [out, again, format!("saved{index}")] {
            assert!(!discloses(&folder, &written), "{job}: {written}");
        }
        let (original, twins) = (job.split(' ').next().unwrap(), &direct["files"]);
        let files = format!("[{original:?}, {}, {}, {}]", twins[0], twins[1], recalled["files"][0]);
        let edges = &folder.script(&format!("{files}.map(|file| edges(read(file)))"))["result"];
        for [a, b] in [[0, 1], [0, 3], [1, 2], [1, 3]] {
            let share = shared_edges(&edges[a], &edges[b]);
            assert!(
                share < 0.25 && (original != "a.bench" || share < 0.08),
                "{job}: {a}, {b}: {share}"
            );
        }
    }
}

#[test]
fn the_original_is_shown_on_request() {
    let folder = originals();
    folder.ok("twin a.bench --count 1 --draw-original --out drawn");
    folder.ok("twin a.csv --count 1 --model subnetwork --scale 0.5 --verbatim --out pieces");
    assert!(discloses(&folder, "drawn") && discloses(&folder, "pieces"));
}

/// Each node's level, in the order of the nodes.
fn levels(system: &Value) -> Vec<u32> {
    serde_json::from_value::<cosym_core::System>(system.clone()).unwrap().levels()
}

#[test]
fn the_order_of_a_profile_follows_neither_from_the_original_nor_from_the_seed() {
    let folder = originals();
    // Node k has the same level in both originals, so a shuffle by the seed alone would show.
    folder.write("b.bench", circuit().replace("(zebra0, zebra3)", "(zebra0, zebra4)"));
    let [first, second] = ["a", "b"].map(|name| {
        folder.ok(&format!("twin {name}.bench --count 0 --save-profile {name}.profile"));
        let saved: Value = serde_json::from_str(&folder.read(&format!("{name}.profile"))).unwrap();
        levels(&saved["profile"]["traits"]["template"]["system"])
    });
    let original: Vec<u32> = (0..90).map(|node| node / 10).collect();
    for other in [second, original] {
        let alike = first.iter().zip(&other).skip(10).filter(|(a, b)| a == b).count();
        assert!(alike < 25, "{alike} of 80 gates, where chance gives 10");
    }
}

#[test]
fn the_wires_that_a_twin_keeps_are_reported_although_the_order_hides_them() {
    let folder = Folder::new();
    let links = (1..30).map(|n| format!("n{n} = NOT(n{})\n", n - 1)).collect::<String>();
    folder.write("chain.bench", format!("INPUT(n0)\nOUTPUT(n29)\n{links}"));
    assert_eq!(number(&folder.json("twin chain.bench --count 1")["mean"]["shared_wires"]), 1.0);
}
