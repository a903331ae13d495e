//! Make look-alikes of a real system, in its own format.
//!
//! By default the generator is the one made for such systems: `profile` for a netlist. A generator
//! such as `ws` or `sba` is fitted, so that its twins of the same size and mean degree are on average
//! as hard to diagnose as the original, or match it in --metrics. A parameter that you set yourself
//! is not fitted.
//!
//! No file holds the names or the order of the original's nodes. Twins do reveal its metrics, its
//! degrees and some of its wires: read the manual's page on twins before you publish them.

import "cosym:lib/degrees" as degrees;
import "cosym:lib/fits" as fits;
import "cosym:lib/twins" as twinning;
import "cosym:lib/water_twins" as water_twins;

fn parameters() {
    [
        argument("file", "the original, or a saved .profile"),
        flag("count", 10, "how many twins to make", #{ min: 0, max: 1000000 }),
        flag("model", (), "the generator [default: the one that suits the original]", #{ plugin: "generator" }),
        flag("scale", 1.0, "the twins' size, as a multiple of the original's", #{ min: 0.001, max: 1000 }),
        flag("format", (), "the extension of the twins' files [default: the original's]"),
        flag("save_profile", (), "also write this .profile file, from which twins can be made without the original", #{ output: true }),
        flag("draw_original", false, "draw the original in the report, which then discloses its names and wiring"),
        flag("metrics", (), "the metrics to fit, with weights, as in complexity=2,clustering"),
        flag("targets", (), "values to fit in place of the original's, as in complexity=12"),
        flag("samples", (), "twins measured at each point of the fit", #{ kind: "integer", min: 2 }),
    ]
}

// The metrics of a model; of a very large one, only those that are quick to measure.
fn measure(model, nodes) {
    let slow = ["complexity", "rent_exponent", "mean_path", "mean_shortest_path", "diameter", "planar",
        "minfill_treewidth", "reconvergence", "bi_fans", "diamonds", "active_flip_flops"];
    if !twinning::is_large(nodes) { return stats(model); }
    stats(model, metrics_of(model).map(|metric| metric.name).filter(|name| name !in slow && !name.starts_with("work_of_")))
}

// Reads the original, and has the generator study it or be fitted to it.
fn study(args) {
    let original = read(args.file);
    if original.kind() == "network" && args.format == () {
        throw `${args.file} is a Bayesian network, of which only the graph can be imitated; --format csv writes such graphs`;
    }
    let fitted = fitted_profile(original, #{
        generator: args.model, options: args.model_options, samples: args.samples,
        transient: args.save_profile == () && args.scale == 1.0,
        metrics: fits::named_numbers(args.metrics, 1.0), targets: fits::named_numbers(args.targets, ()),
    });
    let metrics = measure(original, original.node_count());
    let described = #{ name: stem(args.file).split(":").pop(), extension: extension(args.file), metrics: metrics };
    #{ original: original, profile: fitted.profile, described: described, estimates: fitted.estimates }
}

fn recall(args) {
    let saved = read_profile(args.file);
    let about = about_profile(saved);
    if (args.model ?? about.generator) != about.generator || args.metrics != () || args.targets != () {
        throw `${args.file} is a finished profile for ${about.generator}: another model or fit needs the original`;
    }
    if args.draw_original || args.save_profile != () {
        throw `--draw-original and --save-profile need the original, but ${args.file} is a profile`;
    }
    #{ original: (), profile: saved.with_options(args.model_options), described: about.original, estimates: [] }
}

if args.save_profile != () && extension(args.save_profile) != "profile" {
    throw `the name of a saved profile must end in .profile, which ${args.save_profile} does not`;
}
if args.format != () {
    format_holds(`twin.${args.format}`);
}
let clock = timestamp();
let known = if extension(args.file) == "profile" { recall(args) } else { study(args) };
let about = about_profile(known.profile);
let name = known.described.name;
let measured = known.described.metrics;
let result = #{ model: about.generator, options: about.options, original: measured };
if args.save_profile != () {
    result.profile = write_profile(known.profile, args.save_profile, known.described);
}
let setup = clock.elapsed;

let nodes = (measured.get("nodes") ?? 0) * args.scale;
let twins = par_map(1..=args.count, |number| {
    let path = out_path(`${name}_${about.generator}_${number}.${args.format ?? known.described.extension}`);
    let made = twinning::write_twin(known.profile, args.scale, path, known.original);
    let metrics = measure(made.model, nodes) + made.likeness;
    #{ file: made.file, metrics: metrics, model: if number == 1 && !twinning::is_large(nodes) { made.model } }
}, "twins");
result.seconds = #{ setup: setup, solve: clock.elapsed - setup };
result.files = twins.map(|made| made.file);
result.parameter = known.estimates.get(0)?.value;
result.estimates = known.estimates.map(|it| #{ parameter: it.parameter, value: it.value, interval: it.interval, solved: it.solved });

let verdicts = known.estimates.map(|estimate| fits::in_words(about.generator, estimate));
for (estimate, index) in known.estimates {
    if estimate.solved { print(verdicts[index]) } else { note(verdicts[index]) }
}
if twins.is_empty() {
    return result;
}

let rows = [];
result.mean = #{};
let listed = if twins[0].model == () { [] } else { metrics_of(twins[0].model).map(|metric| metric.name) };
for metric in listed + twins[0].metrics.keys().filter(|metric| metric !in listed) {
    let spread = summary(twins.map(|made| made.metrics.get(metric)));
    if spread.count > 0 {
        result.mean.set(metric, spread.mean);
        rows.push([metric, measured.get(metric), spread.mean, if spread.sd > 1e-12 * abs(spread.mean) { spread.sd } else { 0 }]);
    }
}
let comparison = table(rows, ["metric", "original", "mean of twins", "sd"]);
let shown = [#{ name: name, model: known.original }, #{ name: "twin 1", model: twins[0].model }].filter(|it| it.model != ());
let targets = measured + fits::named_numbers(args.targets, ());
let curves = [];
for estimate in known.estimates {
    for metric in estimate.curve[0].metrics.keys() {
        curves.push(fits::curve(`The fit of ${estimate.parameter}`, estimate, metric, metric, targets[metric]));
    }
}
let hydraulics = if known.original != () && twins[0].model != () { compare_hydraulics(known.original, twins[0].model) };
if hydraulics != () { result.hydraulic_distances = hydraulics.distances; }
report(`Twins of ${name}`, [
    `${twins.len()} twin(s) from the generator "${about.generator}" are in the folder of this report. Their scale is ${rounded(args.scale)}.`,
    verdicts,
    curves,
    if args.draw_original {
        [warning("This report draws the original, with its names and wiring."), draw(known.original, #{ title: name })]
    },
    if twins[0].model != () { draw(twins[0].model, #{ title: "twin 1" }) },
    if !shown.is_empty() { degrees::tails("Degrees", shown.map(|it| #{ name: it.name, shares: degree_shares([it.model]) })) },
    comparison,
    water_twins::blocks(hydraulics),
]);
print(comparison);
print(`Wrote ${twins.len()} twin(s), from ${result.files[0]}`);
result
