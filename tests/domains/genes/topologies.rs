//! Metrics, twins and pieces of real networks.

use super::*;

#[test]
fn stats_equal_the_reference() {
    let (Some(genes), folder) = (shared("data/genes"), Folder::new()) else { return };
    for row in csv::Reader::from_path(genes.join("expected.csv")).unwrap().deserialize() {
        let mut row: HashMap<String, String> = row.unwrap();
        let file = folder.bring(genes.join(row.remove("file").unwrap()));
        let stats = folder.json(&format!("stats {file}"));
        for (metric, value) in row {
            let rounded = stats[&metric].as_f64().map(|x| (x * 1e6).round() / 1e6);
            assert_eq!(rounded, value.parse().ok(), "{file} {metric}");
        }
    }
}

type Edges<'a> = HashSet<(&'a str, &'a str)>;

/// Each gene's in-degree and out-degree, and the edges, from an edge list.
fn degrees(text: &str) -> (HashMap<&str, [usize; 2]>, Edges<'_>) {
    let edges: HashSet<(&str, &str)> =
        text.lines().filter_map(|line| line.split('\t').next_tuple()).collect();
    let mut degrees: HashMap<&str, [usize; 2]> = HashMap::new();
    for &(from, to) in &edges {
        degrees.entry(to).or_default()[0] += 1;
        degrees.entry(from).or_default()[1] += 1;
    }
    (degrees, edges)
}

#[test]
fn twins_have_the_degrees_loops_and_signs_but_not_the_edges() {
    let (Some(genes), folder) = (shared("data/genes"), Folder::new()) else { return };
    for name in ["ecoli_regulondb_6_7.tsv", "yeast_balaji2006.tsv"] {
        let file = crate::domains::twin(&folder, &folder.bring(genes.join(name)), 1);
        let files = [name, &file];
        let [original, twin] = files.map(|file| folder.json(&format!("stats {file}")));
        assert_eq!(original["share_activating"], twin["share_activating"]);
        assert!(
            (number(&twin["feed_forward_loops"]) / number(&original["feed_forward_loops"]) - 1.0)
                .abs()
                < 0.1
        );
        // Genes are matched by their degrees, as somebody who wanted to recover the original would.
        let texts = files.map(|file| folder.read(file));
        let [(ours, our_edges), (theirs, their_edges)] = [1, 0].map(|index| degrees(&texts[index]));
        let [ours, theirs] = [&ours, &theirs]
            .map(|all| all.iter().map(|(&gene, &d)| (d, gene)).sorted().collect_vec());
        assert!(ours.iter().map(|gene| gene.0).eq(theirs.iter().map(|gene| gene.0)), "{name}");
        let alias: HashMap<&str, &str> =
            ours.iter().zip(&theirs).map(|(a, b)| (a.1, b.1)).collect();
        let shared = our_edges
            .iter()
            .filter(|(from, to)| their_edges.contains(&(alias[from], alias[to])))
            .count();
        assert!(4 * shared <= our_edges.len(), "{name}: {shared}");
    }
    for name in ["faure_cellcycle.bnet", "liver_dream.sif", "dream4_size10_1_model.xml"] {
        let file = crate::domains::twin(&folder, &folder.bring(genes.join(name)), 1);
        let [original, twin] = [name, &file].map(|file| folder.json(&format!("stats {file}")));
        assert!(
            ["nodes", "directed_edges", "activating"]
                .iter()
                .all(|&metric| original[metric] == twin[metric]),
            "{name}"
        );
    }
}

#[test]
fn a_piece_of_a_real_network_is_connected_and_has_all_its_edges() {
    let (Some(genes), folder) = (shared("data/genes"), Folder::new()) else { return };
    let file = folder.bring(genes.join("ecoli_regulondb_6_7.tsv"));
    folder.ok(&format!("biology {file} --genes 60 {QUICK}"));
    let texts = [folder.read(&file), folder.read("biology-out/goldstandard_signed.tsv")];
    let [(_, all), (chosen, edges)] = [0, 1].map(|index| degrees(&texts[index]));
    assert_eq!(
        edges,
        all.into_iter().filter(|(a, b)| chosen.contains_key(a) && chosen.contains_key(b)).collect()
    );
    let stats = folder.json("stats biology-out/goldstandard_signed.tsv");
    assert_eq!([&stats["nodes"], &stats["components"]], [60, 1]);
}
