//! The matches of the rules that only add constants to attributes, as leaps see them.

use foldhash::HashMap;

use super::Engine;
use super::leap::room;
use super::thinning::At;
use crate::plan::{Increment, RulePlan};
use crate::store::graph::Node;
use crate::store::interval::Interval;
use crate::store::leap::Leap;

/// The search for the matches may try so many nodes and edges, and so many more for each in the graph.
const LEAST_ALLOWANCE: u64 = 1_000_000;
const ALLOWANCE_PER_ELEMENT: u64 = 16;

#[derive(Default)]
pub struct Matches {
    /// For each reaction: its rule, and where its match starts in `keys`.
    reactions: Vec<(usize, usize)>,
    keys: Vec<u32>,
    /// The place among the leap's numbers of a node's attribute, which is known by its word.
    numbers: HashMap<(Node, u16), u32>,
}

impl<'a> Engine<'a> {
    fn leaping_rules(&self) -> impl Iterator<Item = (usize, &'a RulePlan)> + use<'a> {
        self.plan.rules.iter().enumerate().filter(|(_, rule)| !rule.increments.is_empty())
    }

    /// For each rule, the rate of its draws, or 0 if it may leap.
    pub(super) fn other_rates(&self) -> impl Iterator<Item = f64> {
        let rules = self.plan.rules.iter().enumerate();
        rules.map(
            |(number, rule)| {
                if rule.increments.is_empty() { self.rates.of_rule(number) } else { 0.0 }
            },
        )
    }

    /// Lists the matches, unless they are too many.
    pub(super) fn gather_matches(
        &mut self,
        thresholds: &[f64],
        leap: &mut Leap,
        all: &mut Matches,
    ) -> Option<()> {
        all.reactions.clear();
        all.keys.clear();
        all.numbers.clear();
        let (mut rules, world, mut changes) = (self.leaping_rules(), &self.world, Vec::new());
        world.allowance.set((LEAST_ALLOWANCE + ALLOWANCE_PER_ELEMENT * world.graph.size()) as i64);
        let is_complete = rules.all(|(number, rule)| {
            world.find(&rule.finder, &mut self.scratch, &mut |frame| {
                changes.clear();
                for Increment { node, variable, step, thresholds: own } in &rule.increments {
                    let (node, field) = (frame[usize::from(*node)], variable.field);
                    let place = all.numbers.entry((node, field.word)).or_insert_with(|| {
                        let value = world.graph.get(node, field) as i64 as f64;
                        leap.room.push(room(value, own, thresholds).min(value.abs()));
                        leap.room.len() as u32 - 1
                    });
                    changes.push((*place, world.eval(step, &[]).as_int() as f64));
                }
                leap.add(world.eval_or_nan(&rule.arguments[0], frame), changes.iter().copied());
                all.reactions.push((number, all.keys.len()));
                all.keys.extend_from_slice(&frame[..rule.finder.width]);
                true
            })
        });
        world.allowance.set(i64::MAX);
        is_complete.then_some(())
    }

    fn match_of<'m>(&self, all: &'m Matches, reaction: usize) -> (&'a RulePlan, &'m [u32]) {
        let (rule, first) = all.reactions[reaction];
        let rule = &self.plan.rules[rule];
        (rule, &all.keys[first..first + rule.finder.width])
    }

    /// It is 0 if the match no longer holds.
    pub(super) fn rate_of_match(&mut self, all: &Matches, reaction: usize) -> f64 {
        let ((rule, key), world) = (self.match_of(all, reaction), &self.world);
        self.scratch[..key.len()].copy_from_slice(key);
        let holds =
            rule.finder.binders().all(|it| world.admits(&it.class, key[usize::from(it.var)]))
                && world.satisfies(&rule.finder.filter, &mut self.scratch);
        if holds { world.eval_or_nan(&rule.arguments[0], key) } else { 0.0 }
    }

    /// Bounds on the rate over a span, if it reads the time.
    pub(super) fn bounds_of_match(
        &self,
        all: &Matches,
        reaction: usize,
        span: [f64; 2],
    ) -> Option<Interval> {
        let (rule, key) = self.match_of(all, reaction);
        rule.is_timed.then(|| self.bounds(&rule.arguments[0], At::Match(key), span))
    }

    pub(super) fn fire_match(&mut self, all: &Matches, reaction: usize, times: u64) {
        let (rule, key) = self.match_of(all, reaction);
        self.firings[all.reactions[reaction].0] += times;
        for Increment { node, variable, step, .. } in &rule.increments {
            let node = key[usize::from(*node)];
            let added = self.world.eval(step, &[]).as_int().checked_mul(times as i64);
            match added
                .and_then(|it| it.checked_add(self.world.graph.get(node, variable.field) as i64))
            {
                Some(value) => self.write(node, *variable, value as u64),
                None => self.world.fail(rule.owner, "an integer is too large"),
            }
        }
    }

    /// The rules that may leap and whose matches have clocks.
    fn listed_leaping_rules(&self) -> Vec<usize> {
        self.leaping_rules()
            .map(|(number, _)| number)
            .filter(|&rule| self.is_listed(rule))
            .collect()
    }

    /// Their clocks must not end a leap. Their delays have no memory, so they can be drawn afresh.
    pub(super) fn stop_leaping_clocks(&mut self) {
        self.listed_leaping_rules().into_iter().for_each(|rule| self.reset_clocks(rule, false));
    }

    pub(super) fn start_leaping_clocks(&mut self) {
        self.listed_leaping_rules().into_iter().for_each(|rule| self.reset_clocks(rule, true));
    }
}
