//! Grade a solver's answers against the truth.
//!
//! For a suite, the answers are JSON lines, each with `circuit` (an instance's name), `line` (that of
//! the observation) and `diagnosis` (a list of components), as in the suite's reference.jsonl. For
//! a network, they are predicted edges: regulator, target and confidence, or a matrix of weights. The
//! options for reading files apply to the answers; those that start with --truth- apply to the
//! true network.
//!
//! For a data set of leaks from `cosym fluid --days`, give its folder, and a table of alarms with the
//! columns `at` and `start_hour`.

import "cosym:lib/leak_data" as leak_data;
import "cosym:lib/rankings" as rankings;
import "cosym:lib/score_diagnoses" as diagnoses;
import "cosym:lib/suites" as suites;

fn parameters() {
    import "cosym:lib/leak_data" as leak_data;
    import "cosym:lib/rankings" as rankings;
    [
        argument("truth", "a suite's folder or manifest, or the true network"),
        argument("answers", "the solver's diagnoses, or the predicted edges"),
        flag("rank", "weight", "what puts a predicted edge before another", #{ choices: ["weight", "magnitude", "ascending", "descending", "order"] }),
        flag("candidates", "all", "the pairs that are graded: all, those from the true regulators, or those that the true network lists with 1 or 0", #{ choices: ["all", "regulators", "listed"] }),
        flag("regulators", (), "grade only the pairs from the genes in this file, which has one on each line"),
    ] + rankings::truth_flags() + leak_data::score_flags()
}

let data_set = leak_data::folder_of(args.truth);
if data_set != () {
    return leak_data::grade(data_set, args);
}
let manifest = suites::manifest_path(args.truth);
if manifest != () {
    return diagnoses::grade(manifest, args);
}
if extension(args.truth) == "jsonl" {
    throw `${args.truth} looks like the answers: give the suite's folder first, and then the answers`;
}
if extension(args.truth) == "" {
    throw `${args.truth} is no suite: it has no manifest.json`;
}
let scores = score_edges(rankings::truth(args, "presence"), rankings::prediction(args), args.rank, rankings::candidates(args));
rankings::show(scores, `Score of ${stem(args.answers)}`, args.out != ())
