//! Reads the sections about links.

use anyhow::Result;
use cosym_core::library::Part;
use cosym_core::solver::Site;

use super::VALVES;
use super::read::Reader;
use super::rows::Row;
use crate::curves::{Curve, FittedPump, fit_pump};
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::extras::{Control, Leakage, NONE, Series, Trigger};
use crate::hydraulics::DAY;
use crate::units::Units;

/// The length, diameter and roughness that EPANET 2.3 gives a pipe whose row ends early, in the
/// file's units.
fn usual_pipe(pipe: &Part, units: &Units) -> [f64; 3] {
    let [length, diameter] = if units.is_metric() { [100.0, 254.0] } else { [330.0, 10.0] };
    let roughnesses = [("darcy_weisbach", 0.0005), ("chezy_manning", 0.01)];
    [length, diameter, roughnesses.iter().find(|it| pipe.is(it.0)).map_or(130.0, |it| it.1)]
}

impl Reader<'_> {
    pub fn read_links(&mut self) -> Result<()> {
        let file = self.file;
        file.rows("PIPES").try_for_each(|row| self.read_pipe(&row))?;
        file.rows("PUMPS").try_for_each(|row| self.read_pump(&row))?;
        file.rows("VALVES").try_for_each(|row| self.read_valve(&row))?;
        file.rows("LEAKAGE").try_for_each(|row| self.read_leakage(&row))?;
        // A later row replaces an earlier one.
        self.extras.leakage.reverse();
        self.extras.leakage.sort_by_key(|leakage| leakage.pipe);
        self.extras.leakage.dedup_by_key(|leakage| leakage.pipe);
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
        let size = |index: usize, what| match index < row.words.len() {
            true => row.positive(index, what),
            false => Ok(usual_pipe(pipe, units)[index - 3]),
        };
        let given = [
            ("length", size(3, "length")? * units.length()),
            ("diameter", size(4, "diameter")? * units.diameter()),
            ("roughness", size(5, "roughness")? * units.roughness(pipe)),
            ("minor_loss", if has_loss { row.non_negative(6, "minor loss")? } else { 0.0 }),
            ("one_way", f64::from(status == 2)),
            ("status", if status == 1 { CLOSED } else { OPEN }),
            ("viscosity", self.physics.viscosity),
        ];
        if row.words.len() < 6 {
            let name = row.words[0];
            self.extras.doubts.push(format!(
                "the row of the pipe {name} ends early, so it gets the usual sizes of EPANET 2.3"
            ));
        }
        self.add(row, site, self.physics.pipe, &given)
    }

    /// As in EPANET, only a pipe can leak.
    fn read_leakage(&mut self, row: &Row<'_>) -> Result<()> {
        let (pipe, unit) = (row.find(0, "link", &self.link_names)?, self.extras.units.crack_area());
        let area = row.non_negative(1, "area")? * unit;
        let expansion = row.non_negative(2, "rate of expansion")? * unit;
        if self.plant.part(Site::Edge(pipe)).is("pipe") {
            self.extras.leakage.push(Leakage { pipe, area, expansion });
        }
        Ok(())
    }

    fn read_pump(&mut self, row: &Row<'_>) -> Result<()> {
        let site = self.declare_link(row)?;
        if row.words.get(3).is_some_and(|word| word.parse::<f64>().is_ok()) {
            return self.read_old_pump(row, site);
        }
        let (mut component, mut given) = (None, Vec::new());
        for key in (3..row.words.len() - 1).step_by(2) {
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
            ("setting", row.number_or_zero(5, "setting")? * unit)
        };
        let loss = if row.words.len() > 6 { row.non_negative(6, "minor loss")? } else { 0.0 };
        let diameter = row.positive(3, "diameter")? * units.diameter();
        let mut given = vec![("diameter", diameter), setting, ("minor_loss", loss)];
        if keyword == "PCV" {
            let curve = row.words.get(7).map(|_| row.find(7, "curve", &self.curves));
            given.push(("curve", curve.transpose()?.map_or(NONE, f64::from)));
        }
        self.add(row, site, component, &given)
    }

    fn is_check_valve(&self, link: u32) -> bool {
        self.plant.value(Site::Edge(link), "one_way") == Some(1.0)
    }

    /// The link that a word names, which is to get a status or a setting.
    pub fn settable_link(&self, row: &Row<'_>, index: usize) -> Result<u32> {
        let link = Some(row.find(index, "link", &self.link_names)?);
        let settable = link.filter(|&link| !self.is_check_valve(link));
        settable.ok_or_else(|| row.error(index, "the status of a check valve cannot be set"))
    }

    /// The status and setting that a word gives a link.
    pub fn read_order(&self, row: &Row<'_>, index: usize, link: u32) -> Result<(f64, Option<f64>)> {
        let part = self.plant.part(Site::Edge(link));
        if row.word(index, "status or setting")?.starts_with(char::is_alphabetic) {
            let keywords = ["CLOSED", "OPEN", "ACTIVE"];
            let allowed = &keywords[..if part.is("valve") { 3 } else { 2 }];
            let status = [CLOSED, OPEN, REGULATING][row.choice(index, "status", allowed)?];
            return Ok((status, (part.is("pump") && status == OPEN).then_some(1.0)));
        }
        let setting = row.non_negative(index, "setting")? * self.extras.units.setting(part);
        match (part.is("valve"), setting > 0.0) {
            (true, _) if part.is("piecewise") => Err(row.error(index, "a GPV has no setting")),
            (true, _) => Ok((REGULATING, Some(setting))),
            (false, true) => Ok((OPEN, part.is("pump").then_some(setting))),
            (false, false) => Ok((CLOSED, None)),
        }
    }

    /// The links whose ids lie from `first` to `last`: as numbers if both are, and else as text.
    fn links_between(&self, first: &str, last: &str) -> Vec<u32> {
        let number = |id: &str| {
            let digits = id.split(|c: char| !c.is_ascii_digit()).next()?;
            digits.parse().ok().filter(|&number: &u64| number > 0)
        };
        let is_within = |id: &str| match number(first).zip(number(last)) {
            Some((low, high)) => number(id).is_some_and(|id| (low..=high).contains(&id)),
            None => (first..=last).contains(&id),
        };
        let named = (0..).zip(self.link_names.iter());
        named
            .filter(|&(link, id)| is_within(id) && !self.is_check_valve(link))
            .map(|it| it.0)
            .collect()
    }

    fn read_status(&mut self, row: &Row<'_>) -> Result<()> {
        let (links, index) = match row.words[..] {
            [first, last, _, ..] => (self.links_between(first, last), row.words.len() - 1),
            _ => (vec![self.settable_link(row, 0)?], 1),
        };
        for link in links {
            let (status, setting) = self.read_order(row, index, link)?;
            self.plant.set(Site::Edge(link), "status", status)?;
            if let Some(setting) = setting {
                self.plant.set(Site::Edge(link), "setting", setting)?;
            }
        }
        Ok(())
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
        let link = self.settable_link(row, 1)?;
        let (status, setting) = self.read_order(row, 2, link)?;
        // As in EPANET, a control that closes a pump also stops it. That decides where steps end.
        let is_stop = status == CLOSED && self.plant.part(Site::Edge(link)).is("pump");
        let setting = setting.or(is_stop.then_some(0.0));
        let trigger = if row.is(4, "TIME") {
            Trigger::Time(row.time(5)?)
        } else if row.is(4, "CLOCKTIME") {
            Trigger::Clock(row.time(5)? % DAY)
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
