//! Core's traits, implemented by asking a native plugin.

use std::borrow::Cow::Borrowed;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::abi::messages::{self as m, Kind};
use cosym_core::bayes::gaussian::{GaussianNet, GaussianPosterior};
use cosym_core::bayes::{Abilities, Answer, Details, Query};
use cosym_core::diagnosis::{self, Case, Finding, Problem};
use cosym_core::rewriting::{self, Model};
use cosym_core::solver::{Experiment, Outcome};
use cosym_core::{
    BayesNet, ComponentLibrary, Document, DocumentKind, FileFormat, InferenceBackend, Libraries,
    Library, Options, Plant, Plugin, PluginInfo, Registry, RuleSystem, Seed, Solver, Source,
    System, Topology, TopologyGenerator,
};
use serde_json::Value;

use super::{Extras, Native};

pub(super) fn register(native: Native, registry: &mut Registry) -> Result<()> {
    let (origin, native) = (native.origin.clone(), Arc::new(native));
    match native.part.kind {
        Kind::Generator => registry.generators.add_from(origin, native),
        Kind::Library => registry.libraries.add_from(origin, native),
        Kind::Backend { .. } => registry.backends.add_from(origin, native),
        Kind::Simulator => registry.rule_systems.add_from(origin, native),
        Kind::Format { .. } => registry.formats.add_from(origin, native),
        Kind::Solver => registry.solvers.add_from(origin, native),
    }
}

impl Plugin for Native {
    fn info(&self) -> PluginInfo {
        self.part.info.clone()
    }
}

impl TopologyGenerator for Native {
    /// What came through the flat sinks is joined with whatever came as JSON.
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let reply = self.send(&m::Generate {}, Extras::of(options, seed))?;
        let reply = reply.ok_or_else(|| self.unsupported::<m::Generate>())?;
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

impl ComponentLibrary for Native {
    fn library(&self) -> Result<Library> {
        self.ask(m::Library {}, Extras::default())
    }
}

impl InferenceBackend for Native {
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

impl RuleSystem for Native {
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

impl FileFormat for Native {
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
        document.validate().map_err(|error| self.blame(error))?;
        Ok(document)
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let reply = self.send(&m::Write { document: document.clone() }, Extras::default())?;
        Ok(out.write_all(&reply.ok_or_else(|| self.unsupported::<m::Write>())?.bytes)?)
    }
}

impl Solver for Native {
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
}
