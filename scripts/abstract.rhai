//! Make a faster model that behaves like a rule model, by hiding some of its node types.
//!
//! With --tolerance it searches for the fastest model that holds, and says whether it does. It writes
//! abstract.yaml, an ordinary model, and a report with the evidence. Without --hide it shows where the
//! events go, and what is worth hiding.

import "cosym:lib/abstraction" as abstraction;
import "cosym:lib/abstraction_figures" as figures;
import "cosym:lib/simulation" as simulation;

fn parameters() {
    import "cosym:lib/simulation" as simulation;
    simulation::flags() + [
        flag("hide", (), "the node types to hide, separated by commas; without it, some are suggested"),
        flag("tolerance", (), "search for the fastest model whose observables are within this fraction, and whose stop outcomes are within this share of the runs", #{ kind: "number", min: 0.001, max: 1 }),
        flag("vary", (), "make the model hold over a range of a parameter, as name=low:high", #{ list: true }),
        flag("only", (), "the observables and stop outcomes that must hold; by default all", #{ list: true }),
        flag("effort", 1.0, "multiplies the concrete runs that a search may make; 1 is 80 million events", #{ min: 0.001, max: 10000 }),
        flag("plain", false, "leave the number of hidden matches out of the rates, as the paper does"),
        flag("merge", false, "make one rule of rules that project alike"),
        flag("also_match", (), "train on this observable or stop outcome too", #{ list: true }),
        flag("goal", 0.02, "the relative error of the throughputs to aim at", #{ min: 0.001, max: 1 }),
        flag("budget", 38000, "the most abstract runs to spend on training", #{ min: 0 }),
        flag("narrow", false, "give the Bayesian network only the edges of the paper's Definition 1"),
        flag("backend", (), "the inference backend, if it is to be a plugin's"),
        flag("validation_runs", (), "the concrete runs to check a model with; by default as many as are needed", #{ kind: "integer", min: 2 }),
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

if args.hide == () {
    let advice = suggest_hiding(model, settings);
    let blocks = figures::advice(advice, `cosym abstract ${args.model}`, `--time ${rounded(args.time, 9)} --tolerance ${args.tolerance ?? 0.05}`);
    for block in blocks {
        print(`${block}` + "\n");
    }
    if args.out != () {
        report(`The events of ${stem(args.model)}`, blocks);
    }
    return advice + #{ seconds: #{ setup: setup, solve: clock.elapsed - setup } };
}

let choices = #{ hide: names(args.hide), plain: args.plain, merge: args.merge, given_start: args.start != () };
let all_names = |texts| texts.reduce(|all, text| all + names(text), []);
let study = abstraction::run(model, choices, settings, #{
    goal: args.goal,
    tolerance: args.tolerance,
    vary: all_names.call(args.vary),
    judged: all_names.call(args.only),
    effort: args.effort,
    plan: #{ budget: args.budget, matched: all_names.call(args.also_match), narrow: args.narrow, backend: args.backend },
    validation_runs: args.validation_runs,
    rule: args.sensitivity,
});
let seconds = #{ setup: setup, solve: clock.elapsed - setup };
let steps = study.steps;
let last = steps[-1];
let failings = abstraction::failings(last);
let verdict = last.check.verdict;
let advice = if verdict == "holds" || last.check.weakest == () {
    []
} else if args.tolerance == () && args.vary.is_empty() {
    ["With --tolerance, the fastest model that holds is searched for."]
} else if verdict == "fails" || last.check.proven_error > study.tolerance {
    ["No model that was tried holds, and this is the best of them. Hide fewer types, or allow a larger --tolerance."]
} else {
    ["A larger --effort makes more concrete runs, and four times as many halve the intervals. --only names the observables that matter."]
};

let file = write(abstraction::model_file(last), out_path("abstract.yaml"));
let found = analysis_summary(last.analysis);
if "start" in found {
    write(found.start, out_path("start.graphml"));
}
report(`Abstraction of ${stem(args.model)}`, [
    failings.map(|text| warning(text)),
    if verdict == "holds" { last.conclusion } else { warning(last.conclusion) },
    advice,
    `Hidden: ${abstraction::listed(choices.hide)}. ${abstraction::verdict(last)}`,
    heading("Validation"),
    figures::courses(last),
    figures::validation(last),
    figures::settings(last),
    if last.sensitivity != () { [heading("Sensitivity"), last.check.figures.map(|figure| figures::curve(steps, figure.name, figure.name))] },
    if steps.len() > 1 { [heading("The models that were tried"), figures::refinement(steps)] },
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
    print(`Beside a concrete run, one of each is ${abstraction::listed(steps.map(|step| abstraction::speed(step)))}.`);
}
print(abstraction::cost(study));
print("\n" + last.conclusion);
for text in advice {
    print(text);
}
let known = projection_summary(last.projection);
abstraction::incidence(last) + #{
    model: file,
    verdict: verdict,
    bound: last.check.bound,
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
    seconds: seconds + abstraction::times(study),
}
