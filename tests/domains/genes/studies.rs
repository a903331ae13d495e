//! Noisy data, and what is inferred from them.

use super::*;

#[test]
fn each_kind_of_noise_has_the_spread_that_it_should() {
    let folder = Folder::new();
    let result = folder.write("a.bnet", "A, 1\nB, 1\n").script(
        r#"let network = gene_network(read("a.bnet"));
        let runs = protocol(network, #{ runs: 3000 });
        let clean = express(network, runs);
        let first = |data| levels(data).map(|row| row[0]);
        let settings = #{ outliers: 0, depth: 20, depth_spread: 0 };
        let long_steps = express(network, runs, #{ noisy: true, options: #{ noise_step: 20 } });
        let life = simulate(rules(molecular_model(network, 100)), #{ time: 300, runs: 300 }).observables.mrna_A;
        #{
            molecular: first.call(express(network, runs, #{ noisy: true })), microarray: first.call(microarray(clean)),
            counts: first.call(sequence_cells(clean, settings + #{ dropout: 0 })),
            dropped: first.call(sequence_cells(clean, settings + #{ dropout: 50 })), molecules: life, long_steps: first.call(long_steps),
        }"#,
    );
    let values = |name: &str| result[name].as_array().unwrap().iter().map(number).collect_vec();
    let logs = values("microarray").into_iter().map(|x| 1.0 + x.ln()).collect_vec();
    let molecules = ["mean", "sd"].map(|moment| number(&result["molecules"][moment]));
    for ([mean, sd], [expected_mean, expected_sd]) in [
        (mean_and_sd(&values("molecular")), [1.0, 0.05]),
        (mean_and_sd(&values("long_steps")), [1.0, 0.05]),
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
        let bytes =
            |file: &serde_json::Value| fs::read(folder.path(file.as_str().unwrap())).unwrap();
        assert!(bytes(first) == bytes(second), "{first}");
    }
    assert!(folder.read("1/timeseries.tsv").starts_with("\"Time\"\tG1\tG2"));
    assert_eq!(folder.read("1/timeseries.tsv").matches("\n\n0\t").count(), 10);
    assert!(folder.read("1/report.html").matches("<svg").count() >= 4);
    let scores = &folder.json("biology --experiments wildtype --hidden 100 --measured 0.7")["identification"];
    assert!(number(&scores["accuracy"]) > number(&scores["baseline"]).max(0.55), "{scores}");
}
