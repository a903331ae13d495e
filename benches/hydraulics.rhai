//! Time the hydraulics of a network that has been read, as the least of several solves.

fn parameters() {
    [
        argument("network", "an EPANET file"),
        flag("hours", 0, "how long a period"),
        flag("repeat", 3, "how many solves"),
    ]
}

let network = read(args.network);
let settings = if args.hours > 0 { #{ hours: [args.hours] } } else { #{} };
let times = [];
for attempt in 0..args.repeat {
    let clock = timestamp();
    hydraulics(network, "head", settings);
    times.push(clock.elapsed);
}
times.sort();
#{ seconds: #{ solve: times[0] } }
