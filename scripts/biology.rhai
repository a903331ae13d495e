//! Make or read a gene network, simulate its expression, and identify hidden knockouts.
//!
//! The files have the layout of the DREAM4 challenge. Each data file NAME.tsv has molecular and
//! microarray noise, and all are divided by their largest value; NAME_noise_free.tsv has neither.
//! Single cells are also written as a folder of 10x Genomics and as the files of BEELINE.

import "cosym:lib/cells" as single;
import "cosym:lib/expression" as expression;

fn parameters() {
    import "cosym:lib/cells" as single;
    [
        argument("network", "an edge list, .sif, .bnet, SBML-qual, or a model with kinetics [default: a new network]", #{ required: false }),
        flag("genes", (), "the size of a new network [default: 100, or as --like has, up to 2,000], or of a piece of the given one", #{ kind: "integer", min: 2, max: 20000 }),
        flag("generator", "regulatory", "the topology of a new network", #{ plugin: "generator" }),
        flag("on_at_start", (), "genes, separated by commas, that are on when the search for the wild type starts"),
        flag("inputs", (), "hold all the genes that have no regulators on or off", #{ choices: ["on", "off"] }),
        flag("set", [], "hold a gene on or off, as in EGF=0; it may be repeated, or list several with commas"),
        flag("experiments", (), "some of knockouts, knockdowns, overexpressions, dualknockouts, multifactorial, timeseries and cells, separated by commas [default: all but overexpressions; fewer above 1,000 genes]"),
        flag("noise", (), "the noise in the data files [default: both; microarray above 1,000 genes, or if the wild type oscillates]", #{ choices: ["both", "molecular", "microarray", "none"] }),
        flag("series", 10, "how many time series", #{ min: 1 }),
        flag("hidden", 20, "how many hidden knockouts to identify", #{ min: 0 }),
        flag("measured", 1.0, "the share of the genes whose levels are known for that", #{ min: 0, max: 1 }),
        flag("molecules", (), "also run molecule by molecule, with so many for a level of 1", #{ kind: "integer", min: 1, max: 1000000 }),
        flag("solver", "kinetic", "the solver, which also draws new kinetics", #{ plugin: "solver" }),
        flag("backend", (), "the inference backend [default: an exact one]", #{ plugin: "backend" }),
    ] + single::flags()
}

// The genes of --set, each with whether it is on.
fn held_genes(settings) {
    let held = #{};
    for list in settings {
        for setting in list.split(",") {
            let parts = setting.split("=");
            let state = parts[-1].to_lower();
            if parts.len() != 2 || state !in ["1", "on", "true", "0", "off", "false"] { throw `--set takes GENE=1 or GENE=0, not "${setting}"`; }
            held[parts[0]] = state in ["1", "on", "true"];
        }
    }
    held
}

fn topology_of(args, real) {
    if args.network == () {
        return generate(args.generator, args.generator_options + #{ nodes: args.genes ?? min(real?.genes ?? 100, 2000) });
    }
    let whole = read(args.network);
    if args.genes == () { whole } else { subnetwork(whole, args.genes) }
}

fn all_plans(args, genes) {
    #{
        wildtype: #{},
        knockouts: #{ fault: "knockout" },
        knockdowns: #{ fault: "knockdown" },
        overexpressions: #{ fault: "overexpression" },
        dualknockouts: #{ fault: "knockout", genes: "pairs", runs: if genes > 20 { 20 } else { 5 } },
        multifactorial: #{ fault: "slight_perturbation", genes: "all", runs: min(genes, 100) },
        timeseries: #{ fault: "strong_perturbation", genes: "third", runs: args.series, times: spaced(0, 1000, 21), lasts: 500 },
    }
}

let clock = timestamp();
let solving = #{ solver: args.solver, options: args.solver_options };
let forms = single::forms(args);
let real = single::real_counts(args);
let given = topology_of(args, real);
let setup = clock.elapsed;
let start = #{ on: args.on_at_start?.split(",") ?? [], held: held_genes(args.set), inputs: if args.inputs != () { args.inputs == "on" } };
let network = gene_network(given, solving + start);
let genes = network.node_count();
let plans = all_plans(args, genes);
let usual = if genes > 1000 { "knockouts,timeseries" } else { "knockouts,knockdowns,dualknockouts,multifactorial,timeseries,cells" };
let wanted = ["wildtype"] + (args.experiments ?? usual).split(",").filter(|name| name != "wildtype");
let has_cells = "cells" in wanted || single::are_wanted(args);
wanted.retain(|name| name != "cells");
for name in wanted.filter(|name| name !in plans) {
    throw `there is no experiment "${name}"; --help lists them`;
}
let oscillates = with_seed(0, || !oscillations(express(network, protocol(network, #{}), solving)).is_empty());
let noise = args.noise ?? if genes > 1000 || oscillates { "microarray" } else { "both" };
if args.noise == () && genes > 1000 {
    note("with over 1,000 genes molecular noise takes long, so the bulk data have only microarray noise; --noise both adds it");
}

// What a laboratory would measure. `clean` is the same experiment without noise, if that is known.
let measure = |runs, clean| {
    let is_molecular = noise in ["both", "molecular"];
    let data = if is_molecular || clean == () { express(network, runs, solving + #{ noisy: is_molecular }) } else { clean };
    if noise in ["both", "microarray"] { microarray(data) } else { data }
};
let done = #{};
for name in wanted {
    let runs = protocol(network, plans[name]);
    let clean = express(network, runs, solving);
    done[name] = #{ runs: runs, clean: clean, noisy: measure.call(runs, clean) };
}
let cycle_times = spaced(0, 2000, 201);
let cycle = if oscillates { express(network, protocol(network, #{ times: cycle_times }), solving) };
let cells = if has_cells { single::make(network, args, solving, real) };
let secret = protocol(network, #{ fault: "knockout", genes: "expressed", runs: args.hidden });
let identified = if !perturbed_genes(secret).is_empty() {
    let settings = #{ measured: args.measured, backend: args.backend, options: args.backend_options };
    expression::judge(network, secret, identify_knockouts(network, measure.call(secret, ()), settings))
};
let molecules = if args.molecules != () {
    let model = rules(molecular_model(network, args.molecules));
    #{ model: model, series: simulate(model, #{ time: 1000, samples: 100 }).series }
};
let seconds = #{ setup: setup, solve: clock.elapsed - setup };

let files = [
    write_gold_standard(network, out_path("goldstandard.tsv")),
    write(network, out_path("goldstandard_signed.tsv")),
    write(network, out_path("model.xml")),
];
let largest = done.values().reduce(|most, it| max(most, largest_level(it.noisy)), 0.0);
let restless = [];
for name in wanted {
    let it = done[name];
    files.push(write_expression(it.noisy, out_path(`${name}.tsv`), if largest > 0.0 { largest }));
    files.push(write_expression(it.clean, out_path(`${name}_noise_free.tsv`)));
    if name == "dualknockouts" {
        let pairs = perturbed_genes(it.runs).map(|pair| [pair[0] + 1, pair[-1] + 1]);
        files.push(write(table(pairs, ["G_i", "G_j"]), out_path("dualknockouts_indexes.tsv")));
    } else if name in ["multifactorial", "timeseries"] {
        files.push(write_expression(perturbations(network, it.runs), out_path(`${name}_perturbations.tsv`)));
    }
    for run in oscillations(it.clean) { restless.push(run + #{ experiment: name }); }
}
if cycle != () { files.push(write_expression(cycle, out_path("oscillation.tsv"))); }
if cells != () { files += single::write_files(cells, forms); }
if identified != () { files.push(write(identified.table, out_path("hidden_knockouts.csv"))); }
if molecules != () {
    files.push(write(molecules.model.to_string(), out_path("molecules.yaml")));
    files.push(write(expression::molecule_table(molecules.series), out_path("molecules.tsv")));
}

let measured = ["genes", "directed_edges", "regulators", "share_activating", "feed_forward_loops", "nodes_in_cycles"];
let result = stats(network, measured);
let overview = table([result], measured);
let trouble = expression::no_steady_state(restless);
print(overview);
if largest_level(done.wildtype.clean) < 0.01 { note("every gene is off in the wild type; --on-at-start or --set can lead to another steady state") }
if trouble != () { note(trouble) }
if cells != () { print("\n" + single::in_words(cells)); }
if cells?.likeness != () { print(""); print(single::distance_table(cells.likeness)); }
if identified != () { print("\n" + identified.in_words) }

report(`Gene network: ${if args.network == () { "a new network" } else { stem(args.network) }}`, [
    overview,
    expression::topology_figures(network),
    heading("Expression"),
    if trouble != () { [warning(trouble), expression::oscillating(restless)] },
    if cycle != () { expression::cycle_figure(network, cycle, cycle_times, restless[0].genes) },
    expression::data_figures(network, done),
    if cells != () { single::figures(cells) },
    if identified != () { [heading("Hidden knockouts"), identified.in_words, identified.table] },
]);
let fit = if cells?.likeness != () { single::distances(cells.likeness) };
result + #{ fit: fit, normalisation: largest, no_steady_state: restless, identification: identified?.scores, files: files, seconds: seconds }
