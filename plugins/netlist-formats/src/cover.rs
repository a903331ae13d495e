//! Sums of products: the rows of a `.names`, and those that stand for a truth table.

use cosym_cells::TruthTable;
use foldhash::HashSet;

use crate::gate::{Gate, Operator};
use crate::module::{Item, Literal, Module};

/// A function of more inputs is no single component, unless it is a plain gate.
pub(crate) const WIDEST_LUT: usize = 10;

/// Rows of `0`, `1` and `-`: the output is `value` on these and its opposite elsewhere.
pub(crate) struct Cover<Row> {
    pub rows: Vec<Row>,
    pub value: bool,
}

impl Cover<Vec<u8>> {
    /// An irredundant cover of the ones of `table`, or of its zeros if that is shorter. It has a row.
    pub fn of(table: &TruthTable) -> Cover<Vec<u8>> {
        let [ones, zeros] = [true, false].map(|value| {
            let wanted: Vec<bool> = (0..table.rows()).map(|row| table.get(row) == value).collect();
            let mut rows = Vec::new();
            irredundant_rows(&wanted, &wanted, &mut vec![b'-'; table.inputs()], &mut rows);
            Cover { rows, value }
        });
        let prefers_zeros = (1..ones.rows.len()).contains(&zeros.rows.len());
        if prefers_zeros || ones.rows.is_empty() { zeros } else { ones }
    }
}

/// The inputs that a row has, each with whether it is inverted there.
pub(crate) fn literals<'r, T>(
    row: &'r [u8],
    inputs: &'r [T],
) -> impl Iterator<Item = (&'r T, bool)> + Clone {
    row.iter()
        .zip(inputs)
        .filter(|(bit, _)| **bit != b'-')
        .map(|(&bit, input)| (input, bit == b'0'))
}

impl<Row: AsRef<[u8]>> Cover<Row> {
    pub fn add_to<'a>(&self, module: &mut Module<'a>, output: Literal<'a>, inputs: &[Literal<'a>]) {
        let factors = |row: &Row| -> Vec<_> {
            literals(row.as_ref(), inputs)
                .map(|(it, inverts)| it.clone().inverted_if(inverts))
                .collect()
        };
        let is_mixed = |row: &[u8]| row.contains(&b'0') && row.contains(&b'1');
        match &self.rows[..] {
            [row] if !is_mixed(row.as_ref()) || inputs.len() > WIDEST_LUT => {
                module.add_gate(Operator::And.gate(!self.value), output, factors(row))
            }
            _ if inputs.len() <= WIDEST_LUT => {
                add_table(module, output, inputs, self.table(inputs.len()))
            }
            rows => match self.as_parity(inputs.len()) {
                Some(gate) => module.add(Item::Gate(gate), output, inputs.iter().cloned()),
                None => {
                    let and = Operator::And.gate(false);
                    let product = |row| module.helper(and, factors(row), output.offset);
                    let products = rows.iter().map(product).collect();
                    module.add_gate(Operator::Or.gate(!self.value), output, products);
                }
            },
        }
    }

    fn table(&self, inputs: usize) -> TruthTable {
        let mut table = TruthTable::zeros(inputs);
        for row in &self.rows {
            let mask = |wanted: u8| {
                row.as_ref().iter().rev().fold(0, |all, &bit| all << 1 | usize::from(bit == wanted))
            };
            let (ones, free) = (mask(b'1'), mask(b'-'));
            let subsets =
                std::iter::successors(Some(free), |subset| Some(subset.checked_sub(1)? & free));
            subsets.for_each(|subset| table.set(ones | subset));
        }
        table.inverted_if(!self.value)
    }

    fn as_parity(&self, inputs: usize) -> Option<Gate> {
        let is_odd = |row: &[u8]| row.iter().filter(|&&bit| bit == b'1').count() % 2 == 1;
        let mut rows = self.rows.iter().map(Row::as_ref);
        let odd = is_odd(rows.clone().next()?);
        let is_parity = Some(rows.clone().collect::<HashSet<_>>().len())
            == 1_usize.checked_shl(inputs as u32 - 1)
            && rows.all(|row| !row.contains(&b'-') && is_odd(row) == odd);
        is_parity.then(|| Operator::Xor.gate(odd != self.value))
    }
}

/// Adds a function as the constant or the gate that it is, or else as a LUT.
pub(crate) fn add_table<'a>(
    module: &mut Module<'a>,
    output: Literal<'a>,
    inputs: &[Literal<'a>],
    table: TruthTable,
) {
    if (1..table.rows()).all(|row| table.get(row) == table.get(0)) {
        module.add_gate(Operator::Or.gate(table.get(0)), output, Vec::new());
    } else if let Some(gate) = Gate::with_table(inputs.len(), |row| table.get(row)) {
        module.add_gate(gate, output, inputs.to_vec());
    } else if inputs.len() > WIDEST_LUT {
        Cover::of(&table).add_to(module, output, inputs);
    } else {
        module.tables.push(table);
        module.add(Item::Table(module.tables.len() - 1), output, inputs.iter().cloned());
    }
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
