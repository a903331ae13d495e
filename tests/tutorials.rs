//! Every example in the tutorials is run.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use crate::common::{Folder, repository};

/// A block after "Save this as `FILE`:" is written, a `sh` block is run, and a block after "The
/// result has:" must be in what that printed.
fn follow(tutorial: &str, folder: Folder) {
    let text =
        std::fs::read_to_string(repository(&format!("docs/tutorials/{tutorial}.md"))).unwrap();
    let mut printed = String::new();
    let program = Path::new(env!("CARGO_BIN_EXE_cosym")).parent().unwrap().display();
    let pieces: Vec<&str> = text.split("```").collect();
    for pair in pieces.chunks_exact(2) {
        let (prose, (language, code)) = (pair[0].trim_end(), pair[1].split_once('\n').unwrap());
        if language == "sh" {
            let mut shell = Command::new("sh");
            shell.args(["-e", "-c", code]).current_dir(folder.path(""));
            shell.env("PATH", format!("{program}:{}", std::env::var("PATH").unwrap()));
            shell
                .env("XDG_DATA_HOME", folder.path("data"))
                .envs(crate::common::plugins::cargo_settings());
            let output = shell.env_remove("CARGO_TARGET_DIR").output().unwrap();
            assert!(output.status.success(), "{code}\n{}", String::from_utf8_lossy(&output.stderr));
            printed = String::from_utf8(output.stdout).unwrap();
        } else if prose.ends_with("The result has:") {
            assert!(printed.contains(code.trim()), "{code} is not in {printed}");
        } else {
            let (_, file) =
                prose.strip_suffix("`:").and_then(|prose| prose.rsplit_once('`')).expect(prose);
            folder.write(file, code);
        }
    }
    assert!(!printed.is_empty());
}

#[test]
fn the_script_tutorial_works() {
    follow("script", Folder::new());
}

#[test]
fn the_library_tutorial_works() {
    follow("library", Folder::new());
}

#[test]
fn the_plugin_tutorial_works() {
    follow("plugin", Folder::new());
}

#[test]
fn the_domain_tutorial_works() {
    let folder = Folder::new();
    crate::common::plugins::copy_crate("plugin-examples/power", &folder.path(""));
    follow("domain", folder);
}
