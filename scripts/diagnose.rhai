//! Find the faulty components that explain observations of a system.
//!
//! Each line of the observations gets a most probable diagnosis or, with `--faults weak`, a smallest
//! one. The backend is picked for each line, and named in the result. `cosym inject` makes
//! observations to try it on.

import "cosym:lib/diagnoses" as diagnoses;

fn parameters() {
    [
        argument("system", "a netlist, or a .plant file of components with discrete ports"),
        flag("observations", (), "JSON lines, each with `inputs` and `outputs`: maps from wires to values", #{ required: true }),
        flag("faults", "all", "each component's faults: one at random, all of the library's, or any output (weak)", #{ choices: ["one", "all", "weak"] }),
        flag("best", 1, "how many diagnoses to find; none contains a better one", #{ min: 1, max: 1000000 }),
        flag("together", false, "the observations are all of the same faults, and get one diagnosis"),
        flag("sequence", false, "the lines are consecutive clock ticks from reset, with the same faults throughout; flip-flops can be faulty"),
        flag("advise", false, "also give the wire to probe and the inputs to apply that tell most about which diagnosis is right"),
        flag("groups", true, "give the components that could take the place of each faulty one"),
        flag("probabilities", false, "also give each component's probability of being faulty, if the system is narrow enough"),
        flag("wcnf", false, "also write each problem as a WCNF file, for other MaxSAT solvers"),
        flag("backend", (), "the backend [default: whichever exact one suits]", #{ plugin: "backend" }),
    ]
}

let clock = timestamp();
let system = read(args.system).with_faults(args.faults);
let name = stem(args.system);
let observations = read_observations(system, args.observations, #{ circuit: name });
let settings = #{
    best: args.best,
    together: args.together,
    sequence: args.sequence,
    groups: args.groups,
    advise: args.advise,
    probabilities: args.probabilities,
    backend: args.backend,
    options: args.backend_options,
};
if args.wcnf {
    for problem in diagnosis_problems(system, observations, #{ together: args.together, sequence: args.sequence, options: args.backend_options }) {
        write(problem.text, out_path(`${name}-${problem.line}.${problem.extension}`));
    }
}
let setup = clock.elapsed;
let found = diagnose(system, observations, settings);
found.seconds = #{ setup: setup, solve: clock.elapsed - setup };

let unproven = found.results.filter(|result| !result.optimal).len();
let caveat = `${unproven} of ${found.results.len()} result(s) are the best that was found, and not proven to be the best`;
if unproven > 0 {
    note(caveat);
}
let weakened = found.results.filter(|result| "faults" in result).len();
if weakened > 0 {
    note(`for ${weakened} result(s) none of the library's faults were found in time, so their components may output anything`);
}
let advice = if args.advise { diagnoses::advice(found.results) } else { [] };
let ties = if args.best == 1 { "Each diagnosis is one of the best: others may be as good, and --best lists them." };
let likeliest = if found.results.some(|result| "probabilities" in result) {
    diagnoses::likeliest(found.results, if found.results.len() == 1 { 10 } else { 3 })
};
if !args.json {
    print(diagnoses::overview(found.results));
    if ties != () { print(ties); }
    for sentence in advice { print(sentence); }
    if likeliest != () {
        print("");
        print(likeliest);
    }
}
if args.out != () {
    const DRAWN = 3;
    const PLOTTED = 40;
    report(`Diagnosis of ${name}`, [
        if unproven > 0 { warning(`${caveat}.`) },
        ties,
        diagnoses::overview(found.results),
        advice,
        likeliest,
        if found.results.len() in 2..=PLOTTED { diagnoses::sizes(found.results) },
        if found.results.len() > DRAWN { `The first ${DRAWN} of the ${found.results.len()} lines are drawn below.` },
        found.results.extract(0, DRAWN).map(|result| [heading(`Line ${result.line}`), diagnoses::figures(system, result)]),
    ]);
}
found
