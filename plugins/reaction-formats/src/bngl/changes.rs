//! Which molecule on the left of a rule is which on the right, and so what the rule changes.

use std::collections::HashMap;

use itertools::Itertools;

use super::syntax::{Complex, Rule};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Fate, Graph, Mention, Types};

/// The states by which a rule steps through states that are numbers.
pub const STEPS: [(&str, i64); 2] = [("PLUS", 1), ("MINUS", -1)];

const MOST_VARIANTS: usize = 1000;

/// A rule as graphs: several, if it steps through states.
pub struct Changes<'a> {
    pub rule: &'a Rule<'a>,
    /// The molecules of the left side come first, in their order.
    pub graphs: Vec<Graph>,
    /// The patterns of each constraint.
    pub constraints: Vec<Vec<Graph>>,
}

type Owned<'a> = [Option<Mention<'a>>; 2];

pub fn pattern(complex: &Complex, types: &Types) -> Checked<Graph> {
    Ok(Graph { has_complexes: true, ..types.pattern(&complex.molecules, &complex.span)? })
}

impl<'a> Changes<'a> {
    pub fn of(rule: &'a Rule<'a>, types: &'a Types) -> Checked<Changes<'a>> {
        if let Some(it) = rule.sides.iter().flatten().find(|it| it.matches_once || it.is_fixed) {
            return unsupported(&it.span, "`MatchOnce` or `$` in a rule");
        }
        let graph = |pairs: Vec<Owned>| {
            let pairs = pairs.iter().map(|pair| pair.each_ref().map(Option::as_ref)).collect_vec();
            let mut graph = Graph { has_complexes: true, ..types.graph(&pairs, &rule.span)? };
            for (number, reactant) in graph.reactants().iter().enumerate() {
                if !rule.deletes_molecules
                    && reactant.iter().all(|&it| graph.molecules[it].fate == Fate::Deleted)
                {
                    graph.vanishing.push(number);
                }
            }
            Ok(graph)
        };
        let graphs = with_steps_spelt_out(paired(rule), types, rule)?
            .into_iter()
            .map(graph)
            .try_collect()?;
        let mut constraints = Vec::new();
        for constraint in &rule.constraints {
            if constraint.complex >= rule.sides[usize::from(constraint.is_on_products)].len() {
                return fault(&constraint.span, "the rule has no pattern of this number");
            }
            constraints
                .push(constraint.patterns.iter().map(|it| pattern(it, types)).try_collect()?);
        }
        Ok(Changes { rule, graphs, constraints })
    }
}

/// As in BioNetGen, two molecules are one if they have the same tag, or else are the nth on their
/// sides with one name and the same sites. A tag that is on only one side is for a function.
fn paired<'a>(rule: &Rule<'a>) -> Vec<Owned<'a>> {
    let sides = rule.sides.each_ref().map(|side| {
        side.iter()
            .flat_map(|it| it.molecules.iter().zip(it.molecule_tags.iter().copied()))
            .collect_vec()
    });
    let is_shared =
        |tag: &&str| sides.iter().all(|side| side.iter().any(|(_, own)| *own == Some(*tag)));
    let [left, mut right] = sides.each_ref().map(|side| {
        let mut seen = HashMap::new();
        let keyed = side.iter().map(|&(molecule, tag)| {
            let sites = molecule.sites.iter().map(|site| site.name).sorted().join(",");
            let key =
                tag.filter(is_shared).map_or(format!("{}({sites})", molecule.name), str::to_owned);
            let count = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
            ((key, count), molecule.clone())
        });
        keyed.collect_vec()
    });
    let mut pairs = Vec::new();
    for (key, molecule) in left {
        let same = right.iter().position(|(other, _)| *other == key);
        pairs.push([Some(molecule), same.map(|at| right.remove(at).1)]);
    }
    pairs.extend(right.into_iter().map(|(_, molecule)| [None, Some(molecule)]));
    pairs
}

/// The rule for each state that `PLUS` or `MINUS` can step from.
fn with_steps_spelt_out<'a>(
    pairs: Vec<Owned<'a>>,
    types: &'a Types,
    rule: &Rule,
) -> Checked<Vec<Vec<Owned<'a>>>> {
    let mut variants = vec![pairs.clone()];
    for (number, pair) in pairs.iter().enumerate() {
        let [Some(left), Some(right)] = pair else { continue };
        for (after, site) in right.sites.iter().enumerate() {
            let Some((_, step)) = STEPS.iter().find(|(name, _)| site.states == [*name]) else {
                continue;
            };
            let earlier = right.sites[..after].iter().filter(|it| it.name == site.name).count();
            let Some(before) = left.sites.iter().positions(|it| it.name == site.name).nth(earlier)
            else {
                continue;
            };
            let states = &types[types.find_class(left.name, site.name, &site.span)?].states;
            let moves = states.iter().cartesian_product(states).filter(|(old, new)| {
                let is_step = matches!((old.parse::<i64>(), new.parse::<i64>()), (Ok(a), Ok(b)) if b.checked_sub(a) == Some(*step));
                is_step && left.sites[before].states.iter().all(|wanted| wanted == old)
            });
            let variant = |(pairs, (old, new)): (&Vec<Owned<'a>>, (&'a String, &'a String))| {
                let mut pairs = pairs.clone();
                for (side, (site, state)) in
                    pairs[number].iter_mut().flatten().zip([(before, old), (after, new)])
                {
                    side.sites[site].states = vec![state];
                }
                pairs
            };
            variants = variants
                .iter()
                .cartesian_product(moves)
                .take(MOST_VARIANTS + 1)
                .map(variant)
                .collect();
            match variants.len() {
                0 => {
                    return fault(
                        &site.span,
                        "there is no state one above or below that this could step to",
                    );
                }
                1..=MOST_VARIANTS => {}
                _ => {
                    return unsupported(
                        &rule.span,
                        format!("over {MOST_VARIANTS} ways to step through states"),
                    );
                }
            }
        }
    }
    Ok(variants)
}
