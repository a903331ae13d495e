//! The tables and plots of an abstraction.

import "cosym:lib/abstraction" as abstraction;

/// A table of throughputs or figures in both models.
fn comparisons(what, all) {
    if all.is_empty() {
        return;
    }
    let rows = all.map(|one| {
        let unit = if one.is_outcome { " points" } else { "%" };
        let interval = `${rounded(100 * one.interval[0], 2)} to ${rounded(100 * one.interval[1], 2)}`;
        [one.name, one.concrete.value, one.abstracted.value, `${rounded(100 * one.error, 2)}${unit}`, interval, if one.is_wrong { "wrong" } else { "" }]
    });
    table(rows, [what, "concrete", "abstract", "error", "95% interval", ""])
}

/// What a step's validation found.
fn validation(step) {
    let check = step.check;
    [
        comparisons("outcome or observable", check.figures),
        comparisons("throughput of", check.throughputs),
        `An error is relative to the concrete value; that of an outcome is in percentage points of the runs. It is marked wrong if it is beyond the tolerance and beyond three standard errors. The root mean square error is ${abstraction::percent(check.rms_error)}. The paper's distance M, the product of the signed errors, is ${rounded(check.m, 3)}.`,
    ]
}

/// A series for `plot`: means, within their 95% intervals.
fn interval_series(label, x, estimates) {
    #{
        name: label, x: x, y: estimates.map(|one| one.value),
        low: estimates.map(|one| one.value - 1.96 * one.error), high: estimates.map(|one| one.value + 1.96 * one.error),
    }
}

/// The mean of each observable over time, in both models.
fn courses(step) {
    step.check.courses.map(|course| {
        let worst = course.points.reduce(|most, point| max(most, abs(point.error)), 0.0);
        plot(#{
            title: course.name, x: "time", y: course.name,
            series: [
                interval_series("concrete", course.times, course.points.map(|point| point.concrete)),
                interval_series("abstract", course.times, course.points.map(|point| point.abstracted)) + #{ dashed: true },
            ],
            caption: `Means, with 95% intervals. They differ by at most ${abstraction::percent(worst)} of the highest concrete mean.`,
        })
    })
}

/// The errors at each setting of the parameters that are varied, if any are.
fn settings(step) {
    let points = step.check.points;
    if points.is_empty() {
        return;
    }
    let error = |one| `${rounded(100 * one.error, 2)} ± ${rounded(50 * (one.interval[1] - one.interval[0]), 2)}${if one.is_outcome { " points" } else { "%" }}`;
    let rows = points.map(|point| point.setting.map(|one| one.value) + point.figures.map(error) + [point.verdict]);
    table(rows, points[0].setting.map(|one| one.name) + points[0].figures.map(|one| `error of ${one.name}`) + ["verdict"])
}

/// Where the events of a model go, and what to hide. The command for that is `start`, the types, and `end`.
fn advice(found, start, end) {
    let rows = found.rules.map(|one| [one.rule, one.firings, abstraction::percent(one.share), abstraction::listed(one.changes)]);
    let cut = if found.is_cut { "The start of a run" } else { "A run" };
    let blocks = [`${cut} has ${rounded(found.events, 3)} events.`, table(rows, ["rule", "firings", "share", "changes"])];
    if found.suggestions.is_empty() {
        return blocks + ["No set of types takes most of the events with it and leaves the observables, so hiding would save little time."];
    }
    let joined = |types| types.reduce(|all, name| if all == () { name } else { `${all},${name}` });
    let rows = found.suggestions.map(|one| [joined.call(one.hide), one.events, `${rounded(one.saving, 2)}x`, abstraction::listed(one.lost)]);
    blocks + [
        table(rows, ["hide", "events left", "fewer by", "observables of hidden nodes"]),
        `Try: ${start} --hide ${rows[-1][0]} ${end}`,
    ]
}

/// What a step's projection keeps.
fn projection(step) {
    let known = projection_summary(step.projection);
    let delays = analysis_summary(step.analysis).delays;
    let values = rules_map(step.model).get("parameters");
    let rows = known.rules.map(|rule, at| {
        let delay = delays[at];
        let scale = if delay.parameter != () { values[delay.parameter] };
        [abstraction::listed(rule.stands_for), if rule.exact { "yes" } else { "no" }, delay.chosen, scale]
    });
    [
        `Idle rules, which are dropped: ${abstraction::listed(known.idle)}. Counts of hidden nodes: ${abstraction::listed(known.counts)}.`,
        abstraction::dropped(step),
        step.get("notes"),
        table(rows, ["rule", "exact", "delay", "trained scale of its rate or mean"]),
    ]
}

/// One of the matrices of `abstraction::incidence`.
fn matrix(step, key) {
    let names = analysis_summary(step.analysis).incidence.rows;
    let values = abstraction::incidence(step)[key];
    let rows = [];
    for affected in names {
        rows.push([affected] + names.map(|cause| values[affected][cause]));
    }
    table(rows, ["abstract rule"] + names)
}

/// The matches that are made and ended, and the dependencies that are lost and added.
fn dependencies(step) {
    let found = analysis_summary(step.analysis);
    let in_words = |all| abstraction::listed(all.map(|one| `${one.cause} ${one.relation} ${one.affected}`));
    [
        "The mean change in the number of each abstract rule's matches when the concrete rule of a column fires:",
        matrix(step, "incidence"),
        "The matches that it makes:",
        matrix(step, "enabling"),
        "The matches that it ends:",
        matrix(step, "disabling"),
        if found.lost == () {
            "The concrete rules have too many matches to follow, so their dependencies are not compared."
        } else {
            [`Dependencies that the abstract rules lose: ${in_words.call(found.lost)}.`, `Dependencies that they add: ${in_words.call(found.added)}.`]
        },
    ]
}

/// The measured delays of each abstract rule, beside the distribution that fits best.
fn delays(step) {
    analysis_summary(step.analysis).delays.filter(|delay| !delay.fits.is_empty()).map(|delay| {
        let times = delay.survival.map(|point| point[0]);
        let best = delay.fits[0];
        let values = abstraction::listed(best.parameters.map(|value| rounded(value, 3)));
        let why = if step.ending == "learned" || delay.chosen.starts_with(best.family) { "" } else {
            ": a fit replaces a delay only if the rule is inexact, its delay reads no attribute, and its waits cluster"
        };
        plot(#{
            title: delay.rule, x: "time since the match appeared", y: "share not yet fired",
            series: [
                #{ name: "measured", x: times, y: delay.survival.map(|point| point[1]), style: "steps" },
                #{ name: `best fit: ${best.family}(${values})`, x: times, y: delay.survival.map(|point| point[2]), dashed: true },
            ],
            caption: `${delay.fired} matches fired, and ${delay.disabled} were disabled first. Before training, the rule gets ${delay.chosen}${why}.`,
        })
    })
}

/// The throughputs in the first rounds and in the one that is kept, with the paper's M.
fn rounds(step) {
    let targets = analysis_summary(step.analysis).throughputs;
    let best = step.best;
    let all = step.rounds;
    let shown = [0, 1, 2].filter(|at| at < best) + [best];
    let rounds = shown.map(|at| all[at]);
    let count = step.network.rules.len();
    let rows = [];
    for (name, at) in step.network.rules {
        rows.push([name, targets[name]] + rounds.map(|one| targets[name] * exp(one.point.deviations[at])));
    }
    let distance = |one| one.point.deviations.extract(0, count).reduce(|product, deviation| product * (1 - exp(deviation)), 1.0);
    rows.push(["M", ()] + rounds.map(distance));
    rows.push(["RMS error", ()] + rounds.map(|one| one.error));
    table(rows, ["throughput of", "concrete"] + shown.map(|at| `round ${at + 1}${if at == best { " (kept)" } else { "" }}`))
}

/// How the error fell in training.
fn progress(step) {
    let runs = step.rounds.map(|one| one.runs);
    let why = #{ noise: "the error was within sampling noise", stalled: "it came no closer", budget: "the budget was spent", effort: "further runs would have had too many events" };
    plot(#{
        title: "Training", x: "abstract runs", y: "RMS error of log throughputs", log_y: true,
        series: [
            #{ name: "error", x: runs, y: step.rounds.map(|one| one.error), style: "both" },
            #{ name: "sampling noise", x: runs, y: step.rounds.map(|one| one.noise), dashed: true },
        ],
        caption: `It ended because ${why[step.ending]}.`,
    })
}

/// The network and the course of training, if there was any.
fn training(step, title) {
    if step.rounds.is_empty() { "The Bayesian network had nothing to train." } else { [rounds(step), network_picture(step.network, title), progress(step)] }
}

/// One figure of the concrete model, and of the first and the last abstract one, against a rule's delay.
fn curve(steps, name, title) {
    let swept = steps.filter(|step| step.get("sensitivity") != ());
    let x = swept[0].sensitivity.factors;
    let line = |label, estimates| interval_series(label, x, estimates) + #{ style: "both" };
    let series = [];
    for (step, at) in swept {
        let points = step.sensitivity.curves.find(|one| one.name == name)?.value;
        if points != () {
            if series.is_empty() {
                series.push(line.call("concrete", points.map(|point| point.concrete)));
            }
            series.push(line.call(if at == 0 { "abstract" } else { "refined" }, points.map(|point| point.abstracted)));
        }
    }
    let rule = swept[0].sensitivity.rule;
    plot(#{ title: title, x: `factor on the rate or mean delay of ${rule}`, y: name, log_x: true, series: series, caption: "Means, with 95% intervals." })
}

/// Accuracy against work, for each step of refinement.
fn refinement(steps) {
    let worst = |step| step.check.figures.reduce(|most, figure| max(most, abs(figure.error)), 0.0);
    let rows = steps.map(|step, at| {
        [at + 1, step.added, abstraction::percent(worst.call(step)), abstraction::percent(step.check.mean_error), step.check.events[1], step.runs, step.check.verdict]
    });
    let points = steps.map(|step, at| #{ name: `step ${at + 1}`, x: [step.check.events[1]], y: [100 * worst.call(step)], style: "points" });
    let concrete = steps[-1].check.events[0];
    [
        table(rows, ["step", "keeps", "worst observable or outcome", "mean throughput error", "events in a run", "training runs", "verdict"]),
        plot(#{
            title: "Accuracy against speed", x: "events in a run", y: "error of the worst figure, %",
            series: points + [#{ name: "the concrete model's events", x: [0, concrete], y: [0, 0], style: "line", dashed: true }],
            caption: "Events stand in for time, which depends on the machine; the command prints the measured speed.",
        }),
    ]
}

/// Prints what a step gets wrong, how it compares, and how fast it is.
fn show(step) {
    for text in abstraction::failings(step) {
        print(text);
    }
    for block in (validation(step).extract(0, 2) + [settings(step)]).filter(|block| block != ()) {
        print("\n" + `${block}`);
    }
    print("\n" + abstraction::verdict(step));
    for text in abstraction::dropped(step) {
        print(text);
    }
    print(`A run of the abstract model is ${abstraction::speed(step)} as a concrete one.`);
}
