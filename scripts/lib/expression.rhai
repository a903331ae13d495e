//! Shows a gene network, its expression data, and how well its hidden knockouts were identified.

import "cosym:lib/degrees" as degrees;

// The numbers of the genes that have the most targets.
fn hubs(network, most) {
    let targets = directed_degrees(network).targets;
    let genes = targets.map(|count, gene| [count, gene]);
    genes.sort(|a, b| b[0] - a[0]);
    genes.extract(0, most).map(|it| it[1])
}

fn topology_figures(network) {
    let found = directed_degrees(network);
    let names = network.node_names();
    let values = #{};
    for (count, gene) in found.targets { values[names[gene]] = count; }
    [
        draw(network, #{ title: "The network", values: values, values_name: "targets" }),
        degrees::tails("Degrees", [
            #{ name: "regulators of a gene", shares: found.source_shares },
            #{ name: "targets of a gene", shares: found.target_shares },
        ]),
    ]
}

// `done` has each experiment's `clean` and `noisy` data.
fn data_figures(network, done) {
    let names = network.node_names();
    let shown = hubs(network, 40);
    let labels = shown.map(|gene| names[gene]);
    let wild_type = levels(done.wildtype.clean, [0], shown)[0];
    let figures = [];
    if "knockouts" in done {
        figures.push(heatmap(#{
            title: "Knockouts: change from the wild type", x: "gene", y: "gene knocked out", rows: labels, columns: labels,
            values: levels(done.knockouts.noisy, shown, shown).map(|row| row.map(|level, at| level - wild_type[at])),
            caption: "The genes with the most targets, with noise.",
        }));
    } else {
        figures.push(heatmap(#{ title: "The wild type", x: "gene", rows: ["level"], columns: labels, values: [wild_type] }));
    }
    if "timeseries" in done {
        let times = spaced(0, 1000, 21);
        let midway = levels(done.timeseries.clean, [10], shown)[0];
        let moves = shown.map(|gene, at| [abs(midway[at] - wild_type[at]), gene]);
        moves.sort(|a, b| sign(b[0] - a[0]));
        let few = moves.extract(0, 5).map(|it| it[1]);
        let series = [];
        for (gene, at) in few {
            let column = |data| levels(data, 0..21, [gene]).map(|row| row[0]);
            series.push(#{ name: names[gene], x: times, y: column.call(done.timeseries.clean), colour: at });
            series.push(#{ x: times, y: column.call(done.timeseries.noisy), colour: at, style: "points" });
        }
        figures.push(plot(#{
            title: "The first time series", x: "time", y: "mRNA", series: series,
            marks: [#{ name: "perturbation ends", x: 500 }], caption: "Lines have no noise; points have.",
        }));
    }
    figures
}

// The first few of the genes that oscillate in the wild type.
fn cycle_figure(network, cycle, times, moving) {
    let names = network.node_names();
    let series = [];
    for name in moving.extract(0, 6) {
        series.push(#{ name: name, x: times, y: levels(cycle, (), [names.index_of(name)]).map(|row| row[0]) });
    }
    plot(#{ title: "The wild type oscillates", x: "time", y: "mRNA", series: series })
}

fn no_steady_state(restless) {
    if restless.is_empty() { return; }
    let first = restless[0];
    `There is no steady state in ${restless.len()} of the runs, such as row ${first.row} of ${first.experiment}: genes oscillate, `
        + "and the noise-free row holds their mean over time"
}

fn oscillating(restless) {
    let rows = restless.map(|run| [run.experiment, run.row, run.genes.len(), run.genes.extract(0, 4)]);
    table(rows, ["experiment", "row", "genes", "among them"])
}

// Compares what `identify_knockouts` found with the runs that it was given.
fn judge(network, runs, found) {
    let names = network.node_names();
    let rows = [];
    for (genes, at) in perturbed_genes(runs) {
        let finding = found.findings[at];
        let truth = names[genes[0]];
        rows.push(#{
            knocked_out: truth, is_measured: truth in found.measured, identified: finding.suspects[0][0],
            probability: finding.suspects[0][1], in_top_3: finding.suspects.some(|it| it[0] == truth),
            largest_drop: finding.largest_drop,
        });
    }
    let share = |holds| rows.filter(holds).len().to_float() / rows.len();
    let scores = #{
        knockouts: rows.len(),
        accuracy: share.call(|row| row.identified == row.knocked_out),
        top_3: share.call(|row| row.in_top_3),
        baseline: share.call(|row| row.largest_drop == row.knocked_out),
    };
    let percent = |x| `${rounded(100 * x, 3)}%`;
    #{
        scores: scores,
        table: table(rows, ["knocked_out", "is_measured", "identified", "probability", "in_top_3", "largest_drop"]),
        in_words: `The unrolled Bayesian network names ${percent.call(scores.accuracy)} of ${rows.len()} hidden knockouts, `
            + `and has ${percent.call(scores.top_3)} among its first three. `
            + `The gene whose level drops most is the right one in ${percent.call(scores.baseline)}.`
            + if found.measured.len() == names.len() { " Every gene was measured; --measured 0.7 makes it harder." } else { "" },
    }
}

fn molecule_table(series) {
    let names = series.observables.keys();
    let columns = [series.times] + series.observables.values().map(|it| it.mean);
    let rows = [];
    for at in 0..series.times.len() { rows.push(columns.map(|column| column[at])); }
    table(rows, ["Time"] + names.map(|name| name.sub_string(5)))
}
