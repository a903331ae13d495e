//! Making and measuring topologies and systems.

use std::sync::Arc;

use anyhow::{Context, ensure};
use cosym_core::topology::Column;
use cosym_core::{Document, DocumentKind, Options, Topology, suggest};
use cosym_logic::Terminals;
use cosym_studies::fit::Profile;
use serde_json::{Map, Value};

use super::{Data, script_functions, script_types};

script_types!(
    Document => "Model": |model| format!("{} of {} nodes", model.kind(), model.size().0),
    Profile => "Profile": |profile| format!("a profile for `{}`", profile.generator),
);

script_functions!(
    /// A random topology from the generator called `generator`. `options` are its parameters, such
    /// as `#{ nodes: 100, degree: 3.5, p: 0.1 }`.
    fn generate(call: &Call, generator: String, options: Option<Options>) -> Result<Document> {
        let generator = call.job.registry.generators.get(&generator)?;
        Ok(generator.generate(&options.unwrap_or_default(), call.seed())?.into())
    }

    /// A topology with the nodes `0..nodes`, and an edge for each `[source, target]` in `edges`.
    fn topology(_: &Call, nodes: usize, edges: Vec<Vec<usize>>) -> Result<Document> {
        ensure!(edges.iter().all(|edge| edge.len() == 2), "each edge must be `[source, target]`");
        let end = |node: usize| u32::try_from(node).unwrap_or(u32::MAX);
        let topology =
            Topology::new(nodes, edges.iter().map(|edge| [end(edge[0]), end(edge[1])]).collect());
        topology.validate()?;
        Ok(topology.into())
    }

    /// A system with the topology's edges as wires, and on each node a random component that fits.
    /// `library` is a name or a YAML file; by default it is that of `--library`, or `gates`.
    fn assign(call: &Call, topology: Arc<Topology>, library: Option<String>) -> Result<Document> {
        let library = call.job.library_or_default(library.as_deref())?;
        if !library.catalogue.parts.is_empty() {
            let (solvers, options) = (&call.job.registry.solvers, Options::default());
            return Ok(solvers.equip(&topology, &library, None, &options, call.seed())?.into());
        }
        Ok(cosym_logic::assign("generated", &topology, library, call.seed())?.into())
    }

    /// The same topology with some edges moved, so that as a system it has other numbers of inputs
    /// and outputs. `terminals` may have `inputs`, `outputs`, and a Rent exponent `rent` for those
    /// that are not given.
    fn with_terminals(
        call: &Call,
        topology: Arc<Topology>,
        terminals: Data<Terminals>,
    ) -> Result<Document> {
        Ok(cosym_logic::with_terminals(Arc::unwrap_or_clone(topology), &terminals.0, call.seed())?
            .into())
    }

    /// The names of the attributes of a model's nodes.
    fn node_attributes(_: &Call, model: Arc<Topology>) -> Result<Vec<String>> {
        Ok(model.node_attributes.keys().cloned().collect())
    }

    /// The value of one attribute at each of a model's nodes.
    fn node_values(_: &Call, model: Arc<Topology>, attribute: String) -> Result<Data<Value>> {
        let unknown = || suggest::unknown("attribute", &attribute, model.node_attributes.keys());
        Ok(Data(match model.node_attributes.get(&attribute).with_context(unknown)? {
            Column::Numbers(numbers) => numbers.iter().copied().collect(),
            labels => (0..model.nodes).map(|node| labels.text(node)).collect(),
        }))
    }

    /// The same topology with these `names` for its nodes.
    fn with_names(_: &Call, model: Arc<Topology>, names: Vec<String>) -> Result<Document> {
        let named = Topology { names: Some(names.iter().collect()), ..Arc::unwrap_or_clone(model) };
        named.validate()?;
        Ok(named.into())
    }

    /// The same netlist, or plant with discrete ports, under another fault model. With `"one"` each
    /// component has one of its faults, drawn at random; with `"all"` it has all of them; with `"weak"`
    /// it can output anything.
    fn with_faults(call: &Call, system: Document, faults: String) -> Result<Document> {
        cosym_studies::diagnosis::with_faults(system, &faults, || call.seed())
    }

    /// What a model is: `"topology"`, `"system"`, `"network"` or `"plant"`.
    fn kind(_: &Call, model: Document) -> Result<Data<DocumentKind>> {
        Ok(Data(model.kind()))
    }

    /// How many nodes a model's graph has.
    fn node_count(_: &Call, model: Document) -> Result<usize> {
        Ok(model.size().0)
    }

    /// How many edges a model's graph has, counting parallel ones.
    fn edge_count(_: &Call, model: Document) -> Result<usize> {
        Ok(model.size().1)
    }

    /// The names of a model's nodes, in order.
    fn node_names(_: &Call, model: Arc<Topology>) -> Result<Vec<String>> {
        Ok((0..model.nodes as u32).map(|node| model.name(node).into_owned()).collect())
    }

    /// A model's edges, each as `[source, target]` by the nodes' numbers.
    fn edges(_: &Call, model: Arc<Topology>) -> Result<Data<Vec<[u32; 2]>>> {
        Ok(Data(model.edges.clone()))
    }

    /// A map of the model's metrics: those in the array `names`, or all that apply. One that is
    /// undefined or out of reach is `()`.
    fn stats(
        call: &Call,
        model: Document,
        names: Option<Vec<String>>,
    ) -> Result<Data<Map<String, Value>>> {
        Ok(Data(call.job.registry.metrics.measure(&model, &names.unwrap_or_default())?))
    }

    /// The metrics that apply to a model, as maps with `name` and `about`.
    fn metrics_of(call: &Call, model: Document) -> Result<Data<Vec<cosym_core::Metric>>> {
        Ok(Data(call.job.registry.metrics.list(&model)?))
    }

    /// The share of nodes that have each degree, from 0 to the largest, over all of `models`.
    fn degree_shares(_: &Call, models: Vec<Document>) -> Result<Vec<f64>> {
        Ok(cosym_studies::degrees::shares(&models))
    }
);
