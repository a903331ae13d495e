//! Seeds, and the one random generator that cosym uses.

use rand::{Rng as _, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};

/// The random generator. It gives the same numbers on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// Names a stream of random numbers.
///
/// Parallel work gives task `i` the seed `seed.child(i)`, so that a result does not depend on
/// which thread or machine ran the task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of an independent stream, numbered `index`.
    pub fn child(self, index: u64) -> Seed {
        let mix = |state| SplitMix64::seed_from_u64(state).next_u64();
        Seed(mix(mix(self.0).wrapping_add(index)))
    }

    /// The seed of an independent stream that goes by a name.
    pub fn named(self, name: &str) -> Seed {
        name.bytes().fold(self, |seed, byte| seed.child(byte.into()))
    }

    /// A generator at the start of this stream.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}
