//! An output folder holds one whole job's results, and nothing of the user's is lost.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::common::{Folder, contents};
use serde_json::{Value, json};

/// Writes `NAME.txt` for each name, reads the first back, and then does as it is told.
const WRITER: &str = r#"
fn parameters() { [argument("names", "", #{ list: true }), flag("then", "", "")] }
for name in args.names { write(`${name} ${args.seed}`, out_path(`${name}.txt`)); }
let first = read_text(out_path(`${args.names[0]}.txt`));
if args.then == "fail" { throw "too late"; }
if args.then == "wait" { note("waiting"); sleep(60); }
first
"#;

fn prepared() -> Folder {
    let folder = Folder::new();
    folder.write("w.rhai", WRITER);
    folder
}

fn names_in(folder: &Folder, name: &str) -> Vec<String> {
    contents(&folder.path(name)).keys().map(|name| name.display().to_string()).collect()
}

#[test]
fn a_script_writes_only_in_its_output_folder() {
    let folder = Folder::new();
    folder.write("out/mine.txt", "mine");
    symlink("..", folder.path("out/up")).unwrap();
    let escapes = [
        "\"x.txt\"",
        "out_path(\"../x.txt\")",
        "out_path(\"new/../../x.txt\")",
        "out_path(\"up/x.txt\")",
    ];
    for path in escapes {
        let error =
            folder.write("s.rhai", format!("write(\"text\", {path})")).error("s.rhai --out out");
        assert!(
            error.contains("only in its output folder") && !folder.path("x.txt").exists(),
            "{error}"
        );
    }
    folder.write("s.rhai", "write(\"text\", out_path(\"../by/way/../../out/deep/x.txt\"))");
    folder.ok("s.rhai --out out");
    assert!(!folder.path("by").exists());
    assert_eq!(folder.read("out/deep/x.txt"), "text");
}

#[test]
fn inputs_and_other_peoples_files_are_overwritten_only_on_request() {
    let folder = Folder::new();
    folder.write("a.csv", "x,y\ny,z\n").write("out/report.html", "mine");
    assert!(folder.error("convert a.csv ./a.csv").contains("it is an input"));
    assert!(folder.error("stats a.csv --out out").contains("cosym did not write this file"));
    assert_eq!([folder.read("a.csv"), folder.read("out/report.html")], ["x,y\ny,z\n", "mine"]);
    folder.ok("stats a.csv --out out --force");
    folder.ok("stats a.csv --out out --seed 5");

    let record: Value = serde_json::from_str(&folder.read("out/run.json")).unwrap();
    assert_eq!([&record["command"], &record["seed"]], [&json!("stats"), &json!(5)]);
    assert_eq!(
        record["input_sha256"],
        json!({ "a.csv": "284879d03f7d1c9585381874c9fdf9c24413aa68e6b247b129d88debdded2e8e" })
    );
}

#[test]
fn a_job_that_fails_leaves_the_folder_as_it_was() {
    let folder = prepared();
    assert_eq!(folder.json("w.rhai a b --out out")["result"], "a 1");
    let before = contents(&folder.path("out"));
    folder.error("w.rhai a c --seed 2 --then fail --out out");
    assert_eq!(contents(&folder.path("out")), before);
    folder.error("w.rhai a --then fail --out new/out");
    assert!(!folder.path("new").exists());
}

#[test]
fn a_file_that_the_user_edited_is_neither_overwritten_nor_moved() {
    let folder = prepared();
    folder.ok("w.rhai a b --out out");
    folder.write("out/b.txt", "B 1");
    assert!(folder.error("w.rhai a b --out out").contains("has been changed since cosym wrote it"));
    folder.ok("w.rhai a --out out");
    assert_eq!(folder.read("out/b.txt"), "B 1");
    folder.ok("w.rhai b --out out --force");
    assert_eq!(folder.read("out/b.txt"), "b 1");
}

#[test]
fn a_record_without_checksums_goes_by_the_time_of_change() {
    let folder = prepared();
    let record = json!({
        "version": "0.1.0", "command": "w", "seed": 1, "arguments": {}, "input_sha256": {},
        "files": ["a.txt", "b.txt", "run.json"],
    });
    folder.write("out/a.txt", "old").write("out/b.txt", "edited");
    folder.write("out/run.json", record.to_string());
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    File::open(folder.path("out/b.txt")).unwrap().set_modified(later).unwrap();
    assert!(folder.error("w.rhai b --out out").contains("has been changed"));
    folder.ok("w.rhai a --out out");
}

#[test]
fn a_rerun_replaces_the_last_and_another_job_is_set_aside() {
    let folder = prepared();
    folder.ok("twin example:circuits/alu.bench --model ws --p 0.2 --count 2 --out out");
    folder.ok("twin example:circuits/alu.bench --model ws --p 0.2 --count 1 --out out");
    let twins = names_in(&folder, "out");
    assert_eq!(twins, ["alu_ws_1.bench", "report.html", "result.json", "run.json"]);

    folder.ok("stats out/alu_ws_1.bench --out out");
    assert_eq!(names_in(&folder, "out"), twins);
    let before = contents(&folder.path("out"));
    assert!(folder.run("w.rhai a --out out").stderr.contains("out/earlier/1"));
    assert_eq!(contents(&folder.path("out/earlier/1")), before);
    assert!(!folder.path("out/alu_ws_1.bench").exists());
}

#[test]
fn a_second_job_is_kept_out_until_the_first_has_ended() {
    let folder = prepared();
    let mut command = folder.command("w.rhai a --then wait");
    let mut first = command.stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(first.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let refusal = folder.run("w.rhai b").stderr;
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(refusal.contains("another job is writing in w-out"), "{refusal}");
    folder.ok("w.rhai b");
    assert_eq!(names_in(&folder, "w-out"), ["b.txt", "report.html", "result.json", "run.json"]);
}

#[test]
fn no_link_or_record_leads_out_of_the_folder() {
    let links = [".cosym-tasks", ".cosym-tasks/w", ".cosym-tasks/.lock", "run.json", "a.txt"];
    for link in links {
        let folder = prepared();
        folder.write("outside/w/precious.log", "precious");
        let link = folder.path("out").join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(folder.path("outside"), link).unwrap();
        folder.error("w.rhai a --out out --force");
        assert_eq!(names_in(&folder, "outside"), ["w/precious.log"]);
    }
    let folder = prepared();
    folder.write("precious", "a 1").ok("w.rhai a --out out");
    folder.write("out/run.json", folder.read("out/run.json").replace("a.txt", "../precious"));
    folder.ok("w.rhai b --out out");
    assert_eq!(folder.read("precious"), "a 1");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_its_links() {
    let folder = prepared();
    folder.ok("w.rhai a --out out");
    folder.write("named.csv", "");
    symlink("named.csv", folder.path("link.csv")).unwrap();
    for name in ["out/a.txt", "named.csv"] {
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o640)).unwrap();
    }
    folder.ok("w.rhai a --seed 2 --out out");
    folder.ok("generate ws --out link.csv");
    for name in ["out/a.txt", "named.csv"] {
        assert_eq!(folder.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
    assert!(folder.read("out/a.txt") == "a 2" && !folder.read("named.csv").is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn results_that_cannot_be_printed_fail_the_command() {
    for line in ["plugins --json", "plugins", "--help", "--version", "reference"] {
        let full = File::create("/dev/full").unwrap();
        let folder = Folder::new();
        let output = folder.command(line).stdout(full).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && said.contains("standard output"),
            "{line}: {said}"
        );
    }
}
