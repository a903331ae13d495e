//! The profile twin: a look-alike of a real circuit, at any size.
//!
//! Every node keeps its fan-in and fan-out, and the circuit its depth and its number of gates of each
//! kind. Wires and kinds are exchanged until few of the old wires are left, while the complexity, the
//! mean path and the clustering are held at the original's. In a Boolean circuit each exchange is also
//! simulated, so that the logic stays as testable as it was (`tuning`). Any other is scrambled, and
//! then mended until as many gates switch (`scramble`).
//!
//! ```
//! use cosym_core::library::{Behaviour, Component};
//! use cosym_core::{Document, Library, Options, Seed, Topology, TopologyGenerator, system};
//! use cosym_profile_twin::ProfileTwin;
//!
//! let (name, behaviour) = ("XOR".to_owned(), Behaviour::Fold { step: vec![0, 1, 1, 0], then: vec![0, 1] });
//! let gate = Component { name, min_inputs: 2, max_inputs: None, behaviour, weight: 1.0, faults: vec![] };
//! let signal = vec!["0".to_owned(), "1".to_owned()];
//! let library = Library { signal, healthy: 0.99, components: vec![gate], ..Library::default() };
//! // Eight inputs, and five rows of eight gates.
//! let wires = (8..48).flat_map(|gate| [[gate - 8, gate], [gate / 8 * 8 - 8 + (gate + 1) % 8, gate]]);
//! let original = cosym_logic::assign("rows", &Topology::new(48, wires.collect()), library.into(), Seed(1))?;
//!
//! let options = Options::default();
//! let profile = ProfileTwin.profile(&Document::from(original.clone()), &options, Seed(1))?.unwrap();
//! let twin = ProfileTwin.traced_twin(&profile, 1.0, &options, Seed(2))?;
//! assert_eq!(twin.model.system()?.levels().iter().max(), original.levels().iter().max());
//! assert!(twin.shared_wires.unwrap() < 0.25);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod anchors;
mod anneal;
mod controls;
mod deadlines;
mod excerpt;
mod fixtures;
mod landmarks;
mod logic;
mod measures;
mod placed;
mod profile;
mod revive;
mod roles;
mod scramble;
mod shuffle;
mod tiling;
mod timing;
mod tuning;
mod wiring;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::generator::Twin;
use cosym_core::{
    Document, DocumentKind, Options, Parameter, Plugin, PluginInfo, Registry, Seed, Topology,
    TopologyGenerator,
};
use serde::Deserialize;
use serde_json::Value;

use profile::CircuitProfile;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.generators.add(Arc::new(ProfileTwin))
}

/// `profile`: twins of a system of any library.
///
/// Each twin lists its nodes in an order of its own, which cannot be undone without the original or
/// its profile. Time is close to linear in the size, apart from measuring the complexity.
#[derive(Clone, Copy, Debug)]
pub struct ProfileTwin;

impl Plugin for ProfileTwin {
    fn info(&self) -> PluginInfo {
        let help = "at another scale, inputs and outputs grow as scale^rent [default: the original's Rent exponent]";
        let transient = "skip the template, without which a profile cannot be saved; commands set this themselves";
        PluginInfo::new("profile", "twins of a circuit: the same profile, other wires")
            .with(Parameter::number("rent", help).min(0).max(1).optional())
            .with(Parameter::switch("transient", transient))
    }
}

impl TopologyGenerator for ProfileTwin {
    fn generate(&self, _: &Options, _: Seed) -> Result<Topology> {
        bail!("it imitates a real circuit: use `cosym twin FILE`, with --scale for another size")
    }

    fn suitability(&self, original: &Document) -> u32 {
        if original.kind() == DocumentKind::System { 10 } else { 0 }
    }

    fn profile(&self, original: &Document, options: &Options, seed: Seed) -> Result<Option<Value>> {
        let mut profile = CircuitProfile::of(&*original.system()?)?;
        if options.get::<Option<bool>>("transient")? != Some(true) {
            profile.make_template(seed)?;
        }
        Ok(Some(serde_json::to_value(profile)?))
    }

    fn twin(&self, profile: &Value, scale: f64, options: &Options, seed: Seed) -> Result<Document> {
        Ok(self.traced_twin(profile, scale, options, seed)?.model)
    }

    fn traced_twin(
        &self,
        profile: &Value,
        scale: f64,
        options: &Options,
        seed: Seed,
    ) -> Result<Twin> {
        ensure!(scale > 0.0, "the scale must be above 0");
        let read = || -> Result<CircuitProfile> {
            let profile = CircuitProfile::deserialize(profile)?;
            profile.validate().map(|()| profile)
        };
        let profile = read().context("the profile is damaged")?;
        match scale {
            1.0 => profile.twin(seed),
            _ => Ok(Document::from(profile.scaled(scale, options.get("rent")?, seed)?).into()),
        }
    }
}
