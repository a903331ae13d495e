//! Grades a predicted list of edges against the true network.

// The parameters of all formats, by name.
fn reading_parameters() {
    let all = #{};
    for format in plugins().filter(|plugin| plugin.kind == "format") {
        for parameter in format.parameters {
            all[parameter.name] = parameter;
        }
    }
    all.values()
}

// A flag --truth-NAME for each of them, so that the two files can be read in different ways.
fn truth_flags() {
    reading_parameters().map(|it| {
        let details = #{ kind: it["type"], choices: if "choices" in it { it.choices } else { [] } };
        flag(`truth_${it.name}`, (), `as --${it.name}, for the true network`, details)
    })
}

// The true network, as a gold standard.
fn truth(given) {
    let options = #{ values: "presence" };
    for it in reading_parameters() {
        let value = given[`truth_${it.name}`];
        if value != () {
            options[it.name] = value;
        }
    }
    let network;
    try {
        network = read(given.truth, options);
    } catch (error) {
        let message = error.to_string();
        for it in reading_parameters() {
            message.replace("`--" + it.name, "`--truth-" + it.name);
        }
        throw message;
    }
    network
}

// The predicted edges. If their order ranks them, they need no confidences.
fn prediction(given) {
    let options = if given.rank == "order" { #{} } else { #{ values: "confidence" } };
    read(given.answers, if "read_options" in given { options + given.read_options } else { options })
}

// Prints the grades, reports their curves if `has_report`, and gives the result of the command.
fn grade(truth, prediction, rank, title, has_report) {
    let result = score_edges(truth, prediction, rank);
    let curve = result.remove("curve");
    let grades = table([result], ["auroc", "aupr", "aupr_by_chance", "edges", "predicted"]);
    print(grades);
    if has_report {
        let column = |at| curve.map(|point| point[at]);
        let chance = |y| #{ name: "chance", x: [0, 1], y: y, dashed: true, colour: 7 };
        write(table(curve, ["false_positive_rate", "recall", "precision"]), out_path("curves.csv"));
        report(title, [
            grades,
            plot(#{
                title: "ROC curve", x: "false positive rate", y: "recall",
                series: [#{ name: "prediction", x: column.call(0), y: column.call(1) }, chance.call([0, 1])],
            }),
            plot(#{
                title: "Precision and recall", x: "recall", y: "precision",
                series: [
                    #{ name: "prediction", x: column.call(1), y: column.call(2) },
                    chance.call([result.aupr_by_chance, result.aupr_by_chance]),
                ],
            }),
        ]);
    }
    result
}
