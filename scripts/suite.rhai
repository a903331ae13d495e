//! Make a set of diagnosis benchmarks, over a grid of sizes and complexities.
//!
//! Each instance has its netlist, its Bayesian network, observations with the injected faults as
//! ground truth, and reference diagnoses. manifest.json lists the seeds and checksums, and
//! --manifest builds the same files again. `cosym score` grades a solver's answers.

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

fn plan(args) {
    plan_suite(#{
        generator: args.model, options: args.model_options, sizes: args.sizes,
        complexities: args.complexities, instances: args.instances, samples: args.samples,
    }, #{
        cases: args.cases, inject: args.inject, faults: args.faults,
        rent: args.rent, raw: args.raw, format: args.format, library: args.library,
    })
}

let old = if args.manifest != () { suites::read_manifest(suites::manifest_path(args.manifest) ?? args.manifest) };
if old != () && (old.settings.library == ()) != (args.library == ()) {
    throw `this suite was made with ${if old.settings.library == () { "no --library" } else { `--library ${old.settings.library}` }}`;
}
let built = build_suite(old ?? plan(args));
let settings = built.manifest.settings;
let instances = built.manifest.instances;
let manifest = out_path("manifest.json");

let missed = built.missed;
let caveat = `${settings.model} does not come within ${about_suites().most_miss} of the target for ${missed.len()} circuit(s), such as ${missed.get(0)}; another --degree or size moves its range`;
if !missed.is_empty() { note(caveat); }
if built.unproven > 0 { note(`${built.unproven} reference diagnoses are not proven to be the best`); }

let listing = table(
    instances.map(|it, index| it + built.shapes[index]),
    ["name", "nodes", "target", "complexity", "inputs", "outputs", "depth", "dead_share"],
);
let folder = suites::folder_of(manifest);
const PLOTTED = 24;
let plotted = instances.extract(0, PLOTTED);
report("A diagnosis suite", [
    `${instances.len()} circuits from ${settings.model}, with ${settings.cases} observations of each. ${usage("SUITE/")}`,
    `manifest.json has the seeds and the checksums, in version ${suites::format_version()} of the format ${suites::format()}.`,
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
    draw(suite_circuit(settings, instances[0]), #{ title: instances[0].name }),
]);
print(listing);
print(usage(folder));
if old != () { print("Every file has the checksum that the manifest gives."); }
#{ manifest: manifest, instances: instances, verified: old != () }
