//! The gates that BLIF, Verilog and AIGER have in common.

use cosym_cells::TruthTable;
use cosym_core::Library;
use cosym_core::library::Behaviour;

/// How a gate combines its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    And,
    Or,
    Xor,
}

/// A gate of any number of inputs. Of one it is a buffer or an inverter, and of none a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Gate {
    pub operator: Operator,
    pub inverts: bool,
}

impl Operator {
    pub fn gate(self, inverts: bool) -> Gate {
        Gate { operator: self, inverts }
    }
}

impl Gate {
    pub const BUFFER: Gate = Gate { operator: Operator::And, inverts: false };

    pub fn all() -> impl Iterator<Item = Gate> {
        let operators = [Operator::And, Operator::Or, Operator::Xor].into_iter();
        operators.flat_map(|operator| [false, true].map(|inverts| operator.gate(inverts)))
    }

    pub fn inverted(self) -> Gate {
        self.operator.gate(!self.inverts)
    }

    /// Its output when `ones` of its `inputs` are 1.
    pub fn output(self, ones: usize, inputs: usize) -> bool {
        self.inverts
            != match self.operator {
                Operator::And => ones == inputs,
                Operator::Or => ones > 0,
                Operator::Xor => ones % 2 == 1,
            }
    }

    /// Its Verilog primitive, or for a constant its name in `.bench`.
    pub fn keyword(self, inputs: usize) -> &'static str {
        let keywords = match (inputs, self.operator) {
            (0, _) => return if self.output(0, 0) { "vdd" } else { "gnd" },
            (1, _) => ["buf", "not"],
            (_, Operator::And) => ["and", "nand"],
            (_, Operator::Or) => ["or", "nor"],
            (_, Operator::Xor) => ["xor", "xnor"],
        };
        keywords[usize::from(self.inverts)]
    }

    /// The gate whose output on each row of a truth table is `output`. A row's bits are its inputs.
    pub fn with_table(inputs: usize, output: impl Fn(usize) -> bool) -> Option<Gate> {
        let agrees =
            |gate: &Gate, row: usize| gate.output(row.count_ones() as usize, inputs) == output(row);
        Gate::all().find(|gate| (0..1 << inputs).all(|row| agrees(gate, row)))
    }

    /// The gate that a component of a two-valued library is with so many inputs, whatever its name.
    pub fn of(behaviour: &Behaviour, inputs: usize) -> Option<Gate> {
        match behaviour {
            // What holds for a fold of two and of three holds for any number.
            Behaviour::Fold { .. } if inputs > 3 => {
                Gate::of(behaviour, 2).filter(|&gate| Gate::of(behaviour, 3) == Some(gate))
            }
            Behaviour::Stochastic(_) => None,
            _ => {
                let table = TruthTable::of(behaviour, inputs);
                Gate::with_table(inputs, |row| table.get(row))
            }
        }
    }

    /// The library's component that is this gate with so many inputs.
    pub fn find(self, library: &Library, inputs: usize) -> Option<u16> {
        let is_it = |component: &cosym_core::library::Component| {
            let own = component.accepts(inputs).then(|| Gate::of(&component.behaviour, inputs));
            own.flatten().is_some_and(|own| own.keyword(inputs) == self.keyword(inputs))
        };
        let found = (library.signal.len() == 2).then(|| library.components.iter().position(is_it));
        found.flatten().map(|kind| kind as u16)
    }
}
