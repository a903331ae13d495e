//! Generate a random topology or, with --library, a whole system.
//!
//! `cosym generate NAME --help` lists a generator's own options. With --targets, those that are
//! marked for fitting and left open are fitted, so that the mean of each metric is its target.

import "cosym:lib/fits" as fits;
import "cosym:lib/outputs" as outputs;

fn parameters() {
    [
        argument("generator", "the model of the topology", #{ plugin: "generator" }),
        flag("rent", (), "set the inputs and outputs by Rent's rule: pins per gate * gates^rent in all", #{ kind: "number", min: 0, max: 1 }),
        flag("inputs", (), "how many nodes nothing feeds", #{ kind: "integer", min: 1 }),
        flag("outputs", (), "how many nodes feed nothing", #{ kind: "integer", min: 1 }),
        flag("targets", (), "metrics to fit the generator to, as in complexity=8,clustering=0.2"),
        flag("weights", (), "the weights of the targets, as in complexity=2 [default: 1 each]"),
        flag("faults", (), "in a Bayesian network, each component's faults [default: one; all for typed ports]", #{ choices: ["one", "all", "weak"] }),
        flag("out", (), "the file to write; its extension picks the format [default: in generate-out]", #{ output: true }),
    ]
}

let usual = if args.library == () { "csv" } else { "bench" };
let file = args.out ?? out_path(`${args.generator}.${usual}`);
let holds = format_holds(file);

let clock = timestamp();
let has_components = args.library != () || holds in ["system", "network"];
let options = args.generator_options;
if args.targets != () {
    let settings = #{ options: options, targets: fits::named_numbers(args.targets, ()), metrics: fits::named_numbers(args.weights, 1.0) };
    let fitted = fit_targets(args.generator, settings, if has_components || "complexity" in settings.targets { "" });
    if fitted.estimates.is_empty() {
        throw `${args.generator} has no parameter left to fit to --targets`;
    }
    for estimate in fitted.estimates {
        note(fits::in_words(args.generator, estimate));
    }
    options = fitted.options;
}
let model = generate(args.generator, options);
if args.rent != () || args.inputs != () || args.outputs != () {
    model = model.with_terminals(#{ rent: args.rent, inputs: args.inputs, outputs: args.outputs });
}
let result = #{ nodes: model.node_count(), edges: model.edge_count(), options: options };
if model.kind() == "topology" && has_components {
    model = assign(model);
}
if args.out == () && model.kind() == "plant" {
    file = out_path(`${args.generator}.${plant_formats(model)[0]}`);
}
model = outputs::prepared(model, file, args.faults);
result.seconds = #{ setup: 0.0, solve: clock.elapsed };

result.file = write(model, file);
print(`Generated ${result.nodes} nodes and ${result.edges} edges, and wrote ${result.file}`);
result
