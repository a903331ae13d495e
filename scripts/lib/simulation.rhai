//! What the commands that simulate rule models share: flags, tables and plots.

/// The flags that choose a model and say how it is run.
fn flags() {
    [
        argument("model", "a rule model in YAML, or a bundled one such as example:rules/sir.yaml"),
        flag("time", (), "how long to simulate", #{ kind: "number", min: 0, required: true }),
        flag("set", (), "give parameters other values, as name=value or a=1,b=2", #{ list: true }),
        flag("start", (), "start from the graph in this file"),
        flag("simulator", (), "the simulator, if it is to be a plugin's"),
        flag("max_size", 50000000, "the most nodes and edges", #{ min: 1 }),
        flag("max_matches", 20000000, "the most matches of a pattern that are held one by one", #{ min: 1, max: 500000000 }),
        flag("max_instant", 1000000, "the most events at one instant", #{ min: 1 }),
    ]
}

/// The model that those flags choose.
fn model(given) {
    let model = read_rules(given.model).with_parameters(given.set);
    for text in rule_warnings(model) {
        note(text);
    }
    model
}

/// The settings that those flags make.
fn settings(given) {
    #{
        time: given.time,
        start: if given.start != () { read(given.start) },
        simulator: given.simulator,
        max_size: given.max_size,
        max_matches: given.max_matches,
        max_instant: given.max_instant,
    }
}

/// A series for `plot`, in a band of `widths` to each side.
fn banded(name, x, means, widths) {
    let edge = |sign| means.map(|mean, at| if mean != () { mean + sign * widths[at] });
    #{ name: name, x: x, y: means, low: edge.call(-1), high: edge.call(1) }
}

/// The tables of a result: observables, rules, and how the runs ended.
fn tables(model, result) {
    let names = names_in(model);
    let observables = names.observables.map(|name| {
        [name, result.observables[name].mean, result.observables[name].sd]
    });
    let rules = names.rules.map(|name| {
        [name, result.firings[name].mean, result.firings[name].sd, result.throughputs[name].value]
    });
    let outcomes = result.outcomes.map(|one| [one.reason, one.runs, one.time.mean, one.time.sd]);
    // One run has no spread.
    let is_single = result.runs == 1;
    let shown = |rows, columns| {
        let kept = |row| row.filter(|cell, at| !is_single || columns[at] != "sd");
        if !rows.is_empty() { table(rows.map(kept), kept.call(columns)) }
    };
    [
        shown.call(observables, ["observable", if is_single { "value" } else { "mean" }, "sd"]),
        shown.call(rules, ["rule", "firings", "sd", "throughput"]),
        shown.call(outcomes, ["ended by", "runs", "at time", "sd"]),
    ].filter(|block| block != ())
}

/// The time series of a result, with a row for each time.
fn series_table(model, result) {
    let names = names_in(model).observables;
    let columns = ["time"];
    for name in names {
        columns += [name, `${name} sd`];
    }
    let rows = [];
    for (time, at) in result.series.times {
        let row = [time];
        for name in names {
            row += [result.series.observables[name].mean[at], result.series.observables[name].sd[at]];
        }
        rows.push(row);
    }
    table(rows, columns)
}

/// A plot of each observable over time.
fn series_plots(model, result) {
    names_in(model).observables.map(|name| {
        let own = result.series.observables[name];
        plot(#{
            title: name, x: "time", y: name,
            series: [banded("", result.series.times, own.mean, own.sd)],
            caption: if result.runs > 1 { `The mean of ${result.runs} runs, and one sd to each side.` } else { "" },
        })
    })
}

/// Fails if a run broke an invariant.
fn insist_on_invariants(result) {
    for one in result.outcomes.filter(|one| "broken_by" in one) {
        throw `the invariant "${one.reason}" is broken in ${one.runs} of ${result.runs} runs; in the first, by ${one.broken_by}`;
    }
}
