//! Time ten time series of a gene network, as in DREAM4, and give their perturbations.

fn parameters() {
    [argument("network", "a model with kinetics")]
}

let network = gene_network(read(args.network));
let plan = #{ fault: "strong_perturbation", genes: "third", runs: 10, times: spaced(0, 1000, 21), lasts: 500 };
let runs = protocol(network, plan);
let clock = timestamp();
express(network, runs);
let seconds = #{ solve: clock.elapsed };
#{ genes: network.node_names(), shifts: levels(perturbations(network, runs)), seconds: seconds }
