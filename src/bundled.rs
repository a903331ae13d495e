//! The scripts, libraries and examples that are part of the program.

use anyhow::{Context, Result};
use cosym_core::{Source, files, suggest};
use include_dir::{Dir, include_dir};

/// An embedded folder.
pub struct Bundle {
    /// Starts the name of each of its files, in messages and wherever a user names a file.
    pub prefix: &'static str,
    folder: Dir<'static>,
}

/// The commands.
pub static SCRIPTS: Bundle =
    Bundle { prefix: "cosym:", folder: include_dir!("$CARGO_MANIFEST_DIR/scripts") };
/// The component libraries.
pub static LIBRARIES: Bundle =
    Bundle { prefix: "library:", folder: include_dir!("$CARGO_MANIFEST_DIR/component-libraries") };
/// Circuits, networks and rule models to try things on.
pub static EXAMPLES: Bundle =
    Bundle { prefix: "example:", folder: include_dir!("$CARGO_MANIFEST_DIR/examples") };

/// Every bundle.
pub static ALL: [&Bundle; 3] = [&EXAMPLES, &LIBRARIES, &SCRIPTS];

impl Bundle {
    /// The files at its top level.
    pub fn files(&self) -> impl Iterator<Item = Source> {
        self.folder.files().map(|file| self.source(file))
    }

    /// Those, and the files in its folders.
    pub fn all_files(&self) -> impl Iterator<Item = Source> {
        let below = self.folder.dirs().flat_map(Dir::files);
        self.files().chain(below.map(|file| self.source(file)))
    }

    /// The file at `path` within it.
    pub fn file(&self, path: &str) -> Result<Source> {
        self.folder.get_file(path).map(|file| self.source(file)).with_context(|| {
            let wanted = format!("{}{path}", self.prefix);
            let names: Vec<String> = self.all_files().map(|file| file.name().into()).collect();
            let namesake =
                names.iter().find(|name| files::stem(name.as_ref()) == files::stem(path.as_ref()));
            let names = names.iter().map(String::as_str);
            match namesake.map(String::as_str).or(suggest::nearest(&wanted, names)) {
                Some(name) => format!("there is no `{wanted}`; did you mean `{name}`?"),
                None => format!("there is no `{wanted}`; `cosym examples` lists what is bundled"),
            }
        })
    }

    fn source(&self, file: &include_dir::File<'_>) -> Source {
        Source::new(format!("{}{}", self.prefix, file.path().display()), file.contents())
    }
}

/// Reads a file that a user named: a bundled one, such as `example:circuits/alu.bench`, or a path.
pub fn load(name: &str) -> Result<Source> {
    let bundled =
        ALL.into_iter().find_map(|bundle| Some(bundle.file(name.strip_prefix(bundle.prefix)?)));
    bundled.unwrap_or_else(|| files::load(name.as_ref()))
}
