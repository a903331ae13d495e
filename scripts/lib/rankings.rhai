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

// The true network. With the `values` "presence" a row with a 0 is no edge, and with "weights" it is one.
fn truth(given, values) {
    let options = #{ values: values };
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

// The pairs that are graded, as `score_edges` takes them.
fn candidates(given) {
    if given.regulators == () {
        return if given.candidates == "listed" { truth(given, "weights") } else { given.candidates };
    }
    if given.candidates == "listed" { throw "give --regulators or --candidates listed, not both"; }
    let text = read_text(given.regulators);
    for separator in ["\r", ",", ";", "\t"] { text.replace(separator, "\n"); }
    text.remove('"');
    text.split("\n").map(|name| { name.trim(); name }).filter(|name| name != "")
}

// The predicted edges. If their order ranks them, they need no confidences.
fn prediction(given) {
    let options = if given.rank == "order" { #{} } else { #{ values: "confidence" } };
    read(given.answers, if "read_options" in given { options + given.read_options } else { options })
}

// Prints the grades, reports their curves if `has_report`, and gives the result of the command.
fn show(result, title, has_report) {
    let curve = result.remove("curve");
    let grades = table([result], ["auroc", "aupr", "auprc", "aupr_by_chance", "edges", "candidates", "predicted"]);
    let kinds = [result + #{ kind: "all" }];
    for kind in ["activating", "repressing"] {
        if result[kind] != () { kinds.push(result[kind] + #{ kind: kind }); }
    }
    let early = table(kinds, ["kind", "edges", "early_precision", "early_precision_ratio"]);
    let signs = if result.sign_accuracy != () { `The sign is right for ${rounded(100.0 * result.sign_accuracy, 3)}% of the true edges that are predicted.` };
    print(grades);
    print("");
    print(early);
    if signs != () { print("\n" + signs); }
    if has_report {
        let column = |at| curve.map(|point| point[at]);
        let chance = |y| #{ name: "chance", x: [0, 1], y: y, dashed: true, colour: 7 };
        write(table(curve, ["false_positive_rate", "recall", "precision"]), out_path("curves.csv"));
        report(title, [
            grades,
            early,
            signs,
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
