//! Inject faults into a system, and write what is then observed.
//!
//! Faults and inputs are drawn until the faults show at an output. Each line of observations.jsonl
//! is ready for `cosym diagnose`, and has the faults as its ground truth.

import "cosym:lib/diagnoses" as diagnoses;

fn parameters() {
    [
        argument("system", "a netlist, or a .plant file of components with discrete ports"),
        flag("count", 1, "how many components are faulty at once", #{ min: 0 }),
        flag("cases", 1, "how many observations to make", #{ min: 1, max: 1000000 }),
        flag("together", false, "keep the first faults for every observation"),
        flag("sequence", false, "the lines are consecutive clock ticks from reset; flip-flops can be faulty, and are not observed"),
        flag("ticks", (), "how many ticks a --sequence has [default: --cases if that is above 1, or else 100]", #{ kind: "integer", min: 1, max: 1000000 }),
        flag("faults", "all", "each component's faults: one at random, all of the library's, or a wrong output (weak)", #{ choices: ["one", "all", "weak"] }),
        flag("file", (), "write this .jsonl file in place of a folder", #{ output: true }),
    ]
}

let system = read(args.system).with_faults(args.faults);
let name = stem(args.system);
let settings = #{ count: args.count, circuit: name };
if args.ticks != () && !args.sequence { throw "--ticks goes with --sequence"; }
let ticks = args.ticks ?? if args.cases > 1 { args.cases } else { 100 };
let made = if args.sequence { inject_sequence(system, ticks, settings) } else { [inject(system, settings)] };
while !args.sequence && made.len() < args.cases {
    made.push(if args.together { observe(system, #{ modes: made[0].modes, circuit: name }) } else { inject(system, settings) });
}
let file = write(made, args.file ?? out_path("observations.jsonl"));
print(`Wrote ${made.len()} observation(s) to ${file}`);

if args.file == () || args.out != () {
    report(`Faults injected into ${name}`, [
        draw(system, #{ title: "The faults of line 1", groups: diagnoses::marked(system, "injected", made[0].injected) }),
        table((if args.sequence { made.extract(0, 1) } else { made }).map(|seen, at| [at + 1, seen.modes]), ["line", "faults"]),
    ]);
}
#{ file: file, observations: made.len() }
