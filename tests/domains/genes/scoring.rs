//! Grades of predictions, against figures that were worked out by hand.

use super::*;

#[test]
fn a_prediction_is_graded_as_by_hand() {
    let folder = Folder::new();
    folder.write("truth.tsv", "a\tb\t1\nb\tc\t1\nc\ta\t1\nb\ta\t0\n");
    folder.write("guess.tsv", "a\tb\t0.9\nb\ta\t0.8\nb\tc\t0.5\na\tc\t0.5\na\ta\t2\n");
    // Of the 9 pairs of an edge and a non-edge, the edges win 3, 1.5 and 0.5.
    let result = folder.json("score truth.tsv guess.tsv --out graded");
    assert!((number(&result["auroc"]) - 5.0 / 9.0).abs() < 1e-12);
    assert!((number(&result["aupr"]) - (1.0 + 0.5 + 0.5) / 3.0).abs() < 1e-12);
    assert_eq!(folder.read("graded/report.html").matches("<svg").count(), 2);
    assert!(
        folder
            .write("guess.tsv", "a\tB\t0.9\n")
            .error("score truth.tsv guess.tsv")
            .contains("did you mean `b`")
    );
}

/// The figures at these places of a result.
fn assert_close(result: &serde_json::Value, expected: &[(&str, f64)]) {
    for (place, expected) in expected {
        let found = number(result.pointer(&format!("/{place}")).unwrap());
        assert!((found - expected).abs() < 1e-12, "{place} is {found}, not {expected}");
    }
}

#[test]
fn the_measures_of_beeline_are_as_by_hand() {
    let folder = Folder::new();
    folder.write("truth.csv", "Gene1,Gene2,Type\na,b,+\na,c,-\nb,d,+\nb,b,+\n");
    let rows = "a\tc\t-0.9\nc\ta\t0.8\na\tb\t-0.5\nb\tc\t0.5\nb\td\t0.1\nd\ta\t0\n";
    folder.write("rankedEdges.csv", format!("Gene1\tGene2\tEdgeWeight\n{rows}"));
    // The third pair ties with the fourth. The precision is 1, 1/2, 1/2 and 3/5 after each rank.
    assert_close(
        &folder.json("score truth.csv rankedEdges.csv"),
        &[
            ("auprc", (1.0 + 0.5 + 0.55) / 3.0),
            ("early_precision", 0.5),
            ("early_precision_ratio", 0.5 / (3.0 / 12.0)),
            ("activating/early_precision", 1.0 / 3.0),
            ("repressing/early_precision_ratio", 12.0),
            ("sign_accuracy", 2.0 / 3.0),
        ],
    );
    folder.write("tfs.txt", "TF\r\na\r\nb\r\n");
    for flags in ["--candidates regulators", "--regulators tfs.txt"] {
        let result = folder.json(&format!("score truth.csv rankedEdges.csv {flags}"));
        assert_close(
            &result,
            &[("candidates", 6.0), ("early_precision", 2.0 / 3.0), ("auroc", 7.5 / 9.0)],
        );
    }
}

#[test]
fn a_partial_gold_standard_grades_only_its_rows() {
    let folder = Folder::new();
    folder
        .write("truth.tsv", "a\tb\t1\nb\tc\t1\na\tc\t0\n")
        .write("guess.tsv", "c\ta\t9\na\tb\t3\na\tc\t2\nb\tc\t1\n");
    let result = folder.json("score truth.tsv guess.tsv --candidates listed");
    assert_close(
        &result,
        &[("candidates", 3.0), ("auroc", 0.5), ("aupr", (1.0 + 2.0 / 3.0) / 2.0)],
    );
}

#[test]
fn a_matrix_of_weights_need_not_be_square_or_named() {
    let folder = Folder::new();
    folder.write("truth.tsv", "G2\tG5\t1\nG1\tG3\t1\nG4\tG1\t0\n");
    let square = "1,0,0.9,0,0\n0.1,1,0,0,0.8\n0,0,1,0,0\n0,0,0,1,0\n0,0,0,0,1\n";
    for text in [
        ",G1,G2,G3,G4,G5\nG1,0,0,0.9,0,0\nG2,0.1,0,0,0,0.8\n",
        square,
        &format!("G1,G2,G3,G4,G5\n{square}"),
    ] {
        let result = folder.write("guess.csv", text).json("score truth.tsv guess.csv");
        assert_close(&result, &[("aupr", 1.0), ("predicted", 3.0)]);
    }
}
