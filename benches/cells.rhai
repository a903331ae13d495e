//! Time single cells of a network, from its wild type to their counts.

fn parameters() {
    [
        argument("network", "an edge list"),
        flag("cells", 2700, "how many cells"),
        flag("types", 9, "how many cell types"),
        flag("time", 360.0, "for how long each is simulated"),
    ]
}

let network = gene_network(read(args.network));
let clock = timestamp();
single_cells(network, #{ cells: args.cells, types: args.types, time: args.time });
#{ seconds: #{ setup: 0.0, solve: clock.elapsed } }
