//! The innermost loop for a flat network of very few propensities.
//!
//! It keeps the operands of all rates side by side, adds a whole row to them at each event, and touches
//! the network only when it stops. Its arithmetic and its draws are those of [`Network::sprint`] to the
//! last bit, so which of the two runs changes nothing but the speed.

use cosym_core::Rng;

use super::draw::Sprint;
use super::network::{NO_REACTION, Network};
use crate::store::fraction;
use crate::store::propensities::{Operands, WIDTH, passed, running_sums};

/// `a`, `b` and `less` of each rate.
type Rows = [[f64; WIDTH]; 3];

#[derive(Clone, Debug)]
pub struct Dense {
    scales: [f64; WIDTH],
    operands: [Operands; WIDTH],
    /// By propensity: its reaction, and what that adds to the operands.
    reactions: [u32; WIDTH],
    steps: [Rows; WIDTH],
}

impl Dense {
    /// The network in this form, if it has one.
    pub fn new(network: &Network) -> Option<Dense> {
        let (scales, operands) = network.propensities.only_block()?;
        let mut dense =
            Dense { scales, operands, reactions: [NO_REACTION; _], steps: [[[0.0; _]; _]; _] };
        for (place, &number) in network.flat.as_ref()?.reactions.iter().enumerate() {
            dense.reactions[place] = number;
            let reaction = &network.reactions[number as usize];
            reaction.only_adds.then_some(())?;
            for (slot, step) in reaction.changes() {
                // Whole numbers give the same sum whether they are added one by one or together.
                (step.fract() == 0.0 && network.values[slot as usize].fract() == 0.0)
                    .then_some(())?;
                for (row, steps) in dense.steps[place].iter_mut().enumerate() {
                    let readers =
                        steps.iter_mut().zip(operands).filter(|(_, read)| read[row] == slot);
                    readers.for_each(|(own, _)| *own = step);
                }
            }
        }
        Some(dense)
    }

    /// Goes on with a sprint, for the first `N` propensities. It gives how often each has fired.
    fn sprint<const N: usize>(
        &self,
        values: &[f64],
        sprint: &mut Sprint,
        shared: &mut Rng,
    ) -> [u32; WIDTH] {
        let row = |row: usize| std::array::from_fn(|at| values[self.operands[at][row] as usize]);
        let [mut a, mut b, mut less]: [[f64; N]; 3] = [row(0), row(1), row(2)];
        let sums = |a: &[f64; N], b: &[f64; N], less: &[f64; N]| {
            running_sums::<N>(std::array::from_fn(|at| {
                self.scales[at] * (a[at] * b[at] - less[at])
            }))
        };
        // Copies of its own can stay in registers.
        let (mut rng, mut own, mut fired) = (shared.clone(), sprint.clone(), [0; WIDTH]);
        let mut reached = sums(&a, &b, &less);
        loop {
            let place = passed(&reached, fraction(&mut rng) * reached[N - 1]);
            if place < N {
                let steps = &self.steps[place];
                for at in 0..N {
                    (a[at], b[at], less[at]) =
                        (a[at] + steps[0][at], b[at] + steps[1][at], less[at] + steps[2][at]);
                }
                reached = sums(&a, &b, &less);
                fired[place] += 1;
                own.note_event(self.reactions[place]);
            }
            if !own.goes_on(reached[N - 1], &mut rng) {
                break;
            }
        }
        (*shared, *sprint) = (rng, own);
        fired
    }
}

impl Network<'_> {
    /// As [`Network::sprint`], if the network has a dense form. It says whether it has.
    pub fn sprint_densely(&mut self, sprint: &mut Sprint, rng: &mut Rng) -> bool {
        const HALF: usize = WIDTH / 2;
        let Some(dense) = &self.dense else { return false };
        let fired = match dense.reactions[HALF] {
            NO_REACTION => dense.sprint::<HALF>(&self.values, sprint, rng),
            _ => dense.sprint::<WIDTH>(&self.values, sprint, rng),
        };
        for (&number, times) in dense.reactions.iter().zip(fired).filter(|(_, times)| *times > 0) {
            self.reactions[number as usize].fire(&mut self.values, times.into());
        }
        self.propensities.update(0, &self.values);
        true
    }
}
