//! Shows and stores the value that a script ends with.

use anyhow::Result;
use rhai::{Dynamic, Map};

use crate::job::Job;
use crate::output::Run;
use crate::report::{self, Block, Table};
use crate::terminal;

/// The result as the one object that `--json` promises.
fn as_object(result: Dynamic) -> Dynamic {
    match result.flatten() {
        map if map.is_map() => map,
        unit if unit.is_unit() => Map::new().into(),
        other => Map::from([("result".into(), other)]).into(),
    }
}

/// Prints it as JSON, or as a table unless the script has spoken for itself.
pub fn print(job: &Job, result: Dynamic) -> Result<()> {
    if job.is_json {
        terminal::print(&serde_json::to_string(&as_object(result))?);
    } else if !job.has_printed() && !result.is_unit() {
        terminal::print(&Table::flattened(&serde_json::to_value(as_object(result))?).to_string());
    }
    Ok(())
}

/// Completes the output folder with `result.json`, a report if the script made none, and `run.json`.
pub fn save(job: &Job, run: &Run, result: &Dynamic) -> Result<()> {
    // Without timings or the folder's own path, the same job always leaves the same bytes.
    let mut result = as_object(result.clone());
    result.as_map_mut().map(|mut map| map.remove("seconds")).ok();
    let folder = job.output.folder()?;
    let prefix = folder.join("").display().to_string();
    result.deep_scan(|value| {
        let text = value.as_immutable_string_ref().ok();
        if let Some(relative) = text.and_then(|path| path.strip_prefix(&prefix).map(str::to_owned))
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
        job.output
            .save(&page, |out| report::write(&format!("cosym {}", run.command), &[table], out))?;
    }
    job.output.commit(run)?;
    if !job.is_json {
        terminal::message(&format!("The report is {}", page.display()));
    }
    Ok(())
}
