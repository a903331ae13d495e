//! Event-driven simulation of all the moments of a case, with undo.

use cosym_core::diagnosis::Failure;
use cosym_core::library::{Behaviour, Response, Signal};
use cosym_core::system::Node;
use cosym_core::{CompressedRows, Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Observed, start_value};

/// How many choices are changed before giving up on a moment.
const MOST_REPAIRS: usize = 24;

const WORD: usize = u64::BITS as usize;

/// A wire at a moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub value: Signal,
    pub seen: Option<Signal>,
    /// Decides what is open: the value of an input that is not seen, the outcome of a random
    /// component, or by how much a weak fault raises the output.
    pub choice: Signal,
}

enum Change {
    Slot(u32, u32, Slot),
    Fault(u32, Option<Failure>),
}

/// The wires of an [`Observed`] system under some faults. It starts without any.
pub struct Replay<'a> {
    pub(super) observed: Observed<'a>,
    /// For each moment, each node's.
    pub(super) slots: Vec<Slot>,
    pub(super) faults: Vec<Option<Failure>>,
    /// For each moment, how many values are not as they were seen.
    pub(super) wrong: Vec<u32>,
    /// Each node's place in the system's order.
    pub(super) places: Vec<u32>,
    /// Room for tracing: a flag for each slot, which is clear in between.
    pub(super) is_traced: Vec<bool>,
    pub(super) rng: Rng,
    pub(super) work: u64,
    readers: CompressedRows,
    /// A bit for each moment and place that may be out of date. All are within `due_words`.
    due: Vec<u64>,
    due_words: std::ops::Range<usize>,
    trail: Vec<Change>,
    has_open_wires: bool,
    weak_faults: usize,
}

impl Slot {
    fn is_wrong(self) -> bool {
        self.seen.is_some_and(|seen| seen != self.value)
    }
}

impl<'a> Replay<'a> {
    /// Simulates the working system.
    pub fn new(observed: Observed<'a>) -> Replay<'a> {
        let Observed { system, observations, .. } = observed;
        let width = system.nodes.len();
        let mut places = vec![0; width];
        (0..).zip(system.order()).for_each(|(place, &node)| places[node as usize] = place);
        let mut this = Replay {
            observed,
            slots: vec![Slot::default(); observed.slots()],
            faults: vec![None; width],
            wrong: vec![0; observations.len()],
            places,
            is_traced: vec![false; observed.slots()],
            rng: Seed(0).rng(),
            work: observed.slots() as u64,
            readers: system.fan_in.reversed(),
            due: vec![0; observed.slots().div_ceil(WORD)],
            due_words: 0..0,
            trail: Vec::new(),
            has_open_wires: false,
            weak_faults: 0,
        };
        for (moment, observation) in observations.iter().enumerate() {
            for &(node, value) in &observation.0 {
                this.slots[moment * width + node as usize].seen = Some(value);
            }
            for &node in system.order() {
                let at = this.index(moment, node);
                this.slots[at].value = this.evaluate(moment, node);
                this.wrong[moment] += u32::from(this.slots[at].is_wrong());
                this.has_open_wires |= this.is_open(moment, node);
            }
        }
        this
    }

    /// The memory that one takes, with room for its changes.
    pub fn bytes(observed: Observed) -> f64 {
        (observed.slots() * (size_of::<Slot>() + size_of::<Change>())) as f64
    }

    /// How many moments it has.
    pub fn moments(&self) -> usize {
        self.wrong.len()
    }

    /// How often a component has been evaluated since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// Whether anything is open: an input that is not seen, a random component, or a weak fault.
    pub fn has_choices(&self) -> bool {
        self.has_open_wires || self.weak_faults > 0
    }

    /// Whether any value is not as it was seen, with the choices as they are.
    pub fn is_wrong(&mut self) -> bool {
        self.settle(self.moments());
        self.wrong.iter().any(|&wrong| wrong > 0)
    }

    /// A state to return to by [`Replay::undo`].
    pub fn mark(&mut self) -> usize {
        self.settle(self.moments());
        self.trail.len()
    }

    /// Takes back every change since `mark`.
    pub fn undo(&mut self, mark: usize) {
        self.due[std::mem::take(&mut self.due_words)].fill(0);
        while let Some(change) = (self.trail.len() > mark).then(|| self.trail.pop()).flatten() {
            match change {
                Change::Slot(moment, node, slot) => _ = self.put(moment as usize, node, slot),
                Change::Fault(node, fault) => _ = self.put_fault(node, fault),
            }
        }
    }

    /// Gives `node` this fault, or none.
    pub fn set_fault(&mut self, node: u32, fault: Option<Failure>) {
        let before = self.put_fault(node, fault);
        self.trail.push(Change::Fault(node, before));
        // A minimal diagnosis of one moment needs each of its faults to show.
        let starts_wrong = is_weak(fault) && (self.moments() == 1 || self.observed.is_sequence);
        for moment in 0..self.moments() {
            self.choose(moment, node, starts_wrong.into());
        }
    }

    /// Whether it finds choices under which the values at `moment` are as they were seen. In a
    /// sequence, those before must be so already, and stay so. Without choices, the answer is exact.
    pub fn explain(&mut self, moment: usize) -> bool {
        let values = self.observed.system.library.signal.len();
        let (mut first, mut latest) = (moment, None);
        for _ in 0..MOST_REPAIRS {
            self.settle(moment + 1);
            let Some(wrong) = (first..=moment).find_map(|it| self.wrong_wires(it).next()) else {
                return true;
            };
            let mut open = if self.has_choices() { self.trace(wrong) } else { Vec::new() };
            open.retain(|&it| self.is_open(it.0, it.1) && (values > 2 || Some(it) != latest));
            let Some(&(at, node)) = open.choose(&mut self.rng).filter(|_| values > 1) else {
                break;
            };
            let choice = usize::from(self.slots[self.index(at, node)].choice);
            let step = self.rng.random_range(1..values);
            self.choose(at, node, ((choice + step) % values) as Signal);
            (first, latest) = (first.min(at), Some((at, node)));
        }
        false
    }

    /// Sets the faults of a diagnosis, and says whether it finds choices that explain every moment.
    pub(super) fn explain_by(&mut self, diagnosis: &[Failure]) -> bool {
        diagnosis.iter().for_each(|&failure| self.set_fault(failure.node, Some(failure)));
        (0..self.moments()).all(|moment| self.explain(moment))
    }

    #[inline]
    pub(super) fn index(&self, moment: usize, node: u32) -> usize {
        moment * self.places.len() + node as usize
    }

    #[inline]
    pub(super) fn value(&self, moment: usize, node: u32) -> Signal {
        self.slots[self.index(moment, node)].value
    }

    /// The wires that are not as they were seen at `moment`, with that moment.
    pub fn wrong_wires(&self, moment: usize) -> impl Iterator<Item = (usize, u32)> {
        let seen = self.observed.observations[moment].0.iter();
        let wrong = seen.filter(move |&&(node, value)| self.value(moment, node) != value);
        wrong.take(self.wrong[moment] as usize).map(move |&(node, _)| (moment, node))
    }

    /// The wire whose value at the moment before is held by `node`, if that is a flip-flop in a sequence.
    #[inline]
    pub(super) fn stored_input(&self, moment: usize, node: u32) -> Option<u32> {
        let Observed { system, is_sequence, .. } = self.observed;
        let is_linked = is_sequence && moment > 0 && system.nodes[node as usize] == Node::FlipFlop;
        is_linked.then(|| system.fan_in[node][0])
    }

    /// The value that the clock has put on the wire of a flip-flop, if that is fixed.
    #[inline]
    fn held(&self, moment: usize, node: u32) -> Option<Signal> {
        let Observed { system, is_sequence, .. } = self.observed;
        match self.stored_input(moment, node) {
            Some(input) => Some(self.value(moment - 1, input)),
            None if is_sequence && system.nodes[node as usize] == Node::FlipFlop => {
                start_value(system, node)
            }
            None => None,
        }
    }

    #[inline]
    fn is_open(&self, moment: usize, node: u32) -> bool {
        let is_unseen = || self.slots[self.index(moment, node)].seen.is_none();
        match self.observed.system.component(node).map(|component| &component.behaviour) {
            None => is_unseen() && self.held(moment, node).is_none(),
            Some(Behaviour::Stochastic(_)) => true,
            Some(_) => is_weak(self.faults[node as usize]) && is_unseen(),
        }
    }

    #[inline]
    fn evaluate(&self, moment: usize, node: u32) -> Signal {
        let system = self.observed.system;
        let (values, now) = (system.library.signal.len(), &self.slots[self.index(moment, 0)..]);
        let Slot { seen, choice, .. } = now[node as usize];
        let Some(component) = system.component(node) else {
            return self.held(moment, node).or(seen).unwrap_or(choice);
        };
        let inputs = system.fan_in[node].iter().map(|&input| now[input as usize].value);
        let healthy = match component.behaviour.respond(values, inputs) {
            Response::Certain(output) => usize::from(output),
            Response::Random(row) => {
                row.iter().positions(|&p| p > 0.0).cycle().nth(choice.into()).unwrap_or(0)
            }
        };
        match self.faults[node as usize].map(|failure| failure.fault) {
            None => healthy as Signal,
            Some(Some(fault)) => system.library.faults[usize::from(fault)].output[healthy],
            Some(None) => seen.unwrap_or(((healthy + usize::from(choice)) % values) as Signal),
        }
    }

    fn choose(&mut self, moment: usize, node: u32, choice: Signal) {
        self.change(moment, node, Slot { choice, ..self.slots[self.index(moment, node)] });
        self.schedule(moment, node);
    }

    #[inline]
    fn change(&mut self, moment: usize, node: u32, slot: Slot) {
        let before = self.put(moment, node, slot);
        self.trail.push(Change::Slot(moment as u32, node, before));
    }

    #[inline]
    fn put(&mut self, moment: usize, node: u32, slot: Slot) -> Slot {
        let at = self.index(moment, node);
        let before = std::mem::replace(&mut self.slots[at], slot);
        self.wrong[moment] += u32::from(slot.is_wrong());
        self.wrong[moment] -= u32::from(before.is_wrong());
        before
    }

    fn put_fault(&mut self, node: u32, fault: Option<Failure>) -> Option<Failure> {
        let before = std::mem::replace(&mut self.faults[node as usize], fault);
        self.weak_faults += usize::from(is_weak(fault));
        self.weak_faults -= usize::from(is_weak(before));
        before
    }

    #[inline]
    fn schedule(&mut self, moment: usize, node: u32) {
        let bit = self.index(moment, self.places[node as usize]);
        let (word, words) = (bit / WORD, &self.due_words);
        self.due[word] |= 1 << (bit % WORD);
        self.due_words = match words.is_empty() {
            true => word..word + 1,
            false => words.start.min(word)..words.end.max(word + 1),
        };
    }

    /// Brings so many moments up to date, from the first on.
    pub(super) fn settle(&mut self, moments: usize) {
        let (system, width) = (self.observed.system, self.places.len());
        while !self.due_words.is_empty() {
            let word = self.due_words.start;
            if self.due[word] == 0 {
                self.due_words.start += 1;
                continue;
            }
            let bit = word * WORD + self.due[word].trailing_zeros() as usize;
            let (moment, node) = (bit / width, system.order()[bit % width]);
            if moment >= moments {
                return;
            }
            self.due[word] &= self.due[word] - 1;
            self.work += 1;
            let (value, slot) = (self.evaluate(moment, node), self.slots[self.index(moment, node)]);
            if value != slot.value {
                self.change(moment, node, Slot { value, ..slot });
                self.schedule_readers(moment, node);
            }
        }
    }

    #[inline]
    fn schedule_readers(&mut self, moment: usize, node: u32) {
        let Observed { system, is_sequence, .. } = self.observed;
        for at in 0..self.readers[node].len() {
            let reader = self.readers[node][at];
            if system.nodes[reader as usize] != Node::FlipFlop {
                self.schedule(moment, reader);
            } else if is_sequence && moment + 1 < self.moments() {
                self.schedule(moment + 1, reader);
            }
        }
    }
}

fn is_weak(fault: Option<Failure>) -> bool {
    fault.is_some_and(|failure| failure.fault.is_none())
}
