//! Plugins in C: the header, the first version of the interface, and plugins that are at fault.

use std::mem::offset_of;

use cosym_core::abi::{self, HostTable, PluginTable, Request, status};
use cosym_testing::checker;
use serde_json::json;

use crate::common::plugins::succeed;
use crate::common::{Folder, number, repository};

/// C conditions that hold if a struct has the size and the fields of a Rust one.
macro_rules! layout {
    ($c:literal, $rust:ty: $($field:ident),+) => {
        vec![
            format!("sizeof({}) == {}", $c, size_of::<$rust>()),
            $(format!("offsetof({}, {}) == {}", $c, stringify!($field), offset_of!($rust, $field))),+
        ]
    };
}

#[test]
fn the_header_matches_the_rust_side_in_c_and_in_cpp() {
    let constants = [
        ("ABI_VERSION", abi::VERSION as i32),
        ("OK", status::OK),
        ("FAILED", status::FAILED),
        ("UNSUPPORTED", status::UNSUPPORTED),
        ("REFUSED", status::REFUSED),
    ];
    let conditions = [
        constants.map(|(name, value)| format!("COSYM_{name} == {value}")).to_vec(),
        vec![format!("sizeof({}()) == sizeof(void *)", abi::ENTRY)],
        layout!("cosym_plugin", PluginTable: abi_version, size, describe, run),
        layout!("cosym_request", Request: size, kind, name, method, options, arguments, data, data_size, seed, threads, reply),
        layout!("cosym_host", HostTable: size, number, text, random, write, fail, note, set_nodes, add_edges,
            set_node_numbers, library, allocate, allocate_zeroed, reallocate, release, call),
    ];
    let assertions: String =
        conditions.concat().iter().map(|c| format!("static_assert({c}, \"{c}\");\n")).collect();
    let folder = Folder::new();
    folder.write("layout.c", format!("#include <assert.h>\n#include \"cosym.h\"\n{assertions}"));
    for (compiler, language) in [("cc", "c"), ("c++", "c++")] {
        let Some(mut compiler) = checker(compiler, &["--version"]) else { continue };
        compiler.args([
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pedantic",
            "-x",
            language,
            "-I",
        ]);
        succeed(compiler.arg(repository("include")).arg(folder.path("layout.c")));
    }
}

#[test]
fn the_example_is_the_equal_of_a_built_in_generator() {
    let folder = Folder::new();
    let Some(grid) = folder.compile_c("plugin-examples/c/grid.c", "grid", &["-Wall", "-Werror"])
    else {
        return;
    };
    assert_eq!(
        folder.json(&format!("generate grid --nodes 25 --keep 1 --plugin {grid}"))["edges"],
        40
    );
    assert!(folder.ok(&format!("generate grid --help --plugin {grid}")).contains("--keep"));
    assert!(folder.ok(&format!("--plugin={grid} --help")).contains("grid"));
    assert!(folder.ok(&format!("plugins --plugin {grid}")).contains(&grid));
    assert_eq!(folder.json(&format!("check {grid}"))["ok"], true);

    folder.ok(&format!("generate grid --keep 0.6 --seed 3 --plugin {grid} --out real.csv"));
    folder
        .write("s.rhai", "fit(read(\"real.csv\"), \"grid\", #{ metrics: #{ edges: 1 } }).options");
    let expected = number(&folder.json("stats real.csv")["edges"]) / 180.0;
    assert!(
        (number(&folder.json(&format!("s.rhai --plugin {grid}"))["keep"]) - expected).abs() < 0.005
    );
}

#[test]
fn a_plugin_for_the_first_version_keeps_working() {
    let folder = Folder::new();
    let Some(_) = folder.compile_c("tests/plugins/abi_v1/plugin.c", "data/cosym/plugins/old", &[])
    else {
        return;
    };
    let outcome = folder.run("generate path --nodes 4 --say hello --out path.csv");
    assert!(outcome.stderr.contains("note: hello"), "{outcome:?}");
    assert_eq!(folder.read("path.csv"), "source,target\n0,1\n1,2\n2,3\n");
    assert!(folder.error("generate path --nodes 13").contains("13 is unlucky"));

    folder.write("one.relay", "relays").ok("convert one.relay one.bench");
    assert!(folder.read("one.bench").contains("y = RELAY(a)"));
    assert!(
        folder
            .write("other.relay", "nothing")
            .error("stats other.relay")
            .contains("unknown library `nothing`")
    );
    folder.ok("convert one.bench sent.relay");
    let sent: serde_json::Value = serde_json::from_str(&folder.read("sent.relay")).unwrap();
    let system = &sent["document"]["system"];
    assert_eq!(
        [&system["nodes"], &system["fan_in"]],
        [&json!(["input", { "component": 0 }]), &json!([[], [0]])]
    );

    let answer = folder.json("infer one.bench --backend even --evidence y=on");
    assert_eq!(answer["marginals"]["y_mode"], json!({ "ok": 0.25, "open": 0.75 }));
    assert!(folder.error("infer one.bench --backend even").contains("it wants evidence"));

    folder.write("m.yaml", "{ nodes: { A: {} }, rules: { r: { create: (:A), delay: fixed(1) } }, observe: { a: (:A) } }");
    assert_eq!(
        number(
            &folder.json("simulate m.yaml --time 1 --simulator still")["observables"]["a"]["mean"]
        ),
        7.0
    );
}

#[test]
fn a_faulty_plugin_gets_an_error_that_names_it() {
    let faults = [
        "-DVERSION=99",
        "-DENTRY=other",
        "-DNAME=\"ws\"",
        "-DPARAMETERS=\"{\"",
        r#"-DPARAMETERS="{\"name\": \"a b\", \"type\": \"bool\"}""#,
        "-DTARGET=2",
        "-DX=NAN",
    ];
    let folder = Folder::new();
    let mut errors = Vec::new();
    for fault in faults {
        let Some(file) = folder.compile_c("tests/plugins/faulty.c", "bad", &[fault]) else {
            return;
        };
        errors.push(
            folder.error(&format!("generate faulty --plugin {file}")).replace(&file, "bad.so"),
        );
    }
    insta::assert_snapshot!(errors.concat());
    for file in ["text.so", "missing.so"] {
        let error =
            folder.write("text.so", "no library").error(&format!("plugins --plugin {file}"));
        assert!(error.contains(&format!("plugin {file}")), "{error}");
    }
}

#[test]
fn the_conformance_suite_finds_a_plugin_that_ignores_its_seed() {
    let folder = Folder::new();
    let Some(file) = folder.compile_c("tests/plugins/faulty.c", "bad", &["-DX=calls++"]) else {
        return;
    };
    assert!(
        folder.error(&format!("check {file}")).contains("generator faulty, same seed, same result")
    );
}

#[test]
fn native_code_is_loaded_only_from_where_the_user_says() {
    let folder = Folder::new();
    for place in ["here", "plugins/here", "scripts/here", "component-libraries/here"] {
        let Some(_) = folder.compile_c("tests/plugins/faulty.c", place, &[]) else { return };
    }
    for (search_path, is_loaded) in
        [("", false), (":", false), ("elsewhere:", false), ("plugins", true)]
    {
        succeed(folder.command("plugins").env("COSYM_PLUGIN_PATH", search_path));
        assert_eq!(folder.path("loaded").exists(), is_loaded, "{search_path:?}");
    }
}

#[test]
fn a_plugin_calls_another_and_adds_a_function_whose_name_is_free() {
    let folder = Folder::new();
    let compile = |name: &str| {
        folder.compile_c(
            "tests/plugins/relay.c",
            "data/cosym/plugins/relay",
            &[&format!("-DFUNCTION=\"{name}\"")],
        )
    };
    let Some(_) = compile("echo") else { return };
    let result =
        folder.script(r#"[stats(generate("ring"), ["edges", "max_degree"]), echo([1, "a"])]"#);
    let asked = json!({ "function": "echo", "arguments": [{ "data": [1, "a"] }] });
    assert_eq!(result["result"], json!([{ "edges": 7, "max_degree": 2 }, asked]));
    compile("stats");
    assert!(folder.error("plugins").contains("there is already a script function called `stats`"));
}
