//! A case study of Bapodra and Heckel (FASE 2013): the paper's plain projection, and then the fastest model that holds.

import "cosym:lib/abstraction" as abstraction;
import "cosym:lib/abstraction_figures" as figures;

/// The flags of a case study.
fn flags(tolerance) {
    [
        flag("tolerance", tolerance, "how close the global figures of the refined model are to be", #{ min: 0.001, max: 1 }),
        flag("budget", 38000, "the most abstract runs to spend on training the plain projection", #{ min: 0 }),
        flag("validation_runs", (), "the fresh runs of each model; by default, enough to see 2%", #{ kind: "integer", min: 2 }),
    ]
}

/// The largest error of a step in the study's global figures, in percentage points.
fn points_off(step, names) {
    let chosen = step.check.figures.filter(|figure| figure.name in names);
    chosen.reduce(|most, figure| max(most, 100 * abs(figure.abstracted.value - figure.concrete.value)), 0.0)
}

/// What a study found, as sentences.
fn outcome(paper, plain, refined) {
    let off = |step| `${rounded(points_off(step, paper.globals), 2)} percentage points`;
    [
        `With ${abstraction::listed(paper.hide)} hidden as in the paper, training brings the mean error of the throughputs to ${abstraction::percent(plain.check.mean_error)}, but leaves the global figures (${abstraction::listed(paper.globals)}) up to ${off.call(plain)} off.`,
        `The refined model hides ${abstraction::listed(paper.hide + paper.also_hide)}. Its global figures are within ${off.call(refined)}, and the throughputs' mean error is ${abstraction::percent(refined.check.mean_error)}.`,
        paper.found,
    ]
}

/// Makes a study. `paper` has its `title`, `name`, `hide`, what the refined model will `also_hide`, `time`, `globals` (the first is plotted), a
/// `key` to its rules, the swept `rule`, what the paper `found`, and the titles of the paper's `incidence` table, `throughputs`
/// table, `network` figure and `curve`.
fn run(paper, given) {
    let clock = timestamp();
    let model = read_rules(`example:rules/${paper.name}.yaml`);
    let setup = clock.elapsed;
    let plan = #{
        judged: paper.globals,
        plan: #{ budget: given.budget },
        validation_runs: given.validation_runs,
        rule: paper.rule,
        factors: [0.25, 0.5, 0.7, 1.0, 1.4, 2.0, 4.0],
    };
    let first = abstraction::run(model, #{ hide: paper.hide, plain: true }, #{ time: paper.time }, plan);
    let study = abstraction::run(model, #{ hide: paper.hide + paper.also_hide }, #{ time: paper.time }, plan + #{ tolerance: given.tolerance });
    study.steps = first.steps + study.steps;
    let seconds = #{ setup: setup, solve: clock.elapsed - setup };
    let steps = study.steps;
    let plain = steps[0];
    let refined = steps[-1];

    write(model.to_string(), out_path("concrete.yaml"));
    write(abstraction::model_file(plain), out_path("plain.yaml"));
    write(abstraction::model_file(refined), out_path("abstract.yaml"));
    let found = outcome(paper, plain, refined);
    let on_verdict = `The verdict covers only the global figures: ${abstraction::listed(paper.globals)}.`;
    let key = table(paper.key, ["rule", "what happens"]);
    report(paper.title, [
        found,
        abstraction::failings(refined).map(|text| warning(`After refinement: ${text}`)),
        `This follows Bapodra and Heckel, "Abstraction and Training of Stochastic Graph Transformation Systems" (FASE 2013). Their rules are not published. The rules here are reconstructions, and the concrete rates were fitted to the paper's figures, so agreement with the paper is no independent reproduction. Tables and figures are numbered as their counterparts in the paper are; their contents are from this run.`,
        key,
        heading("The plain projection"),
        abstraction::verdict(plain),
        abstraction::failings(plain).map(|text| warning(text)),
        figures::projection(plain),
        figures::validation(plain),
        heading(paper.incidence),
        figures::dependencies(plain),
        heading(paper.throughputs),
        figures::training(plain, paper.network),
        heading("Refinement"),
        on_verdict,
        refined.conclusion,
        abstraction::verdict(refined),
        figures::refinement(steps),
        figures::courses(refined),
        figures::curve(steps, paper.globals[0], paper.curve),
        figures::validation(refined),
        heading("Measured delays of the plain rules"),
        figures::delays(plain),
        heading("The concrete rules"),
        rule_pictures(model),
    ]);

    for text in found {
        print(text);
    }
    print("\n" + `${key}` + "\n\nThe plain projection\n");
    figures::show(plain);
    print("\n" + `${figures::refinement(steps)[0]}` + "\n\nAfter refinement");
    figures::show(refined);
    print(on_verdict);
    print(refined.conclusion);
    #{
        throughput_error: plain.check.mean_error,
        worst_throughput_error: plain.check.worst_error,
        plain_error: points_off(plain, paper.globals),
        refined_error: points_off(refined, paper.globals),
        verdict: refined.check.verdict,
        runs: plain.runs,
        concrete_runs: analysis_summary(plain.analysis).runs,
        idle: projection_summary(plain.projection).idle,
        incidence: abstraction::incidence(plain).incidence,
        steps: steps.map(|step| abstraction::outline(step)),
        sensitivity: #{ plain: plain.sensitivity, refined: refined.sensitivity },
        seconds: seconds + abstraction::times(study),
    }
}
