//! Other names for the nodes and edges of a rule.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Assignment, Condition, Named, Pattern, PatternEdge, PatternNode, Query, Rewrite,
};

/// A part of a rule that names nodes and edges.
pub trait Renamed {
    /// A copy in which each node and edge is called what `rename` gives for its name.
    fn renamed(&self, rename: &impl Fn(&str) -> String) -> Self;
}

impl Renamed for Expr {
    fn renamed(&self, rename: &impl Fn(&str) -> String) -> Expr {
        self.substituted(&|node, attribute| Some(Expr::attribute(&rename(node), attribute?)))
    }
}

impl Renamed for Pattern {
    fn renamed(&self, rename: &impl Fn(&str) -> String) -> Pattern {
        let node = |node: &PatternNode| PatternNode::new(&rename(&node.name), &node.node_type);
        let edge = |edge: &PatternEdge| PatternEdge {
            name: rename(&edge.name),
            ends: edge.ends.each_ref().map(|end| rename(end)),
            ..edge.clone()
        };
        Pattern {
            nodes: self.nodes.iter().map(node).collect(),
            edges: self.edges.iter().map(edge).collect(),
            guard: self.guard.as_ref().map(|guard| guard.renamed(rename)),
        }
    }
}

impl Renamed for Query {
    fn renamed(&self, rename: &impl Fn(&str) -> String) -> Query {
        let condition = |c: &Condition| Condition { pattern: c.pattern.renamed(rename), ..*c };
        Query {
            when: self.when.renamed(rename),
            conditions: self.conditions.iter().map(condition).collect(),
        }
    }
}

impl Renamed for Rewrite {
    fn renamed(&self, rename: &impl Fn(&str) -> String) -> Rewrite {
        let local = |one: &Named<Expr>| Named::new(&one.name, one.value.renamed(rename));
        let assignment = |a: &Assignment| Assignment {
            node: rename(&a.node),
            attribute: a.attribute.clone(),
            value: a.value.renamed(rename),
        };
        Rewrite {
            query: self.query.renamed(rename),
            create: self.create.renamed(rename),
            set: self.set.iter().map(assignment).collect(),
            delete: self.delete.iter().map(|name| rename(name)).collect(),
            each: self.each.iter().map(|part| part.renamed(rename)).collect(),
            locals: self.locals.iter().map(local).collect(),
            probability: self.probability.as_ref().map(|value| value.renamed(rename)),
            times: self.times.as_ref().map(|value| value.renamed(rename)),
        }
    }
}
