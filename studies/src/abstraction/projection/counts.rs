//! Counts of hidden nodes, which the abstract model stores as attributes.

use anyhow::{Result, bail};
use cosym_core::Names;
use cosym_core::expression::{Binding, Expr, ExprKind, Operator, Program, Scope, Type};
use cosym_core::rewriting::{
    Aggregate, Direction, Gathered, Literal, Model, Named, Pattern, PatternEdge, PatternNode, SELF,
    find,
};
use cosym_rules::Renamed;
use itertools::Itertools;

/// What a count's terms call the hidden node.
const COUNTED: &str = "counted";

/// One way in which a node can be joined to another, as the first sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub kind: String,
    /// As in a path that leads away from the node.
    pub direction: Direction,
    /// The type at the other end.
    pub far: String,
}

impl Hook {
    /// The hook of `edge` at `node`, where the other end is of the type `far`.
    pub fn of(edge: &PatternEdge, node: &str, far: &str) -> Hook {
        let direction = match edge.direction {
            Direction::Undirected => Direction::Undirected,
            _ if edge.source_and_target()[0] == node => Direction::Right,
            _ => Direction::Left,
        };
        Hook { kind: edge.kind.clone(), direction, far: far.to_owned() }
    }

    /// Every hook that the model allows at a type.
    pub fn all(model: &Model, node_type: &str) -> Vec<Hook> {
        let ends = model
            .edges
            .iter()
            .cartesian_product([0, 1])
            .filter(|(s, end)| s.ends[*end] == node_type);
        let hooks = ends.map(|(signature, end)| Hook {
            kind: signature.kind.clone(),
            direction: if signature.directed {
                [Direction::Right, Direction::Left][end]
            } else {
                Direction::Undirected
            },
            far: signature.ends[1 - end].clone(),
        });
        hooks.dedup().collect()
    }

    pub fn edge(&self, name: &str, node: &str, far: &str) -> PatternEdge {
        let ends = [node, far].map(str::to_owned);
        PatternEdge {
            name: name.to_owned(),
            kind: self.kind.clone(),
            ends,
            direction: self.direction,
        }
    }
}

/// An aggregate of a kept type that counts hidden nodes of one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Count {
    pub owner: String,
    pub name: String,
    pub hidden: String,
    /// How the counted nodes hang on the owner. Without one, all are counted, wherever they are.
    pub hook: Option<Hook>,
    /// What holds for a counted node.
    pub terms: Vec<Expr>,
}

/// The terms of a guard that are about `node` alone, as a count would have them.
pub fn terms_about(guard: &[&Expr], node: &str) -> Vec<Expr> {
    let is_about =
        |term: &&&Expr| term.attributes().map(|(name, _)| name).all_equal_value() == Ok(node);
    let terms = guard.iter().filter(is_about).map(|term| term.renamed(&|_| COUNTED.to_owned()));
    terms.sorted_by_key(Expr::to_string).unique_by(Expr::to_string).collect()
}

/// Whether an aggregate counts all the nodes of a type.
pub fn is_population(aggregate: &Aggregate, node_type: &str) -> bool {
    let Aggregate { query, gathers, .. } = aggregate;
    matches!(&query.when.nodes[..], [only] if only.node_type == node_type)
        && (query.when.edges.is_empty() && query.when.guard.is_none())
        && (query.conditions.is_empty() && *gathers == Gathered::Count)
}

impl Count {
    /// The count that an aggregate over hidden nodes is.
    pub fn of(aggregate: &Aggregate) -> Result<Count> {
        let Aggregate { owner, name, query, gathers } = aggregate;
        let (guard, edges) = (query.when.terms(), &query.when.edges[..]);
        if let ([node], [] | [_], []) = (&query.when.nodes[..], edges, &query.conditions[..])
            && *gathers == Gathered::Count
            && edges.iter().all(|edge| edge.touches(SELF) && edge.touches(&node.name))
            && guard.iter().all(|term| !terms_about(&[term], &node.name).is_empty())
        {
            let hook = edges.first().map(|edge| Hook::of(edge, &node.name, owner));
            let terms = terms_about(&guard, &node.name);
            return Ok(Count {
                owner: owner.clone(),
                name: name.clone(),
                hidden: node.node_type.clone(),
                hook,
                terms,
            });
        }
        bail!(
            "the aggregate `{owner}.{name}` cannot be stored: its updates can be derived only if it is \
             one hidden node, at most one edge from it to `self`, and a guard on that node"
        )
    }

    pub fn aggregate(&self) -> Aggregate {
        let when = Pattern {
            nodes: vec![PatternNode::new(COUNTED, &self.hidden)],
            edges: self.hook.iter().map(|hook| hook.edge("#", COUNTED, SELF)).collect(),
            guard: Expr::chain(Operator::And, self.terms.clone()),
        };
        let (owner, name) = (self.owner.clone(), self.name.clone());
        Aggregate { owner, name, query: when.into(), gathers: Gathered::Count }
    }

    /// Whether it counts the nodes of which just these terms hold.
    pub fn has_terms(&self, terms: &[Expr]) -> bool {
        self.terms.iter().map(Expr::to_string).eq(terms.iter().map(Expr::to_string))
    }

    pub fn reads(&self, attribute: &str) -> bool {
        self.terms.iter().flat_map(Expr::attributes).any(|(_, read)| read == attribute)
    }

    /// Whether a node of which `facts` are known passes the count's terms, if that follows.
    pub fn admits(&self, model: &Model, facts: &Facts) -> Option<bool> {
        let truths =
            self.terms.iter().map(|term| facts.truth(model, &self.hidden, term)).collect_vec();
        if truths.contains(&Some(false)) {
            Some(false)
        } else {
            truths.iter().all(Option::is_some).then_some(true)
        }
    }
}

/// What is known of a hidden node's attributes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    holding: Vec<Expr>,
    values: Vec<Named<Expr>>,
}

impl Facts {
    /// Of a node for which `terms`, from [`terms_about`], hold.
    pub fn of_terms(terms: Vec<Expr>) -> Facts {
        let value = |term: &Expr| {
            let (read, value) = match &term.kind {
                ExprKind::Not(inner) => (&**inner, ExprKind::Bool(false).into()),
                ExprKind::Binary(Operator::Equal, pair) => (&pair[0], pair[1].clone()),
                _ => (term, ExprKind::Bool(true).into()),
            };
            let ExprKind::Variable(_, Some(attribute)) = &read.kind else { return None };
            Some(Named::new(attribute, value))
        };
        Facts { values: terms.iter().filter_map(value).collect(), holding: terms }
    }

    /// Of a new node.
    pub fn of_defaults(defaults: &[Named<Literal>]) -> Facts {
        let value =
            |default: &Named<Literal>| Named::new(&default.name, Expr::from(&default.value));
        Facts { holding: Vec::new(), values: defaults.iter().map(value).collect() }
    }

    /// What is known once an attribute is set to `value`.
    pub fn set(&mut self, attribute: &str, value: &Expr) {
        self.holding.retain(|term| term.attributes().all(|(_, read)| read != attribute));
        self.values.retain(|known| known.name != attribute);
        self.values.push(Named::new(attribute, value.clone()));
    }

    /// Whether a term from [`terms_about`] holds, if that follows.
    pub fn truth(&self, model: &Model, node_type: &str, term: &Expr) -> Option<bool> {
        if self.holding.iter().any(|known| known.to_string() == term.to_string()) {
            return Some(true);
        }
        let filled = term.substituted(&|_, attribute| find(&self.values, attribute?).cloned());
        let mut scope = Unknowns { model, node_type, texts: Names::default() };
        Some(Program::compile(&filled, &mut scope, Type::Bool).ok()?.constant()?.as_bool())
    }
}

/// A scope in which no variable has a known value.
struct Unknowns<'a> {
    model: &'a Model,
    node_type: &'a str,
    texts: Names,
}

impl Scope for Unknowns<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        let default = match field {
            Some(attribute) => {
                self.model.node_type(self.node_type).and_then(|t| find(&t.attributes, attribute))
            }
            None => find(&self.model.parameters, name),
        };
        default.map(|default| Binding::Slot(0, default.value_type())).ok_or_else(String::new)
    }

    fn text(&mut self, literal: &str) -> Result<Binding, String> {
        Ok(Binding::Constant(i64::from(self.texts.intern(literal)).into(), Type::Text))
    }
}
