//! What twins know of their original.

use anyhow::{Context, Result, ensure};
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
use crate::shuffle::{ordered_for, secret_seed, shuffled};
use crate::tuning::{Aims, Effort, tune};
use crate::wiring::Wiring;
use crate::{excerpt, tiling};

/// The share of the original's wires that a twin may keep.
const KEPT: f64 = 0.23;

/// The template keeps fewer, as its own twins find some of them again.
const KEPT_BY_TEMPLATE: f64 = 0.2;

/// The share of the template's wires that a twin of it may keep.
const KEPT_OF_TEMPLATE: f64 = 0.5;

/// Where many wires are fixed, the others make up for it, but only down to this share.
const LEAST_KEPT: f64 = 0.17;

/// The user is told of a twin that keeps more.
const KEPT_WORTH_A_NOTE: f64 = 0.5;

const NO_TEMPLATE: &str = "it has no template, as it was made with the option `transient`";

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
    template: Option<PlacedSystem>,
    /// The original, which is left out of a saved profile.
    private: Option<PlacedSystem>,
}

impl CircuitProfile {
    /// It has no template yet.
    pub fn of(original: &System) -> Result<CircuitProfile> {
        ensure!(original.components().next().is_some(), "`{}` has no gates", original.name);
        let progress = Progress::start("studying the original", 3);
        let (start, exponent) =
            rayon::join(|| PlacedSystem::of(original), || rent_exponent(original));
        let start = start?;
        progress.advance(1);
        let measures = Measures::of(&start.wiring());
        progress.advance(1);
        Ok(CircuitProfile {
            rent_exponent: if exponent.is_nan() {
                USUAL_RENT
            } else {
                exponent.clamp(LEAST_RENT, MOST_RENT)
            },
            controls: Controls::first(&measures),
            template: None,
            private: Some(start),
            measures,
            logic: LogicMeasures::wanted_for(original),
        })
    }

    pub fn make_template(&mut self, seed: Seed) -> Result<()> {
        let (twin, controls, _) = self.rewired(KEPT_BY_TEMPLATE, seed.named("template"))?;
        // The places that it has now tell which nodes lay together in the original, so it gets new ones.
        (self.template, self.controls) = (Some(PlacedSystem::of(&twin)?), controls);
        Ok(())
    }

    pub fn validate(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.rent_exponent), "its Rent exponent is not from 0 to 1");
        self.source()?;
        self.private.iter().chain(&self.template).try_for_each(PlacedSystem::validate)
    }

    /// What a twin of the original's size starts from.
    fn source(&self) -> Result<&PlacedSystem> {
        self.private.as_ref().or(self.template.as_ref()).context(NO_TEMPLATE)
    }

    /// What the logic of a twin is tuned to, if it is Boolean.
    fn wanted_logic(&self, start: &System) -> Option<LogicMeasures> {
        let assumed = LogicMeasures::assumed(start, self.measures.dead_share)?;
        Some(self.logic.unwrap_or(assumed))
    }

    /// A twin of the original's size.
    pub fn twin(&self, seed: Seed) -> Result<Twin> {
        let is_original = self.private.is_some();
        let (twin, _, kept) =
            self.rewired(if is_original { KEPT } else { KEPT_OF_TEMPLATE }, seed)?;
        if is_original && kept > KEPT_WORTH_A_NOTE {
            progress::note(
                "this circuit has few other wirings, so its twins keep most of its wires",
            );
        }
        Ok(Twin { model: twin.into(), shared_wires: is_original.then_some(kept) })
    }

    /// The source with about the share `kept` of its wires. Also gives the controls that suit it, and
    /// the share that it has kept.
    fn rewired(&self, kept: f64, seed: Seed) -> Result<(System, Controls, f64)> {
        let PlacedSystem { system, places } = self.source()?;
        let secret = secret_seed(system, seed)?;
        // The order decides the ties of min-fill, so it is settled before complexity is steered.
        let start = shuffled(system, places, secret)?;
        let (wiring, is_original) = (start.wiring(), self.private.is_some());
        let measures =
            if is_original { self.measures.with_paths_of(&wiring) } else { self.measures };
        let (first, fixed) = (Controls::first(&measures), wiring.fixed_share());
        let kept = ((kept - fixed) / (1.0 - fixed)).max(kept.min(LEAST_KEPT));
        let (wiring, controls) = match &self.wanted_logic(system) {
            Some(logic) => {
                let aims = Aims { structure: Some(&measures), logic, kept };
                (rewire(wiring, aims, first, secret)?.0, first)
            }
            None => {
                let (controls, kept) =
                    if is_original { (first, kept) } else { (self.controls.drifting(), 1.0) };
                let mut scramble = Scramble::new(wiring, controls, &measures, secret.rng());
                scramble.melt(kept)?;
                scramble.polish(kept)?;
                (scramble.wiring, scramble.controls)
            }
        };
        let kept = fixed + (1.0 - fixed) * wiring.kept();
        Ok((ordered_for(wiring.placed()?, &measures, secret)?, controls, kept))
    }

    /// A twin of another size: variations of the template, side by side, and a part of one more.
    pub fn scaled(&self, scale: f64, rent: Option<f64>, seed: Seed) -> Result<System> {
        let placed = self.template.as_ref().context(NO_TEMPLATE)?;
        let template = &placed.system;
        let [nodes, wires] = [template.nodes.len(), template.fan_in.items().len()]
            .map(|count| (scale * count as f64) as usize);
        GRAPH_SIZE.check(wires.max(nodes), "wires")?;
        let _memory = FOOTPRINT.claim("a twin", nodes, wires)?;
        let (seed, logic) = (secret_seed(template, seed)?, self.wanted_logic(template));
        let (rent, whole) = (rent.unwrap_or(self.rent_exponent), scale as usize);

        let affordable = (TUNED_NODES / template.nodes.len()).clamp(1, MOST_TUNED_TILES);
        let distinct = if logic.is_some() { whole.min(affordable) } else { whole };
        let shares = std::iter::repeat_n(1.0, distinct)
            .chain((scale.fract() > 0.0).then_some(scale.fract()));
        let shares: Vec<f64> = shares.collect();
        let progress = Progress::start("making tiles", shares.len());
        let vary = |(index, &share): (usize, &f64)| {
            let variation =
                self.variation(placed, [share, rent], logic.as_ref(), seed.child(index as u64));
            progress.advance(1);
            variation
        };
        let variations: Vec<_> = shares.par_iter().enumerate().map(vary).collect::<Result<_>>()?;
        let tile = |index: usize| {
            let number = if index < whole { index % distinct } else { distinct };
            let (PlacedSystem { system, places }, _) = &variations[number];
            let copy = shuffled(system, places, seed.named("copies").child(index as u64))?;
            tiling::Tile::new(copy, shares[number])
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

    /// A variation of the `template`, or of a part with this `share` of it. If its `logic` is tuned, it
    /// comes with the weights that did that.
    fn variation(
        &self,
        template: &PlacedSystem,
        [share, rent]: [f64; 2],
        logic: Option<&LogicMeasures>,
        seed: Seed,
    ) -> Result<(PlacedSystem, Option<Weights>)> {
        let part = (share < 1.0).then(|| excerpt::cut(template, share, rent, seed.child(0)));
        let part = part.transpose()?;
        let wiring = part.as_ref().unwrap_or(template).wiring();
        let Some(logic) = logic else {
            let controls = self.controls.drifting();
            let mut scramble = Scramble::new(wiring, controls, &self.measures, seed.rng());
            (0..SWEEPS_OF_A_TILE).for_each(|_| scramble.sweep(1.0, 1.0));
            scramble.revive_persistently();
            return Ok((scramble.wiring.placed()?, None));
        };
        let logic = &logic.resized(&template.system, wiring.start);
        let structure = part.is_none().then_some(&self.measures);
        let aims = Aims { structure, logic, kept: KEPT_OF_TEMPLATE };
        let (wiring, weights) = rewire(wiring, aims, self.controls, seed)?;
        Ok((wiring.placed()?, Some(weights)))
    }
}

fn rewire<'a>(
    wiring: Wiring<'a>,
    aims: Aims<'_>,
    controls: Controls,
    seed: Seed,
) -> Result<(Wiring<'a>, Weights)> {
    let (weights, effort) =
        (aims.logic.first_weights(wiring.start), Effort::for_rewiring(wiring.sources.len()));
    tune(wiring, aims, (controls, weights), effort, seed)
}
