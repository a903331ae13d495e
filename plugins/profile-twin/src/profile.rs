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
use crate::logic::{LogicMeasures, Weights};
use crate::measures::Measures;
use crate::placed::PlacedSystem;
use crate::scramble::Scramble;
use crate::shuffle::{secret_seed, shuffled};
use crate::tuning::{Aims, Effort, tune};
use crate::wiring::Wiring;
use crate::{excerpt, tiling};

/// The share of the original's wires that a twin may keep.
const KEPT: f64 = 0.21;

/// The template keeps fewer, as its own twins find some of them again.
const KEPT_BY_TEMPLATE: f64 = 0.15;

/// The user is told of a twin that keeps more.
const KEPT_WORTH_A_NOTE: f64 = 0.5;

const SWEEPS_OF_A_TILE: usize = 3;

/// Up to so many tiles are tuned, with up to so many nodes in all. The others start as their copies.
const MOST_TUNED_TILES: usize = 4;
const TUNED_NODES: usize = 10_000;

/// Of a twin of another size, until it has been written and measured.
const FOOTPRINT: Footprint = Footprint { node: 650.0, edge: 230.0 };

/// The Rent exponent of a circuit that is too small to have one, and the bounds of any other's.
const USUAL_RENT: f64 = 0.6;
const LEAST_RENT: f64 = 0.3;
const MOST_RENT: f64 = 0.9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CircuitProfile {
    measures: Measures,
    /// None unless the original is Boolean, and in a profile of cosym 0.1.0.
    #[serde(default)]
    logic: Option<LogicMeasures>,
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
        let logic = LogicMeasures::of(original);
        if logic.is_none() {
            scramble.revive();
        }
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
            logic,
        })
    }

    pub fn validate(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.rent_exponent), "its Rent exponent is not from 0 to 1");
        self.private.iter().chain([&self.template]).try_for_each(PlacedSystem::validate)
    }

    fn drift<'a>(&'a self, from: &'a PlacedSystem, seed: Seed) -> Scramble<'a> {
        Scramble::new(from.wiring(), self.controls.drifting(), &self.measures, seed.rng())
    }

    /// What the logic of a twin is tuned to, if it is Boolean.
    fn wanted_logic(&self) -> Option<LogicMeasures> {
        let assumed = LogicMeasures::assumed(&self.template.system, self.measures.dead_share)?;
        Some(self.logic.unwrap_or(assumed))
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
        let wiring = match &self.wanted_logic() {
            Some(logic) => {
                let aims = Aims { structure: Some(&measures), logic, kept };
                tune_from_scratch(scramble, aims, secret)?.0
            }
            None => scramble.polish(kept).map(|()| scramble.wiring)?,
        };
        if wiring.kept() > kept.max(KEPT_WORTH_A_NOTE) {
            progress::note(
                "this circuit has few other wirings, so its twins keep most of its wires",
            );
        }
        let shared_wires = is_original.then(|| wiring.kept());
        Ok(Twin { model: wiring.system()?.into(), shared_wires })
    }

    /// A twin of another size: variations of the template, side by side, and a part of one more.
    pub fn scaled(&self, scale: f64, rent: Option<f64>, seed: Seed) -> Result<System> {
        let template = &self.template.system;
        let [nodes, wires] = [template.nodes.len(), template.fan_in.items().len()]
            .map(|count| (scale * count as f64) as usize);
        GRAPH_SIZE.check(wires.max(nodes), "wires")?;
        let _memory = FOOTPRINT.claim("a twin", nodes, wires)?;
        let (seed, logic) = (secret_seed(template, seed)?, self.wanted_logic());
        let (rent, whole) = (rent.unwrap_or(self.rent_exponent), scale as usize);

        let affordable = (TUNED_NODES / template.nodes.len()).clamp(1, MOST_TUNED_TILES);
        let distinct = if logic.is_some() { whole.min(affordable) } else { whole };
        let shares = std::iter::repeat_n(1.0, distinct)
            .chain((scale.fract() > 0.0).then_some(scale.fract()));
        let shares: Vec<f64> = shares.collect();
        let progress = Progress::start("making tiles", shares.len());
        let vary = |(index, &share): (usize, &f64)| {
            let variation = self.variation(share, rent, logic.as_ref(), seed.child(index as u64));
            progress.advance(1);
            variation
        };
        let variations: Vec<_> = shares.par_iter().enumerate().map(vary).collect::<Result<_>>()?;
        let tile = |index: usize| {
            let number = if index < whole { index % distinct } else { distinct };
            let (PlacedSystem { system, places }, _) = &variations[number];
            let copy = shuffled(system, places, seed.named("copies").child(index as u64))?;
            Ok(tiling::Tile::new(copy, shares[number]))
        };
        let tiles = (0..scale.ceil() as usize).into_par_iter().map(tile).collect::<Result<_>>()?;
        let joined = tiling::join(tiles, template, rent, seed.named("seams"))?;
        let Some((logic, weights)) = logic.zip(variations[0].1).filter(|_| scale > 1.0) else {
            return Ok(joined.system);
        };
        let (wiring, logic) = (joined.wiring(), &logic.resized(template, &joined.system));
        let (aims, effort) = (Aims { structure: None, logic, kept: 1.0 }, Effort::for_seams(wires));
        let steering = (self.controls.drifting(), weights);
        tune(wiring, aims, steering, effort, seed)?.0.system()
    }

    /// A variation of the template, or of a part with this `share` of it. If its `logic` is tuned, it
    /// comes with the weights that did that.
    fn variation(
        &self,
        share: f64,
        rent: f64,
        logic: Option<&LogicMeasures>,
        seed: Seed,
    ) -> Result<(PlacedSystem, Option<Weights>)> {
        let part = (share < 1.0).then(|| excerpt::cut(&self.template, share, rent, seed.child(0)));
        let part = part.transpose()?;
        let start = part.as_ref().unwrap_or(&self.template);
        let mut scramble = self.drift(start, seed);
        (0..SWEEPS_OF_A_TILE).for_each(|_| scramble.sweep(1.0, 1.0));
        let (wiring, weights) = match logic {
            Some(logic) => {
                let logic = &logic.resized(&self.template.system, &start.system);
                let aims = Aims { structure: None, logic, kept: 1.0 };
                tune_from_scratch(scramble, aims, seed).map(|(wiring, it)| (wiring, Some(it)))?
            }
            None => {
                scramble.revive_persistently();
                (scramble.wiring, None)
            }
        };
        Ok((PlacedSystem { system: wiring.system()?, places: wiring.places }, weights))
    }
}

fn tune_from_scratch<'a>(
    scramble: Scramble<'a>,
    aims: Aims<'_>,
    seed: Seed,
) -> Result<(Wiring<'a>, Weights)> {
    let Scramble { wiring, controls, .. } = scramble;
    let (weights, effort) =
        (aims.logic.first_weights(wiring.start), Effort::from_scratch(wiring.sources.len()));
    tune(wiring, aims, (controls, weights), effort, seed)
}
