//! The single cells of `biology`: their flags, files and figures.

fn flags() {
    [
        flag("cells", (), "how many single cells [default: 300, or as many as --like has]", #{ kind: "integer", min: 1 }),
        flag("cell_types", (), "how many cell types [default: 6; 3 or 4 on a path; 1 with --perturb]", #{ kind: "integer", min: 1 }),
        flag("trajectory", (), "the cells differentiate along a path through the types", #{ choices: ["linear", "branching", "cyclic"] }),
        flag("variation", (), "how much the regulators differ among the cells of a type [default: 0.3; 0.2 on a path]", #{ kind: "number", min: 0, max: 1 }),
        flag("cell_time", 360.0, "for how long each cell is simulated; a usual mRNA lives for 40", #{ min: 0.001 }),
        flag("perturb", (), "Perturb-seq: how many regulators are knocked down, or their names, separated by commas"),
        flag("guides", 2, "the guides for each of them", #{ min: 1 }),
        flag("controls", 0.2, "the share of the cells with a control guide", #{ min: 0, max: 1 }),
        flag("knockdown", 0.85, "the mean share of transcription that a guide takes away", #{ min: 0, max: 1 }),
        flag("escape", 0.1, "the share of the cells in which their guide does nothing", #{ min: 0, max: 1 }),
        flag("depth", (), "a cell's counts for each gene; fewer make the data harder [default: 20]", #{ kind: "number", min: 0.001, max: 1000000 }),
        flag("dropout", (), "the percentile of the single-cell values at which half drop out [default: no dropout]", #{ kind: "number", min: 0, max: 100 }),
        flag("like", (), "real counts to fit the technical noise to: a 10x folder, a .mtx file or a table"),
        flag("like_rows", (), "what the rows of that file are, if its names do not tell", #{ choices: ["genes", "cells"] }),
        flag("cell_files", "tsv,10x,beeline", "the forms in which the cells are written, separated by commas"),
    ]
}

// Whether a flag asks for cells.
fn are_wanted(given) {
    [given.cells, given.cell_types, given.trajectory, given.perturb, given.like].some(|it| it != ())
}

fn forms(given) {
    let forms = given.cell_files.split(",");
    for form in forms.filter(|form| form !in ["tsv", "10x", "beeline"]) {
        throw `--cell-files takes tsv, 10x and beeline, not "${form}"`;
    }
    forms
}

// The counts of --like, if it is given.
fn real_counts(given) {
    if given.like == () { return; }
    if given.depth != () || given.dropout != () { throw "--like decides the depth and the zeros, so leave out --depth and --dropout"; }
    read_counts(given.like, given.like_rows)
}

// The result of `single_cells`, and its `likeness` to any real counts.
fn make(network, given, solving, real) {
    let settings = solving + #{
        cells: given.cells ?? if real == () { 300 } else { min(real.cells, 10000) },
        types: given.cell_types, trajectory: given.trajectory, variation: given.variation, time: given.cell_time, sequencing: #{},
    };
    for name in ["depth", "dropout"].filter(|name| given[name] != ()) { settings.sequencing[name] = given[name]; }
    if given.perturb != () {
        let is_number = given.perturb != "" && given.perturb.to_chars().all(|it| it in "0123456789");
        settings.screen = #{
            targets: if is_number { parse_int(given.perturb) } else { given.perturb.split(",") },
            guides: given.guides, controls: given.controls, knockdown: given.knockdown, escape: given.escape,
        };
    }
    let cells = single_cells(network, settings, real?.matrix);
    cells.likeness = if real != () { compare_counts(cells.counts, real.matrix) };
    cells
}

fn in_words(cells) {
    let labels = rows(cells.cells);
    let types = #{};
    for label in labels { types[label.cell_type] = true; }
    `${labels.len()} single cells of ${types.len()} type(s) were sequenced. Their true labels are in cell_labels.tsv.`
}

fn write_files(cells, forms) {
    let files = [write(cells.cells, out_path("cell_labels.tsv"))];
    if "tsv" in forms { files.push(write_expression(cells.counts, out_path("cells.tsv"))); }
    if "10x" in forms {
        files += write_10x(cells.counts, cells.cells, out_path("10x"));
        files.push(write(cells.cells, out_path("10x/cell_labels.tsv")));
    }
    if "beeline" in forms { files += write_beeline(cells.counts, cells.cells, out_path("beeline")); }
    files
}

// Each figure of `compare_counts`, what it is, and whether its plot has a logarithmic axis.
fn compared() {
    [
        ["depths", "counts in a cell", true], ["cell_zeros", "share of zeros in a cell", false],
        ["gene_means", "mean of a gene", true], ["gene_zeros", "share of zeros of a gene", false],
        ["dispersions", "variance over mean of a gene", true],
    ]
}

fn distances(likeness) {
    let all = #{};
    for it in compared() { all[it[0]] = likeness[it[0]].distance; }
    all
}

fn distance_table(likeness) {
    let row = |it| {
        let own = likeness[it[0]];
        [it[1], own.real.get(own.real.len() / 2), own.simulated.get(own.simulated.len() / 2), own.distance]
    };
    table(compared().map(row), ["figure", "real median", "simulated median", "KS distance"])
}

// A scatter plot with a series for each of `groups`, which has a name for each point.
fn scatter(title, points, groups) {
    let series = #{};
    for (name, at) in groups {
        if name !in series { series[name] = #{ name: name, x: [], y: [], style: "points" }; }
        series[name].x.push(points.x[at]);
        series[name].y.push(points.y[at]);
    }
    plot(#{
        title: title, x: "first principal component", y: "second principal component", series: series.values(),
        caption: "From the logarithms of counts that are scaled to one depth.",
    })
}

fn figures(cells) {
    let points = embed_cells(cells.counts);
    let all = rows(cells.cells);
    let shown = [];
    for cell in points.cells { shown.push(all[cell]); }
    let figures = [heading("Single cells")];
    if "target" !in shown[0] || shown.some(|it| it.cell_type != "type_1") {
        figures.push(scatter("Cells by type", points, shown.map(|it| it.cell_type)));
    }
    if "pseudotime" in shown[0] {
        let fifths = ["0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1"];
        figures.push(scatter("Cells by pseudotime", points, shown.map(|it| fifths[(5.0 * it.pseudotime).to_int()])));
    }
    if "target" in shown[0] {
        // The palette tells eight groups apart.
        let targets = shown.map(|it| it.target).filter(|it| it != "non-targeting");
        targets.sort();
        targets.dedup();
        let named = targets.extract(0, 6) + ["non-targeting"];
        figures.push(scatter("Cells by target", points, shown.map(|it| if it.target in named { it.target } else { "others" })));
    }
    let likeness = cells.likeness;
    if likeness == () { return figures; }
    figures += [heading("Against the real counts"), distance_table(likeness)];
    figures.push(scatter("The real cells", likeness.real_cells, likeness.real_cells.x.map(|x| "real")));
    for it in compared() {
        let series = [];
        for name in ["real", "simulated"] {
            let values = likeness[it[0]][name];
            let count = values.len();
            series.push(#{ name: name, x: values, y: values.map(|x, at| (at + 0.5) / count), dashed: name != "real" });
        }
        figures.push(plot(#{ title: `The ${it[1]}`, x: it[1], y: "share below", log_x: it[2], series: series }));
    }
    figures
}
