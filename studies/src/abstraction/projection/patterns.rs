//! What remains of a pattern and its conditions.

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::{Condition, Pattern, PatternNode, Query};
use itertools::Itertools;

use super::counts::{Count, is_population, terms_about};
use super::hiding::{Hiding, Sight};

/// The kept part of a query.
pub struct Remainder {
    /// It has a match wherever the concrete query has one.
    pub query: Query,
    /// Their product is the number of concrete matches for each, as far as counts tell.
    pub factors: Vec<Expr>,
    /// Whether they tell it exactly.
    pub is_exact: bool,
    /// The kept part of the guard, without the terms that counts add.
    pub has_own_guard: bool,
}

/// How a hidden node of a pattern is found among those that a count counts.
struct Tally<'a> {
    count: &'a Count,
    owner: &'a str,
    is_exact: bool,
}

fn negation(condition: Expr) -> Expr {
    match condition.kind {
        ExprKind::Binary(Operator::Greater, pair) => {
            let operator = if pair[1].kind == ExprKind::Int(0) {
                Operator::Equal
            } else {
                Operator::LessOrEqual
            };
            let is_count =
                matches!(&pair[0].kind, ExprKind::Variable(..)) && condition.span.is_empty();
            let plain = || {
                ExprKind::Not(Expr::from(ExprKind::Binary(Operator::Greater, pair.clone())).into())
            };
            if is_count { ExprKind::Binary(operator, pair.clone()) } else { plain() }.into()
        }
        _ => ExprKind::Not(condition.into()).into(),
    }
}

impl Hiding<'_> {
    /// The kept nodes and edges of a pattern that is in `sight`, without a guard.
    pub fn kept(&self, sight: &Sight, pattern: &Pattern) -> Pattern {
        let edges = pattern
            .edges
            .iter()
            .filter(|edge| !edge.ends.iter().any(|end| self.hides(sight.type_of(end))));
        let nodes = pattern.nodes.iter().filter(|node| !self.hides(&node.node_type));
        Pattern { nodes: nodes.cloned().collect(), edges: edges.cloned().collect(), guard: None }
    }

    /// A condition is kept if counts tell exactly whether it is found, and is otherwise removed whole.
    pub fn query(&self, query: &Query, outer: &Sight) -> Remainder {
        let mut remainder = self.pattern(&query.when, outer);
        let sight = outer.with(&query.when);
        for Condition { pattern, wanted } in &query.conditions {
            let Remainder { query: Query { when: pattern, .. }, is_exact, .. } =
                self.pattern(pattern, &sight);
            remainder.is_exact &= is_exact;
            if is_exact && pattern.is_empty() {
                let found = pattern.guard.unwrap_or(ExprKind::Bool(true).into());
                let guard = remainder.query.when.guard.take().into_iter();
                let term = if *wanted { found } else { negation(found) };
                remainder.query.when.guard = Expr::chain(Operator::And, guard.chain([term]));
                remainder.has_own_guard = true;
            } else if is_exact {
                remainder.query.conditions.push(Condition { pattern, wanted: *wanted });
            }
        }
        remainder
    }

    fn pattern(&self, pattern: &Pattern, outer: &Sight) -> Remainder {
        let sight = outer.with(pattern);
        let (lost, mut terms): (Vec<_>, Vec<_>) =
            pattern.terms().into_iter().cloned().partition(|t| self.reads_hidden(&sight, t));
        let is_own_hidden =
            |node: &str| pattern.node(node).is_some_and(|own| self.hides(&own.node_type));
        let is_about_one = |term: &Expr| {
            term.attributes().map(|(node, _)| node).all_equal_value().is_ok_and(is_own_hidden)
        };
        let ends = pattern.edges.iter().flat_map(|edge| &edge.ends);
        let mut is_exact = lost.iter().all(is_about_one)
            && ends.into_iter().all(|end| is_own_hidden(end) || !self.hides(sight.type_of(end)));
        let has_own_guard = !terms.is_empty();
        // A node with more terms is taken first: it is then known to be among those with fewer.
        let own = pattern.nodes.iter().filter(|node| self.hides(&node.node_type));
        let own = own
            .sorted_by_key(|node| std::cmp::Reverse(terms_about(&sight.terms, &node.name).len()));
        let (mut earlier, mut factors, mut least) = (outer.nodes.clone(), Vec::new(), Vec::new());
        for node in own {
            let Some(Tally { count, owner, is_exact: is_all_told }) = self.tally(&sight, node)
            else {
                is_exact = false;
                continue;
            };
            let rivals = earlier.iter().filter(|rival| rival.node_type == node.node_type);
            let among = rivals
                .map(|rival| self.is_counted(&sight, &rival.name, count, owner))
                .collect_vec();
            let taken = among.iter().filter(|is_among| **is_among == Some(true)).count() as i64;
            let value = Expr::attribute(owner, &count.name);
            is_exact &= is_all_told && !among.contains(&None);
            least.retain(|(known, _)| *known != value);
            least.push((value.clone(), taken));
            let left = match taken {
                0 => value,
                _ => Expr::binary(Operator::Subtract, value, Expr::int(taken)),
            };
            let places = self.places(&sight, node, count).map(|it| Expr::attribute(owner, it));
            factors.extend(Expr::chain(Operator::Divide, [left].into_iter().chain(places)));
            earlier.push(node);
        }
        terms.extend(
            least
                .into_iter()
                .map(|(value, taken)| Expr::binary(Operator::Greater, value, Expr::int(taken))),
        );
        let when =
            Pattern { guard: Expr::chain(Operator::And, terms), ..self.kept(&sight, pattern) };
        Remainder { query: when.into(), factors, is_exact, has_own_guard }
    }

    /// For a total of nodes that hang somewhere: the aggregate that counts where this one may hang.
    fn places(&self, sight: &Sight, node: &PatternNode, count: &Count) -> Option<&str> {
        let ends = sight.edges_at(&node.name).into_iter().map(|edge| edge.other_end(&node.name));
        let far = ends.map(|end| sight.type_of(end)).find(|far| !self.hides(far))?;
        let mut own = self.model.aggregates.iter().filter(|it| it.owner == count.owner);
        let found = own.find(|it| count.hook.is_none() && is_population(it, far))?;
        Some(&found.name)
    }

    /// The count that tells the most about a hidden node.
    fn tally<'a>(&'a self, sight: &Sight<'a>, node: &'a PatternNode) -> Option<Tally<'a>> {
        let (name, edges) = (node.name.as_str(), sight.edges_at(&node.name));
        let is_loose = edges.iter().all(|edge| self.hides(sight.type_of(edge.other_end(name))));
        let tally = |count: &'a Count| {
            let owner = match &count.hook {
                Some(hook) => {
                    edges.iter().find(|edge| sight.hook(edge, name) == *hook)?.other_end(name)
                }
                None => sight.node_of(&count.owner).filter(|_| is_loose || self.is_mixed)?,
            };
            let is_exact = edges.len() == usize::from(count.hook.is_some())
                && count.has_terms(&terms_about(&sight.terms, name));
            (count.admits(self.model, &sight.facts(name)) == Some(true)).then_some(Tally {
                count,
                owner,
                is_exact,
            })
        };
        let tallies = self.counts_of(&node.node_type).filter_map(tally);
        tallies.min_by_key(|tally| (!tally.is_exact, tally.count.hook.is_none() && !is_loose))
    }
}
