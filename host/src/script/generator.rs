//! A topology generator written in Rhai.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::{Options, Plugin, PluginInfo, Registry, Seed, Topology, TopologyGenerator};

use super::interpreter::Program;
use super::{Interpreter, Script};
use crate::bindings::{FromScript, to_script};
use crate::job::Job;

const FUNCTION: &str = "generator";

/// A script that defines `fn generator(options)`. It is called by the stem of its file.
pub struct ScriptGenerator {
    info: PluginInfo,
    interpreter: Interpreter,
    program: Program,
}

impl Script {
    /// Whether it is a generator rather than a command. Every start asks, so nothing is compiled.
    pub fn is_generator(&self) -> bool {
        let text = self.source.text();
        let mut defined =
            text.lines().filter_map(|line| line.trim_start().strip_prefix("fn ")?.split_once('('));
        defined.any(|(name, _)| name.trim() == FUNCTION)
    }
}

impl ScriptGenerator {
    /// The script can use the plugins of `registry`, and can write no file.
    pub fn new(host: &crate::Host, script: &Script, registry: Registry) -> Result<ScriptGenerator> {
        let interpreter = Interpreter::new(Arc::new(Job::new(host.clone(), registry.into())));
        let program = interpreter.compile(script)?;
        ensure!(
            program.defines(FUNCTION, 1),
            "a script is a plugin only if it defines `fn {FUNCTION}(options)`"
        );
        let parameters = interpreter
            .parameters(&program)?
            .into_iter()
            .map(|declared| declared.parameter)
            .collect();
        let info = PluginInfo { name: script.name(), about: script.summary(), parameters };
        Ok(ScriptGenerator { info, interpreter, program })
    }
}

impl Plugin for ScriptGenerator {
    fn info(&self) -> PluginInfo {
        self.info.clone()
    }
}

impl TopologyGenerator for ScriptGenerator {
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        // As in a command's `args`, a parameter that was left out is `()`.
        let mut options = options.clone();
        for parameter in &self.info.parameters {
            options.0.entry(&parameter.name).or_insert(().into());
        }
        let made = self.interpreter.call(&self.program, FUNCTION, (to_script(&options)?,), seed)?;
        let topology = Arc::<Topology>::from_script(made)
            .context("its result must come from `topology(nodes, edges)`")?;
        Ok(Arc::unwrap_or_clone(topology))
    }
}
