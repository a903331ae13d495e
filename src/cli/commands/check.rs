//! `cosym check`: finds what is wrong with a file, without running a job.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use cosym_core::DocumentKind::Rules;
use cosym_core::rewriting::Model;
use cosym_core::yaml::Yaml;
use cosym_core::{Origin, Source, files};
use cosym_host::job::Job;
use cosym_host::script::Script;
use cosym_host::{Host, Pipeline, Table, plugins};
use serde::Serialize;

use super::conformance::{self, Check};
use crate::bundled;
use crate::cli::flags::{self, Common};

#[derive(Default, Serialize)]
struct Verdict {
    ok: bool,
    kind: String,
    warnings: Vec<String>,
    /// For a plugin, the conformance suite.
    checks: Vec<Check>,
}

impl Verdict {
    fn sound(kind: &str, warnings: Vec<String>) -> Verdict {
        Verdict { ok: true, kind: kind.to_owned(), warnings, checks: Vec::new() }
    }
}

pub fn run(host: &Host, file: &Path, common: &Common) -> Result<()> {
    let name = file.display().to_string();
    let job =
        || common.job(host, plugins::registry(host, &common.plugin)?.into(), "check", Vec::new());
    let verdict = match files::extension(file).as_str() {
        "rhai" => match (Script { source: bundled::load(&name)? }) {
            generator if generator.is_generator() => plugin(host, file, common)?,
            command => script(command, job()?)?,
        },
        "yaml" | "yml" => yaml(bundled::load(&name)?, &job()?)?,
        extension if cosym_loader::EXTENSIONS.contains(&extension) || file.is_dir() => {
            plugin(host, file, common)?
        }
        _ => document(&name, &job()?)?,
    };

    verdict
        .warnings
        .iter()
        .for_each(|warning| host.front_end.message(&format!("warning: {warning}")));
    if common.json {
        host.front_end.print(&serde_json::to_string(&verdict)?);
    } else if !verdict.checks.is_empty() {
        host.front_end
            .print(&Table::new(serde_json::to_value(&verdict.checks)?, None)?.to_string());
    } else {
        host.front_end.print(&format!("{name} is {}, and has no errors.", verdict.kind));
    }
    let failures: Vec<_> = verdict.checks.iter().filter_map(Check::failure).collect();
    ensure!(verdict.ok, "plugin {name} does not conform:\n{}", failures.join("\n"));
    Ok(())
}

fn script(script: Script, job: Job) -> Result<Verdict> {
    let pipeline = Pipeline::new(&job.host, script, job.registry.clone())?;
    flags::command_of(&pipeline, &job.registry)?;
    Ok(Verdict::sound("a script", pipeline.check()?))
}

fn yaml(source: Source, job: &Job) -> Result<Verdict> {
    let yaml = Yaml::parse(source)?;
    let has = |key| yaml.root().value().get(key).is_some();
    if ["components", "signal", "signals", "faults", "extends"].into_iter().any(has) {
        job.find_library(yaml.source().name())?;
        return Ok(Verdict::sound("a component library", Vec::new()));
    }
    rules(&Model::read(&yaml)?, job)
}

/// An extension such as `.xml` may stand for a rule model, and for something else.
fn document(name: &str, job: &Job) -> Result<Verdict> {
    match job.read(name) {
        Ok(document) => Ok(Verdict::sound(&document.kind().to_string(), Vec::new())),
        Err(error) if job.rule_format(name).is_none() => Err(error),
        Err(error) => match job.read_rules(name) {
            Ok(model) => rules(&model, job),
            Err(other) if job.registry.format_of(name.as_ref())?.plugin.holds() == Rules => {
                Err(other)
            }
            Err(other) => bail!("as a rule model: {other:#}\n\nas anything else: {error:#}"),
        },
    }
}

fn rules(model: &Model, job: &Job) -> Result<Verdict> {
    let mut warnings = cosym_studies::simulation::warnings(model);
    if let Some(simulator) = job.registry.rule_systems.iter().next() {
        warnings.extend(simulator.plugin.check(model)?);
    }
    Ok(Verdict::sound("a rule model", warnings))
}

fn plugin(host: &Host, file: &Path, common: &Common) -> Result<Verdict> {
    // An earlier build of it may be installed, under the same names.
    let registry =
        plugins::without_installed(host, &[&[file.to_owned()], &common.plugin[..]].concat())?;
    let (job, origin) = (Job::new(host.clone(), registry.into()), Origin::File(file.to_owned()));
    let checks = job.run(common.threads(), || conformance::run(&job.registry, &origin))??;
    let ok = checks.iter().all(|check| check.failure().is_none());
    Ok(Verdict { ok, kind: "a plugin".to_owned(), checks, ..Verdict::default() })
}
