//! For the tests of cosym's crates: random cases with answers by brute force, and the way to what lies
//! outside the repository.

pub mod bayes;
pub mod diagnosis;
pub mod rewriting;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The variable of the environment that turns a skipped test into a failure.
const SKIP_NO_TEST: &str = "COSYM_SKIP_NO_TEST";

/// The path `relative` in the folder of reference data, `../shared` from the repository's root.
///
/// If it is absent the test should return: this says that it is skipped, or fails when
/// `COSYM_SKIP_NO_TEST` is set.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(relative);
    present(path.exists(), &format!("../shared/{relative}")).then_some(path)
}

/// A command for an outside checker, if running it with the arguments `probe` succeeds. Absence is
/// handled as in [`shared`].
pub fn checker(program: &str, probe: &[&str]) -> Option<Command> {
    let mut trial = Command::new(program);
    trial.args(probe).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let works = trial.status().is_ok_and(|status| status.success());
    present(works, &format!("`{program} {}`", probe.join(" "))).then(|| Command::new(program))
}

fn present(found: bool, what: &str) -> bool {
    if !found {
        assert!(std::env::var_os(SKIP_NO_TEST).is_none(), "{what} is needed with {SKIP_NO_TEST}");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The test harness would swallow `eprintln!`.
        writeln!(std::io::stderr(), "skipped {test}: {what} is absent").ok();
    }
    found
}
