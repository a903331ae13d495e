//! Turns a question into a call of a trait's method. A plugin serves the host so, and the host a plugin.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::messages::{self as m, Kind, Message, Part};
use super::remote::{Extras, Question, Reply};
use crate::function::{Call, Caller};
use crate::{Libraries, Registry, Source};

/// What a registry provides.
pub(super) fn parts(registry: &Registry) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut add = |info: &crate::PluginInfo, kind| parts.push(Part { info: info.clone(), kind });
    registry.generators.iter().for_each(|part| add(&part.info, Kind::Generator));
    registry.libraries.iter().for_each(|part| add(&part.info, Kind::Library));
    registry.rule_systems.iter().for_each(|part| add(&part.info, Kind::Simulator));
    registry.solvers.iter().for_each(|part| add(&part.info, Kind::Solver));
    for part in registry.backends.iter() {
        add(&part.info, Kind::Backend { abilities: part.plugin.abilities() });
    }
    for part in registry.formats.iter() {
        let (extensions, holds) = (part.plugin.extensions(), part.plugin.holds());
        let drops_node_attributes = part.plugin.drops_node_attributes();
        let holds_plants_of = part.plugin.holds_plants_of();
        add(&part.info, Kind::Format { extensions, holds, drops_node_attributes, holds_plants_of });
    }
    for part in registry.metrics.iter() {
        add(&part.info, Kind::MetricSet { measures: part.plugin.measures() });
    }
    for part in registry.functions.iter() {
        add(&part.info, Kind::FunctionSet { functions: part.plugin.signatures().into_owned() });
    }
    parts
}

/// Gives what the arm for the question's message gives, as its `Reply` or as the bytes of a file.
macro_rules! dispatch {
    ($question:ident; $($message:ident { $($field:ident),* } => $form:ident $answer:expr,)*) => {{
        $(if $question.is::<m::$message>() {
            let m::$message { $($field),* } = $question.message()?;
            return dispatch!(@$form $message $answer).map(Some);
        })*
        Ok(None)
    }};
    (@json $message:ident $answer:expr) => { json::<m::$message>($answer) };
    (@flat $message:ident $answer:expr) => { $answer.map(|topology| Reply { topology, ..Reply::default() }) };
    (@file $message:ident $answer:expr) => { $answer.map(|bytes| Reply { bytes, ..Reply::default() }) };
}

fn json<M: Message>(answer: Result<M::Reply>) -> Result<Reply> {
    Ok(Reply { bytes: serde_json::to_vec(&answer?)?, ..Reply::default() })
}

impl Question<'_> {
    fn is<M: Message>(&self) -> bool {
        (self.kind, self.method) == (M::KIND, M::METHOD)
    }

    fn message<M: DeserializeOwned>(&self) -> Result<M> {
        Ok(serde_json::from_str(self.arguments)?)
    }

    /// Answers with the plugins of `registry`. Gives `None` for a method that is not known.
    pub fn serve(&self, registry: &Registry) -> Result<Option<Reply>> {
        let (name, Extras { options, seed, data, libraries, caller }) = (self.name, &self.extras);
        let (seed, libraries) = (*seed, libraries.unwrap_or(registry));
        let generator = || registry.generators.get(name).map(|part| &part.plugin);
        let backend = || registry.backends.get(name).map(|part| &part.plugin);
        let simulator = || registry.rule_systems.get(name).map(|part| &part.plugin);
        let format = || registry.formats.get(name).map(|part| &part.plugin);
        let solver = || registry.solvers.get(name).map(|part| &part.plugin);
        let metrics = || registry.metrics.get(name).map(|part| &part.plugin);
        let functions = || registry.functions.get(name).map(|part| &part.plugin);
        let job = || -> Result<&dyn Caller> { caller.context("no job is calling") };
        let mut file = Vec::new();

        dispatch!(self;
            Generate {} => flat generator()?.generate(options, seed),
            Suitability { original } => json Ok(generator()?.suitability(&original)),
            Profile { original } => json generator()?.profile(&original, options, seed),
            Twin { profile, scale } => json generator()?.twin(&profile, scale, options, seed),

            Library {} => json registry.library(name).map(std::sync::Arc::unwrap_or_clone),

            Infer { network, queries } => json backend()?.infer(&network, &queries, options, seed),
            Sample { network, count } => json backend()?.sample(&network, count, seed),
            Plan { network } => json backend()?.plan(&network, options, seed),
            Diagnose { system, cases } => json backend()?.diagnose(&system, &cases, options, seed),
            Problem { system, case } => json backend()?.problem(&system, &case, options),
            Condition { network, observed } => json backend()?.condition(&network, &observed, options),

            Check { model } => json simulator()?.check(&model),
            Simulate { model, request, seeds } => json simulator()?.run(&model, &request, &seeds),

            Read { file } => json format()?.read_with(&Source::new(file, *data), libraries, options),
            Write { document } => file format()?.write(&document, &mut file).map(|()| file),
            AsWritten { system } => json format()?.as_written(&system),

            Solve { plant, experiment } => json solver()?.solve(&plant, &experiment, options),
            Equip { topology, library, like } =>
                json solver()?.equip(&topology, &library, like.as_deref(), options, seed),
            AskConventions { plant } => json solver()?.conventions(&plant),

            ListMetrics { document } => json metrics()?.list(&document),
            Measure { document, names } => json metrics()?.measure(&document, &names),

            CallFunction { function, arguments } =>
                json Call::seeded(job()?, seed, |call| functions()?.call(&function, arguments, call)),

            Parts {} => json Ok(parts(registry)),
            ChosenLibrary { usual } => json job()?.library(&usual),
            Load { path } => file job()?.load(&path).map(|source| source.bytes().to_vec()),
            Save { path } => json job()?.save(&path, &mut |out| Ok(out.write_all(data)?)),
        )
    }
}
