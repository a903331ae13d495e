//! Slurm's own programs.

use std::io::{Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Result, ensure};
use cosym_core::progress;
use tempfile::NamedTempFile;

/// Slurm's programs give up by themselves after `MessageTimeout`, by default 10 s. One that takes
/// this long is stuck.
pub const LONGEST_CALL: Duration = Duration::from_secs(120);

/// The user is told of a program that takes longer than this.
const SLOW_CALL: Duration = Duration::from_secs(5);

const EXIT_INTERVAL: Duration = Duration::from_millis(5);

/// What `sbatch` says when `MaxJobCount` is reached, before it tries again for two minutes.
const RETRYING: &str = "sleeping and retrying";

/// Parts of the messages in Slurm's `slurm_errno.c`, `job_state_reason.c` and `sbatch.c`. Any other
/// is a refusal. "Job violates accounting/QOS policy" tells nothing, as it is also said of a time
/// limit that is too long: the line before it names the limit.
const CAUSES: [(&str, Cause); 21] = [
    ("SubmitJob", Cause::SubmitLimit),
    (RETRYING, Cause::QueueFull),
    ("MaxJobCount", Cause::QueueFull),
    ("Resource temporarily unavailable", Cause::QueueFull),
    ("Invalid job array specification", Cause::ArraySize),
    ("timed out", Cause::NoAnswer),
    ("Unable to contact slurm controller", Cause::NoAnswer),
    ("Zero Bytes were transmitted or received", Cause::NoAnswer),
    ("Communication connection failure", Cause::NoAnswer),
    ("Message send failure", Cause::NoAnswer),
    ("Message receive failure", Cause::NoAnswer),
    ("Unexpected message received", Cause::NoAnswer),
    ("Connection refused", Cause::NoAnswer),
    ("Connection reset by peer", Cause::NoAnswer),
    ("in standby mode", Cause::NoAnswer),
    ("Process is shutting down", Cause::NoAnswer),
    ("Rate limit exceeded", Cause::NoAnswer),
    ("problem talking to the database", Cause::NoAnswer),
    ("Unable to connect to database", Cause::NoAnswer),
    ("No clusters can be reached now", Cause::NoAnswer),
    ("Requested nodes are busy", Cause::NoAnswer),
];

/// Slurm's default `MaxArraySize`.
const USUAL_LARGEST_ARRAY: usize = 1001;

/// The states that a job never leaves by itself. Any other, known or not, means that it is alive.
const ENDED: [&str; 11] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "SPECIAL_EXIT",
    "TIMEOUT",
];

/// The state of one or more elements.
pub struct Status {
    pub array: u64,
    pub state: String,
    reason: String,
}

impl Status {
    pub fn has_ended(&self) -> bool {
        ENDED.contains(&self.state.as_str())
    }

    /// Why it has not started, unless it is just waiting its turn.
    pub fn hindrance(&self) -> Option<&str> {
        let is_ordinary = ["None", "Priority", "Resources"].contains(&self.reason.as_str());
        (self.state == "PENDING" && !is_ordinary).then_some(&self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The controller is busy or away. It may have carried out the request all the same.
    NoAnswer,
    /// The user, the account or the QOS has as many jobs as it may.
    SubmitLimit,
    /// The whole cluster has. `sbatch` tries again by itself, so it may have got through.
    QueueFull,
    ArraySize,
    /// Trying again would not help.
    Refusal,
}

impl Cause {
    fn of(message: &str) -> Cause {
        let known = CAUSES.iter().find(|(part, _)| message.contains(part));
        known.map_or(Cause::Refusal, |&(_, cause)| cause)
    }
}

/// Why one of the programs failed.
#[derive(Debug)]
pub struct Failure {
    pub cause: Cause,
    message: String,
}

impl Failure {
    /// The line that tells the cause.
    pub fn summary(&self) -> &str {
        let telling = self.message.lines().find(|line| Cause::of(line) == self.cause);
        let line = telling.unwrap_or(&self.message);
        line.split_once("` failed: ").map_or(line, |(_, said)| said)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Runs a program until it ends or has used up its `time_limit`, which may change meanwhile.
fn run(
    program: &str,
    arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>,
    input: &str,
    time_limit: &dyn Fn() -> Duration,
) -> Result<String, Failure> {
    let mut command = Command::new(program);
    command.args(arguments);
    // These variables are filters, which would hide our jobs or spare them.
    let is_filter = |name: &str| name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_filter)) {
        command.env_remove(name);
    }
    let (code, reply, complaint) =
        converse(command, input, time_limit).map_err(|error| Failure {
            cause: Cause::Refusal,
            message: format!("cannot run `{program}`; --on slurm needs Slurm's programs: {error}"),
        })?;
    let (cause, said) = match (code, Cause::of(&complaint)) {
        (Some(0), _) => return Ok(reply),
        (None, Cause::Refusal) => (Cause::NoAnswer, "it gave no answer"),
        (_, cause) => (cause, complaint.trim_end()),
    };
    Err(Failure { cause, message: format!("`{program}` failed: {said}") })
}

/// The exit code, unless the program was killed, and its standard output and error. They go through
/// files, as a pipe would be held open by whatever a site's wrapper script has started.
fn converse(
    mut command: Command,
    input: &str,
    time_limit: &dyn Fn() -> Duration,
) -> std::io::Result<(Option<i32>, String, String)> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, NamedTempFile::new()?, NamedTempFile::new()?);
    let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child =
        command.stdin(stdin).stdout(stdout.reopen()?).stderr(stderr.reopen()?).spawn()?;
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok((status.code(), text(&stdout)?, text(&stderr)?));
        }
        if started.elapsed() > time_limit() || text(&stderr)?.contains(RETRYING) {
            child.kill()?;
        } else if started.elapsed() > SLOW_CALL {
            progress::note(format!("waiting for `{}` to answer", command.get_program().display()));
        }
        std::thread::sleep(EXIT_INTERVAL);
    }
}

/// The most elements that the cluster allows in an array.
pub fn largest_array() -> Result<usize> {
    // Without an answer, an array that is too large is refused and made smaller.
    let configuration = run("scontrol", ["show", "config"], "", &|| SLOW_CALL);
    let largest = array_limit(&configuration.unwrap_or_default());
    ensure!(largest > 0, "this cluster allows no job arrays: its MaxArraySize is 0");
    Ok(largest)
}

fn array_limit(configuration: &str) -> usize {
    let value = |key: &str| {
        let after = configuration.split_once(key)?.1.trim_start_matches([' ', '=']);
        after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    value("MaxArraySize")
        .unwrap_or(USUAL_LARGEST_ARRAY)
        .min(value("max_array_tasks").unwrap_or(usize::MAX))
}

/// Submits an array, and gives its job id and the cluster that took it, if `sbatch` names one. It is
/// not requeued, as we resubmit just what is missing.
pub fn submit(
    options: Vec<String>,
    script: &str,
    time_limit: &dyn Fn() -> Duration,
) -> Result<(u64, Option<String>), Failure> {
    let always = ["--parsable", "--no-requeue", "--export=ALL", "--ntasks=1", "--output=/dev/null"]
        .map(String::from);
    let reply = run("sbatch", options.into_iter().chain(always), script, time_limit)?;
    let parse = |line: &str| {
        let mut fields = line.trim().split(';');
        Some((fields.next()?.parse().ok()?, fields.next().map(str::to_owned)))
    };
    reply.lines().rev().find_map(parse).ok_or_else(|| Failure {
        cause: Cause::Refusal,
        message: format!("`sbatch` gave no job id, but: {reply}"),
    })
}

/// The elements that `filters` select, as far as Slurm still remembers them.
pub fn statuses(filters: Vec<String>) -> Result<Vec<Status>, Failure> {
    let always = ["--noheader", "--all", "--states=all", "--format=%F|%T|%r"].map(String::from);
    let reply = run("squeue", always.into_iter().chain(filters), "", &|| LONGEST_CALL)?;
    let status = |line: &str| {
        let (array, rest) = line.trim().split_once('|')?;
        let (state, reason) = rest.split_once('|')?;
        Some(Status { array: array.parse().ok()?, state: state.into(), reason: reason.into() })
    };
    Ok(reply.lines().filter_map(status).collect())
}

/// Cancels the jobs that `filters` select, if there are any.
pub fn cancel(filters: Vec<String>, time_limit: Duration) -> Result<(), Failure> {
    run("scancel", ["--quiet".to_owned()].into_iter().chain(filters), "", &|| time_limit).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_array_limits_holds() {
        let size = "MaxArraySize            = 40000\nMaxJobCount = 10000\n";
        let both =
            format!("{size}SchedulerParameters     = bf_continue,max_array_tasks=500,defer\n");
        assert_eq!(["", size, &both].map(array_limit), [1001, 40000, 500]);
    }
}
