// Plots of degree distributions. Each of `groups` has a `name` and `shares`, as from
// `degree_shares`. The first group is the original, and is drawn as points, which no line hides.

fn styled(group, index, y) {
    #{ name: group.name, y: y, style: if index == 0 { "points" } else { "line" }, colour: if index == 0 { 6 } else { index - 1 } }
}

// The share of nodes with each degree.
fn shares(title, groups) {
    plot(#{
        title: title, x: "degree", y: "share of nodes",
        series: groups.map(|group, index| styled(group, index, group.shares)),
    })
}

// The share of nodes with at least each degree, on logarithmic axes.
fn tails(title, groups) {
    let series = groups.map(|group, index| {
        let left = 1.0;
        let at_least = [];
        for share in group.shares {
            at_least.push(if share > 0.0 { left });
            left -= share;
        }
        styled(group, index, at_least)
    });
    plot(#{
        title: title, x: "degree", y: "share of nodes with at least this degree",
        log_x: true, log_y: true, series: series,
    })
}
