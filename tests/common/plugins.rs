//! Builds native plugins, as their authors would.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cosym_testing::checker;

use super::{Folder, repository};

#[track_caller]
pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

/// Lets all plugin crates share their compiled dependencies, also between runs.
pub fn cargo_settings() -> [(&'static str, PathBuf); 2] {
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
    [("CARGO_BUILD_BUILD_DIR", shared), ("CARGO_PROFILE_DEV_DEBUG", "false".into())]
}

/// Builds the crate in `folder`, and gives its shared library.
pub fn cargo_build(folder: &Path, name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    succeed(
        cargo.args(["build", "--target-dir", "target"]).current_dir(folder).envs(cargo_settings()),
    );
    folder.join("target/debug").join(libloading::library_filename(name))
}

/// Copies a plugin crate of the repository to `copy`, with the repository's locked dependencies.
pub fn copy_crate(path: &str, copy: &Path) {
    let original = repository(path);
    let entries = fs::read_dir(&original).unwrap().map(|entry| entry.unwrap().path());
    for folder in entries.filter(|entry| entry.is_dir() && !entry.ends_with("target")) {
        for (file, bytes) in super::contents(&folder) {
            let file = copy.join(folder.file_name().unwrap()).join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            // A file that is left alone is not compiled again.
            if fs::read(&file).ok().as_ref() != Some(&bytes) {
                fs::write(file, bytes).unwrap();
            }
        }
    }
    let manifest = fs::read_to_string(original.join("Cargo.toml")).unwrap();
    let to_core = format!("\"{}core\"", "../".repeat(path.split('/').count()));
    let manifest = manifest.replace(&to_core, &format!("{:?}", repository("core")));
    fs::write(copy.join("Cargo.toml"), manifest).unwrap();
    fs::copy(repository("Cargo.lock"), copy.join("Cargo.lock")).unwrap();
}

/// Builds a plugin crate of the repository outside it, and gives its shared library.
pub fn build_crate(path: &str, name: &str) -> PathBuf {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    copy_crate(path, &copy);
    cargo_build(&copy, name)
}

/// The plugins of `plugin-examples/rust`.
pub fn rust_examples() -> &'static Path {
    static BUILT: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    BUILT.get_or_init(|| build_crate("plugin-examples/rust", "example_plugins"))
}

impl Folder {
    /// Compiles a C file of the repository into `NAME.so` here. `None` if there is no C compiler.
    pub fn compile_c(&self, source: &str, name: &str, flags: &[&str]) -> Option<String> {
        let file = format!("{name}.{DLL_EXTENSION}");
        fs::create_dir_all(self.path(&file).parent().unwrap()).unwrap();
        let mut cc = checker("cc", &["--version"])?;
        cc.args(["-shared", "-fPIC", "-I"]).arg(repository("include")).args(flags);
        succeed(cc.arg(repository(source)).arg("-o").arg(self.path(&file)));
        Some(file)
    }
}
