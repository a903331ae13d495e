//! Writes the sections that have a row for each node or link.

use anyhow::{Context, Result, bail};
use cosym_core::progress;
use cosym_core::solver::Site;
use cosym_core::topology::Column;
use itertools::Itertools;

use super::{Number, Writer, id};
use crate::extras::status::CLOSED;
use crate::extras::{Extras, NONE, Series, reference};
use crate::inp::nodes::PLACED;
use crate::inp::{VALVES, is_standard};

/// The parameters that a file states in its own rows, where users may edit them.
const IN_ROWS: [&str; 21] = [
    "elevation",
    "demand",
    "pattern",
    "emitter",
    "emitter_exponent",
    "level",
    "min_level",
    "max_level",
    "diameter",
    "min_volume",
    "curve",
    "overflow",
    "length",
    "roughness",
    "minor_loss",
    "one_way",
    "status",
    "viscosity",
    "setting",
    "power",
    "stuck",
];

impl<'a> Writer<'a> {
    /// A section with a row for each component that has `role`.
    fn components(
        &mut self,
        [name, role, titles]: [&'a str; 3],
        cells: impl Fn(&Self, Site) -> Result<Vec<String>>,
    ) -> Result<()> {
        let row = |site| {
            let ends = match site {
                Site::Edge(edge) => &self.plant.topology.edges[edge as usize][..],
                Site::Node(_) => &[],
            };
            let ids = [site].into_iter().chain(ends.iter().map(|&node| Site::Node(node)));
            let comment = self.comments.get(&site).map(|text| format!(";{text}"));
            Ok(ids.map(|site| self.id(site)).chain(cells(self, site)?).chain(comment).join("\t"))
        };
        let rows: Result<Vec<String>> = self.plant.sites_of(role).map(row).collect();
        self.section(name, titles, rows?)
    }

    /// Some parameters, each in its unit.
    fn cells(&self, site: Site, parameters: &[(&str, f64)]) -> Vec<String> {
        parameters
            .iter()
            .map(|&(name, unit)| Number(self.value(site, name) / unit).to_string())
            .collect()
    }

    fn named<T>(&self, site: Site, parameter: &str, all: &[Series<T>]) -> Option<String> {
        reference(self.plant.value(site, parameter).unwrap_or(NONE))
            .map(|index| id(&all[index].name))
    }

    pub fn nodes(&mut self) -> Result<()> {
        let Extras { units, patterns, curves, .. } = self.extras;
        let length = units.length();
        self.components(["JUNCTIONS", "junction", "ID Elevation Demand Pattern"], |w, site| {
            let cells = w.cells(site, &[("elevation", length), ("demand", units.flow())]);
            Ok(cells.into_iter().chain(w.named(site, "pattern", patterns)).collect())
        })?;
        self.components(["RESERVOIRS", "reservoir", "ID Head Pattern"], |w, site| {
            let cells = w.cells(site, &[("elevation", length)]);
            Ok(cells.into_iter().chain(w.named(site, "pattern", patterns)).collect())
        })?;
        let titles = "ID Elevation InitLevel MinLevel MaxLevel Diameter MinVol VolCurve Overflow";
        self.components(["TANKS", "tank", titles], |w, site| {
            let lengths = ["elevation", "level", "min_level", "max_level", "diameter"];
            let mut cells = w.cells(site, &lengths.map(|name| (name, length)));
            cells.extend(w.cells(site, &[("min_volume", length.powi(3))]));
            let overflow = (w.value(site, "overflow") != 0.0).then(|| "YES".to_owned());
            cells.extend(
                w.named(site, "curve", curves).or(overflow.as_ref().map(|_| "*".to_owned())),
            );
            Ok(cells.into_iter().chain(overflow).collect())
        })
    }

    pub fn links(&mut self) -> Result<()> {
        let Extras { units, patterns, curves, .. } = self.extras;
        let titles = "ID Node1 Node2 Length Diameter Roughness MinorLoss Status";
        self.components(["PIPES", "pipe", titles], |w, site| {
            let roughness = ("roughness", units.roughness(w.plant.part(site)));
            let sizes = [("length", units.length()), ("diameter", units.diameter())];
            let mut cells = w.cells(site, &[sizes[0], sizes[1], roughness, ("minor_loss", 1.0)]);
            let status = if w.value(site, "status") == CLOSED { "Closed" } else { "Open" };
            cells.push(if w.value(site, "one_way") == 0.0 { status } else { "CV" }.to_owned());
            Ok(cells)
        })?;
        self.components(["PUMPS", "pump", "ID Node1 Node2 Parameters"], |w, site| {
            let law = match (w.named(site, "curve", curves), w.plant.value(site, "power")) {
                (Some(curve), _) => format!("HEAD {curve}"),
                (None, Some(power)) => format!("POWER {}", Number(power / units.power())),
                (None, None) => bail!("the pump {} has neither a curve nor a power", w.id(site)),
            };
            let speed = w.plant.value(site, "setting").filter(|&speed| speed != 1.0);
            let speed = speed.map(|speed| format!("SPEED {}", Number(speed)));
            let pattern = w.named(site, "pattern", patterns).map(|name| format!("PATTERN {name}"));
            Ok([law].into_iter().chain(speed).chain(pattern).collect())
        })?;
        let titles = "ID Node1 Node2 Diameter Type Setting MinorLoss";
        self.components(["VALVES", "valve", titles], |w, site| {
            let part = w.plant.part(site);
            let numbers = [("diameter", units.diameter()), ("setting", units.setting(part))];
            let mut cells = w.cells(site, &[numbers[0], numbers[1], ("minor_loss", 1.0)]);
            let mut keyword = VALVES.iter().find(|kind| part.is(kind[1])).map(|kind| kind[0]);
            match w.named(site, "curve", curves) {
                Some(curve) if part.is("positional") => cells.push(curve),
                Some(curve) => (keyword, cells[1]) = (Some("GPV"), curve),
                None => {}
            }
            let keyword =
                keyword.with_context(|| format!("EPANET has no valve like {}", w.id(site)))?;
            cells.insert(1, keyword.to_owned());
            Ok(cells)
        })?;
        self.tags()
    }

    /// A tag says which component a row stands for, if that is not EPANET's own.
    fn tags(&mut self) -> Result<()> {
        let foreign = self.plant.sites().filter(|&site| !is_standard(&self.plant.part(site).name));
        let tag = |site| {
            let (part, kind) = (
                self.plant.part(site),
                if matches!(site, Site::Node(_)) { "NODE" } else { "LINK" },
            );
            let values = part.parameters.iter().zip(&self.plant.instance(site).values);
            let is_in_row = |name: &str| {
                IN_ROWS.contains(&name) && !(name == "setting" && part.is("throttling"))
            };
            let own = values.filter(|(parameter, _)| !is_in_row(&parameter.name));
            let own = own.map(|(parameter, value)| format!("{}={value}", parameter.name)).join(" ");
            format!("{kind} {} {} ;{own}", self.id(site), part.name)
        };
        let tags = foreign.map(tag).collect_vec();
        if self.plant.sites_of("pipe").any(|site| !is_standard(&self.plant.part(site).name)) {
            progress::note(
                "some pipes have laws of their own, which EPANET will replace by its formula",
            );
        }
        self.section("TAGS", "", tags)
    }

    pub fn coordinates(&mut self) -> Result<()> {
        let topology = &self.plant.topology;
        let column = |name| match topology.node_attributes.get(name) {
            Some(Column::Numbers(numbers)) => &numbers[..],
            _ => &[],
        };
        let points = (0..).zip(column("x").iter().zip(column("y")));
        let placed = points.filter(|&(node, _)| column(PLACED).get(node as usize) != Some(&0.0));
        let rows = placed.map(|(node, (x, y))| format!("{}\t{x}\t{y}", id(&topology.name(node))));
        self.section("COORDINATES", "Node X-Coord Y-Coord", rows)
    }
}
