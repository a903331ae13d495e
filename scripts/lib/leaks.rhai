//! Shows fault scenarios in a water network, and how well they were diagnosed.

fn methods() {
    [
        ["bayesian", "Bayesian network"],
        ["baseline", "nearest signature"],
        ["baseline_angle", "nearest signature, by angle"],
        ["chance", "a random guess"],
    ]
}

fn joined(items) {
    items.reduce(|all, item| if all == () { `${item}` } else { `${all} ${item}` })
}

// Those of some options that have these names and are given.
fn only(options, names) {
    let kept = #{};
    for name in names { if options.get(name) != () { kept[name] = options[name]; } }
    kept
}

fn map(network, pressures, title, groups) {
    let sources = #{ name: "reservoir or tank", nodes: [] };
    // The operator `in` would copy the map each time.
    for name in network.node_names() { if !pressures.contains(name) { sources.nodes.push(name); } }
    draw(network, #{ title: title, values: pressures, values_name: "pressure (m)", groups: groups + [sources] })
}

// The network with its sensors, and the first few scenarios that have a leak.
fn maps(network, pressures, sensors, outcomes, verdicts) {
    let figures = [map(network, pressures, "Pressures at time 0, and the sensors", [#{ name: "sensor", nodes: sensors }])];
    for (outcome, index) in outcomes {
        let leaks = outcome.faults.filter(|fault| fault.fault == "leak").map(|fault| fault.at);
        if leaks.is_empty() || verdicts[index] == () { continue; }
        let suspects = verdicts[index].suspects.filter(|it, rank| it[0] in pressures && (rank == 0 || it[1] >= 0.1));
        figures.push(draw(network, #{
            title: `Scenario ${index + 1}: ${if leaks.len() == 1 { "a leak at " + leaks[0] } else { `${leaks.len()} leaks` }}`,
            groups: [
                #{ name: "sensor", nodes: sensors },
                #{ name: "true leak", nodes: leaks },
                #{ name: "suspected", nodes: suspects.map(|it| it[0]) },
            ],
        }));
        if figures.len() == 4 || pressures.len() > 3000 { break; }
    }
    figures
}

// A row for each scenario: the truth, what came of it, and the diagnosis.
fn listing(outcomes, verdicts) {
    let rows = [];
    for (outcome, index) in outcomes {
        let faults = outcome.faults;
        let verdict = verdicts[index];
        let each = |key| if faults.len() == 1 { faults[0][key] } else { joined(faults.map(|fault| fault[key])) };
        rows.push([
            index + 1, each.call("fault") ?? "ok", each.call("at"), each.call("size"), each.call("start"),
            outcome.emitted, outcome.lost_supply, outcome.lowest_pressure, joined(outcome.cut_off),
            verdict?.fault, verdict?.probability, verdict?.at, verdict?.nearest?[0]?[0], outcome.failure,
            joined(outcome.warnings.map(|it| it.kind)),
        ]);
    }
    table(rows, [
        "scenario", "fault", "at", "size", "start_hour", "emitted", "lost_supply", "lowest_pressure", "cut_off",
        "diagnosis", "probability", "diagnosed_at", "nearest_signature", "failure", "warnings",
    ])
}

fn first_scenarios(outcomes, verdicts) {
    let first = rows(listing(outcomes.extract(0, 20), verdicts));
    [
        `The first ${first.len()}. scenarios.csv has them all, with each fault's size and consequences.`,
        table(first, ["scenario", "fault", "at", "diagnosis", "probability", "diagnosed_at"]),
    ]
}

fn percent(share) {
    `${rounded(100 * share, 3)}%`
}

fn troubles(outcomes, scores, suction) {
    let cut = outcomes.filter(|it| !it.cut_off.is_empty()).len();
    let sucking = outcomes.filter(|it| suction == () && (it.lowest_pressure ?? 0.0) < 0.0);
    let by_noise = if sucking.some(|it| it.faults.is_empty()) { ", some of them from --demand-noise alone" } else { "" };
    let short = outcomes.filter(|it| it.warnings.some(|w| w.kind == "short_supply")).len();
    let failed = outcomes.filter(|it| it.failure != ()).len();
    let strained = outcomes.filter(|it| it.warnings.some(|w| w.kind.starts_with("pump") || w.kind.starts_with("valve")));
    let impossible = outcomes.filter(|it| it.warnings.some(|w| w.kind == "impossible_pressure"));
    let counted = [
        [cut, "lose supply: see `lost_supply` and `cut_off`"],
        [short, "have too little pressure for some demand: see `lost_supply`"],
        [sucking.len(), "meet their demands only at negative pressure" + by_noise + ": see `lowest_pressure`"],
        [strained.len(), "have a pump or a valve that cannot do as it is set to: see `warnings`"],
        [impossible.len(), "have pressures that no network can have: see `warnings`"],
        [failed, "have no solution, and so no readings: see `failure`"],
    ];
    let all = outcomes.len();
    let troubles = counted.filter(|it| it[0] > 0).map(|it| `${it[0]} of ${all} scenarios ${it[1]} in scenarios.csv`);
    if suction != () {
        troubles.push(`even without a fault, the demand at ${suction.at} is met only at ${rounded(suction.pressure, 3)} m `
            + `of pressure, at hour ${suction.hour}; check the network's pumps, tanks and demands`);
    }
    if (scores?.detected ?? 1.0) < 0.5 {
        troubles.push("most faults are too small to tell from the noise in this network; lower --demand-noise and "
            + "--sensor-noise, add --sensors, or give larger faults in a --scenario-file and a --library");
    }
    troubles
}

fn in_words(found, scenarios) {
    let scores = found.scores;
    let words = `The diagnosis model was built from ${found.runs} runs of its own, with leaks in ${found.candidates} places. `
        + `Of ${scenarios} other scenarios, ${scores.leaks} have a leak.`;
    if scores.detected != () { words += ` It raises an alarm in ${percent(scores.detected)} of those with a fault.`; }
    if scores.false_alarms != () { words += ` False alarms: ${percent(scores.false_alarms)}.`; }
    if scores.kind_accuracy != () { words += ` It names the kind of fault, or rightly none, in ${percent(scores.kind_accuracy)}.`; }
    words
}

fn comparison(scores) {
    if scores.leaks == 0 { return; }
    let rows = methods().map(|method| {
        let score = scores[method[0]];
        let figures = [100 * score.exact, 100 * score.top_5, 100 * score.within_300_m, score.mean_distance];
        [method[1]] + figures.map(|figure| round(figure).to_int())
    });
    table(rows, ["method", "exact (%)", "in top 5 (%)", "within 300 m (%)", "mean distance (m)"])
}

fn distances(scores) {
    if scores.leaks == 0 { return; }
    let series = methods().map(|method| {
        let distances = scores[method[0]].distances;
        #{ name: method[1], x: distances, y: spaced(0, 1, distances.len() + 1).extract(1), style: "steps" }
    });
    plot(#{ title: "How far off the first choice is", x: "metres along the pipes", y: "share of leaks found", series: series })
}
