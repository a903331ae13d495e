//! The second exact simulator, which keeps the number of each species and no graph.
//!
//! It shares the engine's clock, observables, conditions and records, and replaces only the state and the
//! draw. `plan::species` lays out the state, `catalogue` finds species and reactions as they appear,
//! `network` holds those of one run, `draw` fires them, and `switch` decides when a run counts at all.

mod catalogue;
mod cost;
mod dense;
mod draw;
mod flat;
mod leap;
mod network;
mod rates;
mod serials;
mod steps;
mod switch;

use anyhow::{Result, anyhow};
pub use catalogue::{Catalogue, Cataloguer};
use cosym_core::rewriting::Ending;
use cosym_core::{Seed, Topology};
use draw::Sprint;
pub use leap::Candidate;
use network::Network;
use serials::Serials;
use switch::Retry;

use super::Engine;
use super::delay::exponential;
use super::review::Happening;
use super::run::LoopState;
use crate::plan::WATCHED;
use crate::plan::species::Observed;
use crate::store::layout::Field;

/// Floats hold all whole numbers up to this.
pub const LARGEST_COUNT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The draws between two audits: at least so many, and so many for each term that an audit sorts.
const LEAST_DRAWS_PER_AUDIT: usize = 2048;
const DRAWS_PER_TERM: usize = 32;

/// A condition on the time is bounded over the span of about so many draws.
const DRAWS_PER_BOUND: f64 = 256.0;

/// Rules may grow a counted run to the limit of the graph's size, or to so many times what steps have made.
const GROWTH_PAST_STEPS: f64 = 10.0;

/// What a run needs for counting, whether or not it counts at present.
#[derive(Clone)]
pub struct Counts<'a> {
    network: Network<'a>,
    cataloguer: Cataloguer<'a>,
    serials: Option<Serials>,
    /// Whether it counts whatever that costs.
    must_count: bool,
    /// How much more counting may cost than it saves, as of so many events.
    credit: i64,
    booked: u64,
    retry: Retry,
    /// The time of the next draw, if that has been drawn.
    next_draw: Option<f64>,
    draws_to_audit: u32,
    /// When the instant of the last audit ends, and up to which event it may last.
    instant: (f64, u64),
    /// The greatest size after steps.
    made: f64,
    /// How many events have been counted, not made on the graph.
    pub events: u64,
    /// By observable: the last value of one that is [`Observed::WholeGraph`].
    readings: Vec<f64>,
}

impl<'a> Counts<'a> {
    fn new(cataloguer: Cataloguer<'a>, must_count: bool) -> Counts<'a> {
        Counts {
            network: Network::new(cataloguer.plan),
            cataloguer,
            serials: None,
            must_count,
            credit: 0,
            booked: 0,
            retry: Retry::default(),
            next_draw: None,
            draws_to_audit: LEAST_DRAWS_PER_AUDIT as u32,
            instant: (-1.0, 0),
            made: 0.0,
            events: 0,
            readings: Vec::new(),
        }
    }

    pub fn seed(&mut self, run: Seed) {
        self.serials.iter_mut().for_each(|serials| serials.seed(run));
    }
}

impl<'a> Engine<'a> {
    fn counts(&mut self) -> &mut Counts<'a> {
        self.counts.as_mut().expect("it is counting")
    }

    /// Brings the tallies and rates up to date after steps, or after a move from the graph.
    fn refresh_network(&mut self, has_new_parameters: bool) {
        let Counts { network, made, .. } = &mut **self.counts.as_mut().expect("it is counting");
        // Whether a law is mass action depends on the counters too, and a flat form on the species.
        if has_new_parameters || !network.plan.counters.is_empty() || network.flat.is_some() {
            network.set_parameters(&self.world.values);
        }
        network.recount();
        network.open_window(self.now);
        network.condense();
        *made = made.max(network.size());
    }

    pub(super) fn hand_in_firings(&mut self) {
        self.counts.iter_mut().for_each(|counts| counts.network.hand_in_firings(&mut self.firings));
    }

    /// Makes about so many draws, unless the run ends or moves to the graph first.
    pub(super) fn count_on(
        &mut self,
        loop_state: &mut LoopState,
        mut draws: u32,
    ) -> Result<Option<Ending>> {
        while self.counts.as_ref().is_some_and(|counts| draws > 0 || counts.next_draw.is_some()) {
            let ending = self.counted_step(loop_state, &mut draws)?;
            if ending.is_some() {
                return Ok(ending);
            }
        }
        Ok(None)
    }

    /// The rate at which draws are made. If a rate is invalid, the run moves to the graph, which tells
    /// whether that is so at a true match.
    fn counted_rate(&mut self) -> Result<Option<f64>> {
        let (model, now, network) = (&self.plan.model, self.now, &mut self.counts().network);
        if !network.propensities.total().is_finite() {
            network.open_window(now);
        }
        let total = network.propensities.total();
        if total.is_finite() {
            return Ok(Some(total));
        }
        let rule = &model.rules[network.invalid_rule()].name;
        network.trouble = Some(format!("the rate of rule `{rule}` is negative, infinite or NaN"));
        self.take_stock().map(|()| None)
    }

    /// As [`Engine::step`], but after a draw it goes on drawing for as long as nothing else is due.
    fn counted_step(
        &mut self,
        loop_state: &mut LoopState,
        draws: &mut u32,
    ) -> Result<Option<Ending>> {
        let Some(rate) = self.counted_rate()? else { return Ok(None) };
        let drawn = self.counts().next_draw.take().unwrap_or_else(|| match rate > 0.0 {
            true => self.now + exponential(&mut self.rng) / rate,
            false => f64::INFINITY,
        });
        let (until, window_end) = (self.request.until, self.counts().network.window.span[1]);
        let scheduled = loop_state.next_intervention();
        let fixed = scheduled.min(if window_end < until { window_end } else { f64::INFINITY });
        let next = drawn.min(fixed);
        if drawn < fixed && next <= until && self.first_turn(next).is_none() {
            self.advance(loop_state, next)?;
            return self.sprint(loop_state, fixed.min(window_end), rate, draws);
        }
        *draws = draws.saturating_sub(1);
        if let Some(time) = self.first_turn(next.min(until)) {
            return self.review_turn(loop_state, time);
        } else if next > until {
            return Ok(Some(if self.may_go_on(loop_state) {
                Ending::Time
            } else {
                Ending::Deadlock
            }));
        }
        self.advance(loop_state, next)?;
        if scheduled > next {
            self.counts().network.open_window(next);
            return Ok(None);
        }
        self.intervene_on_schedule(loop_state)
    }

    fn may_go_on(&mut self, loop_state: &LoopState) -> bool {
        let (until, awaits) =
            (self.request.until, !loop_state.schedule.is_empty() || self.may_turn());
        let Counts { network, cataloguer, .. } = self.counts();
        awaits || network.may_fire(until, cataloguer)
    }

    /// Draws now, and on until `fixed` at the latest.
    fn sprint(
        &mut self,
        loop_state: &mut LoopState,
        fixed: f64,
        rate: f64,
        draws: &mut u32,
    ) -> Result<Option<Ending>> {
        let mut horizon = fixed.min(loop_state.next_record);
        if !self.plan.timed_conditions.is_empty() {
            horizon = horizon.min(self.now + DRAWS_PER_BOUND / rate);
            horizon = self.first_turn(horizon).unwrap_or(horizon);
        }
        let is_recorded = self.records_nodes(loop_state);
        let Counts { network, cataloguer, serials, draws_to_audit, next_draw, events, .. } =
            &mut **self.counts.as_mut().expect("it is counting");
        serials.take_if(|_| !is_recorded);
        let events_left =
            self.request.events.map_or(u64::MAX, |most| most.saturating_sub(self.events));
        let most = u64::from((*draws).min(*draws_to_audit)).min(events_left).max(1) as u32;
        let most = if serials.is_some() || self.plan.watches_time { 1 } else { most };
        let mut sprint = Sprint::new(self.now, horizon, most);
        network.sprint(&mut sprint, &mut self.rng, cataloguer);
        *draws = draws.saturating_sub(most - sprint.draws_left);
        *draws_to_audit -= most - sprint.draws_left;
        (*next_draw, *events) = (sprint.next, *events + sprint.events);
        let (needs_attention, is_audit_due) = (network.needs_attention, *draws_to_audit == 0);
        let last_rule = network.reactions.get(sprint.last.1 as usize).map(|reaction| reaction.rule);
        (self.now, self.events) = (sprint.now, self.events + sprint.events);
        self.world.set_time(self.now);
        if last_rule.is_some() {
            self.integrate(sprint.last.0);
            self.follow_nodes(loop_state, sprint.last.1);
        }
        if is_audit_due {
            self.audit()?;
        }
        // Whether an observable is watched must not change when the run leaves, so only a new reaction,
        // trouble or an audit has stock taken.
        if std::mem::take(&mut self.counts().network.has_news) || is_audit_due {
            self.take_stock()?;
        }
        let Some(rule) = last_rule else { return Ok(None) };
        if (needs_attention || self.plan.watches_time)
            && sprint.last.0 == self.now
            && let Some(ending) = self.review(loop_state, Happening::Rule(rule))?
        {
            return Ok(Some(ending));
        }
        Ok(self.request.events.is_some_and(|most| self.events >= most).then_some(Ending::Events))
    }

    /// Whether the run still has to name single nodes.
    fn records_nodes(&self, loop_state: &LoopState) -> bool {
        let record = &loop_state.record;
        record.trace.len() < self.request.trace
            || record.snapshots.len() < self.request.snapshots.len()
    }

    /// Chooses the components that a reaction has happened to, if nodes are named.
    fn follow_nodes(&mut self, loop_state: &mut LoopState, reaction: u32) {
        loop_state.nodes.clear();
        let Some(Counts { network, cataloguer, serials: Some(serials), .. }) =
            self.counts.as_deref_mut()
        else {
            return;
        };
        let reaction =
            network.flat.as_ref().map_or(reaction, |it| it.variant(reaction, serials.fraction()));
        let (reaction, graph, mut taken) =
            (&network.reactions[reaction as usize], &mut self.world.graph, Vec::new());
        serials.take(&reaction.outcome, cataloguer, graph, &mut taken);
        serials.put(&reaction.outcome, &taken);
        let mut matched = reaction.outcome.matched.iter().map(|&node| taken[node as usize]);
        for node_type in self.plan.rules[reaction.rule].node_types() {
            let counter =
                graph.nodes_of(node_type).next().map(|node| graph.get(node, Field::SERIAL));
            loop_state
                .nodes
                .extend(counter.or_else(|| matched.next()).map(|serial| (node_type, serial)));
        }
        let rule = reaction.rule;
        self.trace(loop_state, &self.plan.model.rules[rule].name);
    }

    /// Tidies up, and sees that the run neither stands still nor grows without end.
    fn audit(&mut self) -> Result<()> {
        let (now, events, request, size) =
            (self.now, self.events, self.request, self.counts().network.size());
        let (end, allowed) = self.instant(size as u64);
        let Counts { network, draws_to_audit, instant, made, .. } = self.counts();
        let terms = network.sort_terms();
        network.recount();
        network.condense();
        *draws_to_audit = LEAST_DRAWS_PER_AUDIT.max(DRAWS_PER_TERM * terms) as u32;
        if now > instant.0 {
            *instant = (end, events + allowed);
        } else if events > instant.1 {
            network.trouble = Some("time stands still".to_owned());
        }
        if request.leap || size <= (request.limits.size as f64).max(GROWTH_PAST_STEPS * *made) {
            return Ok(());
        }
        let growing = network.reactions.iter().filter(|reaction| reaction.outcome.new_nodes > 0);
        let rule =
            growing.max_by_key(|reaction| reaction.fired).map_or(0, |reaction| reaction.rule);
        self.too_large(self.plan.rules[rule].owner);
        self.check_error()
    }

    /// The value of an observable, unless it is derived from others.
    pub(super) fn read_counted(&self, observable: usize, time: f64) -> Option<f64> {
        let Counts { network, readings, .. } = self.counts.as_deref()?;
        match &network.plan.observables[observable] {
            Observed::Tally(slot) if network.plan.slots[*slot as usize].is_tracked => {
                Some(network.values[*slot as usize])
            }
            Observed::Tally(slot) => Some(network.sum(*slot)),
            Observed::Counters(_) => Some(network.observed[observable].eval(&network.values, time)),
            Observed::WholeGraph => Some(readings[observable]),
            Observed::Derived => None,
        }
    }

    /// Builds the graph for the observables that need it, if there are any, and reads them.
    pub(super) fn read_on_graph(&mut self, time: f64) {
        let observed = &self.counts().network.plan.observables;
        let Some(first) = observed.iter().position(|it| matches!(it, Observed::WholeGraph)) else {
            return;
        };
        let readings = match self.expanded() {
            Ok(mut whole) => {
                whole.switch_on(WATCHED);
                whole.settle();
                let readings = whole.read_all(time);
                whole
                    .world
                    .error()
                    .into_iter()
                    .for_each(|(owner, message)| self.world.fail(*owner, message));
                readings
            }
            Err(fault) => {
                let owner = self.plan.observable_owners[first];
                self.world.fail(owner, format!("it is no sum over the components, and {fault}"));
                vec![None; observed.len()]
            }
        };
        self.counts().readings =
            readings.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    }

    /// The graph, whether or not the run keeps one.
    pub(super) fn present_graph(&mut self) -> Result<Topology> {
        if self.counts.is_none() {
            return Ok(self.snapshot());
        }
        let now = self.now;
        Ok(self
            .expanded()
            .map_err(|fault| anyhow!("for a snapshot at time {now}, {fault}"))?
            .snapshot())
    }
}
