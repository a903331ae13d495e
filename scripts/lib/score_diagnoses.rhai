// Shows the grades of diagnoses.

fn grade(path, args) {
    let grades = grade_diagnoses(path, args.answers);
    let rows = grades.instances;
    let marks = table(
        rows + [grades + #{ name: "all" }],
        ["name", "cases", "answered", "consistent", "smallest", "exact", "precision", "recall"],
    );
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
    grades
}
