//! Water networks.

mod tables;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::solver::{Change, Experiment, Outcome, Probe, Run, Site, Warning};
use cosym_core::{Document, Options, Plant, PluginInfo, Topology, progress};
use cosym_water::extras::Extras;
use cosym_water::study::{self, Locator, Recording, Scenario, Settings, Study, Suction};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Data, script_functions, script_types};
use crate::report::Block;

/// Simulated scenarios, with the study that they belong to.
#[derive(Clone)]
pub struct Recordings(Arc<Study>, Arc<[Recording]>);

script_types!(
    Arc<Study> => "Study": |study| format!("a study with {} sensors", study.sensors.len()),
    Recordings => "Recordings": |recordings| format!("{} recorded scenarios", recordings.1.len()),
    Arc<Locator> => "Locator": |locator| format!("a locator, learnt from {} runs", locator.runs),
);

/// A plugin that a script names, with values for its parameters.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Choice {
    #[serde(alias = "solver", alias = "backend")]
    name: Option<String>,
    options: Option<Options>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Solving {
    hours: Vec<f64>,
    solver: Option<String>,
    options: Options,
}

impl Solving {
    fn run(
        &self,
        call: &super::Call<'_>,
        plant: &Plant,
        probe: Probe,
        runs: Vec<Run>,
    ) -> Result<Vec<Outcome>> {
        let times = self.hours.iter().map(|hour| hour * 3600.0).collect();
        let solver = call.job.registry.solvers.choose(self.solver.as_deref(), &plant.library)?;
        let outcomes =
            solver.solve(plant, &Experiment { times, probes: vec![probe], runs }, &self.options)?;
        if let Some(cause) = outcomes.iter().find_map(|outcome| outcome.failure.clone()) {
            bail!(cause);
        }
        Ok(outcomes)
    }

    /// The pressure at each junction at the last time, by name, and the warnings until then.
    fn pressures(&self, call: &super::Call<'_>, plant: &Plant) -> Result<(Value, Vec<Warning>)> {
        let probe = Probe::new("pressure", plant.sites_of("junction"));
        let outcome = self.run(call, plant, probe.clone(), vec![Run::PLAIN])?.remove(0);
        let values = outcome.meaningful_values();
        let last = &values[values.len() - probe.sites.len()..];
        let named = probe.sites.iter().zip(last).map(|(&site, &value)| (plant.name(site), value));
        Ok((named.collect(), outcome.warnings))
    }
}

/// Tells the user of each kind of warning in a sweep once, with its first case.
fn sum_up_warnings(plant: &Plant, leaks: impl Iterator<Item = Site>, outcomes: &[Outcome]) {
    let all = leaks.zip(outcomes).flat_map(|(site, it)| it.warnings.iter().map(move |w| (site, w)));
    let by_kind = all.into_group_map_by(|(_, warning)| &warning.kind);
    for (_, cases) in by_kind.into_iter().sorted_by_key(|(kind, _)| *kind) {
        let (site, Warning { message, .. }) = cases[0];
        let (count, total, name) = (cases.len(), outcomes.len(), plant.name(site));
        progress::note(format!(
            "{count} of {total} leaks have a warning like that of the leak at {name}: {message}"
        ));
    }
}

script_functions!(
    /// A water network of this many junctions, with its reservoirs and tanks, on a topology from
    /// `generator`. Each of `generator` and `solver` is a map with a `name` and `options`; the solver's
    /// options are those of the design, such as `tanks` and `units`.
    fn water_network(
        call: &Call,
        junctions: usize,
        generator: Option<Data<Choice>>,
        solver: Option<Data<Choice>>,
    ) -> Result<Document> {
        let [Data(generator), Data(solver)] = [generator, solver].map(Option::unwrap_or_default);
        let library = call
            .job
            .library_or_default(call.job.library.is_none().then_some(cosym_water::LIBRARY))?;
        let (registry, mut design) = (&call.job.registry, solver.options.unwrap_or_default());
        let designer = registry.solvers.choose(solver.name.as_deref(), &library)?;
        let maker = registry.generators.get(generator.name.as_deref().unwrap_or("mesh"))?;
        let takes = |info: &PluginInfo, name: &str| info.parameters.iter().any(|p| p.name == name);
        ensure!(
            takes(&maker.info, "nodes"),
            "the generator `{}` makes no network of a given size; try `mesh`",
            maker.info.name
        );
        let mut nodes = junctions;
        for (name, usual) in
            ["reservoirs", "tanks"].into_iter().zip(cosym_water::usual_sources(junctions))
        {
            ensure!(
                takes(&designer.info, name),
                "the solver `{}` designs no water network; try `hydraulic`",
                designer.info.name
            );
            design.0.entry(name).or_insert(usual.into());
            nodes += design.get::<usize>(name)?;
        }
        let options = generator.options.unwrap_or_default().with("nodes", nodes);
        let topology = maker.generate(&options, call.seed())?;
        Ok(designer.equip(&topology, &library, None, &design, call.seed())?.into())
    }

    /// Solves a water network, and gives a table of `quantity` in the file's units: `"head"`,
    /// `"pressure"` or `"outflow"` of each node, or `"flow"` in each link. `settings` may have `hours`
    /// (an array; by default only time 0 is solved), `solver` and its `options`. A head or pressure that
    /// means nothing is `()`. The solver's warnings go to standard error.
    fn hydraulics(
        call: &Call,
        network: Arc<Plant>,
        quantity: String,
        settings: Option<Data<Solving>>,
    ) -> Result<Block> {
        let Data(settings) = settings.unwrap_or_default();
        let sites: Vec<_> = network
            .sites()
            .filter(|site| matches!(site, Site::Edge(_)) == (quantity == "flow"))
            .collect();
        let probe = Probe::new(&quantity, sites);
        let outcome = settings.run(call, &network, probe.clone(), vec![Run::PLAIN])?.remove(0);
        tables::measured(&network, &probe, &settings.hours, &outcome.meaningful_values())
    }

    /// The pressure in metres at each junction, by name, at time 0 or the last of the `hours` in
    /// `settings`, which are those of `hydraulics`.
    fn pressures(
        call: &Call,
        network: Arc<Plant>,
        settings: Option<Data<Solving>>,
    ) -> Result<Data<Value>> {
        Ok(Data(settings.unwrap_or_default().0.pressures(call, &network)?.0))
    }

    /// Solves a water network, with the `settings` of `hydraulics`. The result has the `pressures`,
    /// as that function gives them, and the solver's `warnings`: maps with a `kind` and a `message`.
    fn check_hydraulics(
        call: &Call,
        network: Arc<Plant>,
        settings: Option<Data<Solving>>,
    ) -> Result<Data<Value>> {
        let (pressures, warnings) = settings.unwrap_or_default().0.pressures(call, &network)?;
        Ok(Data(Value::from_iter([("pressures", pressures), ("warnings", json!(warnings))])))
    }

    /// Puts a leak at each junction in turn, and gives a table of the pressures at the junctions named
    /// in `sensors`. The leak adds `size` to the junction's `parameter`: `"emitter"` (the default) or
    /// `"demand"`. All is in the file's units, and `settings` are those of `hydraulics`.
    fn leak_sweep(
        call: &Call,
        network: Arc<Plant>,
        size: f64,
        sensors: Vec<String>,
        settings: Option<Data<Solving>>,
        parameter: Option<String>,
    ) -> Result<Block> {
        let (Data(settings), units) = (settings.unwrap_or_default(), Extras::of(&network)?.units);
        let parameter = parameter.as_deref().unwrap_or("emitter");
        ensure!(
            size > 0.0 && settings.hours.len() < 2,
            "a sweep needs a size above 0, and one time"
        );
        ensure!(["emitter", "demand"].contains(&parameter), "a leak is an `emitter` or a `demand`");
        let leak = |site| {
            let [own, exponent] = [parameter, "emitter_exponent"]
                .map(|name| network.value(site, name).unwrap_or(0.0));
            let unit = if parameter == "demand" { units.flow() } else { units.emitter(exponent) };
            let (parameter, value) = (parameter.to_owned(), own + size * unit);
            Run { changes: vec![Change { site, parameter, value, from: 0.0 }], seed: None }
        };
        let sites: Result<Vec<_>> =
            sensors.iter().map(|name| network.node(name).map(Site::Node)).collect();
        let outcomes = settings.run(
            call,
            &network,
            Probe::new("pressure", sites?),
            network.sites_of("junction").map(leak).collect(),
        )?;
        sum_up_warnings(&network, network.sites_of("junction"), &outcomes);
        let rows = outcomes.into_iter().map(|outcome| outcome.meaningful_values());
        let names = network.sites_of("junction").map(|site| network.name(site));
        tables::labelled("leak", sensors, names.zip(rows), units.pressure())
    }

    /// Places pressure sensors on a water network. `settings` may have `sensors` (how many) or
    /// `sensors_at` (junctions), `hours`, `step` (seconds), `demand_noise` (a share), `sensor_noise`
    /// (metres), `faults` (names) and `solver`.
    fn study(
        call: &Call,
        network: Arc<Plant>,
        settings: Option<Data<Settings>>,
    ) -> Result<Arc<Study>> {
        Ok(Study::new(&call.job.registry, network, settings.unwrap_or_default().0, call.seed())?
            .into())
    }

    /// The names of the junctions that have a sensor.
    fn sensors(_: &Call, study: Arc<Study>) -> Result<Vec<String>> {
        Ok(study.sensors.iter().map(|&node| study.plant.topology.name(node).into_owned()).collect())
    }

    /// If even without a fault some demand is met only at negative pressure: a map with the worst
    /// junction (`at`), the `hour` and the `pressure` in metres.
    fn suction(_: &Call, study: Arc<Study>) -> Result<Data<Option<Suction>>> {
        Ok(Data(study.suction.clone()))
    }

    /// What the solver warns of in a scenario without faults: maps with a `kind` and a `message`.
    fn study_warnings(_: &Call, study: Arc<Study>) -> Result<Data<Vec<Warning>>> {
        Ok(Data(study.warnings.clone()))
    }

    /// Reads scenarios from a YAML or JSON file, and checks them against the study.
    fn read_scenarios(call: &Call, study: Arc<Study>, path: String) -> Result<Data<Vec<Scenario>>> {
        Ok(Data(study.read_scenarios(call.job.load(&path)?)?))
    }

    /// Random scenarios. Each is an array of faults, and a fault is a map with `fault` (its kind), `at`,
    /// and optionally `size`, and the hours `start` and `end`. Every tenth scenario has no fault.
    fn draw_scenarios(call: &Call, study: Arc<Study>, count: usize) -> Result<Data<Vec<Scenario>>> {
        Ok(Data(study.draw_scenarios(count, call.seed())?))
    }

    /// A start graph for a rule model that ages a network, such as `example:water/ageing.yaml`.
    fn ageing_graph(_: &Call, network: Arc<Plant>) -> Result<Document> {
        Ok(study::ageing_graph(&network).into())
    }

    /// The scenario that a snapshot of such a model stands for.
    fn aged_scenario(
        _: &Call,
        study: Arc<Study>,
        snapshot: Arc<Topology>,
    ) -> Result<Data<Scenario>> {
        Ok(Data(study.scenario_of(&snapshot)?))
    }

    /// Simulates scenarios, with noise in the demands and in the sensors.
    fn record(
        call: &Call,
        study: Arc<Study>,
        scenarios: Data<Vec<Scenario>>,
    ) -> Result<Recordings> {
        let recordings = study.record(&call.job.registry, &scenarios.0, call.seed())?;
        Ok(Recordings(study, recordings.into()))
    }

    /// A table with a row for each scenario and time: the faults that are there, and the readings in
    /// the file's units.
    fn readings(_: &Call, recordings: Recordings) -> Result<Block> {
        tables::readings(&recordings.0, &recordings.1)
    }

    /// For each scenario a map: its `faults`, the mean `emitted` flow and `lost_supply` and the
    /// `lowest_pressure` in the file's units, the junctions that were `cut_off`, the solver's
    /// `warnings`, and any `failure`.
    fn consequences(_: &Call, recordings: Recordings) -> Result<Data<Vec<Value>>> {
        Ok(Data(
            recordings
                .1
                .iter()
                .map(|recording| tables::consequences(&recordings.0, recording))
                .collect(),
        ))
    }

    /// Learns what each fault does to the sensors, from runs of its own, with leaks in at most
    /// `candidates` places.
    fn fault_locator(
        call: &Call,
        study: Arc<Study>,
        candidates: Option<usize>,
    ) -> Result<Arc<Locator>> {
        ensure!(candidates != Some(0), "a locator needs at least one candidate");
        Ok(Locator::train(study, &call.job.registry, candidates, call.seed())?.into())
    }

    /// Diagnoses each scenario through a Bayesian network. `backend` is a map with a `name` and
    /// `options`. The result has `verdicts`, the locator's `runs` and `candidates`, and `scores`: the shares
    /// `detected`, `false_alarms` and `kind_accuracy`, the number of `leaks`, and for each of `bayesian`,
    /// `baseline`, `baseline_angle` and `chance` a map with `exact`, `top_5`, `within_300_m`,
    /// `mean_distance` and `distances`.
    fn locate(
        call: &Call,
        locator: Arc<Locator>,
        recordings: Recordings,
        backend: Option<Data<Choice>>,
    ) -> Result<Data<Value>> {
        let Data(Choice { name, options }) = backend.unwrap_or_default();
        let backend = (name.as_deref(), &options.unwrap_or_default());
        let verdicts = locator.locate(&call.job.registry, &recordings.1, backend, call.seed())?;
        let scores = locator.score(&recordings.1, &verdicts, call.seed())?;
        Ok(Data(
            json!({ "verdicts": verdicts, "scores": scores, "runs": locator.runs, "candidates": locator.places() }),
        ))
    }
);
