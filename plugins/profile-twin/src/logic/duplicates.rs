//! Counts the nodes of a twin's and-inverter graph that repeat others, and that synthesis would
//! therefore merge. Real circuits have many, as they are built of blocks that were designed apart.

use cosym_logic::{Bits, GateFunction};

use super::patterns::Patterns;
use crate::wiring::Wiring;

/// The table has about so many slots for each pin, which makes chance meetings rare.
const SLOTS_PER_PIN: usize = 32;
const MOST_SLOTS: usize = 1 << 26;

/// Wider gates are left out.
const WIDEST: usize = 16;

/// An exclusive or takes three nodes.
const PARITY_NODES: i32 = 3;

const NO_KEY: u32 = u32::MAX;

fn mix(word: u64) -> u64 {
    Bits([word]).hash()
}

/// A gate of k inputs is a chain of k - 1 nodes, each of which is filed under a hash of its function.
pub(super) struct Duplicates {
    /// For each node, a hash that its complement shares, and in the lowest bit which of them it is.
    literals: Vec<u64>,
    /// For each pin but a gate's first, the slot of the node that takes it in. Parities have odd slots.
    keys: Vec<u32>,
    /// How many nodes each slot has.
    slots: Vec<u16>,
    old_literals: Vec<(u32, u64)>,
    old_keys: Vec<(usize, u32)>,
}

impl Duplicates {
    pub fn new(wiring: &Wiring<'_>) -> Duplicates {
        let slots = (SLOTS_PER_PIN * wiring.sources.len()).next_power_of_two().clamp(2, MOST_SLOTS);
        Duplicates {
            literals: vec![0; wiring.kinds.len()],
            keys: vec![NO_KEY; wiring.sources.len()],
            slots: vec![0; slots],
            old_literals: Vec::new(),
            old_keys: Vec::new(),
        }
    }

    /// Notes the `values` of `node`. A constant is taken to be rare, and unlike any other.
    #[inline]
    pub fn set_values(&mut self, node: u32, values: &Patterns) {
        let phase = values.0[0] & 1;
        let normal = values.inverted_if(phase == 1);
        let hash = if normal.any() { normal.hash() } else { mix(node.into()) };
        let old = std::mem::replace(&mut self.literals[node as usize], hash << 1 | phase);
        self.old_literals.push((node, old));
    }

    /// Files the nodes of `gate` anew, and says how many more duplicates there are now.
    #[inline]
    pub fn file(&mut self, wiring: &Wiring<'_>, gate: u32, function: &GateFunction) -> i32 {
        let (inputs, pins) = (wiring.inputs(gate), wiring.pins(gate));
        if !(2..=WIDEST).contains(&inputs.len()) {
            return 0;
        }
        let (is_parity, mut literals) =
            (matches!(function, GateFunction::Parity { .. }), [0; WIDEST]);
        let inverts = matches!(function, GateFunction::Conjunction { controlling: true, .. });
        for (literal, &input) in literals.iter_mut().zip(inputs) {
            *literal = self.literals[input as usize] ^ u64::from(inverts) | u64::from(is_parity);
        }
        literals[..inputs.len()].sort_unstable();
        let (mut chain, mut gained) = (mix(literals[0]), 0);
        for (pin, &literal) in pins.clone().zip(&literals).skip(1) {
            chain = chain.wrapping_add(mix(literal));
            // The last node is the gate's output, which may equal one that is built otherwise.
            let is_last = pin + 1 == pins.end;
            let hash = if is_last { self.literals[gate as usize] >> 1 } else { chain };
            let key = ((mix(hash) as usize) << 1 | usize::from(is_parity)) & (self.slots.len() - 1);
            if key as u32 != self.keys[pin] {
                self.old_keys.push((pin, self.keys[pin]));
                gained += self.refile(pin, key as u32);
            }
        }
        gained
    }

    fn refile(&mut self, pin: usize, key: u32) -> i32 {
        let nodes = |key: u32| if key % 2 == 1 { PARITY_NODES } else { 1 };
        let (old, mut gained) = (std::mem::replace(&mut self.keys[pin], key), 0);
        if let Some(slot) = self.slots.get_mut(old as usize) {
            *slot = slot.wrapping_sub(1);
            gained -= i32::from(*slot > 0) * nodes(old);
        }
        if let Some(slot) = self.slots.get_mut(key as usize) {
            gained += i32::from(*slot > 0) * nodes(key);
            *slot = slot.wrapping_add(1);
        }
        gained
    }

    pub fn commit(&mut self) {
        self.old_literals.clear();
        self.old_keys.clear();
    }

    pub fn undo(&mut self) {
        while let Some((node, literal)) = self.old_literals.pop() {
            self.literals[node as usize] = literal;
        }
        while let Some((pin, key)) = self.old_keys.pop() {
            self.refile(pin, key);
        }
    }
}
