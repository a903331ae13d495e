//! Sensors, scenarios and the location of faults.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::function::{Data, ObjectType, Table};
use cosym_core::library::HEALTHY_MODE;
use cosym_core::solver::{Outcome, Warning};
use cosym_core::{Document, Options, Plant, script_functions};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cell;
use super::plants::node_names;
use crate::{Gauge, HOUR, Locator, Recording, Scenario, Settings, Study};

/// Simulated scenarios, with the study that they belong to.
#[derive(Serialize, Deserialize)]
struct Recordings {
    study: Arc<Study>,
    all: Vec<Recording>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BackendChoice {
    #[serde(alias = "name")]
    backend: Option<String>,
    options: Option<Options>,
}

impl ObjectType for Study {
    const NAME: &'static str = "Study";

    fn describe(&self) -> String {
        format!("a study with {} sensors", self.sensors.len())
    }
}

impl ObjectType for Recordings {
    const NAME: &'static str = "Recordings";

    fn describe(&self) -> String {
        format!("{} recorded scenarios", self.all.len())
    }
}

impl ObjectType for Locator {
    const NAME: &'static str = "Locator";

    fn describe(&self) -> String {
        format!("a locator, learnt from {} runs", self.runs)
    }
}

impl Recordings {
    /// The recordings, if they are of the gauges that the locator has learnt.
    fn for_locator(&self, locator: &Locator) -> Result<&[Recording]> {
        let (own, learnt) = (&self.study, &locator.study);
        let is_same = |(a, b): (&Gauge, &Gauge)| a.site == b.site && a.quantity == b.quantity;
        let fits = own.times == learnt.times
            && own.width() == learnt.width()
            && own.gauges.iter().zip(&learnt.gauges).all(is_same);
        ensure!(fits, "these readings are of another study");
        Ok(&self.all)
    }

    fn table(&self) -> Table {
        const HOUR_COLUMN: usize = 1;
        let Study { plant, settings, gauges, times, .. } = &*self.study;
        let units = gauges.iter().map(|gauge| settings.unit(&gauge.quantity)).collect_vec();
        let mut rows = Vec::new();
        for (number, Recording { scenario, outcome }) in (1..).zip(&self.all) {
            let values = outcome.meaningful_values();
            for (time, values) in times.iter().zip(values.chunks(gauges.len())) {
                let present = || scenario.iter().filter(|fault| fault.is_on(time / HOUR));
                let kinds = present().map(|it| &*it.fault).pad_using(1, |_| HEALTHY_MODE).join(" ");
                let places = present().map(|fault| &fault.at).join(" ");
                let mut row = vec![json!(number), json!(time / HOUR), json!(kinds), json!(places)];
                let shown = |(&value, &unit)| cell(value, unit, settings.decimals);
                row.extend(values.iter().zip(&units).map(shown));
                rows.push(row);
            }
        }
        let mut columns = Vec::from(["scenario", "hour", "fault", "at"].map(String::from));
        columns.extend(gauges.iter().map(|it| format!("{}_{}", it.quantity, plant.name(it.site))));
        if self.study.is_steady() {
            columns.remove(HOUR_COLUMN);
            rows.iter_mut().for_each(|row| drop(row.remove(HOUR_COLUMN)));
        }
        Table { columns, rows }
    }
}

fn consequences_of(study: &Study, Recording { scenario, outcome }: &Recording) -> Value {
    let (settings, Outcome { failure, unserved, totals, warnings, .. }) =
        (&study.settings, outcome);
    let total = |name: &String| {
        (name.clone(), cell(totals.get(name).copied(), settings.unit(name), settings.decimals))
    };
    let names = settings.totals.iter().chain(study.healthy.totals.keys()).chain(totals.keys());
    let mut all: Value = names.map(total).collect();
    all["faults"] = json!(scenario);
    all["cut_off"] = node_names(&study.plant, unserved);
    all["warnings"] = json!(warnings);
    all["failure"] = json!(failure);
    all
}

/// Gives the keys of nested maps the names that the field uses.
fn renamed(scores: Value, names: &BTreeMap<String, String>) -> Value {
    let Value::Object(map) = scores else { return scores };
    let entry = |(key, value)| (names.get(&key).cloned().unwrap_or(key), renamed(value, names));
    map.into_iter().map(entry).collect()
}

script_functions!(
    /// Places sensors on a plant. `settings` may have `quantity` (what they read), `on` (`"nodes"` or
    /// `"edges"`), `sensor_noise`, `sensors` (how many) or `sensors_at` (sites), `meters`, `hours`,
    /// `step` (seconds), `faults` (names), `solver`, `options`, and more that `docs/plants.md` lists.
    /// The solver may declare defaults for all of them.
    fn study(call: &Call, plant: Arc<Plant>, settings: Option<Options>) -> Result<Arc<Study>> {
        let registry = call.job.registry()?;
        let settings = Settings::resolve(&registry, &plant, settings.unwrap_or_default())?;
        Ok(Study::new(&registry, plant, settings, call.seed())?.into())
    }

    /// The names of the sites that have a sensor.
    fn sensors(_: &Call, study: Arc<Study>) -> Result<Vec<String>> {
        Ok(study.sensors.iter().map(|&site| study.plant.name(site).into_owned()).collect())
    }

    /// What the solver warns of in a scenario without faults: maps with a `kind` and a `message`.
    fn study_warnings(_: &Call, study: Arc<Study>) -> Result<Data<Vec<Warning>>> {
        Ok(Data(study.healthy.warnings.clone()))
    }

    /// Reads scenarios, as `draw_scenarios` gives them, from a YAML or JSON file, and checks them
    /// against the study.
    fn read_scenarios(call: &Call, study: Arc<Study>, path: String) -> Result<Data<Vec<Scenario>>> {
        Ok(Data(study.read_scenarios(call.job.load(&path)?)?))
    }

    /// Random scenarios. Each is an array of faults, and a fault is a map with `fault` (its kind), `at`,
    /// and optionally `size`, and the hours `start` and `end`. Every tenth scenario has no fault.
    fn draw_scenarios(call: &Call, study: Arc<Study>, count: usize) -> Result<Data<Vec<Scenario>>> {
        Ok(Data(study.draw_scenarios(count, call.seed())?))
    }

    /// Simulates scenarios, with the noise of the solver and of the sensors.
    fn record(
        call: &Call,
        study: Arc<Study>,
        scenarios: Data<Vec<Scenario>>,
    ) -> Result<Arc<Recordings>> {
        let all = study.record(&*call.job.registry()?, &scenarios.0, call.seed())?;
        Ok(Recordings { study, all }.into())
    }

    /// A table with a row for each `scenario` and `hour`: the faults that are there (`fault`, `at`), and
    /// the readings in the study's units. A steady state has no `hour`.
    fn readings(_: &Call, recordings: Arc<Recordings>) -> Result<Table> {
        Ok(recordings.table())
    }

    /// For each scenario a map: its `faults`, the nodes that were `cut_off`, the solver's `warnings`,
    /// any `failure`, and each of the solver's totals in the study's units.
    fn consequences(_: &Call, recordings: Arc<Recordings>) -> Result<Data<Vec<Value>>> {
        Ok(Data(recordings.all.iter().map(|it| consequences_of(&recordings.study, it)).collect()))
    }

    /// Learns what each fault does to the sensors, from runs of its own, with the likeliest kind of
    /// fault in at most `candidates` places.
    fn fault_locator(
        call: &Call,
        study: Arc<Study>,
        candidates: Option<usize>,
    ) -> Result<Arc<Locator>> {
        Ok(Locator::train(study, &*call.job.registry()?, candidates, call.seed())?.into())
    }

    /// Diagnoses each scenario through a Bayesian network. `settings` may have `backend` and `options`.
    /// The result has the locator's `runs` and `candidates`, `verdicts` and `scores`. A verdict has
    /// `fault`, `probability`, `at`, `suspects`, `nearest` and `backend`. The scores are the shares
    /// `detected`, `false_alarms` and `kind_accuracy`, the number of `cases`, and for each of `bayesian`,
    /// `baseline`, `baseline_angle` and `chance` a map with `exact`, `top_5`, `nearby`, `mean_distance`
    /// and `distances`. The solver may declare other names for `cases` and `nearby`.
    fn locate(
        call: &Call,
        locator: Arc<Locator>,
        recordings: Arc<Recordings>,
        settings: Option<Data<BackendChoice>>,
    ) -> Result<Data<Value>> {
        let Data(BackendChoice { backend, options }) = settings.unwrap_or_default();
        let backend = (backend.as_deref(), &options.unwrap_or_default());
        let recordings = recordings.for_locator(&locator)?;
        let verdicts = locator.locate(&*call.job.registry()?, recordings, backend, call.seed())?;
        let scores = locator.score(recordings, &verdicts, call.seed())?;
        Ok(Data(json!({
            "verdicts": verdicts,
            "scores": renamed(json!(scores), &locator.study.settings.score_names),
            "runs": locator.runs,
            "candidates": locator.places(),
        })))
    }

    /// The locator's Bayesian network, with the variables `fault`, `place` and `size`. Given recordings
    /// and the number of a scenario, from 1, it also has `readings`; the evidence is that this is `seen`.
    fn diagnosis_model(
        _: &Call,
        locator: Arc<Locator>,
        recordings: Option<Arc<Recordings>>,
        scenario: Option<usize>,
    ) -> Result<Document> {
        let network = match (recordings, scenario) {
            (None, None) => locator.prior_network()?,
            (Some(recordings), Some(number)) => {
                let all = recordings.for_locator(&locator)?;
                let recording = (number.checked_sub(1).and_then(|index| all.get(index)))
                    .with_context(|| {
                        format!("the scenarios are 1 to {}, not {number}", all.len())
                    })?;
                locator.network(recording)?
            }
            _ => bail!("give both the recordings and the number of a scenario, or neither"),
        };
        Ok(Document::Network(network.into()))
    }
);
