//! Plans for finding the matches of a shape, given some of its nodes and edges.

use itertools::Itertools;

use super::formula::Bound;
use super::join::Join;
use super::shape::{Shape, ShapeEdge};
use super::{Class, Formula, Group, Plan, Var};
use crate::store::layout::{Field, Port};

/// Binds a node.
#[derive(Clone, Debug)]
pub struct Binder {
    pub var: Var,
    pub class: Class,
    /// The bound nodes that it could wrongly be.
    pub differs: Vec<Var>,
}

/// An edge from a bound node.
#[derive(Clone, Copy, Debug)]
pub struct Hop {
    pub from: Var,
    pub port: Port,
    pub edge: Var,
}

/// One level of a search.
#[derive(Clone, Debug)]
pub enum Move {
    /// Tries the members of this view, or else all nodes of the type.
    Scan(Binder, Option<usize>),
    /// Tries the nodes that a view has indexed under the value of a bound node's field.
    LookUp { binder: Binder, view: usize, from: Var, key: Field, grid: Option<usize> },
    /// Tries the neighbours along one edge.
    Walk(Binder, Hop),
    /// Walks the way with the fewest edges. A [`Move::Close`] for each way follows.
    WalkShortest(Binder, Vec<Hop>),
    /// Tries the edges between two bound nodes, from the one that has fewer.
    Close {
        hops: [Hop; 2],
        differs: Vec<Var>,
        /// Whether the edge may be the one that [`Move::WalkShortest`] took.
        may_be_bound: bool,
    },
}

/// What must still be checked of a match that has the right nodes and edges.
#[derive(Clone, Debug, Default)]
pub struct MatchFilter {
    pub guards: Vec<Formula>,
    /// A search, its guards, and whether it must succeed.
    pub conditions: Vec<(Vec<Move>, Vec<Formula>, bool)>,
}

impl MatchFilter {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.guards.is_empty() && self.conditions.is_empty()
    }
}

/// Finds all the matches of a shape.
#[derive(Clone, Debug, Default)]
pub struct Finder {
    pub moves: Vec<Move>,
    pub filter: MatchFilter,
    /// How much of the frame a match fills.
    pub width: usize,
}

impl Finder {
    /// What binds each of its nodes.
    pub fn binders(&self) -> impl Iterator<Item = &Binder> {
        self.moves.iter().filter_map(|own| match own {
            Move::Scan(binder, _)
            | Move::LookUp { binder, .. }
            | Move::Walk(binder, _)
            | Move::WalkShortest(binder, _) => Some(binder),
            Move::Close { .. } => None,
        })
    }
}

/// Where a search finds the nodes that no edge leads to.
pub trait Source {
    /// The view whose pool holds the nodes that can be `var`.
    fn pool(&self, plan: &mut Plan, var: Var, class: &Class) -> Option<usize>;

    /// The view that indexes the nodes that a join leads to, and where the other node has its key.
    fn join_view(&self, plan: &mut Plan, join: &Join, class: &Class) -> Option<(usize, Field)>;
}

/// Between events, views that are added to a group; without one, all rows are scanned.
impl Source for Option<Group> {
    fn pool(&self, plan: &mut Plan, _: Var, class: &Class) -> Option<usize> {
        self.map(|group| plan.members(class, group))
    }

    fn join_view(&self, plan: &mut Plan, join: &Join, class: &Class) -> Option<(usize, Field)> {
        self.map(|group| (plan.indexed_view(class, Some(join.to.1), group), join.from.1.field))
    }
}

/// The variables that are bound when the search of an inner shape starts.
pub fn outer_vars(shape: &Shape) -> Vec<Var> {
    (0..(shape.vars.len() - shape.nodes.len() - shape.edges.len()) as Var).collect()
}

fn hop(edge: &ShapeEdge, side: usize) -> Hop {
    Hop { from: edge.ends[side], port: edge.ports[side], edge: edge.var }
}

/// The variables among `bound` that stand for the same sort of thing as `var`.
fn alike(vars: &[Bound], bound: &[Var], var: Var) -> Vec<Var> {
    let is_alike = |other: &Var| match (&vars[usize::from(*other)], &vars[usize::from(var)]) {
        (Bound::Node(_, a), Bound::Node(_, b)) | (Bound::Edge(_, a), Bound::Edge(_, b)) => a == b,
        _ => false,
    };
    bound.iter().copied().filter(is_alike).collect()
}

impl Plan {
    pub(super) fn finder(&mut self, shape: &Shape, group: Option<Group>) -> Finder {
        let moves = self.moves(shape, outer_vars(shape), &group);
        Finder { moves, filter: self.filter(shape, group), width: shape.vars.len() }
    }

    /// With a group, nodes that no edge leads to are kept in pools, and are never scanned for.
    pub(super) fn filter(&mut self, shape: &Shape, group: Option<Group>) -> MatchFilter {
        let conditions = shape.conditions.iter();
        MatchFilter {
            guards: shape.guards.clone(),
            conditions: conditions
                .map(|(inner, wanted)| {
                    (self.finder(inner, group).moves, inner.guards.clone(), *wanted)
                })
                .collect(),
        }
    }

    /// The moves that bind the rest of a shape.
    pub(super) fn moves(
        &mut self,
        shape: &Shape,
        mut bound: Vec<Var>,
        source: &dyn Source,
    ) -> Vec<Move> {
        let (mut moves, mut walked) = (Vec::new(), Vec::new());
        loop {
            for edge in &shape.edges {
                if !bound.contains(&edge.var) && edge.ends.iter().all(|end| bound.contains(end)) {
                    let (hops, differs) =
                        ([hop(edge, 0), hop(edge, 1)], alike(&shape.vars, &bound, edge.var));
                    moves.push(Move::Close {
                        hops,
                        differs,
                        may_be_bound: walked.contains(&edge.var),
                    });
                    bound.push(edge.var);
                }
            }
            let ways_to = |node: Var| {
                let hops =
                    shape.edges.iter().filter_map(|edge| Some(hop(edge, 1 - edge.side_of(node)?)));
                hops.filter(|hop| bound.contains(&hop.from)).collect_vec()
            };
            let join_to = |node: Var| {
                shape.joins.iter().find(|join| join.to.0 == node && bound.contains(&join.from.0))
            };
            let unbound = shape.nodes.iter().filter(|(var, _)| !bound.contains(var));
            let Some((var, class)) =
                unbound.rev().max_by_key(|(var, _)| (ways_to(*var).len(), join_to(*var).is_some()))
            else {
                return moves;
            };
            let join = join_to(*var);
            let (hops, mut differs) = (ways_to(*var), alike(&shape.vars, &bound, *var));
            differs.retain(|other| hops.iter().all(|hop| hop.from != *other));
            let binder = Binder { var: *var, class: class.clone(), differs };
            bound.push(*var);
            moves.push(match hops[..] {
                [] => {
                    match join.and_then(|join| Some((join, source.join_view(self, join, class)?))) {
                        Some((join, (view, key))) => {
                            Move::LookUp { binder, view, from: join.from.0, key, grid: join.grid }
                        }
                        None => Move::Scan(binder, source.pool(self, *var, class)),
                    }
                }
                [hop] => {
                    bound.push(hop.edge);
                    Move::Walk(binder, hop)
                }
                _ => {
                    walked.extend(hops.iter().map(|hop| hop.edge));
                    Move::WalkShortest(binder, hops)
                }
            });
        }
    }
}
