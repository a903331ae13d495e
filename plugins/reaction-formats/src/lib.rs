//! Reads the reaction models of BNGL, Kappa and SBML as rule models of cosym.
//!
//! Each language's module parses its text and fills a `Draft`, which has the structure of a model's
//! YAML file and is checked as one is. BNGL and Kappa describe molecules alike, and share `sites`.
//! `docs/reactions.md` gives the meaning of the translations, and what is refused.
//!
//! ```
//! use cosym_core::{Document, Registry, Source};
//!
//! let mut registry = Registry::default();
//! cosym_reaction_formats::register(&mut registry)?;
//! let kappa = Source::new("dimers.ka", "%init: 100 A(x) 'bind' A(x[./1]), A(x[./1]) @ 0.01");
//! let read = registry.formats.get("kappa")?.plugin.read(&kappa, &registry)?;
//! let Document::Rules(model) = read else { unreachable!() };
//! assert!(model.to_yaml().contains("(a_1)-[:A_x__A_x]-(a_2)"));
//! # anyhow::Ok(())
//! ```

mod bngl;
mod draft;
mod formula;
mod kappa;
mod sbml;
mod scanner;
mod sites;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Registry, Source,
};

use self::draft::Draft;
use self::scanner::Checked;

struct Language {
    name: &'static str,
    about: &'static str,
    extensions: &'static [&'static str],
    read: fn(&str) -> Checked<Draft>,
}

const LANGUAGES: [Language; 3] = [
    Language {
        name: "bngl",
        about: "rule model in the BioNetGen language; read only",
        extensions: &["bngl"],
        read: bngl::read,
    },
    Language {
        name: "kappa",
        about: "rule model in Kappa 4 or 3; read only",
        extensions: &["ka"],
        read: kappa::read,
    },
    Language {
        name: "sbml-reactions",
        about: "rule model from the reactions of SBML; read only",
        extensions: &["xml", "sbml"],
        read: sbml::read,
    },
];

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    LANGUAGES.into_iter().try_for_each(|language| registry.formats.add(Arc::new(language)))
}

impl Plugin for Language {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(self.name, self.about)
    }
}

impl FileFormat for Language {
    fn extensions(&self) -> Vec<String> {
        self.extensions.iter().map(|&extension| extension.to_owned()).collect()
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Rules
    }

    fn read(&self, source: &Source, _libraries: &dyn Libraries) -> Result<Document> {
        let draft =
            (self.read)(&source.text()).map_err(|fault| source.error(fault.span, fault.message))?;
        Ok(draft.finish(source)?.into())
    }
}
