//! The graph as formulas and searches see it. Nothing here changes it.

use std::cell::{Cell, OnceCell, RefCell};

use cosym_core::expression::program::Code;
use cosym_core::expression::{ArithmeticError, Word};
use cosym_core::rewriting::Model;
use cosym_core::{Names, Rng, Seed};
use prefetch_index::prefetch_index;

use super::functions;
use crate::plan::{
    Binder, Check, Class, Finder, Formula, Hop, MatchFilter, Move, Operand, Plan, Var,
    WeightFactors,
};
use crate::store::graph::{Graph, Node};
use crate::store::grid::{Grid, MOST_AXES, Nearness};
use crate::store::layout::{Port, encode};
use crate::store::pool::Pool;

/// The ids of a match's nodes and edges. It is long enough for any [`Var`].
pub type Frame = [u32; 1 << Var::BITS];

const UNBOUND: u32 = u32::MAX;

#[derive(Clone)]
pub struct World<'a> {
    plan: &'a Plan,
    pub graph: Graph,
    /// One for each view.
    pub pools: Vec<Pool>,
    /// For a view that indexes its members and a bucket: the members there, with their keys.
    pub members_by_key: foldhash::HashMap<(usize, u64), Vec<(Node, u64)>>,
    /// What [`Operand::Value`] reads.
    pub values: Vec<Word>,
    pub texts: Names,
    pub grids: Vec<Grid>,
    /// What formulas draw from.
    chance: RefCell<Rng>,
    /// How many more nodes and edges searches may try. They stop when it is negative.
    pub allowance: Cell<i64>,
    /// The first thing that went wrong, and whose fault it is. Keeping it here spares the inner
    /// loops a result type; the event is finished with made-up values, and then the run fails.
    error: OnceCell<(u32, String)>,
}

impl<'a> World<'a> {
    pub fn new(plan: &'a Plan, model: &Model) -> World<'a> {
        let mut texts = plan.layout.texts.clone();
        let mut values = vec![Word::default(); plan.values.len()];
        for (value, parameter) in values[Plan::FIRST_PARAMETER..].iter_mut().zip(&model.parameters)
        {
            *value = encode(&parameter.value, &mut texts);
        }
        let mut world = World {
            plan,
            grids: Vec::new(),
            chance: Seed(0).rng().into(),
            graph: Graph::new(&plan.layout),
            pools: vec![Pool::default(); plan.views.len()],
            members_by_key: Default::default(),
            values,
            texts,
            allowance: i64::MAX.into(),
            error: OnceCell::new(),
        };
        let axis = |axis: &Nearness<Formula>| Nearness {
            reach: world.eval_or_nan(&axis.reach, &[]),
            period: axis.period.as_ref().map(|period| world.eval_or_nan(period, &[])),
            is_round: axis.is_round,
        };
        let grid = |axes: &Vec<_>| Grid::new(&axes.iter().map(axis).collect::<Vec<_>>());
        world.grids = plan.grids.iter().map(grid).collect();
        world
    }

    /// Makes the draws of formulas those of a run, apart from the draws of its events.
    pub fn seed(&mut self, run: Seed) {
        self.chance = run.child(0).rng().into();
    }

    /// Takes over all of a run's world but its graph.
    pub fn inherit(&mut self, earlier: &World) {
        self.values.clone_from(&earlier.values);
        (self.texts, self.chance) = (earlier.texts.clone(), earlier.chance.clone());
    }

    #[inline(always)]
    pub fn set_time(&mut self, time: f64) {
        self.values[Plan::TIME] = time.into();
    }

    #[inline(always)]
    pub fn operand(&self, operand: Operand, frame: &[u32]) -> Word {
        match operand {
            Operand::Value(index) => self.values[index],
            Operand::Field(var, field) => {
                (self.graph.get(frame[usize::from(var)], field) as i64).into()
            }
            Operand::Edge(var, place) => {
                (self.graph.edge_word(frame[usize::from(var)], place) as i64).into()
            }
        }
    }

    #[inline]
    pub fn error(&self) -> Option<&(u32, String)> {
        self.error.get()
    }

    #[cold]
    pub fn fail(&self, owner: u32, message: impl ToString) {
        self.error.get_or_init(|| (owner, message.to_string()));
    }

    /// A function that has no value is an error of `blamed`, if that is given.
    #[inline]
    fn try_eval(
        &self,
        formula: &Formula,
        frame: &[u32],
        blamed: Option<u32>,
    ) -> Result<Word, ArithmeticError> {
        // Most of the formulas that are read after every event are a constant or one value.
        match formula.program.code {
            Code::Constant(value) => return Ok(value),
            Code::Slot(slot) => return Ok(self.operand(Operand::of_slot(slot), frame)),
            _ => {}
        }
        let call = |number, arguments: &[Word]| self.call(number, arguments, blamed);
        formula.program.eval_with(&|slot| self.operand(Operand::of_slot(slot), frame), &call)
    }

    #[inline(never)]
    fn call(
        &self,
        number: u32,
        arguments: &[Word],
        blamed: Option<u32>,
    ) -> Result<Word, ArithmeticError> {
        functions::call(self.plan, number, arguments, &mut self.chance.borrow_mut()).map_err(
            |message| {
                blamed.inspect(|&owner| self.fail(owner, message));
                ArithmeticError::OutOfRange
            },
        )
    }

    #[inline]
    pub fn eval(&self, formula: &Formula, frame: &[u32]) -> Word {
        self.try_eval(formula, frame, Some(formula.owner)).unwrap_or_else(|error| {
            self.fail(formula.owner, error);
            Word::default()
        })
    }

    /// A formula's value, or NaN if it has none.
    #[inline]
    pub fn eval_or_nan(&self, formula: &Formula, frame: &[u32]) -> f64 {
        self.try_eval(formula, frame, None).map_or(f64::NAN, Word::as_float)
    }

    #[inline(always)]
    pub fn admits(&self, class: &Class, node: Node) -> bool {
        let mut passes = class.first.passes(self.graph.word(node, class.first.word));
        for test in &class.tests {
            passes &= test.passes(self.graph.word(node, test.word));
        }
        passes && (class.checks.is_empty() || self.passes_checks(&class.checks, node))
    }

    #[inline(never)]
    fn passes_checks(&self, checks: &[Check], node: Node) -> bool {
        checks.iter().all(|check| match check {
            Check::Formula(formula) => self.eval(formula, &[node]).as_bool(),
            Check::FewNeighbours(port, most) => self.has_few_neighbours(node, *port, *most),
        })
    }

    fn has_few_neighbours(&self, node: Node, port: Port, most: usize) -> bool {
        let links = self.graph.links(node, port);
        let is_new = |&at: &usize| links[..at].iter().all(|earlier| earlier.node != links[at].node);
        links.len() <= most || (0..links.len()).filter(is_new).nth(most).is_none()
    }

    /// The weight of a node, if it is known to be whole.
    #[inline(always)]
    pub fn count(&self, weight_factors: &WeightFactors, node: Node) -> u64 {
        let mut count = u64::from(self.admits(&weight_factors.class, node));
        for (counter, taken) in &weight_factors.counters {
            count *= self.graph.get(node, counter.field).saturating_sub(*taken);
        }
        count
    }

    /// The weight of a node. A factor of zero prevails over NaN: there is no match to be wrong.
    pub fn weight(&self, weight_factors: &WeightFactors, node: Node) -> f64 {
        if !self.admits(&weight_factors.class, node) {
            return 0.0;
        }
        let counters = weight_factors.counters.iter();
        let counts = counters.map(|(counter, taken)| {
            self.graph.get(node, counter.field).saturating_sub(*taken) as f64
        });
        let sums =
            weight_factors.sums.iter().map(|sum| f64::from_bits(self.graph.get(node, sum.field)));
        let weight = product(counts.chain(sums));
        match &weight_factors.factor {
            Some(factor) if weight != 0.0 => match self.eval_or_nan(factor, &[node]) {
                factor if factor >= 0.0 || weight_factors.is_signed => weight * factor,
                _ => f64::NAN,
            },
            _ => weight,
        }
    }

    /// Whether the guards and conditions hold. The frame is overwritten beyond the match.
    #[inline]
    pub fn satisfies(&self, filter: &MatchFilter, frame: &mut Frame) -> bool {
        filter.is_empty() || self.satisfies_some(filter, frame)
    }

    fn satisfies_some(&self, filter: &MatchFilter, frame: &mut Frame) -> bool {
        let hold = |guards: &[Formula], frame: &Frame| {
            guards.iter().all(|guard| self.eval(guard, frame).as_bool())
        };
        hold(&filter.guards, frame)
            && filter.conditions.iter().all(|(moves, guards, wanted)| {
                *wanted != self.search(moves, frame, &mut |frame| !hold(guards, frame))
            })
    }

    /// Shows `visit` each match until it gives false, and says whether all were shown.
    pub fn find(
        &self,
        finder: &Finder,
        frame: &mut Frame,
        visit: &mut dyn FnMut(&Frame) -> bool,
    ) -> bool {
        self.search(&finder.moves, frame, &mut |frame| {
            !self.satisfies(&finder.filter, frame) || visit(frame)
        })
    }

    /// As [`World::find`], for the candidates that `moves` bind.
    #[inline(always)]
    pub fn search(
        &self,
        moves: &[Move],
        frame: &mut Frame,
        visit: &mut impl FnMut(&mut Frame) -> bool,
    ) -> bool {
        match moves.split_first() {
            None => visit(frame),
            Some((first, rest)) => self.make_move(first, rest, frame, visit),
        }
    }

    fn make_move(
        &self,
        first: &Move,
        rest: &[Move],
        frame: &mut Frame,
        visit: &mut impl FnMut(&mut Frame) -> bool,
    ) -> bool {
        let degree =
            |hop: &Hop, frame: &Frame| self.graph.degree(frame[usize::from(hop.from)], hop.port);
        match first {
            Move::Scan(binder, view) => {
                let nodes =
                    view.map_or(self.graph.rows(binder.class.node_type), |v| self.pools[v].units());
                self.try_each(binder, nodes.iter().copied(), rest, frame, visit)
            }
            Move::LookUp { binder, view, from, key, grid } => {
                let key = self.graph.get(frame[usize::from(*from)], *key);
                if let Some(grid) = grid {
                    let near = self.members_near(*view, &self.grids[*grid], key);
                    return self.try_each(binder, near.into_iter(), rest, frame, visit);
                }
                self.members_by_key.get(&(*view, key)).is_none_or(|members| {
                    self.try_each(binder, members.iter().map(|member| member.0), rest, frame, visit)
                })
            }
            Move::Walk(binder, hop) => self.walk(binder, hop, rest, frame, visit),
            Move::WalkShortest(binder, hops) => {
                hops.iter().for_each(|hop| frame[usize::from(hop.edge)] = UNBOUND);
                let shortest =
                    hops.iter().min_by_key(|hop| degree(hop, frame)).expect("there are several");
                self.walk(binder, shortest, rest, frame, visit)
            }
            Move::Close { hops: [hop, _], may_be_bound: true, .. }
                if frame[usize::from(hop.edge)] != UNBOUND =>
            {
                self.search(rest, frame, visit)
            }
            Move::Close { hops, differs, .. } => {
                let side = usize::from(degree(&hops[1], frame) < degree(&hops[0], frame));
                let (hop, to) = (hops[side], frame[usize::from(hops[1 - side].from)]);
                let links = self.graph.links(frame[usize::from(hop.from)], hop.port);
                let is_done = self.spend(links.len())
                    && links.iter().filter(|link| link.node == to).all(|link| {
                        frame[usize::from(hop.edge)] = link.edge();
                        differs.iter().any(|&other| frame[usize::from(other)] == link.edge())
                            || self.search(rest, frame, visit)
                    });
                frame[usize::from(hop.edge)] = UNBOUND;
                is_done
            }
        }
    }

    /// A view's members that may be within reach of `key`. Each stage is done for all at once, so
    /// that the cache misses overlap.
    #[inline(never)]
    pub fn members_near(&self, view: usize, grid: &Grid, key: u64) -> Vec<Node> {
        let (cells, count) = grid.around(key);
        let mut buckets = [&[][..]; 1 << MOST_AXES];
        for (bucket, &cell) in buckets.iter_mut().zip(&cells[..count]) {
            *bucket = self.members_by_key.get(&(view, cell)).map_or(&[][..], |members| members);
            prefetch_index(*bucket, 0);
        }
        let all = buckets.iter().map(|bucket| bucket.len()).sum();
        let mut near = Vec::with_capacity(all);
        buckets[..count].iter().for_each(|bucket| grid.sift(key, bucket, &mut near));
        near.iter().for_each(|&node| self.graph.expect_node(node));
        near
    }

    fn try_each(
        &self,
        binder: &Binder,
        mut nodes: impl ExactSizeIterator<Item = Node>,
        rest: &[Move],
        frame: &mut Frame,
        visit: &mut impl FnMut(&mut Frame) -> bool,
    ) -> bool {
        self.spend(nodes.len())
            && nodes.all(|node| !self.bind(binder, node, frame) || self.search(rest, frame, visit))
    }

    #[inline(always)]
    fn walk(
        &self,
        binder: &Binder,
        hop: &Hop,
        rest: &[Move],
        frame: &mut Frame,
        visit: &mut impl FnMut(&mut Frame) -> bool,
    ) -> bool {
        let links = self.graph.links(frame[usize::from(hop.from)], hop.port);
        self.spend(links.len())
            && links.iter().all(|link| {
                frame[usize::from(hop.edge)] = link.edge();
                !self.bind(binder, link.node, frame) || self.search(rest, frame, visit)
            })
    }

    #[inline(always)]
    fn bind(&self, binder: &Binder, node: Node, frame: &mut Frame) -> bool {
        frame[usize::from(binder.var)] = node;
        self.admits(&binder.class, node)
            && binder.differs.iter().all(|&other| frame[usize::from(other)] != node)
    }

    #[inline(always)]
    fn spend(&self, tries: usize) -> bool {
        self.allowance.set(self.allowance.get() - tries as i64);
        self.allowance.get() >= 0
    }
}

/// The product of `factors`, in which zero prevails over NaN and infinity.
#[inline]
pub fn product(mut factors: impl Iterator<Item = f64>) -> f64 {
    factors
        .try_fold(1.0, |product, factor| (factor != 0.0).then_some(product * factor))
        .unwrap_or(0.0)
}
