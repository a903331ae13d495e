//! The steps of abstraction, chained: project, analyse, train, refine and validate.

/// What a finer projection has that a coarser one lacks, in words.
fn gain(coarse, fine) {
    let known = projection_summary(coarse);
    let counts = projection_summary(fine).counts.filter(|count| count !in known.counts);
    if counts.is_empty() { "hidden matches as factors" } else { listed(counts) }
}

/// Texts with commas between them.
fn listed(texts) {
    texts.reduce(|all, text| if all == () { text } else { `${all}, ${text}` }) ?? "none"
}

/// The finer projection whose figures come closest with the first estimates alone.
fn most_useful(analysis, finer, runs) {
    let best = ();
    for projection in finer {
        let own = analyse_another(analysis, projection);
        let error = 0.0;
        if finer.len() > 1 {
            let figures = compare_runs(analysis_summary(own), runs).figures;
            error = figures.reduce(|sum, figure| sum + abs(figure.error), 0.0);
        }
        if best == () || error < best.error {
            best = #{ projection: projection, analysis: own, error: error };
        }
    }
    best + #{ runs: if finer.len() > 1 { runs * finer.len() } else { 0 } }
}

/// The rule that fires most among those that are not exact, if there are any.
fn busiest_inexact(step) {
    let throughputs = analysis_summary(step.analysis).throughputs;
    let names = projection_summary(step.projection).rules.filter(|rule| !rule.exact).map(|rule| rule.name);
    names.reduce(|best, name| if best == () || throughputs[name] > throughputs[best] { name } else { best })
}

/// Abstracts a model. `options` has `goal`, `plan` (as for `train`), `rule` and `factors` (for
/// `sensitivity`), and may have `tolerance`, `validation_runs`, and `first_budget` for a first step
/// that does not share the budget with the refinements.
///
/// The result has `steps`, each as from `train` with its `projection`, what it `added` and its `check`.
/// The first and the last are checked on fresh seeds, and have a `sensitivity`.
fn run(model, choices, settings, options) {
    let tolerance = options.get("tolerance");
    let projection = project(model, choices);
    let study = #{ goal: options.goal, tolerance: tolerance ?? 0.05 };
    let analysis = analyse(projection, settings, study);
    let reference_runs = analysis_summary(analysis).reference_runs;
    let left = options.plan.budget;
    let steps = [];
    let spent = 0;
    let added = if choices.plain { "the plain projection" } else { "the projection" };
    loop {
        let finer = if tolerance == () { [] } else { refinements(projection) };
        let own_budget = if steps.is_empty() { options.get("first_budget") };
        let step = train(analysis, options.plan + #{ budget: own_budget ?? left / (finer.len() + 1) });
        step += #{ projection: projection, added: added };
        spent += step.runs;
        left -= if own_budget == () { step.runs } else { 0 };
        if !finer.is_empty() {
            // A few runs are enough to see that a step is far off.
            step.check = compare_runs(step, max(2, reference_runs / 4));
            if step.check.figure_error <= 2 * tolerance {
                step.check = compare_runs(step, reference_runs);
            }
        }
        steps.push(step);
        // The margin is for the fresh seeds, on which the errors will differ by chance.
        if finer.is_empty() || step.check.figure_error <= tolerance / 4 {
            break;
        }
        let next = most_useful(analysis, finer, max(1, min(reference_runs / 8, left / (8 * finer.len()))));
        spent += next.runs;
        left = max(0, left - next.runs);
        added = gain(projection, next.projection);
        projection = next.projection;
        analysis = next.analysis;
    }
    let last = steps[-1];
    if tolerance != () && "check" in last && !last.rounds.is_empty() && left > last.runs {
        // This step holds, so it gets the runs that were set aside for finer ones.
        let from = last.rounds[last.best].point.parameters;
        let polished = train(last.analysis, options.plan + #{ budget: left, from: from });
        spent += polished.runs;
        steps[-1] += polished + #{ runs: last.runs + polished.runs };
    }
    let ends = if steps.len() > 1 { [0, steps.len() - 1] } else { [0] };
    let candidates = ends.map(|at| steps[at]);
    let checks = validate(candidates, options.get("validation_runs"));
    let curves = sensitivity(candidates, options.factors, options.rule ?? busiest_inexact(steps[0]));
    for (at, place) in ends {
        steps[at] += #{ check: checks[place], sensitivity: curves.get(place) };
    }
    #{ steps: steps, runs: spent, tolerance: study.tolerance }
}

/// A fraction as a percentage, to three digits.
fn percent(fraction) {
    `${rounded(100 * fraction, 3)}%`
}

/// What the abstract model of a step gets wrong or cannot show, as sentences.
fn failings(step) {
    let texts = step.check.figures.filter(|figure| figure.is_wrong).map(|figure| {
        let ours = figure.abstracted.value;
        let theirs = figure.concrete.value;
        if figure.is_outcome {
            `The abstract model is wrong about the outcome "${figure.name}": ${percent(ours)} of its runs end so, and ${percent(theirs)} of the concrete ones.`
        } else {
            `The abstract model is wrong about the observable "${figure.name}": its mean is ${rounded(ours)}, and the concrete one ${rounded(theirs)}.`
        }
    });
    let slow = step.check.throughputs.filter(|rule| rule.is_wrong).map(|rule| `${rule.name} (${percent(rule.error)})`);
    if !slow.is_empty() {
        texts.push(`These throughputs are off by more than the tolerance and than chance explains: ${listed(slow)}.`);
    }
    let lost = projection_summary(step.projection).lost;
    if !lost.is_empty() {
        texts.push(`No count determines these, so the abstract model does not have them: ${listed(lost)}.`);
    }
    texts
}

/// How well a step matches, in a sentence.
fn verdict(step) {
    let check = step.check;
    let how = if projection_summary(step.projection).exact { "The abstraction is exact, with no training." } else { `Training took ${step.runs} runs.` };
    `${how} On ${check.runs[1]} fresh runs the throughputs are off by ${percent(check.mean_error)} on average and by ${percent(check.worst_error)} at worst, sampling noise included.`
}

/// A sentence on the parameters that a step's model no longer has, if there are any.
fn dropped(step) {
    let values = analysis_summary(step.analysis).dropped;
    let settings = [];
    for name in values.keys() {
        settings.push(`${name} = ${values[name]}`);
    }
    if settings.is_empty() { [] } else {
        [`It stands for the concrete model at ${listed(settings)}. It has no such parameter: for another value, abstract again with --set.`]
    }
}

/// The file of a step's model, which starts with what it gets wrong.
fn model_file(step) {
    let text = "";
    for line in failings(step) + [verdict(step)] + dropped(step) {
        let comment = line;
        for separator in ["\n", "\r", "\u0085", "\u2028", "\u2029"] {
            comment.replace(separator, " ");
        }
        text += `# ${comment}` + "\n";
    }
    text + step.model.to_string()
}

/// How many times faster a step's model ran than the concrete one.
fn speed_up(step) {
    step.check.seconds[0] / step.check.seconds[1]
}

/// The same, in words.
fn speed(step) {
    let ratio = speed_up(step);
    if abs(ln(ratio)) < 0.06 { "about as fast" } else if ratio > 1 { `${rounded(ratio, 2)} times as fast` } else { `${rounded(1 / ratio, 2)} times as slow` }
}

/// A step as plain data, without what depends on the machine.
fn outline(step) {
    let check = step.check;
    check.remove("seconds");
    let known = projection_summary(step.projection);
    check + #{ added: step.added, counts: known.counts, exact: known.exact, training_runs: step.runs, ending: step.ending }
}

/// The incidence matrices by abstract rule and then by concrete rule, without the idle ones.
fn incidence(step) {
    let matrix = analysis_summary(step.analysis).incidence;
    let all = #{ incidence: #{}, enabling: #{}, disabling: #{} };
    for (affected, row) in matrix.rows {
        for key in all.keys() {
            all[key][affected] = #{};
        }
        for (cause, column) in matrix.columns {
            if cause in matrix.rows {
                all.enabling[affected][cause] = matrix.enabling[row][column];
                all.disabling[affected][cause] = matrix.disabling[row][column];
                all.incidence[affected][cause] = matrix.enabling[row][column] - matrix.disabling[row][column];
            }
        }
    }
    all
}
