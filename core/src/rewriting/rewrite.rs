//! Rules and steps: what they look for, and what they change.

use super::{Delay, Named, Pattern};
use crate::expression::Expr;

/// A pattern, and conditions on what lies around its matches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// What is matched.
    pub when: Pattern,
    /// The `unless` conditions, then the `requires` conditions.
    pub conditions: Vec<Condition>,
}

impl Query {
    /// The pattern, then those of the conditions.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        std::iter::once(&self.when).chain(self.conditions.iter().map(|c| &c.pattern))
    }
}

impl From<Pattern> for Query {
    fn from(when: Pattern) -> Query {
        Query { when, conditions: Vec::new() }
    }
}

/// Something that must, or must not, be found around a match.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// Its own nodes and edges differ from those of the match.
    pub pattern: Pattern,
    /// True for `requires`, false for `unless`.
    pub wanted: bool,
}

/// A change of the graph at a match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewrite {
    /// Where it applies.
    pub query: Query,
    /// The new nodes and edges.
    pub create: Pattern,
    /// New values of attributes.
    pub set: Vec<Assignment>,
    /// The names of the nodes and edges that go.
    pub delete: Vec<String>,
    /// Further changes, each made at every match of its own around this one.
    pub each: Vec<Rewrite>,
    /// Its `let`: values that are worked out once, in order, for the rest to read.
    pub locals: Vec<Named<Expr>>,
    /// In a part of `each`, how likely a match is to be taken.
    pub probability: Option<Expr>,
    /// In a part of `each`, how often it is applied at a match.
    pub times: Option<Expr>,
}

impl Rewrite {
    /// This change, then those of its `each`.
    pub fn parts(&self) -> impl Iterator<Item = &Rewrite> + Clone {
        std::iter::once(self).chain(&self.each)
    }

    /// Whether it deletes the node or edge called `name`.
    pub fn deletes(&self, name: &str) -> bool {
        self.delete.iter().any(|deleted| deleted == name)
    }

    /// Whether it changes nothing.
    pub fn is_idle(&self) -> bool {
        self.parts()
            .all(|part| part.create.is_empty() && part.set.is_empty() && part.delete.is_empty())
    }
}

/// `node.attribute: value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// The name of the node, or of an edge.
    pub node: String,
    /// The attribute.
    pub attribute: String,
    /// Evaluated in the old state.
    pub value: Expr,
}

/// A rewrite that happens by itself, after a delay.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Its name.
    pub name: String,
    /// What it does, and where.
    pub rewrite: Rewrite,
    /// How long a match waits.
    pub delay: Delay,
    /// For abstraction: in how many ways hidden nodes complete a match of the kept ones.
    pub hidden_matches: Option<Expr>,
}

/// A step of `start` or of an intervention.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A rewrite without a delay.
    Rewrite {
        /// What it does, and where.
        rewrite: Box<Rewrite>,
        /// How often it is applied at each match; once if absent.
        times: Option<Expr>,
        /// How many matches are drawn at random; if absent, it is applied at all.
        pick: Option<Expr>,
    },
    /// Takes in the graph that the run is given.
    Import(Import),
}

/// How a given topology becomes nodes and edges.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    /// The type of nodes that name none.
    pub nodes: Option<String>,
    /// The kind of edges that name none.
    pub edges: Option<String>,
    /// The integer attribute that gets each node's number.
    pub numbered: Option<String>,
    /// What is done instead when no graph is given.
    pub otherwise: Vec<Step>,
}
