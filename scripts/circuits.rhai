//! The circuit study: fit the generators to a netlist, make twins, inject faults and diagnose them.
//!
//! It follows Provan and Wang, "Automated model generation for complex systems". The output folder
//! gets the twins, their Bayesian networks, the observations and a report. It discloses the
//! original, apart from the files in twins/.

import "cosym:lib/circuit_figures" as figures;
import "cosym:lib/diagnoses" as diagnoses;
import "cosym:lib/fits" as fits;
import "cosym:lib/twins" as twinning;

fn parameters() {
    [
        argument("netlist", "the real circuit [default: a six-bit ALU]", #{ required: false }),
        flag("twins", (), "twins to write for each generator [default: 5, but 2 above 20,000 nodes]", #{ kind: "integer", min: 1, max: 100000 }),
        flag("samples", (), "twins measured at each point of a fit [default: 300, fewer above 500 nodes]", #{ kind: "integer", min: 2 }),
        flag("inject", 1, "faults to inject into each circuit", #{ min: 1 }),
        flag("time_limit", 10.0, "seconds to spend on one diagnosis", #{ min: 0 }),
    ]
}

// Writes a circuit's Bayesian network, injects faults and diagnoses them. A step that fails leaves
// its reason in `problem`, so that the rest of the study goes on.
fn examine(circuit, name, args) {
    let system = circuit.with_faults("one");
    let outcome = #{ name: name, stats: stats(system), diagnosis: (), problem: () };
    try {
        let observation = ();
        try {
            observation = inject(system, #{ count: args.inject });
        } catch {
            // A twin with one output can mask every fault that was drawn for it.
            system = circuit.with_faults("all");
            observation = inject(system, #{ count: args.inject });
        }
        write(system, out_path(`networks/${name}.bif`));
        observation.circuit = name;
        write([observation], out_path(`observations/${name}.jsonl`));
        let settings = #{ probabilities: true, options: #{ time_limit: args.time_limit } };
        outcome.diagnosis = diagnose(system, observation, settings).results[0];
    } catch (problem) {
        outcome.problem = `${problem}`;
    }
    outcome
}

// Only the original's own format holds its cells and its clocks.
fn twins_format(original, args) {
    let own = if args.netlist == () { "bench" } else { extension(args.netlist) };
    if own in ["v", "blif"] && is_synthesised(original) { own } else { "bench" }
}

// Writes and examines the twins from one generator.
fn make_twins(original, name, model, options, args) {
    let known = profile(original, model, options);
    let count = args.twins ?? if original.node_count() > 20000 { 2 } else { 5 };
    par_map(1..=count, |number| {
        let label = `${name}_${model}_${number}`;
        let made = twinning::write_twin(known, 1.0, out_path(`twins/${label}.${twins_format(original, args)}`), original);
        let outcome = examine(made.model, label, args);
        outcome.stats += made.likeness;
        outcome + #{ circuit: made.model, file: made.file }
    }, `${model} twins`)
}

// Fits one generator, and makes and examines its twins.
fn imitate(original, name, model, args) {
    let fitted = ();
    try {
        fitted = fit(original, model, #{ samples: args.samples, also: ["max_degree"] });
    } catch (problem) {
        return #{ model: model, estimate: (), twins: [], verdict: `${model} cannot be fitted: ${problem}` };
    }
    let twins = make_twins(original, name, model, fitted.options, args);
    let estimate = fitted.estimates[0];
    #{ model: model, estimate: estimate, twins: twins, verdict: fits::in_words(model, estimate) }
}

fn fitted_parameter(model) {
    plugins().find(|it| it.kind == "generator" && it.name == model).parameters.find(|it| "fit" in it).name
}

// Each metric of the original, beside its mean over each generator's twins.
fn comparison(original, measured, families) {
    let names = metrics_of(original).map(|metric| metric.name).filter(|name| name in measured) + ["degree_distance", "shared_wires"];
    let rows = names.map(|name| {
        [name, measured.get(name)] + families.map(|family| summary(family.twins.map(|made| made.stats[name])).mean)
    });
    table(rows, ["metric", "original"] + families.map(|family| `${family.model} twins`))
}

// How near the profile twins come, in the measures that a test engineer looks at first.
fn finding(measured, family) {
    let meanings = [
        ["fault_coverage", "the share of the faults that random vectors detect"],
        ["observability", "the chance that a gate's flip reaches an output"],
        ["complexity", "log10 of the largest table that exact diagnosis needs"],
    ];
    let rows = meanings.filter(|it| measured.get(it[0]) != ()).map(|it| {
        [it[0], measured.get(it[0]), summary(family.twins.map(|made| made.stats[it[0]])).mean, it[1]]
    });
    [
        "Its profile twins have other wires, but the same degrees, depth, inputs, outputs and mix of gates. Their logic is tuned to the original's:",
        table(rows, ["metric", "original", "profile twins", "meaning"]),
    ]
}

fn diagnosis_row(outcome) {
    let found = outcome.diagnosis;
    if found == () {
        return [outcome.name, outcome.stats.complexity, (), (), outcome.problem];
    }
    let how = found.backend;
    if "probabilities" !in found {
        how += "; too wide for exact probabilities";
    }
    if !found.optimal {
        how += "; stopped at the time limit, so not proven best";
    }
    [outcome.name, outcome.stats.complexity, found.injected, found.diagnosis, how]
}

let file = args.netlist ?? "example:circuits/alu.bench";
let name = stem(file).split(":").pop();
let original = read(file);
if original.kind() != "system" {
    throw `the study needs a netlist, such as a .bench, .blif or .v file, which ${file} is not; "cosym stats" measures any model`;
}
let real = examine(original, name, args);
let families = ["ws", "sba"].map(|model| imitate(original, name, model, args));
let fitted = families.filter(|family| family.estimate != ());
let profiled = if real.stats.gates > 0 { [#{ model: "profile", twins: make_twins(original, name, "profile", #{ transient: true }, args) }] } else { [] };
let compared = fitted + profiled;
let outcomes = compared.reduce(|all, family| all + family.twins, [real]);

let metrics = comparison(original, real.stats, compared);
let found = table(outcomes.map(diagnosis_row), ["circuit", "complexity", "injected", "diagnosis", "solved by"]);
let size = real.stats;
let introduction = `${name} has ${size.inputs} inputs, ${size.outputs} outputs, ${size.gates} gates and ${size.flip_flops} flip-flops.`;
let on_diagnoses = "A diagnosis is the most probable explanation of one observation. Several faults often explain it\n"
    + "equally well, so it need not be the injected one.";
report(`The circuit study of ${name}`, [
    introduction,
    profiled.map(|family| finding(real.stats, family)),
    draw(original, #{ title: name, caption: "Inputs are on the left, and each level of logic is a column." }),
    (profiled + fitted).map(|family| draw(family.twins[0].circuit, #{ title: family.twins[0].name })),
    "This report and the files beside it disclose the original. To publish the twins, take only the folder twins/.",

    heading("The generators of the paper"),
    "Extended Watts-Strogatz (ws) and extended spatial Barabási-Albert (sba) are fitted so that circuits of the same size "
        + "and mean degree are as hard to diagnose. That complexity is log10 of the largest table in the junction tree of "
        + "a circuit's Bayesian network. They keep nothing else of the original.",
    families.map(|family| if family.estimate?.solved ?? false { family.verdict } else { warning(family.verdict) }),

    heading("The twins beside the original"),
    metrics,

    heading("Diagnosis"),
    "Each component can fail in one way, drawn at random; in every way, if no such fault shows at an output. " + on_diagnoses,
    found,
    if real.diagnosis != () { diagnoses::figures(original, real.diagnosis) },

    heading("Degrees and complexity"),
    "The figures are numbered as in the paper.",
    fitted.map(|family| figures::degrees(original, name, family)),
    fitted.map(|family| figures::sweeps(original, real.stats, family, args.samples)),
]);

print(introduction + "\nTwo generators, small-world (ws) and scale-free (sba), are fitted so that their twins have its complexity:\n"
    + "log10 of the largest table that exact diagnosis needs. Profile twins match its structure too.\n");
let result = #{ original: real.stats, fit: #{}, files: [], diagnoses: #{} };
for family in families {
    print(family.verdict);
    let estimate = family.estimate ?? #{ parameter: fitted_parameter(family.model), value: (), interval: (), solved: false };
    let entry = #{ interval: estimate.interval, solved: estimate.solved, samples: family.estimate?.curve?.reduce(|most, point| max(most, point.metrics.complexity.count), 0) };
    entry.set(estimate.parameter, estimate.value);
    result.fit.set(family.model, entry);
}
for family in compared {
    result.files += family.twins.map(|made| made.file);
}
for outcome in outcomes {
    outcome.diagnosis?.remove("probabilities");
    result.diagnoses.set(outcome.name, outcome.diagnosis ?? #{ problem: outcome.problem });
}
print("\n" + metrics + "\n\n" + found + "\n\n" + on_diagnoses);
result
