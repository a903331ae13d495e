//! Noisy data, and what is inferred from them.

use super::*;

fn mean_and_sd(values: &[f64]) -> [f64; 2] {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    [mean, (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()]
}

#[test]
fn each_kind_of_noise_has_the_spread_that_it_should() {
    let folder = Folder::new();
    let result = folder.write("a.bnet", "A, 1\nB, 1\n").script(
        r#"let network = gene_network(read("a.bnet"));
        let runs = protocol(network, #{ runs: 3000 });
        let clean = express(network, runs);
        let first = |data| levels(data).map(|row| row[0]);
        let settings = #{ outliers: 0, depth: 20, depth_spread: 0 };
        let life = simulate(rules(molecular_model(network, 100)), #{ time: 300, runs: 300 }).observables.mrna_A;
        #{
            molecular: first.call(express(network, runs, #{ noisy: true })), microarray: first.call(microarray(clean)),
            counts: first.call(sequence_cells(clean, settings + #{ dropout: 0 })),
            dropped: first.call(sequence_cells(clean, settings)), molecules: life,
        }"#,
    );
    let values = |name: &str| result[name].as_array().unwrap().iter().map(number).collect_vec();
    let logs = values("microarray").into_iter().map(|x| 1.0 + x.ln()).collect_vec();
    let molecules = ["mean", "sd"].map(|moment| number(&result["molecules"][moment]));
    for ([mean, sd], [expected_mean, expected_sd]) in [
        (mean_and_sd(&values("molecular")), [1.0, 0.05]),
        (mean_and_sd(&logs), [1.0, (0.001 + 0.689 / 101_f64).sqrt()]),
        (mean_and_sd(&values("counts")), [20.0, 20_f64.sqrt()]),
        (mean_and_sd(&values("dropped")), [10.0, 110_f64.sqrt()]),
        (molecules, [100.0, 10.0]),
    ] {
        assert!(
            (mean / expected_mean - 1.0).abs() < 0.05 && (sd / expected_sd - 1.0).abs() < 0.12,
            "{mean} ± {sd}"
        );
    }
}

#[test]
fn the_whole_pipeline_identifies_knockouts_and_is_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    let [one, two] = [1, 2].map(|jobs| {
        folder.json(&format!("biology --genes 30 --molecules 20 --jobs {jobs} --out {jobs}"))
    });
    for (first, second) in
        one["files"].as_array().unwrap().iter().zip(two["files"].as_array().unwrap())
    {
        assert_eq!(
            folder.read(first.as_str().unwrap()),
            folder.read(second.as_str().unwrap()),
            "{first}"
        );
    }
    assert!(folder.read("1/timeseries.tsv").starts_with("\"Time\"\tG1\tG2"));
    assert_eq!(folder.read("1/timeseries.tsv").matches("\n\n0\t").count(), 10);
    assert!(folder.read("1/report.html").matches("<svg").count() >= 4);
    let scores = &folder.json("biology --experiments wildtype --hidden 100 --measured 0.7")["identification"];
    assert!(number(&scores["accuracy"]) > number(&scores["baseline"]).max(0.55), "{scores}");
}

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
