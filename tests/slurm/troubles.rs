//! What a busy cluster does to a job, played by `mock.sh` with Slurm's own messages.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::{Folder, contents, repository, signal};

/// Tasks read an input and a file that the job wrote, and the job reads what they wrote.
const JOB: &str = r#"
fn parameters() { [flag("pause", 0.0, ""), flag("rounds", 1, "")] }
let total = read_data("input.json").base;
for round in 0..args.rounds {
    write(#{ total: total }, out_path("total.json"));
    let pause = args.pause;
    par_map(0..4, |n| {
        debug(`task ${n}`);
        sleep(pause);
        let part = n + read_data(out_path("total.json")).total;
        write(#{ part: part }, out_path(`parts/${n}.json`));
    }, `round ${round}`);
    for n in 0..4 { total += read_data(out_path(`parts/${n}.json`)).part }
}
total
"#;

const POLICY: &str = "Batch job submission failed: Job violates accounting/QOS policy \
    (job submit limit, user's size and/or time limits)";

struct Mock(Folder);

impl Mock {
    /// A cluster whose nodes see each file at once.
    fn new(hooks: &str) -> Mock {
        let mock = Mock::with_two_disks(hooks);
        fs::remove_dir(mock.0.path("node")).unwrap();
        symlink("login", mock.0.path("node")).unwrap();
        mock
    }

    /// A cluster on which a file appears elsewhere only when a hook shows it.
    fn with_two_disks(hooks: &str) -> Mock {
        let folder = Folder::new();
        folder.write("hooks.sh", hooks).write("printed", "").write("accepted", "");
        folder.write("login/job.rhai", JOB).write("login/input.json", r#"{ "base": 1 }"#);
        for name in ["bin", "jobs", "pids", "node"] {
            fs::create_dir(folder.path(name)).unwrap();
        }
        for program in ["sbatch", "squeue", "scancel", "scontrol"] {
            symlink(repository("tests/slurm/mock.sh"), folder.path("bin").join(program)).unwrap();
        }
        Mock(folder)
    }

    fn command(&self, flags: &str) -> Command {
        let root = self.0.path("").canonicalize().unwrap();
        let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
        let mut command = self.0.command(&format!("job.rhai {flags}"));
        command.current_dir(root.join("login")).env("ROOT", root).env("PATH", path);
        command.env_remove("SBATCH_CLUSTERS").env_remove("SLURM_CLUSTERS");
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        command
    }

    fn start(&self, flags: &str) -> Child {
        self.command(&format!("--out out --on slurm {flags}")).spawn().unwrap()
    }

    /// The messages of a job that must give the files of a local run.
    #[track_caller]
    fn succeed(&self, flags: &str) -> String {
        let said = messages(self.start(flags), 0);
        messages(self.command(&format!("--out local {flags}")).spawn().unwrap(), 0);
        let files = |name| {
            let mut files = contents(&self.0.path(name));
            // The mock's disk may show the store's files again after they have been removed.
            files.retain(|name, _| !name.starts_with(".cosym-tasks"));
            files
        };
        assert!(files("login/out") == files("login/local"), "{said}");
        said
    }

    /// The sizes of the arrays that were accepted.
    fn arrays(&self) -> Vec<usize> {
        self.0.read("accepted").lines().map(|size| size.parse().unwrap()).collect()
    }

    fn running(&self) -> usize {
        fs::read_dir(self.0.path("pids")).unwrap().count()
    }
}

#[track_caller]
fn messages(job: Child, status: i32) -> String {
    let output = job.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    said
}

#[track_caller]
fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "no `{expected}` in:\n{said}");
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A hook that returns once `squeue` has reported the array's end.
const UNTIL_SEEN_ENDED: &str = r#"
    asked() { cat "$ROOT/squeue.calls" | wc -l; }
    until_seen_ended() { n=$(asked); while [ "$(asked)" = "$n" ]; do sleep 0.1; done; sleep 0.5; }
"#;

#[test]
fn late_results_and_still_later_files_are_waited_for() {
    let mock = Mock::with_two_disks(&format!(
        "{UNTIL_SEEN_ENDED}
        before_array() {{ show login node; }}
        after_array() {{
            until_seen_ended; show node login -name '*.log'; sleep 1; show node login -path '*/parts/*'
        }}"
    ));
    let said = mock.succeed("");
    assert_says(
        &said,
        "101 has ended; waiting up to 120 s for the shared disk to show its results",
    );
    assert_says(&said, "for the shared disk to show out/");
    assert_eq!(mock.arrays(), [4]);
}

#[test]
fn the_job_does_not_give_up_on_late_results_of_elements_that_timed_out() {
    let mock = Mock::with_two_disks(&format!(
        "{UNTIL_SEEN_ENDED}
        final_state=TIMEOUT
        before_array() {{ show login node; }}
        after_array() {{
            [ $call = 3 ] || return
            until_seen_ended; show node login -name '*.log' -o -type f -path '*/parts/*'
        }}"
    ));
    assert_says(&mock.succeed(""), "103 has ended; waiting");
}

#[test]
fn elements_wait_for_late_files_and_use_no_stale_ones() {
    // In the first round the input is stale, and in the second what the job wrote.
    let mock = Mock::with_two_disks(
        "before_array() {
            (
                sleep 0.3; show login node ! -name '*.json' ! -name '*.withdrawn'
                sleep 1.5; show login node -name '*.json'
            ) &
        }
        after_array() { show node login -path '*/parts/*'; show node login -name '*.log'; }",
    );
    mock.0.write("node/input.json", r#"{ "base": 7 }"#);
    mock.succeed("--rounds 2");
    assert_eq!(mock.arrays(), [4, 4]);
    assert_eq!(mock.0.read("printed").matches("\"task ").count(), 8);
}

#[test]
fn results_that_never_come_end_the_job() {
    let mock = Mock::with_two_disks("before_array() { show login node; }");
    let said = messages(mock.start("--slurm-disk-wait 0"), 1);
    assert_says(&said, "3 Slurm jobs in a row finished no task");
}

/// A cluster whose nodes have their own copies of cosym and the inputs, to which `edit` is done.
fn with_copies(edit: &str) -> Mock {
    let program = env!("CARGO_BIN_EXE_cosym");
    Mock::with_two_disks(&format!(
        r#"script_edit="s|{program}|$ROOT/node/cosym|g"
        before_array() {{ show login node; cd "$ROOT/node"; cp '{program}' cosym; {edit}; }}
        after_array() {{ show node login -path './out/*' ! -name '*.plan'; }}"#
    ))
}

#[test]
fn the_program_and_the_inputs_are_compared_by_content() {
    let mock = with_copies("touch -t 200101010000 cosym input.json job.rhai");
    mock.succeed("");
    assert_eq!(mock.arrays(), [4]);
    let other_build = with_copies("echo >>cosym");
    assert_says(&messages(other_build.start(""), 1), "this node has another build of cosym");
}

#[test]
fn an_input_may_be_touched_while_the_job_runs() {
    let mock = Mock::new("before_array() { touch -t 200101010000 input.json; }");
    messages(mock.start("--rounds 2"), 0);
    // The total goes from 1 to 1 + 6 + 4 * 1, and from there to 11 + 6 + 4 * 11.
    assert_says(&mock.0.read("login/out/result.json"), "61");
}

#[test]
fn an_input_that_really_changes_ends_the_job() {
    let mock = Mock::new(r#"before_array() { echo '{ "base": 2 }' >"$ROOT/login/input.json"; }"#);
    assert_says(&messages(mock.start(""), 1), "input.json has changed while the job was running");
    wait_until(|| mock.running() == 0);
}

#[test]
fn every_program_may_time_out() {
    let mock = Mock::new(
        "before_scontrol() { time_out; }
        before_scancel() { [ $call != 1 ] || time_out; }
        before_sbatch() { [ $call != 1 ] || fail 'Unable to contact slurm controller (connect failure)'; }
        before_squeue() { [ $call = 2 ] || time_out; }",
    );
    assert_says(&mock.succeed(""), "waiting for Slurm to answer (squeue: error: Socket timed out");
    assert_eq!(mock.arrays(), [4]);
}

#[test]
fn an_array_that_was_accepted_without_an_answer_is_taken_up() {
    let mock = Mock::new("submit() { accept; time_out; }");
    assert_says(&mock.succeed("--pause 1"), "4 tasks are Slurm job 101");
    assert_eq!(mock.arrays(), [4]);
}

#[test]
fn an_array_that_turns_up_after_it_was_given_up_does_no_work() {
    let mock = Mock::new(
        r#"submit() {
            [ $call = 1 ] && time_out
            (call=1; script=$ROOT/script-1; accept)
            accept; echo $id
        }
        before_array() { [ $id = 101 ] || sleep 1; }
        after_array() { ls "$ROOT/login/out/parts" >"$ROOT/parts-after-$id"; }"#,
    );
    mock.succeed("");
    assert_eq!((mock.arrays(), mock.0.read("parts-after-101")), (vec![4, 4], String::new()));
}

#[test]
fn a_refusal_ends_the_job_at_once() {
    for refusal in [
        "'Batch job submission failed: Invalid partition name specified'".to_owned(),
        format!("QOSMaxWallDurationPerJobLimit \"{POLICY}\""),
    ] {
        let mock = Mock::new(&format!("before_sbatch() {{ fail {refusal}; }}"));
        assert_says(&messages(mock.start(""), 1), "sbatch: error: Batch job submission failed: ");
        assert_eq!(mock.0.read("sbatch.calls").lines().count(), 1);
    }
}

#[test]
fn a_limit_makes_arrays_smaller() {
    for refusal in [
        format!("fail AssocMaxSubmitJobLimit \"{POLICY}\""),
        "fail 'Batch job submission failed: Invalid job array specification'".to_owned(),
        "{ echo 'sbatch: error: Slurm job queue full, sleeping and retrying' >&2; exec sleep 100; }"
            .to_owned(),
    ] {
        let mock = Mock::new(&format!("before_sbatch() {{ [ $size -le 3 ] || {refusal}; }}"));
        assert_says(&mock.succeed(""), "Slurm's limits allow no array of 4");
        assert_eq!(mock.arrays(), [2]);
    }
}

#[test]
fn a_limit_that_leaves_no_room_is_waited_out() {
    let mock = Mock::new(&format!(
        "before_sbatch() {{ [ $call -gt 3 ] || fail QOSMaxSubmitJobPerUserLimit \"{POLICY}\"; }}"
    ));
    assert_says(&mock.succeed(""), "submit limit (sbatch: error: QOSMaxSubmitJobPerUserLimit)");
    assert_eq!(mock.arrays(), [4]);
}

#[test]
fn an_array_is_watched_and_cancelled_on_the_cluster_that_took_it() {
    let mock = Mock::new(
        r#"submit() { accept; echo "$id;far"; }
        before_squeue() { [ "$cluster" = far ] || exit 0; touch "$ROOT/watched"; }
        before_scancel() { [ "$cluster" = far ] || exit 0; touch "$ROOT/cancelled"; }"#,
    );
    let mut killed = mock.start("--pause 100");
    wait_until(|| mock.0.path("watched").exists());
    killed.kill().unwrap();
    killed.wait().unwrap();
    let job = mock.start("--pause 100");
    wait_until(|| mock.arrays().len() == 2);
    fs::remove_file(mock.0.path("cancelled")).expect("the killed job's array was left");
    signal("INT", job.id());
    messages(job, 130);
    assert!(mock.0.path("cancelled").exists());
    wait_until(|| mock.running() == 0);
}

#[test]
fn ctrl_c_during_sbatch_cancels_what_it_goes_on_to_submit() {
    let mock = Mock::new(
        r#"submit() { sleep 1; accept; time_out; }
        before_scancel() { [ $call != 2 ] || time_out; cp "$ROOT/accepted" "$ROOT/cancelled"; }"#,
    );
    let job = mock.start("--pause 100");
    wait_until(|| mock.0.path("sbatch.calls").exists());
    signal("INT", job.id());
    messages(job, 130);
    assert_eq!((mock.arrays(), mock.0.read("cancelled").as_str()), (vec![4], "4\n"));
    wait_until(|| mock.running() == 0);
}

#[test]
fn after_ctrl_c_elements_stop_even_if_scancel_fails() {
    let mock = Mock::new("before_scancel() { fail 'Protocol authentication error'; }");
    let job = mock.start("--pause 100");
    wait_until(|| mock.running() == 4 && mock.0.path("squeue.calls").exists());
    signal("INT", job.id());
    assert_says(&messages(job, 130), "run `scancel --name=cosym-");
    wait_until(|| mock.running() == 0);
}
