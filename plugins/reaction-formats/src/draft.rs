//! A rule model while it is put together.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use cosym_core::expression::{Binding, Expr, Program, Scope, Type};
use cosym_core::rewriting::{INDEX, Model, SELF, TIME};
use cosym_core::source::{Span, line_number};
use cosym_core::{Source, progress};
use cosym_rules::identifier;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::formula::{all, call, choose, number, sum, truth, written};
use crate::scanner::{Checked, fault, unsupported};

/// Words that the rule language has a use for.
const RESERVED: [&str; 9] = ["if", "else", "true", "false", "not", "where", SELF, TIME, INDEX];

/// Functions are spelt out where they are called, which can double an expression at each level.
const LARGEST_EXPRESSION: usize = 100_000;

/// Definitions are read by recursion.
const LONGEST_TRAIL: usize = 64;

/// Hands out names that all differ.
#[derive(Default)]
pub struct Namer(HashSet<String>);

impl Namer {
    /// `wanted`, or if that is taken, `wanted_2` and so on.
    pub fn label(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = std::iter::once(wanted.to_owned()).chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).expect("numbers do not end")
    }

    /// The same for a name that patterns and expressions can hold.
    pub fn identifier(&mut self, wanted: &str) -> String {
        let spelt = identifier(wanted);
        self.label(&if RESERVED.contains(&spelt.as_str()) { spelt + "_" } else { spelt })
    }

    /// Identifiers for all of `wanted`. Those that are spelt so already are served first.
    pub fn identifiers<'a>(
        &mut self,
        wanted: impl IntoIterator<Item = &'a str>,
    ) -> HashMap<&'a str, String> {
        let ordered = wanted.into_iter().sorted_by_key(|name| identifier(name) != *name);
        ordered.map(|name| (name, self.identifier(name))).collect()
    }
}

/// Paths, and terms that must all hold.
#[derive(Clone, Default, PartialEq)]
pub struct Pattern {
    pub paths: Vec<String>,
    pub guards: Vec<Expr>,
}

impl Pattern {
    pub fn node(name: &str, node_type: &str) -> Pattern {
        Pattern { paths: vec![format!("({name}:{node_type})")], guards: Vec::new() }
    }

    pub fn provided(mut self, guards: impl IntoIterator<Item = Expr>) -> Pattern {
        self.guards.extend(guards);
        self
    }

    pub fn text(&self) -> String {
        let (paths, guard) = (self.paths.join(", "), all(self.guards.clone()));
        if guard == truth(true) {
            paths
        } else {
            format!("{paths} where {guard}").trim().to_owned()
        }
    }
}

/// A rule without its delay, a step, a part of `each`, or just a query.
#[derive(Clone, Default)]
pub struct Rewrite {
    pub when: Pattern,
    pub requires: Vec<Pattern>,
    pub unless: Vec<Pattern>,
    pub create: Vec<String>,
    /// By `node.attribute`.
    pub set: Vec<(Expr, Expr)>,
    pub delete: Vec<String>,
    pub each: Vec<Rewrite>,
}

impl From<Pattern> for Rewrite {
    fn from(when: Pattern) -> Rewrite {
        Rewrite { when, ..Rewrite::default() }
    }
}

impl Rewrite {
    pub fn to_value(&self) -> Value {
        let texts = |patterns: &[Pattern]| patterns.iter().map(Pattern::text).collect();
        let entries: [(&str, Value); _] = [
            ("when", self.when.text().into()),
            ("requires", texts(&self.requires)),
            ("unless", texts(&self.unless)),
            ("create", self.create.join(", ").into()),
            ("set", self.set.iter().map(|(to, value)| (to.to_string(), written(value))).collect()),
            ("delete", self.delete.clone().into()),
            ("each", self.each.iter().map(Rewrite::to_value).collect()),
        ];
        let empty = [json!(""), json!([]), json!({})];
        entries.into_iter().filter(|(_, value)| !empty.contains(value)).collect()
    }

    /// With one more key, such as `times` or `sum`.
    pub fn with(&self, key: &str, value: &Expr) -> Value {
        let mut whole = self.to_value();
        whole[key] = written(value);
        whole
    }
}

#[derive(Default)]
pub struct Draft {
    /// Of parameters, observables and tables.
    pub names: Namer,
    rule_names: Namer,
    /// Of the parameters that are numbers, at time 0.
    values: HashMap<String, f64>,
    /// The parameters that stand in for a formula once that has been overridden.
    overrides: HashMap<String, [String; 2]>,
    sections: Map<String, Value>,
    pub start: Vec<Value>,
    pub time: Option<f64>,
    notes: Vec<(Span, String)>,
}

impl Draft {
    pub fn section(&mut self, name: &str) -> &mut Map<String, Value> {
        let section = self.sections.entry(name).or_insert_with(|| json!({}));
        section.as_object_mut().expect("a section is a map")
    }

    pub fn put(&mut self, section: &str, key: &str, value: Value) {
        self.section(section).insert(key.to_owned(), value);
    }

    /// Tells the user of something in the file that is not done as written.
    pub fn note(&mut self, span: &Span, message: impl Into<String>) {
        self.notes.push((span.clone(), message.into()));
    }

    /// Whether `expr` reads only parameters.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        expr.attributes().next().is_none()
            && expr.names().all(|name| self.values.contains_key(name))
    }

    /// The value of a constant at time 0.
    pub fn value(&self, expr: &Expr) -> Option<f64> {
        let program = Program::compile(expr, &mut Values(&self.values), Type::Float).ok()?;
        Some(program.constant()?.as_float())
    }

    pub fn parameter(&mut self, name: &str, formula: &Expr, span: &Span) -> Checked {
        let Some(value) = self.value(formula).filter(|value| value.is_finite()) else {
            return fault(span, format!("`{name}` is no finite number"));
        };
        self.values.insert(name.to_owned(), value);
        let is_derived = formula.names().next().is_some();
        self.put("parameters", name, if is_derived { written(formula) } else { value.into() });
        Ok(())
    }

    /// Names a formula: as a parameter if it is constant, and else as an observable.
    pub fn define(&mut self, name: &str, formula: &Expr, span: &Span) -> Checked<Expr> {
        if self.is_constant(formula) {
            self.parameter(name, formula, span)?;
        } else {
            self.put("observe", name, written(formula));
        }
        Ok(Expr::name(name))
    }

    /// A parameter in which interventions keep track of something.
    pub fn register(&mut self, wanted: &str, initial: &Expr) -> String {
        let name = self.names.identifier(wanted);
        self.put("parameters", &name, written(initial));
        name
    }

    /// What an intervention must `set` so that something that was [defined](Draft::define) is `value`.
    pub fn setting(&mut self, name: &str, value: &Expr) -> Map<String, Value> {
        let section = if self.values.contains_key(name) { "parameters" } else { "observe" };
        let Some(formula) = self.section(section)[name].as_str().map(Expr::name) else {
            return Map::from_iter([(name.to_owned(), written(value))]);
        };
        if !self.overrides.contains_key(name) {
            let is_set = self.register(&format!("{name}_is_set"), &truth(false));
            let set_to = self.register(&format!("{name}_set_to"), &number(0.0));
            let either = choose(Expr::name(&is_set), Expr::name(&set_to), formula);
            self.put(section, name, written(&either));
            self.overrides.insert(name.to_owned(), [is_set, set_to]);
        }
        self.overrides[name].clone().into_iter().zip([true.into(), written(value)]).collect()
    }

    /// An observable that is the sum of some measures, each of which is one too if there are several.
    pub fn observe(&mut self, name: &str, measures: Vec<Value>) -> Expr {
        let measure = measures.into_iter().exactly_one().unwrap_or_else(|measures| {
            let parts = measures.enumerate().map(|(at, measure)| {
                let part = self.names.identifier(&format!("{name}_part{}", at + 1));
                self.observe(&part, vec![measure])
            });
            written(&sum(parts.collect_vec()))
        });
        self.put("observe", name, measure);
        Expr::name(name)
    }

    /// Adds a rule under `wanted`, or a name like it.
    pub fn rule(&mut self, wanted: &str, rewrite: &Rewrite, delay: &Expr) {
        let name = self.rule_names.label(wanted);
        self.put("rules", &name, rewrite.with("delay", delay));
    }

    /// The delay of a rule with this rate, which must not be a negative constant.
    pub fn exponential(&self, rate: Expr, span: &Span) -> Checked<Expr> {
        let is_invalid = |rate: f64| rate < 0.0 || rate.is_nan();
        if rate.names().next().is_none() && self.value(&rate).is_some_and(is_invalid) {
            return fault(span, "a rate must be a number, and not negative");
        }
        Ok(call("exponential", [rate]))
    }

    pub fn finish(mut self, source: &Source) -> Result<Model> {
        self.section("nodes");
        self.sections.insert("start".to_owned(), self.start.into());
        self.sections.extend(self.time.map(|time| ("time".to_owned(), time.into())));
        let model = Model::from_value(self.sections.into());
        let model = model.with_context(|| format!("{} makes no rule model", source.name()))?;
        let text = source.text();
        for (span, note) in self.notes.iter().sorted_by_key(|(span, _)| span.start).dedup() {
            let line = line_number(&text, span.start);
            progress::note(format!("{}, line {line}: {note}", source.name()));
        }
        Ok(model)
    }
}

/// The definitions that are being read, each for the sake of the one before it.
#[derive(Default)]
pub struct Trail<'a>(Vec<&'a str>);

impl<'a> Trail<'a> {
    pub fn enter(&mut self, name: &'a str, span: &Span) -> Checked {
        if self.0.contains(&name) {
            return fault(span, format!("`{name}` depends on itself"));
        } else if self.0.len() == LONGEST_TRAIL {
            return unsupported(
                span,
                format!("over {LONGEST_TRAIL} definitions that each read a later one"),
            );
        }
        self.0.push(name);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }
}

/// Refuses an expression that has grown too large or too deep by having its functions spelt out.
pub fn check_size(expr: &Expr, span: &Span) -> Checked {
    let (mut level, mut size) = (vec![expr], 0);
    for _ in 0..cosym_core::limits::NESTING.get() {
        size += level.len();
        level = level.into_iter().flat_map(Expr::children).collect();
        if level.is_empty() && size <= LARGEST_EXPRESSION {
            return Ok(());
        }
    }
    unsupported(span, "a formula that is this large once its functions are spelt out")
}

struct Values<'a>(&'a HashMap<String, f64>);

impl Scope for Values<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        let value = self.0.get(name).filter(|_| field.is_none()).ok_or_else(String::new)?;
        Ok(Binding::Constant((*value).into(), Type::Float))
    }
}
