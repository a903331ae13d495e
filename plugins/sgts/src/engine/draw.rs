//! Draws the next event among the rules whose matches are counted as products.

use anyhow::Result;
use cosym_core::rewriting::Family;

use super::Engine;
use super::weights::{HUB, decode};
use super::world::{Frame, product};
use crate::plan::{Descent, Plan, Product, RulePlan, Vicinity};
use crate::store::graph::{Link, Node};
use crate::store::sum_tree::locate;
use crate::store::{below, fraction};

/// A rule is listed for a while when its draws are rejected this often for each event.
const WASTEFUL: u64 = 4;
/// The same where a rate reads the time, which makes each clock dear.
const WASTEFUL_IF_TIMED: u64 = 32;
/// The rejections before that is first considered, beyond one for each of the rule's nodes.
const LEAST_PATIENCE: u64 = 64;
/// For a rule that is thinned, so many more for each node and edge.
const SURVEY_PATIENCE: u64 = 2;
const MOST_PATIENCE: u64 = 1 << 24;
/// What a listing may cost for each rejection that led to it. As each method is used for a time in
/// proportion to what the other has cost, a run is never slower than the better by more than a factor.
const CREDIT_PER_REJECTION: i64 = 64;

/// A rule's rate is `scale` times the totals of some pools.
#[derive(Clone, Copy, Debug)]
struct Channel {
    /// Zero while the rule is listed.
    scale: f64,
    first_pools: [u32; 2],
    /// Whether there are more pools, or addends.
    is_complex: bool,
}

#[derive(Clone, Copy, Debug)]
struct Rejections {
    count: u64,
    /// The number of events when the counting began.
    since: u64,
    patience: u64,
}

/// The rates of the rules, in blocks that are added up afresh when a pool of theirs has changed.
#[derive(Clone, Debug)]
pub struct Rates {
    channels: Vec<Channel>,
    /// For each rule, the scales of its addends. It has none while it is listed.
    addend_scales: Vec<Vec<f64>>,
    /// The total of each pool, and then 1.
    totals: Vec<f64>,
    rates: Vec<f64>,
    block_size: usize,
    block_sums: Vec<f64>,
    stale_blocks: u64,
    total: f64,
    rejections: Vec<Rejections>,
}

impl Rates {
    pub fn new(plan: &Plan) -> Rates {
        let channel = |rule: &RulePlan| {
            let roots = rule.product.as_ref().map_or(&[][..], |product| &product.roots);
            let first_pools =
                [0, 1].map(|i| roots.get(i).map_or(plan.views.len(), |root| root.1) as u32);
            Channel { scale: 0.0, first_pools, is_complex: roots.len() > 2 }
        };
        let blocks = plan.rules.len().div_ceil(plan.block_size);
        Rates {
            channels: plan.rules.iter().map(channel).collect(),
            addend_scales: vec![Vec::new(); plan.rules.len()],
            totals: [vec![0.0; plan.views.len()], vec![1.0]].concat(),
            rates: vec![0.0; plan.rules.len()],
            block_size: plan.block_size,
            block_sums: vec![0.0; blocks],
            stale_blocks: (0..blocks).map(|block| 1 << block).sum(),
            total: 0.0,
            rejections: vec![
                Rejections { count: 0, since: 0, patience: LEAST_PATIENCE };
                plan.rules.len()
            ],
        }
    }

    #[inline(always)]
    pub fn note(&mut self, pool: usize, blocks: u64, total: f64) {
        self.totals[pool] = total;
        self.stale_blocks |= blocks;
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// A rule's rate, with that of the draws that would be rejected.
    pub fn of_rule(&self, rule: usize) -> f64 {
        self.rates[rule]
    }

    pub fn scale_of(&self, rule: usize) -> f64 {
        self.channels[rule].scale
    }

    pub fn scale(&mut self, rule: usize, scale: f64) {
        self.channels[rule].scale = if scale >= 0.0 { scale } else { f64::NAN };
        self.stale_blocks |= 1 << (rule / self.block_size);
    }

    pub fn scale_addends(&mut self, rule: usize, scales: impl Iterator<Item = f64>) {
        self.addend_scales[rule].clear();
        self.addend_scales[rule].extend(scales);
        self.channels[rule].is_complex |= !self.addend_scales[rule].is_empty();
    }

    /// A rule is no longer listed.
    pub fn resume(&mut self, rule: usize) {
        let patience = &mut self.rejections[rule].patience;
        *patience = MOST_PATIENCE.min(2 * *patience);
    }

    #[inline(always)]
    fn rate_of(&self, drawn: &Product, scale: f64) -> f64 {
        let candidates = product(drawn.roots.iter().map(|&(_, pool)| self.totals[pool]));
        product([candidates, scale].into_iter())
    }

    /// A rule's addends with their rates, if it has any and all are valid now.
    pub fn addends<'a>(
        &'a self,
        number: usize,
        rule: &'a RulePlan,
    ) -> Option<impl Iterator<Item = (&'a Product, f64)> + Clone> {
        let scales = &self.addend_scales[number];
        let rated =
            rule.addends.iter().zip(scales).map(|(it, &scale)| (it, self.rate_of(it, scale)));
        let is_valid = !scales.is_empty()
            && rated.clone().all(|(_, rate)| (0.0..f64::INFINITY).contains(&rate));
        is_valid.then_some(rated)
    }

    #[inline(never)]
    fn rate_in_full(&self, number: usize, rule: &RulePlan) -> f64 {
        if !rule.addends.is_empty()
            && let Some(addends) = self.addends(number, rule)
        {
            return addends.map(|(_, rate)| rate).sum();
        }
        rule.product.as_ref().map_or(0.0, |it| self.rate_of(it, self.channels[number].scale))
    }

    #[inline(always)]
    fn update(&mut self, rules: &[RulePlan]) -> f64 {
        if self.stale_blocks == 0 {
            return self.total;
        }
        while self.stale_blocks != 0 {
            let block = self.stale_blocks.trailing_zeros() as usize;
            self.stale_blocks &= self.stale_blocks - 1;
            let members =
                block * self.block_size..self.rates.len().min((block + 1) * self.block_size);
            let mut sum = 0.0;
            for (rule, channel) in members.clone().zip(&self.channels[members]) {
                let [first, second] = channel.first_pools.map(|pool| self.totals[pool as usize]);
                let mut rate = channel.scale * first * second;
                if channel.is_complex || rate.is_nan() {
                    rate = self.rate_in_full(rule, &rules[rule]);
                }
                self.rates[rule] = rate;
                sum += rate;
            }
            self.block_sums[block] = sum;
        }
        self.total = match self.block_sums[..] {
            [only] => only,
            _ => self.block_sums.iter().sum(),
        };
        self.total
    }
}

impl Engine<'_> {
    /// The rate at which draws are made.
    #[inline(always)]
    pub(super) fn total_rate(&mut self) -> Result<f64> {
        let total = self.rates.update(&self.plan.rules);
        if total < f64::INFINITY { Ok(total) } else { self.list_invalid_rules() }
    }

    /// A factor of a rate is negative, infinite or NaN. That is an error only if it is so for the
    /// whole rate of a true match, which listing the matches finds out.
    #[cold]
    fn list_invalid_rules(&mut self) -> Result<f64> {
        for (number, rule) in self.plan.rules.iter().enumerate() {
            if self.rates.rates[number].is_finite() {
                continue;
            }
            if rule.listing.is_none() {
                let rate = self.world.eval(&rule.arguments[0], &[]).as_float();
                let message = Family::Exponential.check(&[rate]).err();
                self.world
                    .fail(rule.owner, message.unwrap_or("its rates add up to infinity".to_owned()));
            }
            self.start_listing(number, None);
            self.check_error()?;
        }
        Ok(self.rates.update(&self.plan.rules).min(f64::MAX))
    }

    /// Gives each match of a rule a clock, unless finding them costs more than `credit`.
    pub(super) fn start_listing(&mut self, rule: usize, credit: Option<i64>) {
        let Some(listing) = self.plan.rules[rule].listing else { return };
        self.rates.scale(rule, 0.0);
        self.rates.addend_scales[rule].clear();
        self.listed[listing].credit = credit;
        self.listed[listing].paid_at = self.events;
        self.windows[rule].end = f64::INFINITY;
        self.switch_on(self.plan.listings[listing].group);
        self.settle();
        if credit.is_none() {
            let paid = self.patience(rule) + self.listed[listing].table.len() as u64;
            self.listed[listing].credit = Some(paid as i64 * CREDIT_PER_REJECTION);
        }
    }

    /// Lists a rule whose product is of no use in this run.
    pub(super) fn list_for_good(&mut self, rule: usize) {
        if let Some(listing) = self.plan.rules[rule].listing {
            self.switch_on(self.plan.listings[listing].group);
            self.settle();
        }
    }

    /// What the listing of a rule that prefers one may cost to build.
    pub(super) fn first_credit(&self, rule: usize) -> i64 {
        let income = self.plan.rules[rule].listing.map_or(0, |it| self.plan.listings[it].income);
        self.patience(rule) as i64 * income / 4
    }

    pub(super) fn is_listed(&self, rule: usize) -> bool {
        let listing = self.plan.rules[rule].listing;
        listing.is_some_and(|listing| self.active[self.plan.listings[listing].group as usize])
    }

    fn patience(&self, rule: usize) -> u64 {
        let rows = self.plan.rules[rule].node_types().map(|t| self.world.graph.rows(t).len());
        // A survey of the ranges may go through all the edges.
        let survey = if self.plan.rules[rule].is_thinned {
            SURVEY_PATIENCE * self.world.graph.size()
        } else {
            0
        };
        self.rates.rejections[rule].patience + rows.sum::<usize>() as u64 + survey
    }

    /// Draws a rule and a match of it into `frame`. It gives nothing if the draw is no match.
    #[inline(always)]
    pub(super) fn draw(&mut self, frame: &mut Frame) -> Option<usize> {
        let Rates { rates, block_sums, block_size, total, .. } = &self.rates;
        let mut target = fraction(&mut self.rng) * total;
        let first = locate(block_sums, &mut target) * block_size;
        let number =
            first + locate(&rates[first..rates.len().min(first + block_size)], &mut target);
        self.draw_match(number, frame)
    }

    /// As [`Engine::draw`], for a given rule.
    #[inline(always)]
    pub(super) fn draw_match(&mut self, number: usize, frame: &mut Frame) -> Option<usize> {
        let rule = &self.plan.rules[number];
        let addend = if rule.addends.is_empty() { None } else { self.choose_addend(number) };
        let product = match addend {
            Some(addend) => &rule.addends[addend],
            None => rule.product.as_ref().expect("it has candidates"),
        };
        for &(var, pool) in &product.roots {
            frame[usize::from(var)] = if self.world.pools[pool].takes_tickets() {
                if self.tickets[pool].is_empty() {
                    self.issue_tickets(rule, product, var, pool);
                }
                let ticket = self.tickets[pool].pop().expect("some were just issued");
                self.world.pools[pool].redeem(ticket, &mut self.rng)
            } else {
                self.world.pools[pool].find(fraction(&mut self.rng))
            };
            self.world.graph.expect_node(frame[usize::from(var)]);
        }
        for descent in &product.descents {
            self.descend(descent, frame);
        }
        if let Some(vicinity) = &product.vicinity {
            frame[1] = self.draw_near(vicinity, frame[0]);
        }
        if self.accepts(rule, frame)
            && (!rule.is_thinned || addend.is_some() || self.survives_thinning(number, frame))
        {
            return Some(number);
        }
        self.reject(number, frame);
        None
    }

    #[inline(never)]
    fn draw_near(&mut self, vicinity: &Vicinity, node: Node) -> Node {
        let near =
            self.others_near(vicinity, 1, node, self.world.graph.get(node, vicinity.key.field));
        near[below(&mut self.rng, near.len())]
    }

    #[inline(never)]
    fn choose_addend(&mut self, number: usize) -> Option<usize> {
        let mut rates = [0.0; Product::MOST_ADDENDS];
        let addends = self.rates.addends(number, &self.plan.rules[number])?;
        rates.iter_mut().zip(addends).for_each(|(rate, (_, own))| *rate = own);
        Some(locate(&rates, &mut (fraction(&mut self.rng) * self.rates.of_rule(number))))
    }

    #[inline(always)]
    pub(super) fn accepts(&self, rule: &RulePlan, frame: &mut Frame) -> bool {
        rule.clashes.iter().all(|&[a, b]| frame[usize::from(a)] != frame[usize::from(b)])
            && self.world.satisfies(&rule.filter, frame)
    }

    #[inline(never)]
    fn reject(&mut self, rule: usize, frame: &Frame) {
        self.rates.rejections[rule].count += 1;
        self.work[self.plan.rules[rule].owner as usize] += Engine::WORK_OF_A_WRITE;
        let Rejections { count, since, patience } = self.rates.rejections[rule];
        if count >= patience && count >= self.patience(rule) {
            self.rates.rejections[rule] = Rejections { count: 0, since: self.events, patience };
            let wasteful =
                if self.plan.rules[rule].is_timed { WASTEFUL_IF_TIMED } else { WASTEFUL };
            let credit = count as i64 * CREDIT_PER_REJECTION;
            if !self.is_listed(rule)
                && self.may_gain_by_listing(rule, credit)
                && count > wasteful * (self.events - since)
                && !self.leave_out_giant(rule, frame)
            {
                self.start_listing(rule, Some(credit));
            }
        }
    }

    /// A rule that is thinned first has its bound tightened. If thinning is all that rejects its
    /// draws, every candidate is a match, and there may plainly be too many.
    fn may_gain_by_listing(&mut self, number: usize, credit: i64) -> bool {
        let (rule, before) = (&self.plan.rules[number], self.rates.scale_of(number));
        if !rule.is_thinned {
            return true;
        }
        self.survey(number);
        let roots = rule.product.iter().flat_map(|product| &product.roots);
        let at_least = product(roots.map(|&(_, pool)| self.world.pools[pool].len() as f64));
        2.0 * self.rates.scale_of(number) >= before
            && (!rule.filter.is_empty() || at_least < credit as f64)
    }

    #[inline(always)]
    fn descend(&mut self, descent: &Descent, frame: &mut Frame) {
        let from = frame[usize::from(descent.from)];
        loop {
            let link = match (self.world.graph.links(from, descent.port), descent.arm) {
                (&[only], _) => only,
                (links, None) => links[below(&mut self.rng, links.len())],
                (_, Some(arm)) => self.draw_link(arm, from),
            };
            self.world.graph.expect_node(link.node);
            self.world.graph.expect_edge(link.edge());
            frame[usize::from(descent.to)] = link.node;
            frame[usize::from(descent.edge)] = link.edge();
            if descent.taken.iter().all(|&twin| frame[usize::from(twin)] != link.edge()) {
                return;
            }
        }
    }

    /// One of the edges of an arm, in proportion to the weight of its far end.
    fn draw_link(&mut self, number: usize, node: Node) -> Link {
        let (arm, graph) = (&self.plan.arms[number], &self.world.graph);
        let (links, sum) = (graph.links(node, arm.port), graph.get(node, arm.sum.field));
        if arm.counts() && links.len() <= 4 * sum as usize {
            loop {
                let link = links[below(&mut self.rng, links.len())];
                if graph.get(link.node, arm.weight) != 0 {
                    return link;
                }
            }
        }
        let mut target =
            fraction(&mut self.rng) * if arm.counts() { sum as f64 } else { f64::from_bits(sum) };
        if links.len() > HUB {
            let place = self.hub(number, node).find(target);
            return self.world.graph.links(node, arm.port)[place];
        }
        let mut weights = [0.0; HUB];
        for (weight, link) in weights.iter_mut().zip(links) {
            *weight = decode(arm.weight, graph.get(link.node, arm.weight));
        }
        links[locate(&weights, &mut target)]
    }
}
