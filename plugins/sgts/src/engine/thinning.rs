//! Rates that are no product of the nodes' weights, by thinning (Lewis and Shedler, 1979).
//!
//! Draws are made at a rate that is sure to be at least the true one, and each is kept with the
//! probability of the true rate over that. The bound comes from interval arithmetic on the range of
//! each attribute and on a window of time. Any bound gives the exact process; a tight one is quick.

use cosym_core::expression::Word;

use super::delay::exponential;
use super::world::{Frame, product};
use super::{Engine, functions};
use crate::plan::{AttributeRange, Formula, Holders, Operand, Plan};
use crate::store::fraction;
use crate::store::interval::{Inputs, Interval};

/// A window is narrow enough if its bound is within this factor of those at its ends.
const SLACK: f64 = 1.3;
/// Each window is first tried this much wider than the last. It is no simple ratio, so that the ends
/// do not keep falling on the crests of a periodic rate.
pub const GROWTH: f64 = 1.73;
/// The first window that is tried for a match is at most so many times as long as the run so far.
const WIDEST_GUESS: f64 = 1e3;
/// A window of a single match may have about so many draws that are thinned out.
const WASTE_PER_WINDOW: f64 = 4.0;
/// No window is narrower than this share of the time, or of [`EARLY`] before that.
const NARROWEST: f64 = 1e-13;
const EARLY: f64 = 1e-9;
/// After so many draws in a row are thinned out, the window is chosen anew.
pub const MISSES_PER_WINDOW: u32 = 16;

/// A span of time, up to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub end: f64,
    width: f64,
    misses: u32,
}

impl Window {
    pub const FOREVER: Window = Window { end: f64::INFINITY, width: 1.0, misses: 0 };
}

/// What a formula reads of a match.
#[derive(Clone, Copy)]
pub enum At<'a> {
    Match(&'a [u32]),
    AnyMatchOf(usize),
}

struct Bounds<'a> {
    engine: &'a Engine<'a>,
    at: At<'a>,
    time: Interval,
}

impl Inputs for Bounds<'_> {
    fn slot(&self, slot: u32, is_float: bool) -> Interval {
        let Engine { plan, world, ranges, .. } = self.engine;
        match (Operand::of_slot(slot), self.at) {
            (Operand::Value(Plan::TIME), _) => self.time,
            (Operand::Value(index), _) => Interval::of_word(world.values[index], is_float),
            (operand, At::Match(frame)) => {
                Interval::of_word(world.operand(operand, frame), is_float)
            }
            (operand, At::AnyMatchOf(rule)) => {
                let range =
                    plan.rules[rule].ranges.clone().find(|&it| plan.ranges[it].operand == operand);
                ranges[range.expect("each attribute has a range")]
            }
        }
    }

    fn call(&self, function: u32, arguments: &[Interval]) -> Interval {
        functions::bounds(self.engine.plan, function, arguments)
    }
}

fn is_valid(rate: f64) -> bool {
    (0.0..f64::INFINITY).contains(&rate)
}

/// The most that a rate can be, or NaN if it is sure to be zero or less and may be negative.
pub fn ceiling(Interval { low, high }: Interval) -> f64 {
    if low < 0.0 && high <= 0.0 { f64::NAN } else { high }
}

/// The width, up to `width`, of a window from `start`, and the `ceiling` in it of the rate of each of so
/// many `candidates`.
pub fn tight_window(
    ceiling: impl Fn([f64; 2]) -> f64,
    start: f64,
    mut width: f64,
    candidates: f64,
) -> (f64, f64) {
    let (narrowest, first) = (NARROWEST * start.max(EARLY), ceiling([start; 2]));
    while width > narrowest {
        let end = start + width;
        let (most, last) = (ceiling([start, end]), ceiling([end; 2]));
        let is_tight = most <= SLACK * first.min(last) || most * candidates * width <= 1.0;
        if is_valid(most) && is_valid(last) && is_tight || candidates == 0.0 {
            return (width, most);
        }
        width /= 2.0;
    }
    // Here is a jump or a pole.
    (narrowest, if is_valid(first) { first } else { ceiling([start + narrowest; 2]) })
}

impl Engine<'_> {
    /// Bounds on a number or a condition, at any time from `low` to `high`.
    pub(super) fn bounds(&self, formula: &Formula, at: At, [low, high]: [f64; 2]) -> Interval {
        let is_float = formula.program.result_type() == cosym_core::expression::Type::Float;
        Interval::of(
            &formula.program.code,
            is_float,
            &Bounds { engine: self, at, time: Interval { low, high } },
        )
    }

    fn ceiling(&self, rate: &Formula, at: At, span: [f64; 2]) -> f64 {
        ceiling(self.bounds(rate, at, span))
    }

    /// The width of a window from `start`, and the bound on `rate` in it. The rate is that of each of
    /// so many `candidates`.
    fn window(
        &self,
        rate: &Formula,
        at: At,
        start: f64,
        mut width: f64,
        candidates: f64,
    ) -> (f64, f64) {
        // Most windows of a single match are decided by their own bounds, with no look at their ends.
        while matches!(at, At::Match(_)) && width > NARROWEST * start.max(EARLY) {
            let Interval { low, high } = self.bounds(rate, at, [start, start + width]);
            if low < 0.0 {
                break;
            } else if is_valid(high) && (high - low) * width <= WASTE_PER_WINDOW {
                return (width, high);
            }
            width /= 2.0;
        }
        tight_window(|span| self.ceiling(rate, at, span), start, width, candidates)
    }

    /// When a match fires whose rate reads the time. Where that turns invalid, this is the time.
    #[inline(never)]
    pub(super) fn time_of_firing(&mut self, rule: usize, key: &[u32]) -> f64 {
        let (rate, at) = (&self.plan.rules[rule].arguments[0], At::Match(key));
        let (mut time, mut width) = (self.now, self.windows[rule].width);
        while time <= self.request.until {
            let most;
            (width, most) = self.window(rate, at, time, (GROWTH * width).min(f64::MAX), 1.0);
            if time == self.now {
                // The next match is likely to be much like this one.
                self.windows[rule].width = width.min(WIDEST_GUESS * time.max(1.0));
            }
            if !is_valid(most) {
                break;
            }
            let end = time + width;
            if let Some(fired) = self.first_kept(rate, key, [time, end], most) {
                return fired;
            }
            time = end;
        }
        let may_fire = time <= self.request.until || !self.is_zero_from(rate, at, time);
        if may_fire { time } else { f64::INFINITY }
    }

    /// The first draw at the rate `most`, within a span, that is kept or at which `rate` is invalid.
    fn first_kept(
        &mut self,
        rate: &Formula,
        key: &[u32],
        [mut time, end]: [f64; 2],
        most: f64,
    ) -> Option<f64> {
        loop {
            time += exponential(&mut self.rng) / most.abs();
            if time >= end || time.is_nan() {
                return None;
            }
            self.world.set_time(time);
            let value = self.world.eval_or_nan(rate, key);
            self.world.set_time(self.now);
            if !is_valid(value) || fraction(&mut self.rng) * most < value {
                return Some(time);
            }
        }
    }

    pub(super) fn is_zero_from(&self, rate: &Formula, at: At, time: f64) -> bool {
        self.bounds(rate, at, [time, f64::INFINITY]) == Interval::point(0.0)
    }

    /// The summed weights of the candidates of a rule's product.
    pub(super) fn candidates(&self, rule: usize) -> f64 {
        let roots = self.plan.rules[rule].product.iter().flat_map(|product| &product.roots);
        product(roots.map(|&(_, pool)| self.world.pools[pool].total()))
    }

    fn scale_of(&self, rule: usize) -> Option<&Formula> {
        let rule = &self.plan.rules[rule];
        rule.product.as_ref().filter(|_| rule.has_rate()).map(|product| &product.scale)
    }

    /// Works out anew what a rule's product is multiplied by.
    pub(super) fn rescale(&mut self, number: usize) {
        let (rule, Some(scale)) = (&self.plan.rules[number], self.scale_of(number)) else { return };
        let scale = match rule.is_thinned {
            _ if self.is_listed(number) => return,
            false => self.world.eval_or_nan(scale, &[]),
            true if self.ranges[rule.ranges.clone()].contains(&Interval::EMPTY) => 0.0,
            true => {
                self.ceiling(scale, At::AnyMatchOf(number), [self.now, self.windows[number].end])
            }
        };
        self.rates.scale(number, scale);
        if rule.apart.is_none_or(|apart| self.forests[apart.forest].giant.is_some()) {
            let scales = rule.addends.iter().map(|it| self.world.eval_or_nan(&it.scale, &[]));
            self.rates.scale_addends(number, scales);
        }
    }

    /// Chooses the next window of a rule whose rate reads the time.
    pub(super) fn open_window(&mut self, number: usize) {
        let Some(scale) =
            self.scale_of(number).filter(|scale| scale.inputs.time && !self.is_listed(number))
        else {
            self.windows[number].end = f64::INFINITY;
            return self.rescale(number);
        };
        let (width, candidates) = (GROWTH * self.windows[number].width, self.candidates(number));
        let (width, most) =
            self.window(scale, At::AnyMatchOf(number), self.now, width.min(f64::MAX), candidates);
        self.windows[number] = Window { end: self.now + width, width, misses: 0 };
        self.rates.scale(number, most);
    }

    /// Whether a drawn match is kept. An invalid rate has the rule listed, which reports it.
    #[inline(never)]
    pub(super) fn survives_thinning(&mut self, rule: usize, frame: &Frame) -> bool {
        let value = self.world.eval_or_nan(self.scale_of(rule).expect("it is thinned"), frame);
        if !is_valid(value) {
            self.check_rate(rule, frame);
            self.start_listing(rule, None);
            return false;
        }
        let is_kept = fraction(&mut self.rng) * self.rates.scale_of(rule) < value;
        let misses = &mut self.windows[rule].misses;
        *misses = if is_kept { 0 } else { misses.saturating_add(1) };
        if *misses >= MISSES_PER_WINDOW && self.plan.rules[rule].is_timed {
            self.open_window(rule);
        }
        is_kept
    }

    /// Fails if the rate of a match is invalid now.
    pub(super) fn check_rate(&self, rule: usize, frame: &[u32]) {
        let rule = &self.plan.rules[rule];
        if let Err(message) =
            rule.family.check(&[self.world.eval(&rule.arguments[0], frame).as_float()])
        {
            self.world.fail(rule.owner, message);
        }
    }

    /// The attribute of a node or an edge, if it counts for `range`.
    fn held(&self, range: &AttributeRange, id: u32) -> Interval {
        let stored = match &range.over {
            Holders::Nodes(class, _) if !self.world.admits(class, id) => return Interval::EMPTY,
            Holders::Nodes(_, field) => self.world.graph.get(id, *field),
            Holders::Edges(.., place) => self.world.graph.edge_word(id, *place),
        };
        Interval::of_word(Word::from(stored as i64), range.is_float)
    }

    #[inline(never)]
    pub(super) fn widen(&mut self, number: usize, id: u32) {
        let range = &self.plan.ranges[number];
        let wider = self.ranges[number].hull(self.held(range, id));
        if std::mem::replace(&mut self.ranges[number], wider) != wider {
            self.rescale(range.rule);
        }
    }

    /// Narrows a rule's ranges to the values that there are now, and scales it by them.
    pub(super) fn survey(&mut self, rule: usize) {
        for number in self.plan.rules[rule].ranges.clone() {
            let (range, graph) = (&self.plan.ranges[number], &self.world.graph);
            let hull = |hull: Interval, id: u32| hull.hull(self.held(range, id));
            self.ranges[number] = match range.over {
                Holders::Nodes(ref class, _) => {
                    graph.rows(class.node_type).iter().copied().fold(Interval::EMPTY, hull)
                }
                Holders::Edges(owner, port, _) => {
                    let links = graph.rows(owner).iter().flat_map(|&node| graph.links(node, port));
                    links.map(|link| link.edge()).fold(Interval::EMPTY, hull)
                }
            };
        }
        self.open_window(rule);
    }
}
