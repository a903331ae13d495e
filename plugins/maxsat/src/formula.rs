//! Clauses over wires of any number of values.

use cosym_core::library::Signal;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

/// A variable from 1 up, or its negative, as in DIMACS files.
pub type Literal = i32;

pub const TRUE: Literal = 1;
pub const FALSE: Literal = -1;

/// For each value, the literal that says that the wire has it. Exactly one is true.
pub type Wire = SmallVec<[Literal; 4]>;

/// Clauses that must all hold.
pub struct Formula {
    pub variables: i32,
    /// The clauses, each followed by 0.
    literals: Vec<Literal>,
}

pub fn constant(values: usize, value: Signal) -> Wire {
    (0..values).map(|other| if other == usize::from(value) { TRUE } else { FALSE }).collect()
}

impl Formula {
    /// One whose own variables come after the first `variables`, of which [`TRUE`] is one.
    pub fn after(variables: i32) -> Formula {
        Formula { variables, literals: vec![TRUE, 0] }
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[Literal]> {
        self.literals[..self.literals.len() - 1].split(|&literal| literal == 0)
    }

    pub fn add(&mut self, clause: &[Literal]) {
        if !clause.contains(&TRUE) {
            let start = self.literals.len();
            self.literals.extend(clause.iter().filter(|&&literal| literal != FALSE));
            // Some readers of WCNF trip over an empty clause.
            self.literals.extend((self.literals.len() == start).then_some(FALSE));
            self.literals.push(0);
        }
    }

    /// A wire that can have any value. The solver tries false first, and so the first value: for
    /// a mode, `ok`.
    pub fn wire(&mut self, values: usize) -> Wire {
        let first = self.variables + 1;
        if values == 2 {
            self.variables = first;
            return smallvec![-first, first];
        }
        self.variables += values as i32;
        let wire: Wire = [-first].into_iter().chain(first + 1..=self.variables).collect();
        self.add(&wire);
        wire.iter().tuple_combinations().for_each(|(a, b)| self.add(&[-a, -b]));
        wire
    }

    /// The wire whose value is the entry of `table` for `inputs`, the last running fastest.
    pub fn apply(&mut self, values: usize, table: &[Signal], inputs: &[&Wire]) -> Wire {
        let mut table = SmallVec::<[Signal; 16]>::from_slice(table);
        let mut open = SmallVec::<[&Wire; 4]>::new();
        let mut stride = table.len();
        for &input in inputs {
            stride /= input.len();
            match input.iter().position(|&literal| literal == TRUE) {
                Some(value) => {
                    let rows = table.chunks(stride).skip(value).step_by(input.len());
                    table = rows.flatten().copied().collect();
                }
                None => open.push(input),
            }
        }
        if table.iter().all_equal() {
            return constant(values, table[0]);
        }
        if let [input] = open[..]
            && table.iter().tuple_combinations().all(|(a, b)| a != b)
        {
            let mut renamed: Wire = smallvec![FALSE; values];
            table
                .iter()
                .zip(input)
                .for_each(|(&value, &literal)| renamed[usize::from(value)] = literal);
            return renamed;
        }
        let output = self.wire(values);
        let deciding = self.add_deciding_values(&table, &open, &output);
        self.add_rows(&table, &open, &output, &deciding, &mut SmallVec::new());
        output
    }

    /// Adds a clause for each value of an input that decides the output alone, and lists their
    /// literals. These are the short clauses that let the solver reason from any input.
    fn add_deciding_values(&mut self, table: &[Signal], inputs: &[&Wire], output: &Wire) -> Wire {
        let (mut deciding, mut stride) = (Wire::new(), table.len());
        for input in inputs {
            stride /= input.len();
            for (value, &literal) in input.iter().enumerate() {
                let entries = table.chunks(stride).skip(value).step_by(input.len()).flatten();
                if let Ok(&result) = { entries }.all_equal_value() {
                    self.add(&[-literal, output[usize::from(result)]]);
                    deciding.push(literal);
                }
            }
        }
        deciding
    }

    /// Adds the other clauses, one for each leaf of a decision tree over the inputs. `clause` holds
    /// the negations of the choices so far.
    fn add_rows(
        &mut self,
        table: &[Signal],
        inputs: &[&Wire],
        output: &Wire,
        deciding: &[Literal],
        clause: &mut SmallVec<[Literal; 8]>,
    ) {
        let Some((input, rest)) = inputs.split_first() else {
            clause.push(output[usize::from(table[0])]);
            self.add(clause);
            clause.pop();
            return;
        };
        let parts = table.chunks(table.len() / input.len());
        if let Ok(part) = parts.clone().all_equal_value() {
            return self.add_rows(part, rest, output, deciding, clause);
        }
        for (part, literal) in parts.zip(*input).filter(|(_, literal)| !deciding.contains(literal))
        {
            clause.push(-literal);
            self.add_rows(part, rest, output, deciding, clause);
            clause.pop();
        }
    }
}
