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

/// The plugins of `plugin-examples/rust`, built outside the repository with its locked dependencies.
pub fn rust_examples() -> &'static Path {
    static BUILT: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    BUILT.get_or_init(|| {
        let (original, copy) = (
            repository("plugin-examples/rust"),
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("examples"),
        );
        fs::create_dir_all(&copy).unwrap();
        let manifest = fs::read_to_string(original.join("Cargo.toml")).unwrap();
        let manifest = manifest.replace("\"../../core\"", &format!("{:?}", repository("core")));
        let manifest =
            manifest.replace("[lib]", &format!("[lib]\npath = {:?}", original.join("src/lib.rs")));
        fs::write(copy.join("Cargo.toml"), manifest).unwrap();
        fs::copy(repository("Cargo.lock"), copy.join("Cargo.lock")).unwrap();
        cargo_build(&copy, "example_plugins")
    })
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
