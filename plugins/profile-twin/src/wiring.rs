//! A circuit whose nodes have places, and whose wires and places can be exchanged.
//!
//! A place is a path down a binary hierarchy of blocks, first step in the highest bit. Two places
//! *part* at the depth of their first different bit. A net pays for every block that it enters, so
//! a further pin costs what it takes to reach it from the nearest other pin of its net.
//!
//! A flip-flop's pin has a place of its own, at first beside its driver. No logic joins the two
//! sides of a flip-flop, so they need not be near each other.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use cosym_cells::Mapped;
use cosym_core::system::{Netlist, Node};
use cosym_core::{CompressedRows, Rng, System};
use rand::RngExt;

use crate::anchors::anchors;
use crate::deadlines::Deadlines;
use crate::fixtures::{Fixtures, Hold};
use crate::landmarks::Landmarks;
use crate::placed::PlacedSystem;
use crate::roles::Signals;
use crate::shuffle::symmetric_components;
use crate::timing::Timing;

/// The depths at which two places can part; equal places count as the last.
pub(crate) const DEPTHS: usize = u32::BITS as usize + 1;

/// Of a larger net, such as a reset, only this many pins are searched for the nearest.
const MOST_SEARCHED: usize = 128;

/// A gate with more inputs is *wide*. No single move may take time in proportion to its inputs.
pub(crate) const WIDE: usize = 128;

/// What a wiring costs, in units of the temperature.
#[derive(Clone, Debug)]
pub(crate) struct Prices {
    /// For a pin, by the depth at which it parts from the rest of its net.
    pub pin: [f32; DEPTHS],
    /// For each step by which a wire shortens paths.
    pub shortcut: f32,
    /// For each unit that a triangle adds to the sum of the nodes' clustering coefficients.
    pub triangle: f32,
    /// For a wire that the circuit had at the start.
    pub kept: f32,
    /// For each bit by which a pin's signal differs from the one that it had at the start.
    pub mismatch: f32,
    /// For a wire on a path of the longest delay.
    pub critical: f32,
}

impl Default for Prices {
    fn default() -> Prices {
        let (shortcut, triangle, kept, mismatch, critical) = Default::default();
        Prices { pin: [0.0; DEPTHS], shortcut, triangle, kept, mismatch, critical }
    }
}

#[derive(Clone)]
pub(crate) struct Wiring<'a> {
    pub start: &'a System,
    pub kinds: Vec<Node>,
    /// For each component of the library, whether its inputs can be put in any order.
    symmetric: Arc<[bool]>,
    /// As at the start. A wire always rises in these, but only anchors are sure to keep theirs.
    pub levels: Vec<u32>,
    /// The nodes, the lowest level first.
    pub by_level: Vec<u32>,
    pub prices: Prices,
    /// Each node's pins are `first_pins[node]..first_pins[node + 1]`.
    first_pins: Vec<u32>,
    /// For each pin: its node, what drives it, and its slot in that net.
    pub owners: Vec<u32>,
    pub sources: Vec<u32>,
    slots: Vec<u32>,
    /// A net has a slot for its driver and then one for each pin.
    first_slots: Vec<u32>,
    slot_pins: Vec<u32>,
    slot_places: Vec<u32>,
    pub places: Vec<u32>,
    /// Whether a node is an *anchor*: one that stays fed by an anchor of the level just below its own.
    is_anchor: Vec<bool>,
    /// For each node, how many of its pins are driven so.
    supports: Vec<u32>,
    /// What fed each node at the start, in rising order.
    old_inputs: Arc<CompressedRows>,
    /// What one triangle adds to each node's clustering coefficient.
    triangle_shares: Vec<f32>,
    /// What shortcuts are priced by. It may be a few sweeps old.
    pub landmarks: Arc<Landmarks>,
    /// Likewise for critical wires.
    pub timing: Arc<Timing>,
    pub signals: Signals,
    fixtures: Arc<Fixtures>,
    /// If the cells have delays.
    pub deadlines: Option<Deadlines>,
}

fn starts(lengths: impl Iterator<Item = usize>) -> Vec<u32> {
    let ends = lengths.scan(0, |end, length| {
        *end += length as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

impl<'a> Wiring<'a> {
    pub fn new(start: &'a System, places: Vec<u32>) -> Wiring<'a> {
        let fan_in = &start.fan_in;
        let sources = fan_in.items().to_vec();
        let owners: Vec<u32> = fan_in.pairs().map(|[node, _]| node).collect();
        // By place, so that the pins which are searched in a large net are the near ones.
        let mut pins: Vec<u32> = (0..sources.len() as u32).collect();
        pins.sort_by_cached_key(|&pin| places[owners[pin as usize] as usize]);
        let nets = CompressedRows::group(
            fan_in.len(),
            pins.iter().map(|&pin| [sources[pin as usize], pin]),
        );
        let (mut slots, mut slot_pins, mut slot_places) = (vec![0; sources.len()], vec![], vec![]);
        for (pins, &place) in nets.iter().zip(&places) {
            slot_pins.push(u32::MAX);
            slot_places.push(place);
            for &pin in pins {
                slots[pin as usize] = slot_pins.len() as u32;
                slot_pins.push(pin);
                let owner = owners[pin as usize];
                let is_stored = start.nodes[owner as usize] == Node::FlipFlop;
                slot_places.push(if is_stored { place ^ 1 } else { places[owner as usize] });
            }
        }
        let degrees = fan_in.iter().zip(nets.iter()).map(|(a, b)| (a.len() + b.len()) as f32);
        let levels = start.levels();
        let mut by_level = start.order().to_vec();
        by_level.sort_by_key(|&node| levels[node as usize]);
        let is_anchor = anchors(start, &levels, &by_level);
        let supports = fan_in.iter().zip(&levels).map(|(inputs, &own)| {
            let inputs = inputs.iter().map(|&input| input as usize);
            inputs.filter(|&input| is_anchor[input] && levels[input] + 1 == own).count() as u32
        });
        let mut old_inputs = fan_in.clone();
        old_inputs.sort_and_dedup();
        let mapped = Mapped::of(start).expect("a placed system has been checked");
        let mut fixtures = Fixtures::of(&mapped);
        Wiring {
            deadlines: Deadlines::of(&mapped, &mut fixtures),
            fixtures: fixtures.into(),
            start,
            supports: supports.collect(),
            old_inputs: old_inputs.into(),
            kinds: start.nodes.clone(),
            symmetric: symmetric_components(&start.library).into(),
            levels,
            by_level,
            prices: Prices::default(),
            first_pins: starts(fan_in.iter().map(<[u32]>::len)),
            first_slots: starts(nets.iter().map(|pins| pins.len() + 1)),
            triangle_shares: degrees.map(|d| 2.0 / (d * (d - 1.0)).max(2.0)).collect(),
            landmarks: Arc::default(),
            timing: Arc::default(),
            signals: Signals::default(),
            is_anchor,
            owners,
            sources,
            slots,
            slot_pins,
            slot_places,
            places,
        }
    }

    /// The distances from the landmarks that `offset` picks; see [`Landmarks::new`].
    pub fn survey(&self, offset: f64) -> Landmarks {
        let pins = self.by_level.iter().flat_map(|&node| self.pins(node));
        let wires: Vec<_> = pins.map(|pin| [self.owners[pin], self.sources[pin]]).collect();
        Landmarks::new(self.levels.len(), &wires, offset)
    }

    pub fn pins(&self, node: u32) -> Range<usize> {
        self.first_pins[node as usize] as usize..self.first_pins[node as usize + 1] as usize
    }

    /// The pins that lie where their node does.
    pub fn own_pins(&self, node: u32) -> Range<usize> {
        if self.levels[node as usize] == 0 { 0..0 } else { self.pins(node) }
    }

    pub fn pin_place(&self, pin: usize) -> u32 {
        self.slot_places[self.slots[pin] as usize]
    }

    pub fn inputs(&self, node: u32) -> &[u32] {
        &self.sources[self.pins(node)]
    }

    fn net(&self, node: u32) -> Range<usize> {
        self.first_slots[node as usize] as usize..self.first_slots[node as usize + 1] as usize
    }

    /// The pins that `node` drives.
    pub fn driven(&self, node: u32) -> &[u32] {
        &self.slot_pins[self.net(node)][1..]
    }

    pub fn degree(&self, node: u32) -> usize {
        self.pins(node).len() + self.net(node).len() - 1
    }

    /// The neighbour numbered `index`: inputs come first.
    pub fn neighbour(&self, node: u32, index: usize) -> u32 {
        let inputs = self.inputs(node);
        let sink = || self.owners[self.driven(node)[index - inputs.len()] as usize];
        inputs.get(index).copied().unwrap_or_else(sink)
    }

    /// How the price changes if the pin in `slot` of the net of `driver` goes to `place`.
    #[inline]
    fn shift_price(&self, driver: u32, slot: usize, place: u32) -> f32 {
        let net = self.net(driver);
        let start = net.start.max(slot.saturating_sub(MOST_SEARCHED));
        let (before, rest) =
            self.slot_places[start..net.end.min(slot + MOST_SEARCHED)].split_at(slot - start);
        let nearer =
            |[old, new]: [u32; 2], &other: &u32| [old.min(other ^ rest[0]), new.min(other ^ place)];
        let [old, new] = rest[1..].iter().fold(before.iter().fold([u32::MAX; 2], nearer), nearer);
        let price = |parting: u32| self.prices.pin[parting.leading_zeros() as usize];
        price(new) - price(old)
    }

    /// How the price changes if `node` goes to `place`.
    pub fn move_price(&self, node: u32, place: u32) -> f32 {
        let of_pin =
            |pin: usize| self.shift_price(self.sources[pin], self.slots[pin] as usize, place);
        self.shift_price(node, self.net(node).start, place)
            + self.own_pins(node).map(of_pin).sum::<f32>()
    }

    pub fn move_to(&mut self, node: u32, place: u32) {
        self.places[node as usize] = place;
        self.slot_places[self.first_slots[node as usize] as usize] = place;
        for pin in self.own_pins(node) {
            self.slot_places[self.slots[pin] as usize] = place;
        }
    }

    /// What `pin` adds to the `supports` of its node.
    #[inline]
    fn support(&self, pin: usize) -> u32 {
        self.would_support(self.sources[pin], self.owners[pin]).into()
    }

    #[inline]
    fn would_support(&self, source: u32, node: u32) -> bool {
        self.levels[source as usize] + 1 == self.levels[node as usize]
            && self.is_anchor[source as usize]
    }

    /// Whether `source` may drive `pin`.
    #[inline]
    fn accepts(&self, pin: usize, source: u32) -> bool {
        let node = self.owners[pin];
        let (own, level) = (self.levels[node as usize], self.levels[source as usize]);
        let can_spare =
            || !self.is_anchor[node as usize] || self.supports[node as usize] > self.support(pin);
        // Only a flip-flop has a pin at level 0.
        own == 0 || level < own && (self.would_support(source, node) || can_spare())
    }

    #[inline(always)]
    fn was_there(&self, source: u32, node: u32) -> bool {
        let old = &self.old_inputs[node];
        if old.len() > WIDE {
            return old.binary_search(&source).is_ok();
        }
        old.contains(&source)
    }

    #[inline]
    fn is_free(&self, pin: usize) -> bool {
        self.fixtures.pins[pin] == Hold::Free
    }

    /// Whether `pin` could have another source, but has one that its node had at the start.
    #[inline]
    pub fn is_old(&self, pin: usize) -> bool {
        self.is_free(pin) && self.was_there(self.sources[pin], self.owners[pin])
    }

    /// How many pins are held so.
    pub fn pins_that_are(&self, hold: Hold) -> usize {
        self.fixtures.pins.iter().filter(|&&it| it == hold).count()
    }

    /// The share of the free wires that are old.
    pub fn kept(&self) -> f64 {
        let kept = (0..self.sources.len()).filter(|&pin| self.is_old(pin)).count();
        kept as f64 / self.pins_that_are(Hold::Free).max(1) as f64
    }

    /// The share of the wires that are fixed.
    pub fn fixed_share(&self) -> f64 {
        let [free, fixed] = [Hold::Free, Hold::Fixed].map(|hold| self.pins_that_are(hold));
        fixed as f64 / (free + fixed).max(1) as f64
    }

    /// Shares out the slack of the paths anew, so that other wires become free of charge.
    pub fn renew_deadlines(&mut self, rng: &mut Rng) {
        self.deadlines = self.deadlines.as_ref().map(|it| it.renewed(self, rng.random()));
    }

    /// It may miss a wire from a large net to a wide gate.
    #[inline(always)]
    fn feeds(&self, source: u32, node: u32) -> bool {
        if self.pins(node).len() <= WIDE {
            return self.inputs(node).contains(&source);
        }
        self.driven(source).iter().take(MOST_SEARCHED).any(|&pin| self.owners[pin as usize] == node)
    }

    fn are_joined(&self, a: u32, b: u32) -> bool {
        self.feeds(a, b) || self.feeds(b, a)
    }

    /// What the triangles on a wire between `a` and `b` add to the sum of clustering coefficients,
    /// leaving out those through `skipped`.
    fn closure(&self, a: u32, b: u32, skipped: [u32; 2]) -> f32 {
        let (few, many) = if self.degree(a) < self.degree(b) { (a, b) } else { (b, a) };
        let share = |node: u32| self.triangle_shares[node as usize];
        let sinks = self.driven(few).iter().map(|&pin| self.owners[pin as usize]);
        let around = self.inputs(few).iter().copied().chain(sinks).take(MOST_SEARCHED);
        let closing =
            around.filter(|&third| self.are_joined(third, many) && !skipped.contains(&third));
        closing.map(|third| share(a) + share(b) + share(third)).sum()
    }

    /// Whether two pins, of one gate or of two, may exchange their sources.
    #[inline]
    fn may_exchange(&self, [p, q]: [usize; 2]) -> bool {
        let [a, b] = [p, q].map(|pin| self.sources[pin]);
        match self.owners[p] == self.owners[q] {
            _ if !self.is_free(p) || !self.is_free(q) => false,
            true => a != b && self.is_asymmetric(self.owners[p]),
            false => a != b && self.accepts(q, a) && self.accepts(p, b),
        }
    }

    /// Whether the order of a node's inputs makes a difference.
    pub fn is_asymmetric(&self, node: u32) -> bool {
        matches!(self.kinds[node as usize], Node::Component(kind) if !self.symmetric[usize::from(kind)])
    }

    /// Whether `node` keeps its kind, and so is no part of the mix of gates.
    pub fn has_fixed_kind(&self, node: u32) -> bool {
        !matches!(self.kinds[node as usize], Node::Component(_))
            || self.fixtures.has_fixed_kind[node as usize]
    }

    /// The price of exchanging the sources of two pins, if that is allowed and is below `budget`.
    #[inline]
    pub fn swap_price(&self, [p, q]: [usize; 2], budget: f32) -> Option<f32> {
        let ([a, b], [x, y]) =
            ([p, q].map(|pin| self.sources[pin]), [p, q].map(|pin| self.owners[pin]));
        if !self.may_exchange([p, q]) {
            return None;
        } else if x == y {
            return Some(0.0).filter(|_| budget > 0.0);
        }
        // The price of a second wire between two nodes can be missed in a large net.
        let repeats = |net: u32, node| self.net(net).len() > MOST_SEARCHED && self.feeds(net, node);
        if repeats(a, y) || repeats(b, x) {
            return None;
        }
        let old = |source: u32, node: u32| f32::from(self.was_there(source, node));
        let mut price = self.shift_price(a, self.slots[p] as usize, self.pin_place(q))
            + self.shift_price(b, self.slots[q] as usize, self.pin_place(p))
            + self.prices.kept * (old(a, y) + old(b, x) - old(a, x) - old(b, y));
        let Prices { triangle, shortcut, mismatch, critical, .. } = self.prices;
        if mismatch != 0.0 {
            price += mismatch * self.signals.mismatch([p, q]);
        }
        if critical != 0.0 {
            let late = |source: u32, node: u32| self.timing.criticality(source, node);
            price += critical * (late(a, y) + late(b, x) - late(a, x) - late(b, y));
        }
        if let Some(due) = &self.deadlines {
            price += due.price(a, y) + due.price(b, x) - due.price(a, x) - due.price(b, y);
        }
        if price > budget + 2.0 * (triangle.abs() + shortcut.abs()) {
            return None;
        }
        let saved = |source: u32, node: u32| self.landmarks.shortcut(source, node);
        if shortcut != 0.0 {
            price += shortcut * (saved(a, y) + saved(b, x) - saved(a, x) - saved(b, y));
        }
        if triangle == 0.0 || price > budget + 2.0 * triangle.abs() {
            return (price < budget).then_some(price);
        }
        let gained = self.closure(a, y, [b, x]) + self.closure(b, x, [a, y]);
        let lost = self.closure(a, x, [a, x]) + self.closure(b, y, [b, y]);
        Some(price + triangle * (gained - lost)).filter(|&price| price < budget)
    }

    pub fn swap_sources(&mut self, [p, q]: [usize; 2]) {
        let [s, t] = [p, q].map(|pin| self.slots[pin] as usize);
        for pin in [p, q] {
            self.supports[self.owners[pin] as usize] -= self.support(pin);
        }
        self.sources.swap(p, q);
        for pin in [p, q] {
            self.supports[self.owners[pin] as usize] += self.support(pin);
        }
        self.signals.swap([p, q]);
        self.slots.swap(p, q);
        self.slot_pins.swap(s, t);
        self.slot_places.swap(s, t);
    }

    pub fn fan_in(&self) -> CompressedRows {
        (0..self.levels.len() as u32).map(|node| self.inputs(node).iter().copied()).collect()
    }

    pub fn placed(self) -> Result<PlacedSystem> {
        Ok(PlacedSystem { system: self.system()?, places: self.places })
    }

    pub fn system(&self) -> Result<System> {
        let (fan_in, nodes) = (self.fan_in(), self.kinds.clone());
        Netlist { fan_in, nodes, ..Netlist::clone(self.start) }.try_into()
    }
}
