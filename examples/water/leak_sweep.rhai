//! Put a leak at each junction of a water network in turn, and write what some sensors then read.

fn parameters() {
    [
        argument("network", "an EPANET file"),
        flag("leak", "emitter", "an outflow that grows with the pressure, or a fixed one", #{ choices: ["emitter", "demand"] }),
        flag("size", 1.0, "the emitter's coefficient, or the demand, in the file's units"),
        flag("sensors", 10, "how many of the first junctions to read", #{ min: 1 }),
    ]
}

let clock = timestamp();
let network = read(args.network);
let sensors = network.node_names().extract(0, args.sensors);
let setup = clock.elapsed;
let pressures = leak_sweep(network, args.size, sensors, #{}, args.leak);
let seconds = #{ setup: setup, solve: clock.elapsed - setup };
#{ file: write(pressures, out_path("pressures.csv")), seconds: seconds }
