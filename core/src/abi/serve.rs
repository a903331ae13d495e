//! On the plugin's side: turns a request into a call of a trait's method.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::messages::{self as m, Kind, Message, Part};
use crate::{Libraries, Options, Registry, Seed, Source, Topology};

/// A request, in safe types.
pub(super) struct Call<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub method: &'a str,
    pub options: Options,
    pub arguments: &'a str,
    pub data: &'a [u8],
    pub seed: Seed,
    pub libraries: &'a dyn Libraries,
}

pub(super) enum Reply {
    Bytes(Vec<u8>),
    Topology(Topology),
    Unsupported,
}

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
        add(
            &part.info,
            Kind::Format {
                extensions: part.plugin.extensions(),
                holds: part.plugin.holds(),
                drops_node_attributes: part.plugin.drops_node_attributes(),
            },
        );
    }
    parts
}

impl Call<'_> {
    fn is<M: Message>(&self) -> bool {
        (self.kind, self.method) == (M::KIND, M::METHOD)
    }

    /// Answers with `method`, if the request is an `M`.
    fn on<M: Message + DeserializeOwned>(
        &self,
        method: impl FnOnce(M) -> Result<M::Reply>,
    ) -> Option<Result<Reply>> {
        let answer = || {
            Ok(Reply::Bytes(serde_json::to_vec(&method(serde_json::from_str(self.arguments)?)?)?))
        };
        self.is::<M>().then(answer)
    }

    pub fn serve(&self, registry: &Registry) -> Result<Reply> {
        let Call { name, options, seed, .. } = self;
        let generator = || registry.generators.get(name).map(|part| &part.plugin);
        let backend = || registry.backends.get(name).map(|part| &part.plugin);
        let simulator = || registry.rule_systems.get(name).map(|part| &part.plugin);
        let format = || registry.formats.get(name).map(|part| &part.plugin);
        let solver = || registry.solvers.get(name).map(|part| &part.plugin);

        if self.is::<m::Generate>() {
            return generator()?.generate(options, *seed).map(Reply::Topology);
        }
        if self.is::<m::Write>() {
            let (m::Write { document }, mut file) =
                (serde_json::from_str(self.arguments)?, Vec::new());
            return format()?.write(&document, &mut file).map(|()| Reply::Bytes(file));
        }
        (self.on(|m::Suitability { original }| Ok(generator()?.suitability(&original))))
            .or_else(|| {
                self.on(|m::Profile { original }| generator()?.profile(&original, options, *seed))
            })
            .or_else(|| {
                self.on(|m::Twin { profile, scale }| {
                    generator()?.twin(&profile, scale, options, *seed)
                })
            })
            .or_else(|| self.on(|m::Library {}| registry.libraries.get(name)?.plugin.library()))
            .or_else(|| {
                self.on(|m::Infer { network, queries }| {
                    backend()?.infer(&network, &queries, options, *seed)
                })
            })
            .or_else(|| {
                self.on(|m::Sample { network, count }| backend()?.sample(&network, count, *seed))
            })
            .or_else(|| self.on(|m::Plan { network }| backend()?.plan(&network, options, *seed)))
            .or_else(|| {
                self.on(|m::Diagnose { system, cases }| {
                    backend()?.diagnose(&system, &cases, options, *seed)
                })
            })
            .or_else(|| {
                self.on(|m::Problem { system, case }| backend()?.problem(&system, &case, options))
            })
            .or_else(|| {
                self.on(|m::Condition { network, observed }| {
                    backend()?.condition(&network, &observed, options)
                })
            })
            .or_else(|| self.on(|m::Check { model }| simulator()?.check(&model)))
            .or_else(|| {
                self.on(|m::Simulate { model, request, seeds }| {
                    simulator()?.run(&model, &request, &seeds)
                })
            })
            .or_else(|| {
                self.on(|m::Read { file }| {
                    format()?.read_with(&Source::new(file, self.data), self.libraries, options)
                })
            })
            .or_else(|| {
                self.on(|m::Solve { plant, experiment }| {
                    solver()?.solve(&plant, &experiment, options)
                })
            })
            .or_else(|| {
                self.on(|m::Equip { topology, library, like }| {
                    solver()?.equip(&topology, &library, like.as_deref(), options, *seed)
                })
            })
            .unwrap_or(Ok(Reply::Unsupported))
    }
}
