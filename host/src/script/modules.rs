//! `import`: modules beside a script, and the bundled ones.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::{Seed, Source};
use parking_lot::Mutex;
use rhai::{AST, Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::stream;
use crate::BUNDLED_SCRIPTS;

/// The text of every script that has been compiled, by name, for error messages.
#[derive(Clone, Default)]
pub struct Sources(Arc<Mutex<HashMap<String, Source>>>);

impl Sources {
    pub fn compile(
        &self,
        engine: &Engine,
        scope: &Scope<'_>,
        source: Source,
    ) -> Result<AST, Box<EvalAltResult>> {
        self.0.lock().insert(source.name().to_owned(), source.clone());
        let mut ast = engine.compile_with_scope(scope, source.text())?;
        ast.set_source(source.name());
        Ok(ast)
    }

    pub fn get(&self, name: &str) -> Option<Source> {
        self.0.lock().get(name).cloned()
    }
}

thread_local! {
    /// The modules whose import is under way. Rhai itself would follow a circle until the stack ends.
    static IMPORTING: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub struct Modules {
    sources: Sources,
    loaded: Mutex<HashMap<String, Arc<Module>>>,
}

impl Modules {
    pub fn new(sources: Sources) -> Modules {
        Modules { sources, loaded: Mutex::default() }
    }

    fn evaluate(&self, engine: &Engine, source: Source) -> Result<Module, Box<EvalAltResult>> {
        IMPORTING.with_borrow_mut(|importing| importing.push(source.name().to_owned()));
        let ast = self.sources.compile(engine, &Scope::new(), source);
        // Whichever task imports it first, the module must come out the same.
        let module = ast.and_then(|ast| {
            stream::with(Seed(0), || Module::eval_ast_as_new(Scope::new(), &ast, engine))
        });
        IMPORTING.with_borrow_mut(Vec::pop);
        module
    }
}

/// The name of the file that `import path` means in the script called `importer`.
fn locate(importer: Option<&str>, path: &str) -> Result<String> {
    let file = format!("{}.rhai", path.trim_end_matches(".rhai"));
    let name = if path.starts_with(BUNDLED_SCRIPTS) {
        file
    } else {
        let beside = Path::new(importer.unwrap_or_default()).with_file_name(file);
        std::fs::canonicalize(&beside).unwrap_or(beside).display().to_string()
    };
    let circle: Vec<String> = IMPORTING
        .with_borrow(|open| open.iter().skip_while(|open| **open != name).cloned().collect());
    if !circle.is_empty() {
        bail!("circular import: {} -> {name}", circle.join(" -> "));
    }
    Ok(name)
}

impl ModuleResolver for Modules {
    fn resolve(
        &self,
        engine: &Engine,
        importer: Option<&str>,
        path: &str,
        at: Position,
    ) -> Result<Arc<Module>, Box<EvalAltResult>> {
        let failure =
            |error: anyhow::Error| EvalAltResult::ErrorRuntime(format!("{error:#}").into(), at);
        let name = locate(importer, path).map_err(failure)?;
        if let Some(module) = self.loaded.lock().get(&name) {
            return Ok(module.clone());
        }
        let module = self.evaluate(engine, super::job_of(engine).load(&name).map_err(failure)?);
        let mut module =
            module.map_err(|error| EvalAltResult::ErrorInModule(name.clone(), error, at))?;
        module.build_index();
        Ok(self.loaded.lock().entry(name).or_insert(module.into()).clone())
    }
}
