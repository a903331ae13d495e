//! Script functions that use other plugins, keep an object between calls, and write a file.

use std::sync::Arc;

use cosym_core::function::{ObjectType, Table};
use cosym_core::serde_json::Value;
use cosym_core::{Options, script_functions};
use serde::{Deserialize, Serialize};

/// One metric of many generated graphs.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    metric: String,
    values: Vec<Value>,
}

impl ObjectType for Survey {
    const NAME: &'static str = "Survey";

    fn describe(&self) -> String {
        format!("`{}` of {} graphs", self.metric, self.values.len())
    }
}

script_functions!(
    /// Measures `metric` on `count` graphs from any `generator`, which gets these `options`.
    fn survey(
        call: &Call,
        generator: String,
        metric: String,
        count: usize,
        options: Option<Options>,
    ) -> Result<Arc<Survey>> {
        let (registry, options) = (call.job.registry()?, options.unwrap_or_default());
        let mut values = Vec::new();
        for _ in 0..count {
            let graph = registry.generators.get(&generator)?.generate(&options, call.seed())?;
            values.extend(registry.metrics.measure(&graph.into(), &[&metric])?.into_values());
        }
        Ok(Arc::new(Survey { metric, values }))
    }

    /// A survey as a table, with a row for each graph.
    fn survey_table(_: &Call, survey: Arc<Survey>) -> Result<Table> {
        let rows = survey.values.iter().map(|value| vec![value.clone()]).collect();
        Ok(Table { columns: vec![survey.metric.clone()], rows })
    }

    /// Writes a survey's values to `path`, one on each line.
    fn write_survey(call: &Call, survey: Arc<Survey>, path: String) -> Result<()> {
        call.job.save(&path, &mut |out| {
            Ok(survey.values.iter().try_for_each(|value| writeln!(out, "{value}"))?)
        })
    }
);
