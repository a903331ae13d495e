//! The Rhai engine, set up for cosym.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use cosym_core::{Options, Seed, Source, limits};
use rhai::{
    AST, CallFnOptions, Dynamic, Engine, EvalAltResult, EvalContext, FuncArgs, Position, Scope,
};

use super::declared::ARGS;
use super::modules::{Modules, Sources};
use super::{Declared, Script, calls, errors, stream};
use crate::bindings::{self, FromScript};
use crate::job::Job;

const DEEPEST_EXPRESSION: usize = 64;

/// Runs scripts for one job.
pub struct Interpreter {
    engine: Engine,
    sources: Sources,
}

/// A compiled script.
pub(crate) struct Program {
    ast: AST,
    name: String,
}

/// What the entries at a prompt have defined so far.
#[derive(Default)]
pub struct Conversation {
    variables: Scope<'static>,
    functions: AST,
}

impl Program {
    pub fn defines(&self, function: &str, arguments: usize) -> bool {
        self.ast.iter_functions().any(|f| f.name == function && f.params.len() == arguments)
    }
}

/// Is asked first about each variable that a script reads.
fn resolve(
    name: &str,
    _: usize,
    context: EvalContext,
) -> Result<Option<Dynamic>, Box<EvalAltResult>> {
    // Each closure that a function calls itself through doubles Rhai's list of namespaces, so memory
    // would run out long before the limit on nesting is reached.
    const MOST_NAMESPACES: usize = 1 << 20;
    if context.iter_namespaces().nth(MOST_NAMESPACES).is_some() {
        return Err(EvalAltResult::ErrorStackOverflow(Position::NONE).into());
    }
    // A function cannot see the script's variables, but everyone expects it to see this one.
    let is_args = name == ARGS && !context.scope().contains(ARGS);
    Ok(is_args.then(|| job_of(context.engine()).args.get().cloned()).flatten())
}

/// The job that an interpreter's engine works for.
pub fn job_of(engine: &Engine) -> Arc<Job> {
    engine.default_tag().clone_cast()
}

impl Interpreter {
    /// An interpreter with the functions of the host and of the job's plugins.
    pub fn new(job: Arc<Job>) -> Interpreter {
        // It can be set only once, and every interpreter sets the same.
        rhai::config::hashing::set_hashing_seed(Some([1, 2, 3, 4])).ok();
        let (printer, debugger) = (job.host.front_end.clone(), job.host.front_end.clone());
        let (mut engine, sources) = (Engine::new(), Sources::default());
        engine
            .set_strict_variables(true)
            .set_fail_on_invalid_map_property(true)
            .set_max_expr_depths(DEEPEST_EXPRESSION, DEEPEST_EXPRESSION)
            .set_module_resolver(Modules::new(sources.clone()))
            .set_max_call_levels(limits::NESTING.get())
            .set_default_tag(Dynamic::from(job.clone()))
            .on_print(move |text| printer.message(text))
            .on_debug(move |text, _, _| debugger.message(text));
        engine.on_var(resolve);
        bindings::register(&mut engine, &job.registry);
        let mut interpreter = Interpreter { engine, sources };
        if let Some(flag) = &job.host.interrupts.is_stopped {
            interpreter.stop_when(flag.clone());
        }
        interpreter
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Makes the script the command of `job`, whose flags may have changed a limit. Until then what
    /// it prints is no result, and goes to standard error.
    pub fn set_job(&mut self, job: Arc<Job>) {
        self.engine.set_max_call_levels(limits::NESTING.get());
        self.engine
            .set_default_tag(Dynamic::from(job.clone()))
            .on_print(move |text| job.print(text));
    }

    pub(crate) fn compile(&self, script: &Script) -> Result<Program> {
        let name = script.source.name().to_owned();
        let mut scope = Scope::new();
        scope.push(ARGS, ());
        let ast = self.sources.compile(&self.engine, &scope, script.source.clone());
        Ok(Program { ast: self.explain(&name, ast)?, name })
    }

    /// What the script's function `parameters` declares, if it has one.
    pub(crate) fn parameters(&self, program: &Program) -> Result<Vec<Declared>> {
        if !program.defines("parameters", 0) {
            return Ok(Vec::new());
        }
        let declared = self.call(program, "parameters", (), Seed(0))?;
        Vec::from_script(declared).with_context(|| {
            format!(
                "{}: `parameters` must return an array of `flag(..)` and `argument(..)`",
                program.name
            )
        })
    }

    /// Fails at the first import, call or parameter that cannot work. Warns of those that may not.
    pub(crate) fn check(&self, program: &Program, declared: &[Declared]) -> Result<Vec<String>> {
        let explain = |error| self.failure(&program.name, error);
        let doubts = calls::check(&self.engine, &program.ast, declared);
        let doubts = self.explain(&program.name, doubts)?;
        Ok(doubts.into_iter().map(|doubt| explain(doubt).to_string()).collect())
    }

    /// Calls one of the script's functions, without running its statements.
    pub(crate) fn call(
        &self,
        program: &Program,
        function: &str,
        arguments: impl FuncArgs,
        seed: Seed,
    ) -> Result<Dynamic> {
        let options = CallFnOptions::new().eval_ast(false);
        let call = || {
            self.engine.call_fn_with_options(
                options,
                &mut Scope::new(),
                &program.ast,
                function,
                arguments,
            )
        };
        self.explain(&program.name, stream::with(seed, call))
    }

    /// Runs the script's statements, with `arguments` as `args`, and gives the value of the last.
    pub(crate) fn run(
        &self,
        program: &Program,
        arguments: &Options,
        seed: Seed,
    ) -> Result<Dynamic> {
        let mut scope = Scope::new();
        let args = bindings::to_script(arguments)?;
        scope.push_dynamic(ARGS, job_of(&self.engine).args.get_or_init(|| args).clone());
        let result =
            stream::with(seed, || self.engine.eval_ast_with_scope(&mut scope, &program.ast));
        self.explain(&program.name, result).map(|result| self.as_data(result))
    }

    /// Makes running scripts end with an error once `flag` is set.
    pub fn stop_when(&mut self, flag: Arc<AtomicBool>) {
        self.engine.on_progress(move |_| flag.load(Ordering::Relaxed).then_some(Dynamic::UNIT));
    }

    /// Runs one entry at a prompt. It gives `None` if the entry needs more lines to be whole.
    pub fn reply(
        &self,
        conversation: &mut Conversation,
        entry: &str,
        seed: Seed,
    ) -> Result<Option<Dynamic>> {
        const NAME: &str = "the prompt";
        let is_open =
            entry.matches(['{', '[', '(']).count() > entry.matches(['}', ']', ')']).count();
        let Conversation { variables, functions } = conversation;
        let ast = match self.sources.compile(&self.engine, variables, Source::new(NAME, entry)) {
            Err(_) if is_open => return Ok(None),
            compiled => functions.merge(&self.explain(NAME, compiled)?),
        };
        *functions = ast.clone_functions_only();
        self.explain(NAME, stream::with(seed, || self.engine.eval_ast_with_scope(variables, &ast)))
            .map(Some)
    }

    /// The value with each table in it as its rows, and each model or the like as its description.
    pub fn as_data(&self, value: Dynamic) -> Dynamic {
        let mut value = value.flatten();
        value.deep_scan(|inner| {
            if inner.is_variant() {
                let rows = bindings::rows_of(inner.clone());
                *inner = rows.unwrap_or_else(|_| self.text_of(inner.clone()).into());
            }
        });
        value
    }

    /// A value as `print` shows it.
    pub fn text_of(&self, value: Dynamic) -> String {
        let mut scope = Scope::new();
        scope.push_dynamic("value", value);
        self.engine.eval_with_scope(&mut scope, "`${value}`").unwrap_or_default()
    }

    fn explain<T>(&self, script: &str, outcome: Result<T, Box<EvalAltResult>>) -> Result<T> {
        outcome.map_err(|error| self.failure(script, *error))
    }

    fn failure(&self, script: &str, error: EvalAltResult) -> anyhow::Error {
        errors::explain(error, script, &self.sources, &job_of(&self.engine).registry)
    }
}
