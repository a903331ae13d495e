//! Reads a file into a plant.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::solver::{Instance, Site};
use cosym_core::{Library, Names, Plant, Seed, Source, Topology, progress};
use foldhash::HashMap;
use itertools::{Either, Itertools};

use super::options::{Physics, read_demand_model, read_options, read_times};
use super::rows::{File, Row, is_known};
use super::version;
use crate::extras::{Extras, NONE, Series};

/// The sections whose contents become part of the plant, and are written anew from it.
const INTERPRETED: [&str; 17] = [
    "JUNCTIONS",
    "RESERVOIRS",
    "TANKS",
    "PIPES",
    "PUMPS",
    "VALVES",
    "DEMANDS",
    "STATUS",
    "PATTERNS",
    "CURVES",
    "CONTROLS",
    "EMITTERS",
    "LEAKAGE",
    "TIMES",
    "OPTIONS",
    "COORDINATES",
    "TAGS",
];

/// A component that EPANET does not have, and values for its parameters.
type Tag<'a> = (u16, Vec<(&'a str, f64)>);

/// A network, as far as it has been read.
pub(super) struct Reader<'a> {
    pub file: &'a File<'a>,
    pub physics: Physics,
    pub extras: Extras,
    pub patterns: Names,
    pub curves: Names,
    pub node_names: Names,
    pub link_names: Names,
    pub topology: Topology,
    /// Its graph and names are filled in last.
    pub plant: Plant,
    /// For a node or else a link of some name, what its tag says.
    tags: HashMap<(bool, &'a str), Tag<'a>>,
}

pub(super) fn read(source: &Source, library: Arc<Library>) -> Result<Plant> {
    // Some published files are padded with NUL bytes after their `[END]`.
    let bytes = source.bytes().split(|&byte| byte == 0).next().unwrap_or_default();
    let has_nul = bytes.len() < source.bytes().len();
    // To EPANET a file is bytes, in any code page. Those that are not UTF-8 become escapes such as `\xE9`.
    let source = &Source::new(source.name(), stfu8::encode_u8_pretty(bytes));
    let text = source.text();
    let file = File::split(source, &text)?;
    ensure!(file.has_end || !has_nul, "{} is UTF-16 or no text; save it as UTF-8", source.name());
    let mut extras = Extras::default();
    let (physics, options) = read_options(&file, &mut extras)?;
    version::detect(&file, source.name(), &mut extras);
    extras.options.pressure_driven = read_demand_model(&file, &extras.units)?;
    let times = read_times(&file, &mut extras.times)?;
    extras.options.flow_change *= extras.units.flow();
    extras.options.head_error *= extras.units.length();
    let (tags, other_tags): (_, Vec<_>) =
        file.rows("TAGS").partition_map(|row| read_tag(&row, &library));
    keep_the_rest(
        &file,
        [("OPTIONS", options), ("TIMES", times), ("TAGS", other_tags)],
        &mut extras,
    );
    let patterns = read_series(&file, "PATTERNS", &mut extras.patterns, |row| {
        (1..row.words.len()).map(|index| row.number(index, "multiplier")).collect()
    })?;
    let curves = read_series(&file, "CURVES", &mut extras.curves, |row| {
        Ok(vec![[row.number(1, "x value")?, row.number(2, "y value")?]])
    })?;
    let (topology, edge_names, nodes, edges, no_extras) = Default::default();
    let plant = Plant { library, topology, edge_names, nodes, edges, extras: no_extras };
    let (node_names, link_names, topology) = Default::default();
    let mut reader = Reader {
        file: &file,
        physics,
        extras,
        patterns,
        curves,
        node_names,
        link_names,
        topology,
        plant,
        tags,
    };
    reader.read_nodes()?;
    ensure!(!reader.node_names.is_empty(), "{} has no [JUNCTIONS], nor other nodes", source.name());
    reader.read_links()?;
    reader.read_rules()?;
    reader.finish()
}

/// A row such as `LINK 9 my_pump ;a=1 b=2`, or else the line as it is.
fn read_tag<'a>(row: &Row<'a>, library: &Library) -> Either<((bool, &'a str), Tag<'a>), &'a str> {
    let [_, name, tag] = row.words[..] else { return Either::Right(row.line) };
    let Some(part) = library.catalogue.find(tag).filter(|_| !super::is_standard(tag)) else {
        return Either::Right(row.line);
    };
    let pairs = row.comment.split_whitespace().filter_map(|pair| pair.split_once('='));
    let values = pairs.filter_map(|(name, value)| Some((name, value.parse().ok()?)));
    Either::Left(((row.is(0, "NODE"), name), (part, values.collect())))
}

fn keep_the_rest(file: &File<'_>, leftovers: [(&str, Vec<&str>); 3], extras: &mut Extras) {
    let whole = file.sections.iter().map(|(name, lines)| (&**name, lines.clone()));
    for (name, lines) in whole.filter(|(name, _)| !INTERPRETED.contains(name)).chain(leftovers) {
        let has_data = lines.iter().any(|line| !line.starts_with(';'));
        if has_data && !is_known(name) {
            extras
                .doubts
                .push(format!("[{name}] is no section of EPANET's, so its rows are not used"));
        }
        if has_data || (name == "TITLE" && !lines.is_empty()) {
            lines.into_iter().for_each(|line| extras.keep(name, line));
        }
    }
}

/// Reads patterns or curves, whose rows with one id add up.
fn read_series<'a, T>(
    file: &'a File<'a>,
    section: &str,
    all: &mut Vec<Series<T>>,
    values: impl Fn(&Row<'a>) -> Result<Vec<T>>,
) -> Result<Names> {
    let (mut names, mut above) = (Names::default(), "");
    for row in file.lines(section) {
        let Some(&name) = row.words.first() else {
            above = if row.comment.starts_with("ID") { "" } else { row.comment };
            continue;
        };
        let index = names.intern(name) as usize;
        if index == all.len() {
            all.push(Series {
                name: name.to_owned(),
                values: Vec::new(),
                comment: above.to_owned(),
            });
        }
        all[index].values.extend(values(&row)?);
        above = "";
    }
    Ok(names)
}

impl Reader<'_> {
    /// Adds the component of a row: `standard`, unless its tag names another of the same role.
    pub fn add(
        &mut self,
        row: &Row<'_>,
        site: Site,
        standard: &str,
        given: &[(&str, f64)],
    ) -> Result<()> {
        let (catalogue, is_node) = (&self.plant.library.catalogue, matches!(site, Site::Node(_)));
        let standard = catalogue.require(standard)?;
        let role = |part: u16| catalogue.part(part).roles.first();
        let tag =
            self.tags.get(&(is_node, row.words[0])).filter(|tag| role(tag.0) == role(standard));
        let tagged = tag.map(|(part, values)| (*part, [values, given].concat()));
        let (part, given) = tagged.as_ref().map_or((standard, given), |(part, all)| (*part, all));
        // What the file does not say is drawn from the name, so the order of rows does not matter.
        let instance =
            Instance::draw(catalogue, part, given, &mut Seed(0).named(row.words[0]).rng())
                .map_err(|error| row.error(0, format!("{error:#}")))?;
        if is_node { &mut self.plant.nodes } else { &mut self.plant.edges }.push(instance);
        if !row.comment.is_empty() {
            self.extras.remarks.comments.push((site, row.comment.to_owned()));
        }
        Ok(())
    }

    /// The value of a parameter for a pattern that may be left out.
    pub fn pattern(&self, row: &Row<'_>, index: usize) -> Result<f64> {
        if index < row.words.len() {
            row.find(index, "pattern", &self.patterns).map(f64::from)
        } else {
            Ok(NONE)
        }
    }

    fn finish(mut self) -> Result<Plant> {
        self.topology.nodes = self.node_names.len();
        self.topology.names = Some(self.node_names);
        self.plant.topology = self.topology.into();
        self.plant.edge_names = Some(self.link_names);
        self.plant.extras = serde_json::to_value(&self.extras)?;
        self.plant.validate()?;
        self.extras.doubts.iter().for_each(progress::note);
        Ok(self.plant)
    }
}
