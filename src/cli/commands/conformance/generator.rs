//! The checks of a topology generator.

use anyhow::Context;
use cosym_core::registry::Registered;
use cosym_core::{Seed, TopologyGenerator};

use super::{Outcomes, repeats, sample_options};

pub fn check(generator: &Registered<dyn TopologyGenerator>) -> Outcomes {
    let options = sample_options(&generator.info.parameters);
    let make = |seed| generator.generate(&options, seed);
    let mut outcomes =
        vec![("valid output", make(Seed(1)).map(drop)), ("same seed, same result", repeats(make))];
    let mut ends = generator
        .info
        .parameters
        .iter()
        .flat_map(|p| p.fit.into_iter().flatten().map(|end| (&p.name, end)));
    let at_end = |(name, end): (&String, f64)| {
        let made = generator.generate(&options.clone().with(name, end), Seed(1));
        made.map(drop).with_context(|| format!("with {name} = {end}"))
    };
    if ends.clone().next().is_some() {
        outcomes.push(("valid over the range to fit", ends.try_for_each(at_end)));
    }
    outcomes
}
