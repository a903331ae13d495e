//! A job that is stopped goes on where it was, and never with results that no longer hold.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::common::{Folder, contents, signal};
use cosym_core::Seed;
use rand::RngExt;

/// Two rounds of tasks, the second built on the first. Each task takes `pause` seconds, reports on
/// standard error, and gives every kind of value that can be stored.
const JOB: &str = r#"
fn parameters() { [flag("tasks", 20, ""), flag("pause", 0.05, ""), flag("offset", 0, "")] }
let base = read_data("input.json").base + args.offset;
let first = par_map(0..args.tasks, |n| {
    sleep(args.pause);
    let model = assign(generate("ws", #{ nodes: 20 + base }));
    write(model, out_path(`models/${n}.bench`));
    debug(`task ${n}`);
    #{ model: model, value: base + random(), nothing: 0.0 / 0.0, table: table([[n]], ["n"]) }
});
write(first[0].model, out_path("between.bench"));
let second = par_map(first, |made| {
    sleep(args.pause);
    [made.value, stats(made.model).mean_path, made.nothing.is_nan(), `${made.table}`, random()]
});
#{ second: second }
"#;

fn prepared() -> Folder {
    let folder = Folder::new();
    folder.write("job.rhai", JOB).write("input.json", "{ \"base\": 1 }");
    folder
}

/// Starts the job on one thread, and returns once task `number` has finished.
fn run_until(folder: &Folder, flags: &str, number: usize) -> Child {
    let mut command = folder.command(&format!("job.rhai --out out --jobs 1 {flags}"));
    let mut job = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(job.stderr.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().contains(&format!("task {number}"))).unwrap().unwrap();
    job
}

fn interrupt(mut job: Child) {
    signal("INT", job.id());
    assert_eq!(job.wait().unwrap().code(), Some(130));
}

/// Runs the job to its end, and gives how many of the first round's tasks that took.
#[track_caller]
fn finish_like_an_undisturbed_run(folder: &Folder, flags: &str) -> usize {
    let outcome = folder.run(&format!("job.rhai --out out --jobs 4 {flags}"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    folder.ok(&format!("job.rhai --out clean --jobs 8 {flags}"));
    assert!(contents(&folder.path("out")) == contents(&folder.path("clean")));
    outcome.stderr.matches("\"task ").count()
}

#[test]
fn after_ctrl_c_no_finished_task_is_done_again() {
    let folder = prepared();
    interrupt(run_until(&folder, "", 10));
    assert!(finish_like_an_undisturbed_run(&folder, "") <= 10);
}

#[test]
fn fifty_kills_at_random_moments_change_nothing() {
    let kill_ten_times = |seed| {
        let (folder, mut rng, flags) = (prepared(), Seed(seed).rng(), "--tasks 250 --pause 0.02");
        for _ in 0..10 {
            let mut command = folder
                .command(&format!("job.rhai --out out --jobs {} {flags}", rng.random_range(1..=2)));
            let mut job = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_millis(rng.random_range(0..900)));
            job.kill().unwrap();
            job.wait().unwrap();
        }
        finish_like_an_undisturbed_run(&folder, flags)
    };
    let redone: usize = std::thread::scope(|scope| {
        [1, 2, 3, 4, 5]
            .map(|seed| scope.spawn(move || kill_ten_times(seed)))
            .map(|job| job.join().unwrap())
            .iter()
            .sum()
    });
    assert!(redone < 5 * 250, "nothing was resumed");
}

#[test]
fn stale_results_are_never_used() {
    type Change = fn(&Folder) -> &'static str;
    let changes: [Change; 6] = [
        |_| "--seed 2",
        |_| "--offset 1",
        |folder| {
            folder.write("input.json", "{ \"base\": 2 }");
            ""
        },
        |folder| {
            folder.write("job.rhai", JOB.replace("20 +", "21 +"));
            ""
        },
        |folder| {
            folder.write("out/.cosym-tasks/job/files/models/1.bench", "INPUT(edited)");
            ""
        },
        |folder| {
            folder.write(
                "component-libraries/gates.yaml",
                include_str!("../component-libraries/gates.yaml").replace("  OR: ", "#"),
            );
            ""
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let folder = prepared();
        interrupt(run_until(&folder, "", 3));
        assert_eq!(finish_like_an_undisturbed_run(&folder, change(&folder)), 20, "change {number}");
    }
}

#[test]
fn a_job_that_cannot_write_stops_and_later_goes_on() {
    let folder = prepared();
    // A cap on the size of files fails writes as a full disk does, part of the way through.
    let capped =
        format!("trap '' XFSZ; ulimit -f 120; exec {} \"$@\"", env!("CARGO_BIN_EXE_cosym"));
    let mut command = Command::new("sh");
    command
        .args(["-c", &capped, "sh", "job.rhai", "--out", "out", "--jobs", "1", "--tasks", "120"]);
    let output = command.current_dir(folder.path("")).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && said.contains("the same command will resume"),
        "{said}"
    );
    assert!(finish_like_an_undisturbed_run(&folder, "--tasks 120") < 120);
}

#[test]
fn a_command_that_only_prints_leaves_no_files() {
    let folder = Folder::new();
    folder.write("s.rhai", "par_map(0..8, |n| sleep(0.1)); 1").ok("s.rhai --jobs 1");
    assert_eq!(contents(&folder.path("")).len(), 1);
}
