//! The checks of a file format.

use anyhow::{Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::registry::Registered;
use cosym_core::{Document, DocumentKind, FileFormat, Registry, Seed, Source};
use cosym_studies::metrics;

use super::{Outcomes, repeats, sample_system};

pub fn check(format: &Registered<dyn FileFormat>, registry: &Registry) -> Outcomes {
    let format = &*format.plugin;
    vec![
        (
            "writes the same each time",
            repeats(|seed| written(format, &sample(format, registry, seed)?)),
        ),
        ("reads what it writes", round_trip(format, registry)),
    ]
}

fn sample(format: &dyn FileFormat, registry: &Registry, seed: Seed) -> Result<Document> {
    let system = Document::System(sample_system(registry, seed)?);
    match format.holds() {
        DocumentKind::Topology => Ok(Document::Topology(system.topology())),
        DocumentKind::System => Ok(system),
        DocumentKind::Network => Ok(Document::Network(system.network()?)),
        other => Err(Refusal::unsupported(&format!("be tried on {other}"))),
    }
}

fn written(format: &dyn FileFormat, document: &Document) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    format.write(document, &mut bytes).map(|()| bytes)
}

fn round_trip(format: &dyn FileFormat, registry: &Registry) -> Result<()> {
    let original = sample(format, registry, Seed(1))?;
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
