//! Shows how alike a water network and its twin run.

// The blocks of a report, from what `compare_hydraulics` gives. None for any other kind of model.
fn blocks(alike) {
    if alike == () { return; }
    let sides = [["original", alike.original], ["twin 1", alike.twin]];
    let curve = |name, label| plot(#{
        title: `${label}: a Kolmogorov-Smirnov distance of ${rounded(alike.distances[name], 2)}`, x: label, y: "share below",
        series: sides.map(|it| #{ name: it[0], x: it[1][name], y: spaced(0, 1, it[1][name].len() + 1).extract(1), style: "steps" }),
    });
    [
        heading("Hydraulics"),
        curve.call("pressure", "Pressure (m)"),
        curve.call("velocity", "Velocity (m/s)"),
        curve.call("diameter", "Diameter (m)"),
        plot(#{ title: "The whole demand", x: "hour", y: "m³/s", series: sides.map(|it| #{ name: it[0], y: it[1].demand }) }),
        table(["pumps", "valves", "controls"].map(|name| [name, alike.original[name], alike.twin[name]]), ["count", "original", "twin 1"]),
    ]
}
