//! Counts the matches of a pattern without cycles as sums of products.
//!
//! Each part of the pattern hangs from a root. A node's weight as a node of the pattern is the
//! number of ways to map everything below it: the product, over the arms, of the neighbours' summed
//! weights. A match is drawn from the root down. Nothing here keeps two nodes of the pattern from
//! falling on one node of the graph, so a draw may have to be rejected.

use anyhow::Result;
use cosym_core::expression::Expr;
use cosym_rules::Factors;
use itertools::Itertools;

use super::formula::{Bound, find_node};
use super::shape::{Shape, ShapeEdge, sole_node};
use super::{Class, Formula, Group, JoinIndex, Plan, Reaction, Sharing, Test, Var, Vicinity};
use crate::store::grid::cell_mask;
use crate::store::layout::{Field, Port, Variable};

/// Guesses by which a root is chosen: how much more often a weight changes through arms than through
/// the node's own attributes, and how many edges a node has where they can pile up.
const UPKEEP_OF_ARMS: usize = 2;
const CROWD: usize = 100;
const CROWD_AT_TARGET: usize = 150;

/// How a node's weight is worked out.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightFactors {
    /// Any other node weighs nothing.
    pub class: Class,
    /// Factors that are counters, each less the edges that twin arms have already taken.
    pub counters: Vec<(Variable, u64)>,
    /// Factors that are floats.
    pub sums: Vec<Variable>,
    /// The node's share of the rate. It reads the node as variable 0.
    pub factor: Option<Formula>,
    /// Whether the factor may be negative. If not, a negative one gives NaN.
    pub is_signed: bool,
    /// What the nodes of a plain view are indexed by, if they are.
    pub key: Option<Variable>,
}

impl WeightFactors {
    fn plain(class: &Class) -> WeightFactors {
        let class = class.clone();
        WeightFactors {
            class,
            counters: Vec::new(),
            sums: Vec::new(),
            factor: None,
            is_signed: false,
            key: None,
        }
    }

    /// Whether the weight is a whole number that is sure to fit in 64 bits.
    fn is_whole(&self) -> bool {
        self.counters.len() <= 2 && self.sums.is_empty() && self.factor.is_none()
    }

    /// Whether the weight is 0 or 1.
    fn is_plain(&self) -> bool {
        self.is_whole() && self.counters.is_empty()
    }
}

/// A weight for each node of a type, kept up to date.
#[derive(Clone, Debug)]
pub struct View {
    pub group: Group,
    pub weight_factors: WeightFactors,
    pub is_whole: bool,
    pub join_index: Option<JoinIndex>,
    /// Whether the nodes are kept in a pool, which has the view's number. If not, and the weight is
    /// a stored bit, the pool only counts them.
    pub is_pooled: bool,
    /// Where they are in it. This is laid out last.
    pub place: Option<Field>,
    pub sharing: Option<Sharing>,
    /// The blocks of rules whose rates depend on the pool.
    pub blocks: u64,
    /// Where the weight is kept for arms and listings: a bit if it is 0 or 1, or else a float.
    pub stored: Option<Variable>,
    /// The arms that sum it.
    pub arms: Vec<usize>,
    /// What must look at a node whose weight has changed.
    pub anchors: Vec<usize>,
    /// Those that it is part of.
    pub vicinities: Vec<Vicinity>,
}

impl View {
    /// The quickest reaction that refreshes this view, which has this number.
    pub fn refresh(&self, number: u32) -> Reaction {
        match self
            .place
            .filter(|_| self.is_whole && self.join_index.is_none() && self.stored.is_none())
        {
            Some(place) if self.sharing.is_some() => Reaction::RecountShared(number, place),
            Some(place) => Reaction::Recount(number, place),
            None => Reaction::Refresh(number),
        }
    }
}

/// The sum of a view's weights over the neighbours at a port.
#[derive(Clone, Debug)]
pub struct Arm {
    pub group: Group,
    pub owner: usize,
    pub port: Port,
    /// The port by which the neighbours see the node.
    pub back: Port,
    /// Where the neighbours keep their weights.
    pub weight: Field,
    /// A counter if the weights are bits, or else a float.
    pub sum: Variable,
    /// If there is one, nothing need react to the counter of a node that fails it.
    pub gate: Option<Test>,
}

impl Arm {
    #[inline(always)]
    pub fn counts(&self) -> bool {
        self.weight.bits == 1
    }
}

/// The draw of an edge and its far end, from a node that has been drawn.
#[derive(Clone, Debug)]
pub struct Descent {
    pub from: Var,
    pub to: Var,
    pub edge: Var,
    pub port: Port,
    /// Without one, every neighbour weighs 1.
    pub arm: Option<usize>,
    /// The edges that twin arms have taken.
    pub taken: Vec<Var>,
}

#[derive(Clone, Debug)]
pub struct Product {
    /// The factors that are in no node's weight. Only where draws are thinned do they read the match.
    pub scale: Formula,
    /// The root of each part, and the view whose pool it is drawn from.
    pub roots: Vec<(Var, usize)>,
    pub descents: Vec<Descent>,
    /// Where the second node is drawn from, if it must be near the first.
    pub vicinity: Option<Vicinity>,
}

impl Product {
    /// Whether its scale differs between matches or over time, so that only a bound on it is kept.
    pub fn is_thinned(&self) -> bool {
        self.scale.inputs.time || !self.scale.inputs.attributes.is_empty()
    }
}

/// What a product is for.
#[derive(Clone, Copy)]
pub struct Use {
    pub group: Group,
    /// Whether matches are drawn. Then twin arms take different edges, and no factor is negative.
    pub is_drawn: bool,
    /// Whether draws may be thinned, by factors that read several nodes or an edge.
    pub may_thin: bool,
}

struct Builder<'a> {
    shape: &'a Shape,
    purpose: Use,
    factors: Vec<(Var, Formula)>,
    descents: Vec<Descent>,
}

impl Plan {
    /// The sum of `value` over the candidates for matches, if the shape has no cycle and each factor
    /// of `value` reads at most one node or can be left to thinning.
    pub(super) fn product(
        &mut self,
        shape: &Shape,
        value: Option<&Expr>,
        purpose: Use,
    ) -> Result<Option<Product>> {
        let parts = shape.parts();
        let vicinity = if purpose.may_thin { self.vicinity(shape) } else { None };
        let links = shape.edges.iter().filter(|edge| !edge.is_loop()).count();
        let value = value.map(|value| self.with_totals(value, &shape.vars));
        let factors = value.as_ref().map(Expr::factors).unwrap_or_default();
        // A weight that read a changing value would have to be worked out again at every node.
        let weighs = |factor: &Expr| {
            let (var, _) = find_node(&shape.vars, sole_node(factor)?)?;
            let is_drawn_evenly = vicinity.is_some() && var != 0;
            (!is_drawn_evenly && (!purpose.is_drawn || self.is_steady(factor))).then_some(var)
        };
        let nodes = factors.iter().map(|(factor, _)| weighs(factor)).collect_vec();
        let thins = factors
            .iter()
            .zip(&nodes)
            .any(|((factor, _), node)| node.is_none() && factor.attributes().next().is_some());
        if links + parts.len() != shape.nodes.len() || thins && !purpose.may_thin {
            return Ok(None);
        }
        let share = |node: Option<Var>| {
            Expr::product(
                factors
                    .iter()
                    .zip(&nodes)
                    .filter(|(_, own)| **own == node)
                    .map(|(factor, _)| *factor),
            )
        };
        let mut builder = Builder { shape, purpose, factors: Vec::new(), descents: Vec::new() };
        for (var, bound) in shape.vars.iter().enumerate() {
            if let Bound::Node(..) = bound
                && let Some(factor) = share(Some(var as Var))
            {
                builder
                    .factors
                    .push((var as Var, self.number(&factor, std::slice::from_ref(bound))?));
            }
        }
        let mut roots = Vec::new();
        for part in parts.into_iter().take(if vicinity.is_some() { 1 } else { usize::MAX }) {
            let root = part
                .into_iter()
                .min_by_key(|&root| self.upkeep(&builder, root))
                .expect("a part has a node");
            let mut weight_factors = self.weigh(&mut builder, root, None);
            weight_factors.counters.extend(vicinity.map(|vicinity| (vicinity.count, 0)));
            let view = self.view(weight_factors, purpose.group);
            if purpose.is_drawn || !self.views[view].weight_factors.is_plain() {
                self.pooled(view);
            } else {
                self.stored(view);
            }
            roots.push((root, view));
        }
        let scale = self.number(&share(None).unwrap_or(Expr::int(1)), &shape.vars)?;
        Ok(Some(Product { scale, roots, descents: builder.descents, vicinity }))
    }

    /// A guess at what it costs to keep the weights if `root` is the root. A change of weight is
    /// passed to every parent, so a node that may have many should not be a child.
    fn upkeep(&self, builder: &Builder, root: Var) -> usize {
        let cost = |(node, parent): (Var, Option<(&ShapeEdge, usize)>)| {
            let (edge, side) = parent?;
            let has_arms =
                builder.shape.edges.iter().filter(|e| e.side_of(node).is_some()).count() > 1;
            let has_factor = builder.factors.iter().any(|(var, _)| *var == node);
            let mut changes = if has_arms { UPKEEP_OF_ARMS } else { 0 };
            if has_factor || !builder.shape.class_of(node).is_trivial() {
                changes += 1;
            }
            let is_target = self.layout.relations[edge.relation].directed && side == 1;
            let parents = match (self.may_be_crowded(edge, side), is_target) {
                (false, _) => 1,
                (true, false) => CROWD,
                (true, true) => CROWD_AT_TARGET,
            };
            Some(changes * parents)
        };
        builder.shape.hang(root).into_iter().filter_map(cost).sum()
    }

    /// Whether the model can pile up such edges at this side: it adds one to an old node that it
    /// takes none from.
    pub(super) fn may_be_crowded(&self, edge: &ShapeEdge, side: usize) -> bool {
        let relation = &self.layout.relations[edge.relation];
        let owner = &self.layout.types[relation.types[side]].name;
        let rewrites = self.model.rewrites();
        let mut parts = rewrites.iter().flat_map(|rewrite| rewrite.parts()).peekable();
        let is_imported =
            !parts.clone().flat_map(|part| &part.create.edges).any(|e| e.kind == relation.kind);
        is_imported
            || parts.any(|part| {
                let when = &part.query.when;
                let is_swapped = |node: &str| {
                    let mut gone = when.edges.iter().filter(|old| part.deletes(&old.name));
                    gone.any(|old| old.kind == relation.kind && old.touches(node))
                };
                let created = part.create.edges.iter().filter(|new| new.kind == relation.kind);
                let ends = created.flat_map(|new| new.source_and_target().into_iter().enumerate());
                ends.filter(|(end, _)| !relation.directed || *end == side).any(|(_, node)| {
                    when.node(node).is_some_and(|old| old.node_type == *owner) && !is_swapped(node)
                })
            })
    }

    fn weigh(&mut self, builder: &mut Builder, node: Var, parent: Option<Var>) -> WeightFactors {
        let mut weight_factors = WeightFactors::plain(builder.shape.class_of(node));
        weight_factors.factor =
            builder.factors.iter().find(|(var, _)| *var == node).map(|(_, f)| f.clone());
        weight_factors.is_signed = weight_factors.factor.is_some() && !builder.purpose.is_drawn;
        for edge in builder.shape.edges.iter().filter(|edge| Some(edge.var) != parent) {
            let Some(side) = edge.side_of(node) else { continue };
            let (to, port, at) = (edge.ends[1 - side], edge.ports[side], builder.descents.len());
            let below = (!edge.is_loop()).then(|| self.weigh(builder, to, Some(edge.var)));
            let arm = below.filter(|below| !(below.is_plain() && below.class.is_trivial())).map(
                |below| {
                    let child = self.view(below, builder.purpose.group);
                    self.arm(edge, side, child)
                },
            );
            let mut taken = Vec::new();
            if let Some(arm) = arm.filter(|&arm| !self.arms[arm].counts()) {
                weight_factors.sums.push(self.arms[arm].sum);
            } else {
                let twins = builder
                    .descents
                    .iter()
                    .filter(|d| (d.from, d.port, d.arm) == (node, port, arm));
                taken.extend(twins.map(|twin| twin.edge).filter(|_| builder.purpose.is_drawn));
                weight_factors.counters.push((
                    arm.map_or(port.degree(), |arm| self.arms[arm].sum),
                    taken.len() as u64,
                ));
            }
            builder
                .descents
                .insert(at, Descent { from: node, to, edge: edge.var, port, arm, taken });
        }
        weight_factors
    }

    fn view(&mut self, weight_factors: WeightFactors, group: Group) -> usize {
        if let Some(known) =
            self.views.iter().position(|v| v.group == group && v.weight_factors == weight_factors)
        {
            return known;
        }
        let variables =
            weight_factors.counters.iter().map(|(counter, _)| counter).chain(&weight_factors.sums);
        let variables = variables.chain(&weight_factors.key);
        let factor =
            weight_factors.factor.iter().flat_map(|factor| &factor.reads).map(|(_, read)| read);
        for &trigger in
            variables.map(|v| &v.trigger).chain(factor).chain(&weight_factors.class.reads)
        {
            self.on_change(trigger, group, Reaction::Refresh(self.views.len() as u32));
        }
        let (is_whole, arms, anchors) = (weight_factors.is_whole(), Vec::new(), Vec::new());
        let join_index = weight_factors.key.map(|key| {
            let [indexed_key, place] =
                [64, 32].map(|bits| self.layout.field(weight_factors.class.node_type, bits));
            let placing = self.placings.iter().find(|placing| placing.key == key);
            let bucket_mask = placing.map_or(u64::MAX, |it| cell_mask(it.coordinates.len()));
            JoinIndex { key: key.field, indexed_key, place, bucket_mask }
        });
        self.views.push(View {
            join_index,
            group,
            weight_factors,
            is_whole,
            is_pooled: false,
            place: None,
            sharing: None,
            blocks: 0,
            stored: None,
            arms,
            anchors,
            vicinities: Vec::new(),
        });
        self.views.len() - 1
    }

    /// The view in which the nodes of a class weigh 1.
    pub(super) fn plain_view(&mut self, class: &Class, group: Group) -> usize {
        self.view(WeightFactors::plain(class), group)
    }

    /// The same, with the nodes indexed by `key` if there is one.
    pub(super) fn indexed_view(
        &mut self,
        class: &Class,
        key: Option<Variable>,
        group: Group,
    ) -> usize {
        self.view(WeightFactors { key, ..WeightFactors::plain(class) }, group)
    }

    /// The view whose pool holds the nodes of a class.
    pub(super) fn members(&mut self, class: &Class, group: Group) -> usize {
        let view = self.plain_view(class, group);
        self.pooled(view)
    }

    pub(super) fn pooled(&mut self, view: usize) -> usize {
        self.views[view].is_pooled = true;
        view
    }

    pub(super) fn stored(&mut self, view: usize) -> Variable {
        let View { stored, weight_factors, .. } = &mut self.views[view];
        let bits = if weight_factors.is_plain() { 1 } else { 64 };
        *stored.get_or_insert_with(|| self.layout.variable(weight_factors.class.node_type, bits))
    }

    /// Gives a gate to each counter that only weighs the members of one class.
    pub(super) fn gate_arms(&mut self) {
        for arm in self.arms.iter_mut().filter(|arm| arm.counts()) {
            if let [(_, Reaction::Recount(view, _))] = self.reactions[arm.sum.trigger as usize][..]
            {
                let tests = self.views[view as usize].weight_factors.class.all_tests();
                // The first test is often only that the node is alive.
                arm.gate = tests.filter(|test| !test.reads(arm.sum.field)).last().copied();
            }
        }
    }

    /// The arm by which the node at `side` of `edge` sums the view `child`.
    pub(super) fn arm(&mut self, edge: &ShapeEdge, side: usize, child: usize) -> usize {
        let (port, back) = (edge.ports[side], edge.ports[1 - side]);
        if let Some(&known) =
            self.views[child].arms.iter().find(|&&arm| self.arms[arm].port == port)
        {
            return known;
        }
        let (weight, arm) = (self.stored(child).field, self.arms.len());
        let owner = self.layout.relations[edge.relation].types[side];
        let sum = self.layout.variable(owner, if weight.bits == 1 { 32 } else { 64 });
        self.arms.push(Arm {
            group: self.views[child].group,
            owner,
            port,
            back,
            weight,
            sum,
            gate: None,
        });
        self.views[child].arms.push(arm);
        let sides = (0..2).filter(|&side| edge.ports[side] == port);
        self.edge_reactions[edge.relation].arms.extend(sides.map(|side| (arm, side)));
        arm
    }
}
