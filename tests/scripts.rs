//! Users' scripts: parameters, parallel work, modules, errors and what they may write.

use crate::common::{Folder, number};
use serde_json::json;

const GREET: &str = r#"//! Greet people.
fn parameters() {
    [
        argument("name", "whom to greet"),
        flag("times", 2, "how often", #{ min: 1 }),
        flag("loud", false, "shout"),
        flag("also", (), "further people", #{ list: true }),
        flag("wait_for", 0.5, "seconds"),
    ]
}
print("hello");
args
"#;

#[test]
fn declared_parameters_become_flags_and_help() {
    let folder = Folder::new();
    folder.write("greet.rhai", GREET);
    let args = folder.json("--seed 7 greet.rhai Ada --loud --also Bo --also Cy --wait-for 3");
    let given =
        ["name", "times", "loud", "also", "wait_for", "seed"].map(|name| args[name].clone());
    assert_eq!(json!(given), json!(["Ada", 2, true, ["Bo", "Cy"], 3.0, 7]));
    assert_eq!(folder.ok("greet.rhai Ada"), "hello\n");
    insta::assert_snapshot!(
        folder.ok("greet.rhai --help").split("Options of every command").next().unwrap()
    );
}

#[test]
fn bad_usage_ends_with_status_2() {
    let folder = Folder::new();
    folder.write("greet.rhai", GREET);
    for (line, cause) in [
        ("greet.rhai", "<NAME>"),
        ("greet.rhai Ada --times 0", "at least 1"),
        ("greet.rhai Ada --time 3", "--times"),
        ("stat x.bench", "'stats'"),
        ("generate wz", "ws"),
        ("generate ws --p NaN", "from 0 to 1"),
        ("generate ws --degree 1.5", "at least 2"),
        ("generate ws --alpha 1", "--alpha"),
        ("plugins --jobs 0", "--jobs"),
    ] {
        let outcome = folder.run(line);
        assert!(outcome.status == Some(2) && outcome.stderr.contains(cause), "{line}: {outcome:?}");
    }
}

#[test]
fn a_dropped_in_script_is_a_command_but_replaces_none() {
    let folder = Folder::new();
    folder.write("scripts/greet.rhai", GREET).write("scripts/plugins.rhai", "throw 1;");
    folder.write("data/cosym/scripts/answer.rhai", "42");
    assert!(folder.ok("--help").contains("Greet people"));
    assert_eq!(
        (folder.json("greet Ada")["name"].clone(), folder.json("answer")),
        (json!("Ada"), json!({ "result": 42 }))
    );
    folder.ok("plugins");
}

#[test]
fn parallel_results_depend_on_the_seed_and_not_on_the_threads() {
    let script = r#"
        let tally = #{ count: 0 };
        let bump = || { let tally = tally; tally.count += 1; tally.count };
        let results = par_map(0..40, |index| {
            let inner = par_map(0..3, |unused| stats(generate("sba", #{ nodes: 50 })).mean_path);
            [index, bump.call(), random(), inner]
        });
        #{ results: results, after: random(), count: tally.count }
    "#;
    let folder = Folder::new();
    let serial = folder.write("p.rhai", script).json("p.rhai --jobs 1");
    assert_eq!(serial, folder.json("p.rhai --jobs 5"));
    assert_ne!(serial, folder.json("p.rhai --seed 2"));
    let results = serial["results"].as_array().unwrap();
    assert!(results.iter().enumerate().all(|(index, row)| row[0] == index && row[1] == 1));
    assert!(results.windows(2).all(|pair| number(&pair[0][2]) != number(&pair[1][2])));
    assert_eq!(serial["count"], 0);
}

#[test]
fn a_task_cannot_change_what_it_captures() {
    let folder = Folder::new();
    let changes =
        ["found.push(n)", "total += n", "seen[`${n}`] = n", "seen.deep.push(n)", "add.call(n)"];
    for change in changes {
        let script = format!(
            "let found = []; let total = 0; let seen = #{{ deep: [] }}; let add = |n| total += n;\n\
             par_map(0..4, |n| {{\n{change}; n }})"
        );
        let error = folder.write("s.rhai", script).error("s.rhai");
        let line = if change.starts_with("add") { "s.rhai:1:" } else { "s.rhai:3:" };
        assert!(error.contains(line) && error.contains("return what the task finds"), "{error}");
    }
    let reading = "let all = [3, 1]; let name = \"x\"; let inner = #{ all: all };
        fn grown(list) { list.push(0); list.len() }
        par_map(0..1, |n| [all.len(), all.map(|x| x + n), name + n, all.to_string(), grown(all), grown(inner.all)])";
    assert_eq!(folder.script(reading)["result"], json!([[2, [3, 1], "x0", "[3, 1]", 3, 3]]));
}

#[test]
fn a_dropped_in_script_runs_only_when_it_is_named() {
    const CHAIN: &str = r#"
        fn parameters() { print("RAN"); [flag("links", 1, "how many")] }
        fn generator(options) { print("RAN"); topology(options.links + 1, [[0, 1]]) }
    "#;
    let folder = Folder::new();
    folder.write("scripts/chain.rhai", CHAIN).write("data/cosym/scripts/other.rhai", CHAIN);
    folder.write("scripts/job.rhai", "fn parameters() { print(\"RAN\"); [] } 1");
    folder.write("scripts/$(RAN).rhai", "1").write("a.csv", "x,y\ny,z\n");
    for line in ["--version", "--help", "plugins", "completions bash", "stats a.csv", "generate ws"]
    {
        let outcome = folder.run(line);
        let said = outcome.stdout + outcome.stderr.as_str();
        assert!(outcome.status == Some(0) && !said.contains("RAN"), "{line}: {said}");
    }
    assert!(folder.ok("plugins").contains("scripts/chain.rhai"));
    assert_eq!(folder.json("generate --links 4 chain")["nodes"], 5);
    assert_eq!(folder.json("job")["result"], 1);
    assert_eq!(folder.script("generate(\"other\", #{ links: 2 }).node_count()")["result"], 3);
}

#[test]
fn modules_are_found_beside_the_script_that_imports_them() {
    let folder = Folder::new();
    folder.write("work/main.rhai", "import \"lib/a\" as a; a::six()");
    folder.write("work/lib/a.rhai", "import \"b\" as b; fn six() { 2 * b::three() }");
    folder.write("work/lib/b.rhai", "fn three() { 3 }");
    assert_eq!(folder.json("work/main.rhai")["result"], 6);
}

#[test]
fn errors_show_the_file_the_line_and_the_source() {
    let folder = Folder::new();
    folder
        .write("helper.rhai", "fn half(x) {\n    x / 0\n}")
        .write("circle.rhai", "import \"circle\" as again;");
    let scripts = [
        "let x = 1;\nlet y = x +;",
        "let size = 1;\nprint(sise);",
        "let map = #{ a: 1 };\nmap.b",
        "generat(\"ws\")",
        "stats(5)",
        "generate(\"ws\", #{ node: 5 })",
        "par_map(0..50, |n| {\n    if n >= 7 { throw `bad ${n}` }\n})",
        "import \"helper\" as helper;\nhelper::half(4)",
        "import \"circle\" as circle;",
        "fn deeper(n) { deeper(n + 1) }\ndeeper(0)",
        "fn deeper(n) { par_map([n], |m| deeper(m)) }\ndeeper(0)",
        "fn parameters() { [flag(\"seed\", 1, \"mine\")] }",
    ];
    let errors = scripts.map(|script| folder.write("s.rhai", script).error("s.rhai"));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn users_text_stays_text_in_pages_pictures_and_spreadsheets() {
    let folder = Folder::new();
    folder.write("net.csv", "<script>,=1+1\n").script(
        r#"
        let model = read("net.csv");
        let names = model.node_names();
        let tag = names[0];
        let rows = table([names], names);
        let picture = plot(#{ title: tag, x: tag, y: tag, categories: names, series: [#{ name: tag, y: [1, 2] }] });
        let map = heatmap(#{ rows: [tag], columns: names, values: [[1, 2]] });
        report(tag, [tag, heading(tag), code(tag), rows, picture, map, draw(model, #{ groups: [#{ name: tag, nodes: names }] })]);
        write(rows, out_path("rows.csv"));
        write(model, out_path("net.csv"));
        write(picture, out_path("plot.svg"));
        "#,
    );
    for page in ["report.html", "plot.svg"].map(|name| folder.read(&format!("test-out/{name}"))) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
    assert_eq!(folder.read("test-out/rows.csv"), "<script>,'=1+1\n<script>,'=1+1\n");
    assert_eq!(folder.read("test-out/net.csv"), "source,target\n<script>,'=1+1\n");
}

#[test]
fn a_list_has_a_default_and_takes_commas() {
    let folder = Folder::new();
    folder.write(
        "a.rhai",
        r#"fn parameters() { [flag("sizes", [2, 4], "")] } fn f() { args.sizes } f()"#,
    );
    assert_eq!(folder.json("a.rhai")["result"], serde_json::json!([2, 4]));
    assert_eq!(folder.json("a.rhai --sizes 1,3 --sizes 5")["result"], serde_json::json!([1, 3, 5]));
}

#[test]
fn a_result_has_tables_as_rows_and_models_in_words() {
    let result =
        Folder::new().script(r#"#{ model: generate("ws"), table: table([[1, "x"]], ["a", "b"]) }"#);
    let expected =
        serde_json::json!({ "model": "a topology of 100 nodes", "table": [{ "a": 1, "b": "x" }] });
    assert_eq!(result, expected);
}
