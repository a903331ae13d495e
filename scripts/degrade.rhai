//! Generate a circuit, let it wear out under rewriting rules, and diagnose it along the way.
//!
//! At each inspection the rewritten graph is a circuit again, with stuck gates and broken wires. It
//! is tested on random inputs, and what it outputs is diagnosed against the design.

fn parameters() {
    [
        argument("netlist", "the design [default: a new twin of a six-bit ALU]", #{ required: false }),
        flag("rules", "example:circuits/wear.yaml", "the rule model; `cosym examples circuits/wear.yaml` prints the bundled one, which says what it must have"),
        flag("set", (), "change a parameter of the rules, as in ageing=0.1", #{ list: true }),
        flag("time", 20.0, "how long the circuit ages", #{ min: 0 }),
        flag("inspections", 10, "how often it is tested", #{ min: 1, max: 10000 }),
        flag("tests", 20, "input vectors at each inspection", #{ min: 1, max: 10000 }),
        flag("time_limit", 10.0, "seconds to spend on one diagnosis", #{ min: 0 }),
    ]
}

// Tests the circuit that a snapshot describes, and diagnoses the design.
fn inspect(design, snapshot, args) {
    let names = design.node_names();
    if snapshot.node_count() != names.len() {
        throw "the rules may change wires and attributes, but must keep every node";
    }
    let modes = #{};
    let faulty = [];
    let broken = snapshot.node_values("broken_wires");
    for (fault, node) in snapshot.node_values("fault") {
        if fault != "" { modes.set(names[node], fault); }
        if fault != "" || broken[node] > 0 { faulty.push(names[node]); }
    }
    let worn = assign(snapshot.with_names(names));
    let seen = [];
    for test in 0..args.tests { seen.push(observe(worn, #{ modes: modes })); }
    let settings = #{ together: true, options: #{ time_limit: args.time_limit } };
    let found = ();
    try { found = diagnose(design, seen, settings).results[0]; } catch {}
    // A broken wire is none of the library's faults, and many faults may not be explained in time.
    if found?.diagnosis == () {
        found = diagnose(design.with_faults("weak"), seen, settings).results[0];
    }
    let diagnosis = found.diagnosis ?? [];
    #{
        faulty: faulty, diagnosis: diagnosis, right: diagnosis.filter(|name| name in faulty),
        wires: worn.edge_count(), optimal: found.optimal,
    }
}

let design = if args.netlist == () { twin(read("example:circuits/alu.bench")) } else { read(args.netlist) };
if design.kind() != "system" {
    throw `${args.netlist} is a ${design.kind()}, but only a netlist can be tested`;
}
let times = spaced(0, args.time, args.inspections + 1);
let run = simulate(read_rules(args.rules).with_parameters(args.set), #{ time: args.time, start: design, snapshots: times });
let snapshots = run.snapshots;
let inspections = par_map(0..snapshots.len(), |at| inspect(design, snapshots[at], args) + #{ time: times[at] }, "inspections");

let file = write(design, out_path("design.bench"));
write(inspections, out_path("inspections.jsonl"));
write(snapshots[-1].with_names(design.node_names()), out_path("worn.graphml"));
let counts = table(
    inspections.map(|it| [it.time, it.wires, it.faulty.len(), it.diagnosis.len(), it.right.len(), if it.optimal { "yes" } else { "no" }]),
    ["time", "wires", "faulty gates", "blamed", "rightly", "proven best"]);
let last = inspections[-1];
let right = last.right;
report("A circuit wears out", [
    "Gates age, stick and lose wires under stochastic rewriting rules. Each inspection finds the most probable faults that " +
    `explain ${args.tests} random tests. It misses faults that no test exposes, and may blame a neighbour that explains as much.`,
    plot(#{
        title: "Faults and diagnoses", x: "time", y: "gates",
        series: [["faulty", "faulty", 1], ["diagnosis", "blamed", 3], ["right", "rightly blamed", 2]].map(|line| {
            #{ name: line[1], colour: line[2], style: "both", x: times, y: inspections.map(|it| it[line[0]].len()) }
        }),
    }),
    draw(design, #{ title: `At time ${rounded(last.time)}`, groups: [
        #{ name: "missed", nodes: last.faulty.filter(|name| name !in right) },
        #{ name: "rightly blamed", nodes: last.right },
        #{ name: "wrongly blamed", nodes: last.diagnosis.filter(|name| name !in right) },
    ] }),
    counts,
]);
print(counts);
#{ design: file, inspections: inspections }
