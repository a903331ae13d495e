//! Making, changing and solving plants.

use std::collections::BTreeMap;
use std::sync::Arc;

use cosym_core::function::Data;
use cosym_core::solver::Site;
use cosym_core::{Document, Options, Plant, Topology, script_functions};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Fault, Measurement, On, Solution, SolveSettings, with_edge_names};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SolverChoice {
    solver: Option<String>,
    options: Options,
}

pub(super) fn node_names(plant: &Plant, nodes: &[u32]) -> Value {
    nodes.iter().map(|&node| plant.topology.name(node)).collect()
}

fn describe(plant: &Plant, site: Site) -> Value {
    let (part, defects) = (plant.part(site), &plant.catalogue().defects);
    let parameters = part.parameters.iter().zip(&plant.instance(site).values);
    let mut about = json!({
        "name": plant.name(site),
        "on": On::of(site),
        "component": part.name,
        "roles": part.roles,
        "parameters": parameters.map(|(it, &value)| (&*it.name, value)).collect::<Value>(),
        "faults": part.defects.iter().map(|&it| &defects[usize::from(it)].name).collect_vec(),
    });
    if let Site::Edge(edge) = site {
        for (key, node) in ["from", "to"].into_iter().zip(plant.topology.edges[edge as usize]) {
            about[key] = plant.topology.name(node).into();
        }
    }
    about
}

/// The measurements on nodes or on edges, by quantity and then by site.
fn by_name(plant: &Plant, measurements: &[Measurement], on: On, has_times: bool) -> Value {
    let value =
        |series: &Vec<Option<f64>>| if has_times { json!(series) } else { json!(series[0]) };
    let entry = |Measurement { quantity, series, .. }: &Measurement| {
        let names = on.sites(plant).map(|site| plant.name(site));
        (quantity.clone(), names.zip(series.iter().map(value)).collect())
    };
    measurements.iter().filter(|it| it.on == on).map(entry).collect::<Map<_, _>>().into()
}

script_functions!(
    /// A plant on a topology, whose components the solver chooses from the library and sizes.
    /// `library` is a name or a YAML file; `--library` takes its place. `settings` may have `solver`
    /// and `options`, and `like` is a plant to resemble.
    fn equip(
        call: &Call,
        topology: Arc<Topology>,
        library: String,
        settings: Option<Data<SolverChoice>>,
        like: Option<Arc<Plant>>,
    ) -> Result<Document> {
        let Data(SolverChoice { solver, options }) = settings.unwrap_or_default();
        let (registry, library) = (call.job.registry()?, call.job.library(&library)?);
        let solver = registry.solvers.choose(solver.as_deref(), &library)?;
        Ok(solver.equip(&topology, &library, like.as_deref(), &options, call.seed())?.into())
    }

    /// A map for each node and edge of a plant: its `name`, `on` (`"nodes"` or `"edges"`), its
    /// `component` with its `roles`, the values of its `parameters`, the `faults` that it can have,
    /// and for an edge the nodes `from` and `to`.
    fn sites(_: &Call, plant: Arc<Plant>) -> Result<Data<Vec<Value>>> {
        let plant = with_edge_names(plant);
        Ok(Data(plant.sites().map(|site| describe(&plant, site)).collect()))
    }

    /// The value of a parameter at each site that has it, by name. `on` is `"nodes"` or `"edges"`.
    fn parameter_values(
        _: &Call,
        plant: Arc<Plant>,
        parameter: String,
        on: Option<Data<On>>,
    ) -> Result<Data<BTreeMap<String, f64>>> {
        crate::parameter_values(plant, &parameter, on.map(|on| on.0)).map(Data)
    }

    /// The plant with new values of a parameter, from a map by the names of sites. `on` is `"nodes"`
    /// or `"edges"`.
    fn with_values(
        _: &Call,
        plant: Arc<Plant>,
        parameter: String,
        values: Data<BTreeMap<String, f64>>,
        on: Option<Data<On>>,
    ) -> Result<Document> {
        Ok(crate::with_values(plant, &parameter, &values.0, on.map(|on| on.0))?.into())
    }

    /// The plant with a fault of its library: a map with `fault` (its kind), `at` (a site) and
    /// optionally `size`, which is otherwise drawn.
    fn with_fault(call: &Call, plant: Arc<Plant>, fault: Data<Fault>) -> Result<Document> {
        Ok(crate::with_fault(&*call.job.registry()?, plant, &fault.0, call.seed())?.into())
    }

    /// Solves any plant. `settings` may have `nodes` and `edges` (the quantities to measure there; by
    /// default, all that the solver declares), `times`, `noise`, `solver` and `options`. The result has
    /// `nodes` and `edges`, each a map by quantity and then by site, in the solver's units; with
    /// `times`, each value is an array. It also has `totals`, `warnings`, and the nodes that are
    /// `cut_off` or `oscillating`.
    fn solve(
        call: &Call,
        plant: Arc<Plant>,
        settings: Option<Data<SolveSettings>>,
    ) -> Result<Data<Value>> {
        let (plant, Data(settings)) = (with_edge_names(plant), settings.unwrap_or_default());
        let has_times = !settings.times.is_empty();
        let Solution { measurements, outcome } =
            crate::solve(&*call.job.registry()?, &plant, settings, call.seed())?;
        Ok(Data(Value::from_iter([
            ("nodes", by_name(&plant, &measurements, On::Nodes, has_times)),
            ("edges", by_name(&plant, &measurements, On::Edges, has_times)),
            ("totals", json!(outcome.totals)),
            ("warnings", json!(outcome.warnings)),
            ("cut_off", node_names(&plant, &outcome.unserved)),
            ("oscillating", node_names(&plant, &outcome.oscillating)),
        ])))
    }
);
