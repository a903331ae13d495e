//! Runs a script as a job.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::{Options, Registry, Seed};

use crate::interrupt::unless_stopped;
use crate::job::Job;
use crate::output::Run;
use crate::script::{Declared, Interpreter, Program, Script};
use crate::tasks::{Place, Tasks};
use crate::{Host, Results};

/// A script that is ready to run.
pub struct Pipeline {
    /// Its text.
    pub script: Script,
    /// The parameters that it declares.
    pub declared: Vec<Declared>,
    interpreter: Interpreter,
    program: Program,
}

/// How a pipeline is run.
#[derive(Default)]
pub struct Launch {
    /// A value for each declared parameter: null if it is left out.
    pub arguments: Options,
    /// The source of all randomness.
    pub seed: u64,
    /// With 0, one for each core.
    pub threads: usize,
    /// The output folder, if the user named it. It then gets a report even if the script writes nothing.
    pub out: Option<PathBuf>,
    /// Where the tasks run.
    pub place: Place,
}

impl Pipeline {
    /// Compiles a script, and calls its `parameters`.
    pub fn new(host: &Host, script: Script, registry: Arc<Registry>) -> Result<Pipeline> {
        let interpreter = Interpreter::new(Arc::new(Job::new(host.clone(), registry)));
        let program = interpreter.compile(&script)?;
        let declared = interpreter.parameters(&program)?;
        Ok(Pipeline { script, declared, interpreter, program })
    }

    /// Fails at the first import, call or parameter that cannot work. Warns of those that may not.
    pub fn check(&self) -> Result<Vec<String>> {
        self.interpreter.check(&self.program, &self.declared)
    }

    /// Runs the script, and completes its output folder.
    pub fn run(self, mut job: Job, launch: Launch) -> Result<Results> {
        job.output.is_replay = matches!(launch.place, Place::Element(_));
        let job = Arc::new(job);
        job.run(launch.threads, || self.run_steps(&job, launch))?
    }

    fn run_steps(mut self, job: &Arc<Job>, launch: Launch) -> Result<Results> {
        let Launch { arguments, seed, out, place, .. } = launch;
        let mut args = arguments.clone().with("seed", seed).with("json", job.is_json);
        args.0.entry("out").or_insert(out.as_ref().map(|path| path.display().to_string()).into());
        let run = Run {
            is_bundled: self.script.is_bundled(),
            ..Run::new(self.script.name(), seed, arguments)
        };
        self.interpreter.set_job(job.clone());
        let tasks = Tasks::install(job.clone(), &run, place, out.is_some())?;
        let (stopped_job, stopped_tasks) = (job.clone(), tasks.clone());
        let _on_interrupt = job.host.interrupts.guard(move || {
            stopped_job.output.freeze();
            stopped_tasks.keep();
            false
        });
        let value = unless_stopped(|| self.interpreter.run(&self.program, &args, Seed(seed)));
        let results = value.and_then(|value| {
            ensure!(
                !job.output.is_replay,
                "the script took another course here than where it was submitted"
            );
            let results = Results::new(value, job);
            if out.is_some() || job.output.is_folder_used() {
                results.save(job, &run)?;
            }
            Ok(results)
        });
        tasks.close(results.is_err());
        results
    }
}
