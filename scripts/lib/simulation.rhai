//! What the commands that simulate rule models share: flags, tables and plots.

/// The flags that choose a model and say how it is run.
fn flags() {
    [
        argument("model", "a rule model in YAML, BNGL, Kappa or SBML, or a bundled one such as example:rules/sir.yaml"),
        flag("time", (), "how long to simulate; needed unless the model says", #{ kind: "number", min: 0 }),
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
    for text in rule_warnings(model, given.simulator) {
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

/// The same, with the model's own time unless --time is given.
fn settings(given, model) {
    let time = given.time ?? own_time(model);
    if time == () {
        throw `--time is needed: ${given.model} does not say how long to simulate`;
    }
    settings(given) + #{ time: time }
}

/// A series for `plot`, in a band of `widths` to each side.
fn banded(name, x, means, widths) {
    let edge = |sign| means.map(|mean, at| if mean != () { mean + sign * widths[at] });
    #{ name: name, x: x, y: means, low: edge.call(-1), high: edge.call(1) }
}

/// Two series for `plot`: the median within the quartiles, and within the 5% and 95% quantiles.
/// `curves` are those five, in rising order.
fn quantile_bands(name, x, curves, colour) {
    [
        #{ name: name, x: x, y: curves[2], low: curves[0], high: curves[4], colour: colour },
        #{ x: x, y: curves[2], low: curves[1], high: curves[3], colour: colour },
    ]
}

/// Notes what made the runs of these results slow, unless that was foreseen.
fn note_slowness(model, simulator, results) {
    let said = rule_warnings(model, simulator);
    for result in results {
        for text in result.get("warnings") ?? [] {
            if text !in said {
                note(text);
                said.push(text);
            }
        }
    }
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

/// A plot of each observable over time. The quantiles are those of the first `runs` runs.
fn series_plots(model, result, runs) {
    let times = result.series.times;
    let figures = [];
    for name in names_in(model).observables {
        let own = result.series.observables[name];
        let figure = #{ title: name, x: "time", y: name, series: [#{ x: times, y: own.mean }] };
        if runs > 1 {
            figure.series = quantile_bands("median", times, own.quantiles, 0);
            figure.series.push(#{ name: "mean", x: times, y: own.mean, dashed: true, colour: 1 });
            figure.caption = `The bands hold the middle 50% and 90% of ${runs} runs.`;
        }
        figures.push(plot(figure));
    }
    figures
}

/// The bins of a histogram, with the mean count of a run and the share of all.
fn histogram_table(name, bins, runs) {
    let all = bins.reduce(|sum, bin| sum + bin.count, 0).to_float();
    let rows = bins.map(|bin| [bin.label, bin.from, bin.below, bin.count, bin.count / runs.to_float(), bin.count / all]);
    table(rows, [name, "from", "below", "count", "per run", "share"])
}

/// Bins of one width stand at their numbers, and any others side by side.
fn histogram_plot(name, bins, runs) {
    let width = |bin| bin.below - bin.from;
    let is_even = !bins.is_empty() && bins[0].from != () && width.call(bins[-1]) < 1.5 * width.call(bins[0]);
    let bars = #{ y: bins.map(|bin| bin.count / runs.to_float()), style: "bars" };
    if is_even {
        bars.x = bins.map(|bin| if bin.label.contains(" ") { (bin.from + bin.below) / 2.0 } else { bin.from });
    }
    plot(#{
        title: `Histogram of ${name}`, x: if name.contains(".") { name } else { "size of the component" },
        y: "count in a run", series: [bars], categories: if is_even { [] } else { bins.map(|bin| bin.label) },
        caption: "At the end of a run.",
    })
}

/// Fails if a run broke an invariant.
fn insist_on_invariants(result) {
    for one in result.outcomes.filter(|one| "broken_by" in one) {
        throw `the invariant "${one.reason}" is broken in ${one.runs} of ${result.runs} runs; in the first, by ${one.broken_by}`;
    }
}
