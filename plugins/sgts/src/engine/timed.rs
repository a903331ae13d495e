//! Sets and rings clocks, and keeps the stamps that tell which of a timer's are live.

use super::Engine;
use super::delay::Sampler;
use super::world::Frame;
use crate::plan::{Cohort, EdgeReactions, RULES, Timer};
use crate::store::clocks::{Clock, Clocks};
use crate::store::graph::{Edge, Graph, Link, Node};

/// In the key of a timer's clock whose pattern has no edge.
const NO_EDGE: Edge = Edge::MAX;

#[derive(Clone, Debug, Default)]
pub struct Stamps {
    /// The last that was given out. None is zero.
    last: u64,
    /// By edge: the last stamp before it was last removed, if it is of a timer.
    removals: Vec<u64>,
    /// The nodes that may have joined or left a cohort in this event.
    pub changed: Vec<(u32, Node)>,
    /// Those among them that have joined.
    joining: Vec<(u32, Node)>,
    /// The matches of this event's new edges and of its clock, which need clocks if they last.
    candidates: Vec<Clock>,
    /// Room for the edges that give a node new matches.
    links: Vec<Link>,
}

impl Stamps {
    pub fn next(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    /// Whether the match of a clock has held ever since its stamp.
    #[inline(always)]
    fn has_lasted(&self, graph: &Graph, timer: &Timer, clock: &Clock) -> bool {
        let has_stayed = |node: usize| {
            graph.word(clock.key[node], timer.since[node].word).wrapping_sub(1) < clock.stamp
        };
        let removal = self.removals.get(clock.key[2] as usize).copied().unwrap_or(0);
        has_stayed(0) & has_stayed(1) & (removal < clock.stamp)
    }
}

impl Engine<'_> {
    /// The clocks, and what tells whether one is live.
    #[inline(always)]
    pub(super) fn clocks(&mut self) -> (&mut Clocks, impl Fn(&Clock) -> bool) {
        let Engine { plan, world, listed, stamps, clocks, .. } = self;
        (
            clocks,
            #[inline(always)]
            |clock: &Clock| match &plan.rules[clock.rule as usize].timer {
                Some(timer) => stamps.has_lasted(&world.graph, timer, clock),
                None => listed[clock.key[0] as usize].table.stamp(clock.key[1]) == clock.stamp,
            },
        )
    }

    /// Sets a clock for the match `at`. A timer's `key` is that match; otherwise it is a listing
    /// and a slot in it.
    #[inline(always)]
    pub(super) fn set_clock(&mut self, rule: usize, at: &[u32], key: [u32; 3], stamp: u64) {
        let time = match &self.samplers[rule] {
            Some(sampler) => self.now + sampler.draw(&mut self.rng),
            None if self.plan.rules[rule].is_timed => self.time_of_firing(rule, at),
            None => {
                self.now + Sampler::draw_at(&self.plan.rules[rule], &self.world, at, &mut self.rng)
            }
        };
        if time < f64::INFINITY {
            self.clocks.set(Clock { time, stamp, rule: rule as u32, key });
        }
    }

    /// Rings a clock that is due now. If it is live, this takes its match into `frame` and gives its rule.
    #[inline(always)]
    pub(super) fn ring(&mut self, frame: &mut Frame) -> Option<usize> {
        if self.clocks.has_newly_near() {
            self.foresee_clocks();
        }
        let clock = self.clocks.ring(self.now, &mut self.rng);
        if !self.clocks().1(&clock) {
            return None;
        }
        if self.plan.rules[clock.rule as usize].timer.is_some() {
            frame[..3].copy_from_slice(&clock.key);
            self.stamps.candidates.push(clock);
        } else {
            self.take_match(clock.key[0] as usize, clock.key[1], frame);
            if self.plan.rules[clock.rule as usize].is_timed {
                self.check_rate(clock.rule as usize, frame);
            }
        }
        Some(clock.rule as usize)
    }

    pub(super) fn timed_edge_added(&mut self, reactions: &EdgeReactions, edge: Edge) {
        if !self.active[RULES as usize] {
            return;
        }
        // A stamp of its own tells it from an edge that had its id, and from its own removal.
        let ([source, target], stamp) = (self.world.graph.ends(edge).nodes, self.stamps.next());
        for &rule in &reactions.timers {
            let timer = self.plan.rules[rule].timer.as_ref().expect("it has the edge");
            let is_symmetric = timer.ports.is_some_and(|[first, second]| first == second);
            for (key, is_reversed) in
                [([source, target, edge], false), ([target, source, edge], true)]
            {
                if is_symmetric || is_reversed == timer.is_reversed {
                    self.stamps.candidates.push(Clock { time: 0.0, stamp, rule: rule as u32, key });
                }
            }
        }
    }

    pub(super) fn timed_edge_removed(&mut self, edge: Edge) {
        let Stamps { removals, last, .. } = &mut self.stamps;
        if removals.len() <= edge as usize {
            removals.resize(edge as usize + 1, 0);
        }
        removals[edge as usize] = *last;
    }

    /// Stamps the start graph, and sets the first clocks.
    pub(super) fn start_timers(&mut self) {
        let (plan, stamp) = (self.plan, self.stamps.next());
        for (number, cohort) in plan.cohorts.iter().enumerate() {
            for row in 0..self.world.graph.rows(cohort.class.node_type).len() {
                let node = self.world.graph.rows(cohort.class.node_type)[row];
                let is_member = self.world.admits(&cohort.class, node);
                self.world.graph.set(node, cohort.since, u64::from(is_member) * stamp);
                if let Some((_, rule)) = cohort.ripe.filter(|_| is_member) {
                    self.start_ripening(number, rule, node, stamp);
                }
            }
        }
        for (number, rule) in plan.rules.iter().enumerate() {
            let Some(timer) = &rule.timer else { continue };
            for row in 0..self.world.graph.rows(rule.classes[0].node_type).len() {
                let node = self.world.graph.rows(rule.classes[0].node_type)[row];
                if self.world.graph.get(node, timer.since[0]) != 0 {
                    self.set_clocks_at(number, 0, node);
                }
            }
        }
    }

    /// Ends an event for the timers. A new match gets its clock when the last of its nodes is
    /// stamped; if none has to be, it is a candidate whose nodes have stayed.
    #[inline(always)]
    pub(super) fn settle_timers(&mut self) {
        if self.stamps.changed.is_empty() && self.stamps.candidates.is_empty() {
            return;
        }
        let (plan, stamp) = (self.plan, self.stamps.next());
        // Those that leave go first, so that no delay is drawn for what is no match.
        for at in 0..self.stamps.changed.len() {
            let (cohort, node) = self.stamps.changed[at];
            let Cohort { class, since, ripe, .. } = &plan.cohorts[cohort as usize];
            if !self.world.admits(class, node) {
                self.world.graph.set(node, *since, 0);
                ripe.inspect(|&(flag, _)| self.write(node, flag, 0));
            } else if self.world.graph.word(node, since.word) == 0 {
                self.stamps.joining.push((cohort, node));
            }
        }
        self.stamps.changed.clear();
        while let Some((cohort, node)) = self.stamps.joining.pop() {
            let Cohort { since, roles, ripe, .. } = &plan.cohorts[cohort as usize];
            if self.world.graph.word(node, since.word) == 0 {
                self.world.graph.set(node, *since, stamp);
                roles.iter().for_each(|&(rule, var)| self.set_clocks_at(rule, var, node));
                ripe.inspect(|&(_, rule)| self.start_ripening(cohort as usize, rule, node, stamp));
            }
        }
        while let Some(clock @ Clock { rule, key, .. }) = self.stamps.candidates.pop() {
            if self.clocks().1(&clock) {
                self.set_clock(rule as usize, &key, key, stamp);
            }
        }
    }

    /// Sets a clock for each match that has `node` as `var`, and a stamped node as the other.
    fn set_clocks_at(&mut self, rule: usize, var: usize, node: Node) {
        let timer = self.plan.rules[rule].timer.as_ref().expect("it has a cohort");
        let (graph, stamp) = (&self.world.graph, self.stamps.last);
        let Some(ports) = timer.ports else {
            return self.set_clock(rule, &[node], [node, node, NO_EDGE], stamp);
        };
        let (links, mut found) = (graph.links(node, ports[var]), 0);
        if self.stamps.links.len() < links.len() {
            self.stamps.links.resize(links.len(), Link::default());
        }
        // With no branch on the neighbours' stamps, the cache misses overlap.
        for &link in links {
            self.stamps.links[found] = link;
            found += usize::from(graph.word(link.node, timer.since[1 - var].word) != 0);
        }
        for at in 0..found {
            let link = self.stamps.links[at];
            let key = if var == 0 {
                [node, link.node, link.edge()]
            } else {
                [link.node, node, link.edge()]
            };
            self.set_clock(rule, &key, key, stamp);
        }
    }
}
