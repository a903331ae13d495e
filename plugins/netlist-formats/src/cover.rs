//! Turns the rows of a `.names`, or the truth table of a `LUT`, into gates.

use foldhash::HashSet;

use crate::design::{Cell, Literal, Module};
use crate::gate::{Gate, Operator};

/// A cover of up to this many inputs is recognised as a gate however its rows are written.
const WIDEST_TABLE: usize = 6;

/// Rows of `0`, `1` and `-`: the output is `value` on these and its opposite elsewhere.
pub(crate) struct Cover<'c, 'a> {
    pub inputs: &'c [Literal<'a>],
    pub rows: &'c [&'c [u8]],
    pub value: bool,
}

impl<'a> Cover<'_, 'a> {
    pub fn add_to(&self, module: &mut Module<'a>, output: Literal<'a>) {
        let (and, or) = (Operator::And.gate(!self.value), Operator::Or.gate(!self.value));
        if let [row] = self.rows {
            return module.add(Cell::Gate(and), output, self.literals(row));
        }
        if let Some(gate) = self.as_gate() {
            return module.add(Cell::Gate(gate), output, self.inputs.iter().cloned());
        }
        let product = |row: &&[u8]| {
            module.helper(Operator::And.gate(false), self.literals(row).collect(), output.offset)
        };
        let products: Vec<_> = self.rows.iter().map(product).collect();
        module.add(Cell::Gate(or), output, products);
    }

    fn literals(&self, row: &[u8]) -> impl Iterator<Item = Literal<'a>> {
        let used = row.iter().zip(self.inputs).filter(|(bit, _)| **bit != b'-');
        used.map(|(&bit, input)| input.clone().inverted_if(bit == b'0'))
    }

    fn as_gate(&self) -> Option<Gate> {
        let count = self.inputs.len();
        if count <= WIDEST_TABLE {
            let fits = |row: &[u8], bits: usize| {
                row.iter().enumerate().all(|(k, &bit)| bit != b"10"[bits >> k & 1])
            };
            return Gate::with_table(count, |bits| {
                self.rows.iter().any(|row| fits(row, bits)) == self.value
            });
        }
        let is_odd = |row: &[u8]| row.iter().filter(|&&bit| bit == b'1').count() % 2 == 1;
        let odd = is_odd(self.rows.first()?);
        let is_parity = self.rows.iter().all(|row| !row.contains(&b'-') && is_odd(row) == odd)
            && Some(self.rows.iter().collect::<HashSet<_>>().len())
                == 1_usize.checked_shl(count as u32 - 1);
        is_parity.then(|| Operator::Xor.gate(odd != self.value))
    }
}

/// Adds the gates for a truth table, in which bit `k` of an entry's index is input `k`.
pub(crate) fn add_table<'a>(
    module: &mut Module<'a>,
    output: Literal<'a>,
    inputs: &[Literal<'a>],
    table: &[bool],
) {
    let [ones, zeros] = [true, false].map(|value| {
        let wanted: Vec<bool> = table.iter().map(|&entry| entry == value).collect();
        let mut rows = Vec::new();
        irredundant_rows(&wanted, &wanted, &mut vec![b'-'; inputs.len()], &mut rows);
        rows
    });
    let (rows, value) = if ones.len() <= zeros.len() { (ones, true) } else { (zeros, false) };
    let rows: Vec<&[u8]> = rows.iter().map(Vec::as_slice).collect();
    Cover { inputs, rows: &rows, value }.add_to(module, output);
}

/// Minato and Morreale's irredundant sum of products. It adds `rows` that cover all the entries in
/// `must` and only those in `may`, and gives the entries covered. `row` has the inputs fixed so far.
fn irredundant_rows(
    must: &[bool],
    may: &[bool],
    row: &mut [u8],
    rows: &mut Vec<Vec<u8>>,
) -> Vec<bool> {
    if !must.contains(&true) {
        return must.to_vec();
    }
    if !may.contains(&false) {
        rows.push(row.to_vec());
        return may.to_vec();
    }
    let half = must.len() / 2;
    let input = half.ilog2() as usize;
    let [low, high] = [(b'0', 0, half), (b'1', half, 0)].map(|(bit, own, other)| {
        let only_here: Vec<bool> = (0..half).map(|at| must[own + at] && !may[other + at]).collect();
        row[input] = bit;
        irredundant_rows(&only_here, &may[own..own + half], row, rows)
    });
    row[input] = b'-';
    let left: Vec<bool> =
        (0..half).map(|at| must[at] && !low[at] || must[half + at] && !high[at]).collect();
    let in_both: Vec<bool> = (0..half).map(|at| may[at] && may[half + at]).collect();
    let shared = irredundant_rows(&left, &in_both, row, rows);
    low.iter().chain(&high).zip(shared.iter().cycle()).map(|(own, shared)| own | shared).collect()
}
