//! The script functions for water networks. Those for any plant are in [`cosym_plants`].

pub mod leaks;
mod tables;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::function::{Call, Data, Table};
use cosym_core::solver::{Experiment, Outcome, Probe, Run, Site, Warning};
use cosym_core::{Document, Options, Plant, PluginInfo, Topology, script_functions};
use cosym_plants::HOUR;
use serde::{Deserialize, Serialize};

use crate::design::{Comparison, compare};
use crate::extras::Extras;
use crate::study::{self, Scenario, Study, Suction};

/// In metres, by junction.
type PressuresByName = BTreeMap<String, Option<f64>>;

#[derive(Serialize)]
struct Checked {
    pressures: PressuresByName,
    warnings: Vec<Warning>,
}

/// A plugin that a script names, with values for its parameters.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Choice {
    #[serde(alias = "generator", alias = "solver")]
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
        call: &Call<'_>,
        plant: &Plant,
        probe: Probe,
        runs: Vec<Run>,
    ) -> Result<Vec<Outcome>> {
        let times = self.hours.iter().map(|hour| hour * HOUR).collect();
        let registry = call.job.registry()?;
        let solver = registry.solvers.choose(self.solver.as_deref(), &plant.library)?;
        let outcomes =
            solver.solve(plant, &Experiment { times, probes: vec![probe], runs }, &self.options)?;
        if let Some(cause) = outcomes.iter().find_map(|outcome| outcome.failure.clone()) {
            bail!(cause);
        }
        Ok(outcomes)
    }

    /// The pressure at each junction at the last time, by name, and the warnings until then.
    fn pressures(&self, call: &Call<'_>, plant: &Plant) -> Result<Checked> {
        let probe = Probe::new("pressure", plant.sites_of("junction"));
        let outcome = self.run(call, plant, probe.clone(), vec![Run::PLAIN])?.remove(0);
        let values = outcome.meaningful_values();
        let last = &values[values.len() - probe.sites.len()..];
        let named = probe
            .sites
            .iter()
            .zip(last)
            .map(|(&site, &value)| (plant.name(site).into_owned(), value));
        Ok(Checked { pressures: named.collect(), warnings: outcome.warnings })
    }
}

script_functions!(
    /// A water network of this many junctions, with its reservoirs and tanks, on a topology from
    /// a generator. `generator` may have `generator` (its name) and `options`. `solver` may have `solver`
    /// and `options`, which are those of the design, such as `tanks` and `units`.
    ///
    /// A `study` of any water network has pressure sensors, with `sensor_noise` in metres, and takes
    /// `demand_noise` (a share). Its tables are in the file's units. Its `consequences` have the mean
    /// `emitted` flow and `lost_supply`, and the `lowest_pressure`. The scores of `locate` have `leaks`
    /// and `within_300_m` in place of `cases` and `nearby`.
    fn water_network(
        call: &Call,
        junctions: usize,
        generator: Option<Data<Choice>>,
        solver: Option<Data<Choice>>,
    ) -> Result<Document> {
        let [Data(generator), Data(solver)] = [generator, solver].map(Option::unwrap_or_default);
        let library = call.job.library(crate::LIBRARY)?;
        let (registry, mut design) = (call.job.registry()?, solver.options.unwrap_or_default());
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
            ["reservoirs", "tanks"].into_iter().zip(crate::usual_sources(junctions))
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
    /// `"pressure"`, `"outflow"` or `"demand"` of each node, or `"flow"` in each link. `settings` may have `hours`
    /// (an array; by default only time 0 is solved), `solver` and its `options`. A head or pressure that
    /// means nothing is `()`. The solver's warnings go to standard error.
    fn hydraulics(
        call: &Call,
        network: Arc<Plant>,
        quantity: String,
        settings: Option<Data<Solving>>,
    ) -> Result<Table> {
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
    ) -> Result<Data<PressuresByName>> {
        Ok(Data(settings.unwrap_or_default().0.pressures(call, &network)?.pressures))
    }

    /// Solves a water network, with the `settings` of `hydraulics`. The result has the `pressures`,
    /// as that function gives them, and the solver's `warnings`: maps with a `kind` and a `message`.
    fn check_hydraulics(
        call: &Call,
        network: Arc<Plant>,
        settings: Option<Data<Solving>>,
    ) -> Result<Data<Checked>> {
        settings.unwrap_or_default().0.pressures(call, &network).map(Data)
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
    ) -> Result<Table> {
        let (Data(settings), units) = (settings.unwrap_or_default(), Extras::of(&network)?.units);
        let parameter = parameter.as_deref().unwrap_or("emitter");
        ensure!(
            size > 0.0 && settings.hours.len() < 2,
            "a sweep needs a size above 0, and one time"
        );
        let runs = study::leak_runs(&network, parameter, size)?;
        let sites: Result<Vec<_>> =
            sensors.iter().map(|name| network.node(name).map(Site::Node)).collect();
        let outcomes = settings.run(call, &network, Probe::new("pressure", sites?), runs)?;
        study::sum_up_warnings(&network, &outcomes);
        let rows = outcomes.into_iter().map(|outcome| outcome.meaningful_values());
        let names = network.sites_of("junction").map(|site| network.name(site));
        Ok(tables::labelled("leak", sensors, names.zip(rows), units.pressure()))
    }

    /// If even without a fault some demand is met only at negative pressure: a map with the worst
    /// junction (`at`), the `hour` and the `pressure` in metres.
    fn suction(call: &Call, study: Arc<Study>) -> Result<Data<Option<Suction>>> {
        Suction::of(&study, &*call.job.registry()?).map(Data)
    }

    /// How alike two water networks run, over the first day of the `original`'s duration. The result has
    /// the Kolmogorov-Smirnov `distances` of `pressure`, `velocity` and `diameter`. For the `original` and
    /// the `twin` it has the quantiles of those in metres and seconds, the total `demand` in each hour,
    /// and the numbers of `pumps`, `valves` and `controls`. It is `()` unless both can be solved.
    fn compare_hydraulics(
        _: &Call,
        original: Document,
        twin: Document,
    ) -> Result<Data<Option<Comparison>>> {
        let plants = original.plant().ok().zip(twin.plant().ok());
        Ok(Data(plants.and_then(|(original, twin)| compare(&original, &twin).ok())))
    }

    /// A start graph for a rule model that ages a network, such as `example:water/ageing.yaml`.
    fn ageing_graph(_: &Call, network: Arc<Plant>) -> Result<Document> {
        Ok(study::ageing_graph(&network).into())
    }

    /// The scenario that a snapshot of such a model stands for, as `draw_scenarios` gives them.
    fn aged_scenario(
        _: &Call,
        study: Arc<Study>,
        snapshot: Arc<Topology>,
    ) -> Result<Data<Scenario>> {
        Ok(Data(study::aged_scenario(&study.plant, &snapshot)?))
    }
);
