//! Reads the sections about nodes.

use anyhow::Result;
use cosym_core::solver::Site;
use cosym_core::topology::Column;

use super::read::Reader;
use super::rows::Row;
use crate::curves::Curve;
use crate::extras::{Demand, NONE, reference};

/// The node attribute that is 0 where a file gives some nodes coordinates, but not this one.
pub(super) const PLACED: &str = "placed";

impl Reader<'_> {
    pub fn read_nodes(&mut self) -> Result<()> {
        let file = self.file;
        file.rows("JUNCTIONS").try_for_each(|row| self.read_junction(&row))?;
        file.rows("RESERVOIRS").try_for_each(|row| self.read_reservoir(&row))?;
        // In old files, a short row among the tanks is a reservoir.
        let (short, tanks): (Vec<_>, Vec<_>) =
            file.rows("TANKS").partition(|row| row.words.len() <= 3);
        short.iter().try_for_each(|row| self.read_reservoir(row))?;
        tanks.iter().try_for_each(|row| self.read_tank(row))?;
        file.rows("DEMANDS").try_for_each(|row| self.read_demand(&row))?;
        for row in file.rows("EMITTERS") {
            let unit = self.extras.units.emitter(self.physics.emitter_exponent);
            let coefficient = row.non_negative(1, "coefficient")? * unit;
            if let Some(node) = self.junction(&row, "emitter", coefficient)? {
                self.plant.set(Site::Node(node), "emitter", coefficient)?;
            }
        }
        self.read_coordinates()
    }

    /// The junction that a row gives an outflow to. As in EPANET, a tank or a reservoir gets none.
    fn junction(&mut self, row: &Row<'_>, outflow: &str, size: f64) -> Result<Option<u32>> {
        let node = row.find(0, "junction", &self.node_names)?;
        let is_junction = self.plant.part(Site::Node(node)).is("junction");
        if !is_junction && size != 0.0 {
            let name = row.words[0];
            self.extras.doubts.push(format!("{name} is no junction, so its {outflow} is not used"));
        }
        Ok(is_junction.then_some(node))
    }

    fn read_junction(&mut self, row: &Row<'_>) -> Result<()> {
        let given = [
            ("elevation", row.number_or_zero(1, "elevation")? * self.extras.units.length()),
            ("demand", row.number_or_zero(2, "demand")? * self.extras.units.flow()),
            ("pattern", self.pattern(row, 3)?),
            ("emitter", 0.0),
            ("emitter_exponent", self.physics.emitter_exponent),
        ];
        let site = Site::Node(row.declare("node", &mut self.node_names)?);
        self.add(row, site, "junction", &given)
    }

    fn read_reservoir(&mut self, row: &Row<'_>) -> Result<()> {
        let head = row.number(1, "head")? * self.extras.units.length();
        let given = [("elevation", head), ("pattern", self.pattern(row, 2)?)];
        let site = Site::Node(row.declare("node", &mut self.node_names)?);
        self.add(row, site, "reservoir", &given)
    }

    fn read_tank(&mut self, row: &Row<'_>) -> Result<()> {
        let unit = self.extras.units.length();
        let level = row.non_negative(2, "initial level")?;
        let (least, most) =
            (row.non_negative(3, "minimum level")?, row.number(4, "maximum level")?);
        if !(least..=most).contains(&level) {
            return Err(
                row.error(2, "the initial level must lie between the minimum and the maximum")
            );
        }
        let mut curve = NONE;
        if row.words.get(7).is_some_and(|&word| word != "*") {
            let index = row.find(7, "curve", &self.curves)?;
            let volumes = Curve::new(&self.extras.curves[index as usize].values, [1.0; 2]);
            if volumes.and_then(|volumes| volumes.inverse()).is_none() {
                return Err(row.error(7, "a volume curve needs two or more points, and must rise"));
            }
            curve = index.into();
        }
        let diameter = row.non_negative(5, "diameter")? * unit;
        if diameter == 0.0 && curve != NONE {
            self.extras.doubts.push(format!(
                "the tank {} has a diameter of 0, so as in EPANET its level is fixed; to use its volume curve, give it any other diameter",
                row.words[0]
            ));
        }
        let overflows = row.words.len() > 8 && row.choice(8, "overflow", &["NO", "YES"])? == 1;
        let given = [
            ("elevation", row.number(1, "elevation")? * unit),
            ("level", level * unit),
            ("min_level", least * unit),
            ("max_level", most * unit),
            ("diameter", diameter),
            ("min_volume", row.number_or_zero(6, "minimum volume")? * unit.powi(3)),
            ("curve", curve),
            ("overflow", f64::from(overflows)),
        ];
        let site = Site::Node(row.declare("node", &mut self.node_names)?);
        self.add(row, site, "tank", &given)
    }

    fn read_demand(&mut self, row: &Row<'_>) -> Result<()> {
        if row.words[0].eq_ignore_ascii_case("MULTIPLY") {
            self.extras.options.demand_multiplier = row.positive(1, "multiplier")?;
            return Ok(());
        }
        let flow = row.number(1, "demand")? * self.extras.units.flow();
        let pattern = reference(self.pattern(row, 2)?);
        if let Some(node) = self.junction(row, "demand", flow)? {
            self.extras.demands.push(Demand(node, flow, pattern, row.comment.to_owned()));
        }
        Ok(())
    }

    /// Like EPANET's editor, this passes over the coordinates of nodes that are gone.
    fn read_coordinates(&mut self) -> Result<()> {
        let [mut x, mut y, mut placed] = [(); 3].map(|()| vec![0.0; self.node_names.len()]);
        for row in self.file.rows("COORDINATES") {
            if let Some(node) = self.node_names.find(row.words[0]).map(|node| node as usize) {
                (x[node], y[node], placed[node]) = (row.number(1, "x")?, row.number(2, "y")?, 1.0);
            }
        }
        let columns = [placed.contains(&1.0), placed.contains(&0.0)];
        let count = match columns {
            [false, _] => 0,
            [true, false] => 2,
            [true, true] => 3,
        };
        for (name, values) in [("x", x), ("y", y), (PLACED, placed)].into_iter().take(count) {
            self.topology.node_attributes.insert(name.to_owned(), Column::Numbers(values));
        }
        Ok(())
    }
}
