//! Sweeps of a rule model's parameters.

import "cosym:lib/simulation" as simulation;

/// Reads `name=a,b,c`, or `name=first:last:count`, as a name and the texts of its values.
fn axis(text) {
    let parts = text.split("=", 2);
    let range = parts[-1].split(":");
    if parts.len() != 2 || range.len() !in [1, 3] {
        throw `a sweep is name=a,b,c or name=first:last:count, not "${text}"`;
    }
    let values = if range.len() == 3 {
        spaced(parse_float(range[0]), parse_float(range[1]), parse_int(range[2])).map(|value| rounded(value, 12))
    } else {
        parts[1].split(",")
    };
    #{ name: parts[0], values: values }
}

/// Simulates every combination of the values that `texts` give, and adds `parameters` to each result.
fn run(model, texts, settings) {
    let points = [[]];
    for text in texts {
        let swept = axis(text);
        let name = swept.name;
        let longer = [];
        for point in points {
            longer += swept.values.map(|value| point + [`${name}=${value}`]);
        }
        points = longer;
    }
    let models = points.map(|point| model.with_parameters(point));
    let results = simulate_each(models, settings);
    for at in 0..results.len() {
        results[at].remove("each_run");
        results[at].parameters = rules_map(models[at]).parameters;
    }
    results
}

/// A row for each point: the swept values, each observable's mean, the events, and then each
/// observable's `spreads`, which are "sd", "5%", "median" or "95%".
fn overview(model, texts, results, spreads) {
    let swept = texts.map(|text| axis(text).name);
    let observables = names_in(model).observables;
    let columns = swept + observables + ["events"];
    for name in observables {
        columns += spreads.map(|spread| `${name} ${spread}`);
    }
    let places = #{ "5%": 0, median: 2, "95%": 4 };
    let rows = [];
    for result in results {
        let row = swept.map(|name| result.parameters[name]) + observables.map(|name| result.observables[name].mean) + [result.events];
        for name in observables {
            let own = result.observables[name];
            row += spreads.map(|spread| if spread == "sd" { own.sd } else { own.quantiles[places[spread]] });
        }
        rows.push(row);
    }
    table(rows, columns)
}

/// Each observable against the last swept parameter, with a line for each value of the others.
fn plots(model, texts, results) {
    let axes = texts.map(|text| axis(text));
    let last = axes.pop();
    let size = last.values.len();
    let is_numeric = type_of(results[0].parameters[last.name]) in ["i64", "f64"];
    let figures = [];
    for name in names_in(model).observables {
        let series = [];
        for first in range(0, results.len(), size) {
            let line = results.extract(first, size);
            let label = axes.reduce(|text, other| `${text}${other.name}=${line[0].parameters[other.name]} `, "");
            let x = line.map(|result, at| if is_numeric { result.parameters[last.name] } else { at });
            let spreads = line.map(|result| result.observables[name]);
            let curves = [0, 1, 2, 3, 4].map(|which| spreads.map(|spread| spread.quantiles[which]));
            series += simulation::quantile_bands(label, x, curves, first / size);
            series[-1].style = "both";
        }
        figures.push(plot(#{
            title: name, x: last.name, y: `${name} at the end`, series: series,
            categories: if is_numeric { [] } else { last.values },
            caption: "The median. The bands hold the middle 50% and 90% of the runs.",
        }));
    }
    figures
}
