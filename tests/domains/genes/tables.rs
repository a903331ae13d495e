//! Tables from other programs, through the commands that read them.

use super::*;

const TRUTH: &str = "p\tq\t1\nq\tr\t1\nr\tp\t0\n";

#[test]
fn a_perfect_prediction_is_perfect_in_any_layout() {
    let folder = Folder::new();
    folder.write("truth.tsv", TRUTH);
    for (text, flags) in [
        ("score,from,to\n0.9,p,q\n0.8,q,r\n0.1,q,p\n", ""),
        ("TF,target,regulation,importance\np,q,-1,9\nq,r,-1,8\nq,p,1,1\n", ""),
        ("from,to,p_value\np,q,0\nq,r,0.01\nq,p,0.7\n", ""),
        ("from,to,cost\np,q,1\nq,r,2\nq,p,3\n", "--rank ascending"),
        ("from,to,x,y\np,q,1,9\nq,r,2,8\nq,p,3,7\n", "--columns from,to,y"),
        (",p,q,r\np,0,0.9,0\nq,0.1,0,0.8\nr,0,0,0\n", ""),
        ("p,q,0\nq,r,0\nq,p,-0.5\n", ""),
    ] {
        let result =
            folder.write("guess.csv", text).json(&format!("score truth.tsv guess.csv {flags}"));
        assert_eq!([&result["auroc"], &result["aupr"]].map(number), [1.0; 2], "{text}");
    }
    let outcome =
        folder.write("guess.csv", "p,q,3\np,zz,9\nq,r,2\n").run("score truth.tsv guess.csv --json");
    assert!(
        outcome.stdout.contains("\"auroc\":1.0") && outcome.stderr.contains("`zz`"),
        "{outcome:?}"
    );
    assert!(
        folder
            .write("guess.csv", "p,q,3\nq,r,\n")
            .error("score truth.tsv guess.csv")
            .contains("guess.csv:2")
    );
}

#[test]
fn flags_and_options_settle_each_file_on_its_own() {
    let folder = Folder::new();
    folder
        .write("calls.txt", "payer,payee\nida,max\nmax,uma\n")
        .write("guess.csv", "ida,max,2\nmax,uma,1\n");
    assert!(folder.error("stats calls.txt").contains("`--header`"));
    assert_eq!(folder.json("stats calls.txt --header")["nodes"], 3);
    folder.ok("check calls.txt --header");
    assert!(folder.error("score calls.txt guess.csv").contains("`--truth-header`"));
    assert_eq!(number(&folder.json("score calls.txt guess.csv --truth-header")["auroc"]), 1.0);
    let names =
        folder.script(r#"#{ all: read("calls.txt", #{ columns: "payee,payer" }).node_names() }"#);
    assert_eq!(names["all"], serde_json::json!(["max", "ida", "uma"]));
    assert!(
        folder
            .write("a.rhai", r#"read("calls.txt", #{ haeder: true })"#)
            .error("a.rhai")
            .contains("`header`")
    );
}

#[test]
fn the_kinetics_have_the_signs_of_the_file() {
    let folder = Folder::new();
    let edges = || (0..12).map(|gene| (format!("g{gene}"), gene % 3 == 0));
    let rows = |separator: &str, words: [&str; 2]| {
        edges()
            .map(|(gene, is_up)| ["tf", &gene, words[usize::from(is_up)]].join(separator) + "\n")
            .join("")
    };
    for text in [
        format!("source,target,weight\n{}", rows(",", ["-1.0", "1.0"])),
        rows(",", ["-0.4", "2.5"]),
        rows("\t", ["Repression\t11", "Activation\t12"]) + "tf\tg0\tUnknown\t13\n",
    ] {
        folder.write("net.csv", &text).ok("biology net.csv --experiments wildtype --hidden 0");
        assert_eq!(
            folder.read("biology-out/goldstandard_signed.tsv"),
            rows("\t", ["-", "+"]),
            "{text}"
        );
    }
}

#[test]
fn sif_takes_no_header_title_or_damaged_sign_for_an_edge() {
    let folder = Folder::new();
    folder
        .write("a.sif", "source\tinteraction\ttarget\np\tSuppresses\tq\n")
        .ok("convert a.sif a.tsv");
    assert_eq!(folder.read("a.tsv"), "p\tq\t-\n");
    for text in ["Genes of the liver\np\t1\tq\n", "p (1) q\n"] {
        assert!(folder.write("b.sif", text).error("stats b.sif").contains("b.sif:1"));
    }
}

#[test]
fn a_final_graph_keeps_the_states_or_is_refused() {
    let folder = Folder::new();
    let run = "simulate example:rules/sir.yaml --set N=200 --time";
    assert!(folder.error(&format!("{run} 1 --graph end.csv")).contains("--graph end.graphml"));
    assert!(
        folder.error(&format!("{run} 1 --snapshot 1 --snapshot-format tsv")).contains("graphml")
    );
    folder.ok(&format!("{run} 1 --graph end.graphml"));
    assert!(
        folder.run("convert end.graphml end.csv").stderr.contains("no place for `id`, `state`")
    );
}

#[test]
fn the_edge_lists_of_the_first_release_keep_their_meaning() {
    let Some(released) = shared("data/released") else { return };
    let folder = Folder::new();
    for name in ["loose.csv", "loose.tsv"] {
        let stats = folder.json(&format!("stats {}", folder.bring(released.join(name))));
        assert_eq!([&stats["nodes"], &stats["edges"]], [8, 4]);
    }
    folder.ok(&format!("convert {} edges.tsv", folder.bring(released.join("goldstandard.tsv"))));
    let listed = folder.read("goldstandard.tsv");
    let edges = listed.lines().filter_map(|line| line.strip_suffix("\t1")).collect_vec();
    assert_eq!(folder.read("edges.tsv").lines().collect_vec(), edges);
}
