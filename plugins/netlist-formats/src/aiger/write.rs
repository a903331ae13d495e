//! Writes AIGER. Every gate becomes a balanced tree of ANDs, and equal ANDs are made once.

use std::io::Write;

use anyhow::{Result, anyhow};
use cosym_cells::Mapped;
use cosym_core::System;
use cosym_core::order::parents_first;
use cosym_core::system::Start;
use foldhash::HashMap;

use super::Aiger;
use crate::gate::Operator;
use crate::plain::{Kind, Plain, check_one_clock};

const FALSE: u32 = 0;
const TRUE: u32 = 1;

/// The ANDs, numbered after the inputs and latches.
struct Ands {
    first: u32,
    inputs: Vec<[u32; 2]>,
    known: HashMap<[u32; 2], u32>,
}

impl Ands {
    fn and(&mut self, a: u32, b: u32) -> u32 {
        match [a.max(b), a.min(b)] {
            [high, low] if low == FALSE || high == low ^ 1 => FALSE,
            [high, low] if low == TRUE || high == low => high,
            pair => *self.known.entry(pair).or_insert_with(|| {
                self.inputs.push(pair);
                self.first + 2 * (self.inputs.len() as u32 - 1)
            }),
        }
    }

    fn tree(&mut self, operator: Operator, literals: &[u32]) -> u32 {
        let (left, right) = match literals {
            [] => return u32::from(operator == Operator::And),
            [only] => return *only,
            _ => literals.split_at(literals.len() / 2),
        };
        let (a, b) = (self.tree(operator, left), self.tree(operator, right));
        match operator {
            Operator::And => self.and(a, b),
            Operator::Or => self.and(a ^ 1, b ^ 1) ^ 1,
            Operator::Xor => {
                let (both, neither) = (self.and(a, b), self.and(a ^ 1, b ^ 1));
                self.and(both ^ 1, neither ^ 1)
            }
        }
    }
}

/// Each node's literal, and the ANDs that they need.
fn lower(plain: &Plain, free: &[u32]) -> Result<(Vec<u32>, Ands)> {
    let mut literals = vec![FALSE; plain.kinds.len()];
    (1..).zip(free).for_each(|(variable, &node)| literals[node as usize] = 2 * variable);
    let mut ands =
        Ands { first: 2 * free.len() as u32 + 2, inputs: Vec::new(), known: HashMap::default() };
    let parents = |node: u32| {
        if let Kind::Gate(_) = plain.kinds[node as usize] { &plain.fan_in[node] } else { &[] }
    };
    for node in
        parents_first(literals.len(), parents).map_err(|_| anyhow!("the gates form a loop"))?
    {
        if let Kind::Gate(gate) = plain.kinds[node as usize] {
            let inputs: Vec<u32> =
                parents(node).iter().map(|&input| literals[input as usize]).collect();
            literals[node as usize] = ands.tree(gate.operator, &inputs) ^ u32::from(gate.inverts);
        }
    }
    Ok((literals, ands))
}

fn write_difference(mut value: u32, out: &mut dyn Write) -> std::io::Result<()> {
    while value >= 0x80 {
        out.write_all(&[value as u8 | 0x80])?;
        value >>= 7;
    }
    out.write_all(&[value as u8])
}

pub(super) fn write(system: &System, encoding: Aiger, out: &mut dyn Write) -> Result<()> {
    let mapped = Mapped::of(system)?;
    check_one_clock(&mapped, "AIGER")?;
    let mut plain = Plain::of(&mapped, char::is_whitespace)?;
    // ABC refuses two outputs of one name.
    let outputs = &plain.distinct_outputs();
    let inputs: Vec<u32> = plain.inputs().collect();
    let latches: Vec<u32> = plain.flip_flops().map(|(node, _)| node).collect();
    let (literals, ands) = lower(&plain, &[&inputs[..], &latches].concat())?;
    let literal = |node: u32| literals[node as usize];

    let [i, l, o, a] = [inputs.len(), latches.len(), outputs.len(), ands.inputs.len()];
    writeln!(out, "{} {} {i} {l} {o} {a}", encoding.tag(), i + l + a)?;
    let is_ascii = encoding == Aiger::Ascii;
    inputs.iter().filter(|_| is_ascii).try_for_each(|&node| writeln!(out, "{}", literal(node)))?;
    for (node, start) in plain.flip_flops() {
        let own = if is_ascii { format!("{} ", literal(node)) } else { String::new() };
        let first = match start {
            Start::Zero => String::new(),
            Start::One => " 1".to_owned(),
            Start::Unknown => format!(" {}", literal(node)),
        };
        writeln!(out, "{own}{}{first}", literal(plain.fan_in[node][0]))?;
    }
    outputs.iter().try_for_each(|&node| writeln!(out, "{}", literal(node)))?;
    for (own, &[high, low]) in (ands.first..).step_by(2).zip(&ands.inputs) {
        match encoding {
            Aiger::Ascii => writeln!(out, "{own} {high} {low}")?,
            Aiger::Binary => {
                [own - high, high - low].into_iter().try_for_each(|d| write_difference(d, out))?
            }
        }
    }
    for (kind, nodes) in [('i', &inputs), ('l', &latches), ('o', outputs)] {
        for (position, &node) in nodes.iter().enumerate() {
            writeln!(out, "{kind}{position} {}", &plain.names[node])?;
        }
    }
    Ok(())
}
