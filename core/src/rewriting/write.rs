//! Writes a model in the structure that it is read from.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{
    Aggregate, Gathered, Import, Intervention, Literal, Measure, Model, Named, Query, Rewrite,
    Rule, Signature, Step, Table, Trigger, find,
};
use crate::expression::{Expr, ExprKind, Type};

impl Model {
    /// The structure of its YAML file.
    pub fn to_value(&self) -> Value {
        let kinds = self.edges.iter().map(|signature| &signature.kind).unique();
        let signatures = |kind: &String| {
            let own = self.edges.iter().filter(|signature| signature.kind == *kind);
            let joins = one_or_list(own.map(|signature| signature.to_string().into()));
            let with = |all: &Vec<_>| json!({ "joins": joins, "attributes": literals(all) });
            find(&self.edge_attributes, kind).map_or(joins.clone(), with)
        };
        let parameter = |Named { name, value }: &Named<Literal>| match value {
            _ if let Some(formula) = find(&self.derived, name) => formula.to_string().into(),
            Literal::Text(text) if !self.derived.is_empty() => format!("\"{text}\"").into(),
            _ => json!(value),
        };
        let gathered = |a: &Aggregate| (format!("{}.{}", a.owner, a.name), aggregate(a));
        let acts = self.interventions.iter().map(|i| (&i.name, intervention(i)));
        filled([
            ("time", json!(self.time)),
            ("parameters", self.parameters.iter().map(|p| (&p.name, parameter(p))).collect()),
            ("tables", self.tables.iter().map(|t| (&t.name, table(&t.value))).collect()),
            ("nodes", self.nodes.iter().map(|n| (&n.name, literals(&n.attributes))).collect()),
            ("edges", kinds.map(|kind| (kind, signatures(kind))).collect()),
            ("aggregates", self.aggregates.iter().map(gathered).collect()),
            ("start", self.start.iter().map(step).collect()),
            ("rules", self.rules.iter().map(|r| (&r.name, r.to_value())).collect()),
            ("observe", self.observe.iter().map(|o| (&o.name, measure(&o.value))).collect()),
            ("invariants", self.invariants.iter().map(|i| (&i.name, brief(&i.value))).collect()),
            ("stop", expressions(&self.stop)),
            ("interventions", acts.collect()),
            ("validated", self.validated.iter().map(|v| (&v.name, json!(v.value))).collect()),
        ])
    }

    /// Its YAML file.
    pub fn to_yaml(&self) -> String {
        serde_yaml::to_string(self).expect("a model is plain data")
    }
}

impl Rule {
    /// The structure of its entry in a model's file.
    pub fn to_value(&self) -> Value {
        let timing = [
            ("delay", self.delay.to_string().into()),
            ("hidden_matches", optional(&self.hidden_matches)),
        ];
        filled(rewrite(&self.rewrite).into_iter().chain(timing))
    }
}

impl Rewrite {
    /// The structure of its entry in a model's file.
    pub fn to_value(&self) -> Value {
        filled(rewrite(self))
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Model, D::Error> {
        Model::from_value(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} {}", self.ends[0], if self.directed { "->" } else { "--" }, self.ends[1])
    }
}

type Entry = (&'static str, Value);

/// A map of the entries that are not empty.
fn filled(entries: impl IntoIterator<Item = Entry>) -> Value {
    let empty = [Value::Null, json!(""), json!([]), Map::new().into()];
    entries.into_iter().filter(|(_, value)| !empty.contains(value)).collect()
}

fn one_or_list(values: impl Iterator<Item = Value>) -> Value {
    values.exactly_one().unwrap_or_else(Value::from_iter)
}

fn literals(entries: &[Named<Literal>]) -> Value {
    entries.iter().map(|entry| (&entry.name, json!(entry.value))).collect()
}

fn table(Table { shape, values, value_type }: &Table) -> Value {
    let cell = |&value| if *value_type == Type::Int { json!(value as i64) } else { json!(value) };
    let nest = |cells: Vec<Value>, &width| cells.chunks(width).map(Value::from).collect();
    shape.iter().rev().fold(values.iter().map(cell).collect(), nest).remove(0)
}

fn expressions(entries: &[Named<Expr>]) -> Value {
    entries.iter().map(|entry| (&entry.name, expression(&entry.value))).collect()
}

fn expression(expr: &Expr) -> Value {
    match expr.kind {
        ExprKind::Bool(value) => value.into(),
        ExprKind::Int(value) => value.into(),
        ExprKind::Float(value) => value.into(),
        _ => expr.to_string().into(),
    }
}

fn optional(expr: &Option<Expr>) -> Value {
    expr.as_ref().map_or(Value::Null, expression)
}

fn query(query: &Query) -> [Entry; 3] {
    let conditions = |wanted: bool| {
        let chosen = query.conditions.iter().filter(|condition| condition.wanted == wanted);
        one_or_list(chosen.map(|condition| match condition.pattern.to_string() {
            text if text.is_empty() => "where true".into(),
            text => text.into(),
        }))
    };
    [
        ("when", query.when.to_string().into()),
        ("unless", conditions(false)),
        ("requires", conditions(true)),
    ]
}

/// A query, as just its pattern where that says it all.
fn brief(whole: &Query) -> Value {
    let is_plain = whole.conditions.is_empty() && !whole.when.is_empty();
    if is_plain { whole.when.to_string().into() } else { filled(query(whole)) }
}

fn summed(over: &Query, sum: &Expr) -> Value {
    filled(query(over).into_iter().chain([("sum", expression(sum))]))
}

fn aggregate(whole: &Aggregate) -> Value {
    match &whole.gathers {
        Gathered::Count => brief(&whole.query),
        Gathered::Sum(sum, _) => summed(&whole.query, sum),
        Gathered::Component(of) => json!({ "component": of.nodes, "via": of.via }),
        Gathered::ComponentSize(of) => json!({ "component_size": of.nodes, "via": of.via }),
    }
}

fn rewrite(whole: &Rewrite) -> Vec<Entry> {
    let set =
        whole.set.iter().map(|a| (format!("{}.{}", a.node, a.attribute), expression(&a.value)));
    let effects = [
        ("probability", optional(&whole.probability)),
        ("times", optional(&whole.times)),
        ("let", expressions(&whole.locals)),
        ("create", whole.create.to_string().into()),
        ("set", set.collect()),
        ("delete", one_or_list(whole.delete.iter().map(|name| json!(name)))),
        ("each", whole.each.iter().map(Rewrite::to_value).collect()),
    ];
    query(&whole.query).into_iter().chain(effects).collect()
}

fn step(whole: &Step) -> Value {
    match whole {
        Step::Rewrite { rewrite: change, times, pick } => {
            let repeats = [("times", optional(times)), ("pick", optional(pick))];
            filled(rewrite(change).into_iter().chain(repeats))
        }
        Step::Import(Import { nodes, edges, numbered, otherwise }) => {
            let keys = [("nodes", nodes), ("edges", edges), ("numbered", numbered)];
            let otherwise: Value = otherwise.iter().map(step).collect();
            json!({ "import": filled(keys.map(|(key, name)| (key, json!(name)))), "otherwise": otherwise })
        }
    }
}

fn measure(measure: &Measure) -> Value {
    match measure {
        Measure::Matches(counted, None) => brief(counted),
        Measure::Matches(over, Some(sum)) => summed(over, sum),
        Measure::Formula(formula) => expression(formula),
        Measure::Average(formula) => json!({ "average": expression(formula) }),
        Measure::Peak(formula) => json!({ "peak": expression(formula) }),
        Measure::PeakTime(formula) => json!({ "peak_time": expression(formula) }),
        Measure::Census(census) => filled([
            ("components", json!(census.of.nodes)),
            ("via", json!(census.of.via)),
            ("containing", census.containing.as_ref().map_or(Value::Null, brief)),
            ("where", optional(&census.filter)),
            ("sum", optional(&census.sum)),
        ]),
        Measure::Paths { question, nodes, via } => json!({ question.key(): nodes, "via": via }),
    }
}

fn intervention(whole: &Intervention) -> Value {
    let mut written = match &whole.trigger {
        Trigger::At(times) => json!({ "at": one_or_list(times.iter().map(expression)) }),
        Trigger::Every { first, period, last } => filled([
            ("at", expression(first)),
            ("every", expression(period)),
            ("until", optional(last)),
        ]),
        Trigger::Whenever(condition) => json!({ "whenever": expression(condition) }),
    };
    if !whole.set.is_empty() {
        written["set"] = expressions(&whole.set);
    }
    written["do"] = whole.steps.iter().map(step).collect();
    written
}
