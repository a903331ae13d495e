//! Exact inference on a Bayesian or Markov network, or on the network of a system.
//!
//! It gives the probability of the evidence and the posterior of every unobserved variable.
//! `--backend sampling` gives estimates instead, for a network that is too wide.

fn parameters() {
    [
        argument("network", "a Bayesian network, a Markov network in a .uai file, or a netlist"),
        flag("evidence", (), "a=x,b=y, or a file of one or more cases: JSON, JSON lines or UAI's .evid", #{ list: true }),
        flag("mpe", false, "also find the most probable explanation"),
        flag("targets", (), "give posteriors only for these variables, separated by commas"),
        flag("faults", "all", "for a netlist, each component's faults", #{ choices: ["one", "all", "weak"] }),
        flag("backend", (), "the backend [default: an exact one]", #{ plugin: "backend" }),
        flag("cost", false, "only measure the junction tree that inference without evidence needs"),
        flag("uai", false, "also write the network and the evidence as UAI files"),
    ]
}

fn headline(answer) {
    let text = `log10 P(evidence) = ${rounded(answer.log10_probability_of_evidence, 10)}`;
    if "log10_standard_error" in answer {
        text += ` ± ${rounded(answer.log10_standard_error, 2)}, an estimate`;
    }
    if "mpe" in answer {
        text += `; log10 P(best explanation, evidence) = ${rounded(answer.log10_mpe_joint, 10)}`;
    }
    `${text} (${answer.backend})`
}

fn overview(answers) {
    let columns = ["case", "evidence", "log10_probability_of_evidence"];
    table(answers.map(|answer, at| [at + 1, answer.evidence, answer.log10_probability_of_evidence]), columns)
}

// For each variable, the state whose probability the evidence raises most; the largest rises first.
fn rises(posteriors, priors) {
    let found = [];
    for name in posteriors.keys() {
        let best = #{ rise: -1.0 };
        for state in posteriors[name].keys() {
            let before = priors[name][state];
            let after = posteriors[name][state];
            if after - before > best.rise {
                best = #{ name: name, state: state, before: before, after: after, rise: after - before };
            }
        }
        found.push(best);
    }
    found.sort(|a, b| sign(b.rise - a.rise));
    found
}

fn figures(model, answer, settings) {
    let observed = #{ name: "observed", nodes: answer.evidence.keys() };
    let priors = ();
    try {
        priors = infer(model, (), settings + #{ mpe: false, targets: answer.marginals.keys() }).marginals;
    } catch {
        // Without its evidence a network can be too wide, which leaves nothing to compare with.
        return draw(model, #{ title: "The network", groups: [observed] });
    }
    let found = rises(answer.marginals, priors);
    let top = found.extract(0, 8);
    [
        plot(#{
            title: "What the evidence changes most",
            x: "variable and state",
            y: "probability",
            categories: top.map(|it| `${it.name} = ${it.state}`),
            series: [
                #{ name: "prior", y: top.map(|it| it.before), style: "bars" },
                #{ name: "posterior", y: top.map(|it| it.after), style: "bars" },
            ],
        }),
        if model.kind() == "network" {
            let values = #{};
            for it in found { values[it.name] = it.rise; }
            draw(model, #{ title: "The network", groups: [observed], values: values, values_name: "largest rise in probability" })
        },
    ]
}

let clock = timestamp();
let model = read(args.network);
if model.kind() == "system" {
    model = model.with_faults(args.faults);
}
let joined = args.evidence.reduce(|all, more| if all == () { more } else { `${all},${more}` });
let evidence = read_evidence(model, joined ?? "");
let settings = #{ mpe: args.mpe, targets: args.targets?.split(","), backend: args.backend, options: args.backend_options };
let setup = clock.elapsed;
if args.cost {
    let cost = inference_cost(model, settings);
    return cost + #{ seconds: #{ setup: setup, solve: clock.elapsed - setup } };
}
let answers = infer_each(model, evidence, settings);
let seconds = #{ setup: setup, solve: clock.elapsed - setup };

let name = stem(args.network);
if args.uai {
    write(model, out_path(`${name}.uai`));
    write(uai_evidence(model, evidence), out_path(`${name}.uai.evid`));
}
if answers.len() > 1 {
    print(overview(answers));
    if args.out != () {
        let log10s = answers.map(|answer| answer.log10_probability_of_evidence);
        report(`Inference on ${name}`, [
            plot(#{
                title: "How likely each case is", x: "case", y: "log10 P(evidence)",
                series: [#{ x: answers.map(|answer, at| at + 1), y: log10s, style: "points" }],
            }),
            overview(answers),
            "The posteriors of every case are in result.json.",
        ]);
    }
    return #{ results: answers, seconds: seconds };
}

let answer = answers.pop();
if !args.json {
    const SHOWN = 40;
    print(marginal_table(model, answer, SHOWN));
    if answer.marginals.len() > SHOWN {
        print(`and ${answer.marginals.len() - SHOWN} more variables: choose with --targets, or get all with --json or --out`);
    }
    if args.mpe {
        print("\nThe best explanation:");
        print(table(answer.mpe, ["variable", "state"]));
    }
    print("\n" + headline(answer));
}
if args.out != () {
    let marginals = marginal_table(model, answer);
    write(marginals, out_path("marginals.csv"));
    let is_observed = !answer.evidence.is_empty();
    report(`Inference on ${name}`, [
        headline(answer),
        if is_observed { [figures(model, answer, settings), heading("Evidence"), table(answer.evidence, ["variable", "state"])] }
        else { draw(model, #{ title: "The network" }) },
        heading("Posteriors"),
        marginals,
        if args.mpe { [heading("The best explanation"), table(answer.mpe, ["variable", "state"])] },
        heading("The work"),
        table(answer.details),
    ]);
}
answer.seconds = seconds;
answer
