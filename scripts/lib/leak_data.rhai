//! Data sets of leaks, the leaks that are found in readings, and the score of a detector.

// The flags of a data set. Their defaults are those of `write_leak_data`.
fn flags() {
    let share = #{ kind: "number", min: 0, max: 1 };
    [
        flag("days", (), "make one data set of this many days, in place of scenarios", #{ kind: "number", min: 0, max: 3650 }),
        flag("start", (), "the timestamp of the network's time 0, in a data set or in --readings"),
        flag("leaks", (), "how many leaks a data set has [default: one in ten days]", #{ kind: "integer", min: 0 }),
        flag("leak_file", (), "a table of its leaks, in place of random ones"),
        flag("leak_flow", (), "their least and greatest flow, as in 10,20 [default: holes of 8 to 25 mm]", #{ kind: "number", list: true }),
        flag("growing", (), "the share of them that grow slowly [default: 0.3]", share),
        flag("repaired", (), "the share of them that are repaired [default: 0.7]", share),
        flag("roughness_error", (), "the share by which a real roughness may differ from the model's [default: 0.1]", share),
        flag("diameter_error", (), "the same for a diameter [default: 0.05]", share),
        flag("demand_error", (), "the same for a demand [default: 0.1]", share),
        flag("closed_pipes", (), "how many pipes are closed that the model has open [default: 0]", #{ kind: "integer", min: 0 }),
        flag("seasons", (), "the share by which demand rises in summer [default: 0.1]", share),
        flag("weekend", (), "the factor on demand at weekends [default: 0.95]", #{ kind: "number", min: 0 }),
        flag("flows_at", (), "the links that have a flow meter, or none [default: pumps, and the links of reservoirs]"),
        flag("levels_at", (), "the tanks whose level is read, or none [default: all]"),
        flag("demands_at", (), "the junctions whose demand is metered"),
        flag("drift", (), "standard deviation of a sensor's drift in 30 days, in metres [default: 0.01]", #{ kind: "number", min: 0 }),
        flag("gaps", (), "the share of the time for which a sensor reads nothing [default: 0.01]", share),
    ]
}

fn plan_names() {
    [
        "leaks", "leak_file", "leak_flow", "growing", "repaired", "roughness_error", "diameter_error", "demand_error",
        "closed_pipes", "seasons", "weekend", "flows_at", "levels_at", "demands_at", "drift", "gaps",
    ]
}

// Refuses flags that would be passed over.
fn check_flags(args) {
    let is_given = |name| args[name] != () && args[name] != false && args[name] != [];
    let spelt = |name| { let text = "--" + name; text.replace("_", "-"); text };
    let planned = plan_names().filter(is_given);
    if args.days == () && !planned.is_empty() {
        throw `${spelt.call(planned[0])} is for a data set; give its length with --days`;
    }
    let jobs = ["days", "readings", "scenario_file", "faults", "ageing", "ageing_model"].filter(is_given);
    if jobs.len() > 1 && jobs[0] in ["days", "readings"] {
        throw `${spelt.call(jobs[0])} and ${spelt.call(jobs[1])} are for different jobs; give one of them`;
    }
    if args.readings != () && args.network == () { throw "--readings needs the network that they were measured in"; }
    if (args.days ?? args.readings) != () && args.solver != "hydraulic" { throw "--days and --readings need the solver `hydraulic`"; }
    if args.leak_file != () && args.leaks != () { throw "give --leaks or --leak-file, not both"; }
}

fn names(listed) {
    if listed == "none" { [] } else { listed?.split(",") }
}

fn listing(leaks) {
    let columns = ["at", "start_hour", "end_hour", "start", "end", "flow", "evidence", "probability"];
    table(leaks.map(|leak| columns.map(|name| leak[name])), columns)
}

fn in_words(found) {
    let count = found.leaks.len();
    `${if count == 0 { "No leak" } else if count == 1 { "1 leak" } else { `${count} leaks` }} found in `
        + `${rounded(found.hours / 24)} days of readings${if count > 1 { ", the surest first" } else { "" }}.`
}

fn figures(network, found, groups) {
    let marks = found.leaks.extract(0, 8).map(|leak| #{ name: leak.at, x: leak.start_hour / 24 });
    [
        draw(network, #{
            title: "Sensors and leaks",
            groups: [#{ name: "sensor", nodes: found.sensors }] + groups + [#{ name: "leak found", nodes: found.leaks.map(|it| it.at) }],
        }),
        if !found.trend.is_empty() {
            plot(#{
                title: "Measured pressures against the model's", x: "day", y: "mean difference (m)", marks: marks,
                series: [#{ x: found.trend.map(|it| it[0] / 24), y: found.trend.map(|it| it[1]) }],
            })
        },
    ]
}

// Finds the leaks in a file, and writes found.csv. Gives what `find_leaks` does, and that `file`.
fn search(network, path, settings) {
    let found = find_leaks(network, path, settings);
    for trouble in found.warnings { note(trouble) }
    print("\n" + in_words(found));
    if !found.leaks.is_empty() { print(shown(found.leaks)) }
    found + #{ file: write(listing(found.leaks), out_path("found.csv")) }
}

fn shown(leaks) {
    if leaks.is_empty() { return; }
    table(leaks, ["at", "start_hour", "end_hour", "flow", "evidence", "probability"])
}

// `--readings`. Gives the `result` and the `blocks` of the report.
fn measured(network, args) {
    let found = search(network, args.readings, #{ start: args.start, table: args.get("read_options") ?? #{} });
    #{
        result: #{ leaks: found.leaks },
        files: [found.file],
        warnings: found.warnings.map(|it| #{ kind: "readings", message: it }),
        blocks: [heading("Leaks"), in_words(found), shown(found.leaks), figures(network, found, [])],
    }
}

fn marks(score) {
    let rows = [
        ["leaks", score.leaks], ["hits", score.hits], ["hits within a day", score.hits_within_a_day],
        ["false alarms", score.false_alarms], ["mean distance (m)", score.mean_distance], ["mean delay (hours)", score.mean_delay],
        ["economic score", round(score.economic_score).to_int()], ["that of a perfect detector", round(score.perfect_score).to_int()],
    ];
    table(rows, ["score", "value"])
}

fn alarms(score) {
    if !score.alarms.is_empty() { table(score.alarms, ["at", "hour", "verdict", "leak", "distance", "delay", "worth"]) }
}

// `--days`. Gives the same as `measured`.
fn simulated(network, args, sensors_at) {
    let plan = #{
        days: args.days, start: args.start, sensors: args.sensors, sensors_at: sensors_at, sensor_noise: args.sensor_noise,
        step: args.solver_options.get("step"), demand_noise: args.solver_options.get("demand_noise"),
        options: args.solver_options, table: args.get("read_options") ?? #{},
    };
    for name in plan_names() { plan[name] = if name.ends_with("_at") { names(args[name]) } else { args[name] }; }
    let folder = out_path("");
    let data = write_leak_data(network, folder, plan);
    let files = data.files + [
        write(data.leaks, out_path("leaks.csv")), write(data.sensors, out_path("sensors.csv")),
        write(data.network, out_path("true_network.inp")),
    ];
    let truth = rows(data.leaks);
    let result = #{ rows: data.rows, sensors: rows(data.sensors).map(|it| it.column), true_leaks: truth };
    let words = `${data.rows} readings of ${result.sensors.len()} sensors, with ${truth.len()} leak(s).`;
    print("\n" + words);
    let blocks = [
        heading("The data set"), words,
        if !truth.is_empty() { table(truth.extract(0, 100), ["leak", "at", "start_hour", "peak_hour", "end_hour", "peak_flow", "volume_m3"]) },
    ];
    if args.no_diagnosis {
        return #{ result: result, files: files, warnings: data.warnings, blocks: blocks };
    }
    let found = search(network, data.files[0], #{});
    let score = score_leaks(network, folder, found.file);
    print(marks(score));
    let beside = truth.extract(0, 100).map(|leak| leak.near);
    #{
        result: result + #{ leaks: found.leaks, score: score },
        files: files + [found.file],
        warnings: data.warnings,
        blocks: blocks + [
            heading("Leaks found"), in_words(found), marks(score), alarms(score),
            figures(network, found, [#{ name: "true leak", nodes: beside }]),
        ],
    }
}

fn score_flags() {
    [
        flag("within", 300.0, "for leaks: the metres of pipe within which an alarm is a hit", #{ min: 0 }),
        flag("water_price", 0.8, "for leaks: the worth of a cubic metre", #{ min: 0 }),
        flag("crew_cost", 500.0, "for leaks: the cost of searching that far", #{ min: 0 }),
    ]
}

// The folder of a data set, if `path` is one or its list of leaks.
fn folder_of(path) {
    let folder = if path.ends_with("leaks.csv") { path.sub_string(0, path.len() - "leaks.csv".len()) + "." } else { path };
    if checksum(`${folder}/leaks.csv`) != () { folder }
}

// `cosym score` for leaks.
fn grade(folder, args) {
    let prices = #{ within: args.within, water_price: args.water_price, crew_cost: args.crew_cost };
    let score = score_leaks(read(`${folder}/network.inp`, #{}), folder, args.answers, prices, args.get("read_options") ?? #{});
    print(marks(score));
    if args.out != () { report(`Score of ${stem(args.answers)}`, [marks(score), alarms(score)]); }
    score
}
