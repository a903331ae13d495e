//! Core's traits, implemented by asking the other side of the interface.

use std::borrow::Cow::{self, Borrowed};
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::messages::{self as m, Kind};
use super::remote::{Extras, Remote};
use crate::bayes::gaussian::{GaussianNet, GaussianPosterior};
use crate::bayes::{Abilities, Answer, Details, Query};
use crate::diagnosis::{self, Case, Finding, Problem};
use crate::function::{Call, ScriptValue, Signature};
use crate::rewriting::{self, Model};
use crate::solver::{Conventions, Experiment, Outcome};
use crate::{
    BayesNet, ComponentLibrary, Document, DocumentKind, FileFormat, FunctionSet, InferenceBackend,
    Libraries, Library, Metric, MetricSet, Options, Origin, Plant, Plugin, PluginInfo, Registry,
    RuleSystem, Seed, Solver, Source, System, Topology, TopologyGenerator,
};

impl Remote {
    /// Puts it on the shelf of its kind.
    pub fn register(self, origin: Origin, registry: &mut Registry) -> Result<()> {
        let remote = Arc::new(self);
        match remote.part.kind {
            Kind::Generator => registry.generators.add_from(origin, remote),
            Kind::Library => registry.libraries.add_from(origin, remote),
            Kind::Backend { .. } => registry.backends.add_from(origin, remote),
            Kind::Simulator => registry.rule_systems.add_from(origin, remote),
            Kind::Format { .. } => registry.formats.add_from(origin, remote),
            Kind::Solver => registry.solvers.add_from(origin, remote),
            Kind::MetricSet { .. } => registry.metrics.add_from(origin, remote),
            Kind::FunctionSet { .. } => registry.functions.add_from(origin, remote),
        }
    }
}

impl Plugin for Remote {
    fn info(&self) -> PluginInfo {
        self.part.info.clone()
    }
}

impl TopologyGenerator for Remote {
    /// What came through the flat sinks is joined with whatever came as JSON.
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let reply = self.send(&m::Generate {}, Extras::of(options, seed))?;
        let mut flat = reply.topology;
        if reply.bytes.is_empty() {
            return Ok(flat);
        }
        let mut rest: Topology = self.parse(&reply.bytes)?;
        flat.edges.append(&mut rest.edges);
        rest.node_attributes.append(&mut flat.node_attributes);
        Ok(Topology { nodes: flat.nodes.max(rest.nodes), edges: flat.edges, ..rest })
    }

    fn suitability(&self, original: &Document) -> u32 {
        self.ask(m::Suitability { original: original.clone() }, Extras::default()).unwrap_or(0)
    }

    fn profile(&self, original: &Document, options: &Options, seed: Seed) -> Result<Option<Value>> {
        Ok(self
            .try_ask(m::Profile { original: original.clone() }, Extras::of(options, seed))?
            .flatten())
    }

    fn twin(&self, profile: &Value, scale: f64, options: &Options, seed: Seed) -> Result<Document> {
        self.ask(m::Twin { profile: Borrowed(profile), scale }, Extras::of(options, seed))
    }
}

impl ComponentLibrary for Remote {
    fn library(&self) -> Result<Library> {
        self.ask(m::Library {}, Extras::default())
    }
}

impl InferenceBackend for Remote {
    fn abilities(&self) -> Abilities {
        if let Kind::Backend { abilities } = self.part.kind {
            abilities
        } else {
            Abilities::default()
        }
    }

    fn infer(
        &self,
        network: &BayesNet,
        queries: &[Query],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<Answer>> {
        self.ask(
            m::Infer { network: Borrowed(network), queries: queries.into() },
            Extras::of(options, seed),
        )
    }

    fn sample(&self, network: &BayesNet, count: usize, seed: Seed) -> Result<Vec<u32>> {
        self.ask(
            m::Sample { network: Borrowed(network), count },
            Extras::of(&Options::default(), seed),
        )
    }

    fn plan(&self, network: &BayesNet, options: &Options, seed: Seed) -> Result<Details> {
        self.ask(m::Plan { network: Borrowed(network) }, Extras::of(options, seed))
    }

    fn diagnose(
        &self,
        system: &System,
        cases: &[Case],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<Finding>> {
        let own = self.try_ask(
            m::Diagnose { system: Borrowed(system), cases: cases.into() },
            Extras::of(options, seed),
        )?;
        own.map_or_else(|| diagnosis::by_inference(self, system, cases, options, seed), Ok)
    }

    fn problem(&self, system: &System, case: &Case, options: &Options) -> Result<Problem> {
        self.ask(
            m::Problem { system: Borrowed(system), case: Borrowed(case) },
            Extras::of(options, Seed(0)),
        )
    }

    fn condition(
        &self,
        network: &GaussianNet,
        observed: &[(u32, f64)],
        options: &Options,
    ) -> Result<GaussianPosterior> {
        self.ask(
            m::Condition { network: Borrowed(network), observed: observed.into() },
            Extras::of(options, Seed(0)),
        )
    }
}

impl RuleSystem for Remote {
    fn check(&self, model: &Model) -> Result<Vec<String>> {
        Ok(self
            .try_ask(m::Check { model: Borrowed(model) }, Extras::default())?
            .unwrap_or_default())
    }

    fn run(
        &self,
        model: &Model,
        request: &rewriting::Request,
        seeds: &[Seed],
    ) -> Result<Vec<rewriting::Run>> {
        self.ask(
            m::Simulate { model: Borrowed(model), request: Borrowed(request), seeds: seeds.into() },
            Extras::default(),
        )
    }
}

impl FileFormat for Remote {
    fn extensions(&self) -> Vec<String> {
        let Kind::Format { extensions, .. } = &self.part.kind else { return Vec::new() };
        extensions
            .iter()
            .map(|extension| extension.trim_start_matches('.').to_lowercase())
            .collect()
    }

    fn holds(&self) -> DocumentKind {
        if let Kind::Format { holds, .. } = self.part.kind { holds } else { DocumentKind::Topology }
    }

    fn holds_plants_of(&self) -> Vec<String> {
        let Kind::Format { holds_plants_of, .. } = &self.part.kind else { return Vec::new() };
        holds_plants_of.clone()
    }

    fn drops_node_attributes(&self) -> bool {
        matches!(self.part.kind, Kind::Format { drops_node_attributes: true, .. })
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        self.read_with(source, libraries, &Options::default())
    }

    fn read_with(
        &self,
        source: &Source,
        libraries: &dyn Libraries,
        options: &Options,
    ) -> Result<Document> {
        let extras = Extras {
            data: source.bytes(),
            libraries: Some(libraries),
            ..Extras::of(options, Seed(0))
        };
        let document = self.ask(m::Read { file: source.name().to_owned() }, extras)?;
        document.validate().map_err(|error| self.channel.blame(error))?;
        Ok(document)
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let reply = self.send(&m::Write { document: document.clone() }, Extras::default())?;
        Ok(out.write_all(&reply.bytes)?)
    }

    fn as_written(&self, system: &System) -> Result<System> {
        let written = self.try_ask(m::AsWritten { system: Borrowed(system) }, Extras::default())?;
        Ok(written.unwrap_or_else(|| system.clone()))
    }
}

impl Solver for Remote {
    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>> {
        self.ask(
            m::Solve { plant: Borrowed(plant), experiment: Borrowed(experiment) },
            Extras::of(options, Seed(0)),
        )
    }

    fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        like: Option<&Plant>,
        options: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        let message = m::Equip {
            topology: Borrowed(topology),
            library: library.clone(),
            like: like.map(Borrowed),
        };
        self.ask(message, Extras::of(options, seed))
    }

    fn conventions(&self, plant: &Plant) -> Result<Conventions> {
        let message = m::AskConventions { plant: Borrowed(plant) };
        Ok(self.try_ask(message, Extras::default())?.unwrap_or_default())
    }
}

impl MetricSet for Remote {
    fn measures(&self) -> Vec<DocumentKind> {
        if let Kind::MetricSet { measures } = &self.part.kind {
            measures.clone()
        } else {
            Vec::new()
        }
    }

    fn list(&self, document: &Document) -> Result<Vec<Metric>> {
        self.ask(m::ListMetrics { document: document.clone() }, Extras::default())
    }

    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>> {
        self.ask(m::Measure { document: document.clone(), names: names.into() }, Extras::default())
    }
}

impl FunctionSet for Remote {
    fn signatures(&self) -> Cow<'_, [Signature]> {
        let Kind::FunctionSet { functions } = &self.part.kind else { return Cow::default() };
        functions.into()
    }

    fn call(
        &self,
        name: &str,
        arguments: Vec<ScriptValue>,
        call: &Call<'_>,
    ) -> Result<ScriptValue> {
        let extras = Extras { seed: call.seed(), caller: Some(call.job), ..Extras::default() };
        let result = self.ask(m::CallFunction { function: name.to_owned(), arguments }, extras)?;
        result.validate().map_err(|error| self.channel.blame(error))?;
        Ok(result)
    }
}
