//! Time one script function on an input of some size or, without a name, list those that can be timed.

import "inputs" as inputs;

fn parameters() {
    [
        argument("name", "the function", #{ required: false }),
        argument("size", "the size of its input", #{ required: false, kind: "integer" }),
        flag("seconds", 0.1, "repeat the call for this long, and give the least time", #{ min: 0 }),
    ]
}

// `prepare` makes an input of a size, and `work` is what is timed. `size` is a large one, in `unit`.
// The job itself grows as the size to the `power`.
fn timed(name, size, unit, prepare, work, power) {
    #{ name: name, size: size, unit: unit, prepare: prepare, work: work, power: power }
}

fn timed(name, size, unit, prepare, work) {
    timed(name, size, unit, prepare, work, 1)
}

fn files() {
    let saved = |extension| |n| write(inputs::circuit(n), out_path(`saved.${extension}`));
    let lines = |extension| |n| write(inputs::numbers(n).map(|x| #{ x: x }), out_path(`saved.${extension}`));
    let cases = [
        timed("read_data", 20000, "rows", lines.call("json"), |file| read_data(file)),
        timed("read_lines", 20000, "rows", lines.call("jsonl"), |file| read_lines(file)),
        timed("read_text", 50000, "nodes", saved.call("bench"), |file| read_text(file)),
        timed("checksum", 50000, "nodes", saved.call("bench"), |file| checksum(file)),
    ];
    for extension in ["bench", "blif", "v", "aig", "csv", "graphml", "bif", "xmlbif", "net", "uai"] {
        let format = extension;
        cases.push(timed(`write .${format}`, 30000, "nodes", |n| inputs::circuit(n), |it| write(it, out_path(`it.${format}`))));
        cases.push(timed(`read .${format}`, 30000, "nodes", saved.call(format), |file| read(file)));
    }
    for extension in ["inp", "xml"] {
        let format = extension;
        let make = |n| if format == "inp" { water_network(n) } else { gene_network(inputs::genes(n)) };
        let size = if format == "inp" { 3000 } else { 300 };
        cases.push(timed(`write .${format}`, size, "nodes", make, |it| write(it, out_path(`it.${format}`))));
        cases.push(timed(`read .${format}`, size, "nodes", |n| write(make.call(n), out_path(`it.${format}`)), |file| read(file)));
    }
    cases
}

fn graphs() {
    let graph = |n| inputs::graph(n);
    let circuit = |n| inputs::circuit(n);
    let cases = [
        timed("topology", 50000, "nodes", |n| [n, edges(inputs::graph(n))], |it| topology(it[0], it[1])),
        timed("edges", 50000, "nodes", graph, |it| edges(it)),
        timed("node_names", 100000, "nodes", circuit, |it| node_names(it)),
        timed("node_values", 100000, "nodes", circuit, |it| node_values(it, "component")),
        timed("with_names", 100000, "nodes", |n| inputs::circuit(n), |it| with_names(it, node_names(it))),
        timed("assign", 100000, "nodes", graph, |it| assign(it)),
        timed("with_terminals", 100000, "nodes", graph, |it| with_terminals(it, #{ rent: 0.5 })),
        timed("with_faults", 100000, "nodes", circuit, |it| with_faults(it, "one")),
        timed("degree_shares", 100000, "nodes", graph, |it| degree_shares([it])),
        timed("likeness", 100000, "nodes", |n| [inputs::circuit(n), inputs::circuit(n)], |it| likeness(it[0], it[1])),
        // Mean paths are exact, over all pairs, up to 100,000 nodes.
        timed("stats of a graph", 5000, "nodes", graph, |it| stats(it), 2),
        timed("stats of a circuit", 5000, "nodes", |n| inputs::narrow_circuit(n), |it| stats(it), 2),
        timed("stats of a water network", 3000, "junctions", |n| water_network(n), |it| stats(it), 2),
    ];
    for each in [["ws", 200000], ["sba", 30000], ["er", 200000], ["mesh", 10000], ["regulatory", 10000]] {
        let model = each[0];
        cases.push(timed(`generate ${model}`, each[1], "nodes", |n| n, |n| generate(model, #{ nodes: n })));
    }
    cases
}

fn twins() {
    let circuit = |n| inputs::lifelike_circuit(n);
    let studied = |n| profile(inputs::lifelike_circuit(n));
    let by_clustering = #{ metrics: #{ clustering: 1 }, samples: 5 };
    let targets = |n| #{ targets: #{ clustering: 0.3 }, options: #{ nodes: n }, samples: 5 };
    [
        timed("fit", 5000, "nodes", |n| inputs::graph(n), |it| fit(it, "ws", by_clustering)),
        timed("fit_targets", 5000, "nodes", targets, |it| fit_targets("ws", it)),
        timed("sweep", 5000, "nodes", |n| inputs::graph(n), |it| sweep(it, "sba", "alpha", [0, 2, 4], by_clustering)),
        timed("profile", 1000, "nodes", circuit, |it| profile(it)),
        timed("fitted_profile", 5000, "nodes", |n| inputs::graph(n), |it| fitted_profile(it, by_clustering + #{ generator: "ws" })),
        timed("twin of a circuit", 1000, "nodes", circuit, |it| twin(it)),
        timed("twin of a water network", 500, "junctions", |n| water_network(n), |it| twin(it)),
        timed("twin of a gene network", 1000, "genes", |n| inputs::genes(n), |it| twin(it)),
        timed("twin_of", 10000, "nodes", |n| [studied.call(200), n / 200.0], |it| twin_of(it[0], it[1])),
        timed("traced_twin", 1000, "nodes", studied, |it| traced_twin(it)),
        timed("read_back", 10000, "nodes", circuit, |it| read_back(it, "it.bench")),
        timed("write_profile", 1000, "nodes", studied, |it| write_profile(it, out_path("it.profile"))),
        timed("read_profile", 1000, "nodes", |n| write_profile(studied.call(n), out_path("it.profile")), |it| read_profile(it)),
    ]
}

fn inference() {
    let narrow = |n| inputs::narrow_circuit(n);
    let observed = |n| {
        let system = inputs::narrow_circuit(n);
        let seen = inject(system, #{ count: 2 });
        let evidence = seen.inputs + seen.outputs;
        #{
            system: system, seen: seen, evidence: evidence,
            lines: write([seen], out_path("seen.jsonl")), file: write(evidence, out_path("evidence.json")),
        }
    };
    let faulty = |n| {
        let system = inputs::lifelike_circuit(n).with_faults("weak");
        [system, inject(system, #{ count: 3 })]
    };
    [
        timed("infer", 3000, "nodes", observed, |it| infer(it.system, it.evidence, #{ mpe: true })),
        timed("infer by sampling", 300, "nodes", narrow, |it| infer(it, #{}, #{ backend: "sampling", options: #{ samples: 10000 } })),
        timed("infer_each", 1000, "nodes", observed, |it| infer_each(it.system, [it.evidence, it.evidence, #{}])),
        timed("inference_cost", 3000, "nodes", narrow, |it| inference_cost(it)),
        timed("read_evidence", 10000, "nodes", observed, |it| read_evidence(it.system, it.file)),
        timed("uai_evidence", 10000, "nodes", observed, |it| uai_evidence(it.system, it.evidence)),
        timed("marginal_table", 3000, "nodes", |n| { let it = narrow.call(n); [it, infer(it)] }, |it| marginal_table(it[0], it[1])),
        timed("variables", 10000, "nodes", narrow, |it| variables(it)),
        timed("write_samples", 1000, "nodes", narrow, |it| write_samples(it, 1000, out_path("samples.csv"))),
        timed("inject", 30000, "nodes", narrow, |it| inject(it, #{ count: 2 })),
        timed("inject_sequence", 3000, "ticks", |n| [read("example:circuits/counter.bench"), n], |it| inject_sequence(it[0], it[1])),
        timed("observe", 30000, "nodes", narrow, |it| observe(it)),
        timed("read_observations", 30000, "nodes", observed, |it| read_observations(it.system, it.lines)),
        timed("benchmark_circuit", 10000, "nodes", |n| generate("ws", #{ nodes: n, p: 0.05 }), |graph| benchmark_circuit(graph, 0.6)),
        timed("is_synthesised", 30000, "nodes", observed, |it| is_synthesised(it.system)),
        timed("as_written", 30000, "nodes", observed, |it| as_written(it.system, "bench")),
        timed("explains", 30000, "nodes", observed, |it| explains(it.system, it.seen, it.seen.injected)),
        timed("diagnose", 3000, "nodes", faulty, |it| diagnose(it[0], it[1])),
        timed("diagnose with probabilities", 3000, "nodes", observed, |it| diagnose(it.system, it.seen, #{ probabilities: true })),
        timed("diagnosis_problems", 3000, "nodes", faulty, |it| diagnosis_problems(it[0], it[1])),
    ]
}

// The circuits are of one size, and only their number grows.
fn suites() {
    let grid = |n| #{ generator: "ws", sizes: [30], complexities: [3], instances: n, samples: 2 };
    let planned = |n| plan_suite(grid.call(n));
    let built = |n| { build_suite(planned.call(n)); out_path("manifest.json") };
    [
        timed("plan_suite", 300, "instances", grid, |it| plan_suite(it)),
        timed("plan_twin_suite", 300, "cases", |n| [profile(read("example:circuits/alu.bench")), n], |it| plan_twin_suite(it[0], #{ scales: [1], hardness: [1], observations: [1] }, #{ cases: it[1] })),
        timed("build_suite", 300, "instances", planned, |it| build_suite(it)),
        timed("read_suite", 300, "instances", built, |it| read_suite(it)),
        timed("grade_diagnoses", 300, "instances", built, |it| grade_diagnoses(it, out_path("reference.jsonl"))),
        timed("suite_circuit", 10000, "nodes", |n| [planned.call(1), #{ options: #{ nodes: n, p: 0.05 } }], |it| suite_circuit(it[0].settings, it[0].instances[0] + it[1])),
    ]
}

fn rewriting() {
    let conveyor = |n| rules(inputs::conveyor(n));
    [
        timed("rules", 200, "rules", |n| inputs::conveyor(n), |it| rules(it)),
        timed("read_rules", 200, "rules", |n| write(conveyor.call(n).to_string(), out_path("it.yaml")), |it| read_rules(it)),
        timed("rules_map", 200, "rules", conveyor, |it| rules_map(it)),
        timed("rule_warnings", 200, "rules", conveyor, |it| rule_warnings(it)),
        timed("rule_pictures", 200, "rules", conveyor, |it| rule_pictures(it)),
        timed("simulate many rules", 200, "rules", conveyor, |it| simulate(it, #{ time: 1000 })),
        timed("simulate", 30000, "nodes", |n| inputs::epidemic(n), |it| simulate(it, #{ time: 20 })),
        timed("simulate a BNGL model", 10000, "receptors", |n| read_rules(write(inputs::dimers(n), out_path("it.bngl"))), |it| simulate(it, #{ time: 50 })),
        timed("simulate_each", 10000, "nodes", |n| inputs::epidemic(n), |it| simulate_each([it, it, it], #{ time: 20 })),
    ]
}

// The goal and the runs are fixed, so that only the cost of a run grows.
fn abstraction() {
    let choices = #{ hide: ["Bearing", "Spare"] };
    let projected = |n| project(inputs::workshop(n), choices);
    let study = |projection| analyse(projection, #{ time: 30 }, #{ goal: 0.1 });
    let analysed = |n| {
        let projection = projected.call(n);
        let analysis = study.call(projection);
        let network = dependency_network(analysis);
        let at = first_estimates(analysis, network);
        #{
            projection: projection, analysis: analysis, network: network, at: at,
            candidate: #{ analysis: analysis, model: model_at(analysis, network, at) },
        }
    };
    let swept = |n| {
        let it = analysed.call(n);
        it.centre = measure_point(it.analysis, it.network, it.at, 20);
        it.sweeps = [sweep_around(it.analysis, it.network, it.at, 12, 5)];
        it + #{ learnt: learn_network(it.network, it.sweeps, it.centre) }
    };
    [
        ["project", |n| inputs::workshop(n), |it| project(it, choices)],
        ["abstract_rules", |n| inputs::workshop(n), |it| abstract_rules(it, choices, #{ time: 30 }, #{ goal: 0.1, plan: #{ budget: 500 }, validation_runs: 100 })],
        ["suggest_hiding", |n| inputs::workshop(n), |it| suggest_hiding(it, #{ time: 30 })],
        ["refinements", projected, |it| refinements(it)],
        ["analyse", projected, study],
        ["analyse_another", analysed, |it| analyse_another(it.analysis, refinements(it.projection)[0])],
        ["dependency_network", analysed, |it| dependency_network(it.analysis)],
        ["network_picture", analysed, |it| network_picture(it.network, "")],
        ["measure_point", analysed, |it| measure_point(it.analysis, it.network, it.at, 100)],
        ["sweep_around", analysed, |it| sweep_around(it.analysis, it.network, it.at, 12, 10)],
        ["learn_network", swept, |it| learn_network(it.network, it.sweeps, it.centre)],
        ["infer_parameters", swept, |it| infer_parameters(it.analysis, it.network, it.learnt, 1)],
        ["train", analysed, |it| train(it.analysis, #{ budget: 5000, from: it.at.map(|x| x + 0.5) })],
        ["compare_runs", analysed, |it| compare_runs(it.candidate, 100)],
        ["validate", analysed, |it| validate([it.candidate], 100)],
        ["sensitivity", analysed, |it| sensitivity([it.candidate], [0.5, 2])],
    ].map(|it| timed(it[0], 40, "machines", it[1], it[2]))
}

// Sensors and candidates are fixed, so that only the cost of a solve grows.
fn water() {
    let network = |n| water_network(n);
    let placed = |n| study(water_network(n), #{ sensors: 5 });
    let saved = |n| { let it = placed.call(50); [it, write(draw_scenarios(it, n), out_path("scenarios.json"))] };
    let recorded = |n| { let it = placed.call(n); record(it, draw_scenarios(it, 10)) };
    let learnt = |n| { let it = placed.call(n); [fault_locator(it, 20), record(it, draw_scenarios(it, 10))] };
    let measured = |n| { let it = water_network(n); [it, parameter_values(it, "length")] };
    let leaky = |n| {
        let it = water_network(50);
        write(write_leak_data(it, out_path(""), #{ days: n, leaks: 3 }).leaks, out_path("leaks.csv"));
        it
    };
    let aged = |n| {
        let it = water_network(n);
        let life = simulate(read_rules("example:water/ageing.yaml"), #{ time: 30, start: ageing_graph(it), graph: true });
        [study(it, #{ sensors: 5 }), life.graph]
    };
    [
        timed("water_network", 2000, "junctions", |n| n, network),
        timed("hydraulics", 2000, "junctions", network, |it| hydraulics(it, "head", #{ hours: spaced(0, 24, 25) })),
        timed("pressures", 2000, "junctions", network, |it| pressures(it)),
        timed("check_hydraulics", 2000, "junctions", network, |it| check_hydraulics(it)),
        timed("leak_sweep", 200, "junctions", network, |it| leak_sweep(it, 1, it.node_names().extract(0, 5)), 2),
        timed("compare_hydraulics", 2000, "junctions", network, |it| compare_hydraulics(it, it)),
        timed("place_sensors", 1000, "junctions", network, |it| place_sensors(it, 5)),
        timed("write_leak_data", 30, "days", |n| [water_network(50), n], |it| write_leak_data(it[0], out_path(""), #{ days: it[1], leaks: 3 })),
        timed("find_leaks", 30, "days", leaky, |it| find_leaks(it, out_path("readings.csv"))),
        timed("score_leaks", 30, "days", leaky, |it| score_leaks(it, out_path(""), out_path("leaks.csv"))),
        timed("study", 2000, "junctions", network, |it| study(it, #{ sensors: 5 })),
        timed("draw_scenarios", 2000, "junctions", placed, |it| draw_scenarios(it, 100)),
        timed("read_scenarios", 2000, "scenarios", saved, |it| read_scenarios(it[0], it[1])),
        timed("ageing_graph", 2000, "junctions", network, |it| ageing_graph(it)),
        timed("aged_scenario", 2000, "junctions", aged, |it| aged_scenario(it[0], it[1])),
        timed("record", 500, "junctions", placed, |it| record(it, draw_scenarios(it, 10))),
        timed("readings", 500, "junctions", recorded, |it| readings(it)),
        timed("consequences", 500, "junctions", recorded, |it| consequences(it)),
        timed("fault_locator", 300, "junctions", placed, |it| fault_locator(it, 20)),
        timed("locate", 300, "junctions", learnt, |it| locate(it[0], it[1])),
        timed("diagnosis_model", 300, "junctions", learnt, |it| diagnosis_model(it[0], it[1], 1)),
        timed("equip", 2000, "nodes", |n| generate("mesh", #{ nodes: n }), |it| equip(it, "fluid")),
        timed("solve", 2000, "junctions", network, |it| solve(it)),
        timed("sites", 2000, "junctions", network, |it| sites(it)),
        timed("parameter_values", 2000, "junctions", network, |it| parameter_values(it, "length")),
        timed("with_values", 2000, "junctions", measured, |it| with_values(it[0], "length", it[1])),
        timed("with_fault", 2000, "junctions", network, |it| with_fault(it, #{ fault: "leak", at: "J1" })),
    ]
}

fn biology() {
    let wiring = |n| inputs::genes(n);
    let network = |n| gene_network(inputs::genes(n));
    let planned = |n, plan| { let it = network.call(n); #{ network: it, runs: protocol(it, plan) } };
    let some = |n| planned.call(n, #{ fault: "knockout", genes: "expressed", runs: 10 });
    let series = |n| planned.call(n, #{ fault: "strong_perturbation", genes: "third", runs: 2, times: spaced(0, 1000, 21) });
    let measured = |n| { let it = some.call(n); it + #{ data: express(it.network, it.runs) } };
    let cells = |n| { let it = network.call(100); single_cells(it, #{ cells: n }) + #{ network: it, size: n } };
    let real = |n| { let it = cells.call(n); it + #{ matrix: read_counts(write_expression(it.counts, out_path("it.tsv"))).matrix } };
    [
        timed("gene_network", 500, "genes", wiring, |it| gene_network(it)),
        timed("subnetwork", 3000, "genes", wiring, |it| subnetwork(it, it.node_count() / 4)),
        timed("protocol", 500, "genes", network, |it| protocol(it, #{ fault: "knockout" })),
        timed("perturbations", 500, "genes", series, |it| perturbations(it.network, it.runs)),
        timed("express steady states", 500, "genes", some, |it| express(it.network, it.runs)),
        timed("express time series", 500, "genes", series, |it| express(it.network, it.runs)),
        timed("express with noise", 500, "genes", series, |it| express(it.network, it.runs, #{ noisy: true })),
        timed("microarray", 500, "genes", measured, |it| microarray(it.data)),
        timed("sequence_cells", 500, "genes", measured, |it| sequence_cells(it.data)),
        timed("single_cells", 300, "cells", |n| [network.call(100), #{ cells: n }], |it| single_cells(it[0], it[1])),
        timed("single_cells with fitted noise", 300, "cells", real, |it| single_cells(it.network, #{ cells: it.size }, it.matrix)),
        timed("read_counts", 1000, "cells", |n| write_expression(cells.call(n).counts, out_path("it.tsv")), |it| read_counts(it)),
        timed("compare_counts", 1000, "cells", real, |it| compare_counts(it.counts, it.matrix)),
        timed("embed_cells", 100, "cells", cells, |it| embed_cells(it.counts)),
        timed("write_10x", 1000, "cells", cells, |it| write_10x(it.counts, it.cells, out_path("10x"))),
        timed("write_beeline", 1000, "cells", cells, |it| write_beeline(it.counts, it.cells, out_path("beeline"))),
        timed("levels", 500, "genes", measured, |it| levels(it.data)),
        timed("level_matrix", 500, "genes", measured, |it| level_matrix(it.data)),
        timed("write_expression", 500, "genes", measured, |it| write_expression(it.data, out_path("it.tsv"))),
        timed("write_gold_standard", 300, "genes", wiring, |it| write_gold_standard(it, out_path("it.tsv")), 2),
        timed("directed_degrees", 10000, "genes", wiring, |it| directed_degrees(it)),
        timed("identify_knockouts", 100, "genes", measured, |it| identify_knockouts(it.network, it.data)),
        timed("molecular_model", 20, "genes", network, |it| molecular_model(it, 10)),
        timed("score_edges", 3000, "genes", |n| { let it = wiring.call(n); [it, inputs::guesses(it)] }, |it| score_edges(it[0], it[1], "order")),
    ]
}

fn reporting() {
    let numbers = |n| inputs::numbers(n);
    let rows = |n| inputs::numbers(n).map(|x| #{ x: x, name: `${x}` });
    let line = |y| plot(#{ title: "a line", x: "x", y: "y", series: [#{ y: y }] });
    [
        timed("par_map", 50000, "tasks", |n| n, |n| par_map(0..n, |number| number)),
        timed("shuffled", 100000, "numbers", numbers, |it| shuffled(it)),
        timed("summary", 100000, "numbers", numbers, |it| summary(it)),
        timed("table", 20000, "rows", rows, |it| table(it)),
        timed("rows", 20000, "rows", |n| table(rows.call(n)), |it| it.rows()),
        timed("write a table", 20000, "rows", |n| table(rows.call(n)), |it| write(it, out_path("it.csv"))),
        timed("plot", 20000, "points", numbers, line),
        timed("heatmap", 200, "rows", |n| inputs::numbers(n).map(|x| inputs::numbers(100)), |it| heatmap(#{ values: it })),
        timed("draw a circuit", 1000, "nodes", |n| inputs::circuit(n), |it| draw(it)),
        // Every pair of nodes repels.
        timed("draw a graph", 200, "nodes", |n| inputs::graph(n), |it| draw(it), 2),
        timed("report", 20000, "rows", |n| [table(rows.call(n)), line.call(inputs::numbers(n))], |it| report("a report", it)),
    ]
}

// These only look something up, or put it in another shape.
fn trivial() {
    [
        "flag", "argument", "plugins", "out_path", "format_holds", "stem", "extension", "node_attributes", "kind",
        "format_drops_node_attributes", "plant_formats", "edge_components",
        "node_count", "edge_count", "metrics_of", "about_profile", "with_options", "new_seed", "with_seed",
        "cosym_version", "about_suites", "names_in", "own_time", "with_parameters", "projection_summary", "analysis_summary", "first_estimates",
        "model_at", "sensors", "suction", "study_warnings", "perturbed_genes", "largest_level", "oscillations", "random", "random_below", "choose",
        "spaced", "rounded", "heading", "warning", "code", "note",
    ]
}

let all = files() + graphs() + twins() + inference() + suites() + rewriting() + abstraction() + water() + biology() + reporting();
if args.name == () {
    return #{ trivial: trivial(), cases: all.map(|it| #{ name: it.name, size: it.size, unit: it.unit, power: it.power }) };
}

let chosen = all.find(|it| it.name == args.name) ?? throw `there is no case "${args.name}"`;
let prepare = chosen.prepare;
let work = chosen.work;
let input = prepare.call(args.size);
let whole = timestamp();
let least = 1e9;
let calls = 0;
// A first call also pays for fresh memory, so a large size must be repeated as a small one is.
do {
    calls += 1;
    let clock = timestamp();
    work.call(input);
    least = min(least, clock.elapsed);
} while whole.elapsed < args.seconds * if calls < 3 { 15 } else { 1 };
#{ seconds: #{ solve: least } }
