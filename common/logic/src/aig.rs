//! A circuit as an and-inverter graph, and an estimate of what synthesis leaves of that: its size and
//! depth, once nodes with the same function are merged and its conjunctions are balanced.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cosym_core::{Rng, Seed};
use foldhash::HashMap;
use rand::RngExt;

use crate::{Bits, BooleanCircuit, DecisionDiagram, GateFunction};

/// A node's values on some random patterns.
type Signature = Bits<64>;

/// Signatures that leave their commoner value on fewer patterns may well be equal by chance.
const LEAST_ACTIVITY: usize = 8;

/// Among the literals of a wider conjunction, no pairs are sought that other gates have too.
const WIDEST_SHARED: usize = 16;

/// Twice a node's number, and 1 more for its complement.
pub(crate) type Literal = u32;
const FALSE: Literal = 0;
const TRUE: Literal = 1;

/// The figures of an and-inverter graph. Flip-flops count as inputs and outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AigSize {
    /// Its AND nodes.
    pub nodes: usize,
    /// The most of them on one path.
    pub depth: usize,
}

impl AigSize {
    /// Functions are compared by simulation, so this is no proof that the circuit can be so small.
    pub fn of(circuit: &BooleanCircuit) -> AigSize {
        let (aig, literals) = Aig::of(circuit, true);
        let outputs = literals.iter().zip(&circuit.is_output).filter(|it| *it.1);
        aig.size(outputs.map(|(&literal, _)| literal).collect())
    }
}

#[derive(Default)]
pub(crate) struct Aig {
    /// None for an input, and for node 0, which is false.
    pub fan_in: Vec<Option<[Literal; 2]>>,
    /// Empty unless nodes are merged by their functions.
    signatures: Vec<Signature>,
    by_fan_in: HashMap<[Literal; 2], Literal>,
    /// By a hash of the signature that starts with 0.
    by_function: HashMap<u64, Literal>,
}

/// Half of the patterns are biased, which tells wide conjunctions apart.
fn random_signature(rng: &mut Rng) -> Signature {
    let mut signature = Signature::random(rng);
    let half = signature.0.len() / 2;
    for pair in signature.0[half..].chunks_exact_mut(2) {
        pair[0] &= rng.random::<u64>() & rng.random::<u64>();
        pair[1] |= rng.random::<u64>() | rng.random::<u64>();
    }
    signature
}

impl Aig {
    /// The graph of a circuit, and the literal of each of its steps. It is exact unless it `merges`
    /// the nodes that simulation does not tell apart.
    pub fn of(circuit: &BooleanCircuit, merges: bool) -> (Aig, Vec<Literal>) {
        let (mut aig, mut rng) = (Aig::default(), Seed(0).rng());
        aig.add(None, merges.then_some(Signature::ZEROS));
        let mut literals: Vec<Literal> = Vec::with_capacity(circuit.nodes.len());
        for (step, inputs) in circuit.fan_in.iter().enumerate() {
            let inputs: Vec<_> = inputs.iter().map(|&input| literals[input as usize]).collect();
            literals.push(match circuit.function(step) {
                Some(function) => aig.gate(function, inputs),
                None => aig.add(None, merges.then(|| random_signature(&mut rng))),
            });
        }
        (aig, literals)
    }

    fn signature(&self, literal: Literal) -> Option<Signature> {
        Some(self.signatures.get(literal as usize / 2)?.inverted_if(literal % 2 == 1))
    }

    /// A literal that has this `signature`: a new one, unless there is one already.
    fn add(&mut self, fan_in: Option<[Literal; 2]>, signature: Option<Signature>) -> Literal {
        let new = 2 * self.fan_in.len() as Literal;
        if let Some(signature) = signature
            && signature.count().min((!signature).count()) >= LEAST_ACTIVITY
        {
            let phase = signature.0[0] as Literal & 1;
            let hash = signature.inverted_if(phase == 1).hash();
            let known = *self.by_function.entry(hash).or_insert(new ^ phase) ^ phase;
            if known != new {
                return known;
            }
        }
        self.fan_in.push(fan_in);
        self.signatures.extend(signature);
        new
    }

    fn and(&mut self, a: Literal, b: Literal) -> Literal {
        let pair @ [a, b] = [a.min(b), a.max(b)];
        if a == FALSE || a == b ^ 1 {
            return FALSE;
        } else if a == TRUE || a == b {
            return b;
        } else if let Some(&known) = self.by_fan_in.get(&pair) {
            return known;
        }
        for (own, other) in [(a, b), (b, a)] {
            // x AND NOT (x AND y) is x AND NOT y, which also makes three nodes of an XOR of four NANDs.
            match self.fan_in[other as usize / 2] {
                Some([x, y] | [y, x]) if other % 2 == 1 && x == own => return self.and(x, y ^ 1),
                _ => {}
            }
        }
        let literal =
            self.add(Some(pair), self.signature(a).zip(self.signature(b)).map(|(a, b)| a & b));
        self.by_fan_in.insert(pair, literal);
        literal
    }

    fn select(&mut self, by: Literal, if_0: Literal, if_1: Literal) -> Literal {
        if if_0 == if_1 {
            return if_0;
        }
        let (low, high) = (self.and(by ^ 1, if_0), self.and(by, if_1));
        self.and(low ^ 1, high ^ 1) ^ 1
    }

    fn table(&mut self, table: &DecisionDiagram, inputs: &[Literal]) -> Literal {
        table.fold([FALSE, TRUE], |pin, [if_0, if_1]| self.select(inputs[pin], if_0, if_1))
    }

    /// It starts with the pairs that are there already.
    fn conjunction(&mut self, mut literals: Vec<Literal>) -> Literal {
        literals.sort_unstable();
        while (3..=WIDEST_SHARED).contains(&literals.len()) {
            let mut pairs = (0..literals.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let known = |(a, b): (usize, usize)| {
                Some((a, b, *self.by_fan_in.get(&[literals[a], literals[b]])?))
            };
            let Some((a, b, both)) = pairs.find_map(known) else { break };
            literals.remove(b);
            literals[a] = both;
            literals.sort_unstable();
        }
        literals.into_iter().fold(TRUE, |all, literal| self.and(all, literal))
    }

    fn gate(&mut self, function: &GateFunction, inputs: Vec<Literal>) -> Literal {
        match function {
            &GateFunction::Conjunction { controlling, controlled } => {
                let passing = inputs.into_iter().map(|input| input ^ Literal::from(controlling));
                self.conjunction(passing.collect()) ^ Literal::from(controlled)
            }
            &GateFunction::Parity { inverted } => {
                inputs.into_iter().fold(inverted.into(), |sum, it| self.select(it, sum, sum ^ 1))
            }
            GateFunction::Fold { step, then } => {
                let combined = inputs.into_iter().reduce(|a, b| self.table(step, &[a, b]));
                self.table(then, &[combined.unwrap_or(FALSE)])
            }
            GateFunction::Table(table) => self.table(table, &inputs),
        }
    }

    /// Of the nodes that the `outputs` need.
    fn size(&self, outputs: Vec<Literal>) -> AigSize {
        // A complemented use counts twice, so a node with one use is inside a wider conjunction.
        let mut uses = vec![0; self.fan_in.len()];
        outputs.iter().for_each(|&output| uses[output as usize / 2] += 2);
        for node in (0..uses.len()).rev() {
            for input in self.fan_in[node].into_iter().flatten() {
                uses[input as usize / 2] += if uses[node] > 0 { 1 + input % 2 } else { 0 };
            }
        }
        let (mut depths, mut nodes) = (vec![0; uses.len()], 0);
        let (mut open, mut leaves) = (Vec::new(), BinaryHeap::new());
        for root in (0..uses.len()).filter(|&node| uses[node] > 1) {
            open.extend(self.fan_in[root].into_iter().flatten());
            while let Some(literal) = open.pop() {
                let node = literal as usize / 2;
                match self.fan_in[node] {
                    Some(inputs) if uses[node] == 1 => open.extend(inputs),
                    _ => leaves.push(Reverse(depths[node])),
                }
            }
            // The two earliest signals are joined first.
            while let Some(Reverse(earliest)) = leaves.pop() {
                depths[root] = earliest;
                if let Some(Reverse(next)) = leaves.pop() {
                    leaves.push(Reverse(next + 1));
                    nodes += 1;
                }
            }
        }
        AigSize { nodes, depth: depths.into_iter().max().unwrap_or(0) }
    }
}
