//! The rates of the channels. One that reads the time is bounded over a window, and its draws are thinned.

use cosym_core::expression::{Type, Word};
use itertools::Itertools;

use super::network::{Network, Terms};
use crate::engine::thinning::{GROWTH, ceiling, tight_window};
use crate::plan::species::{Channel, Observed, Slot, SpeciesPlan};
use crate::plan::{Formula, Operand, Plan};
use crate::store::propensities::{Operands, Propensities};
use crate::store::real::{RateLaw, Real};

const ONE: Slot = SpeciesPlan::ONE;
const ZERO: Slot = SpeciesPlan::ZERO;

/// The operands of a product of `factors`, each a slot less a constant, from which `less` is taken.
pub fn operands(factors: impl Iterator<Item = (Slot, f64)>, less: Slot) -> Option<Operands> {
    match factors.collect_vec()[..] {
        [] => Some([ONE, ONE, less]),
        [(a, 0.0)] => Some([a, ONE, less]),
        [(a, 0.0), (b, 0.0)] => Some([a, b, less]),
        [(a, 0.0), (b, 1.0)] | [(a, 1.0), (b, 0.0)] if a == b => Some([a, a, a]),
        _ => None,
    }
}

/// A channel's rate, with the present values of the parameters.
#[derive(Clone, Debug)]
pub struct Law {
    /// That of one choice of matches, of weight 1.
    pub rate: RateLaw,
    /// Filled up with [`SpeciesPlan::ONE`].
    pub tallies: [Slot; SpeciesPlan::MOST_REACTANTS],
    pub reactants: usize,
    pub overlap: Option<Slot>,
    pub slot: Option<Slot>,
    /// If it needs no slot: its constant, and its factors that are a slot less a constant.
    pub mass_action: Option<(f64, Vec<(Slot, f64)>)>,
    pub is_timed: bool,
}

impl Law {
    fn new(channel: &Channel, real: impl Fn(&Formula) -> Real) -> Law {
        Law {
            rate: RateLaw::new(real(&channel.scale), channel.gates.iter().map(&real)),
            tallies: std::array::from_fn(|at| channel.tallies.get(at).copied().unwrap_or(ONE)),
            reactants: channel.tallies.len(),
            overlap: channel.overlap,
            slot: channel.law,
            mass_action: None,
            is_timed: channel.scale.inputs.time,
        }
    }

    /// The scale and operands of its propensity. If those can do without the law's slot, it gives that up.
    fn simplify(&mut self, is_natural: &[bool]) -> (f64, Operands) {
        let product = match self.slot {
            Some(_) => self.rate.as_product(|slot| is_natural[slot as usize]),
            None => Some(self.rate.eval(&[], 0.0))
                .filter(|it| (0.0..f64::INFINITY).contains(it))
                .map(|it| (it.abs(), &[][..])),
        };
        let tallies = self.tallies[..self.reactants].iter().map(|&tally| (tally, 0.0));
        if let Some((scale, linear)) = product
            && let Some(operands) =
                operands(tallies.chain(linear.iter().copied()), self.overlap.unwrap_or(ZERO))
        {
            (self.slot, self.mass_action) = (None, Some((scale, linear.to_vec())));
            return (scale, operands);
        }
        // Without a slot, this is a constant that is no rate.
        self.slot.map_or((f64::NAN, [ONE, ONE, ZERO]), |slot| (1.0, [slot, ONE, ZERO]))
    }

    /// The rate at which its channel is drawn.
    pub fn propensity(&self, values: &[f64]) -> f64 {
        match self.slot {
            Some(slot) => values[slot as usize],
            None => self.candidates(values) * self.rate.eval(values, 0.0),
        }
    }

    /// The summed weights of the choices of matches that are drawn.
    #[inline(always)]
    pub fn candidates(&self, values: &[f64]) -> f64 {
        let [a, b, c] = self.tallies;
        values[a as usize] * values[b as usize] * values[c as usize]
            - values[self.overlap.unwrap_or(ZERO) as usize]
    }

    /// The summed weight of these matches, over all ways to take them from different components.
    #[inline(always)]
    pub fn ways(&self, terms: &Terms, values: &[f64]) -> f64 {
        (0..self.reactants).fold(1.0, |ways, at| {
            let taken = terms[..at].iter().filter(|it| it.species == terms[at].species).count();
            ways * terms[at].weight * (values[terms[at].species as usize] - taken as f64).max(0.0)
        })
    }
}

/// The span of time for which the bounds on rates hold.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub span: [f64; 2],
    width: f64,
    /// How many draws in a row have been thinned out.
    pub misses: u32,
}

impl Default for Window {
    fn default() -> Window {
        Window { span: [0.0, f64::INFINITY], width: 1.0, misses: 0 }
    }
}

/// A formula of [`SpeciesPlan::specimens`], with the parameters among `values` filled in.
fn real(plan: &SpeciesPlan, formula: &Formula, values: &[Word]) -> Real {
    let variable = |slot: u32, is_float: bool| match Operand::of_slot(slot) {
        Operand::Value(Plan::TIME) => Real::Time,
        Operand::Value(value) => plan
            .slot_of_value(value)
            .map_or_else(|| Real::of_word(values[value], is_float), Real::Slot),
        _ => unreachable!("counters are values, and it reads no other attribute"),
    };
    Real::new(&formula.program.code, formula.program.result_type() == Type::Float, &variable)
}

impl Network<'_> {
    /// Takes the parameters from a run's `values`. The rates are then out of date.
    pub fn set_parameters(&mut self, values: &[Word]) {
        let plan = self.plan;
        let real = |formula: &Formula| real(plan, formula, values);
        let step = |(slot, step): &(Slot, Formula)| (*slot, real(step).eval(&[], 0.0));
        self.increments =
            plan.rules.iter().map(|it| it.increments.iter().map(step).collect()).collect();
        let mut laws = plan.channels.iter().map(|channel| Law::new(channel, real)).collect_vec();
        let is_natural = self.natural_slots(&laws);
        self.propensities = Propensities::new(laws.iter_mut().map(|law| law.simplify(&is_natural)));
        self.reactions.iter_mut().for_each(|reaction| reaction.classify(&laws));
        (self.laws, self.flat, self.dense) = (laws.into(), None, None);
        let observed = |observed: &Observed| match observed {
            Observed::Counters(formula) => real(formula),
            _ => Real::Constant(0.0),
        };
        self.observed = plan.observables.iter().map(observed).collect();
    }

    /// By slot: whether it is a whole number that no rule can make negative.
    fn natural_slots(&self, laws: &[Law]) -> Vec<bool> {
        let values = self.plan.slots.iter().zip(&self.values);
        let mut is_natural = values
            .map(|(own, value)| own.is_whole && *value >= 0.0 && value.fract() == 0.0)
            .collect_vec();
        for (channel, law) in self.plan.channels.iter().zip(laws) {
            for &(slot, step) in &self.increments[channel.rule] {
                is_natural[slot as usize] &=
                    step.fract() == 0.0 && law.rate.floor(slot) + step >= 0.0;
            }
        }
        is_natural
    }

    /// An invalid rate becomes NaN, and so shows in the total.
    #[inline(always)]
    pub fn update_law(law: &Law, span: [f64; 2], values: &mut [f64]) {
        let Some(slot) = law.slot else { return };
        let candidates = law.candidates(values);
        let rate = match law.is_timed {
            _ if candidates == 0.0 => 0.0,
            false => law.rate.eval(values, 0.0),
            true => ceiling(law.rate.bounds(values, span)),
        };
        values[slot as usize] = if rate >= 0.0 { candidates * rate.abs() } else { f64::NAN };
    }

    pub fn update_rates(&mut self) {
        self.laws
            .iter()
            .for_each(|law| Network::update_law(law, self.window.span, &mut self.values));
        self.propensities.update(Propensities::ALL, &self.values);
    }

    /// Chooses a window from `now` that suits all rates, and works those out.
    pub fn open_window(&mut self, now: f64) {
        let mut width = (GROWTH * self.window.width).min(f64::MAX);
        for law in self.plan.timed_channels.iter().map(|&channel| &self.laws[channel]) {
            let most = |span| ceiling(law.rate.bounds(&self.values, span));
            width = tight_window(most, now, width, law.candidates(&self.values)).0;
        }
        if !self.plan.timed_channels.is_empty() {
            self.window = Window { span: [now, now + width], width, misses: 0 };
        }
        self.update_rates();
    }

    /// The rule of a channel whose rate is negative, infinite or NaN, or else of the first.
    pub fn invalid_rule(&self) -> usize {
        let is_invalid = |law: &Law| !(0.0..f64::INFINITY).contains(&law.propensity(&self.values));
        self.plan.channels[self.laws.iter().position(is_invalid).unwrap_or(0)].rule
    }
}
