//! Keeps the tables of matches that are held one by one.

use cosym_core::rewriting::{ProbeRecord, Wait};

use super::Engine;
use super::world::Frame;
use crate::plan::{AGGREGATES, Group, Listing, Purpose};
use crate::store::graph::Node;
use crate::store::sum_tree::SumTree;
use crate::store::table::{Note, Slot, Table, copy};
use cosym_core::expression::Word;

/// What it costs to look at a candidate, in tries of a search.
const CANDIDATE_COST: i64 = 8;

/// How many matches of a probe are timed in one run.
const MOST_WAITS: usize = 2000;

#[derive(Clone, Debug)]
pub struct ListedMatches {
    pub table: Table,
    /// The keys of candidates that may have become matches, or ceased to be.
    pending: Vec<u32>,
    /// The values of the matches, by slot, where they are summed.
    pub values: SumTree,
    /// For a listing that can be given up: how much more it may cost.
    pub credit: Option<i64>,
    /// The number of events for which it has had its income.
    pub paid_at: u64,
}

impl ListedMatches {
    pub fn new(listing: &Listing) -> ListedMatches {
        ListedMatches {
            table: Table::new(listing.width, listing.is_one_element),
            pending: Vec::new(),
            values: SumTree::default(),
            credit: None,
            paid_at: 0,
        }
    }
}

/// The record of a probe in the making.
#[derive(Clone, Debug)]
pub struct Tracker {
    pub record: ProbeRecord,
    timed: usize,
}

impl Tracker {
    pub fn new(rules: usize) -> Tracker {
        let record =
            ProbeRecord { enabled: vec![0; rules], disabled: vec![0; rules], ..Default::default() };
        Tracker { record, timed: 0 }
    }

    /// Which matches are timed depends on when they appear, never on how long they wait.
    fn start(&mut self, now: f64) -> Note {
        self.timed += 1;
        Note { stamp: u64::from(self.timed <= MOST_WAITS), value: now }
    }

    pub fn stop(&mut self, note: Note, now: f64, fired: bool) {
        if note.stamp != 0 && (fired || now > note.value) {
            self.record.waits.push(Wait { duration: now - note.value, fired });
        }
    }
}

impl Engine<'_> {
    /// A field that guards or values read has changed.
    pub(super) fn revisit(&mut self, anchor: usize, node: Node) {
        if self.world.graph.get(node, self.plan.anchors[anchor].marks[0].1) != 0 {
            self.collect(anchor, node, [0; 2]);
        }
    }

    /// Notes the candidates that hold the node or edge `id`. An edge has the nodes `ends`.
    pub(super) fn collect(&mut self, anchor: usize, id: u32, ends: [Node; 2]) {
        let anchor = &self.plan.anchors[anchor];
        let (listing, listed) =
            (&self.plan.listings[anchor.listing], &mut self.listed[anchor.listing]);
        let (world, frame) = (&self.world, &mut *self.scratch);
        // If the pattern binds nothing, this is its key.
        frame[0] = 0;
        frame[usize::from(anchor.var)] = id;
        for (&(var, mark), node) in anchor.marks.iter().zip(ends).filter(|_| anchor.is_edge) {
            frame[usize::from(var)] = node;
            if world.graph.get(node, mark) == 0 {
                return;
            }
        }
        let (before, most) =
            (listed.pending.len(), self.request.limits.matches as usize * listing.width);
        if let Some(credit @ 0..) = &mut listed.credit {
            let unpaid = self.events - std::mem::replace(&mut listed.paid_at, self.events);
            *credit += listing.income * unpaid as i64;
        }
        let allowed = listed.credit.unwrap_or(i64::MAX);
        world.allowance.set(allowed);
        let is_complete = world.search(&anchor.moves, frame, &mut |frame| {
            frame[..listing.width].iter().for_each(|&id| listed.pending.push(id));
            world.allowance.set(world.allowance.get() - CANDIDATE_COST);
            listed.pending.len() <= most
        });
        let left = world.allowance.replace(i64::MAX);
        self.work[listing.owner as usize] += allowed.abs_diff(left);
        match &mut listed.credit {
            Some(credit) => *credit = if is_complete { left } else { -1 },
            None if !is_complete => self.too_many_matches(listing.owner),
            None => {}
        }
        let listed = &self.listed[anchor.listing];
        if before == 0 && (!listed.pending.is_empty() || !is_complete) {
            self.unsettle(anchor.listing);
        }
    }

    #[cold]
    pub(super) fn too_many_matches(&self, owner: u32) {
        let most = self.request.limits.matches;
        self.world.fail(
            owner,
            format!(
                "over {most} matches must be held one by one; `--max-matches` raises the limit"
            ),
        );
    }

    #[inline]
    fn unsettle(&mut self, listing: usize) {
        let is_aggregate = self.plan.listings[listing].group == AGGREGATES;
        self.unsettled[usize::from(!is_aggregate)].push(listing);
    }

    /// A pattern that binds nothing has one candidate, which no anchor finds at the start.
    pub(super) fn collect_empty_patterns(&mut self, group: Group) {
        for (number, listing) in self.plan.listings.iter().enumerate() {
            if listing.group == group && listing.marks.is_empty() {
                self.collect_empty_pattern(number);
            }
        }
    }

    pub(super) fn collect_empty_pattern(&mut self, listing: usize) {
        self.listed[listing].pending.push(0);
        self.unsettle(listing);
    }

    /// Takes the match of a clock that has rung into `frame`. If the match survives its firing, it is
    /// found to be new.
    #[inline]
    pub(super) fn take_match(&mut self, listing: usize, slot: Slot, frame: &mut Frame) {
        let listed = &mut self.listed[listing];
        copy(listed.table.key(slot), frame);
        let key = &frame[..listed.table.key(slot).len()];
        key.iter().for_each(|&id| listed.pending.push(id));
        listed.table.remove(slot, key);
        self.unsettle(listing);
    }

    /// Brings the aggregates up to date. None depends on itself, so this ends.
    #[inline]
    pub(super) fn settle_aggregates(&mut self) {
        loop {
            while let Some(listing) = self.unsettled[0].pop() {
                self.settle_listing(listing);
            }
            if self.plan.totals.is_empty() || !self.update_totals() {
                return;
            }
        }
    }

    /// Ends an event: brings every table and clock up to date.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        self.settle_aggregates();
        if self.observer.is_stale && !self.plan.published.is_empty() {
            self.publish();
        }
        self.settle_timers();
        while let Some(listing) = self.unsettled[1].pop() {
            self.settle_listing(listing);
        }
    }

    pub(super) fn settle_listing(&mut self, number: usize) {
        let listing = &self.plan.listings[number];
        let mut pending = std::mem::take(&mut self.listed[number].pending);
        if self.listed[number].credit.is_some_and(|credit| credit < 0) {
            return self.stop_listing(number);
        }
        let allowed = self.world.allowance.get();
        for key in pending.chunks_exact(listing.width) {
            let holds = self.holds(listing, key);
            match (self.listed[number].table.find(key), holds) {
                (None, true) => self.appear(number, listing, key),
                (Some(slot), false) => self.vanish(number, listing, slot, key),
                (Some(slot), true) if listing.value.is_some() => {
                    self.revalue(number, listing, slot, key)
                }
                _ => {}
            }
        }
        self.work[listing.owner as usize] += (allowed - self.world.allowance.get()).max(0) as u64;
        pending.clear();
        let listed = &mut self.listed[number];
        listed.pending = pending;
        if listed.table.len() as u64 > self.request.limits.matches {
            if listed.credit.is_some() {
                self.stop_listing(number)
            } else {
                self.too_many_matches(listing.owner)
            }
        }
    }

    #[inline(always)]
    fn holds(&mut self, listing: &Listing, key: &[u32]) -> bool {
        let (graph, (nodes, edges)) = (&self.world.graph, key.split_at(listing.marks.len()));
        let is_there =
            nodes.iter().zip(&listing.marks).all(|(&node, &mark)| graph.get(node, mark) != 0)
                && edges[..listing.edges].iter().all(|&edge| graph.has_edge(edge));
        if !is_there || listing.filter.is_empty() {
            return is_there;
        }
        copy(key, &mut *self.scratch);
        self.world.satisfies(&listing.filter, &mut self.scratch)
    }

    #[inline(always)]
    fn appear(&mut self, number: usize, listing: &Listing, key: &[u32]) {
        let slot = self.listed[number].table.insert(key);
        match listing.purpose {
            Purpose::Rule(rule) if listing.value.is_none() => {
                self.set_listed_clock(rule, number, slot, key)
            }
            Purpose::Rule(_) | Purpose::Count | Purpose::Sum(_) => {}
            Purpose::Aggregate(counter) => {
                self.world.graph.add(key[0], counter.field, 1);
                self.react(counter.trigger, key[0]);
            }
            Purpose::Probe(probe) => {
                let tracker = &mut self.trackers[probe];
                self.cause.inspect(|&rule| tracker.record.enabled[rule] += 1);
                *self.listed[number].table.note(slot) = tracker.start(self.now);
            }
        }
        if listing.value.is_some() {
            self.revalue(number, listing, slot, key);
        }
    }

    #[inline(always)]
    fn vanish(&mut self, number: usize, listing: &Listing, slot: Slot, key: &[u32]) {
        let note = self.listed[number].table.remove(slot, key);
        match listing.purpose {
            Purpose::Rule(_) => return,
            Purpose::Count => {}
            Purpose::Sum(sum) => {
                return self.replace_term(
                    sum,
                    key[0],
                    [note.value.into(), Word::default()],
                    listing.owner,
                );
            }
            Purpose::Aggregate(counter) => {
                self.world.graph.add(key[0], counter.field, -1);
                self.react(counter.trigger, key[0]);
            }
            Purpose::Probe(probe) => {
                let tracker = &mut self.trackers[probe];
                self.cause.inspect(|&rule| tracker.record.disabled[rule] += 1);
                tracker.stop(note, self.now, false);
            }
        }
        if listing.value.is_some() {
            self.listed[number].values.set(slot as usize, 0.0);
        }
    }

    /// An exponential delay has no memory, so a match whose rate has changed just draws afresh.
    fn revalue(&mut self, number: usize, listing: &Listing, slot: Slot, key: &[u32]) {
        let Some(formula) = &listing.value else { return };
        let value = self.world.eval(formula, key).as_float();
        let rule = match listing.purpose {
            Purpose::Rule(rule) => rule,
            Purpose::Sum(sum) => {
                // The note keeps the term's bits, which may be those of an integer.
                let old = std::mem::replace(&mut self.listed[number].table.note(slot).value, value);
                return self.replace_term(sum, key[0], [old, value].map(Word::from), listing.owner);
            }
            _ => return self.listed[number].values.set(slot as usize, value),
        };
        if std::mem::replace(&mut self.listed[number].table.note(slot).value, value) != value
            || formula.inputs.time
        {
            self.set_listed_clock(rule, number, slot, key);
        }
    }

    /// A listed match's clock is live while its note has the clock's stamp.
    #[inline(always)]
    fn set_listed_clock(&mut self, rule: usize, number: usize, slot: Slot, key: &[u32]) {
        let stamp = self.stamps.next();
        self.listed[number].table.note(slot).stamp = stamp;
        self.set_clock(rule, key, [number as u32, slot, 0], stamp);
    }

    /// Ends the clocks of a rule that is listed, and sets new ones if they `are_wanted`.
    pub(super) fn reset_clocks(&mut self, rule: usize, are_wanted: bool) {
        let Some(number) = self.plan.rules[rule].listing else { return };
        for slot in self.listed[number].table.slots() {
            if are_wanted {
                let key = self.listed[number].table.key(slot).to_vec();
                self.set_listed_clock(rule, number, slot, &key);
            } else {
                self.listed[number].table.note(slot).stamp = self.stamps.next();
            }
        }
    }

    /// Gives up a listing that stood in for a rule's product.
    #[cold]
    fn stop_listing(&mut self, number: usize) {
        let listing = &self.plan.listings[number];
        self.listed[number] = ListedMatches::new(listing);
        self.switch_off(listing.group);
        if let Purpose::Rule(rule) = listing.purpose {
            self.rates.resume(rule);
            self.survey(rule);
        }
    }

    /// Records that the rule of a probe fires at the match in `frame`.
    #[cold]
    pub(super) fn probe_fired(&mut self, number: usize, frame: &Frame) {
        let probe = &self.plan.probes[number];
        let key: Vec<_> =
            probe.key.iter().map(|var| var.map_or(0, |var| frame[usize::from(var)])).collect();
        let (table, tracker) = (&mut self.listed[probe.listing].table, &mut self.trackers[number]);
        let Some(slot) = table.find(&key) else {
            let owner = self.plan.listings[probe.listing].owner;
            return self.world.fail(owner, "it has no match where the concrete rule fires");
        };
        tracker.stop(*table.note(slot), self.now, true);
        *table.note(slot) = tracker.start(self.now);
    }
}
