//! A truth table as a reduced, ordered binary decision diagram (Bryant, 1986).
//!
//! A table of six inputs has 64 rows, but seldom more than a dozen decisions. One pass over those
//! gives the output, and one more where each input decides it.

use cosym_core::library::Signal;
use foldhash::HashMap;

use crate::{Bits, vectorised};

/// The nodes 0 and 1 are the constants, and the decisions follow them.
const CONSTANTS: usize = 2;

/// Goes on to one of two earlier nodes, by the value of a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Decision {
    pin: usize,
    branches: [usize; 2],
}

/// A Boolean function of a fixed number of inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionDiagram {
    /// Those of the last pin come first.
    decisions: Vec<Decision>,
    root: usize,
}

impl DecisionDiagram {
    /// Of a table in which the last input runs fastest.
    pub fn new(table: &[Signal]) -> DecisionDiagram {
        let mut nodes: Vec<usize> = table.iter().map(|&output| output.into()).collect();
        let (mut decisions, mut known) = (Vec::new(), HashMap::default());
        for pin in (0..table.len().ilog2() as usize).rev() {
            let decide = |pair: &[usize]| {
                if pair[0] == pair[1] {
                    return pair[0];
                }
                let decision = Decision { pin, branches: [pair[0], pair[1]] };
                *known.entry(decision).or_insert_with(|| {
                    decisions.push(decision);
                    CONSTANTS + decisions.len() - 1
                })
            };
            nodes = nodes.chunks_exact(2).map(decide).collect();
        }
        DecisionDiagram { decisions, root: nodes[0] }
    }

    /// A figure for every node: those of the `constants`, and then what `decide` makes of a pin and
    /// the figures of its branches.
    #[inline(always)]
    fn figures<T: Copy>(
        &self,
        constants: [T; 2],
        mut decide: impl FnMut(usize, [T; 2]) -> T,
    ) -> Vec<T> {
        let mut figures = Vec::with_capacity(CONSTANTS + self.decisions.len());
        figures.extend(constants);
        for &Decision { pin, branches: [low, high] } in &self.decisions {
            figures.push(decide(pin, [figures[low], figures[high]]));
        }
        figures
    }

    /// Builds the function up from its `constants`, one decision at a time.
    pub(crate) fn fold<T: Copy>(
        &self,
        constants: [T; 2],
        decide: impl FnMut(usize, [T; 2]) -> T,
    ) -> T {
        self.figures(constants, decide)[self.root]
    }

    #[inline(always)]
    fn simulate<const W: usize>(&self, inputs: &[u32], values: &[Bits<W>]) -> Vec<Bits<W>> {
        self.figures(
            [Bits::ZEROS, Bits::ONES],
            #[inline(always)]
            |pin, [low, high]| low ^ (low ^ high) & values[inputs[pin] as usize],
        )
    }

    /// See [`crate::GateFunction::output`].
    pub(crate) fn output<const W: usize>(&self, inputs: &[u32], values: &[Bits<W>]) -> Bits<W> {
        vectorised(
            #[inline(always)]
            || self.simulate(inputs, values)[self.root],
        )
    }

    /// For each pin, the patterns on which a flip of it alone flips the output.
    pub(crate) fn sensitivities<const W: usize>(
        &self,
        inputs: &[u32],
        values: &[Bits<W>],
    ) -> Vec<Bits<W>> {
        vectorised(
            #[inline(always)]
            || {
                let outputs = self.simulate(inputs, values);
                let mut reached = vec![Bits::ZEROS; outputs.len()];
                let mut sensitive = vec![Bits::ZEROS; inputs.len()];
                reached[self.root] = Bits::ONES;
                for (index, &Decision { pin, branches: [low, high] }) in
                    self.decisions.iter().enumerate().rev()
                {
                    let (here, input) = (reached[CONSTANTS + index], values[inputs[pin] as usize]);
                    sensitive[pin] = sensitive[pin] | here & (outputs[low] ^ outputs[high]);
                    reached[low] = reached[low] | here & !input;
                    reached[high] = reached[high] | here & input;
                }
                sensitive
            },
        )
    }

    fn costs(&self, cost: impl Fn(usize, bool) -> f32) -> Vec<[f32; 2]> {
        self.figures([[0.0, f32::INFINITY], [f32::INFINITY, 0.0]], |pin, [low, high]| {
            [0, 1]
                .map(|output| (cost(pin, false) + low[output]).min(cost(pin, true) + high[output]))
        })
    }

    /// The least that it costs to get this `output`, given the `cost` of each pin with each value.
    pub fn cost_of_output(&self, output: bool, cost: impl Fn(usize, bool) -> f32) -> f32 {
        self.costs(cost)[self.root][usize::from(output)]
    }

    /// A lower bound on what it costs to let `pin` decide the output.
    pub fn cost_of_sensitivity(&self, pin: usize, cost: impl Fn(usize, bool) -> f32) -> f32 {
        let below = self.costs(&cost);
        let through = |own: usize, [low, high]: [(usize, f32); 2], node: &mut usize| {
            let least = match own == pin {
                true => {
                    let ([low_0, low_1], [high_0, high_1]) = (below[low.0], below[high.0]);
                    low_0.max(high_1).min(low_1.max(high_0))
                }
                false => (cost(own, false) + low.1).min(cost(own, true) + high.1),
            };
            *node += 1;
            (*node, least)
        };
        let mut node = CONSTANTS - 1;
        let never = [0, 1].map(|constant| (constant, f32::INFINITY));
        self.fold(never, |own, branches| through(own, branches, &mut node)).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_costs_of_a_multiplexer_are_those_of_its_cheapest_rows() {
        // The first pin selects the second if it is 0, and else the third.
        let multiplexer = DecisionDiagram::new(&[0, 0, 1, 1, 0, 1, 0, 1]);
        let cost = |pin: usize, value: bool| {
            [[1.0, 8.0], [2.0, 20.0], [3.0, 4.0]][pin][usize::from(value)]
        };
        assert_eq!(multiplexer.decisions.len(), 3);
        assert_eq!([false, true].map(|it| multiplexer.cost_of_output(it, cost)), [3.0, 12.0]);
        assert_eq!(
            [0, 1, 2].map(|pin| multiplexer.cost_of_sensitivity(pin, cost)),
            [4.0, 1.0, 8.0]
        );
    }
}
