//! Which file format a plant is written in.

use cosym_core::format::ANY_LIBRARY;
use cosym_core::{FileFormat, Library, Registry};

/// The formats for a library's plants: those that name it, then its solver, then any library.
pub fn plant_formats<'a>(registry: &'a Registry, library: &Library) -> Vec<&'a dyn FileFormat> {
    let names = [Some(&*library.name), library.catalogue.solver.as_deref(), Some(ANY_LIBRARY)];
    let mut formats = Vec::new();
    for name in names.into_iter().flatten() {
        let all = registry.formats.iter().map(|format| &*format.plugin);
        formats.extend(all.filter(|format| format.holds_plants_of().iter().any(|own| own == name)));
    }
    formats
}
