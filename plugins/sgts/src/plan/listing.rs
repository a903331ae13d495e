//! Plans for holding the matches of a pattern one by one.
//!
//! Each node of the pattern has a mark, a stored bit that says whether a node is in its class. Marks
//! and edges change one at a time. At each change an anchor finds the candidates that it is part of,
//! and when the event is over each of those is compared with the table. So a match that holds before
//! and after an event keeps its clock, whatever happened between.

use super::join::Join;
use super::search::Source;
use super::shape::Shape;
use super::{Class, Formula, Group, MatchFilter, Move, Plan, Reaction, RunningSum, Var};
use crate::store::layout::{Field, Variable};

/// What a listing's matches are held for.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// Each has a clock, for this rule.
    Rule(usize),
    /// Each counts at its first node.
    Aggregate(Variable),
    /// The value of each is added up at its first node.
    Sum(RunningSum),
    /// They are counted, or their values are summed.
    Count,
    /// Their comings and goings are recorded, for this probe.
    Probe(usize),
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub group: Group,
    pub owner: u32,
    pub purpose: Purpose,
    /// The length of a key: the nodes, then the edges.
    pub width: usize,
    /// Whether the pattern is one node, or one edge between two.
    pub is_one_element: bool,
    /// The mark of each node.
    pub marks: Vec<Field>,
    pub edges: usize,
    pub filter: MatchFilter,
    /// A number that is kept up to date for each match: its rate, or its term of a sum.
    pub value: Option<Formula>,
    /// If it stands in for a product: what it may cost for each event, and still be kept.
    pub income: i64,
}

/// Finds the candidates that a given node or edge is part of.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub listing: usize,
    /// The variable that is given.
    pub var: Var,
    pub is_edge: bool,
    /// The node, or the two nodes of the edge, with their marks.
    pub marks: Vec<(Var, Field)>,
    pub moves: Vec<Move>,
}

/// A shape whose classes are marks.
struct Marked {
    shape: Shape,
    /// For each node, its mark and the view that keeps it.
    marks: Vec<(Variable, usize)>,
}

impl Marked {
    fn mark_of(&self, node: Var) -> (Variable, usize) {
        self.marks[self.shape.nodes.iter().position(|(var, _)| *var == node).expect("it is a node")]
    }
}

/// In the middle of an event only marks, and the keys that they are indexed under, are consistent.
impl Source for Marked {
    fn pool(&self, plan: &mut Plan, var: Var, _: &Class) -> Option<usize> {
        Some(plan.pooled(self.mark_of(var).1))
    }

    fn join_view(&self, plan: &mut Plan, join: &Join, _: &Class) -> Option<(usize, Field)> {
        let [from, to] = [join.from, join.to].map(|(var, key)| {
            Some(self.mark_of(var).1)
                .filter(|&view| plan.views[view].weight_factors.key == Some(key))
        });
        Some((to?, plan.views[from?].join_index?.indexed_key))
    }
}

impl Plan {
    pub(super) fn add_listing(
        &mut self,
        shape: &Shape,
        purpose: Purpose,
        value: Option<Formula>,
        group: Group,
    ) -> usize {
        let nothing = Marked { shape: Shape::default(), marks: Vec::new() };
        let main = self.marked(&nothing, shape, group);
        self.add_anchors(&main, shape, shape.guards.iter().chain(&value), group);
        for (condition, _) in &shape.conditions {
            let both = self.marked(&main, condition, group);
            self.add_anchors(&both, condition, &condition.guards, group);
        }
        let guards = shape.conditions.iter().flat_map(|(inner, _)| &inner.guards);
        for formula in guards.chain(&shape.guards).chain(&value).filter(|_| shape.nodes.is_empty())
        {
            for &read in &formula.inputs.varying {
                self.values[read].listings.push(self.listings.len());
            }
        }
        let listing = Listing {
            group,
            owner: self.owner(),
            purpose,
            width: shape.vars.len(),
            is_one_element: shape.is_one_element(),
            marks: main.marks.iter().map(|(mark, _)| mark.field).collect(),
            edges: shape.edges.len(),
            filter: self.filter(shape, Some(group)),
            value,
            income: 0,
        };
        self.listings.push(listing);
        self.listings.len() - 1
    }

    /// `outer` and `inner` as one shape.
    fn marked(&mut self, outer: &Marked, inner: &Shape, group: Group) -> Marked {
        let mut both = Marked { shape: outer.shape.clone(), marks: outer.marks.clone() };
        both.shape.vars.clone_from(&inner.vars);
        both.shape.edges.extend(&inner.edges);
        both.shape.joins.extend(&inner.joins);
        for (var, class) in &inner.nodes {
            let key = inner.all_joins().find(|join| join.to.0 == *var).map(|join| join.to.1);
            let view = self.indexed_view(class, key, group);
            let mark = self.stored(view);
            both.shape.nodes.push((*var, Class::flagged(class.node_type, mark)));
            both.marks.push((mark, view));
        }
        both
    }

    /// Anchors `whole` at each node and edge of its part `own`, and at what `formulas` read.
    fn add_anchors<'a>(
        &mut self,
        whole: &Marked,
        own: &Shape,
        formulas: impl IntoIterator<Item = &'a Formula>,
        group: Group,
    ) {
        for &(node, _) in &own.nodes {
            let anchor = self.add_anchor(whole, node, &[]);
            self.views[whole.mark_of(node).1].anchors.push(anchor);
        }
        for edge in &own.edges {
            let [a, b] = edge.ends;
            let is_symmetric = edge.ports[0] == edge.ports[1] && a != b;
            for ends in [[a, b], [b, a]].iter().take(1 + usize::from(is_symmetric)) {
                let anchor = self.add_anchor(whole, edge.var, ends);
                self.edge_reactions[edge.relation].anchors.push((group, anchor));
            }
        }
        let mut reads: Vec<_> = formulas.into_iter().flat_map(|formula| &formula.reads).collect();
        reads.sort_unstable();
        for reads in reads.chunk_by(|a, b| a.0 == b.0) {
            let anchor = self.add_anchor(whole, reads[0].0, &[]);
            for (_, trigger) in reads {
                self.on_change(*trigger, group, Reaction::Revisit(anchor as u32));
            }
        }
    }

    fn add_anchor(&mut self, whole: &Marked, var: Var, ends: &[Var]) -> usize {
        let moves = self.moves(&whole.shape, [&[var], ends].concat(), whole);
        let (is_edge, node) = (!ends.is_empty(), [var]);
        let nodes = if is_edge { ends } else { &node };
        let marks = nodes.iter().map(|&node| (node, whole.mark_of(node).0.field)).collect();
        self.anchors.push(Anchor { listing: self.listings.len(), var, is_edge, marks, moves });
        self.anchors.len() - 1
    }
}
