//! Draw a data set from a Bayesian network, or from that of a system.
//!
//! It writes samples.csv, with a column for each variable and a row for each sample.

fn parameters() {
    [
        argument("network", "a Bayesian network, or a netlist"),
        flag("count", 1000, "how many samples to draw", #{ min: 1, max: 1e10 }),
        flag("faults", "all", "for a netlist, each component's faults", #{ choices: ["one", "all", "weak"] }),
        flag("file", (), "write this .csv or .tsv file, maybe .gz, in place of a folder", #{ output: true }),
    ]
}

let model = read(args.network);
if model.kind() == "system" {
    model = model.with_faults(args.faults);
}
let file = args.file ?? out_path("samples.csv");
let counts = write_samples(model, args.count, file).counts;
print(`Wrote ${args.count} samples of ${counts.len()} variables to ${file}`);

if args.file == () || args.out != () {
    let bars = |name| plot(#{
        title: name, x: "state", y: "samples",
        categories: counts[name].keys(),
        series: [#{ y: counts[name].values(), style: "bars" }],
    });
    const PLOTTED = 6;
    report(`Samples of ${stem(args.network)}`, [
        `${args.count} samples of ${counts.len()} variables are in ${file}. The first variables:`,
        model.node_names().extract(0, PLOTTED).map(bars),
    ]);
}
#{ file: file, samples: args.count, variables: counts.len() }
