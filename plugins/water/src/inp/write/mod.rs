//! Writes a plant as a file that EPANET 2.2 and 2.3 read alike.

mod components;
mod operation;

use std::fmt::Write as _;
use std::fmt::{self, Display};
use std::io::Write;

use anyhow::{Result, ensure};
use cosym_core::Plant;
use cosym_core::solver::Site;
use foldhash::HashMap;

use super::version::make_portable;
use crate::extras::{Extras, Remarks};

/// The most bytes that EPANET allows in an id.
const LONGEST_ID: usize = 31;

/// A number to 12 digits, which hides the rounding of a change of units.
struct Number(f64);

impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = 10_f64.powi(11 - self.0.abs().max(1e-99).log10().floor() as i32);
        ((self.0 * scale).round() / scale + 0.0).fmt(out)
    }
}

/// A name, in quotes if it has spaces.
fn id(name: &str) -> String {
    if name.contains([' ', '\t']) { format!("\"{name}\"") } else { name.to_owned() }
}

struct Writer<'a> {
    plant: &'a Plant,
    extras: &'a Extras,
    comments: HashMap<Site, &'a str>,
    out: String,
    written: Vec<&'a str>,
}

pub(super) fn write(plant: &Plant, out: &mut dyn Write) -> Result<()> {
    let mut extras = Extras { remarks: Remarks::of(plant)?, ..Extras::of(plant)? };
    make_portable(plant, &mut extras);
    let extras = &extras;
    for name in plant.sites().map(|site| plant.name(site)) {
        let has_stray_quote = name.contains('"') && id(&name).starts_with('"');
        let is_legal = stfu8::decode_u8(&name).is_ok_and(|bytes| {
            bytes.len() <= LONGEST_ID
                && !bytes.iter().any(|byte| b";\n\r".contains(byte))
                && !has_stray_quote
                && !bytes.starts_with(b"[")
        });
        ensure!(
            is_legal,
            "EPANET cannot take the id `{name}`: at most {LONGEST_ID} bytes, without ; or \\, and with a \" only inside or after a single word"
        );
    }
    let comments = extras.remarks.comments.iter().map(|(site, text)| (*site, &**text)).collect();
    let mut writer = Writer { plant, extras, comments, out: String::new(), written: Vec::new() };
    writer.section("TITLE", "", [""; 0])?;
    writer.nodes()?;
    writer.links()?;
    writer.operation()?;
    writer.options()?;
    writer.coordinates()?;
    for name in extras.remarks.kept.keys() {
        if !writer.written.contains(&&**name) {
            writer.section(name, "", [""; 0])?;
        }
    }
    writer.out.push_str("[END]\n");
    Ok(out.write_all(&stfu8::decode_u8(&writer.out)?)?)
}

impl<'a> Writer<'a> {
    /// Writes `rows`, and then the section's kept lines.
    fn section(
        &mut self,
        name: &'a str,
        titles: &str,
        rows: impl IntoIterator<Item: Display>,
    ) -> Result<()> {
        self.written.push(name);
        writeln!(self.out, "[{name}]")?;
        if !titles.is_empty() {
            writeln!(self.out, ";{}", titles.replace(' ', "\t"))?;
        }
        rows.into_iter().try_for_each(|row| writeln!(self.out, "{row}"))?;
        Ok(writeln!(self.out, "{}", self.extras.remarks.kept.get(name).map_or("", String::as_str))?)
    }

    fn id(&self, site: Site) -> String {
        id(&self.plant.name(site))
    }

    fn value(&self, site: Site, parameter: &str) -> f64 {
        self.plant.value(site, parameter).unwrap_or(0.0)
    }
}
