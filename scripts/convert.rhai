//! Convert a file to another format.
//!
//! A system becomes its Bayesian network if the new format is one for networks. An edge list
//! becomes a system, with random components, if --library names where to take them from. GraphML
//! whose nodes have the attribute `component` becomes the system that it describes. A .plant
//! file holds components with laws or typed ports, of any library. A reaction model in BNGL,
//! Kappa or SBML becomes a rule model if the new file is .yaml.

import "cosym:lib/outputs" as outputs;

fn parameters() {
    [
        argument("input", "the file to read"),
        argument("output", "the file to write; its extension picks the format", #{ output: true }),
        flag("faults", (), "in a Bayesian network, each component's faults [default: one; all for typed ports]", #{ choices: ["one", "all", "weak"] }),
    ]
}

if extension(args.output) in ["yaml", "yml"] {
    write(read_rules(args.input).to_string(), args.output);
} else {
    let holds = format_holds(args.output);
    let model = read(args.input);
    if model.kind() == "topology" && holds != "topology" && (args.library != () || "component" in model.node_attributes()) {
        model = assign(model);
    }
    write(outputs::prepared(model, args.output, args.faults), args.output);
}
print(`Wrote ${args.output}`);
#{ file: args.output }
