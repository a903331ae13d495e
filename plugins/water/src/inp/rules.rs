//! Reads `[RULES]`.

use anyhow::Result;
use cosym_core::solver::Site;
use cosym_plants::HOUR;

use super::read::Reader;
use super::rows::Row;
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::rules::{Action, Condition, Relation, Rule, Variable};

/// EPANET compares values to within this, in the file's units.
const TOLERANCE: f64 = 0.001;

const CLAUSES: [&str; 8] = ["RULE", "IF", "AND", "OR", "THEN", "ELSE", "PRIORITY", "DISABLED"];

const NODES: [&str; 4] = ["NODE", "JUNCTION", "RESERVOIR", "TANK"];
const LINKS: [&str; 4] = ["LINK", "PIPE", "PUMP", "VALVE"];

/// A word comes before any that it starts with.
const RELATIONS: [(&str, Relation); 10] = [
    ("=", Relation::Equal),
    ("<>", Relation::Unequal),
    ("<=", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("<", Relation::Below),
    (">", Relation::Above),
    ("IS", Relation::Equal),
    ("NOT", Relation::Unequal),
    ("BELOW", Relation::Below),
    ("ABOVE", Relation::Above),
];

fn keyword(row: &Row<'_>, index: usize, what: &str, all: &[&'static str]) -> Result<&'static str> {
    Ok(all[row.choice(index, what, all)?])
}

fn status(row: &Row<'_>, index: usize) -> Result<f64> {
    Ok([CLOSED, OPEN, REGULATING][row.choice(index, "status", &["CLOSED", "OPEN", "ACTIVE"])?])
}

impl Reader<'_> {
    pub fn read_rules(&mut self) -> Result<()> {
        let (mut rules, mut part) = (Vec::<Rule>::new(), "");
        for row in self.file.rows("RULES") {
            let clause = keyword(&row, 0, "clause", &CLAUSES)?;
            match (clause, part, rules.last_mut()) {
                ("RULE", _, _) => rules.push(Rule::default()),
                ("IF", "RULE", Some(rule)) | ("AND", "IF", Some(rule)) => {
                    rule.conditions.push(vec![self.read_condition(&row)?]);
                }
                ("OR", "IF", Some(rule)) => {
                    let last = rule.conditions.len() - 1;
                    rule.conditions[last].push(self.read_condition(&row)?);
                }
                ("THEN", "IF", Some(rule)) | ("AND", "THEN", Some(rule)) => {
                    rule.then.push(self.read_rule_action(&row)?);
                }
                ("ELSE", "THEN", Some(rule)) | ("AND", "ELSE", Some(rule)) => {
                    rule.otherwise.push(self.read_rule_action(&row)?);
                }
                ("PRIORITY", "THEN" | "ELSE", Some(rule)) => {
                    rule.priority = row.number(1, "priority")?;
                }
                ("DISABLED", "THEN" | "ELSE" | "PRIORITY", Some(rule)) => *rule = Rule::default(),
                _ => {
                    let order =
                        "the clauses of a rule go in the order RULE, IF, THEN, ELSE, PRIORITY";
                    return Err(row.error(0, order));
                }
            }
            if !["AND", "OR"].contains(&clause) {
                part = clause;
            }
        }
        self.extras.rules = rules;
        Ok(())
    }

    fn read_condition(&self, row: &Row<'_>) -> Result<Condition> {
        let (variable, unit) = self.read_variable(row)?;
        let place = if row.is(1, "SYSTEM") { 3 } else { 4 };
        let relation = RELATIONS[row.choice(place, "relation", &RELATIONS.map(|it| it.0))?].1;
        let value = match variable {
            Variable::Time | Variable::Clock => row.time(place + 1)? as f64,
            Variable::Status(_) => status(row, place + 1)?,
            Variable::FillTime(_) | Variable::DrainTime(_) => row.number(place + 1, "time")? * HOUR,
            _ => row.number(place + 1, "value")? * unit,
        };
        Ok(Condition { variable, relation, value, tolerance: TOLERANCE * unit })
    }

    /// What a condition looks at, and the unit of that.
    fn read_variable(&self, row: &Row<'_>) -> Result<(Variable, f64)> {
        let units = &self.extras.units;
        let object = keyword(row, 1, "object", &[&NODES[..], &LINKS, &["SYSTEM"]].concat())?;
        if NODES.contains(&object) {
            let node = row.find(2, "node", &self.node_names)?;
            let known = ["DEMAND", "HEAD", "GRADE", "LEVEL", "PRESSURE", "FILLTIME", "DRAINTIME"];
            Ok(match keyword(row, 3, "attribute of a node", &known)? {
                "DEMAND" => (Variable::Demand(node), units.flow()),
                "HEAD" | "GRADE" => (Variable::Head(node), units.length()),
                "LEVEL" => (Variable::Pressure(node), units.length()),
                "PRESSURE" => (Variable::Pressure(node), units.pressure()),
                "FILLTIME" => (Variable::FillTime(node), 1.0),
                _ => (Variable::DrainTime(node), 1.0),
            })
        } else if LINKS.contains(&object) {
            let link = row.find(2, "link", &self.link_names)?;
            Ok(match keyword(row, 3, "attribute of a link", &["FLOW", "STATUS", "SETTING"])? {
                "FLOW" => (Variable::Flow(link), units.flow()),
                "STATUS" => (Variable::Status(link), 1.0),
                _ => (Variable::Setting(link), units.setting(self.plant.part(Site::Edge(link)))),
            })
        } else {
            let known = ["DEMAND", "TIME", "CLOCKTIME"];
            Ok(match keyword(row, 2, "attribute of the system", &known)? {
                "DEMAND" => (Variable::TotalDemand, units.flow()),
                "TIME" => (Variable::Time, 1.0),
                _ => (Variable::Clock, 1.0),
            })
        }
    }

    /// A row such as `THEN PUMP 9 STATUS IS OPEN`. As in EPANET, only the id and the value count.
    fn read_rule_action(&self, row: &Row<'_>) -> Result<Action> {
        const VALUE: usize = 5;
        let link = self.settable_link(row, 2)?;
        if row.word(VALUE, "status or setting")?.starts_with(char::is_alphabetic) {
            return Ok(Action { link, status: status(row, VALUE)?, setting: None });
        }
        let (status, setting) = self.read_order(row, VALUE, link)?;
        let is_pump = self.plant.part(Site::Edge(link)).is("pump");
        Ok(Action { link, status, setting: setting.or(is_pump.then_some(0.0)) })
    }
}
