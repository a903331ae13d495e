//! Write an input of some size, for the benchmarks of commands.

import "inputs" as inputs;

fn parameters() {
    [argument("name", "what to write"), argument("size", "how large it is", #{ kind: "integer" })]
}

// The circuit is drawn first, so that with one seed the observations are those of the lifelike one.
fn observations(size) {
    let system = inputs::lifelike_circuit(size).with_faults("weak");
    par_map(0..10, |number| inject(system, #{ count: 2 }) + #{ circuit: "lifelike" })
}

let size = args.size;
let made = switch args.name {
    "circuit" => [inputs::circuit(size), "bench"],
    "narrow" => [inputs::narrow_circuit(size), "bench"],
    "lifelike" => [inputs::lifelike_circuit(size), "bench"],
    "observations" => [observations(size), "jsonl"],
    "ticks" => [inject_sequence(read("example:circuits/counter.bench"), size), "jsonl"],
    "dimers" => [inputs::dimers(size), "bngl"],
    "workshop" => [inputs::workshop(size).to_string(), "yaml"],
};
#{ file: write(made[0], out_path(`${args.name}.${made[1]}`)) }
