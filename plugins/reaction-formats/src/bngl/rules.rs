//! BNGL's rules as rules of the rule language.
//!
//! BioNetGen counts the places of a rule's *reaction centre*, the sites that it changes, and not its
//! embeddings. A reactant that is deleted whole, or not changed at all, counts once for each complex.

use cosym_core::expression::Operator::{self, Add, Equal, Greater, NotEqual, Power, Subtract};
use cosym_core::expression::{Expr, ExprKind};
use itertools::Itertools;

use super::changes::Changes;
use super::formulas::{Formulas, REACTANT, Tagged, Tags};
use super::syntax::Rule;
use super::{fixed, products};
use crate::formula::{at_least_one, binary, call, number, product, quotient, sum};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Determined, Encoder, Graph, Labels, Molecule};

/// One graph of a rule, while it is translated.
pub struct Translation<'t, 'a> {
    pub encoder: &'t mut Encoder<'a>,
    pub formulas: &'t mut Formulas<'a>,
    pub changes: &'t Changes<'a>,
    pub graph: Graph,
    pub labels: Labels,
    pub determined: Determined,
    /// For each reactant, a molecule that is in every match.
    anchors: Vec<usize>,
    symmetry: Expr,
}

/// The tags on the left: each with its reactant, and its molecule unless it is on the whole pattern.
fn tags<'a>(rule: &Rule<'a>) -> Vec<(&'a str, usize, Option<usize>)> {
    let complexes = rule.sides[0].iter().enumerate();
    let molecules =
        complexes.clone().flat_map(|(at, it)| it.molecule_tags.iter().map(move |tag| (at, *tag)));
    let on_molecules =
        molecules.enumerate().filter_map(|(molecule, (at, tag))| Some((tag?, at, Some(molecule))));
    complexes.filter_map(|(at, it)| Some((it.tag?, at, None))).chain(on_molecules).collect()
}

/// Whether a reactant has no centre among its sites and molecules.
fn counts_by_complex(graph: &Graph, reactant: &[usize]) -> bool {
    graph.vanishing.contains(&graph.molecules[reactant[0]].reactant)
        || !reactant.iter().any(|&molecule| graph.molecules[molecule].changes())
}

/// The pattern of one reactant, which starts with the molecule `first`.
fn reactant_pattern(graph: &Graph, reactant: &[usize], first: usize) -> Graph {
    graph.unchanged().only(&reactant.iter().copied().sorted_by_key(|&it| it != first).collect_vec())
}

impl<'t, 'a> Translation<'t, 'a> {
    /// Adds the rules that stand for `changes`. The `fixed` species keep their amounts.
    pub fn add(
        changes: &Changes<'a>,
        fixed: &[Molecule],
        formulas: &mut Formulas<'a>,
        encoder: &mut Encoder<'a>,
    ) -> Checked {
        for graph in &changes.graphs {
            graph.check_size()?;
            let symmetry = number(graph.symmetry_factor() as f64);
            let mut graph = fixed::without_trivial_changes(graph, fixed, encoder);
            if !changes.rule.deletes_molecules {
                products::forbid_fragments(&mut graph, encoder)?;
            }
            let anchor = |reactant: &Vec<usize>| {
                let changed = reactant.iter().copied().filter(|&it| graph.molecules[it].changes());
                let centre = changed.filter(|_| !counts_by_complex(&graph, reactant));
                let tagged = tags(changes.rule)
                    .into_iter()
                    .filter_map(|it| it.2)
                    .filter(|it| reactant.contains(it));
                let unique = encoder.contacts.unique(&graph, reactant);
                centre.chain(tagged).chain(unique).next().unwrap_or(reactant[0])
            };
            let anchors = graph.reactants().iter().map(anchor).collect_vec();
            let is_cut_out = |&it: &usize| {
                graph.is_deleted(it) && !graph.vanishing.contains(&graph.molecules[it].reactant)
            };
            let centre = graph.present().filter(is_cut_out).chain(anchors.clone()).collect_vec();
            let (labels, determined) =
                (encoder.labels(&graph), Determined::by(&graph, encoder.types, &centre));
            Translation {
                encoder,
                formulas,
                changes,
                graph,
                labels,
                determined,
                anchors,
                symmetry,
            }
            .finish(fixed)?;
        }
        Ok(())
    }

    fn finish(mut self, fixed: &[Molecule]) -> Checked {
        let rule = self.changes.rule;
        let mut guards = self.constraints(false, &self.anchors.clone())?;
        for ((a, first), (b, second)) in
            self.graph.reactants().iter().zip(self.anchors.clone()).tuple_combinations()
        {
            if self.encoder.contacts.may_join(&self.graph, a, b) {
                guards.push(self.encoder.compare_complexes(
                    &self.graph,
                    &self.labels,
                    [first, second],
                    NotEqual,
                ));
            }
        }
        let (rate, outcome) = (self.rate()?, self.demands_on_products()?);
        let shares: Vec<_> = (0..self.anchors.len()).map(|it| self.places(it)).try_collect()?;
        for mut application in
            self.encoder.applications(&self.graph, &self.labels, &self.determined)?
        {
            application.rewrite.when.guards.extend(guards.iter().cloned());
            fixed::keep_amounts(&mut application, &self.labels, fixed, self.encoder)?;
            let rate = product([rate.clone(), application.weight.clone()]);
            let delay = self
                .encoder
                .draft
                .exponential(shares.iter().cloned().fold(rate, quotient), &rule.rate.span)?;
            let check = (!outcome.is_empty())
                .then(|| self.check(&mut application, &outcome))
                .transpose()?;
            self.encoder.draft.rule(&rule.name, &application.rewrite, &delay);
            if let Some(check) = check {
                self.encoder.draft.rule(
                    &format!("{}_check", rule.name),
                    &check,
                    &call("fixed", [Expr::int(0)]),
                );
            }
        }
        Ok(())
    }

    /// What `include_` and `exclude_` ask of the reactants or the products, which hold these molecules.
    pub fn constraints(&mut self, is_on_products: bool, holders: &[usize]) -> Checked<Vec<Expr>> {
        let all = self.changes.rule.constraints.iter().zip(&self.changes.constraints);
        let mut guards = Vec::new();
        for (constraint, patterns) in all.filter(|(it, _)| it.is_on_products == is_on_products) {
            let holder = holders[constraint.complex];
            let (node, owner) =
                (&self.labels.nodes[holder], self.graph.molecules[holder].molecule_type);
            let count = |pattern| self.encoder.count_in_complex("constraint", pattern, node, owner);
            let counts: Vec<_> = patterns.iter().map(count).try_collect()?;
            let operator: Operator = if constraint.is_wanted { Greater } else { Equal };
            guards.push(binary(sum(counts), operator, number(0.0)));
        }
        Ok(guards)
    }

    /// How many matches of a reactant stand for one of BioNetGen's.
    fn places(&mut self, reactant: usize) -> Checked<Expr> {
        let (molecules, anchor) = (&self.graph.reactants()[reactant], self.anchors[reactant]);
        if !counts_by_complex(&self.graph, molecules)
            || self.encoder.contacts.unique(&self.graph, molecules).contains(&anchor)
        {
            return Ok(number(1.0));
        }
        let pattern = reactant_pattern(&self.graph, molecules, anchor);
        self.encoder
            .places_in_complex("places", &pattern, &self.labels.nodes[anchor])
            .map(at_least_one)
    }

    /// An observable with the number of matches of one reactant.
    fn count(&mut self, reactant: usize) -> Checked<Expr> {
        let rule = self.changes.rule;
        let Some(molecules) = self.graph.reactants().into_iter().nth(reactant) else {
            return fault(&rule.rate.span, format!("this rate needs {} reactants", reactant + 1));
        };
        if self.changes.graphs.len() > 1 {
            return unsupported(
                &rule.rate.span,
                "this kind of rate together with `PLUS` or `MINUS`",
            );
        }
        let name =
            self.encoder.draft.names.identifier(&format!("{}_reactant{}", rule.name, reactant + 1));
        let measures = if counts_by_complex(&self.graph, &molecules) {
            self.encoder.complexes_with(
                &name,
                &reactant_pattern(&self.graph, &molecules, molecules[0]),
                None,
            )?
        } else {
            let pattern = self.graph.only(&molecules);
            let centre = pattern.present().filter(|&it| pattern.is_deleted(it)).collect_vec();
            self.encoder
                .measures(&pattern, &Determined::by(&pattern, self.encoder.types, &centre))?
        };
        Ok(self.encoder.draft.observe(&name, measures))
    }

    fn formula(&mut self, expr: &Expr) -> Checked<Expr> {
        let mut bound = Tags::new();
        for (tag, reactant, molecule) in tags(self.changes.rule) {
            let at = molecule.unwrap_or(self.anchors[reactant]);
            if !self.determined.molecules[at] && expr.names().contains(&tag) {
                return unsupported(
                    &expr.span,
                    format!("`%{tag}` on a molecule that the reaction centre does not single out"),
                );
            }
            let (node, molecule_type) =
                (self.labels.nodes[at].clone(), self.graph.molecules[at].molecule_type);
            bound.insert(tag, Tagged { node, molecule_type, is_complex: molecule.is_none() });
        }
        let mut formula = self.formulas.translate(expr, &bound, self.encoder)?;
        for name in formula.clone().names().unique() {
            let Some(number) = name.strip_prefix(REACTANT) else { continue };
            let Ok(number @ 1..) = number.parse::<usize>() else {
                return fault(&expr.span, format!("there is no `reactant_{number}`"));
            };
            let count = self.count(number - 1)?;
            formula = formula.substituted(&|own, _| (own == name).then(|| count.clone()));
        }
        Ok(formula)
    }

    /// The rate of one place of the reaction centre.
    fn rate(&mut self) -> Checked<Expr> {
        let Rule { rate, has_total_rate, .. } = self.changes.rule;
        let (law, written) = match &rate.kind {
            ExprKind::Call(name, arguments) if LAWS.contains(&name.as_str()) => {
                (name.as_str(), &arguments[..])
            }
            _ => ("", std::slice::from_ref(rate)),
        };
        let arguments: Vec<_> = written.iter().map(|it| self.formula(it)).try_collect()?;
        let rate_constant = match (law, &arguments[..]) {
            ("", [total]) if *has_total_rate => {
                let counts: Vec<_> = (0..self.anchors.len())
                    .map(|it| self.count(it).map(at_least_one))
                    .try_collect()?;
                return Ok(quotient(total.clone(), product(counts)));
            }
            _ if *has_total_rate => {
                return unsupported(&rate.span, format!("`TotalRate` with `{law}`"));
            }
            ("", [_]) | ("FunctionProduct", [_, _]) => product(arguments),
            ("MM", [k, km]) if self.anchors.len() == 2 => {
                let substrate = quotient(self.count(0)?, self.symmetry.clone());
                let free = self.free_substrate(&substrate, km)?;
                let saturation = quotient(free.clone(), sum([km.clone(), free]));
                quotient(product([k.clone(), saturation]), at_least_one(substrate))
            }
            ("Sat", [k, half]) => quotient(k.clone(), sum([half.clone(), self.one_species(law)?])),
            ("Hill", [k, half, n]) => {
                let amount = at_least_one(self.one_species(law)?);
                let [own, half] = [&amount, half].map(|it| binary(it.clone(), Power, n.clone()));
                quotient(
                    product([k.clone(), quotient(own.clone(), binary(half, Add, own))]),
                    amount,
                )
            }
            _ => {
                return unsupported(
                    &rate.span,
                    format!("`{law}` with these arguments and reactants"),
                );
            }
        };
        Ok(quotient(rate_constant, self.symmetry.clone()))
    }

    /// The substrate that is not bound to the enzyme in the quasi-steady state of Michaelis and Menten.
    fn free_substrate(&mut self, substrate: &Expr, km: &Expr) -> Checked<Expr> {
        let excess =
            binary(binary(substrate.clone(), Subtract, km.clone()), Subtract, self.count(1)?);
        let square = sum([
            binary(excess.clone(), Power, number(2.0)),
            product([number(4.0), km.clone(), substrate.clone()]),
        ]);
        let free = quotient(sum([excess, call("sqrt", [square])]), number(2.0));
        let rule = self.changes.rule;
        let name = self.encoder.draft.names.identifier(&format!("{}_free_substrate", rule.name));
        self.encoder.draft.define(&name, &call("max", [free, number(0.0)]), &rule.span)
    }

    /// The amount of the first reactant. BioNetGen applies `law` to each species, so it must be one.
    fn one_species(&mut self, law: &str) -> Checked<Expr> {
        let count = self.count(0)?;
        match &self.graph.reactants()[0][..] {
            &[only]
                if fixed::is_one_species(&self.graph.molecules[only], self.encoder)
                    && self.graph.molecules[only]
                        .sites
                        .iter()
                        .all(|it| self.encoder.types[it.class].copies == 1) =>
            {
                Ok(count)
            }
            _ => unsupported(
                &self.changes.rule.rate.span,
                format!("`{law}` with a substrate that is not one unbound species"),
            ),
        }
    }
}

/// The rate laws that have names.
const LAWS: [&str; 4] = ["MM", "Sat", "Hill", "FunctionProduct"];
