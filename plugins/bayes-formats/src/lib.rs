//! The file formats of Bayesian networks, for cosym: BIF, XMLBIF, Hugin NET and UAI.
//!
//! ```
//! use cosym_core::{Registry, Source};
//!
//! let mut registry = Registry::default();
//! cosym_bayes_formats::register(&mut registry)?;
//! // For files there are `registry.read(path)` and `registry.write(&document, path)`.
//! let text = "variable coin { type discrete [2] { heads, tails }; }
//!             probability (coin) { table 0.25, 0.75; }";
//! let document = registry.formats.get("bif")?.plugin.read(&Source::new("coin.bif", text), &registry)?;
//! assert_eq!(*document.network()?.variable(0).table, [0.25, 0.75]);
//!
//! let mut uai = Vec::new();
//! registry.formats.get("uai")?.plugin.write(&document, &mut uai)?;
//! assert!(uai.starts_with(b"BAYES"));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod bif;
mod draft;
mod hugin;
mod scanner;
mod uai;
mod writing;
mod xmlbif;

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::{
    BayesNet, Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Registry, Source,
};

struct NetworkFormat {
    name: &'static str,
    about: &'static str,
    extensions: &'static [&'static str],
    read: fn(&Source) -> Result<BayesNet>,
    write: fn(&BayesNet, &mut dyn Write) -> Result<()>,
}

const FORMATS: [NetworkFormat; 4] = [
    NetworkFormat {
        name: "bif",
        about: "Bayesian networks in the Bayesian Interchange Format",
        extensions: &["bif"],
        read: bif::read,
        write: bif::write,
    },
    NetworkFormat {
        name: "xmlbif",
        about: "Bayesian networks in XMLBIF 0.3",
        extensions: &["bifxml", "xmlbif", "xbif"],
        read: xmlbif::read,
        write: xmlbif::write,
    },
    NetworkFormat {
        name: "hugin",
        about: "Bayesian networks in Hugin's NET language",
        extensions: &["net"],
        read: hugin::read,
        write: hugin::write,
    },
    NetworkFormat {
        name: "uai",
        about: "Bayesian and Markov networks as in the UAI inference competitions",
        extensions: &["uai"],
        read: uai::read,
        write: uai::write,
    },
];

impl Plugin for NetworkFormat {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(self.name, self.about)
    }
}

impl FileFormat for NetworkFormat {
    fn extensions(&self) -> Vec<String> {
        self.extensions.iter().map(|&extension| extension.to_owned()).collect()
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Network
    }

    fn read(&self, source: &Source, _: &dyn Libraries) -> Result<Document> {
        (self.read)(source).map(Document::from)
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        (self.write)(&*document.network()?, out)
    }
}

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    FORMATS.into_iter().try_for_each(|format| registry.formats.add(Arc::new(format)))
}
