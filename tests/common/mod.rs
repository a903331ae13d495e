//! Runs the `cosym` binary as a user would, in a folder of its own.

pub mod plugins;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A file of this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// An empty working folder, which is also the user's home.
pub struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Makes a file from elsewhere, such as reference data, available under its own name.
    pub fn bring(&self, path: impl AsRef<Path>) -> String {
        let name = path.as_ref().file_name().and_then(OsStr::to_str).unwrap();
        self.write(name, fs::read(&path).unwrap());
        name.to_owned()
    }

    /// `cosym` with the words of `line`, which are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cosym"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("HOME", self.0.path()).env("XDG_DATA_HOME", self.path("data"));
        command.env_remove("COSYM_PLUGIN_PATH");
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, Some(0), "cosym {line}\n{}", outcome.stderr);
        outcome.stdout
    }

    /// The result of a command that must succeed, run with `--json`.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// The message of a command that must fail on its input, with status 1.
    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        let Outcome { status, stdout, stderr } = self.run(line);
        assert_eq!(status, Some(1), "cosym {line}\n{stdout}{stderr}");
        assert!(!stderr.contains("panicked"), "cosym {line}\n{stderr}");
        let folder = self.0.path().canonicalize().unwrap();
        stderr.replace(&format!("{}/", folder.display()), "")
    }

    /// The result of a script.
    #[track_caller]
    pub fn script(&self, text: &str) -> Value {
        self.write("test.rhai", text).json("test.rhai")
    }
}

/// A number in a result.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The rows of a CSV file of reference values, each as a map from its columns' titles.
pub fn rows(path: &Path) -> Vec<std::collections::BTreeMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

/// Every file below `folder`, by its path from there.
pub fn contents(folder: &Path) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.flat_map(|entry| match PathBuf::from(entry.file_name()) {
        name if entry.path().is_dir() => contents(&entry.path())
            .into_iter()
            .map(|(path, bytes)| (name.join(path), bytes))
            .collect(),
        name => vec![(name, fs::read(entry.path()).unwrap())],
    });
    files.collect()
}

/// Sends a signal, such as `INT`, to a process.
pub fn signal(name: &str, process: u32) {
    plugins::succeed(Command::new("sh").arg("-c").arg(format!("kill -{name} {process}")));
}
