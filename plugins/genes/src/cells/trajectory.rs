//! Cell types, the paths that lead through them, and the places of cells.

use anyhow::{Result, ensure};
use cosym_core::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::Deserialize;

/// The branch of the cells that have not yet chosen one.
pub(crate) const TRUNK: &str = "trunk";

/// The pseudotime at which a branching path forks.
const FORK: f64 = 0.5;

/// The shape of a path of differentiation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trajectory {
    /// From the first type through each in turn.
    Linear,
    /// From the first type to the second, and from there to each of the others.
    Branching,
    /// Through each type in turn, and back to the first.
    Cyclic,
}

pub(super) struct Landscape {
    trajectory: Option<Trajectory>,
    pub types: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The type of a cell that is on no path, or the branch that it takes.
    fate: usize,
    /// From 0 to 1.
    pub pseudotime: f64,
}

/// A state between two types.
#[derive(Clone, Copy)]
pub(super) struct Blend {
    pub from: usize,
    pub to: usize,
    /// The share of the way.
    pub along: f64,
}

impl Landscape {
    pub fn new(trajectory: Option<Trajectory>, types: Option<usize>) -> Result<Landscape> {
        let (what, fewest, usual) = match trajectory {
            None => ("a population", 1, 6),
            Some(Trajectory::Linear) => ("a linear path", 2, 3),
            Some(Trajectory::Branching) => ("a branching path", 4, 4),
            Some(Trajectory::Cyclic) => ("a cyclic path", 3, 4),
        };
        let types = types.unwrap_or(usual);
        ensure!(types >= fewest, "{what} needs at least {fewest} cell types, not {types}");
        Ok(Landscape { trajectory, types })
    }

    /// In which types a regulator is high. On a path that does not return, it switches just once, so that
    /// cells never come back towards their start. The legs take the regulators in turn, by `rank`.
    pub fn pattern(&self, rank: usize, rng: &mut Rng) -> Vec<bool> {
        let (starts_high, kinds) = (rng.random::<bool>(), 0..self.types);
        let switch = 1 + rank % (self.types - 1).max(1);
        let has_switched: Vec<bool> = match self.trajectory {
            None => {
                let mut halves: Vec<bool> = kinds.map(|kind| kind % 2 == 1).collect();
                halves.shuffle(rng);
                halves
            }
            Some(Trajectory::Cyclic) => {
                kinds.map(|kind| (kind + rank) % self.types < self.types / 2).collect()
            }
            Some(Trajectory::Branching) if switch > 1 => kinds.map(|kind| kind == switch).collect(),
            Some(_) => kinds.map(|kind| kind >= switch).collect(),
        };
        has_switched.into_iter().map(|it| it != starts_high).collect()
    }

    /// Places that are spread evenly over the fates, and over pseudotime.
    pub fn places(&self, count: usize, rng: &mut Rng) -> Vec<Place> {
        const DECIMALS: f64 = 1e6;
        let fates = match self.trajectory {
            None => self.types,
            Some(Trajectory::Branching) => self.types - 2,
            Some(_) => 1,
        };
        let place = |number: usize| {
            let pseudotime = (number as f64 + rng.random::<f64>()) / count as f64;
            Place { fate: number % fates, pseudotime: (pseudotime * DECIMALS).floor() / DECIMALS }
        };
        (0..count).map(place).collect()
    }

    /// The state that a cell was in, `behind` earlier in pseudotime.
    pub fn blend(&self, Place { fate, pseudotime }: Place, behind: f64) -> Blend {
        let time = pseudotime - behind;
        let in_turn = |time: f64, legs: usize| {
            let from = ((time * legs as f64) as usize).min(legs - 1);
            Blend { from, to: (from + 1) % self.types, along: time * legs as f64 - from as f64 }
        };
        match self.trajectory {
            None => Blend { from: fate, to: fate, along: 0.0 },
            Some(Trajectory::Linear) => in_turn(time.max(0.0), self.types - 1),
            Some(Trajectory::Cyclic) => in_turn(time.rem_euclid(1.0), self.types),
            Some(Trajectory::Branching) if time < FORK => {
                Blend { from: 0, to: 1, along: time.max(0.0) / FORK }
            }
            Some(Trajectory::Branching) => {
                Blend { from: 1, to: 2 + fate, along: (time - FORK) / (1.0 - FORK) }
            }
        }
    }

    pub fn nearest_type(&self, place: Place) -> usize {
        let Blend { from, to, along } = self.blend(place, 0.0);
        if along < 0.5 { from } else { to }
    }

    pub fn branch_name(&self, place: Place) -> String {
        if self.trajectory == Some(Trajectory::Branching) && place.pseudotime >= FORK {
            format!("branch_{}", place.fate + 1)
        } else {
            TRUNK.to_owned()
        }
    }
}
