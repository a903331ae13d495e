//! Rule models and their simulation.

mod picture;
mod results;

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::rewriting::{Model, find};
use cosym_studies::abstraction::{Analysis, Projection};
use cosym_studies::simulation::SimulationSettings;
use itertools::Itertools;
use rhai::Dynamic;
use serde_json::Value;

use super::{Call, Data, FromScript, script_functions, script_types};
use crate::report::Block;

/// A rule model, as scripts hold it.
pub type Rules = Arc<Model>;

script_types!(
    Rules => "Rules": |model| model.to_yaml(),
    Arc<Projection> => "Projection": |projection| projection.model.to_yaml(),
    Arc<Analysis> => "Analysis": |analysis| format!("an analysis of {} concrete runs", analysis.runs),
);

fn simulate_all(
    call: &Call<'_>,
    models: &[Rules],
    settings: &SimulationSettings,
) -> Result<Vec<rhai::Map>> {
    let models = models.iter().map(|model| &**model).collect_vec();
    let all = settings.simulate(&call.job.registry, &models, call.seed())?;
    let request = settings.request()?;
    let show = |(model, results)| results::for_script(model, &request, results, settings);
    models.into_iter().zip(all).map(show).collect()
}

/// A parameter's name, also if it is given as the language that the model came from spells it.
fn as_spelt_in(model: &Model, name: &str) -> String {
    let spelt = cosym_rules::identifier(name);
    // Names that are spelt alike are numbered, and then it is not clear which is meant.
    let has = |name: &str| find(&model.parameters, name).is_some();
    if has(&spelt) && !has(&format!("{spelt}_2")) { spelt } else { name.to_owned() }
}

script_functions!(
    /// Reads and checks a rule model: YAML, or by its extension BNGL, Kappa or SBML. A path such as
    /// `example:rules/sir.yaml` means a bundled one.
    fn read_rules(call: &Call, path: String) -> Result<Rules> {
        call.job.read_rules(&path)
    }

    /// Checks a rule model that is given as a map, with the structure of the YAML file.
    fn rules(_: &Call, model: Data<Value>) -> Result<Rules> {
        Ok(Model::from_value(model.0)?.into())
    }

    /// A rule model as a map, to change and give to `rules`. `to_string` gives its YAML file.
    fn rules_map(_: &Call, model: Rules) -> Result<Data<Value>> {
        Ok(Data(model.to_value()))
    }

    /// How long a model says that it is to be simulated, or `()`.
    fn own_time(_: &Call, model: Rules) -> Result<Data<Option<f64>>> {
        Ok(Data(model.time))
    }

    /// The names of a model's `rules`, `observables` and `parameters`, each in the model's order.
    fn names_in(_: &Call, model: Rules) -> Result<Data<Value>> {
        Ok(Data(serde_json::json!({
            "rules": model.rules.iter().map(|rule| &rule.name).collect_vec(),
            "observables": model.observe.iter().map(|observable| &observable.name).collect_vec(),
            "parameters": model.parameters.iter().map(|parameter| &parameter.name).collect_vec(),
        })))
    }

    /// The model with other values of its parameters: a map, or an array of `"name=value"`.
    fn with_parameters(_: &Call, model: Rules, values: Data<Value>) -> Result<Rules> {
        let mut model = Arc::unwrap_or_clone(model);
        match values.0 {
            Value::Object(values) => {
                values.into_iter().try_for_each(|(name, value)| {
                    model.set(&as_spelt_in(&model, &name), serde_json::from_value(value)?)
                })?;
            }
            list @ Value::Array(_) => {
                let settings: Vec<String> = serde_json::from_value(list)?;
                for setting in settings {
                    let (name, rest) = setting.split_at(setting.find('=').unwrap_or(0));
                    model.set_from_text(&(as_spelt_in(&model, name) + rest))?;
                }
            }
            _ => bail!("expected a map, or an array of \"name=value\""),
        }
        Ok(model.into())
    }

    /// What a model's author should look at again, as sentences. Among them is which rules will be slow
    /// in `simulator`, or else in the usual one.
    fn rule_warnings(call: &Call, model: Rules, simulator: Option<String>) -> Result<Vec<String>> {
        let system =
            SimulationSettings { simulator, ..Default::default() }.system(&call.job.registry)?;
        // That the simulator cannot run the model at all is for `simulate` to say.
        let slow = system.check(&model).unwrap_or_default();
        Ok([cosym_studies::simulation::warnings(&model), slow].concat())
    }

    /// A picture of each rule, for a report.
    fn rule_pictures(_: &Call, model: Rules) -> Result<Vec<Block>> {
        Ok(model.rules.iter().map(|rule| Block::Figure(picture::of_rule(rule))).collect())
    }

    /// Simulates a model. `settings` has `time`, and optionally `runs`, `events`, `start` (a topology),
    /// `samples` (a number of intervals, or an array of times), `snapshots` (times), `graph`, `trace`
    /// (a number of events), `each_run`, `each_series` (a number of runs), `histograms` (names),
    /// `leap`, `simulator`, `max_size`, `max_matches` and `max_instant`.
    ///
    /// The result has `until`, `runs`, `events`, `methods` (how many runs each made), `approximate` (true
    /// with `leap`), `observables` and `firings` (each `mean` and `sd` by
    /// name), `throughputs` (`value` and `error` by name), `outcomes` (each with `reason`, `runs`, `share`,
    /// `time` and any `broken_by`) and `seconds` (`setup` and `solve`). If asked for, it has `series`
    /// (`times` and `observables`), the first run's `snapshots`, final `graph` and `trace`, the
    /// tables `each_run` and `each_series`, and `histograms` (bins, by name). With `each_run` the observables
    /// have `quantiles` (5, 25, 50, 75 and 95%), and with `each_series` the series do. If a rule made the
    /// runs slow, `warnings` says so.
    fn simulate(call: &Call, model: Rules, settings: SimulationSettings) -> Result<rhai::Map> {
        Ok(simulate_all(call, &[model], &settings)?.remove(0))
    }

    /// As `simulate`, for each of an array of models, all in parallel and with the same seeds.
    fn simulate_each(
        call: &Call,
        models: Vec<Rules>,
        settings: SimulationSettings,
    ) -> Result<Vec<rhai::Map>> {
        simulate_all(call, &models, &settings)
    }
);

impl FromScript for SimulationSettings {
    const TYPE: &'static str = "map";

    fn from_script(value: Dynamic) -> Result<SimulationSettings> {
        let mut map = rhai::Map::from_script(value)?;
        let start = FromScript::from_script(map.remove("start").unwrap_or_default().flatten())?;
        map.retain(|_, value| !value.is_unit());
        Ok(SimulationSettings { start, ..Data::from_script(map.into())?.0 })
    }
}
