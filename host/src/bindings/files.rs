//! Reading and writing files.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::yaml::Yaml;
use cosym_core::{Document, DocumentKind, Options, Plant, files};
use rhai::Dynamic;
use serde_json::Value;

use super::{Data, script_functions};
use crate::report::Block;

script_functions!(
    /// Reads a topology, a system or a Bayesian network, in the format that the extension selects.
    /// A path such as `example:circuits/alu.bench` means one of the bundled examples.
    /// `options` are the format's parameters, such as `#{ columns: "tf,gene", header: true }` for a
    /// table. Without them the flags of those names hold, which a script sees as `args.read_options`.
    fn read(call: &Call, path: String, options: Option<Options>) -> Result<Document> {
        call.job.read_with(&path, options.as_ref().unwrap_or(&call.job.reading))
    }

    /// Reads a file as a string.
    fn read_text(call: &Call, path: String) -> Result<String> {
        Ok(call.job.load(&path)?.text().into_owned())
    }

    /// Reads a JSON or YAML file as maps and arrays.
    fn read_data(call: &Call, path: String) -> Result<Data<Value>> {
        Ok(Data(Yaml::parse(call.job.load(&path)?)?.root().value().clone()))
    }

    /// Writes a file and returns its path, which must come from `out_path` or be an output named on
    /// the command line. A model is written in the format that the extension selects, a table as
    /// `.csv` or `.tsv`, a plot as `.svg`, a string as it is, and other data as `.json` or `.jsonl`.
    fn write(call: &Call, value: Dynamic, path: String) -> Result<String> {
        let (output, file) = (&call.job.output, Path::new(&path));
        match value.read_lock::<Document>() {
            Some(document) => {
                let format = &call.job.registry.format_of(file)?.plugin;
                output.save(file, |out| format.write(&document, out))?;
            }
            None => output.save(file, |out| write_data(&value, &files::extension(file), out))?,
        }
        Ok(path)
    }

    /// The path of `name` in the output folder. Folders on the way are made when it is written.
    fn out_path(call: &Call, name: String) -> Result<String> {
        Ok(call.job.output.folder()?.join(name).display().to_string())
    }

    /// What files with the extension of `path` hold: `"topology"`, `"system"`, `"network"`, `"plant"` or `"rules"`.
    fn format_holds(call: &Call, path: String) -> Result<Data<DocumentKind>> {
        Ok(Data(call.job.registry.format_of(path.as_ref())?.plugin.holds()))
    }

    /// The extensions of the formats that hold a plant, the best first: those of its library or its
    /// solver, and then those that hold any plant.
    fn plant_formats(call: &Call, plant: Arc<Plant>) -> Result<Vec<String>> {
        let formats =
            cosym_studies::plant_formats::plant_formats(&call.job.registry, &plant.library);
        Ok(formats.iter().filter_map(|format| format.extensions().into_iter().next()).collect())
    }

    /// Whether files with the extension of `path` hold a graph without the attributes of its nodes.
    fn format_drops_node_attributes(call: &Call, path: String) -> Result<bool> {
        Ok(call.job.registry.format_of(path.as_ref())?.plugin.drops_node_attributes())
    }

    /// A file's name without its folder and extension: `alarm` for `data/alarm.bif.gz`.
    fn stem(_: &Call, path: String) -> Result<String> {
        Ok(files::stem(path.as_ref()).to_owned())
    }

    /// The extension that decides a file's format, in lower case: `bif` for `data/alarm.bif.gz`.
    fn extension(_: &Call, path: String) -> Result<String> {
        Ok(files::extension(path.as_ref()))
    }
);

fn write_data(value: &Dynamic, extension: &str, out: &mut dyn Write) -> Result<()> {
    match (value.read_lock::<Block>().as_deref(), extension) {
        (Some(Block::Table(table)), "csv") => table.write(b',', out)?,
        (Some(Block::Table(table)), "tsv") => table.write(b'\t', out)?,
        (Some(Block::Figure(figure)), "svg") => out.write_all(figure.svg.as_bytes())?,
        (Some(_), _) => bail!("a table is written as .csv or .tsv, and a plot as .svg"),
        _ if value.is_string() => write!(out, "{value}")?,
        (None, "json") => serde_json::to_writer_pretty(out, value)?,
        (None, "jsonl") if value.is_array() => {
            for item in value.as_array_ref().iter().flat_map(|items| items.iter()) {
                writeln!(out, "{}", serde_json::to_string(item)?)?;
            }
        }
        _ => {
            bail!("data is written as .json, or an array as .jsonl; for .csv, make a `table` of it")
        }
    }
    Ok(())
}
