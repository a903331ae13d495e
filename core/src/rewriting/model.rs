//! A rule model, as a checked syntax tree.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Query, Rewrite, Rule, Step, Table};
use crate::expression::{Expr, ExprKind, Type};
use crate::suggest;

/// A stochastic graph transformation system. `docs/rules.md` gives the meaning of its parts.
///
/// It serialises to the structure of its YAML file, and is checked when it is deserialised.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// How long it is simulated, unless users say otherwise.
    pub time: Option<f64>,
    /// Constants that a run may set, with their values at time 0.
    pub parameters: Vec<Named<Literal>>,
    /// The formulas of the parameters that follow from others. Each reads only those before it.
    pub derived: Vec<Named<Expr>>,
    /// Constants by index.
    pub tables: Vec<Named<Table>>,
    /// The types of nodes.
    pub nodes: Vec<NodeType>,
    /// What each kind of edge may join.
    pub edges: Vec<Signature>,
    /// For the kinds of edge that have attributes, their defaults.
    pub edge_attributes: Vec<Named<Vec<Named<Literal>>>>,
    /// Read-only attributes. Each reads only those before it.
    pub aggregates: Vec<Aggregate>,
    /// What builds the start graph.
    pub start: Vec<Step>,
    /// The rules.
    pub rules: Vec<Rule>,
    /// What is measured. Each reads only those before it.
    pub observe: Vec<Named<Measure>>,
    /// What must never match.
    pub invariants: Vec<Named<Query>>,
    /// Conditions on observables that end a run.
    pub stop: Vec<Named<Expr>>,
    /// Steps that are applied during a run.
    pub interventions: Vec<Intervention>,
    /// The least and the most of each parameter, and of the time, at which it is known to hold.
    pub validated: Vec<Named<[f64; 2]>>,
}

/// An entry of a map whose order matters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Named<T> {
    /// Its key.
    pub name: String,
    /// Its value.
    pub value: T,
}

impl<T> Named<T> {
    /// Gives `value` a name.
    pub fn new(name: impl Into<String>, value: T) -> Named<T> {
        Named { name: name.into(), value }
    }
}

/// The value that is called `name`.
pub fn find<'a, T>(entries: &'a [Named<T>], name: &str) -> Option<&'a T> {
    entries.iter().find(|entry| entry.name == name).map(|entry| &entry.value)
}

/// The value of a parameter or an attribute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Literal {
    /// Its type in expressions.
    pub fn value_type(&self) -> Type {
        match self {
            Literal::Bool(_) => Type::Bool,
            Literal::Int(_) => Type::Int,
            Literal::Float(_) => Type::Float,
            Literal::Text(_) => Type::Text,
        }
    }

    /// Its value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Literal::Int(value) => Some(value as f64),
            Literal::Float(value) => Some(value),
            _ => None,
        }
    }
}

impl From<&Literal> for Expr {
    fn from(literal: &Literal) -> Expr {
        Expr::from(match literal.clone() {
            Literal::Bool(value) => ExprKind::Bool(value),
            Literal::Int(value) => ExprKind::Int(value),
            Literal::Float(value) => ExprKind::Float(value),
            Literal::Text(text) => ExprKind::Text(text),
        })
    }
}

/// A type of node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeType {
    /// Its name.
    pub name: String,
    /// Its attributes, with their defaults.
    pub attributes: Vec<Named<Literal>>,
}

/// A pair of node types that a kind of edge may join.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The kind of edge.
    pub kind: String,
    /// The types of its source and its target.
    pub ends: [String; 2],
    /// Whether source and target are told apart.
    pub directed: bool,
}

impl Signature {
    /// Whether it allows an edge of `kind` from the first of `types` to the second.
    pub fn allows(&self, kind: &str, [source, target]: [&str; 2], directed: bool) -> bool {
        let joins = |a: &str, b: &str| self.ends[0] == a && self.ends[1] == b;
        self.kind == kind
            && self.directed == directed
            && (joins(source, target) || !directed && joins(target, source))
    }
}

/// An attribute that always follows from the graph around its node.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    /// The type that has the attribute.
    pub owner: String,
    /// The attribute.
    pub name: String,
    /// What is counted. [`super::SELF`] is bound from outside.
    pub query: Query,
    /// What its value is.
    pub gathers: Gathered,
}

/// The value of an aggregate.
#[derive(Clone, Debug, PartialEq)]
pub enum Gathered {
    /// The number of matches.
    Count,
    /// The sum over the matches of an integer or a float.
    Sum(Expr, Type),
    /// A number that two nodes share just if they are in one component.
    Component(Subgraph),
    /// The number of nodes in the node's component.
    ComponentSize(Subgraph),
}

/// A part of the graph, whatever the edges' direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Subgraph {
    /// The types of its nodes.
    pub nodes: Vec<String>,
    /// The kinds of its edges; all, if empty.
    pub via: Vec<String>,
}

/// A count of some components, or a sum over them. Its expressions read [`Census::NAMES`].
#[derive(Clone, Debug, PartialEq)]
pub struct Census {
    /// Whose components.
    pub of: Subgraph,
    /// A match of this is in the component of its first node.
    pub containing: Option<Query>,
    /// Which components count; by default those that contain a match, or else all.
    pub filter: Option<Expr>,
    /// What each counts for; by default 1.
    pub sum: Option<Expr>,
}

impl Census {
    /// A component's numbers of nodes, of edges, and of matches of [`Census::containing`].
    pub const NAMES: [&str; 3] = ["size", "edges", "matches"];
}

/// What an observable measures.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// The number of matches or, with an expression, its sum over them.
    Matches(Query, Option<Expr>),
    /// An expression over earlier observables.
    Formula(Expr),
    /// The mean over time, so far, of an expression over earlier observables.
    Average(Expr),
    /// The highest value, so far, of such an expression.
    Peak(Expr),
    /// When it first had that value.
    PeakTime(Expr),
    /// Whole components that pass a test.
    Census(Box<Census>),
    /// Something about the components of a part of the graph, whatever the edges' direction.
    Paths {
        /// What is asked.
        question: Connectivity,
        /// The types of the nodes that count.
        nodes: Vec<String>,
        /// The kinds of the edges that count; all, if empty.
        via: Vec<String>,
    },
}

/// A question about connected components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connectivity {
    /// How many there are.
    Components,
    /// How many nodes the largest has.
    Largest,
    /// The share of pairs of nodes with no path between them.
    Disconnected,
}

impl Connectivity {
    /// The key that asks it in a model.
    pub fn key(self) -> &'static str {
        ["components", "largest", "disconnected"][self as usize]
    }
}

/// Steps that are applied during a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervention {
    /// Its name.
    pub name: String,
    /// When it happens.
    pub trigger: Trigger,
    /// What it does.
    pub steps: Vec<Step>,
    /// New values of parameters, which it gives before its steps.
    pub set: Vec<Named<Expr>>,
}

/// When an intervention happens.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    /// At each of these times.
    At(Vec<Expr>),
    /// At a first time, again after each period, and not after a last time.
    #[expect(missing_docs, reason = "the names say it all")]
    Every { first: Expr, period: Expr, last: Option<Expr> },
    /// Each time that this condition on observables turns true.
    Whenever(Expr),
}

impl Model {
    /// The steps of `start` and of the interventions, and those that they take `otherwise`.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        let steps = self.start.iter().chain(self.interventions.iter().flat_map(|i| &i.steps));
        steps.flat_map(|step| match step {
            Step::Import(import) => &import.otherwise[..],
            Step::Rewrite { .. } => std::slice::from_ref(step),
        })
    }

    /// Whether `start` says where a given graph goes.
    pub fn imports(&self) -> bool {
        self.start.iter().any(|step| matches!(step, Step::Import(_)))
    }

    /// The rewrites of all rules and steps.
    pub fn rewrites(&self) -> Vec<&Rewrite> {
        let of_steps = self.steps().filter_map(|step| match step {
            Step::Rewrite { rewrite, .. } => Some(&**rewrite),
            Step::Import(_) => None,
        });
        of_steps.chain(self.rules.iter().map(|rule| &rule.rewrite)).collect()
    }

    /// The node type called `name`.
    pub fn node_type(&self, name: &str) -> Option<&NodeType> {
        self.nodes.iter().find(|node_type| node_type.name == name)
    }

    /// The aggregate `owner.name`.
    pub fn aggregate(&self, owner: &str, name: &str) -> Option<&Aggregate> {
        self.aggregates.iter().find(|aggregate| aggregate.owner == owner && aggregate.name == name)
    }

    /// The rule called `name`.
    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    /// Gives a parameter another value. An integer parameter may become a float if the model still
    /// passes its checks then. Those that are derived from it follow; if it was derived, it is no more.
    pub fn set(&mut self, name: &str, value: Literal) -> Result<()> {
        let known = || self.parameters.iter().map(|parameter| &parameter.name);
        let place = known().position(|known| known == name);
        let place = place.with_context(|| suggest::unknown("parameter", name, known()))?;
        ensure!(value.number().is_none_or(f64::is_finite), "`{name}` must be a finite number");
        self.derived.retain(|formula| formula.name != name);
        let old = self.parameters[place].value.value_type();
        self.parameters[place].value = match (old, value) {
            (Type::Float, Literal::Int(value)) => Literal::Float(value as f64),
            (Type::Int, Literal::Float(value)) if value as i64 as f64 == value => {
                Literal::Int(value as i64)
            }
            (Type::Int, value @ Literal::Float(_)) => {
                let mut retyped = self.clone();
                retyped.parameters[place].value = value.clone();
                retyped.checked().with_context(|| format!("`{name}` must be a whole number"))?;
                value
            }
            (_, value) if value.value_type() == old => value,
            (_, value) => bail!("`{name}` must be {old}, not {}", serde_json::json!(value)),
        };
        if !self.derived.is_empty() {
            *self = self.checked()?;
        }
        Ok(())
    }

    /// As [`Model::set`], from `name=value` or `a=1,b=2` as typed on a command line.
    pub fn set_from_text(&mut self, setting: &str) -> Result<()> {
        if setting.contains(',') && setting.split(',').all(|part| part.contains('=')) {
            return setting.split(',').try_for_each(|part| self.set_from_text(part));
        }
        let parts = setting.split_once('=').map(|(name, text)| (name.trim(), text.trim()));
        let (name, text) =
            parts.with_context(|| format!("expected name=value, not `{setting}`"))?;
        let is_text = matches!(find(&self.parameters, name), Some(Literal::Text(_)));
        let value = (text.parse().map(Literal::Int).ok())
            .or(text.parse().map(Literal::Float).ok())
            .or(text.to_lowercase().parse().map(Literal::Bool).ok())
            .filter(|_| !is_text);
        self.set(name, value.unwrap_or_else(|| Literal::Text(text.trim_matches('"').to_owned())))
    }
}
