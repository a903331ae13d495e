//! What the engine believes about its matches, for tests to compare with a recount.

use cosym_core::rewriting::Family;
use itertools::Itertools;

use super::counting::Cataloguer;
use super::run::LoopState;
use super::weights::decode;
use super::world::{Frame, product};
use super::{Engine, Job};
use crate::plan::species::SpeciesPlan;
use crate::plan::{Descent, Product, RulePlan};
use crate::store::clocks::Clock;
use crate::store::layout::Field;
use cosym_core::{Seed, Topology};

/// A match, as the serial numbers of its nodes.
pub type Serials = Vec<u64>;

impl Engine<'_> {
    fn serials(&self, rule: &RulePlan, key: &[u32]) -> Serials {
        key[..rule.classes.len()]
            .iter()
            .map(|&node| self.world.graph.get(node, Field::SERIAL))
            .collect()
    }

    /// Each match that the rule can fire at, with the rate at which it does. A match with another
    /// kind of delay comes with the time of its clock instead.
    pub fn matches(&mut self, number: usize) -> Vec<(Serials, f64)> {
        self.total_rate().unwrap();
        let rule = &self.plan.rules[number];
        let listing = rule.listing.filter(|&l| self.active[self.plan.listings[l].group as usize]);
        if rule.timer.is_some() || listing.is_some() {
            let (clocks, is_live) = self.clocks();
            let own = clocks.iter().filter(|clock| clock.rule as usize == number).copied();
            let live = own.filter(is_live).collect_vec();
            let mut table = listing.map(|listing| self.listed[listing].table.clone());
            let entry = |Clock { time, key, .. }| match &mut table {
                Some(table) => {
                    let is_rated = rule.family == Family::Exponential;
                    let value = match is_rated {
                        _ if rule.is_timed => {
                            self.world.eval_or_nan(&rule.arguments[0], table.key(key[1]))
                        }
                        true => table.note(key[1]).value,
                        false => time,
                    };
                    (self.serials(rule, table.key(key[1])), value)
                }
                None => (self.serials(rule, &key), time),
            };
            return live.into_iter().map(entry).collect();
        }
        if let Some(addends) = self.rates.addends(number, rule) {
            return addends.flat_map(|(addend, rate)| self.draws(number, addend, rate)).collect();
        }
        let rate =
            if rule.has_rate() { self.rates.of_rule(number) } else { self.candidates(number) };
        self.draws(number, rule.product.as_ref().unwrap(), rate)
    }

    /// The draws from one of a rule's products that are kept, with their rates.
    fn draws(&self, number: usize, drawn: &Product, rate: f64) -> Vec<(Serials, f64)> {
        let (rule, mut draws) = (&self.plan.rules[number], vec![([0; _], rate)]);
        for &(var, pool) in &drawn.roots {
            let pool = &self.world.pools[pool];
            let choose = |((mut frame, rate), (node, weight)): ((Frame, f64), _)| {
                frame[usize::from(var)] = node;
                (frame, product([rate, weight, pool.total().recip()].into_iter()))
            };
            draws = draws
                .into_iter()
                .cartesian_product(pool.members())
                .map(choose)
                .filter(|d| d.1 != 0.0)
                .collect();
        }
        for descent in &drawn.descents {
            draws = draws
                .into_iter()
                .flat_map(|(frame, rate)| self.descents(descent, frame, rate))
                .collect();
        }
        if let Some(vicinity) = &drawn.vicinity {
            let partners = |(frame, rate): (Frame, f64)| {
                let [key, count] = [vicinity.key, vicinity.count]
                    .map(|it| self.world.graph.get(frame[0], it.field));
                self.others_near(vicinity, 1, frame[0], key).into_iter().map(move |other| {
                    let mut frame = frame;
                    frame[1] = other;
                    (frame, rate / count as f64)
                })
            };
            draws = draws.into_iter().flat_map(partners).collect();
        }
        draws.retain_mut(|(frame, _)| self.accepts(rule, frame));
        for (frame, rate) in draws.iter_mut().filter(|(_, rate)| drawn.is_thinned() && *rate != 0.0)
        {
            let kept = self.world.eval_or_nan(&drawn.scale, frame) / self.rates.scale_of(number);
            assert!(kept <= 1.0 + 1e-12, "the bound is too low by a factor of {kept}");
            *rate *= kept;
        }
        draws.iter().map(|(frame, rate)| (self.serials(rule, frame), *rate)).collect()
    }

    /// The outcomes of one descent, by the sums and trees that are stored.
    fn descents(&self, descent: &Descent, frame: Frame, rate: f64) -> Vec<(Frame, f64)> {
        let (graph, from) = (&self.world.graph, frame[usize::from(descent.from)]);
        let links = graph.links(from, descent.port);
        let arm = descent.arm.map(|arm| &self.plan.arms[arm]);
        let tree = descent.arm.and_then(|arm| self.hubs.get(&(arm, from)));
        let sum = arm.map_or(links.len() as f64, |arm| match graph.get(from, arm.sum.field) {
            count if arm.counts() => count as f64,
            bits => f64::from_bits(bits),
        });
        assert!(tree.is_none_or(|tree| tree.total() == sum));
        let free = links.iter().enumerate().filter(|(_, link)| {
            descent.taken.iter().all(|&e| frame[usize::from(e)] != link.edge())
        });
        let outcomes = free.map(|(place, link)| {
            let stored =
                arm.map_or(1.0, |arm| decode(arm.weight, graph.get(link.node, arm.weight)));
            let mut frame = frame;
            (frame[usize::from(descent.to)], frame[usize::from(descent.edge)]) =
                (link.node, link.edge());
            (
                frame,
                rate * tree.map_or(stored, |tree| tree.get(place))
                    / (sum - descent.taken.len() as f64),
            )
        });
        outcomes.filter(|(_, rate)| *rate != 0.0).collect()
    }

    pub fn observables(&mut self) -> Vec<Option<f64>> {
        self.read_all(self.now)
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    /// Has draws leave out a component, as if they had fallen within it too often.
    pub fn force_giant(&mut self, label: u32) {
        let forests = self.plan.forests.iter().positions(|it| it.giant_group.is_some());
        forests.for_each(|forest| self.flag_giant(forest, label));
    }

    /// Lists a rule as if its draws had been rejected too often.
    pub fn force_listing(&mut self, rule: usize, credit: i64) {
        if self.plan.rules[rule]
            .listing
            .is_some_and(|l| !self.active[self.plan.listings[l].group as usize])
        {
            self.start_listing(rule, Some(credit));
        }
    }
}

impl<'a> Engine<'a> {
    /// A run that has begun, and counts whatever that costs.
    pub fn counting(
        job: &Job<'a>,
        species: &'a SpeciesPlan,
        seed: Seed,
    ) -> (Engine<'a>, LoopState) {
        let mut cataloguer = Cataloguer::new(species, job.model, job.request);
        let mut engine = Engine::started_either_way(job, seed, &mut cataloguer).unwrap();
        engine.swap_cataloguer(&mut cataloguer);
        let (loop_state, _) = engine.begin().unwrap();
        engine.consider_counting(&loop_state, 0).unwrap();
        (engine, loop_state)
    }

    /// The rate at which each rule fires, and the graph, if the run still counts.
    pub fn counted_state(&mut self) -> Option<(Vec<f64>, Topology)> {
        let rates = self.counts.as_mut()?.rates_of_rules(self.plan.rules.len(), self.now);
        Some((rates, self.present_graph().unwrap()))
    }

    /// Makes one draw on counts, and says whether the run goes on.
    pub fn count_once(&mut self, loop_state: &mut LoopState) -> bool {
        self.count_on(loop_state, 1).unwrap().is_none() && self.counts.is_some()
    }
}
