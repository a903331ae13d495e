//! The checks of a file format.

use anyhow::{Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::registry::Registered;
use cosym_core::{Document, DocumentKind, FileFormat, Registry, Source};
use cosym_studies::metrics;

use super::{Outcomes, repeats, sample_documents};

pub fn check(format: &Registered<dyn FileFormat>, registry: &Registry) -> Outcomes {
    let format = &*format.plugin;
    let same = sample(format, registry).and_then(|sample| repeats(|_| written(format, &sample)));
    vec![
        ("writes the same each time", same),
        ("reads what it writes", round_trip(format, registry)),
    ]
}

/// A format of plants is for one field, so its sample is the first that it writes.
fn sample(format: &dyn FileFormat, registry: &Registry) -> Result<Document> {
    let mut samples = sample_documents(format.holds(), registry)?.into_iter();
    let fits = |it: &Document| it.kind() != DocumentKind::Plant || written(format, it).is_ok();
    let wanted = match format.holds() {
        DocumentKind::Rules => "be checked without a file to read",
        _ => "write a plant of any installed library",
    };
    samples.find(fits).ok_or_else(|| Refusal::unsupported(wanted))
}

fn written(format: &dyn FileFormat, document: &Document) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    format.write(document, &mut bytes).map(|()| bytes)
}

fn round_trip(format: &dyn FileFormat, registry: &Registry) -> Result<()> {
    let original = sample(format, registry)?;
    let read = format.read(&Source::new("sample", written(format, &original)?), registry)?;
    ensure!(
        read.kind() == format.holds(),
        "it read {}, but says that it holds {}",
        read.kind(),
        format.holds()
    );
    let names = ["nodes", "edges", "max_degree", "components"];
    ensure!(
        metrics::measure(&read, &names)? == metrics::measure(&original, &names)?,
        "the graph has changed"
    );
    Ok(())
}
