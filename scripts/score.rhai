//! Grade a solver's answers against the truth.
//!
//! For a suite, the answers are JSON lines, each with `circuit` (an instance's name), `line` (that of
//! the observation) and `diagnosis` (a list of components), as in the suite's reference.jsonl. For
//! a network, they are predicted edges: regulator, target and confidence. The options for reading
//! files apply to the answers; those that start with --truth- apply to the true network.

import "cosym:lib/rankings" as rankings;
import "cosym:lib/score_diagnoses" as diagnoses;
import "cosym:lib/suites" as suites;

fn parameters() {
    import "cosym:lib/rankings" as rankings;
    [
        argument("truth", "a suite's folder or manifest, or the true network"),
        argument("answers", "the solver's diagnoses, or the predicted edges"),
        flag("rank", "weight", "what puts a predicted edge before another", #{ choices: ["weight", "magnitude", "ascending", "descending", "order"] }),
    ] + rankings::truth_flags()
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
rankings::grade(rankings::truth(args), rankings::prediction(args), args.rank, `Score of ${stem(args.answers)}`, args.out != ())
