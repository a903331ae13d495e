//! What a component computes on two-valued wires, in a form that runs on many patterns at once.

use cosym_core::Library;
use cosym_core::library::Behaviour;

use crate::{Bits, DecisionDiagram};

/// A component's Boolean function. It is found from the component's table, whatever that is called.
#[derive(Clone, Debug, PartialEq)]
pub enum GateFunction {
    /// The conjunction of the inputs or of their complements: AND, NAND, OR and NOR.
    Conjunction {
        /// Whether a 1 on any input decides the output, as in OR.
        controlling: bool,
        /// The output when an input has the controlling value.
        controlled: bool,
    },
    /// XOR and XNOR, which with one input are a buffer and an inverter.
    Parity {
        /// The output when all inputs are 0.
        inverted: bool,
    },
    /// Any other fold; see [`Behaviour::Fold`].
    Fold {
        /// The combination of two values.
        step: DecisionDiagram,
        /// The output for the last combination.
        then: DecisionDiagram,
    },
    /// Any other truth table.
    Table(DecisionDiagram),
}

/// The output of a fold over these `inputs`.
fn fold<const W: usize>(
    step: &DecisionDiagram,
    then: &DecisionDiagram,
    inputs: impl Iterator<Item = Bits<W>>,
) -> Bits<W> {
    let combined = inputs.reduce(|a, b| step.output(&[0, 1], &[a, b]));
    then.output(&[0], &[combined.unwrap_or(Bits::ZEROS)])
}

fn fold_sensitivities<const W: usize>(
    step: &DecisionDiagram,
    then: &DecisionDiagram,
    inputs: &[u32],
    values: &[Bits<W>],
) -> Vec<Bits<W>> {
    let with_flip = |flipped: usize| {
        let wires = inputs.iter().enumerate();
        fold(step, then, wires.map(|(pin, &it)| values[it as usize].inverted_if(pin == flipped)))
    };
    let output = with_flip(inputs.len());
    (0..inputs.len()).map(|pin| with_flip(pin) ^ output).collect()
}

impl GateFunction {
    /// That of each component of `library`: none if it is random, or if wires have over two values.
    pub fn of_library(library: &Library) -> Vec<Option<GateFunction>> {
        let behaviours = library.components.iter().map(|component| &component.behaviour);
        behaviours.map(|it| GateFunction::of(it).filter(|_| library.signal.len() == 2)).collect()
    }

    fn of(behaviour: &Behaviour) -> Option<GateFunction> {
        use GateFunction::{Conjunction, Fold, Parity, Table};
        Some(match behaviour {
            Behaviour::Stochastic(_) => return None,
            Behaviour::Fold { step, then } => match (&step[..], &then[..]) {
                ([0, 0, 0, 1], &[low, high]) if low != high => {
                    Conjunction { controlling: false, controlled: low == 1 }
                }
                ([0, 1, 1, 1], &[low, high]) if low != high => {
                    Conjunction { controlling: true, controlled: high == 1 }
                }
                ([0, 1, 1, 0], &[low, high]) if low != high => Parity { inverted: low == 1 },
                _ => Fold { step: DecisionDiagram::new(step), then: DecisionDiagram::new(then) },
            },
            Behaviour::Function(table) => match &table[..] {
                [0, 1] | [1, 0] | [0, 1, 1, 0] | [1, 0, 0, 1] => Parity { inverted: table[0] == 1 },
                [rest @ .., last] if !rest.is_empty() && !rest.contains(last) => {
                    Conjunction { controlling: false, controlled: rest[0] == 1 }
                }
                [first, rest @ ..] if !rest.is_empty() && !rest.contains(first) => {
                    Conjunction { controlling: true, controlled: rest[0] == 1 }
                }
                _ => Table(DecisionDiagram::new(table)),
            },
        })
    }

    /// The output of a gate that is fed by the wires `inputs`, of which `values` has the values.
    #[inline(always)]
    pub fn output<const W: usize>(&self, inputs: &[u32], values: &[Bits<W>]) -> Bits<W> {
        let wires = inputs.iter().map(|&input| &values[input as usize]);
        match *self {
            GateFunction::Conjunction { controlling, controlled } => {
                let mut passing = Bits::ONES;
                for wire in wires {
                    passing = passing & wire.inverted_if(controlling);
                }
                passing.inverted_if(controlled)
            }
            GateFunction::Parity { inverted } => {
                let mut sum = Bits::ZEROS.inverted_if(inverted);
                for wire in wires {
                    sum = sum ^ *wire;
                }
                sum
            }
            GateFunction::Fold { ref step, ref then } => fold(step, then, wires.copied()),
            GateFunction::Table(ref table) => table.output(inputs, values),
        }
    }

    /// Tells `visit`, for each pin in turn, on which of the patterns `among` a flip of that pin alone
    /// flips the output.
    #[inline(always)]
    pub fn sensitivities<const W: usize>(
        &self,
        inputs: &[u32],
        values: &[Bits<W>],
        among: Bits<W>,
        mut visit: impl FnMut(usize, Bits<W>),
    ) {
        let value = |pin: usize| values[inputs[pin] as usize];
        // The patterns on which at least one input blocks the others, and at least two.
        let (mut once, mut twice) = (Bits::ZEROS, Bits::ZEROS);
        if let GateFunction::Conjunction { controlling, .. } = *self {
            for pin in 0..inputs.len() {
                let blocks = value(pin).inverted_if(!controlling);
                (once, twice) = (once | blocks, twice | once & blocks);
            }
        }
        let mut general = self.general_sensitivities(inputs, values).into_iter();
        for pin in 0..inputs.len() {
            let sensitive = match *self {
                GateFunction::Conjunction { controlling, .. } => {
                    among & !twice & (!once | value(pin).inverted_if(!controlling))
                }
                GateFunction::Parity { .. } => among,
                _ => among & general.next().unwrap_or(Bits::ZEROS),
            };
            visit(pin, sensitive);
        }
    }

    /// None for conjunctions and parities, which have loops of their own.
    #[inline(always)]
    fn general_sensitivities<const W: usize>(
        &self,
        inputs: &[u32],
        values: &[Bits<W>],
    ) -> Vec<Bits<W>> {
        match self {
            GateFunction::Table(table) => table.sensitivities(inputs, values),
            GateFunction::Fold { step, then } => fold_sensitivities(step, then, inputs, values),
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::library::{Response, Signal};

    use super::*;

    fn table(bits: u32, rows: u32) -> Vec<Signal> {
        (0..rows).map(|row| (bits >> row & 1) as Signal).collect()
    }

    #[test]
    fn every_small_table_and_fold_runs_as_its_behaviour_says() {
        let tables = (0..4).flat_map(|pins| {
            (0..1 << (1 << pins))
                .map(move |bits| (Behaviour::Function(table(bits, 1 << pins)), pins))
        });
        let folds = (0..64 * 3).map(|bits| {
            (Behaviour::Fold { step: table(bits, 4), then: table(bits >> 4, 2) }, 1 + bits / 64)
        });
        // Pattern k has the bits of k.
        let values = [Bits([0xaa]), Bits([0xcc]), Bits([0xf0])];
        for (behaviour, pins) in tables.chain(folds) {
            let (function, inputs) =
                (GateFunction::of(&behaviour).unwrap(), Vec::from_iter(0..pins));
            let expected = |k: u32| behaviour.respond(2, table(k, pins)) == Response::Certain(1);
            let bit = |bits: Bits<1>, k: u32| bits.0[0] >> k & 1 == 1;
            for k in 0..8 {
                assert_eq!(bit(function.output(&inputs, &values), k), expected(k), "{behaviour:?}");
                function.sensitivities(&inputs, &values, Bits::ONES, |pin, sensitive| {
                    let flips = expected(k) != expected(k ^ 1 << pin);
                    assert_eq!(bit(sensitive, k), flips, "{behaviour:?}");
                });
            }
        }
    }
}
