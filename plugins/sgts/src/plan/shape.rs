//! A query with its names numbered, and as much of it as possible moved into its nodes' classes.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, INDEXED, Operator, Type};
use cosym_core::rewriting::{Condition, Pattern, PatternEdge, Query};
use itertools::Itertools;

use super::formula::{Bound, find_node};
use super::join::Join;
use super::values::Changes;
use super::{Class, Formula, Group, Plan, Var};
use crate::store::layout::{Port, RelationId, Variable};

#[derive(Clone, Copy, Debug)]
pub struct ShapeEdge {
    pub var: Var,
    pub relation: RelationId,
    /// In the order of the relation's ports.
    pub ends: [Var; 2],
    pub ports: [Port; 2],
}

impl ShapeEdge {
    /// The side that `node` is on, if it is an end.
    pub fn side_of(&self, node: Var) -> Option<usize> {
        self.ends.iter().position(|&end| end == node)
    }

    pub fn is_loop(&self) -> bool {
        self.ends[0] == self.ends[1]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Those bound from outside, then its own nodes, then its own edges.
    pub vars: Vec<Bound>,
    pub nodes: Vec<(Var, Class)>,
    pub edges: Vec<ShapeEdge>,
    /// The terms of the guard that belong to no single node.
    pub guards: Vec<Formula>,
    /// The guards that searches can look up.
    pub joins: Vec<Join>,
    /// The conditions that the classes do not settle, each with whether it is wanted.
    pub conditions: Vec<(Shape, bool)>,
}

impl Shape {
    pub fn needs_filter(&self) -> bool {
        !self.guards.is_empty() || !self.conditions.is_empty()
    }

    /// Its joins, and those of its conditions.
    pub fn all_joins(&self) -> impl Iterator<Item = &Join> {
        self.joins.iter().chain(self.conditions.iter().flat_map(|(inner, _)| &inner.joins))
    }

    /// Whether it is one node, one edge between two, or nothing.
    pub fn is_one_element(&self) -> bool {
        match self.edges[..] {
            [edge] => self.nodes.len() == 2 && !edge.is_loop(),
            _ => self.vars.len() == 1,
        }
    }

    /// The nodes of the part that holds `root`, each with the edge to its parent and its side of that.
    pub fn hang(&self, root: Var) -> Vec<(Var, Option<(&ShapeEdge, usize)>)> {
        let mut part = vec![(root, None)];
        for next in 0.. {
            let Some(&(parent, _)) = part.get(next) else { break };
            for edge in &self.edges {
                if let Some(side) = edge.side_of(parent)
                    && part.iter().all(|(node, _)| *node != edge.ends[1 - side])
                {
                    part.push((edge.ends[1 - side], Some((edge, 1 - side))));
                }
            }
        }
        part
    }

    /// The nodes of each part that edges hold together.
    pub fn parts(&self) -> Vec<Vec<Var>> {
        let mut parts: Vec<Vec<Var>> = Vec::new();
        for (node, _) in &self.nodes {
            if !parts.iter().flatten().contains(node) {
                parts.push(self.hang(*node).into_iter().map(|(node, _)| node).sorted().collect());
            }
        }
        parts
    }

    pub fn class_of(&self, node: Var) -> &Class {
        &self.nodes.iter().find(|(var, _)| *var == node).expect("the node is its own").1
    }

    /// The pairs of nodes that only a comparison keeps from being the same.
    pub fn clashes(&self) -> Vec<[Var; 2]> {
        let are_joined = |a, b| self.edges.iter().any(|e| e.ends == [a, b] || e.ends == [b, a]);
        let pairs = self.nodes.iter().tuple_combinations();
        pairs
            .filter(|((a, first), (b, second))| {
                first.node_type == second.node_type && !are_joined(*a, *b)
            })
            .map(|((a, _), (b, _))| [*a, *b])
            .collect()
    }
}

/// The one node whose attributes `expr` reads.
pub fn sole_node(expr: &Expr) -> Option<&str> {
    expr.attributes().map(|(node, _)| node).all_equal_value().ok()
}

/// Whether a term has no value for some nodes, so that only a whole match may be asked about it.
fn may_fail(term: &Expr) -> bool {
    term.parts().iter().any(|part| match &part.kind {
        ExprKind::Binary(Operator::Remainder | Operator::Power, pair) => reads_a_node(&pair[1]),
        ExprKind::Call(name, _) => name == "floor" || name == "ceil" || name.ends_with(INDEXED),
        _ => false,
    })
}

fn reads_a_node(expr: &Expr) -> bool {
    expr.attributes().next().is_some()
}

impl Plan {
    /// The shape of a query inside `outer`. Counters that it needs are added to `group`; without a
    /// group it makes do with degrees.
    pub(super) fn shape(
        &mut self,
        query: &Query,
        outer: &[Bound],
        group: Option<Group>,
    ) -> Result<Shape> {
        let mut shape = self.bare_shape(&query.when, outer)?;
        let mut settled = vec![false; query.conditions.len()];
        let mut shapes = Vec::new();
        for condition in &query.conditions {
            shapes.push((self.bare_shape(&condition.pattern, &shape.vars)?, condition.wanted));
        }
        for index in (0..shapes.len()).filter(|_| outer.is_empty()) {
            for known in self.absorb(&mut shape, &shapes, index, &query.conditions, group) {
                settled[known] = true;
            }
            let Condition { pattern, wanted } = &query.conditions[index];
            if !settled[index] && !wanted && group.is_some() {
                settled[index] = self.rank(&mut shape, &query.when, pattern)?;
            }
        }
        shape.conditions = shapes
            .into_iter()
            .zip(settled)
            .filter(|(_, settled)| !settled)
            .map(|(c, _)| c)
            .collect();
        Ok(shape)
    }

    pub(super) fn bare_shape(&mut self, pattern: &Pattern, outer: &[Bound]) -> Result<Shape> {
        let mut shape = Shape { vars: outer.to_vec(), ..Shape::default() };
        let own = pattern
            .nodes
            .iter()
            .map(|n| Bound::Node(n.name.clone(), self.layout.type_id(&n.node_type)));
        let nodes = outer.iter().cloned().chain(own).collect_vec();
        let guard = pattern.guard.as_ref().map(|guard| self.with_totals(guard, &nodes));
        let mut terms = guard.iter().flat_map(|guard| guard.operands(Operator::And)).collect_vec();
        for node in &pattern.nodes {
            let node_type = self.layout.type_id(&node.node_type);
            let is_own = |term: &mut &Expr| self.is_about_one_node(term, &node.name);
            let own = terms.extract_if(.., is_own).collect_vec();
            shape.nodes.push((shape.vars.len() as Var, self.class(&node.name, node_type, &own)?));
            shape.vars.push(Bound::Node(node.name.clone(), node_type));
        }
        for edge in &pattern.edges {
            shape.edges.push(self.bind_edge(edge, &mut shape.vars));
        }
        if shape.vars.is_empty() {
            shape.vars.push(Bound::Filler);
        }
        shape.joins = self.grid_joins(&shape, &terms)?;
        for term in terms {
            shape.joins.extend(self.joins(&shape, term).into_iter().flatten());
            shape.guards.push(self.formula(term, &shape.vars, Type::Bool)?);
        }
        Ok(shape)
    }

    /// Whether a term can be part of a node's class. One that reads a total is not, or every node
    /// would have to be tested again whenever that changes.
    pub(super) fn is_about_one_node(&self, term: &Expr, node: &str) -> bool {
        let is_local = |name: &str| {
            self.value_named(name).is_some_and(|value| {
                value != Plan::INDEX && self.values[value].changes == Changes::InEachUse
            })
        };
        sole_node(term) == Some(node)
            && !may_fail(term)
            && !self.reads(term, Changes::AtEvents)
            && !term.names().any(is_local)
    }

    fn bind_edge(&self, edge: &PatternEdge, vars: &mut Vec<Bound>) -> ShapeEdge {
        let node = |name: &str| find_node(vars, name).expect("the model was checked");
        let (relation, ends) = self.layout.relation_of(edge, |name| node(name).1);
        let (ends, ports) = (ends.map(|name| node(name).0), self.layout.relations[relation].ports);
        vars.push(Bound::Edge(edge.name.clone(), relation));
        ShapeEdge { var: vars.len() as Var - 1, relation, ends, ports }
    }

    /// If `inner` is one edge from a node outside it to a node of its own: that node outside, and
    /// the side of the edge that it is on.
    pub(super) fn as_spoke(inner: &Shape) -> Option<(Var, usize)> {
        let ([(own, _)], [edge]) = (&inner.nodes[..], &inner.edges[..]) else { return None };
        let side = 1 - edge.side_of(*own)?;
        (!edge.is_loop() && !inner.needs_filter()).then_some((edge.ends[side], side))
    }

    /// The number of matches of a spoke at its node.
    pub(super) fn spoke_counter(
        &mut self,
        spoke: &Shape,
        side: usize,
        group: Option<Group>,
    ) -> Option<Variable> {
        let (edge, (_, class)) = (&spoke.edges[0], &spoke.nodes[0]);
        if class.is_trivial() {
            return Some(edge.ports[side].degree());
        }
        let child = self.plain_view(class, group?);
        let arm = self.arm(edge, side, child);
        Some(self.arms[arm].sum)
    }

    /// Turns a condition that is one edge into a test of a counter, and gives the conditions that
    /// this settles. The counter includes the edges to nodes of the match, which the condition does
    /// not, so the two agree only if no such edge can exist.
    fn absorb(
        &mut self,
        shape: &mut Shape,
        shapes: &[(Shape, bool)],
        index: usize,
        conditions: &[Condition],
        group: Option<Group>,
    ) -> Vec<usize> {
        let (spoke, wanted) = (&shapes[index].0, conditions[index].wanted);
        let Some((hub, side)) = Plan::as_spoke(spoke) else { return Vec::new() };
        let (port, far) = (spoke.edges[0].ports[side], &spoke.nodes[0].1);
        let leads_to = |edge: &ShapeEdge, node: Var| {
            (0..2).any(|side| {
                edge.ports[side] == port && [edge.ends[side], edge.ends[1 - side]] == [hub, node]
            })
        };
        let ban = |node: Var| {
            let bans = |(other, wanted): &(Shape, bool)| {
                let is_bare = !wanted && other.nodes.is_empty() && !other.needs_filter();
                is_bare && matches!(&other.edges[..], [edge] if leads_to(edge, node))
            };
            shapes.iter().position(bans).filter(|_| !shape.edges.iter().any(|e| leads_to(e, node)))
        };
        let rivals =
            shape.nodes.iter().filter(|(var, c)| *var != hub && c.node_type == far.node_type);
        let bans = rivals.map(|&(rival, _)| ban(rival)).collect_vec();
        let open = bans.iter().filter(|ban| ban.is_none()).count();
        let class = &mut shape.nodes[usize::from(hub)].1;
        if !wanted && open > 0 {
            if far.is_trivial() {
                class.require_few_neighbours(port, open);
            }
            return Vec::new();
        }
        let Some(counter) = self.spoke_counter(spoke, side, group) else { return Vec::new() };
        let (low, high) = if wanted { (1, counter.field.largest() as i64) } else { (0, 0) };
        class.require(counter, low, high);
        let implied = bans.into_iter().flatten().filter(|_| !wanted && far.is_trivial());
        implied.chain((open == 0).then_some(index)).collect()
    }
}
