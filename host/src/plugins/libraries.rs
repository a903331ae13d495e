//! The component libraries that users drop into a folder.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use cosym_cells::Liberty;
use cosym_core::{
    ComponentLibrary, Library, Origin, Plugin, PluginInfo, Registry, Source, files, progress,
};
use cosym_yaml_library::YamlLibrary;
use itertools::Itertools;

use crate::{Host, folders};

struct DroppedIn {
    file: YamlLibrary,
    info: PluginInfo,
    hides_bundled: bool,
}

/// Adds the libraries of `./component-libraries` and of the user's own folder.
///
/// A copy that is made for an experiment keeps the `name` of its original, and must not replace it.
/// So a file whose `name` another library has too goes by the name of the file.
pub fn add_dropped_in(host: &Host, registry: &mut Registry) {
    let skip = |error: anyhow::Error| progress::note(format!("{error:#}"));
    let paths = folders::dropped_in("component-libraries", &["yaml", "yml"]);
    let sources = paths.iter().filter_map(|path| files::load(path).map_err(skip).ok());
    let is_bundled = |file: &Source| {
        let namesake = host.front_end.load(&format!("library:{}.yaml", file.stem()));
        namesake.is_ok_and(|namesake| namesake.bytes() == file.bytes())
    };
    let own = sources.filter(|file| !is_bundled(file)).map(YamlLibrary);
    let found = own.map(|file| (file.info(), file)).collect_vec();
    let bundled = registry.libraries.iter().map(|it| it.info.name.clone()).collect_vec();
    let claims = found.iter().map(|(info, _)| &info.name).chain(&bundled).cloned().counts();
    // Of two files of one name, that in the current folder comes first, and so is added last.
    for (mut info, file) in found.into_iter().rev() {
        if claims[&info.name] > 1 {
            info.name = file.0.stem().to_owned();
        }
        let origin = Origin::File(file.0.name().into());
        let library = DroppedIn { hides_bundled: bundled.contains(&info.name), file, info };
        registry.libraries.add_in_front(origin, Arc::new(library)).unwrap_or_else(skip);
    }
    for path in folders::dropped_in("component-libraries", &Liberty::EXTENSIONS) {
        let (origin, file) = (Origin::File(path.clone()), Arc::new(DroppedInLiberty(path)));
        registry.libraries.add_from(origin, file).unwrap_or_else(skip);
    }
}

/// A Liberty file is large, so it is not opened until it is used.
struct DroppedInLiberty(PathBuf);

impl Plugin for DroppedInLiberty {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(files::stem(&self.0), Liberty::ABOUT)
    }
}

impl ComponentLibrary for DroppedInLiberty {
    fn library(&self) -> Result<Library> {
        Liberty(vec![files::load(&self.0)?]).library()
    }

    fn base(&self) -> Option<String> {
        Liberty(Vec::new()).base()
    }

    fn extend(&self, base: &Library) -> Result<Library> {
        Liberty(vec![files::load(&self.0)?]).extend(base)
    }
}

impl DroppedIn {
    fn announced(&self, library: Library) -> Library {
        let name = self.info.name.clone();
        if self.hides_bundled {
            progress::note(format!(
                "using {} in place of the bundled `{name}`",
                self.file.0.name()
            ));
        }
        Library { name, ..library }
    }
}

impl Plugin for DroppedIn {
    fn info(&self) -> PluginInfo {
        self.info.clone()
    }
}

impl ComponentLibrary for DroppedIn {
    fn library(&self) -> Result<Library> {
        Ok(self.announced(self.file.library()?))
    }

    fn base(&self) -> Option<String> {
        self.file.base()
    }

    fn extend(&self, base: &Library) -> Result<Library> {
        Ok(self.announced(self.file.extend(base)?))
    }
}
