//! Make or read a water network, simulate faults in it, and find leaks.
//!
//! It writes the network for EPANET (network.inp), its heads at time 0 (heads.csv), what the sensors
//! read in each scenario (readings.csv), and the truth and the diagnosis of each (scenarios.csv).
//!
//! With --days it writes one long data set of leaks instead. With --readings it looks for leaks in
//! measured data.

import "cosym:lib/leak_data" as leak_data;
import "cosym:lib/leaks" as leaks;

fn parameters() {
    import "cosym:lib/leak_data" as leak_data;
    [
        argument("network", "an EPANET file [default: a new network]", #{ required: false }),
        flag("readings", (), "find the leaks in this table, with the columns hour, pressure_NODE and flow_LINK"),
        flag("junctions", (), "the size of a new network [default: 200]", #{ kind: "integer", min: 2, max: 5000000 }),
        flag("generator", "mesh", "the topology of a new network", #{ plugin: "generator" }),
        flag("scenarios", 100, "how many to simulate; with 0, the network is only solved", #{ min: 0, max: 1000000 }),
        flag("scenario_file", (), "scenarios of your own, in YAML or JSON, in place of random ones"),
        flag("faults", (), "the kinds of fault, separated by commas [default: all that have a weight]"),
        flag("ageing", false, "take the scenarios from a rule model of corrosion, bursts and repairs"),
        flag("ageing_model", (), "a rule model of your own for that"),
        flag("sensors", (), "how many pressure sensors [default: the root of the size, up to 40]", #{ kind: "integer", min: 1 }),
        flag("sensors_at", (), "the junctions that have them, separated by commas"),
        flag("placement", "spread", "whether sensors are spread evenly, or put where they tell leaks apart", #{ choices: ["spread", "distinguish"] }),
        flag("sensor_noise", 0.05, "standard deviation of a reading, in metres", #{ min: 0 }),
        flag("hours", 24.0, "the length of a scenario", #{ min: 0 }),
        flag("no_diagnosis", false, "only write the data"),
        flag("candidates", (), "the most places at which a leak is looked for [default: all, up to 1,000 nodes]", #{ kind: "integer", min: 1 }),
        flag("solver", "hydraulic", "the solver, which also designs a new network", #{ plugin: "solver" }),
        flag("backend", (), "the inference backend [default: an exact one]", #{ plugin: "backend" }),
    ] + leak_data::flags()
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

leak_data::check_flags(args);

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
let sensors_at = args.sensors_at?.split(",") ?? [];
if args.placement == "distinguish" && sensors_at.is_empty() {
    sensors_at = place_sensors(network, args.sensors ?? min(sqrt(result.junctions.to_float()).to_int(), 40));
}
if args.readings != () || args.days != () {
    clock = timestamp();
    let made = if args.days == () { leak_data::measured(network, args) } else { leak_data::simulated(network, args, sensors_at) };
    seconds.solve += clock.elapsed;
    let warnings = solved.warnings + made.warnings;
    report(`Water network: ${name}`, [parts, warnings.map(|it| warning(it.message)), made.blocks]);
    return result + made.result + #{ warnings: warnings, files: files + made.files, seconds: seconds };
}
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
    sensors_at: sensors_at,
    faults: args.faults?.split(",") ?? [],
    hours: args.hours,
    step: args.solver_options.get("step") ?? 3600,
    demand_noise: args.solver_options.get("demand_noise") ?? 0.1,
    sensor_noise: args.sensor_noise,
    demand_model: args.solver_options.get("demand_model"),
    options: leaks::only(args.solver_options, ["required_pressure"]),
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
let outcomes = consequences(recordings);
let found = if args.no_diagnosis {
    #{ verdicts: outcomes.map(|it| ()), scores: () }
} else {
    locate(fault_locator(study, args.candidates), recordings, #{ backend: args.backend, options: args.backend_options })
};
seconds.solve += clock.elapsed;

let listing = leaks::listing(outcomes, found.verdicts);
files += [write(readings(recordings), out_path("readings.csv")), write(listing, out_path("scenarios.csv"))];
let troubles = leaks::troubles(outcomes, found.scores, suction(study));
for trouble in troubles { note(trouble) }
let warnings = solved.warnings + study_warnings(study).filter(|it| it !in solved.warnings)
    + troubles.map(|trouble| #{ kind: "scenarios", message: trouble });
result += #{ sensors: sensors(study), scenarios: outcomes.len(), warnings: warnings, files: files, seconds: seconds };
if args.no_diagnosis {
    report(`Water network: ${name}`, [
        parts,
        warnings.map(|it| warning(it.message)),
        leaks::maps(network, solved.pressures, result.sensors, outcomes, found.verdicts),
    ]);
    return result;
}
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
result + #{ location: found.scores }
