//! Simulate a model made of stochastic graph rules.
//!
//! With --out it also writes the time series, each run's end, and a report with plots and a picture
//! of each rule. Traces, snapshots and the final graph are those of the first run.

import "cosym:lib/simulation" as simulation;
import "cosym:lib/sweeps" as sweeps;

fn parameters() {
    import "cosym:lib/simulation" as simulation;
    simulation::flags() + [
        flag("runs", 1, "how many independent runs to make", #{ min: 1 }),
        flag("events", (), "end a run after so many events", #{ kind: "integer", min: 1 }),
        flag("samples", (), "record the observables after each of so many intervals; 100 with --out", #{ kind: "integer", min: 0 }),
        flag("sweep", (), "try each value of a parameter: name=a,b,c or name=first:last:count", #{ list: true }),
        flag("trace", 0, "write so many events, from the first, to trace.csv", #{ min: 0 }),
        flag("snapshot", (), "write the graph at this time", #{ kind: "number", min: 0, list: true }),
        flag("snapshot_format", "graphml", "the extension of the snapshots' files"),
        flag("graph", (), "write the final graph to this file", #{ output: true }),
    ]
}

// Refuses a file that would lose the nodes' types or attributes, before the run and not after it.
fn insist_on_states(model, file, advice) {
    let types = rules_map(model).nodes.values();
    let has_states = types.len() > 1 || types.some(|attributes| attributes != () && !attributes.is_empty());
    if format_drops_node_attributes(file) && has_states {
        throw `.${extension(file)} has no place for the nodes' types and attributes; ${advice}`;
    }
}

let clock = timestamp();
let model = simulation::model(args);
if args.graph != () {
    insist_on_states(model, args.graph, `--graph ${stem(args.graph)}.graphml keeps them`);
}
if !args.snapshot.is_empty() {
    insist_on_states(model, `snapshot.${args.snapshot_format}`, "--snapshot-format graphml keeps them");
}
let settings = simulation::settings(args) + #{ runs: args.runs, events: args.events, samples: args.samples };
let reading = clock.elapsed;
let title = `Simulation of ${stem(args.model)}`;

if !args.sweep.is_empty() {
    if args.trace > 0 || !args.snapshot.is_empty() || args.graph != () {
        throw "--trace, --snapshot and --graph are for a single simulation, not for a sweep";
    }
    let results = sweeps::run(model, args.sweep, settings);
    let seconds = #{ setup: reading, solve: 0.0 };
    for at in 0..results.len() {
        let own = results[at].remove("seconds");
        seconds.setup += own.setup;
        seconds.solve += own.solve;
        simulation::insist_on_invariants(results[at]);
    }
    let overview = sweeps::overview(model, args.sweep, results);
    print(overview);
    if args.out != () {
        write(overview, out_path("sweep.csv"));
        report(title, [sweeps::plots(model, args.sweep, results), overview, heading("Rules"), rule_pictures(model)]);
    }
    return #{ sweep: results, events: results.reduce(|sum, result| sum + result.events, 0), seconds: seconds };
}

let times = args.snapshot;
times.sort();
let result = simulate(model, settings + #{
    samples: args.samples ?? if args.out != () { 100 },
    snapshots: times,
    graph: args.graph != (),
    trace: args.trace,
    each_run: args.out != (),
});
result.seconds.setup += reading;

let drawings = [];
for (graph, at) in result.remove("snapshots") ?? [] {
    write(graph, out_path(`snapshot_${rounded(times[at], 15)}.${args.snapshot_format}`));
    drawings.push(draw(graph, #{ title: `The graph at time ${rounded(times[at])}` }));
}
if args.graph != () {
    write(result.remove("graph"), args.graph);
}
if args.trace > 0 {
    write(result.remove("trace"), out_path("trace.csv"));
}

let tables = simulation::tables(model, result);
for block in tables {
    print(`${block}` + "\n");
}
print(`${result.events} events`);
if args.out != () {
    write(result.remove("each_run"), out_path("runs.csv"));
    if "series" in result {
        write(simulation::series_table(model, result), out_path("series.csv"));
    }
    report(title, [
        rule_warnings(model).map(|text| warning(text)),
        `${result.events} events in ${result.runs} ${if result.runs == 1 { "run" } else { "runs" }}, up to time ${rounded(args.time)}.`,
        if "series" in result { simulation::series_plots(model, result) },
        tables,
        drawings,
        heading("Rules"),
        rule_pictures(model),
    ]);
}
simulation::insist_on_invariants(result);
result
