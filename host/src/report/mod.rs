//! Reports: one HTML file that holds its text, tables and figures, and loads nothing else.

mod axis;
mod canvas;
pub mod colours;
pub mod drawing;
mod heatmap;
mod plot;
mod table;

use std::fmt;
use std::io::Write;

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::{Deserialize, Serialize};

pub use cosym_studies::summary::{DIGITS, rounded};
pub use drawing::{Drawing, Styling};
pub use heatmap::Heatmap;
pub use plot::Plot;
pub use table::Table;

pub const FILE_NAME: &str = "report.html";

/// The width of every figure, in the units of its SVG. At a phone's width its text is still legible.
const FIGURE_WIDTH: u32 = 460;

/// One piece of a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Block {
    /// The title of a section.
    Heading(String),
    /// A paragraph.
    Text(String),
    /// A paragraph that stands out.
    Warning(String),
    /// Text in a fixed-width font.
    Code(String),
    /// Rows of cells.
    Table(Table),
    /// A plot or a drawing.
    Figure(Figure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    pub caption: String,
    /// Made by this module, with all text escaped.
    pub svg: String,
}

/// As shown in a terminal.
impl fmt::Display for Block {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Block::Heading(text) | Block::Text(text) | Block::Warning(text) | Block::Code(text) => {
                out.write_str(text)
            }
            Block::Table(table) => table.fmt(out),
            Block::Figure(figure) => write!(out, "[figure: {}]", figure.title),
        }
    }
}

/// Text in which names stand in backticks, as they do in messages.
fn prose(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (place, part) in text.split(|c| is_paired && c == '`').enumerate() {
            @if place % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

impl Block {
    /// As a part of a page.
    pub fn html(&self) -> Markup {
        html! {
            @match self {
                Block::Heading(text) => h2 { (text) },
                Block::Text(text) => p { (prose(text)) },
                Block::Warning(text) => p.warning { (prose(text)) },
                Block::Code(text) => pre { (text) },
                Block::Table(table) => (table.html()),
                Block::Figure(Figure { title, caption, svg }) => figure {
                    h3 { (title) }
                    (PreEscaped(svg))
                    @if !caption.is_empty() { figcaption { (prose(caption)) } }
                },
            }
        }
    }
}

/// Writes the page. Figures that follow each other stand side by side where there is room.
pub fn write(title: &str, blocks: &[Block], out: &mut dyn Write) -> Result<()> {
    let is_figure = |block: &Block| matches!(block, Block::Figure(_));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                @for group in blocks.chunk_by(|a, b| is_figure(a) && is_figure(b)) {
                    div.figures[is_figure(&group[0])] { @for block in group { (block.html()) } }
                }
                footer { "Made by cosym " (env!("CARGO_PKG_VERSION")) ". The command and its inputs are in run.json." }
            }
        }
    };
    Ok(out.write_all(page.into_string().as_bytes())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_backticks_is_code_and_still_text() {
        let html = ["see `<b>` here", "one ` only"].map(|text| prose(text).into_string());
        assert_eq!(html, ["see <code>&lt;b&gt;</code> here", "one ` only"]);
    }
}
