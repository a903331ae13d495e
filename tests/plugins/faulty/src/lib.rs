//! Solvers, metrics and functions with one fault each. Each is called after its fault.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cosym_core::function::{Argument, Call, ScriptValue, Signature};
use cosym_core::serde_json::Value;
use cosym_core::solver::{Conventions, Experiment, Instance, Outcome};
use cosym_core::{
    Document, DocumentKind, FunctionSet, Library, Metric, MetricSet, Options, Plant, Plugin,
    PluginInfo, Result, Seed, Solver, Topology,
};

struct Faulty(&'static str);

/// Another number at each call.
fn next() -> f64 {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    CALLS.fetch_add(1, Ordering::Relaxed).into()
}

impl Plugin for Faulty {
    fn info(&self) -> PluginInfo {
        PluginInfo::new(self.0, "faulty")
    }
}

/// The `sum` at a node is that of its parameters.
impl Solver for Faulty {
    fn solve(&self, plant: &Plant, experiment: &Experiment, _: &Options) -> Result<Vec<Outcome>> {
        let (mut outcomes, mut changed) = (Vec::new(), plant.clone());
        for run in &experiment.runs {
            if self.0 != "keeps-changes" {
                changed = plant.clone();
            }
            for change in &run.changes {
                let old = changed.value(change.site, &change.parameter).unwrap();
                let value = match self.0 {
                    "ignores-changes" => old,
                    "adds-changes" => old + change.value,
                    _ => change.value,
                };
                changed.set(change.site, &change.parameter, value)?;
            }
            let noise = if self.0 == "unseeded-noise" && run.seed.is_some() { next() } else { 0.0 };
            let sites = experiment.probes.iter().flat_map(|probe| &probe.sites).cycle();
            let sums = sites.map(|&site| changed.instance(site).values.iter().sum::<f64>() + noise);
            let count = if self.0 == "too-few-values" { 1 } else { experiment.values_per_run() };
            outcomes.push(Outcome { values: sums.take(count).collect(), ..Outcome::default() });
        }
        Ok(outcomes)
    }

    fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        _: Option<&Plant>,
        _: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        let mut node = Instance::draw(&library.catalogue, 0, &[], &mut seed.rng())?;
        match self.0 {
            "equips-badly" => node.values.clear(),
            "equips-unseeded" => node.values[0] = next(),
            _ => {}
        }
        Ok(Plant {
            library: library.clone(),
            topology: topology.clone().into(),
            edge_names: None,
            nodes: vec![node; topology.nodes],
            edges: Vec::new(),
            extras: Value::Null,
        })
    }

    fn conventions(&self, _: &Plant) -> Result<Conventions> {
        Ok(Conventions { at_nodes: vec!["sum".into()], ..Conventions::default() })
    }
}

impl MetricSet for Faulty {
    fn measures(&self) -> Vec<DocumentKind> {
        vec![if self.0 == "taken-name" { DocumentKind::Network } else { DocumentKind::Topology }]
    }

    fn list(&self, _: &Document) -> Result<Vec<Metric>> {
        let about = if self.0 == "unexplained" { "" } else { "a number" };
        let metric =
            |number| Metric { name: format!("{}-{number}", self.0).into(), about: about.into() };
        Ok(if self.0 == "taken-name" {
            vec![Metric::new("nodes", about)]
        } else {
            vec![metric(1), metric(2)]
        })
    }

    fn measure(&self, _: &Document, names: &[String]) -> Result<Vec<Value>> {
        Ok(match self.0 {
            "ignores-names" => vec![1.into(), 2.into()],
            "by-position" => (0..names.len()).map(Value::from).collect(),
            "drifts" => vec![next().into(); names.len()],
            _ => vec![Value::Null; names.len()],
        })
    }
}

impl FunctionSet for Faulty {
    fn signatures(&self) -> Cow<'_, [Signature]> {
        let argument = |name: &'static str, optional| Argument {
            name: name.into(),
            type_name: "int".into(),
            optional,
        };
        let first = argument(
            if self.0 == "same_arguments" { "b" } else { "a" },
            self.0 == "optional_first",
        );
        let doc = if self.0 == "undocumented" { " " } else { "Does nothing." };
        let arguments = vec![first, argument("b", false)].into();
        vec![Signature { name: self.0.into(), doc: doc.into(), arguments, returns: "()".into() }]
            .into()
    }

    fn call(&self, _: &str, _: Vec<ScriptValue>, _: &Call<'_>) -> Result<ScriptValue> {
        Ok(ScriptValue::default())
    }
}

cosym_core::export_plugins!(
    solvers: Faulty("sound"),
    solvers: Faulty("too-few-values"),
    solvers: Faulty("unseeded-noise"),
    solvers: Faulty("keeps-changes"),
    solvers: Faulty("adds-changes"),
    solvers: Faulty("ignores-changes"),
    solvers: Faulty("equips-badly"),
    solvers: Faulty("equips-unseeded"),
    metrics: Faulty("taken-name"),
    metrics: Faulty("unexplained"),
    metrics: Faulty("ignores-names"),
    metrics: Faulty("by-position"),
    metrics: Faulty("drifts"),
    metrics: Faulty("never-defined"),
    functions: Faulty("undocumented"),
    functions: Faulty("same_arguments"),
    functions: Faulty("optional_first"),
);
