//! Make or read a water network, simulate faults in it, and locate them.
//!
//! It writes the network for EPANET (network.inp), its heads at time 0 (heads.csv), what the sensors
//! read in each scenario (readings.csv), and the truth and the diagnosis of each (scenarios.csv).

import "cosym:lib/leaks" as leaks;

fn parameters() {
    [
        argument("network", "an EPANET file [default: a new network]", #{ required: false }),
        flag("junctions", (), "the size of a new network [default: 200]", #{ kind: "integer", min: 2, max: 5000000 }),
        flag("generator", "mesh", "the topology of a new network", #{ plugin: "generator" }),
        flag("scenarios", 100, "how many to simulate; with 0, the network is only solved", #{ min: 0, max: 1000000 }),
        flag("scenario_file", (), "scenarios of your own, in YAML or JSON, in place of random ones"),
        flag("faults", (), "the kinds of fault, separated by commas [default: all that have a weight]"),
        flag("ageing", false, "take the scenarios from a rule model of corrosion, bursts and repairs"),
        flag("ageing_model", (), "a rule model of your own for that"),
        flag("sensors", (), "how many pressure sensors [default: the root of the size, up to 40]", #{ kind: "integer", min: 1 }),
        flag("sensors_at", (), "the junctions that have them, separated by commas"),
        flag("sensor_noise", 0.05, "standard deviation of a reading, in metres", #{ min: 0 }),
        flag("hours", 24.0, "the length of a scenario", #{ min: 0 }),
        flag("candidates", (), "the most places at which a leak is looked for [default: all, up to 1,000 nodes]", #{ kind: "integer", min: 1 }),
        flag("solver", "hydraulic", "the solver, which also designs a new network", #{ plugin: "solver" }),
        flag("backend", (), "the inference backend [default: an exact one]", #{ plugin: "backend" }),
    ]
}

// Snapshots of one long life, from the years in which the network is no longer new.
fn aged_scenarios(study, network, file, count) {
    let years = spaced(20, 60, max(count, 2)).extract(0, count);
    let life = simulate(read_rules(file), #{ time: 60, start: ageing_graph(network), snapshots: years });
    life.snapshots.map(|snapshot| aged_scenario(study, snapshot))
}

if args.network != () && args.junctions != () {
    throw "--junctions is the size of a new network; for a look-alike of a file, use `cosym twin`";
}

let clock = timestamp();
let network = if args.network != () {
    read(args.network)
} else {
    let generator = #{ generator: args.generator, options: args.generator_options };
    water_network(args.junctions ?? 200, generator, #{ solver: args.solver, options: args.solver_options })
};
let setup = clock.elapsed;
let solving = #{ solver: args.solver, options: args.solver_options };
let heads = hydraulics(network, "head", solving);
let seconds = #{ setup: setup, solve: clock.elapsed - setup };

let name = if args.network == () { "a new network" } else { stem(args.network) };
let counted = ["junctions", "tanks", "reservoirs", "pipes", "pumps", "valves"];
let result = stats(network, counted);
let parts = table([result], counted);
let files = [write(network, out_path("network.inp")), write(heads, out_path("heads.csv"))];
print(parts);
let solved = check_hydraulics(network, solving);
if args.scenarios == 0 {
    report(`Water network: ${name}`, [
        parts,
        solved.warnings.map(|it| warning(it.message)),
        leaks::map(network, solved.pressures, "Pressures at time 0", []),
    ]);
    return result + #{ warnings: solved.warnings, files: files, seconds: seconds };
}

clock = timestamp();
let study = study(network, #{
    sensors: args.sensors,
    sensors_at: args.sensors_at?.split(",") ?? [],
    faults: args.faults?.split(",") ?? [],
    hours: args.hours,
    step: args.solver_options.get("step") ?? 3600,
    demand_noise: args.solver_options.get("demand_noise") ?? 0.1,
    sensor_noise: args.sensor_noise,
    solver: args.solver,
    conventions: "hydraulic",
});
let scenarios = if args.scenario_file != () {
    read_scenarios(study, args.scenario_file)
} else if args.ageing || args.ageing_model != () {
    aged_scenarios(study, network, args.ageing_model ?? "example:water/ageing.yaml", args.scenarios)
} else {
    draw_scenarios(study, args.scenarios)
};
let recordings = record(study, scenarios);
let locator = fault_locator(study, args.candidates);
let found = locate(locator, recordings, #{ backend: args.backend, options: args.backend_options });
let outcomes = consequences(recordings);
seconds.solve += clock.elapsed;

let listing = leaks::listing(outcomes, found.verdicts);
files += [write(readings(recordings), out_path("readings.csv")), write(listing, out_path("scenarios.csv"))];
let troubles = leaks::troubles(outcomes, found.scores, suction(study));
for trouble in troubles { note(trouble) }
let warnings = solved.warnings + study_warnings(study).filter(|it| it !in solved.warnings)
    + troubles.map(|trouble| #{ kind: "scenarios", message: trouble });
let verdict = leaks::in_words(found, outcomes.len());
let scores = leaks::comparison(found.scores);
print("\n" + verdict);
if scores != () { print(scores) }

report(`Water network: ${name}`, [
    parts,
    warnings.map(|it| warning(it.message)),
    leaks::maps(network, solved.pressures, sensors(study), outcomes, found.verdicts),
    heading("Locating leaks"),
    verdict,
    scores,
    leaks::distances(found.scores),
    heading("Scenarios"),
    leaks::first_scenarios(outcomes, found.verdicts),
]);

for method in leaks::methods() { found.scores[method[0]].remove("distances"); }
result + #{
    sensors: sensors(study), scenarios: outcomes.len(), location: found.scores, warnings: warnings, files: files,
    seconds: seconds,
}
