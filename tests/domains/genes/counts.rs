//! Technical noise that is fitted to given counts.

use cosym_core::Seed;
use rand::RngExt;

use super::*;

const BANNER: &str = "%%MatrixMarket matrix coordinate integer general\n%\n";

/// Geometric counts with a row for each cell, whose means differ widely by gene and by cell.
fn given_counts() -> Vec<Vec<f64>> {
    let rng = &mut Seed(3).rng();
    let row = |_| {
        let size = (2.0 * rng.random::<f64>()).exp();
        let count = |gene| (-rng.random::<f64>().ln() * size * 0.1 * 1.08_f64.powi(gene)).floor();
        (0..80).map(count).collect()
    };
    (0..400).map(row).collect()
}

fn lines(rows: &[Vec<f64>], name: &str, separator: &str) -> String {
    let line = |(at, row): (usize, &Vec<f64>)| {
        format!("{name}{at}{separator}{}\n", row.iter().join(separator))
    };
    rows.iter().enumerate().map(line).join("")
}

/// The Kolmogorov-Smirnov distance.
fn distance(a: &[f64], b: &[f64]) -> f64 {
    let share =
        |all: &[f64], bound| all.iter().filter(|&it| it <= bound).count() as f64 / all.len() as f64;
    a.iter().chain(b).map(|bound| (share(a, bound) - share(b, bound)).abs()).fold(0.0, f64::max)
}

#[test]
fn fitted_counts_have_the_depths_means_and_zeros_of_the_given_ones() {
    let (folder, given) = (Folder::new(), given_counts());
    let header = (0..80).map(|gene| format!(",x{gene}")).join("");
    folder.write("real.csv", format!("{header}\n{}", lines(&given, "cell", ",")));
    let result = folder.json(&format!("biology --like real.csv {CELLS}"));
    let ours = data(&folder, "cells");
    assert_eq!([ours.len(), ours[0].len()], [400, 80]);
    type Figure = fn(&Vec<f64>) -> f64;
    let (sum, zeros): (Figure, Figure) =
        (|it| it.iter().sum(), |it| it.iter().filter(|&&x| x == 0.0).count() as f64);
    let genes = [columns(&given), columns(&ours)];
    for (name, both, figure) in [
        ("depths", [&given, &ours], sum),
        ("cell_zeros", [&given, &ours], zeros),
        ("gene_means", genes.each_ref(), sum),
        ("gene_zeros", genes.each_ref(), zeros),
    ] {
        let [a, b] = both.map(|all| all.iter().map(figure).collect_vec());
        let found = distance(&a, &b);
        assert!(
            found < 0.1 && (found - number(&result["fit"][name])).abs() < 1e-9,
            "{name}: {found}"
        );
    }
    assert!(folder.read("biology-out/report.html").contains("The real cells"));
}

#[test]
fn counts_are_read_alike_in_each_form() {
    let (folder, cells) = (Folder::new(), given_counts()[..30].to_vec());
    let genes = columns(&cells);
    let header = |name: &str, count, separator| {
        (0..count).map(|at| format!("{name}{at}")).join(separator) + "\n"
    };
    let entries = (0..80).cartesian_product(0..30).filter(|&(gene, cell)| genes[gene][cell] > 0.0);
    let entries = entries
        .map(|(gene, cell)| format!("{} {} {}\n", gene + 1, cell + 1, genes[gene][cell]))
        .collect_vec();
    let with_antibody =
        format!("{BANNER}81 31 {}\n81 1 999\n{}", entries.len() + 1, entries.concat());
    let features = "a\ta\tGene Expression\n".repeat(80) + "b\tb\tAntibody Capture\n";
    folder.write("10x/GSM1_matrix.mtx", with_antibody).write("10x/GSM1_features.tsv", features);
    folder.write(
        "alone.mtx",
        format!("{BANNER}80 30 {}\n{}", entries.len(), entries.concat()).replace('\n', "\r\n"),
    );
    folder.write("r.txt", header("ACGTACGTAC-", 30, "\t") + &*lines(&genes, "x", "\t"));
    folder.write(
        "titled.csv",
        "My counts\n\nGene;".to_owned() + &*header("s", 30, ";") + &*lines(&genes, "x", ";"),
    );
    folder.write(
        "bare.tsv",
        header("x", 80, "\t") + &*cells.iter().map(|row| row.iter().join("\t")).join("\n"),
    );
    folder.write("unclear.csv", ",".to_owned() + &*header("x", 80, ",") + &*lines(&cells, "", ","));
    assert!(folder.error("biology --like unclear.csv").contains("`--like-rows cells`"));
    let made = |like: &str| {
        folder.ok(&format!("biology --genes 20 {CELLS} --like {like}"));
        folder.read("biology-out/cells.tsv")
    };
    let expected = made("10x");
    for like in ["alone.mtx", "r.txt", "titled.csv", "bare.tsv", "unclear.csv --like-rows cells"] {
        assert!(made(like) == expected, "{like}");
    }
}

#[test]
fn what_holds_no_counts_is_refused() {
    let folder = Folder::new();
    for (name, text, cause) in [
        ("a.csv", "gene,a,b\nx,1,2\ny,0.37,1\n".to_owned(), "not normalised"),
        ("a.csv", "gene,a,b\nx,1,2\ny,1\n".to_owned(), "a.csv:3"),
        ("a.csv", "gene,a,b\nx,0,0\ny,0,0\n".to_owned(), "two genes and two cells"),
        ("a.csv", "gene,a,b,c\nx,ca. 1,2,1\ny,1,1,1\nz,1,1,3\n".to_owned(), "a.csv:2"),
        ("a.csv", String::new(), "has no counts"),
        ("a.mtx", format!("{BANNER}2 2 3\n1 1 1\n2 2 1\n"), "says 3 entries"),
        ("a.mtx", format!("{BANNER}2 2 1\n3 1 1\n"), "a.mtx:4"),
        ("a.mtx", format!("{BANNER}2 2 1\n1 1 -1\n"), "no count"),
        ("a.mtx", String::new(), "MatrixMarket"),
        ("a.h5ad", String::new(), "Matrix Market"),
    ] {
        let error = folder.write(name, text).error(&format!("biology --like {name}"));
        assert!(error.contains(cause), "{error}");
    }
}
