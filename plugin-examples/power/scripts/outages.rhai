//! Simulate line outages in a power grid, and locate them from a few meters.
//!
//! The same study is made of the real grid, of twins of it, and of random grids of its size. That
//! shows how well the synthetic grids can stand in for the real one.

fn parameters() {
    [
        argument("file", "a MATPOWER case"),
        flag("count", 3, "how many twins to make, and how many random grids", #{ min: 1, max: 100 }),
        flag("scenarios", 200, "scenarios on each grid; every tenth has no outage", #{ min: 1 }),
        flag("meters", (), "how many branches have a meter of their flow [default: one for every four buses, up to 100]", #{ kind: "integer", min: 1 }),
        flag("noise", 0.5, "the standard deviation of a reading, in MW", #{ min: 0 }),
    ]
}

// Places the meters, records random outages, and locates each from its readings.
fn examine(grid, settings, count) {
    let metered = study(grid, settings);
    let scenarios = draw_scenarios(metered, count);
    let recordings = record(metered, scenarios);
    let found = locate(fault_locator(metered), recordings);
    #{ meters: sensors(metered), readings: readings(recordings), found: found }
}

// The buses at both ends of the branches called `names`.
fn ends_of(grid, names) {
    let buses = [];
    for branch in sites(grid).filter(|site| site.name in names) {
        buses += [branch.from, branch.to];
    }
    buses
}

let real = read(args.file);
let name = stem(args.file);
let likeness = profile(real, "transmission");
let grids = [#{ name: name, model: real }];
for number in 1..=args.count {
    grids.push(#{ name: `twin_${number}`, model: twin_of(likeness) });
}
for number in 1..=args.count {
    let graph = generate("transmission", #{ nodes: real.node_count() });
    grids.push(#{ name: `random_${number}`, model: equip(graph, "power") });
}
for grid in grids.extract(1) {
    write(grid.model, out_path(`${grid.name}.m`));
}

let settings = #{ sensors: args.meters ?? min(100, (real.node_count() + 3) / 4), sensor_noise: args.noise };
let studies = par_map(grids, |grid| examine(grid.model, settings, args.scenarios), "grids");
write(studies[0].readings, out_path("readings.csv"));

let results = [];
for (grid, index) in grids {
    let scores = studies[index].found.scores;
    results.push(stats(grid.model, ["total_load", "mean_flow"]) + #{
        grid: grid.name, branches: grid.model.edge_count(),
        detected: scores.detected, false_alarms: scores.false_alarms,
        exact: scores.bayesian.exact, top_5: scores.bayesian.top_5, chance: scores.chance.exact,
    });
}
let comparison = table(results, ["grid", "branches", "total_load", "mean_flow", "detected", "false_alarms", "exact", "top_5"]);

let outages = contingencies(real);
write(outages, out_path("contingencies.csv"));
let worst = rows(outages);
worst.sort(|a, b| {
    let by_load = sign(b.lost_load - a.lost_load);
    if by_load != 0 { by_load } else { sign((b.max_loading ?? 0.0) - (a.max_loading ?? 0.0)) }
});
worst.truncate(10);

report(`Line outages in ${name}`, [
    `Each grid has ${settings.sensors} flow meters, and ${args.scenarios} scenarios with noise in the loads and the readings.`,
    heading("How often an outage is located"),
    plot(#{
        title: "Outages located", x: "grid", y: "share of the outages", categories: results.map(|it| it.grid),
        series: [
            #{ name: "among five suspects", style: "bars", y: results.map(|it| it.top_5) },
            #{ name: "first suspect", style: "bars", y: results.map(|it| it.exact) },
            #{ name: "by chance", style: "bars", y: results.map(|it| it.chance) },
        ],
    }),
    comparison,
    heading("The grids"),
    [0, 1].map(|index| draw(grids[index].model, #{
        title: grids[index].name,
        groups: [#{ name: "end of a branch with a meter", nodes: ends_of(grids[index].model, studies[index].meters) }],
    })),
    heading(`The worst outages in ${name}`),
    "They are ranked by the load that is cut off, in MW, and then by the largest flow as a share of its rating.",
    table(worst, ["branch", "lost_load", "islands", "max_loading"]),
]);
print(comparison);
#{ grids: results }
