//! Inputs of any size for the benchmarks of growth. All are drawn from the seed.

/// A small world, whose width grows with its size.
fn graph(nodes) {
    generate("ws", #{ nodes: nodes, degree: 4, p: 0.1 })
}

/// Random logic on a small world.
fn circuit(nodes) {
    graph(nodes).with_terminals(#{ inputs: nodes / 10, outputs: nodes / 10 }).assign()
}

/// Logic that stays narrow however long it is, so that exact inference on it is linear.
fn narrow_circuit(nodes) {
    generate("ws", #{ nodes: nodes, degree: 4, p: 0 }).with_terminals(#{ inputs: nodes / 10, outputs: nodes / 10 }).assign()
}

/// Logic with the structure of a real design.
fn lifelike_circuit(nodes) {
    let alu = read("example:circuits/alu.bench");
    twin_of(profile(alu), nodes.to_float() / alu.node_count())
}

fn epidemic(people) {
    read_rules("example:rules/sir_general.yaml").with_parameters(#{ N: people })
}

/// The text of the bundled BNGL model, with this many receptors at the same concentration.
fn dimers(receptors) {
    let text = read_text("example:rules/dimers.bngl");
    text.replace(")  200", `) ${receptors}`);
    text.replace("  500", ` ${receptors * 5 / 2}`);
    for rate in ["0.001", "0.002"] {
        text.replace(rate, `${rate} * 200 / ${receptors}`);
    }
    text
}

/// A model with this many rules, each of which moves a node on to the next state.
fn conveyor(count) {
    let steps = #{};
    for at in 0..count {
        steps[`step${at}`] = #{ when: `(p:Part) where p.at == ${at}`, set: #{ "p.at": (at + 1) % count }, delay: "exponential(1)" };
    }
    #{ nodes: #{ Part: #{ at: 0 } }, start: [#{ times: 10, create: "(:Part)" }], rules: steps }
}

/// The bundled workshop, with this many machines.
fn workshop(machines) {
    let model = read_data("example:rules/workshop.yaml");
    model.start[0].times = machines;
    model.parameters.delivery *= machines / 4.0;
    model.remove("stop");
    rules(model)
}

fn genes(count) {
    generate("regulatory", #{ nodes: count })
}

/// A prediction that ranks all pairs of genes at random.
fn guesses(truth) {
    generate("er", #{ nodes: truth.node_count(), degree: 20 }).with_names(truth.node_names())
}

fn numbers(count) {
    spaced(0, 1, count)
}
