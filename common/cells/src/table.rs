//! Truth tables.

use cosym_core::library::{Behaviour, Response};
use serde::{Deserialize, Serialize};

/// A Boolean function of a few inputs. Bit `k` of a row's number is input `k`, as in a LUT.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TruthTable {
    inputs: usize,
    words: Vec<u64>,
}

impl TruthTable {
    /// The function that is 0 everywhere.
    pub fn zeros(inputs: usize) -> TruthTable {
        TruthTable { inputs, words: vec![0; (1_usize << inputs).div_ceil(64)] }
    }

    /// The function with this `output` on each row.
    pub fn from_fn(inputs: usize, mut output: impl FnMut(usize) -> bool) -> TruthTable {
        let mut table = TruthTable::zeros(inputs);
        (0..1 << inputs).filter(|&row| output(row)).for_each(|row| table.set(row));
        table
    }

    /// The function that is its input `input`.
    pub fn variable(inputs: usize, input: usize) -> TruthTable {
        TruthTable::from_fn(inputs, |row| row >> input & 1 == 1)
    }

    /// What a component of a two-valued library computes.
    pub fn of(behaviour: &Behaviour, inputs: usize) -> TruthTable {
        TruthTable::from_fn(inputs, |row| {
            let values = (0..inputs).map(|input| (row >> input & 1) as u8);
            behaviour.respond(2, values) == Response::Certain(1)
        })
    }

    /// The same as a component's, in which the last input runs fastest.
    pub fn behaviour(&self) -> Behaviour {
        let mirrored = |row: usize| (0..self.inputs).fold(0, |all, k| all << 1 | row >> k & 1);
        Behaviour::Function((0..self.rows()).map(|row| self.get(mirrored(row)).into()).collect())
    }

    /// How many inputs it has.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        1 << self.inputs
    }

    /// Its output on `row`.
    pub fn get(&self, row: usize) -> bool {
        self.words.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    /// Makes its output 1 on `row`.
    pub fn set(&mut self, row: usize) {
        self.words[row / 64] |= 1 << (row % 64);
    }

    /// Its complement, if `inverts`.
    pub fn inverted_if(mut self, inverts: bool) -> TruthTable {
        let all = u64::MAX >> 64_usize.saturating_sub(self.rows());
        self.words.iter_mut().for_each(|word| *word ^= if inverts { all } else { 0 });
        self
    }

    /// Combines it with a table of as many inputs. `operator` must make 0 of two zeros.
    pub fn combined(mut self, other: &TruthTable, operator: fn(u64, u64) -> u64) -> TruthTable {
        self.words.iter_mut().zip(&other.words).for_each(|(own, &it)| *own = operator(*own, it));
        self
    }

    /// Its outputs as hexadecimal digits, the last row first.
    pub fn hexadecimal(&self) -> String {
        let digits = self.rows().div_ceil(4).min(16);
        self.words.iter().rev().map(|word| format!("{word:0digits$x}")).collect()
    }
}
