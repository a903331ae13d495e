// Grades diagnoses against a suite.

import "cosym:lib/suites" as suites;

// pandas writes 2 as 2.0, and answers made from a CSV file have "2". Anything else gives `()`.
fn whole_number(value) {
    let number = 0.5;
    try { number = parse_float(`${value}`); } catch { return; }
    if number == number.floor() && abs(number) < 1e15 { number.to_int() }
}

// The answers by circuit and then by line. One without a line follows the one before.
fn sort_answers(path, manifest) {
    let sorted = #{};
    let latest = #{};
    for instance in manifest.instances { sorted.set(instance.name, #{}); }
    for answer in read_lines(path) {
        let place = `${path}:${answer.file_line}`;
        let circuit = `${answer.get("circuit")}`;
        if circuit !in sorted { circuit = stem(circuit); }
        if circuit !in sorted { throw `${place}: "circuit" must name an instance of the suite, such as ${manifest.instances[0].name}`; }
        let line = whole_number(answer.get("line") ?? (latest.get(circuit) ?? 0) + 1);
        if line == () || line < 1 || line > manifest.settings.cases {
            throw `${place}: "line" must be from 1 to ${manifest.settings.cases}`;
        }
        if `${line}` in sorted[circuit] { throw `${place}: line ${line} of ${circuit} has been answered already`; }
        if "diagnosis" !in answer || type_of(answer.diagnosis ?? []) != "array" {
            throw `${place}: "diagnosis" must be a list of components, or null for no answer`;
        }
        latest.set(circuit, line);
        sorted[circuit].set(`${line}`, #{ place: place, diagnosis: answer.diagnosis });
    }
    sorted
}

fn distinct(names) {
    names.sort();
    names.dedup();
    names
}

// Each mark is from 0 to 1.
fn mark(system, observation, reference, answer) {
    let marks = #{ answered: 0, consistent: 0, smallest: 0, exact: 0, precision: 0, recall: 0 };
    if answer?.diagnosis == () { return marks; }
    let named = distinct(answer.diagnosis.map(|name| `${name}`));
    let is_consistent = false;
    try { is_consistent = explains(system, observation, named) ?? false; } catch (problem) { throw `${answer.place}: ${problem}`; }
    let injected = observation.injected;
    // A link in the chain that stands for a wide gate is a part of that gate.
    let gates = distinct(named.map(|name| name.split("__part")[0]));
    let hits = gates.filter(|name| name in injected).len();
    #{
        answered: 1,
        consistent: if is_consistent { 1 } else { 0 },
        smallest: if is_consistent && named.len() <= (reference.diagnosis ?? injected).len() { 1 } else { 0 },
        exact: if hits == gates.len() && hits == injected.len() { 1 } else { 0 },
        precision: hits.to_float() / max(gates.len(), 1),
        recall: hits.to_float() / injected.len(),
    }
}

fn mark_instance(folder, format, instance, answers) {
    let at = `${folder}${instance.name}/`;
    let netlist = `${instance.name}.${format}`;
    for file in [netlist, "observations.jsonl", "diagnoses.jsonl"] {
        if checksum(at + file) != instance.sha256.get(file) {
            throw `${at}${file} is missing or has been changed; "cosym suite --manifest" makes it again`;
        }
    }
    let system = read(at + netlist).as_written(format);
    let references = read_lines(at + "diagnoses.jsonl");
    let marks = [];
    for (observation, index) in read_lines(at + "observations.jsonl") {
        marks.push(mark(system, observation, references[index], answers.get(`${index + 1}`)));
    }
    marks
}

fn names() { ["answered", "consistent", "smallest", "exact", "precision", "recall"] }

fn means(marks) {
    let row = #{ cases: marks.len() };
    for name in names() { row.set(name, summary(marks.map(|it| it[name])).mean); }
    row
}

fn grade(path, args) {
    let manifest = suites::read_manifest(path);
    let answers = sort_answers(args.answers, manifest);
    let rows = [];
    let all = [];
    for instance in manifest.instances {
        let marks = mark_instance(suites::folder_of(path), manifest.settings.format, instance, answers[instance.name]);
        rows.push(means(marks) + #{ name: instance.name });
        all += marks;
    }
    let total = means(all);
    let marks = table(rows + [total + #{ name: "all" }], ["name", "cases"] + names());
    print(marks);
    if args.out != () {
        report(`The score of ${stem(args.answers)}`, [
            "Each figure is a mean over the cases. A diagnosis is consistent if it explains the observation, smallest if it " +
            "is also no larger than the reference, and exact if it names just the injected faults. Several diagnoses often " +
            "explain an observation equally well, so even the reference is seldom exact.",
            marks,
            plot(#{
                title: "By instance", x: "instance", y: "share of cases", categories: rows.map(|row| row.name),
                series: ["consistent", "smallest", "exact"].map(|name| #{ name: name, style: "bars", y: rows.map(|row| row[name]) }),
            }),
        ]);
    }
    total + #{ instances: rows }
}
