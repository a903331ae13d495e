//! Measure a netlist, a network or an edge list.

import "cosym:lib/degrees" as degrees;

fn parameters() {
    [
        argument("file", "what to measure"),
        flag("metrics", (), "measure only these, separated by commas"),
    ]
}

let clock = timestamp();
let model = read(args.file);
let setup = clock.elapsed;
let result = stats(model, args.metrics?.split(","));
let solve = clock.elapsed - setup;

let known = metrics_of(model);
let names = known.map(|metric| metric.name);
let others = result.keys().filter(|name| name !in names);
let counts = others.map(|name| [name, result[name], `number of ${name}`]);
let rows = counts + known
    .filter(|metric| metric.name in result && (args.metrics != () || !metric.about.starts_with("the same as")))
    .map(|metric| [metric.name, result[metric.name], metric.about]);
let measured = table(rows, ["metric", "value", "meaning"]);
print(measured);

if args.out != () {
    let name = stem(args.file);
    report(`Metrics of ${name}`, [
        measured,
        draw(model, #{ title: name }),
        degrees::tails("Degrees", [#{ name: name, shares: degree_shares([model]) }]),
    ]);
}
result + #{ seconds: #{ setup: setup, solve: solve } }
