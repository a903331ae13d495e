//! Make a set of diagnosis benchmarks: twins of a circuit, over sizes and levels of hardness.
//!
//! Each instance has its netlist, its Bayesian network, observations with the injected faults as
//! ground truth, and reference diagnoses. manifest.json lists the seeds and checksums, and
//! --manifest builds the same files again. `cosym score` grades a solver's answers.
//!
//! With --complexities or --model, and no netlist, the circuits come from a generator of graphs.

import "cosym:lib/suites" as suites;

fn usage(folder) {
    `Each circuit has a folder in ${folder} with its netlist, network and observations. `
        + `To grade a solver, run "cosym score ${folder} ANSWERS.jsonl"; ${folder}reference.jsonl shows the form.`
}

fn parameters() {
    [
        argument("netlist", "the original, or a saved .profile [default: an eight-bit multiplier]", #{ required: false }),
        flag("scales", [], "the twins' sizes, as multiples of the original's [default: 1, 4, 16 and so on, until every level is reached]", #{ kind: "number", min: 0.001, max: 1000 }),
        flag("sizes", [], "the numbers of nodes, in place of --scales [default for a generator: 100,200,400]", #{ kind: "integer", min: 3 }),
        flag("hardness", [1, 2, 3], "the levels, from 1 (milliseconds) to 5 (minutes)", #{ min: 1, max: 5 }),
        flag("observations", [1, 4], "the numbers of observations of the same faults in a case", #{ min: 1, max: 512 }),
        flag("sequence", false, "each case is a run of clock ticks from reset, for `cosym diagnose --sequence`, in place of levels of hardness"),
        flag("ticks", 100, "the clock ticks of such a case", #{ min: 1, max: 100000 }),
        flag("backend", (), "the backend whose counted work is the hardness [default: maxsat]"),
        flag("instances", 1, "circuits for each size, and for a generator each complexity", #{ min: 1, max: 100000 }),
        flag("cases", 6, "cases in each instance", #{ min: 1, max: 100000 }),
        flag("faults", "all", "each component's faults: all of the library's, or any output (weak)", #{ choices: ["all", "weak"] }),
        flag("format", "bench", "the extension of the netlists", #{ choices: ["bench", "blif", "v"] }),
        flag("rent", (), "the exponent of Rent's rule, which sets the numbers of inputs and outputs [default: the original's; for a generator 0.6]", #{ kind: "number", min: 0, max: 1 }),
        flag("model", (), "the generator [default: profile for a netlist, and otherwise ws]", #{ plugin: "generator" }),
        flag("complexities", [], "for a generator, the targets: log10 of the junction tree's largest table [default: 4,6]", #{ kind: "number", min: 0 }),
        flag("inject", (), "for a generator or --sequence, the cases have 1, 2 and so on up to this many faults, in turn [default: 3; for --sequence 2]", #{ kind: "integer", min: 1 }),
        flag("raw", false, "take a generator's graphs as they come: deep, with few terminals and many dead gates"),
        flag("samples", 20, "circuits measured at each point of a fit", #{ min: 2 }),
        flag("manifest", (), "build the suite of this manifest again, and check every file against it"),
    ]
}

fn recipe(args) {
    #{
        cases: args.cases, inject: args.inject ?? if args.sequence { 2 } else { 3 }, faults: args.faults, sequence: args.sequence,
        rent: args.rent ?? 0.6, raw: args.raw, format: args.format, library: args.library,
    }
}

fn or_else(list, usual) { if list.is_empty() { usual } else { list } }

fn plan_graphs(args) {
    if !args.scales.is_empty() { throw "--scales needs a netlist; a generator takes --sizes"; }
    let manifest = plan_suite(#{
        generator: args.model ?? "ws", options: args.model_options, sizes: or_else(args.sizes, [100, 200, 400]),
        complexities: or_else(args.complexities, [4.0, 6.0]), instances: args.instances, samples: args.samples,
    }, recipe(args));
    #{ manifest: manifest, unreached: [] }
}

// The profile of the twins, and the nodes of their original.
fn study(file, args) {
    if extension(file) == "profile" {
        let saved = read_profile(file).with_options(args.model_options);
        return #{ profile: saved, nodes: about_profile(saved).original.metrics.get("nodes") };
    }
    let original = read(file);
    if original.kind() != "system" { throw `${file} is no netlist, and a suite is made of circuits`; }
    let fitted = fitted_profile(original, #{ generator: args.model, options: args.model_options, samples: args.samples });
    #{ profile: fitted.profile, nodes: original.node_count() }
}

fn plan_twins(args) {
    if !args.complexities.is_empty() || args.raw {
        throw "--complexities and --raw are for a generator without a netlist; twins take --hardness";
    }
    if !args.scales.is_empty() && !args.sizes.is_empty() { throw "give --scales or --sizes, not both"; }
    let file = args.netlist ?? "example:circuits/multiplier.bench";
    let known = study(file, args);
    if known.nodes == () && !args.sizes.is_empty() { throw `${file} does not say how large its original is: give --scales`; }
    let is_tiled = args.rent != () && !about_profile(known.profile).needs_fit;
    plan_twin_suite(if is_tiled { known.profile.with_options(#{ rent: args.rent }) } else { known.profile }, #{
        name: stem(file).split(":").pop(), scales: or_else(args.scales, args.sizes.map(|size| size.to_float() / known.nodes)),
        hardness: args.hardness, observations: if args.sequence { [args.ticks] } else { args.observations }, instances: args.instances, backend: args.backend,
    }, recipe(args))
}

fn plan(args) {
    if args.sequence && args.netlist == () { throw "--sequence needs a netlist with flip-flops, such as example:circuits/counter.bench"; }
    let asks_for_graphs = (args.model ?? "profile") != "profile" || !args.complexities.is_empty() || args.raw || !args.model_options.is_empty();
    if args.netlist == () && asks_for_graphs { plan_graphs(args) } else { plan_twins(args) }
}

// A row of the listing.
fn describe(instance, shape, floor) {
    let row = instance + shape + #{ trivial: floor.smallest };
    if instance.get("twin") == () { return row; }
    let cases = instance.twin.cases;
    row + instance.twin + #{
        faults: summary(cases.map(|it| it.faults)).mean,
        work: summary(cases.map(|it| log(it.work.to_float()))).mean,
    }
}

let old_path = if args.manifest != () { suites::manifest_path(args.manifest) ?? args.manifest };
let old = if old_path != () { suites::read_manifest(old_path) };
if old != () && (old.settings.library == ()) != (args.library == ()) {
    throw `this suite was made with ${if old.settings.library == () { "no --library" } else { `--library ${old.settings.library}` }}`;
}
let planned = if old == () { plan(args) } else { #{ manifest: old, unreached: [] } };
let built = if old == () { build_suite(planned.manifest) } else { build_suite(old, suites::folder_of(old_path)) };
let settings = built.manifest.settings;
let instances = built.manifest.instances;
let has_twins = settings.get("archive") != ();
let manifest = out_path("manifest.json");
let floor = grade_diagnoses(manifest, out_path("trivial.jsonl"));

let missed = built.missed;
let caveat = `${settings.model} does not come within ${about_suites().most_miss} of the target for ${missed.len()} circuit(s), such as ${missed.get(0)}; another --degree or size moves its range`;
if !missed.is_empty() { note(caveat); }
if built.unproven > 0 { note(`${built.unproven} reference diagnoses are not proven to be the best`); }
let left_out = `${planned.unreached.len()} instance(s) are left out, such as ${planned.unreached.get(0)}: a small twin has no cases of a high level, and a large one none of a low level.`;
let floor_in_words = `The trivial solver, which blames the wrong outputs, has a smallest diagnosis in ${rounded(100.0 * floor.smallest)}% of the cases.`;

let rows = instances.map(|it, index| describe(it, built.shapes[index], floor.instances[index]));
let listing = table(rows, if has_twins {
    ["name", "nodes", "outputs", "fault_coverage", "hardness", "observations", "faults", "work", "trivial"]
} else {
    ["name", "nodes", "target", "complexity", "inputs", "outputs", "depth", "dead_share", "trivial"]
});
let marks = ["consistent", "smallest", "exact", "precision", "recall"];
let folder = suites::folder_of(manifest);
const PLOTTED = 24;
let plotted = rows.extract(0, PLOTTED);
let first = instances[0].name;
report("A diagnosis suite", [
    `${instances.len()} instances from the generator "${settings.model}", with ${settings.cases} cases each. ${usage("SUITE/")}`,
    `manifest.json has the seeds and the checksums, in version ${built.manifest.format_version} of the format ${suites::format()}.`,
    if !missed.is_empty() { warning(caveat) },
    if has_twins { `The work is log10 of the steps that ${settings.backend} takes over a case. It and the injected faults are means.` },
    listing,
    if !planned.unreached.is_empty() { left_out },
    `${floor_in_words} Its marks are the floor for any other:`,
    table([floor], marks),
    plot(#{
        title: (if has_twins { "Hardness" } else { "Complexity" }) + if rows.len() > PLOTTED { ` of the first ${PLOTTED} instances` } else { "" },
        x: "instance", y: if has_twins { "log10 of the steps" } else { "log10 of the largest table" }, categories: plotted.map(|it| it.name),
        series: [
            #{ name: "target", style: "bars", y: plotted.map(|it| it.target) },
            #{ name: "reached", style: "bars", y: plotted.map(|it| if has_twins { it.work } else { it.complexity }) },
        ],
    }),
    draw(read(out_path(`${first}/${first}.${settings.format}`)), #{ title: first }),
]);
print(listing);
if !planned.unreached.is_empty() { print(left_out); }
print(floor_in_words);
print(usage(folder));
if !built.diagnosed_anew.is_empty() {
    print(`${built.diagnosed_anew.len()} instance(s) have other reference diagnoses, which are as good. Every other file has the checksum that the manifest gives.`);
} else if old != () {
    print("Every file has the checksum that the manifest gives.");
}
floor.remove("instances");
#{ manifest: manifest, instances: instances, unreached: planned.unreached, trivial: floor, verified: old != () }
