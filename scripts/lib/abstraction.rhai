//! What the commands that abstract a model share: its steps as text and as data.

/// Texts with commas between them.
fn listed(texts) {
    texts.reduce(|all, text| if all == () { text } else { `${all}, ${text}` }) ?? "none"
}

/// Abstracts a model, as `abstract_rules` does.
fn run(model, choices, settings, plan) { abstract_rules(model, choices, settings, plan) }

/// A fraction as a percentage, to three digits.
fn percent(fraction) {
    `${rounded(100 * fraction, 3)}%`
}

/// What the abstract model of a step gets wrong or cannot show, as sentences.
fn failings(step) { step.failings }

/// How well a step matches, in a sentence.
fn verdict(step) { step.verdict }

/// A sentence on the parameters that a step's model no longer has, if there are any.
fn dropped(step) { if step.dropped == () { [] } else { [step.dropped] } }

/// The file of a step's model, which starts with what it gets wrong.
fn model_file(step) { step.model_file }

/// How many times faster a step's model ran than the concrete one.
fn speed_up(step) {
    step.check.seconds[0] / step.check.seconds[1]
}

/// The same, in words.
fn speed(step) {
    let ratio = speed_up(step);
    if abs(ln(ratio)) < 0.06 { "about as fast" } else if ratio > 1 { `${rounded(ratio, 2)} times as fast` } else { `${rounded(1 / ratio, 2)} times as slow` }
}

/// What a study took, and when that has paid for itself, in a sentence.
fn cost(study) {
    let paid = if study.break_even != () { `, which ${study.break_even} runs save` };
    `Making it took ${rounded(study.seconds, 2)} seconds of processor time${paid ?? ""}.`
}

/// All that depends on the machine: processor times, the speed-up of each step, and the runs that pay.
fn times(study) {
    let run = study.steps[-1].check.seconds;
    #{
        training: study.seconds, concrete_run: run[0], abstract_run: run[1], break_even_runs: study.break_even,
        speed_up: study.steps.map(|step| speed_up(step)),
    }
}

/// A step as plain data, without what depends on the machine.
fn outline(step) {
    let check = step.check;
    check.remove("seconds");
    check.remove("courses");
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
