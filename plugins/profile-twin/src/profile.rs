//! What twins know of their original.

use anyhow::{Result, ensure};
use cosym_core::generator::Twin;
use cosym_core::limits::GRAPH_SIZE;
use cosym_core::memory::Footprint;
use cosym_core::progress::{self, Progress};
use cosym_core::{Seed, System};
use cosym_logic::rent_exponent;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::controls::Controls;
use crate::measures::Measures;
use crate::placed::PlacedSystem;
use crate::scramble::Scramble;
use crate::shuffle::{secret_seed, shuffled};
use crate::{excerpt, tiling};

/// The share of the original's wires that a twin may keep.
const KEPT: f64 = 0.21;

/// The template keeps fewer, as its own twins find some of them again.
const KEPT_BY_TEMPLATE: f64 = 0.15;

/// The user is told of a twin that keeps more.
const KEPT_WORTH_A_NOTE: f64 = 0.5;

const SWEEPS_OF_A_TILE: usize = 3;

/// Of a twin of another size, until it has been written and measured.
const FOOTPRINT: Footprint = Footprint { node: 170.0, edge: 50.0 };

/// How often a tile is swept again while its share of dead gates is this far above the original's.
const FRESH_STARTS: usize = 4;
const SPARE_DEAD: f64 = 0.015;
const FRESH_START_COLDNESS: f64 = 0.5;

/// The Rent exponent of a circuit that is too small to have one, and the bounds of any other's.
const USUAL_RENT: f64 = 0.6;
const LEAST_RENT: f64 = 0.3;
const MOST_RENT: f64 = 0.9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CircuitProfile {
    measures: Measures,
    rent_exponent: f64,
    controls: Controls,
    /// A first twin. Others start from it if the original is not at hand, or is of another size.
    template: PlacedSystem,
    /// The original, which is left out of a saved profile.
    private: Option<PlacedSystem>,
}

impl CircuitProfile {
    pub fn of(original: &System, seed: Seed) -> Result<CircuitProfile> {
        ensure!(original.components().next().is_some(), "`{}` has no gates", original.name);
        let progress = Progress::start("studying the original", 4);
        let (start, exponent) =
            rayon::join(|| PlacedSystem::of(original), || rent_exponent(original));
        let start = start?;
        progress.advance(1);
        let measures = Measures::of(&start.wiring());
        progress.advance(1);
        let secret = secret_seed(&start.system, seed)?;
        let mut scramble =
            Scramble::new(start.wiring(), Controls::first(&measures), &measures, secret.rng());
        scramble.melt(KEPT_BY_TEMPLATE)?;
        scramble.revive();
        progress.advance(1);
        // The places that it has now tell which nodes lay together in the original, so it gets new ones.
        let template =
            shuffled(&scramble.wiring.system()?, &scramble.wiring.places, secret)?.system;
        Ok(CircuitProfile {
            rent_exponent: if exponent.is_nan() {
                USUAL_RENT
            } else {
                exponent.clamp(LEAST_RENT, MOST_RENT)
            },
            controls: scramble.controls,
            template: PlacedSystem::of(&template)?,
            private: Some(start),
            measures,
        })
    }

    pub fn validate(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.rent_exponent), "its Rent exponent is not from 0 to 1");
        self.private.iter().chain([&self.template]).try_for_each(PlacedSystem::validate)
    }

    fn drift<'a>(&'a self, from: &'a PlacedSystem, seed: Seed) -> Scramble<'a> {
        Scramble::new(from.wiring(), self.controls.drifting(), &self.measures, seed.rng())
    }

    /// A twin of the original's size.
    pub fn twin(&self, seed: Seed) -> Result<Twin> {
        let PlacedSystem { system, places } = self.private.as_ref().unwrap_or(&self.template);
        let secret = secret_seed(system, seed)?;
        // The order decides the ties of min-fill, so it is settled before complexity is steered.
        let start = shuffled(system, places, secret)?;
        let (wiring, is_original) = (start.wiring(), self.private.is_some());
        let (measures, controls, kept) = match is_original {
            true => (self.measures.with_paths_of(&wiring), Controls::first(&self.measures), KEPT),
            false => (self.measures, self.controls.drifting(), 1.0),
        };
        let mut scramble = Scramble::new(wiring, controls, &measures, secret.rng());
        scramble.melt(kept)?;
        scramble.polish(kept)?;
        if scramble.wiring.kept() > kept.max(KEPT_WORTH_A_NOTE) {
            progress::note(
                "this circuit has few other wirings, so its twins keep most of its wires",
            );
        }
        let shared_wires = is_original.then(|| scramble.wiring.kept());
        Ok(Twin { model: scramble.wiring.system()?.into(), shared_wires })
    }

    /// A twin of another size: variations of the template, side by side, and a part of one more.
    pub fn scaled(&self, scale: f64, rent: Option<f64>, seed: Seed) -> Result<System> {
        let template = &self.template.system;
        let [nodes, wires] = [template.nodes.len(), template.fan_in.items().len()]
            .map(|count| (scale * count as f64) as usize);
        GRAPH_SIZE.check(wires.max(nodes), "wires")?;
        let _memory = FOOTPRINT.claim("a twin", nodes, wires)?;
        let seed = secret_seed(template, seed)?;
        let (rent, count) = (rent.unwrap_or(self.rent_exponent), scale.ceil() as usize);
        let progress = Progress::start("making tiles", count);
        let tile = |index: usize| {
            let (share, seed) = ((scale - index as f64).min(1.0), seed.child(index as u64));
            let part =
                (share < 1.0).then(|| excerpt::cut(&self.template, share, rent, seed.child(0)));
            let part = part.transpose()?;
            let PlacedSystem { system, places } = part.as_ref().unwrap_or(&self.template);
            let start = shuffled(system, places, seed)?;
            let mut scramble = self.drift(&start, seed);
            (0..SWEEPS_OF_A_TILE).for_each(|_| scramble.sweep(1.0, 1.0));
            let mut dead_share = scramble.revive();
            // Where no small exchange revives a gate, another wiring may do without it.
            for _ in 0..FRESH_STARTS {
                if dead_share > self.measures.dead_share + SPARE_DEAD {
                    scramble.sweep(1.0, FRESH_START_COLDNESS);
                    dead_share = scramble.revive();
                }
            }
            progress.advance(1);
            Ok(tiling::Tile::new(&scramble.wiring, share))
        };
        let tiles = (0..count).into_par_iter().map(tile).collect::<Result<_>>()?;
        tiling::join(tiles, template, rent, seed.child(count as u64))
    }
}
