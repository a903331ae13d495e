//! Single cells: their signal, their labels and their files.

use super::*;

type Labels = Vec<HashMap<String, String>>;

fn labels(folder: &Folder) -> Labels {
    let path = folder.path("biology-out/cell_labels.tsv");
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path);
    reader.unwrap().deserialize().map(Result::unwrap).collect()
}

/// The logarithms of each cell's counts, at one depth.
fn normalised(folder: &Folder) -> Vec<Vec<f64>> {
    let scaled = |row: Vec<f64>| {
        let depth: f64 = row.iter().sum();
        row.iter().map(|count| (1000.0 * count / depth).ln_1p()).collect()
    };
    data(folder, "cells").into_iter().map(scaled).collect()
}

/// Each cell's labels, with those of the most similar other cell.
fn neighbours(folder: &Folder) -> Vec<[HashMap<String, String>; 2]> {
    let (cells, labels) = (normalised(folder), labels(folder));
    let nearest = |own: usize| {
        let distance = |other: usize| -> f64 {
            cells[own].iter().zip(&cells[other]).map(|(a, b)| (a - b).powi(2)).sum()
        };
        let others = (0..cells.len()).filter(|&other| other != own);
        let nearest = others.min_by_key(|&other| distance(other).to_bits()).unwrap();
        [own, nearest].map(|cell| labels[cell].clone())
    };
    (0..cells.len()).map(nearest).collect()
}

#[test]
fn correlation_finds_the_network_and_less_of_it_at_a_low_depth() {
    let folder = Folder::new();
    let [usual, shallow] = ["", "--depth 0.3"].map(|flags| {
        folder.ok(&format!("biology --genes 60 {CELLS} {flags}"));
        let standard = |gene: &Vec<f64>| {
            let [mean, sd] = mean_and_sd(gene);
            gene.iter().map(|x| (x - mean) / sd.max(1e-9)).collect_vec()
        };
        let genes = columns(&normalised(&folder)).iter().map(standard).collect_vec();
        assert!(!flags.is_empty() || genes.iter().all(|gene| gene.iter().any(|&x| x != 0.0)));
        let row = |a: &Vec<f64>| {
            genes.iter().map(|b| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>()).join(",")
        };
        folder.write("guess.csv", genes.iter().map(row).join("\n"));
        folder.json("score biology-out/goldstandard_signed.tsv guess.csv --rank magnitude")
    });
    assert!(number(&usual["auroc"]) > 0.65 && number(&usual["sign_accuracy"]) > 0.7, "{usual}");
    assert!(number(&shallow["auroc"]) < number(&usual["auroc"]) - 0.04, "{shallow}");
}

#[test]
fn similar_cells_have_one_type_or_are_near_on_their_path() {
    let folder = Folder::new();
    folder.ok(&format!("biology {CELLS}"));
    assert_eq!(
        labels(&folder).iter().counts_by(|it| it["cell_type"].clone()).into_values().collect_vec(),
        [50; 6]
    );
    assert!(
        neighbours(&folder).iter().filter(|[a, b]| a["cell_type"] != b["cell_type"]).count() < 6
    );
    for shape in ["linear", "branching", "cyclic"] {
        folder.ok(&format!("biology {CELLS} --trajectory {shape}"));
        let (pairs, time) = (neighbours(&folder), |it: &HashMap<String, String>| {
            it["pseudotime"].parse::<f64>().unwrap()
        });
        let gaps = pairs.iter().map(|[a, b]| (time(a) - time(b)).abs()).collect_vec();
        assert_eq!(
            gaps.iter().any(|&gap| gap > 0.8),
            shape == "cyclic",
            "only a cycle's ends meet"
        );
        let [usual, _] = mean_and_sd(&gaps.iter().map(|gap| gap.min(1.0 - gap)).collect_vec());
        assert!(usual < 0.1, "{shape}: {usual}");
        assert!(
            pairs
                .iter()
                .filter(|[a, _]| time(a) > 0.9)
                .all(|[a, b]| [&*a["branch"], "trunk"].contains(&&*b["branch"]))
        );
    }
}

#[test]
fn a_guide_lowers_its_target_by_its_label_and_reaches_the_genes_below() {
    let folder = Folder::new();
    let screen =
        "--perturb A --guides 3 --cells 600 --variation 0 --molecular-noise 0 --depth 100000";
    folder.write("a.bnet", "A, 1\nB, A\nC, 1\n").ok(&format!("biology a.bnet {CELLS} {screen}"));
    let (cells, labels) = (data(&folder, "cells"), labels(&folder));
    let guides = labels.iter().counts_by(|it| it["guide"].as_str());
    assert_eq!([guides.len(), guides["A_3"], guides["non-targeting_1"]], [6, 160, 40]);
    let mut escaped = 0;
    for (counts, label) in cells.iter().zip_eq(&labels) {
        let left = 1.0 - label["knockdown"].parse::<f64>().unwrap();
        assert!((counts[0] / counts[2] - left).abs() < 0.04, "{counts:?} {label:?}");
        assert_eq!(counts[1] / counts[2] > 0.9, left == 1.0, "{counts:?} {label:?}");
        escaped += usize::from(left == 1.0 && label["target"] == "A");
    }
    assert!((28..70).contains(&escaped), "{escaped} of 480");
}

#[test]
fn all_forms_hold_the_same_cells() {
    let folder = Folder::new();
    folder.ok(&format!("biology --genes 40 --cells 50 --depth 1 --trajectory branching {CELLS}"));
    let (cells, labels) = (data(&folder, "cells"), labels(&folder));
    let ids = labels.iter().map(|it| &it["cell"]).collect_vec();
    let unzipped = |name| {
        let path = folder.path(format!("biology-out/10x/{name}.gz"));
        cosym_core::files::load(&path).unwrap().text().into_owned()
    };
    assert_eq!(unzipped("barcodes.tsv").lines().collect_vec(), ids);
    assert_eq!(unzipped("features.tsv").lines().nth(1), Some("G2\tG2\tGene Expression"));
    let (text, mut dense) = (unzipped("matrix.mtx"), vec![vec![0.0; 40]; 50]);
    let numbers = |line: &str| line.split(' ').map(|it| it.parse::<usize>().unwrap()).collect_vec();
    let lines = text.lines().skip(1).map(numbers).collect_vec();
    assert_eq!(lines[0], [40, 50, lines.len() - 1]);
    lines[1..].iter().for_each(|entry| dense[entry[1] - 1][entry[0] - 1] = entry[2] as f64);
    assert_eq!(dense, cells);

    let beeline =
        |name| crate::common::rows(&folder.path(format!("biology-out/beeline/{name}.csv")));
    for (row, gene) in beeline("ExpressionData").iter().zip_eq(columns(&cells)) {
        assert_eq!(ids.iter().map(|&id| row[id].parse::<f64>().unwrap()).collect_vec(), gene);
    }
    for (row, label) in beeline("PseudoTime").iter().zip_eq(&labels) {
        let is_on = |branch| ["trunk", branch].contains(&&*label["branch"]);
        let expected = ["branch_1", "branch_2"]
            .map(|it| is_on(it).then(|| label["pseudotime"].parse::<f64>().unwrap()));
        assert_eq!(["PseudoTime1", "PseudoTime2"].map(|it| row[it].parse().ok()), expected);
    }
    let edges = beeline("refNetwork").iter().map(|row| row.values().join("\t") + "\n").join("");
    assert_eq!(edges, folder.read("biology-out/goldstandard_signed.tsv"));
}

#[test]
fn impossible_cells_are_refused() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--trajectory branching --cell-types 3", "at least 4 cell types"),
        ("--cells 3 --cell-types 4", "more cell types than cells"),
        ("--perturb 11", "in a network of 10"),
        ("--perturb g1", "G1"),
        ("--perturb 5 --cells 10", "10 guides need a cell each"),
        ("--cells 900000000", "limit"),
        ("--cell-files h5ad", "tsv, 10x and beeline"),
    ] {
        let error = folder.error(&format!("biology --genes 10 {CELLS} {flags}"));
        assert!(error.contains(cause), "{error}");
    }
}
