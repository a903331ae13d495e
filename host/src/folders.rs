//! The folders that users drop scripts, libraries and plugins into.

use std::path::{Path, PathBuf};

use cosym_core::files;

/// The folder called `name` in the user's own data folder.
pub fn user_folder(name: &str) -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("cosym").join(name))
}

/// The files in `folder` that have one of `extensions`, in order of name.
pub fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_wanted =
        |path: &PathBuf| extensions.contains(&files::extension(path).as_str()) && path.is_file();
    let mut paths: Vec<_> = entries.filter(is_wanted).collect();
    paths.sort();
    paths
}

/// The files that were dropped into `./NAME`, and then those in the user's own folder of that name.
pub fn dropped_in(name: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let folders = [PathBuf::from(name)].into_iter().chain(user_folder(name));
    folders.flat_map(|folder| files_in(&folder, extensions)).collect()
}
