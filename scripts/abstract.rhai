//! Hide node types of a rule model, and train the smaller model to behave like it.
//!
//! Writes abstract.yaml, an ordinary model, and a report with the evidence. What the abstract model
//! gets wrong is stated first. With --tolerance, counts of hidden nodes are added until it holds.

import "cosym:lib/abstraction" as abstraction;
import "cosym:lib/abstraction_figures" as figures;
import "cosym:lib/simulation" as simulation;

fn parameters() {
    import "cosym:lib/simulation" as simulation;
    simulation::flags() + [
        flag("hide", (), "the node types to hide, separated by commas", #{ required: true }),
        flag("tolerance", (), "refine until observables are within this fraction of their means, and stop outcomes within this share of the runs", #{ kind: "number", min: 0.001, max: 1 }),
        flag("plain", false, "leave the number of hidden matches out of the rates, as the paper does"),
        flag("merge", false, "make one rule of rules that project alike"),
        flag("also_match", (), "train on this observable or stop outcome too", #{ list: true }),
        flag("goal", 0.02, "the relative error of the throughputs to aim at", #{ min: 0.001, max: 1 }),
        flag("budget", 38000, "the most abstract runs to spend on training", #{ min: 0 }),
        flag("narrow", false, "give the Bayesian network only the edges of the paper's Definition 1"),
        flag("backend", (), "the inference backend, if it is to be a plugin's"),
        flag("validation_runs", (), "the fresh runs of each model; by default, enough for the goal", #{ kind: "integer", min: 2 }),
        flag("sensitivity", (), "the rule whose delay is swept in both models; by default the busiest inexact one"),
    ]
}

fn names(text) {
    text.split(",").map(|name| { let own = name; own.trim(); own }).filter(|name| name != "")
}

let clock = timestamp();
let model = simulation::model(args);
let settings = simulation::settings(args, model);
let setup = clock.elapsed;

let choices = #{ hide: names(args.hide), plain: args.plain, merge: args.merge, given_start: args.start != () };
let matched = args.also_match.reduce(|all, text| all + names(text), []);
let study = abstraction::run(model, choices, settings, #{
    goal: args.goal,
    tolerance: args.tolerance,
    plan: #{ budget: args.budget, matched: matched, narrow: args.narrow, backend: args.backend },
    validation_runs: args.validation_runs,
    rule: args.sensitivity,
});
let seconds = #{ setup: setup, solve: clock.elapsed - setup };
let steps = study.steps;
let last = steps[-1];
let failings = abstraction::failings(last);
let is_wrong = last.check.figures.some(|figure| figure.is_wrong);
if is_wrong {
    failings.push(if args.tolerance == () {
        "With --tolerance, counts of hidden nodes are added until the figures hold."
    } else {
        "No further count of hidden nodes brings it within the tolerance; hide fewer types."
    });
}

let file = write(abstraction::model_file(last), out_path("abstract.yaml"));
let found = analysis_summary(last.analysis);
if "start" in found {
    write(found.start, out_path("start.graphml"));
}
report(`Abstraction of ${stem(args.model)}`, [
    failings.map(|text| warning(text)),
    `Hidden: ${abstraction::listed(choices.hide)}. ${abstraction::verdict(last)}`,
    heading("Validation"),
    figures::validation(last),
    if last.sensitivity != () { last.check.figures.map(|figure| figures::curve(steps, figure.name, figure.name)) },
    if steps.len() > 1 { [heading("Refinement"), figures::refinement(steps)] },
    heading("Projection"),
    figures::projection(last),
    rule_pictures(last.model),
    heading("Dependencies"),
    figures::dependencies(last),
    heading("Delays"),
    figures::delays(last),
    heading("Training"),
    figures::training(last, "The Bayesian network"),
]);

figures::show(last);
if steps.len() > 1 {
    print("\n" + `${figures::refinement(steps)[0]}`);
    print(`Beside a concrete run, one of each step is ${abstraction::listed(steps.map(|step| abstraction::speed(step)))}.`);
}
if is_wrong {
    print(failings[-1]);
}
let known = projection_summary(last.projection);
abstraction::incidence(last) + #{
    model: file,
    wrong: last.check.figures.filter(|figure| figure.is_wrong).map(|figure| figure.name),
    idle: known.idle,
    lost: known.lost,
    counts: known.counts,
    exact: known.exact,
    runs: study.runs,
    concrete_runs: found.runs,
    throughput_error: last.check.mean_error,
    lost_dependencies: found.lost,
    added_dependencies: found.added,
    steps: steps.map(|step| abstraction::outline(step)),
    sensitivity: last.sensitivity,
    seconds: seconds + #{ speed_up: steps.map(|step| abstraction::speed_up(step)) },
}
