// Tables and figures of the results of `diagnose`.

// Some names, with only the first few spelled out.
fn listed(names, most) {
    let text = names.extract(0, most).reduce(|text, name| if text == () { name } else { `${text}, ${name}` });
    if names.len() > most { `${text} and ${names.len() - most} more` } else { text }
}

// A diagnosis in words: "22 (invert), one of {10, 16}".
fn described(found) {
    if found.diagnosis == () { return "none found in time"; }
    if found.diagnosis.is_empty() { return "no fault"; }
    let parts = [];
    for (name, at) in found.diagnosis {
        let group = if "groups" in found { found.groups[at] } else { [name] };
        parts.push(if group.len() > 1 {
            `one of {${listed([name] + group.filter(|other| other != name), 6)}}`
        } else if found.modes[name] == "faulty" {
            name
        } else {
            `${name} (${found.modes[name]})`
        });
    }
    parts
}

fn assignment(inputs) { listed(inputs.keys().zip(inputs.values(), |name, value| `${name}=${value}`), 64) }

// What to do next about each result, in sentences.
fn advice(results) {
    let sentences = [];
    for result in results {
        let about = if results.len() > 1 { `Line ${result.line}: ` } else { "" };
        let next = result.get("advice");
        if next == () { continue; }
        if next.probe == () && next.test == () {
            sentences.push(if next.diagnoses == 1 {
                `${about}No other diagnosis is as good, so there is nothing to tell apart.`
            } else {
                `${about}No wire, and no input that was tried, tells the ${next.diagnoses} leading diagnoses apart.`
            });
        }
        if next.probe != () {
            sentences.push(`${about}Probe ${next.probe.wire} as in line ${next.probe.line}: `
                + `${rounded(next.probe.bits, 2)} bit(s) about the ${next.diagnoses} leading diagnoses.`);
        }
        if next.test != () {
            let bits = `${rounded(next.test.bits, 2)} bit(s)`;
            sentences.push(if "ticks" in next.test {
                `${about}Go on for ${next.test.ticks.len()} tick(s), and read the outputs: ${bits}.`
            } else {
                `${about}Apply ${assignment(next.test.inputs)}, and read the outputs: ${bits}.`
            });
            for inputs in next.test.get("ticks") ?? [] { sentences.push(`  ${assignment(inputs)}`); }
        }
    }
    sentences
}

fn has_truth(result) { type_of(result.get("injected")) == "array" }

// A row for each diagnosis of each result.
fn overview(results) {
    let rows = [];
    for result in results {
        let proof = if result.optimal { "yes" } else if "lower_bound" in result { `no: at least ${result.lower_bound} fault(s)` } else { "no" };
        for found in result.get("diagnoses") ?? [result] {
            rows.push(#{
                line: result.line,
                faults: found.diagnosis?.len(),
                diagnosis: described(found),
                "proven best": proof,
                backend: result.backend,
                injected: if has_truth(result) { result.injected },
            });
        }
    }
    let columns = ["line", "faults", "proven best", "backend", "diagnosis"];
    if results.some(|result| has_truth(result)) { columns.push("injected"); }
    table(rows, columns)
}

// A row for each of the `most` likeliest components of each result that has probabilities.
fn likeliest(results, most) {
    let rows = [];
    for result in results {
        if "probabilities" !in result { continue; }
        for suspect in suspects(result, most) { rows.push([result.line] + suspect); }
    }
    table(rows, ["line", "component", "probability of a fault"])
}

// The `most` likeliest components, as [name, probability].
fn suspects(result, most) {
    let ranked = result.probabilities.keys().zip(result.probabilities.values(), |name, p| [name, p]);
    ranked.sort(|a, b| sign(b[1] - a[1]));
    ranked.extract(0, most)
}

// The size of each diagnosis, beside the number of faults that were injected.
fn sizes(results) {
    let lines = results.map(|result| `${result.line}`);
    let series = [#{ name: "diagnosed", y: results.map(|result| result.diagnosis?.len()), style: "bars" }];
    if results.some(|result| has_truth(result)) {
        let counts = results.map(|result| if has_truth(result) { result.injected.len() });
        series.insert(0, #{ name: "injected", y: counts, style: "bars" });
    }
    plot(#{
        title: "Faults in each observation",
        caption: "Faults mask one another, so fewer often explain what was seen.",
        x: "line", y: "faults", categories: lines, series: series,
    })
}

// The groups of a drawing that mark some components. One on an edge is shown by the edge's ends.
fn marked(system, title, components) {
    let nodes = system.node_names();
    let edges = system.edge_components();
    let groups = [#{ name: title, nodes: components.filter(|name| name in nodes) }];
    let ends = [];
    for name in components {
        if name in edges { ends += edges[name]; }
    }
    if !ends.is_empty() {
        groups.push(#{ name: `ends of an edge that is ${title}`, nodes: ends });
    }
    groups
}

// Where one result lies in the system and, if it has probabilities, its likeliest suspects.
fn figures(system, result) {
    let groups = marked(system, "diagnosed", result.diagnosis ?? []);
    let alike = (result.get("groups") ?? []).reduce(|all, group| all + group, []).filter(|name| name !in result.diagnosis);
    if !alike.is_empty() { groups += marked(system, "as good", alike); }
    if has_truth(result) {
        groups += marked(system, "injected", result.injected);
    }
    let drawing = #{ title: "The diagnosis in the system", groups: groups };
    if "probabilities" !in result {
        return draw(system, drawing);
    }
    let top = suspects(result, 12);
    let at_nodes = result.probabilities;
    for name in system.edge_components().keys() { at_nodes.remove(name); }
    [
        draw(system, drawing + #{ values: at_nodes, values_name: "probability of a fault" }),
        plot(#{
            title: "The likeliest suspects",
            x: "component", y: "probability of a fault",
            categories: top.map(|it| it[0]),
            series: [#{ y: top.map(|it| it[1]), style: "bars" }],
        }),
    ]
}
