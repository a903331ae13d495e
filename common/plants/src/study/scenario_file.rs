//! Reads the scenarios that a user has written.

use anyhow::{Result, anyhow, ensure};
use cosym_core::yaml::Yaml;
use cosym_core::{Seed, Source};

use super::{Scenario, Study};

impl Study {
    /// Reads a YAML or JSON list of scenarios, and checks each fault against this study.
    pub fn read_scenarios(&self, source: Source) -> Result<Vec<Scenario>> {
        let yaml = Yaml::parse(source)?;
        let (source, listed) = (yaml.source(), yaml.root().items());
        ensure!(!listed.is_empty(), "{} has no scenarios", source.name());
        if let Some(scenario) = listed.iter().find(|scenario| scenario.value().is_object()) {
            return Err(scenario.error(
                "expected a list of scenarios, each a list of faults: `- [{ fault: KIND, at: SITE }]`",
            ));
        }
        // From the text, not the tree: as numbers, the ids `1.1` and `1.10` would be one.
        let scenarios: Vec<Scenario> = serde_yaml::from_str(&source.text()).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            // The message starts with a path such as `.[0][1]`, for which we show the line.
            let cause = cause.split_once(": ").map_or(cause, |(_, cause)| cause);
            match error.location() {
                Some(place) => source.error_on_line(place.line(), cause),
                None => anyhow!("{}: {message}", source.name()),
            }
        })?;
        let rng = &mut Seed(0).rng();
        for (scenario, written) in scenarios.iter().zip(&listed) {
            for (fault, written) in scenario.iter().zip(written.items()) {
                self.decide(fault, rng).map_err(|error| written.error(format!("{error:#}")))?;
            }
        }
        Ok(scenarios)
    }
}
