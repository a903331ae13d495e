//! The value that a script ends with.

use anyhow::Result;
use rhai::{Dynamic, Map};

use crate::job::Job;
use crate::output::Run;
use crate::report::{self, Block, Table};

/// What a script gave. It serialises as one object.
#[derive(serde::Serialize)]
#[serde(transparent)]
pub struct Results {
    object: Dynamic,
    /// There is a value, and the script has not spoken for itself.
    #[serde(skip)]
    needs_showing: bool,
}

impl Results {
    pub(crate) fn new(value: Dynamic, job: &Job) -> Results {
        let needs_showing = !job.has_printed() && !value.is_unit();
        let object = match value.flatten() {
            map if map.is_map() => map,
            unit if unit.is_unit() => Map::new().into(),
            other => Map::from([("result".into(), other)]).into(),
        };
        Results { object, needs_showing }
    }

    /// A table for people, unless the script has spoken for itself.
    pub fn table(&self) -> Result<Option<Table>> {
        let data = self.needs_showing.then(|| serde_json::to_value(&self.object)).transpose()?;
        Ok(data.as_ref().map(Table::flattened))
    }

    /// Completes the output folder with `result.json`, a report if the script made none, and `run.json`.
    pub(crate) fn save(&self, job: &Job, run: &Run) -> Result<()> {
        // Without timings or the folder's own path, the same job always leaves the same bytes.
        let mut result = self.object.clone();
        result.as_map_mut().map(|mut map| map.remove("seconds")).ok();
        let folder = job.output.folder()?;
        let prefix = folder.join("").display().to_string();
        result.deep_scan(|value| {
            let text = value.as_immutable_string_ref().ok();
            if let Some(relative) =
                text.and_then(|path| path.strip_prefix(&prefix).map(str::to_owned))
            {
                *value = relative.into();
            }
        });
        let [data, page] = ["result.json", report::FILE_NAME].map(|name| folder.join(name));
        if !job.output.has_written(&data) {
            job.output.save(&data, |out| Ok(serde_json::to_writer_pretty(out, &result)?))?;
        }
        if !job.output.has_written(&page) {
            let table = Block::Table(Table::flattened(&serde_json::to_value(&result)?));
            job.output.save(&page, |out| {
                report::write(&format!("cosym {}", run.command), &[table], out)
            })?;
        }
        job.output.commit(run)?;
        if !job.is_json {
            job.host.front_end.message(&format!("The report is {}", page.display()));
        }
        Ok(())
    }
}
