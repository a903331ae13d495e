//! Tables, plots and reports.

use anyhow::{Result, bail};
use cosym_core::Document;
use rhai::Dynamic;
use serde_json::Value;

use super::{Data, FromScript, script_functions, script_types, to_script};
use crate::report::{self, Block, Drawing, Heatmap, Plot, Styling, Table};

script_types!(Block => "Block": Block::to_string);

/// Adds the blocks in `value` to a page, through any nesting of arrays.
fn gather(value: Dynamic, blocks: &mut Vec<Block>) -> Result<()> {
    if value.is_array() {
        return Vec::from_script(value)?.into_iter().try_for_each(|item| gather(item, blocks));
    }
    if value.is_string() {
        blocks.push(Block::Text(value.to_string()));
    } else if !value.is_unit() {
        blocks.push(Block::from_script(value)?);
    }
    Ok(())
}

/// The rows of a table, as maps.
pub fn rows_of(table: Dynamic) -> Result<Dynamic> {
    let Block::Table(table) = Block::from_script(table)? else { bail!("only a table has rows") };
    to_script(&table.as_maps())
}

script_functions!(
    /// A table, to `print`, `write` or put in a `report`. `rows` is an array of maps, with `columns`
    /// as the keys to show; or an array of arrays, with `columns` as their titles; or one map, which
    /// gives a row for each value in it. Without `columns`, a map's keys are in alphabetical order.
    fn table(_: &Call, rows: Data<Value>, columns: Option<Vec<String>>) -> Result<Block> {
        Ok(Block::Table(Table::new(rows.0, columns)?))
    }

    /// The contents of a table: an array with a map for each row, from the columns' titles to its cells.
    fn rows(_: &Call, table: Dynamic) -> Result<Dynamic> {
        rows_of(table)
    }

    /// A plot. `settings` has `title`, the axis labels `x` and `y`, `series`, and optionally `log_x`,
    /// `log_y`, `categories` (names for x = 0, 1, ..), `marks` and `caption`.
    ///
    /// A series has `y`, and optionally `x` (by default 0, 1, ..), `name`, `low` and `high` (a band
    /// or error bars), `dashed`, `colour` (a number), and `style`: `"line"`, `"points"`, `"both"`,
    /// `"steps"` or `"bars"`. A mark has a `name`, and `x` or `y` for a line across the plot.
    fn plot(_: &Call, settings: Data<Plot>) -> Result<Block> {
        Ok(Block::Figure(settings.0.figure()?))
    }

    /// A heat map. `settings` has `title`, `values` (an array of rows), the axis labels `x` and `y`,
    /// and optionally the names `rows` and `columns`, and `caption`.
    fn heatmap(_: &Call, settings: Data<Heatmap>) -> Result<Block> {
        Ok(Block::Figure(settings.0.figure()?))
    }

    /// A drawing of a model's graph. `settings` may have `title`, `caption`, `groups` (an array of
    /// maps with a `name` and the `nodes` to highlight), `values` (a map from nodes to numbers, shown
    /// as colour) and `values_name`.
    fn draw(_: &Call, model: Document, settings: Option<Data<Styling>>) -> Result<Block> {
        Drawing::of_model(&model, settings.unwrap_or_default().0)
    }

    /// A heading, for a report.
    fn heading(_: &Call, text: String) -> Result<Block> {
        Ok(Block::Heading(text))
    }

    /// A paragraph that stands out, for what the reader of a report must not miss.
    fn warning(_: &Call, text: String) -> Result<Block> {
        Ok(Block::Warning(text))
    }

    /// Text that a report shows as it is, in a fixed-width font.
    fn code(_: &Call, text: String) -> Result<Block> {
        Ok(Block::Code(text))
    }

    /// Writes `report.html` in the output folder: one file that needs no other. `contents` is an
    /// array of blocks, strings (paragraphs) and further such arrays; `()` is left out.
    fn report(call: &Call, title: String, contents: Dynamic) -> Result<()> {
        let mut blocks = Vec::new();
        gather(contents, &mut blocks)?;
        let output = &call.job.output;
        output.save(&output.folder()?.join(report::FILE_NAME), |out| {
            report::write(&title, &blocks, out)
        })
    }

    /// Tells the user something on standard error, also under `--json`, which silences `print`.
    fn note(call: &Call, text: String) -> Result<()> {
        call.job.host.front_end.message(&format!("note: {text}"));
        Ok(())
    }
);
