//! Runs a script as a command.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::{Registry, progress};
use cosym_host::script::Script;
use cosym_host::tasks::Place;
use cosym_host::tasks::slurm::{Cluster, Element};
use cosym_host::{Host, Launch, Pipeline};

use crate::cli::flags::{Interface, Parsed};

/// `words` are the command line without `name`, which is how the user named the script.
pub fn run(
    host: &Host,
    name: &str,
    script: Script,
    registry: Arc<Registry>,
    words: &[String],
    element: Option<Element>,
) -> Result<()> {
    let pipeline = Pipeline::new(host, script, registry.clone())?;
    let Pipeline { script, declared, .. } = &pipeline;
    let Parsed { common, placement, arguments, output_files } =
        Interface { script, declared, registry: &registry }.parse(words)?;

    let file_flag = declared.iter().find(|it| it.is_output && it.parameter.name == "file");
    if let Some(out) = file_flag.and(common.out.as_ref()).filter(|out| out.extension().is_some()) {
        progress::note(format!(
            "--out makes a folder called {}; for one file, use --file",
            out.display()
        ));
    }
    let job = common.job(host, registry, &script.name(), output_files)?;
    let threads = element.as_ref().map_or(common.threads(), |element| element.threads);
    let place = match element {
        Some(element) => Place::Element(element),
        None if placement.on == "slurm" => Place::Cluster(Cluster::new(
            placement.slurm.into(),
            [&[name.to_owned()], words].concat(),
        )?),
        None => Place::Here,
    };
    let arguments = arguments.with("library", common.library);
    let results = pipeline
        .run(job, Launch { arguments, seed: common.seed, threads, out: common.out, place })?;
    if common.json {
        host.front_end.print(&serde_json::to_string(&results)?);
    } else if let Some(table) = results.table()? {
        host.front_end.print(&table.to_string());
    }
    Ok(())
}
