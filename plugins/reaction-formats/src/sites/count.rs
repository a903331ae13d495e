//! Counts a pattern: in the whole mixture, at one molecule, in one complex, or by complexes.

use cosym_core::expression::Expr;
use cosym_core::expression::Operator::{self, Equal, Greater};
use cosym_core::rewriting::SELF;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Application, Determined, Encoder, Graph, OTHER};
use crate::draft::{Pattern, Rewrite};
use crate::formula::{all, binary, choose, literal, number, product, sum, truth, written};
use crate::scanner::{Checked, unsupported};

/// A number at a molecule: its weight if all its guards hold, and else 0.
struct Term {
    guards: Vec<Expr>,
    weight: Expr,
}

impl Term {
    fn value(self) -> Expr {
        match all(self.guards) {
            guard if guard == truth(true) => self.weight,
            guard => choose(guard, self.weight, number(0.0)),
        }
    }
}

/// The matches of a query, each with its weight, as an observable or an aggregate.
fn measure(query: &Rewrite, weight: &Expr) -> Value {
    if literal(weight) == Some(1.0) { query.to_value() } else { query.with("sum", weight) }
}

impl Encoder<'_> {
    /// Measures that add up to the number of matches.
    pub fn measures(&mut self, pattern: &Graph, determined: &Determined) -> Checked<Vec<Value>> {
        let queries = self.queries(pattern, &self.labels(pattern), determined)?;
        Ok(queries.iter().map(|it| measure(&it.rewrite, &it.weight)).collect())
    }

    /// Measures that add up to the number of complexes that have an embedding, or so many.
    pub fn complexes_with(
        &mut self,
        name: &str,
        pattern: &Graph,
        quantifier: Option<(Operator, f64)>,
    ) -> Checked<Vec<Value>> {
        let unique = self.contacts.unique(pattern, &pattern.present().collect_vec());
        if let (Some(&anchor), None) = (unique.first(), quantifier) {
            return self.measures(pattern, &Determined::by(pattern, self.types, &[anchor]));
        }
        let (labels, first) = (self.labels(pattern), pattern.molecules[0].molecule_type);
        let queries = self.queries(pattern, &labels, &Determined::all(pattern))?;
        // A match is in the complex of its first node, which is an end of the first bond.
        self.censused.insert(first);
        self.censused
            .extend(pattern.bonds().take(1).map(|[end, _]| pattern[end].class.molecule_type));
        let mut census = json!({ "components": [], "via": [] });
        match (&queries[..], quantifier) {
            ([only], None) => census["containing"] = only.rewrite.to_value(),
            (_, None) => {
                let count = self.count_at(name, pattern, OTHER)?;
                let holder = Pattern::node(OTHER, &self.node_types[first]);
                census["containing"] =
                    holder.provided([binary(count, Greater, number(0.0))]).text().into();
            }
            ([only], Some((operator, bound))) if literal(&only.weight).is_some() => {
                let test =
                    |count| binary(product([only.weight.clone(), count]), operator, number(bound));
                let indicator = choose(test(number(0.0)), number(1.0), number(0.0));
                if self.draft.value(&indicator) != Some(0.0) {
                    self.censused.extend(0..self.types.molecules.len());
                }
                census["containing"] = only.rewrite.to_value();
                census["where"] = written(&test(Expr::name("matches")));
            }
            _ => {
                return unsupported(
                    &pattern.span,
                    "comparing the count of a pattern with alike sites",
                );
            }
        }
        Ok(vec![census])
    }

    /// Terms that add up to the number of embeddings which have their first molecule at `node`.
    fn terms_at(&mut self, name: &str, pattern: &Graph, node: &str) -> Checked<Vec<Term>> {
        let is_local = pattern.molecules.len() == 1 && pattern.bonds().next().is_none();
        let mut labels = self.labels(pattern);
        labels.nodes[0] = if is_local { node } else { SELF }.to_owned();
        let queries = self.queries(pattern, &labels, &Determined::all(pattern))?;
        let term = |Application { rewrite, weight, .. }| {
            if is_local {
                return Term { guards: rewrite.when.guards, weight };
            }
            let owner = pattern.molecules[0].molecule_type;
            let aggregate = self.aggregate(owner, name, measure(&rewrite, &weight));
            Term { guards: Vec::new(), weight: Expr::attribute(node, &aggregate) }
        };
        Ok(queries.into_iter().map(term).collect())
    }

    /// The number of embeddings which have their first molecule at `node`. What it takes to keep that
    /// is called `name`.
    pub fn count_at(&mut self, name: &str, pattern: &Graph, node: &str) -> Checked<Expr> {
        Ok(sum(self.terms_at(name, pattern, node)?.into_iter().map(Term::value)))
    }

    /// The number of embeddings in the complex of `node`, which has the type `owner`.
    pub fn count_in_complex(
        &mut self,
        name: &str,
        pattern: &Graph,
        node: &str,
        owner: usize,
    ) -> Checked<Expr> {
        let terms = |encoder: &mut Self, node: &str| encoder.terms_at(name, pattern, node);
        self.sum_over_complex(name, pattern.molecules[0].molecule_type, node, owner, terms)
    }

    /// The number of molecules in the complex of `node` at which a pattern's first molecule can lie.
    pub fn places_in_complex(&mut self, name: &str, pattern: &Graph, node: &str) -> Checked<Expr> {
        let terms = |encoder: &mut Self, node: &str| {
            let count = encoder.count_at(name, pattern, node)?;
            Ok(vec![Term {
                guards: vec![binary(count, Greater, number(0.0))],
                weight: number(1.0),
            }])
        };
        let first = pattern.molecules[0].molecule_type;
        self.sum_over_complex(name, first, node, first, terms)
    }

    /// The sum of `terms` over the molecules of the type `summed` in the complex of `node`.
    fn sum_over_complex(
        &mut self,
        name: &str,
        summed: usize,
        node: &str,
        owner: usize,
        terms: impl Fn(&mut Self, &str) -> Checked<Vec<Term>>,
    ) -> Checked<Expr> {
        let mut addends = Vec::new();
        // An aggregate's nodes differ from `self`.
        if summed == owner {
            addends.extend(terms(self, node)?.into_iter().map(Term::value));
        }
        if self.contacts.types_around_type(owner).contains(&summed) {
            let is_inside = binary(self.complex(OTHER, summed), Equal, self.complex(SELF, owner));
            for Term { guards, weight } in terms(self, OTHER)? {
                let others = Pattern::node(OTHER, &self.node_types[summed]).provided(guards);
                let definition = measure(&others.provided([is_inside.clone()]).into(), &weight);
                let aggregate = self.aggregate(owner, &format!("{name}_around"), definition);
                addends.push(Expr::attribute(node, &aggregate));
            }
        }
        Ok(sum(addends))
    }
}
