//! Make a set of diagnosis benchmarks, over a grid of sizes and complexities.
//!
//! Each instance has its netlist, its Bayesian network, observations with the injected faults as
//! ground truth, and reference diagnoses. manifest.json lists the seeds and checksums, and
//! --manifest builds the same files again. `cosym score` grades a solver's answers.

import "cosym:lib/fits" as fits;
import "cosym:lib/suites" as suites;

fn usage(folder) {
    `Each circuit has a folder in ${folder} with its netlist, network and observations. `
        + `To grade a solver, run "cosym score ${folder} ANSWERS.jsonl"; ${folder}reference.jsonl shows the form.`
}

fn parameters() {
    [
        flag("sizes", [100, 200, 400], "the numbers of nodes", #{ min: 3 }),
        flag("complexities", [4.0, 6.0], "the targets: log10 of the junction tree's largest table", #{ min: 0 }),
        flag("instances", 1, "circuits for each size and complexity", #{ min: 1, max: 100000 }),
        flag("cases", 6, "observations of each circuit", #{ min: 1, max: 100000 }),
        flag("inject", 3, "the cases have 1, 2 and so on up to this many faults, in turn", #{ min: 1 }),
        flag("faults", "all", "each component's faults: all of the library's, or any output (weak)", #{ choices: ["all", "weak"] }),
        flag("model", "ws", "the generator, which is fitted to each complexity", #{ plugin: "generator" }),
        flag("rent", 0.6, "the exponent of Rent's rule, which sets the numbers of inputs and outputs", #{ min: 0, max: 1 }),
        flag("raw", false, "take the generator's graphs as they come: deep, with few terminals and many dead gates"),
        flag("format", "bench", "the extension of the netlists", #{ choices: ["bench", "blif", "v"] }),
        flag("samples", 20, "circuits measured at each point of a fit", #{ min: 2 }),
        flag("manifest", (), "build the suite of this manifest again, and check every file against it"),
    ]
}

fn distinct(values) {
    values.sort(|a, b| sign(a - b));
    values.dedup();
    values
}

// The circuit that an instance's options and seed give.
fn circuit(settings, instance) {
    with_seed(instance.seed, || {
        let graph = generate(settings.model, instance.options);
        if settings.raw { assign(graph) } else { benchmark_circuit(graph, settings.rent) }
    })
}

fn complexity(settings, instance) {
    stats(circuit(settings, instance), ["complexity"]).complexity
}

// The generator's options for a target. A fit sees only raw circuits, so its aim is corrected by
// what the finished ones measure.
fn aim(settings, args, size, target) {
    let aimed = target;
    let options = ();
    for round in 0..4 {
        let wanted = #{ options: args.model_options + #{ nodes: size }, targets: #{ complexity: aimed }, samples: args.samples };
        options = fit_targets(args.model, wanted, "").options;
        let found = [];
        for draw in 0..args.samples { found.push(complexity(settings, #{ options: options, seed: new_seed() })); }
        let miss = (summary(found).mean ?? target) - target;
        if abs(miss) < 0.3 { break; }
        aimed = max(aimed - miss, 0.1);
    }
    options
}

// Of a few dozen circuits, the one whose complexity is nearest to the target.
fn select(settings, options, target) {
    let best = ();
    for draw in 0..40 {
        let instance = #{ options: options, seed: new_seed(), target: target };
        instance.complexity = complexity(settings, instance);
        let miss = abs((instance.complexity ?? 1e9) - target);
        if best == () || miss < best.miss { best = #{ miss: miss, instance: instance }; }
        if miss < 0.16 { break; }
    }
    best.instance
}

fn plan(settings, args) {
    let planned = [];
    for size in distinct(args.sizes) {
        for target in distinct(args.complexities) {
            let options = aim(settings, args, size, target);
            for number in 1..=args.instances {
                planned.push(#{ name: `n${size.to_int()}_c${rounded(target, 6)}_${number}`, options: options, target: target });
            }
        }
    }
    par_map(planned, |it| select(settings, it.options, it.target) + #{ name: it.name, nodes: it.options.nodes.to_int() }, "choosing circuits")
}

// Writes an instance's files. Gives their checksums, its reference diagnoses and some metrics.
fn build(settings, instance) {
    let name = instance.name;
    let system = circuit(settings, instance).with_faults(settings.faults);
    let observations = [];
    for number in 0..settings.cases {
        let count = min(number % settings.inject + 1, stats(system, ["gates"]).gates);
        observations.push(inject(system, #{ count: count }) + #{ circuit: name, line: number + 1 });
    }
    let references = diagnose(system, observations).results.map(|found| #{
        circuit: name, line: found.line, diagnosis: found.diagnosis, modes: found.modes, optimal: found.optimal,
    });
    let files = #{};
    for entry in [[`${name}.${settings.format}`, system], [`${name}.bif`, system], ["observations.jsonl", observations], ["diagnoses.jsonl", references]] {
        files.set(entry[0], checksum(write(entry[1], out_path(`${name}/${entry[0]}`))));
    }
    #{ files: files, references: references, shape: stats(system, ["inputs", "outputs", "depth", "dead_share"]) }
}

let old = if args.manifest != () { suites::read_manifest(suites::manifest_path(args.manifest) ?? args.manifest) };
let settings = old?.settings ?? #{
    model: args.model, cases: args.cases, inject: args.inject, faults: args.faults,
    rent: args.rent, raw: args.raw, format: args.format, library: args.library,
};
if (settings.library == ()) != (args.library == ()) {
    throw `this suite was made with ${if settings.library == () { "no --library" } else { `--library ${settings.library}` }}`;
}
let instances = old?.instances ?? plan(settings, args);
let built = par_map(instances, |instance| with_seed(instance.seed + 1, || build(settings, instance)), "building instances");

let references = [];
for (made, index) in built {
    for file in made.files.keys() {
        if old != () && old.instances[index].sha256.get(file) != made.files[file] {
            throw `${instances[index].name}/${file} is not as the manifest has it: that is from cosym ${old.version}, and this is ${cosym_version()}`;
        }
    }
    instances[index].sha256 = made.files;
    references += made.references;
}
write(references, out_path("reference.jsonl"));
let manifest = write(#{
    format: suites::format(), format_version: suites::format_version(), version: old?.version ?? cosym_version(),
    settings: settings, instances: instances,
}, out_path("manifest.json"));

let missed = instances.filter(|it| abs((it.complexity ?? 1e9) - it.target) > 0.5).map(|it| it.name);
let caveat = `${settings.model} does not come within 0.5 of the target for ${missed.len()} circuit(s), such as ${missed.get(0)}; another --degree or size moves its range`;
if !missed.is_empty() { note(caveat); }
let unproven = references.filter(|reference| !reference.optimal).len();
if unproven > 0 { note(`${unproven} reference diagnoses are not proven to be the best`); }

let listing = table(
    instances.map(|it, index| it + built[index].shape),
    ["name", "nodes", "target", "complexity", "inputs", "outputs", "depth", "dead_share"],
);
let folder = suites::folder_of(manifest);
const PLOTTED = 24;
let plotted = instances.extract(0, PLOTTED);
report("A diagnosis suite", [
    `${instances.len()} circuits from ${settings.model}, with ${settings.cases} observations of each. ${usage("SUITE/")}`,
    if !missed.is_empty() { warning(caveat) },
    listing,
    plot(#{
        title: if instances.len() > PLOTTED { `Complexity of the first ${PLOTTED} circuits` } else { "Complexity" },
        x: "instance", y: "log10 of the largest table", categories: plotted.map(|it| it.name),
        series: [
            #{ name: "target", style: "bars", y: plotted.map(|it| it.target) },
            #{ name: "reached", style: "bars", y: plotted.map(|it| it.complexity) },
        ],
    }),
    draw(circuit(settings, instances[0]), #{ title: instances[0].name }),
]);
print(listing);
print(usage(folder));
if old != () { print("Every file has the checksum that the manifest gives."); }
#{ manifest: manifest, instances: instances, verified: old != () }
