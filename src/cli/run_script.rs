//! Runs a script as a command.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::{Options, Registry, Seed, progress};

use super::results;
use crate::flags::{Common, Interface, Parsed};
use crate::interrupt;
use crate::job::Job;
use crate::output::Run;
use crate::script::{Interpreter, Script};
use crate::tasks::slurm::{Cluster, Element};
use crate::tasks::{Place, Tasks};

/// `words` are the command line without `name`, which is how the user named the script.
pub fn run(
    name: &str,
    script: &Script,
    registry: Arc<Registry>,
    words: &[String],
    element: Option<Element>,
) -> Result<()> {
    let mut interpreter = Interpreter::new(Arc::new(Job::new(registry.clone())));
    let program = interpreter.compile(script)?;
    let declared = &interpreter.parameters(&program)?;
    let Parsed { mut common, placement, arguments, output_files } =
        Interface { script, declared, registry: &registry }.parse(words)?;
    common.jobs =
        element.as_ref().map_or(common.jobs, |element| NonZeroUsize::new(element.threads));
    common.start_threads()?;

    let file_flag = declared.iter().find(|it| it.is_output && it.parameter.name == "file");
    if let Some(out) = file_flag.and(common.out.as_ref()).filter(|out| out.extension().is_some()) {
        progress::note(format!(
            "--out makes a folder called {}; for one file, use --file",
            out.display()
        ));
    }
    let mut job = common.job(registry, &script.name(), output_files)?;
    job.output.is_replay = element.is_some();
    let job = Arc::new(job);
    interpreter.set_job(job.clone());
    let place = match element {
        Some(element) => Place::Element(element),
        None if placement.on == "slurm" => {
            Place::Cluster(Cluster::new(placement.slurm, [&[name.to_owned()], words].concat())?)
        }
        None => Place::Here,
    };

    let arguments = arguments.with("library", common.library.clone());
    let run =
        Run { is_bundled: script.is_bundled(), ..Run::new(script.name(), common.seed, arguments) };
    let ending = job.clone();
    interrupt::before_exit(move || ending.output.freeze());
    let tasks = Tasks::install(job.clone(), &run, place, common.out.is_some())?;
    let result =
        interpreter.run(&program, &args(&run, &common), Seed(common.seed)).and_then(|result| {
            ensure!(
                !job.output.is_replay,
                "the script took another course here than where it was submitted"
            );
            if common.out.is_some() || job.output.is_folder_used() {
                results::save(&job, &run, &result)?;
            }
            Ok(result)
        });
    tasks.close(result.is_err());
    results::print(&job, result?)
}

/// What the script sees as `args`.
fn args(run: &Run, common: &Common) -> Options {
    let mut args = run.arguments.clone().with("seed", common.seed).with("json", common.json);
    args.0
        .entry("out")
        .or_insert(common.out.as_ref().map(|path| path.display().to_string()).into());
    args
}
