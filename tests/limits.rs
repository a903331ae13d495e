//! What is too large is refused within a little memory and time, and says how to allow it.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::common::Folder;
use cosym_core::files;

/// The message of a command that must fail within 5 seconds of CPU and 500 MB of address space.
#[track_caller]
fn refusal(folder: &Folder, line: &str) -> String {
    let capped = format!(
        "ulimit -v 500000 && ulimit -t 5 && exec {} {line} --jobs 1",
        env!("CARGO_BIN_EXE_cosym")
    );
    let output =
        Command::new("sh").args(["-c", &capped]).current_dir(folder.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{line}\n{said}");
    said
}

#[test]
fn a_huge_file_is_refused_unread_and_a_gzip_bomb_once_it_passes_the_limit() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.bench")).unwrap().set_len(5 << 30).unwrap();
    assert!(refusal(&folder, "stats huge.bench").contains("--limit input-bytes=N"));

    files::save(&folder.path("bomb.csv.gz"), |out| Ok(out.write_all(&b"a,b\n".repeat(1 << 20))?))
        .unwrap();
    assert!(
        refusal(&folder, "stats bomb.csv.gz --limit input-bytes=1e6")
            .contains("past the limit of 1000000")
    );
    folder.ok("stats bomb.csv.gz --limit input-bytes=5e6");
}

#[test]
fn declared_sizes_are_refused_before_anything_is_allocated() {
    let folder = Folder::new();
    folder.write("tasks.rhai", "par_map(0..9000000000, |n| n)");
    folder.write(
        "wide.uai",
        format!(
            "BAYES 41 {} 1 41 {} 2199023255552",
            "2 ".repeat(41),
            (0..41).map(|n| format!("{n} ")).collect::<String>()
        ),
    );
    folder.write("many.aig", "aig 1900000000 1900000000 0 0 0\n");
    for line in [
        "generate ws --nodes 1900000000",
        "generate er --nodes 1000000 --degree 900000",
        "tasks.rhai",
        "infer wide.uai",
        "stats many.aig",
    ] {
        let said = refusal(&folder, line);
        assert!(said.contains("--limit ") || said.contains("wide.uai:1"), "{line}\n{said}");
    }
}

#[test]
fn what_cannot_fit_in_memory_is_refused_by_an_estimate() {
    let folder = Folder::new();
    folder.write("range.rhai", "par_map(0..90000000, |n| n)");
    let row = |n: usize| format!("INPUT(a{n})\nOUTPUT(y{n})\ny{n} = NOT(a{n})\n");
    folder.write("rows.bench", (0..1200).map(row).collect::<String>());
    for line in [
        "generate sba --nodes 20000000",
        "generate ws --nodes 20000000",
        "generate er --nodes 100000 --degree 400",
        "generate er --nodes 9000000 --degree 0 --library gates",
        "generate er --nodes 9000000 --degree 0 --inputs 5",
        "generate mesh --nodes 9000000",
        "twin rows.bench --count 1 --scale 1000",
        "range.rhai",
    ] {
        let said = refusal(&folder, line);
        assert!(said.contains("would need about") && said.contains("ulimit -v"), "{line}\n{said}");
    }
}

#[test]
fn memory_that_runs_out_unforeseen_ends_the_job_with_a_message() {
    let folder = Folder::new();
    folder.write("doubling.rhai", r#"let text = "abc"; loop { text += text; }"#);
    assert!(refusal(&folder, "doubling.rhai").contains("out of memory"));
}

#[test]
fn a_step_that_takes_long_shows_progress_before_it_ends() {
    let folder = Folder::new();
    folder.write("endless.rhai", "par_map([1], |n| { loop { sleep(1) } }, \"waiting\")");
    let mut job = folder.command("endless.rhai").stderr(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let said = BufReader::new(job.stderr.take().unwrap());
    std::thread::spawn(move || sender.send(said.lines().next()));
    let first = lines.recv_timeout(Duration::from_secs(120));
    job.kill().unwrap();
    job.wait().unwrap();
    assert_eq!(first.unwrap().unwrap().unwrap(), "waiting: 0%");
}

#[test]
fn a_hierarchy_that_cannot_fit_is_refused_from_the_sizes_of_its_modules() {
    let verilog = |levels: usize, name: &str| {
        let level = |k: usize| {
            let instances = format!("m{k} {name}1 (i, w), {name}2 (w, o);");
            format!("module m{} (input i, output o); {instances} endmodule\n", k + 1)
        };
        (0..levels).map(level).collect::<String>()
            + "module m0 (input i, output o); not (o, i); endmodule"
    };
    let model =
        |k: usize, body: &str| format!(".model m{k}\n.inputs i\n.outputs o\n{body}\n.end\n");
    let level = |k: usize| model(k + 1, &format!(".subckt m{k} i=i o=w\n.subckt m{k} i=w o=o"));
    let blif = (0..22).map(level).collect::<String>() + model(0, ".names i o\n0 1").as_str();
    let folder = Folder::new();
    for (file, text, cause) in [
        ("past_the_limit.v", verilog(25, "u"), "--limit graph-size"),
        ("many_gates.v", verilog(22, "u"), "would need about"),
        ("long_names.v", verilog(16, &"u".repeat(500)), "would need about"),
        ("many_gates.blif", blif, "would need about"),
    ] {
        let said = refusal(folder.write(file, text), &format!("stats {file}"));
        assert!(said.contains(cause) && said.contains(&format!("{file}:")), "{said}");
    }
}

#[test]
fn nesting_is_limited_and_the_limit_can_be_raised() {
    let folder = Folder::new();
    let output = format!("{}a{}", "(".repeat(1000), ")".repeat(1000));
    folder.write(
        "deep.yaml",
        format!("signal: [x, y]\ncomponents: {{ A: {{ inputs: [a], output: {output} }} }}"),
    );
    folder.write("deep.rhai", "fn down(n) { if n > 0 { down(n - 1) } } down(1000);");
    for line in ["check deep.yaml", "deep.rhai"] {
        assert!(refusal(&folder, line).contains("--limit nesting=N"), "{line}");
        folder.ok(&format!("{line} --limit nesting=1100"));
    }
    assert!(
        refusal(
            folder.write("nested.yaml", ["[", "]"].map(|it| it.repeat(5000)).concat()),
            "check nested.yaml"
        )
        .contains("limit")
    );
}
