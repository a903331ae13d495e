//! Liberty files as component libraries.

mod cell;
mod syntax;

use anyhow::{Result, bail};
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::{ComponentLibrary, Library, Plugin, PluginInfo, Source};
use foldhash::HashSet;

use crate::LibraryBuilder;
use cell::Reader;

/// The cells of one or more Liberty files, on top of the plain gates, whose faults they have. It
/// goes by the name of the first file. Of two cells with one name, the first counts.
#[derive(Clone, Debug)]
pub struct Liberty(pub Vec<Source>);

impl Liberty {
    /// The extensions of its files.
    pub const EXTENSIONS: [&str; 2] = ["lib", "liberty"];

    /// What the library is, for a list of plugins.
    pub const ABOUT: &str = "standard cells, from a Liberty file";

    fn name(&self) -> &str {
        self.0.first().map_or("", Source::stem)
    }
}

impl Plugin for Liberty {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(self.name(), Liberty::ABOUT)
    }
}

impl ComponentLibrary for Liberty {
    fn library(&self) -> Result<Library> {
        bail!("`{}` extends `{DEFAULT_LIBRARY}`, so the registry must build it", self.name())
    }

    fn base(&self) -> Option<String> {
        Some(DEFAULT_LIBRARY.to_owned())
    }

    fn extend(&self, base: &Library) -> Result<Library> {
        let (mut builder, mut names) = (LibraryBuilder::new(base), HashSet::default());
        builder.call(self.name());
        for source in &self.0 {
            let text = &*source.text();
            let file = syntax::parse(source, text)?;
            if file.all("library").all(|library| library.all("cell").next().is_none()) {
                bail!("{} has no `library (..) {{ cell (..) {{ .. }} }}`", source.name());
            }
            for library in file.all("library") {
                let reader = Reader::new(source, text, library);
                for group in library.all("cell").filter(|it| names.insert(it.name().to_owned())) {
                    builder.add(reader.cell(group)?)?;
                }
            }
        }
        builder.finish()
    }
}
