//! Simulate a model made of stochastic graph rules.
//!
//! With --out it also writes the time series, each run's series and end, and a report with plots and
//! a picture of each rule. Traces, snapshots and the final graph are those of the first run.

import "cosym:lib/simulation" as simulation;
import "cosym:lib/sweeps" as sweeps;

fn parameters() {
    import "cosym:lib/simulation" as simulation;
    simulation::flags() + [
        flag("runs", 1, "how many independent runs to make", #{ min: 1 }),
        flag("events", (), "end a run after so many events", #{ kind: "integer", min: 1 }),
        flag("leap", false, "take many events in one step where numbers are large, which is approximate"),
        flag("samples", (), "record the observables after each of so many intervals; 100 with --out", #{ kind: "integer", min: 0 }),
        flag("sweep", (), "try each value of a parameter: name=a,b,c or name=first:last:count", #{ list: true }),
        flag("histogram", (), "count the final values of Type.attribute, or the sizes of `components`", #{ list: true }),
        flag("series_runs", (), "how many runs all_series.csv and the plots' bands take; by default all that fit in 300,000 rows", #{ kind: "integer", min: 1 }),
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

// Says how many events these results have, and by which methods they were made.
fn events_and_methods(results) {
    let words = #{ graph: "on the graph", species: "by counting species", leap: "by tau-leaping" };
    let runs = #{};
    for result in results {
        for method in result.methods.keys() {
            runs[method] = (runs.get(method) ?? 0) + result.methods[method];
        }
    }
    let text = `${results.reduce(|sum, result| sum + result.events, 0)} events`;
    for method in runs.keys() {
        text += `, ${words.get(method) ?? `by ${method}`}`;
        if runs.len() > 1 {
            text += ` in ${runs[method]} of the runs`;
        }
    }
    if results[0].approximate { `${text}: the result is approximate` } else { text }
}

const USUAL_ROWS = 300000;

let clock = timestamp();
let model = simulation::model(args);
if args.graph != () {
    insist_on_states(model, args.graph, `--graph ${stem(args.graph)}.graphml keeps them`);
}
if !args.snapshot.is_empty() {
    insist_on_states(model, `snapshot.${args.snapshot_format}`, "--snapshot-format graphml keeps them");
}
let settings = simulation::settings(args, model) + #{ runs: args.runs, events: args.events, samples: args.samples };
settings += #{ histograms: args.histogram, each_run: args.out != (), leap: args.leap };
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
    simulation::note_slowness(model, args.simulator, results);
    let overview = sweeps::overview(model, args.sweep, results, if args.runs > 1 { ["sd"] } else { [] });
    print(`${overview}` + "\n");
    print(events_and_methods(results));
    if args.out != () {
        write(sweeps::overview(model, args.sweep, results, ["sd", "5%", "median", "95%"]), out_path("sweep.csv"));
        report(title, [`${events_and_methods(results)}.`, sweeps::plots(model, args.sweep, results), overview, heading("Rules"), rule_pictures(model)]);
    }
    let events = results.reduce(|sum, result| sum + result.events, 0);
    return #{ sweep: results, events: events, approximate: args.leap, seconds: seconds };
}

let times = args.snapshot;
times.sort();
let samples = args.samples ?? if args.out != () { 100 };
let rows_per_run = ((samples ?? 0) + 1) * max(1, names_in(model).observables.len());
let series_runs = min(args.runs, args.series_runs ?? max(1, USUAL_ROWS / rows_per_run));
let result = simulate(model, settings + #{
    samples: samples,
    snapshots: times,
    graph: args.graph != (),
    trace: args.trace,
    each_series: if args.out != () { series_runs } else { 0 },
});
simulation::note_slowness(model, args.simulator, [result]);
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
let histograms = [];
for name in args.histogram {
    let bins = simulation::histogram_table(name, result.histograms[name], args.runs);
    print(`${bins}` + "\n");
    if args.out != () {
        write(bins, out_path(`histogram_${histograms.len() + 1}.csv`));
        histograms.push(simulation::histogram_plot(name, result.histograms[name], args.runs));
    }
}
print(events_and_methods([result]));
if args.out != () {
    write(result.remove("each_run"), out_path("runs.csv"));
    if "series" in result {
        write(simulation::series_table(model, result), out_path("series.csv"));
        write(result.remove("each_series"), out_path("all_series.csv"));
        if series_runs < args.runs && args.series_runs == () {
            note(`all_series.csv has the first ${series_runs} runs; --series-runs ${args.runs} writes all`);
        }
    }
    report(title, [
        rule_warnings(model, args.simulator).map(|text| warning(text)),
        `${result.runs} ${if result.runs == 1 { "run" } else { "runs" }} up to time ${rounded(result["until"])}. ${events_and_methods([result])}.`,
        if "series" in result { simulation::series_plots(model, result, series_runs) },
        histograms,
        tables,
        drawings,
        heading("Rules"),
        rule_pictures(model),
    ]);
}
simulation::insist_on_invariants(result);
result
