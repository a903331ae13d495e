//! `cosym new`: something that works, to start from.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use cosym_core::{files, sources};
use cosym_host::{Host, plugins};
use include_dir::Dir;
use serde_json::json;

use crate::bundled::SCRIPTS;
use crate::cli::flags::Common;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    Script,
    Library,
    Rules,
    Plugin,
}

/// Files by their paths, and the commands that try them out.
struct Start {
    files: Vec<(PathBuf, Vec<u8>)>,
    next: String,
}

pub fn run(host: &Host, kind: Kind, name: &str, from: Option<&str>, common: &Common) -> Result<()> {
    ensure!(from.is_none() || kind == Kind::Script, "--from goes with `new script`");
    let name = [".rhai", ".yaml"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(name);
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    ensure!(
        is_plain && name.starts_with(|c: char| c.is_ascii_alphabetic()),
        "a name starts with a letter and has only letters, digits, `_` and `-`; --out chooses the folder"
    );
    let folder = common.out.clone().unwrap_or_default();
    let single = |extension: &str, text: &str, next: &str| {
        let path = folder.join(name).with_extension(extension);
        Start {
            next: next.replace("FILE", &path.display().to_string()),
            files: vec![(path, filled(text, name))],
        }
    };
    let Start { files, next } = match (kind, from) {
        (Kind::Script, Some(from)) => {
            single("rhai", &SCRIPTS.file(&format!("{from}.rhai"))?.text(), "cosym FILE --help")
        }
        (Kind::Script, None) => {
            single("rhai", include_str!("../../../templates/script.rhai"), "cosym FILE")
        }
        (Kind::Library, _) => single(
            "yaml",
            include_str!("../../../templates/library.yaml"),
            "cosym generate ws --nodes 20 --library FILE",
        ),
        (Kind::Rules, _) => single(
            "yaml",
            include_str!("../../../templates/rules.yaml"),
            "cosym simulate FILE --time 20 --runs 100",
        ),
        (Kind::Plugin, _) => plugin(host, &folder.join(name), name)?,
    };
    for (path, _) in &files {
        ensure!(
            common.force || !path.exists(),
            "{} exists already; pass --force to overwrite it",
            path.display()
        );
    }
    files
        .iter()
        .try_for_each(|(path, bytes)| files::save(path, |out| Ok(out.write_all(bytes)?)))?;
    let main = &files[0].0;
    host.front_end.print(&match common.json {
        true => {
            json!({ "file": main, "files": files.iter().map(|(path, _)| path).collect::<Vec<_>>() })
                .to_string()
        }
        false => {
            format!("Wrote {}. Try it:\n\n    {}", main.display(), next.replace('\n', "\n    "))
        }
    });
    Ok(())
}

fn filled(template: &str, name: &str) -> Vec<u8> {
    template.replace("{{name}}", name).into_bytes()
}

/// A crate with a copy of `cosym-core` beside it, locked to the dependencies of this program.
fn plugin(host: &Host, folder: &Path, name: &str) -> Result<Start> {
    let is_free = !plugins::registry(host, &[])?.generators.has(name);
    ensure!(is_free, "there is already a generator called `{name}`; choose another name");
    let mut files = vec![
        (
            folder.join("src/lib.rs"),
            filled(include_str!("../../../templates/plugin/lib.rs.in"), name),
        ),
        (
            folder.join("Cargo.toml"),
            filled(include_str!("../../../templates/plugin/Cargo.toml.in"), name),
        ),
        (folder.join("Cargo.lock"), include_bytes!("../../../Cargo.lock").to_vec()),
        (folder.join(".gitignore"), b"/target\n".to_vec()),
        (folder.join("vendor/cosym-core/Cargo.toml"), sources::MANIFEST.into()),
    ];
    // In a checkout, core's manifest inherits from these tables. In a published crate it stands alone.
    let manifest = include_str!("../../../Cargo.toml");
    if let Some((start, end)) =
        manifest.find("[workspace.package]").zip(manifest.rfind("[profile."))
    {
        let tables = manifest[start..end].split("\n[profile.").next().unwrap_or_default();
        let workspace =
            format!("[workspace]\nresolver = \"3\"\nmembers = [\"cosym-core\"]\n\n{tables}");
        files.push((folder.join("vendor/Cargo.toml"), workspace.into()));
    }
    add_code(&sources::CODE, &folder.join("vendor/cosym-core/src"), &mut files);

    let library = libloading::library_filename(name.replace('-', "_"));
    let (manifest, library) =
        (folder.join("Cargo.toml"), folder.join("target/release").join(library));
    let (manifest, library) = (manifest.display(), library.display());
    let next = format!(
        "cargo build --release --manifest-path {manifest}\ncosym generate {name} --nodes 50 --plugin {library}"
    );
    Ok(Start { files, next })
}

fn add_code(code: &Dir<'_>, root: &Path, files: &mut Vec<(PathBuf, Vec<u8>)>) {
    let wanted = code.files().filter(|file| files::extension(file.path()) != "snap");
    files.extend(wanted.map(|file| (root.join(file.path()), file.contents().to_vec())));
    code.dirs().for_each(|inner| add_code(inner, root, files));
}
