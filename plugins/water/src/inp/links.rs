//! Reads the sections about links.

use anyhow::Result;
use cosym_core::solver::Site;

use super::VALVES;
use super::read::Reader;
use super::rows::Row;
use crate::curves::{Curve, FittedPump, fit_pump};
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::extras::{Control, Series, Trigger};

impl Reader<'_> {
    pub fn read_links(&mut self) -> Result<()> {
        let file = self.file;
        file.rows("PIPES").try_for_each(|row| self.read_pipe(&row))?;
        file.rows("PUMPS").try_for_each(|row| self.read_pump(&row))?;
        file.rows("VALVES").try_for_each(|row| self.read_valve(&row))?;
        file.rows("STATUS").try_for_each(|row| self.read_status(&row))?;
        file.lines("CONTROLS").try_for_each(|row| self.read_control(&row))
    }

    fn declare_link(&mut self, row: &Row<'_>) -> Result<Site> {
        let ends = [row.find(1, "node", &self.node_names)?, row.find(2, "node", &self.node_names)?];
        if ends[0] == ends[1] {
            return Err(row.error(2, "a link cannot start and end at the same node"));
        }
        self.topology.edges.push(ends);
        Ok(Site::Edge(row.declare("link", &mut self.link_names)?))
    }

    fn read_pipe(&mut self, row: &Row<'_>) -> Result<()> {
        let site = self.declare_link(row)?;
        let (units, catalogue) = (&self.extras.units, self.plant.catalogue());
        let pipe = catalogue.part(catalogue.require(self.physics.pipe)?);
        let has_loss = row.words.get(6).is_some_and(|word| !word.starts_with(char::is_alphabetic));
        let status = match 6 + usize::from(has_loss) {
            last if last < row.words.len() => {
                row.choice(last, "status", &["OPEN", "CLOSED", "CV"])?
            }
            _ => 0,
        };
        let given = [
            ("length", row.positive(3, "length")? * units.length()),
            ("diameter", row.positive(4, "diameter")? * units.diameter()),
            ("roughness", row.positive(5, "roughness")? * units.roughness(pipe)),
            ("minor_loss", if has_loss { row.non_negative(6, "minor loss")? } else { 0.0 }),
            ("one_way", f64::from(status == 2)),
            ("status", if status == 1 { CLOSED } else { OPEN }),
            ("viscosity", self.physics.viscosity),
        ];
        self.add(row, site, self.physics.pipe, &given)
    }

    fn read_pump(&mut self, row: &Row<'_>) -> Result<()> {
        let site = self.declare_link(row)?;
        if row.words.get(3).is_some_and(|word| word.parse::<f64>().is_ok()) {
            return self.read_old_pump(row, site);
        }
        let (mut component, mut given) = (None, Vec::new());
        for key in (3..row.words.len()).step_by(2) {
            match row.choice(key, "keyword", &["HEAD", "POWER", "SPEED", "PATTERN"])? {
                0 => {
                    let curve = row.find(key + 1, "curve", &self.curves)?;
                    let (name, values) = self.pump_with(curve, row, key + 1)?;
                    component = Some(name);
                    given.extend(values);
                }
                1 => {
                    component = component.or(Some("power_pump"));
                    given.push((
                        "power",
                        row.positive(key + 1, "power")? * self.extras.units.power(),
                    ));
                }
                2 => given.push(("setting", row.non_negative(key + 1, "speed")?)),
                _ => given.push(("pattern", row.find(key + 1, "pattern", &self.patterns)?.into())),
            }
        }
        let component =
            component.ok_or_else(|| row.error(0, "a pump needs a HEAD curve or a POWER"))?;
        self.add(row, site, component, &given)
    }

    /// The pump that has this curve. An error points at the word `index`.
    fn pump_with(&self, curve: u32, row: &Row<'_>, index: usize) -> Result<FittedPump> {
        let points = &self.extras.curves[curve as usize].values;
        let (component, mut values) = fit_pump(points, &self.extras.units).ok_or_else(|| {
            row.error(index, "along a pump's curve, flow must rise and head must fall")
        })?;
        values.push(("curve", curve.into()));
        Ok((component, values))
    }

    /// A row of EPANET 1, which has numbers in place of keywords.
    fn read_old_pump(&mut self, row: &Row<'_>, site: Site) -> Result<()> {
        let numbers = (3..row.words.len()).map(|index| row.number(index, "pump's value"));
        let values = match numbers.collect::<Result<Vec<_>>>()?[..] {
            [_] => {
                let power = row.positive(3, "power")? * self.extras.units.power();
                return self.add(row, site, "power_pump", &[("power", power)]);
            }
            [head, flow] => vec![[flow, head]],
            [shutoff, head, flow, last_head, last_flow, ..] => {
                vec![[0.0, shutoff], [flow, head], [last_flow, last_head]]
            }
            _ => return Err(row.error(3, "a pump needs a HEAD curve or a POWER")),
        };
        let mut name = format!("pump{}", self.link_names.len());
        while self.curves.find(&name).is_some() {
            name.push('_');
        }
        let curve = self.curves.intern(&name);
        self.extras.curves.push(Series { name, values, comment: String::new() });
        let (component, given) = self.pump_with(curve, row, 3)?;
        self.add(row, site, component, &given)
    }

    fn read_valve(&mut self, row: &Row<'_>) -> Result<()> {
        let site = self.declare_link(row)?;
        if row.is(4, "PCV") {
            return Err(row.error(4, "positional control valves (PCV) are not supported"));
        }
        let [keyword, _, component] =
            VALVES[row.choice(4, "type of valve", &VALVES.map(|v| v[0]))?];
        let (units, catalogue) = (&self.extras.units, self.plant.catalogue());
        let setting = if keyword == "GPV" {
            let curve = row.find(5, "curve", &self.curves)?;
            if Curve::new(&self.extras.curves[curve as usize].values, [1.0; 2]).is_none() {
                return Err(
                    row.error(5, "a valve's curve needs two or more points, with rising flow")
                );
            }
            ("curve", curve.into())
        } else {
            let unit = units.setting(catalogue.part(catalogue.require(component)?));
            ("setting", row.number(5, "setting")? * unit)
        };
        let loss = if row.words.len() > 6 { row.non_negative(6, "minor loss")? } else { 0.0 };
        let diameter = row.positive(3, "diameter")? * units.diameter();
        self.add(row, site, component, &[("diameter", diameter), setting, ("minor_loss", loss)])
    }

    /// The link that a word names, and the status and setting that the next word gives it.
    fn read_action(&self, row: &Row<'_>, index: usize) -> Result<(u32, f64, Option<f64>)> {
        let link = row.find(index, "link", &self.link_names)?;
        let (site, part) = (Site::Edge(link), self.plant.part(Site::Edge(link)));
        if self.plant.value(site, "one_way") == Some(1.0) {
            return Err(row.error(index, "the status of a check valve cannot be set"));
        }
        if row.word(index + 1, "status or setting")?.starts_with(char::is_alphabetic) {
            let keywords = ["CLOSED", "OPEN", "ACTIVE"];
            let allowed = &keywords[..if part.is("valve") { 3 } else { 2 }];
            let status = [CLOSED, OPEN, REGULATING][row.choice(index + 1, "status", allowed)?];
            return Ok((link, status, (part.is("pump") && status == OPEN).then_some(1.0)));
        }
        let setting = row.non_negative(index + 1, "setting")? * self.extras.units.setting(part);
        match (part.is("valve"), setting > 0.0) {
            (true, _) if part.is("piecewise") => Err(row.error(index + 1, "a GPV has no setting")),
            (true, _) => Ok((link, REGULATING, Some(setting))),
            (false, true) => Ok((link, OPEN, part.is("pump").then_some(setting))),
            (false, false) => Ok((link, CLOSED, None)),
        }
    }

    fn read_status(&mut self, row: &Row<'_>) -> Result<()> {
        if row.words.len() > 2 {
            return Err(row.error(2, "ranges of links are not supported: give each link a row"));
        }
        let (link, status, setting) = self.read_action(row, 0)?;
        self.plant.set(Site::Edge(link), "status", status)?;
        setting.map_or(Ok(()), |setting| self.plant.set(Site::Edge(link), "setting", setting))
    }

    fn read_control(&mut self, row: &Row<'_>) -> Result<()> {
        // EPANET 2.2 would obey a disabled control, so it is kept as a comment.
        let statement = if row.words.is_empty() { row.comment } else { row.line };
        let last = row.words.last().copied().or(statement.split_whitespace().next_back());
        if last.is_some_and(|word| word.eq_ignore_ascii_case("DISABLED")) {
            self.extras.keep("CONTROLS", &format!(";{statement}"));
            return Ok(());
        }
        if row.words.is_empty() {
            return Ok(());
        }
        let (link, status, setting) = self.read_action(row, 1)?;
        // As in EPANET, a control that closes a pump also stops it. That decides where steps end.
        let is_stop = status == CLOSED && self.plant.part(Site::Edge(link)).is("pump");
        let setting = setting.or(is_stop.then_some(0.0));
        let trigger = if row.is(4, "TIME") {
            Trigger::Time(row.time(5)?)
        } else if row.is(4, "CLOCKTIME") {
            Trigger::Clock(row.time(5)? % 86_400)
        } else {
            let node = row.find(5, "node", &self.node_names)?;
            let is_junction = self.plant.part(Site::Node(node)).is("junction");
            let value = row.number(7, "level")? * self.extras.units.level(is_junction);
            [Trigger::Above, Trigger::Below][row.choice(6, "word", &["ABOVE", "BELOW"])?](
                node, value,
            )
        };
        self.extras.controls.push(Control { link, status, setting, trigger });
        Ok(())
    }
}
