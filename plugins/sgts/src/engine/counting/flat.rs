//! A network that is complete and small, with a propensity for each reaction in place of each channel.
//!
//! An event then takes one draw, and no search among the species. Reactions that differ only in which of
//! some alike nodes they take, as at the two ends of a symmetric bond, share one propensity.

use itertools::Itertools;

use super::network::{NO_REACTION, Network, Terms};
use super::rates::operands;
use crate::plan::species::SpeciesPlan;
use crate::store::propensities::{Operands, Propensities};
use crate::store::sum_tree::locate;

/// With more propensities, working them all out costs more than the search.
const MOST_PROPENSITIES: usize = 24;
const MOST_REACTIONS: usize = 200;

#[derive(Debug, Default)]
pub struct Flat {
    /// For each propensity, the reaction that is fired.
    pub reactions: Vec<u32>,
    operands: Vec<Operands>,
    /// For each propensity, all the reactions that it stands for, and their shares of its scale.
    variants: Vec<(Vec<u32>, Vec<f64>)>,
}

impl Flat {
    /// The network in this form, if it has met all its reactions and all are mass action.
    pub fn new(network: &Network) -> Option<Flat> {
        (network.reactions.len() <= MOST_REACTIONS).then_some(())?;
        let (mut flat, mut combinations) = (Flat::default(), Vec::new());
        for (channel, law) in network.laws.iter().enumerate() {
            let (scale, linear) = law.mass_action.as_ref()?;
            network.combinations(channel, MOST_REACTIONS, |_| true, &mut combinations)?;
            for terms in &combinations {
                let reaction = *network.numbers.get(&Network::key(channel, terms))?;
                if reaction != NO_REACTION {
                    let (terms, weight) = (&terms[..law.reactants], weight(terms));
                    let species = terms.iter().map(|term| term.species).sorted().collect_vec();
                    let taken = |at: usize| f64::from(species[..at].contains(&species[at]));
                    let factors = (0..species.len()).map(|at| (species[at], taken(at)));
                    let operands =
                        operands(factors.chain(linear.iter().copied()), SpeciesPlan::ZERO)?;
                    flat.add(network, reaction, scale * weight, operands);
                }
            }
        }
        (flat.reactions.len() <= MOST_PROPENSITIES).then_some(flat)
    }

    fn add(&mut self, network: &Network, reaction: u32, scale: f64, operands: Operands) {
        let effect = |reaction: u32| {
            let own = &network.reactions[reaction as usize];
            (own.rule, own.outcome.products.iter().map(|it| it.0).sorted().collect_vec())
        };
        let mut known = self.reactions.iter().zip(&self.operands);
        match known
            .position(|(&other, read)| *read == operands && effect(other) == effect(reaction))
        {
            Some(place) => {
                self.variants[place].0.push(reaction);
                self.variants[place].1.push(scale);
            }
            None => {
                self.reactions.push(reaction);
                self.operands.push(operands);
                self.variants.push((vec![reaction], vec![scale]));
            }
        }
    }

    pub fn propensities(&self) -> Propensities {
        let scales = self.variants.iter().map(|(_, shares)| shares.iter().sum());
        Propensities::new(scales.zip(self.operands.iter().copied()))
    }

    /// One of the reactions that were fired as `reaction`: that at `fraction`, from 0 to 1, of their rates.
    pub fn variant(&self, reaction: u32, fraction: f64) -> u32 {
        let place = self.reactions.iter().position(|&it| it == reaction).expect("it was drawn");
        let (reactions, shares) = &self.variants[place];
        reactions[locate(shares, &mut (fraction * shares.iter().sum::<f64>()))]
    }
}

fn weight(terms: &Terms) -> f64 {
    terms.iter().map(|term| term.weight).product()
}
