// Showing the estimates that `fit` gives.

// One line on an estimate.
fn in_words(model, estimate) {
    let value = `${estimate.parameter} = ${rounded(estimate.value, 3)}`;
    if estimate.solved {
        let interval = estimate.interval.map(|end| rounded(end, 3));
        `${model} fits at ${value} (95% interval ${interval[0]} to ${interval[1]}).`
    } else {
        `${model} has no fit in the range of ${estimate.parameter}; it comes closest at ${value}.`
    }
}

// The mean of `metric` along a sweep, in a band of one standard deviation.
fn series(points, metric, name) {
    let points = points.filter(|point| point.metrics[metric].count > 0);
    let summaries = points.map(|point| point.metrics[metric]);
    #{
        name: name, style: "both",
        x: points.map(|point| point.value),
        y: summaries.map(|s| s.mean),
        low: summaries.map(|s| s.mean - s.sd),
        high: summaries.map(|s| s.mean + s.sd),
    }
}

fn band_caption(points, metric) {
    let count = points.reduce(|most, point| max(most, point.metrics[metric].count), 0);
    `Mean of ${count} twins a point; the band is one standard deviation.`
}

// `metric` against the fitted parameter, with the original's `level` and the fit marked.
fn curve(title, estimate, metric, label, level) {
    let verdict = if estimate.solved { "fit" } else { "closest" };
    plot(#{
        title: title, x: estimate.parameter, y: label,
        series: [series(estimate.curve, metric, "twins")],
        marks: [
            #{ name: `original: ${rounded(level, 3)}`, y: level },
            #{ name: `${verdict}: ${rounded(estimate.value, 3)}`, x: estimate.value },
        ],
        caption: band_caption(estimate.curve, metric),
    })
}

// Reads `a=1,b=2.5` as a map. A name alone gets `usual`, unless that is `()`.
fn named_numbers(text, usual) {
    let numbers = #{};
    for entry in text?.split(",") ?? [] {
        let parts = entry.split("=").map(|part| { part.trim(); part });
        let value = usual;
        if parts.len() > 1 {
            value = ();
            try { value = parse_float(parts[1]); } catch { }
        }
        if value == () || parts.len() > 2 {
            throw `expected a name and a number, as in complexity=8, not "${entry}"`;
        }
        numbers.set(parts[0], value);
    }
    numbers
}
