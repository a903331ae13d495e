//! `--on slurm`, against a real Slurm: `.ci/with-slurm cargo test --test whole slurm -- --ignored`.
//! The troubles of a large cluster are tried on a mock, in `slurm/troubles.rs`.

#![cfg(unix)]

mod troubles;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use crate::common::{Folder, contents, signal};

const ROUNDS: &str = r#"
fn parameters() { [flag("pause", 0.0, ""), flag("label", "", "")] }
let first = par_map(0..12, |n| {
    sleep(args.pause);
    write(args.label, out_path(`labels/${n}.txt`));
    assign(generate("ws", #{ nodes: 30 + n }))
}, "making");
write(first[0], out_path("first.bench"));
par_map(first, |model| [stats(model).mean_path, random()], "measuring")
"#;

fn slurm(program: &str, arguments: &[&str]) -> String {
    String::from_utf8(Command::new(program).args(arguments).output().unwrap().stdout).unwrap()
}

/// A job on Slurm, whose messages are being read.
struct Submitted {
    job: Child,
    said: Lines<BufReader<ChildStderr>>,
}

impl Submitted {
    fn new(folder: &Folder, line: &str) -> Submitted {
        let mut command = folder.command(&format!("{line} --out remote --on slurm"));
        let mut job = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Submitted { said: BufReader::new(job.stderr.take().unwrap()).lines(), job }
    }

    /// The id of the next array, once its first element has left the queue.
    fn next_array(&mut self) -> String {
        let announced = self
            .said
            .find_map(|line| Some(line.unwrap().split_once("are Slurm job ")?.1.to_owned()));
        let array = announced.expect("nothing was submitted");
        while slurm("squeue", &["-h", "-o%T", "-j", &format!("{array}_0")]).contains("PENDING") {
            std::thread::sleep(Duration::from_millis(20));
        }
        array
    }

    #[track_caller]
    fn finish(mut self) -> String {
        let said: Vec<String> = self.said.map(Result::unwrap).collect();
        assert!(self.job.wait().unwrap().success(), "{said:#?}");
        said.join("\n")
    }
}

#[track_caller]
fn assert_same_as_local(folder: &Folder, line: &str) {
    folder.ok(&format!("{line} --out local"));
    let (local, remote) = (contents(&folder.path("local")), contents(&folder.path("remote")));
    assert_eq!(local.keys().collect::<Vec<_>>(), remote.keys().collect::<Vec<_>>());
    local.iter().for_each(|(name, bytes)| assert!(remote[name] == *bytes, "{name:?} differs"));
}

/// Kills the first element as soon as it runs.
#[track_caller]
fn survives_a_kill(line: &str) {
    let folder = Folder::new();
    let mut submitted = Submitted::new(&folder, line);
    slurm("scancel", &[&format!("{}_0", submitted.next_array())]);
    submitted.finish();
    assert_same_as_local(&folder, line);
}

#[test]
#[ignore = "needs Slurm"]
fn a_suite_is_the_same_as_a_local_one() {
    survives_a_kill("suite --complexities 4,6");
}

#[test]
#[ignore = "needs Slurm"]
fn a_sweep_is_the_same_as_a_local_one() {
    survives_a_kill("simulate example:rules/gk.yaml --time 10 --runs 100 --sweep N=500,1000,2000");
}

#[test]
#[ignore = "needs Slurm"]
fn an_abstraction_is_the_same_as_a_local_one() {
    survives_a_kill("abstract example:rules/voip.yaml --hide Client --time 100");
}

#[test]
#[ignore = "needs Slurm"]
fn the_tasks_of_an_element_killed_midway_are_submitted_again() {
    let (folder, line) = (Folder::new(), "job.rhai --pause 0.7 --slurm-elements 2");
    let mut submitted = Submitted::new(folder.write("job.rhai", ROUNDS), line);
    let array = submitted.next_array();
    while !folder.path("remote/.cosym-tasks/job/files/labels/4.txt").exists() {
        std::thread::sleep(Duration::from_millis(20));
    }
    slurm("scancel", &["--full", "--signal=KILL", &format!("{array}_0")]);
    let said = submitted.finish();
    assert!((1..6).any(|left| said.contains(&format!("resubmitting {left} tasks"))), "{said}");
    assert_same_as_local(&folder, line);
}

#[test]
#[ignore = "needs Slurm"]
fn options_reach_slurm_and_ctrl_c_cancels() {
    let folder = Folder::new();
    let line = "job.rhai --pause 100 --slurm-elements 1 --slurm-partition main --slurm-account lab --slurm-time 7 --slurm-memory 300M";
    let mut submitted = Submitted::new(folder.write("job.rhai", ROUNDS), line);
    let array = submitted.next_array();
    assert_eq!(slurm("squeue", &["-h", "-o%P %a %l %m", "-j", &array]), "main lab 7:00 300M\n");
    signal("INT", submitted.job.id());
    assert_eq!(submitted.job.wait().unwrap().code(), Some(130));
    assert_eq!(slurm("squeue", &["-h", "--states=pending,running", "-j", &array]), "");
}

#[test]
#[ignore = "needs Slurm"]
fn users_text_stays_text() {
    let folder = Folder::new();
    let text = "a b'$(touch oops)\"`touch oops`%j\n#SBATCH --hold";
    let mut command = folder.write("job.rhai", ROUNDS).command("job.rhai --on slurm");
    crate::common::plugins::succeed(command.args(["--label", text, "--out", text]));
    assert!(folder.read(&format!("{text}/labels/3.txt")) == text && !folder.path("oops").exists());
}

#[test]
#[ignore = "needs Slurm"]
fn failures_are_explained() {
    let folder = Folder::new();
    folder.write("bad.rhai", "par_map(0..8, |n| if n == 5 { throw \"five\" })");
    assert!(folder.error("bad.rhai --on slurm").ends_with(&folder.error("bad.rhai --out local")));
    assert!(
        folder
            .error("bad.rhai --on slurm --slurm-partition none --out other")
            .contains("invalid partition")
    );
}

#[test]
fn without_slurm_the_error_says_what_is_missing() {
    let folder = Folder::new();
    let output = folder
        .write("job.rhai", ROUNDS)
        .command("job.rhai --on slurm")
        .env("PATH", "")
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains("cannot run `sbatch`")
    );
}
